// Generated from the countersign-api crate. After a change there, run its tests with
// REGENERATE=1.

export type Operations = {
  status: { request: Nothing; reply: Status };
  /** Looks for dbt projects and BI files in a folder. */
  discover: { request: Folder; reply: Discovery };
  /** Tests the connection, writes countersign.toml, then opens and syncs the workspace. */
  set_up: { request: SetUp; reply: Status };
  /** Tests a warehouse connection, and saves it if it works. */
  connect: { request: Connect; reply: Status };
  /** In the window, an unfamiliar workspace stays closed, and the status says what it would do. */
  open: { request: Folder; reply: Status };
  /** Lets a workspace run its dbt project and use its connections on this machine, and opens it. */
  trust: { request: Folder; reply: Status };
  /** Names the dbt that this machine runs for the workspace. */
  choose_dbt: { request: FilePath; reply: Status };
  production: { request: Nothing; reply: Production };
  /** Names production's target, artifacts and branch, and who deploys there. It reads the graph anew. */
  choose_production: { request: ChooseProduction; reply: Production };
  /** Names the folder of the dbt project, or one with only its manifest, and reads it. */
  choose_project: { request: Folder; reply: SyncReport };
  /** Replaces the BI files that countersign.toml names, and reads them. */
  choose_bi: { request: ChooseBi; reply: SyncReport };
  /** Has dbt write the manifest, and reads it. */
  compile: { request: Nothing; reply: SyncReport };
  /** Looks at all that Countersign needs. It works without a workspace. */
  doctor: { request: Nothing; reply: Array<Checkup> };
  close: { request: Nothing; reply: Status };
  /** Opens the demo at once, and then builds it up to its pending proposals. */
  demo: { request: StartDemo; reply: DemoReport };
  /** Opens the workspace that a `countersign://` link is about, if this machine knows it. */
  follow_link: { request: FollowLink; reply: LinkTarget };
  connection_kinds: { request: Nothing; reply: Array<ConnectionKind> };
  connections: { request: Nothing; reply: Array<ConnectionView> };
  /** Writes it to countersign.toml, and its secret to the keychain. It is not tested. */
  save_connection: { request: SaveConnection; reply: ConnectionView };
  /** A service that fails is no error: the view's status says so. A channel gets a test message. */
  test_connection: { request: ConnectionRef; reply: ConnectionView };
  /** Tries each kind of query and call that the connection will get. It only reads. */
  test_connection_deeply: { request: ConnectionRef; reply: DeepTest };
  /** Signs in to Snowflake through the browser, saves the login, and tests it. */
  sign_in: { request: ConnectionRef; reply: ConnectionView };
  /** The SQL or commands that make a login which can only read. Null for a kind that has none. */
  reader_script: { request: ConnectionOffer; reply: string | null };
  remove_connection: { request: ConnectionRef; reply: Nothing };
  team: { request: Nothing; reply: Team };
  init: { request: Init; reply: Me };
  rotate_key: { request: RotateKey; reply: Me };
  recover: { request: Recover; reply: Me };
  /** Signs a change to people, domains or autonomy. */
  govern: { request: Govern; reply: Team };
  /** Turns down a request to join. It takes no signature. */
  decline: { request: ApplicantRef; reply: Team };
  /** The assets that a domain with these selectors would hold. */
  preview_domain: { request: Selectors; reply: Selection };
  /** Anyone may lower a level. */
  lower: { request: Lower; reply: Team };
  /** Halts all autonomous dispatch, on every machine. Anyone may. */
  stop: { request: PullStop; reply: Nothing };
  /** Moves the SQLite store, whole, to an empty PostgreSQL schema. */
  move_store: { request: MoveStore; reply: Status };
  /** Opens a team's store from this machine. It is also the answer to `password_needed`. */
  join_store: { request: JoinStore; reply: Status };
  /** Writes the whole store to a file. */
  back_up: { request: BackUp; reply: FilePath };
  /** Replaces the whole store with a backup. An admin signs for it. */
  restore: { request: Restore; reply: Restored };
  /** Trusts a ledger that is sound, but is not the one that this machine saw before. */
  accept_ledger: { request: AcceptLedger; reply: Status };
  /** Reads the dbt and BI files that have changed. It is cheap when none has. */
  sync: { request: Nothing; reply: SyncReport };
  graph: { request: Nothing; reply: GraphDump };
  problems: { request: Nothing; reply: Array<Problem> };
  /** The files under the BI folders that read no table. */
  skipped_files: { request: Nothing; reply: Array<Skipped> };
  /** An empty query lists dashboards first. */
  search: { request: Search; reply: SearchResults };
  asset: { request: AssetRef; reply: AssetPage };
  catalog: { request: CatalogQuery; reply: CatalogPage };
  story: { request: AssetRef; reply: AssetStory };
  /** Reads the table with this machine's login. An agent may not. */
  profile: { request: AssetRef; reply: TableProfile };
  expand: { request: Expand; reply: Neighbours };
  blast_radius: { request: Trace; reply: Reach };
  /** Everything upstream. */
  lineage: { request: Trace; reply: Reach };
  add_note: { request: AddNote; reply: Note };
  remove_note: { request: NoteRef; reply: Nothing };
  /** Runs every check and metric, and opens, updates and closes incidents. */
  check: { request: Check; reply: CheckReport };
  /** What a first check would read. It reads only metadata. */
  estimate: { request: Nothing; reply: Estimate };
  /** Without a workspace, it has only the countries. */
  calendar: { request: Nothing; reply: CalendarView };
  /** Replaces the country and the special days in countersign.toml. */
  save_calendar: { request: TeamCalendar; reply: Nothing };
  /** Adds a rule to the team's, in place of any for the same check. */
  save_check: { request: SaveCheck; reply: Nothing };
  /** The check goes back to what Countersign does by itself. */
  remove_check: { request: RemoveCheck; reply: Nothing };
  /** Every check that has been in an incident, the noisy ones first. */
  check_records: { request: Nothing; reply: Array<CheckRecord> };
  metrics: { request: Nothing; reply: Array<WatchedMetricView> };
  /** From dbt's semantic layer and the measures that dashboards read, the most read first. */
  suggest_metrics: { request: Nothing; reply: Array<MetricSuggestion> };
  /** Gives those that it added. */
  add_suggested_metrics: { request: AddSuggestions; reply: Array<MetricSuggestion> };
  preview_metric: { request: Metric; reply: MetricView };
  /** A watched metric as the warehouse has it now. */
  read_metric: { request: ReadMetric; reply: MetricView };
  save_metric: { request: SaveMetric; reply: Nothing };
  remove_metric: { request: MetricRef; reply: Nothing };
  push_values: { request: PushValues; reply: Nothing };
  /** The baseline follows the new level from the next check on. */
  new_normal: { request: NewNormal; reply: Nothing };
  backtest: { request: Backtest; reply: Array<Point> };
  overview: { request: Nothing; reply: Overview };
  inbox: { request: Nothing; reply: Inbox };
  incidents: { request: ListIncidents; reply: Array<IncidentSummary> };
  incident: { request: IncidentRef; reply: IncidentDetail };
  diagnose: { request: IncidentRef; reply: Diagnosis };
  /** Names the segments that account for the change of one bucket. */
  explain: { request: MetricBucket; reply: Explanation };
  /** Opens an incident on a person's word, and diagnoses it. */
  investigate: { request: MetricBucket; reply: InvestigationReport };
  /** Reads a few of a finding's rows with this machine's login. An agent may not. */
  sample_rows: { request: FindingRef; reply: Sample };
  comment: { request: Remark; reply: Nothing };
  snooze: { request: Snooze; reply: Nothing };
  /** What fails now is accepted, and opens no incident until it changes. */
  close_incident: { request: CloseIncident; reply: Nothing };
  /** Takes back what closing it has accepted. `text` may be empty. */
  reopen: { request: Remark; reply: Nothing };
  assign: { request: Assign; reply: Nothing };
  /** Says that somebody has seen them, so no reminder is sent. */
  acknowledge: { request: IncidentRefs; reply: Nothing };
  merge_incidents: { request: MergeIncidents; reply: Nothing };
  /** Every member and every owner of a dashboard, with the addresses that are known. */
  contacts: { request: Nothing; reply: Array<Contact> };
  save_contact: { request: SaveContact; reply: Nothing };
  /** Diagnoses, writes the fix and rehearses it. The checkout is left untouched. */
  propose: { request: IncidentRef; reply: Proposal };
  proposals: { request: Nothing; reply: Array<ProposalRow> };
  review: { request: ProposalRef; reply: Review };
  /** Rehearses a reviewer's edit as a new proposal, which someone else must sign. */
  revise: { request: Revise; reply: Proposal };
  /** Rehearses one of a proposal's options, as a new proposal. */
  choose: { request: Choose; reply: Proposal };
  /** Proposes to take back a fix that has been rerun. */
  undo: { request: ProposalRef; reply: Proposal };
  approve: { request: Approve; reply: Proposal };
  reject: { request: Reject; reply: Proposal };
  /** Sends a proposal back for a revision, and voids its signatures. */
  request_changes: { request: Reject; reply: Proposal };
  discuss: { request: Discuss; reply: Nothing };
  resolve_thread: { request: ResolveThread; reply: Nothing };
  /** Null when either has no files to compare. */
  compare_revisions: { request: Revisions; reply: Since | null };
  /** Commits the signed files to the checkout, or sends them out as a branch where production has its own. */
  merge: { request: ProposalRef; reply: Proposal };
  /** Takes incidents as far as policy and signatures allow: diagnose, propose, rerun, verify, receipt. */
  conduct: { request: Conduct; reply: ConductReport };
  /** The word of the team's pipeline that it has run a repair. Verification follows in `conduct`. */
  report_run: { request: ReportRun; reply: Array<ProposalSummary> };
  /** Whether a branch that carries a fix holds exactly what was signed. */
  gate: { request: Gate; reply: GateReport };
  /** The last confirmation closes the incident and issues the receipt. */
  confirm_handoff: { request: ConfirmHandoff; reply: Proposal };
  branches: { request: ProjectRef; reply: Branches };
  /** Compiles both sides in scratch copies, and compares them in the warehouse. */
  review_change: { request: ReviewChange; reply: ReviewedChange };
  /** Reviews a branch, and files it for a signature on the numbers that it moves. */
  propose_change: { request: ProposeChange; reply: Proposal };
  /** Keeps one comment on the pull request up to date. */
  post_review: { request: PostReview; reply: PostedReview };
  /** As it was last measured. */
  spend: { request: Nothing; reply: SpendView };
  /** Reads the warehouse's own account of its queries, and dbt's run times. */
  measure_spend: { request: MeasureSpend; reply: SpendView };
  propose_saving: { request: SavingRef; reply: Proposal };
  /** Every grant that was asked for, held against the warehouse as it is now. */
  access: { request: Nothing; reply: AccessView };
  /** Drafts the smallest grant that serves the request. `undo` revokes one early. */
  request_access: { request: RequestAccess; reply: Proposal };
  /** As it was last scanned. */
  masking: { request: Nothing; reply: MaskingView };
  /** Only counts leave the warehouse. */
  scan_sensitive: { request: Nothing; reply: MaskingView };
  propose_masking: { request: ProposeMasking; reply: Proposal };
  migrations: { request: Nothing; reply: Array<MigrationView> };
  /** Plans the waves, and proposes the first. */
  plan_migration: { request: PlanMigration; reply: MigrationView };
  /** Proposes the next wave, and the clearance of each BI source whose tables match, again if need be. */
  advance_migration: { request: MigrationRef; reply: MigrationView };
  /** Only this reply and `compare_table` list the differing keys. They are never stored. */
  check_parity: { request: CheckParity; reply: MigrationView };
  /** One table between two connections, outside any plan. */
  compare_table: { request: CompareTable; reply: Parity };
  /** In the demo alone, which has nobody to run a signed task's statements. */
  apply_in_demo: { request: ProposalRef; reply: Proposal };
  mcp_launch: { request: Nothing; reply: McpLaunch };
  inspect_table: { request: InspectTable; reply: TableReport };
  /** These assets, and the edges between them. */
  subgraph: { request: AssetIds; reply: GraphDump };
  foundations: { request: AssetRef; reply: Foundations };
  /** Guesses which models and columns a diff changes, without compiling it. */
  read_diff: { request: UnifiedDiff; reply: DiffReading };
  ingestion_status: { request: IngestionRef; reply: ConnectorStatus };
  /** Judges each value against the earlier ones of its series, and remembers it. */
  monitor: { request: Measurements; reply: Monitored };
  /** Gives the open incident that the values are about, and opens one if there is none. */
  report_anomalies: { request: Measurements; reply: IncidentRef };
  /** Diagnoses, and records nothing. */
  trace_cause: { request: TraceCause; reply: TracedCause };
  /** Rehearses a diff that is not trusted, and files it for a signature. */
  submit_change: { request: SubmitChange; reply: Proposal };
  /** Proposes the fix, and merges and reruns it if it is cleared to. */
  request_fix: { request: RequestFix; reply: Attempt };
  /** Queues a rerun that is cleared, or else files a request for one. */
  request_run: { request: RequestRun; reply: Attempt };
  /** A value that matches confirms the handoff which waits for it. */
  report_value: { request: SeenValue; reply: ValueVerdict };
  send_message: { request: SendMessage; reply: SentMessage };
  /** One pass of the watch: checks if that is due, then conducts as each domain's level allows. */
  round: { request: Nothing; reply: Round };
  /** Tells the watch that a load has finished, so that it checks at once. */
  loaded: { request: Nothing; reply: Nothing };
  /** Whether the window on this machine conducts while it is open. */
  set_watching: { request: SetWatching; reply: Status };
  /** Newest first, each verified. */
  receipts: { request: Nothing; reply: Array<ReceiptView> };
  export_receipt: { request: ExportReceipt; reply: Folder };
  /** Every receipt, each in a folder of its own inside a new one. */
  export_receipts: { request: Folder; reply: Folder };
  verify: { request: Verify; reply: Verdict };
  audit: { request: AuditQuery; reply: AuditPage };
  /** Writes every matching entry as CSV that is safe to open in a spreadsheet. */
  export_audit: { request: ExportAudit; reply: FilePath };
  resolution_times: { request: Nothing; reply: ResolutionTimes };
};

