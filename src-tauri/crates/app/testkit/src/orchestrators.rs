//! The orchestrators' APIs. Each has old runs of other people's, and a run succeeds once it is looked at.

use serde_json::{Value, json};

use crate::{Answer, Call, Mock};

pub const SECRET: &str = "open-sesame";

/// `admin` with the secret.
pub fn is_basic(call: &Call) -> bool {
    call.header("authorization") == "Basic YWRtaW46b3Blbi1zZXNhbWU="
}

fn is_bearer(call: &Call, token: &str) -> bool {
    call.header("authorization") == format!("Bearer {token}")
}

fn refusal(status: u16) -> Answer {
    Answer::new(status, json!({ "detail": "Refused" }))
}

/// Prefect Cloud, which differs from the server in its path and its login.
pub fn prefect() -> Mock {
    let mut keys: Vec<Value> = Vec::new();
    Mock::start(move |call| {
        let (method, path) = call.route();
        let run = |state| json!({ "id": "run-1", "state_type": state });
        match (method, path.strip_prefix(&["api", "accounts", "a", "workspaces", "w"]).unwrap()) {
            _ if !is_bearer(call, SECRET) => refusal(401),
            ("GET", ["deployments", "name", "rerun", "dbt"]) => Answer::ok(
                json!({ "id": "d-1", "parameter_openapi_schema": { "properties": { "commands": {}, "full_refresh": {} } } }),
            ),
            ("POST", ["deployments", "d-1", "create_flow_run"]) => {
                let mut body = call.json();
                assert_eq!(
                    Vec::from_iter(body["parameters"].as_object().unwrap().keys()),
                    ["commands", "full_refresh"]
                );
                keys.push(body["idempotency_key"].take());
                assert!(keys.iter().all(|key| key.is_string() && *key == keys[0]), "a second run");
                Answer::new(if keys.len() == 1 { 201 } else { 200 }, run("SCHEDULED"))
            }
            ("POST", ["flow_runs", "filter"]) => {
                let is_known =
                    keys.contains(&call.json()["flow_runs"]["idempotency_key"]["any_"][0]);
                Answer::ok(Value::from_iter(is_known.then(|| run("RUNNING"))))
            }
            ("GET", ["flow_runs", "run-1"]) => Answer::ok(run("COMPLETED")),
            _ => refusal(404),
        }
    })
}

pub fn airflow(is_third: bool) -> Mock {
    let mut made: Option<String> = None;
    Mock::start(move |call| {
        let run = |id: &str, state| json!({ "dag_run_id": id, "state": state });
        let is_known = if is_third { is_bearer(call, "a-jwt") } else { is_basic(call) };
        let (method, path) = call.route();
        match (method, path.as_slice()) {
            ("POST", ["auth", "token"]) if is_third => match call.json()["password"] == SECRET {
                true => Answer::new(201, json!({ "access_token": "a-jwt" })),
                false => refusal(401),
            },
            (_, ["api", version, ..]) if (*version == "v2") != is_third => {
                Answer::new(404, "<html>")
            }
            ("GET", [_, _, "version"]) => Answer::ok(json!({ "version": "3.3.2" })),
            _ if !is_known => refusal(403),
            ("GET", [_, _, "dags", "rerun"]) => Answer::ok(json!({ "is_paused": false })),
            ("POST", [_, _, "dags", "rerun", "dagRuns"]) => {
                let body = call.json();
                let id = body["dag_run_id"].as_str().unwrap();
                assert!(
                    body.get("logical_date").is_some() == is_third
                        && body["conf"]["commands"].is_array()
                );
                match made.replace(id.to_owned()) {
                    None => Answer::ok(run(id, "queued")),
                    Some(first) => {
                        assert_eq!(first, id, "a second run");
                        refusal(409)
                    }
                }
            }
            ("GET", [.., "dagRuns", id]) if made.as_deref() == Some(id) => {
                Answer::ok(run(id, "success"))
            }
            _ => refusal(404),
        }
    })
}

