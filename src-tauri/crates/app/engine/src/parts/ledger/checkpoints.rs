//! This machine's checkpoint of a workspace's ledger. It is in the data folder, since whoever can
//! write the store must not be able to say what was signed.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use countersign_base::{Digest, Error, Result, files};
use countersign_ledger::{Checkpoint, History};

use crate::{folders::own_file, host::Host};

/// Another release may add the entries up differently, so it makes its own.
const FILE: &str = concat!("checkpoint-", env!("CARGO_PKG_VERSION"), ".json");

pub struct Checkpoints(PathBuf);

impl Checkpoints {
    pub fn of(host: &Host, root: &Path) -> Self {
        Self(host.data_dir.join(own_file(root, "checkpoints")).with_extension(""))
    }

    pub fn load(&self) -> Option<History> {
        self.read().map(|checkpoint| self.resume(checkpoint))
    }

    /// Gives the same history, with its proposals left on disk.
    pub fn save(&self, history: &History) -> Result<History> {
        let ((checkpoint, pages), previous) = (history.checkpoint()?, self.read());
        files::create_folder(&self.0.join("pages"))?;
        for page in pages {
            let file = self.page(&Digest::of(&page));
            if fs::read_to_string(&file).ok().as_ref() != Some(&page) {
                fs::write(&file, page).map_err(|error| Error::io("write", &file, &error))?;
            }
        }
        files::write(
            &self.0.join(FILE),
            serde_json::to_vec(&checkpoint).map_err(Error::internal)?,
        )?;
        // Another process may still be reading from the previous one.
        let needed = previous.iter().chain([&checkpoint]).flat_map(Checkpoint::pages);
        let needed: HashSet<_> = needed.map(|digest| self.page(digest)).collect();
        let saved = fs::read_dir(self.0.join("pages")).into_iter().flatten().flatten();
        for file in saved.map(|it| it.path()).filter(|it| !needed.contains(it)) {
            fs::remove_file(file).ok();
        }
        Ok(self.resume(checkpoint))
    }

    /// Once a replay has found the ledger broken, every command must find it so.
    pub fn forget(&self) {
        fs::remove_file(self.0.join(FILE)).ok();
    }

    fn read(&self) -> Option<Checkpoint> {
        serde_json::from_slice(&fs::read(self.0.join(FILE)).ok()?).ok()
    }

    fn resume(&self, checkpoint: Checkpoint) -> History {
        let folder = Self(self.0.clone());
        History::resume(
            checkpoint,
            Arc::new(move |digest| fs::read_to_string(folder.page(digest)).ok()),
        )
    }

    fn page(&self, digest: &Digest) -> PathBuf {
        self.0.join("pages").join(digest.as_str())
    }
}
