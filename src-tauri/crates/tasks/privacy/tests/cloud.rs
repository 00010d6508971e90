//! Grants and masking in the words of Snowflake and BigQuery, against their mocks.

#![cfg(test)]

use countersign_base::{Job, Relation};
use countersign_connection::{Kind, Settings};
use countersign_graph::{Asset, AssetKind, Fragment, Graph, Tool};
use countersign_privacy::{
    access::{Ask, Gate, Grant},
    masking::{Subject, scan},
};
use countersign_repair::VerifiedCheck;
use countersign_system::Secret;
use countersign_testkit::{
    Postgres,
    cloud::{BigQuery, Snowflake},
};
use countersign_warehouses::{self, Warehouse};
use jiff::Timestamp;

fn server() -> Postgres {
    let server = Postgres::start();
    server.sql(
        "create schema mart; create schema mock;
         create table mart.people as select 'p' || n || '@example.invalid' as contact from generate_series(1, 9) as n;
         create table mock.object_privileges (
             grantee text, object_catalog text, object_schema text, object_name text, object_type text, privilege_type text)",
    );
    server
}

fn graph(table: [&str; 3]) -> Graph {
    let people = Asset {
        relation: Some(Relation::new(table)),
        ..Asset::new("people", AssetKind::Source, Tool::Dbt, "people")
    };
    Graph::build(vec![Fragment { assets: vec![people], ..Fragment::default() }], Vec::new())
}

async fn connect(kind: &str, values: &[(&str, &str)], secret: &str) -> Box<dyn Warehouse> {
    let values =
        values.iter().map(|(key, value)| ((*key).to_owned(), (*value).to_owned())).collect();
    let settings = Settings {
        kind: Kind::among(countersign_warehouses::kinds(), kind).unwrap(),
        values,
        secret: Some(Secret::new(secret.to_owned())),
        folder: ".".into(),
        program: None,
        keeper: None,
    };
    countersign_warehouses::connect(&settings, &countersign_base::Job::silent()).await.unwrap()
}

fn holds(checks: &[VerifiedCheck]) -> bool {
    checks.iter().all(|check| check.passed)
}

/// `rows` are what the warehouse would list once the statements have run.
async fn lend(gate: &Gate<'_>, graph: &Graph, role: &str, server: &Postgres, rows: &str) -> Grant {
    let ask = Ask {
        role,
        reason: String::new(),
        until: Timestamp::MAX,
        wanted: graph.assets().collect(),
    };
    let drafted = gate.draft(graph, ask, &[]).await.unwrap();
    let grant = drafted.grant;
    assert!(!holds(&drafted.checks));
    assert_eq!(drafted.checks, gate.look_for_grant(&grant, &[]).await.unwrap());
    server.sql(format!("insert into mock.object_privileges values {rows}"));
    assert!(holds(&gate.look_for_grant(&grant, &[]).await.unwrap()));
    assert!(!holds(&gate.look_for_revoke(&grant, &[]).await.unwrap()));
    server.sql("delete from mock.object_privileges");
    assert!(holds(&gate.look_for_revoke(&grant, &[]).await.unwrap()));
    grant
}

#[tokio::test]
async fn snowflake() {
    let (server, graph) = (server(), graph(["WAREHOUSE", "MART", "PEOPLE"]));
    let mock = Snowflake::start(&server);
    let warehouse = connect("snowflake", &mock.settings(), Snowflake::TOKEN).await;
    let rows = "('AUDIT', null, null, 'WAREHOUSE', 'DATABASE', 'USAGE'), ('AUDIT', 'WAREHOUSE', null, 'MART', 'SCHEMA', 'USAGE'),
        ('AUDIT', 'WAREHOUSE', 'MART', 'PEOPLE', 'TABLE', 'SELECT')";
    let grant =
        lend(&Gate { warehouse: &*warehouse, location: None }, &graph, "audit", &server, rows)
            .await;
    assert_eq!(
        grant.statements(warehouse.dialect()),
        [
            "grant usage on database WAREHOUSE to role AUDIT",
            "grant usage on schema WAREHOUSE.MART to role AUDIT",
            "grant select on table WAREHOUSE.MART.PEOPLE to role AUDIT"
        ]
    );

    server
        .sql(format!("insert into mock.object_privileges values {}", rows.replace("AUDIT", "OLD")));
    let renamed =
        Gate { warehouse: &*warehouse, location: None }.look_for_revoke(&grant, &[]).await;
    assert!(renamed.unwrap_err().message.contains("held by OLD"));

    let found = scan(&graph, &*warehouse, &Job::silent()).await.unwrap();
    assert_eq!(
        found.findings[0].clues,
        ["9 of 9 sampled values hold email addresses."],
        "{found:?}"
    );
    let subject =
        Subject::find(&graph, &*warehouse, graph.assets().next().unwrap(), "contact", None)
            .await
            .unwrap();
    let policy = subject.policy(&["support".to_owned()]).unwrap();
    assert!(policy.statements[0].contains("case when is_role_in_session('SUPPORT') then val else"));
    assert!(
        policy.statements[1].ends_with(
            "modify column CONTACT set masking policy WAREHOUSE.MART.MASK_PEOPLE_CONTACT"
        )
    );
    assert!(!holds(&policy.mask.look(&*warehouse).await.unwrap()));
    server.sql("update mart.people set contact = '***'");
    assert!(holds(&policy.mask.look(&*warehouse).await.unwrap()));
}

#[tokio::test]
async fn bigquery() {
    let (server, graph) = (server(), graph(["warehouse", "mart", "people"]));
    let mock = BigQuery::start(&server);
    let warehouse = connect("bigquery", &mock.settings(), &mock.key_file(&mock.key)).await;
    let rows = "('group:audit@example.invalid', 'warehouse', 'mart', 'people', 'TABLE', 'roles/bigquery.dataViewer')";
    let gate = Gate { warehouse: &*warehouse, location: Some("US") };
    let grant = lend(&gate, &graph, "group:Audit@example.invalid", &server, rows).await;
    assert_eq!(
        grant.revoking_statements(warehouse.dialect()),
        [
            "revoke `roles/bigquery.dataViewer` on table warehouse.mart.people from 'group:Audit@example.invalid'"
        ]
    );
    let found = scan(&graph, &*warehouse, &Job::silent()).await.unwrap();
    assert_eq!(found.findings[0].holds, "email addresses", "{found:?}");
}
