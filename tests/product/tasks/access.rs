use std::{fs, thread::sleep, time::Duration};

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{Office, conducted, newest, script};
use crate::{
    cli::{approval, items, text},
    shop::{APPENDING, STAGING, Shop},
};

/// It needs quoting in every statement.
const ROLE: &str = "Guest \"one\"; --";
const QUOTED: &str = r#""Guest ""one""; --""#;

impl Office {
    fn ask(&self, asset: &str, expiry: [&str; 2]) -> Value {
        self.cli.json(
            &[&["access", "request", asset, "--role", ROLE, "--reason", "An audit."], &expiry[..]]
                .concat(),
        )
    }

    /// By trying each table as the role.
    fn readable(&self) -> String {
        let attempt = "do $$ declare name text; seen text := ''; begin
            foreach name in array array['orders', 'salaries', 'shops'] loop
                begin execute format('select from mart.%I', name); seen := seen || ' ' || name;
                exception when insufficient_privilege then null; end;
            end loop;
            perform set_config('test.seen', seen, false); end $$";
        let said = self.warehouse.sql(format!("set role {QUOTED}; {attempt}; show test.seen"));
        said.lines().last().unwrap_or_default().trim().to_owned()
    }

    fn states(&self) -> (i32, Vec<String>) {
        let (code, view) = self.cli.answer(&["access"]);
        (code, items(&view["grants"]).iter().map(|it| text(&it["state"]).to_owned()).collect())
    }

    fn carry_out(&self, proposal: &Value) {
        self.cli.approve(proposal, &self.key);
        self.warehouse.sql(script(proposal));
        assert_eq!(conducted(&self.cli, proposal), "done");
    }

    fn with_a_role() -> Self {
        let office = Self::open();
        office.warehouse.sql(format!("create role {QUOTED}"));
        office
    }
}

#[test]
fn a_signed_grant_opens_exactly_its_tables_and_its_expiry_ends_in_a_verified_revoke() {
    let office = Office::with_a_role();
    let cli = &office.cli;
    assert_eq!(office.readable(), "");
    // Nothing signs at a replayed time, so the grant must really run out.
    let until = Timestamp::now() + SignedDuration::from_secs(30);
    let grant = office.ask("Takings", ["--until", &until.to_string()]);
    office.carry_out(&grant);
    assert_eq!(
        (items(&grant["task"]["statements"]).len(), office.readable().as_str()),
        (3, "orders shops")
    );

    while Timestamp::now() < until + SignedDuration::from_secs(1) {
        sleep(Duration::from_millis(200));
    }
    assert_eq!(office.states(), (1, vec!["outlived".to_owned()]));
    cli.json(&["stop"]);
    cli.json(&["conduct"]);
    let first = newest(cli);
    assert_eq!((&first["undoes"], text(&first["status"])), (&grant["id"], "pending"));
    cli.json(&["reject", text(&first["id"]), "--reason", "Not yet."]);
    assert_eq!(items(&cli.json(&["inbox"])["items"]).len(), 1, "it is still owed");
    let revoke = cli.json(&["propose", text(&grant["incident"])]);
    cli.approve(&revoke, &office.key);
    assert_eq!(conducted(cli, &revoke), "approved");
    office.warehouse.sql(script(&revoke));
    assert_eq!((conducted(cli, &revoke).as_str(), office.readable().as_str()), ("done", ""));
    assert_eq!(office.states(), (0, vec!["revoked".to_owned()]));
    assert_eq!(items(&cli.json(&["inbox"])["items"]).len(), 0);

    let receipts = cli.json(&["receipts"]);
    assert_eq!((items(&receipts).len(), &cli.json(&["verify"])["valid"]), (2, &true.into()));
    let read =
        |name| fs::read_to_string(format!("{}/{name}", text(&receipts[0]["folder"]))).unwrap();
    assert!(read("approval.json").contains("revoke select on table mart.orders"));
    assert!(read("receipt.html").contains("revoke usage on schema mart from &quot;Guest"));
}

