//! A join that meets several rows where it expects one.

use countersign_base::{Result, words};
use countersign_graph::{Asset, AssetId, AssetKind};
use countersign_warehouses::TypeClass;

use super::{Diagnoser, Duplicated, Fault, Found};
use crate::{CauseKind, investigation::code_of};

const FACTS_FOR_EACH_ROW: i64 = 10;

impl<'a> Diagnoser<'_, 'a> {
    /// Looks among what a model joins for the table that multiplies its rows.
    pub(super) async fn fanned_out(
        &mut self,
        model: &'a Asset,
        key: &[String],
        surplus: i64,
    ) -> Result<Found<'a>> {
        let investigation = self.investigation;
        if model.parents.len() < 2 && !code_of(model).tokens.iter().any(|it| it.is("join")) {
            return Ok(None);
        }
        let clean: Vec<_> =
            investigation.key_origins(model, key).into_iter().map(|origin| origin.0).collect();
        let mut joined = Vec::new();
        for parent in investigation.graph.parents(&model.id) {
            joined.extend(investigation.stored(parent, investigation.join_inputs(model, parent)));
        }
        // A key that has just broken is likelier than a table that always had several rows a key.
        joined.sort_by_key(|(table, _)| {
            investigation.signals.iter().all(|signal| signal.asset != table.id)
        });
        for (table, mut columns) in joined {
            let known = investigation
                .keys(table)
                .find(|key| key.iter().all(|c| columns.contains(c)))
                .cloned();
            columns.retain(|name| {
                investigation.column(table, name).is_some_and(|c| !c.class.is_time())
            });
            let matched = investigation.matched_on(model, table);
            let join_key = known.unwrap_or(if matched.is_empty() { columns } else { matched });
            let is_driver = clean.iter().any(|origin| origin.id == table.id) && join_key != key;
            if join_key.is_empty() || is_driver || self.surplus(table, &join_key).await? == 0 {
                continue;
            }
            let summary = summary(model, table, &join_key, Some(surplus));
            let cause =
                self.duplicate_cause(CauseKind::JoinFanout, model, key, surplus, summary).await?;
            return Ok(Some((
                cause,
                Fault::FannedOut { model, dimension: self.entry(table, join_key).await? },
            )));
        }
        Ok(None)
    }

    /// A lookup table may have no known key, and a model that adds rows up hides their copies.
    pub(super) async fn small_dimension(&mut self) -> Result<Found<'a>> {
        let investigation = self.investigation;
        let rows_of = |table: &AssetId| {
            investigation.learned_states.get(table).map_or(0, |learned| learned.latest.rows)
        };
        let has_risen = investigation.flagged_buckets().any(|bucket| bucket.change() > 0.0);
        for model in investigation
            .upstream()
            .into_iter()
            .filter(|model| has_risen && model.parents.len() > 1)
        {
            for table in investigation
                .graph
                .parents(&model.id)
                .into_iter()
                .filter(|table| investigation.keys(table).next().is_none())
            {
                let key = investigation.matched_on(model, table);
                let rows = rows_of(&table.id);
                let is_lookup =
                    model.parents.iter().any(|other| rows_of(other) >= rows * FACTS_FOR_EACH_ROW);
                // A join that also goes by validity dates or a flag expects several versions.
                let picks_a_version = investigation
                    .join_inputs(model, table)
                    .iter()
                    .filter_map(|name| investigation.column(table, name))
                    .any(|column| column.class.is_time() || column.class == TypeClass::Boolean);
                if !key.is_empty()
                    && is_lookup
                    && !picks_a_version
                    && (1..=rows / 3).contains(&self.surplus(table, &key).await?)
                {
                    let surplus = self.surplus_when_rebuilt(model).await?;
                    let cause = self.flagged_cause(
                        CauseKind::JoinFanout,
                        model,
                        surplus,
                        summary(model, table, &key, surplus),
                    );
                    return Ok(Some((
                        cause,
                        Fault::FannedOut { model, dimension: self.entry(table, key).await? },
                    )));
                }
            }
        }
        Ok(None)
    }

    /// Where a dimension's copies enter, so that it gets its own key back too.
    async fn entry(
        &mut self,
        mut table: &'a Asset,
        mut key: Vec<String>,
    ) -> Result<Duplicated<'a>> {
        while table.kind == AssetKind::Model
            && let Some((parent, _)) = self.passed_on_by(table, &key).await?
        {
            (table, key) = parent;
        }
        self.copies(table, key).await
    }

    /// Versions of a row that only ever meet a join are no double delivery. The model may add its
    /// rows up, and so show no duplicate keys of its own.
    pub(super) async fn joined_as_dimension(
        &mut self,
        copies: &Duplicated<'a>,
    ) -> Result<Found<'a>> {
        let investigation = self.investigation;
        let mut open = vec![(copies.table, copies.key.clone())];
        while let Some((table, key)) = open.pop().filter(|_| copies.are_versions) {
            for model in investigation
                .graph
                .children(&table.id)
                .into_iter()
                .filter(|c| c.kind == AssetKind::Model)
            {
                let carried = model.copies_of(&table.id, &key);
                let keeps_the_key = carried
                    .as_ref()
                    .is_some_and(|key| investigation.keys(model).any(|own| own == key));
                if model.parents.len() == 1 || keeps_the_key {
                    open.extend(carried.map(|key| (model, key)));
                } else if key
                    .iter()
                    .all(|column| investigation.join_inputs(model, table).contains(column))
                {
                    let surplus = self.surplus_when_rebuilt(model).await?;
                    let summary = summary(model, table, &key, surplus);
                    let cause = self.flagged_cause(CauseKind::JoinFanout, model, surplus, summary);
                    return Ok(Some((
                        cause,
                        Fault::FannedOut { model, dimension: copies.clone() },
                    )));
                }
            }
        }
        Ok(None)
    }

    pub(super) async fn surplus_when_rebuilt(&self, model: &Asset) -> Result<Option<i64>> {
        let investigation = self.investigation;
        let Some(key) = investigation.keys(model).next() else { return Ok(None) };
        let rebuilt = investigation.full_build(&[], model).await?;
        Ok(Some(investigation.count(&investigation.duplicates_sql(&rebuilt, key)).await?)
            .filter(|rows| *rows > 0))
    }
}

fn summary(model: &Asset, dimension: &Asset, key: &[String], surplus: Option<i64>) -> String {
    format!(
        "{} has more than one row for some {}, so the join in {} counts {} more than once.",
        dimension.name,
        words::list(key),
        model.name,
        surplus.map_or("rows".to_owned(), |rows| words::count(rows, "row")),
    )
}
