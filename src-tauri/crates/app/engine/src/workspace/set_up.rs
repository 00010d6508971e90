//! Turns a folder into a workspace.

use std::path::Path;

use countersign_api::{Connection, Passphrase, SetUp};
use countersign_base::{Code, Error, Job, Result};
use countersign_system::Secret;

use crate::{
    config::{Config, ConfigFile, Entry, FILE, project_name},
    folders::existing_folder,
    host::Host,
    parts::{
        connections::{
            open::{choose_dbt, connect},
            secrets::Vault,
        },
        runner::target::offers,
    },
    setup::{
        bi::{add_bi, bi_to_watch},
        calendar::set_country,
        production::ensure_named,
    },
    workspace::parts::Workspace,
};

pub(crate) async fn set_up(host: &Host, request: SetUp, job: &Job) -> Result<Workspace> {
    let root = existing_folder(Path::new(&request.path))?;
    let chosen = request.production.unwrap_or_default();
    let manifest = chosen.artifacts.as_deref().filter(|_| request.project.is_none());
    if request.project.is_none() && manifest.is_none() && request.bi.is_empty() {
        let message = format!("{} has no dbt project, manifest or BI file.", root.display());
        return Err(Error::new(
            Code::NotFound,
            message,
            "Choose the folder that holds dbt_project.yml or manifest.json. To fetch the manifest from elsewhere, start with an empty countersign.toml.",
        ));
    }
    if let Some(project) = &request.project {
        let targets = offers(host, &root.join(project), None).unwrap_or_default();
        ensure_named(&targets, &chosen)?;
    }
    host.trust(&root)?;
    if let Some(program) = &request.dbt_program {
        choose_dbt(host, &root, program)?;
    }
    let mut file = ConfigFile::open(&root)?;
    if let Some(project) = &request.project {
        file.set_dbt("project", project);
    }
    for folder in &request.other_projects {
        file.set_in_project(&project_name(folder), "project", folder);
    }
    if let Some(folder) = manifest {
        file.set_dbt("artifacts", folder);
    }
    if let Some(connection) = &request.warehouse {
        add_warehouse(host, &root, &mut file, connection, request.password, job).await?;
    }
    if let Some(country) = &request.country {
        set_country(&mut file, Some(country))?;
    }
    let known = Config::read(&root).unwrap_or_default().bi;
    add_bi(&mut file, &known, &bi_to_watch(&root, &request.bi, &known).await?)?;
    let is_new = !root.join(FILE).exists();
    file.save()?;
    let workspace = Workspace::open(host.clone(), &root).await?;
    if request.project.is_some() {
        if let Err(refusal) = workspace.setup.save_production(&chosen) {
            // A file without production in it would be taken for a finished set-up.
            is_new.then(|| std::fs::remove_file(root.join(FILE)));
            return Err(refusal);
        }
        // What dbt cannot do yet is no reason to lose the set-up. The missing manifest shows as a problem.
        for project in workspace.env.config()?.project_names() {
            workspace.in_project(Some(&project))?.runner.find_artifacts(job).await.ok();
        }
    }
    workspace.catalog.sync(job).await?;
    Ok(workspace)
}

/// Nothing is saved unless the connection answers a query.
pub(crate) async fn add_warehouse(
    host: &Host,
    root: &Path,
    file: &mut ConfigFile,
    connection: &Connection,
    password: Option<Passphrase>,
    job: &Job,
) -> Result<()> {
    job.report("Testing the connection");
    let password = password
        .map(|password| Secret::new(password.0))
        .filter(|password| !password.expose().is_empty());
    let vault = Vault { host, root };
    vault
        .allow(connection.password_env.as_deref(), connection.url.as_deref().unwrap_or_default())?;
    let entry = Entry::from(connection);
    let config = Config::read(root).unwrap_or_default();
    let name = config.warehouse().map_or("warehouse", |(name, _)| name);
    let warehouse = connect(host, root, name, &entry, password.clone(), job).await?;
    job.unless_cancelled(warehouse.query("select 1")).await?;
    if let Some(password) = password.filter(|_| connection.url.is_some()) {
        vault.save(name, &vault.bare(&entry)?, password).await?;
    }
    file.set_dbt("warehouse", name);
    file.set_connection(name, connection)
}
