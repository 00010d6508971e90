//! Incidents through the other warehouses. Trino is real, and dbt builds Iceberg tables in it.
//! Snowflake and BigQuery are mocks over the shop's tables, so there an incident ends at its rehearsal.

use std::{env, thread::sleep, time::Duration};

use countersign_testkit::{
    Mock, Trino,
    cloud::{BigQuery, Snowflake},
};
use serde_json::Value;

use super::sign_and_merge;
use crate::{
    cli::{items, text},
    shop::{
        APPENDING, BY_EVENT_TIME, HEALTHY, HELD_DAY, LATER, NEXT_DAYS, RELEASE, REPEATED_HOURS,
        STAGING, Shop,
    },
};

/// One column of each kind of time, and a metric by local day and by segment. With India's holidays,
/// a low day would pass for one at some times of the year.
const ZONED: &str = "alter table raw.payments alter loaded_at type timestamptz;";
const BY_LOCAL_DAY: &str = "\n[[metrics]]\nname = 'local'\nasset = 'fct'\nvalue = 'count(*)'\n\
    time = 'loaded_at'\nby = 'account_id > 20'\ntimezone = 'Asia/Kolkata'\n\
    [calendar]\ncountry = 'none'\n";

const COPIES: &str = "select payment_id from raw.payments group by 1 having count(*) > 1";

fn connect(shop: &mut Shop, kind: &str, settings: &[(&str, &str)], secret: Option<&str>) {
    let lines = settings.iter().map(|(key, value)| format!("{key} = '{value}'\n"));
    let login = secret.map(|_| "password_env = 'WAREHOUSE_SECRET'\n".to_owned());
    shop.cli.variables.extend(secret.map(|it| ("WAREHOUSE_SECRET".to_owned(), it.to_owned())));
    shop.configure(&format!(
        "kind = '{kind}'\n{}{BY_LOCAL_DAY}",
        String::from_iter(lines.chain(login))
    ));
}

type Start = fn(&mut Shop) -> Mock;

fn snowflake(shop: &mut Shop) -> Mock {
    let snowflake = Snowflake::start(&shop.warehouse);
    connect(shop, "snowflake", &snowflake.settings(), Some(&snowflake.key.pem));
    shop.poses_as = Some("snowflake");
    snowflake.mock
}

fn bigquery(shop: &mut Shop) -> Mock {
    let bigquery = BigQuery::start(&shop.warehouse);
    connect(shop, "bigquery", &bigquery.settings(), Some(&bigquery.key_file(&bigquery.key)));
    shop.poses_as = Some("bigquery");
    bigquery.mock
}

fn assert_all_could_be_told(shop: &Shop, proposal: &Value) {
    let review = shop.cli.prints(&["review", "fix-1"]);
    assert!(!format!("{proposal}").contains("Could not"), "{review}{:#}", proposal["evidence"]);
    assert_eq!(proposal["status"], "pending", "{review}{:#}", proposal["evidence"]);
}

/// Gives the diff of a fix that has passed its rehearsal.
fn rehearse(start: Start, model: (&str, &str), faults: &[&str], cause: &str, rows: &str) -> String {
    let project =
        "name: shop\nprofile: shop\nquoting: {database: false, schema: false, identifier: false}\n";
    let sources = "sources: [{name: raw, quoting: {database: false, schema: false, identifier: false}, tables: [{name: payments}]}]";
    let files = [STAGING, model, ("dbt_project.yml", project), ("models/sources.yml", sources)];
    let mut shop = Shop::unbuilt(&files, ZONED);
    let _mock = start(&mut shop);
    shop.build_and_check(&["--at", HEALTHY]);
    faults.iter().for_each(|fault| shop.load(fault));
    assert_eq!(items(&shop.check(LATER)["incidents"]).len(), 1);
    let proposal = shop.cli.json(&["--at", LATER, "propose", "inc-1"]);
    assert_all_could_be_told(&shop, &proposal);
    assert_eq!(
        (text(&proposal["cause"]["kind"]), &proposal["cause"]["rows"]),
        (cause, &shop.count(rows).into())
    );
    assert_ne!(items(&proposal["cause"]["days"]).len(), 0);
    let fct = items(&proposal["rehearsal"]["tables"]).last().unwrap();
    assert_eq!(fct["rows_after"], shop.count("select distinct payment_id from raw.payments"));
    text(&proposal["diff"]).to_owned()
}

