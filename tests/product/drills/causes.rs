//! Causes in further forms. Late rows are in `shapes`.

use super::{Drill, HELD_DAY, LATE_ROWS, RELEASE};
use crate::shop::{APPENDING, LATER, NEXT_DAYS};

const ONE_MORE_DAY: &str = "call land('2026-03-19 02:00', '2026-03-20 02:00');";
const JOINED: &str = "{{ config(materialized='incremental') }}
select p.payment_id, p.paid_at, p.amount, a.tier
from {{ ref('stg') }} p
join {{ ref('dim') }} a on a.account_id = p.account_id
{% if is_incremental() %} where p.paid_at > (select max(paid_at) from {{ this }}) {% endif %}
";
const DIMENSION: (&str, &str) = (
    "models/dim.sql",
    "{{ config(materialized='table') }}\nselect account_id, tier from {{ source('raw', 'accounts') }}\n",
);
const AT_THE_SOURCE: Drill = Drill {
    files: &[APPENDING],
    asset: "source.shop.raw.payments",
    rows: None,
    again: None,
    ..LATE_ROWS
};

#[test]
fn a_dimension_gains_versions_and_fans_the_join_out() {
    let versions = |at: &str, accounts: &str| {
        format!(
            "insert into raw.accounts select distinct account_id, 'gold', timestamp '{at}' from raw.accounts where account_id {accounts};"
        )
    };
    Drill {
        files: &[("models/fct.sql", JOINED), DIMENSION],
        faults: &[&(versions("2026-03-16", "<= 8") + NEXT_DAYS)],
        kind: "join_fanout",
        rows: Some(
            "select * from raw.payments where account_id <= 8 and paid_at >= '2026-03-16 02:00'",
        ),
        again: Some(&(versions("2026-03-19", "<= 20") + ONE_MORE_DAY)),
        ..LATE_ROWS
    }
    .play();
}

#[test]
fn a_small_lookup_table_fans_out_under_a_total() {
    let model = "{{ config(materialized='table') }}
select date_trunc('hour', paid_at) as paid_at, tier, sum(amount) as amount
from {{ ref('stg') }} join {{ source('raw', 'accounts') }} using (account_id) group by 1, 2";
    let versions = |at: &str| {
        format!(
            "insert into raw.accounts select distinct account_id, 'gold', timestamp '{at}' from raw.accounts where account_id <= 8;"
        )
    };
    Drill {
        files: &[("models/fct.sql", model)],
        faults: &[&(versions("2026-03-16") + NEXT_DAYS)],
        kind: "join_fanout",
        rows: None,
        again: Some(&(versions("2026-03-19") + ONE_MORE_DAY)),
        built: "select sum(amount) from analytics.fct",
        truth: "select sum(amount) from raw.payments",
        ..LATE_ROWS
    }
    .play();
}

#[test]
fn a_key_is_filled_in_after_the_join_dropped_its_row() {
    let blank = "update raw.payments set account_id = null where paid_at > '2026-03-17' and payment_id % 4 = 0;";
    Drill {
        files: &[("models/fct.sql", JOINED), DIMENSION],
        faults: &[&format!("{NEXT_DAYS}{blank}"), "update raw.payments set account_id = 1, updated_at = '2026-03-19 02:30' where account_id is null and paid_at < '2026-03-19'"],
        kind: "late_filled_key",
        rows: Some("select * from raw.payments where updated_at is not null"),
        again: Some("call land('2026-03-19 02:00', '2026-03-25'); update raw.payments set account_id = 2, updated_at = '2026-03-25' where account_id is null"),
        truth: "select payment_id, paid_at, amount from raw.payments where account_id is not null",
        ..LATE_ROWS
    }
    .play();
}

#[test]
fn a_dimension_row_arrives_after_its_facts() {
    let newcomer = |id: u32, since: &str| {
        format!(
            "update raw.payments set account_id = {id} where paid_at > '{since}' and payment_id % 4 = 0;"
        )
    };
    Drill {
        files: &[("models/fct.sql", JOINED), DIMENSION],
        faults: &[
            &(NEXT_DAYS.to_owned() + &newcomer(41, "2026-03-17")),
            "insert into raw.accounts values (41, 'plus', '2026-03-19')",
        ],
        kind: "late_filled_key",
        rows: None,
        again: Some(
            "call land('2026-02-01', '2026-02-02'); call land('2026-03-19 02:00', '2026-03-20');",
        ),
        ..LATE_ROWS
    }
    .play();
}

#[test]
fn a_commit_drops_good_rows() {
    Drill {
        files: &[APPENDING],
        commit: &[(
            "models/stg.sql",
            "select * from {{ source('raw', 'payments') }}\nwhere amount < 55\n",
        )],
        faults: &[NEXT_DAYS],
        kind: "code_change",
        asset: "model.shop.stg",
        rows: Some("select * from raw.payments where amount >= 55"),
        again: Some(ONE_MORE_DAY),
        ..LATE_ROWS
    }
    .play();
}

