//! A language model drafts the fix that no rule has.

use countersign_testkit::LanguageModel;
use serde_json::json;

use crate::{
    cli::{items, text},
    shop::{LATER, NEXT_DAYS, STAGING, Shop},
};

const TABLE: (&str, &str) = (
    "models/fct.sql",
    "{{ config(materialized='table') }}\nselect p.*, 'Shop of ' || tier as shop from {{ ref('stg') }} p join {{ source('raw', 'accounts') }} using (account_id)\n",
);
const IN_EUROS: &str = "select payment_id, account_id, paid_at, loaded_at, updated_at,
    case when amount > 1000 then amount / 100 else amount end as amount
from {{ source('raw', 'payments') }}\n";

#[test]
fn a_model_is_asked_only_when_turned_on_sees_no_rows_and_its_draft_is_rehearsed() {
    let mut shop = Shop::open(&[STAGING, TABLE], "");
    let files = json!([{ "path": "models/stg.sql", "content": IN_EUROS }]);
    let model = LanguageModel::start(
        json!({ "title": "Read cents as euros", "explanation": "The feed sends cents.", "files": files }),
    );
    shop.cli.variables.push(("MODEL_KEY".into(), LanguageModel::KEY.into()));
    let (cli, url) = (&shop.cli, format!("url={}", model.url));
    cli.json(&[
        "metrics",
        "add",
        "by_shop",
        "fct",
        "--value",
        "sum(amount)",
        "--time",
        "paid_at",
        "--by",
        "shop",
    ]);
    cli.json(&[
        "connections",
        "add",
        "drafts",
        "--kind",
        "anthropic",
        &url,
        "model=a-model",
        "--password-env",
        "MODEL_KEY",
    ]);
    shop.load(&format!(
        "{NEXT_DAYS} update raw.payments set amount = amount * 100 where paid_at >= '2026-03-17'"
    ));
    shop.check(LATER);
    assert_eq!(cli.json(&["propose", "inc-1"])["status"], "advice");
    assert_eq!(model.calls("").len(), 0);

    cli.json(&["connections", "add", "drafts", "draft_fixes=true"]);
    let draft = cli.json(&["propose", "inc-1"]);
    assert_eq!(
        (text(&draft["status"]), text(&draft["drafted_by"])),
        ("pending", "model"),
        "{draft:#}"
    );
    assert_eq!(draft["author"]["name"], "a-model (language model)");
    assert!(
        items(&draft["rehearsal"]["metrics"])
            .iter()
            .all(|it| it["after"].as_f64() < it["now"].as_f64())
    );
    assert_eq!(cli.json(&["propose", "inc-1"])["id"], draft["id"]);

    let [asked] = &model.calls("")[..] else { panic!("it was not asked exactly once") };
    assert!(asked.body.contains("source('raw', 'payments')") && asked.body.contains("value_shift"));
    for value in ["Shop of basic", "Shop of plus"] {
        assert!(!asked.body.contains(value), "{}", asked.body);
    }
}
