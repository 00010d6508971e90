//! Rows that never reached the warehouse. It takes more than a low count to say so.

use std::collections::BTreeMap;

use countersign_base::{Result, words};
use countersign_detect::CheckKind;
use countersign_graph::{Asset, AssetKind};
use countersign_sql::time::{self, DAY};
use countersign_warehouses::TypeClass;

use super::{
    Candidate, Candidates, Diagnoser, Fault, Weight,
    holes::{Hole, Slots, holes, mean, totals},
    owner_of,
};
use crate::{
    CauseKind,
    diagnose::{
        spread::wherever,
        survey::{ROWS, Survey},
    },
    explain::{Dimension, is_impersonal},
    investigation::code_of,
};

const SLOTS: i64 = 48;
const SHORTEST_SLOT: i64 = 300;
const MAX_VALUES: i64 = 200;
const MAX_COLUMNS: usize = 12;
const VALUES_NAMED: usize = 5;
/// A smaller fall is not held against the tables beside it.
const PLAIN_FALL: f64 = -0.2;

/// The holes in the values of one column, or in the whole table.
struct Gap<'s> {
    dimension: Option<&'s Dimension>,
    holes: Vec<(String, Hole)>,
}

impl Gap<'_> {
    fn rows(&self) -> f64 {
        self.holes.iter().map(|(_, hole)| hole.rows).sum()
    }
}

