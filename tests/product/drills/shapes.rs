//! Late rows against the ways in which people write incremental models.

use super::{Drill, LATE_ROWS};
use crate::{cli::text, shop::NEXT_DAYS};

const INCREMENTAL: &str = "{{ config(materialized='incremental') }}\n";
const PLAIN: &str = "select payment_id, paid_at, amount, loaded_at from {{ ref('stg') }}\n";
const GUARD: &str = "{% if is_incremental() %}\nwhere paid_at > (select max(paid_at) from {{ this }})\n{% endif %}\n";

fn fixes(model: &str, others: &[(&str, &str)]) -> String {
    let (_, proposal) =
        Drill { files: &[&[("models/fct.sql", model)], others].concat(), ..LATE_ROWS }.play();
    text(&proposal["diff"]).to_owned()
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn a_plain_watermark_in_a_house_style_without_the_load_time() {
    let model = "{{\r\n  config(\r\n    materialized = \"incremental\"\r\n  )\r\n}}\r\nSELECT\r\n  payment_id\r\n  , paid_at\r\n  , amount -- in euros\r\n\
                 FROM {{ ref('stg') }}\r\nWHERE 1 = 1\r\n{% if is_incremental() %}\r\n  AND paid_at > (SELECT MAX(paid_at) FROM {{ this }})\r\n{% endif %}\r\n";
    let diff = fixes(
        model,
        &[(
            "models/stg.sql",
            "select payment_id, paid_at, amount from {{ source('raw', 'payments') }}\n",
        )],
    );
    for line in [
        "+    unique_key = \"payment_id\"\r\n",
        "   , amount -- in euros\r\n+  , loaded_at\r\n",
        "+  AND loaded_at >= (SELECT COALESCE(MAX(",
    ] {
        assert!(diff.contains(line), "{line:?} is not in {diff}");
    }
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn a_null_safe_watermark_on_renamed_columns_behind_an_ephemeral_model() {
    let staging = "{{ config(materialized='ephemeral') }}\nselect payment_id as id, paid_at as happened, amount, loaded_at as synced from {{ source('raw', 'payments') }}";
    let model = "select id as payment_id, happened as paid_at, amount from {{ ref('stg') }}
{% if is_incremental() %} where cast(happened as timestamp) > coalesce((select max(paid_at) from {{ this }}), '1970-01-01') {% endif %}";
    fixes(&format!("{INCREMENTAL}{model}"), &[("models/stg.sql", staging)]);
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn a_macro_writes_the_clause() {
    let newer = "{% macro newer(column, operator='>') %}{% if is_incremental() %} where {{ column }} {{ operator }} (select max({{ column }}) from {{ this }}) {% endif %}{% endmacro %}";
    fixes(
        &format!("{INCREMENTAL}{PLAIN}{{{{ newer('paid_at') }}}}\n"),
        &[("macros/newer.sql", newer)],
    );
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn the_watermark_is_fetched_at_compile_time() {
    let fetch = "{% set since = '1970-01-01' %}
{% if execute and is_incremental() %}{% set since = run_query('select max(paid_at) from ' ~ this).columns[0].values()[0] %}{% endif %}\n";
    fixes(&format!("{INCREMENTAL}{fetch}{PLAIN}where paid_at > '{{{{ since }}}}'\n"), &[]);
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn two_guards_in_ctes_and_a_start_date_for_full_builds() {
    let model = "with payments as (
    select payment_id, paid_at from {{ ref('stg') }}
    {% if is_incremental() %}
    where paid_at > (select max(paid_at) from {{ this }})
    {% else %}
    where paid_at >= '2026-02-10'
    {% endif %}
), amounts as (
    select payment_id, amount from {{ ref('stg') }}
    {% if is_incremental() %}
    where paid_at > (select max(paid_at) - interval '1 hour' from {{ this }})
    {% endif %}
)
select payments.payment_id, payments.paid_at, amounts.amount from payments join amounts using (payment_id)";
    let truth =
        "select payment_id, paid_at, amount from raw.payments where paid_at >= '2026-02-10'";
    Drill { files: &[("models/fct.sql", &format!("{INCREMENTAL}{model}"))], truth, ..LATE_ROWS }
        .play();
}

const DAILY: Drill = Drill {
    rows: None,
    built: "select account_id, paid_at, amount from analytics.fct",
    truth: "select account_id, date_trunc('day', paid_at), sum(amount) from raw.payments group by 1, 2",
    ..LATE_ROWS
};

#[test]
#[ignore = "a slow second case of what CI covers"]
fn changed_keys_are_reread_with_all_their_history() {
    let model = "{{ config(materialized='incremental', unique_key=['account_id', 'paid_at']) }}
select account_id, date_trunc('day', paid_at) as paid_at, sum(amount) as amount
from {{ ref('stg') }}
{% if is_incremental() %}
where account_id in (select account_id from {{ ref('stg') }} where paid_at > (select max(paid_at) from {{ this }}))
{% endif %}
group by 1, 2";
    // The accounts with late rows have no new ones, so nothing makes the model reread them.
    let idle = "call land('2026-03-16 02:00', '2026-03-19 02:00'); call hold('2026-03-16'); update raw.payments set account_id = account_id + 10 where account_id <= 10 and paid_at > '2026-03-16 02:00';";
    Drill { files: &[("models/fct.sql", model)], faults: &[idle, super::RELEASE], ..DAILY }.play();
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn daily_totals_replace_whole_days() {
    let model = "{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='paid_at') }}
select account_id, date_trunc('day', paid_at) as paid_at, sum(amount) as amount
from {{ ref('stg') }}
{% if is_incremental() %} where paid_at >= (select max(paid_at) from {{ this }}) {% endif %}
group by 1, 2";
    Drill { files: &[("models/fct.sql", model)], ..DAILY }.play();
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn a_guard_that_is_no_filter_holds_the_watermark() {
    let model = "with {% if is_incremental() %} newest as (select max(paid_at) as moment from {{ this }}), {% endif %}
fresh as (select * from {{ ref('stg') }} where {% if not is_incremental() %} true {% else %} paid_at > (select moment from newest) {% endif %})
select *, {% if is_incremental() %} 'later' {% else %} 'first' {% endif %}::text as build from fresh";
    fixes(&format!("{INCREMENTAL}{model}"), &[]);
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn only_the_latest_batch_is_read() {
    let model = "{{ config(materialized='incremental', unique_key='payment_id') }}
select payment_id, paid_at, amount from {{ ref('stg') }}
{% if is_incremental() %} where loaded_at::date = (select max(loaded_at::date) from {{ ref('stg') }}) {% endif %}";
    Drill { files: &[("models/fct.sql", model)], faults: &[NEXT_DAYS], rows: None, ..LATE_ROWS }
        .play();
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn key_exclusion_misses_corrections() {
    let model = "{% if is_incremental() %} where payment_id not in (select payment_id from {{ this }}) {% endif %}";
    let understated = format!(
        "{NEXT_DAYS} update raw.payments set amount = amount / 2 where paid_at::date = '2026-03-17';"
    );
    Drill {
        files: &[("models/fct.sql", &format!("{INCREMENTAL}{PLAIN}{model}"))],
        faults: &[&understated, "update raw.payments set amount = amount * 2, updated_at = '2026-03-19 02:30' where paid_at::date = '2026-03-17'"],
        kind: "incremental_drift",
        rows: Some("select * from raw.payments where updated_at is not null"),
        again: Some("call land('2026-03-19 02:00', '2026-03-20'); update raw.payments set amount = 1, updated_at = '2026-03-20' where paid_at < '2026-02-10'"),
        ..LATE_ROWS
    }
    .play();
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn the_config_is_computed() {
    let config = "{{ config(\n    materialized='incremental' if target.type == 'postgres' else 'table',\n    \
                  incremental_strategy='insert_overwrite' if target.type in ('bigquery', 'spark') else 'append',\n    \
                  meta={'team': 'finance', 'tier': 1},\n) }}\n";
    fixes(&format!("{config}{PLAIN}{GUARD}"), &[]);
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn the_config_is_in_the_project_file_and_another_incremental_model_follows() {
    let project = "name: shop\nprofile: shop\nmodels:\n  shop:\n    +materialized: incremental\n    +incremental_strategy: append\n    stg:\n      +materialized: view\n";
    let (first, second) = (
        format!("{PLAIN}{GUARD}"),
        format!("select payment_id, paid_at, amount from {{{{ ref('base') }}}}\n{GUARD}"),
    );
    let files =
        [("dbt_project.yml", project), ("models/base.sql", &first), ("models/fct.sql", &second)];
    let (_, proposal) = Drill { files: &files, asset: "model.shop.base", ..LATE_ROWS }.play();
    assert_eq!(proposal["rerun"]["full_refresh"], serde_json::json!(["fct"]));
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn a_microbatch_model_gets_advice_and_no_diff() {
    let config = "{{ config(materialized='incremental', incremental_strategy='microbatch', unique_key='payment_id', \
                  event_time='paid_at', batch_size='year', begin='2026-01-01') }}\n";
    let skipped = "delete from analytics.fct where payment_id in (select payment_id from held)";
    let shop = crate::shop::Shop::open(
        &[crate::shop::STAGING, ("models/fct.sql", &format!("{config}{PLAIN}"))],
        "",
    );
    // dbt picks batches by the real clock, so the skip is made by hand.
    shop.load(&format!("{}{}", super::HELD_DAY, super::RELEASE));
    shop.warehouse.sql(skipped);
    shop.check(crate::shop::LATER);
    let proposal = shop.cli.json(&["--at", crate::shop::LATER, "propose", "inc-1"]);
    assert_eq!(
        (text(&proposal["cause"]["kind"]), text(&proposal["status"])),
        ("late_rows_skipped", "advice")
    );
    assert!(text(&proposal["steps"][0]).contains("--event-time-start"), "{proposal:#}");
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn a_model_without_a_filter_adds_everything_again() {
    let files = [("models/fct.sql", &*format!("{INCREMENTAL}{PLAIN}"))];
    Drill {
        files: &files,
        faults: &[NEXT_DAYS],
        kind: "duplicate_delivery",
        rows: None,
        ..LATE_ROWS
    }
    .play();
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn the_guard_holds_only_an_operand_and_the_key_is_computed() {
    let model = "{{ config(materialized='incremental', unique_key='payment_key', full_refresh=false) }}
select md5(payment_id::text) as payment_key, paid_at, amount, loaded_at from {{ ref('stg') }}
where paid_at > {% if is_incremental() %} (select max(paid_at) from {{ this }}) {% else %} '2020-01-01' {% endif %}";
    let (built, truth) =
        ("select paid_at, amount from analytics.fct", "select paid_at, amount from raw.payments");
    Drill { files: &[("models/fct.sql", model)], built, truth, ..LATE_ROWS }.play();
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn the_late_rows_are_in_the_second_branch_of_a_union() {
    let half = |test: &str| format!("select * from {{{{ ref('stg') }}}} where account_id {test}");
    let branch = |parent: &str| format!("{}{GUARD}", PLAIN.replace("stg", parent));
    let model = format!("{INCREMENTAL}{}union all\n{}", branch("online"), branch("tills"));
    fixes(&model, &[("models/online.sql", &half("> 20")), ("models/tills.sql", &half("<= 20"))]);
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn a_fix_that_leaves_the_next_model_behind_is_refused() {
    let (first, second) = (
        format!("{INCREMENTAL}{PLAIN}{GUARD}"),
        format!("{INCREMENTAL}{}{GUARD}", PLAIN.replace("stg", "base")),
    );
    let shop = crate::shop::Shop::open(
        &[crate::shop::STAGING, ("models/base.sql", &first), ("models/fct.sql", &second)],
        "",
    );
    shop.cli.found("Owner");
    [super::HELD_DAY, super::RELEASE].iter().for_each(|load| shop.load(load));
    shop.check(crate::shop::LATER);
    let fix = shop.cli.json(&["--at", crate::shop::LATER, "propose", "inc-1"]);
    assert_eq!(fix["status"], "pending");
    shop.write("../partial.sql", &second);
    let partial = shop.cli.json(&[
        "--at",
        crate::shop::LATER,
        "revise",
        "fix-1",
        "models/fct.sql=partial.sql",
    ]);
    assert!(
        text(&partial["rehearsal"]["failures"][0]).contains("come late again, fct gets"),
        "{partial:#}"
    );
}
