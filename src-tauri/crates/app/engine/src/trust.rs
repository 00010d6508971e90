//! A workspace's files can make dbt and git run code, and name the servers that get a login. So the
//! window opens none that its user has not trusted on this machine.

use std::path::Path;

use countersign_base::{Code, Error, Result};

use crate::{folders::own_file, host::Host};

const FOLDER: &str = "trusted";

impl Host {
    pub(crate) fn trust(&self, root: &Path) -> Result<()> {
        self.remember(&own_file(root, FOLDER), &true)
    }

    pub(crate) fn trusts(&self, root: &Path) -> bool {
        self.recall(&own_file(root, FOLDER)) == Ok(Some(true))
    }

    pub(crate) fn ensure_may_open(&self, root: &Path) -> Result<()> {
        if !self.asks_for_trust || self.trusts(root) {
            return Ok(());
        }
        let message = format!("{} is not trusted on this machine.", root.display());
        Err(Error::new(Code::Untrusted, message, "Open it, and say whether you trust it."))
    }
}
