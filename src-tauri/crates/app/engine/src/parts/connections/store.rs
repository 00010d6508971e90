//! Logs in to the workspace's store.

use std::path::Path;

use countersign_api::Passphrase;
use countersign_base::{Code, Error, Result};
use countersign_store::Store;
use countersign_system::Secret;
use countersign_warehouses::login_url;

use super::secrets::Vault;
use crate::{
    config::SharedStore,
    folders::{SQLITE_FILE, STATE_FOLDER},
    host::Host,
};

pub(crate) async fn open_store(
    host: &Host,
    root: &Path,
    shared: Option<&SharedStore>,
) -> Result<Store> {
    match shared {
        Some(shared) => {
            Store::connect(log_in(Vault { host, root }, shared, None).await?.url.expose()).await
        }
        None => Store::open(&root.join(STATE_FOLDER).join(SQLITE_FILE)).await,
    }
}

/// A login that has worked. Nothing has been written yet, to the database or the keychain.
pub(crate) struct Login {
    url: Secret,
    pub password: Option<Secret>,
    /// The keychain's account, for a password that was typed.
    save_as: Option<String>,
    pub has_a_store: bool,
}

impl Login {
    /// Makes the store if there is none.
    pub async fn open(self, host: &Host) -> Result<Store> {
        let store = Store::connect(self.url.expose()).await?;
        if let Some((account, password)) = self.save_as.zip(self.password) {
            host.with_keychain(move |keychain| keychain.set(&account, &password)).await?;
        }
        Ok(store)
    }
}

/// One file serves the server, which has the variable, and the laptops, which have a keychain.
async fn log_in(
    vault: Vault<'_>,
    shared: &SharedStore,
    typed: Option<Passphrase>,
) -> Result<Login> {
    let account = format!("store {}", shared.url);
    let attempt = async |password: Option<Secret>, save_as| {
        let url = login_url(&shared.url, password.as_ref())?;
        Ok::<_, Error>(Login {
            has_a_store: Store::exists_at(url.expose()).await?,
            url,
            password,
            save_as,
        })
    };
    if let Some(password) = typed.map(|it| Secret::new(it.0)).filter(|it| !it.expose().is_empty()) {
        return attempt(Some(password), Some(account)).await;
    }
    let given = vault.postgres_password(shared.password_env.as_deref(), &shared.url)?;
    match attempt(given.clone(), None).await {
        Err(refusal) if refusal.code == Code::PasswordNeeded && given.is_none() => {
            match vault.host.with_keychain(move |keychain| keychain.get(&account)).await {
                Ok(Some(saved)) => attempt(Some(saved), None).await,
                _ => Err(refusal),
            }
        }
        outcome => outcome,
    }
}

/// A person has named this address, so the password's variable may go to it.
pub async fn first_log_in(
    vault: Vault<'_>,
    shared: &SharedStore,
    typed: Option<Passphrase>,
) -> Result<Login> {
    login_url(&shared.url, None)?;
    vault.allow(shared.password_env.as_deref(), &shared.url)?;
    log_in(vault, shared, typed).await
}