/** What each read depends on, and each write changes. One that is not listed may touch any. */
export const AREAS: { [O in keyof Operations]?: Area[] } = {
  discover: [],
  production: ["connections"],
  connection_kinds: [],
  connections: ["connections"],
  test_connection: ["connections"],
  test_connection_deeply: ["connections"],
  sign_in: ["connections"],
  reader_script: ["graph"],
  team: ["team","graph","proposals"],
  govern: ["team","proposals"],
  decline: ["team","proposals"],
  preview_domain: ["graph"],
  lower: ["team","proposals"],
  stop: ["team","proposals"],
  back_up: [],
  graph: ["graph"],
  problems: ["graph"],
  skipped_files: ["graph"],
  search: ["graph"],
  asset: ["graph","rules","checks","incidents"],
  catalog: ["graph","checks","proposals","rules","team"],
  story: ["graph","checks","incidents","proposals"],
  profile: [],
  expand: ["graph","checks","proposals"],
  blast_radius: ["graph"],
  lineage: ["graph"],
  add_note: ["graph","proposals"],
  remove_note: ["graph"],
  calendar: ["rules","checks"],
  save_calendar: ["rules"],
  save_check: ["rules"],
  remove_check: ["rules"],
  check_records: ["graph","rules","checks","incidents"],
  metrics: ["graph","rules","checks","incidents"],
  suggest_metrics: ["graph","rules"],
  add_suggested_metrics: ["rules"],
  preview_metric: [],
  read_metric: [],
  save_metric: ["rules"],
  remove_metric: ["rules"],
  push_values: ["checks"],
  new_normal: ["checks"],
  overview: ["incidents","proposals","checks","graph","rules"],
  inbox: ["incidents","proposals","checks","team","graph"],
  incidents: ["incidents"],
  incident: ["incidents","proposals","discussion","checks","graph","rules","team"],
  comment: ["discussion"],
  snooze: ["incidents"],
  assign: ["incidents"],
  acknowledge: ["incidents"],
  contacts: ["rules","team","graph"],
  save_contact: ["rules"],
  proposals: ["incidents","proposals","team"],
  review: ["incidents","proposals","discussion","team"],
  approve: ["proposals"],
  reject: ["proposals","incidents","graph"],
  request_changes: ["proposals"],
  discuss: ["discussion"],
  resolve_thread: ["discussion"],
  compare_revisions: [],
  branches: ["connections"],
  spend: ["tasks","proposals"],
  measure_spend: ["tasks","graph"],
  access: ["tasks","proposals"],
  masking: ["tasks","proposals","graph"],
  scan_sensitive: ["tasks","graph"],
  migrations: ["tasks","proposals"],
  mcp_launch: [],
  receipts: ["proposals"],
  export_receipt: [],
  export_receipts: [],
  export_audit: [],
  resolution_times: ["incidents"],
};

/**
 * An admin's key is needed only where the changed history would bring a revoked member back.
 */
export type AcceptLedger = { key_file?: string | null, passphrase?: Passphrase | null, };

export type AccessView = {
/**
 * Those that need someone first, then the newest.
 */
grants: Array<GrantView>, };

export type Action = "sign" | "reject" | "request_changes" | "merge" | "send" | "look" | "report_run" | "rerun" | "verify" | "confirm_refresh" | "edit" | "choose" | "propose" | "undo" | "snooze" | "close" | "close_as_expected" | "assign" | "acknowledge" | "merge_into" | "reopen";

export type AddNote = { asset: string, body: NoteBody, signer?: Signer | null, };

export type AddSuggestions = {
/**
 * The names of the suggested metrics. Otherwise all.
 */
names?: Array<string> | null, signer?: Signer | null, };

/**
 * What one incident does to a dashboard.
 */
export type AffectedNumbers = { incident: string, title: string, since: string,
/**
 * The names of the charts and measures that read what is wrong. Empty when its file names none.
 */
numbers: Array<string>, };

/**
 * Whether an incident has interrupted people.
 */
export type Alarm = "waiting" | "quiet" | "raised" | "over";

export type Applicant = { name: string, key: PersonKey, };

export type ApplicantRef = { fingerprint: string, };

/**
 * For display. Acting rests on the signed entry in the ledger.
 */
export type Approval = { by: Person, fingerprint: string, at: string,
/**
 * Null for the signature that raised a level.
 */
expires_at: string | null, };

export type Approve = { proposal: string,
/**
 * The digest that the signer reviewed.
 */
digest: string,
/**
 * An OpenSSH key file, in place of the keychain's key.
 */
key_file?: string | null, passphrase?: Passphrase | null, };

/**
 * A part of the workspace. In the list below, a read names those that its reply depends on, and a
 * write those that it changes. An operation that names none may touch any.
 */
export type Area = "checks" | "connections" | "discussion" | "graph" | "incidents" | "proposals" | "rules" | "tasks" | "team";

export type Asset = { id: AssetId, kind: AssetKind, tool: Tool, name: string,
/**
 * Only warehouse tables have one: never an ephemeral model or a BI asset.
 */
relation: Relation | null,
/**
 * The assets that this one reads.
 */
parents: Array<AssetId>, columns: Array<Column>,
/**
 * Columns that decide which rows there are: join, filter, grouping and ranking inputs.
 */
indirect_inputs: Array<ColumnRef>, tracing: Tracing, description: string, owners: Array<string>, tags: Array<string>,
/**
 * The defining file: in the dbt project for dbt's assets, otherwise in the workspace.
 */
path: string | null, url: string | null, definition: Definition | null,
/**
 * How a BI asset keeps a copy of the warehouse's data.
 */
refresh: Refresh | null, dbt: DbtFacts | null, };

/**
 * A dbt node's `unique_id`, or `<tool>:<kind>:<name>` for anything else. Cheap to clone.
 */
export type AssetId = string;

export type AssetIds = { assets: Array<AssetId>, };

export type AssetKind = "source" | "seed" | "model" | "snapshot" | "function" | "table" | "exposure" | "metric" | "semantic_model" | "saved_query" | "data_source" | "workbook" | "dataset" | "measure" | "chart" | "report" | "dashboard";

export type AssetPage = { asset: Asset, health: Health, trust: Score, quality: Score, checks: Array<CheckResult>,
/**
 * Of the checks that have been in an incident.
 */
records: Array<CheckRecord>,
/**
 * The team's rules on this asset.
 */
rules: Array<RuleView>, checked_at: string | null, metrics: Array<MetricView>, notes: Array<Note>, incidents: Array<IncidentSummary>, problems: Array<Problem>, upstream: Neighbours, downstream: Neighbours, };

export type AssetRef = {
/**
 * An id, or any unambiguous name.
 */
asset: string, };

/**
 * What has happened to an asset, as far as the checks have seen it.
 */
export type AssetStory = {
/**
 * With the range that was expected of each day.
 */
rows_a_day: Array<Point>,
/**
 * The last check of each day, oldest first.
 */
days: Array<TableDay>,
/**
 * Newest first.
 */
events: Array<StoryEvent>,
/**
 * The sets of columns that are unique.
 */
keys: Array<Array<string>>,
/**
 * Those that it reaches.
 */
dashboards: Array<DashboardStatus>,
/**
 * Set when the asset is itself a dashboard.
 */
report: DashboardReport | null, };

/**
 * Enough of an asset to show it in a list.
 */
export type AssetSummary = { id: AssetId, kind: AssetKind, tool: Tool, name: string,
/**
 * The warehouse name, dotted and unquoted.
 */
relation: string | null, owners: Array<string>, };

export type Assign = { incidents: Array<string>,
/**
 * A member's name. Without it, nobody has them.
 */
to?: string | null, };

/**
 * What came of asking for a fix or a run.
 */
export type Attempt = {
/**
 * Its id is empty when a dry run filed nothing.
 */
proposal: Proposal, clearance: Clearance, level: Level,
/**
 * Where it has got to, in a sentence.
 */
outcome: string,
/**
 * What the ledger gained.
 */
actions: Array<string>,
/**
 * The orchestrator's id for the run.
 */
remote_run: string | null, error: EngineError | null, };

/**
 * Every filter that is given must hold.
 */
export type AuditFilter = {
/**
 * Words that must all occur, in any case.
 */
text?: string | null, topic?: Topic | null, actor?: string | null, incident?: string | null, since?: string | null,
/**
 * The first moment that is left out.
 */
until?: string | null, };

export type AuditPage = {
/**
 * Newest first.
 */
rows: Array<AuditRow>,
/**
 * The entries that match, on all pages.
 */
total: number,
/**
 * Everyone in the history, for the filter.
 */
actors: Array<string>,
/**
 * Why the history does not verify. It is listed all the same.
 */
problem: EngineError | null, };

export type AuditQuery = { filter: AuditFilter, offset: number, limit: number, };

export type AuditRow = { position: number, at: string, actor: string, topic: Topic,
/**
 * The event's `kind`, such as `approved`.
 */
kind: string, incident: string | null, proposal: string | null, summary: string,
/**
 * It bears a signature that verifies, so its actor is proved.
 */
is_signed: boolean, hash: string, };

/**
 * Who wrote a proposal, and so may not approve it.
 */
export type Author = { name: string, public_key: string | null, };

export type AwaitedStep = "merge" | "repair";

/**
 * What has to happen outside Countersign before a fix can go on.
 */
export type Awaiting = { step: AwaitedStep,
/**
 * In a sentence or two.
 */
summary: string,
/**
 * What to run, as lines for a POSIX shell.
 */
commands: Array<string>, };

export type BackUp = { path: string,
/**
 * Replaces what is there. Otherwise that is refused as a conflict.
 */
overwrite?: boolean, };

export type Backtest = { file: string,
/**
 * The zone of times that name none, and of the daily seasonality. UTC by default.
 */
timezone?: string | null,
/**
 * Whose public holidays to expect, or `none`. Otherwise the series shows its own.
 */
country?: string | null, sensitivity?: Sensitivity | null, };

/**
 * What the commands stand for. It is signed with them, and checked again before they run.
 */
export type Binding = {
/**
 * dbt's target.
 */
target: string | null,
/**
 * The digest of each model, test, hook, macro and var that the commands execute.
 */
code: { [key in string]: Digest },
/**
 * Parents first.
 */
steps: Array<Step>,
/**
 * The dbt tests that fail with the fix and without it, and so are not run.
 */
skipped_tests: Array<string>, };

/**
 * What there is to review.
 */
export type Branches = {
/**
 * The dbt projects besides the one under `[dbt]`.
 */
projects: Array<string>,
/**
 * Local ones and then remote ones, the most recently changed first.
 */
names: Array<string>,
/**
 * Null when no branch is checked out.
 */
current: string | null,
/**
 * The one that work is most likely merged into.
 */
usual_base: string | null,
/**
 * Null without a GitHub connection.
 */
pulls: Array<OpenPull> | null,
/**
 * Why the pull requests could not be listed.
 */
pulls_error: EngineError | null, };

/**
 * `models` and `unattributed` add up to `total`, and so do `days`.
 */
export type Breakdown = { unit: SpendUnit, total: number,
/**
 * Every day of the period in UTC, oldest first.
 */
days: Array<DaySpend>,
/**
 * Like the other lists, the largest first.
 */
models: Array<ModelSpend>, dashboards: Array<DashboardSpend>,
/**
 * The 50 costliest. Empty for run time.
 */
queries: Array<QuerySpend>, unattributed: Array<Unattributed>,
/**
 * What the figures leave out.
 */
caveats: Array<string>, };

export type Bucket = { start: string, end: string, value: number, expected: number, };

export type CalendarView = {
/**
 * The countries whose holidays the series kept at the last check, the commonest first.
 */
in_use: Array<string>,
/**
 * Every ISO 3166 code that has holidays. Some regions have their own, such as `DE-BY`.
 */
countries: Array<string>,
/**
 * A code from `countries`, or `none`. With null, each series shows its own.
 */
country: string | null, special_days: Array<SpecialDays>, };

export type CatalogOrder = "name" | "kind" | "health" | "owner" | "tests" | "readers";

export type CatalogPage = { rows: Array<CatalogRow>,
/**
 * The assets that match, on all pages.
 */
total: number,
/**
 * Each facet's commonest values among the assets that match the other facets. Only the first page has them.
 */
facets: { [key in Facet]?: Array<FacetValue> }, };

export type CatalogQuery = {
/**
 * Words that must all occur in the name, the table's name or the description.
 */
text: string,
/**
 * An asset must have one of the values of each facet.
 */
filters: { [key in Facet]?: Array<string> }, order: CatalogOrder, descending: boolean, offset: number, limit: number, };

export type CatalogRow = { asset: AssetSummary, health: Health,
/**
 * The start of its description, in Markdown.
 */
excerpt: string,
/**
 * Null for what dbt cannot test.
 */
tests: number | null,
/**
 * The assets and metrics that read it directly. Null for a dashboard, which people read.
 */
readers: number | null, };

export type Cause = { kind: Class,
/**
 * Where things first go wrong, or what the request is about.
 */
asset: AssetId,
/**
 * The surplus, missing or changed rows. Null when they cannot be counted.
 */
rows: number | null,
/**
 * One sentence for someone who writes no SQL.
 */
summary: string, days: Array<string>, segments: Array<Segment>,
/**
 * Its share of the number's change. Null when no number moved, or it could not be measured.
 */
explains: number | null, };

export type CauseKind = "duplicate_delivery" | "late_rows_skipped" | "late_filled_key" | "incremental_drift" | "feed_gap" | "new_category" | "join_miss" | "join_fanout" | "code_change" | "schema_change" | "value_shift" | "failed_run" | "no_fault_found" | "unknown";

export type ChangeRequest = { by: string,
/**
 * What it rebuilds, besides the models whose files change.
 */
models: Array<AssetId>,
/**
 * What it is about, such as a column or a wave. No two open requests share one.
 */
subject: string | null, };

export type ChangeReview = {
/**
 * What was compared with, such as `main`.
 */
base: string,
/**
 * A branch, a pull request, or the working tree.
 */
head: string, verdict: ChangeVerdict,
/**
 * Parents first. It has those that only feel a change upstream too.
 */
models: Array<ModelChange>,
/**
 * The dashboards, reports and exposures that break.
 */
broken: Array<Reached>,
/**
 * The watched metrics that can be read on the base and not on the head.
 */
broken_metrics: Array<string>,
/**
 * The buckets that change, the largest change first. `now` is the base and `after` the head.
 */
metrics: Array<RehearsedValue>,
/**
 * Of the changed models, of their domains, of what breaks, and of the exposures that leave.
 */
owners: Array<string>, files: Array<FileView>,
/**
 * What could not be told, and why.
 */
unknown: Array<string>,
/**
 * What limits a verdict that stands all the same. They make one that would be `safe` or `risky` unknown.
 */
caveats: Array<string>,
/**
 * Where it carries sensitive values without a mask.
 */
exposes: Array<string>,
/**
 * Each series of a watched metric that moves.
 */
segments: Array<SegmentShift>, lineage: LineageDiff,
/**
 * The dbt project, unless it is the one under `[dbt]`.
 */
project: string | null,
/**
 * The signed fix or planned change that this is, exactly. Its owners have accepted the numbers that it moves.
 */
signed_fix: string | null,
/**
 * Its owners have accepted what it breaks too, and it breaks nothing more.
 */
is_signed_to_break: boolean,
/**
 * All that is unknown is code that no query runs, such as a hook. An owner can read that, and sign.
 */
is_left_to_a_reader: boolean, };

export type ChangeVerdict = "breaking" | "exposes_data" | "unknown" | "changes_numbers" | "risky" | "safe";

export type Check = {
/**
 * Reads every table whole, changed or not.
 */
sweep?: boolean, };

export type CheckKind = "scan" | "run" | "schema" | "unique" | "completeness" | "consistency" | "metric" | "nulls" | "freshness" | "volume" | "drift" | "test" | "sql";

export type CheckParity = { migration: string,
/**
 * The default is every wave that has been proposed.
 */
wave?: number | null, };

export type CheckReason = "schedule" | "load" | "retry";

/**
 * How often one check has been in an incident. The four outcomes add up to `alarms`.
 */
export type CheckRecord = {
/**
 * The id of its results.
 */
check: string, asset: AssetId, kind: CheckKind, metric: string | null, segment: string | null,
/**
 * What to call it in a list.
 */
label: string, alarms: number,
/**
 * The diagnosis found a fault.
 */
real: number,
/**
 * A person closed it as expected.
 */
expected: number, no_fault: number,
/**
 * It was not diagnosed, or the diagnosis could not tell.
 */
undecided: number, last_alarm_at: string, is_muted: boolean,
/**
 * Set when it is noisy: the rule to give to `save_check`.
 */
mute: CheckRule | null, };