pub fn dagster() -> Mock {
    let mut tags: Option<Value> = None;
    Mock::start(move |call| {
        assert_eq!((call.method.as_str(), call.path.as_str()), ("POST", "/graphql"));
        if call.header("dagster-cloud-api-token") != SECRET {
            return refusal(401);
        }
        let Value::Object(body) = call.json() else { unreachable!() };
        let (query, variables) = (body["query"].as_str().unwrap(), &body["variables"]);
        let run = |status| json!({ "__typename": "Run", "runId": "run-1", "status": status });
        let answer = if query.contains("repositoriesOrError") {
            let repository =
                json!({ "name": "r", "location": { "name": "l" }, "jobs": [{ "name": "rerun" }] });
            json!({ "__typename": "RepositoryConnection", "nodes": [repository] })
        } else if query.contains("launchRun") {
            let selector =
                json!({ "repositoryLocationName": "l", "repositoryName": "r", "jobName": "rerun" });
            assert_eq!(variables["run"]["selector"], selector);
            assert!(
                tags.replace(variables["run"]["executionMetadata"]["tags"].clone()).is_none(),
                "a second run"
            );
            json!({ "__typename": "LaunchRunSuccess", "run": run("QUEUED") })
        } else if query.contains("runsOrError") {
            let is_known = tags
                .iter()
                .any(|it| it.as_array().unwrap().contains(&variables["filter"]["tags"][0]));
            json!({ "__typename": "Runs", "results": Vec::from_iter(is_known.then(|| run("STARTED"))) })
        } else {
            run("SUCCESS")
        };
        Answer::ok(json!({ "data": { "answer": answer } }))
    })
}

pub fn data_factory() -> Mock {
    let mut made: Option<Value> = None;
    Mock::start(move |call| {
        if call.path == "/t/oauth2/v2.0/token" {
            assert_eq!(call.header("content-type"), "application/x-www-form-urlencoded");
            assert!(
                call.body.starts_with("grant_type=client_credentials&client_id=c&")
                    && call.body.ends_with("%2F.default")
            );
            return match call.body.contains(SECRET) {
                true => Answer::ok(json!({ "access_token": "an-azure-token", "expires_in": 3599 })),
                false => Answer::new(
                    400,
                    json!({ "error": "invalid_client", "error_description": "AADSTS7000215" }),
                ),
            };
        }
        assert!(is_bearer(call, "an-azure-token") && call.parameter("api-version") == "2018-06-01");
        let factory =
            "/subscriptions/s/resourceGroups/g/providers/Microsoft.DataFactory/factories/f/";
        match (call.method.as_str(), call.path.strip_prefix(factory).unwrap()) {
            ("GET", "pipelines/rerun") => Answer::ok(
                json!({ "properties": { "parameters": { "countersign_key": {}, "commands": {} } } }),
            ),
            ("POST", "pipelines/rerun/createRun") => {
                assert!(call.json()["commands"].is_string() && call.json().get("models").is_none());
                assert!(made.replace(call.json()).is_none(), "a second run");
                Answer::ok(json!({ "runId": "run-1" }))
            }
            ("POST", "queryPipelineRuns") => {
                let query = call.json();
                assert!(
                    query["lastUpdatedAfter"].as_str().unwrap()
                        < query["lastUpdatedBefore"].as_str().unwrap()
                );
                let ours = made
                    .iter()
                    .map(|it| json!({ "runId": "run-1", "status": "Queued", "parameters": it }));
                Answer::ok(match query["continuationToken"] == "page-2" {
                    true => json!({ "value": Vec::from_iter(ours) }),
                    false => {
                        json!({ "value": [{ "runId": "other", "status": "Failed" }], "continuationToken": "page-2" })
                    }
                })
            }
            ("GET", "pipelineruns/run-1") => {
                Answer::ok(json!({ "runId": "run-1", "status": "Succeeded" }))
            }
            _ => refusal(404),
        }
    })
}

pub fn dbt_cloud() -> Mock {
    let mut cause: Option<Value> = None;
    Mock::start(move |call| {
        let run = |id, status, cause: &Value| json!({ "id": id, "status": status, "href": "https://dbt.invalid/1", "trigger": { "cause": cause } });
        let data =
            match (call.method.as_str(), call.path.strip_prefix("/api/v2/accounts/7/").unwrap()) {
                _ if !is_bearer(call, SECRET) => return refusal(401),
                ("GET", "jobs/9/") => json!({ "name": "Rerun", "state": 1 }),
                ("POST", "jobs/9/run/") => {
                    assert_eq!(
                        call.json()["steps_override"],
                        json!(["dbt build --full-refresh --select fct"])
                    );
                    assert_eq!(call.json()["git_sha"].as_str().map(str::len), Some(40));
                    assert!(cause.replace(call.json()["cause"].take()).is_none(), "a second run");
                    run(1, 1, &Value::Null)
                }
                ("GET", "runs/") => {
                    assert_eq!(
                        [call.parameter("job_definition_id"), call.parameter("limit")],
                        ["9", "100"]
                    );
                    assert!(call.parameter("include_related").contains("trigger"));
                    match call.parameter("offset") {
                        "0" => (2..102).map(|id| run(id, 20, &json!("Scheduled"))).collect(),
                        _ => cause.iter().map(|cause| run(1, 3, cause)).collect(),
                    }
                }
                ("GET", "runs/1/") => run(1, 10, &Value::Null),
                _ => return refusal(404),
            };
        Answer::ok(json!({ "data": data }))
    })
}
