//! Builds the demo with the product's own operations. Only its files and its data are given.

use std::{
    fs,
    path::{Path, PathBuf},
};

use countersign_api::{Approve, ConductReport, ConfirmHandoff, ProposalStatus};
use countersign_base::{Code, Error, Job, Result, files};
use countersign_connectors::{dbt::Toolbox, git::Git, warehouse::DuckDb};
use countersign_demo as demo;
use countersign_ledger::{History, SigningKey};

use crate::{Host, check::Scope, team::DEMO_KEY, workspace::Workspace};

/// The app's own demo folder is replaced each time. A folder that the user names must be empty.
pub(crate) async fn build(host: &Host, folder: Option<&str>, job: &Job) -> Result<Workspace> {
    let root = folder.map_or(host.data_dir.join("demo"), PathBuf::from);
    if folder.is_some() && fs::read_dir(&root).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::new(
            Code::Conflict,
            format!("{} is not empty.", root.display()),
            "Name a new or empty folder.",
        ));
    }
    let tools = Toolbox::new(&host.data_dir).duckdb_pair(job).await?;
    if folder.is_none() && root.exists() {
        fs::remove_dir_all(&root).map_err(|error| Error::io("clear", &root, &error))?;
    }
    for (path, content) in demo::FILES {
        files::write(&root.join(path), content)?;
    }
    let loads = demo::loads(host.now());
    let git = Git::init(&root.join(demo::PROJECT)).await?;
    git.commit(&[], "Start the demo project", demo::ENGINEER, loads.first().map(|load| load.at))
        .await?;

    for (step, load) in loads.iter().enumerate() {
        let workspace =
            Workspace::open(Host { replay_at: Some(load.at), ..host.clone() }, &root).await?;
        // The details of each step would drown its story.
        let quiet = job.quiet();
        job.report_step(load.story, step, loads.len());
        if step == 0 {
            found(&workspace).await?;
        }
        DuckDb::execute_for_setup(
            &tools.duckdb,
            &workspace.root.join(demo::WAREHOUSE),
            &load.sql,
            &quiet,
        )
        .await?;
        let run = workspace.dbt(&quiet).await?.run(&["build".to_owned()], &quiet).await?;
        if !run.succeeded {
            return Err(Error::new(
                Code::DbtFailed,
                format!("dbt could not build the demo: {}", run.log),
                "Check that dbt-duckdb works on this machine.",
            ));
        }
        workspace.check(&workspace.lock(job).await?, Scope::All, &quiet).await?;
    }
    let workspace = Workspace::open(host.clone(), &root).await?;
    ensure_smooth(workspace.conduct(None, job).await?)?;
    Ok(workspace)
}

/// Does what the owners would, and gives the receipts' folders.
pub(crate) async fn play(workspace: &Workspace, job: &Job) -> Result<Vec<String>> {
    let mut receipts = Vec::new();
    for pending in workspace
        .proposals()
        .await?
        .into_iter()
        .filter(|proposal| proposal.status == ProposalStatus::Pending)
    {
        job.report(format!("Signing, merging and rerunning: {}", pending.title));
        let (id, quiet) = (&pending.id, job.quiet());
        workspace
            .approve(Approve {
                proposal: id.clone(),
                digest: pending.digest.to_string(),
                key_file: None,
                passphrase: None,
            })
            .await?;
        workspace.merge_signed(id, job).await?;
        ensure_smooth(workspace.conduct(Some(&pending.incident), &quiet).await?)?;
        for step in pending.handoff.iter().filter(|step| step.is_waiting()) {
            let (asset, by) = (Some(step.asset.to_string()), Some(demo::BI_OWNER.to_owned()));
            workspace
                .confirm_handoff(
                    ConfirmHandoff { proposal: id.clone(), asset, by, note: None },
                    job,
                )
                .await?;
        }
        receipts.push(workspace.receipt_folder(id).display().to_string());
    }
    Ok(receipts)
}

async fn found(workspace: &Workspace) -> Result<()> {
    // An earlier demo in this folder had another ledger.
    workspace.set_pin(&History::default())?;
    let key = SigningKey::for_demo()?;
    write_private(&workspace.root.join(DEMO_KEY), &key.to_openssh(None)?)?;
    let found = |history: &History| history.found(demo::DATA_OWNER, &key, true, workspace.now());
    workspace.decide(|history| Ok(found(history)?.into())).await.map(drop)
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
