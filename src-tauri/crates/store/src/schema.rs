//! Migrations. A released one is never edited: its checksum is stored in every workspace.

use countersign_base::{Code, Error, Result};
use sqlx::{
    AnyPool, SqlSafeStr,
    migrate::{MigrateError, Migration, MigrationType, Migrator},
};

const MIGRATIONS: &[(&str, &str)] =
    &[("records and ledger", include_str!("../migrations/0001_records_and_ledger.sql"))];

pub(crate) async fn migrate(pool: &AnyPool) -> Result<()> {
    let migration = |(version, &(name, sql)): (i64, &(&'static str, &'static str))| {
        Migration::new(version, name.into(), MigrationType::Simple, sql.into_sql_str(), false)
    };
    let migrator = Migrator::with_migrations((1..).zip(MIGRATIONS).map(migration).collect());
    let outcome = match migrator.run(pool).await {
        // SQLite has no migration lock, so another process may have just done the same work.
        Err(MigrateError::Execute(_) | MigrateError::ExecuteMigration(..)) => {
            migrator.run(pool).await
        }
        outcome => outcome,
    };
    outcome.map_err(|error| match error {
        MigrateError::VersionMissing(_) => Error::new(
            Code::StoreTooNew,
            "A newer Countersign wrote this workspace's store.",
            "Update Countersign. The store has not been touched.",
        ),
        error => failed(error),
    })
}

pub(crate) fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::Store,
        format!("Could not use the workspace's store: {cause}."),
        "Check that .countersign can be written and the disk has room. If the store is damaged, \
         restore it from a backup.",
    )
}
