//! One contract, on both databases.
#![cfg(test)]

use countersign_base::Code;
use countersign_ledger::{Entry, Event, History};
use countersign_store::{Batch, Shelf, Store};
use countersign_testkit::Postgres;

const WORDS: Shelf<String> = Shelf::new("word");

fn entry(incident: Option<&str>) -> Entry {
    Entry {
        at: jiff::Timestamp::UNIX_EPOCH,
        actor: "Owner".into(),
        incident: incident.map(str::to_owned),
        summary: "it's; -- text".into(),
        event: Event::Commented,
    }
}

async fn keeps_the_contract(store: Store) {
    let mut word = WORDS.create("w-10", "first".to_owned());
    let mut batch = Batch::default();
    batch.save(&mut word).unwrap();
    batch.put(&WORDS, "w-9", &"ninth".to_owned()).unwrap();
    batch.log(entry(Some("inc-1")));
    batch.log(entry(None));
    store.commit(batch).await.unwrap();

    let mut stale = store.get(&WORDS, "w-10").await.unwrap().unwrap();
    word.value = "second".into();
    let mut batch = Batch::default();
    batch.save(&mut word).unwrap();
    store.commit(batch).await.unwrap();

    let mut batch = Batch::default();
    batch.remove(&WORDS, "w-9");
    batch.save(&mut stale).unwrap();
    batch.log(entry(Some("inc-1")));
    assert_eq!(store.commit(batch).await.unwrap_err().code, Code::Conflict);

    let words: Vec<_> = store.all(&WORDS).await.unwrap().into_iter().map(|w| w.value).collect();
    assert_eq!(words, ["ninth", "second"]);
    assert_eq!(store.count(&WORDS).await.unwrap(), 2);
    assert_eq!(store.timeline("inc-1").await.unwrap(), [entry(Some("inc-1"))]);
    assert_eq!(History::verify(&store.links().await.unwrap(), None).unwrap().entries.len(), 2);
}

#[tokio::test]
async fn on_sqlite() {
    let folder = tempfile::Builder::new().prefix("a b%20?é#").tempdir().unwrap();
    let path = folder.path().join("store.db");
    keeps_the_contract(Store::open(&path).await.unwrap()).await;
    assert!(path.exists());
}

#[tokio::test]
async fn on_postgresql() {
    let server = Postgres::start();
    keeps_the_contract(Store::connect(&server.owner_url()).await.unwrap()).await;

    server.sql("insert into _sqlx_migrations values (99, 'later', now(), true, '', 0)");
    let error = Store::connect(&server.owner_url()).await.err().unwrap();
    assert_eq!(error.code, Code::StoreTooNew);
}
