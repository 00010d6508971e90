//! Ties each operation to the code that carries it out.

use std::path::Path;

use async_trait::async_trait;
use countersign_api::*;
use countersign_base::{Code, Job, Result};
use countersign_baseline::Point;
use countersign_connection::Kind;
use countersign_detect::Metric;
use countersign_graph::{Direction, Note, Problem, Reach, SearchResults, Skipped};
use countersign_integrations::kafka::ConnectorStatus;
use countersign_migration::Parity;
use countersign_repair::{Explanation, Sample, TableProfile};
use countersign_store::Select;

use crate::{
    config::{ConfigFile, kinds},
    demo::{apply_in_demo, build_demo, play_demo, start_demo},
    folders::{file_to_write, root_of},
    host::blocking,
    links::Link,
    parts::{
        catalog::assets::{dump, subgraph, trace},
        connections::open::choose_dbt,
    },
    session::Engine,
    setup::{calendar::blank_calendar, discovery::discover},
    steps::{
        check::{metrics::backtest, run::Scope},
        handoff::receipts::verify_folder,
        sign::decide::Refusal,
    },
    views::health::expand,
    workspace::{
        parts::Workspace,
        restore::restore,
        set_up::{add_warehouse, set_up},
        sharing::join_store,
    },
};

fn nothing(outcome: Result<()>) -> Result<Nothing> {
    outcome.map(|()| Nothing {})
}

impl Engine {
    /// The workspace, narrowed to the proposal's dbt project.
    async fn at_proposal(&self, id: &str) -> Result<Workspace> {
        self.workspace().await?.at_proposal(id).await
    }

    /// A stored proposal as a reply, with its stage and the caller's actions.
    async fn shown(&self, proposal: Result<crate::records::Proposal>) -> Result<Proposal> {
        self.workspace().await?.stages.proposal_view(proposal?).await
    }
}

#[async_trait]
impl Operations for Engine {
    fn authorise(&self, effect: Effect) -> Result<()> {
        match effect {
            Effect::Acts => self.host.ensure_may_act(),
            Effect::Requests => self.host.ensure_no_replay(),
            Effect::Reads | Effect::Records => Ok(()),
        }
    }

    async fn status(&self, _: Nothing, _: &Job) -> Result<Status> {
        self.describe().await
    }

    async fn discover(&self, folder: Folder, job: &Job) -> Result<Discovery> {
        let host = self.host.clone();
        job.unless_cancelled(blocking(move || discover(&host, Path::new(&folder.path)))).await
    }

    async fn set_up(&self, request: SetUp, job: &Job) -> Result<Status> {
        self.enter(set_up(&self.host, request, job).await?).await
    }

    async fn connect(&self, request: Connect, job: &Job) -> Result<Status> {
        let workspace = self.workspace().await?;
        let root = &workspace.env.root;
        let mut file = ConfigFile::open(root)?;
        add_warehouse(&self.host, root, &mut file, &request.warehouse, request.password, job)
            .await?;
        file.save()?;
        self.describe().await
    }

    async fn open(&self, folder: Folder, _: &Job) -> Result<Status> {
        self.open_folder(Path::new(&folder.path)).await
    }

    async fn trust(&self, folder: Folder, job: &Job) -> Result<Status> {
        self.host.trust(&root_of(Path::new(&folder.path))?)?;
        self.open(folder, job).await
    }

    async fn choose_dbt(&self, program: FilePath, _: &Job) -> Result<Status> {
        choose_dbt(&self.host, &self.workspace().await?.env.root, &program.path)?;
        self.describe().await
    }

    async fn production(&self, _: Nothing, _: &Job) -> Result<Production> {
        self.workspace().await?.setup.production()
    }

    async fn choose_production(&self, request: ChooseProduction, job: &Job) -> Result<Production> {
        let workspace = self.workspace().await?;
        workspace.setup.choose_production(request, job).await?;
        workspace.setup.production()
    }

    async fn choose_project(&self, folder: Folder, job: &Job) -> Result<SyncReport> {
        let workspace = self.workspace().await?;
        workspace.setup.choose_project(&folder.path, job).await?;
        workspace.catalog.sync(job).await
    }

    async fn choose_bi(&self, request: ChooseBi, job: &Job) -> Result<SyncReport> {
        let workspace = self.workspace().await?;
        workspace.setup.choose_bi(&request.bi).await?;
        workspace.catalog.sync(job).await
    }

