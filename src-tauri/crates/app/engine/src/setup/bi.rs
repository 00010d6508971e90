//! Which BI files a workspace reads.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use countersign_base::{Code, Error, Result};

use super::Setup;
use crate::{
    config::{Bi, ConfigFile},
    folders::from_home,
    host::blocking,
};

impl Setup {
    /// An entry that stays keeps its place and its comment.
    pub async fn choose_bi(&self, chosen: &[String]) -> Result<()> {
        self.env.ensure_no_reviewer()?;
        let (mut file, known) = (ConfigFile::open(&self.env.root)?, self.env.config()?.bi);
        let typed = |path: &String| from_home(Path::new(path)).display().to_string();
        let chosen = Vec::from_iter(chosen.iter().map(typed));
        let paths = bi_to_watch(&self.env.root, &chosen, &known).await?;
        for (index, _) in
            known.iter().enumerate().rev().filter(|(_, bi)| !paths.contains(&*bi.path))
        {
            file.remove("bi", index)?;
        }
        add_bi(&mut file, &known, &paths)?;
        file.save()
    }
}

/// An entry that is `known` may be on a drive that is away today.
pub async fn bi_to_watch<'a>(
    root: &Path,
    chosen: &'a [String],
    known: &[Bi],
) -> Result<BTreeSet<&'a str>> {
    let is_missing = |path: &&String| {
        known.iter().all(|bi| bi.path != **path) && !root.join(path.replace('\\', "/")).exists()
    };
    if let Some(path) = chosen.iter().find(is_missing) {
        return Err(Error::new(
            Code::NotFound,
            format!("There is no file or folder at {path}."),
            "Check its spelling.",
        ));
    }
    let root = root.to_owned();
    let found = blocking(move || Ok(countersign_import_bi::find(&root, &root).sources)).await?;
    let found: Vec<_> = found.iter().map(|source| source.key.as_str()).collect();
    Ok(paths_to_watch(chosen, &found))
}

pub fn add_bi(file: &mut ConfigFile, known: &[Bi], paths: &BTreeSet<&str>) -> Result<()> {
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
