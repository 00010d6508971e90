//! One fault of each kind, put into the same healthy company in turn.

use std::{env, fs};

use countersign_testkit::cloud::BigQuery;
use serde_json::{Value, json};

use crate::{
    cli::{items, succeed, text},
    shop::{BY_EVENT_TIME, HEALTHY, HELD_DAY, LATER, NEXT_DAYS, RELEASE, Shop},
};

const PREPARE: &str = "alter table raw.payments add state text default 'paid', add currency text default 'EUR', add email text default 'a@example.invalid';
    alter table held add state text, add currency text, add email text;
    update raw.payments set state = 'failed' where payment_id % 10 = 0;
    create table raw.rates as select * from (values ('EUR', 1.0), ('GBP', 1.2)) as rates (currency, rate);";
const FILES: [(&str, &str); 4] = [
    (
        "models/sources.yml",
        "sources: [{ name: raw, tables: [{ name: payments }, { name: accounts }, { name: rates }] }]",
    ),
    (
        "models/stg.sql",
        "select payment_id, account_id, paid_at, amount, state, currency, loaded_at from {{ source('raw', 'payments') }}\n",
    ),
    (
        "models/base.sql",
        "{{ config(materialized='incremental') }}
select payment_id, account_id, paid_at, amount, state, currency from {{ ref('stg') }}
{% if is_incremental() %}
where paid_at > (select max(paid_at) from {{ this }})
{% endif %}
",
    ),
    (
        BY_EVENT_TIME.0,
        "{{ config(materialized='table') }}
select b.payment_id, b.paid_at, a.tier, case when b.state = 'paid' then b.amount * r.rate else 0 end as amount
from {{ ref('base') }} as b
join {{ source('raw', 'accounts') }} as a on a.account_id = b.account_id
left join {{ source('raw', 'rates') }} as r on r.currency = b.currency
",
    ),
];
/// The new rows fail as often as the old ones.
const AS_EVER: &str =
    "update raw.payments set state = 'failed' where payment_id % 10 = 0 and state = 'paid';";
const THAT_DAY: &str = "paid_at::date = '2026-03-18'";
const SOURCE: &str = "source.shop.raw.payments";

/// With [`BIGQUERY`] set, dbt still builds in PostgreSQL, and Countersign reads that through the mock of
/// BigQuery. So Google's analyzer gets to read the queries of each cause.
struct Company(Shop, Option<BigQuery>);

const BIGQUERY: &str = "BIGQUERY_ANALYZER";

fn as_bigquery(shop: &mut Shop) -> BigQuery {
    const UNQUOTED: &str = "quoting: {database: false, schema: false, identifier: false}";
    let project = format!("name: shop\nprofile: shop\n{UNQUOTED}\n");
    let sources = FILES[0].1.replace("name: raw,", &format!("name: raw, {UNQUOTED},"));
    shop.commit(&[("dbt_project.yml", &project), (FILES[0].0, &sources)], "2026-01-01T00:00:00Z");
    let mock = BigQuery::start(&shop.warehouse);
    shop.cli.variables.push(("KEY".to_owned(), mock.key_file(&mock.key)));
    shop.configure(&format!(
        "kind = 'bigquery'\nurl = '{}'\nproject = 'warehouse'\npassword_env = 'KEY'\n",
        mock.mock.url
    ));
    mock
}

impl Company {
    fn healthy() -> Self {
        Self::with(&[], "")
    }

    /// `files` take the place of the usual ones.
    fn with(files: &[(&str, &str)], sql: &str) -> Self {
        let mut shop = Shop::unbuilt(&[&FILES, files].concat(), &format!("{PREPARE}{sql}"));
        let bigquery = env::var(BIGQUERY).is_ok().then(|| as_bigquery(&mut shop));
        let company = Self(shop, bigquery);
        let shop = &company.0;
        shop.dbt(&["build"]);
        assert_eq!(company.check(HEALTHY)["incidents"], json!([]));
        shop.warehouse.sql("create schema kept; create table kept.payments as table raw.payments; create table kept.base as table analytics.base");
        succeed(shop.cli.command("cp").args(["-a", ".countersign", "kept"]));
        company
    }

