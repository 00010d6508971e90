//! One incident's facts, and the questions that every step asks of them.

use std::{collections::HashMap, ops::Deref};

use countersign_base::{Code, Error, Job, Result};
use countersign_detect::{
    Bucket, CheckKind, CheckResult, Deviation, Metric,
    metric::LearnedMetricState,
    table::{LearnedState, TimeRole, surplus_sql},
};
use countersign_graph::{Asset, AssetId, AssetKind, Graph, Tracing};
use countersign_sql::{
    Dialect,
    time::{self, Clock},
};
use countersign_warehouses::{ColumnShape, Row, TableShape, Warehouse};
use jiff::{Span, Timestamp, civil::Date, tz::TimeZone};

use crate::{
    DbtCompiler, FileChange, compare::bracketed, compiler::Build, edited::edited_assets,
    overlay::Overlay,
};

pub(crate) use countersign_detect::table::code_of;

const CLOCK_WORDS: &str = "current_date current_timestamp localtimestamp now getdate sysdate";

pub struct WatchedMetric {
    pub metric: Metric,
    pub asset: AssetId,
    pub learned: LearnedMetricState,
}

pub struct Facts<'a> {
    pub graph: &'a Graph,
    pub warehouse: &'a dyn Warehouse,
    /// Or why dbt cannot be run here.
    pub compiler: Result<&'a DbtCompiler>,
    pub learned_states: &'a HashMap<AssetId, LearnedState>,
    pub metrics: &'a [WatchedMetric],
    /// The checks that fail.
    pub signals: Vec<CheckResult>,
    /// The checks that failed earlier in the incident.
    pub cleared: Vec<CheckResult>,
    /// The models that a request asks to have rebuilt, whatever its diff.
    pub wanted: Vec<AssetId>,
    /// Whether a column's values must stay out of every finding.
    pub is_sensitive: &'a (dyn Fn(&Asset, &str) -> bool + Send + Sync),
    pub opened_at: Timestamp,
    pub now: Timestamp,
    pub job: &'a Job,
}

pub struct Investigation<'a> {
    facts: Facts<'a>,
    shapes: HashMap<&'a AssetId, TableShape>,
}

impl<'a> Deref for Investigation<'a> {
    type Target = Facts<'a>;

    fn deref(&self) -> &Facts<'a> {
        &self.facts
    }
}

/// Some columns of a table.
pub(crate) type Columns<'a> = (&'a Asset, Vec<String>);

impl<'a> Investigation<'a> {
    /// `changes` are any that will be rehearsed or verified as they stand.
    pub async fn open(facts: Facts<'a>, changes: &[FileChange]) -> Result<Self> {
        let graph = facts.graph;
        let mut upstream = graph.with_ancestors(facts.signals.iter().map(|signal| &signal.asset));
        upstream.extend(edited_assets(graph, facts.compiler.clone().ok(), changes));
        upstream.extend(facts.wanted.iter().filter_map(|id| graph.get(id)));
        let reached = graph.with_descendants(upstream.iter().map(|asset| &asset.id));
        let near = graph.with_ancestors(reached.iter().map(|asset| &asset.id));
        let (ids, relations): (Vec<_>, Vec<_>) =
            near.iter().filter_map(|asset| Some((&asset.id, asset.relation.clone()?))).unzip();
        let described = ids.into_iter().zip(facts.warehouse.describe(&relations).await?);
        Ok(Self { shapes: described.filter_map(|(id, shape)| Some((id, shape?))).collect(), facts })
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.warehouse.dialect()
    }

