//! Moves between warehouses, and the parity of their tables.

use std::collections::BTreeMap;

use countersign_api::{
    CheckParity, CompareTable, MigrationView, MoveView, Nothing, PlanMigration, SourceView,
    WaveView,
};
use countersign_base::Result;
use countersign_migration::{DifferingKey, Parity};

use super::{
    Context,
    proposals::{Heading, heading},
};
use crate::shapes::{Node, arguments, is_or_any, replies, word};

const KEYS_LISTED: usize = 100;

arguments! {
    pub struct MigrationFilter {
        migration_id: Option<String>,
    }

    pub struct NewMigration {
        /// A connection. The default is the workspace's warehouse.
        from: Option<String>,
        to: String,
        /// Tables or dashboards, each with all that feeds it. The default is every table.
        #[serde(default)]
        asset_ids: Vec<String>,
        /// Schemas that get another name, by their present one.
        #[serde(default)]
        schemas: BTreeMap<String, String>,
    }

    pub struct WaveName {
        migration_id: String,
        /// From 1. The default is every wave that has been proposed.
        wave: Option<usize>,
    }

    pub struct TablePair {
        /// A connection. The default is the workspace's warehouse.
        from: Option<String>,
        to: String,
        /// An asset, or a dotted name in the warehouse.
        table: String,
        to_table: Option<String>,
        /// The default is a key that dbt or the warehouse declares.
        #[serde(default)]
        key: Vec<String>,
    }
}

replies! {
    pub struct Migrations {
        migrations: Vec<Migration>,
    }

    pub struct Migration {
        migration_id: String,
        from: String,
        to: String,
        waves: Vec<Wave>,
        bi_sources: Vec<BiSource>,
        caveats: Vec<String>,
    }

    struct Wave {
        number: usize,
        is_done: bool,
        proposal: Option<Heading>,
        tables: Vec<Table>,
    }

    struct Table {
        asset_id: String,
        to: String,
        /// Null until it has been compared.
        parity: Option<TableParity>,
    }

    pub struct TableParity {
        /// same, different, missing or unknown.
        verdict: String,
        summary: String,
        checked_at: i64,
        checks: Vec<String>,
        differing: usize,
        /// The first 100, and only from the comparison that has just run. There are none for a key
        /// that the caller chose, or that may be sensitive.
        keys: Vec<Key>,
    }

    struct Key {
        key: Vec<Option<String>>,
        /// changed, missing or surplus.
        kind: String,
        columns: Vec<String>,
    }

    struct BiSource {
        #[serde(flatten)]
        asset: Node,
        is_cleared: bool,
        waits_for: Vec<String>,
        proposal: Option<Heading>,
    }
}

fn parity(found: Parity) -> TableParity {
    let key = |DifferingKey { key, kind, columns }| Key { key, kind: word(kind), columns };
    TableParity {
        verdict: word(found.verdict),
        summary: found.summary,
        checked_at: found.at.as_millisecond(),
        checks: found.checks.iter().map(|it| format!("{}: {}", it.label, it.detail)).collect(),
        differing: found.differing,
        keys: found.keys.into_iter().take(KEYS_LISTED).map(key).collect(),
    }
}

fn migration(
    MigrationView { id, from, to, waves, sources, caveats, .. }: MigrationView,
) -> Migration {
    let table = |MoveView { table, checks }| Table {
        asset_id: table.asset.to_string(),
        to: table.to.to_string(),
        parity: checks.into_iter().next().map(parity),
    };
    let wave = |WaveView { number, is_done, proposal, tables }| Wave {
        number,
        is_done,
        proposal: proposal.map(heading),
        tables: tables.into_iter().map(table).collect(),
    };
    let source = |SourceView { asset, is_cleared, waits_for, proposal }| BiSource {
        asset: (&asset).into(),
        is_cleared,
        waits_for,
        proposal: proposal.map(heading),
    };
    let (waves, bi_sources) =
        (waves.into_iter().map(wave).collect(), sources.into_iter().map(source).collect());
    Migration { migration_id: id, from, to, waves, bi_sources, caveats }
}

pub async fn get_migrations(context: &Context<'_>, filter: MigrationFilter) -> Result<Migrations> {
    let mut all = context.client.migrations(Nothing {}, context.job).await?;
    all.retain(|it| is_or_any(&filter.migration_id, &it.id));
    Ok(Migrations { migrations: all.into_iter().map(migration).collect() })
}

pub async fn plan_migration(context: &Context<'_>, new: NewMigration) -> Result<Migration> {
    let NewMigration { from, to, asset_ids: assets, schemas } = new;
    context
        .client
        .plan_migration(PlanMigration { from, to, assets, schemas }, context.job)
        .await
        .map(migration)
}

pub async fn check_parity(context: &Context<'_>, name: WaveName) -> Result<Migration> {
    let request = CheckParity { migration: name.migration_id, wave: name.wave };
    context.client.check_parity(request, context.job).await.map(migration)
}

pub async fn compare_table(context: &Context<'_>, pair: TablePair) -> Result<TableParity> {
    let TablePair { from, to, table, to_table, key } = pair;
    context
        .client
        .compare_table(CompareTable { from, to, table, to_table, key }, context.job)
        .await
        .map(parity)
}
