//! Branches whose effect dbt's own comparison, or a query for a full build, does not show.

use serde_json::Value;

use crate::{
    cli::{items, text},
    shop::{APPENDING, STAGING, Shop},
};

const FEE: &str = "{% macro fee() %}{{ return(adapter.dispatch('fee')()) }}{% endmacro %}
{% macro default__fee() %}1{% endmacro %}\n";
const FEES: &str =
    "select payment_id, amount as paid, {{ fee() }} as fee, 'a b' as note from {{ ref('stg') }}\n";
const WIDE: &str = "select {% for it in adapter.get_columns_in_relation(ref('fees')) %}{{ it.name }}, {% endfor %} 1 as one from {{ ref('fees') }}\n";
const TOTAL: &str = "select sum(paid) as total from {{ ref('fees') }}\n";

fn model<'r>(review: &'r Value, name: &str) -> &'r Value {
    let found = items(&review["models"]).iter().find(|model| model["asset"]["name"] == name);
    found.unwrap_or_else(|| panic!("{name} is not in {review:#}"))
}

#[test]
fn no_such_branch_is_called_safe() {
    let files = [
        STAGING,
        APPENDING,
        ("macros/fee.sql", FEE),
        ("models/fees.sql", FEES),
        ("models/wide.sql", WIDE),
        ("models/total.sql", TOTAL),
        ("tests/refunds.sql", "select 1 from {{ ref('fees') }} where paid < -1000000"),
    ];
    let shop = Shop::unbuilt(&files, Shop::UP_TO_NOW);
    shop.dbt(&["build"]);
    let review = |edits: &[(&str, &str)]| {
        edits.iter().for_each(|(path, content)| shop.write(path, content));
        let review = shop.cli.answer(&["review", "--base", "HEAD"]).1;
        shop.git(&["add", "--all"]);
        shop.git(&["reset", "-q", "--hard"]);
        review
    };

    let found = review(&[
        ("macros/pg.sql", "{% macro postgres__fee() %}2{% endmacro %}"),
        ("models/fees.sql", &FEES.replace("a b", "a  b")),
    ]);
    let differing = items(&model(&found, "fees")["data"]["columns"]).iter();
    assert_eq!(Vec::from_iter(differing.map(|it| text(&it["name"]))), ["fee", "note"]);

    let hooked = format!("{{{{ config(post_hook='delete from analytics.fct') }}}}{TOTAL}");
    let found = review(&[
        ("models/total.sql", &hooked),
        (APPENDING.0, &APPENDING.1.replace("loaded_at >", "loaded_at >=")),
        ("models/fees.sql", &FEES.replace(" from", ", 1 as more from")),
    ]);
    assert_eq!(found["verdict"], "unknown", "{found:#}");
    for said in ["SQL header of total", "incremental logic of fct", "wide asks the warehouse"] {
        assert!(found["unknown"].to_string().contains(said), "{said}: {found:#}");
    }

    let found = review(&[
        ("models/fees.sql", &FEES.replace("amount as paid", "amount * 2 as gross")),
        ("models/total.sql", &TOTAL.replace("paid", "gross")),
    ]);
    assert!(found["caveats"].to_string().contains("test refunds still names paid"), "{found:#}");
    let (renamed, total) = (&model(&found, "fees")["data"], &model(&found, "total")["data"]);
    assert!(renamed["changed"].as_i64() > Some(0), "a renamed column is compared: {renamed:#}");
    assert!(items(&total["key"]).is_empty() && total["columns"][0]["after"]["mean"].is_null());
}

#[test]
fn a_segment_that_is_a_person_stays_out_of_checks_and_reviews() {
    let people =
        "amount, payment_id % 2 || '@example.com' as payer, 'Qw' || payment_id % 2 as surname,";
    let with_people = APPENDING.1.replace("amount,", people);
    let shop = Shop::unbuilt(&[STAGING, (APPENDING.0, &with_people)], Shop::UP_TO_NOW);
    let config = std::fs::read_to_string(shop.cli.workspace.join("countersign.toml")).unwrap();
    let second = config[config.find("[[metrics]]").unwrap()..].replace("takings", "by_name");
    shop.write("../countersign.toml", &format!("{config}by = 'payer'\n{second}by = 'surname'\n"));
    shop.dbt(&["build"]);
    let checked = shop.cli.answer(&["check"]).1.to_string();
    shop.write(APPENDING.0, &with_people.replace("amount,", "amount * 2 as amount,"));
    let review = shop.cli.answer(&["review", "--base", "HEAD"]).1;
    for said in [&checked, &review["metrics"].to_string(), &review["segments"].to_string()] {
        assert!(!said.contains("1@example.com") && !said.contains("Qw1"), "{said}");
    }
    assert!(checked.contains("by_name is watched as one total"), "{checked}");
    assert!(review["metrics"].to_string().contains("by_name"), "{review:#}");
}

#[test]
fn a_comment_is_safe_and_a_key_that_repeats_is_not() {
    let shop = Shop::unbuilt(&[STAGING, APPENDING], Shop::UP_TO_NOW);
    shop.dbt(&["build"]);
    let review = || shop.cli.answer(&["review", "--base", "HEAD"]).1;
    shop.write(
        APPENDING.0,
        &APPENDING.1.replace("where loaded_at > (", "-- New rows.\nWHERE loaded_at > (\n"),
    );
    assert_eq!(review()["verdict"], "safe");

    shop.write(
        "models/twice.sql",
        "select payment_id from {{ ref('stg') }}, generate_series(1, 2)",
    );
    shop.write(
        "models/twice.yml",
        "models: [{name: twice, columns: [{name: payment_id, data_tests: [unique]}]}]",
    );
    let found = review();
    assert!(
        found["unknown"].to_string().contains("twice gains duplicates of its key"),
        "{found:#}"
    );
}
