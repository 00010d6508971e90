//! The one list of operations. The engine's trait, the JSON dispatch and the window's TypeScript
//! are all made from it, so an operation cannot be half wired.

use async_trait::async_trait;
use countersign_base::{Code, Error, Job, Result};
use countersign_baseline::Point;
use countersign_connection::Kind;
use countersign_detect::Metric;
use countersign_graph::{Note, Problem, Reach, SearchResults, Skipped};
use countersign_integrations::kafka::ConnectorStatus;
use countersign_migration::Parity;
use countersign_repair::{Explanation, Sample, TableProfile};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use ts_rs::TS;

use crate::{typescript::Bindings, *};

/// The most that an operation can do. The engine authorises by this.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Changes Countersign's own state.
    Records,
    /// Acts only as far as a signature or a level already allows. This is the most that an agent may.
    Requests,
    /// Signs, decides, or changes the checkout or the warehouse.
    Acts,
}

/// A part of the workspace. In the list below, a read names those that its reply depends on, and a
/// write those that it changes. An operation that names none may touch any.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Area {
    Checks,
    Connections,
    Discussion,
    Graph,
    Incidents,
    Proposals,
    Rules,
    Tasks,
    Team,
}

macro_rules! operations {
    ($($(#[doc = $doc:literal])* $effect:ident $name:ident($request:ty) -> $reply:ty $([$($area:ident),*])?;)*) => {
        // Boxed futures are compiled once, in the engine. Bare ones would be again in every shell.
        #[async_trait]
        pub trait Operations: Sync {
            /// Decides whether an operation may run at all.
            fn authorise(&self, effect: Effect) -> Result<()>;

            $($(#[doc = $doc])*
            async fn $name(&self, request: $request, job: &Job) -> Result<$reply>;)*
        }

        /// What a shell holds. Every call is authorised first.
        pub struct Client<E>(pub E);

        impl<E: Operations> Client<E> {
            $($(#[doc = $doc])*
            pub async fn $name(&self, request: $request, job: &Job) -> Result<$reply> {
                self.0.authorise(Effect::$effect)?;
                job.ensure_active()?;
                let reply = self.0.$name(request, job).await;
                log(stringify!($name), Effect::$effect, reply.as_ref().err());
                reply
            })*

            /// Runs an operation by its name, from JSON to JSON.
            pub async fn call(&self, name: &str, request: Value, job: &Job) -> Result<Value> {
                match name {
                    $(stringify!($name) => encode(self.$name(decode(request)?, job).await?),)*
                    _ => Err(Error::new(
                        Code::NotFound,
                        format!("There is no operation called {name}."),
                        "Check its spelling against the list of operations.",
                    )),
                }
            }
        }

        pub(crate) fn declare(bindings: &mut Bindings) {
            $(
                bindings.operation::<$request, $reply>(stringify!($name), &[$($doc),*]);
                $(bindings.areas(stringify!($name), &[$(Area::$area),*]);)?
            )*
        }
    };
}

operations! {
    Reads status(Nothing) -> Status;
    /// Looks for dbt projects and BI files in a folder.
    Reads discover(Folder) -> Discovery [];
    /// Tests the connection, writes countersign.toml, then opens and syncs the workspace.
    Records set_up(SetUp) -> Status;
    /// Tests a warehouse connection, and saves it if it works.
    Records connect(Connect) -> Status;
    /// In the window, an unfamiliar workspace stays closed, and the status says what it would do.
    Reads open(Folder) -> Status;
    /// Lets a workspace run its dbt project and use its connections on this machine, and opens it.
    Acts trust(Folder) -> Status;
    /// Names the dbt that this machine runs for the workspace.
    Acts choose_dbt(FilePath) -> Status;
    Reads production(Nothing) -> Production [Connections];
    /// Names production's target, artifacts and branch, and who deploys there. It reads the graph anew.
    Acts choose_production(ChooseProduction) -> Production;
    /// Names the folder of the dbt project, or one with only its manifest, and reads it.
    Acts choose_project(Folder) -> SyncReport;
    /// Replaces the BI files that countersign.toml names, and reads them.
    Acts choose_bi(ChooseBi) -> SyncReport;
    /// Has dbt write the manifest, and reads it.
    Acts compile(Nothing) -> SyncReport;
    /// Looks at all that Countersign needs. It works without a workspace.
    Acts doctor(Nothing) -> Vec<Checkup>;
    Reads close(Nothing) -> Status;
    /// Opens the demo at once, and then builds it up to its pending proposals.
    Acts demo(StartDemo) -> DemoReport;
    /// Opens the workspace that a `countersign://` link is about, if this machine knows it.
    Reads follow_link(FollowLink) -> LinkTarget;

    Reads connection_kinds(Nothing) -> Vec<&'static Kind> [];
    Reads connections(Nothing) -> Vec<ConnectionView> [Connections];
    /// Writes it to countersign.toml, and its secret to the keychain. It is not tested.
    Records save_connection(SaveConnection) -> ConnectionView;
    /// A service that fails is no error: the view's status says so. A channel gets a test message.
    Acts test_connection(ConnectionRef) -> ConnectionView [Connections];
    /// Tries each kind of query and call that the connection will get. It only reads.
    Acts test_connection_deeply(ConnectionRef) -> DeepTest [Connections];
    /// Signs in to Snowflake through the browser, saves the login, and tests it.
    Acts sign_in(ConnectionRef) -> ConnectionView [Connections];
    /// The SQL or commands that make a login which can only read. Null for a kind that has none.
    Reads reader_script(ConnectionOffer) -> Option<String> [Graph];
    Records remove_connection(ConnectionRef) -> Nothing;

    Reads team(Nothing) -> Team [Team, Graph, Proposals];
    Acts init(Init) -> Me;
    Acts rotate_key(RotateKey) -> Me;
    Acts recover(Recover) -> Me;
    /// Signs a change to people, domains or autonomy.
    Acts govern(Govern) -> Team [Team, Proposals];
    /// Turns down a request to join. It takes no signature.
    Acts decline(ApplicantRef) -> Team [Team, Proposals];
    /// The assets that a domain with these selectors would hold.
    Reads preview_domain(Selectors) -> Selection [Graph];
    /// Anyone may lower a level.
    Acts lower(Lower) -> Team [Team, Proposals];
    /// Halts all autonomous dispatch, on every machine. Anyone may.
    Acts stop(PullStop) -> Nothing [Team, Proposals];

    /// Moves the SQLite store, whole, to an empty PostgreSQL schema.
    Acts move_store(MoveStore) -> Status;
    /// Opens a team's store from this machine. It is also the answer to `password_needed`.
    Records join_store(JoinStore) -> Status;
    /// Writes the whole store to a file.
    Reads back_up(BackUp) -> FilePath [];
    /// Replaces the whole store with a backup. An admin signs for it.
    Acts restore(Restore) -> Restored;
    /// Trusts a ledger that is sound, but is not the one that this machine saw before.
    Acts accept_ledger(AcceptLedger) -> Status;

    /// Reads the dbt and BI files that have changed. It is cheap when none has.
    Records sync(Nothing) -> SyncReport;
    Reads graph(Nothing) -> GraphDump [Graph];
    Reads problems(Nothing) -> Vec<Problem> [Graph];
    /// The files under the BI folders that read no table.
    Reads skipped_files(Nothing) -> Vec<Skipped> [Graph];
    /// An empty query lists dashboards first.
    Reads search(Search) -> SearchResults [Graph];
    Reads asset(AssetRef) -> AssetPage [Graph, Rules, Checks, Incidents];
    Reads catalog(CatalogQuery) -> CatalogPage [Graph, Checks, Proposals, Rules, Team];
    Reads story(AssetRef) -> AssetStory [Graph, Checks, Incidents, Proposals];
    /// Reads the table with this machine's login. An agent may not.
    Reads profile(AssetRef) -> TableProfile [];
    Reads expand(Expand) -> Neighbours [Graph, Checks, Proposals];
    Reads blast_radius(Trace) -> Reach [Graph];
    /// Everything upstream.
    Reads lineage(Trace) -> Reach [Graph];
    Records add_note(AddNote) -> Note [Graph, Proposals];
    Records remove_note(NoteRef) -> Nothing [Graph];

    /// Runs every check and metric, and opens, updates and closes incidents.
    Records check(Check) -> CheckReport;
    /// What a first check would read. It reads only metadata.
    Reads estimate(Nothing) -> Estimate;
    /// Without a workspace, it has only the countries.
    Reads calendar(Nothing) -> CalendarView [Rules, Checks];
    /// Replaces the country and the special days in countersign.toml.
    Records save_calendar(TeamCalendar) -> Nothing [Rules];
    /// Adds a rule to the team's, in place of any for the same check.
    Records save_check(SaveCheck) -> Nothing [Rules];
    /// The check goes back to what Countersign does by itself.
    Records remove_check(RemoveCheck) -> Nothing [Rules];
    /// Every check that has been in an incident, the noisy ones first.
    Reads check_records(Nothing) -> Vec<CheckRecord> [Graph, Rules, Checks, Incidents];
    Reads metrics(Nothing) -> Vec<WatchedMetricView> [Graph, Rules, Checks, Incidents];
    /// From dbt's semantic layer and the measures that dashboards read, the most read first.
    Reads suggest_metrics(Nothing) -> Vec<MetricSuggestion> [Graph, Rules];
    /// Gives those that it added.
    Records add_suggested_metrics(AddSuggestions) -> Vec<MetricSuggestion> [Rules];
    Reads preview_metric(Metric) -> MetricView [];
    /// A watched metric as the warehouse has it now.
    Reads read_metric(ReadMetric) -> MetricView [];
    Records save_metric(SaveMetric) -> Nothing [Rules];
    Records remove_metric(MetricRef) -> Nothing [Rules];
    Records push_values(PushValues) -> Nothing [Checks];
    /// The baseline follows the new level from the next check on.
    Records new_normal(NewNormal) -> Nothing [Checks];
    Reads backtest(Backtest) -> Vec<Point>;

    Reads overview(Nothing) -> Overview [Incidents, Proposals, Checks, Graph, Rules];
    Reads inbox(Nothing) -> Inbox [Incidents, Proposals, Checks, Team, Graph];
    Reads incidents(ListIncidents) -> Vec<IncidentSummary> [Incidents];
    Reads incident(IncidentRef) -> IncidentDetail [Incidents, Proposals, Discussion, Checks, Graph, Rules, Team];
    Records diagnose(IncidentRef) -> Diagnosis;
    /// Names the segments that account for the change of one bucket.
    Reads explain(MetricBucket) -> Explanation;
    /// Opens an incident on a person's word, and diagnoses it.
    Records investigate(MetricBucket) -> InvestigationReport;
    /// Reads a few of a finding's rows with this machine's login. An agent may not.
    Reads sample_rows(FindingRef) -> Sample;
    Records comment(Remark) -> Nothing [Discussion];
    Records snooze(Snooze) -> Nothing [Incidents];
    /// What fails now is accepted, and opens no incident until it changes.
    Acts close_incident(CloseIncident) -> Nothing;
    /// Takes back what closing it has accepted. `text` may be empty.
    Acts reopen(Remark) -> Nothing;
    Acts assign(Assign) -> Nothing [Incidents];
    /// Says that somebody has seen them, so no reminder is sent.
    Acts acknowledge(IncidentRefs) -> Nothing [Incidents];
    Acts merge_incidents(MergeIncidents) -> Nothing;
    /// Every member and every owner of a dashboard, with the addresses that are known.
    Reads contacts(Nothing) -> Vec<Contact> [Rules, Team, Graph];
    Acts save_contact(SaveContact) -> Nothing [Rules];

    /// Diagnoses, writes the fix and rehearses it. The checkout is left untouched.
    Records propose(IncidentRef) -> Proposal;
    Reads proposals(Nothing) -> Vec<ProposalRow> [Incidents, Proposals, Team];
    Reads review(ProposalRef) -> Review [Incidents, Proposals, Discussion, Team];
    /// Rehearses a reviewer's edit as a new proposal, which someone else must sign.
    Records revise(Revise) -> Proposal;
    /// Rehearses one of a proposal's options, as a new proposal.
    Records choose(Choose) -> Proposal;
    /// Proposes to take back a fix that has been rerun.
    Records undo(ProposalRef) -> Proposal;
    Acts approve(Approve) -> Proposal [Proposals];
    Acts reject(Reject) -> Proposal [Proposals, Incidents, Graph];
    /// Sends a proposal back for a revision, and voids its signatures.
    Acts request_changes(Reject) -> Proposal [Proposals];
    Records discuss(Discuss) -> Nothing [Discussion];
    Acts resolve_thread(ResolveThread) -> Nothing [Discussion];
    /// Null when either has no files to compare.
    Reads compare_revisions(Revisions) -> Option<Since> [];
    /// Commits the signed files to the checkout, or sends them out as a branch where production has its own.
    Acts merge(ProposalRef) -> Proposal;
    /// Takes incidents as far as policy and signatures allow: diagnose, propose, rerun, verify, receipt.
    Acts conduct(Conduct) -> ConductReport;
    /// The word of the team's pipeline that it has run a repair. Verification follows in `conduct`.
    Acts report_run(ReportRun) -> Vec<ProposalSummary>;
    /// Whether a branch that carries a fix holds exactly what was signed.
    Records gate(Gate) -> GateReport;
    /// The last confirmation closes the incident and issues the receipt.
    Acts confirm_handoff(ConfirmHandoff) -> Proposal;

    Reads branches(ProjectRef) -> Branches [Connections];
    /// Compiles both sides in scratch copies, and compares them in the warehouse.
    Records review_change(ReviewChange) -> ReviewedChange;
    /// Reviews a branch, and files it for a signature on the numbers that it moves.
    Records propose_change(ProposeChange) -> Proposal;
    /// Keeps one comment on the pull request up to date.
    Acts post_review(PostReview) -> PostedReview;

    /// As it was last measured.
    Reads spend(Nothing) -> SpendView [Tasks, Proposals];
    /// Reads the warehouse's own account of its queries, and dbt's run times.
    Records measure_spend(MeasureSpend) -> SpendView [Tasks, Graph];
    Records propose_saving(SavingRef) -> Proposal;

    /// Every grant that was asked for, held against the warehouse as it is now.
    Reads access(Nothing) -> AccessView [Tasks, Proposals];
    /// Drafts the smallest grant that serves the request. `undo` revokes one early.
    Records request_access(RequestAccess) -> Proposal;

    /// As it was last scanned.
    Reads masking(Nothing) -> MaskingView [Tasks, Proposals, Graph];
    /// Only counts leave the warehouse.
    Records scan_sensitive(Nothing) -> MaskingView [Tasks, Graph];
    Records propose_masking(ProposeMasking) -> Proposal;

    Reads migrations(Nothing) -> Vec<MigrationView> [Tasks, Proposals];
    /// Plans the waves, and proposes the first.
    Records plan_migration(PlanMigration) -> MigrationView;
    /// Proposes the next wave, and the clearance of each BI source whose tables match, again if need be.
    Records advance_migration(MigrationRef) -> MigrationView;
    /// Only this reply and `compare_table` list the differing keys. They are never stored.
    Records check_parity(CheckParity) -> MigrationView;
    /// One table between two connections, outside any plan.
    Reads compare_table(CompareTable) -> Parity;
    /// In the demo alone, which has nobody to run a signed task's statements.
    Acts apply_in_demo(ProposalRef) -> Proposal;

    Reads mcp_launch(Nothing) -> McpLaunch [];
    Reads inspect_table(InspectTable) -> TableReport;
    /// These assets, and the edges between them.
    Reads subgraph(AssetIds) -> GraphDump;
    Reads foundations(AssetRef) -> Foundations;
    /// Guesses which models and columns a diff changes, without compiling it.
    Reads read_diff(UnifiedDiff) -> DiffReading;
    Reads ingestion_status(IngestionRef) -> ConnectorStatus;
    /// Judges each value against the earlier ones of its series, and remembers it.
    Records monitor(Measurements) -> Monitored;
    /// Gives the open incident that the values are about, and opens one if there is none.
    Records report_anomalies(Measurements) -> IncidentRef;
    /// Diagnoses, and records nothing.
    Reads trace_cause(TraceCause) -> TracedCause;
    /// Rehearses a diff that is not trusted, and files it for a signature.
    Records submit_change(SubmitChange) -> Proposal;
    /// Proposes the fix, and merges and reruns it if it is cleared to.
    Requests request_fix(RequestFix) -> Attempt;
    /// Queues a rerun that is cleared, or else files a request for one.
    Requests request_run(RequestRun) -> Attempt;
    /// A value that matches confirms the handoff which waits for it.
    Requests report_value(SeenValue) -> ValueVerdict;
    Requests send_message(SendMessage) -> SentMessage;

    /// One pass of the watch: checks if that is due, then conducts as each domain's level allows.
    Acts round(Nothing) -> Round;
    /// Tells the watch that a load has finished, so that it checks at once.
    Records loaded(Nothing) -> Nothing;
    /// Whether the window on this machine conducts while it is open.
    Records set_watching(SetWatching) -> Status;

    /// Newest first, each verified.
    Reads receipts(Nothing) -> Vec<ReceiptView> [Proposals];
    Reads export_receipt(ExportReceipt) -> Folder [];
    /// Every receipt, each in a folder of its own inside a new one.
    Reads export_receipts(Folder) -> Folder [];
    Reads verify(Verify) -> Verdict;
    Reads audit(AuditQuery) -> AuditPage;
    /// Writes every matching entry as CSV that is safe to open in a spreadsheet.
    Reads export_audit(ExportAudit) -> FilePath [];
    Reads resolution_times(Nothing) -> ResolutionTimes [Incidents];
}

fn decode<T: DeserializeOwned>(request: Value) -> Result<T> {
    serde_json::from_value(request).map_err(|error| {
        let message = format!("The request is malformed: {error}.");
        Error::new(Code::BadInput, message, "Check its fields and their types.")
    })
}

fn encode(reply: impl Serialize) -> Result<Value> {
    serde_json::to_value(reply).map_err(Error::internal)
}

/// Neither the request nor the error's message, which hold the team's own text.
fn log(operation: &str, effect: Effect, error: Option<&Error>) {
    match error {
        Some(error) => tracing::warn!(event = "refused", operation, code = ?error.code),
        None if effect != Effect::Reads && operation != "sync" => {
            tracing::info!(event = "done", operation)
        }
        None => {}
    }
}
