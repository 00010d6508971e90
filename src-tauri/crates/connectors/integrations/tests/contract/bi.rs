use countersign_base::{Code, Job};
use countersign_integrations::bi::{Holder, Schedule, Sighting, connect};
use countersign_testkit::{Answer, Fault, Mock};
use serde_json::{Value, json};

use crate::{SECRET, settings, stands_up};

const FULL: &str = "2026-03-01T06:00:00Z";
const INCREMENT: &str = "2026-03-02T06:00:00Z";

/// It has 101 workbooks and no data sources. Each sign-in ends the one before.
fn tableau() -> Mock {
    let mut session = 0;
    Mock::start(move |call| {
        let refusal = Answer::new(
            401,
            json!({ "error": { "code": "401001", "detail": "Error signing in" } }),
        );
        let (method, path) = call.route();
        assert!(call.header("accept") == "application/json" || path.ends_with(&["content"]));
        Answer::ok(match (method, &path[1..]) {
            ("POST", [_, "auth", "signin"]) => {
                let given = &call.json()["credentials"];
                assert_eq!(
                    [&given["personalAccessTokenName"], &given["site"]["contentUrl"]],
                    ["ours", "sales"]
                );
                if given["personalAccessTokenSecret"] != SECRET {
                    return refusal;
                }
                session += 1;
                json!({ "credentials": { "token": format!("t{session}"), "site": { "id": "s-1" } } })
            }
            _ if call.header("x-tableau-auth") != format!("t{session}") => return refusal,
            ("GET", [_, "sites", "s-1", "datasources"]) => {
                json!({ "pagination": { "totalAvailable": "0" }, "datasources": {} })
            }
            ("GET", [_, "sites", "s-1", "workbooks"]) => {
                let ids = [0..100, 100..101]
                    [call.parameter("pageNumber").parse::<usize>().unwrap() - 1]
                    .clone();
                let all: Vec<_> = ids.map(|id| json!({ "id": format!("w-{id}"), "name": "../Sales", "project": { "name": format!("Team {}", id / 100) }, "updatedAt": FULL })).collect();
                json!({ "pagination": { "totalAvailable": "101" }, "workbooks": { "workbook": all } })
            }
            ("GET", [.., id, "content"]) if call.parameter("includeExtract") == "False" => {
                json!(id)
            }
            ("POST", ["metadata", "graphql"]) => {
                let source = |workbook, full| {
                    json!({
                        "hasExtracts": true, "workbook": { "luid": workbook }, "extractLastRefreshTime": full,
                        "extractLastIncrementalUpdateTime": INCREMENT, "extractLastUpdateTime": INCREMENT,
                    })
                };
                let embedded = [source("w-1", INCREMENT), source("w-100", FULL)];
                let warning = json!({ "extensions": { "severity": "WARNING", "code": "PERMISSIONS_MODE_SWITCHED" } });
                json!({ "errors": [warning], "data": { "publishedDatasources": [], "embeddedDatasources": embedded } })
            }
            _ => panic!("{call:?}"),
        })
    })
}

#[tokio::test]
async fn tableau_lists_every_page_and_tells_a_full_refresh_from_an_increment() {
    let (mock, job) = (tableau(), &Job::silent());
    let with = |secret| {
        settings(
            "tableau",
            secret,
            &[("url", &mock.url), ("site", "sales"), ("token_name", "ours")],
        )
    };
    stands_up(
        &mock,
        SECRET,
        |secret| async move { connect(&with(secret), job).await?.test().await },
    )
    .await;

    let server = connect(&with(SECRET), job).await.unwrap();
    // Another machine signs in with the same token.
    connect(&with(SECRET), job).await.unwrap();
    let documents = server.documents().await.unwrap();
    assert_eq!((documents.len(), &*documents[100].path), (101, "w-100/___Sales.twb"));
    assert_eq!(server.download(&documents[100]).await.unwrap(), b"\"w-100\"");

    let mut narrow = with(SECRET);
    narrow.values.insert("projects".into(), "Finance, team 1".into());
    assert_eq!(connect(&narrow, job).await.unwrap().documents().await.unwrap().len(), 1);

    let holder = Holder {
        id: "tableau:data_source:servers/t/w-100/Sales.twb/Orders",
        name: "Orders",
        needs_full_refresh: true,
    };
    assert_eq!(server.look_at(holder).await, Ok(Sighting::Extract(FULL.parse().unwrap())));
    let any_refresh = Holder { needs_full_refresh: false, ..holder };
    assert_eq!(
        server.look_at(any_refresh).await,
        Ok(Sighting::Extract(INCREMENT.parse().unwrap()))
    );
    assert_eq!(server.look_at(Holder { id: "from a file", ..holder }).await, Ok(Sighting::Unknown));
    let partial =
        json!({ "data": {}, "errors": [{ "message": "NODE_LIMIT_EXCEEDED", "extensions": null }] });
    mock.fail("graphql", 1, Fault::Answer(Answer::ok(partial)));
    assert_eq!(server.look_at(holder).await.unwrap_err().code, Code::ServiceFailed);
}

