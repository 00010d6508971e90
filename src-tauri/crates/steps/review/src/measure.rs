//! Asks the warehouse what each side's models would hold, as far as the change can reach.

use std::collections::{BTreeSet, HashMap, HashSet};

use countersign_base::{Code, Error, Result};
use countersign_detect::table::KeyHints;
use countersign_graph::{Asset, AssetId, AssetKind};
use countersign_repair::{
    FileChange, RehearsedValue, WatchedMetric,
    comparing::{Overlay, bracketed, is_made_up, is_query_error, is_sql_model, seed_as_query},
};
use countersign_sql::{Dialect, affected_columns};
use countersign_warehouses::{ColumnShape, TypeClass, Warehouse};

use crate::{
    Comparison, DataDiff, ModelValues, Pair, SegmentShift, Touch, Version,
    diffing::Diffing,
    keys::broken_keys,
    queries::{Field, Queries},
    window::{Today, bounded},
};

pub(super) struct Measure {
    pub columns: Vec<ColumnShape>,
    /// `None` where the change cannot reach it, so nothing was read.
    pub rows: Option<i64>,
}

/// A model whose query the warehouse refuses has that error. One that could not be asked is absent.
type Measures = HashMap<AssetId, Result<Measure>>;

/// The names of some columns, in lower case. `None` for all of them, and the rows too.
type Affected = Option<BTreeSet<String>>;

#[derive(Default)]
pub(super) struct Measured {
    pub before: Measures,
    pub after: Measures,
    pub metrics: Vec<RehearsedValue>,
    pub segments: Vec<SegmentShift>,
    pub broken_metrics: Vec<String>,
    /// Those that have no value on either side in the time that the watch reads.
    pub empty_metrics: Vec<String>,
    pub broken_keys: Vec<String>,
    pub diffs: HashMap<AssetId, DataDiff>,
    pub values: Vec<ModelValues>,
    pub rows: HashMap<AssetId, String>,
    /// The columns that are the same in any two builds, and the one that dates the rows.
    pub stable: HashMap<AssetId, (Vec<String>, Option<String>)>,
    /// Why a model that builds from scratch would fail on the table that it has today.
    pub next_run_failures: HashMap<AssetId, String>,
    pub unknown: Vec<String>,
    /// Those that the change may reach through a table that no query stands in for.
    pub unseen: HashSet<AssetId>,
    /// What may differ for those that read a model.
    differing: HashMap<AssetId, Affected>,
}

impl Measured {
    pub fn may_move(&self, watched: &WatchedMetric) -> bool {
        self.differing
            .get(&watched.asset)
            .is_some_and(|it| it.as_ref().is_none_or(|it| !it.is_empty()))
    }
}