export type CheckReport = { summary: CheckSummary, results: Array<CheckResult>, tables: Array<TableScore>,
/**
 * The open ones.
 */
incidents: Array<IncidentSummary>,
/**
 * The open ones about masks and grants. A check files one when either no longer holds.
 */
requests: Array<IncidentSummary>, };

export type CheckResult = {
/**
 * The same from one run to the next.
 */
id: string, kind: CheckKind, asset: AssetId, columns: Array<string>, status: CheckStatus, summary: string,
/**
 * How many rows are at fault.
 */
rows: number | null, deviation: Deviation | null,
/**
 * Changes when a failure does, so that accepting one does not hide the next.
 */
fingerprint: string, };

/**
 * Adds, tunes or mutes one check.
 */
export type CheckRule = {
/**
 * A table, by its id or any unambiguous name.
 */
asset: string,
/**
 * The kind of check, such as `unique` or `sql`.
 */
kind: CheckKind,
/**
 * The key of `unique`, or the columns of `nulls` and `drift`. Empty means every check of the kind.
 */
columns: Array<string>,
/**
 * Silences the kind on this table, or only on `columns`.
 */
mute: boolean,
/**
 * `nulls`: the share of rows that may be null, 0 by default. `volume`: how far a day may be off, 0.15 by default.
 * `drift`: the limit of the stability index.
 */
tolerance?: number | null,
/**
 * `freshness`: how old the newest row may be, on days off too.
 */
max_age_hours?: number | null,
/**
 * `sql`: the check's name. `test` and `metric`: which one to mute. `sales/north` is one segment.
 */
name?: string | null,
/**
 * `sql`: a query whose rows are failures. `{table}` stands for the asset's table.
 */
sql?: string | null, };

export type CheckStatus = "passed" | "failed" | "warned" | "learning" | "muted" | "not_covered" | "unknown";

export type CheckSummary = { at: string,
/**
 * The tables that could be scanned.
 */
tables: number, passed: number, failed: number, learning: number,
/**
 * What could not be checked, and why.
 */
unknown: Array<string>,
/**
 * By this check.
 */
read: Read,
/**
 * As this check left it. Null without a warehouse.
 */
budget: DailyBudget | null, };

/**
 * How the dbt checkout stands to a proposal's files.
 */
export type Checkout = "unmerged" | "merged" | "moved" | "unavailable";

/**
 * One thing that Countersign needs, as it is on this machine.
 */
export type Checkup = { subject: string, fitness: Fitness, detail: string,
/**
 * The next step, unless it is fine.
 */
hint: string | null, };

/**
 * One answer to a question that only the business can decide.
 */
export type Choice = { label: string,
/**
 * What the number would then be. Null when no number moved.
 */
value: number | null,
/**
 * Empty for leaving things as they are.
 */
changes: Array<FileChange>, };

export type Choose = { proposal: string,
/**
 * Its place among the proposal's options, from 1.
 */
option: number, };

export type ChooseBi = {
/**
 * Every file or folder to read from now on, relative to the workspace.
 */
bi: Array<string>, };

/**
 * What is left out stays as it is. An empty text takes the setting out.
 */
export type ChooseProduction = { target?: string | null,
/**
 * The folder with production's manifest.json.
 */
artifacts?: string | null, deployed_by?: Deployer | null, branch?: string | null, };

/**
 * What a signature calls the class of a change.
 */
export type Class = CauseKind | RequestKind;

export type ClassView = { class: CauseKind,
/**
 * What holds, after the domain's cap.
 */
level: Level, record: TrackRecord,
/**
 * Its record allows L3 and L4.
 */
is_proven: boolean, votes: Array<Vote>, };

export type Clearance = "cleared" | "needs_signature" | "held" | "none";

export type CloseIncident = { incident: string,
/**
 * The reason. It may be empty when the data was right.
 */
text: string,
/**
 * The data was right, and the baseline learns from it.
 */
expected?: boolean, };

export type Closure = { at: string, by: string, reason: string,
/**
 * A person said that the data was right.
 */
expected: boolean,
/**
 * Its checks passed again by themselves.
 */
recovered: boolean,
/**
 * The incident in which it goes on.
 */
merged_into?: string, };

export type Column = { name: string, data_type: string | null, description: string,
/**
 * From dbt: its tags, and the marks for personal data in its `meta`.
 */
tags: Array<string>,
/**
 * The parents' columns that this one's values come from.
 */
inputs: Array<ColumnRef>,
/**
 * The values are an input's own: at most renamed or cast.
 */
copied: boolean,
/**
 * Some input could not be traced, so any column of any parent may feed this one.
 */
untraced: boolean, };

export type ColumnChange = {
/**
 * As in the base, unless it is added.
 */
name: string, kind: ColumnTouch,
/**
 * Its old name, type or inputs, as `kind` says.
 */
before: string | null, after: string | null, breaks: Array<Reached>, };

export type ColumnDiff = { name: string,
/**
 * With a key: the matched rows in which it differs. Without: the values that one side has more of.
 */
differing: number,
/**
 * Null for a new column.
 */
before: Figures | null, after: Figures, };

export type ColumnEdge = { from: AssetId, from_column: string, to: AssetId,
/**
 * Null for a join or filter input.
 */
to_column: string | null,
/**
 * Kept from an earlier import, because the latest had no compiled SQL.
 */
older: boolean, };

export type ColumnProfile = { name: string, nulls: number,
/**
 * Null for a type that cannot be compared, such as JSON.
 */
distinct: number | null,
/**
 * Only of numbers and times that are not sensitive.
 */
least: string | null, greatest: string | null, };

export type ColumnRef = { asset: AssetId, column: string, };

export type ColumnReport = { name: string, data_type: string, nulls: number | null, };

export type ColumnTouch = "added" | "removed" | "renamed" | "retyped" | "rewired";

export type ColumnValues = { name: string,
/**
 * The least and the greatest of a number or a time, before and after.
 */
before: [string, string] | null, after: [string, string] | null,
/**
 * The commonest values of either side.
 */
top: Array<TopValue>, };

export type CompareTable = {
/**
 * The default is the workspace's warehouse.
 */
from?: string | null, to: string,
/**
 * An asset, or a dotted name in the warehouse.
 */
table: string,
/**
 * Its dotted name on the other side, if that differs.
 */
to_table?: string | null,
/**
 * The default is a key that dbt or the warehouse declares.
 */
key: Array<string>, };

export type ComparedWindow = { column: string, from: string, };

export type Conduct = {
/**
 * Only this one; otherwise every open incident.
 */
incident?: string | null, };

export type ConductReport = { steps: Array<ConductStep>,
/**
 * The folders of the receipts issued.
 */
receipts: Array<string>, };

export type ConductStep = { incident: string, proposal: string | null,
/**
 * Where the incident has got to, and what it waits for.
 */
outcome: string,
/**
 * A refusal or fault that stopped this incident. The others go on.
 */
error: EngineError | null,
/**
 * A rerun or its verification failed.
 */
failed: boolean, stage: Stage, actions: Array<Action>, };

export type ConfirmHandoff = { proposal: string,
/**
 * The BI asset. It may be left out when only one waits.
 */
asset?: string | null,
/**
 * The BI owner's name, when someone else records their word.
 */
by?: string | null, note?: string | null, };

export type Confirmation = { by: string, at: string, note: string, };

export type Connect = { warehouse: Connection,
/**
 * Goes to the keychain.
 */
password?: Passphrase | null, };

/**
 * A warehouse's `[connections.NAME]` table. It never holds a secret.
 */
export type Connection = {
/**
 * `postgres` or `duckdb`.
 */
kind: string, url?: string | null,
/**
 * A DuckDB file.
 */
path?: string | null,
/**
 * The environment variable that holds the password, in place of the keychain.
 */
password_env?: string | null, timeout_seconds?: number | null, };

export type ConnectionField = { key: string, label: string,
/**
 * An example, or what it is for.
 */
hint: string, is_required: boolean, default: string | null,
/**
 * It is `true` or `false`.
 */
is_switch: boolean, };

export type ConnectionKind = { name: string, label: string, role: ConnectionRole, fields: Array<ConnectionField>,
/**
 * What its one secret is called. Null when it has none.
 */
secret: string | null,
/**
 * The least that its login must be allowed to do.
 */
privileges: string, };

/**
 * What a form for a new connection starts from.
 */
export type ConnectionOffer = { kind: string, settings: { [key in string]: string }, };

export type ConnectionRef = { name: string, };

export type ConnectionRole = "warehouse" | "artifacts" | "rerun" | "ingestion" | "bi" | "delivery" | "messages" | "drafting";

/**
 * What came of the last test or use, on any machine.
 */
export type ConnectionStatus = { at: string, machine: string,
/**
 * Null when it did not answer.
 */
health: ServiceHealth | null, error: EngineError | null,
/**
 * Messages that wait to be tried again.
 */
unsent: number, };

export type ConnectionView = { name: string,
/**
 * It may be one that this release has no connector for.
 */
kind: string,
/**
 * By the keys of its kind's fields.
 */
settings: { [key in string]: string }, password_env: string | null,
/**
 * This machine's keychain has a secret for it, at its present address.
 */
has_secret: boolean,
/**
 * False for a warehouse or an orchestrator that `[dbt]` passes over for another.
 */
is_in_use: boolean,
/**
 * Null until it has been tested or used.
 */
status: ConnectionStatus | null, };

/**
 * The connector itself, or one of its tasks.
 */
export type ConnectorPart = { id: number | null, state: string, worker_id: string | null,
/**
 * Only the exception's class. Its message may quote a row or a password.
 */
trace: string | null, };

/**
 * As Kafka Connect gives it, but for its traces.
 */
export type ConnectorStatus = { connector: ConnectorPart, tasks: Array<ConnectorPart>, type: string | null, };

/**
 * Where a person gets their messages.
 */
export type Contact = {
/**
 * A member's name, or an owner's as the dbt or BI files give it.
 */
name: string,
/**
 * Teams knows people by it too.
 */
email?: string | null,
/**
 * A member ID, such as U024BE7LH.
 */
slack?: string | null, };

/**
 * Of the tables that feed a dashboard.
 */
export type Coverage = { tables: number,
/**
 * The last check could judge them.
 */
checked: number, with_dbt_tests: number, with_an_owner: number, };

/**
 * What checks may read from the warehouse in a UTC day.
 */
export type DailyBudget = { limit: Read, spent: Read, };

export type DashboardReport = { status: DashboardStatus, affected: Array<AffectedNumbers>,
/**
 * For the people who read it.
 */
message: string, };

export type DashboardSpend = { asset: AssetSummary,
/**
 * Each model's amount, split evenly among the dashboards that it feeds.
 */
share: number,
/**
 * The whole amount of every model that feeds it.
 */
upstream: number, models: number, };

export type DashboardState = "at_risk" | "not_checked" | "right";

export type DashboardStatus = { asset: AssetSummary, state: DashboardState, reason: string,
/**
 * The open incidents that reach it, the most severe first.
 */
incidents: Array<string>,
/**
 * Each of its tables has passed its checks since then. Null when one never has.
 */
verified_at: string | null, next_refresh: string | null, next_mail: string | null, };

/**
 * Counts alone, so it may be posted and stored.
 */
export type DataDiff = {
/**
 * The columns by which rows were matched. Without any, a changed row counts as removed and added.
 */
key: Array<string>,
/**
 * Null when the whole table was compared. The model's row counts are within it too.
 */
window: ComparedWindow | null, added: number, removed: number, changed: number,
/**
 * Those that differ, and the new ones.
 */
columns: Array<ColumnDiff>, };

export type DaySpend = { day: string, amount: number,
/**
 * From the days before it. Null while the baseline is learning.
 */
expected: number | null, high: number | null,
/**
 * Set when the day is above its band: what rose, in a sentence.
 */
spike: string | null, };

export type DbtFacts = {
/**
 * The node's name in YAML and in `ref()`. Versions of a model share it.
 */
name: string, version: string | null,
/**
 * The `source()` group of a source.
 */
source_name: string | null,
/**
 * False for a node of an installed package, whose files are not the team's to edit.
 */
in_root_project: boolean, group: string | null, materialized: string | null, incremental_strategy: string | null, unique_key: Array<string>,
/**
 * The YAML file that documents the node.
 */
properties_path: string | null,
/**
 * The name exactly as dbt writes it into compiled SQL.
 */
relation_sql: string | null, compiled_sql: string | null,
/**
 * The files of the project's own macros that the node calls.
 */
macro_paths: Array<string>,
/**
 * Column sets that tests, configs or constraints declare unique.
 */
keys: Array<Array<string>>,
/**
 * Columns that tests or constraints declare never null.
 */
not_null: Array<string>, loaded_at_field: string | null, event_time: string | null,
/**
 * The age at which dbt calls a source stale.
 */
stale_after_seconds: number | null, tests: Array<DbtTest>,
/**
 * An exposure's `type`: dashboard, notebook, analysis, ml or application.
 */
exposure_type: string | null,
/**
 * The columns that an exposure lists under `meta.columns`, each as `column` or `model.column`.
 */
read_columns: Array<string>,
/**
 * The last build of a model, or the last freshness check of a source.
 */
last_run: RunResult | null, };

export type DbtTest = { id: string, name: string,
/**
 * `unique`, `not_null` and so on; none for a test written in SQL.
 */
kind: string | null, column: string | null, last_run: RunResult | null, };

/**
 * The next moment at which a wrong number would be copied or sent out.
 */
export type Deadline = { at: string,
/**
 * Otherwise it is a refresh.
 */
is_mail: boolean,
/**
 * The name of the dashboard or data source.
 */
of: string, };

/**
 * It names nothing of the team's, so it is safe to paste into a bug report.
 */
export type DeepTest = {
/**
 * The release, the system and the kind of connection.
 */
about: string,
/**
 * What it has read, and what that is billed.
 */
cost: string, checkups: Array<Checkup>, };

/**
 * The code that defines an asset, as its author wrote it.
 */
export type Definition = { language: Language, code: string, };

export type DemoReport = { path: string, proposals: Array<ProposalSummary>,
/**
 * The folders of the receipts, after a play.
 */
receipts: Array<string>, };

export type Deployer = "countersign" | "ci";

/**
 * A signed fix on its way through the team's own repository and pipeline.
 */
export type Deployment = {
/**
 * The branch that production is built from. Null for the conductor's own checkout.
 */
production: string | null,
/**
 * The team's pipeline runs the commands. Otherwise Countersign does, once it is merged.
 */
is_by_ci: boolean,
/**
 * Null for a pull request, and once the branch has been removed.
 */
branch: FixBranch | null,
/**
 * Whether the pipeline said that the commands succeeded. Null until it has said anything.
 */
reported: boolean | null, };

/**
 * How much is compared, and how much of it is shown.
 */
export type Depth = {
/**
 * Compares every table that has a time from this day on. Otherwise only large ones get a window.
 */
since?: string | null,
/**
 * Compares large tables whole.
 */
whole: boolean,
/**
 * Reads the range and the top values of each column that differs.
 */
values: boolean,
/**
 * Reads a few of the rows that differ.
 */
samples: boolean, };

/**
 * Where a metric, or a table's daily row count, left its band.
 */