/// It has 101 datasets. The last has two charts, of which one was cached long ago.
fn superset() -> Mock {
    Mock::start(|call| {
        let token = json!({ "access_token": "a-jwt" });
        let refusal = Answer::new(401, json!({ "message": "Not authorized" }));
        Answer::ok(match call.path.trim_start_matches("/api/v1") {
            "/security/login"
                if call.json()["password"] == SECRET && call.json()["provider"] == "db" =>
            {
                token
            }
            "/v1/auth/" if call.json() == json!({ "name": "ours", "secret": SECRET }) => {
                json!({ "payload": token })
            }
            _ if call.header("authorization") != "Bearer a-jwt" => return refusal,
            "/dataset/" => {
                let ids =
                    if call.parameter("q") == "(page:0,page_size:100)" { 0..100 } else { 100..101 };
                json!({ "count": 101, "result": Value::from_iter(ids.map(|id| json!({ "id": id, "uuid": format!("u{id}") }))) })
            }
            "/chart/" | "/dashboard/" => json!({ "count": 0, "result": [] }),
            "/assets/export/" => json!("A zip"),
            "/dataset/100/related_objects" => {
                json!({ "charts": { "result": [{ "id": 1 }, { "id": 2 }] } })
            }
            "/chart/1/data/" => json!({ "result": [{ "is_cached": null }] }),
            "/chart/2/data/" => {
                json!({ "result": [{ "is_cached": true, "cached_dttm": FULL.trim_end_matches('Z') }] })
            }
            _ => panic!("{call:?}"),
        })
    })
}

#[tokio::test]
async fn superset_and_preset_give_the_age_of_the_oldest_cached_chart() {
    let (mock, job) = (superset(), &Job::silent());
    let logins = [
        ("superset", [("user", "admin"), ("provider", "")]),
        ("preset", [("token_name", "ours"), ("login_url", &mock.url)]),
    ];
    for (kind, login) in logins {
        let with = |secret| settings(kind, secret, &[&[("url", &*mock.url)], &login[..]].concat());
        stands_up(&mock, SECRET, |secret| async move {
            connect(&with(secret), job).await?.test().await
        })
        .await;
        let server = connect(&with(SECRET), job).await.unwrap();
        let holder = Holder {
            id: "superset:dataset:bi/export.zip/u100",
            name: "trips",
            needs_full_refresh: false,
        };
        assert_eq!(server.look_at(holder).await, Ok(Sighting::Cache(FULL.parse().unwrap())));
        mock.fail(
            "/chart/1/",
            1,
            Fault::Answer(Answer::new(400, "Chart has no query context saved.")),
        );
        assert_eq!(server.look_at(holder).await, Ok(Sighting::Unknown));
    }
}

async fn next_runs(settings: &countersign_connection::Settings) -> Vec<String> {
    let schedules = connect(settings, &Job::silent()).await.unwrap().schedules().await.unwrap();
    let now = "2026-03-01T00:00:00Z".parse().unwrap();
    let line =
        |it: &Schedule| format!("{} {} {}", it.document, it.is_mail, it.next_after(now).unwrap());
    schedules.iter().map(line).collect()
}

#[tokio::test]
async fn tableau_gives_the_next_subscription_and_refresh_of_each_document() {
    let list = |kind: &str, items: Value| {
        let total = items.as_array().unwrap().len().to_string();
        json!({ "pagination": { "totalAvailable": total }, format!("{kind}s"): { kind: items } })
    };
    let mock = Mock::start(move |call| {
        Answer::ok(match call.route().1.last().copied().unwrap() {
            "signin" => json!({ "credentials": { "token": "t", "site": { "id": "s-1" } } }),
            "subscriptions" => list(
                "subscription",
                json!([
                    { "content": { "type": "View", "id": "v-1" }, "schedule": { "id": "daily" } },
                    { "content": { "type": "Workbook", "id": "w-2" }, "schedule": { "nextRunAt": INCREMENT } },
                    { "content": { "type": "Workbook", "id": "w-3" }, "schedule": { "id": "daily" }, "suspended": true },
                    { "content": { "type": "Workbook", "id": "w-4" }, "schedule": { "id": "off" } },
                ]),
            ),
            "schedules" => list(
                "schedule",
                json!([
                    { "id": "daily", "state": "Active", "nextRunAt": FULL },
                    { "id": "off", "state": "Suspended", "nextRunAt": FULL },
                ]),
            ),
            "views" => list("view", json!([{ "id": "v-1", "workbook": { "id": "w-1" } }])),
            "extractRefreshes" => {
                let task =
                    json!({ "schedule": { "nextRunAt": FULL }, "datasource": { "id": "d-1" } });
                json!({ "tasks": { "task": [{ "extractRefresh": task }] } })
            }
            _ => panic!("{call:?}"),
        })
    });
    let settings = settings("tableau", SECRET, &[("url", &mock.url), ("token_name", "ours")]);
    let expected =
        [format!("w-1 true {FULL}"), format!("w-2 true {INCREMENT}"), format!("d-1 false {FULL}")];
    assert_eq!(next_runs(&settings).await, expected);
}

#[tokio::test]
async fn superset_gives_the_next_mail_of_each_active_report_in_its_own_zone() {
    let mock = Mock::start(|call| {
        let report = |kind, active| json!({ "type": kind, "active": active, "dashboard_id": 7, "crontab": "0 7 * * *", "timezone": "Europe/Oslo" });
        Answer::ok(match call.path.trim_start_matches("/api/v1") {
            "/security/login" => json!({ "access_token": "a-jwt" }),
            "/report/" => {
                json!({ "count": 3, "result": [report("Report", true), report("Report", false), report("Alert", true)] })
            }
            "/dashboard/" => json!({ "count": 1, "result": [{ "id": 7, "uuid": "u7" }] }),
            _ => panic!("{call:?}"),
        })
    });
    let settings = settings("superset", SECRET, &[("url", &mock.url), ("user", "admin")]);
    assert_eq!(next_runs(&settings).await, [format!("u7 true {FULL}")]);
}
