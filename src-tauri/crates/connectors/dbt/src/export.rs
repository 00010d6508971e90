//! A clean copy of the project as a commit has it, whatever the working tree holds.

use std::{fs, ops::Deref, path::Path};

use countersign_base::{Error, Result, files};
use countersign_system::{git::Git, paths, temporary::Temporary};

use super::{
    Dbt, copy,
    layout::{Layout, PROJECT_FILE},
    results::LARGEST_ARTIFACT,
    scratch::PARSE_CACHE,
};

const KEPT_CODE: &str = "project";
const KEPT_ARTIFACTS: &str = "target";

/// dbt, reading the copy. The copy is deleted when this is dropped.
#[derive(Debug)]
pub struct Export {
    dbt: Dbt,
    /// `None` for a project that is not in git, which is copied as it is.
    pub commit: Option<String>,
    folder: Temporary,
}

impl Deref for Export {
    type Target = Dbt;

    fn deref(&self) -> &Dbt {
        &self.dbt
    }
}

impl Dbt {
    /// The working tree as it is.
    pub async fn copy(&self) -> Result<Export> {
        let (dbt, folder) = (self.clone(), Temporary::new()?);
        let copied = tokio::task::spawn_blocking(move || dbt.copy_into(&folder).map(|()| folder));
        let folder = copied.await.map_err(Error::internal)??;
        let dbt = Self { code: Some(folder.project()), ..self.clone() };
        Ok(Export { dbt, commit: None, folder })
    }

    /// What git does not track, such as the installed packages, comes from the working tree.
    pub async fn export(&self, revision: &str) -> Result<Export> {
        let mut export = self.copy().await?;
        let Some(git) = Git::open(&self.project).await? else { return Ok(export) };
        if git.show(revision, PROJECT_FILE).await?.is_none() {
            return Ok(export);
        }
        let commit = git.commit_of(revision).await?;
        let generated = self.generated_folders()?;
        let packages = Layout::of(&self.project).packages();
        for path in git.differing_from(&commit).await? {
            let file = paths::absolute(&self.project.join(&path))?;
            let is_generated = generated.iter().any(|folder| file.starts_with(folder))
                || Path::new(&path).starts_with(&packages);
            if !is_generated && copy::takes(&self.project, &path) && !file.is_dir() {
                export.put(&path, git.show(&commit, &path).await?.as_deref())?;
            }
        }
        export.commit = Some(commit);
        Ok(export)
    }

    /// dbt on the copy that [`Export::keep_in`] has put into `folder`. It writes its artifacts there
    /// too, since a parse cache that names a deleted copy would break the team's own runs.
    pub fn kept_in(&self, folder: &Path) -> Option<Self> {
        let (code, artifacts) = (folder.join(KEPT_CODE), folder.join(KEPT_ARTIFACTS));
        code.is_dir().then(|| Self { code: Some(code), artifacts: Some(artifacts), ..self.clone() })
    }

    /// Takes the manifest and the results over from a copy that was run or compiled.
    pub fn take_artifacts(&self, from: &Path, names: &[&str]) -> Result<()> {
        let to = self.artifacts_folder()?;
        let mut written = names.iter().filter(|name| from.join(name).exists());
        written.try_for_each(|name| {
            files::write(&to.join(name), files::read(&from.join(name), LARGEST_ARTIFACT)?)
        })
    }
}

impl Export {
    /// Writes a file of the copy, or removes it.
    pub fn put(&self, path: &str, content: Option<&[u8]>) -> Result<()> {
        copy::put(&self.folder.project(), path, content)
    }

    /// Copies it into a folder that outlives this process. A copy that is there is whole.
    pub fn keep_in(&self, folder: &Path) -> Result<()> {
        let (unfinished, artifacts) = (folder.join("unfinished"), folder.join(KEPT_ARTIFACTS));
        files::create_folder(&artifacts)?;
        fs::copy(self.artifacts_folder()?.join(PARSE_CACHE), artifacts.join(PARSE_CACHE)).ok();
        copy::project(&self.folder.project(), &unfinished, &[])?;
        let code = folder.join(KEPT_CODE);
        fs::rename(&unfinished, &code).map_err(|error| Error::io("move", &code, &error))
    }
}
