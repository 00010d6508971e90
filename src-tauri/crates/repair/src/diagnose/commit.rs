//! A recent commit is guilty when the project without it would pass the checks that fail.

use countersign_base::{Result, words};
use countersign_connectors::git::{Commit, Git};
use countersign_detect::{CheckKind, CheckResult};
use countersign_graph::Asset;
use countersign_sql::time::{self, DAY};
use similar::TextMerge;

use super::{Fault, Found, Inquiry};
use crate::{
    CauseKind, FileChange, Workbench,
    case::is_local,
    compare::{Comparable, count_of, have_same_columns},
    future::{Future, edited_models, files_of, is_sql_model, with_fed_models},
    workbench::Build,
};

const MAX_COMMITS: usize = 5;
/// How long before the incident a commit may have landed.
const SUSPECT_DAYS: i64 = 14;
const PROJECT_FILE: &str = "dbt_project.yml";

impl<'a> Inquiry<'_, 'a> {
    pub(super) async fn bad_commit(&mut self) -> Result<Found<'a>> {
        let case = self.case;
        let history = |bench: &'a Workbench| bench.git.as_ref().zip(bench.export().commit.as_ref());
        let Some((git, tip)) = case.bench().ok().and_then(history) else {
            return Ok(None);
        };
        let mut paths: Vec<String> = case
            .upstream()
            .into_iter()
            .filter(|a| is_sql_model(a))
            .flat_map(files_of)
            .cloned()
            .collect();
        paths.push(PROJECT_FILE.to_owned());
        let recent = time::shifted(case.opened_at, -SUSPECT_DAYS * DAY)..=case.now;
        for commit in
            git.log(tip, &paths, MAX_COMMITS).await?.into_iter().filter(|c| recent.contains(&c.at))
        {
            let Some((revert, is_clean)) = self.revert(git, &commit, &paths).await? else {
                continue;
            };
            if let Some((cause, fault)) = self.try_without(commit, revert).await? {
                let by_hand =
                    "Later commits changed the same lines, so take this commit back by hand.";
                return Ok(Some((
                    cause,
                    if is_clean { fault } else { Fault::Elsewhere(vec![by_hand.to_owned()]) },
                )));
            }
        }
        Ok(None)
    }

    /// The files without the commit, and whether later changes to them could be kept.
    async fn revert(
        &self,
        git: &Git,
        commit: &Commit,
        suspects: &[String],
    ) -> Result<Option<(Vec<FileChange>, bool)>> {
        let (mut changes, mut is_clean) = (Vec::new(), true);
        let text = |bytes: Option<Vec<u8>>| String::from_utf8(bytes?).ok();
        for path in commit
            .paths
            .iter()
            .filter(|path| [".sql", ".yml", ".yaml"].iter().any(|it| path.ends_with(it)))
        {
            let old = text(git.show(&format!("{}^", commit.id), path).await?);
            let new = text(git.show(&commit.id, path).await?);
            // A file that the commit added stays: nothing reads it once the rest is taken back.
            let (Some(old), Some(new), Some(now)) = (old, new, self.case.bench()?.read(path)?)
            else {
                continue;
            };
            let merge = TextMerge::from_lines(&new, &now, &old);
            is_clean &= !merge.is_conflicted();
            let after = if merge.is_conflicted() { old.clone() } else { merge.to_string() };
            if after != now {
                changes.push(FileChange {
                    path: path.clone(),
                    before: Some(now),
                    after: Some(after),
                });
            }
        }
        Ok(changes
            .iter()
            .any(|change| suspects.contains(&change.path))
            .then_some((changes, is_clean)))
    }

    async fn try_without(&mut self, commit: Commit, revert: Vec<FileChange>) -> Result<Found<'a>> {
        let case = self.case;
        let mut edited = edited_models(case.graph, &revert);
        if revert.iter().any(|change| change.path == PROJECT_FILE) {
            edited = case.upstream();
        }
        let upstream = case.upstream();
        let mut models = with_fed_models(case.graph, &edited);
        models.retain(|model| {
            is_sql_model(model) && upstream.iter().any(|asset| asset.id == model.id)
        });
        let Some(first) = models.first().copied() else { return Ok(None) };
        let named =
            format!("The commit \"{}\" ({:.8}, by {})", commit.subject, commit.id, commit.author);
        let Some(without) = self.rebuilt(&revert, &models).await? else { return Ok(None) };
        let with = self.rebuilt(&[], &models).await?;

        let (mut is_guilty, mut is_measured) = (false, false);
        for signal in &case.signals {
            let Some(table) =
                case.graph.get(&signal.asset).filter(|table| without.name(table).is_some())
            else {
                continue;
            };
            let Some(before) = self.wrongness(&without, table, signal).await? else { continue };
            let after = match &with {
                Some(with) => self.wrongness(with, table, signal).await?.unwrap_or_default(),
                None => f64::INFINITY,
            };
            is_measured = true;
            is_guilty |= before < after / 2.0;
        }
        let culprit = match &with {
            Some(with) => self.first_to_differ(with, &without, &models).await?,
            None => Some(first),
        };
        let Some(model) = culprit.filter(|_| is_guilty) else {
            let verdict = match culprit {
                Some(model) if !is_measured => format!(
                    "changed {}. Whether that is what fails could not be tested",
                    model.name
                ),
                _ => "is not the cause: the checks would fail without it too".to_owned(),
            };
            self.note(first, format!("{named} {verdict}."), None, false);
            return Ok(None);
        };
        self.note(
            model,
            format!("{named} changed {}. Without it, the failing checks recover.", model.name),
            None,
            true,
        );
        if let Some((_, failure)) = case.failing(CheckKind::Run).first() {
            self.note(model, failure.summary.clone(), None, true);
            let summary = format!("{named} broke the build of {}.", model.name);
            let cause = self.flagged_cause(CauseKind::FailedRun, model, None, summary);
            return Ok(Some((cause, Fault::Committed { commit, revert })));
        }
        let (rows, effect, at_fault) = self.effect(&without, model).await?;
        let summary = format!("{named} {effect} {}.", model.name);
        let mut cause = self.flagged_cause(CauseKind::CodeChange, model, Some(rows), summary);
        if let Err(error) = self.count_spread(&mut cause, model, &at_fault).await
            && !is_local(&error)
        {
            return Err(error);
        }
        Ok(Some((cause, Fault::Committed { commit, revert })))
    }

    /// The models built afresh. `None` when the project does not compile.
    async fn rebuilt(
        &self,
        changes: &[FileChange],
        models: &[&'a Asset],
    ) -> Result<Option<Future<'a>>> {
        let case = self.case;
        let compiled = match case.bench()?.compile(changes, models, Build::Full, case.job).await {
            Err(error) if error.code == countersign_base::Code::DbtFailed => return Ok(None),
            compiled => compiled?,
        };
        let mut future = Future::new(case.dialect());
        for model in models {
            future.rebuild(model, &compiled[&model.id].sql);
        }
        Ok(Some(future))
    }

    /// How far from right a signal would be. `None` when it cannot be measured in a rehearsal.
    async fn wrongness(
        &self,
        future: &Future<'a>,
        table: &Asset,
        signal: &CheckResult,
    ) -> Result<Option<f64>> {
        let case = self.case;
        let (name, columns) = (case.table(table), case.dialect().list(&signal.columns));
        let ask = async |sql: String| case.count(&future.ask(&sql)).await.map(|count| count as f64);
        let held = case.memories.get(&table.id).map_or(0, |memory| memory.latest.rows);
        let measured = match (signal.kind, &signal.deviation) {
            (CheckKind::Unique, _) => ask(case.duplicates_sql(&name, &signal.columns)).await,
            (CheckKind::Nulls, _) => {
                ask(format!("select count(*) from {name} where {columns} is null")).await
            }
            (CheckKind::Run, _) => case.count_whole(future, table).await.map(|_| 0.0),
            (CheckKind::Schema, _) => {
                let accepted =
                    case.memories.get(&table.id).map_or(&[][..], |memory| &memory.columns);
                let described = case
                    .warehouse
                    .describe_query(&future.ask(&format!("select * from {name}")))
                    .await;
                described.map(|columns| f64::from(!have_same_columns(accepted, &columns)))
            }
            (CheckKind::Volume | CheckKind::Completeness, None) => {
                let wanted = (held + signal.rows.unwrap_or_default()) as f64;
                ask(format!("select count(*) from {name}"))
                    .await
                    .map(|rows| (wanted - rows).max(0.0))
            }
            (CheckKind::Volume, Some(deviation)) => {
                let Some(worst) = deviation.worst() else { return Ok(None) };
                let during = case.during(table, &signal.columns.concat(), worst.start, worst.end);
                ask(format!("select count(*) from {name} where {during}"))
                    .await
                    .map(|rows| (rows - worst.expected).abs())
            }
            (CheckKind::Metric, Some(deviation)) => {
                let Some(metric) = case.metric_of(deviation).filter(|it| !it.is_pushed()) else {
                    return Ok(None);
                };
                case.read_metric(metric, table, future).await.map(|readings| {
                    let value =
                        |start| crate::rehearse::value_at(&readings, &deviation.segment, start);
                    deviation
                        .buckets
                        .iter()
                        .map(|b| (value(b.start).unwrap_or(f64::INFINITY) - b.expected).abs())
                        .sum()
                })
            }
            _ => return Ok(None),
        };
        match measured {
            Err(error) if error.code == countersign_base::Code::QueryFailed => {
                Ok(Some(f64::INFINITY))
            }
            measured => measured.map(Some),
        }
    }

    async fn first_to_differ(
        &self,
        with: &Future<'a>,
        without: &Future<'a>,
        models: &[&'a Asset],
    ) -> Result<Option<&'a Asset>> {
        let case = self.case;
        for model in models {
            let [ours, theirs] = [with, without]
                .map(|future| future.ask(&format!("select * from {}", case.table(model))));
            let columns = case.warehouse.describe_query(&theirs).await?;
            let shared = Comparable::of(case.dialect(), model, &columns, &columns);
            let [left, right] = [&ours, &theirs].map(|rows| format!("(\n{rows}\n) as version"));
            let sql = count_of(&format!(
                "({})\nunion all\n({})",
                shared.lacking(&left, &right),
                shared.lacking(&right, &left)
            ));
            match case.count(&sql).await {
                Ok(0) => {}
                Err(error) if !is_local(&error) => return Err(error),
                _ => return Ok(Some(model)),
            }
        }
        Ok(None)
    }

    /// How many rows the commit bent, what it did to them, and a query for them.
    async fn effect(
        &mut self,
        without: &Future<'a>,
        model: &Asset,
    ) -> Result<(i64, String, String)> {
        let case = self.case;
        let (now, before) = (case.table(model), without.name(model).unwrap_or_default());
        let columns = case
            .warehouse
            .describe_query(&without.define(&format!("select * from {before}")))
            .await?;
        let shared = Comparable::of(case.dialect(), model, case.columns(model), &columns);
        let [lost, gained] = [shared.lacking(before, &now), shared.lacking(&now, before)]
            .map(|rows| without.define(&rows));
        let (lacks, extra) =
            (case.count(&count_of(&lost)).await?, case.count(&count_of(&gained)).await?);
        let (rows, verb, preposition, at_fault) = match (lacks, extra) {
            (0, 0) => return Ok((0, "changed the columns of".to_owned(), lost)),
            (_, 0) => (lacks, "dropped", "from", lost),
            (0, _) => (extra, "added", "to", gained),
            _ => (lacks.max(extra), "changed", "of", gained),
        };
        let effect = format!("{verb} {} {preposition}", words::count(rows, "row"));
        let finding =
            format!("Compared with the code before it, the commit {effect} {}.", model.name);
        self.note(model, finding, Some(&count_of(&at_fault)), true);
        Ok((rows, effect, at_fault))
    }
}
