//! Who is told what, from the first failure to the all-clear. dbt's manifest is written here, and dbt never runs.

use countersign_testkit::{Answer, Mock, Postgres};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use crate::cli::{Cli, items, text};

/// Sources of one loader, each with a row every quarter of an hour for five weeks.
struct Feeds {
    cli: Cli,
    warehouse: Postgres,
    chat: Mock,
    count: usize,
    _folder: TempDir,
}

impl Feeds {
    /// The first has a metric in the semantic layer.
    fn new(count: usize) -> Self {
        let (folder, warehouse) = (TempDir::new().unwrap(), Postgres::start());
        let source = |number| {
            let body = json!({
                "name": format!("t{number}"), "source_name": "crm", "loader": "Ferry",
                "relation_name": format!("raw.t{number}"), "loaded_at_field": "loaded_at",
                "freshness": { "error_after": { "count": 3, "period": "hour" } },
            });
            (format!("source.p.crm.t{number}"), body)
        };
        let manifest = json!({
            "metadata": { "dbt_schema_version": "/manifest/v12.json", "adapter_type": "postgres" },
            "nodes": {},
            "sources": Map::from_iter((0..count).map(source)),
            "semantic_models": { "semantic_model.p.deals": {
                "name": "deals", "depends_on": { "nodes": ["source.p.crm.t0"] },
                "defaults": { "agg_time_dimension": "loaded_at" },
                "dimensions": [{ "name": "loaded_at", "type": "time" }],
                "measures": [{ "name": "amount", "agg": "sum" }],
            } },
            "metrics": { "metric.p.won": {
                "name": "won", "type": "simple", "type_params": { "measure": { "name": "amount" } },
            } },
        });
        let mut cli = Cli::on_manifest(folder.path(), &manifest, &warehouse);
        let chat = Mock::start(|_| Answer::ok("ok"));
        cli.variables.push(("HOOK".to_owned(), chat.url.clone()));
        cli.json(&["connections", "add", "chat", "--kind", "slack", "--password-env", "HOOK"]);
        let feeds = Self { cli, warehouse, chat, count, _folder: folder };
        feeds.warehouse.sql("create schema raw; grant usage on schema raw to reader");
        feeds.each(
            "create table TABLE as select loaded_at, 10 as amount
             from generate_series(current_date - 35, now(), '15 minutes') as loaded_at;
             grant select on TABLE to reader",
        );
        feeds
    }

    fn each(&self, sql: &str) {
        let each = (0..self.count).map(|n| sql.replace("TABLE", &format!("raw.t{n}")) + ";");
        self.warehouse.sql(String::from_iter(each));
    }

    fn round(&self) {
        self.cli.json(&["loaded"]);
        self.cli.json(&["watch", "--once"]);
    }

    fn told(&self) -> Vec<String> {
        self.chat.calls("").iter().map(|call| text(&call.json()["text"]).to_owned()).collect()
    }

    fn only_incident(&self) -> Value {
        let all = self.cli.json(&["incidents", "--all"]);
        assert_eq!(items(&all).len(), 1, "{all:#}");
        self.cli.json(&["incident", text(&all[0]["id"])])["incident"].take()
    }
}

#[test]
fn a_loader_that_stops_and_starts_is_one_incident_and_few_messages() {
    let feeds = Feeds::new(5);
    let stop = || feeds.each("delete from TABLE where loaded_at > now() - interval '4 hours'");
    let start = || feeds.each("insert into TABLE values (now(), 10)");
    feeds.round();
    stop();
    feeds.round();
    let cause = feeds.only_incident()["diagnosis"]["cause"].take();
    assert!(text(&cause["summary"]).contains("Ferry has stopped: 5 sources"), "{cause}");
    assert_eq!(feeds.told(), ["A new incident: 5 sources of Ferry have no new rows"]);

    for _ in 0..2 {
        start();
        feeds.round();
        stop();
        feeds.round();
    }
    assert_eq!(feeds.only_incident()["reopened"], 2);
    feeds.cli.json(&["close", "inc-1", "--reason", "The contract has ended."]);
    feeds.round();
    let told = feeds.told();
    assert_eq!(
        Vec::from_iter(told.iter().filter_map(|title| title.split(':').next())),
        ["A new incident", "All clear", "An incident is back", "An incident is closed"]
    );
}

#[test]
fn a_suggested_metric_waits_for_its_diagnosis_and_is_closed_as_expected() {
    let feeds = Feeds::new(1);
    let cli = &feeds.cli;
    cli.json(&["sync"]);
    assert_eq!(cli.json(&["metrics", "suggest"])[0]["metric"]["value"], "sum(amount)");
    assert_eq!(cli.refusal(&["metrics", "suggest", "--add", "won,lost"]), "not_found");
    cli.json(&["metrics", "suggest", "--add", "won"]);
    assert_eq!(cli.json(&["metrics", "suggest"]), json!([]));

    feeds.each(
        "insert into TABLE select loaded_at + interval '7 minutes', amount from TABLE
         where loaded_at::date = current_date - 2",
    );
    cli.json(&["check"]);
    assert_eq!((feeds.only_incident()["alarm"].take(), feeds.told()), ("waiting".into(), vec![]));
    feeds.round();
    let incident = feeds.only_incident();
    assert_eq!([&incident["alarm"], &incident["severity"]], ["quiet", "low"], "{incident:#}");

    cli.json(&["close", "inc-1", "--expected"]);
    feeds.round();
    assert_eq!(
        (feeds.only_incident()["closed"]["expected"].take(), feeds.told()),
        (true.into(), vec![])
    );
    assert_eq!(cli.json(&["metrics", "list"])[0]["records"][0]["expected"], 1);
    assert!(cli.prints(&["asset", "crm.t0"]).contains("0 real, 1 expected"));
}