export type Deviation = {
/**
 * None for a row count.
 */
metric: string | null, segment: string | null,
/**
 * Oldest first.
 */
buckets: Array<Bucket>, };

export type Diagnosis = { cause: Cause,
/**
 * What moved, where, why, and what the number would be without it, in a sentence or two each.
 */
note: Array<string>,
/**
 * What else is amiss, and does not account for the change or only for a part of it.
 */
side_findings: Array<Cause>, evidence: Array<Evidence>, at: string, };

export type DiffEdge = { from: AssetId, to: AssetId,
/**
 * Null when both sides have it.
 */
change: Touch | null, };

export type DiffLine = {
/**
 * From 1.
 */
number: number,
/**
 * Together they are the line, without its line end.
 */
spans: Array<DiffSpan>, };

export type DiffNode = { asset: AssetSummary, state: NodeState, };

export type DiffReading = { changes: Array<GuessedChange>,
/**
 * The files whose effect cannot be told without compiling.
 */
unknown_files: Array<string>, };

export type DiffRow = { changed: boolean, old: DiffLine | null, new: DiffLine | null, };

export type DiffSample = {
/**
 * The key comes first.
 */
columns: Array<string>, rows: Array<SampledRow>, };

export type DiffSide = "old" | "new";

export type DiffSpan = { text: string,
/**
 * These words differ from the other side's.
 */
marked: boolean, };

export type DifferingKey = {
/**
 * One value for each column of the key.
 */
key: Array<string | null>, kind: KeyDifference,
/**
 * For a changed row: the columns that differ.
 */
columns: Array<string>, };

/**
 * A SHA-256 in lower-case hex, as `sha256sum` prints it.
 */
export type Digest = string;

export type Direction = "upstream" | "downstream";

/**
 * What a folder holds, as an offer for `set_up`. Paths are relative to the folder.
 */
export type Discovery = { path: string,
/**
 * It already has a countersign.toml, so `open` is enough.
 */
is_workspace: boolean, projects: Array<FoundProject>,
/**
 * The folders with a dbt manifest, which is enough for a catalog where there is no project.
 */
manifests: Array<string>, bi: Array<FoundBi>, };

export type Discuss = { proposal: string, text: string,
/**
 * Starts a thread there.
 */
line?: LineRef | null,
/**
 * Answers in this one.
 */
thread?: string | null, };

export type Domain = { name: string,
/**
 * An asset belongs when any of them selects it. The default domain has none.
 */
selectors: Array<Selector>,
/**
 * Members' names.
 */
owners: Array<string>,
/**
 * How many owners must sign a fix, or a raise of a level.
 */
quorum: number,
/**
 * Who hears of a request that nobody answered. When empty, the admins.
 */
escalation: string, lifetime_hours: number,
/**
 * How many fixes of a class must verify in a row before it can go above L2.
 */
proven_after: number, };

export type DomainView = { domain: Domain,
/**
 * How many of dbt's tables it holds.
 */
assets: number,
/**
 * L0 to L2. Below L2, it caps every class.
 */
level: Level, votes: Array<Vote>,
/**
 * Each class of fix that Countersign writes.
 */
classes: Array<ClassView>, };

export type Drafter = "agent" | "model";

export type Edge = { from: AssetId, to: AssetId, };

/**
 * A failure with its cause and the next step. It never holds a secret.
 */
export type EngineError = { code: ErrorCode,
/**
 * The cause, as a sentence.
 */
message: string,
/**
 * What to do next, as a sentence.
 */
hint: string, };

export type Entry = { at: string,
/**
 * A person's name, or "Countersign". It is proved only where the event is signed.
 */
actor: string, incident: string | null, summary: string, event: Event, };

/**
 * What went wrong. Programs and the window switch on this, never on the message.
 */
export type ErrorCode = "bad_input" | "bad_config" | "no_workspace" | "not_found" | "ambiguous" | "too_large" | "unreadable" | "io" | "store" | "store_too_new" | "store_busy" | "password_needed" | "disk_full" | "unreachable" | "login_refused" | "rate_limited" | "service_failed" | "query_failed" | "rows_hidden" | "warehouse_busy" | "timed_out" | "dbt_missing" | "dbt_failed" | "install_failed" | "git" | "keychain_unavailable" | "no_key" | "passphrase_needed" | "not_interactive" | "untrusted" | "no_owner" | "not_a_member" | "not_an_admin" | "not_an_owner" | "key_revoked" | "quorum_not_met" | "unproven" | "stopped" | "self_approval" | "demo_key" | "digest_mismatch" | "base_moved" | "code_changed" | "history_at_risk" | "wrong_target" | "bad_signature" | "expired" | "already_used" | "ledger_broken" | "replay_refused" | "over_budget" | "wrong_state" | "conflict" | "cancelled" | "internal";

/**
 * What a first check would read, going by the warehouse's own statistics.
 */
export type Estimate = { tables: number, read: Read,
/**
 * The tables whose size is not known. They are not in `read`.
 */
unsized_tables: number,
/**
 * The costliest first.
 */
largest: Array<TableEstimate>, budget: DailyBudget,
/**
 * It takes a tenth of the budget or more, so the window's watch leaves the first check to a person.
 */
is_large: boolean, };

export type Event = { "kind": "decreed", decree: Signed, } | { "kind": "declined", public_key: string, } | { "kind": "rules_changed", changes: Array<RuleChange>, } | { "kind": "lowered", domain: string, class: string | null, level: Level, } | { "kind": "stopped", reason: string, } | { "kind": "rewound" } | { "kind": "moved" } | { "kind": "checks_blocked" } | { "kind": "checks_resumed" } | { "kind": "opened",
/**
 * Nobody is told yet, since it may be nothing but an unusual number.
 */
quiet?: boolean, } | { "kind": "reopened",
/**
 * As for `Opened`, or because nobody has had the all-clear.
 */
quiet: boolean, } | { "kind": "alarmed" } | { "kind": "updated" } | { "kind": "diagnosed" } | { "kind": "observed" } | { "kind": "proposed", proposal: string, digest: Digest,
/**
 * It is advice that tells people nothing new.
 */
quiet?: boolean, } | { "kind": "approved", proposal: string, approval: Signed, } | { "kind": "rejected", proposal: string, } | { "kind": "changes_requested", proposal: string, } | { "kind": "withdrawn", proposal: string, } | { "kind": "expired", proposal: string, escalated_to: Array<string>, } | { "kind": "merge_started", proposal: string, } | { "kind": "merged", proposal: string, } | { "kind": "delivery_started", proposal: string, } | { "kind": "delivered", proposal: string, } | { "kind": "delivery_closed", proposal: string, } | { "kind": "run_reported", proposal: string, succeeded: boolean, } | { "kind": "rerun_started", terms: SignedPayload,
/**
 * A person asked for this very rerun, which a pause therefore lets through.
 */
is_asked_for: boolean, } | { "kind": "run_queued", proposal: string, run: string, link: string | null,
/**
 * The orchestrator's own id for it.
 */
remote_id?: string | null, } | { "kind": "rerun_finished", proposal: string, succeeded: boolean, } | { "kind": "verified", proposal: string, passed: boolean, } | { "kind": "rollback_started", proposal: string, } | { "kind": "rollback_finished", proposal: string, succeeded: boolean, } | { "kind": "handoff_confirmed", proposal: string, } | { "kind": "receipt_issued", proposal: string, seal: Digest, } | { "kind": "commented", proposal: string | null, } | { "kind": "commented_in_thread", proposal: string, thread: string, line: QuotedLine | null, } | { "kind": "thread_resolved", proposal: string, thread: string,
/**
 * False opens it again.
 */
is_resolved: boolean, } | { "kind": "assigned", to: string | null,
/**
 * Nobody needs telling: they took it themselves, or it was only freed.
 */
quiet: boolean, } | { "kind": "acknowledged" } | { "kind": "reminded" } | { "kind": "channel_failed", connection: string, } | { "kind": "snoozed" } | { "kind": "closed",
/**
 * Those who were alarmed are told.
 */
all_clear?: boolean, } | { "kind": "settled" } | { "kind": "noted" };

export type Evidence = { finding: string,
/**
 * A read-only query that shows it. Null when it comes from git or dbt's artifacts.
 */
sql: string | null, asset: AssetId,
/**
 * False when the test cleared this hop.
 */
at_fault: boolean,
/**
 * A query for the rows that it is about, with the columns of `asset` or of its joins.
 */
rows_sql?: string,
/**
 * Set when the test could not be run, and so clears nothing.
 */
untested?: boolean, };

export type Expand = { asset: string, direction: Direction,
/**
 * Follows only these of the asset's columns. Empty follows the whole asset.
 */
columns: Array<string>, offset: number, limit: number, };

export type Expect = "more" | "less";

export type ExplainedSegment = {
/**
 * Each column with its value.
 */
where: { [key in string]: string },
/**
 * Of the whole change.
 */
share: number,
/**
 * The metric within the slice. Null for a ratio without rows.
 */
value: number | null, expected: number | null, };

/**
 * One bucket of a metric, and where its change is concentrated.
 */
export type Explanation = { metric: string, segment: string | null, start: string, end: string,
/**
 * The bucket in the metric's own time zone.
 */
label: string, value: number, expected: number,
/**
 * The fewest slices that account for the change. Empty when it is spread evenly.
 */
segments: Array<ExplainedSegment>, summary: string, };

export type ExportAudit = { filter: AuditFilter,
/**
 * The CSV file to write.
 */
file: string,
/**
 * Replaces what is there. Otherwise that is refused as a conflict.
 */
overwrite?: boolean, };

export type ExportReceipt = { proposal: string,
/**
 * The receipt becomes a new folder inside this one.
 */
folder: string, };

export type Exposed = { asset: AssetSummary, is_embedded: boolean,
/**
 * False when column lineage is missing on the way, so that it only may show the values.
 */
is_traced: boolean, };

export type Extent = "unchanged" | "through_parent" | "new_rows" | "sweep";

/**
 * What the catalog is filtered by.
 */
export type Facet = "kind" | "health" | "lacks" | "project" | "folder" | "schema" | "domain" | "owner" | "tag" | "tool";

export type FacetValue = { value: string, assets: number, };

/**
 * Signatures cover the hash of its JSON, so a new field must be left out while it is empty.
 */
export type Figures = { nulls: number, distinct: number,
/**
 * Of a number that is not sensitive.
 */
mean: number | null, };

/**
 * One file of the dbt project, whole. Null where it does not exist.
 */
export type FileChange = { path: string, before: string | null, after: string | null, };

export type FileEdit = { path: string, content: string, };

export type FilePath = { path: string, };

/**
 * A whole file, old beside new.
 */
export type FileView = { path: string, added: number, removed: number, rows: Array<DiffRow>, };

export type FindingRef = {
/**
 * An incident's id, or a proposal's.
 */
id: string,
/**
 * Its place in the evidence, from 1.
 */
finding: number, };

export type FindingView = {
/**
 * The note by which somebody has called the finding wrong.
 */
dismissed: Note | null,
/**
 * The latest.
 */
proposal: ProposalSummary | null, asset: AssetSummary, column: string,
/**
 * What it seems to hold, such as "email addresses".
 */
holds: string,
/**
 * Why it counts as sensitive, each in a sentence.
 */
clues: Array<string>,
/**
 * The columns that its values reach in the warehouse, as `table.column`.
 */
reaches: Array<string>,
/**
 * Embedded ones first.
 */
dashboards: Array<Exposed>,
/**
 * Every model that passes it on has been seen to hold only masked values.
 */
is_masked: boolean,
/**
 * Why it may reach more, or less.
 */
caveats: Array<string>, };

export type Fitness = "fine" | "limited" | "broken";

export type FixBranch = { name: string, commit: string,
/**
 * False where the repository has no `origin`.
 */
is_pushed: boolean, };

export type Folder = { path: string, };

export type FollowLink = {
/**
 * A `countersign://` link from a message.
 */
url: string, };

export type FoundBi = { path: string, tool: Tool, };

export type FoundProject = { path: string,
/**
 * Without one, `set_up` has dbt make it.
 */
has_manifest: boolean,
/**
 * The dbt that would be run. Null when none was found.
 */
dbt_program: string | null,
/**
 * Those of its profile. With several, `set_up` must be told which is production's.
 */
targets: Array<FoundTarget>,
/**
 * Why there are none.
 */
remark: string | null, };

export type FoundTarget = { warehouse: Connection | null,
/**
 * A warehouse that is added after the set-up, with a login of its own.
 */
to_connect: ConnectionOffer | null, needs_password: boolean,
/**
 * Why no warehouse is on offer.
 */
remark: string | null, name: string,
/**
 * Such as "warehouse.analytics".
 */
builds_in: string,
/**
 * dbt uses it when no target is named, so it is most often a developer's.
 */
is_default: boolean,
/**
 * The one to suggest, by its name and its schema. At most one is.
 */
is_likely: boolean, };

export type Foundation = { asset: AssetSummary, health: Health,
/**
 * What fails, or could not be checked or linked.
 */
findings: Array<string>, };

/**
 * An asset and all that feeds it.
 */
export type Foundations = { asset: AssetSummary, health: Health,
/**
 * Null until the first check.
 */
checked_at: string | null,
/**
 * The least healthy first.
 */
parts: Array<Foundation>, incidents: Array<IncidentSummary>, };

export type Gate = {
/**
 * Otherwise each project in the first one's repository, or with `deploy` the first.
 */
project?: string | null,
/**
 * Reviews a branch that carries nothing signed, and refuses it if it needs a signature.
 */
review: boolean,
/**
 * The branch that it would be merged into. Otherwise production's.
 */
base?: string | null,
/**
 * Otherwise the commit that is checked out.
 */
head?: string | null,
/**
 * The head is production's own commit, and the question is which repairs are due on it.
 */
deploy: boolean,
/**
 * The hash of the ledger's founding entry. Otherwise the one that the base's countersign.toml names.
 */
root?: string | null, };

export type GateReport = { passed: boolean,
/**
 * Empty when the branch carries no fix.
 */
fixes: Array<GatedFix>, };

export type GatedFix = { proposal: string, title: string,
/**
 * Why it may not go to production. Null when it is exactly what was signed.
 */
refusal: string | null,
/**
 * The arguments of each dbt command. Empty when it is refused.
 */
commands: Array<Array<string>>, };

/**
 * What Countersign looks for, to tell that a task has been carried out.
 *
 * Signatures cover the hash of its JSON, so a new field must be left out while it is empty.
 */
export type Goal = { "kind": "granted", grant: Grant, } | { "kind": "revoked", grant: Grant, } | { "kind": "masked", mask: Mask, } | { "kind": "unmasked", mask: Mask, } | { "kind": "saved", saving: SpendGoal, } | { "kind": "moved", migration: string, wave: number, from: string, moves: Array<Move>,
/**
 * The tables that its statements create.
 */
created: Array<Relation>, } | { "kind": "cleared", migration: string, source: AssetId, from: string, moves: Array<Move>, } | { "kind": "deployed", change: PlannedChange, } | { "kind": "withdrawn", dropped: Array<Relation>, };

export type Govern = { change: PolicyChange, key_file?: string | null, passphrase?: Passphrase | null, };

export type Grain = "hour" | "day" | "week";