    fn check(&self, at: &str) -> Value {
        if self.1.is_some() {
            let manifest = fs::read_to_string(self.0.project.join("target/manifest.json")).unwrap();
            let [real, posed] =
                ["postgres", "bigquery"].map(|it| format!("\"adapter_type\": \"{it}\""));
            self.0.write("target/manifest.json", &manifest.replace(&real, &posed));
        }
        self.0.check(at)
    }

    /// Starts from the healthy state, has dbt run after each load, and gives the proposal.
    fn after(&self, loads: &[&str]) -> Value {
        let shop = &self.0;
        succeed(shop.cli.command("sh").args([
            "-c",
            r#"rm -r .countersign "$COUNTERSIGN_DATA_DIR"/*; cp -a kept .countersign"#,
        ]));
        shop.warehouse.sql(
            "truncate raw.payments, analytics.base, held; delete from raw.accounts where tier = 'gold';
             insert into raw.payments table kept.payments; insert into analytics.base table kept.base",
        );
        for load in loads {
            shop.warehouse.sql(format!("{load}; {AS_EVER}"));
            shop.dbt_command(&["run"]).output().unwrap();
        }
        let report = self.check(LATER);
        assert_eq!(items(&report["incidents"]).len(), 1, "{loads:?} {:#}", report["incidents"]);
        self.ask(&["propose", "inc-1"])
    }

    fn after_next_days(&self, fault: &str) -> Value {
        self.after(&[&format!("{NEXT_DAYS} {AS_EVER} {fault}")])
    }

    fn ask(&self, args: &[&str]) -> Value {
        self.0.cli.json(&[&["--at", LATER], args].concat())
    }
}

/// The cause accounts for the whole change, and its proposal can be signed or else is advice.
#[track_caller]
fn assert_cause(proposal: &Value, kind: &str, asset: &str, status: &str) {
    let cause = &proposal["cause"];
    let findings =
        Value::from_iter(items(&proposal["evidence"]).iter().map(|it| it["finding"].clone()));
    let context = format!("{cause:#} {findings:#} {:#}", proposal["rehearsal"]["failures"]);
    assert_eq!(
        [&cause["kind"], &cause["asset"], &proposal["status"]],
        [kind, asset, status],
        "{context}"
    );
    assert!(cause["explains"].as_f64().is_none_or(|share| share > 0.7), "{context}");
}

fn segment(proposal: &Value) -> String {
    let first = &proposal["cause"]["segments"][0];
    format!("{} = {}", text(&first["column"]), text(&first["value"]))
}

#[test]
fn a_fault_in_the_rows_of_a_source_is_named_with_its_slice() {
    let company = Company::healthy();
    let real = format!(
        "insert into raw.payments select -payment_id, account_id, paid_at + interval '1 second', amount + 1, loaded_at, null, state from raw.payments where {THAT_DAY} and account_id % 2 = 1"
    );
    let promotion = company.after_next_days(&format!(
        "{real}; update raw.payments set amount = 1 where payment_id % 9000 = 1"
    ));
    assert_cause(&promotion, "no_fault_found", SOURCE, "advice");
    let explained = company.ask(&["explain", "takings", "--time", "2026-03-18"]);
    assert_eq!(
        Value::from_iter(items(&explained["segments"]).iter().map(|it| it["where"].clone())),
        json!([{ "tier": "plus" }])
    );

    let stopped = company.after_next_days(&format!(
        "delete from raw.payments where {THAT_DAY} and account_id <= 10"
    ));
    assert_cause(&stopped, "feed_gap", SOURCE, "advice");
    let cents = company.after_next_days(&format!(
        "update raw.payments set amount = amount * 100 where {THAT_DAY} and account_id = 7"
    ));
    assert_cause(&cents, "value_shift", SOURCE, "advice");
    assert_eq!(segment(&cents), "account_id = 7");
    let clock = company.after_next_days("update raw.payments set paid_at = paid_at + interval '5 hours' where paid_at >= '2026-03-18 12:00'");
    assert_cause(&clock, "value_shift", SOURCE, "advice");
    assert!(text(&clock["cause"]["summary"]).contains("5 hours ahead"), "{clock:#}");

    let renamed = company.after_next_days(&format!("update raw.payments set state = 'settled' where {THAT_DAY} and state = 'paid' and account_id <= 20"));
    assert_cause(&renamed, "new_category", SOURCE, "advice");
    assert_eq!(segment(&renamed), "state = settled");
    let [counted, left] = [0, 1].map(|place| renamed["options"][place]["value"].as_f64().unwrap());
    assert!((1.8..2.2).contains(&(counted / left)), "{:#}", renamed["options"]);
    let place =
        items(&renamed["evidence"]).iter().position(|it| it["rows_sql"].is_string()).unwrap() + 1;
    let sample = company.ask(&["rows", "inc-1", &place.to_string()]);
    assert_eq!((&sample["masked"], items(&sample["rows"]).len()), (&json!(["email"]), 10));
    assert!(sample.to_string().contains("settled") && !sample.to_string().contains('@'));
    let chosen = company.ask(&["choose", "fix-1", "1"]);
    assert!(
        chosen["status"] == "pending"
            && text(&chosen["diff"]).contains("b.state in ('paid', 'settled')"),
        "{chosen:#}"
    );

    let schema = company.after_next_days("alter table raw.payments rename amount to total");
    assert_cause(&schema, "schema_change", SOURCE, "advice");
}

