//! The dbt commands of a rerun.

use countersign_base::words;
use countersign_dbt::Footprint;
use countersign_graph::{Asset, AssetKind, Graph};

use super::{Binding, Method, Removal, Rerun, Step, repair::RUN_OPERATION};

/// `build` would stop at the first test that fails, with the repair half done.
const RUN: &str = "run";
const SEED: &str = "seed";
const TEST: &str = "test";
const FULL_REFRESH: &str = "--full-refresh";
const SELECT: &str = "--select";

#[derive(Clone)]
pub(crate) struct Rebuild<'a> {
    pub model: &'a Asset,
    pub method: Method,
    /// Why an ordinary run is not enough.
    pub why: Option<String>,
    /// Whether `--full-refresh` would change what is built.
    pub keeps_rows: bool,
    pub updates_rows: bool,
    pub removes: Option<Removal>,
    pub masks: Vec<String>,
    /// The command that comes before its run, where it is repaired.
    pub repair: Option<Vec<String>>,
}

#[derive(Clone, Default)]
pub(crate) struct Tests {
    pub exist: bool,
    pub skipped: Vec<String>,
}

impl<'a> Rebuild<'a> {
    pub fn by_a_run(model: &'a Asset, keeps_rows: bool) -> Self {
        Self {
            model,
            method: Method::Run,
            why: None,
            keeps_rows,
            updates_rows: false,
            removes: None,
            masks: Vec::new(),
            repair: None,
        }
    }
}

impl Rerun {
    /// The names of the models that a command builds. One that may build any gives `*`.
    pub fn selectors(command: &[String]) -> Vec<&str> {
        let selected = command.iter().skip_while(|word| *word != SELECT).skip(1);
        let selected = selected.take_while(|word| !word.starts_with('-'));
        let names: Vec<_> = selected.filter_map(|word| word.split(',').next()).collect();
        match command.first().map(String::as_str) {
            // A repair's model is in the run that follows it.
            Some(TEST | RUN_OPERATION) => Vec::new(),
            _ if names.is_empty() => vec!["*"],
            _ => names,
        }
    }

    /// A command as a line for a POSIX shell.
    pub fn in_a_shell(command: &[String]) -> String {
        let quoted =
            |word: &String| match word.chars().all(|c| c.is_alphanumeric() || "-_.=,:".contains(c))
            {
                true => word.clone(),
                // Only a NUL cannot be quoted, and no program takes one.
                false => shlex::try_quote(&word.replace('\0', "")).unwrap_or_default().into_owned(),
            };
        format!("dbt {}", Vec::from_iter(command.iter().map(quoted)).join(" "))
    }

    pub fn is_full_refresh(command: &[String]) -> bool {
        command.iter().any(|word| word == FULL_REFRESH)
    }

    /// `rebuilds` come parents first, and seeds before all.
    pub(crate) fn of(
        graph: &Graph,
        rebuilds: &[Rebuild],
        tests: Tests,
        target: Option<&str>,
        code: Footprint,
    ) -> Self {
        let mut commands = runs(graph, rebuilds);
        if tests.exist {
            // `buildable` leaves out the tests that also read a model which is not rebuilt.
            let mut test =
                Vec::from([TEST, "--indirect-selection=buildable", SELECT].map(String::from));
            test.extend(rebuilds.iter().map(|it| selector(graph, it.model)));
            test.extend(tests.skipped.first().map(|_| "--exclude".to_owned()));
            test.extend(tests.skipped.clone());
            commands.push(test);
        }
        commands.iter_mut().for_each(|it| it.extend(target.map(|name| format!("--target={name}"))));
        let step = |it: &Rebuild| Step {
            asset: it.model.id.clone(),
            method: it.method.clone(),
            updates_rows: it.updates_rows,
            removes: it.removes.clone(),
            masks: Some(it.masks.clone()).filter(|it| !it.is_empty()),
        };
        let refreshed = rebuilds.iter().filter(|it| it.method == Method::FullRefresh);
        Self {
            full_refresh: refreshed.map(|it| name_of(it.model)).collect(),
            models: rebuilds.iter().map(|it| name_of(it.model)).collect(),
            reasons: reasons(rebuilds),
            binding: rebuilds.first().map(|_| Binding {
                target: target.map(str::to_owned),
                steps: rebuilds.iter().map(step).collect(),
                skipped_tests: tests.skipped,
                code,
            }),
            commands,
        }
    }
}