export type Grant = {
/**
 * As the warehouse files it.
 */
role: string, reason: string, until: string,
/**
 * The names of the tables and dashboards that were asked for.
 */
wanted: Array<string>,
/**
 * Every table that the request needs, whether or not the role can read it already.
 */
tables: Array<Relation>,
/**
 * What the role gets, and so what the revoke takes. Outermost first.
 */
privileges: Array<Privilege>,
/**
 * The other tables on which the role had leave to select beforehand.
 */
read_before: Array<Relation>,
/**
 * Those of `tables` that it could write beforehand.
 */
written_before: Array<Relation>, };

export type GrantState = "outlived" | "unknown" | "lost" | "requested" | "signed" | "active" | "revoked" | "lapsed";

export type GrantView = { state: GrantState,
/**
 * The state in a sentence.
 */
detail: string, grant: Grant, requested_by: string, proposal: ProposalSummary,
/**
 * The latest proposal to revoke it.
 */
revoke: ProposalSummary | null, };

export type GrantedObject = "database" | "schema" | "table" | "view" | "external_table" | "materialized_view";

export type GraphDump = { assets: Array<AssetSummary>, edges: Array<Edge>, column_edges: Array<ColumnEdge>, problems: Array<Problem>, };

export type GraphNode = { asset: AssetSummary, health: Health,
/**
 * Enough to draw the edges between whichever nodes are on screen.
 */
parents: Array<AssetId>, child_count: number,
/**
 * When a column is followed: the columns reached here. Empty means the whole asset.
 */
columns: Array<string>, reason: Reason, };

export type GuessedChange = { asset: AssetId, kind: GuessedKind, column: string | null, };

export type GuessedKind = "column_drop" | "column_rename" | "table_drop" | "model_refactor";

/**
 * What a BI owner must do, since fixing the warehouse does not fix their copy of it.
 */
export type Handoff = { tool: Tool, asset: AssetId, name: string, action: HandoffAction, days: Array<string>, owners: Array<string>,
/**
 * Why it would stay wrong.
 */
reason: string, instruction: string, partitions: Array<string>,
/**
 * The dashboards and reports that show it.
 */
dashboards: Array<string>, cache_expires_at: string | null,
/**
 * A command, a request body or a message to paste.
 */
copy: string | null,
/**
 * A setting that would spare this step next time.
 */
hardening: string | null, confirmed: Confirmation | null, };

export type HandoffAction = "full_refresh" | "refresh_partitions" | "force_refresh" | "refresh" | "none";

export type Health = "failing" | "at_risk" | "unknown" | "unwatched" | "healthy";

/**
 * A running conductor renews it every minute.
 */
export type Heartbeat = {
/**
 * The machine's name.
 */
machine: string, at: string,
/**
 * What stopped its last round.
 */
error: EngineError | null, };

export type Hit = { depth: number, reason: Reason,
/**
 * The columns reached. Empty when the whole asset is.
 */
columns: Array<string>,
/**
 * From the start to this asset, both included.
 */
path: Array<PathStep>, id: AssetId, kind: AssetKind, tool: Tool, name: string,
/**
 * The warehouse name, dotted and unquoted.
 */
relation: string | null, owners: Array<string>, };

export type Inbox = {
/**
 * By their deadlines, and then the most pressing first.
 */
items: Array<InboxItem>,
/**
 * Null until the first check, when an empty inbox means nothing.
 */
last_check: CheckSummary | null, };

/**
 * What an open incident waits for.
 */
export type InboxItem = { need: Need, incident: IncidentSummary, proposal: ProposalSummary | null,
/**
 * The cause in a sentence, or else the first signal.
 */
summary: string, due: string | null,
/**
 * The owners whose signatures would help.
 */
waits_for: Array<string>,
/**
 * Who was told that the request expired.
 */
escalated_to: Array<string>,
/**
 * The dashboards that it reaches.
 */
reaches: Array<AssetSummary>,
/**
 * When one of them is next refreshed or mailed out. Null unless its data may be wrong.
 */
deadline: Deadline | null, domains: Array<string>,
/**
 * It is assigned to this machine's person, or waits for their signature.
 */
is_mine: boolean, is_in_my_domains: boolean, stage: Stage, actions: Array<Action>, };

/**
 * One cause, however many tables, metrics and days it touches. A request is shown in this shape too.
 */
export type Incident = { id: string, title: string, severity: Severity, severity_reason: string, opened_at: string, updated_at: string, snoozed_until: string | null, closed: Closure | null,
/**
 * Every check that has failed for this cause, as it last failed.
 */
signals: Array<Signal>, diagnosis: Diagnosis | null,
/**
 * The signals have changed since the diagnosis.
 */
diagnosis_is_stale: boolean,
/**
 * Set when nothing is wrong, and somebody asks for a change. It then has no signals.
 */
request: ChangeRequest | null, alarm: Alarm, alarm_since: string | null,
/**
 * How many times the fault has come back after it had gone away.
 */
reopened: number, reopened_at: string | null,
/**
 * Nothing was at fault in the buckets up to here, so a diagnosis starts from later ones.
 */
faultless_until: string | null, assignee: string | null,
/**
 * Who has said that they have seen it.
 */
acknowledged_by: string | null, reminded_at: string | null, };

export type IncidentDetail = { incident: Incident,
/**
 * Every asset that the signals and the evidence name.
 */
assets: Array<AssetSummary>,
/**
 * The series that left their bands: metrics, or else daily row counts.
 */
charts: Array<MetricView>, timeline: Array<Entry>,
/**
 * Newest first.
 */
proposals: Array<ProposalSummary>, blast_radius: Reach, similar: Array<SimilarIncident>, stage: Stage, actions: Array<Action>, };

export type IncidentRef = { incident: string, };

export type IncidentRefs = { incidents: Array<string>, };

export type IncidentSummary = { id: string, title: string, severity: Severity, opened_at: string, snoozed_until: string | null, closed: Closure | null, cause: Class | null, alarm: Alarm, reopened: number, assignee: string | null,
/**
 * Who has said that they have seen it.
 */
acknowledged_by: string | null, reminded_at: string | null, };

/**
 * A Tableau incremental refresh appends the rows whose `key` is above the highest that it has.
 */
export type Increment = {
/**
 * The warehouse column when the file maps the field to one, otherwise the field's name.
 */
key: string,
/**
 * The "minimum date range" that each refresh replaces, in days.
 */
replaced_days: number | null, };

export type IngestionRef = { connector: string,
/**
 * Only picks among the connections.
 */
url?: string | null, };

/**
 * Makes the person's key if they have none. The first person founds the workspace, and everyone
 * after asks to join it.
 */
export type Init = { name: string, key_file?: string | null,
/**
 * Protects a new key, or unlocks an existing one.
 */
passphrase?: Passphrase | null, };

export type InspectTable = { asset: string,
/**
 * Scans it now, in place of giving the last check. Nothing is recorded either way.
 */
afresh: boolean, };

export type InvestigationReport = { incident: string, cause: Cause,
/**
 * What moved, where, why, and what the number would be without it, in a sentence or two each.
 */
note: Array<string>,
/**
 * What else is amiss, and does not account for the change or only for a part of it.
 */
side_findings: Array<Cause>, evidence: Array<Evidence>, at: string, };

export type JoinStore = {
/**
 * The workspace's folder on this machine, which may be empty. Without it, the one that failed to open.
 */
path?: string | null,
/**
 * Left out when the folder's countersign.toml names the store.
 */
url?: string | null,
/**
 * Goes to the keychain.
 */
password?: Passphrase | null, password_env?: string | null, };

export type KeyDifference = "changed" | "missing" | "surplus";

export type KeyState = "current" | "rotated" | "revoked";

export type Language = "sql" | "python" | "m" | "dax";

export type Level = "L0" | "L1" | "L2" | "L3" | "L4";

export type Likeness = "same" | "different" | "missing" | "unknown";

export type LineRef = { path: string, side: DiffSide,
/**
 * From 1.
 */
number: number, };

export type LineThread = { id: string,
/**
 * As it was when the thread began.
 */
line: QuotedLine,
/**
 * That line's number in this revision. Null when it no longer has the line.
 */
number: number | null, comments: Array<Entry>, resolved_by: string | null, };

export type LineageDiff = {
/**
 * Each after those that it reads.
 */
nodes: Array<DiffNode>, edges: Array<DiffEdge>, };

export type LinkTarget = {
/**
 * With the link's workspace open.
 */
status: Status,
/**
 * One of the two is set.
 */
proposal: string | null, incident: string | null, };

export type ListIncidents = { include_closed: boolean, };

export type Lower = { domain: string,
/**
 * Without it, the whole domain, whose classes all leave L3 and L4.
 */
class?: CauseKind | null, level: Level, };

/**
 * A masking policy on some columns.
 */
export type Mask = { method: MaskMethod, columns: Array<MaskedColumn>, };

export type MaskMeans = "diff" | "policy";

export type MaskMethod = "redact" | "hash";

export type MaskedColumn = { asset: AssetId, table: Relation, column: string, is_text: boolean, };

export type MaskingView = {
/**
 * Null until the first scan, when an empty list means nothing.
 */
scanned_at: string | null,
/**
 * Those that reach an embedded dashboard first, then any dashboard.
 */
findings: Array<FindingView>,
/**
 * What could not be scanned, and why.
 */
unknown: Array<string>,
/**
 * The ways in which this warehouse can mask.
 */
means: Array<MaskMeans>, };

/**
 * How a client starts this workspace's MCP server.
 */
export type McpLaunch = { command: string, args: Array<string>,
/**
 * False when the command line was not found beside the window or on PATH.
 */
is_installed: boolean, };

export type Me = { person: Person, fingerprint: string, standing: Standing, };

export type MeasureSpend = {
/**
 * From 1 to 180. The default is 30.
 */
days?: number | null, };

/**
 * A value from outside the warehouse.
 */
export type Measurement = { source: string, metric: string, value: number,
/**
 * Otherwise now.
 */
time?: string | null,
/**
 * What the sender takes to be usual, when it reports an anomaly.
 */
expected?: number | null, };

export type Measurements = { values: Array<Measurement>, };

export type Member = { name: string, is_admin: boolean,
/**
 * Oldest first. Only the last can be current.
 */
keys: Array<PersonKey>, };

export type MergeIncidents = {
/**
 * They close, and their signals go on in `into`.
 */
incidents: Array<string>, into: string, };

export type Metric = {
/**
 * What incidents and receipts call it.
 */
name: string,
/**
 * A table, by its id or any unambiguous name.
 */
asset: string,
/**
 * An aggregate, such as `sum(amount)`. Without it, the values are pushed in.
 */
value?: string | null,
/**
 * The column, or expression, that puts a row in a bucket.
 */
time?: string | null,
/**
 * `hour`, `day` (the default), or `week` from Monday.
 */
grain: Grain,
/**
 * The column, or expression, that splits the metric into segments.
 */
by?: string | null,
/**
 * A condition that rows must meet.
 */
where?: string | null,
/**
 * An IANA name. The default is UTC.
 */
timezone?: string | null,
/**
 * `low`, `normal` (the default) or `high`. A higher one alarms at smaller changes.
 */
sensitivity?: Sensitivity | null, };

/**
 * One bucket of a metric.
 */
export type MetricBucket = { metric: string,
/**
 * Any moment in it. A date, or a time that names no zone, is in the metric's own zone.
 */
time: string,
/**
 * A value of the metric's `by`. Otherwise all its rows.
 */
segment?: string | null, };

export type MetricRef = { metric: string, signer?: Signer | null, };

/**
 * A number that the team has defined elsewhere, and does not watch yet.
 */
export type MetricSuggestion = {
/**
 * Ready to preview or save. No other metric or suggestion has its name.
 */
metric: Metric, table: AssetSummary,
/**
 * The dbt metrics, measures and charts that define it.
 */
origins: Array<AssetSummary>,
/**
 * The dashboards, reports and exposures that read it.
 */
dashboards: Array<AssetSummary>, charts: number, why: string, };

export type MetricView = { name: string, asset: AssetId | null, grain: Grain, timezone: string,
/**
 * Null for a table's daily row count.
 */
definition: Metric | null,
/**
 * Failing ones first. Empty before the first check.
 */
segments: Array<SegmentView>,
/**
 * Why it could not be checked.
 */
problem: string | null, };

export type MigrationRef = { migration: string, };

export type MigrationView = { id: string,
/**
 * The two connections.
 */
from: string, to: string, planned_at: string, waves: Array<WaveView>, sources: Array<SourceView>,
/**
 * What the plan leaves out, and why.
 */
caveats: Array<string>, };

export type Milestone = "sign" | "merge" | "apply" | "rerun" | "verify" | "refresh" | "receipt";

export type ModelChange = { asset: AssetSummary, change: Touch,
/**
 * The names of the tables that it starts to read, and stops reading.
 */
parents_added: Array<string>, parents_removed: Array<string>, columns: Array<ColumnChange>,
/**
 * In a full build. Null where it does not exist, could not be counted, or is out of the change's reach.
 */
rows_before: number | null, rows_after: number | null,
/**
 * How many rows are added, removed or given other values. Null where that is not known.
 */
rows_changed: number | null,
/**
 * Null where it could not be compared, or has only one side.
 */
data: DataDiff | null,
/**
 * Why it would not build.
 */
failure: string | null,
/**
 * Only its ordinary run would fail, and a full refresh would not.
 */
needs_full_refresh: boolean,
/**
 * What breaks because the whole model is removed, is moved or would not build.
 */
breaks: Array<Reached>,
/**
 * Every dashboard, report and exposure that it feeds.
 */
reaches: Array<AssetSummary>, risks: Array<Risk>, };

export type ModelSpend = { asset: AssetSummary, amount: number,
/**
 * Its queries, or its runs.
 */
count: number, };

/**
 * Row values. They are for the window and the terminal, and no part of a [`crate::ChangeReview`].
 */
export type ModelValues = { asset: AssetId,
/**
 * Without the sensitive ones.
 */
columns: Array<ColumnValues>, sample: DiffSample | null, };

export type Monitored = {
/**
 * Those of the values that lie far from their series, each with its `time` and `expected`.
 */
outliers: Array<Outlier>,
/**
 * Every series, as `source:metric`.
 */
series: Array<string>, };

/**
 * One table, and where it goes.
 */
export type Move = { asset: AssetId, name: string, from: Relation, to: Relation,
/**
 * Empty when none is known.
 */
key: Array<string>, };

export type MoveStore = {
/**
 * A postgres:// URL without its password.
 */
url: string,
/**
 * Goes to the keychain.
 */
password?: Passphrase | null,
/**
 * The environment variable that holds the password, in place of the keychain.
 */
password_env?: string | null, signer?: Signer | null, };

export type MoveView = {
/**
 * The last few comparisons, newest first.
 */
checks: Array<Parity>, asset: AssetId, name: string, from: Relation, to: Relation,
/**
 * Empty when none is known.
 */
key: Array<string>, };

export type Need = "undo" | "signature" | "merge" | "apply" | "rerun" | "deploy" | "handoff" | "revision" | "source" | "decision" | "diagnosis" | "snoozed";

/**
 * One hop from an asset.
 */
export type Neighbours = { of: GraphNode,
/**
 * One page, with what is unhealthy first.
 */
nodes: Array<GraphNode>,
/**
 * All direct neighbours.
 */
total: number,
/**
 * Everything in this direction, at any depth.
 */
reach: number, };

export type NewNormal = { metric: string,
/**
 * Otherwise every segment that is out of its band.
 */
segment?: string | null,
/**
 * Otherwise the first bucket that is out of its band.
 */
since?: string | null, };

