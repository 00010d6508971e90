//! Chains of incremental models that nobody wrote by hand.

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

use crate::{
    cli::text,
    shop::{HELD_DAY, LATER, RELEASE, STAGING, Shop},
};

const CONFIGS: [&str; 3] =
    ["", ", unique_key='payment_id'", ", incremental_strategy='merge', unique_key='payment_id'"];
const FILTERS: [&str; 4] = [
    "where paid_at > (select max(paid_at) from {{ this }})",
    "{{ newer('paid_at') }}",
    "where paid_at > coalesce((select max(paid_at) from {{ this }}), '1970-01-01') -- the watermark",
    "where paid_at >= '{{ var(\"start\", \"2026-03-17\") }}' and payment_id > 0",
];
const NEWER: (&str, &str) = (
    "macros/newer.sql",
    "{% macro newer(column) %}where {{ column }} > (select max({{ column }}) from {{ this }}){% endmacro %}",
);
/// The last model's columns, its grouping, its key, and what is compared.
const ENDINGS: [[&str; 4]; 3] = [
    ["payment_id, account_id, paid_at, amount", "", "'payment_id'", "payment_id, amount"],
    [
        "account_id, date_trunc('day', paid_at) as paid_at, sum(amount) as amount",
        "group by 1, 2",
        "['account_id', 'paid_at']",
        "account_id, paid_at, amount",
    ],
    [
        "payment_id, account_id, paid_at, amount, lag(paid_at) over (partition by account_id, paid_at::date order by paid_at) as before",
        "",
        "'payment_id'",
        "payment_id, before",
    ],
];

/// A window by vars reads rows again, so its model must have a key.
fn link() -> impl Strategy<Value = (&'static str, &'static str, bool)> {
    (select(&CONFIGS[..]), select(&FILTERS[..]), any::<bool>())
        .prop_filter("it would append rows twice", |(config, filter, _)| {
            !config.is_empty() || !filter.contains("var(")
        })
}

fn model(
    parent: &str,
    config: &str,
    columns: &str,
    filter: &str,
    is_in_a_cte: bool,
    grouping: &str,
) -> String {
    let read = format!(
        "from {{{{ ref('{parent}') }}}}\n{{% if is_incremental() %}}\n{filter}\n{{% endif %}}"
    );
    let query = match is_in_a_cte {
        true => format!("with fresh as (\nselect * {read}\n)\nselect {columns} from fresh"),
        false => format!("select {columns} {read}"),
    };
    format!("{{{{ config(materialized='incremental'{config}) }}}}\n{query}\n{grouping}\n")
}

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(7), max_shrink_iters: 0, failure_persistence: None, ..Config::default() })]

    #[test]
    #[ignore = "a slow second case of what CI covers"]
    fn a_fix_that_passes_holds_when_the_fault_recurs_and_keeps_history(
        (config, filter, is_in_a_cte) in link(),
        [columns, grouping, key, compared] in select(&ENDINGS[..]),
        is_purged in any::<bool>(),
    ) {
        let first = model("stg", config, ENDINGS[0][0], filter, is_in_a_cte, "");
        let by_days = "where paid_at >= (select date_trunc('day', max(paid_at)) from {{ this }})";
        let last = model("base", &format!(", unique_key={key}"), columns, by_days, !is_in_a_cte, grouping);
        println!("{first}\n{last}\npurged: {is_purged}");
        let shop = Shop::open(&[STAGING, NEWER, ("models/base.sql", &first), ("models/fct.sql", &last)], "create table purged (like raw.payments);");
        if is_purged {
            shop.warehouse.sql("with gone as (delete from raw.payments where paid_at < '2026-02-20' returning *) insert into purged table gone");
        }
        [HELD_DAY, RELEASE].iter().for_each(|load| shop.load(load));
        shop.check(LATER);
        let fix = shop.cli.json(&["--at", LATER, "propose", "inc-1"]);
        assert_eq!(fix["status"], "pending", "{}", shop.cli.prints(&["--at", LATER, "review", "fix-1"]));

        shop.write("../fix.diff", text(&fix["diff"]));
        shop.git(&["apply", "../fix.diff"]);
        shop.rerun(&fix);
        shop.load(
            "call land('2026-03-19 02:00', '2026-03-20 02:00');
             insert into raw.payments select -payment_id, account_id, paid_at + interval '1 second', amount, '2026-03-20 02:10'
             from raw.payments where paid_at::date = '2026-02-25' and payment_id % 3 = 0",
        );
        let truth = format!("select {columns} from (table raw.payments union all table purged) as payments {grouping}");
        let listed = |rows: &str| format!("select {compared} from ({rows}) as found");
        assert_eq!(shop.digest(&listed("table analytics.fct")), shop.digest(&listed(&truth)), "{}", fix["diff"]);
    }
}
