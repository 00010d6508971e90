//! Waves, names and keys.

use std::collections::BTreeMap;

use async_trait::async_trait;
use countersign_base::{Code, Job, Relation, Result};
use countersign_graph::{Asset, AssetKind, DbtFacts, Fragment, Graph, Tool};
use countersign_migration::{Sides, Waves};
use countersign_sql::Dialect;
use countersign_warehouses::{ColumnShape, Rows, TableShape, Warehouse};

use crate::lab::*;

fn asset(name: &str, table: Option<&str>, parents: &[&str]) -> Asset {
    let kind = if parents.is_empty() { AssetKind::Source } else { AssetKind::Model };
    Asset {
        relation: table.map(relation),
        parents: parents.iter().map(|&parent| parent.into()).collect(),
        ..Asset::new(name, kind, Tool::Dbt, name)
    }
}

fn graph(assets: impl Into<Vec<Asset>>) -> Graph {
    Graph::build(vec![Fragment { assets: assets.into(), ..Fragment::default() }], Vec::new())
}

fn renames(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|&(old, new)| (old.into(), new.into())).collect()
}

fn outline(plan: &Waves) -> Vec<String> {
    let waves = plan.waves.iter().map(|wave| {
        Vec::from_iter(wave.iter().map(|it| format!("{}({})", it.to, it.key.join(",")))).join(" ")
    });
    waves.collect()
}

#[tokio::test]
async fn tables_move_after_all_that_feed_them() {
    let lab = Lab::start().await;
    lab.server.sql(
        r#"create schema raw; create schema mart;
           create table raw.orders (shop int, number int, primary key (shop, number));
           create table raw.rates (id int); create table raw."Rates" (id int);
           create table mart.orders (id int primary key, code text);
           create table mart.totals (id int); create table mart.export (id int)"#,
    );
    let keys = vec![vec!["dropped".to_owned()], vec!["CODE".to_owned()]];
    let dbt = Some(Box::new(DbtFacts { keys, ..DbtFacts::default() }));
    let shop = graph([
        asset("totals", Some("warehouse.mart.totals"), &["unbuilt", "rates"]),
        asset("unbuilt", Some("warehouse.mart.unbuilt"), &["orders"]),
        Asset { dbt, ..asset("orders", Some("warehouse.mart.orders"), &["ephemeral"]) },
        asset("ephemeral", None, &["raw_orders"]),
        asset("raw_orders", Some("warehouse.raw.orders"), &[]),
        asset("rates", Some("warehouse.raw.rates"), &[]),
        asset("a_source_on_totals", Some("mart.totals"), &[]),
        asset("export", Some("warehouse.mart.export"), &["a_source_on_totals"]),
        asset("dashboard", None, &["orders"]),
        asset("alone", None, &[]),
    ]);
    let (sides, none) = (lab.sides(), BTreeMap::new());
    let named = |name: &str| shop.get(&name.into()).unwrap();

    let plan =
        sides.plan(&shop, &[], &renames(&[("RAW", "landing"), ("typo", "x")])).await.unwrap();
    assert_eq!(
        outline(&plan),
        [
            "landing.orders(shop,number) landing.rates()",
            "mart.orders(code)",
            "mart.totals()",
            "mart.export()"
        ]
    );
    assert_eq!(plan.waves[2][0].name, "totals");
    assert_eq!(
        plan.caveats,
        [
            "unbuilt is left out: the source has no table warehouse.mart.unbuilt.",
            "No table is in the schema typo, so its new name is unused."
        ]
    );
    let part = sides.plan(&shop, &[named("dashboard")], &none).await.unwrap();
    assert_eq!(outline(&part), ["raw.orders(shop,number)", "mart.orders(code)"]);

    let merged = sides.plan(&shop, &[], &renames(&[("raw", "mart")])).await.unwrap_err();
    assert!(merged.code == Code::Conflict && merged.message.contains("land on mart.orders"));
    let cased = graph([asset("a", Some("raw.rates"), &[]), asset("b", Some("raw.Rates"), &[])]);
    assert_eq!(sides.plan(&cased, &[], &none).await.unwrap_err().code, Code::Conflict);
    assert_eq!(sides.plan(&shop, &[named("alone")], &none).await.unwrap_err().code, Code::BadInput);
    let unbuilt = graph([asset("a", Some("raw.gone"), &[])]);
    assert_eq!(sides.plan(&unbuilt, &[], &none).await.unwrap_err().code, Code::NotFound);
    assert_eq!(
        sides.plan(&shop, &[], &renames(&[("raw", "")])).await.unwrap_err().code,
        Code::BadInput
    );

    let circle = graph([
        asset("export", Some("mart.export"), &["orders"]),
        asset("orders", Some("mart.orders"), &["totals"]),
        asset("totals", Some("mart.totals"), &["orders"]),
    ]);
    let circle = sides.plan(&circle, &[], &none).await.unwrap();
    assert_eq!(outline(&circle), ["mart.orders(id)", "mart.export() mart.totals()"]);
    assert!(circle.caveats[0].contains("feed each other"), "{:?}", circle.caveats);

    let orders = || relation("warehouse.MART.Orders");
    let located = sides.locate(Some(named("orders")), orders(), None, Vec::new()).await.unwrap();
    assert_eq!(located, plan.waves[1][0]);
    let given =
        sides.locate(None, orders(), Some(relation("x.y")), vec!["ID".into()]).await.unwrap();
    assert_eq!((given.to, given.key), (relation("x.y"), vec!["id".to_owned()]));
    let wrong = sides.locate(None, orders(), None, vec!["nope".into()]).await.unwrap_err();
    assert_eq!(wrong.hint, "Choose the key among id and code.");
    let gone = sides.locate(None, relation("raw.gone"), None, Vec::new()).await.unwrap_err();
    assert_eq!(gone.code, Code::NotFound);
}

