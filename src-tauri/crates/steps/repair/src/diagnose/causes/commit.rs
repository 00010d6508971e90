//! A recent commit to a model, a macro, a seed or a var, weighed by the project without it.

use countersign_base::{Code, Result, words};
use countersign_detect::{CheckKind, CheckResult};
use countersign_graph::{Asset, AssetKind};
use countersign_sql::time::{self, DAY};
use countersign_system::git::{Commit, Git};
use similar::TextMerge;

use super::{Candidate, Candidates, Diagnoser, Fault, Weight};
use crate::{
    CauseKind, DbtCompiler, FileChange,
    compare::{Comparable, count_of, have_same_columns},
    compiler::Build,
    diagnose::what_if::effect,
    edited::{PROJECT_FILE, files_of},
    history::full_build,
    investigation::is_query_error,
    overlay::{Overlay, is_sql_model, with_fed_models},
};

const MAX_COMMITS: usize = 5;
/// How long before the incident a commit may have landed.
const SUSPECT_DAYS: i64 = 14;
const REVERTED: [&str; 4] = [".sql", ".yml", ".yaml", ".csv"];

impl<'a> Diagnoser<'_, 'a> {
    pub(super) async fn bad_commits(&mut self) -> Candidates<'a> {
        let investigation = self.investigation;
        let history = |compiler: &'a DbtCompiler| {
            compiler.git.as_ref().zip(compiler.export().commit.as_ref())
        };
        let Some((git, tip)) = investigation.compiler().ok().and_then(history) else {
            return Ok(Vec::new());
        };
        let upstream = investigation
            .upstream()
            .into_iter()
            .filter(|it| is_sql_model(it) || it.kind == AssetKind::Seed);
        let mut paths: Vec<String> = upstream.flat_map(files_of).cloned().collect();
        paths.push(PROJECT_FILE.to_owned());
        let (recent, mut found) = (
            time::shifted(investigation.opened_at, -SUSPECT_DAYS * DAY)..=investigation.now,
            Vec::new(),
        );
        for commit in
            git.log(tip, &paths, MAX_COMMITS).await?.into_iter().filter(|c| recent.contains(&c.at))
        {
            let Some((revert, is_clean)) = self.revert(git, &commit, &paths).await? else {
                continue;
            };
            let Some(mut candidate) = self.try_without(commit, revert).await? else { continue };
            if !is_clean {
                let by_hand =
                    "Later commits changed the same lines, so take this commit back by hand.";
                candidate.fault = Fault::Elsewhere(vec![by_hand.to_owned()]);
            }
            let is_settled = candidate.weight.settles_it(self.symptom.is_some());
            found.push(candidate);
            if is_settled {
                break;
            }
        }
        Ok(found)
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
        let graph = self.investigation.graph;
        let is_suspect = |it: &&Asset| {
            files_of(it).any(|path| suspects.contains(path) && commit.paths.contains(path))
        };
        let reached = graph.with_descendants(graph.assets().filter(is_suspect).map(|it| &it.id));
        // What the commit did to another part of the project stays.
        let is_beside = |path: &String| {
            let is_its = |it: &Asset| {
                it.path.as_ref() == Some(path)
                    && matches!(it.kind, AssetKind::Model | AssetKind::Seed)
            };
            graph.assets().any(is_its) && !reached.iter().any(|it| is_its(it))
        };
        for path in commit
            .paths
            .iter()
            .filter(|path| REVERTED.iter().any(|it| path.ends_with(it)) && !is_beside(path))
        {
            let old = text(git.show(&format!("{}^", commit.id), path).await?);
            let new = text(git.show(&commit.id, path).await?);
            // A file that the commit added stays: nothing reads it once the rest is taken back.
            let (Some(old), Some(new), Some(now)) =
                (old, new, self.investigation.compiler()?.read(path)?)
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

    async fn try_without(
        &mut self,
        commit: Commit,
        revert: Vec<FileChange>,
    ) -> Result<Option<Candidate<'a>>> {
        let (investigation, upstream) = (self.investigation, self.investigation.upstream());
        let mut edited = investigation.edited(&revert);
        if revert.iter().any(|change| change.path == PROJECT_FILE) && edited.is_empty() {
            edited.clone_from(&upstream);
        }
        let is_upstream = |asset: &&Asset| upstream.iter().any(|it| it.id == asset.id);
        let seeds = Vec::from_iter(
            investigation.edited_seeds(&revert).into_iter().map(|it| it.0).filter(is_upstream),
        );
        // All that the rehearsal will ask for, so that dbt starts once.
        let fed = with_fed_models(investigation.graph, &edited);
        let models =
            Vec::from_iter(fed.iter().copied().filter(|it| is_sql_model(it)).filter(is_upstream));
        let tables = [seeds, models.clone()].concat();
        let Some(first) = tables.first().copied() else { return Ok(None) };
        let named =
            format!("The commit \"{}\" ({:.8}, by {})", commit.subject, commit.id, commit.author);
        investigation.compiler()?.compile_both(&revert, &fed, investigation.job).await.ok();
        let Some(without) = self.rebuilt(&revert, &models).await? else {
            self.note(
                first,
                format!("{named} cannot be taken back by itself: the project would not compile."),
                None,
                false,
            );
            return Ok(None);
        };
        let with = self.rebuilt(&[], &models).await?;
        let weight = self.weigh_commit(&revert, with.as_ref(), &without).await?;
        let culprit = match &with {
            Some(with) => self.first_to_differ(with, &without, &tables).await?,
            None => Some(first),
        };
        let Some(model) = culprit.filter(|_| weight.fails_a_check || weight.fit() > 0.05) else {
            self.note(
                first,
                format!("{named} is not the cause: the checks would fail without it too."),
                None,
                false,
            );
            return Ok(None);
        };
        self.note(
            model,
            format!("{named} changed {}. Without it, what fails gets better.", model.name),
            None,
            true,
        );
        let (cause, stops_the_build) =
            match investigation.failing(CheckKind::Run).first().filter(|_| weight.fails_a_check) {
                Some((_, failure)) => {
                    self.note(model, failure.summary.clone(), None, true);
                    let summary = format!("{named} broke the build of {}.", model.name);
                    (self.flagged_cause(CauseKind::FailedRun, model, None, summary), true)
                }
                None => {
                    let (rows, effect, at_fault) = self.effect(&without, model).await?;
                    let summary = format!("{named} {effect} {}.", model.name);
                    let mut cause =
                        self.flagged_cause(CauseKind::CodeChange, model, Some(rows), summary);
                    if let Err(error) = self.count_spread(&mut cause, model, &at_fault).await
                        && !is_query_error(&error)
                    {
                        return Err(error);
                    }
                    // `dbt build` skips all that follows a failed test.
                    (
                        cause,
                        weight.fails_a_check
                            && !investigation.failing(CheckKind::Test).is_empty()
                            && weight.fit() < 0.3,
                    )
                }
            };
        Ok(Some(Candidate {
            cause,
            fault: Fault::Committed { commit, revert },
            weight: Weight { stops_the_build, ..weight },
        }))
    }

    /// `with` is `None` when the project no longer compiles.
    async fn weigh_commit(
        &self,
        revert: &[FileChange],
        with: Option<&Overlay<'a>>,
        without: &Overlay<'a>,
    ) -> Result<Weight> {
        let (investigation, mut weight) = (self.investigation, Weight::default());
        if let Some((symptom, with)) = self.symptom.as_ref().zip(with) {
            let before = symptom.number.value_with(investigation, without, 0).await;
            match (before, symptom.number.value_with(investigation, with, 0).await) {
                (Ok(before), Ok(after)) => {
                    weight = symptom.weigh(effect(symptom.value, after, before))
                }
                (Err(error), _) | (_, Err(error)) if error.code != Code::QueryFailed => {
                    return Err(error);
                }
                _ => {}
            }
        }
        for signal in investigation.signals.iter().filter(|signal| signal.deviation.is_none()) {
            let Some(table) = investigation
                .graph
                .get(&signal.asset)
                .filter(|table| without.name(table).is_some())
            else {
                continue;
            };
            let Some(before) = self.wrongness(without, revert, table, signal).await? else {
                continue;
            };
            let after = match with {
                Some(with) => self.wrongness(with, &[], table, signal).await?.unwrap_or_default(),
                None => f64::INFINITY,
            };
            weight.fails_a_check |= before < after / 2.0;
        }
        Ok(weight)
    }

    /// The models built afresh. `None` when the project does not compile.
    async fn rebuilt(
        &self,
        changes: &[FileChange],
        models: &[&'a Asset],
    ) -> Result<Option<Overlay<'a>>> {
        let investigation = self.investigation;
        let compiled = match investigation
            .compiler()?
            .compile(changes, models, Build::Full, investigation.job)
            .await
        {
            Err(error) if error.code == Code::DbtFailed => return Ok(None),
            compiled => compiled?,
        };
        let mut overlay = investigation.with_seeds(changes)?;
        for model in models {
            overlay.rebuild(model, &full_build(&compiled[&model.id]));
        }
        Ok(Some(overlay))
    }

    /// How far from right a signal would be. `None` when it cannot be measured in a rehearsal.
    async fn wrongness(
        &self,
        overlay: &Overlay<'a>,
        changes: &[FileChange],
        table: &Asset,
        signal: &CheckResult,
    ) -> Result<Option<f64>> {
        let investigation = self.investigation;
        let (name, columns) =
            (investigation.table(table), investigation.dialect().list(&signal.columns));
        let ask = async |sql: String| {
            investigation.count(&overlay.ask(&sql)).await.map(|count| count as f64)
        };
        let held =
            investigation.learned_states.get(&table.id).map_or(0, |learned| learned.latest.rows);
        let measured = match signal.kind {
            CheckKind::Unique => ask(investigation.duplicates_sql(&name, &signal.columns)).await,
            CheckKind::Nulls => {
                ask(format!("select count(*) from {name} where {columns} is null")).await
            }
            CheckKind::Run => investigation.count_whole(overlay, table).await.map(|_| 0.0),
            CheckKind::Schema => {
                let accepted = investigation
                    .learned_states
                    .get(&table.id)
                    .map_or(&[][..], |learned| &learned.columns);
                let described = investigation
                    .warehouse
                    .describe_query(&overlay.ask(&format!("select * from {name}")))
                    .await;
                described.map(|columns| f64::from(!have_same_columns(accepted, &columns)))
            }
            CheckKind::Volume | CheckKind::Completeness => {
                let wanted = (held + signal.rows.unwrap_or_default()) as f64;
                ask(format!("select count(*) from {name}"))
                    .await
                    .map(|rows| (wanted - rows).max(0.0))
            }
            CheckKind::Test => {
                let tests = investigation.compiler()?.tests(changes).await.unwrap_or_default();
                let Some(test) = tests.iter().find(|test| test.name == signal.subject()) else {
                    return Ok(None);
                };
                ask(count_of(test.sql.trim().trim_end_matches(';'))).await
            }
            _ => return Ok(None),
        };
        match measured {
            Err(error) if error.code == Code::QueryFailed => Ok(Some(f64::INFINITY)),
            measured => measured.map(Some),
        }
    }

    async fn first_to_differ(
        &self,
        with: &Overlay<'a>,
        without: &Overlay<'a>,
        models: &[&'a Asset],
    ) -> Result<Option<&'a Asset>> {
        let investigation = self.investigation;
        for model in models {
            let [ours, theirs] = [with, without].map(|overlay| {
                overlay.ask(&format!("select * from {}", investigation.table(model)))
            });
            let columns = investigation.warehouse.describe_query(&theirs).await?;
            let shared = Comparable::of(investigation, model, &columns, &columns);
            let [left, right] = [&ours, &theirs].map(|rows| format!("(\n{rows}\n) as version"));
            let sql = count_of(&format!(
                "({})\nunion all\n({})",
                shared.lacking(&left, &right),
                shared.lacking(&right, &left)
            ));
            match investigation.count(&sql).await {
                Ok(0) => {}
                Err(error) if !is_query_error(&error) => return Err(error),
                _ => return Ok(Some(model)),
            }
        }
        Ok(None)
    }

    /// How many rows the commit bent, what it did to them, and a query for them.
    async fn effect(
        &mut self,
        without: &Overlay<'a>,
        model: &Asset,
    ) -> Result<(i64, String, String)> {
        let investigation = self.investigation;
        let (now, before) = (investigation.table(model), without.name(model).unwrap_or_default());
        let columns = investigation
            .warehouse
            .describe_query(&without.define(&format!("select * from {before}")))
            .await?;
        let shared = Comparable::of(investigation, model, investigation.columns(model), &columns);
        let [lost, gained] = [shared.lacking(before, &now), shared.lacking(&now, before)]
            .map(|rows| without.define(&rows));
        let (lacks, extra) = (
            investigation.count(&count_of(&lost)).await?,
            investigation.count(&count_of(&gained)).await?,
        );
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
        self.show_rows(at_fault.clone());
        Ok((rows, effect, at_fault))
    }
}
