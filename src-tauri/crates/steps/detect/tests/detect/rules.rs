use countersign_base::Code;
use countersign_detect::{CheckKind, CheckResult, CheckRule, CheckStatus, mute};

use crate::lab::*;

fn sql_rule(name: &str, sql: &str) -> CheckRule {
    CheckRule { name: Some(name.into()), sql: Some(sql.into()), ..rule(CheckKind::Sql, &[]) }
}

#[tokio::test]
async fn rules_add_tune_and_mute_checks() {
    let (lab, mut orders) = Lab::with_orders().await;
    lab.load("2026-03-11", "2026-03-11", 140);
    orders.rules = vec![
        rule(CheckKind::Unique, &["Customer_Id"]),
        rule(CheckKind::Nulls, &["coupon"]),
        CheckRule { max_age_hours: Some(3.0), ..rule(CheckKind::Freshness, &[]) },
    ];
    assert_eq!(
        orders.check(&lab, THURSDAY).await.faults(),
        ["unique/customer_id", "nulls/coupon", "freshness", "volume/daily"]
    );

    orders.rules[1].tolerance = Some(0.6);
    orders.rules[2].max_age_hours = Some(12.0);
    orders.rules.push(CheckRule { tolerance: Some(0.4), ..rule(CheckKind::Volume, &[]) });
    orders.rules.push(CheckRule { mute: true, ..rule(CheckKind::Unique, &["customer_id"]) });
    let results = orders.check(&lab, THURSDAY).await;
    results.assert_healthy();
    assert_eq!(results.status("unique/customer_id"), CheckStatus::Muted);
    assert_eq!(results.status("unique/ticket"), CheckStatus::Passed);
}

#[tokio::test]
async fn a_sql_check_counts_its_rows_and_is_unknown_when_it_cannot_run() {
    let (lab, mut orders) = Lab::with_orders().await;
    orders.rules = vec![
        sql_rule("early", "select * from {table} where ticket <= 3 -- the first ones"),
        sql_rule("refunds", "select * from {table} where amount < 0;"),
        sql_rule("typo", "select * from {table} where amuont < 0"),
        sql_rule("write", "delete from {table}"),
    ];
    let results = orders.check(&lab, WEDNESDAY).await;
    assert_eq!(results.faults(), ["sql/early", "sql/typo", "sql/write"]);
    assert_eq!(results.get("sql/early").rows, Some(3));
    assert_eq!(["sql/typo", "sql/write"].map(|id| results.status(id)), [CheckStatus::Unknown; 2]);
}

#[tokio::test]
async fn a_time_column_can_be_named_and_unnamed_after_the_first_run() {
    let (lab, mut orders) = Lab::with_orders().await;
    lab.sql("alter table orders add sold_at timestamptz; update orders set sold_at = loaded_at");
    for (named, used) in [(None, "loaded_at"), (Some("sold_at"), "sold_at"), (None, "loaded_at")] {
        orders.scan_rule.time = named.map(str::to_owned);
        assert_eq!(orders.check(&lab, WEDNESDAY).await.get("volume/daily").columns, [used]);
    }
}

#[test]
fn muting_silences_only_what_the_rule_names() {
    let asset = "orders".into();
    let mut results = [
        CheckResult::on_columns(CheckKind::Test, &asset, &["amount".to_owned()]),
        CheckResult::new(CheckKind::Test, &asset, "totals_match"),
        CheckResult::new(CheckKind::Metric, &asset, "sales/day/north"),
        CheckResult::new(CheckKind::Metric, &asset, "sales/daytime"),
        CheckResult::new(CheckKind::Scan, &asset, ""),
    ];
    let rules = [
        rule(CheckKind::Test, &["amount"]),
        CheckRule { name: Some("sales/day".to_owned()), ..rule(CheckKind::Metric, &[]) },
        rule(CheckKind::Scan, &[]),
    ];
    mute(&mut results, &rules.map(|rule| CheckRule { mute: true, ..rule }).each_ref());
    assert_eq!(results.map(|r| r.status == CheckStatus::Muted), [true, false, true, false, false]);
}

#[test]
fn an_incomplete_rule_is_refused_with_what_it_needs() {
    for (rule, need) in [
        (rule(CheckKind::Sql, &[]), "`name` and `sql`"),
        (rule(CheckKind::Unique, &[]), "`columns`"),
        (CheckRule { tolerance: Some(15.0), ..rule(CheckKind::Volume, &[]) }, "`tolerance`"),
        (CheckRule { max_age_hours: Some(0.0), ..rule(CheckKind::Freshness, &[]) }, "`max_age"),
    ] {
        let error = rule.validate().unwrap_err();
        assert_eq!(error.code, Code::BadConfig);
        assert!(error.message.contains(need), "{}", error.message);
    }
}
