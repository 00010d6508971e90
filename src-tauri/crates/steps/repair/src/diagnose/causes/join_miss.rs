//! A join that has stopped matching, and the filters that stop more rows than they used to.

use countersign_base::{Code, Result, words};
use countersign_detect::table::TimeRole;
use countersign_graph::Asset;
use countersign_sql::time::{DAY, shifted};

use super::{Candidate, Candidates, Diagnoser, Fault};
use crate::{
    CauseKind,
    diagnose::{
        inputs::Inputs,
        probes::{Join, Probe, probes},
    },
    explain::Time,
    overlay::is_sql_model,
};

const MAX_PROBES: usize = 60;
const TELLING_RISE: f64 = 0.03;
const LEAST_ROWS: f64 = 5.0;

/// How many more rows fail a predicate than usual.
struct Failures {
    /// As a share of those that usually pass.
    relative: f64,
    flagged: f64,
    /// From the flagged time until now.
    since: i64,
}

impl<'a> Diagnoser<'_, 'a> {
    pub(super) async fn missed_joins(&mut self) -> Candidates<'a> {
        let (investigation, mut models, mut found) =
            (self.investigation, self.models_upstream(), Vec::new());
        models.retain(|model| is_sql_model(model));
        let builds = self.full_builds(&models).await?;
        let all = models
            .iter()
            .zip(&builds)
            .flat_map(|(model, sql)| probes(sql).into_iter().map(move |it| (*model, it)));
        let mut all: Vec<_> = all.collect();
        all.sort_by_key(|(_, probe)| probe.join.is_none());
        for (model, probe) in all.into_iter().take(MAX_PROBES) {
            let joined = probe.join.as_ref().map(|join| (join, self.joined_tables(model, join)));
            if joined
                .as_ref()
                .is_some_and(|(join, tables)| !join.is_inner && !self.reads_any(tables, join))
            {
                continue;
            }
            let name =
                joined.as_ref().map(|(_, tables)| words::list(tables.iter().map(|it| &it.name)));
            let Some(failures) = self.count_failures(model, &probe, name.as_deref()).await? else {
                continue;
            };
            let (Some((join, tables)), Some(name)) = (joined, name) else { continue };
            let rows = words::count(failures.since, "row");
            let fate = if join.is_inner { "drops them" } else { "leaves them without its values" };
            let mut summary =
                format!("{rows} find no match in {name}, so the join in {} {fate}.", model.name);
            let mut weight = self.estimate(-failures.relative, Some(-failures.flagged));
            // The rows may turn up in another segment, such as "other".
            let moved = self.estimate(failures.relative, Some(failures.flagged));
            if !join.is_inner && moved.fit() > weight.fit() {
                weight = moved;
            }
            let mut fault = Fault::Elsewhere(vec![
                format!("Look at the rows that find no match, and have {name} list what they refer to."),
                "If the form of their key has changed, ask the owner of their source what it now means.".to_owned(),
            ]);
            if let Some(respelled) = self.respelled_key(model, join).await? {
                summary += &format!(
                    " {} in {} is spelt in a new way.",
                    respelled.column, respelled.table.name
                );
                weight = self
                    .weigh(respelled.table, respelled.fixed(investigation))
                    .await?
                    .unwrap_or(weight);
                fault = Fault::Respelled(respelled);
            }
            let fails_a_check = tables.iter().any(|table| {
                investigation
                    .columns(table)
                    .iter()
                    .any(|it| Inputs::fail_a_check(investigation, table, &it.name))
            });
            let cause =
                self.flagged_cause(CauseKind::JoinMiss, model, Some(failures.since), summary);
            found.push(Candidate { cause, fault, weight: weight.failing(fails_a_check) });
        }
        Ok(found)
    }

    /// How many more rows the model's filters have stopped since the flagged time began, than a week before.
    pub(super) async fn newly_filtered(&self, model: &'a Asset) -> Result<f64> {
        let (investigation, mut most) = (self.investigation, 0);
        for probe in probes(&self.full_builds(&[model]).await?.concat()) {
            let Some((_, time)) = self.time_of(model, &probe).await? else { continue };
            let [now, before] = [0, -7 * DAY].map(|back| {
                let [start, end] =
                    [self.stretch.start, investigation.now].map(|it| shifted(it, back));
                investigation
                    .dialect()
                    .count_if(&investigation.dialect().within(&time.sql, time.clock, start, end))
            });
            let Probe { with, from, fails, .. } = probe;
            let row = investigation
                .row(&format!("{with}select {now}, {before} from {from} where {fails}"))
                .await?;
            let chance = 3.0 * ((row.count(0) + row.count(1)) as f64).sqrt();
            most = most.max(row.count(0) - row.count(1) - chance as i64);
        }
        Ok(most as f64)
    }

    /// The rows of earlier weeks that an incremental model holds, and a full build would not make.
    /// They passed its joins when they were loaded. `reaching` is how many get as far as the join today.
    async fn once_matched(&self, model: &Asset, reaching: f64) -> Result<f64> {
        let investigation = self.investigation;
        let column =
            investigation.event_column(model).and_then(|it| investigation.column(model, &it));
        let Some(column) = column.filter(|_| model.is_incremental()) else { return Ok(0.0) };
        let earlier = self.stretch.earlier(&Time::of(investigation.dialect(), column));
        let [held, made] =
            [investigation.table(model), investigation.full_build(&[], model).await?]
                .map(|rows| format!("(select count(*) from {rows} where {earlier})"));
        let row = investigation.row(&format!("select {held}, {made}")).await?;
        let [held, made] = [0, 1].map(|at| row.count(at) as f64);
        Ok(if held <= reaching { (held - made).max(0.0) } else { 0.0 })
    }

    /// The stored tables that a join reads, also through ephemeral models.
    fn joined_tables(&self, model: &Asset, join: &Join) -> Vec<&'a Asset> {
        let (mut open, mut tables) = (self.investigation.graph.parents(&model.id), Vec::new());
        while let Some(parent) = open.pop() {
            match &parent.relation {
                Some(relation) if join.names.contains(&relation.table().to_lowercase()) => {
                    tables.push(parent)
                }
                Some(_) => {}
                None => open.extend(self.investigation.graph.parents(&parent.id)),
            }
        }
        tables
    }

    fn reads_any(&self, tables: &[&Asset], join: &Join) -> bool {
        let is_read = |table: &Asset, name: &str| {
            self.inputs.has(table, name) && !join.keys.contains(&name.to_lowercase())
        };
        tables.iter().any(|table| {
            self.investigation.columns(table).iter().any(|it| is_read(table, &it.name))
        })
    }

    /// `None` when no more fail than usual, or the rows have no time. `joined` names the other side of a join.
    async fn count_failures(
        &mut self,
        model: &Asset,
        probe: &Probe,
        joined: Option<&str>,
    ) -> Result<Option<Failures>> {
        let (investigation, Probe { with, from, fails, predicate, .. }) =
            (self.investigation, probe);
        let Some((alias, time)) = self.time_of(model, probe).await? else { return Ok(None) };
        let (flagged, earlier) = (self.stretch.during(&time, 0), self.stretch.earlier(&time));
        let since = format!(
            "{} >= {}",
            time.sql,
            investigation.dialect().instant(time.clock, self.stretch.stored(&time, 0)[0])
        );
        let counts = [("flagged", &flagged), ("earlier", &earlier), ("since", &since)].map(
            |(name, during)| {
                let [all, failing] = [during.clone(), format!("{during} and {fails}")]
                    .map(|it| investigation.dialect().count_if(&it));
                format!("{all} as rows_{name},\n    {failing} as failing_{name}")
            },
        );
        let sql = format!(
            "{with}select\n    {}\nfrom {from}\nwhere {since} or {earlier}",
            counts.join(",\n    ")
        );
        let row = match investigation.row(&sql).await {
            // A filter may be there to keep rows from an expression of the next one.
            Err(error) if error.code == Code::QueryFailed && joined.is_none() => return Ok(None),
            row => row?,
        };
        let [rows, failing, earlier_rows, mut earlier_failing, rows_since, failing_since] =
            [0, 1, 2, 3, 4, 5].map(|at| row.count(at) as f64);
        // A change to a joined table has old rows miss too, in any query that is run today.
        if probe.join.as_ref().is_some_and(|join| join.is_inner) && earlier_failing >= LEAST_ROWS {
            let lost = self.once_matched(model, earlier_rows).await?;
            earlier_failing -= if lost <= earlier_failing { lost } else { 0.0 };
        }
        let (now, usual) = (failing / rows, earlier_failing / earlier_rows);
        let is_telling = now - usual
            >= TELLING_RISE.max(4.0 * (usual * (1.0 - usual) / rows).sqrt()).max(LEAST_ROWS / rows);
        if !is_telling {
            return Ok(None);
        }
        let what = joined.map_or(format!("`{predicate}` stops"), |name| {
            format!("the join to {name} `{predicate}` misses")
        });
        let finding = format!(
            "In {}, {what} {} of the flagged rows, and usually {}.",
            model.name,
            words::percent(now),
            words::percent(usual)
        );
        self.note(model, finding, Some(&sql), true);
        self.show_rows(format!("{with}select {alias}.* from {from}\nwhere {flagged} and {fails}"));
        let since = (failing_since - usual * rows_since).round() as i64;
        Ok(Some(Failures {
            relative: (now - usual) / (1.0 - usual),
            flagged: (now - usual) * rows,
            since,
        }))
    }

    /// The table of the probe that says when its rows happened, and that column.
    async fn time_of(&self, model: &Asset, probe: &Probe) -> Result<Option<(String, Time)>> {
        let investigation = self.investigation;
        let known = Vec::from_iter(
            investigation
                .graph
                .with_ancestors([&model.id])
                .into_iter()
                .filter_map(|it| investigation.event_column(it)),
        );
        for alias in &probe.left {
            let sql =
                format!("{}select {alias}.* from {} where {}", probe.with, probe.from, probe.fails);
            let columns = match investigation.warehouse.describe_query(&sql).await {
                Err(error) if error.code == Code::QueryFailed => return Ok(None),
                columns => columns?,
            };
            let times = columns.iter().filter(|it| it.class.is_time());
            let best = times.min_by_key(|it| {
                (!known.contains(&it.name), TimeRole::of(model, &it.name) != TimeRole::Event)
            });
            if let Some(time) = best.map(|column| Time::of(investigation.dialect(), column)) {
                return Ok(Some((
                    alias.clone(),
                    Time { sql: format!("{alias}.{}", time.sql), ..time },
                )));
            }
        }
        Ok(None)
    }
}