#[test]
#[ignore = "runs dbt a dozen times"]
fn duplicates_in_snowflake_and_bigquery() {
    for start in [snowflake as Start, bigquery] {
        let diff = rehearse(
            start,
            APPENDING,
            &[&[NEXT_DAYS, REPEATED_HOURS].concat()],
            "duplicate_delivery",
            COPIES,
        );
        assert!(diff.contains("qualify row_number() over (partition by "), "{diff}");
    }
}

#[test]
#[ignore = "runs dbt a dozen times"]
fn late_rows_in_snowflake_and_bigquery() {
    for (start, lookback) in
        [(snowflake as Start, "interval '3 days'"), (bigquery, "interval 3 day")]
    {
        let diff = rehearse(
            start,
            BY_EVENT_TIME,
            &[HELD_DAY, RELEASE],
            "late_rows_skipped",
            "select * from held",
        );
        assert!(diff.contains(lookback), "{diff}");
    }
}

#[test]
#[ignore = "starts Trino"]
fn trino() {
    let sources = "sources: [{name: raw, database: landing, tables: [{name: payments}]}]";
    let sql = format!("{ZONED}{}", Shop::UP_TO_NOW);
    let mut shop = Shop::unbuilt(&[STAGING, BY_EVENT_TIME, ("models/sources.yml", sources)], &sql);
    let server = Trino::start(&shop.warehouse);
    let output = format!(
        "{{type: trino, method: none, user: dbt, host: 127.0.0.1, port: {}, database: lake, schema: analytics}}",
        server.port
    );
    shop.commit(
        &[("profiles.yml", &format!("shop: {{outputs: {{default: {output}}}}}"))],
        "2026-01-01T00:00:00Z",
    );
    let path = format!(
        "{}/.tools/dbt-trino/bin:{}",
        env!("CARGO_MANIFEST_DIR"),
        env::var("PATH").unwrap()
    );
    shop.cli.variables.push(("PATH".to_owned(), path));
    connect(&mut shop, "trino", &[("url", &server.url()), ("user", "countersign")], None);
    let answers = |_| {
        sleep(Duration::from_secs(1));
        shop.cli.answer(&["connections", "test", "main"]).0 == 0
    };
    assert!((0..300).any(answers), "Trino did not start");
    shop.build_and_check(&[]);

    let key = shop.cli.found("Owner");
    shop.load_late_rows();
    shop.cli.json(&["watch", "--once"]);
    let proposal = shop.cli.proposal("fix-1");
    assert_all_could_be_told(&shop, &proposal);
    assert_eq!(proposal["cause"]["rows"], shop.count("select * from held"));
    sign_and_merge(&shop, "fix-1", &key);
    assert_eq!(items(&shop.cli.json(&["conduct"])["receipts"]).len(), 1);

    let count = "select count(*) as rows_built from {{ ref('fct') }}";
    let built = || shop.dbt(&["show", "--quiet", "--output", "json", "--inline", count]);
    let truth = shop.count("select distinct payment_id from raw.payments");
    assert!(built().contains(&format!("\"rows_built\": {truth}")), "{} and not {truth}", built());

    // The fixed model merges, so duplicates in its source fail its build.
    shop.warehouse.sql(Shop::RECENT_HOURS_AGAIN);
    assert!(!shop.dbt_command(&["build"]).output().unwrap().status.success());
    shop.cli.json(&["watch", "--once"]);
    assert_eq!(shop.cli.proposal("fix-2")["cause"]["kind"], "duplicate_delivery");
    sign_and_merge(&shop, "fix-2", &key);
    assert_eq!(items(&shop.cli.json(&["conduct"])["receipts"]).len(), 1);
    assert!(built().contains(&format!("\"rows_built\": {truth}")), "{} and not {truth}", built());
}
