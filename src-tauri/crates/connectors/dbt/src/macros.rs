//! The macros that a project's models call.

use std::collections::{BTreeMap, BTreeSet};

use countersign_base::{Error, Result, files};
use serde::Deserialize;

use super::{Dbt, results::LARGEST_ARTIFACT};

#[derive(Deserialize)]
struct Manifest {
    metadata: Metadata,
    nodes: BTreeMap<String, Node>,
}

#[derive(Deserialize)]
struct Metadata {
    project_name: Option<String>,
    adapter_type: Option<String>,
}

#[derive(Deserialize)]
struct Node {
    #[serde(default)]
    depends_on: DependsOn,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DependsOn {
    macros: Vec<String>,
}

impl Dbt {
    /// The project's own and its packages', in each way that a model can spell them. Those that
    /// come with dbt are left out.
    pub fn macros_in_use(&self) -> Result<BTreeSet<String>> {
        let text =
            files::read_text(&self.artifacts_folder()?.join("manifest.json"), LARGEST_ARTIFACT)?;
        let Manifest { metadata, nodes } = serde_json::from_str(&text).map_err(Error::internal)?;
        let (own, adapter) = (metadata.project_name, metadata.adapter_type.unwrap_or_default());
        let of_own_models = format!("model.{}.", own.as_deref().unwrap_or_default());
        let models = nodes.iter().filter(|(id, _)| id.starts_with(&of_own_models));
        let mut names = BTreeSet::new();
        for id in models.flat_map(|(_, model)| &model.depends_on.macros) {
            let Some((package, name)) = id.trim_start_matches("macro.").split_once('.') else {
                continue;
            };
            if package != "dbt" && package != format!("dbt_{adapter}") {
                names.insert(format!("{package}.{name}"));
                names.extend((own.as_deref() == Some(package)).then(|| name.to_owned()));
            }
        }
        Ok(names)
    }
}
