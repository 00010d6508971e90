//! Every collection in the store. These names are a stored format.

use countersign_api::{Checkout, ConnectionStatus, Heartbeat};
use countersign_graph::{Fragment, Note, NoteBody};
use countersign_integrations::bi::Schedule;
use countersign_migration::Parity;
use countersign_spend::ModelRun;
use countersign_store::{Collection, Index};
use jiff::Timestamp;

use super::{
    BeforeClosing, TableHistory,
    incident::Incident,
    item::Request,
    proposal::{Heading, Proposal},
    state::{
        DiagnosisInputs, FileRules, Imports, IssuedReceipt, LastCheck, Measured, MetricState,
        Migration, Outbox, Publisher, Scanned, Spending, TableState,
    },
};

/// The id of the one record in a collection that holds no more.
pub const ONLY: &str = "current";

pub const IMPORTS: Collection<Imports> = Collection::new("imports");
/// By the source's key.
pub const FRAGMENTS: Collection<Fragment> = Collection::new("fragment");
pub const NOTES: Collection<Note> =
    Collection::new("note").indexed_by(note_index).numbered_by("note");
pub const LAST_CHECK: Collection<LastCheck> = Collection::new("last_check");
/// By the asset's id.
pub const TABLES: Collection<TableState> = Collection::new("table");
/// By the asset's id.
pub const TABLE_HISTORIES: Collection<TableHistory> = Collection::new("table_history");
/// By the id of a closed incident.
pub const BEFORE_CLOSING: Collection<BeforeClosing> =
    Collection::new("before_closing").with_payload(&["tables", "metrics"]);
/// By the name of a BI connection.
pub const SCHEDULES: Collection<Vec<Schedule>> = Collection::new("schedules");
/// Set from the start of the demo until all of it is built.
pub const UNFINISHED_DEMO: Collection<bool> = Collection::new("unfinished_demo");
/// By the metric's name.
pub const METRICS: Collection<MetricState> = Collection::new("metric");
/// By `source:metric`: the newest values that an agent has sent, oldest first.
pub const SERIES: Collection<Vec<f64>> = Collection::new("series");
/// Incidents and requests share their numbers.
pub const INCIDENTS: Collection<Incident> =
    Collection::new("incident").indexed_by(Incident::index).numbered_by("item");
pub const REQUESTS: Collection<Request> =
    Collection::new("request").indexed_by(Request::index).numbered_by("item");
pub const PROPOSALS: Collection<Proposal> = Collection::new("proposal")
    .indexed_by(Proposal::index)
    .numbered_by("proposal")
    .with_payload(&[
        "blast_radius",
        "changes",
        "evidence",
        "handoff",
        "last_look",
        "options",
        "rehearsal",
        "rerun",
        "rollback",
        "run",
        "task",
        "undo",
        "verification",
    ]);
/// The same records, without their payloads.
pub const HEADINGS: Collection<Heading> = Collection::new(PROPOSALS.name());
/// The rules in the countersign.toml of the machine that checks for a team, so that the others see them.
pub const FILE_RULES: Collection<FileRules> = Collection::new("file_rules");
/// By the id of an open incident.
pub const DIAGNOSIS_INPUTS: Collection<DiagnosisInputs> = Collection::new("grounds");
/// By the proposal's id.
pub const RECEIPTS: Collection<IssuedReceipt> = Collection::new("receipt");
/// By the proposal's id: how the conductor's checkout stands to it, for those who have none.
pub const CHECKOUTS: Collection<Checkout> = Collection::new("checkout");
/// By the connection's name.
pub const CONNECTIONS: Collection<ConnectionStatus> = Collection::new("connection");
/// By the connection's name.
pub const OUTBOXES: Collection<Outbox> = Collection::new("outbox");
/// By proposal, server and asset: whether a BI cache was ever seen to be older than the fix.
pub const STALE_CACHES: Collection<bool> = Collection::new("stale_cache");
/// By the request's id: when its grant expires, until the revoke has been raised.
pub const EXPIRIES: Collection<Timestamp> = Collection::new("expiry");
pub const SPEND: Collection<Measured> = Collection::new("spend");
/// By the moment at which a run of dbt ended.
pub const RUN_TIMES: Collection<Vec<ModelRun>> = Collection::new("run_times");
pub const SENSITIVE: Collection<Scanned> = Collection::new("sensitive");
pub const MIGRATIONS: Collection<Migration> = Collection::new("migration").numbered_by("migration");
/// By migration and asset: the last few comparisons, newest first, without their keys.
pub const PARITIES: Collection<Vec<Parity>> = Collection::new("parity");
pub const HEARTBEAT: Collection<Heartbeat> = Collection::new("heartbeat");
/// By machine: those whose files the team's graph is made from.
pub const PUBLISHERS: Collection<Publisher> = Collection::new("publisher");
/// Changes each time that a failure is accepted, which a check under way must not undo.
pub const ACCEPTANCE: Collection<String> = Collection::new("acceptance");
/// By the connection's name: what checks have read today.
pub const SPENDING: Collection<Spending> = Collection::new("spending");
/// Set when the first check would read so much that the window's watch leaves it to a person.
pub const LARGE_ESTATE: Collection<Timestamp> = Collection::new("large_estate");
/// Since when the watch has been able to read no table.
pub const BLOCKED: Collection<Timestamp> = Collection::new("blocked");
/// Changes each time that somebody says a load has finished.
pub const LOAD_NOTICE: Collection<String> = Collection::new("load_notice");
/// When the watch last checked, until it has conducted what that check found.
pub const UNFINISHED_ROUND: Collection<Timestamp> = Collection::new("unfinished_round");

/// The status of the notes that change the graph, which is every kind but text.
pub const IN_THE_GRAPH: &str = "in_the_graph";
pub const TEXT: &str = "text";

fn note_index(note: &Note) -> Index {
    let status = if matches!(note.body, NoteBody::Text { .. }) { TEXT } else { IN_THE_GRAPH };
    Index { status, parent: Some(note.asset.to_string()), changed_at: None }
}
