//! Each level, on real dbt, by what it does to the checkout and the warehouse.

use serde_json::Value;

use crate::{
    cli::{items, text},
    shop::Shop,
};

/// A live shop whose owner needs one verified fix to trust a class.
pub struct Owned {
    pub shop: Shop,
    pub key: String,
}

impl Owned {
    pub fn new() -> Self {
        let shop = Shop::live();
        let owned = Self { key: shop.cli.found("Owner"), shop };
        owned.signs(&["domains", "set", "default", "--proven-after", "1"]);
        owned
    }

    #[track_caller]
    pub fn signs(&self, args: &[&str]) -> Value {
        self.shop.cli.json(&[args, &["--key", &self.key]].concat())
    }

    #[track_caller]
    fn round(&self) -> Value {
        self.shop.cli.json(&["watch", "--once"])
    }

    fn sign_and_run(&self, id: &str) {
        let cli = &self.shop.cli;
        cli.approve(&cli.proposal(id), &self.key);
        cli.json(&["merge", id]);
        self.round();
        assert_eq!(cli.proposal(id)["status"], "done");
    }

    pub fn level_of(&self, class: &str) -> Value {
        let team = self.shop.cli.json(&["autonomy"]);
        let mut classes = items(&team["domains"][0]["classes"]).iter();
        classes.find(|view| view["class"] == class).unwrap()["level"].clone()
    }
}

#[test]
fn each_level_does_what_it_says_and_a_failure_rolls_back() {
    let owned = Owned::new();
    let (shop, cli) = (&owned.shop, &owned.shop.cli);
    let raise = |level| ["autonomy", "raise", level, "--class", "duplicate_delivery"];
    let commits = || shop.git(&["rev-list", "--count", "HEAD"]).trim().to_owned();
    assert!(owned.round()["trigger"].is_null(), "nothing has been loaded since the last check");

    cli.json(&["autonomy", "lower", "L0"]);
    shop.load_duplicates();
    assert_eq!(owned.round()["trigger"], "load");
    assert_eq!(items(&cli.json(&["incidents"])).len(), 0);

    owned.signs(&["autonomy", "raise", "L1"]);
    cli.json(&["loaded"]);
    owned.round();
    assert_eq!(cli.events(&["--incident", "inc-1"]), ["opened", "diagnosed", "observed"]);
    assert_eq!(items(&cli.json(&["proposals"])).len(), 0);

    owned.signs(&["autonomy", "raise", "L2"]);
    cli.json(&["conduct"]);
    assert_eq!(cli.refusal(&[&raise("L3")[..], &["--key", &owned.key]].concat()), "unproven");
    assert_ne!(shop.duplicates(), 0);
    owned.sign_and_run("fix-1");

    owned.signs(&raise("L3"));
    shop.start_over();
    shop.load_duplicates();
    owned.round();
    let fix = cli.proposal("fix-2");
    assert_eq!((text(&fix["status"]), text(&fix["autonomy"]), &*commits()), ("pending", "L3", "1"));
    shop.write("../fix.diff", text(&fix["diff"]));
    shop.git(&["apply", "../fix.diff"]);
    owned.round();
    assert_eq!((text(&cli.proposal("fix-2")["status"]), shop.duplicates()), ("done", 0));
    shop.git(&["add", "--all"]);

    owned.signs(&raise("L4"));
    cli.json(&["stop"]);
    shop.start_over();
    shop.load_duplicates();
    owned.round();
    cli.json(&["conduct", "inc-3"]);
    assert_eq!((text(&cli.proposal("fix-3")["status"]), &*commits()), ("pending", "1"));
    owned.signs(&["resume"]);
    let receipt = owned.round()["conduct"]["receipts"][0].take();
    assert_eq!((shop.duplicates(), &*commits()), (0, "2"));
    assert!(cli.prints(&["verify", text(&receipt)]).contains("Valid. fix-3 ran under L4"));

    shop.start_over();
    shop.load_duplicates();
    shop.warehouse.sql("insert into raw.sabotage default values");
    assert_eq!(cli.answer(&["watch", "--once"]).0, 1);
    assert_eq!(cli.proposal("fix-4")["status"], "rolled_back");
    assert_eq!((&*commits(), &*shop.git(&["diff", "HEAD~2"])), ("3", ""));
    assert_ne!(shop.duplicates(), 0, "the old models are built again");
    assert_eq!(owned.level_of("duplicate_delivery"), "L2");
    assert_eq!(cli.json(&["verify"])["valid"], true);
}

#[test]
fn at_l3_a_build_that_failed_by_chance_is_rerun_without_anyone() {
    let owned = Owned::new();
    let (shop, cli) = (&owned.shop, &owned.shop.cli);
    let fail_once = |payment: i32| {
        shop.warehouse.sql(format!(
            "insert into raw.payments select {payment}, 1, localtimestamp, 50, localtimestamp;
             alter table analytics.fct add constraint hiccup check (payment_id <> {payment})"
        ));
        assert!(!shop.dbt_command(&["build"]).output().unwrap().status.success());
        shop.warehouse.sql("alter table analytics.fct drop constraint hiccup");
        owned.round();
    };
    let arrived = || shop.count("select from analytics.fct where payment_id < 0");

    fail_once(-1);
    let fix = cli.proposal("fix-1");
    assert_eq!((&fix["diff"], text(&fix["status"]), arrived()), (&Value::Null, "pending", 0));
    owned.sign_and_run("fix-1");
    owned.signs(&["autonomy", "raise", "L3", "--class", "failed_run"]);
    fail_once(-2);
    assert_eq!((text(&cli.proposal("fix-2")["status"]), arrived()), ("done", 2));
    assert_eq!(cli.json(&["verify"])["valid"], true);
}
