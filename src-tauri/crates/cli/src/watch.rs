//! `countersign watch`: the engine's watch, with one line of JSON on stderr for each event.

use std::io::{self, Write};

use countersign_api::{Client, Effect, Nothing, Operations};
use countersign_base::{Code, Job, Result};
use countersign_engine::{Duty, Engine, Lookout, News};
use jiff::Timestamp;
use serde_json::{Value, json};

/// Ends when it is interrupted or terminated, and leaves a running dbt to finish.
pub async fn keep(client: &Client<Engine>, job: &Job) -> Result<Nothing> {
    client.0.authorise(Effect::Acts)?;
    // A wrong set-up ends it at once. A store that is down may come back.
    match client.team(Nothing {}, job).await {
        Err(error) if !matches!(error.code, Code::Unreachable | Code::LedgerBroken) => {
            return Err(error);
        }
        _ => log("info", "started", json!({ "version": env!("CARGO_PKG_VERSION") })),
    }
    let watch = async { Ok(client.0.keep_watch(Duty::Always, &Logger).await) };
    tokio::select! {
        _ = job.unless_cancelled(watch) => {}
        () = terminated() => {}
    }
    log("info", "ended", json!({}));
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

struct Logger;

impl Lookout for Logger {
    fn tell(&self, news: News) {
        match news {
            News::Checked { trigger, summary } => {
                let level = if summary.unknown.is_empty() { "info" } else { "warn" };
                log(level, "checked", json!({ "trigger": trigger, "check": summary }));
            }
            News::Entry { entry } => log(
                "info",
                json!(entry.event)["kind"].as_str().unwrap_or_default(),
                json!({
                    "actor": entry.actor,
                    "incident": entry.incident,
                    "proposal": entry.event.proposal(),
                    "message": entry.summary,
                }),
            ),
            News::Failed { incident, error } => {
                log("error", "failed", json!({ "incident": incident, "error": error }));
            }
        }
    }
}

fn log(level: &str, event: &str, mut line: Value) {
    for (key, value) in
        [("time", Timestamp::now().to_string().as_str()), ("level", level), ("event", event)]
    {
        line[key] = value.into();
    }
    // A log that cannot be written is no reason to stop watching.
    io::stderr().write_all(format!("{line}\n").as_bytes()).ok();
}
