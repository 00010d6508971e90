//! `manifest.json`, split into sections whose nodes are parsed one by one, so that a malformed
//! node costs only itself.

mod node;

use std::collections::{BTreeSet, HashMap, HashSet};

use countersign_base::{Code, Error, Result};
use md5::{Digest, Md5};
use serde::Deserialize;
use serde_json::value::RawValue;

pub(crate) use self::node::{Constraint, DependsOn, Node, TestMetadata};
use crate::{
    artifacts::{self, MANIFEST},
    json::{Entries, Loose, Text, Words, or_default, short},
};

const OLDEST_VERSION: u32 = 7;

type Section<'a> = Entries<'a, &'a RawValue>;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct Manifest<'a> {
    #[serde(deserialize_with = "or_default")]
    metadata: Metadata<'a>,
    nodes: Option<Section<'a>>,
    sources: Section<'a>,
    functions: Section<'a>,
    exposures: Section<'a>,
    metrics: Section<'a>,
    semantic_models: Loose<Section<'a>>,
    saved_queries: Section<'a>,
    unit_tests: Section<'a>,
    macros: Entries<'a, Loose<Macro<'a>>>,
    groups: Entries<'a, Loose<Group<'a>>>,
    parent_map: Entries<'a, Words<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Metadata<'a> {
    dbt_schema_version: Text<'a>,
    adapter_type: Text<'a>,
    project_name: Text<'a>,
    project_id: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct Macro<'a> {
    package_name: Text<'a>,
    pub original_file_path: Text<'a>,
    depends_on: Loose<DependsOn<'a>>,
    pub macro_sql: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Group<'a> {
    name: Text<'a>,
    #[serde(deserialize_with = "short")]
    owner: serde_json::Value,
}

impl<'a> Manifest<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let manifest: Self =
            serde_json::from_str(text).map_err(|cause| artifacts::malformed(MANIFEST, &cause))?;
        match manifest.version() {
            Some(version) if version < OLDEST_VERSION => Err(Error::new(
                Code::Unreadable,
                format!(
                    "{MANIFEST} has schema v{version}; the oldest that can be read is v{OLDEST_VERSION}."
                ),
                "Write it again with dbt 1.3 or later.",
            )),
            Some(_) if manifest.nodes.is_some() => Ok(manifest),
            _ => Err(Error::new(
                Code::Unreadable,
                format!("{MANIFEST} is not a dbt manifest."),
                "Run `dbt docs generate`, and use the manifest.json from its target folder.",
            )),
        }
    }

    fn version(&self) -> Option<u32> {
        let (_, tail) = self.metadata.dbt_schema_version.split_once("/manifest/v")?;
        tail.split(['.', '/']).next()?.parse().ok()
    }

    pub fn adapter(&self) -> &str {
        &self.metadata.adapter_type
    }

    /// Every node's id and unparsed body.
    pub fn nodes(&self) -> impl Iterator<Item = (&str, &'a RawValue)> {
        let sections = [
            &self.sources,
            &self.functions,
            &*self.semantic_models,
            &self.metrics,
            &self.saved_queries,
            &self.exposures,
            &self.unit_tests,
        ];
        let entries = self.nodes.iter().chain(sections).flat_map(|section| &section.0);
        entries.map(|(id, body)| (&**id, *body))
    }

    /// Manifests before v10 give only the MD5 of the project's name.
    fn root_package(&self) -> Option<&str> {
        self.metadata.project_name.get().or_else(|| {
            let packages: BTreeSet<_> =
                self.nodes().filter_map(|(id, _)| id.split('.').nth(1)).collect();
            let macros = self.macros.0.iter().map(|(_, body)| &*body.package_name);
            let is_root = |name: &&str| hex::encode(Md5::digest(name)) == *self.metadata.project_id;
            packages.into_iter().chain(macros).find(is_root)
        })
    }

    pub fn index(&self) -> Index<'_> {
        Index {
            root_package: self.root_package(),
            parents: self.parent_map.0.iter().map(|(id, parents)| (&**id, parents)).collect(),
            macros: self.macros.0.iter().map(|(id, body)| (&**id, &**body)).collect(),
            groups: self.groups.0.iter().map(|(_, group)| (&*group.name, &group.owner)).collect(),
        }
    }
}

/// What one node needs to know about the rest of the manifest.
pub(crate) struct Index<'a> {
    root_package: Option<&'a str>,
    pub parents: HashMap<&'a str, &'a Words<'a>>,
    macros: HashMap<&'a str, &'a Macro<'a>>,
    groups: HashMap<&'a str, &'a serde_json::Value>,
}

impl Index<'_> {
    pub fn is_root(&self, package: &str) -> bool {
        self.root_package.is_none_or(|root| root == package)
    }

    pub fn group_owner(&self, group: &str) -> Option<&serde_json::Value> {
        self.groups.get(group).copied()
    }

    /// The root project's macros among `called` and all that those call in turn.
    pub fn own_macros(&self, called: &Words<'_>) -> Vec<&Macro<'_>> {
        let mut waiting: Vec<&str> = called.iter().collect();
        let (mut seen, mut own) = (HashSet::new(), Vec::new());
        while let Some(id) = waiting.pop() {
            let Some(body) = self.macros.get(id).filter(|_| seen.insert(id)) else { continue };
            if self.root_package == Some(&*body.package_name) {
                own.push(*body);
            }
            waiting.extend(body.depends_on.macros.iter());
        }
        own
    }
}