#[test]
fn a_fault_that_an_edit_fixes_gets_one_that_can_be_signed() {
    let company = Company::healthy();
    let again = format!(
        "insert into raw.payments select payment_id + 9e8, account_id, paid_at, amount, loaded_at + interval '1 hour', null, state from raw.payments where {THAT_DAY} and account_id <= 10"
    );
    let same_ids = format!(
        "insert into raw.payments select * from raw.payments where {THAT_DAY} and account_id = 11"
    );
    let twice = company.after_next_days(&format!("{again}; {same_ids}"));
    assert_cause(&twice, "duplicate_delivery", SOURCE, "pending");
    let renumbered = company.0.count("select from raw.payments where payment_id > 9e8");
    let summary = text(&twice["cause"]["summary"]);
    assert!(summary.contains(&format!(" {renumbered} of them under new ids")), "{summary}");
    let versions = "insert into raw.accounts select account_id, 'gold', '2026-03-16' from raw.accounts where account_id <= 8";
    assert_cause(&company.after_next_days(versions), "join_fanout", "model.shop.fct", "pending");
    let respelt =
        format!("update raw.payments set currency = 'eur ' where {THAT_DAY} and account_id <= 10");
    assert_cause(&company.after_next_days(&respelt), "join_miss", "model.shop.fct", "pending");
    assert_cause(
        &company.after(&[HELD_DAY, RELEASE]),
        "late_rows_skipped",
        "model.shop.base",
        "pending",
    );

    let old = "paid_at < '2026-03-10' and account_id = 3";
    let updated = company.after_next_days(&format!(
        "update raw.payments set state = 'failed', loaded_at = '2026-03-18' where {old}"
    ));
    assert_cause(&updated, "incremental_drift", "model.shop.base", "pending");
    let purged = "delete from raw.payments where paid_at < '2026-02-15';";
    let deleted =
        company.after_next_days(&format!("{purged} delete from raw.payments where {old}"));
    assert_cause(&deleted, "incremental_drift", "model.shop.base", "pending");
    let (shop, within) =
        (&company.0, format!("select from analytics.base where {old} and paid_at >= '2026-02-16'"));
    let (count, held) = (shop.count(&within), shop.count("select from analytics.base"));
    assert_eq!(deleted["rerun"]["binding"]["steps"][0]["removes"]["rows"], count);
    if company.1.is_some() {
        return the_causes_that_the_drills_play_on_postgres();
    }
    shop.rerun(&deleted);
    assert_eq!((shop.count(&within), shop.count("select from analytics.base")), (0, held - count));
}

