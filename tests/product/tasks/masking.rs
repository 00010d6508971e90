use super::{conducted, newest};
use crate::{
    agents::Agent,
    cli::{items, text},
    shop::{APPENDING, STAGING, Shop},
};

const PEOPLE: &str = "alter table raw.accounts add contact text, add born date, add ref text, add surname text default 'Ærø';
    update raw.accounts set contact = case when account_id > 2 then 'a' || account_id || '@example.invalid' end,
        born = date '1980-01-01' + account_id, ref = 'r' || account_id;";
const MODELS: [(&str, &str); 7] = [
    ("models/badges.sql", "select upper(surname) as surname from {{ source('raw', 'accounts') }}"),
    ("models/people.sql", "-- Everyone.\r\nSELECT * FROM {{ source('raw', 'accounts') }} -- as it lands\r\n"),
    ("models/mailing.sql", "{{ config(materialized='incremental', unique_key='account_id') }}
        select account_id, contact as address, 'To: ' || contact as header, changed_at from {{ ref('people') }}
        {% if is_incremental() %} where changed_at > (select max(changed_at) from {{ this }}) {% endif %}"),
    ("models/reach.sql", "select tier, count(distinct contact) as contacts from {{ ref('people') }} group by 1"),
    ("models/exposures.yml", "exposures:
  - {name: board, type: dashboard, owner: {name: BI}, depends_on: [ref('reach')]}
  - {name: intranet, type: dashboard, owner: {name: BI}, depends_on: [ref('mailing')]}
  - {name: portal, type: dashboard, owner: {name: BI}, tags: [embedded], depends_on: [ref('mailing')]}
"),
    ("models/sources.yml", "sources:
  - name: raw
    tables:
      - name: payments
      - {name: accounts, columns: [{name: born, config: {meta: {contains_pii: true}}}]}
"),
    STAGING,
];

#[test]
fn a_masked_column_stops_showing_its_values_downstream() {
    let shop = Shop::unbuilt(
        &[&MODELS[..], &[APPENDING]].concat(),
        &format!("{PEOPLE}{}", Shop::UP_TO_NOW),
    );
    shop.build_and_check(&[]);
    let (cli, key) = (&shop.cli, shop.cli.found("Owner"));
    let (code, scan) = cli.answer(&["masking"]);
    let columns: Vec<_> = items(&scan["findings"]).iter().map(|it| text(&it["column"])).collect();
    assert_eq!((code, columns), (1, vec!["contact", "born", "surname"]), "{scan:#}");
    let contact = &scan["findings"][0];
    let dashboards: Vec<_> =
        items(&contact["dashboards"]).iter().map(|it| text(&it["asset"]["name"])).collect();
    assert_eq!(dashboards, ["portal", "intranet"]);
    assert_eq!(
        contact["reaches"],
        serde_json::json!(["people.contact", "mailing.address", "mailing.header"])
    );
    assert!(!scan.to_string().contains("example.invalid"));

    let shown = || {
        shop.count("select from analytics.mailing m where m::text like '%@%' union all select from analytics.people p where p::text like '%@%'")
    };
    let mask = cli.json(&["masking", "propose", "raw.accounts", "contact", "--method", "hash"]);
    assert_eq!(
        (text(&mask["status"]), &mask["rerun"]["full_refresh"]),
        ("pending", &serde_json::json!(["mailing"])),
        "{}",
        cli.prints(&["review", "fix-1"])
    );
    assert_eq!(cli.json(&["masking", "propose", "raw.accounts", "CONTACT"])["id"], mask["id"]);
    assert_eq!(shown(), 76);
    let carry_out = |proposal: &serde_json::Value| {
        cli.approve(proposal, &key);
        cli.json(&["merge", text(&proposal["id"])]);
        assert_eq!(conducted(cli, proposal), "awaiting_handoff");
        for step in items(&proposal["handoff"]) {
            cli.json(&["confirm", text(&proposal["id"]), text(&step["asset"])]);
        }
    };
    carry_out(&mask);
    assert_eq!((shown(), shop.count("select distinct address from analytics.mailing")), (0, 39));
    assert_eq!(cli.as_the_window_reads("masking")["findings"][0]["is_masked"], true);
    let after = cli.json(&["masking"]);
    let last = &after["findings"][2];
    assert_eq!(
        (text(&last["column"]), &last["is_masked"], text(&last["proposal"]["status"])),
        ("contact", &true.into(), "done")
    );

    carry_out(&cli.json(&["undo", text(&mask["id"])]));
    assert_eq!((shown(), items(&cli.json(&["inbox"])["items"]).len()), (76, 0));
    let born = cli.json(&["masking", "propose", "raw.accounts", "born"]);
    assert!(
        born["status"] == "pending" && text(&born["diff"]).contains("nullif(born, born)"),
        "{born:#}"
    );
}

#[test]
fn logic_goes_on_working_ahead_of_a_mask_and_the_mask_stays_on() {
    let people = (
        "models/people.sql",
        "select account_id, tier, contact from {{ source('raw', 'accounts') }}",
    );
    let files = [
        STAGING,
        APPENDING,
        people,
        (
            "models/passed.sql",
            "select account_id, contact as address, tier || contact as label, to_jsonb(p) as whole from {{ ref('people') }} p",
        ),
        (
            "models/initials.sql",
            "select left(contact, 1) as initial, length(contact) as size from {{ ref('people') }}",
        ),
        (
            "models/by_initial.sql",
            "select initial, count(*) as total from {{ ref('initials') }} group by 1",
        ),
        (
            "models/totals.sql",
            "select split_part(address, '@', 2) as domain, count(*) as total from {{ ref('passed') }} where address not like '%@staff.invalid' group by 1",
        ),
    ];
    let contacts = "alter table raw.accounts add contact text, add helpdesk text default 'help@shop.invalid';
        update raw.accounts set contact = 'a' || account_id || case when account_id < 5 then '@staff.invalid' else '@example.invalid' end";
    let shop = Shop::unbuilt(&files, contacts);
    shop.dbt(&["run"]);
    let (cli, key) = (&shop.cli, shop.cli.found("Owner"));
    assert_eq!(cli.answer(&["masking"]).0, 1);
    cli.json(&[
        "masking",
        "dismiss",
        "raw.accounts",
        "helpdesk",
        "--reason",
        "It is the shop's own.",
    ]);

    let mask = cli.json(&["masking", "propose", "raw.accounts", "contact"]);
    let said = cli.prints(&["review", text(&mask["id"])]);
    assert_eq!(mask["status"], "pending", "{said}");
    assert!(said.contains("passed.whole is then made from the hash in place of contact, and still from account_id and tier"), "{said}");
    cli.approve(&mask, &key);
    cli.json(&["merge", text(&mask["id"])]);
    assert_eq!(conducted(cli, &mask), "done");
    assert_eq!(shop.warehouse.sql("table analytics.totals"), "example.invalid|36");
    assert_eq!(shop.warehouse.sql("table analytics.by_initial"), "a|40");
    assert_eq!(shop.count("select from analytics.passed p where p::text like '%a7@%'"), 0);
    assert_eq!(cli.answer(&["masking"]).0, 0, "{}", cli.prints(&["masking"]));
    assert!(said.contains("totals.domain is then made from contact_split_part"), "{said}");
    cli.json(&["conduct"]);
    assert!(!cli.prints(&["inbox"]).contains("come off"), "a part in the clear was signed so");

    shop.warehouse
        .sql("update raw.accounts set helpdesk = 'help@shop.invalid, or call +44 20 7946 0958'");
    assert_eq!(cli.answer(&["masking"]).0, 1, "only its addresses were dismissed");
    cli.json(&["masking", "dismiss", "raw.accounts", "helpdesk", "--reason", "So is the number."]);

    let bypass =
        "select a.contact as raw_one, p.contact as masked_one, length(a.contact) as size, helpdesk
        from {{ source('raw', 'accounts') }} a join {{ ref('people') }} p using (account_id)";
    shop.write("models/mart.sql", bypass);
    let (code, review) = cli.answer(&["review", "--base", "HEAD", "--fail-on", "breaking"]);
    let expected =
        "It carries raw.accounts.contact, which is sensitive, into mart.raw_one without a mask.";
    assert_eq!(
        (code, text(&review["verdict"]), &review["exposes"]),
        (1, "exposes_data", &serde_json::json!([expected]))
    );
    std::fs::remove_file(shop.project.join("models/mart.sql")).unwrap();
    let change = serde_json::json!({ "title": "Add a mart", "reason": "Asked for.", "files": [{ "path": "models/mart.sql", "content": bypass }] });
    let agent = &mut Agent::start(cli, &[]);
    assert_eq!(agent.call("propose_change", change)["cautions"][0], expected);
    assert!(newest(cli)["assets"].to_string().contains("accounts"), "its owner signs too");

    let masked = std::fs::read_to_string(shop.project.join(people.0)).unwrap();
    for (from, to, is_exposed) in
        [("'@', 2)", "'@', 1)", true), ("tier,", "upper(tier) as tier,", false)]
    {
        let files = [serde_json::json!({ "path": people.0, "content": masked.replace(from, to) })];
        let change = serde_json::json!({ "title": "Tidy", "reason": "Asked for.", "files": files });
        let cautions = agent.call("propose_change", change)["cautions"].to_string();
        assert_eq!(cautions.contains("which is sensitive"), is_exposed, "{cautions}");
    }

    let waiting_with = |code: &str, built: &str, agent: &mut Agent| {
        shop.commit(&[(people.0, code)], "2026-01-02T00:00:00Z");
        shop.dbt(&["run", "--select", built]);
        agent.call("run_checks", serde_json::json!({}))["waitingRequests"].to_string()
    };
    assert!(
        waiting_with(people.1, "people", agent)
            .contains("The mask on raw.accounts.contact has come off")
    );
    assert_eq!(waiting_with(&masked, "people+", agent), "[]");
}

#[test]
fn a_mask_is_proposed_anew_when_its_model_changes_and_watched_once_it_is_verified() {
    let board = "exposures: [{name: board, type: dashboard, owner: {name: BI}, depends_on: [ref('people')]}]";
    let people = ("models/people.sql", "select contact from {{ source('raw', 'accounts') }}");
    let shop = Shop::unbuilt(&[people, ("models/board.yml", board)], PEOPLE);
    shop.dbt(&["run"]);
    let (cli, key) = (&shop.cli, shop.cli.found("Owner"));
    let propose = || cli.json(&["masking", "propose", "raw.accounts", "contact"]);
    propose();
    shop.commit(
        &[(people.0, &people.1.replace("contact", "tier, contact"))],
        "2026-01-02T00:00:00Z",
    );
    shop.dbt(&["run"]);
    let mask = cli.approve(&propose(), &key);
    assert_eq!(items(&cli.json(&["inbox"])["items"]).len(), 1);
    cli.json(&["merge", text(&mask["id"])]);
    assert_eq!(conducted(cli, &mask), "awaiting_handoff");
    shop.commit(&[people], "2026-01-03T00:00:00Z");
    shop.dbt(&["run"]);
    assert!(cli.prints(&["check"]).contains("has come off"));
}

#[test]
fn what_is_worked_out_from_a_sensitive_column_labels_no_segment() {
    let labelled = |label: &str| {
        format!(
            "select p.*, {label} as label from {{{{ ref('stg') }}}} p join {{{{ source('raw', 'accounts') }}}} a using (account_id)"
        )
    };
    let plain = labelled("case when a.surname = 'Ærø' then 'known' else 'other' end");
    let shop =
        Shop::unbuilt(&[STAGING, (APPENDING.0, &plain)], &format!("{PEOPLE}{}", Shop::UP_TO_NOW));
    let config = shop.cli.workspace.join("countersign.toml");
    std::fs::write(&config, std::fs::read_to_string(&config).unwrap() + "by = 'label'\n").unwrap();
    shop.dbt(&["run"]);
    let (agent, telling) = (&mut Agent::start(&shop.cli, &[]), labelled("'!' || a.surname"));
    let query = serde_json::json!({ "metric": "takings", "segment": "*" });
    assert_eq!(agent.call("query_metric", query.clone())["values"][0]["segment"], "known");

    let files = [serde_json::json!({ "path": APPENDING.0, "content": telling })];
    let change = serde_json::json!({ "title": "Label", "reason": "Asked for.", "files": files });
    let proposed = agent.call("propose_change", change).to_string();
    shop.write(APPENDING.0, &telling);
    shop.dbt(&["run"]);
    shop.cli.json(&["sync"]);
    let read = agent.call("query_metric", query).to_string();
    assert_eq!([proposed.contains("!Ærø"), read.contains("!Ærø")], [false; 2]);
}

#[test]
fn values_are_found_and_followed_where_they_are_easy_to_miss() {
    let sql = "alter table raw.accounts add contact text, add phone text, add dob date default '1980-02-01';
        update raw.accounts set contact = 'a' || account_id || '@example.invalid', phone = '+44 20 7946 00' || 10 + account_id;
        create extension hstore; create type person as (surname text, dob date);
        alter table raw.accounts add pairs hstore default 'diagnosis=>F32.1', add holder person default ('Smith', '1980-02-01');
        alter table raw.payments add rare text, add long text;
        truncate raw.payments;
        insert into raw.payments (payment_id, rare, long) select n, case when n = 7 then 'a@example.invalid' end,
            case when n % 100 = 0 then repeat('so ', 1000) || 'b@example.invalid' else 'so' end from generate_series(1, 100000) n";
    let people = (
        "models/people.sql",
        "{{ config(materialized='table') }} select account_id, contact from {{ source('raw', 'accounts') }}",
    );
    let shop = Shop::unbuilt(&[people], sql);
    shop.dbt(&["run"]);
    let (cli, key) = (&shop.cli, shop.cli.found("Owner"));
    let scan = cli.answer(&["masking"]).1;
    let mut found = Vec::from_iter(items(&scan["findings"]).iter().map(|it| text(&it["column"])));
    found.sort();
    assert_eq!(found, ["contact", "dob", "holder", "long", "pairs", "phone", "rare"]);

    let accounts = "{{ source('raw', 'accounts') }}";
    let ways = [
        ("by_name", "select contact as leak from analytics.people".to_owned()),
        (
            "late",
            format!(
                "select case when n > 1500 then contact else '***' end as leak from generate_series(1, 1501) n, {accounts} order by n"
            ),
        ),
        ("no_rows", format!("select lower(contact) as leak from {accounts} where false")),
        ("number", format!("select translate(phone, '+ ', '')::bigint as leak from {accounts}")),
        ("xml", format!("select xmlelement(name c, contact)::text as leak from {accounts}")),
        (
            "mixed",
            format!("select case when phone is null then contact end as leak from {accounts}"),
        ),
        ("days", format!("select dob - date '1970-01-01' as leak from {accounts}")),
        ("ok_hashed", format!("select md5(contact) as leak from {accounts}")),
        (
            "ok_flag",
            format!(
                "select case when a.contact is null then 'N' else 'Y' end as leak from {accounts} a"
            ),
        ),
        ("ok_count", format!("select count(distinct phone)::text as leak from {accounts}")),
    ];
    ways.iter().for_each(|(name, sql)| shop.write(&format!("models/new/{name}.sql"), sql));
    shop.write("models/new/star.sql", "select * from {{ source('raw', 'payments') }}");
    let exposes = cli.answer(&["review", "--base", "HEAD"]).1["exposes"].to_string();
    for (name, _) in ways {
        assert_eq!(
            exposes.contains(&format!("{name}.leak")),
            !name.starts_with("ok_"),
            "{name}: {exposes}"
        );
    }
    assert!(exposes.contains("into star.rare without"), "{exposes}");
    std::fs::remove_dir_all(shop.project.join("models/new")).unwrap();

    // The checks have learnt that no two of the values are alike.
    shop.warehouse.sql("insert into raw.accounts (account_id, contact) select n % 50 + 100, n || '@example.invalid' from generate_series(1, 3000) n");
    shop.commit(
        &[("models/people.sql", &people.1.replace("account_id, ", ""))],
        "2026-01-02T00:00:00Z",
    );
    shop.dbt(&["run"]);
    cli.answer(&["check"]);
    let mask = cli.json(&["masking", "propose", "raw.accounts", "contact"]);
    assert_eq!(mask["status"], "pending", "{}", cli.prints(&["review", text(&mask["id"])]));
    cli.approve(&mask, &key);
    cli.json(&["merge", text(&mask["id"])]);
    assert_eq!(conducted(cli, &mask), "done", "{}", cli.prints(&["review", text(&mask["id"])]));
    let undo = cli.json(&["undo", text(&mask["id"])]);
    assert!(
        text(&undo["cautions"][0]).contains("show again")
            && undo["assets"].to_string().contains("accounts")
    );
}

#[test]
fn values_that_came_in_while_a_mask_was_off_are_no_history() {
    let people = (
        "models/people.sql",
        "select account_id, contact, changed_at from {{ source('raw', 'accounts') }}",
    );
    let mailing = ("models/mailing.sql", "{{ config(materialized='incremental', unique_key='account_id') }}
        select account_id, contact from {{ ref('people') }}
        {% if is_incremental() %} where account_id > (select max(account_id) from {{ this }}) {% endif %}");
    let shop = Shop::unbuilt(&[STAGING, APPENDING, people, mailing], PEOPLE);
    shop.dbt(&["run"]);
    let (cli, key) = (&shop.cli, shop.cli.found("Owner"));
    let carry_out = |mask: &serde_json::Value| {
        assert_eq!(mask["status"], "pending", "{}", cli.prints(&["review", text(&mask["id"])]));
        cli.approve(mask, &key);
        cli.answer(&["merge", text(&mask["id"])]);
        assert_eq!(conducted(cli, mask), "done");
        assert_eq!(shop.count("select from analytics.mailing where contact like '%@%'"), 0);
    };
    // An address that has changed since it was loaded must go too.
    shop.warehouse
        .sql("update raw.accounts set contact = 'new@example.invalid' where account_id = 9");
    carry_out(&cli.json(&["masking", "propose", "raw.accounts", "contact", "--method", "hash"]));

    let masked = std::fs::read_to_string(shop.project.join(people.0)).unwrap();
    shop.write(people.0, people.1);
    shop.warehouse
        .sql("insert into raw.accounts (account_id, contact) values (900, 'late@example.invalid')");
    shop.dbt(&["run"]);
    shop.write(people.0, &masked);
    shop.dbt(&["run"]);
    assert!(cli.prints(&["check"]).contains("has come off"));
    let put = |contact: &str| {
        let set = format!("update analytics.mailing set contact = {contact}");
        shop.warehouse.sql(format!("{set} where account_id = 900"));
        cli.prints(&["check"]).contains("has come off")
    };
    assert!(!put("encode(sha256(contact::bytea), 'hex')"), "it was masked by hand");
    assert!(put("'late@example.invalid'"), "it is still watched");
    carry_out(&newest(cli));
    assert!(!cli.prints(&["check"]).contains("has come off"), "a hash is still the mask");
}

#[test]
fn a_mask_that_is_proposed_again_must_prove_as_much() {
    let people =
        ("models/people.sql", "select account_id, contact from {{ source('raw', 'accounts') }}");
    let mailing = (
        "models/mailing.sql",
        "{{ config(materialized='incremental', unique_key='account_id') }} select * from {{ ref('people') }}",
    );
    let shop = Shop::unbuilt(&[STAGING, APPENDING, people, mailing], PEOPLE);
    shop.dbt(&["run"]);
    shop.warehouse.sql("delete from raw.accounts where account_id = 3");
    let cli = &shop.cli;
    cli.found("Owner");
    let mask = cli.answer(&["masking", "propose", "raw.accounts", "contact"]).1;
    assert_eq!(mask["status"], "draft", "the row that the source has lost keeps its value");
    let again = cli.answer(&["propose", text(&mask["incident"])]).1;
    assert_eq!(again["status"], "draft", "{again:#}");
}

#[test]
fn a_mask_loses_no_row_that_looks_like_another_and_no_day_of_first_sight() {
    let people = (
        "models/people.sql",
        "select account_id, contact, surname from {{ source('raw', 'accounts') }}",
    );
    let log = (
        "models/log.sql",
        "{{ config(materialized='incremental') }} select contact, 1 as one from {{ ref('people') }}
        {% if is_incremental() %} where false {% endif %}",
    );
    let seen = ("models/seen.sql", "{{ config(materialized='incremental', unique_key='account_id') }}
        select account_id, surname, current_date as first_seen_on from {{ ref('people') }}
        {% if is_incremental() %} where account_id not in (select account_id from {{ this }}) {% endif %}");
    let shop = Shop::unbuilt(&[STAGING, APPENDING, people, log, seen], PEOPLE);
    shop.dbt(&["run"]);
    shop.cli.found("Owner");
    let status = |column| {
        shop.cli.answer(&["masking", "propose", "raw.accounts", column]).1["status"].take()
    };
    shop.warehouse.sql("update analytics.seen set first_seen_on = first_seen_on - account_id::int");
    let of_surname = status("surname");
    shop.warehouse.sql(
        "truncate analytics.seen; delete from raw.accounts where account_id = 5;
        update analytics.log set contact = '***' where contact like 'a5@%'",
    );
    assert_eq!([of_surname, status("contact")], ["draft", "draft"]);
}
