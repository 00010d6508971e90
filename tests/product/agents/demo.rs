//! Every tool on the demo, and an agent's own fix from its diff to its receipt.

use std::fs;

use countersign_testkit::{Answer, Mock, orchestrators};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::Agent;
use crate::cli::{Cli, items, text};

const DEDUPLICATE: &str =
    "diff --git a/dbt/models/orders/stg_orders.sql b/dbt/models/orders/stg_orders.sql
--- a/dbt/models/orders/stg_orders.sql
+++ b/dbt/models/orders/stg_orders.sql
@@ -8,2 +8,3 @@
     loaded_at
 from {{ source('shop', 'order_events') }}
+qualify row_number() over (partition by order_id order by loaded_at, event_id) = 1
";
const DROP_MINUTES: &str = "--- a/models/fleet/fct_trips.sql\n+++ b/models/fleet/fct_trips.sql\n@@ -10,3 +10,2 @@\n     vehicles.depot,\n-    trips.minutes,\n     trips.booked_at,\n";

fn names(list: &Value) -> Vec<&str> {
    items(list).iter().map(|item| text(&item["name"])).collect()
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn every_tool_answers_and_an_agents_fix_is_signed_and_receipted() {
    let folder = TempDir::new().unwrap();
    let mut cli = Cli::new(folder.path());
    cli.json(&["demo", "."]);
    let chat = Mock::start(|_| Answer::ok("ok"));
    let kafka = Mock::start(|_| Answer::ok(json!({ "connector": { "state": "RUNNING" } })));
    let secrets = [("HOOK", &*chat.url), ("LOGIN", orchestrators::SECRET)];
    cli.variables.extend(secrets.map(|(name, value)| (name.to_owned(), value.to_owned())));
    cli.json(&["connections", "add", "feeds", "--kind", "kafka_connect", "--url", &kafka.url]);
    for kind in ["slack", "teams"] {
        cli.json(&["connections", "add", kind, "--kind", kind, "--password-env", "HOOK"]);
    }
    let mut agent = Agent::start(&cli, &[]);
    explore(&mut agent);
    have_it_fixed(&mut agent, &cli);
    do_the_other_jobs(&mut agent);
    trigger(&mut agent, &cli);
    agent.call("get_connector_status", json!({ "connectorName": "orders" }));
    agent.call("send_slack_alert", json!({ "channel": "data", "message": "Fixed." }));
    agent.call("send_teams_alert", json!({ "title": "Orders", "message": "Fixed." }));
    let metric = agent.call("list_metrics", json!({}))["metrics"][0]["name"].take();
    agent.call("query_metric", json!({ "metric": metric }));
    agent.call("run_checks", json!({}));
    let nowhere = TempDir::new().unwrap();
    assert_eq!(agent.called, Agent::start(&Cli::new(nowhere.path()), &[]).names());
}

fn explore(agent: &mut Agent) {
    let page = agent.call("search_assets", json!({ "query": "fct", "limit": 2 }));
    assert_eq!((items(&page["assets"]).len(), &page["nextOffset"]), (2, &2.into()));
    agent.call("record_note", json!({ "assetId": "fct_orders", "text": "In euros." }));
    let table = agent.call("explain_table", json!({ "tableIdentifier": "fct_orders" }));
    assert_eq!(table["asset"]["properties"]["notes"], json!(["Test client (agent): In euros."]));
    assert_eq!(
        (&table["schema"]["columnCount"], &table["cost"]["available"]),
        (&6.into(), &false.into())
    );
    let lineage = agent.call(
        "trace_cross_platform_lineage",
        json!({ "assetId": "fct_orders", "direction": "upstream" }),
    );
    assert_eq!(names(&lineage["upstream"]), ["stg_orders", "shop.order_events"]);
    assert_eq!(
        (items(&lineage["columnLineage"]).len(), items(&lineage["crossPlatformEdges"]).len()),
        (6, 2)
    );

    let cut = agent.call("blast_radius_analysis", json!({ "assetId": "fct_trips", "maxDepth": 1 }));
    assert_eq!((&cut["truncated"], &cut["estimatedUsersAffected"]), (&true.into(), &Value::Null));
    let column = |name| json!({ "assetId": "fct_store_sales", "columnName": name, "changeType": "column_drop" });
    assert_eq!(agent.call("blast_radius_analysis", column("net_sales"))["dashboardsAffected"], 1);
    assert_eq!(agent.call("blast_radius_analysis", column("store_id"))["severity"], "LOW");
    let diff = agent
        .call("blast_radius_analysis", json!({ "changeType": "pr_diff", "prDiff": DROP_MINUTES }));
    assert_eq!(
        diff["changes"],
        json!([{ "assetId": "model.demo.fct_trips", "columnName": "minutes", "changeType": "column_drop" }])
    );
    assert_eq!(names(&diff["impacts"][0]["affectedConsumers"])[0], "Fleet today");

    let run = agent.call(
        "run_quality_check",
        json!({ "datasetId": "fct_orders", "metrics": ["uniqueness"], "schema": "public" }),
    );
    assert_eq!(
        (names(&run["metrics"]), &run["overallScore"]),
        (vec!["uniqueness_order_id"], &0.0.into())
    );
    assert_eq!(
        agent.call("get_quality_score", json!({ "datasetId": "fct_orders" }))["breakdown"]["uniqueness"],
        0.0
    );
    let point = json!({ "source": "tableau", "metric": "visits", "value": 1, "timestamp": 1_700_000_000_000_i64 });
    assert_eq!(
        agent.call("monitor_metrics", json!({ "dataPoints": [point] }))["monitoredMetrics"],
        json!(["tableau:visits"])
    );
}

fn have_it_fixed(agent: &mut Agent, cli: &Cli) {
    let dashboard = json!({ "assetId": "Daily sales" });
    assert_eq!(agent.call("check_dashboard_health", dashboard.clone())["healthy"], false);
    let signal = json!({ "metric": "gross_sales", "source": "tableau", "value": 2, "expected": 1, "deviation": 9 });
    let found = agent.call("diagnose_incident", json!({ "anomalySignals": [signal] }));
    assert_eq!((text(&found["cause"]), &found["confidence"]), ("duplicate_delivery", &Value::Null));
    let incident = json!({ "incidentId": found["incidentId"], "incidentType": found["type"], "confidence": 1.0 });
    let cause = agent.call("get_root_cause", incident.clone());
    assert_eq!(items(&cause["causalChain"]).last().unwrap()["entity"], "shop.order_events");
    let days = cli.json(&["diagnose", text(&found["incidentId"])])["cause"]["days"].take();
    let bucket = json!({ "metric": "gross_sales", "time": days[0] });
    let explained = agent.call("explain_metric", bucket.clone());
    assert!(explained["value"].as_f64() > explained["expected"].as_f64(), "{explained:#}");
    assert_eq!(agent.call("investigate_metric", bucket)["incidentId"], found["incidentId"]);
    assert_eq!(agent.call("get_check_records", json!({}))["checks"][0]["alarms"], 1);
    let suggested = agent.call("suggest_metrics", json!({}));
    assert!(items(&suggested["suggestions"]).iter().all(|it| it["name"] != "gross_sales"));
    let mut dry_run = incident.clone();
    dry_run["dryRun"] = true.into();
    assert_eq!(agent.call("remediate", dry_run)["success"], true);

    let change = json!({ "title": "Keep one event an order", "reason": "They came twice.", "diff": DEDUPLICATE, "incidentId": found["incidentId"] });
    let filed = agent.call("propose_change", change);
    assert_eq!(
        (text(&filed["status"]), text(&filed["author"])),
        ("pending", "Test client (agent)"),
        "{filed:#}"
    );
    assert!(agent.progress.to_string().contains("Rehearsing"), "{}", agent.progress);
    let waiting = agent.call("remediate", incident.clone());
    assert_eq!(
        (text(&waiting["error"]), &waiting["approvalId"]),
        ("approval_required", &filed["proposalId"])
    );

    let id = text(&filed["proposalId"]);
    cli.json(&["approve", id, "--digest", text(&filed["digest"]), "--key", "demo-keys/owner"]);
    let done = agent.call("remediate", incident);
    assert_eq!(done["success"], true, "{done:#}");
    let value = &filed["rehearsal"]["metrics"][0];
    let seen = |shown: &str| json!({ "assetId": "Daily sales", "metric": value["metric"], "bucket": value["bucket"], "value": value[shown] });
    assert_eq!(agent.call("report_bi_value", seen("now"))["matches"], false);
    assert_eq!(
        agent.call("get_proposal", json!({ "proposalId": id }))["status"],
        "awaiting_handoff"
    );
    assert_eq!(agent.call("report_bi_value", seen("after"))["confirmedProposals"], json!([id]));

    let receipt = agent.call("get_receipts", json!({}))["receipts"][0].take();
    assert_eq!(
        (&receipt["signedBy"], &receipt["valid"]),
        (&json!(["Data owner (demo)"]), &true.into())
    );
    assert_eq!(cli.answer(&["verify", text(&receipt["folder"])]).0, 0);
    assert_eq!(agent.call("check_dashboard_health", dashboard)["healthy"], true);
    let history = agent.call(
        "get_incident_history",
        json!({ "includeMTTRReport": true, "similarTo": "gross_sales" }),
    );
    assert_eq!(
        (&history["totalIncidents"], &history["mttrReport"]["resolvedIncidents"]),
        (&3.into(), &1.into())
    );
    assert_eq!(history["similarIncidents"][0]["id"], found["incidentId"]);
}

fn do_the_other_jobs(agent: &mut Agent) {
    let spend = agent.call("get_spend", json!({ "days": 30 }));
    assert!(spend["metered"].is_null() && spend["dbtRunTime"]["total"].as_f64() > Some(0.0));
    let saving = &spend["savings"][0];
    let filed = agent.call("propose_saving", json!({ "savingId": saving["savingId"] }));
    assert_eq!(filed["proposalId"], saving["proposal"]["proposalId"], "it is proposed once");

    let wanted =
        json!({ "assetIds": ["Fleet today"], "role": "planner", "reason": "Routes", "days": 2 });
    let grant = agent.call("request_access", wanted);
    assert!(grant["task"].to_string().contains("fct_trips"), "{grant:#}");
    let grants = agent.call("list_access_grants", json!({ "role": "planner" }));
    assert_eq!((&grants["total"], text(&grants["grants"][0]["state"])), (&1.into(), "requested"));

    let found = agent.call("find_sensitive_columns", json!({}))["columns"][0].take();
    assert_eq!(found["dashboards"][0]["isEmbedded"], true, "{found:#}");
    let column = json!({ "assetId": found["assetId"], "column": found["column"] });
    assert_eq!(agent.call("propose_masking", column)["status"], "pending");

    let plan =
        agent.call("plan_migration", json!({ "to": "lakehouse", "assetIds": ["dim_customers"] }));
    let name = json!({ "migrationId": plan["migrationId"] });
    agent.call("check_parity", name.clone());
    let tracked = agent.call("get_migrations", name);
    assert_eq!(tracked["migrations"][0]["waves"][0]["tables"][0]["parity"]["verdict"], "missing");
    let pair = json!({ "to": "lakehouse", "table": "fct_trips" });
    assert_eq!(agent.call("compare_table", pair)["verdict"], "missing");
}

/// Each files the one request, and the last runs it once it is signed.
fn trigger(agent: &mut Agent, cli: &Cli) {
    let wanted =
        json!({ "models": ["sales_by_channel"], "commands": [["run-operation", "drop_all"]] });
    let (prefect, airflow) = (orchestrators::prefect(), orchestrators::airflow(true));
    let through = |kind: &str, settings: String| {
        let add = ["connections", "add", kind, "--kind", kind, "--use", "--password-env", "LOGIN"];
        cli.json(&[&add[..], &Vec::from_iter(settings.split(' '))].concat());
    };
    let idle = format!("url={}", airflow.url);
    let factory = format!(
        "{idle} login_{idle} tenant=t client_id=c subscription=s resource_group=g factory=f pipeline=p"
    );
    let mut requests = Vec::new();
    for (kind, settings, tool, mut arguments) in [
        ("dagster", format!("{idle} job=j"), "trigger_dagster_job", json!({ "jobName": "j" })),
        (
            "adf",
            factory,
            "trigger_adf_pipeline",
            json!({ "factoryName": "f", "pipelineName": "p" }),
        ),
        (
            "dbt_cloud",
            format!("{idle} account=7 job=9"),
            "trigger_dbt_cloud_job",
            json!({ "accountId": "7", "jobId": 9 }),
        ),
        (
            "airflow",
            format!("{idle} dag=rerun user=admin"),
            "trigger_airflow_dag",
            json!({ "dagId": "rerun", "conf": wanted }),
        ),
        (
            "prefect",
            format!("url={}/api/accounts/a/workspaces/w deployment=rerun/dbt", prefect.url),
            "trigger_prefect_flow",
            json!({ "deploymentId": "d-1" }),
        ),
    ] {
        through(kind, settings);
        arguments["parameters"] = wanted.clone();
        let answer = agent.call(tool, arguments);
        assert_eq!(
            (&answer["triggered"], text(&answer["error"])),
            (&false.into(), "approval_required"),
            "{tool}"
        );
        requests.push(text(&answer["approvalId"]).to_owned());
    }
    requests.dedup();
    let [request] = &requests[..] else { panic!("{requests:?}") };
    assert_eq!(
        agent.call("list_proposals", json!({ "limit": 1 }))["proposals"][0]["title"],
        "Rerun sales_by_channel"
    );
    assert!(
        agent
            .refusal("trigger_prefect_flow", json!({ "deploymentId": "another" }))
            .starts_with("not_found")
    );
    assert_eq!(prefect.calls("create_flow_run").len() + airflow.calls("").len(), 0);

    cli.approve(&cli.proposal(request), "demo-keys/owner");
    let queued =
        agent.call("trigger_prefect_flow", json!({ "deploymentId": "d-1", "parameters": wanted }));
    assert_eq!(
        (&queued["triggered"], text(&queued["flowRunId"])),
        (&true.into(), "run-1"),
        "{queued:#}"
    );
    let [sent] = &prefect.calls("create_flow_run")[..] else { panic!() };
    assert!(sent.body.contains("sales_by_channel") && !sent.body.contains("drop_all"), "{sent:?}");
    assert!(
        !fs::read_to_string(cli.workspace.join("countersign.toml"))
            .unwrap()
            .contains(orchestrators::SECRET)
    );
}
