//! What the comparison of two full builds leaves open.

use std::collections::BTreeSet;

use countersign_base::words;
use countersign_dbt::{Introspection, Unqueried};
use countersign_graph::{Asset, AssetKind, Direction, gaps_in_words};

use crate::{ColumnChange, ColumnTouch, Comparison, ModelChange, Pair, Touch, measure::Measured};

/// A hook of a whole folder is on every model in it.
const NAMED: usize = 10;

impl Comparison<'_> {
    /// What could not be told, and what limits a verdict that stands all the same.
    pub(crate) fn unmeasured(
        &self,
        pairs: &[Pair],
        models: &[ModelChange],
        measured: &Measured,
    ) -> (Vec<String>, Vec<String>) {
        let (mut unknown, mut caveats) = (self.unread_files(), Vec::new());
        unknown.extend(measured.unknown.clone());
        for (asset, model) in pairs.iter().zip(models).filter_map(|it| Some((it.0.new?, it.1))) {
            caveats.extend(window(model).into_iter().chain(new_nulls(asset, model)));
            caveats.extend(self.compiled_on_today(asset, models));
            caveats.extend(self.stale_tests(model));
        }
        caveats.extend(measured.broken_keys.clone());
        let followers = self.followers(models);
        caveats.extend((!followers.is_empty()).then(|| {
            let names = words::list(followers.iter().map(|it| &it.name));
            format!("Another project builds {names} from what changes, and that was not measured.")
        }));
        caveats.extend(measured.empty_metrics.iter().map(|name| {
            format!("The metric {name} was not compared, since it has no recent rows.")
        }));
        if let Some(gaps) = self.gaps(models) {
            if models.iter().any(takes_something_away) { &mut unknown } else { &mut caveats }
                .push(gaps);
        }
        (unknown, caveats)
    }

    /// Other projects' models that are built from a table whose rows change. Here they are sources.
    pub(crate) fn followers(&self, models: &[ModelChange]) -> Vec<&Asset> {
        let changed = models.iter().filter(|it| it.rows_changed > Some(0)).map(|it| &it.asset.id);
        let mut fed = self.base.graph.with_descendants(changed);
        fed.retain(|it| it.kind == AssetKind::Source && it.id.is_a_model());
        fed
    }

    /// The changed code that no query runs.
    pub(crate) fn unqueried(&self, models: &[ModelChange]) -> Vec<String> {
        let is_touched = |it: &&ModelChange| {
            let is_reshaped = it.columns.iter().any(|it| it.kind != ColumnTouch::Rewired);
            match it.change {
                Touch::Downstream => it.rows_changed > Some(0),
                Touch::Edited => it.rows_changed != Some(0) || is_reshaped,
                Touch::Added | Touch::Removed | Touch::Moved => true,
            }
        };
        let snapshots = models.iter().filter(|it| it.asset.kind == AssetKind::Snapshot);
        let mut histories =
            BTreeSet::from_iter(snapshots.filter(is_touched).map(|it| it.asset.name.clone()));
        let [mut hooks, mut increments, mut overrides] = [(); 3].map(|()| BTreeSet::new());
        let is_risky = |name: &String| {
            models.iter().any(|it| it.asset.name == *name && it.risks.iter().any(|it| it.is_new))
        };
        let sides = self.base.definitions.as_ref().zip(self.head.definitions.as_ref());
        for part in sides.into_iter().flat_map(|(base, head)| base.unqueried_changes(head)) {
            match part {
                Unqueried::Hooks(name) => hooks.insert(name),
                Unqueried::ProjectHooks => hooks.insert("the project".to_owned()),
                Unqueried::Increments(name) if self.is_a_signed_fix || is_risky(&name) => false,
                Unqueried::Increments(name) => increments.insert(name),
                Unqueried::History(name) => histories.insert(name),
                Unqueried::Override(name) => overrides.insert(name),
            };
        }
        let sentences = [
            ("The hooks or the SQL header of", hooks, "change, and those were not run."),
            (
                "The incremental logic of",
                increments,
                "changes, and only a full build was compared.",
            ),
            (
                "Of the snapshot",
                histories,
                "only the query was compared, and not the history that it will record.",
            ),
            ("The way dbt builds tables changes with", overrides, "and that was not run."),
        ];
        let sentence = |(start, names, end): (&str, BTreeSet<String>, &str)| {
            let more = names.len().checked_sub(NAMED).filter(|more| *more > 0);
            let names = names.into_iter().take(NAMED).chain(more.map(|it| format!("{it} more")));
            format!("{start} {} {end}", words::list(names))
        };
        sentences.into_iter().filter(|it| !it.1.is_empty()).map(sentence).collect()
    }

    /// Its query is written from what the warehouse says of a table that the change has yet to rebuild.
    fn compiled_on_today(&self, asset: &Asset, models: &[ModelChange]) -> Option<String> {
        let is_reshaped = |it: &ModelChange| {
            it.change == Touch::Added || it.columns.iter().any(|it| it.kind != ColumnTouch::Rewired)
        };
        let is_changed = |it: &&ModelChange| is_reshaped(it) || it.rows_changed > Some(0);
        let parents = models.iter().filter(|it| asset.parents.contains(&it.asset.id));
        let mut parents = parents.filter(is_changed).peekable();
        parents.peek()?;
        let (what, parent) =
            match self.head.definitions.as_ref()?.introspection(asset.id.as_str())? {
                Introspection::Rows => ("rows", parents.next()?),
                Introspection::Columns => ("columns", parents.find(|it| is_reshaped(it))?),
            };
        Some(format!(
            "{} asks the warehouse for {what} as it compiles, and got those of {} before the change. Its query may differ once that is built.",
            asset.name, parent.asset.name
        ))
    }

    /// A word in a test's SQL may be another table's column, so these are not known to fail.
    fn stale_tests(&self, model: &ModelChange) -> Vec<String> {
        let Some(head) = self.head.definitions.as_ref().filter(|_| model.failure.is_none()) else {
            return Vec::new();
        };
        let is_gone =
            |it: &&ColumnChange| matches!(it.kind, ColumnTouch::Removed | ColumnTouch::Renamed);
        let stale = model.columns.iter().filter(is_gone).flat_map(|column| {
            head.tests_naming(model.asset.id.as_str(), &column.name).into_iter().map(|test| {
                format!(
                    "The dbt test {test} still names {}, which {} no longer has.",
                    column.name, model.asset.name
                )
            })
        });
        stale.collect()
    }

    /// What may read the changed tables unseen.
    fn gaps(&self, models: &[ModelChange]) -> Option<String> {
        let graph = &self.base.graph;
        let existing = models.iter().filter(|it| it.change != Touch::Added).map(|it| &it.asset.id);
        let reached =
            BTreeSet::from_iter(graph.with_descendants(existing).into_iter().map(|it| &it.id));
        let gaps = graph.gaps(Direction::Downstream, |id| reached.contains(id));
        let gaps = gaps_in_words(graph, &gaps).filter(|_| !reached.is_empty())?;
        Some(format!(
            "More may read what changes: {gaps}. The command countersign problems says how to close them."
        ))
    }

    /// No query stands in for a seed's settings, or for packages that are not installed.
    fn unread_files(&self) -> Vec<String> {
        let is_in_the_diff = |path: &String| self.files.iter().any(|file| file.path == *path);
        // A YAML file is often shared. dbt has seen this node's own part change if it picked all its readers.
        let is_reconfigured = |asset: &Asset| {
            let readers = self.base.graph.children(&asset.id);
            asset.dbt.iter().flat_map(|dbt| &dbt.properties_path).any(is_in_the_diff)
                && readers.iter().all(|it| {
                    it.kind != AssetKind::Model || self.head.compiled.contains_key(&it.id)
                })
        };
        let seeds =
            self.base.graph.assets().filter(|it| it.kind == AssetKind::Seed && is_reconfigured(it));
        let stored = seeds.map(|it| {
            format!(
                "The settings of the seed {} may have changed, and those are not compared.",
                it.name
            )
        });
        let has_packages = self.files.iter().any(|it| {
            matches!(it.path.as_str(), "packages.yml" | "dependencies.yml" | "package-lock.yml")
        });
        let packages = has_packages.then(|| {
            "The packages change, and both sides were compiled with the installed ones.".to_owned()
        });
        stored.chain(packages).collect()
    }
}

fn window(model: &ModelChange) -> Option<String> {
    let window = model.data.as_ref()?.window.as_ref()?.describe();
    Some(format!("{} was compared only on {window}. With --whole, all of it is.", model.asset.name))
}

fn takes_something_away(model: &ModelChange) -> bool {
    let is_lost = |it: &ColumnChange| !matches!(it.kind, ColumnTouch::Added | ColumnTouch::Rewired);
    matches!(model.change, Touch::Removed | Touch::Moved) || model.columns.iter().any(is_lost)
}

/// The columns that gain nulls although dbt tests them for none.
fn new_nulls(asset: &Asset, model: &ModelChange) -> Option<String> {
    let (tested, data) = (&asset.dbt.as_ref()?.not_null, model.data.as_ref()?);
    let failing = Vec::from_iter(data.columns.iter().filter_map(|it| {
        let gains = it.after.nulls > it.before.map_or(0, |before| before.nulls);
        (gains && tested.iter().any(|name| name.eq_ignore_ascii_case(&it.name))).then_some(&it.name)
    }));
    (!failing.is_empty()).then(|| {
        format!(
            "{} gains nulls in {}, which dbt tests with not_null.",
            asset.name,
            words::list(failing)
        )
    })
}
