//! What an agent can and cannot do over MCP.

mod client;
mod demo;
mod drafting;
mod guards;
mod questions;

use std::fs;

use countersign_testkit::{Answer, Mock};
use serde_json::json;
use tempfile::TempDir;

pub use self::client::Agent;
use crate::cli::{Cli, items};

#[test]
fn only_what_is_offered_can_be_called_and_only_configured_addresses_are_reached() {
    let folder = TempDir::new().unwrap();
    let status = json!({
        "name": "orders", "type": "sink", "connector": { "state": "RUNNING", "worker_id": "w:1" },
        "tasks": [{ "id": 0, "state": "FAILED", "worker_id": "w:1", "trace": "a.ConnectException: hunter2" }],
    });
    let kafka = Mock::start(move |_| Answer::ok(&status));
    let (slack, stranger) = (Mock::start(|_| Answer::ok("ok")), Mock::start(|_| Answer::ok("ok")));
    let config = format!(
        "[connections.feeds]\nkind = 'kafka_connect'\nurl = '{}'\n[connections.chat]\nkind = 'slack'\npassword_env = 'HOOK'\n",
        kafka.url
    );
    fs::write(folder.path().join("countersign.toml"), config).unwrap();
    let cli =
        Cli { variables: vec![("HOOK".into(), slack.url.clone())], ..Cli::new(folder.path()) };

    let mut agent = Agent::start(&cli, &[]);
    assert!(agent.tools.iter().all(|tool| tool["outputSchema"]["type"] == "object"));
    let state =
        agent.call("get_connector_status", json!({ "name": "orders", "connectUrl": kafka.url }));
    assert_eq!(
        state["tasks"],
        json!([{ "id": 0, "state": "FAILED", "worker_id": "w:1", "trace": "ConnectException" }])
    );
    agent.call("send_slack_alert", json!({ "channel": "#data", "message": "<!channel> hello" }));
    assert!(slack.calls("")[0].body.contains("From Test client (agent)"));
    for (tool, arguments) in [
        ("get_connector_status", json!({ "connectorName": "orders", "connectUrl": stranger.url })),
        ("send_slack_alert", json!({ "channel": "a", "message": "b", "webhookUrl": stranger.url })),
        ("send_teams_alert", json!({ "title": "a", "message": "b", "webhookUrl": slack.url })),
        ("trigger_airflow_dag", json!({ "dagId": "any" })),
        ("assess_impact", json!({ "assetId": "no_such_table" })),
        ("get_lineage", json!({ "datasetId": "no_such_table" })),
        ("explain_table", json!({ "tableIdentifier": "no_such_table" })),
        ("run_quality_check", json!({ "datasetId": "no_such_table" })),
    ] {
        let refusal = agent.refusal(tool, arguments);
        assert!(
            refusal.starts_with("not_found") && !refusal.contains("127.0.0.1"),
            "{tool}: {refusal}"
        );
    }
    assert_eq!((stranger.calls("").len(), slack.calls("").len()), (0, 1));
    assert!(
        agent.refusal("monitor_metrics", json!({ "dataPoints": "many" })).starts_with("bad_input")
    );

    let point = |value| json!({ "source": "etl", "metric": "rows", "value": value });
    let usual = Vec::from_iter([98, 103, 100, 95, 101, 104, 99, 100, 97, 102].map(point));
    assert_eq!(
        agent.call("monitor_metrics", json!({ "dataPoints": usual }))["anomaliesDetected"],
        0
    );
    let fall = agent.call("monitor_metrics", json!({ "dataPoints": [point(101), point(40)] }));
    assert_eq!(
        (items(&fall["detections"]).len(), &fall["detections"][0]["expected"]),
        (1, &100.0.into())
    );

    let mut reader = Agent::start(&cli, &["--read-only", "--allow", "search_assets,Remediate"]);
    assert_eq!(Vec::from_iter(reader.names()), ["search_assets"]);
    assert_eq!(reader.tools[0]["annotations"]["readOnlyHint"], true);
    assert!(reader.refusal("remediate", json!({ "incidentId": "inc-1" })).starts_with("protocol"));
    assert_eq!(cli.refusal(&["mcp", "--allow", "approve"]), "bad_input");
}
