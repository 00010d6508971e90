//! A team with a protected branch, a pipeline, and laptops that can only read production.

use std::{fs, path::PathBuf};

use serde_json::Value;

use crate::{
    cli::{BINARY, items, said, succeed, text},
    production::profile,
    shop::{APPENDING, STAGING, Shop},
};

struct Team {
    shop: Shop,
    key: String,
    /// The pipeline's own clone. Only it has a login that can write.
    pipeline: PathBuf,
}

impl Team {
    /// With duplicates in production, whose fact holds more days than its source.
    fn with_a_signed_fix() -> (Self, Value) {
        Self::with_a_source_of(20)
    }

    fn with_a_source_of(days: u32) -> (Self, Value) {
        let shop = Shop::unbuilt(&[STAGING, APPENDING], Shop::UP_TO_NOW);
        shop.commit(&[("profiles.yml", &profile(&shop, "reader"))], "2026-01-02T00:00:00Z");
        shop.write("../logins/profiles.yml", &profile(&shop, "postgres"));
        for line in [
            "branch -M main",
            "clone -q --bare . ../origin.git",
            "remote add origin ../origin.git",
            "fetch -q origin",
            "clone -q ../origin.git ../pipeline",
        ] {
            shop.git(&Vec::from_iter(line.split(' ')));
        }
        let team = Self {
            key: shop.cli.found("Owner"),
            pipeline: shop.cli.workspace.join("pipeline"),
            shop,
        };
        team.in_the_pipeline("dbt run --target prod");
        team.shop.purge(days);
        team.shop.cli.json(&["production", "--target", "prod", "--deployed-by", "ci"]);
        team.shop.cli.json(&["check"]);
        team.shop.warehouse.sql(Shop::RECENT_HOURS_AGAIN);
        team.in_the_pipeline("dbt run --target prod");
        let fix = team.shop.signed_fix(&team.key);
        (team, fix)
    }

    #[track_caller]
    fn in_the_pipeline(&self, script: &str) -> String {
        let mut shell = self.shop.cli.command("sh");
        shell
            .current_dir(&self.pipeline)
            .env("DO_NOT_TRACK", "1")
            .env("DBT_PROFILES_DIR", "../logins");
        for role in ["AUTHOR", "COMMITTER"] {
            shell
                .env(format!("GIT_{role}_NAME"), "CI")
                .env(format!("GIT_{role}_EMAIL"), "ci@example.invalid");
        }
        succeed(shell.args(["-ec", script]))
    }

    /// Conducts, and gives the branch that the proposal has gone out as.
    fn branch_of(&self, id: &str) -> String {
        self.shop.cli.json(&["conduct"]);
        let review = self.shop.cli.json(&["review", id]);
        format!("origin/{}", text(&review["proposal"]["deployment"]["branch"]["name"]))
    }

    fn gate(&self, args: &[&str]) -> (Option<i32>, String) {
        self.shop.git(&["fetch", "-q", "origin"]);
        let people = self.shop.cli.json(&["people"]);
        let mut gate = self.shop.cli.command(BINARY);
        let output =
            gate.args(["gate", "--root", text(&people["root"])]).args(args).output().unwrap();
        (
            output.status.code(),
            if output.status.success() {
                String::from_utf8(output.stdout).unwrap()
            } else {
                said(&output)
            },
        )
    }

    fn squash(&self, branch: &str) {
        self.in_the_pipeline(&format!(
            "git fetch -q; git switch -q main; git merge -q --squash {branch}; git commit -qm Squashed; git push -q"
        ));
    }

    fn branches(&self) -> String {
        self.shop.git(&["-C", "../origin.git", "branch", "--list", "countersign/*"])
    }
}

