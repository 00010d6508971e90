//! Finds the dbt projects, the targets and the BI files in a folder.

use std::path::Path;

use countersign_api::{
    Connection, ConnectionOffer, Discovery, FoundBi, FoundProject, FoundTarget, TargetChoice,
};
use countersign_base::{Result, files};
use countersign_import_dbt::{WarehouseOffer, find_manifests, find_projects, target_path};

use super::production::choices;
use crate::{
    config::FILE,
    folders::{existing_folder, relative},
    host::Host,
    parts::{connections::open::tool_locator, runner::target::offers},
};

pub(crate) fn discover(host: &Host, folder: &Path) -> Result<Discovery> {
    let root = existing_folder(folder)?;
    let sources = countersign_import_bi::find(&root, &root).sources;
    Ok(Discovery {
        path: root.display().to_string(),
        is_workspace: root.join(FILE).exists(),
        projects: find_projects(&root).iter().map(|project| offer(host, &root, project)).collect(),
        manifests: find_manifests(&root).iter().map(|folder| relative(folder, &root)).collect(),
        bi: sources
            .into_iter()
            .map(|source| FoundBi { path: source.key, tool: source.tool })
            .collect(),
    })
}

fn offer(host: &Host, root: &Path, project: &Path) -> FoundProject {
    // Nothing is run yet, so the folder need not be trusted.
    let tools = tool_locator(host, Some(root), &[project, root]);
    let (offers, remark) = match offers(host, project, None) {
        Ok(offers) if offers.is_empty() => {
            (offers, Some("No profiles.yml has this project's profile.".to_owned()))
        }
        Ok(offers) => (offers, None),
        Err(error) => (Vec::new(), Some(format!("{} {}", error.message, error.hint))),
    };
    let targets = choices(&offers).into_iter().zip(offers);
    FoundProject {
        path: relative(project, root),
        has_manifest: target_path(project).join("manifest.json").exists(),
        dbt_program: tools.dbt().map(|program| program.display().to_string()),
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
            "The profile's {kind} target needs a login that can only read. Add one next."
        ));
        found.to_connect = Some(ConnectionOffer { kind, settings });
    } else {
        found.remark = Some(format!(
            "Countersign cannot query this profile's {kind} target. You can still browse."
        ));
    }
    found
}
