//! From a workspace's settings to its warehouse and its dbt.

use std::time::Duration;

use countersign_api::Connection;
use countersign_base::{Code, Error, Job, Result};
use countersign_connectors::{
    Secret,
    dbt::{Dbt, Toolbox},
    warehouse::{DuckDb, Postgres, Warehouse},
};

use super::secrets::{Vault, postgres_account, unset_variable};
use crate::{Host, config::Config, workspace::Workspace};

const DEFAULT_TIMEOUT_SECONDS: u64 = 300;

impl Workspace {
    pub async fn warehouse(&self, job: &Job) -> Result<Box<dyn Warehouse>> {
        let config = self.config()?;
        connect(&self.host, &self.root, &config.warehouse()?.1, None, job).await
    }

    pub async fn dbt(&self, job: &Job) -> Result<Dbt> {
        let config = self.config()?;
        let project = project_of(&config)?;
        let toolbox = Toolbox::new(&self.host.data_dir);
        let program = match config.warehouse().is_ok_and(|(_, connection)| is_duckdb(&connection)) {
            true => toolbox.duckdb_pair(job).await?.dbt,
            false => toolbox.dbt().ok_or_else(|| {
                Error::new(
                    Code::DbtMissing,
                    "dbt is not on PATH.",
                    "Install it with your warehouse's adapter, or activate its environment.",
                )
            })?,
        };
        let profiles_dir = config.dbt.profiles_dir.as_deref().map(|folder| config.path(folder));
        Ok(Dbt {
            program,
            project,
            profiles_dir,
            artifacts: config.artifacts(),
            target: config.dbt.target,
        })
    }
}

pub(crate) fn project_of(config: &Config) -> Result<std::path::PathBuf> {
    config.project().ok_or_else(|| {
        Error::new(
            Code::BadConfig,
            "The workspace has no dbt checkout.",
            "Set `project` under [dbt] in countersign.toml.",
        )
    })
}

pub(crate) async fn connect(
    host: &Host,
    root: &std::path::Path,
    connection: &Connection,
    password: Option<Secret>,
    job: &Job,
) -> Result<Box<dyn Warehouse>> {
    let timeout = Duration::from_secs(
        connection.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS).clamp(1, 86_400),
    );
    let needs = |key: &str| {
        let message = format!("The {} connection has no `{key}`.", connection.kind);
        Error::new(Code::BadConfig, message, "Add it. docs/workspace.md has an example.")
    };
    match connection.kind.to_lowercase().as_str() {
        "duckdb" => {
            let file = root
                .join(connection.path.as_ref().ok_or_else(|| needs("path"))?.replace('\\', "/"));
            let program = Toolbox::new(&host.data_dir).duckdb_pair(job).await?.duckdb;
            Ok(Box::new(DuckDb::new(program, file, timeout)))
        }
        "postgres" | "postgresql" => {
            let url = connection.url.as_deref().ok_or_else(|| needs("url"))?;
            let password = match password {
                None => Vault { host, root }
                    .postgres_password(connection.password_env.as_deref(), url)?,
                typed => typed,
            };
            let has_password = password.is_some();
            let refusal =
                match job.unless_cancelled(Postgres::connect(url, password, timeout)).await {
                    Ok(warehouse) => return Ok(Box::new(warehouse)),
                    Err(refusal) => refusal,
                };
            // Only now, so that a server which needs no password needs no keychain either.
            let account = postgres_account(url);
            match host
                .with_keychain(
                    move |keychain| if has_password { Ok(None) } else { keychain.get(&account) },
                )
                .await
            {
                Ok(Some(saved)) => Ok(Box::new(
                    job.unless_cancelled(Postgres::connect(url, Some(saved), timeout)).await?,
                )),
                _ if !has_password && connection.password_env.is_some() => Err(unset_variable()),
                _ => Err(refusal),
            }
        }
        kind => Err(Error::new(
            Code::BadConfig,
            format!("Countersign cannot query a {kind} warehouse."),
            "Use postgres or duckdb.",
        )),
    }
}

fn is_duckdb(connection: &Connection) -> bool {
    connection.kind.eq_ignore_ascii_case("duckdb")
}

/// Names the warehouse without its login.
pub(crate) fn describe(connection: &Connection) -> String {
    if is_duckdb(connection) {
        return format!("DuckDB in {}", connection.path.as_deref().unwrap_or_default());
    }
    postgres_at(connection.url.as_deref().unwrap_or_default())
}

pub(crate) fn postgres_at(url: &str) -> String {
    let url = url::Url::parse(url).ok();
    let host = url.as_ref().and_then(url::Url::host_str);
    format!("PostgreSQL at {}", host.unwrap_or("an invalid address"))
}
