//! One contract, on both databases, and what each does when its world goes wrong.
#![cfg(test)]

use std::fs;

use countersign_base::Code;
use countersign_ledger::{Entry, Event, History};
use countersign_store::{Batch, Collection, Index, Select, Snapshot, Store};
use countersign_testkit::Postgres;
use jiff::Timestamp;
use serde_json::{Value, json};
use sqlx::{AnyConnection, Connection, Executor};
use tempfile::TempDir;

const WORDS: Collection<String> = Collection::new("word");

fn entry(incident: Option<&str>) -> Entry {
    Entry {
        at: Timestamp::UNIX_EPOCH,
        actor: "Owner".into(),
        incident: incident.map(str::to_owned),
        summary: "it's; -- \0 tëxt".into(),
        event: Event::Noted,
    }
}

/// A database, and another program's way into it.
struct Database {
    url: String,
    folder: TempDir,
    server: Option<Postgres>,
}

impl Database {
    fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        let url = format!("sqlite:{}/store.db?mode=rwc", folder.path().display());
        Self { url, folder, server: None }
    }

    fn postgresql() -> Self {
        let server = Postgres::start();
        Self { url: server.owner_url(), folder: TempDir::new().unwrap(), server: Some(server) }
    }

    async fn store(&self) -> Store {
        Store::connect(&self.url).await.unwrap()
    }

    async fn intrude(&self, sql: &'static str) -> AnyConnection {
        let mut session = AnyConnection::connect(&self.url).await.unwrap();
        if self.server.is_some() {
            session.execute("set search_path = countersign").await.unwrap();
        }
        session.execute(sql).await.unwrap();
        session
    }
}

