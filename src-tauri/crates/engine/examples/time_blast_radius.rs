//! Times a blast radius as the window asks for it, on a workspace that is already open.
//!
//! Usage: time_blast_radius WORKSPACE ASSET [COLUMN]

use std::{env, time::Instant};

use countersign_api::Client;
use countersign_base::{Job, Result};
use countersign_engine::{Engine, Host};

const CALLS: usize = 21;

#[tokio::main]
async fn main() -> Result<()> {
    let mut args = env::args().skip(1);
    let client = Client(Engine::new(Host::from_environment(false), args.next().map(Into::into)));
    let request = serde_json::json!({ "asset": args.next(), "column": args.next(), "limit": 300 });
    let mut times = Vec::new();
    for _ in 0..CALLS {
        let start = Instant::now();
        let reply = client.call("blast_radius", request.clone(), &Job::silent()).await?;
        times.push((start.elapsed(), reply["total"].as_u64().unwrap_or_default()));
    }
    let (first, reached) = times.remove(0);
    times.sort();
    println!(
        "{reached} assets: {first:.0?} with loading the graph, then a median of {:.1?}",
        times[CALLS / 2].0
    );
    Ok(())
}
