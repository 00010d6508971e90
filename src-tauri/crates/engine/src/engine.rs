//! Ties each operation to the code that carries it out.

use std::path::Path;

use async_trait::async_trait;
use countersign_api::*;
use countersign_base::{Code, Error, Job, Result};
use countersign_baseline::Point;
use countersign_detect::{CheckRule, Metric};
use countersign_graph::{Direction, Note, Problem, Reach, SearchResults};
use countersign_migration::Parity;
use countersign_remote::{
    kafka::ConnectorStatus,
    kinds::{KINDS, Kind},
};
use countersign_repair::{Diagnosis, Explanation, Sample};

use crate::{
    Engine, assets,
    check::Scope,
    config::ConfigFile,
    connections, demo,
    host::blocking,
    links::Link,
    metrics,
    proposals::{Initiative, Refusal},
    restore, setup, storage, trust,
    workspace::{Workspace, root_of},
};

fn nothing(outcome: Result<()>) -> Result<Nothing> {
    outcome.map(|()| Nothing {})
}

#[async_trait]
impl Operations for Engine {
    fn authorise(&self, effect: Effect) -> Result<()> {
        if effect == Effect::Acts && self.host.agent.is_some() {
            let message = "An agent cannot sign, decide or change who may.";
            return Err(Error::new(Code::NotInteractive, message, "Ask a person to do it."));
        }
        if matches!(effect, Effect::Acts | Effect::Requests) && self.host.replay_at.is_some() {
            return Err(Error::new(
                Code::ReplayRefused,
                "Nothing can sign or act at a past moment.",
                "Leave out --at.",
            ));
        }
        Ok(())
    }

    async fn status(&self, _: Nothing, _: &Job) -> Result<Status> {
        let (workspace, unfamiliar) = match self.workspace().await {
            Err(error) if error.code == Code::NoWorkspace => (None, None),
            Err(error) if error.code == Code::Untrusted => {
                (None, Some(trust::unfamiliar(&root_of(&self.folder().await?)?)?))
            }
            workspace => (Some(workspace?.status().await?), None),
        };
        Ok(Status {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            now: self.host.now(),
            workspace,
            recent: self.recent(),
            unfamiliar,
        })
    }

    async fn discover(&self, folder: Folder, job: &Job) -> Result<Discovery> {
        let host = self.host.clone();
        job.unless_cancelled(blocking(move || setup::discover(&host, Path::new(&folder.path))))
            .await
    }

    async fn set_up(&self, request: SetUp, job: &Job) -> Result<Status> {
        self.enter(setup::set_up(&self.host, request, job).await?, job).await
    }

    async fn connect(&self, request: Connect, job: &Job) -> Result<Status> {
        let root = &self.workspace().await?.root;
        let mut file = ConfigFile::open(root)?;
        setup::add_warehouse(
            &self.host,
            root,
            &mut file,
            &request.warehouse,
            request.password,
            job,
        )
        .await?;
        file.save()?;
        self.status(Nothing {}, job).await
    }

    async fn open(&self, folder: Folder, job: &Job) -> Result<Status> {
        self.open_folder(Path::new(&folder.path), job).await
    }

    async fn trust(&self, folder: Folder, job: &Job) -> Result<Status> {
        self.host.trust(&root_of(Path::new(&folder.path))?)?;
        self.open(folder, job).await
    }

    async fn choose_dbt(&self, program: FilePath, job: &Job) -> Result<Status> {
        connections::choose_dbt(&self.host, &self.workspace().await?.root, &program.path)?;
        self.status(Nothing {}, job).await
    }

    async fn production(&self, _: Nothing, _: &Job) -> Result<Production> {
        self.workspace().await?.production()
    }

    async fn choose_production(&self, request: ChooseProduction, job: &Job) -> Result<Production> {
        let workspace = self.workspace().await?;
        workspace.choose_production(request, job).await?;
        workspace.production()
    }

