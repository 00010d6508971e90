//! Builds the demo with the product's own operations. Only its files and its data are given.

use std::{fs, path::Path};

use countersign_api::{
    AddNote, Approve, ConductReport, ConfirmHandoff, FindingView, Goal, PlanMigration,
    ProposalStatus, ProposeMasking, RequestAccess,
};
use countersign_base::{Code, Error, Job, Relation, Result, files};
use countersign_dbt::Dbt;
use countersign_demo as demo;
use countersign_demo::Load;
use countersign_graph::NoteBody;
use countersign_import_dbt::outline;
use countersign_ledger::{History, SigningKey};
use countersign_sql::{
    Dialect,
    time::{self, DAY},
};
use countersign_store::Batch;
use countersign_system::git::Git;
use countersign_warehouses::DuckDb;
use jiff::{civil, tz::TimeZone};

use crate::{
    folders::{existing_folder, from_home},
    host::Host,
    parts::{
        catalog::sources::DBT, connections::open::tool_locator, identity::DEMO_KEY, locks::LockOn,
    },
    records::{FRAGMENTS, ONLY, Proposal, UNFINISHED_DEMO},
    refusals::wrong_state,
    steps::check::run::Scope,
    workspace::parts::Workspace,
};

/// Writes the demo's files, and opens it with its models outlined and its BI files read. It needs neither dbt nor data.
/// The app's own demo folder is replaced each time. A folder that the user names must be empty.
pub(crate) async fn start_demo(
    host: &Host,
    folder: Option<&str>,
    loads: &[Load],
    job: &Job,
) -> Result<Workspace> {
    let root = folder.map_or(host.data_dir.join("demo"), |it| from_home(Path::new(it)));
    if folder.is_some() && fs::read_dir(&root).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::new(
            Code::Conflict,
            format!("{} is not empty.", root.display()),
            "Name a new or empty folder.",
        ));
    }
    if folder.is_none() && root.exists() {
        fs::remove_dir_all(&root).map_err(|error| Error::io("clear", &root, &error))?;
    }
    for (path, content) in demo::FILES {
        files::write(&root.join(path), content)?;
    }
    host.trust(&existing_folder(&root)?)?;
    let first = loads.first().map(|load| load.at);
    let git = Git::init(&root.join(demo::PROJECT)).await?;
    git.commit(&[], "Start the demo project", demo::ENGINEER, first).await?;

    let past = Workspace::open(Host { replay_at: first, ..host.clone() }, &root).await?;
    found(&past).await?;
    past.store.put(&UNFINISHED_DEMO, ONLY, &true).await?;
    // The watch would check last week's data by today's clock.
    past.conductor.set_watching(false).await?;
    past.store.put(&FRAGMENTS, DBT, &outline(&root.join(demo::PROJECT))?).await?;
    past.catalog.sync(&job.quiet()).await?;
    Box::pin(note_dashboards(&past, &job.quiet())).await?;
    Workspace::open(host.clone(), &root).await
}

/// What a BI server would say of them.
async fn note_dashboards(workspace: &Workspace, job: &Job) -> Result<()> {
    let timezone = TimeZone::system().iana_name().unwrap_or("UTC").to_owned();
    for (dashboard, hour) in demo::MAILINGS {
        let owner = NoteBody::Owner { name: demo::BI_OWNER.to_owned() };
        let mailing = hour.map(|hour| NoteBody::Mailing {
            times: vec![civil::time(hour, 0, 0, 0)],
            weekdays: Vec::new(),
            timezone: timezone.clone(),
        });
        for body in mailing.into_iter().chain([owner]) {
            workspace
                .rules
                .add_note(AddNote { asset: dashboard.to_owned(), body, signer: None }, job)
                .await?;
        }
    }
    Ok(())
}