    async fn compile(&self, _: Nothing, job: &Job) -> Result<SyncReport> {
        let workspace = self.workspace().await?;
        for project in workspace.env.config()?.project_names() {
            let runner = workspace.env.narrow(&workspace.runner, &project);
            if project.is_empty() || runner.env.config()?.project().is_some() {
                runner.compile(job).await?;
            }
        }
        workspace.catalog.sync(job).await
    }

    async fn doctor(&self, _: Nothing, job: &Job) -> Result<Vec<Checkup>> {
        self.examine(job).await
    }

    async fn close(&self, _: Nothing, _: &Job) -> Result<Status> {
        self.leave().await;
        self.describe().await
    }

    async fn demo(&self, request: StartDemo, job: &Job) -> Result<DemoReport> {
        let loads = countersign_demo::loads(self.host.now());
        self.enter(Box::pin(start_demo(&self.host, request.path.as_deref(), &loads, job)).await?)
            .await?;
        let workspace = self.workspace().await?;
        Box::pin(build_demo(&workspace, &loads, job)).await?;
        let receipts =
            if request.play { Box::pin(play_demo(&workspace, job)).await? } else { Vec::new() };
        let path = workspace.env.root.display().to_string();
        let proposals = workspace.records.summaries(Select::All).await?.into_iter().rev().collect();
        Ok(DemoReport { path, proposals, receipts })
    }

    async fn follow_link(&self, request: FollowLink, _: &Job) -> Result<LinkTarget> {
        let Link { proposal, incident, ledger } = Link::parse(&request.url)?;
        let folder = self.folder_with_ledger(ledger).await?;
        let status = self.open_folder(&folder).await?;
        Ok(LinkTarget { status, proposal, incident })
    }

