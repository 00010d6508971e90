use countersign_testkit::cloud::{BigQuery, BigQueryJob, Snowflake, SnowflakeQuery};
use jiff::{SignedDuration, Timestamp};

use super::{Office, conducted, script};
use crate::cli::{items, text};

fn hours_ago(hours: i64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(hours)
}

fn connect(office: &mut Office, kind: &str, settings: &[(&str, &str)], secret: &str) {
    let variable = format!("SECRET_{}", kind.to_uppercase());
    office.cli.variables.push((variable.clone(), secret.to_owned()));
    let settings: Vec<_> = settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let add = ["connections", "add", kind, "--kind", kind, "--use", "--password-env", &variable];
    office
        .cli
        .json(&add.into_iter().chain(settings.iter().map(String::as_str)).collect::<Vec<_>>());
}

#[test]
fn spend_adds_up_to_what_each_warehouse_serves_and_a_saving_is_verified() {
    let mut office = Office::open();
    let bigquery = BigQuery::start(&office.warehouse);
    bigquery.record((0..1100).map(|n| {
        BigQueryJob::new(hours_ago(10 + n % 200), "loader@example.invalid", 10_485_760 + n as u64)
    }));
    connect(&mut office, "bigquery", &bigquery.settings(), &bigquery.key_file(&bigquery.key));
    let total = office.cli.json(&["spend"])["report"]["metered"]["total"].as_f64().unwrap();
    assert_eq!(total, bigquery.bytes_billed_since(hours_ago(720)) as f64);

    let snowflake = Snowflake::start(&office.warehouse);
    snowflake.set_warehouse("REPORTING", "X-Small", Some(3600));
    for hour in 10..400 {
        snowflake.record([SnowflakeQuery::new(hours_ago(hour), "REPORTING", "VIEWER", "", 0.01)]);
        snowflake.record_overhead(hours_ago(hour), "REPORTING", 0.99, 0.0);
    }
    connect(&mut office, "snowflake", &snowflake.settings(), Snowflake::TOKEN);
    let cli = &office.cli;
    let spend = cli.json(&["spend"]);
    let total = spend["report"]["metered"]["total"].as_f64().unwrap();
    assert!((total - snowflake.credits_since(hours_ago(720))).abs() < 1e-6, "{total}");

    let saving =
        items(&spend["savings"]).iter().find(|it| it["goal"]["setting"] == "auto_suspend").unwrap();
    let proposal = cli.json(&["spend", "fix", text(&saving["id"])]);
    assert!(
        script(&proposal).to_lowercase().contains("alter warehouse reporting set auto_suspend")
    );
    cli.approve(&proposal, &office.key);
    assert_eq!(conducted(cli, &proposal), "approved");
    snowflake.set_warehouse("REPORTING", "X-Small", text(&saving["goal"]["to"]).parse().ok());
    assert_eq!(conducted(cli, &proposal), "done");
    let undo = cli.json(&["undo", text(&proposal["id"])]);
    assert!(script(&undo).contains("3600"), "{undo:#}");
}
