//! Migrations. A released one is never edited: its checksum is stored in every workspace.

use countersign_base::{Code, Error, Result};
use sqlx::{
    AnyConnection, Executor, SqlSafeStr,
    migrate::{MigrateError, Migration, MigrationType, Migrator},
};

use crate::{
    Store,
    failure::{damaged, failed},
};

const MIGRATIONS: &[(&str, &str)] = &[
    ("records and ledger", include_str!("../migrations/0001_records_and_ledger.sql")),
    ("indexed records", include_str!("../migrations/0002_indexed_records.sql")),
];

/// A store that is current, or newer than this release, is only read.
pub(crate) async fn bring_up_to_date(store: &Store) -> Result<()> {
    let found = found_version(store).await?;
    ensure_known(found)?;
    if found == MIGRATIONS.len() as i64 {
        return Ok(());
    }
    // Another process may be doing the same work, and can get ahead of this one once at each step.
    for _ in 0..=MIGRATIONS.len() {
        if migrate(store).await.is_ok() {
            return Ok(());
        }
    }
    migrate(store).await
}

/// Zero for a database that holds no store.
pub(crate) async fn found_version(store: &Store) -> Result<i64> {
    let tables = match store.is_sqlite {
        true => "select name from sqlite_master where name = '_sqlx_migrations'",
        false => {
            "select tablename::text from pg_tables
             where schemaname = 'countersign' and tablename = '_sqlx_migrations'"
        }
    };
    let mut session = store.pool.acquire().await.map_err(failed)?;
    match session.fetch_optional(tables).await.map_err(failed)? {
        Some(_) => version(&mut session).await,
        None => Ok(0),
    }
}

pub(crate) async fn version(session: &mut AnyConnection) -> Result<i64> {
    let newest = sqlx::query_scalar("select coalesce(max(version), 0) from _sqlx_migrations");
    newest.fetch_one(session).await.map_err(failed)
}

pub(crate) fn ensure_known(version: i64) -> Result<()> {
    if version <= MIGRATIONS.len() as i64 {
        return Ok(());
    }
    Err(Error::new(
        Code::StoreTooNew,
        "A newer Countersign wrote this store.",
        "Update Countersign. The store has not been touched.",
    ))
}

async fn migrate(store: &Store) -> Result<()> {
    // Looked for first, because even `if not exists` takes the right to create schemas.
    let schema = "select 1 from pg_namespace where nspname = 'countersign'";
    if !store.is_sqlite && store.pool.fetch_optional(schema).await.map_err(failed)?.is_none() {
        store.pool.execute("create schema countersign").await.map_err(failed)?;
    }
    let migration = |(version, &(name, sql)): (i64, &(&'static str, &'static str))| {
        Migration::new(version, name.into(), MigrationType::Simple, sql.into_sql_str(), false)
    };
    let migrator = Migrator::with_migrations((1..).zip(MIGRATIONS).map(migration).collect());
    migrator.run(&store.pool).await.map_err(|error| match error {
        MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _) => failed(error),
        error => damaged(error),
    })
}