/// What the walk over the models works with.
struct Walk<'w, 'a> {
    warehouse: &'w dyn Warehouse,
    today: Today<'a>,
    overlays: [Overlay<'a>; 2],
}

impl<'a> Comparison<'a> {
    pub(super) async fn measure(&self, pairs: &[Pair<'a>]) -> Result<Measured> {
        if pairs.is_empty() {
            return Ok(Measured::default());
        }
        let measured = self.job.unless_cancelled(Box::pin(self.measure_all(pairs))).await;
        self.job.ensure_active()?;
        Ok(measured.unwrap_or_else(|Error { message, hint, .. }| {
            let unknown =
                vec![format!("Types, rows and metrics were not compared. {message} {hint}")];
            Measured { unknown, ..Measured::default() }
        }))
    }

    async fn measure_all(&self, pairs: &[Pair<'a>]) -> Result<Measured> {
        let (warehouse, mut measured) = (self.warehouse.clone()?, Measured::default());
        let (dialect, today) =
            (warehouse.dialect(), Today::read(warehouse, &self.base.graph, pairs).await?);
        let overlays = [
            self.overlay(self.base, |file| &file.before, dialect, &today, &mut measured.unknown),
            self.overlay(self.head, |file| &file.after, dialect, &today, &mut measured.unknown),
        ];
        let walk = Walk { warehouse, today, overlays };
        for (step, pair) in pairs.iter().enumerate() {
            let name = &pair.either.name;
            self.job.report_step(format!("Comparing {name}"), step, pairs.len());
            let affected = self.affected(*pair, dialect, &measured);
            let differing =
                match Box::pin(self.measure_pair(&walk, *pair, affected, &mut measured)).await {
                    Err(error) if is_query_error(&error) => {
                        measured.unknown.push(format!(
                            "The rows of {name} could not be compared. {}",
                            error.message
                        ));
                        None
                    }
                    differing => differing?,
                };
            measured.differing.insert(pair.either.id.clone(), differing);
            if pair.either.parents.iter().any(|it| measured.unseen.contains(it)) {
                measured.unseen.insert(pair.either.id.clone());
            }
        }
        self.measure_metrics(warehouse, walk.overlays.each_ref(), &mut measured).await?;
        let mut unknown = Vec::new();
        measured.next_run_failures =
            self.next_run_failures(warehouse, &measured, &mut unknown).await?;
        measured.unknown.extend(unknown);
        Ok(measured)
    }

    /// The side's changed seeds and all its models that have a query for a full build.
    fn overlay(
        &self,
        side: &'a Version,
        content: fn(&FileChange) -> &Option<String>,
        dialect: Dialect,
        today: &Today,
        unknown: &mut Vec<String>,
    ) -> Overlay<'a> {
        let mut overlay = Overlay::new(dialect);
        for seed in side.graph.assets().filter(|it| it.kind == AssetKind::Seed) {
            let Some(text) = self.file_of(seed).and_then(|file| content(file).as_ref()) else {
                continue;
            };
            match seed_as_query(dialect, text, today.columns(&seed.id)) {
                Ok(sql) => overlay.rebuild(seed, &sql),
                Err(why) => {
                    unknown.push(format!("The seed {} cannot be compared: {why}.", seed.name))
                }
            }
        }
        for model in side
            .graph
            .with_descendants(side.compiled.keys())
            .into_iter()
            .filter(|it| is_sql_model(it))
        {
            let compiled = side.compiled.get(&model.id);
            if let Some(compiled) =
                compiled.filter(|it| !(it.is_incremental() && it.refuses_full_refresh))
            {
                overlay.rebuild(model, &compiled.sql);
            }
        }
        overlay
    }

    fn affected(&self, pair: Pair, dialect: Dialect, measured: &Measured) -> Affected {
        let (old, new) = pair.old.zip(pair.new)?;
        let mut inputs = BTreeSet::new();
        for parent in
            old.parents.iter().chain(&new.parents).filter_map(|id| measured.differing.get(id))
        {
            inputs.extend(parent.clone()?);
        }
        if new.relation.is_none() {
            // Its own code is a part of its readers'.
            return Some(inputs);
        }
        let [before, after] = [self.base, self.head].map(|side| side.compiled.get(&new.id));
        affected_columns(&before?.sql, &after?.sql, dialect, &inputs)
    }

    /// A query for the model's rows. For a snapshot they are those that its next run would read.
    fn rows(&self, side: &Version, overlay: &Overlay, model: &Asset) -> Option<String> {
        match model.kind {
            AssetKind::Snapshot => Some(overlay.ask(&side.compiled.get(&model.id)?.sql)),
            _ => overlay.name(model).map(|_| overlay.rows_of(model)),
        }
    }

    /// Gives what differs for the model's readers.
    async fn measure_pair(
        &self,
        walk: &Walk<'_, 'a>,
        pair: Pair<'a>,
        mut affected: Affected,
        measured: &mut Measured,
    ) -> Result<Affected> {
        let (model, warehouse, nothing) = (pair.either, walk.warehouse, Some(BTreeSet::new()));
        if model.relation.is_none() {
            return Ok(affected);
        }
        let rows = |side, overlay, asset: Option<&Asset>| self.rows(side, overlay, asset?);
        let mut sides = [
            rows(self.base, &walk.overlays[0], pair.old),
            rows(self.head, &walk.overlays[1], pair.new),
        ];
        measured.rows.extend(sides[1].clone().map(|rows| (model.id.clone(), rows)));
        let lacks_a_query = sides
            .iter()
            .zip([pair.old, pair.new])
            .any(|(rows, asset)| rows.is_none() && asset.is_some());
        if lacks_a_query
            && model.kind != AssetKind::Seed
            && (affected != nothing || self.touch(pair) != Touch::Downstream)
        {
            measured.unseen.insert(model.id.clone());
            measured.unknown.push(format!(
                "{} has no query for a full build, so it was not measured.",
                model.name
            ));
        }

        let mut shapes = [None, None];
        for (shape, rows) in shapes.iter_mut().zip(&sides) {
            if let Some(rows) = rows {
                *shape = Some(refusal(warehouse.describe_query(rows).await)?);
            }
        }
        let (old, new) = match &shapes {
            [Some(Ok(old)), Some(Ok(new))] => (old.clone(), new.clone()),
            _ => Default::default(),
        };
        let find = |name: &String| old.iter().find(|it| it.name == *name);
        // A star brings in, and takes away, columns that no line of the query names.
        let reshaped = old.iter().chain(&new).filter(|it| !(old.contains(it) && new.contains(it)));
        let reshaped = BTreeSet::from_iter(reshaped.map(|it| it.name.to_lowercase()));
        if let Some(names) = &mut affected {
            names.retain(|name| new.iter().any(|it| it.name.to_lowercase() == *name));
            names.extend(reshaped.clone());
        }
        let is_stable = |it: &&ColumnShape| {
            !is_clocked(model, it) || pair.old.is_some_and(|was| !is_clocked(was, it))
        };
        let stable = Vec::from_iter(new.iter().filter(is_stable));
        let shared = Vec::from_iter(
            stable
                .iter()
                .copied()
                .filter(|it| find(&it.name).is_some_and(|was| was.class == it.class)),
        );
        let clock = self.clock(model, &walk.today, &shared);
        let is_read =
            affected != nothing || new.is_empty() || self.touch(pair) != Touch::Downstream;
        let mut window = None;
        if let Some(clock) = clock.filter(|_| is_read) {
            window = self.window(warehouse, model, &walk.today, clock).await?;
            for (rows, window) in
                sides.iter_mut().flatten().filter_map(|rows| Some((rows, window.as_ref()?)))
            {
                *rows = bounded(rows, warehouse.dialect(), clock, ">=", window.from);
            }
        }

        let mut measures = [None, None];
        for ((measure, shape), rows) in measures.iter_mut().zip(shapes).zip(&sides) {
            *measure = match shape.zip(rows.as_ref()) {
                Some((Ok(columns), rows)) if is_read => {
                    Some(refusal(count(warehouse, rows, columns, &affected).await)?)
                }
                found => {
                    found.map(|(shape, _)| shape.map(|columns| Measure { columns, rows: None }))
                }
            };
        }
        let counts = match &measures {
            [Some(Ok(before)), Some(Ok(after))] => Some((before.rows, after.rows)),
            [Some(Err(_)), Some(Err(error))] => {
                measured
                    .unknown
                    .push(format!("{} runs on neither side. {}", model.name, error.message));
                None
            }
            _ => None,
        };
        if let ([None, Some(Ok(added))], [_, Some(rows)]) = (&measures, &sides) {
            measured
                .broken_keys
                .extend(broken_keys(warehouse, model, None, (rows, &added.columns)).await?);
        }
        let [before, after] = measures.map(|it| it.map(|measure| (model.id.clone(), measure)));
        measured.before.extend(before);
        measured.after.extend(after);
        let (Some((rows_before, rows_after)), [Some(one), Some(other)]) = (counts, sides) else {
            // Without a query on either side, its readers get the table as it is.
            return Ok(nothing.filter(|_| walk.overlays.iter().all(|it| it.name(model).is_none())));
        };
        // A function in the select list can make rows too.
        let affected = affected.filter(|_| rows_before == rows_after);

        let renames = self.renames(pair, &old, &new);
        let field = |it: &&'_ ColumnShape| {
            let new = new.iter().find(|own| own == it)?;
            let is_sensitive =
                new.class == TypeClass::Other || (self.is_sensitive)(model, &new.name);
            let old = find(&new.name).or_else(|| renames.get(&new.name).and_then(find));
            let is_sensitive =
                is_sensitive || old.is_some_and(|it| (self.is_sensitive)(model, &it.name));
            Some(Field { old, new, is_sensitive })
        };
        let queries = Queries { dialect: warehouse.dialect(), sides: [one, other] };
        let diffing = Diffing {
            warehouse,
            queries,
            model,
            likely_keys: KeyHints::of(&self.head.graph, model).likely,
            has_several_rows: rows_before.max(rows_after) != Some(1),
            fields: stable.iter().filter_map(field).collect(),
            depth: self.depth,
        };
        let (diff, values) = diffing.run(|it| reaches(&affected, it.new)).await?;
        if diff.key.is_empty() && diff.rows_changed() > 0 {
            let [one, other] = &diffing.queries.sides;
            measured
                .broken_keys
                .extend(broken_keys(warehouse, model, Some((one, &old)), (other, &new)).await?);
        }
        let is_read_whole = window.is_none();
        let diff = DataDiff { window: window.filter(|_| affected != nothing), ..diff };

        let moved = diff.columns.iter().map(|it| it.name.to_lowercase()).chain(reshaped);
        if model.kind == AssetKind::Snapshot && diff.rows_changed() > 0 {
            measured.unseen.insert(model.id.clone());
        }
        let differing = match () {
            () if model.kind == AssetKind::Snapshot => nothing,
            () if is_read_whole && diff.added + diff.removed == 0 => Some(moved.collect()),
            () => affected,
        };
        let names = stable.iter().map(|it| it.name.clone()).collect();
        measured.stable.insert(model.id.clone(), (names, clock.map(|it| it.name.clone())));
        measured.diffs.insert(model.id.clone(), diff);
        measured
            .values
            .extend(Some(values).filter(|it| !it.columns.is_empty() || it.sample.is_some()));
        Ok(differing)
    }
}

fn reaches(affected: &Affected, column: &ColumnShape) -> bool {
    affected.as_ref().is_none_or(|names| names.contains(&column.name.to_lowercase()))
}

/// Sets apart the warehouse's refusal of a model's query, which is a finding.
fn refusal<T>(outcome: Result<T>) -> Result<Result<T>> {
    match outcome {
        Err(error) if error.code != Code::QueryFailed => Err(error),
        outcome => Ok(outcome),
    }
}

/// Each affected column is worked out on the way, so a value that would fail the build fails here.
async fn count(
    warehouse: &dyn Warehouse,
    rows: &str,
    columns: Vec<ColumnShape>,
    affected: &Affected,
) -> Result<Measure> {
    let filled = columns.iter().filter(|it| reaches(affected, it));
    let filled = String::from_iter(
        filled.map(|it| format!(", count({})", warehouse.dialect().quote_ident(&it.name))),
    );
    let row = warehouse
        .query(&format!("select count(*){filled} from {} as built", bracketed(rows)))
        .await?
        .into_first();
    Ok(Measure { columns, rows: Some(row.count(0)) })
}

/// A made-up value that differs between any two builds. A constant is made up too, and may change.
pub(crate) fn is_clocked(model: &Asset, column: &ColumnShape) -> bool {
    let code = model.definition.as_ref().map(|it| it.code.to_lowercase()).unwrap_or_default();
    let has_fresh_text =
        ["invocation_id", "run_started_at", "uuid", "random"].iter().any(|it| code.contains(it));
    is_made_up(model, column) && (column.class.is_time() || has_fresh_text)
}