#[test]
fn a_feed_gap_becomes_skipped_rows_once_the_files_arrive() {
    let model =
        APPENDING.1.replace("loaded_at > (select max(loaded_at)", "paid_at > (select max(paid_at)");
    let (shop, _) = Drill {
        files: &[("models/fct.sql", &model)],
        faults: &[HELD_DAY],
        kind: "feed_gap",
        ..AT_THE_SOURCE
    }
    .play();
    shop.warehouse.sql(RELEASE);
    shop.check(LATER);
    let cause = &shop.cli.json(&["--at", LATER, "diagnose", "inc-1"])["cause"];
    assert_eq!(
        (&cause["kind"], &cause["rows"]),
        (&"late_rows_skipped".into(), &shop.count("select * from held").into())
    );
}

#[test]
fn a_build_fails_on_a_row_that_it_cannot_handle() {
    let model = APPENDING.1.replace("amount,", "amount, 1 / amount as share,");
    let zero =
        format!("{NEXT_DAYS} update raw.payments set amount = 0 where paid_at = '2026-03-17';");
    Drill {
        files: &[("models/fct.sql", &model)],
        faults: &[&zero],
        kind: "failed_run",
        asset: "model.shop.fct",
        ..AT_THE_SOURCE
    }
    .play();
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn a_commit_to_a_seed_or_a_var_is_taken_back_and_what_else_it_did_stays() {
    let model = "{{ config(materialized='table') }}
select payment_id, paid_at, (amount * rate * {{ var('scale') }})::numeric(10, 2) as amount
from {{ ref('stg') }} join {{ ref('rates') }} on parity = account_id % 2";
    let project = |scale| format!("name: shop\nprofile: shop\nvars:\n  scale: {scale}\n");
    let (sound, scaled) = (project(1), project(2));
    let files = [
        ("models/fct.sql", model),
        ("models/other.sql", "select 1 as one"),
        ("dbt_project.yml", &sound),
        ("seeds/rates.csv", "parity,rate\n0,1\n1,1\n"),
    ];
    for (edit, asset) in [
        (("seeds/rates.csv", "parity,rate\n0,1\n1,3\n"), "seed.shop.rates"),
        (("dbt_project.yml", &scaled), "model.shop.fct"),
    ] {
        let commit = [edit, ("models/other.sql", "select 2 as one")];
        let drill = Drill {
            files: &files,
            commit: &commit,
            faults: &[NEXT_DAYS],
            kind: "code_change",
            asset,
            rows: None,
            again: Some(ONE_MORE_DAY),
            ..LATE_ROWS
        };
        assert_eq!(crate::cli::items(&drill.play().1["changes"]).len(), 1);
    }
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn copies_are_removed_behind_a_package_a_var_and_a_union_macro() {
    let copies = Drill {
        faults: &[&format!("{NEXT_DAYS}{}", crate::shop::REPEATED_HOURS)],
        kind: "duplicate_delivery",
        again: Some(
            "call land('2026-03-19 02:00', '2026-03-19 09:00'); call repeat('2026-03-19', '2026-03-19 04:00', '2026-03-19 09:00');",
        ),
        ..AT_THE_SOURCE
    };
    let by_var =
        "name: shop\nprofile: shop\nvars:\n  payments: \"{{ source('raw', 'payments') }}\"\n";
    let union = "{% macro union_relations(tables) %}select '{{ tables[0].name }}'::text as _dbt_source_relation, payment_id, account_id, paid_at, amount, loaded_at from {{ tables[0] }}{% endmacro %}";
    let staged = "select payment_id, account_id, paid_at, amount, loaded_at from {{ source('raw', 'payments') }}";
    for files in [
        vec![
            ("dbt_project.yml", by_var),
            ("models/stg.sql", "select * from {{ var('payments') }}\n"),
        ],
        vec![
            ("macros/union.sql", union),
            ("models/stg.sql", "{{ union_relations([source('raw', 'payments')]) }}\n"),
        ],
        vec![
            ("packages.yml", "packages: [{ local: dbt_packages/vendor }]\n"),
            ("dbt_packages/vendor/dbt_project.yml", "name: vendor\n"),
            ("dbt_packages/vendor/models/staged.sql", staged),
            ("models/stg.sql", "select * from {{ ref('staged') }}\n"),
        ],
    ] {
        Drill { files: &[&[APPENDING], &files[..]].concat(), ..copies }.play();
    }
}

#[test]
fn a_month_that_is_overwritten_with_its_last_days() {
    let model = "{{ config(materialized='incremental', unique_key='month') }}
select date_trunc('month', paid_at) as month, date_trunc('month', max(paid_at)) as paid_at, sum(amount) as amount from {{ ref('stg') }}
{% if is_incremental() %} where paid_at > (select max(paid_at) from {{ ref('stg') }}) - interval '4 days' {% endif %}
group by 1";
    Drill {
        files: &[("models/fct.sql", model)],
        prepare: "call land('2026-01-01', '2026-02-09');",
        faults: &[NEXT_DAYS],
        kind: "incremental_drift",
        rows: None,
        built: "select month, amount from analytics.fct",
        truth: "select date_trunc('month', paid_at), sum(amount) from raw.payments group by 1",
        ..LATE_ROWS
    }
    .play();
}