export type NodeState = "added" | "removed" | "edited" | "differs" | "breaks" | "kept";

export type Note = { id: string, asset: AssetId, author: string, at: string, body: NoteBody, };

export type NoteBody = { "kind": "text", text: string, } | { "kind": "owner", name: string, } | { "kind": "link", name: string, url: string, } | { "kind": "reads", parent: AssetId, mends: string | null, } | { "kind": "refresh_window", days: number, } | { "kind": "schedule", times: Array<string>, weekdays: Array<number>, timezone: string, } | { "kind": "mailing", times: Array<string>, weekdays: Array<number>, timezone: string, } | { "kind": "cache_timeout", seconds: number, } | { "kind": "embedded" } | { "kind": "not_sensitive", column: string, holds: string, reason: string, };

export type NoteRef = { note: string, signer?: Signer | null, };

/**
 * The request of an operation that needs none, and the reply of one that has none.
 */
export type Nothing = Record<symbol, never>;

export type OpenPull = { number: number, title: string, branch: string, base: string, author: string,
/**
 * Its author need not be one of the team.
 */
is_from_fork: boolean, };

export type Outlier = { measurement: Measurement,
/**
 * In standard deviations. Null when the series had never varied.
 */
sigmas: number | null,
/**
 * It is so far off that it is unlikely to be chance.
 */
is_critical: boolean, };

export type Overview = {
/**
 * Those at risk first, and among them the one that is read soonest.
 */
dashboards: Array<DashboardStatus>,
/**
 * What has happened in the last 24 hours, newest first.
 */
news: Array<Entry>,
/**
 * Each with its worst segment alone, and its newest points.
 */
metrics: Array<MetricView>, coverage: Coverage, last_check: CheckSummary | null, };

export type Parity = { at: string, verdict: Likeness,
/**
 * In a sentence. It quotes no value.
 */
summary: string,
/**
 * The schema, the row count, the aggregates and the checksums, as far as it got.
 */
checks: Array<ParityCheck>, rows_from: number | null, rows_to: number | null,
/**
 * The differing keys that were found.
 */
differing: number,
/**
 * The search stopped at its limit, so there are more.
 */
is_cut: boolean,
/**
 * The only field that holds values of the tables. It is never stored.
 */
keys: Array<DifferingKey>,
/**
 * What the comparison cost: queries, and the rows that they returned.
 */
queries: number, rows_fetched: number, };

export type ParityCheck = {
/**
 * "Schema", "Row count", "Aggregates" or "Checksums".
 */
label: string, verdict: Likeness,
/**
 * It quotes no value of a single row.
 */
detail: string, };

/**
 * A key's passphrase or a connection's password, on its way in. It is never sent back.
 */
export type Passphrase = string;

export type PathStep = { asset: AssetId, column: string | null, };

export type People = { members: Array<Member>,
/**
 * They have asked to join, and wait for an admin.
 */
applicants: Array<Applicant>,
/**
 * The keys whose last request was turned down.
 */
declined: Array<string>,
/**
 * Kept offline. All that it can sign is a new key for an admin.
 */
recovery_key: PersonKey | null, };

export type Period = "day" | "month" | "quarter" | "year";

export type Periods = { count: number, unit: Period, };

/**
 * A name and an Ed25519 key.
 */
export type Person = { name: string,
/**
 * In OpenSSH's one-line form, without a comment.
 */
public_key: string, };

export type PersonKey = { public_key: string, fingerprint: string, since: string, state: KeyState, };

export type PlanMigration = {
/**
 * The default is the workspace's warehouse.
 */
from?: string | null, to: string,
/**
 * Tables or dashboards, each with all that feeds it. None means every table.
 */
assets: Array<string>,
/**
 * Schemas that get another name, by their present one.
 */
schemas: { [key in string]: string }, };

/**
 * Signatures cover the hash of its JSON, so a new field, here or below, must be left out while it is empty.
 */
export type PlannedChange = { branch: string, verdict: ChangeVerdict,
/**
 * Parents first.
 */
tables: Array<PlannedTable>, metrics: Array<RehearsedValue>, segments: Array<SegmentShift>,
/**
 * The dashboards, reports and metrics that break.
 */
breaks: Array<string>,
/**
 * What those lose, such as "orders.tier is now segment".
 */
losses: Array<string>,
/**
 * Other projects' models that are built from its tables.
 */
followers: Array<AssetId>,
/**
 * All the code that its tables are built from. With other code, the same files give other numbers.
 */
basis: Record<string, string>, };

export type PlannedTable = { asset: AssetId, name: string, table: Relation, columns: Array<string>,
/**
 * Those that are the same in any two builds.
 */
stable: Array<string>,
/**
 * The column that dates its rows.
 */
clock: string | null, rows_before: number | null, rows_after: number | null, data: DataDiff,
/**
 * Of its stable columns, as the review built them.
 */
checksum: string | null,
/**
 * How many more rows its incremental table holds than its sources give.
 */
history: number, };

/**
 * A value beside its band. The band is null while the baseline is still learning.
 */
export type Point = { time: string,
/**
 * Null for a blank cell.
 */
value: number | null, expected: number | null, low: number | null, high: number | null, anomalous: boolean, };

/**
 * A change that takes a signature.
 */
export type PolicyChange = { "kind": "admit", fingerprint: string, is_admin: boolean, owns: Array<string>, } | { "kind": "add_owner", name: string, public_key: string, } | { "kind": "set_admin", name: string, is_admin: boolean, } | { "kind": "revoke", name: string, } | { "kind": "set_recovery_key", public_key: string, } | { "kind": "set_domain", domain: Domain, replaces: Domain | null, } | { "kind": "remove_domain", name: string, } | { "kind": "raise", domain: string, class: CauseKind | null, level: Level, } | { "kind": "resume", stop?: Stop | null, };

export type PostReview = { pull: number, review: ChangeReview, };

export type PostedReview = {
/**
 * The comment's page.
 */
url: string, };

/**
 * Leave to read a table or a view, or to look into a schema or a database.
 */
export type Privilege = { on: GrantedObject, name: Relation, };

/**
 * Something that could not be read or tied together. The rest of the graph loads around it.
 */
export type Problem = { kind: ProblemKind, asset: AssetId | null,
/**
 * The file, relative to the workspace.
 */
path: string | null, message: string,
/**
 * How to fix it.
 */
hint: string,
/**
 * Assets that an unresolved link may have meant.
 */
candidates: Array<AssetId>,
/**
 * The id of a note whose asset has gone.
 */
orphan?: string, };

export type ProblemKind = "unreadable" | "unresolved_link" | "untraced_columns" | "not_compiled";

export type Production = {
/**
 * Null until it is named. The one that builds the watched tables is then used.
 */
target: string | null,
/**
 * Those of this machine's profile.
 */
targets: Array<TargetChoice>,
/**
 * Null for the project's own folder.
 */
artifacts: string | null,
/**
 * The connection that they are fetched through.
 */
artifacts_from?: string, deployed_by: Deployer,
/**
 * Null where the checkout's own commit counts.
 */
branch: string | null, };

/**
 * Where a piece of long work has got to.
 */
export type Progress = { message: string,
/**
 * Steps finished and steps in all, when the work can count them.
 */
steps: [number, number] | null, };

export type ProjectRef = {
/**
 * Otherwise the one under `[dbt]`.
 */
project?: string | null, };

export type Proposal = {
/**
 * The dbt project that it changes, unless that is the one under `[dbt]`.
 */
project?: string, id: string, incident: string,
/**
 * Of the terms that a signature covers.
 */
digest: Digest, status: ProposalStatus, title: string, author: Author,
/**
 * The people whose earlier edits it carries. They cannot sign it either.
 */
coauthors: Array<Author>,
/**
 * Set when no rule and no person wrote the diff, also after a person has revised it.
 */
drafted_by: Drafter | null, created_at: string, expires_at: string,
/**
 * The proposal that this is an edit of.
 */
revises: string | null,
/**
 * The proposal that this takes back.
 */
undoes: string | null, cause: Cause, evidence: Array<Evidence>,
/**
 * What the diff does, in plain words; or, without a diff, what the owner should do.
 */
steps: Array<string>,
/**
 * What the fix leaves open.
 */
cautions: Array<string>,
/**
 * Set when the edit is a business decision. `choose` has one of them rehearsed.
 */
options: Array<Choice>, diff: string | null, changes: Array<FileChange>,
/**
 * What it changes or rebuilds, which decides whose signatures it needs.
 */
assets: Array<Target>, blast_radius: Reach, rerun: Rerun, undo: Undo | null, handoff: Array<Handoff>, rehearsal: Rehearsal | null,
/**
 * What an owner carries out in place of a rerun. Such a proposal has no rehearsal.
 */
task: Task | null,
/**
 * How the warehouse stood to the task when it was last looked at, before it was applied.
 */
last_look: Verification | null,
/**
 * The first of `approvals`.
 */
approval: Approval | null,
/**
 * The signatures that count, or that it ran on.
 */
approvals: Array<Approval>,
/**
 * One for each domain that it touches, while it is pending or approved.
 */
quorums: Array<Quorum>,
/**
 * The level under which it may run, or ran, without a signature.
 */
autonomy: Level | null,
/**
 * Why it was rejected, sent back, or withdrawn before its rerun.
 */
rejection: string | null,
/**
 * Who was told that it expired.
 */
escalated_to: Array<string>, pull_request: PullRequest | null,
/**
 * Set once it goes out through the team's own repository or pipeline.
 */
deployment: Deployment | null, run: Run | null, verification: Verification | null,
/**
 * The run of its undo, after it failed under a level.
 */
rollback: Run | null, stage: Stage, actions: Array<Action>, };

export type ProposalRef = { proposal: string, };

export type ProposalRow = { id: string, incident: string, digest: Digest, status: ProposalStatus, title: string, author: string, drafted_by: Drafter | null, created_at: string,
/**
 * It is on its way to a receipt, so asking again would give it back.
 */
is_under_way: boolean,
/**
 * Whose signatures would be void if it were replaced, or its incident closed.
 */
signed_by: Array<string>, stage: Stage, actions: Array<Action>, };

export type ProposalStatus = "advice" | "draft" | "pending" | "approved" | "running" | "awaiting_handoff" | "done" | "failed" | "rolled_back" | "rejected" | "changes_requested" | "superseded" | "expired";

export type ProposalSummary = { id: string, incident: string, digest: Digest, status: ProposalStatus, title: string, author: string, drafted_by: Drafter | null, created_at: string,
/**
 * It is on its way to a receipt, so asking again would give it back.
 */
is_under_way: boolean,
/**
 * Whose signatures would be void if it were replaced, or its incident closed.
 */
signed_by: Array<string>, };

export type ProposeChange = { change: ReviewChange,
/**
 * Why the numbers should move, for those who sign.
 */
reason: string, };

export type ProposeMasking = { asset: string, column: string,
/**
 * The default is to hash a column that is joined on or is a key, and otherwise to redact it.
 */
method?: MaskMethod | null,
/**
 * The default is a dbt diff.
 */
means?: MaskMeans | null,
/**
 * For a policy: the roles that go on seeing the values.
 */
exempt: Array<string>, };

export type PullRequest = { number: number, url: string, state: PullState, };

export type PullState = "open" | "merged" | "closed";

export type PullStop = { reason?: string | null, };

export type PushValues = { metric: string, values: Array<PushedValue>, };

export type PushedValue = { time: string, value: number, segment?: string | null, };

export type QuerySpend = { id: string, at: string, user: string,
/**
 * Snowflake's virtual warehouse.
 */
warehouse: string | null, model: string | null, amount: number, };

/**
 * How far one domain is from agreeing to a fix.
 */
export type Quorum = { domain: string, needed: number, signed: Array<string>,
/**
 * The owners who could still sign.
 */
waiting: Array<string>, };

/**
 * A line of a diff. Its text finds it again in a later revision.
 */
export type QuotedLine = { path: string, side: DiffSide,
/**
 * From 1.
 */
number: number, text: string, };

export type Reach = {
/**
 * Nearest first. When the list is cut, dashboards and other consumers are kept first.
 */
assets: Array<Hit>,
/**
 * Everything reached, listed or not.
 */
total: number, consumers: number, owners: Array<string>,
/**
 * Why the answer may be wider or narrower than the truth.
 */
caveats: Array<string>, };

export type Reached = {
/**
 * False when it is not known which columns it reads, as with an exposure.
 */
is_certain: boolean, id: AssetId, kind: AssetKind, tool: Tool, name: string,
/**
 * The warehouse name, dotted and unquoted.
 */
relation: string | null, owners: Array<string>, };

/**
 * BigQuery counts in bytes, and the other warehouses in rows. The other figure is zero.
 */
export type Read = { rows: number, bytes: number, };

export type ReadMetric = { metric: string, by_segment: boolean, };

/**
 * Why an asset is reached.
 */
export type Reason = "table" | "column" | "indirect" | "unused" | "untraced";

/**
 * The content of `receipt.json`, apart from its hashes.
 */
export type Receipt = {
/**
 * The proposal's id.
 */
id: string, workspace: string, is_demo: boolean, incident: string, title: string, issued_at: string, cause: Cause, evidence: Array<Evidence>, steps: Array<string>,
/**
 * Empty when the fix was only a rerun.
 */
diff: string, task: Task | null, author: Author,
/**
 * The first of `approvals`.
 */
approval: Approval,
/**
 * Of the fix itself, or else of the level in `autonomy`.
 */
approvals: Array<Approval>,
/**
 * The level that it ran under, when nobody signed the fix itself.
 */
autonomy: Level | null, rerun: Rerun, run: Run, verification: Verification, handoff: Array<Handoff>, undo: Undo, };

export type ReceiptView = { receipt: Receipt, folder: string, verdict: Verdict,
/**
 * How an auditor checks it without Countersign, from inside the folder.
 */
audit_commands: Array<string>, };

/**
 * Makes this person an admin with a new key, on the strength of the recovery key.
 */
export type Recover = { name: string, recovery_key_file: string,
/**
 * Unlocks the recovery key.
 */
passphrase?: Passphrase | null,
/**
 * Without it, the new key is made in the keychain.
 */
new_key_file?: string | null, new_passphrase?: Passphrase | null, };

export type Refresh = { "mode": "live" } | { "mode": "extract", increment: Increment | null, } | { "mode": "import", policy: RefreshPolicy | null, } | { "mode": "direct_query" } | { "mode": "direct_lake" } | { "mode": "cached", seconds: number | null, } | { "mode": "uncached" } | { "mode": "unknown" };

/**
 * A Power BI incremental refresh policy.
 */
export type RefreshPolicy = {
/**
 * The warehouse column that `RangeStart` and `RangeEnd` filter.
 */
column: string | null,
/**
 * How much history the model keeps.
 */
archive: Periods,
/**
 * How much of it each refresh reloads.
 */
window: Periods,
/**
 * Moves the window's end by whole periods: -1 is "only refresh complete periods".
 */
offset: number, };

export type Rehearsal = { passed: boolean, at: string,
/**
 * Why it did not pass.
 */
failures: Array<string>, incremental_is_enough: boolean, tables: Array<RehearsedTable>, checks: Array<RehearsedCheck>,
/**
 * The buckets that the fix changes, the largest change first.
 */
metrics: Array<RehearsedValue>, };

/**
 * Both numbers count the rows at fault, so zero is a pass.
 */