#[test]
fn a_revoke_leaves_what_another_grant_needs_and_nobody_signs_their_own_request() {
    let office = Office::with_a_role();
    let cli = &office.cli;
    let refusal = |asset, role, days| {
        cli.refusal(&[
            "access", "request", asset, "--role", role, "--reason", "Why", "--days", days,
        ])
    };
    assert_eq!(refusal("Takings", "nobody", "1"), "not_found");
    assert_eq!(refusal("Takings", "PUBLIC", "1"), "bad_input");
    assert_eq!(refusal("Takings", ROLE, "400"), "bad_input");
    assert_eq!(refusal("Takings", "READER", "1"), "wrong_state");

    let wide = office.ask("Takings", ["--days", "7"]);
    assert_eq!(refusal("Takings", ROLE, "1"), "conflict");
    office.warehouse.sql(script(&wide));
    assert_eq!(conducted(cli, &wide), "pending", "applying it is no signature");
    cli.approve(&wide, &office.key);
    assert_eq!(cli.json(&["inbox"])["items"][0]["need"], "apply");
    office.warehouse.sql(format!("grant select (id) on mart.salaries to {QUOTED}"));
    assert!(cli.prints(&["conduct"]).contains("It can also read salaries"));
    office.warehouse.sql(format!("revoke select on mart.salaries from {QUOTED}"));
    assert_eq!(conducted(cli, &wide), "done");
    assert_eq!(office.states(), (0, vec!["active".to_owned()]));

    let narrow = office.ask("Chart of orders", ["--days", "30"]);
    office.carry_out(&narrow);
    let revoke = cli.json(&["access", "revoke", text(&wide["id"])]);
    assert_eq!(items(&revoke["task"]["statements"]).len(), 1);
    office.carry_out(&revoke);
    assert_eq!(office.readable(), "orders");
    assert_eq!(cli.refusal(&["undo", text(&revoke["id"])]), "wrong_state");
    office.warehouse.sql("alter table mart.orders rename to old; create table mart.orders (like mart.old); drop table mart.old");
    assert_eq!(office.states(), (1, vec!["lost".to_owned(), "revoked".to_owned()]));

    let (other, public) = cli.new_key("other");
    cli.json(&["add-owner", "Other", public.trim(), "--key", &office.key]);
    let own = office.ask("Takings", ["--days", "1"]);
    assert_eq!(cli.refusal(&approval(&own, &office.key)), "self_approval");
    cli.approve(&own, &other);
}

fn ask_in(shop: &Shop, model: &str, role: &str) -> Value {
    shop.cli.json(&[
        "access",
        "request",
        model,
        "--role",
        role,
        "--reason",
        "An audit.",
        "--days",
        "7",
    ])
}

fn carry_out_in(shop: &Shop, key: &str, proposal: &Value) {
    let (cli, id) = (&shop.cli, text(&proposal["id"]));
    cli.approve(proposal, key);
    if !proposal["diff"].is_null() {
        cli.json(&["merge", id]);
    }
    shop.warehouse.sql(script(proposal));
    assert_eq!(conducted(cli, proposal), "done", "{}", cli.prints(&["review", id]));
}

#[test]
fn a_grant_on_a_model_outlasts_rebuilds_and_comes_back_to_the_inbox_when_lost() {
    let roles = "create role auditor; create role bi; create schema analytics; grant usage on schema analytics to bi;
        alter default privileges in schema analytics grant select on tables to bi; alter table raw.payments add memo text default 'a@b.invalid'";
    let shop = Shop::unbuilt(&[STAGING, APPENDING], roles);
    shop.dbt(&["run"]);
    let (cli, key) = (&shop.cli, shop.cli.found("Owner"));
    let reads = || {
        shop.warehouse.sql("select has_table_privilege(r, 'analytics.stg', 'select') from unnest('{auditor,bi}'::name[]) r")
    };
    let carry_out = |proposal: &Value| carry_out_in(&shop, &key, proposal);
    cli.json(&["masking"]);
    let grant = ask_in(&shop, "stg", "auditor");
    assert_eq!(grant["cautions"][0], "It shows stg.memo, which may be sensitive.");
    carry_out(&grant);
    shop.dbt(&["run", "--full-refresh"]);
    assert_eq!(reads(), "t\nt", "dbt revokes whoever its config does not list");

    shop.warehouse.sql("revoke select on analytics.stg from auditor");
    cli.json(&["conduct"]);
    assert!(cli.prints(&["inbox"]).contains("Restore auditor's access to stg"));
    assert_eq!(cli.json(&["access"])["grants"][0]["state"], "lost");
    let again = newest(cli);
    carry_out(&again);

    // A formatter has been at the line, and somebody has copied it.
    let granted = fs::read_to_string(shop.project.join(STAGING.0)).unwrap();
    let formatted = granted.replace("['auditor']", "[ \"auditor\" ]");
    let copy = "{{ config(grants={'+select': ['auditor']}) }}\n";
    shop.commit(&[(STAGING.0, &(formatted.clone() + copy))], "2026-01-05T00:00:00Z");
    let revoke = cli.json(&["access", "revoke", text(&again["id"])]);
    cli.approve(&revoke, &key);
    cli.json(&["merge", text(&revoke["id"])]);
    shop.warehouse.sql(script(&revoke));
    assert_eq!(conducted(cli, &revoke), "approved", "the next build would grant it again");

    shop.commit(&[(STAGING.0, &formatted)], "2026-01-06T00:00:00Z");
    carry_out(&cli.json(&["propose", text(&revoke["incident"])]));
    assert_eq!(fs::read_to_string(shop.project.join(STAGING.0)).unwrap(), STAGING.1);
    assert_eq!(reads(), "f\nt");
}

