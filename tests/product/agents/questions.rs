//! What people ask an agent, each with its right answer and the calls that it may take.

use serde_json::{Value, json};

use super::Agent;
use crate::{
    cli::{items, text},
    shop::{APPENDING, BY_EVENT_TIME, STAGING, Shop},
};

const BOARD: (&str, &str) = (
    "models/board.yml",
    "exposures:\n  - {name: board, label: Daily takings, type: dashboard, owner: {name: BI}, depends_on: [ref('fct')]}\n",
);

#[track_caller]
fn ask(
    agent: &mut Agent,
    question: &str,
    most_calls: usize,
    right: Value,
    work: impl FnOnce(&mut Agent) -> Value,
) {
    let before = agent.calls;
    assert_eq!(work(agent), right, "{question}");
    assert!(agent.calls - before <= most_calls, "{question}");
}

#[test]
fn an_agent_works_each_question_to_its_answer_without_a_person() {
    let shop = Shop::unbuilt(&[STAGING, APPENDING, BOARD], Shop::UP_TO_NOW);
    let config = shop.cli.workspace.join("countersign.toml");
    std::fs::write(&config, std::fs::read_to_string(&config).unwrap() + "by = 'account_id % 2'\n")
        .unwrap();
    shop.dbt(&["build"]);
    let truth = |filter: &str| {
        json!(shop.warehouse.sql(format!("select sum(amount)::float8 from analytics.fct where paid_at::date = current_date - 1 and {filter}")).parse::<f64>().unwrap())
    };
    let (agent, reader) =
        (&mut Agent::start(&shop.cli, &[]), &mut Agent::start(&shop.cli, &["--read-only"]));
    assert!(
        agent.list_bytes < 30_000 && !agent.names().contains("trigger_airflow_dag"),
        "{}",
        agent.list_bytes
    );
    let (yesterday, table) =
        (json!({ "metric": "takings", "from": "yesterday" }), json!({ "assetId": "fct" }));

    ask(reader, "What were yesterday's takings?", 2, truth("true"), |it| {
        let metric = it.call("list_metrics", json!({}))["metrics"][0]["name"].take();
        it.call("query_metric", json!({ "metric": metric, "from": "yesterday" }))["values"][0]["value"].take()
    });
    ask(reader, "And of the odd accounts?", 1, truth("account_id % 2 = 1"), |it| {
        it.call("query_metric", json!({ "metric": "takings", "from": "yesterday", "segment": "1" }))
            ["values"][0]["value"]
            .take()
    });
    ask(reader, "How are takings defined?", 1, json!("sum(amount)"), |it| {
        it.call("list_metrics", json!({}))["metrics"][0]["value"].take()
    });
    ask(reader, "Who is hit if fct goes?", 1, json!("board"), |it| {
        it.call("blast_radius_analysis", table.clone())["affectedConsumers"][0]["name"].take()
    });
    ask(agent, "Is the board right?", 2, json!(true), |it| {
        it.call("run_checks", json!({}));
        it.call("check_dashboard_health", json!({ "assetId": "Daily takings" }))["healthy"].take()
    });

    shop.load("call repeat(current_date - 1, current_date - interval '12 hours', localtimestamp)");
    let day = shop.warehouse.sql("select current_date - 1");
    let signal =
        json!({ "anomalySignals": [{ "metric": "row_count", "source": "fct", "value": 1 }] });
    ask(reader, "Was yesterday unusual?", 1, json!([truth("true"), true]), |it| {
        let found = it.call("query_metric", yesterday)["values"][0].take();
        json!([found["value"], found["isUnusual"]])
    });
    let misspelt = json!({ "metric": "takings", "time": day, "segment": "odd" });
    assert!(reader.refusal("explain_metric", misspelt).contains("no such segment"));
    let of_a_dashboard = reader.refusal("get_root_cause", json!({ "assetId": "board" }));
    assert!(of_a_dashboard.contains("board is no warehouse table"), "{of_a_dashboard}");
    let seen =
        json!({ "assetId": "board", "metric": "takings", "bucket": day, "value": truth("true") });
    assert_eq!(agent.call("report_bi_value", seen)["matches"], true);
    ask(reader, "By how much?", 1, json!(true), |it| {
        let found = it.call("explain_metric", json!({ "metric": "takings", "time": day }));
        json!(
            (1.3..1.7).contains(
                &(found["value"].as_f64().unwrap() / found["expected"].as_f64().unwrap())
            )
        )
    });
    ask(reader, "What is wrong with fct?", 1, json!("duplicate_delivery"), |it| {
        it.call("get_root_cause", table)["cause"].take()
    });
    ask(reader, "My monitor saw a spike. Why?", 1, json!(["duplicate_delivery", null]), |it| {
        let found = it.call("diagnose_incident", signal.clone());
        json!([found["cause"], found["incidentId"]])
    });
    assert_eq!(shop.cli.json(&["inbox"])["items"], json!([]), "a reader records nothing");
    ask(
        agent,
        "Open an incident for it, with its cause.",
        1,
        json!(["duplicate_delivery", "inc-1"]),
        |it| {
            let found = it.call("diagnose_incident", signal);
            json!([found["cause"], found["incidentId"]])
        },
    );
    ask(agent, "Why is the board at risk?", 2, json!(["fct fails a check, and feeds it."]), |it| {
        assert_eq!(items(&it.call("run_checks", json!({}))["openIncidents"]).len(), 1);
        let health = it.call("check_dashboard_health", json!({ "assetId": "board" }));
        let board = items(&health["problems"]).iter().find(|it| it["name"] == "board").unwrap();
        json!(Vec::from_iter(
            items(&board["findings"]).iter().filter(|it| text(it).starts_with("fct"))
        ))
    });
}

#[test]
fn a_reader_finds_late_rows_that_no_check_has_seen() {
    let shop = Shop::live_with(BY_EVENT_TIME);
    shop.load_late_rows();
    let found = Agent::start(&shop.cli, &["--read-only"])
        .call("get_root_cause", json!({ "assetId": "fct" }));
    assert_eq!(found["cause"], "late_rows_skipped");
}

#[test]
fn a_day_gives_the_week_that_holds_it() {
    let shop = Shop::unbuilt(&[STAGING, APPENDING], Shop::UP_TO_NOW);
    let config = shop.cli.workspace.join("countersign.toml");
    std::fs::write(&config, std::fs::read_to_string(&config).unwrap() + "grain = 'week'\n")
        .unwrap();
    shop.dbt(&["run"]);
    let wednesday = shop.warehouse.sql("select date_trunc('week', current_date)::date - 12");
    let week = Agent::start(&shop.cli, &[])
        .call("query_metric", json!({ "metric": "takings", "from": wednesday }));
    assert_eq!(items(&week["values"]).len(), 1, "{week:#}");
}
