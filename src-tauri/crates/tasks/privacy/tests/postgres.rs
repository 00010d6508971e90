//! Grants as a real PostgreSQL has them.

#![cfg(test)]

use std::time::Duration;

use countersign_base::{Code, Relation, Result};
use countersign_graph::{Asset, AssetKind, Fragment, Graph, Tool};
use countersign_privacy::access::{Ask, Gate, Grant};
use countersign_sql::Dialect;
use countersign_testkit::Postgres as Server;
use countersign_warehouses::Postgres;
use jiff::Timestamp;

struct Lab {
    server: Server,
    warehouse: Postgres,
}

impl Lab {
    async fn start() -> Self {
        let server = Server::start();
        server.sql(
            "create role guest; create role clerk; create schema mart;
             create table mart.orders as select 1 as id",
        );
        let connected =
            Postgres::connect(&server.reader_url(), None, Duration::from_secs(60)).await;
        Self { warehouse: connected.unwrap(), server }
    }

    fn gate(&self) -> Gate<'_> {
        Gate { warehouse: &self.warehouse, location: None }
    }

    /// Drafts and applies a grant to `guest`. Gives the cautions too.
    async fn lend(&self, table: &str) -> (Grant, Vec<String>) {
        self.lend_to("guest", table, &[]).await.unwrap()
    }

    async fn lend_to(
        &self,
        role: &str,
        table: &str,
        lent: &[&Grant],
    ) -> Result<(Grant, Vec<String>)> {
        let asset = Asset {
            relation: Some(Relation::new(["mart", table])),
            ..Asset::new(table, AssetKind::Source, Tool::Dbt, table)
        };
        let graph =
            Graph::build(vec![Fragment { assets: vec![asset], ..Fragment::default() }], Vec::new());
        let wanted = graph.assets().collect();
        let ask = Ask { role, reason: String::new(), until: Timestamp::MAX, wanted };
        let drafted = self.gate().draft(&graph, ask, lent).await?;
        self.server.sql(drafted.grant.statements(Dialect::Postgres).join(";"));
        Ok((drafted.grant, drafted.cautions))
    }

    /// By trying it as the role.
    fn shows_rows(&self, table: &str) -> bool {
        let attempt = format!("set role guest; select count(*) > 0 from mart.{table}");
        self.server.sql(format!("\\set ON_ERROR_STOP off\n{attempt}")) == "t"
    }

    async fn is_revoked(&self, grant: &Grant) -> bool {
        self.gate().look_for_revoke(grant, &[]).await.unwrap().iter().all(|check| check.passed)
    }
}

#[tokio::test]
async fn a_grant_holds_exactly_when_the_role_is_served() {
    let lab = Lab::start().await;
    let guarded =
        "create table mart.{} as select 1 as id; alter table mart.{} enable row level security;";
    let invoker = "create view mart.{}_in with (security_invoker) as select id from mart.orders;";
    let cases = [
        ("create view mart.{} as select * from mart.orders", "", true),
        ("create view mart.{} with (security_invoker = on) as table mart.orders", "", false),
        (invoker, "create view mart.{} as table mart.{}_in", false),
        ("create view mart.{} as table mart.orders", "alter view mart.{} owner to clerk", false),
        ("create materialized view mart.{} as table mart.orders with no data", "", false),
        (
            "create function {}() returns int return 1; revoke all on function {} from public;",
            "create view mart.{} as select {}()",
            false,
        ),
        (guarded, "", false),
        (guarded, "create policy p on mart.{} to clerk using (true)", false),
        (guarded, "create policy p on mart.{} for update using (true)", false),
        (guarded, "create policy p on mart.{} using (false)", false),
        (guarded, "create policy p on mart.{} as restrictive using (true)", false),
        (guarded, "create policy p on mart.{} for select to guest using (id = 1)", true),
        (guarded, "create policy p on mart.{} using (true)", true),
    ];
    for (number, (first, second, is_served)) in cases.into_iter().enumerate() {
        let name = format!("case_{number}");
        lab.server.sql(format!("{first};{second}").replace("{}", &name));
        let (grant, cautions) = lab.lend(&name).await;
        let checks = lab.gate().look_for_grant(&grant, &[]).await.unwrap();
        let found = [lab.shows_rows(&name), checks[0].passed, cautions.is_empty()];
        assert_eq!(found, [is_served; 3], "{first} {second} {checks:?} {cautions:?}");
    }
}

