//! The graph of dbt, the warehouse and BI, and the files that it is made from.

pub mod assets;
pub mod deadlines;
pub mod fetch;
pub mod mirror;
pub mod publisher;
pub mod sensitive;
pub mod sources;
pub mod sync;

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use countersign_graph::Graph;
use countersign_store::Store;
use tokio::sync::Mutex;

use self::mirror::Mirror;
use crate::parts::{connections::Connections, env::Env, locks::Locks, scrubbing::Scrubbing};

/// By the project that each is narrowed to, with the version of the imports that it was built from.
type Graphs = HashMap<Option<String>, (String, Arc<Graph>)>;

pub struct Catalog {
    pub store: Store,
    pub env: Arc<Env>,
    pub locks: Arc<Locks>,
    pub scrubbing: Arc<Scrubbing>,
    pub connections: Arc<Connections>,
    pub graph_cache: Arc<Mutex<Graphs>>,
    /// By the connection's settings.
    pub mirror_cache: Arc<Mutex<HashMap<String, Mirror>>>,
    /// By the folder that it fills.
    pub last_fetch: Arc<Mutex<HashMap<PathBuf, fetch::LastFetch>>>,
}
