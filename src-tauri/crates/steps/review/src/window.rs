//! The stretch of time on which a large table is compared.

use std::collections::HashMap;

use countersign_base::Result;
use countersign_graph::{Asset, AssetId, Graph};
use countersign_repair::comparing::bracketed;
use countersign_sql::{Dialect, time};
use countersign_warehouses::{ColumnShape, TableShape, Warehouse};
use jiff::{Timestamp, civil::Date, tz::TimeZone};

use crate::{Comparison, Pair, Window};

const LARGE_ROWS: i64 = 5_000_000;
const LARGE_BYTES: i64 = 10 << 30;
const DAYS: i64 = 30;

/// The tables as they are today.
pub(crate) struct Today<'a>(HashMap<&'a AssetId, TableShape>);

impl<'a> Today<'a> {
    pub async fn read(
        warehouse: &dyn Warehouse,
        graph: &'a Graph,
        pairs: &[Pair<'_>],
    ) -> Result<Self> {
        let tables = graph.with_ancestors(pairs.iter().map(|it| &it.either.id));
        let (ids, names): (Vec<_>, Vec<_>) =
            tables.iter().filter_map(|it| Some((&it.id, it.relation.clone()?))).unzip();
        let shapes = ids.into_iter().zip(warehouse.describe(&names).await?);
        Ok(Self(shapes.filter_map(|(id, shape)| Some((id, shape?))).collect()))
    }

    pub fn columns(&self, id: &AssetId) -> &[ColumnShape] {
        self.0.get(id).map_or(&[], |it| &it.columns)
    }

    /// A view has no size of its own, and counts as large when anything that it is made from is.
    fn is_large(&self, graph: &Graph, id: &AssetId) -> bool {
        let is_large = |it: &TableShape| {
            it.estimated_rows > Some(LARGE_ROWS) || it.billed_bytes > Some(LARGE_BYTES)
        };
        match self.0.get(id).filter(|it| !it.is_view) {
            Some(table) => is_large(table),
            None => {
                graph.with_ancestors([id]).iter().filter_map(|it| self.0.get(&it.id)).any(is_large)
            }
        }
    }
}

impl Comparison<'_> {
    /// The column that dates the model's rows, among `shared`.
    pub(crate) fn clock<'c>(
        &self,
        model: &Asset,
        today: &Today,
        shared: &[&'c ColumnShape],
    ) -> Option<&'c ColumnShape> {
        let times = || shared.iter().copied().filter(|it| it.class.is_time());
        let declared = model.dbt.iter().flat_map(|dbt| &dbt.event_time);
        let pruning = today.0.get(&model.id).into_iter().flat_map(|it| &it.pruned_by);
        let of_metrics =
            self.metrics.iter().filter(|it| it.asset == model.id).flat_map(|it| &it.metric.time);
        let mut named = declared.chain(pruning).chain(of_metrics);
        named
            .find_map(|name| times().find(|it| it.name.eq_ignore_ascii_case(name)))
            .or(times().next())
    }

    /// `None` for the whole table.
    pub(crate) async fn window(
        &self,
        warehouse: &dyn Warehouse,
        model: &Asset,
        today: &Today<'_>,
        clock: &ColumnShape,
    ) -> Result<Option<Window>> {
        let from = match (self.depth.since, &model.relation) {
            (Some(day), _) => start_of(day),
            (None, Some(table))
                if !self.depth.whole && today.is_large(&self.base.graph, &model.id) =>
            {
                let (dialect, mut newest) = (warehouse.dialect(), None);
                if today
                    .columns(&model.id)
                    .iter()
                    .any(|it| it.name == clock.name && it.class.is_time())
                {
                    let latest =
                        dialect.epoch(&format!("max({})", dialect.quote_ident(&clock.name)));
                    let row = warehouse
                        .query(&format!("select {latest} from {}", dialect.relation(table)))
                        .await?
                        .into_first();
                    newest = time::from_epoch(row.integer(0));
                }
                midnight_before(time::shifted(
                    newest.unwrap_or(self.now).min(self.now),
                    -DAYS * 24 * time::HOUR,
                ))
            }
            _ => return Ok(None),
        };
        Ok(Some(Window { column: clock.name.clone(), from }))
    }
}

/// The rows of a query whose `clock` stands so to a moment.
pub(crate) fn bounded(
    rows: &str,
    dialect: Dialect,
    clock: &ColumnShape,
    sign: &str,
    moment: Timestamp,
) -> String {
    let (column, moment) =
        (dialect.quote_ident(&clock.name), dialect.instant(clock.class.clock(), moment));
    format!("select * from {} as whole where {column} {sign} {moment}", bracketed(rows))
}

/// The rows of a query, without those from the start of today up to now.
pub(crate) fn settled(rows: &str, dialect: Dialect, clock: &ColumnShape, now: Timestamp) -> String {
    let column = dialect.quote_ident(&clock.name);
    let [from, to] = [midnight_before(now), now].map(|it| dialect.instant(clock.class.clock(), it));
    format!(
        "select * from {} as whole where {column} is null or {column} not between {from} and {to}",
        bracketed(rows)
    )
}

fn midnight_before(moment: Timestamp) -> Timestamp {
    start_of(TimeZone::UTC.to_datetime(moment).date())
}

fn start_of(day: Date) -> Timestamp {
    day.to_zoned(TimeZone::UTC).map_or(Timestamp::UNIX_EPOCH, |it| it.timestamp())
}
