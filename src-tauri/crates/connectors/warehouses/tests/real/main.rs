//! Each connector against the real program or server.

#![allow(clippy::panic, clippy::unwrap_used)]

mod duckdb;
mod postgres;
mod warehouse;

fn variables<const N: usize>(pairs: [(&str, &str); N]) -> Vec<(String, String)> {
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}

/// Waits without holding up the test's other futures.
async fn until(what: &'static str, condition: impl FnMut() -> bool + Send + 'static) {
    let wait = move || countersign_testkit::wait_until(what, condition);
    tokio::task::spawn_blocking(wait).await.unwrap();
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Runtime::new().unwrap().block_on(work)
}
