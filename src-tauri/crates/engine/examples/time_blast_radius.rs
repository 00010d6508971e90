//! Times a blast radius as the window asks for it, on a workspace that is already open.
//!
//! Usage: time_blast_radius WORKSPACE ASSET [COLUMN]

use std::{env, time::Instant};

use countersign_api::Client;
use countersign_base::{Job, Result};
use countersign_engine::{Engine, Host};
use serde_json::json;

const CALLS: usize = 21;

#[tokio::main]
async fn main() -> Result<()> {
    let mut args = env::args().skip(1);
    let client = Client(Engine::new(Host::from_environment(false), args.next().map(Into::into)));
    let (asset, column) = (args.next(), args.next());
    let job = Job::silent();

    // A walk of no depth loads the graph, and leaves the first real walk as cold as a user's.
    let start = Instant::now();
    client.call("blast_radius", json!({ "asset": asset, "depth": 0 }), &job).await?;
    println!("Loading the graph: {:.0?}", start.elapsed());

    let request = json!({ "asset": asset, "column": column, "limit": 300 });
    let (mut times, mut reached) = (Vec::new(), 0);
    for _ in 0..CALLS {
        let start = Instant::now();
        let reply = client.call("blast_radius", request.clone(), &job).await?;
        times.push(start.elapsed());
        reached = reply["total"].as_u64().unwrap_or_default();
    }
    let first = times[0];
    times.sort();
    let (best, median) = (times[0], times[CALLS / 2]);
    println!("{reached} assets: first {first:.1?}, best {best:.1?}, median {median:.1?}");
    Ok(())
}
