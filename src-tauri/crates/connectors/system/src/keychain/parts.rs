//! Keeps a long secret in several entries of a keychain that takes only short ones.

use countersign_base::{Code, Error, Result};

use super::Keychain;
use crate::Secret;

/// The entry of a secret in parts holds this, which of two sets of entries has them, and their number.
const MARK: &str = "\u{1}parts ";

pub(super) struct InParts<K> {
    pub entries: K,
    /// In units of UTF-16.
    pub longest: usize,
}

/// The accounts that an entry points to. Empty for one that holds its own secret.
fn parts_of(account: &str, entry: Option<&Secret>) -> Vec<String> {
    let index = entry.and_then(|it| it.expose().strip_prefix(MARK)?.split_once(' '));
    let (set, count) =
        index.and_then(|(set, count)| Some((set, count.parse::<u16>().ok()?))).unwrap_or_default();
    (0..count).map(|place| format!("{account} part {set}{place}")).collect()
}

impl<K: Keychain> Keychain for InParts<K> {
    fn get(&self, account: &str) -> Result<Option<Secret>> {
        let entry = self.entries.get(account)?;
        let (parts, mut whole) = (parts_of(account, entry.as_ref()), String::new());
        for part in &parts {
            let lost = || {
                Error::new(
                    Code::KeychainUnavailable,
                    "A part of the secret is gone from the keychain.",
                    "Save it again.",
                )
            };
            whole += self.entries.get(part)?.ok_or_else(lost)?.expose();
        }
        Ok(if parts.is_empty() { entry } else { Some(Secret::new(whole)) })
    }

    /// The old secret stays whole until the new one is.
    fn set(&self, account: &str, secret: &Secret) -> Result<()> {
        let old = parts_of(account, self.entries.get(account)?.as_ref());
        let mut entry = secret.clone();
        if secret.expose().encode_utf16().count() > self.longest {
            let characters = Vec::from_iter(secret.expose().chars());
            // A character takes two units at most.
            let pieces = characters.chunks(self.longest / 2);
            let set = if old.first().is_some_and(|it| it.ends_with("a0")) { "b" } else { "a" };
            entry = Secret::new(format!("{MARK}{set} {}", pieces.len()));
            for (part, piece) in parts_of(account, Some(&entry)).iter().zip(pieces) {
                self.entries.set(part, &Secret::new(String::from_iter(piece)))?;
            }
        }
        self.entries.set(account, &entry)?;
        old.iter().try_for_each(|part| self.entries.delete(part))
    }

    fn delete(&self, account: &str) -> Result<()> {
        let parts = parts_of(account, self.entries.get(account)?.as_ref());
        self.entries.delete(account)?;
        parts.iter().try_for_each(|part| self.entries.delete(part))
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeMap, sync::Mutex};

    use super::*;

    #[derive(Default)]
    struct Small(Mutex<BTreeMap<String, Secret>>);

    impl Keychain for Small {
        fn get(&self, account: &str) -> Result<Option<Secret>> {
            Ok(self.0.lock().unwrap().get(account).cloned())
        }

        fn set(&self, account: &str, secret: &Secret) -> Result<()> {
            assert!(secret.expose().encode_utf16().count() <= 20);
            self.0.lock().unwrap().insert(account.to_owned(), secret.clone());
            Ok(())
        }

        fn delete(&self, account: &str) -> Result<()> {
            self.0.lock().unwrap().remove(account);
            Ok(())
        }
    }

    #[test]
    fn a_long_secret_comes_back_whole_and_leaves_nothing_behind() {
        let keychain = InParts { entries: Small::default(), longest: 20 };
        let entries = || keychain.entries.0.lock().unwrap().len();
        for (text, kept_in) in
            [("🔑".repeat(35), 5), ("k".repeat(21), 4), ("k".repeat(20), 1), ("é".repeat(30), 4)]
        {
            keychain.set("key", &Secret::new(&text)).unwrap();
            assert_eq!(
                (keychain.get("key").unwrap().unwrap().expose(), entries()),
                (&*text, kept_in)
            );
        }
        keychain.delete("key").unwrap();
        assert_eq!(entries(), 0);
    }
}