impl<'a> Diagnoser<'_, 'a> {
    pub(super) async fn feed_gaps(&mut self) -> Candidates<'a> {
        let (investigation, mut found) = (self.investigation, Vec::new());
        let surveys =
            if self.symptom.is_some() { self.surveys().await? } else { Default::default() };
        for survey in surveys.iter() {
            let (table, (now, usual)) = (survey.table, survey.cube.total(ROWS, &[]));
            let finding = format!(
                "{} has {} in the flagged time, where it usually has {}.",
                table.name,
                words::count(now as i64, "row"),
                words::amount(usual.round())
            );
            self.note(table, finding, Some(&survey.cube.sql), survey.change() < PLAIN_FALL);
            if self.source_of(table).id != table.id && self.loses_them_itself(survey).await? {
                continue;
            }
            if let Some(late) = self.caught_up(survey).await? {
                found.push(late);
                continue;
            }
            match self.absent_slice(survey).await? {
                Some(candidate) => found.push(candidate),
                None => found.extend(self.thinned_out(survey, &surveys).await?),
            }
        }
        let shrunk = investigation
            .failing(CheckKind::Volume)
            .into_iter()
            .filter(|(_, signal)| signal.rows.is_some());
        for (table, signal) in investigation.failing(CheckKind::Freshness).into_iter().chain(shrunk)
        {
            if table.kind == AssetKind::Model {
                continue;
            }
            let clock = investigation
                .learned_states
                .get(&table.id)
                .and_then(|learned| learned.clock.as_deref());
            let newest = clock.map_or(String::new(), |it| {
                format!(", max({}) as newest", investigation.dialect().quote_ident(it))
            });
            let sql =
                format!("select count(*) as all_rows{newest}\nfrom {}", investigation.table(table));
            self.note(table, signal.summary.clone(), Some(&sql), true);
            match found.iter_mut().find(|it| it.cause.asset == table.id) {
                Some(known) => known.weight.fails_a_check = true,
                None => {
                    let summary = format!(
                        "The feed into {} has stopped or lost rows. {}",
                        table.name, signal.summary
                    );
                    found.push(self.gap_at(
                        table,
                        signal.rows,
                        summary,
                        Vec::new(),
                        self.breakage(table, false),
                    ));
                }
            }
        }
        Ok(found)
    }

    /// Rows that a staging model lacks may be in its source all the same.
    async fn loses_them_itself(&mut self, survey: &Survey<'a>) -> Result<bool> {
        let (now, usual) = survey.cube.total(ROWS, &[]);
        let is_unbuilt = self.share_of_a_fresh_build().await?.is_none_or(|share| share > 0.5);
        Ok(is_unbuilt || self.newly_filtered(survey.table).await? * 2.0 > (usual - now).max(1.0))
    }

    async fn absent_slice(&mut self, survey: &Survey<'a>) -> Result<Option<Candidate<'a>>> {
        let (investigation, table) = (self.investigation, survey.table);
        let length = self.stretch.end.duration_since(self.stretch.start).as_secs();
        let slot = if survey.time.is_date { DAY } else { (length / SLOTS).max(SHORTEST_SLOT) };
        let (sql, gaps) = self.gaps_in(survey, slot).await?;
        let most = gaps.iter().map(Gap::rows).fold(0.0, f64::max);
        let simplest =
            gaps.iter().filter(|gap| gap.rows() >= 0.8 * most).min_by_key(|gap| gap.holes.len());
        let Some(gap) = simplest else { return Ok(None) };

        let mut values = Vec::from_iter(gap.holes.iter().map(|(value, _)| value));
        values.dedup();
        let is_named =
            values.len() <= VALUES_NAMED && values.iter().all(|value| is_impersonal(value));
        let (slice, place) = match gap.dimension {
            Some(Dimension { column, is_label: true, .. }) if is_named => {
                let slice = Vec::from_iter(
                    values.iter().map(|value| (column.name.clone(), (*value).clone())),
                );
                let place = wherever(&slice);
                (slice, place)
            }
            Some(Dimension { column, .. }) => (
                Vec::new(),
                format!(" for {} of {}", words::count(values.len(), "value"), column.name),
            ),
            None => (Vec::new(), String::new()),
        };
        let first = gap.holes.iter().map(|(_, hole)| *hole.slots.start()).min().unwrap_or_default();
        let since =
            words::when(time::shifted(self.stretch.stored(&survey.time, 0)[0], first * slot));
        let (missing, name) = (gap.rows().round() as i64, &table.name);
        self.note(table, format!("From about {since}, {name} has a stretch without rows{place}, where every earlier week has some."), Some(&sql), true);

        // The same gap is cut into an earlier week, to see what it does to the number.
        let start = self.stretch.stored(&survey.time, 1)[0];
        let within = |(value, hole): &(String, Hole)| {
            let [from, to] = [*hole.slots.start(), hole.slots.end() + 1]
                .map(|at| time::shifted(start, at * slot));
            let own = gap.dimension.map(|it| {
                format!(
                    " and {} = {}",
                    investigation.label(&it.column),
                    investigation.dialect().literal(value)
                )
            });
            format!(
                "{}{}",
                investigation.dialect().within(&survey.time.sql, survey.time.clock, from, to),
                own.unwrap_or_default()
            )
        };
        let holed = format!(
            "select * from {} where not coalesce({}, false)",
            investigation.table(table),
            Vec::from_iter(gap.holes.iter().map(within)).join(" or ")
        );
        let weight = match (self.with_and_without(table, holed, 1).await?, &self.symptom) {
            (Some([holed, whole]), Some(symptom)) if whole != 0.0 => {
                symptom.weigh((holed / whole - 1.0) * symptom.expected)
            }
            _ => self.estimate(-gap.rows() / survey.cube.total(ROWS, &[]).1, Some(-gap.rows())),
        };
        let summary = format!(
            "About {}{place} never arrived in {}.",
            words::count(missing, "row"),
            self.source_of(table).name
        );
        Ok(Some(self.gap_at(table, Some(missing), summary, slice, weight)))
    }

    async fn gaps_in<'s>(
        &self,
        survey: &'s Survey<'a>,
        slot: i64,
    ) -> Result<(String, Vec<Gap<'s>>)> {
        let (investigation, dialect) = (self.investigation, self.investigation.dialect());
        let dimensions: Vec<_> = survey
            .dimensions
            .iter()
            .filter(|it| it.values <= MAX_VALUES)
            .take(MAX_COLUMNS)
            .collect();
        let each = |part: &dyn Fn(usize, &Dimension) -> String| {
            String::from_iter(dimensions.iter().enumerate().map(|(at, it)| part(at, it)))
        };
        let counts = self
            .stretch
            .periods()
            .map(|period| format!(", {}", dialect.count_if(&format!("periods_back = {period}"))));
        let sql = format!(
            "select slot{}{}\nfrom (\nselect floor({} / {slot}) as slot, {} as periods_back{}\n{}\n) as dated\ngroup by grouping sets ((slot){})",
            each(&|at, _| format!(", label_{at}")),
            String::from_iter(counts),
            self.stretch.offset(&survey.time),
            self.stretch.period(&survey.time),
            each(&|at, it| format!(", {} as label_{at}", investigation.label(&it.column))),
            survey.rows(investigation, &self.stretch).clause(),
            each(&|at, _| format!(", (slot, label_{at})")),
        );
        let rows = investigation.rows(&sql).await?;
        let counted = 1 + dimensions.len();
        let periods = (counted..counted + self.stretch.periods().count())
            .filter(|at| *at == counted || rows.iter().any(|row| row.count(*at) > 0));
        let periods: Vec<_> = periods.collect();
        let mut sets: BTreeMap<Option<usize>, BTreeMap<String, Slots>> = BTreeMap::new();
        for row in &rows {
            let place = (0..dimensions.len()).find(|at| row.text(1 + at).is_some());
            let value = place.and_then(|at| row.text(1 + at)).unwrap_or_default().to_owned();
            sets.entry(place)
                .or_default()
                .entry(value)
                .or_default()
                .insert(row.count(0), periods.iter().map(|at| row.count(*at) as f64).collect());
        }
        let all = sets.get(&None).and_then(|it| it.get("")).cloned().unwrap_or_default();
        let (now, earlier) = totals(all.values());
        let gap = |(place, values): (&Option<usize>, &BTreeMap<String, Slots>)| {
            let own = values.iter().flat_map(|(value, slots)| {
                holes(slots, &all).into_iter().map(|hole| (value.clone(), hole))
            });
            let gap = Gap { dimension: place.map(|at| dimensions[at]), holes: own.collect() };
            // Rows that only go by another value have not gone.
            let new = values
                .values()
                .map(|slots| totals(slots.values()))
                .filter(|(_, earlier)| mean(earlier) == 0.0);
            let is_renamed = new.map(|(now, _)| now).sum::<f64>() > gap.rows() / 2.0;
            let has_moved =
                gap.rows() > 0.15 * mean(&earlier) && mean(&earlier) - now < 0.3 * gap.rows();
            (gap.rows() > 0.0 && !is_renamed && !has_moved).then_some(gap)
        };
        let gaps = sets.iter().filter_map(gap).collect();
        Ok((sql, gaps))
    }

    /// Rows that are lost here and there show in a table that is joined to theirs, or in their ids.
    async fn thinned_out(
        &mut self,
        survey: &Survey<'a>,
        all: &[Survey<'a>],
    ) -> Result<Option<Candidate<'a>>> {
        let (investigation, table, fall) = (self.investigation, survey.table, survey.change());
        if fall > PLAIN_FALL {
            return Ok(None);
        }
        let has_union = self.models_upstream().iter().any(|model| {
            code_of(model).tokens.iter().any(|it| it.is("union") || it.text.contains("union_"))
        });
        let is_steady = |other: &&Survey| {
            let shares_an_id = |one: &Asset, two: &Asset| {
                investigation.keys(one).flatten().any(|name| {
                    words::of_name(name).len() > 1 && investigation.column(two, name).is_some()
                })
            };
            let is_related = shares_an_id(table, other.table) || shares_an_id(other.table, table);
            let is_as_busy = other.cube.total(ROWS, &[]).1 * 5.0 >= survey.cube.total(ROWS, &[]).1;
            other.table.id != table.id && is_related && is_as_busy && other.change() > fall / 4.0
        };
        let (proof, sql) = match all.iter().find(is_steady).filter(|_| !has_union) {
            Some(other) => {
                (format!("{}, which it is joined to, has as many as ever", other.table.name), None)
            }
            None => match self.skipped_ids(survey).await? {
                Some((id, sql)) => (format!("{id} has gaps, where it usually has none"), Some(sql)),
                None => return Ok(None),
            },
        };
        self.note(
            table,
            format!(
                "{} has {} fewer rows than usual, and {proof}.",
                table.name,
                words::percent(-fall)
            ),
            sql.as_deref(),
            true,
        );
        let (now, usual) = survey.cube.total(ROWS, &[]);
        let missing = (usual - now).round() as i64;
        let summary = format!(
            "About {} never arrived in {}.",
            words::count(missing, "row"),
            self.source_of(table).name
        );
        Ok(Some(self.gap_at(
            table,
            Some(missing),
            summary,
            Vec::new(),
            self.estimate(fall, Some(now - usual)),
        )))
    }

    async fn skipped_ids(&self, survey: &Survey<'a>) -> Result<Option<(String, String)>> {
        let investigation = self.investigation;
        let is_serial = |key: &&Vec<String>| {
            key.len() == 1
                && investigation
                    .column(survey.table, &key[0])
                    .is_some_and(|it| it.class == TypeClass::Integer)
        };
        let Some(key) = investigation.keys(survey.table).find(is_serial) else { return Ok(None) };
        let sql = format!(
            "select {} as periods_back, count(*) * 1e0 / (max({id}) - min({id}) + 1) as share_of_ids\n{}\ngroup by 1 order by 1",
            self.stretch.period(&survey.time),
            survey.rows(investigation, &self.stretch).clause(),
            id = investigation.dialect().list(key)
        );
        let has_gaps = |row: &countersign_warehouses::Row| match row.count(0) {
            0 => row.number(1) < Some(1.0 + survey.change() / 2.0),
            _ => row.number(1) > Some(0.95),
        };
        let periods = investigation.rows(&sql).await?;
        Ok((periods.len() > 1 && periods.iter().all(has_gaps)).then(|| (key.concat(), sql)))
    }

    fn gap_at(
        &self,
        table: &'a Asset,
        rows: Option<i64>,
        summary: String,
        slice: Vec<(String, String)>,
        weight: Weight,
    ) -> Candidate<'a> {
        let table = self.source_of(table);
        let steps = vec![
            format!(
                "Send the evidence to {}, and ask for the missing rows to be delivered.",
                owner_of(table)
            ),
            "Once they land, Countersign tests whether the models take them in.".to_owned(),
        ];
        let cause = self.sliced_cause(CauseKind::FeedGap, table, rows, summary, slice);
        Candidate { cause, fault: Fault::Elsewhere(steps), weight }
    }
}
