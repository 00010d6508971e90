//! The dbt connector: reads a project's artifacts into a graph fragment, with column lineage.
//!
//! It never runs dbt and never reaches a warehouse. Whatever part of the artifacts cannot be read
//! becomes a problem in the fragment, and the rest loads around it.

mod artifacts;
mod assets;
mod catalog;
mod checkout;
mod env_var;
mod joins;
mod json;
mod manifest;
mod mentions;
mod names;
mod outline;
mod profiles;
mod project;
mod promises;
mod results;
mod semantic;
mod trace;
mod variables;

pub use artifacts::artifact_files;
pub use checkout::{find_manifests, find_projects, target_path};
pub use outline::outline;
pub use profiles::{WarehouseOffer, likely_production, warehouse_offers};
pub use project::Project;
pub use variables::Variables;