fn shop_with_roles() -> (Shop, String) {
    let shop = Shop::unbuilt(&[STAGING, APPENDING], "create role auditor; create role bi");
    shop.dbt(&["run"]);
    let key = shop.cli.found("Owner");
    (shop, key)
}

#[test]
fn a_revoke_follows_its_line_into_a_copy_of_the_model() {
    let (shop, key) = shop_with_roles();
    let (grant, later) = (ask_in(&shop, "stg", "auditor"), ask_in(&shop, "fct", "auditor"));
    carry_out_in(&shop, &key, &grant);
    carry_out_in(&shop, &key, &later);
    let granted = fs::read_to_string(shop.project.join(STAGING.0)).unwrap();
    shop.commit(&[("models/copy.sql", &granted)], "2026-01-05T00:00:00Z");
    shop.dbt(&["run"]);
    carry_out_in(&shop, &key, &shop.cli.json(&["access", "revoke", text(&grant["id"])]));
    shop.dbt(&["run", "--full-refresh"]);
    let reads = "select has_table_privilege('auditor', 'analytics.' || t, 'select') from unnest('{stg,copy,fct}'::text[]) t";
    assert_eq!(shop.warehouse.sql(reads), "f\nf\nt");
}

#[test]
fn a_request_is_drafted_again_when_another_has_edited_its_model() {
    let (shop, key) = shop_with_roles();
    let (first, second) = (ask_in(&shop, "stg", "auditor"), ask_in(&shop, "stg", "bi"));
    carry_out_in(&shop, &key, &first);
    carry_out_in(&shop, &key, &shop.cli.json(&["propose", text(&second["incident"])]));
    shop.dbt(&["run"]);
    let grants = shop.cli.json(&["access"])["grants"].take();
    assert_eq!(Vec::from_iter(items(&grants).iter().map(|it| &it["state"])), ["active"; 2]);
}

#[test]
fn what_a_rebuild_takes_from_under_a_grant_is_given_by_its_restore() {
    let (shop, key) = shop_with_roles();
    shop.warehouse.sql("grant select on analytics.stg to public");
    let grant = ask_in(&shop, "stg", "auditor");
    carry_out_in(&shop, &key, &grant);
    shop.dbt(&["run"]);
    shop.cli.json(&["conduct"]);
    carry_out_in(&shop, &key, &newest(&shop.cli));
    shop.dbt(&["run"]);
    assert_eq!(shop.cli.json(&["access"])["grants"][0]["state"], "active");
    let cautions = grant["cautions"].to_string();
    assert!(cautions.contains("as everyone can") && cautions.contains("a rebuild"), "{cautions}");
}

#[test]
fn a_request_for_access_ends_the_retirement_of_its_table() {
    let (shop, _) = shop_with_roles();
    shop.commit(&[("models/spare.sql", "select 1 as id")], "2026-01-05T00:00:00Z");
    shop.dbt(&["run"]);
    shop.cli.json(&["spend"]);
    let retirement = shop.cli.json(&["spend", "fix", "retire:spare"]);
    ask_in(&shop, "spare", "auditor");
    assert_eq!(shop.cli.proposal(text(&retirement["id"]))["status"], "superseded");
}