#[tokio::test]
async fn a_grant_is_followed_through_renames_to_its_revoke() {
    let lab = Lab::start().await;
    let (grant, _) = lab.lend("orders").await;
    lab.server.sql(
        "alter role guest rename to visitor; create role guest;
         alter table mart.orders rename to sales",
    );
    assert!(!lab.is_revoked(&grant).await);
    let rest = lab.gate().remainder(&grant, &[]).await.unwrap();
    let revoke = rest.revoking_statements(Dialect::Postgres);
    assert_eq!(revoke[0], "revoke select on table mart.sales from visitor");
    assert!(!lab.is_revoked(&rest).await);
    lab.server.sql(revoke.join(";"));
    assert!(lab.is_revoked(&rest).await);
    lab.server.sql("drop role visitor, guest");
    assert!(lab.is_revoked(&grant).await);
}

#[tokio::test]
async fn a_grant_without_ids_keeps_its_bytes_and_is_not_taken_for_revoked() {
    let stored = r#"{"role":"guest","reason":"","until":"2026-01-01T00:00:00Z","wanted":["orders"],"tables":[["warehouse","mart","orders"]],"privileges":[{"on":"table","name":["warehouse","mart","orders"]}],"read_before":[],"written_before":[]}"#;
    let grant: Grant = serde_json::from_str(stored).unwrap();
    assert_eq!(serde_json::to_string(&grant).unwrap(), stored);

    let lab = Lab::start().await;
    lab.server.sql("grant select on mart.orders to guest; alter role guest rename to visitor");
    assert_eq!(lab.gate().look_for_revoke(&grant, &[]).await.unwrap_err().code, Code::Ambiguous);
    lab.server.sql("drop owned by visitor; drop role visitor");
    assert!(lab.is_revoked(&grant).await);
}

#[tokio::test]
async fn a_members_grant_is_its_own_beside_its_groups() {
    let lab = Lab::start().await;
    lab.server.sql("grant clerk to guest; alter default privileges in schema mart grant select on tables to clerk");
    let (group, cautions) = lab.lend_to("clerk", "orders", &[]).await.unwrap();
    assert!(
        cautions[0].contains("every table that postgres creates or rebuilds in mart"),
        "{cautions:?}"
    );
    let unsigned = lab.lend_to("guest", "orders", &[]).await.unwrap_err().message;
    assert!(unsigned.ends_with("as a member of clerk, with no expiry."), "{unsigned}");

    let (own, cautions) = lab.lend_to("guest", "orders", &[&group]).await.unwrap();
    assert!(cautions[0].contains("as a member of clerk, whose grant ends at"), "{cautions:?}");
    let is_granted = async || {
        lab.gate().look_for_grant(&own, &[&group]).await.unwrap().iter().all(|it| it.passed)
    };
    assert!(is_granted().await);
    lab.server.sql(own.revoking_statements(Dialect::Postgres).join(";"));
    assert!(!is_granted().await, "it reads only by its group's grant");
    assert!(lab.gate().look_for_revoke(&own, &[&group]).await.unwrap().iter().all(|it| it.passed));
    assert!(!lab.is_revoked(&own).await, "nothing signed explains why it still reads");

    lab.server.sql(
        [own.statements(Dialect::Postgres), group.revoking_statements(Dialect::Postgres)]
            .concat()
            .join(";"),
    );
    assert!(lab.shows_rows("orders"));
}

#[tokio::test]
async fn a_right_to_write_that_the_schema_wakes_is_named() {
    let lab = Lab::start().await;
    lab.server.sql(
        "create table mart.rates (id int); grant delete on mart.rates to guest;
         grant update (id) on mart.orders to guest",
    );
    let (_, cautions) = lab.lend("orders").await;
    assert!(cautions.concat().contains("lets guest write orders and rates"), "{cautions:?}");
}