    async fn choose_bi(&self, request: ChooseBi, job: &Job) -> Result<SyncReport> {
        let workspace = self.workspace().await?;
        workspace.choose_bi(&request.bi).await?;
        workspace.sync(job).await
    }

    async fn compile(&self, _: Nothing, job: &Job) -> Result<SyncReport> {
        let workspace = self.workspace().await?;
        workspace.compile(job).await?;
        workspace.sync(job).await
    }

    async fn doctor(&self, _: Nothing, job: &Job) -> Result<Vec<Checkup>> {
        self.examine(job).await
    }

    async fn close(&self, _: Nothing, job: &Job) -> Result<Status> {
        self.leave().await;
        self.status(Nothing {}, job).await
    }

    async fn demo(&self, request: StartDemo, job: &Job) -> Result<DemoReport> {
        let workspace = demo::build(&self.host, request.path.as_deref(), job).await?;
        let receipts = if request.play { demo::play(&workspace, job).await? } else { Vec::new() };
        let path = workspace.root.display().to_string();
        self.enter(workspace, job).await?;
        Ok(DemoReport { path, proposals: self.proposals(Nothing {}, job).await?, receipts })
    }

    async fn follow_link(&self, request: FollowLink, job: &Job) -> Result<LinkTarget> {
        let Link { proposal, incident, ledger } = Link::parse(&request.url)?;
        let folder = self.folder_with_ledger(ledger).await?;
        let status = self.open_folder(&folder, job).await?;
        Ok(LinkTarget { status, proposal, incident })
    }

