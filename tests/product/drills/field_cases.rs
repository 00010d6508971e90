//! Faults of incremental models that other tools' users have reported.

use super::{Drill, LATE_ROWS};
use crate::shop::{NEXT_DAYS, REPEATED_HOURS};

#[test]
fn late_rows_outrun_a_lookback_and_the_fix_fills_an_empty_target() {
    let model = "{{ config(materialized='incremental', unique_key='payment_id') }}
select payment_id, paid_at, amount, loaded_at from {{ ref('stg') }}
{% if is_incremental() %}
where paid_at > (select {{ dbt.dateadd('day', -var('lookback_days', 1), 'max(paid_at)') }} from {{ this }})
{% endif %}
";
    let drill = Drill { files: &[("models/fct.sql", model)], ..LATE_ROWS };
    let (shop, proposal) = drill.play();
    assert_eq!(proposal["cause"]["days"], serde_json::json!(["2026-03-16"]));
    assert_eq!(proposal["rehearsal"]["incremental_is_enough"], true);
    shop.load("truncate analytics.fct");
    assert_eq!(drill.wrong_rows(&shop), 0);
}

#[test]
fn a_null_in_the_merge_key_still_gives_one_row() {
    let model = "{{ config(materialized='incremental', incremental_strategy='merge', unique_key=['paid_at', 'account_id']) }}
select paid_at, account_id, amount from {{ ref('stg') }}
{% if is_incremental() %}
where paid_at > (select max(paid_at) - interval '1 day' from {{ this }})
{% endif %}
";
    let drill = Drill {
        files: &[("models/fct.sql", model)],
        prepare: "update raw.payments set account_id = null where account_id = 7;",
        faults: &[NEXT_DAYS],
        kind: "duplicate_delivery",
        rows: None,
        again: Some(
            "call land('2026-03-19 02:00', '2026-03-19 09:00'); update raw.payments set account_id = null where payment_id = (select max(payment_id) from raw.payments)",
        ),
        built: "select paid_at, account_id, amount from analytics.fct",
        truth: "select paid_at, account_id, amount from raw.payments",
        ..LATE_ROWS
    };
    let (shop, _) = drill.play();
    shop.dbt(&["run"]);
    assert_eq!(drill.wrong_rows(&shop), 0);
}

#[test]
fn a_unique_key_does_not_dedupe_so_the_fix_does_it_in_sql() {
    let model = "{{ config(materialized='incremental', unique_key='payment_id') }}
select * from {{ ref('stg') }}
{% if is_incremental() %} where loaded_at > (select max(loaded_at) from {{ this }}) {% endif %}
";
    let drill = Drill {
        files: &[("models/fct.sql", model)],
        faults: &[&format!("{NEXT_DAYS}{REPEATED_HOURS}")],
        kind: "duplicate_delivery",
        asset: "source.shop.raw.payments",
        rows: Some("select * from raw.payments where loaded_at = '2026-03-18 22:30'"),
        again: Some(
            "call land('2026-03-19 02:00', '2026-03-19 09:00'); call repeat('2026-03-19', '2026-03-19 04:00', '2026-03-19 09:00');",
        ),
        ..LATE_ROWS
    };
    let (shop, _) = drill.play();
    shop.dbt(&["build", "--full-refresh"]);
    assert_eq!(drill.wrong_rows(&shop), 0);
}
