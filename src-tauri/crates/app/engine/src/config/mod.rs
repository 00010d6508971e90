//! `countersign.toml`.

mod connections;
mod edit;
mod file;
mod kinds;
mod projects;
#[cfg(test)]
mod reference;

use std::path::{self, Path};

pub use connections::*;
use countersign_connection::Role;
pub(crate) use edit::*;
pub(crate) use file::*;
pub use kinds::*;
pub(crate) use projects::{FIRST_PROJECT, project_name};

/// The kind of each connection of the workspace that holds the folder, and whether it is a warehouse.
/// It opens nothing but the settings, and gives `None` without them.
pub fn connected_kinds(folder: &Path) -> Option<Vec<(String, bool)>> {
    let folder = path::absolute(folder).ok()?;
    let config = Config::read(folder.ancestors().find(|it| it.join(FILE).is_file())?).ok()?;
    let warehouses = Vec::from_iter(config.with_role(Role::Warehouse).map(|(name, _)| name));
    Some(
        config
            .connections
            .iter()
            .map(|(name, it)| (it.kind.clone(), warehouses.contains(&name.as_str())))
            .collect(),
    )
}
