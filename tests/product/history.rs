//! Tables that hold more than their sources do, which no rerun may shorten.

use serde_json::{Value, json};

use crate::{
    cli::{items, text},
    shop::{APPENDING, STAGING, Shop},
};

const PAYMENTS: &str = "select distinct payment_id, paid_at, amount from analytics.fct";
const DAILY: (&str, &str) = (
    "models/daily.sql",
    "{{ config(materialized='incremental') }}
select to_char(paid_at, 'YYYYMMDD')::int as date_key, sum(amount) as takings
from {{ ref('stg') }} where paid_at < current_date
{% if is_incremental() %} and to_char(paid_at, 'YYYYMMDD')::int > (select max(date_key) from {{ this }}) {% endif %}
group by 1
",
);

fn is_refreshed(proposal: &Value) -> bool {
    !items(&proposal["rerun"]["full_refresh"]).is_empty()
}

#[test]
fn a_purge_after_signing_withdraws_the_fix_and_only_the_damaged_window_is_repaired() {
    let shop = Shop::live();
    let (cli, key) = (&shop.cli, shop.cli.found("Owner"));
    shop.load_duplicates();
    assert!(is_refreshed(&shop.signed_fix(&key)));
    cli.json(&["merge", "fix-1"]);
    shop.purge(32);
    let held = shop.digest(PAYMENTS);

    assert_eq!(cli.refusal(&["conduct", "inc-1"]), "history_at_risk");
    let review = cli.json(&["review", "fix-2"]);
    assert!(
        text(&review["since"]["reason"]).contains("would lose 2,160 rows of fct"),
        "{review:#}"
    );
    assert!(!is_refreshed(&review["proposal"]));
    cli.approve(&review["proposal"], &key);
    cli.json(&["conduct", "inc-1"]);
    assert_eq!(cli.proposal("fix-2")["status"], "done", "{}", cli.prints(&["review", "fix-2"]));
    assert_eq!((shop.duplicates(), shop.digest(PAYMENTS)), (0, held.clone()));

    let undo = cli.json(&["undo", "fix-2"]);
    shop.write(STAGING.0, STAGING.1);
    shop.write(APPENDING.0, APPENDING.1);
    shop.rerun(&undo);
    assert_eq!(shop.digest(PAYMENTS), held);
}

#[test]
fn totals_by_a_date_key_keep_their_days_and_an_old_failure_stops_nothing() {
    let refunds = ("tests/no_refunds.sql", "select * from {{ ref('stg') }} where amount < 0");
    let refund = "update raw.payments set amount = -5 where paid_at = current_date - 3";
    let shop = Shop::unbuilt(
        &[STAGING, APPENDING, DAILY, refunds],
        &format!("{}{refund}", Shop::UP_TO_NOW),
    );
    let (cli, key) = (&shop.cli, shop.cli.found("Owner"));
    shop.dbt(&["run"]);
    let days = shop.digest("select * from analytics.daily");
    shop.purge(10);
    cli.json(&["check"]);
    shop.warehouse.sql(
        "delete from analytics.daily where date_key = to_char(current_date - 1, 'YYYYMMDD')::int;
         call repeat(current_date - 1, current_date - 1 + time '03:00', localtimestamp)",
    );
    shop.dbt(&["run"]);
    assert_ne!(shop.digest("select * from analytics.daily"), days);

    let fix = shop.signed_fix(&key);
    assert_eq!(fix["rerun"]["binding"]["skipped_tests"], json!(["no_refunds"]));
    cli.json(&["merge", "fix-1"]);
    cli.json(&["conduct"]);
    assert_eq!(cli.proposal("fix-1")["status"], "done", "{}", cli.prints(&["review", "fix-1"]));
    assert_eq!((shop.duplicates(), shop.digest("select * from analytics.daily")), (0, days));
}

#[test]
fn a_revert_fixes_the_spoilt_days_and_adds_no_test() {
    let until = "delete from raw.payments where paid_at >= current_date - 2";
    let shop = Shop::unbuilt(&[STAGING, APPENDING], &format!("{}{until}", Shop::UP_TO_NOW));
    let then = shop.warehouse.sql("select (current_date - 2) || 'T01:00:00Z'");
    shop.dbt(&["run"]);
    let older = format!("{PAYMENTS} where paid_at < current_date - 2");
    let held = shop.digest(&older);
    shop.purge(28);
    shop.check(&then);
    let doubled = STAGING.1.replace('*', "payment_id, account_id, paid_at, (amount * 2)::numeric(10, 2) as amount, loaded_at, updated_at");
    shop.commit(&[(STAGING.0, &doubled)], &then);
    shop.load("call land(current_date - 2, localtimestamp - interval '10 minutes')");

    let fix = shop.signed_fix(&shop.cli.found("Owner"));
    assert_eq!((text(&fix["cause"]["kind"]), items(&fix["changes"]).len()), ("code_change", 1));
    shop.cli.json(&["merge", "fix-1"]);
    shop.rerun(&fix);
    let wrong = "select from analytics.fct f join raw.payments p using (payment_id) where f.amount <> p.amount";
    assert_eq!((shop.count(wrong), shop.digest(&older)), (0, held));
}

#[test]
fn a_python_model_is_not_refreshed_and_batches_stay_batches() {
    let archive = "def model(dbt, session):\n    dbt.config(materialized='incremental')\n    return dbt.ref('stg')\n";
    let batches = "{{ config(materialized='incremental', incremental_strategy='microbatch', unique_key='payment_id',
        event_time='paid_at', batch_size='year', begin='2026-01-01') }}\nselect * from {{ ref('stg') }}\n";
    let overwriting = APPENDING
        .1
        .replace("'incremental'", "'incremental', incremental_strategy='insert_overwrite'");
    let files = [
        STAGING,
        APPENDING,
        ("models/archive.py", archive),
        ("models/batches.sql", batches),
        ("models/parts.sql", &overwriting),
    ];
    let shop = Shop::unbuilt(&files, Shop::UP_TO_NOW);
    // PostgreSQL's adapter can compile these three, and could not run them with duplicates.
    let build = || shop.dbt(&["run", "--select", "stg", "fct"]);
    build();
    for table in ["archive", "batches", "parts"] {
        let like = if table == "parts" { "analytics.fct" } else { "raw.payments" };
        shop.warehouse.sql(format!("create table analytics.{table} as select * from {like}"));
    }
    shop.cli.json(&["check"]);
    shop.warehouse.sql(Shop::RECENT_HOURS_AGAIN);
    build();
    shop.cli.json(&["check"]);

    let fix = shop.cli.json(&["propose", "inc-1"]);
    let edited: Vec<_> = items(&fix["changes"]).iter().map(|it| text(&it["path"])).collect();
    assert!(edited.contains(&STAGING.0), "{fix:#}");
    assert!(
        !edited.contains(&"models/batches.sql") && !edited.contains(&"models/parts.sql"),
        "{edited:?}"
    );
    assert!(!items(&fix["rerun"]["full_refresh"]).contains(&"archive".into()), "{fix:#}");
}
