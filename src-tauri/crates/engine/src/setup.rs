//! Turns a folder into a workspace.

use std::path::Path;

use countersign_api::{Connection, Discovery, FoundBi, FoundProject, Passphrase, SetUp};
use countersign_base::{Code, Error, Job, Result, files};
use countersign_connectors::Secret;
use countersign_import_dbt::{find_projects, target_path, warehouse_offer};

use crate::{
    Host,
    config::{self, Config, ConfigFile},
    services,
    workspace::{Workspace, existing_folder},
};

pub(crate) fn discover(host: &Host, folder: &Path) -> Result<Discovery> {
    let root = existing_folder(folder)?;
    let (sources, _) = countersign_import_bi::find(&root, &root);
    Ok(Discovery {
        path: root.display().to_string(),
        is_workspace: root.join(config::FILE).exists(),
        projects: find_projects(&root).iter().map(|project| offer(host, &root, project)).collect(),
        bi: sources
            .into_iter()
            .map(|source| FoundBi { path: source.key, tool: source.tool })
            .collect(),
    })
}

fn offer(host: &Host, root: &Path, project: &Path) -> FoundProject {
    let relative = Some(files::relative(project, root)).filter(|path| !path.is_empty());
    let mut found = FoundProject {
        path: relative.unwrap_or_else(|| ".".to_owned()),
        has_manifest: target_path(project).join("manifest.json").exists(),
        warehouse: None,
        needs_password: false,
        remark: None,
    };
    let folders: Vec<_> =
        std::iter::once(project.to_owned()).chain(host.profile_folders.clone()).collect();
    match warehouse_offer(project, &folders) {
        Ok(Some(offer))
            if matches!(offer.adapter.as_str(), "postgres" | "duckdb")
                && (offer.url.is_some() || offer.path.is_some()) =>
        {
            let password_env = offer.password_env.filter(|name| std::env::var_os(name).is_some());
            found.needs_password = offer.needs_password && password_env.is_none();
            let path =
                offer.path.map(|file| files::relative(&file.canonicalize().unwrap_or(file), root));
            found.warehouse = Some(Connection {
                kind: offer.adapter,
                url: offer.url,
                path,
                password_env,
                timeout_seconds: None,
            });
        }
        Ok(Some(offer)) => {
            found.remark = Some(format!(
                "Countersign cannot query this profile's {} target. You can still browse.",
                offer.adapter
            ))
        }
        Ok(None) => found.remark = Some("No profiles.yml has this project's profile.".to_owned()),
        Err(error) => found.remark = Some(format!("{} {}", error.message, error.hint)),
    }
    found
}

pub(crate) async fn set_up(host: &Host, request: SetUp, job: &Job) -> Result<Workspace> {
    let root = existing_folder(Path::new(&request.path))?;
    if request.project.is_none() && request.bi.is_empty() {
        let message = format!("{} has no dbt project and no BI files.", root.display());
        return Err(Error::new(
            Code::NotFound,
            message,
            "Choose the folder that holds dbt_project.yml.",
        ));
    }
    let mut file = ConfigFile::open(&root)?;
    if let Some(project) = &request.project {
        file.set_dbt("project", project);
    }
    if let Some(connection) = &request.warehouse {
        add_warehouse(host, &root, &mut file, connection, request.password, job).await?;
    }
    let known = Config::read(&root).unwrap_or_default().bi;
    for path in request.bi.iter().filter(|path| known.iter().all(|bi| bi.path != **path)) {
        file.put("bi", None, &std::collections::BTreeMap::from([("path", path)]))?;
    }
    file.save()?;
    let workspace = Workspace::open(host.clone(), &root).await?;
    let lacks_manifest = || {
        Ok::<_, Error>(
            workspace
                .config()?
                .artifacts()
                .is_some_and(|folder| !folder.join("manifest.json").exists()),
        )
    };
    // Compiling needs the warehouse. Parsing does not, and is enough for a graph of tables.
    for command in ["compile", "parse"] {
        if lacks_manifest()?
            && let Ok(dbt) = workspace.dbt(job).await
        {
            dbt.run(&[command.to_owned()], job).await?;
        }
    }
    workspace.sync(job).await?;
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
    let warehouse = services::connect(host, root, connection, password.clone(), job).await?;
    job.unless_cancelled(warehouse.query("select 1")).await?;
    if let Some(password) = password {
        let account = services::password_account(connection);
        host.with_keychain(move |keychain| keychain.set(&account, &password)).await?;
    }
    let config = Config::read(root).unwrap_or_default();
    let name = config.warehouse().map_or("warehouse", |(name, _)| name);
    file.set_dbt("warehouse", name);
    file.set_connection(name, connection)
}
