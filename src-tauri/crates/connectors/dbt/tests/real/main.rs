//! dbt, git and the keychain, each the real program.

#![allow(clippy::panic, clippy::unwrap_used)]

mod dbt;
mod git;
mod keychain;
mod tool_locator;

use std::sync::{Arc, Mutex};

use countersign_base::{Job, Progress};

fn strings<const N: usize>(items: [&str; N]) -> Vec<String> {
    items.map(String::from).into()
}

fn variables<const N: usize>(pairs: [(&str, &str); N]) -> Vec<(String, String)> {
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}

/// A job, and everything that it has reported so far.
fn watched_job() -> (Job, Arc<Mutex<Vec<Progress>>>) {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let shared = Arc::clone(&reports);
    (Job::new(move |progress| shared.lock().unwrap().push(progress)), reports)
}

/// Waits without holding up the test's other futures.
async fn until(what: &'static str, condition: impl FnMut() -> bool + Send + 'static) {
    let wait = move || countersign_testkit::wait_until(what, condition);
    tokio::task::spawn_blocking(wait).await.unwrap();
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Runtime::new().unwrap().block_on(work)
}
