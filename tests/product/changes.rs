//! What the review of a branch finds.

use serde_json::{Value, json};

use crate::{
    cli::{items, text},
    shop::{APPENDING, STAGING, Shop},
};

#[test]
fn a_change_that_moves_a_number_or_breaks_the_next_run_is_not_safe() {
    let shop = Shop::live();
    let review = |model: &str, flags: &[&str]| {
        shop.write(APPENDING.0, model);
        let (code, review) = shop.cli.answer(&[&["review", "--base", "HEAD"], flags].concat());
        (code, text(&review["verdict"]).to_owned(), review)
    };
    let (code, verdict, dropped) = review(&APPENDING.1.replace("account_id, ", ""), &[]);
    assert_eq!((code, &*verdict), (1, "breaking"));
    assert!(text(&dropped["models"][0]["failure"]).contains("Its table has account_id"));
    assert!(shop.cli.prints(&["review", "--base", "HEAD"]).contains("**Needs a full refresh:**"));

    let halved = APPENDING.1.replace("amount,", "(amount / 2)::numeric(10, 2) as amount,");
    let (code, verdict, _) = review(&halved, &[]);
    assert_eq!((code, &*verdict), (1, "changes_numbers"));
    assert_eq!(review(&halved, &["--fail-on", "breaking"]).0, 0);
}

const TIERS: (&str, &str) = (
    "models/tiers.sql",
    "select account_id, tier, account_id * 10 as credit, 'a' || account_id || '@example.invalid' as email from {{ source('raw', 'accounts') }}",
);

fn model<'r>(review: &'r Value, name: &str) -> &'r Value {
    let found = items(&review["models"]).iter().find(|it| it["asset"]["name"] == name);
    found.unwrap_or_else(|| panic!("{name} is not in {review:#}"))
}