/// A warehouse that is only a catalog: it has every table, with these columns, or else none.
pub struct Catalog(pub Dialect, pub Option<Vec<(&'static str, &'static str)>>);

#[async_trait]
impl Warehouse for Catalog {
    fn dialect(&self) -> Dialect {
        self.0
    }

    async fn query(&self, sql: &str) -> Result<Rows> {
        Err(countersign_base::Error::internal(sql))
    }

    async fn describe(&self, tables: &[Relation]) -> Result<Vec<Option<TableShape>>> {
        let shape = self.1.as_ref().map(|columns| {
            let columns =
                columns.iter().map(|&(name, it)| ColumnShape::new(name.into(), it.into()));
            TableShape { columns: columns.collect(), ..TableShape::default() }
        });
        Ok(vec![shape; tables.len()])
    }

    async fn describe_query(&self, sql: &str) -> Result<Vec<ColumnShape>> {
        Err(countersign_base::Error::internal(sql))
    }
}

#[tokio::test]
async fn names_take_the_case_of_the_target() {
    use Dialect::*;
    for (from, table, to, expected) in [
        (Postgres, "db.mart.orders", Snowflake, "MART.ORDERS()"),
        (Postgres, "db.raw.Orders", Snowflake, "LANDING.Orders()"),
        (Snowflake, "DB.RAW.ORDERS", Postgres, "landing.orders()"),
        (Snowflake, "DB.MART.ORDERS", BigQuery, "mart.orders()"),
        (Snowflake, "DB.MART.orders", Snowflake, "MART.orders()"),
        (BigQuery, "db.Mart.Orders", Trino, "mart.orders()"),
    ] {
        let (from, to) = (Catalog(from, Some(Vec::new())), Catalog(to, None));
        let sides = Sides { from: &from, to: &to, job: &Job::silent() };
        let (graph, schemas) =
            (graph([asset("a", Some(table), &[])]), renames(&[("raw", "landing")]));
        assert_eq!(outline(&sides.plan(&graph, &[], &schemas).await.unwrap()), [expected]);
    }
}
