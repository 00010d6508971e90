//! Recognises an export bundle by its folders, on disk or inside a zip.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use crate::{
    paths::{extension, is_named},
    texts::Archive,
};

/// In the order of reading: each kind refers to those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Database,
    Dataset,
    Chart,
    Dashboard,
}

const FOLDERS: [(&str, Kind); 4] = [
    ("databases", Kind::Database),
    ("datasets", Kind::Dataset),
    ("charts", Kind::Chart),
    ("dashboards", Kind::Dashboard),
];

/// The bundle's root and the file's kind, if the file lies where a bundle has one.
pub fn place(file: &Path) -> Option<(&Path, Kind)> {
    if !matches!(extension(file).as_str(), "yaml" | "yml") {
        return None;
    }
    let within = |folder: &'_ Path| {
        FOLDERS.iter().find(|(name, _)| is_named(folder, &[name])).map(|(_, kind)| *kind)
    };
    let folder = file.parent()?;
    // Datasets are filed under their database's name, which could be anything.
    let above = folder.parent().filter(|above| within(above) == Some(Kind::Dataset));
    let folder = above.unwrap_or(folder);
    Some((folder.parent()?, within(folder)?))
}

/// The files of each bundle, by its root. A lone `charts` or `dashboards` folder is more likely
/// Helm's or Grafana's, so a bundle also has its metadata file, or datasets and one more kind.
pub fn group(files: &[PathBuf]) -> BTreeMap<PathBuf, Vec<PathBuf>> {
    let mut bundles = BTreeMap::<&Path, (BTreeSet<Kind>, Vec<PathBuf>)>::new();
    for file in files {
        if let Some((root, kind)) = place(file) {
            let (kinds, files) = bundles.entry(root).or_default();
            kinds.insert(kind);
            files.push(file.clone());
        }
    }
    let metadata = files.iter().filter(|file| is_named(file, &["metadata.yaml"]));
    let described: BTreeSet<_> = metadata.filter_map(|file| file.parent()).collect();
    bundles.retain(|root, (kinds, _)| {
        described.contains(root) || (kinds.contains(&Kind::Dataset) && kinds.len() > 1)
    });
    bundles.into_iter().map(|(root, (_, files))| (root.to_owned(), files)).collect()
}

/// Looks at the names in a zip only. One that will not open counts, so that it gets reported.
pub fn may_be_in(zip: &Path) -> bool {
    Archive::open(zip).map_or(true, |archive| {
        !group(&archive.names().map(|(_, name)| name.into()).collect::<Vec<_>>()).is_empty()
    })
}