#[test]
fn rows_are_compared_by_key_and_values_stay_out_of_the_comment() {
    let totals = (
        "models/totals.sql",
        "select tier, count(*) as accounts from {{ ref('tiers') }} group by 1",
    );
    let tested = (
        "models/tiers.yml",
        "models: [{name: tiers, columns: [{name: credit, data_tests: [not_null]}]}]",
    );
    let shop = Shop::open(&[STAGING, APPENDING, TIERS, totals, tested], "");
    let edited = TIERS
        .1
        .replace("tier,", "case when account_id <= 6 then 'zinc' else tier end as tier,")
        .replace("'a' ||", "'b' ||");
    shop.write(
        TIERS.0,
        &format!("{edited} where account_id <> 40 union all select 41, 'plus', null, null"),
    );

    let review = shop.cli.json(&["review", "--base", "HEAD", "--values", "--samples"]);
    let data = &model(&review, "tiers")["data"];
    assert_eq!(
        [&data["key"], &data["added"], &data["removed"], &data["changed"]],
        [&json!(["account_id"]), &json!(1), &json!(1), &json!(39)]
    );
    let column = |name: &str| items(&data["columns"]).iter().find(|it| it["name"] == name).unwrap();
    assert_eq!(
        (&column("tier")["differing"], &column("tier")["after"]["distinct"]),
        (&json!(6), &json!(3))
    );
    assert_eq!(
        (&column("credit")["differing"], &column("credit")["after"]["nulls"]),
        (&json!(0), &json!(1))
    );
    assert_eq!(model(&review, "totals")["data"]["added"], 1);
    assert!(review["caveats"].to_string().contains("tiers gains nulls in credit"), "{review:#}");

    let (values, comment) = (review["values"].to_string(), text(&review["markdown"]));
    assert!(values.contains(r#"{"after":6,"before":0,"value":"zinc"}"#), "{values}");
    assert!(!values.contains("@example"), "{values}");
    assert!(!comment.contains("zinc") && comment.contains("```mermaid"), "{comment}");
    assert_eq!(shop.cli.json(&["review", "--base", "HEAD"])["values"], json!([]));
}

#[test]
fn a_model_that_groups_is_compared_by_its_groups() {
    let totals = "select tier, account_id % 4 as lot, sum(credit) as credit from {{ ref('tiers') }} group by 1, 2";
    let shop = Shop::open(&[STAGING, APPENDING, TIERS, ("models/totals.sql", totals)], "");
    shop.write("models/totals.sql", &totals.replace("sum(credit)", "sum(credit + 1)"));
    let review = shop.cli.json(&["review", "--base", "HEAD"]);
    let data = &model(&review, "totals")["data"];
    assert_eq!(json!([data["key"], data["changed"]]), json!([["tier", "lot"], 4]));
}

#[test]
fn the_owner_of_an_exposure_that_leaves_with_its_model_is_named() {
    let board = (
        "models/board.yml",
        "exposures: [{name: board, type: dashboard, owner: {name: BI}, depends_on: [ref('tiers')]}]",
    );
    let shop = Shop::open(&[STAGING, APPENDING, TIERS, board], "");
    shop.git(&["rm", "-q", TIERS.0, board.0]);
    assert_eq!(shop.cli.json(&["review", "--base", "HEAD"])["owners"], json!(["BI"]));
}

#[test]
fn a_column_that_a_change_cannot_reach_is_never_read() {
    // Reading `share` fails, so a review that works it out cannot tell anything.
    let costly = (
        "models/costly.sql",
        "select account_id, 1 / (account_id - account_id) as share, tier from {{ source('raw', 'accounts') }}",
    );
    let reader = ("models/reader.sql", "select account_id, share from {{ ref('costly') }}");
    let shop = Shop::unbuilt(&[STAGING, APPENDING, costly, reader], "");
    shop.dbt(&["run"]);
    shop.write(costly.0, &costly.1.replace(", tier", ", upper(tier) as tier"));

    let review = shop.cli.json(&["review", "--base", "HEAD"]);
    assert_eq!(review["verdict"], "changes_numbers", "{review:#}");
    assert_eq!(model(&review, "costly")["data"]["changed"], 40);
    assert_eq!(model(&review, "reader")["rows_after"], Value::Null);
}

#[test]
fn a_window_is_exact_within_itself_and_vouches_for_nothing_else() {
    let shop = Shop::open(&[STAGING, APPENDING], "");
    let review = |until: &str| {
        shop.write(
            APPENDING.0,
            &APPENDING.1.replace(
                "amount,",
                &format!("(amount + (paid_at < '{until}')::int)::numeric(10, 2) as amount,"),
            ),
        );
        shop.cli
            .answer(&[
                "--at",
                crate::shop::HEALTHY,
                "review",
                "--base",
                "HEAD",
                "--since",
                "2026-03-10",
            ])
            .1
    };
    let within = review("2026-03-11");
    let data = &model(&within, "fct")["data"];
    assert_eq!((&data["changed"], &data["window"]["column"]), (&json!(720), &json!("paid_at")));
    assert_eq!(within["segments"][0]["metric"], "takings");

    shop.write(
        "../countersign.toml",
        &std::fs::read_to_string(shop.cli.workspace.join("countersign.toml"))
            .unwrap()
            .replace("sum(amount)", "count(*)"),
    );
    let outside = review("2026-03-01");
    assert!(
        outside["verdict"] == "unknown" && outside["unknown"].to_string().contains("--whole"),
        "{outside:#}"
    );
}

#[test]
fn seeds_and_snapshots_are_compared() {
    let seed = ("seeds/fees.csv", "tier,fee\nbasic,1\nplus,2\n");
    let priced = (
        "models/priced.sql",
        "select account_id, fee from {{ source('raw', 'accounts') }} join {{ ref('fees') }} using (tier)",
    );
    let snapshot = (
        "snapshots/history.sql",
        "{% snapshot history %}{{ config(target_schema='analytics', unique_key='account_id', strategy='check', check_cols='all') }}
select * from {{ ref('priced') }}{% endsnapshot %}",
    );
    let shop = Shop::open(&[STAGING, APPENDING, seed, priced, snapshot], "");
    shop.write(seed.0, "\u{feff}tier,fee\r\nbasic,1\r\nplus,3\r\ngold,9\r\n");

    let review = shop.cli.json(&["review", "--base", "HEAD"]);
    let changed =
        ["fees", "priced", "history"].map(|name| model(&review, name)["rows_changed"].clone());
    assert_eq!(
        (&review["verdict"], changed),
        (&json!("changes_numbers"), [2, 20, 20].map(Value::from)),
        "{review:#}"
    );
}
