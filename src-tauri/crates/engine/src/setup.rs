//! Turns a folder into a workspace.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use countersign_api::{
    Connection, ConnectionOffer, Discovery, FoundBi, FoundProject, FoundTarget, Passphrase, SetUp,
    TargetChoice,
};
use countersign_base::{Code, Error, Job, Result, files};
use countersign_connectors::Secret;
use countersign_import_dbt::{WarehouseOffer, find_projects, target_path};

use crate::{
    Host,
    config::{self, Bi, Config, ConfigFile, Entry},
    connections::{self, Vault},
    host::blocking,
    production,
    workspace::{Workspace, existing_folder},
};

pub(crate) fn discover(host: &Host, folder: &Path) -> Result<Discovery> {
    let root = existing_folder(&from_home(folder))?;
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

/// No shell has read a path that was typed into the window.
pub(crate) fn from_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

fn offer(host: &Host, root: &Path, project: &Path) -> FoundProject {
    let relative = Some(files::relative(project, root)).filter(|path| !path.is_empty());
    // Nothing is run yet, so the folder need not be trusted.
    let toolbox = connections::toolbox(host, Some(root), &[project, root]);
    let (offers, remark) = match production::offers(host, project, None) {
        Ok(offers) if offers.is_empty() => {
            (offers, Some("No profiles.yml has this project's profile.".to_owned()))
        }
        Ok(offers) => (offers, None),
        Err(error) => (Vec::new(), Some(format!("{} {}", error.message, error.hint))),
    };
    let targets = production::choices(&offers).into_iter().zip(offers);
    FoundProject {
        path: relative.unwrap_or_else(|| ".".to_owned()),
        has_manifest: target_path(project).join("manifest.json").exists(),
        dbt_program: toolbox.dbt().map(|program| program.display().to_string()),
        targets: targets.map(|(choice, offer)| found_target(root, choice, offer)).collect(),
        remark,
    }
}

fn found_target(root: &Path, choice: TargetChoice, offer: WarehouseOffer) -> FoundTarget {
    let mut found = FoundTarget {
        choice,
        warehouse: None,
        to_connect: None,
        needs_password: false,
        remark: None,
    };
    let WarehouseOffer { adapter: kind, url, path, settings, .. } = offer;
    if matches!(kind.as_str(), "postgres" | "duckdb") && (url.is_some() || path.is_some()) {
        let password_env = offer.password_env.filter(|name| std::env::var_os(name).is_some());
        found.needs_password = offer.needs_password && password_env.is_none();
        let path =
            path.map(|file| files::relative(&dunce::canonicalize(&file).unwrap_or(file), root));
        found.warehouse = Some(Connection { kind, url, path, password_env, timeout_seconds: None });
    } else if !settings.is_empty() {
        found.remark = Some(format!(
            "The profile's {kind} target needs a login that can only read. Add one next, in \
             Settings or with `countersign connections add warehouse --kind {kind}`."
        ));
        found.to_connect = Some(ConnectionOffer { kind, settings });
    } else {
        found.remark = Some(format!(
            "Countersign cannot query this profile's {kind} target. You can still browse."
        ));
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
    let chosen = request.production.unwrap_or_default();
    if let Some(project) = &request.project {
        let offers = production::offers(host, &root.join(project), None).unwrap_or_default();
        production::ensure_named(&offers, &chosen)?;
    }
    host.trust(&root)?;
    if let Some(program) = &request.dbt_program {
        connections::choose_dbt(host, &root, program)?;
    }
    let mut file = ConfigFile::open(&root)?;
    if let Some(project) = &request.project {
        file.set_dbt("project", project);
    }
    if let Some(connection) = &request.warehouse {
        add_warehouse(host, &root, &mut file, connection, request.password, job).await?;
    }
    if let Some(country) = &request.country {
        crate::calendar::set_country(&mut file, Some(country))?;
    }
    let known = Config::read(&root).unwrap_or_default().bi;
    add_bi(&mut file, &known, &bi_to_watch(&root, &request.bi).await?)?;
    let is_new = !root.join(config::FILE).exists();
    file.save()?;
    let workspace = Workspace::open(host.clone(), &root).await?;
    if request.project.is_some() {
        if let Err(refusal) = workspace.save_production(&chosen) {
            // A file without production in it would be taken for a finished set-up.
            is_new.then(|| std::fs::remove_file(root.join(config::FILE)));
            return Err(refusal);
        }
        // What dbt cannot do yet is no reason to lose the set-up. The missing manifest shows as a problem.
        workspace.find_artifacts(job).await.ok();
    }
    workspace.sync(job).await?;
    Ok(workspace)
}

impl Workspace {
    /// An entry that stays keeps its place and its comment.
    pub async fn choose_bi(&self, chosen: &[String]) -> Result<()> {
        self.ensure_no_reviewer()?;
        let paths = bi_to_watch(&self.root, chosen).await?;
        let (mut file, known) = (ConfigFile::open(&self.root)?, self.config()?.bi);
        for (index, _) in
            known.iter().enumerate().rev().filter(|(_, bi)| !paths.contains(&*bi.path))
        {
            file.remove("bi", index)?;
        }
        add_bi(&mut file, &known, &paths)?;
        file.save()
    }
}

async fn bi_to_watch<'a>(root: &Path, chosen: &'a [String]) -> Result<BTreeSet<&'a str>> {
    let root = root.to_owned();
    let (found, _) = blocking(move || Ok(countersign_import_bi::find(&root, &root))).await?;
    let found: Vec<_> = found.iter().map(|source| source.key.as_str()).collect();
    Ok(paths_to_watch(chosen, &found))
}

fn add_bi(file: &mut ConfigFile, known: &[Bi], paths: &BTreeSet<&str>) -> Result<()> {
    let mut new = paths.iter().filter(|path| known.iter().all(|bi| bi.path != **path));
    new.try_for_each(|path| file.put("bi", None, &BTreeMap::from([("path", path)])))
}

/// A folder whose every BI file was chosen is watched whole, so that new files in it are noticed.
fn paths_to_watch<'a>(chosen: &'a [String], found: &[&str]) -> BTreeSet<&'a str> {
    let is_all_chosen = |folder: &&str| {
        let mut inside = found.iter().filter(|path| Path::new(path).starts_with(folder));
        inside.all(|path| chosen.iter().any(|other| other == path))
    };
    let widest = |path: &'a String| {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        let folder = folders.find(is_all_chosen).filter(|_| found.contains(&path.as_str()));
        folder.unwrap_or(path)
    };
    chosen.iter().map(widest).collect()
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
    let warehouse = connections::connect(host, root, &entry, password.clone(), job).await?;
    job.unless_cancelled(warehouse.query("select 1")).await?;
    let config = Config::read(root).unwrap_or_default();
    let name = config.warehouse().map_or("warehouse", |(name, _)| name);
    if let Some(password) = password.filter(|_| connection.url.is_some()) {
        vault.save(name, &vault.bare(&entry)?, password).await?;
    }
    file.set_dbt("warehouse", name);
    file.set_connection(name, connection)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_watched_whole_unless_a_file_in_it_was_left_out() {
        let found = ["bi/old/a.twb", "bi/old/b.twb", "bi/new/c.twb", "bi2/x/d.tds", "e.twb"];
        let chosen = ["bi/old/a.twb", "bi/new/c.twb", "bi2/x/d.tds", "e.twb", "../shared/f.twb"];
        assert_eq!(
            Vec::from_iter(paths_to_watch(&chosen.map(str::to_owned), &found)),
            ["../shared/f.twb", "bi/new", "bi/old/a.twb", "bi2", "e.twb"]
        );
    }
}