export type RehearsedCheck = { asset: AssetId,
/**
 * What is counted, such as "Duplicate order_id in fct_orders".
 */
label: string, now: number | null, after: number,
/**
 * Counts the same in the real table.
 */
sql: string, };

export type RehearsedTable = { asset: AssetId, name: string,
/**
 * Null when the table cannot be read today.
 */
rows_now: number | null, rows_after: number,
/**
 * The table as it would be.
 */
sql: string, };

export type RehearsedValue = { metric: string, segment: string | null, time: string,
/**
 * The bucket in the metric's own time zone, such as "2026-09-27" or "2026-09-28 14:00".
 */
label: string, now: number, after: number, expected: number | null, };

export type Reject = { proposal: string, reason: string, };

/**
 * A table's name in a warehouse: unquoted parts, outermost first, as many as are known.
 */
export type Relation = Array<string>;

/**
 * A comment.
 */
export type Remark = { incident: string, text: string, };

/**
 * Rows that the source has deleted. The signature lets at most this many go.
 */
export type Removal = { asset: AssetId,
/**
 * Rows whose `column` is before `from` are history, and stay.
 */
column: string,
/**
 * In SQL.
 */
from: string, rows: number, };

export type RemoveCheck = {
/**
 * Only its table, kind, columns and name count.
 */
rule: CheckRule, signer?: Signer | null, };

export type Repair = {
/**
 * Without one, the key alone says which rows are replaced.
 */
window: RepairWindow | null,
/**
 * With one, a row goes only if `rebuilt` has its key, even if a source is purged at the last moment.
 */
key: Array<string>,
/**
 * The model's query for a full build.
 */
rebuilt: string,
/**
 * Whether the table gains and loses columns to match that query.
 */
reshapes: boolean, };

/**
 * The rows whose `column` is at or after `from`.
 */
export type RepairWindow = { column: string,
/**
 * In SQL.
 */
from: string, };

export type ReportRun = {
/**
 * Without a proposal: the dbt project whose repairs have run, unless it is the one under `[dbt]`.
 */
project?: string | null,
/**
 * Otherwise each signed fix that the checkout's commit holds.
 */
proposal?: string | null, failed: boolean, };

export type RequestAccess = {
/**
 * Tables, or dashboards for all that they read.
 */
assets: Array<string>,
/**
 * A role. On BigQuery, a principal such as `group:analysts@example.com`.
 */
role: string, reason: string,
/**
 * At most a year ahead.
 */
until: string, };

export type RequestFix = { incident: string,
/**
 * Says what would be done, and files nothing.
 */
is_dry_run: boolean, };

export type RequestKind = "requested" | "spend" | "access" | "masking" | "migration" | "planned";

export type RequestRun = {
/**
 * A kind of orchestrator, and its names for the pipeline. They must be the workspace's own.
 */
kind: string, names: Array<string>,
/**
 * The proposal to run. Otherwise any that is cleared to.
 */
proposal?: string | null,
/**
 * What a new request asks to rebuild. Empty means every model.
 */
models: Array<string>, reason?: string | null, };

export type Rerun = {
/**
 * The incremental models that must be rebuilt from scratch.
 */
full_refresh: Array<string>,
/**
 * Every model that is run, parents first.
 */
models: Array<string>,
/**
 * The arguments of each dbt command, in order.
 */
commands: Array<Array<string>>,
/**
 * Why each full refresh or repair is needed, or that none is.
 */
reasons: Array<string>,
/**
 * Absent from a rerun without commands, and from one that release 0.1 planned.
 */
binding?: Binding, };

export type RerunMethod = { "kind": "run" } | { "kind": "full_refresh" } | { "kind": "repair" } & Repair;

export type ResolutionTimes = { open: number,
/**
 * Newest first.
 */
resolved: Array<Resolved>,
/**
 * Null until an incident has closed.
 */
median_seconds: number | null, longest_seconds: number | null,
/**
 * From a proposal to its last signature. Null until a signed fix has run.
 */
median_seconds_to_sign: number | null, };

export type ResolveThread = { proposal: string, thread: string, is_resolved: boolean, };

export type Resolved = { incident: string, title: string, severity: Severity, opened_at: string, closed_at: string, seconds: number, };

export type Restore = { path: string,
/**
 * An admin's OpenSSH key file, in place of the keychain's key.
 */
key_file?: string | null, passphrase?: Passphrase | null, };

export type Restored = { entries: number,
/**
 * The backup lacks entries, so unused approvals and levels above L2 lapse, and automation is paused.
 */
was_rewound: boolean,
/**
 * A backup of what was replaced. Null when that could not be read.
 */
replaced: string | null, };

export type Review = { proposal: Proposal, incident: IncidentSummary, files: Array<FileView>,
/**
 * Exactly what a signature covers, with the workspace's id. Null for advice.
 */
terms: SignedPayload | null, workspace: string | null,
/**
 * On a reviewer's machine, as the conductor last reported it.
 */
checkout: Checkout,
/**
 * The checkout is in git and no branch or pull request is made, so `merge` is the way to merge it.
 */
can_merge: boolean,
/**
 * Null unless it waits for the team's own repository or pipeline.
 */
awaiting: Awaiting | null,
/**
 * The commands of the rerun, as lines for a POSIX shell.
 */
commands: Array<string>,
/**
 * Why this machine's person cannot sign it now. Null when they can.
 */
refusal: EngineError | null,
/**
 * The incident's other proposals, newest first.
 */
others: Array<ProposalSummary>,
/**
 * Null unless it replaces an earlier revision.
 */
since: Since | null,
/**
 * Comments, signatures and requests for changes on every revision, oldest first.
 */
discussion: Array<Entry>,
/**
 * Comments on lines, of every revision, oldest first.
 */
threads: Array<LineThread>, };

/**
 * Give `base`, `pull` or both.
 */
export type ReviewChange = {
/**
 * A git revision. The change is what the head has gained since it left this.
 */
base?: string | null,
/**
 * A git revision. Otherwise the working tree, with what is not committed.
 */
head?: string | null,
/**
 * A pull request, which is fetched when there is no `base`.
 */
pull?: number | null,
/**
 * Otherwise the project that the change is in, among those in the first one's repository.
 */
project?: string | null, depth?: Depth | null, };

export type ReviewedChange = {
/**
 * The same, as it is posted.
 */
markdown: string,
/**
 * Only when they were asked for. They are never posted or stored.
 */
values: Array<ModelValues>,
/**
 * An owner can sign it, and none has.
 */
can_be_signed: boolean,
/**
 * What was compared with, such as `main`.
 */
base: string,
/**
 * A branch, a pull request, or the working tree.
 */
head: string, verdict: ChangeVerdict,
/**
 * Parents first. It has those that only feel a change upstream too.
 */
models: Array<ModelChange>,
/**
 * The dashboards, reports and exposures that break.
 */
broken: Array<Reached>,
/**
 * The watched metrics that can be read on the base and not on the head.
 */
broken_metrics: Array<string>,
/**
 * The buckets that change, the largest change first. `now` is the base and `after` the head.
 */
metrics: Array<RehearsedValue>,
/**
 * Of the changed models, of their domains, of what breaks, and of the exposures that leave.
 */
owners: Array<string>, files: Array<FileView>,
/**
 * What could not be told, and why.
 */
unknown: Array<string>,
/**
 * What limits a verdict that stands all the same. They make one that would be `safe` or `risky` unknown.
 */
caveats: Array<string>,
/**
 * Where it carries sensitive values without a mask.
 */
exposes: Array<string>,
/**
 * Each series of a watched metric that moves.
 */
segments: Array<SegmentShift>, lineage: LineageDiff,
/**
 * The dbt project, unless it is the one under `[dbt]`.
 */
project: string | null,
/**
 * The signed fix or planned change that this is, exactly. Its owners have accepted the numbers that it moves.
 */
signed_fix: string | null,
/**
 * Its owners have accepted what it breaks too, and it breaks nothing more.
 */
is_signed_to_break: boolean,
/**
 * All that is unknown is code that no query runs, such as a hook. An owner can read that, and sign.
 */
is_left_to_a_reader: boolean, };

export type Revise = { proposal: string,
/**
 * Files of the dbt project with their whole new content. Other files stay as proposed.
 */
files: Array<FileEdit>, };

/**
 * Two proposals of one incident.
 */
export type Revisions = { from: string, to: string, };

export type Risk = { kind: RiskKind,
/**
 * What can go wrong, and what to do about it.
 */
warning: string,
/**
 * The base did not have it.
 */
is_new: boolean, };

export type RiskKind = "keyless_append" | "event_time_watermark" | "inner_join_under_watermark";

export type RotateKey = {
/**
 * The key that is replaced.
 */
key_file?: string | null, passphrase?: Passphrase | null,
/**
 * Without it, the new key is made in the keychain.
 */
new_key_file?: string | null, new_passphrase?: Passphrase | null, };

/**
 * One pass of the conductor.
 */
export type Round = {
/**
 * Another conductor was at work, so this one left the round to it.
 */
was_busy: boolean,
/**
 * Null when no check was due.
 */
trigger: CheckReason | null, check: CheckSummary | null, conduct: ConductReport, };

export type RuleChange = { kind: RuleKind,
/**
 * It replaces the rule of its kind that has this name.
 */
name: string,
/**
 * As JSON. Null removes the rule.
 */
definition: string | null, };

export type RuleKind = "metric" | "check" | "link" | "contact";

export type RuleSource = { "kind": "team", by: string, at: string, } | { "kind": "file" } | { "kind": "conductors_file" };

export type RuleView = { source: RuleSource,
/**
 * A table, by its id or any unambiguous name.
 */
asset: string,
/**
 * The kind of check, such as `unique` or `sql`.
 */
kind: CheckKind,
/**
 * The key of `unique`, or the columns of `nulls` and `drift`. Empty means every check of the kind.
 */
columns: Array<string>,
/**
 * Silences the kind on this table, or only on `columns`.
 */
mute: boolean,
/**
 * `nulls`: the share of rows that may be null, 0 by default. `volume`: how far a day may be off, 0.15 by default.
 * `drift`: the limit of the stability index.
 */
tolerance?: number | null,
/**
 * `freshness`: how old the newest row may be, on days off too.
 */
max_age_hours?: number | null,
/**
 * `sql`: the check's name. `test` and `metric`: which one to mute. `sales/north` is one segment.
 */
name?: string | null,
/**
 * `sql`: a query whose rows are failures. `{table}` stands for the asset's table.
 */
sql?: string | null, };

export type Run = {
/**
 * Random. It names the run's journal.
 */
id: string,
/**
 * The name of the machine that runs it, which alone can resume it.
 */
machine: string,
/**
 * The orchestrator's connection. Null for local dbt.
 */
via: string | null,
/**
 * The run's page in the orchestrator.
 */
link: string | null,
/**
 * The team's own pipeline ran it, and Countersign only found it done.
 */
is_by_ci: boolean,
/**
 * The commit that ran. Null without git, and where the signed files were not committed.
 */
commit: string | null, started_at: string, finished_at: string | null, succeeded: boolean,
/**
 * The end of dbt's output.
 */
log: string, };

export type RunResult = { status: RunStatus, at: string | null, message: string | null, failures: number | null,
/**
 * How long it took.
 */
seconds: number | null, };

export type RunStatus = "passed" | "warned" | "failed" | "skipped";

export type Sample = { columns: Array<string>,
/**
 * The columns whose values are hidden, since they may be sensitive.
 */
masked: Array<string>, rows: Array<Array<string | null>>, };

/**
 * A side is null where it lacks the row. A value that may be sensitive is `***`.
 */
export type SampledRow = { before: Array<string | null> | null, after: Array<string | null> | null, };

export type SaveCheck = { rule: CheckRule,
/**
 * Replaces what is there. Otherwise that is refused as a conflict.
 */
overwrite?: boolean, signer?: Signer | null, };

/**
 * Adds a connection, or replaces the settings of the one with this name.
 */
export type SaveConnection = { name: string, kind: string,
/**
 * An empty value leaves its setting out.
 */
settings: { [key in string]: string },
/**
 * The environment variable that holds the secret, in place of the keychain.
 */
password_env?: string | null,
/**
 * Goes to the keychain. Without it the saved one stays, unless the address has changed.
 */
secret?: Passphrase | null,
/**
 * Makes it the warehouse or the orchestrator that is used. The first of each is anyway.
 */
use_it?: boolean | null, };

/**
 * A contact without any address is removed.
 */
export type SaveContact = { contact: Contact, signer?: Signer | null, };

export type SaveMetric = { metric: Metric,
/**
 * The name of the metric that this one is an edit of.
 */
replaces?: string | null, signer?: Signer | null, };

export type SavingRef = { saving: string, };

export type SavingView = {
/**
 * The latest.
 */
proposal: ProposalSummary | null,
/**
 * The same from one measurement to the next, and fit to type, such as `retire:old_report`.
 */
id: string, title: string,
/**
 * For 30 days. Null when it saves nothing by itself, as query tags do not.
 */
estimate: number | null, unit: SpendUnit,
/**
 * How the estimate was reached, with its figures.
 */
basis: string, cautions: Array<string>,
/**
 * The models that it bears on.
 */
assets: Array<AssetId>, goal: SpendGoal, };

export type Score = {
/**
 * Out of 100. Null when nothing could be judged, which is not the same as healthy.
 */
value: number | null, parts: Array<ScorePart>, };

export type ScorePart = { label: string, earned: number, possible: number, reason: string, };

export type Search = { query: string, limit: number, };

export type SearchHit = { asset: AssetSummary,
/**
 * Set when a column's name or docs matched, and not the asset's.
 */
column: string | null,
/**
 * The docs that matched, or else their start.
 */
excerpt: string, };

export type SearchResults = { hits: Array<SearchHit>, total: number, };

export type SeenValue = {
/**
 * The dashboard, or other BI asset, that shows it.
 */
asset: string, metric: string, segment?: string | null,
/**
 * The bucket in the metric's own time zone, such as "2026-09-27" or "2026-09-28 14:00".
 */
bucket: string, value: number, };

export type Segment = { column: string, value: string, rows: number | null, };

/**
 * How one series of a watched metric moves.
 */
export type SegmentShift = { metric: string, segment: string | null,
/**
 * How many of its buckets change.
 */
buckets: number,
/**
 * The mean of those buckets.
 */
before: number, after: number, };

export type SegmentView = { segment: string | null, status: CheckStatus,
/**
 * The newest finished buckets, oldest first.
 */
points: Array<Point>, };

export type SelectBy = "group" | "tag" | "path" | "name";

export type Selection = { total: number,
/**
 * The first few.
 */
assets: Array<AssetSummary>, };

export type Selector = { by: SelectBy,
/**
 * `*` and `?` are wildcards, and case does not count. A path selects all that is under it.
 */
pattern: string, };

export type Selectors = { selectors: Array<Selector>, };

export type SendMessage = {
/**
 * `slack` or `teams`.
 */
kind: string,
/**
 * A channel, or a connection's name.
 */
channel?: string | null,
/**
 * Only picks among the connections. Nothing is ever sent to it.
 */
webhook?: Passphrase | null, title?: string | null, text: string, };

/**
 * How narrow a band is.
 */
export type Sensitivity = "low" | "normal" | "high";

export type SentMessage = { connection: string,
/**
 * Null for a webhook, whose channel only the service knows.
 */
channel: string | null, at: string, };