/// `--full-refresh` applies to all that a command selects, so the models are split wherever that
/// changes, and around each repair.
fn runs(graph: &Graph, rebuilds: &[Rebuild]) -> Vec<Vec<String>> {
    let run = |(is_full, selectors): (Option<bool>, Vec<String>)| {
        let flag = (is_full == Some(true)).then_some(FULL_REFRESH);
        let words = [RUN].into_iter().chain(flag).chain([SELECT]).map(String::from);
        (!selectors.is_empty()).then(|| words.chain(selectors).collect())
    };
    let (mut commands, mut group) = (Vec::new(), (None, Vec::new()));
    for rebuild in rebuilds {
        if rebuild.model.kind == AssetKind::Seed {
            let flag = (rebuild.method == Method::FullRefresh).then_some(FULL_REFRESH);
            let words = [SEED].into_iter().chain(flag).chain([SELECT]).map(String::from);
            commands.push(words.chain([selector(graph, rebuild.model)]).collect());
            continue;
        }
        let wanted = rebuild.keeps_rows.then_some(rebuild.method == Method::FullRefresh);
        if rebuild.repair.is_some() || group.0.zip(wanted).is_some_and(|(has, wants)| has != wants)
        {
            commands.extend(run(std::mem::take(&mut group)));
        }
        commands.extend(rebuild.repair.clone());
        group.0 = group.0.or(wanted);
        group.1.push(selector(graph, rebuild.model));
    }
    commands.extend(run(group));
    commands
}

fn reasons(rebuilds: &[Rebuild]) -> Vec<String> {
    let reason = |Rebuild { model, method, why, .. }: &Rebuild| {
        let (name, why) = (&model.name, why.as_ref()?);
        match method {
            Method::Run => None,
            Method::FullRefresh => Some(format!("{name} is rebuilt from scratch: {why}.")),
            Method::Repair(repair) => {
                Some(format!("In {name}, only the {} are replaced: {why}.", repair.scope()))
            }
        }
    };
    let kept = rebuilds
        .iter()
        .filter(|it| it.model.is_incremental() && it.method == Method::Run && it.why.is_none());
    let kept = Some(words::list(kept.map(|it| &it.model.name))).filter(|it| !it.is_empty());
    let kept = kept.map(|names| format!("An incremental run is enough for {names}."));
    rebuilds.iter().filter_map(reason).chain(kept).collect()
}

fn name_of(model: &Asset) -> String {
    model.dbt.as_ref().map_or(model.name.clone(), |dbt| dbt.selector())
}

/// Selects this model alone. dbt takes a bare name for a folder's or a package's too.
fn selector(graph: &Graph, model: &Asset) -> String {
    let name = name_of(model);
    fn package(asset: &Asset) -> &str {
        asset.id.as_str().split('.').nth(1).unwrap_or_default()
    }
    let folder = format!("/{name}/");
    let is_taken_along = |other: &Asset| {
        other.dbt.is_some()
            && other.id != model.id
            && (package(other) == name
                || other.path.as_ref().is_some_and(|path| path.contains(&folder))
                || other.kind == model.kind && other.name == model.name)
    };
    match model.path.as_ref().and_then(|path| path.rsplit('/').next()) {
        Some(file) if graph.assets().any(is_taken_along) => {
            format!("{name},package:{},file:{file}", package(model))
        }
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use countersign_graph::{DbtFacts, Fragment, Tool};

    use super::*;

    fn graph(paths: &[&str]) -> Graph {
        let model = |path: &&str| {
            let name = path.rsplit('/').next().unwrap().trim_end_matches(".sql");
            let dbt = DbtFacts { name: name.to_owned(), ..DbtFacts::default() };
            let asset = Asset::new(format!("model.shop.{name}"), AssetKind::Model, Tool::Dbt, name);
            Asset { path: Some((*path).to_owned()), dbt: Some(dbt.into()), ..asset }
        };
        Graph::build(
            vec![Fragment { assets: paths.iter().map(model).collect(), ..Fragment::default() }],
            Vec::new(),
        )
    }

    #[test]
    fn a_full_refresh_reaches_only_its_own_models_and_tests_come_last() {
        let graph = graph(&[
            "models/a.sql",
            "models/orders.sql",
            "models/b.sql",
            "models/c.sql",
            "models/orders/kept.sql",
        ]);
        let rebuild = |name: &str, keeps_rows| {
            Rebuild::by_a_run(graph.get(&format!("model.shop.{name}").into()).unwrap(), keeps_rows)
        };
        let rebuilds = [
            rebuild("a", false),
            Rebuild { method: Method::FullRefresh, ..rebuild("orders", true) },
            rebuild("b", true),
            Rebuild { repair: Some(vec![RUN_OPERATION.to_owned()]), ..rebuild("c", true) },
        ];
        let tests = Tests { exist: true, skipped: vec!["known".to_owned()] };
        let rerun = Rerun::of(&graph, &rebuilds, tests, Some("prod"), Footprint::new());
        let orders = "orders,package:shop,file:orders.sql";
        assert_eq!(
            Vec::from_iter(rerun.commands.iter().map(|it| it.join(" "))),
            [
                format!("run --full-refresh --select a {orders} --target=prod"),
                "run --select b --target=prod".to_owned(),
                "run-operation --target=prod".to_owned(),
                "run --select c --target=prod".to_owned(),
                format!(
                    "test --indirect-selection=buildable --select a {orders} b c --exclude known --target=prod"
                ),
            ]
        );
        let built: Vec<_> = rerun.commands.iter().flat_map(|it| Rerun::selectors(it)).collect();
        assert_eq!(built, rerun.models);
        assert_eq!(Rerun::selectors(&["build".to_owned()]), ["*"]);
    }
}