fn the_causes_that_the_drills_play_on_postgres() {
    let joined = FILES[2]
        .1
        .replace("}}\n{% if", "}}\njoin {{ source('raw', 'accounts') }} using (account_id)\n{% if");
    let company = Company::with(&[(FILES[2].0, &joined)], "");
    let blank = format!(
        "{NEXT_DAYS} update raw.payments set account_id = null where paid_at > '2026-03-17' and payment_id % 4 = 0"
    );
    let filled = "update raw.payments set account_id = 1, updated_at = '2026-03-19 02:30' where account_id is null and paid_at < '2026-03-19'";
    assert_cause(
        &company.after(&[&blank, filled]),
        "late_filled_key",
        "model.shop.base",
        "pending",
    );

    company.0.commit(
        &[(FILES[1].0, &format!("{}where amount < 55\n", FILES[1].1))],
        "2026-03-16T12:00:00Z",
    );
    assert_cause(&company.after_next_days("select"), "code_change", "model.shop.stg", "pending");
}

#[test]
fn a_number_is_looked_into_on_a_persons_word_and_without_dbt_no_lesser_cause_is_given() {
    let shop = Shop::open(&[crate::shop::STAGING, BY_EVENT_TIME], "");
    let ask = |args: &[&str]| shop.cli.json(&[&["--at", HEALTHY], args].concat());
    let found = ask(&["investigate", "takings", "--time", "2026-03-10"]);
    assert_eq!(
        [&found["incident"], &found["cause"]["kind"]],
        ["inc-1", "no_fault_found"],
        "{found:#}"
    );
    assert_eq!(
        items(&ask(&["check"])["incidents"]).len(),
        1,
        "no check clears a person's question"
    );
    assert_eq!(shop.cli.refusal(&["explain", "takings", "--time", "Tuesday"]), "bad_input");

    shop.load(HELD_DAY);
    shop.warehouse.sql(RELEASE);
    shop.check(LATER);
    shop.commit(&[("models/fct.sql", "{{ no_such_macro() }}")], "2026-01-02T00:00:00Z");
    let cause = shop.cli.json(&["--at", LATER, "diagnose", "inc-1"])["cause"].take();
    assert!(
        cause["kind"] == "unknown" && text(&cause["summary"]).starts_with("Could not tell"),
        "{cause:#}"
    );
}

#[test]
fn a_source_of_json_is_judged_by_what_its_staging_model_unpacks() {
    let events = "create table raw.changes (rate json, loaded_at timestamp);
        insert into raw.changes select to_json(rates), '2026-01-01' from (
            values ('EUR', 'whole'), ('GBP', 'whole'), ('JPY', 'hundredths')) as rates (currency, unit);
        create view raw.events as select payment_id as id, loaded_at,
            jsonb_build_object('account', account_id, 'at', extract(epoch from paid_at), 'amount', amount) as body
        from raw.payments";
    let files = [
        ("models/sources.yml", "sources: [{ name: raw, tables: [{ name: payments }, { name: events }, { name: changes }] }]"),
        (
            "models/unpacked.sql",
            "with typed as (
    select id, loaded_at, (body->>'account')::int as account_id, (body->>'amount')::numeric as amount,
        to_timestamp((body->>'at')::numeric) as paid_at
    from {{ source('raw', 'events') }}
)
select * from typed
",
        ),
        ("models/units.sql", "select rate->>'currency' as currency, rate->>'unit' as unit, loaded_at from {{ source('raw', 'changes') }}"),
        (
            BY_EVENT_TIME.0,
            "{{ config(materialized='table') }}
select p.id, p.paid_at, case when u.unit = 'whole' then p.amount else p.amount / 100 end as amount
from {{ ref('unpacked') }} as p
cross join (select unit from {{ ref('units') }} where currency = 'EUR' order by loaded_at desc limit 1) as u",
        ),
    ];
    let (company, source) = (Company::with(&files, events), "source.shop.raw.events");
    let evening = format!("{THAT_DAY} and paid_at::time > '13:00'");
    let cut = company.after_next_days(&format!("delete from raw.payments where {evening}"));
    assert_cause(&cut, "feed_gap", source, "advice");
    let seconds = company.after_next_days(&format!(
        "update raw.payments set paid_at = '1970-01-21' where {evening}"
    ));
    assert_cause(&seconds, "value_shift", source, "advice");
    let replayed = company.after_next_days(&format!(
        "insert into raw.payments select -payment_id, account_id, paid_at, amount, '2026-03-19 02:10' from raw.payments where {evening}"
    ));
    assert_cause(&replayed, "duplicate_delivery", "model.shop.unpacked", "pending");
    assert!(text(&replayed["diff"]).contains("-select * from typed"), "{}", replayed["diff"]);
    let renamed = company.after_next_days(
        r#"insert into raw.changes values ('{"currency": "EUR", "unit": "major"}', '2026-03-18')"#,
    );
    assert_cause(&renamed, "new_category", "model.shop.units", "advice");
    assert_eq!(segment(&renamed), "unit = major");
}

