//! Files in, graph out.

use std::io::{Cursor, Write};

use countersign_base::{Relation, files};
use countersign_graph::{
    Asset, AssetKind, Bounds, Direction, Fragment, Graph, Problem, ProblemKind, Refresh, Tool,
};
use tempfile::TempDir;
use zip::{ZipWriter, write::SimpleFileOptions};

/// Paths with their text.
pub type Files = Vec<(String, String)>;

pub fn file(path: &str, text: impl Into<String>) -> (String, String) {
    (path.to_owned(), text.into())
}

pub fn zipped(entries: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        zip.start_file(name.as_ref(), SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub struct Workspace(pub TempDir);

impl Workspace {
    pub fn with(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Self {
        let workspace = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(path, content)| workspace.write(path.as_ref(), content));
        workspace
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(path);
        files::create_folder(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    /// A source that cannot be read becomes a problem, as it does in a sync.
    pub fn fragments(&self, path: &str) -> Vec<Fragment> {
        let root = self.0.path();
        let countersign_import_bi::Found { sources, mut problems, .. } =
            countersign_import_bi::find(&root.join(path), root);
        let mut fragments = Vec::new();
        for source in sources {
            match source.read() {
                Ok(fragment) => fragments.push(fragment),
                Err(error) => {
                    assert_ne!(error.code, countersign_base::Code::Internal, "{error}");
                    problems.push(Problem::unreadable(source.key, error));
                }
            }
        }
        fragments.push(Fragment { problems, ..Fragment::default() });
        fragments
    }

    pub fn import(&self, path: &str) -> Imported {
        Imported(Graph::build(self.fragments(path), Vec::new()))
    }
}

pub fn import(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Imported {
    Workspace::with(files).import(".")
}

/// A dbt project with one model for each of `relations`.
pub fn dbt_with(relations: &[&str]) -> Fragment {
    let model = |name: &&str| {
        let relation = Relation::new(name.split('.'));
        let id = format!("model.shop.{}", relation.table());
        let model = Asset::new(id, AssetKind::Model, Tool::Dbt, relation.table());
        Asset { relation: Some(relation), ..model }
    };
    Fragment { assets: relations.iter().map(model).collect(), ..Fragment::default() }
}

pub fn import_with_dbt(files: &Files, relations: &[&str]) -> Imported {
    let mut fragments = Workspace::with(files).fragments(".");
    fragments.push(dbt_with(relations));
    Imported(Graph::build(fragments, Vec::new()))
}

pub struct Imported(pub Graph);

impl Imported {
    /// Every warehouse table in order, then a question mark if there is any problem.
    pub fn tables(&self) -> String {
        let relations = self.0.assets().filter_map(|asset| asset.relation.as_ref());
        let mut names = sorted(relations.map(ToString::to_string));
        names.extend(self.0.problems().first().map(|_| "?".to_owned()));
        names.join(" ")
    }

    #[track_caller]
    pub fn asset(&self, name: &str) -> &Asset {
        let mut named = self.0.assets().filter(|asset| asset.name == name);
        let asset = named.next().unwrap_or_else(|| panic!("no asset is named {name}"));
        assert!(named.next().is_none(), "several assets are named {name}");
        asset
    }

    pub fn refresh(&self, name: &str) -> Option<Refresh> {
        self.asset(name).refresh.clone()
    }

    pub fn parents(&self, name: &str) -> Vec<String> {
        sorted(self.0.parents(&self.asset(name).id).iter().map(|parent| parent.name.clone()))
    }

    /// What feeds a column, each as `asset.column`.
    pub fn inputs(&self, name: &str, column: &str) -> Vec<String> {
        let inputs = self.asset(name).column(column).unwrap().inputs.iter();
        sorted(inputs.map(|input| format!("{}.{}", self.0.name(&input.asset), input.column)))
    }

    pub fn blast_radius(&self, name: &str, column: Option<&str>) -> Vec<String> {
        let start = [(&self.asset(name).id, column)];
        let reach = self.0.reach(&start, Direction::Downstream, Bounds::default());
        sorted(reach.assets.into_iter().map(|hit| hit.asset.name))
    }

    /// Asserts that there is one problem, that it says `words`, and that it offers a way out.
    #[track_caller]
    pub fn only_problem(&self, kind: ProblemKind, words: &str) -> &Problem {
        let [problem] = self.0.problems() else { panic!("{:#?}", self.0.problems()) };
        assert_eq!(problem.kind, kind, "{problem:?}");
        assert!(problem.message.contains(words), "{problem:?}");
        assert!(!problem.hint.is_empty() && problem.path.is_some(), "{problem:?}");
        problem
    }
}

fn sorted(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut names: Vec<_> = names.collect();
    names.sort();
    names
}
