//! The one list of tools. Each one's comment is the description that an agent reads.

mod catalog;
mod diagnosis;
mod explain;
mod history;
mod impact;
mod lineage;
mod metrics;
mod migrations;
mod numbers;
mod privacy;
mod proposals;
mod quality;
mod remedies;
mod schemas;
mod services;
mod spend;
mod watching;

use std::{pin::Pin, sync::Arc};

use countersign_api::{Client, Effect, Nothing};
use countersign_base::{Code, Error, Job, Result};
use countersign_engine::Engine;
use rmcp::model::{JsonObject, ToolAnnotations};
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::{
    Need::*,
    schemas::{input_schema, output_schema},
};

#[derive(Clone, Copy)]
pub struct Context<'c> {
    pub client: &'c Client<Engine>,
    pub job: &'c Job,
    pub is_read_only: bool,
}

type Answer<'c> = Pin<Box<dyn Future<Output = Result<Value>> + Send + 'c>>;

pub struct Tool {
    pub name: &'static str,
    description: &'static str,
    effect: Effect,
    needs: &'static [Need],
    schemas: fn() -> [JsonObject; 2],
    pub call: for<'c> fn(&'c Context<'c>, Value) -> Answer<'c>,
}

/// What must be connected for a tool to be listed. It can be called all the same.
enum Need {
    Service(&'static str),
    TwoWarehouses,
}

macro_rules! tools {
    ($($(#[doc = $doc:literal])* $effect:ident $module:ident::$name:ident($arguments:ident) -> $reply:ident $(, with $needs:expr)?;)*) => {
        pub static TOOLS: &[Tool] = &[$(Tool {
            name: stringify!($name),
            description: concat!($($doc),*),
            effect: Effect::$effect,
            needs: &[$($needs)?],
            schemas: || [input_schema::<$module::$arguments>(), output_schema::<$module::$reply>()],
            call: |context, arguments| Box::pin(async move {
                let arguments = decode(arguments)?;
                context.catch_up().await?;
                serde_json::to_value($module::$name(context, arguments).await?).map_err(Error::internal)
            }),
        }),*];
    };
}

tools! {
    /// Finds tables, columns and dashboards by their names and docs.
    Reads catalog::search_assets(Search) -> Found;
    /// Everything known about a table: columns, lineage, freshness, docs, trust, checks and incidents.
    Reads explain::explain_table(Explain) -> Explanation;
    /// What feeds an asset and what reads it, across dbt, the warehouse and BI tools.
    Reads lineage::trace_cross_platform_lineage(TraceLineage) -> Lineage;
    /// What a change to a table, to one column, or in a unified diff (`prDiff`) would reach.
    Reads impact::blast_radius_analysis(Analyse) -> Analysis;
    /// Whether all that feeds a dashboard passed its last checks. `healthy` is null when that is not known.
    Reads catalog::check_dashboard_health(AssetName) -> DashboardHealth;
    /// Scans a table now, and judges it by its keys, its rules and its own history.
    Reads quality::run_quality_check(RunCheck) -> CheckRun;
    /// Scans a table now, and scores it out of 100.
    Reads quality::get_quality_score(Dataset) -> QualityScore;
    /// The metrics that the team watches, with their definitions.
    Reads metrics::list_metrics(AnyMetric) -> Metrics;
    /// A metric's values from the warehouse now, such as yesterday's, each with its usual value.
    Reads metrics::query_metric(MetricQuery) -> Values;
    /// The cause of an incident, or of whatever fails in a table now, with the evidence for each hop.
    Reads diagnosis::get_root_cause(Symptom) -> RootCause;
    /// A metric's value in one bucket, its usual value, and the segments that account for the difference.
    Reads numbers::explain_metric(Bucket) -> Explained;
    /// Metrics worth watching that are not watched yet, from dbt's semantic layer and the dashboards' measures.
    Reads watching::suggest_metrics(Limit) -> Suggestions;
    /// How often each check has alarmed and how often a fault was found, the noisy ones first.
    Reads watching::get_check_records(Limit) -> Records;
    /// Lists incidents, newest first, with the time that they took to resolve.
    Reads history::get_incident_history(HistoryFilter) -> History;
    /// Lists proposals, newest first.
    Reads proposals::list_proposals(ProposalFilter) -> Proposals;
    /// A proposal with its diff, its rehearsal, its discussion and what it waits for.
    Reads proposals::get_proposal(ProposalName) -> ProposalView;
    /// Lists the receipts of finished changes, newest first, each verified.
    Reads proposals::get_receipts(ReceiptFilter) -> Receipts;
    /// The state of a Kafka Connect connector and its tasks.
    Reads services::get_connector_status(ConnectorName) -> ConnectorStatus, with Service("kafka_connect");
    /// Lists the grants that were asked for, each held against the warehouse as it is now.
    Reads privacy::list_access_grants(GrantFilter) -> Grants;
    /// Each migration's waves, the last parity of its tables, and the BI sources that are cleared to move.
    Reads migrations::get_migrations(MigrationFilter) -> Migrations, with TwoWarehouses;
    /// Compares one table between two connections by checksums, and lists the keys that differ.
    Reads migrations::compare_table(TablePair) -> TableParity, with TwoWarehouses;

    /// Runs every check and metric now, and opens or closes incidents by the results.
    Records watching::run_checks(Limit) -> Checked;
    /// Leaves a note on an asset, which people see on its page.
    Records catalog::record_note(NewNote) -> RecordedNote;
    /// Records values, and flags those far from their series' earlier ones. A series needs ten first.
    Records diagnosis::monitor_metrics(DataPoints) -> Monitoring;
    /// Checks the signals' tables, finds or opens their incident, and traces its cause.
    /// Each signal's `metric` must be one of the team's, or its `source` a table.
    Records diagnosis::diagnose_incident(Signals) -> Diagnosed;
    /// Opens an incident for a bucket of a metric that looks wrong, and traces its cause.
    Records numbers::investigate_metric(Bucket) -> Investigated;
    /// Hands in a change to the dbt project, as a unified diff or whole files, without editing the
    /// checkout. It is rehearsed on real data and waits for a person's signature. New Jinja must keep
    /// to ref, source, config, var, is_incremental, this, if, for, set, filters and macros in use.
    Records proposals::propose_change(Change) -> ProposalView;
    /// Measures spend by day, model and dashboard, with spikes, what is unattributed, and possible savings.
    Records spend::get_spend(Period) -> Spend;
    /// Files one of the savings that get_spend found, for a signature.
    Records spend::propose_saving(SavingName) -> ProposalView;
    /// Files the smallest grant that lets a role read tables, or all under a dashboard, for a signature.
    Records privacy::request_access(AccessRequest) -> ProposalView;
    /// Scans for sensitive columns, and lists the dashboards that each reaches. No value is returned.
    Records privacy::find_sensitive_columns(FindingFilter) -> SensitiveColumns;
    /// Files the masking of a column for a signature, as a rehearsed dbt diff or a Snowflake policy.
    Records privacy::propose_masking(ColumnToMask) -> ProposalView;
    /// Plans a move between two connections in waves, and files the first wave for a signature.
    Records migrations::plan_migration(NewMigration) -> Migration, with TwoWarehouses;
    /// Compares a migration's tables on both sides, and records the outcome.
    Records migrations::check_parity(WaveName) -> Migration, with TwoWarehouses;

    /// Proposes an incident's fix. Once that is signed, or its level allows, merges, reruns and verifies it.
    /// Otherwise it answers `approval_required`. For a signed task, it looks whether the owner has applied it.
    Requests remedies::remediate(Remediate) -> Remediation;
    /// Compares a value that a dashboard shows with the warehouse. Report only what you have seen
    /// there: a match confirms that the dashboard was refreshed after a fix.
    Requests proposals::report_bi_value(SeenInBi) -> Comparison;
    /// Queues a signed rerun in the team's Prefect deployment, or files a request for one.
    Requests remedies::trigger_prefect_flow(PrefectFlow) -> Triggering, with Service("prefect");
    /// Queues a signed rerun in the team's Airflow DAG, or files a request for one.
    Requests remedies::trigger_airflow_dag(AirflowDag) -> Triggering, with Service("airflow");
    /// Queues a signed rerun in the team's Dagster job, or files a request for one.
    Requests remedies::trigger_dagster_job(DagsterJob) -> Triggering, with Service("dagster");
    /// Queues a signed rerun in the team's Data Factory pipeline, or files a request for one.
    Requests remedies::trigger_adf_pipeline(FactoryPipeline) -> Triggering, with Service("adf");
    /// Queues a signed rerun in the team's dbt Cloud job, or files a request for one.
    Requests remedies::trigger_dbt_cloud_job(CloudJob) -> Triggering, with Service("dbt_cloud");
    /// Sends up to 500 characters of plain text through the team's Slack connection, marked as an agent's.
    Requests services::send_slack_alert(SlackAlert) -> SentToSlack, with Service("slack");
    /// Sends up to 500 characters of plain text through the team's Teams connection, marked as an agent's.
    Requests services::send_teams_alert(TeamsAlert) -> SentToTeams, with Service("teams");
}

impl Tool {
    /// On a server that is read-only, `diagnose_incident` opens no incident.
    pub fn only_reads(&self, is_read_only: bool) -> bool {
        self.effect == Effect::Reads || (is_read_only && self.name == "diagnose_incident")
    }

    /// `connected` is each connection's kind, and whether it is a warehouse.
    pub fn is_of_use(&self, connected: &[(String, bool)]) -> bool {
        self.needs.iter().all(|need| match need {
            Service(wanted) => connected.iter().any(|(kind, _)| kind == wanted),
            TwoWarehouses => connected.iter().filter(|it| it.1).count() > 1,
        })
    }

    pub fn describe(&self, is_read_only: bool) -> rmcp::model::Tool {
        let [input, output] = (self.schemas)();
        let hints = ToolAnnotations::new()
            .read_only(self.only_reads(is_read_only))
            .destructive(self.effect == Effect::Requests)
            .open_world(false);
        rmcp::model::Tool::new(self.name, self.description.trim(), input)
            .with_raw_output_schema(Arc::new(output))
            .with_annotations(hints)
    }
}

impl Context<'_> {
    /// An agent runs dbt between its calls. Reading what has changed is cheap when nothing has.
    async fn catch_up(&self) -> Result<()> {
        self.client.sync(Nothing {}, self.job).await.map(drop)
    }
}

fn decode<T: DeserializeOwned>(arguments: Value) -> Result<T> {
    serde_json::from_value(arguments).map_err(|error| {
        // The parser quotes a value that does not fit, and that may be a webhook's URL.
        let cause = error.to_string().split('"').step_by(2).collect::<Vec<_>>().join("…");
        Error::new(
            Code::BadInput,
            format!("The arguments are malformed: {cause}."),
            "Check them against the tool's schema.",
        )
    })
}