#[test]
fn models_beside_each_other_are_fixed_together_and_a_key_may_have_a_null_part() {
    let incremental = |key: &str| {
        format!(
            "{{{{ config(materialized='incremental', unique_key={key}) }}}}
select p.payment_id, p.updated_at as closed_at, p.account_id, p.paid_at, p.amount, p.loaded_at
from {{{{ source('raw', 'payments') }}}} as p
join {{{{ source('raw', 'accounts') }}}} as a on a.account_id = p.account_id and a.tier <> 'closed'
{{% if is_incremental() %}}
where p.paid_at > (select max(paid_at) from {{{{ this }}}})
{{% endif %}}
"
        )
    };
    let (one, other) = (incremental("'payment_id'"), incremental("['payment_id', 'closed_at']"));
    let files = [(BY_EVENT_TIME.0, other.as_str()), ("models/beside.sql", one.as_str())];
    let shop = Shop::unbuilt(
        &files,
        "update raw.payments set updated_at = paid_at where payment_id % 2 = 0",
    );
    shop.configure(&format!(
        "kind = 'postgres'\nurl = '{}'\n[[metrics]]\nname = 'payments'\nasset = 'beside'\nvalue = 'count(*)'\ntime = 'paid_at'\n",
        shop.warehouse.reader_url()
    ));
    shop.build_and_check(&["--at", HEALTHY]);
    shop.load(HELD_DAY);
    shop.load(RELEASE);
    shop.check(LATER);
    let fix = shop.cli.json(&["--at", LATER, "propose", "inc-1"]);
    assert_eq!([&fix["cause"]["kind"], &fix["status"]], ["late_rows_skipped", "pending"]);
    assert_eq!(fix["cause"]["rows"], shop.count("select from held"));
    shop.write("../fix.diff", text(&fix["diff"]));
    shop.git(&["apply", "../fix.diff"]);
    shop.rerun(&fix);
    for model in ["fct", "beside"] {
        assert_eq!(
            shop.count(&format!("select from analytics.{model}")),
            shop.count("select from raw.payments")
        );
    }
}

#[test]
fn a_join_that_has_lost_its_old_matches_too_and_a_row_that_is_sent_again_fuller() {
    let joined = "{{ config(materialized='incremental') }}
select p.payment_id, p.paid_at, p.amount
from {{ source('raw', 'payments') }} as p
join (select * from {{ source('raw', 'accounts') }} where tier <> 'closed') as a on a.account_id = p.account_id
{% if is_incremental() %}
where p.paid_at > (select max(paid_at) from {{ this }})
{% endif %}
";
    let shop = Shop::open(&[(BY_EVENT_TIME.0, joined)], "");
    shop.load("call land('2026-03-16 02:00', '2026-03-18')");
    shop.load("update raw.accounts set tier = 'closed' where account_id <= 12; call land('2026-03-18', '2026-03-19 02:00')");
    shop.check(LATER);
    assert_cause(
        &shop.cli.json(&["--at", LATER, "propose", "inc-1"]),
        "join_miss",
        "model.shop.fct",
        "advice",
    );

    let fuller = Company::healthy().after_next_days(&format!(
        "insert into raw.payments select -payment_id, account_id, paid_at, amount, '2026-03-19 02:10', null, state, currency, null
         from raw.payments where {THAT_DAY} and account_id <= 12"
    ));
    assert_cause(&fuller, "duplicate_delivery", SOURCE, "advice");
    assert!(text(&fuller["cause"]["summary"]).contains("another email"), "{:#}", fuller["cause"]);
}
