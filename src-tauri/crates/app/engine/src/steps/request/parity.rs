//! Compares tables between two connections, and keeps the outcomes without their keys.

use countersign_api::CompareTable;
use countersign_base::{Code, Error, Job, Relation, Result};
use countersign_connection::Role;
use countersign_graph::Asset;
use countersign_migration::{Likeness, Move, Parity, Sides};
use countersign_privacy::masking::is_marked;
use countersign_repair::VerifiedCheck;
use countersign_store::Batch;
use countersign_warehouses::Warehouse;

use super::Requests;
use crate::{parts::locks::Lock, records::PARITIES};

const COMPARISONS_KEPT: usize = 5;

pub struct Ends {
    /// The connections, as the workspace spells them.
    pub names: [String; 2],
    pub from: Box<dyn Warehouse>,
    pub to: Box<dyn Warehouse>,
}

impl Ends {
    pub fn sides<'a>(&'a self, job: &'a Job) -> Sides<'a> {
        Sides { from: &*self.from, to: &*self.to, job }
    }
}

pub fn parity_key(migration: &str, table: &Move) -> String {
    format!("{migration} {}", table.asset)
}

impl Requests {
    pub async fn compare_table(&self, request: CompareTable, job: &Job) -> Result<Parity> {
        let (ends, graph) = (
            self.ends(request.from.as_deref(), &request.to, job).await?,
            self.catalog.graph(job).await?,
        );
        let dotted = |name: &str| Relation::new(name.trim().split('.'));
        let asset = match graph.resolve_table(&request.table) {
            Err(error) if error.code == Code::NotFound => None,
            asset => Some(asset?),
        };
        let table =
            asset.and_then(|it| it.relation.clone()).unwrap_or_else(|| dotted(&request.table));
        let (sides, is_declared) = (ends.sides(job), request.key.is_empty());
        let found = sides
            .locate(asset, table, request.to_table.as_deref().map(dotted), request.key)
            .await?;
        ensure_apart(&ends, std::slice::from_ref(&found))?;
        let parity = sides.compare(&found, self.env.now()).await?;
        Ok(self.fit_to_quote(parity, asset, is_declared.then_some(&found.key)))
    }

    /// Keys are raw values, so an agent is told only those of a declared key that is not sensitive.
    pub fn fit_to_quote(
        &self,
        mut parity: Parity,
        asset: Option<&Asset>,
        declared: Option<&Vec<String>>,
    ) -> Parity {
        let is_harmless = declared.is_some_and(|key| !key.iter().any(|it| is_marked(asset, it)));
        if self.env.host.agent.is_some() && !is_harmless {
            parity.keys.clear();
        }
        parity
    }

    pub async fn look_for_parity(
        &self,
        lock: &Lock,
        migration: &str,
        connections: [&str; 2],
        moves: &[Move],
        job: &Job,
    ) -> Result<Vec<VerifiedCheck>> {
        let found = self.compare_all(lock, migration, connections, moves, job).await?;
        Ok(moves.iter().zip(found).map(|(table, parity)| check_of(table, &parity)).collect())
    }

    pub async fn compare_all(
        &self,
        _: &Lock,
        migration: &str,
        [from, to]: [&str; 2],
        moves: &[Move],
        job: &Job,
    ) -> Result<Vec<Parity>> {
        let (ends, quiet, mut found) =
            (self.ends(Some(from), to, job).await?, job.quiet(), Vec::new());
        ensure_apart(&ends, moves)?;
        for (step, table) in moves.iter().enumerate() {
            job.report_step(format!("Comparing {}", table.name), step, moves.len());
            let parity = ends.sides(&quiet).compare(table, self.env.now()).await?;
            let key = parity_key(migration, table);
            let (mut kept, mut batch) =
                (self.store.get_or_default(&PARITIES, &key).await?, Batch::default());
            kept.insert(0, Parity { keys: Vec::new(), ..parity.clone() });
            kept.truncate(COMPARISONS_KEPT);
            batch.put(&PARITIES, &key, &kept)?;
            self.store.commit(batch).await?;
            found.push(parity);
        }
        Ok(found)
    }

    pub async fn ends(&self, from: Option<&str>, to: &str, job: &Job) -> Result<Ends> {
        let config = self.env.config()?;
        let named = |name: &str| match config.connection(name)? {
            (name, entry) if entry.role() == Some(Role::Warehouse) => Ok(name.to_owned()),
            (name, _) => {
                let hint =
                    "Add the other warehouse in Settings, or with `countersign connections add`.";
                Err(Error::new(Code::BadInput, format!("{name} is no warehouse."), hint))
            }
        };
        let names = [from.map_or_else(|| self.connections.warehouse_name(), named)?, named(to)?];
        let (from, to) = (
            self.connections.warehouse_named(&names[0], job).await?,
            self.connections.warehouse_named(&names[1], job).await?,
        );
        Ok(Ends { names, from, to })
    }
}

pub fn check_of(table: &Move, parity: &Parity) -> VerifiedCheck {
    let label = format!("{} is the same on both sides", table.name);
    VerifiedCheck::new(label, parity.verdict == Likeness::Same, &parity.summary)
}

/// A table always matches itself.
pub fn ensure_apart(ends: &Ends, moves: &[Move]) -> Result<()> {
    match moves.iter().find(|it| ends.names[0] == ends.names[1] && it.from.may_equal(&it.to)) {
        Some(table) => {
            let message = format!("{} would be compared with itself.", table.name);
            Err(Error::new(Code::BadInput, message, "Name another connection, or another schema."))
        }
        None => Ok(()),
    }
}