/// Lives through the loads, and works out each fix. The window shows each result as it comes.
pub(crate) async fn build_demo(workspace: &Workspace, loads: &[Load], job: &Job) -> Result<()> {
    let (host, root) = (&workspace.env.host, &workspace.env.root);
    // DuckDB takes one writer, so a fix that is signed meanwhile is rerun afterwards.
    let rerun_lock = workspace.locks.lock(LockOn::Rerun, job).await?;
    let tools = tool_locator(host, None, &[]).duckdb_pair(job).await?;
    // The details of each step would drown its story.
    let quiet = &job.quiet();
    for (step, load) in loads.iter().enumerate() {
        let past = Workspace::open(Host { replay_at: Some(load.at), ..host.clone() }, root).await?;
        let (dbt, warehouse) = (past.runner.dbt(quiet).await?, root.join(demo::WAREHOUSE));
        let loading = DuckDb::execute_for_setup(&tools.duckdb, &warehouse, &load.sql, quiet);
        if step == 0 {
            job.report("Reading the dbt project");
            tokio::try_join!(Box::pin(loading), Box::pin(run(&dbt, "parse", quiet)))?;
            past.catalog.sync(quiet).await?;
            job.report_step(load.story, step, loads.len());
        } else {
            job.report_step(load.story, step, loads.len());
            loading.await?;
        }
        run(&dbt, "build", quiet).await?;
        past.checks.check(Scope::All, quiet).await?;
    }
    ensure_smooth(workspace.conductor.conduct(None, job).await?)?;
    DuckDb::execute_for_setup(
        &tools.duckdb,
        &root.join(demo::SECOND_WAREHOUSE),
        "checkpoint;",
        job,
    )
    .await?;
    Box::pin(file_requests(workspace, job)).await?;
    drop(rerun_lock);

    let mut batch = Batch::default();
    batch.remove(&UNFINISHED_DEMO, ONLY);
    workspace.store.commit(batch).await?;
    workspace.conductor.set_watching(true).await
}

async fn run(dbt: &Dbt, command: &str, job: &Job) -> Result<()> {
    let run = dbt.run(&[command.to_owned()], job).await?;
    run.succeeded.then_some(()).ok_or_else(|| {
        let message = format!("dbt could not {command} the demo: {}", run.log);
        Error::new(Code::DbtFailed, message, "Check that dbt-duckdb works on this machine.")
    })
}

/// One for each of a data team's other jobs.
async fn file_requests(workspace: &Workspace, job: &Job) -> Result<()> {
    let quiet = &job.quiet();
    job.report_step("Measuring what the models cost", 0, 4);
    workspace.requests.measure_spend(None, quiet).await?;
    if let Some(saving) = workspace.requests.savings().await?.first() {
        workspace.requests.propose_saving(&saving.id, quiet).await?;
    }
    job.report_step("Asking for access", 1, 4);
    let [role, dashboard, reason] = demo::ACCESS.map(str::to_owned);
    let until = time::shifted(workspace.env.now(), 14 * DAY);
    let request = RequestAccess { assets: vec![dashboard], role, reason, until };
    workspace.requests.request_access(request, Some(demo::ANALYST), quiet).await?;
    job.report_step("Scanning for sensitive columns", 2, 4);
    for FindingView { finding, .. } in
        workspace.requests.scan_sensitive(quiet).await?.findings.into_iter().take(1)
    {
        let (asset, column) = (finding.asset.id.to_string(), finding.column);
        let request =
            ProposeMasking { asset, column, method: None, means: None, exempt: Vec::new() };
        workspace.requests.propose_masking(request, quiet).await?;
    }
    job.report_step("Planning a migration", 3, 4);
    let [to, report] = demo::MIGRATION.map(str::to_owned);
    let request =
        PlanMigration { from: None, to, assets: vec![report], schemas: Default::default() };
    workspace.requests.plan_migration(request, quiet).await.map(drop)
}

