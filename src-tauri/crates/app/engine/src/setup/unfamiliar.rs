//! What a workspace would do, for the person who is asked to trust it.

use std::path::Path;

use countersign_api::Unfamiliar;
use countersign_base::Result;

use crate::{
    config::Config,
    parts::connections::open::{describe, postgres_at},
};

/// It reads countersign.toml, and nothing else.
pub(crate) fn unfamiliar(root: &Path) -> Result<Unfamiliar> {
    let config = Config::read(root)?;
    let projects = Config::of_each_project(root)?;
    let project = projects.iter().filter_map(Config::project).map(|folder| {
        let folder: std::path::PathBuf = folder.components().collect();
        format!(
            "Run dbt and git in {}, with that project's macros, hooks and Python.",
            folder.display()
        )
    });
    let store =
        config.store.iter().map(|it| format!("Keep its history in {}.", postgres_at(&it.url)));
    let connections = config.connections.values().map(|entry| {
        let login = entry.password_env.iter().map(|it| format!(", with the variable {it}"));
        format!("Connect to {}{}.", describe(entry), String::from_iter(login))
    });
    let would = project.chain(store).chain(connections).collect();
    Ok(Unfamiliar { path: root.display().to_string(), would })
}
