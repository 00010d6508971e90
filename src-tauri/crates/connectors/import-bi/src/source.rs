use std::{path::PathBuf, thread};

use countersign_base::{Code, Error, Result};
use countersign_graph::{Fragment, Tool};

use crate::{
    draft::Draft,
    limits,
    powerbi::{self, project::Project},
    superset, tableau, unread,
};

/// The parsers recurse as deep as the limits allow, which must not depend on the caller's stack.
pub(crate) const STACK_BYTES: usize = 12 << 20;

/// One workbook, data source, semantic model, report or export bundle.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BiSource {
    /// Its path relative to the workspace, with forward slashes. It is part of its assets' ids.
    pub key: String,
    pub tool: Tool,
    /// Every file that [`Self::read`] depends on.
    pub files: Vec<PathBuf>,
    pub(crate) layout: Layout,
    pub(crate) workspace: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Layout {
    Tableau(PathBuf),
    Flow(PathBuf),
    /// With the shared data sources that it may refer to.
    Paginated(PathBuf, Vec<PathBuf>),
    PowerBi(Project),
    SupersetFolder(Vec<PathBuf>),
    SupersetZip(PathBuf),
}

impl BiSource {
    /// Blocks while it reads. An error means that nothing could be read; whatever is partly
    /// readable comes back with problems.
    pub fn read(&self) -> Result<Fragment> {
        thread::scope(|scope| {
            let reader = thread::Builder::new().stack_size(STACK_BYTES);
            let reader = reader.spawn_scoped(scope, || self.import()).map_err(Error::internal)?;
            reader.join().map_err(|_| Error::internal(format!("reading {} failed", self.key)))?
        })
        .map_err(|error| {
            match self.files.iter().any(|it| unread::is_left_in_git_lfs(it)) {
                true => Error::new(
                    Code::Unreadable,
                    format!("{} is a pointer of Git LFS, without its content.", self.key),
                    "Run `git lfs pull`.",
                ),
                false => error,
            }
        })
    }

    fn import(&self) -> Result<Fragment> {
        if self.files.len() > limits::ENTRIES {
            return Err(limits::too_many_entries(&self.key));
        }
        let mut draft = Draft::new(self.tool, &self.key);
        match &self.layout {
            Layout::Tableau(path) => tableau::import(&mut draft, path)?,
            Layout::Flow(path) => tableau::flow::import(&mut draft, path)?,
            Layout::Paginated(path, shared) => {
                powerbi::paginated::import(&mut draft, path, shared)?
            }
            Layout::PowerBi(project) => powerbi::import(&mut draft, project, &self.workspace)?,
            Layout::SupersetFolder(files) => {
                superset::import_folder(&mut draft, files, &self.workspace)?
            }
            Layout::SupersetZip(path) => superset::import_zip(&mut draft, path, &self.key)?,
        }
        draft.ensure_fits()?;
        Ok(draft.finish())
    }
}