/// Stands in for the owner, who would run a signed task's statements and load a wave's rows.
pub(crate) async fn apply_in_demo(workspace: &Workspace, id: &str, job: &Job) -> Result<Proposal> {
    let _lock = workspace.locks.lock(LockOn::Requests, job).await?;
    let (config, proposal) = (workspace.env.config()?, workspace.records.proposal(id).await?.value);
    let refusal = || {
        wrong_state(
            "Countersign writes to no warehouse but the demo's own.",
            "Run the statements yourself.",
        )
    };
    let file_of = |connection: &str| {
        let path = config.connection(connection)?.1.values.get("path");
        let own =
            path.filter(|path| [demo::WAREHOUSE, demo::SECOND_WAREHOUSE].contains(&path.as_str()));
        own.map(|path| workspace.env.root.join(path)).ok_or_else(refusal)
    };
    let is_demo = workspace.ledger.history().await?.is_demo();
    let task = proposal.task().filter(|_| is_demo).ok_or_else(refusal)?;
    workspace.signing.ensure_signed(&proposal).await?;
    let mut script = task.statements.clone();
    if let Goal::Moved { from, moves, .. } = &task.goal {
        let duckdb = Dialect::DuckDb;
        script.push(format!(
            "attach {} as origin (read_only)",
            duckdb.literal(&file_of(from)?.to_string_lossy())
        ));
        for table in moves {
            let from = Relation::new([
                "origin",
                table.from.schema().unwrap_or_default(),
                table.from.table(),
            ]);
            let [from, to] = [&from, &table.to].map(|name| duckdb.relation(name));
            script.push(format!("delete from {to}; insert into {to} by name select * from {from}"));
        }
    }
    let tools = workspace.connections.tool_locator().duckdb_pair(job).await?;
    let script: String = script.iter().map(|statement| format!("{statement};\n")).collect();
    DuckDb::execute_for_setup(&tools.duckdb, &file_of(&task.connection)?, &script, job).await?;
    Ok(proposal)
}

/// Does what the owners would, and gives the receipts' folders.
pub(crate) async fn play_demo(workspace: &Workspace, job: &Job) -> Result<Vec<String>> {
    let mut receipts = Vec::new();
    // A wave's receipt leads to the next proposal.
    while let Some(pending) = workspace
        .records
        .proposals_under_way()
        .await?
        .into_iter()
        .find(|it| it.status == ProposalStatus::Pending)
    {
        job.report(format!("Signing and carrying out: {}", pending.title));
        let (id, quiet) = (&pending.id, job.quiet());
        workspace
            .signing
            .approve(
                Approve {
                    proposal: id.clone(),
                    digest: pending.digest.to_string(),
                    key_file: None,
                    passphrase: None,
                },
                job,
            )
            .await?;
        workspace.delivery.merge_signed(id, job).await?;
        if pending.task().is_some() {
            apply_in_demo(workspace, id, &quiet).await?;
        }
        ensure_smooth(workspace.conductor.conduct(Some(&pending.incident), &quiet).await?)?;
        for step in pending.handoff.iter().filter(|step| step.is_waiting()) {
            let (asset, by) = (Some(step.asset.to_string()), Some(demo::BI_OWNER.to_owned()));
            workspace
                .handoffs
                .confirm_handoff(
                    ConfirmHandoff { proposal: id.clone(), asset, by, note: None },
                    job,
                )
                .await?;
        }
        if workspace.records.proposal(id).await?.status != ProposalStatus::Done {
            return Err(Error::internal(format!("{id} of the demo did not verify")));
        }
        receipts.push(workspace.handoffs.receipt_folder(id).display().to_string());
    }
    Ok(receipts)
}

async fn found(workspace: &Workspace) -> Result<()> {
    // An earlier demo in this folder had another ledger.
    workspace.ledger.set_pin(&History::default())?;
    let key = SigningKey::for_demo()?;
    write_private(&workspace.env.root.join(DEMO_KEY), &key.to_openssh(None)?)?;
    let found =
        |history: &History| history.found(demo::DATA_OWNER, &key, true, workspace.env.now());
    workspace.ledger.decide(|history| Ok(found(history)?.into())).await.map(drop)
}

/// ssh-keygen refuses a key that others can read.
fn write_private(path: &Path, content: &str) -> Result<()> {
    files::write(path, content)?;
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))
        .map_err(|error| Error::io("protect", path, &error))?;
    Ok(())
}

fn ensure_smooth(report: ConductReport) -> Result<()> {
    let stopped = report
        .steps
        .into_iter()
        .find_map(|step| step.error.or(step.failed.then(|| Error::internal(step.outcome))));
    stopped.map_or(Ok(()), Err)
}