macro_rules! on_both_databases {
    ($($test:ident),*) => {
        mod sqlite {
            $(#[tokio::test] async fn $test() { super::$test(super::Database::sqlite()).await })*
        }
        mod postgresql {
            $(#[tokio::test] async fn $test() { super::$test(super::Database::postgresql()).await })*
        }
    };
}

on_both_databases!(
    a_batch_commits_whole_or_not_at_all,
    records_are_found_by_their_index_and_read_without_their_payload,
    a_number_is_never_given_twice,
    writers_at_once_overwrite_nothing,
    a_backup_restores_everything,
    a_newer_store_is_refused_untouched,
    a_locked_store_says_so_and_loses_nothing
);

async fn a_batch_commits_whole_or_not_at_all(database: Database) {
    let store = database.store().await;
    let mut word = WORDS.create("w-10", "first".to_owned());
    let mut batch = Batch::from(entry(Some("inc-1")));
    batch.save(&mut word).unwrap();
    batch.put(&WORDS, "w-9", &"ninth".to_owned()).unwrap();
    batch.log(entry(None));
    batch.follow(None);
    store.commit(batch).await.unwrap();

    let mut stale = store.get(&WORDS, "w-10").await.unwrap().unwrap();
    word.value = "second".into();
    let mut batch = Batch::default();
    batch.save(&mut word).unwrap();
    store.commit(batch).await.unwrap();

    let mut on_stale_record = Batch::from(entry(Some("inc-1")));
    on_stale_record.remove(&WORDS, "w-9");
    on_stale_record.save(&mut stale).unwrap();
    let mut on_stale_head = Batch::from(entry(None));
    on_stale_head.follow(Some(&store.links().await.unwrap()[0].hash));
    for batch in [on_stale_record, on_stale_head] {
        assert_eq!(store.commit(batch).await.unwrap_err().code, Code::Conflict);
    }
    store.set_fenced(true).await.unwrap();
    assert_eq!(store.commit(entry(None).into()).await.unwrap_err().code, Code::WrongState);

    let words: Vec<_> = store.all(&WORDS).await.unwrap().into_iter().map(|w| w.value).collect();
    assert_eq!(words, ["ninth", "second"]);
    assert_eq!(store.count(&WORDS).await.unwrap(), 2);
    assert_eq!(store.timeline("inc-1").await.unwrap(), [entry(Some("inc-1"))]);
    assert_eq!(History::verify(&store.links().await.unwrap()).unwrap().length(), 2);
}

const TASKS: Collection<Value> =
    Collection::new("task").indexed_by(task_index).with_payload(&["log"]).numbered_by("task");

fn task_index(task: &Value) -> Index {
    let changed_at = task["closed_at"].as_i64().map(|it| Timestamp::from_second(it).unwrap());
    let status = if changed_at.is_some() { "closed" } else { "open" };
    Index { status, parent: task["of"].as_str().map(str::to_owned), changed_at }
}

async fn records_are_found_by_their_index_and_read_without_their_payload(database: Database) {
    let store = database.store().await;
    let tasks = [
        ("t-2", json!({ "of": "a", "closed_at": 100 })),
        ("t-9", json!({ "of": "a", "closed_at": 200 })),
        ("t-10", json!({ "of": "a", "log": "Long, with a } in it" })),
        ("t-11", json!({ "of": "b" })),
    ];
    for (id, task) in &tasks {
        store.save(&mut TASKS.create(*id, task.clone())).await.unwrap();
    }
    let ids = async |select| {
        Vec::from_iter(store.select(&TASKS, select).await.unwrap().into_iter().map(|it| it.key))
    };
    assert_eq!(ids(Select::Status("open")).await, ["t-10", "t-11"]);
    assert_eq!(
        ids(Select::StatusSince("closed", Timestamp::from_second(200).unwrap())).await,
        ["t-9"]
    );
    assert_eq!(ids(Select::Parent("a")).await, ["t-2", "t-9", "t-10"]);
    assert_eq!(ids(Select::NewestOf("a")).await, ["t-10"]);

    let mut task = store.get(&TASKS, "t-10").await.unwrap().unwrap();
    assert_eq!(task.value, tasks[2].1);
    let heading = store.get(&Collection::<Value>::new("task"), "t-10").await.unwrap().unwrap();
    assert_eq!(heading.value, json!({ "of": "a" }));
    task.value["closed_at"] = 300.into();
    store.save(&mut task).await.unwrap();
    assert_eq!(ids(Select::Status("open")).await, ["t-11"]);
}

async fn a_number_is_never_given_twice(database: Database) {
    let store = database.store().await;
    assert_eq!(store.next_number(&TASKS).await.unwrap(), 1);
    for id in ["t-7", "t-3"] {
        store.save(&mut TASKS.create(id, json!({ "of": "a" }))).await.unwrap();
    }
    let mut batch = Batch::default();
    batch.remove(&TASKS, "t-7");
    store.commit(batch).await.unwrap();
    store.replace(&store.snapshot().await.unwrap()).await.unwrap();
    assert_eq!(store.next_number(&TASKS).await.unwrap(), 8);
}

async fn writers_at_once_overwrite_nothing(database: Database) {
    let write = |letter: char| {
        let url = database.url.clone();
        tokio::spawn(async move {
            let (store, mut written) = (Store::connect(&url).await.unwrap(), 0);
            while written < 10 {
                let word = store.get(&WORDS, "shared").await.unwrap();
                let mut word = word.unwrap_or(WORDS.create("shared", String::new()));
                word.push(letter);
                let mut batch = Batch::from(entry(None));
                batch.save(&mut word).unwrap();
                match store.commit(batch).await {
                    Ok(()) => written += 1,
                    Err(error) => assert_eq!(error.code, Code::Conflict),
                }
            }
        })
    };
    for writer in ['a', 'b', 'c'].map(write) {
        writer.await.unwrap();
    }
    let store = database.store().await;
    assert_eq!(store.get(&WORDS, "shared").await.unwrap().unwrap().len(), 30);
    assert_eq!(History::verify(&store.links().await.unwrap()).unwrap().length(), 30);
}

async fn a_backup_restores_everything(database: Database) {
    let (store, file) = (database.store().await, database.folder.path().join("a b%20?é#.backup"));
    let mut batch = Batch::from(entry(Some("inc-1")));
    batch.put(&WORDS, "kept", &"ünï\0code".to_owned()).unwrap();
    store.commit(batch).await.unwrap();
    let before = store.snapshot().await.unwrap();
    before.save(&file).await.unwrap();

    let mut batch = Batch::from(entry(None));
    batch.put(&WORDS, "later", &String::new()).unwrap();
    store.commit(batch).await.unwrap();
    store.replace(&Snapshot::load(&file).await.unwrap()).await.unwrap();
    assert_eq!(store.snapshot().await.unwrap(), before);
    assert_eq!(store.timeline("inc-1").await.unwrap().len(), 1);

    let whole = fs::read(&file).unwrap();
    for content in [&whole[..whole.len() / 2], b"", b"Not a database at all"] {
        fs::write(&file, content).unwrap();
        assert_eq!(Snapshot::load(&file).await.unwrap_err().code, Code::Unreadable);
    }
}

async fn a_newer_store_is_refused_untouched(database: Database) {
    let open_already = database.store().await;
    database
        .intrude(
            "insert into _sqlx_migrations (version, description, success, checksum, execution_time)
             values (99, 'later', true, '', 0)",
        )
        .await;
    let file = || fs::read(database.folder.path().join("store.db")).ok();
    let before = (file(), open_already.snapshot().await.unwrap());
    assert_eq!(Store::connect(&database.url).await.err().unwrap().code, Code::StoreTooNew);
    assert_eq!(open_already.commit(entry(None).into()).await.unwrap_err().code, Code::StoreTooNew);
    assert_eq!((file(), open_already.snapshot().await.unwrap()), before);
}

async fn a_locked_store_says_so_and_loses_nothing(database: Database) {
    let store = database.store().await;
    let lock =
        if database.server.is_some() { "begin; lock table ledger" } else { "begin immediate" };
    let other = database.intrude(lock).await;
    assert_eq!(store.commit(entry(None).into()).await.unwrap_err().code, Code::StoreBusy);
    other.close().await.unwrap();
    store.commit(entry(None).into()).await.unwrap();
    assert_eq!(store.links().await.unwrap().len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_full_disk_or_a_lost_connection_in_mid_commit_saves_nothing() {
    let database = Database::postgresql();
    let (store, server) = (database.store().await, database.server.as_ref().unwrap());
    let faults = [
        ("raise disk_full", Code::DiskFull),
        ("perform pg_terminate_backend(pg_backend_pid())", Code::Unreachable),
    ];
    for (fault, code) in faults {
        server.sql(format!(
            "create or replace function fault() returns trigger language plpgsql as
             $$ begin {fault}; return new; end $$;
             create or replace trigger fault before insert on countersign.ledger
             for each row execute function fault()"
        ));
        let mut batch = Batch::from(entry(None));
        batch.put(&WORDS, "half", &String::new()).unwrap();
        assert_eq!(store.commit(batch).await.unwrap_err().code, code);
        assert!(store.snapshot().await.unwrap().is_empty());
    }
    server.sql("drop trigger fault on countersign.ledger");
    store.commit(entry(None).into()).await.unwrap();
}

#[tokio::test]
async fn a_teams_lock_has_one_holder_until_it_is_dropped() {
    let database = Database::postgresql();
    let (ours, theirs) = (database.store().await, database.store().await);
    let held = ours.try_lock("work").await.unwrap().unwrap();
    assert!(theirs.try_lock("work").await.unwrap().is_none());
    assert!(theirs.try_lock("graph").await.unwrap().is_some());
    drop(held);
    while theirs.try_lock("work").await.unwrap().is_none() {}
}
