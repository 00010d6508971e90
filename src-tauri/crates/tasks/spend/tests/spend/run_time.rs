use countersign_base::{Code, Error};
use countersign_graph::{Problem, ProblemKind, RunResult, RunStatus};
use countersign_spend::{ModelRun, SpendUnit, runs_in};

use super::*;

fn run(name: &str, days_ago: u32, seconds: f64) -> ModelRun {
    ModelRun { model: format!("model.shop.{name}").into(), at: at(days_ago, 3600), seconds }
}

#[test]
fn only_builds_that_ran_are_runs() {
    let ran = |name, status, seconds| {
        let (mut model, at) = (model(name, &[]), Some(at(1, 3600)));
        let result = RunResult { status, at, message: None, failures: None, seconds };
        model.dbt.as_mut().unwrap().last_run = Some(result);
        model
    };
    let graph = graph_of(vec![
        ran("built", RunStatus::Passed, Some(4.0)),
        ran("failed", RunStatus::Failed, Some(2.0)),
        ran("skipped", RunStatus::Skipped, Some(0.0)),
        ran("untimed", RunStatus::Passed, None),
        Asset { kind: AssetKind::Source, ..ran("fresh", RunStatus::Passed, Some(1.0)) },
    ]);
    assert_eq!(runs_in(&graph), [run("built", 1, 4.0), run("failed", 1, 2.0)]);
}

#[tokio::test]
async fn run_time_is_measured_when_the_meter_fails() {
    let seconds = |day| match day {
        0 => 1.0,
        4 => 900.0,
        day => 100.0 + f64::from(day % 3),
    };
    let mut runs = Vec::from_iter((0..50).map(|day| run("orders", day, seconds(day))));
    runs.extend([runs[1].clone(), run("deleted", 4, 7.0), run("orders", 70, f64::NAN)]);
    let (graph, job) = (graph_of(shop()), Job::silent());
    let meter = Err(Error::new(Code::LoginRefused, "No secret is saved.", "Save one."));
    let (report, _) =
        Survey { meter, runs: &runs, ..survey(&graph, None, &job) }.measure().await.unwrap();

    assert_eq!((report.since, report.until, &report.metered), (at(29, 0), now(), &None));
    assert_says(&report.unknown, "No secret is saved. Save one.");
    assert_adds_up(&report.run_time, (0..30).map(seconds).sum::<f64>() + 7.0);
    assert_eq!(report.run_time.models[0].count, 30);
    assert_eq!(amount(&report.run_time, "dbt nodes that are not in the graph"), 7.0);
    let [spike] = &spikes(&report.run_time)[..] else { panic!("{:#?}", report.run_time.days) };
    assert!(spike.starts_with("2026-03-16") && spike.contains("orders rose most"), "{spike}");
}

#[tokio::test]
async fn a_model_is_retired_only_when_nothing_may_read_it() {
    let names = ["unread", "parent", "watched", "packaged", "python", "a_source", "maybe_linked"];
    let mut assets = Vec::from(names.map(|name| model(name, &[])));
    assets[3].dbt.as_mut().unwrap().in_root_project = false;
    assets[4].path = Some("models/python.py".to_owned());
    let source = Asset::new("source.shop.marts.a_source", AssetKind::Source, Tool::Dbt, "a_source");
    assets.push(Asset { relation: assets[5].relation.clone(), ..source });
    assets.push(model("never_built", &["parent"]));
    let link = Problem::new(ProblemKind::UnresolvedLink, "Which?", "Say.");
    let link = Problem { candidates: vec![assets[6].id.clone()], ..link };
    let problems = vec![link, Problem::new(ProblemKind::Unreadable, "Damaged.", "Export it.")];
    let watched = [assets[2].id.clone()];
    let graph =
        Graph::build(vec![Fragment { assets, problems, ..Fragment::default() }], Vec::new());

    let (runs, job) = (names.map(|name| run(name, 1, 5900.0)), Job::silent());
    let survey = Survey { runs: &runs, watched: &watched, ..survey(&graph, None, &job) };
    let (_, savings) = survey.measure().await.unwrap();
    assert_eq!(ids(&savings), ["retire:unread"]);
    assert_eq!((savings[0].estimate, savings[0].unit), (Some(6000.0), SpendUnit::Seconds));
    for doubt in ["could not tell", "no BI files", "1 gap"] {
        assert_says(&savings[0].cautions, doubt);
    }
}

#[tokio::test]
async fn only_bad_days_and_cancelling_are_errors() {
    let (graph, job) = (Graph::default(), Job::silent());
    let over = async |days| {
        let measured = Survey { days, ..survey(&graph, None, &job) }.measure().await;
        measured.map(|(report, _)| report.run_time.days.len()).map_err(|error| error.code)
    };
    assert_eq!([over(1).await, over(180).await], [Ok(1), Ok(180)]);
    assert_eq!([over(0).await, over(181).await], [Err(Code::BadInput); 2]);
    job.cancel();
    assert_eq!(over(30).await, Err(Code::Cancelled));
    assert!(Meter::connect(&settings("trino", "", &[])).unwrap().is_none());
}
