//! Logs in to the workspace's store.

use std::path::Path;

use countersign_api::Passphrase;
use countersign_base::{Code, Result};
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
        Some(shared) => log_in(Vault { host, root }, shared, None).await,
        None => Store::open(&root.join(STATE_FOLDER).join(SQLITE_FILE)).await,
    }
}

/// One file serves the server, which has the variable, and the laptops, which have a keychain.
/// A password that was typed is saved once it has worked.
async fn log_in(
    vault: Vault<'_>,
    shared: &SharedStore,
    typed: Option<Passphrase>,
) -> Result<Store> {
    let (host, url) = (vault.host, &shared.url);
    let account = format!("store {url}");
    if let Some(password) = typed.map(|it| Secret::new(it.0)).filter(|it| !it.expose().is_empty()) {
        let store = Store::connect(login_url(url, Some(&password))?.expose()).await?;
        host.with_keychain(move |keychain| keychain.set(&account, &password)).await?;
        return Ok(store);
    }
    let given = vault.postgres_password(shared.password_env.as_deref(), url)?;
    match Store::connect(login_url(url, given.as_ref())?.expose()).await {
        Err(refusal) if refusal.code == Code::PasswordNeeded && given.is_none() => {
            match host.with_keychain(move |keychain| keychain.get(&account)).await {
                Ok(Some(saved)) => Store::connect(login_url(url, Some(&saved))?.expose()).await,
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
) -> Result<Store> {
    login_url(&shared.url, None)?;
    vault.allow(shared.password_env.as_deref(), &shared.url)?;
    log_in(vault, shared, typed).await
}