    pub(crate) fn compiler(&self) -> Result<&'a DbtCompiler> {
        self.compiler.clone()
    }

    pub(crate) async fn row(&self, sql: &str) -> Result<Row> {
        Ok(self.job.unless_cancelled(self.warehouse.query(sql)).await?.into_first())
    }

    pub(crate) async fn rows(&self, sql: &str) -> Result<Vec<Row>> {
        Ok(self.job.unless_cancelled(self.warehouse.query(sql)).await?.rows)
    }

    pub(crate) async fn count(&self, sql: &str) -> Result<i64> {
        Ok(self.row(sql).await?.count(0))
    }

    /// Refuses where a policy may hide rows of these tables from the login.
    pub(crate) async fn ensure_sees_all_rows(&self, tables: &[&Asset]) -> Result<()> {
        let known = tables.iter().filter(|table| self.shape(table).is_some());
        let relations: Vec<_> = known.filter_map(|table| table.relation.clone()).collect();
        self.job.unless_cancelled(self.warehouse.ensure_sees_all_rows(&relations)).await
    }

    /// The model as a full build with `changes` would make it, to follow `from`.
    pub(crate) async fn full_build(&self, changes: &[FileChange], model: &Asset) -> Result<String> {
        let compiled = self.compiler()?.compile(changes, &[model], Build::Full, self.job).await?;
        Ok(format!("{} as rebuilt", bracketed(&compiled[&model.id].sql)))
    }

    /// The rows that a table would have.
    pub(crate) async fn count_whole(&self, overlay: &Overlay<'_>, table: &Asset) -> Result<i64> {
        Ok(self.job.unless_cancelled(overlay.measure(self.warehouse, table)).await?.1)
    }

    /// The models and seeds that the changes bear on, parents first.
    pub(crate) fn edited(&self, changes: &[FileChange]) -> Vec<&'a Asset> {
        edited_assets(self.graph, self.compiler().ok(), changes)
    }

    /// What `reader` calls a column of `table`, if it is copied all the way there.
    pub(crate) fn carried(&self, table: &Asset, column: &str, reader: &Asset) -> Option<String> {
        if reader.id == table.id {
            return Some(column.to_owned());
        }
        let parents = self.graph.parents(&reader.id).into_iter();
        parents.filter(|parent| self.graph.feeds(&table.id, &parent.id)).find_map(|parent| {
            reader.copies_of(&parent.id, &[self.carried(table, column, parent)?])?.pop()
        })
    }

    /// The furthest table upstream that the columns are copied from, which may be `table` itself.
    pub(crate) fn root_of(&self, table: &'a Asset, columns: Vec<String>) -> Columns<'a> {
        match self.graph.stored_origins(table, &columns).into_iter().next() {
            Some((parent, theirs)) => self.root_of(parent, theirs),
            None => (table, columns),
        }
    }

    /// The table's columns for a select list, with another value for some of them.
    pub(crate) fn list_with(
        &self,
        table: &Asset,
        value: impl Fn(&ColumnShape) -> Option<String>,
    ) -> String {
        let item = |column: &ColumnShape| {
            let name = self.dialect().quote_ident(&column.name);
            value(column).map_or(name.clone(), |value| format!("{value} as {name}"))
        };
        Vec::from_iter(self.columns(table).iter().map(item)).join(", ")
    }

    /// A column such as `now()` or a run's id, which differs in every build.
    pub(crate) fn is_volatile(&self, asset: &Asset, column: &ColumnShape) -> bool {
        let code = code_of(asset);
        let reads_the_clock = code.selects().iter().flat_map(|select| &select.items).any(|item| {
            code.gives(item, &column.name) && item.value.clone().any(|at| code.is(at, CLOCK_WORDS))
        });
        let is_passed_on = || {
            let origins = self.graph.origins(asset, std::slice::from_ref(&column.name)).into_iter();
            let mut origins = origins.filter(|(parent, _)| parent.kind == AssetKind::Model);
            origins.any(|(parent, name)| {
                self.is_volatile(parent, &ColumnShape { name: name.concat(), ..column.clone() })
            })
        };
        is_made_up(asset, column) || reads_the_clock || column.class.is_time() && is_passed_on()
    }

    /// The condition for a table's rows from `start` up to `end`.
    pub(crate) fn during(
        &self,
        table: &Asset,
        column: &str,
        start: Timestamp,
        end: Timestamp,
    ) -> String {
        self.dialect().within(
            &self.dialect().quote_ident(column),
            self.clock(table, column),
            start,
            end,
        )
    }

    pub(crate) fn clock(&self, table: &Asset, column: &str) -> Clock {
        self.shape(table).map_or(Clock::Plain, |shape| shape.clock(column))
    }

    /// The table's name in SQL.
    pub(crate) fn table(&self, asset: &Asset) -> String {
        asset.relation.iter().map(|relation| self.dialect().relation(relation)).collect()
    }

    /// `None` when the warehouse has no such table.
    pub(crate) fn shape(&self, asset: &Asset) -> Option<&TableShape> {
        self.shapes.get(&asset.id)
    }

    pub(crate) fn columns(&self, asset: &Asset) -> &[ColumnShape] {
        self.shape(asset).map_or(&[], |shape| &shape.columns)
    }

    pub(crate) fn column(&self, asset: &Asset, name: &str) -> Option<&ColumnShape> {
        self.shape(asset)?.column(name)
    }

    /// The failing checks of one kind with their assets, upstream first.
    pub(crate) fn failing(&self, kind: CheckKind) -> Vec<(&'a Asset, &CheckResult)> {
        let on = |asset: &'a Asset| {
            let here = self.signals.iter().filter(move |s| s.kind == kind && s.asset == asset.id);
            here.map(move |signal| (asset, signal))
        };
        self.upstream().into_iter().flat_map(on).collect()
    }

    /// The failing assets and all that feeds them, parents first.
    pub(crate) fn upstream(&self) -> Vec<&'a Asset> {
        self.graph.with_ancestors(self.signals.iter().map(|signal| &signal.asset))
    }

    pub(crate) fn flagged_buckets(&self) -> impl Iterator<Item = &Bucket> {
        self.signals.iter().flat_map(|signal| &signal.deviation).flat_map(|found| &found.buckets)
    }

    /// `None` for a row count, and for a metric that is no longer watched.
    pub(crate) fn metric_of(&self, deviation: &Deviation) -> Option<&'a Metric> {
        let mut metrics = self.facts.metrics.iter().map(|watched| &watched.metric);
        metrics.find(|metric| Some(&metric.name) == deviation.metric.as_ref())
    }

    /// The local days that a series was out of its band on.
    pub(crate) fn days_of(&self, deviation: &Deviation) -> Vec<Date> {
        let metric = self.metric_of(deviation);
        let zone = metric.and_then(|metric| metric.zone().ok()).unwrap_or(TimeZone::UTC);
        let days = |bucket: &Bucket| {
            let [first, last] = [bucket.start, time::shifted(bucket.end, -1)]
                .map(|moment| zone.to_datetime(moment).date());
            first.series(Span::new().days(1)).take_while(move |day| *day <= last)
        };
        deviation.buckets.iter().flat_map(days).collect()
    }

    pub(crate) fn keys(&self, asset: &Asset) -> impl Iterator<Item = &Vec<String>> {
        let learned = self.learned_states.get(&asset.id);
        learned.into_iter().flat_map(|learned| &learned.keys).map(|key| &key.columns)
    }

    /// Several columns that have only been unique together so far may be so by chance. Nothing is merged or tested on those.
    pub(crate) fn will_hold(&self, table: &Asset, key: &[String]) -> bool {
        key.len() == 1
            || self.learned_states.get(&table.id).is_some_and(|learned| learned.is_meant(key))
    }

    /// One text for a key. It matches across a cast, and also where a part of the key is null.
    pub(crate) fn key_text(&self, key: &[String]) -> String {
        let dialect = self.dialect();
        let parts = Vec::from_iter(key.iter().map(|name| dialect.text(&dialect.quote_ident(name))));
        if let [only] = parts.as_slice() { only.clone() } else { dialect.fingerprint(&parts) }
    }

    pub(crate) fn duplicates_sql(&self, rows: &str, key: &[String]) -> String {
        format!("select {} as duplicate_rows\nfrom {rows}", surplus_sql(self.dialect(), key))
    }

    /// The tables that a key comes from. A surrogate key comes from the columns that it is made of.
    pub(crate) fn key_origins(&self, asset: &Asset, key: &[String]) -> Vec<Columns<'a>> {
        let copied = self.graph.stored_origins(asset, key);
        let [name] = key else { return copied };
        let inputs = asset.column(name).map_or(&[][..], |column| &column.inputs);
        let parent = inputs.first().and_then(|first| self.graph.get(&first.asset));
        match parent
            .filter(|parent| copied.is_empty() && inputs.iter().all(|i| i.asset == parent.id))
        {
            Some(parent) => self.stored(parent, inputs.iter().map(|i| i.column.clone()).collect()),
            None => copied,
        }
    }

    /// The stored columns that a column's values are made from, one hop up.
    pub(crate) fn inputs(&self, asset: &Asset, column: &str) -> Vec<(&'a Asset, String)> {
        let inputs = asset.column(column).into_iter().flat_map(|column| &column.inputs);
        let stored = |(parent, name): (&'a Asset, String)| match parent.relation {
            Some(_) => vec![(parent, name)],
            None => self.inputs(parent, &name),
        };
        let traced = inputs.filter_map(|i| Some((self.graph.get(&i.asset)?, i.column.clone())));
        let guessed = self.graph.origins(asset, &[column.to_owned()]).into_iter();
        let guessed = guessed.filter(|_| asset.tracing == Tracing::None);
        traced
            .chain(guessed.map(|(parent, names)| (parent, names.concat())))
            .flat_map(stored)
            .collect()
    }

    /// The columns themselves, or where an ephemeral model takes them from.
    pub(crate) fn stored(&self, asset: &'a Asset, columns: Vec<String>) -> Vec<Columns<'a>> {
        match asset.relation {
            Some(_) => vec![(asset, columns)],
            None => self.graph.stored_origins(asset, &columns),
        }
    }

    /// The time column that a metric's own is made from.
    pub(crate) fn metric_time(&self, asset: &Asset) -> Option<String> {
        let mut of_metrics: Vec<_> = (self.metrics.iter())
            .filter_map(|m| Some((self.graph.get(&m.asset)?, m.metric.time.clone()?)))
            .collect();
        while let Some((table, name)) = of_metrics.pop() {
            match self.column(table, &name).filter(|column| column.class.is_time()) {
                Some(column) if table.id == asset.id => return Some(column.name.clone()),
                Some(column) => of_metrics.extend(self.inputs(table, &column.name)),
                None => {}
            }
        }
        None
    }

    /// The column that says which day a row counts for.
    pub(crate) fn event_column(&self, asset: &Asset) -> Option<String> {
        let declared =
            asset.dbt.as_ref().and_then(|dbt| self.column(asset, dbt.event_time.as_ref()?));
        let mut times = self.times(asset);
        times.sort_by_key(|(role, _)| {
            [TimeRole::Event, TimeRole::Load].map(|wanted| *role != wanted)
        });
        let named = self.metric_time(asset).or(declared.map(|column| column.name.clone()));
        named.or(times.into_iter().next().map(|time| time.1))
    }

    /// Of several parents, as in a union, the one that fails a check of its own.
    pub(crate) fn time_in_parent(&self, table: &Asset, time: &str) -> Option<(&'a Asset, String)> {
        let mut inputs = self.inputs(table, time);
        inputs
            .retain(|(parent, name)| self.column(parent, name).is_some_and(|c| c.class.is_time()));
        let is_quiet = |parent: &Asset| {
            self.signals.iter().all(|signal| !self.graph.feeds(&signal.asset, &parent.id))
        };
        inputs.into_iter().min_by_key(|(parent, _)| is_quiet(parent))
    }

    /// The table's time columns that come from data, load times first.
    pub(crate) fn times(&self, asset: &Asset) -> Vec<(TimeRole, String)> {
        let times =
            self.columns(asset).iter().filter(|c| c.class.is_time() && !self.is_volatile(asset, c));
        let mut times: Vec<_> =
            times.map(|c| (TimeRole::of(asset, &c.name), c.name.clone())).collect();
        times.sort_by_key(|(role, _)| *role);
        times
    }

    /// The model's key, unless its rows are totals of its parent's.
    pub(crate) async fn row_key(&self, model: &Asset) -> Result<Option<Vec<String>>> {
        let code = code_of(model);
        let groups = code.selects().iter().any(|select| select.collapses_rows);
        let mut keys = Vec::from_iter(self.keys(model));
        keys.sort_by_key(|key| model.dbt.iter().all(|dbt| dbt.unique_key != **key));
        for key in keys {
            let origins = self.key_origins(model, key);
            let Some((parent, theirs)) = origins.first() else { continue };
            if !groups {
                return Ok(Some(key.clone()));
            }
            let sql = format!(
                "select count(*), {} from {}",
                self.dialect().count_distinct(theirs),
                self.table(parent)
            );
            let counts = self.row(&sql).await?;
            if counts.count(1) * 10 > counts.count(0) * 8 {
                return Ok(Some(key.clone()));
            }
        }
        Ok(None)
    }

    pub(crate) fn join_keys(&self, model: &Asset, table: &Asset) -> Vec<String> {
        let mut columns = self.join_inputs(model, table);
        columns
            .retain(|name| self.column(table, name).is_some_and(|column| !column.class.is_time()));
        columns
    }

    /// Of the join keys, those that an `on` or a `using` names. The others filter or group.
    pub(crate) fn matched_on(&self, model: &Asset, table: &Asset) -> Vec<String> {
        let code = code_of(model);
        let clause = |start: usize| {
            (start + 1..code.tokens.len())
                .take_while(|at| !code.is(*at, "join where group order select union"))
        };
        let starts = (0..code.tokens.len()).filter(|at| code.is(*at, "on using"));
        let names: Vec<_> = starts.flat_map(clause).filter_map(|at| code.name(at)).collect();
        let (matched, others): (Vec<_>, Vec<_>) = self
            .join_keys(model, table)
            .into_iter()
            .partition(|column| names.iter().any(|name| name.eq_ignore_ascii_case(column)));
        if matched.is_empty() { others } else { matched }
    }

    /// The columns of `parent` that decide which rows `model` has.
    pub(crate) fn join_inputs(&self, model: &Asset, parent: &Asset) -> Vec<String> {
        let inputs = model.indirect_inputs.iter().filter(|input| input.asset == parent.id);
        inputs.map(|input| input.column.clone()).collect()
    }
}

/// A column that reads nothing, such as a constant or the time of the build.
pub fn is_made_up(asset: &Asset, column: &ColumnShape) -> bool {
    let is_made_up = asset.column(&column.name).is_some_and(|c| c.inputs.is_empty() && !c.untraced);
    let is_a_number = column.class == countersign_warehouses::TypeClass::Integer;
    asset.kind == AssetKind::Model && asset.tracing != Tracing::None && is_made_up && !is_a_number
}

/// A fault of one query, as opposed to one that no other query would escape.
pub fn is_query_error(error: &Error) -> bool {
    !matches!(
        error.code,
        Code::Cancelled
            | Code::Unreachable
            | Code::LoginRefused
            | Code::RateLimited
            | Code::ServiceFailed
            | Code::RowsHidden
            | Code::WarehouseBusy
            | Code::WrongTarget
    )
}