    async fn connection_kinds(&self, _: Nothing, _: &Job) -> Result<Vec<&'static Kind>> {
        Ok(kinds().collect())
    }

    async fn connections(&self, _: Nothing, _: &Job) -> Result<Vec<ConnectionView>> {
        self.workspace().await?.setup.connections().await
    }

    async fn save_connection(&self, request: SaveConnection, _: &Job) -> Result<ConnectionView> {
        self.workspace().await?.setup.save_connection(request).await
    }

    async fn test_connection(&self, request: ConnectionRef, job: &Job) -> Result<ConnectionView> {
        self.workspace().await?.setup.test_connection(&request.name, job).await
    }

    async fn test_connection_deeply(&self, request: ConnectionRef, job: &Job) -> Result<DeepTest> {
        self.workspace().await?.setup.test_deeply(&request.name, job).await
    }

    async fn sign_in(&self, request: ConnectionRef, job: &Job) -> Result<ConnectionView> {
        self.workspace().await?.setup.sign_in(&request.name, job).await
    }

    async fn reader_script(&self, offer: ConnectionOffer, job: &Job) -> Result<Option<String>> {
        self.workspace().await?.setup.reader_script(offer, job).await
    }

    async fn remove_connection(&self, request: ConnectionRef, _: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.setup.remove_connection(&request.name).await)
    }

    async fn team(&self, _: Nothing, job: &Job) -> Result<Team> {
        self.workspace().await?.team.team(job).await
    }

    async fn init(&self, request: Init, job: &Job) -> Result<Me> {
        self.workspace().await?.identity.init(request, job).await
    }

    async fn rotate_key(&self, request: RotateKey, _: &Job) -> Result<Me> {
        self.workspace().await?.identity.rotate_key(request).await
    }

    async fn recover(&self, request: Recover, _: &Job) -> Result<Me> {
        self.workspace().await?.identity.recover(request).await
    }

    async fn govern(&self, request: Govern, job: &Job) -> Result<Team> {
        self.workspace().await?.team.govern(request).await?;
        self.team(Nothing {}, job).await
    }

    async fn decline(&self, request: ApplicantRef, job: &Job) -> Result<Team> {
        self.workspace().await?.team.decline(&request.fingerprint).await?;
        self.team(Nothing {}, job).await
    }

    async fn preview_domain(&self, request: Selectors, job: &Job) -> Result<Selection> {
        self.workspace().await?.team.preview_domain(&request.selectors, job).await
    }

    async fn lower(&self, request: Lower, job: &Job) -> Result<Team> {
        self.workspace().await?.team.lower(request).await?;
        self.team(Nothing {}, job).await
    }

    async fn stop(&self, request: PullStop, _: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.team.stop(request).await)
    }

    async fn move_store(&self, request: MoveStore, job: &Job) -> Result<Status> {
        self.enter(self.workspace().await?.move_store(request, job).await?).await
    }

    async fn join_store(&self, request: JoinStore, job: &Job) -> Result<Status> {
        let folder = match &request.path {
            Some(path) => path.into(),
            None => self.folder().await?,
        };
        self.enter(job.unless_cancelled(join_store(&self.host, &folder, request)).await?).await
    }

    async fn back_up(&self, request: BackUp, job: &Job) -> Result<FilePath> {
        let (workspace, file) =
            (self.workspace().await?, file_to_write(&request.path, request.overwrite)?);
        job.report("Copying the store");
        job.unless_cancelled(workspace.back_up(&file)).await?;
        Ok(FilePath { path: file.display().to_string() })
    }

    async fn restore(&self, request: Restore, job: &Job) -> Result<Restored> {
        let (workspace, restored) =
            restore(&self.host, &self.folder().await?, request, job).await?;
        self.enter(workspace).await.map(|_| restored)
    }

    async fn accept_ledger(&self, request: AcceptLedger, _: &Job) -> Result<Status> {
        self.workspace().await?.accept_ledger(request).await?;
        self.describe().await
    }

    async fn sync(&self, _: Nothing, job: &Job) -> Result<SyncReport> {
        self.workspace().await?.catalog.sync(job).await
    }

    async fn graph(&self, _: Nothing, job: &Job) -> Result<GraphDump> {
        let graph = self.workspace().await?.catalog.graph(job).await?;
        Ok(dump(&graph, graph.assets().collect()))
    }

    async fn skipped_files(&self, _: Nothing, _: &Job) -> Result<Vec<Skipped>> {
        self.workspace().await?.catalog.skipped_files().await
    }

    async fn problems(&self, _: Nothing, job: &Job) -> Result<Vec<Problem>> {
        Ok(self.workspace().await?.catalog.graph(job).await?.problems().to_vec())
    }

    async fn search(&self, request: Search, job: &Job) -> Result<SearchResults> {
        self.workspace().await?.catalog.search(&request.query, request.limit, job).await
    }

    async fn asset(&self, request: AssetRef, job: &Job) -> Result<AssetPage> {
        self.workspace().await?.views.asset_page(&request.asset, job).await
    }

    async fn catalog(&self, query: CatalogQuery, job: &Job) -> Result<CatalogPage> {
        self.workspace().await?.views.catalog_page(&query, job).await
    }

    async fn story(&self, request: AssetRef, job: &Job) -> Result<AssetStory> {
        self.workspace().await?.views.story(&request.asset, job).await
    }

    async fn profile(&self, request: AssetRef, job: &Job) -> Result<TableProfile> {
        self.workspace().await?.diagnoser.profile(&request.asset, job).await
    }

    async fn expand(&self, request: Expand, job: &Job) -> Result<Neighbours> {
        let workspace = self.workspace().await?;
        expand(
            &*workspace.catalog.graph(job).await?,
            &workspace.views.health_board().await?,
            &request,
        )
    }

    async fn blast_radius(&self, request: Trace, job: &Job) -> Result<Reach> {
        trace(&*self.workspace().await?.catalog.graph(job).await?, &request, Direction::Downstream)
    }

    async fn lineage(&self, request: Trace, job: &Job) -> Result<Reach> {
        trace(&*self.workspace().await?.catalog.graph(job).await?, &request, Direction::Upstream)
    }

    async fn add_note(&self, request: AddNote, job: &Job) -> Result<Note> {
        let workspace = self.workspace().await?;
        let note = workspace.rules.add_note(request, job).await?;
        workspace.signing.withdraw_retirements(job).await.map(|()| note)
    }

    async fn remove_note(&self, request: NoteRef, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.rules.remove_note(request, job).await)
    }

    async fn check(&self, request: Check, job: &Job) -> Result<CheckReport> {
        let workspace = self.workspace().await?;
        let scope = if request.sweep == Some(true) { Scope::Sweep } else { Scope::All };
        let mut report = workspace.checks.check(scope, job).await?;
        report.summary.unknown.extend(Box::pin(workspace.requests.uphold(true, job)).await?);
        report.requests = workspace.requests.open_masks_and_grants().await?;
        workspace.alerts.send_alerts(true, job).await.map(|()| report)
    }

    async fn estimate(&self, _: Nothing, job: &Job) -> Result<Estimate> {
        self.workspace().await?.checks.estimate(job).await
    }

    async fn calendar(&self, _: Nothing, _: &Job) -> Result<CalendarView> {
        match self.workspace().await {
            Err(error) if error.code == Code::NoWorkspace => Ok(blank_calendar()),
            workspace => workspace?.setup.calendar().await,
        }
    }

    async fn save_calendar(&self, request: TeamCalendar, _: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.setup.save_calendar(&request))
    }

    async fn save_check(&self, request: SaveCheck, job: &Job) -> Result<Nothing> {
        let workspace = self.workspace().await?;
        workspace.checks.try_rule(&request.rule, job).await?;
        nothing(workspace.rules.save_check(request, job).await)
    }

    async fn remove_check(&self, request: RemoveCheck, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.rules.remove_check(request, job).await)
    }

    async fn metrics(&self, _: Nothing, job: &Job) -> Result<Vec<WatchedMetricView>> {
        self.workspace().await?.views.metrics_with_records(job).await
    }

    async fn check_records(&self, _: Nothing, job: &Job) -> Result<Vec<CheckRecord>> {
        self.workspace().await?.views.track_records(job).await
    }

    async fn suggest_metrics(&self, _: Nothing, job: &Job) -> Result<Vec<MetricSuggestion>> {
        self.workspace().await?.rules.suggest_metrics(job).await
    }

    async fn add_suggested_metrics(
        &self,
        request: AddSuggestions,
        job: &Job,
    ) -> Result<Vec<MetricSuggestion>> {
        self.workspace().await?.rules.add_suggested_metrics(request, job).await
    }

    async fn preview_metric(&self, metric: Metric, job: &Job) -> Result<MetricView> {
        self.workspace().await?.checks.preview_metric(&metric, false, job).await
    }

    async fn read_metric(&self, request: ReadMetric, job: &Job) -> Result<MetricView> {
        let workspace = self.workspace().await?;
        let mut metric = workspace.rules.team_config().await?.metric(&request.metric)?.clone();
        metric.by = metric.by.filter(|_| request.by_segment);
        workspace.checks.preview_metric(&metric, true, job).await
    }

    async fn save_metric(&self, request: SaveMetric, job: &Job) -> Result<Nothing> {
        let workspace = self.workspace().await?;
        request.metric.validate()?;
        workspace.checks.try_metric(&request.metric, job).await?;
        nothing(workspace.rules.save_metric(request, job).await)
    }

    async fn remove_metric(&self, request: MetricRef, _: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.rules.remove_metric(request).await)
    }

    async fn push_values(&self, request: PushValues, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.checks.push_values(request, job).await)
    }

    async fn new_normal(&self, request: NewNormal, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.checks.new_normal(request, job).await)
    }

    async fn backtest(&self, request: Backtest, job: &Job) -> Result<Vec<Point>> {
        job.unless_cancelled(blocking(move || backtest(&request))).await
    }

    async fn overview(&self, _: Nothing, job: &Job) -> Result<Overview> {
        self.workspace().await?.views.overview(job).await
    }

    async fn inbox(&self, _: Nothing, job: &Job) -> Result<Inbox> {
        self.workspace().await?.views.inbox(job).await
    }

    async fn incidents(&self, request: ListIncidents, _: &Job) -> Result<Vec<IncidentSummary>> {
        self.workspace().await?.records.incidents(request.include_closed).await
    }

    async fn incident(&self, request: IncidentRef, job: &Job) -> Result<IncidentDetail> {
        self.workspace().await?.views.incident_detail(&request.incident, job).await
    }

    async fn diagnose(&self, request: IncidentRef, job: &Job) -> Result<Diagnosis> {
        self.workspace().await?.diagnoser.diagnose(&request.incident, job).await
    }

    async fn explain(&self, request: MetricBucket, job: &Job) -> Result<Explanation> {
        self.workspace().await?.diagnoser.explain(&request, job).await
    }

    async fn investigate(&self, request: MetricBucket, job: &Job) -> Result<InvestigationReport> {
        self.workspace().await?.diagnoser.investigate(&request, job).await
    }

    async fn sample_rows(&self, request: FindingRef, job: &Job) -> Result<Sample> {
        self.workspace().await?.diagnoser.sample_rows(&request, job).await
    }

    async fn choose(&self, request: Choose, job: &Job) -> Result<Proposal> {
        self.shown(
            Box::pin(self.at_proposal(&request.proposal).await?.proposer.choose(&request, job))
                .await,
        )
        .await
    }

    async fn comment(&self, request: Remark, _: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.triage.comment(request).await)
    }

    async fn snooze(&self, request: Snooze, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.triage.snooze(request, job).await)
    }

    async fn close_incident(&self, request: CloseIncident, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.triage.close_incident(request, job).await)
    }

    async fn reopen(&self, request: Remark, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.triage.reopen_by_hand(request, job).await)
    }

    async fn assign(&self, request: Assign, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.triage.assign(request, job).await)
    }

    async fn acknowledge(&self, request: IncidentRefs, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.triage.acknowledge(&request.incidents, job).await)
    }

    async fn merge_incidents(&self, request: MergeIncidents, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.triage.merge(request, job).await)
    }

    async fn contacts(&self, _: Nothing, job: &Job) -> Result<Vec<Contact>> {
        self.workspace().await?.rules.contacts(job).await
    }

    async fn save_contact(&self, request: SaveContact, _: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.rules.save_contact(request).await)
    }

    async fn propose(&self, request: IncidentRef, job: &Job) -> Result<Proposal> {
        self.shown(
            self.workspace()
                .await?
                .at_item(&request.incident, job)
                .await?
                .proposer
                .propose_now(&request.incident, job)
                .await,
        )
        .await
    }

    async fn proposals(&self, _: Nothing, _: &Job) -> Result<Vec<ProposalRow>> {
        self.workspace().await?.views.proposal_rows().await
    }

    async fn review(&self, request: ProposalRef, _: &Job) -> Result<Review> {
        self.workspace().await?.views.review(&request.proposal).await
    }

    async fn revise(&self, request: Revise, job: &Job) -> Result<Proposal> {
        self.shown(
            Box::pin(self.at_proposal(&request.proposal).await?.proposer.revise(request, job))
                .await,
        )
        .await
    }

    async fn undo(&self, request: ProposalRef, job: &Job) -> Result<Proposal> {
        self.shown(
            self.at_proposal(&request.proposal).await?.proposer.undo(&request.proposal, job).await,
        )
        .await
    }

    async fn approve(&self, request: Approve, job: &Job) -> Result<Proposal> {
        self.shown(self.workspace().await?.signing.approve(request, job).await).await
    }

    async fn reject(&self, request: Reject, _: &Job) -> Result<Proposal> {
        let workspace = self.workspace().await?;
        let rejected = workspace.signing.refuse(request, Refusal::Reject).await?;
        self.shown(workspace.triage.close_after_rejection(&rejected).await.map(|()| rejected)).await
    }

    async fn request_changes(&self, request: Reject, _: &Job) -> Result<Proposal> {
        self.shown(self.workspace().await?.signing.refuse(request, Refusal::RequestChanges).await)
            .await
    }

    async fn discuss(&self, request: Discuss, _: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.signing.discuss(request).await)
    }

    async fn resolve_thread(&self, request: ResolveThread, _: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.signing.resolve_thread(request).await)
    }

    async fn compare_revisions(&self, request: Revisions, _: &Job) -> Result<Option<Since>> {
        self.workspace().await?.views.compare_revisions(request).await
    }

    async fn merge(&self, request: ProposalRef, job: &Job) -> Result<Proposal> {
        self.shown(
            self.at_proposal(&request.proposal)
                .await?
                .delivery
                .merge_signed(&request.proposal, job)
                .await,
        )
        .await
    }

    async fn conduct(&self, request: Conduct, job: &Job) -> Result<ConductReport> {
        self.workspace().await?.conductor.conduct(request.incident.as_deref(), job).await
    }

    async fn report_run(&self, request: ReportRun, _: &Job) -> Result<Vec<ProposalSummary>> {
        self.workspace().await?.reruns.report_run(request).await
    }

    async fn gate(&self, request: Gate, job: &Job) -> Result<GateReport> {
        self.workspace().await?.branches.gate(request, job).await
    }

    async fn confirm_handoff(&self, request: ConfirmHandoff, job: &Job) -> Result<Proposal> {
        self.shown(self.workspace().await?.handoffs.confirm_handoff(request, job).await).await
    }

    async fn branches(&self, request: ProjectRef, job: &Job) -> Result<Branches> {
        self.workspace().await?.in_project(request.project.as_deref())?.branches.branches(job).await
    }

    async fn review_change(&self, request: ReviewChange, job: &Job) -> Result<ReviewedChange> {
        self.workspace().await?.branches.review_change(request, job).await
    }

    async fn propose_change(&self, request: ProposeChange, job: &Job) -> Result<Proposal> {
        self.shown(self.workspace().await?.branches.propose_change(request, job).await).await
    }

    async fn post_review(&self, request: PostReview, job: &Job) -> Result<PostedReview> {
        self.workspace()
            .await?
            .in_project(request.review.project.as_deref())?
            .branches
            .post_review(request, job)
            .await
    }

    async fn spend(&self, _: Nothing, _: &Job) -> Result<SpendView> {
        self.workspace().await?.requests.spend_view().await
    }

    async fn measure_spend(&self, request: MeasureSpend, job: &Job) -> Result<SpendView> {
        self.workspace().await?.in_project(None)?.requests.measure_spend(request.days, job).await
    }

    async fn propose_saving(&self, request: SavingRef, job: &Job) -> Result<Proposal> {
        self.shown(
            self.workspace()
                .await?
                .in_project(None)?
                .requests
                .propose_saving(&request.saving, job)
                .await,
        )
        .await
    }

    async fn access(&self, _: Nothing, job: &Job) -> Result<AccessView> {
        self.workspace().await?.requests.access(job).await
    }

    async fn request_access(&self, request: RequestAccess, job: &Job) -> Result<Proposal> {
        let workspace = self.workspace().await?.at_table(request.assets.first(), job).await?;
        self.shown(workspace.requests.request_access(request, None, job).await).await
    }

    async fn masking(&self, _: Nothing, _: &Job) -> Result<MaskingView> {
        self.workspace().await?.requests.masking().await
    }

    async fn scan_sensitive(&self, _: Nothing, job: &Job) -> Result<MaskingView> {
        self.workspace().await?.requests.scan_sensitive(job).await
    }

    async fn propose_masking(&self, request: ProposeMasking, job: &Job) -> Result<Proposal> {
        self.shown(
            self.workspace()
                .await?
                .at_table(Some(&request.asset), job)
                .await?
                .requests
                .propose_masking(request, job)
                .await,
        )
        .await
    }

    async fn migrations(&self, _: Nothing, job: &Job) -> Result<Vec<MigrationView>> {
        self.workspace().await?.requests.migrations(job).await
    }

    async fn plan_migration(&self, request: PlanMigration, job: &Job) -> Result<MigrationView> {
        self.workspace().await?.requests.plan_migration(request, job).await
    }

    async fn advance_migration(&self, request: MigrationRef, job: &Job) -> Result<MigrationView> {
        self.workspace().await?.requests.advance_migration(&request.migration, job).await
    }

    async fn check_parity(&self, request: CheckParity, job: &Job) -> Result<MigrationView> {
        self.workspace().await?.requests.check_parity(request, job).await
    }

    async fn compare_table(&self, request: CompareTable, job: &Job) -> Result<Parity> {
        self.workspace().await?.requests.compare_table(request, job).await
    }

    async fn apply_in_demo(&self, request: ProposalRef, job: &Job) -> Result<Proposal> {
        self.shown(apply_in_demo(&*self.workspace().await?, &request.proposal, job).await).await
    }

    async fn mcp_launch(&self, _: Nothing, _: &Job) -> Result<McpLaunch> {
        Ok(self.workspace().await?.agents.mcp_launch())
    }

    async fn inspect_table(&self, request: InspectTable, job: &Job) -> Result<TableReport> {
        self.workspace().await?.agents.inspect_table(request, job).await
    }

    async fn subgraph(&self, request: AssetIds, job: &Job) -> Result<GraphDump> {
        Ok(subgraph(&*self.workspace().await?.catalog.graph(job).await?, &request.assets))
    }

    async fn foundations(&self, request: AssetRef, job: &Job) -> Result<Foundations> {
        self.workspace().await?.agents.foundations(&request.asset, job).await
    }

    async fn read_diff(&self, request: UnifiedDiff, job: &Job) -> Result<DiffReading> {
        self.workspace().await?.agents.read_diff(&request.diff, job).await
    }

    async fn ingestion_status(&self, request: IngestionRef, job: &Job) -> Result<ConnectorStatus> {
        self.workspace().await?.agents.ingestion_status(request, job).await
    }

    async fn monitor(&self, request: Measurements, job: &Job) -> Result<Monitored> {
        self.workspace().await?.agents.monitor(request.values, job).await
    }

    async fn trace_cause(&self, request: TraceCause, job: &Job) -> Result<TracedCause> {
        self.workspace().await?.agents.trace_cause(request, job).await
    }

    async fn report_anomalies(&self, request: Measurements, job: &Job) -> Result<IncidentRef> {
        Ok(IncidentRef {
            incident: self.workspace().await?.agents.report_anomalies(&request.values, job).await?,
        })
    }

    async fn submit_change(&self, request: SubmitChange, job: &Job) -> Result<Proposal> {
        let workspace = self.workspace().await?;
        let workspace = match (&request.project, &request.incident) {
            (None, Some(id)) => workspace.at_item(id, job).await?,
            (project, _) => workspace.in_project(project.as_deref())?,
        };
        self.shown(workspace.proposer.submit_change(request, job).await).await
    }

    async fn request_fix(&self, request: RequestFix, job: &Job) -> Result<Attempt> {
        self.workspace()
            .await?
            .at_item(&request.incident, job)
            .await?
            .agents
            .request_fix(request, job)
            .await
    }

    async fn request_run(&self, request: RequestRun, job: &Job) -> Result<Attempt> {
        let workspace = self.workspace().await?;
        let workspace = match &request.proposal {
            Some(id) => workspace.at_proposal(id).await?,
            None => workspace.at_table(request.models.first(), job).await?,
        };
        workspace.agents.request_run(request, job).await
    }

    async fn report_value(&self, request: SeenValue, job: &Job) -> Result<ValueVerdict> {
        self.workspace().await?.agents.report_value(request, job).await
    }

    async fn send_message(&self, request: SendMessage, job: &Job) -> Result<SentMessage> {
        self.workspace().await?.agents.send_message(request, job).await
    }

    async fn round(&self, _: Nothing, job: &Job) -> Result<Round> {
        self.workspace().await?.conductor.round(job).await
    }

    async fn loaded(&self, _: Nothing, _: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.checks.loaded().await)
    }

    async fn set_watching(&self, request: SetWatching, _: &Job) -> Result<Status> {
        self.workspace().await?.conductor.set_watching(request.is_on).await?;
        self.describe().await
    }

    async fn receipts(&self, _: Nothing, _: &Job) -> Result<Vec<ReceiptView>> {
        self.workspace().await?.handoffs.receipts().await
    }

    async fn export_receipt(&self, request: ExportReceipt, _: &Job) -> Result<Folder> {
        Ok(Folder {
            path: self
                .workspace()
                .await?
                .handoffs
                .export_receipt(request)
                .await?
                .display()
                .to_string(),
        })
    }

    async fn export_receipts(&self, parent: Folder, _: &Job) -> Result<Folder> {
        let folder =
            self.workspace().await?.handoffs.export_receipts(Path::new(&parent.path)).await?;
        Ok(Folder { path: folder.display().to_string() })
    }

    async fn audit(&self, query: AuditQuery, _: &Job) -> Result<AuditPage> {
        self.workspace().await?.views.audit(query).await
    }

    async fn export_audit(&self, request: ExportAudit, _: &Job) -> Result<FilePath> {
        self.workspace().await?.views.export_audit(request).await
    }

    async fn resolution_times(&self, _: Nothing, _: &Job) -> Result<ResolutionTimes> {
        self.workspace().await?.views.resolution_times().await
    }

    async fn verify(&self, request: Verify, _: &Job) -> Result<Verdict> {
        let workspace = self.workspace().await;
        match request.folder {
            Some(folder) => match workspace {
                Ok(workspace) => workspace.handoffs.verify_receipt(Path::new(&folder)).await,
                Err(_) => verify_folder(Path::new(&folder), None),
            },
            None => workspace?.handoffs.verify_ledger().await,
        }
    }
}
