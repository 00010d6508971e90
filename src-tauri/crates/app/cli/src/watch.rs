//! `countersign watch`: the engine's watch, with one line of JSON on stderr for each event.

use countersign_api::{Client, Effect, Nothing, Operations};
use countersign_base::{Code, Job, Result};
use countersign_engine::{Engine, WATCH_LOG, WatchEvent, WatchListener, WatchMode};
use tracing::info;

/// Ends when it is interrupted or terminated, and leaves a running dbt to finish.
pub async fn keep(client: &Client<Engine>, job: &Job) -> Result<Nothing> {
    client.0.authorise(Effect::Acts)?;
    // A wrong set-up ends it at once. A store that is down may come back.
    match client.team(Nothing {}, job).await {
        Err(error) if !matches!(error.code, Code::Unreachable | Code::LedgerBroken) => {
            return Err(error);
        }
        _ => info!(target: WATCH_LOG, event = "started", version = env!("CARGO_PKG_VERSION")),
    }
    let watch = async { Ok(client.0.keep_watch(WatchMode::Always, &NoListener).await) };
    tokio::select! {
        _ = job.unless_cancelled(watch) => {}
        () = terminated() => {}
    }
    info!(target: WATCH_LOG, event = "ended");
    Ok(Nothing {})
}

async fn terminated() {
    #[cfg(unix)]
    if let Ok(mut signal) =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        signal.recv().await;
        return;
    }
    std::future::pending().await
}

/// The engine logs each event, and there is nobody else to tell.
struct NoListener;

impl WatchListener for NoListener {
    fn tell(&self, _: WatchEvent) {}
}
