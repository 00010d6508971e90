//! Brings the records of format 1 into the current form. Their ledger stays as it is.

use countersign_api::{Cause, Class, Closure};
use countersign_base::{Code, Error, Result};
use countersign_graph::AssetId;
use countersign_store::{Batch, Collection, Select, Store};
use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    collections::{FILE_RULES, INCIDENTS, METRICS, MIGRATIONS, NOTES, ONLY, PROPOSALS, REQUESTS},
    item::{Ask, Request},
    state::FileRules,
};

/// Format 1 kept a request as an incident, with its reason in a diagnosis.
const OLD_ITEMS: Collection<Value> = Collection::new(INCIDENTS.name());

#[derive(Deserialize)]
struct OldRequest {
    title: String,
    opened_at: Timestamp,
    snoozed_until: Option<Timestamp>,
    closed: Option<Closure>,
    diagnosis: OldDiagnosis,
    request: OldAsk,
}

#[derive(Deserialize)]
struct OldDiagnosis {
    cause: Cause,
    at: Timestamp,
}

#[derive(Deserialize)]
struct OldAsk {
    by: String,
    models: Vec<AssetId>,
    subject: Option<String>,
}

/// All of it is one commit. A store that is current is only read.
pub async fn upgrade(store: &Store) -> Result<()> {
    match try_upgrade(store).await {
        // Another process has done the same.
        Err(error) if error.code == Code::Conflict => try_upgrade(store).await,
        outcome => outcome,
    }
}

async fn try_upgrade(store: &Store) -> Result<()> {
    let mut batch = Batch::default();
    for old in store.select(&OLD_ITEMS, Select::Unindexed).await? {
        if old["request"].is_null() {
            batch.save(
                &mut store.get(&INCIDENTS, &old.key).await?.ok_or_else(|| unreadable(&old.key))?,
            )?;
        } else {
            let request = request(&old.key, old.value).ok_or_else(|| unreadable(&old.key))?;
            batch.save(&mut REQUESTS.create(&old.key, request))?;
            batch.remove(&OLD_ITEMS, &old.key);
        }
    }
    write_again(store, &PROPOSALS, &mut batch).await?;
    write_again(store, &NOTES, &mut batch).await?;
    write_again(store, &MIGRATIONS, &mut batch).await?;
    // Reviewers saw the conductor's metrics through these.
    let mut checked = store.select(&METRICS, Select::Unindexed).await?;
    if !checked.is_empty() {
        let metrics = checked.iter().filter_map(|state| state.definition.clone()).collect();
        batch.put(&FILE_RULES, ONLY, &FileRules { rules: (metrics, Vec::new()) })?;
    }
    checked.iter_mut().try_for_each(|state| batch.save(state))?;
    if batch.is_empty() { Ok(()) } else { store.commit_upgrade(batch).await }
}

async fn write_again<T: Serialize + DeserializeOwned>(
    store: &Store,
    collection: &Collection<T>,
    batch: &mut Batch,
) -> Result<()> {
    store.select(collection, Select::Unindexed).await?.iter_mut().try_for_each(|it| batch.save(it))
}

fn request(id: &str, old: Value) -> Option<Request> {
    let OldRequest { title, opened_at, snoozed_until, closed, diagnosis, request } =
        serde_json::from_value(old).ok()?;
    let Cause { kind: Class::Request(kind), asset, summary: reason, .. } = diagnosis.cause else {
        return None;
    };
    let OldAsk { by, models, subject } = request;
    let ask = Ask { kind, subject, title, reason, by, asset, models };
    Some(Request {
        duty: Default::default(),
        id: id.to_owned(),
        ask,
        opened_at,
        asked_at: diagnosis.at,
        snoozed_until,
        closed,
    })
}

fn unreadable(id: &str) -> Error {
    let message = format!("The store could not be upgraded: its record {id} is unreadable.");
    Error::new(Code::Store, message, "No record was changed. Use `countersign store restore`.")
}