    async fn connection_kinds(&self, _: Nothing, _: &Job) -> Result<Vec<&'static Kind>> {
        Ok(KINDS.iter().collect())
    }

    async fn connections(&self, _: Nothing, _: &Job) -> Result<Vec<ConnectionView>> {
        self.workspace().await?.connections().await
    }

    async fn save_connection(&self, request: SaveConnection, _: &Job) -> Result<ConnectionView> {
        self.workspace().await?.save_connection(request).await
    }

    async fn test_connection(&self, request: ConnectionRef, job: &Job) -> Result<ConnectionView> {
        self.workspace().await?.test_connection(&request.name, job).await
    }

    async fn remove_connection(&self, request: ConnectionRef, _: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.remove_connection(&request.name).await)
    }

    async fn team(&self, _: Nothing, job: &Job) -> Result<Team> {
        self.workspace().await?.team(job).await
    }

    async fn init(&self, request: Init, _: &Job) -> Result<Me> {
        self.workspace().await?.init(request).await
    }

    async fn rotate_key(&self, request: RotateKey, _: &Job) -> Result<Me> {
        self.workspace().await?.rotate_key(request).await
    }

    async fn recover(&self, request: Recover, _: &Job) -> Result<Me> {
        self.workspace().await?.recover(request).await
    }

    async fn govern(&self, request: Govern, job: &Job) -> Result<Team> {
        self.workspace().await?.govern(request).await?;
        self.team(Nothing {}, job).await
    }

    async fn decline(&self, request: ApplicantRef, job: &Job) -> Result<Team> {
        self.workspace().await?.decline(&request.fingerprint).await?;
        self.team(Nothing {}, job).await
    }

    async fn preview_domain(&self, request: Selectors, job: &Job) -> Result<Selection> {
        self.workspace().await?.preview_domain(&request.selectors, job).await
    }

    async fn lower(&self, request: Lower, job: &Job) -> Result<Team> {
        self.workspace().await?.lower(request).await?;
        self.team(Nothing {}, job).await
    }

    async fn stop(&self, request: PullStop, _: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.stop(request).await)
    }

    async fn move_store(&self, request: MoveStore, job: &Job) -> Result<Status> {
        self.enter(self.workspace().await?.move_store(request, job).await?, job).await
    }

    async fn join_store(&self, request: JoinStore, job: &Job) -> Result<Status> {
        let folder = match &request.path {
            Some(path) => path.into(),
            None => self.folder().await?,
        };
        self.enter(job.unless_cancelled(storage::join(&self.host, &folder, request)).await?, job)
            .await
    }

    async fn back_up(&self, file: FilePath, job: &Job) -> Result<FilePath> {
        let workspace = self.workspace().await?;
        job.report("Copying the store");
        job.unless_cancelled(workspace.back_up(Path::new(&file.path))).await?;
        Ok(file)
    }

    async fn restore(&self, request: Restore, job: &Job) -> Result<Restored> {
        let (workspace, restored) =
            restore::restore(&self.host, &self.folder().await?, request, job).await?;
        self.enter(workspace, job).await.map(|_| restored)
    }

    async fn accept_ledger(&self, request: AcceptLedger, job: &Job) -> Result<Status> {
        self.workspace().await?.accept_ledger(request).await?;
        self.status(Nothing {}, job).await
    }

    async fn sync(&self, _: Nothing, job: &Job) -> Result<SyncReport> {
        self.workspace().await?.sync(job).await
    }

    async fn graph(&self, _: Nothing, job: &Job) -> Result<GraphDump> {
        let graph = self.workspace().await?.graph(job).await?;
        Ok(assets::dump(&graph, graph.assets().collect()))
    }

    async fn problems(&self, _: Nothing, job: &Job) -> Result<Vec<Problem>> {
        Ok(self.workspace().await?.graph(job).await?.problems().to_vec())
    }

    async fn search(&self, request: Search, job: &Job) -> Result<SearchResults> {
        Ok(self.workspace().await?.graph(job).await?.search(&request.query, request.limit))
    }

    async fn asset(&self, request: AssetRef, job: &Job) -> Result<AssetPage> {
        self.workspace().await?.asset_page(&request.asset, job).await
    }

    async fn expand(&self, request: Expand, job: &Job) -> Result<Neighbours> {
        let workspace = self.workspace().await?;
        assets::expand(&*workspace.graph(job).await?, &workspace.standing().await?, &request)
    }

    async fn blast_radius(&self, request: Trace, job: &Job) -> Result<Reach> {
        assets::trace(&*self.workspace().await?.graph(job).await?, &request, Direction::Downstream)
    }

    async fn lineage(&self, request: Trace, job: &Job) -> Result<Reach> {
        assets::trace(&*self.workspace().await?.graph(job).await?, &request, Direction::Upstream)
    }

    async fn add_note(&self, request: AddNote, job: &Job) -> Result<Note> {
        self.workspace().await?.add_note(request, job).await
    }

    async fn remove_note(&self, request: NoteRef, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.remove_note(&request.note, job).await)
    }

    async fn check(&self, request: Check, job: &Job) -> Result<CheckReport> {
        let workspace = self.workspace().await?;
        let scope = if request.sweep == Some(true) { Scope::Sweep } else { Scope::All };
        let report = workspace.check(scope, job).await?;
        workspace.send_alerts(true, job).await.map(|()| report)
    }

    async fn estimate(&self, _: Nothing, job: &Job) -> Result<Estimate> {
        self.workspace().await?.estimate(job).await
    }

    async fn calendar(&self, _: Nothing, _: &Job) -> Result<CalendarView> {
        match self.workspace().await {
            Err(error) if error.code == Code::NoWorkspace => Ok(crate::calendar::blank()),
            workspace => workspace?.calendar().await,
        }
    }

    async fn save_calendar(&self, request: TeamCalendar, _: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.save_calendar(&request))
    }

    async fn save_check(&self, rule: CheckRule, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.save_check(rule, job).await)
    }

    async fn metrics(&self, _: Nothing, job: &Job) -> Result<Vec<WatchedMetricView>> {
        self.workspace().await?.metrics_with_records(job).await
    }

    async fn check_records(&self, _: Nothing, job: &Job) -> Result<Vec<CheckRecord>> {
        self.workspace().await?.check_records(job).await
    }

    async fn suggest_metrics(&self, _: Nothing, job: &Job) -> Result<Vec<MetricSuggestion>> {
        self.workspace().await?.suggest_metrics(job).await
    }

    async fn add_suggested_metrics(
        &self,
        request: AddSuggestions,
        job: &Job,
    ) -> Result<Vec<MetricSuggestion>> {
        self.workspace().await?.add_suggested_metrics(request, job).await
    }

    async fn preview_metric(&self, metric: Metric, job: &Job) -> Result<MetricView> {
        self.workspace().await?.preview_metric(&metric, job).await
    }

    async fn save_metric(&self, request: SaveMetric, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.save_metric(request, job).await)
    }

    async fn remove_metric(&self, request: MetricRef, _: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.remove_metric(&request.metric))
    }

    async fn push_values(&self, request: PushValues, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.push_values(request, job).await)
    }

    async fn new_normal(&self, request: NewNormal, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.new_normal(request, job).await)
    }

    async fn backtest(&self, request: Backtest, job: &Job) -> Result<Vec<Point>> {
        job.unless_cancelled(blocking(move || metrics::backtest(&request))).await
    }

    async fn inbox(&self, _: Nothing, job: &Job) -> Result<Inbox> {
        self.workspace().await?.inbox(job).await
    }

    async fn incidents(&self, request: ListIncidents, _: &Job) -> Result<Vec<IncidentSummary>> {
        self.workspace().await?.incidents(request.include_closed).await
    }

    async fn incident(&self, request: IncidentRef, job: &Job) -> Result<IncidentDetail> {
        self.workspace().await?.incident_detail(&request.incident, job).await
    }

    async fn diagnose(&self, request: IncidentRef, job: &Job) -> Result<Diagnosis> {
        self.workspace().await?.diagnose(&request.incident, job).await
    }

    async fn explain(&self, request: MetricBucket, job: &Job) -> Result<Explanation> {
        self.workspace().await?.explain(&request, job).await
    }

    async fn investigate(&self, request: MetricBucket, job: &Job) -> Result<Investigation> {
        self.workspace().await?.investigate(&request, job).await
    }

    async fn sample_rows(&self, request: FindingRef, job: &Job) -> Result<Sample> {
        self.workspace().await?.sample_rows(&request, job).await
    }

    async fn choose(&self, request: Choose, job: &Job) -> Result<Proposal> {
        self.workspace().await?.choose(&request, job).await
    }

    async fn comment(&self, request: Remark, _: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.comment(request).await)
    }

    async fn snooze(&self, request: Snooze, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.snooze(request, job).await)
    }

    async fn close_incident(&self, request: CloseIncident, job: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.close_incident(request, job).await)
    }

    async fn propose(&self, request: IncidentRef, job: &Job) -> Result<Proposal> {
        let workspace = self.workspace().await?;
        let lock = workspace.lock_incident(&request.incident, job).await?;
        workspace.open_incident(&request.incident).await?;
        let scene = workspace.scene(job).await?;
        workspace.propose(&lock, &request.incident, Initiative::Asked, &scene, job).await
    }

    async fn proposals(&self, _: Nothing, _: &Job) -> Result<Vec<ProposalSummary>> {
        Ok(self
            .workspace()
            .await?
            .proposals()
            .await?
            .iter()
            .map(|proposal| proposal.summary())
            .collect())
    }

    async fn review(&self, request: ProposalRef, _: &Job) -> Result<Review> {
        self.workspace().await?.review(&request.proposal).await
    }

    async fn revise(&self, request: Revise, job: &Job) -> Result<Proposal> {
        self.workspace().await?.revise(request, job).await
    }

    async fn undo(&self, request: ProposalRef, job: &Job) -> Result<Proposal> {
        self.workspace().await?.undo(&request.proposal, job).await
    }

    async fn approve(&self, request: Approve, _: &Job) -> Result<Proposal> {
        self.workspace().await?.approve(request).await
    }

    async fn reject(&self, request: Reject, job: &Job) -> Result<Proposal> {
        let workspace = self.workspace().await?;
        let rejected = workspace.refuse(request, Refusal::Reject).await?;
        workspace.close_if_a_request(&rejected, job).await.map(|()| rejected)
    }

    async fn request_changes(&self, request: Reject, _: &Job) -> Result<Proposal> {
        self.workspace().await?.refuse(request, Refusal::RequestChanges).await
    }

    async fn discuss(&self, request: Discuss, _: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.discuss(request).await)
    }

    async fn merge(&self, request: ProposalRef, job: &Job) -> Result<Proposal> {
        self.workspace().await?.merge_signed(&request.proposal, job).await
    }

    async fn conduct(&self, request: Conduct, job: &Job) -> Result<ConductReport> {
        self.workspace().await?.conduct(request.incident.as_deref(), job).await
    }

    async fn report_run(&self, request: ReportRun, _: &Job) -> Result<Vec<ProposalSummary>> {
        self.workspace().await?.report_run(request).await
    }

    async fn gate(&self, request: Gate, job: &Job) -> Result<GateReport> {
        self.workspace().await?.gate(request, job).await
    }

    async fn confirm_handoff(&self, request: ConfirmHandoff, job: &Job) -> Result<Proposal> {
        self.workspace().await?.confirm_handoff(request, job).await
    }

    async fn branches(&self, _: Nothing, job: &Job) -> Result<Branches> {
        self.workspace().await?.branches(job).await
    }

    async fn review_change(&self, request: ReviewChange, job: &Job) -> Result<ReviewedChange> {
        self.workspace().await?.review_change(request, job).await
    }

    async fn post_review(&self, request: PostReview, job: &Job) -> Result<PostedReview> {
        self.workspace().await?.post_review(request, job).await
    }

    async fn spend(&self, _: Nothing, _: &Job) -> Result<SpendView> {
        self.workspace().await?.spend_view().await
    }

    async fn measure_spend(&self, request: MeasureSpend, job: &Job) -> Result<SpendView> {
        self.workspace().await?.measure_spend(request.days, job).await
    }

    async fn propose_saving(&self, request: SavingRef, job: &Job) -> Result<Proposal> {
        self.workspace().await?.propose_saving(&request.saving, job).await
    }

    async fn access(&self, _: Nothing, job: &Job) -> Result<AccessView> {
        self.workspace().await?.access(job).await
    }

    async fn request_access(&self, request: RequestAccess, job: &Job) -> Result<Proposal> {
        self.workspace().await?.request_access(request, None, job).await
    }

    async fn masking(&self, _: Nothing, _: &Job) -> Result<MaskingView> {
        self.workspace().await?.masking().await
    }

    async fn scan_sensitive(&self, _: Nothing, job: &Job) -> Result<MaskingView> {
        self.workspace().await?.scan_sensitive(job).await
    }

    async fn propose_masking(&self, request: ProposeMasking, job: &Job) -> Result<Proposal> {
        self.workspace().await?.propose_masking(request, job).await
    }

    async fn migrations(&self, _: Nothing, job: &Job) -> Result<Vec<MigrationView>> {
        self.workspace().await?.migrations(job).await
    }

    async fn plan_migration(&self, request: PlanMigration, job: &Job) -> Result<MigrationView> {
        self.workspace().await?.plan_migration(request, job).await
    }

    async fn advance_migration(&self, request: MigrationRef, job: &Job) -> Result<MigrationView> {
        self.workspace().await?.advance_migration(&request.migration, job).await
    }

    async fn check_parity(&self, request: CheckParity, job: &Job) -> Result<MigrationView> {
        self.workspace().await?.check_parity(request, job).await
    }

    async fn compare_table(&self, request: CompareTable, job: &Job) -> Result<Parity> {
        self.workspace().await?.compare_table(request, job).await
    }

    async fn apply_in_demo(&self, request: ProposalRef, job: &Job) -> Result<Proposal> {
        demo::apply(&*self.workspace().await?, &request.proposal, job).await
    }

    async fn mcp_launch(&self, _: Nothing, _: &Job) -> Result<McpLaunch> {
        Ok(self.workspace().await?.mcp_launch())
    }

    async fn inspect_table(&self, request: InspectTable, job: &Job) -> Result<TableReport> {
        self.workspace().await?.inspect_table(request, job).await
    }

    async fn subgraph(&self, request: AssetIds, job: &Job) -> Result<GraphDump> {
        Ok(assets::subgraph(&*self.workspace().await?.graph(job).await?, &request.assets))
    }

    async fn foundations(&self, request: AssetRef, job: &Job) -> Result<Foundations> {
        self.workspace().await?.foundations(&request.asset, job).await
    }

    async fn read_diff(&self, request: UnifiedDiff, job: &Job) -> Result<DiffReading> {
        self.workspace().await?.read_diff(&request.diff, job).await
    }

    async fn ingestion_status(&self, request: IngestionRef, job: &Job) -> Result<ConnectorStatus> {
        self.workspace().await?.ingestion_status(request, job).await
    }

    async fn monitor(&self, request: Measurements, job: &Job) -> Result<Monitored> {
        self.workspace().await?.monitor(request.values, job).await
    }

    async fn report_anomalies(&self, request: Measurements, job: &Job) -> Result<IncidentRef> {
        Ok(IncidentRef {
            incident: self.workspace().await?.report_anomalies(&request.values, job).await?,
        })
    }

    async fn submit_change(&self, request: SubmitChange, job: &Job) -> Result<Proposal> {
        self.workspace().await?.submit_change(request, job).await
    }

    async fn request_fix(&self, request: RequestFix, job: &Job) -> Result<Attempt> {
        self.workspace().await?.request_fix(request, job).await
    }

    async fn request_run(&self, request: RequestRun, job: &Job) -> Result<Attempt> {
        self.workspace().await?.request_run(request, job).await
    }

    async fn report_value(&self, request: SeenValue, job: &Job) -> Result<ValueVerdict> {
        self.workspace().await?.report_value(request, job).await
    }

    async fn send_message(&self, request: SendMessage, job: &Job) -> Result<SentMessage> {
        self.workspace().await?.send_message(request, job).await
    }

    async fn round(&self, _: Nothing, job: &Job) -> Result<Round> {
        self.workspace().await?.round(job).await
    }

    async fn loaded(&self, _: Nothing, _: &Job) -> Result<Nothing> {
        nothing(self.workspace().await?.loaded().await)
    }

    async fn set_watching(&self, request: SetWatching, job: &Job) -> Result<Status> {
        self.workspace().await?.set_watching(request.is_on).await?;
        self.status(Nothing {}, job).await
    }

    async fn receipts(&self, _: Nothing, _: &Job) -> Result<Vec<ReceiptView>> {
        self.workspace().await?.receipts().await
    }

    async fn export_receipt(&self, request: ExportReceipt, _: &Job) -> Result<Folder> {
        Ok(Folder {
            path: self.workspace().await?.export_receipt(request).await?.display().to_string(),
        })
    }

    async fn export_receipts(&self, parent: Folder, _: &Job) -> Result<Folder> {
        let folder = self.workspace().await?.export_receipts(Path::new(&parent.path)).await?;
        Ok(Folder { path: folder.display().to_string() })
    }

    async fn audit(&self, query: AuditQuery, _: &Job) -> Result<AuditPage> {
        self.workspace().await?.audit(query).await
    }

    async fn export_audit(&self, request: ExportAudit, _: &Job) -> Result<FilePath> {
        let path = request.file.clone();
        self.workspace().await?.export_audit(request).await.map(|()| FilePath { path })
    }

    async fn resolution_times(&self, _: Nothing, _: &Job) -> Result<ResolutionTimes> {
        self.workspace().await?.resolution_times().await
    }

    async fn verify(&self, request: Verify, _: &Job) -> Result<Verdict> {
        let workspace = self.workspace().await;
        match request.folder {
            Some(folder) => {
                Workspace::verify_receipt(workspace.as_deref().ok(), Path::new(&folder)).await
            }
            None => workspace?.verify_ledger().await,
        }
    }
}
