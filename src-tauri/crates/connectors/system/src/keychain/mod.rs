//! Secrets in the operating system's keychain. There is no other place for them.

mod parts;

use countersign_base::{Code, Error, Result};
use keyring::Entry;

use self::parts::InParts;
use crate::Secret;

const SERVICE: &str = "countersign";

/// Every call blocks, for as long as the system waits for the user to unlock the keychain.
pub trait Keychain: Send + Sync {
    fn get(&self, account: &str) -> Result<Option<Secret>>;

    fn set(&self, account: &str, secret: &Secret) -> Result<()>;

    /// Deleting what is not there succeeds.
    fn delete(&self, account: &str) -> Result<()>;
}

/// Keychain on macOS, Credential Manager on Windows, and the Secret Service elsewhere.
#[derive(Debug, Clone, Copy, Default)]
pub struct OsKeychain;

impl OsKeychain {
    /// Windows keeps 2,560 bytes of UTF-16 in an entry, and an RSA key has more.
    const ENTRIES: &dyn Keychain =
        if cfg!(windows) { &InParts { entries: Entries, longest: 1280 } } else { &Entries };
}

impl Keychain for OsKeychain {
    fn get(&self, account: &str) -> Result<Option<Secret>> {
        Self::ENTRIES.get(account)
    }

    fn set(&self, account: &str, secret: &Secret) -> Result<()> {
        Self::ENTRIES.set(account, secret)
    }

    fn delete(&self, account: &str) -> Result<()> {
        Self::ENTRIES.delete(account)
    }
}

struct Entries;

impl Keychain for Entries {
    fn get(&self, account: &str) -> Result<Option<Secret>> {
        match entry(account)?.get_password() {
            Ok(text) => Ok(Some(Secret::new(text))),
            Err(keyring::Error::NoEntry) => Ok(None),
            Err(error) => Err(refusal("read from", &error)),
        }
    }

    fn set(&self, account: &str, secret: &Secret) -> Result<()> {
        entry(account)?.set_password(secret.expose()).map_err(|error| refusal("write to", &error))
    }

    fn delete(&self, account: &str) -> Result<()> {
        match entry(account)?.delete_credential() {
            Ok(()) | Err(keyring::Error::NoEntry) => Ok(()),
            Err(error) => Err(refusal("delete from", &error)),
        }
    }
}

fn entry(account: &str) -> Result<Entry> {
    // `Entry::new` would only say that there is no store. The status says why.
    if let Err(cause) = Entry::store_status() {
        return Err(Error::new(
            Code::KeychainUnavailable,
            format!("No keychain is available: {cause}."),
            "Start a keychain (on Linux, a Secret Service such as GNOME Keyring or KWallet), then \
             start Countersign again.",
        ));
    }
    Entry::new(SERVICE, account).map_err(|error| refusal("open", &error))
}

fn refusal(verb: &str, error: &keyring::Error) -> Error {
    let (code, hint) = match error {
        keyring::Error::TooLong(..) | keyring::Error::Invalid(..) => {
            (Code::BadInput, "Use a name and a secret that are neither empty nor very long.")
        }
        keyring::Error::NoStorageAccess(_) | keyring::Error::PlatformFailure(_) => (
            Code::KeychainUnavailable,
            "Unlock the keychain, or create a default one, and allow Countersign to use it.",
        ),
        _ => (
            Code::KeychainUnavailable,
            "Look at the \"countersign\" entries in your keychain manager, and repair this one.",
        ),
    };
    Error::new(code, format!("Could not {verb} the keychain: {error}."), hint)
}