/**
 * What a service that answered says of itself. One that did not answer is an error.
 */
export type ServiceHealth = { is_healthy: boolean, summary: string, };

export type SetUp = { path: string, project?: string | null,
/**
 * The folders of further dbt projects.
 */
other_projects?: Array<string> | null,
/**
 * In place of the dbt that would be found.
 */
dbt_program?: string | null, production?: ChooseProduction | null, bi: Array<string>, warehouse?: Connection | null,
/**
 * Goes to the keychain.
 */
password?: Passphrase | null,
/**
 * Whose public holidays to expect. Otherwise each series shows its own.
 */
country?: string | null, };

export type SetWatching = { is_on: boolean, };

export type Severity = "low" | "medium" | "high" | "critical";

export type Signal = { check: CheckResult,
/**
 * The check no longer fails.
 */
cleared: boolean, };

/**
 * A document and its detached SSH signature. The text is kept exactly as it was signed.
 */
export type Signed = { document: string, signature: string, };

/**
 * A hash is null where the file does not exist.
 */
export type SignedFile = { path: string, before: Digest | null, after: Digest | null, };

export type SignedPayload = { proposal: string, incident: string, author: Author,
/**
 * The people whose earlier edits it carries.
 */
coauthors: Array<Author>,
/**
 * The kind of cause that it fixes. Autonomy and track records go by this.
 */
class: string,
/**
 * The proposal that it takes back.
 */
undoes: string | null,
/**
 * What it changes or rebuilds, which decides whose signatures it needs.
 */
assets: Array<Target>, expires_at: string, diff_sha256: Digest, files: Array<SignedFile>,
/**
 * The arguments of each dbt command of the rerun, in order.
 */
rerun: Array<Array<string>>, undo: SignedUndo,
/**
 * Set when an owner carries the change out, and no rerun does.
 */
task?: SignedTask,
/**
 * Absent where no dbt command is run, and from the terms of release 0.1.
 */
run?: SignedRun,
/**
 * The dbt project, where it is not the workspace's first.
 */
project?: string, };

export type SignedRun = {
/**
 * dbt's target.
 */
target: string | null,
/**
 * Of every model, test, hook, macro and var that the commands execute.
 */
code_sha256: Digest,
/**
 * Of what the rerun and its undo do to each table, which the guard on history goes by.
 */
plan_sha256: Digest, };

export type SignedTask = {
/**
 * What holds afterwards, in a sentence.
 */
outcome: string, connection: string, statements: Array<string>, undo: Array<string>,
/**
 * Of all that its verification goes by.
 */
goal_sha256: Digest, };

export type SignedUndo = { diff_sha256: Digest, rerun: Array<Array<string>>, };

/**
 * The key that signs a change to the rules of a shared store. By default it is the keychain's.
 */
export type Signer = { key_file?: string | null, passphrase?: Passphrase | null, };

export type SimilarIncident = { incident: IncidentSummary, likeness: string, fix: ProposalSummary | null, };

/**
 * What has changed since the revision before.
 */
export type Since = { proposal: string,
/**
 * From that revision's files to this one's.
 */
files: Array<FileView>, rerun_changed: boolean,
/**
 * Why that revision was withdrawn or turned down.
 */
reason: string | null,
/**
 * The signatures on it, which do not carry over.
 */
voided: Array<Approval>, };

/**
 * Files under a BI folder that were passed over, since they read no table.
 */
export type Skipped = { reason: string,
/**
 * Relative to the workspace.
 */
paths: Array<string>, };

export type Snooze = { incident: string,
/**
 * Zero wakes it.
 */
hours: number, };

/**
 * A BI asset that reads the warehouse itself.
 */
export type SourceView = { asset: AssetSummary,
/**
 * Its owner has signed, and its tables matched when they were last compared.
 */
is_cleared: boolean,
/**
 * The names of its tables that do not match yet, or are not in the plan.
 */
waits_for: Array<string>,
/**
 * The latest proposal to clear it.
 */
proposal: ProposalSummary | null, };

/**
 * A sale, a shutdown or the like. Baselines learn nothing from these days.
 */
export type SpecialDays = {
/**
 * What the team calls them.
 */
name: string,
/**
 * The first day, such as `2026-11-27`.
 */
from: string,
/**
 * The last day. Otherwise the first is the only one.
 */
to?: string | null,
/**
 * They come on the same dates each year.
 */
yearly: boolean,
/**
 * `more` or `less`. Otherwise either is normal. With `less`, so is nothing at all, and no load is due.
 */
expect?: Expect | null, };

/**
 * What holds once a saving has been made.
 */
export type SpendGoal = { "kind": "retired", model: AssetId, table: Relation | null, } | { "kind": "restored", model: AssetId, table: Relation | null, } | { "kind": "tagged", since: string, } | { "kind": "untagged" } | { "kind": "set", warehouse: string, setting: WarehouseSetting, from: string, to: string, };

export type SpendReport = { since: string, until: string,
/**
 * The warehouse's own account. Null where it keeps none, or it could not be read.
 */
metered: Breakdown | null,
/**
 * From the dbt runs that Countersign has seen.
 */
run_time: Breakdown,
/**
 * What could not be read, and why.
 */
unknown: Array<string>, };

export type SpendUnit = "credits" | "bytes_billed" | "seconds";

export type SpendView = {
/**
 * Null until it has been measured.
 */
report: SpendReport | null,
/**
 * The largest first.
 */
savings: Array<SavingView>, };

export type Stage = {
/**
 * All that lies on its way, in order. Empty without a proposal, and for advice.
 */
milestones: Array<Milestone>,
/**
 * Null once it is past them all.
 */
at: Milestone | null,
/**
 * It will go no further as it is.
 */
is_stuck: boolean,
/**
 * The level that stands in for the signatures.
 */
level: Level | null,
/**
 * The team's pipeline runs the repair.
 */
is_by_ci: boolean,
/**
 * Its group in the inbox.
 */
need: Need,
/**
 * Where it has got to, in a sentence.
 */
summary: string,
/**
 * What comes next, for someone who writes no SQL. It may be empty.
 */
hint: string, };

export type Standing = "stranger" | "applicant" | "declined" | "member" | "admin" | "revoked";

export type StartDemo = {
/**
 * An empty or new folder; otherwise one in the app's data folder.
 */
path?: string | null,
/**
 * Goes on to sign, rerun and write the receipts.
 */
play: boolean, };

export type Status = { version: string, now: string,
/**
 * Null on the welcome screen.
 */
workspace: WorkspaceStatus | null,
/**
 * Folders opened before, newest first.
 */
recent: Array<string>,
/**
 * The workspace that was asked for, which stays closed until it is trusted.
 */
unfamiliar: Unfamiliar | null, };

export type Step = { asset: AssetId, method: RerunMethod,
/**
 * Rows that are out of date are the fault, so they may give way to those with their key.
 */
updates_rows: boolean, removes?: Removal,
/**
 * The columns that are masked. Their values are meant to go, and so make no row history.
 */
masks?: Array<string>, };

export type Stop = { by: string, at: string, reason: string, };

export type StoreStatus = {
/**
 * Such as "PostgreSQL at db.internal", or "SQLite in .countersign".
 */
place: string, is_shared: boolean, };

export type StoryEvent = { at: string, kind: StoryKind, text: string,
/**
 * The incident or the proposal to open.
 */
id: string | null, };

export type StoryKind = "build" | "failed_build" | "schema" | "incident" | "fix";

/**
 * Give `diff`, `files` or both.
 */
export type SubmitChange = {
/**
 * The dbt project that the paths count from. Otherwise the incident's, or else the one under `[dbt]`.
 */
project?: string | null, title: string, reason: string,
/**
 * The incident that it fixes, or the earlier request that it replaces.
 */
incident?: string | null,
/**
 * A unified diff against the dbt checkout.
 */
diff?: string | null, files: Array<FileEdit>, };

export type SyncReport = {
/**
 * False when no file had changed.
 */
changed: boolean, assets: number, edges: number, problems: Array<Problem>,
/**
 * The files under the BI folders that read no table. Empty on a machine that does not search them.
 */
skipped?: Array<Skipped>, };

export type TableDay = { at: string, rows: number,
/**
 * Of its newest row, in seconds.
 */
age: number | null,
/**
 * The share of rows in which a column is null. Columns that never are have no entry.
 */
null_shares: { [key in string]: number }, };

export type TableEstimate = { asset: AssetId, name: string, read: Read, };

export type TableProfile = {
/**
 * How many were read.
 */
rows: number,
/**
 * False when the table has more.
 */
is_whole: boolean, columns: Array<ColumnProfile>, };

export type TableReport = { asset: AssetSummary,
/**
 * Null when it has never been scanned.
 */
at: string | null, checks: Array<CheckResult>, score: Score,
/**
 * The score at the last recorded check.
 */
recorded_score: number | null, rows: number | null,
/**
 * The time of its newest row.
 */
newest: string | null, columns: Array<ColumnReport>, };

export type TableScore = { asset: AssetId, name: string, score: number | null,
/**
 * How much of it had to be read. Null when it was not.
 */
extent: Extent | null,
/**
 * For its own checks and its metrics.
 */
read: Read, };

/**
 * What selectors can see of an asset, or of a file that defines none.
 */
export type Target = { name: string, group: string | null, tags: Array<string>, path: string | null, };

export type TargetChoice = { name: string,
/**
 * Such as "warehouse.analytics".
 */
builds_in: string,
/**
 * dbt uses it when no target is named, so it is most often a developer's.
 */
is_default: boolean,
/**
 * The one to suggest, by its name and its schema. At most one is.
 */
is_likely: boolean, };

/**
 * What an owner carries out, since Countersign only reads the warehouse. A signature covers all of it.
 */
export type Task = {
/**
 * What holds afterwards, in a sentence.
 */
outcome: string,
/**
 * Where the statements are run.
 */
connection: string,
/**
 * In order, each without its semicolon. There may be none, as when the task is a diff.
 */
statements: Array<string>,
/**
 * The statements that take it back.
 */
undo: Array<string>, goal: Goal, };

export type Team = {
/**
 * The hash of the ledger's founding entry. Null until someone runs `init`.
 */
root: Digest | null, people: People,
/**
 * The default one comes first.
 */
domains: Array<DomainView>, stop: Stop | null,
/**
 * Null when this machine holds no key.
 */
me: Me | null, };

export type TeamCalendar = {
/**
 * A code from `countries`, or `none`. With null, each series shows its own.
 */
country: string | null, special_days: Array<SpecialDays>, };

/**
 * Where an asset is defined.
 */
export type Tool = "dbt" | "warehouse" | "tableau" | "powerbi" | "superset" | "note";

export type TopValue = { value: string | null, before: number, after: number, };

export type Topic = "incident" | "decision" | "run" | "policy" | "note";

export type Touch = "added" | "removed" | "edited" | "moved" | "downstream";

export type Trace = { asset: string, column?: string | null, depth?: number | null,
/**
 * Lists only this many. The totals stay exact.
 */
limit?: number | null, };

export type TraceCause = { "incident": string } | { "table": string } | { "reported": Array<Measurement> };

export type TracedCause = {
/**
 * The open incident that has these signals, if any.
 */
incident: string | null, diagnosis: Diagnosis, signals: Array<CheckResult>,
/**
 * Those that the signals and the evidence name.
 */
assets: Array<AssetSummary>, };

/**
 * How far an asset's column lineage can be believed.
 */
export type Tracing = "full" | "older" | "partial" | "none";

/**
 * What came of Countersign's own fixes of one class in one domain.
 */
export type TrackRecord = { verified: number, failed: number, undone: number,
/**
 * Verified since the last failure or undo.
 */
in_a_row: number, };

export type Unattributed = {
/**
 * Such as "Untagged queries of LOADER" or "Idle time of REPORTING".
 */
label: string, amount: number, };

export type Undo = { summary: string, diff: string, rerun: Rerun, };

export type Unfamiliar = { path: string,
/**
 * What its settings have Countersign do, each as a sentence.
 */
would: Array<string>, };

export type UnifiedDiff = { diff: string, };

export type ValueVerdict = { in_the_warehouse: number, matches: boolean,
/**
 * The proposals whose handoff this confirmed.
 */
confirmed: Array<string>, summary: string, };

export type Verdict = { valid: boolean,
/**
 * What was checked, or the first thing that is wrong.
 */
summary: string,
/**
 * What the check could not establish.
 */
caveats: Array<string>, };

export type Verification = { passed: boolean, at: string, checks: Array<VerifiedCheck>, values: Array<VerifiedValue>, };

export type VerifiedCheck = { label: string, passed: boolean, detail: string, };

export type VerifiedValue = { metric: string, segment: string | null, label: string, before: number, rehearsed: number, actual: number, passed: boolean,
/**
 * The value differs from the rehearsed one only because the sources have moved since.
 */
sources_moved: boolean, };

export type Verify = {
/**
 * An exported receipt; otherwise the workspace's ledger.
 */
folder?: string | null, };

/**
 * An owner's signature for a raise that still lacks the domain's quorum.
 */
export type Vote = { by: string, level: Level, };

export type WarehouseSetting = "size" | "auto_suspend";

export type WatchStatus = {
/**
 * The window on this machine conducts while it is open.
 */
is_on: boolean,
/**
 * Zero when checks run only after a load.
 */
every_minutes: number,
/**
 * The last sign of life from any conductor. Null when none has ever run.
 */
heartbeat: Heartbeat | null, };

export type WatchedMetricView = {
/**
 * Of its segments that have been in an incident.
 */
records: Array<CheckRecord>, source: RuleSource, name: string, asset: AssetId | null, grain: Grain, timezone: string,
/**
 * Null for a table's daily row count.
 */
definition: Metric | null,
/**
 * Failing ones first. Empty before the first check.
 */
segments: Array<SegmentView>,
/**
 * Why it could not be checked.
 */
problem: string | null, };

export type WaveView = {
/**
 * From 1.
 */
number: number,
/**
 * It is signed, its tables have matched, and it has a receipt.
 */
is_done: boolean,
/**
 * The latest. Null until the wave before is done.
 */
proposal: ProposalSummary | null, tables: Array<MoveView>, };

export type WorkspaceStatus = { name: string, path: string, is_demo: boolean,
/**
 * The demo is still being built, or was stopped before its end.
 */
is_unfinished_demo: boolean, dbt_project: string | null, dbt_artifacts: string | null,
/**
 * The dbt that this machine would run.
 */
dbt_program: string | null, bi: Array<string>,
/**
 * Such as "PostgreSQL at db.internal". Null when none is connected.
 */
warehouse: string | null,
/**
 * Of any domain. Empty until someone runs `init`.
 */
owners: Array<Person>,
/**
 * The person whose key this machine holds.
 */
me: Person | null, assets: number, problems: number, open_incidents: number, store: StoreStatus,
/**
 * What a newcomer joins a shared store by. It never holds the password.
 */
store_url: string | null,
/**
 * The store is shared and dbt's artifacts are not on this machine. It reads, comments and
 * signs, and leaves checks, merges and reruns to the conductor.
 */
is_reviewer: boolean, watch: WatchStatus, stop: Stop | null,
/**
 * Why nothing can be signed or run.
 */
ledger_problem: EngineError | null,
/**
 * The connections whose last test or use went wrong.
 */
failing_connections: Array<string>,
/**
 * How many people have asked to join.
 */
applicants: number, metrics: number,
/**
 * How many connections carry messages.
 */
channels: number, };
