use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use ts_rs::TS;

/// A SHA-256 in lower-case hex, as `sha256sum` prints it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct Digest(String);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(hex::encode(Sha256::digest(bytes)))
    }

    /// Takes a digest as a person typed or pasted it. A malformed one equals no real digest.
    pub fn typed(text: &str) -> Self {
        Self(text.trim().to_ascii_lowercase().trim_start_matches("sha256:").to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Enough of the digest to tell it apart in a sentence.
    pub fn short(&self) -> &str {
        self.0.get(..12).unwrap_or(&self.0)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
