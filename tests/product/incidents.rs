//! How incidents open, grow and close.

use std::fs;

use crate::{
    cli::{items, text},
    shop::{APPENDING, LATER, NEXT_DAYS, STAGING, Shop},
};

#[test]
fn one_cause_is_one_incident_whose_severity_rises_with_the_evidence() {
    let shop = Shop::open(&[STAGING, APPENDING], "");
    let cli = &shop.cli;
    let open = |at| {
        items(&shop.check(at)["incidents"])
            .iter()
            .map(|i| format!("{} {}", text(&i["id"]), text(&i["severity"])))
            .collect::<Vec<_>>()
    };
    let blank = |day: &str| {
        format!(
            "update raw.payments set amount = null where payment_id % 2 = 0 and paid_at >= '{day}';"
        )
    };
    shop.load(&format!("{NEXT_DAYS}{}", blank("2026-03-19")));
    assert_eq!(open(LATER), ["inc-1 low"]);
    cli.json(&["snooze", "inc-1", "--hours", "48"]);
    cli.json(&["comment", "inc-1", "Asked the payments team."]);
    assert_eq!(cli.json(&["inbox"])["items"][0]["need"], "snoozed");

    let next_day = "2026-03-20T03:00:00Z";
    shop.load(&format!(
        "call land('2026-03-19 02:00', '2026-03-20 02:00');{}",
        blank("2026-03-19")
    ));
    assert_eq!(open(next_day), ["inc-1 high"]);
    assert_eq!(
        cli.json(&["inbox"])["items"][0]["need"],
        "diagnosis",
        "a rise in severity wakes it"
    );

    let config = fs::read_to_string(cli.workspace.join("countersign.toml")).unwrap();
    shop.write("../countersign.toml", &config.replace("/warehouse", "/missing"));
    let (code, report) = cli.answer(&["--at", next_day, "check"]);
    assert_eq!((code, items(&report["incidents"]).len()), (2, 1), "an outage closes nothing");
    assert_eq!(cli.json(&["asset", "fct"])["health"], "unknown");
    shop.write("../countersign.toml", &config);

    cli.json(&["close", "inc-1", "--reason", "Free trials have no amount."]);
    assert_eq!(open(next_day), [""; 0]);
    assert!(cli.prints(&["incident", "inc-1"]).contains("Asked the payments team."));
    shop.warehouse.sql("call land('2026-03-20 02:00', '2026-03-20 06:00');");
    shop.warehouse.sql("update raw.payments set amount = null where paid_at >= '2026-03-20 02:00'");
    assert_eq!(open("2026-03-20T06:00:00Z"), ["inc-2 low"]);
    assert_eq!(cli.json(&["incident", "inc-2"])["similar"][0]["incident"]["id"], "inc-1");

    for table in ["raw.payments", "stg"] {
        cli.json(&["rule", table, "nulls", "--columns", "amount", "--mute"]);
    }
    assert_eq!(open("2026-03-20T06:00:00Z"), [""; 0]);
    for table in ["raw.payments", "stg"] {
        cli.json(&["rule", table, "nulls", "--columns", "amount"]);
    }
    assert_eq!(
        fs::read_to_string(cli.workspace.join("countersign.toml")).unwrap(),
        config,
        "unmuting leaves no rule"
    );
}
