//! Incidents played from fault to fix, and judged by the data.
//!
//! A fix passes when, with its diff applied and its rerun plan followed, the model equals the
//! truth, and still does after the fault strikes again. Most are too slow for every commit, and run
//! with `scripts/test --drills`.

mod autonomy;
mod causes;
mod changes;
mod crashes;
mod field_cases;
mod generated;
mod killer;
mod shapes;

use serde_json::Value;

use crate::{
    cli::{items, text},
    shop::{HELD_DAY, LATER, RELEASE, STAGING, Shop},
};

const WEEKS_LATE: &str = "call land('2026-03-19 02:00', '2026-03-20 02:00'); call land('2026-02-01', '2026-02-02', '2026-03-20 02:10');";

#[derive(Clone, Copy)]
struct Drill<'d> {
    files: &'d [(&'d str, &'d str)],
    prepare: &'d str,
    /// Committed just before the first fault.
    commit: &'d [(&'d str, &'d str)],
    /// dbt builds after each.
    faults: &'d [&'d str],
    kind: &'d str,
    asset: &'d str,
    /// A query for the rows that the cause must count.
    rows: Option<&'d str>,
    /// `None` when no diff is right.
    again: Option<&'d str>,
    built: &'d str,
    truth: &'d str,
}

const LATE_ROWS: Drill = Drill {
    files: &[],
    prepare: "",
    commit: &[],
    faults: &[HELD_DAY, RELEASE],
    kind: "late_rows_skipped",
    asset: "model.shop.fct",
    rows: Some("select * from held"),
    again: Some(WEEKS_LATE),
    built: "select payment_id, paid_at, amount from analytics.fct",
    truth: "select distinct payment_id, paid_at, amount from raw.payments",
};

impl Drill<'_> {
    /// Gives the shop, fixed if it can be, and the proposal.
    fn play(&self) -> (Shop, Value) {
        let shop = Shop::open(&[&[STAGING], self.files].concat(), self.prepare);
        if !self.commit.is_empty() {
            shop.commit(self.commit, "2026-03-18T12:00:00Z");
        }
        for fault in self.faults {
            shop.warehouse.sql(fault);
            // A build that fails may be the fault.
            shop.dbt_command(&["build"]).output().unwrap();
        }
        let report = shop.check(LATER);
        assert_eq!(
            items(&report["incidents"]).len(),
            1,
            "{}",
            shop.cli.prints(&["--at", LATER, "check"])
        );
        let proposal = shop.cli.json(&["--at", LATER, "propose", "inc-1"]);
        let cause = &proposal["cause"];
        println!(
            "{}{:#}",
            shop.cli.prints(&["--at", LATER, "review", "fix-1"]),
            Value::from_iter(items(&proposal["evidence"]).iter().map(|e| e["finding"].clone()))
        );
        assert_eq!((text(&cause["kind"]), text(&cause["asset"])), (self.kind, self.asset));
        if let Some(rows) = self.rows {
            assert_eq!(cause["rows"], shop.count(rows));
        }
        assert_eq!(shop.git(&["status", "--porcelain"]), "");
        match self.again {
            None => {
                assert_eq!((&proposal["diff"], text(&proposal["status"])), (&Value::Null, "advice"))
            }
            Some(again) => self.prove(&shop, &proposal, again),
        }
        (shop, proposal)
    }

    fn prove(&self, shop: &Shop, proposal: &Value, again: &str) {
        assert_eq!(proposal["status"], "pending");
        assert_ne!(self.wrong_rows(shop), 0, "the fault left no wrong rows");
        shop.write("../fix.diff", text(&proposal["diff"]));
        shop.git(&["apply", "../fix.diff"]);
        shop.rerun(proposal);
        assert_eq!(self.wrong_rows(shop), 0, "after the fix");
        shop.load(again);
        assert_eq!(self.wrong_rows(shop), 0, "after the fault struck again");
    }

    fn wrong_rows(&self, shop: &Shop) -> i64 {
        let Self { built, truth, .. } = self;
        shop.count(&format!(
            "(({built}) except all ({truth})) union all (({truth}) except all ({built}))"
        ))
    }
}