#[test]
fn the_pipeline_deploys_exactly_what_was_signed_and_countersign_builds_nothing() {
    let (team, fix) = Team::with_a_signed_fix();
    let (shop, cli) = (&team.shop, &team.shop.cli);
    let held = shop.digest("select distinct payment_id, amount from analytics.fct");
    let branch = team.branch_of("fix-1");
    assert_eq!(cli.json(&["review", "fix-1"])["awaiting"]["step"], "merge");

    team.in_the_pipeline(&format!(
        "git fetch -q; git switch -qc altered {branch}; echo 'limit 5' >> models/stg.sql; git commit -qam More
         git switch -qc other main; echo 'select 1' > models/other.sql; git add .; git commit -qm Other
         git push -q origin altered other"
    ));
    let (code, refusal) = team.gate(&["--head", "origin/altered"]);
    assert!(code == Some(1) && refusal.contains("differs from it in models/stg.sql"), "{refusal}");
    assert_eq!(
        team.gate(&["--head", "origin/other"]),
        (Some(0), "# It carries no fix that is due.\n".into())
    );
    assert_eq!(cli.refusal(&["gate", "--head", &branch]), "untrusted");
    assert_eq!(
        cli.refusal(&["gate", "--head", &branch, "--root", &"0".repeat(64)]),
        "ledger_broken"
    );

    team.squash(&branch);
    cli.json(&["conduct"]);
    let awaiting = cli.json(&["review", "fix-1"])["awaiting"].take();
    assert_eq!(
        (text(&awaiting["step"]), items(&awaiting["commands"]).len()),
        ("repair", items(&fix["rerun"]["commands"]).len())
    );
    let (code, script) = team.gate(&["--deploy", "--head", "origin/main"]);
    assert_eq!(code, Some(0), "{script}");
    team.in_the_pipeline(&script);

    cli.json(&["conduct"]);
    let done = cli.proposal("fix-1");
    assert_eq!(
        (text(&done["status"]), &done["run"]["is_by_ci"]),
        ("done", &true.into()),
        "{done:#}"
    );
    assert_eq!(cli.json(&["verify"])["valid"], true);
    assert_eq!(
        (shop.duplicates(), shop.digest("select distinct payment_id, amount from analytics.fct")),
        (0, held)
    );
    assert_eq!(
        fs::read_to_string(shop.project.join(STAGING.0)).unwrap(),
        STAGING.1,
        "the checkout is left alone"
    );
    assert_eq!(team.branches(), "");
}

#[test]
fn a_withdrawn_fix_loses_its_branch_and_a_failed_one_gets_a_revert() {
    let (team, _) = Team::with_a_signed_fix();
    let cli = &team.shop.cli;
    let first = team.branch_of("fix-1");
    team.in_the_pipeline(&format!("git fetch -q; git push -q origin {first}:refs/heads/copy"));
    cli.json(&["reject", "fix-1", "--reason", "Not today"]);
    cli.json(&["conduct"]);
    assert_eq!(team.branches(), "");
    assert_eq!(team.gate(&["--head", "origin/copy"]).0, Some(1));

    team.shop.signed_fix(&team.key);
    let second = team.branch_of("fix-2");
    assert_eq!(team.gate(&["--head", &second]).0, Some(0));
    team.squash(&second);
    cli.json(&["ran", "fix-2", "--failed"]);
    let revert = team.branch_of("fix-3");
    assert_eq!(
        (text(&cli.proposal("fix-2")["status"]), text(&cli.proposal("fix-3")["undoes"])),
        ("failed", "fix-2")
    );
    assert_eq!(team.shop.git(&["diff", "main", &revert]), "");
    assert_eq!(team.gate(&["--head", &revert]).0, Some(1), "until it is signed");
}

#[test]
fn commands_that_would_now_lose_history_are_taken_back_while_they_wait() {
    let (team, fix) = Team::with_a_source_of(99);
    let cli = &team.shop.cli;
    assert_eq!(fix["rerun"]["full_refresh"][0], "fct");
    team.squash(&team.branch_of("fix-1"));
    team.shop.purge(20);

    assert_eq!(cli.refusal(&["conduct", "inc-1"]), "history_at_risk");
    assert_eq!(cli.json(&["review", "fix-1"])["awaiting"], Value::Null);
    assert_eq!(items(&cli.proposal("fix-2")["rerun"]["full_refresh"]).len(), 0);
}

#[test]
fn a_pipeline_that_skips_the_gate_and_loses_history_gets_no_receipt() {
    let (team, _) = Team::with_a_source_of(99);
    let cli = &team.shop.cli;
    team.squash(&team.branch_of("fix-1"));
    cli.json(&["conduct"]);
    let commands = cli.json(&["review", "fix-1"])["awaiting"]["commands"].take();
    team.shop.purge(20);
    team.in_the_pipeline(&Vec::from_iter(items(&commands).iter().map(text)).join("\n"));
    cli.json(&["ran", "fix-1"]);
    cli.answer(&["conduct"]);
    assert_eq!(cli.proposal("fix-1")["status"], "failed");
}
