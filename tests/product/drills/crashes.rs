//! The whole loop, with its process killed at every step.

use std::{
    cell::Cell,
    collections::BTreeMap,
    fs,
    os::unix::{fs::PermissionsExt, process::ExitStatusExt},
    path::PathBuf,
};

use serde_json::Value;

use super::{
    autonomy::Owned,
    killer::{Killer, Point},
};
use crate::cli::{BINARY, items, said, text};

const KILLS: u32 = 200;
/// For each ledger entry, this many kills come at random before the two around its commit.
const RANDOM_KILLS: u32 = 4;

/// Stands in front of a program. For its command `$verb`, each file in `traps` kills Countersign
/// once: before the program starts, while it runs, or after it has ended.
const TRAP: &str = r#"#!/bin/sh
case " $* " in *" $verb "*) ;; *) exec "$real" "$@" ;; esac
sprung() { rm "$traps/$verb-$1" 2>/dev/null && kill -9 $PPID; }
sprung before && exit 1
echo "$*" >> "$traps/$verb.log"
[ "$verb" = run ] && sprung during
"$real" "$@"
status=$?
sprung after
exit $status
"#;

struct Gauntlet {
    owned: Owned,
    killer: Killer,
    traps: PathBuf,
    kills: Cell<u32>,
    attempts: Cell<u32>,
}

impl Gauntlet {
    fn new() -> Self {
        let owned = Owned::new();
        let (shop, killer) = (&owned.shop, Killer::before(owned.shop.warehouse.port()));
        shop.cli.json(&["note", "link", "fct", "Takings board", "https://bi.example.invalid/1"]);
        let url = format!("postgres://postgres@127.0.0.1:{}/postgres", killer.port);
        shop.cli.json(&["store", "move", &url]);
        let traps = shop.cli.home.path().join("traps");
        fs::create_dir(&traps).unwrap();
        for (program, verb) in [("dbt", "run"), ("git", "commit")] {
            let real = crate::cli::succeed(shop.cli.command("which").arg(program));
            let settings =
                format!("sh\nreal='{}' verb={verb} traps='{}'\n", real.trim(), traps.display());
            fs::write(traps.join(program), TRAP.replacen("sh\n", &settings, 1)).unwrap();
            fs::set_permissions(traps.join(program), fs::Permissions::from_mode(0o755)).unwrap();
        }
        Self { owned, killer, traps, kills: Cell::new(0), attempts: Cell::new(0) }
    }

    /// Starts the command again and again until it lives to its end, and gives its last answer.
    fn survive(&self, args: &[&str]) -> Value {
        let path = format!("{}:{}", self.traps.display(), std::env::var("PATH").unwrap());
        loop {
            let attempt = self.attempts.replace(self.attempts.get() + 1);
            let point = match attempt % (RANDOM_KILLS + 2) {
                RANDOM_KILLS => Point::BeforeCommit,
                0..RANDOM_KILLS => Point::Message(attempt.wrapping_mul(2_654_435_761) % 97),
                _ => Point::AfterCommit,
            };
            let mut command = self.owned.shop.cli.command(BINARY);
            let output =
                self.killer.run(command.env("PATH", &path).arg("--json").args(args), point);
            if output.status.signal().is_some() {
                self.kills.set(self.kills.get() + 1);
                continue;
            }
            let answer: Value = serde_json::from_slice(&output.stdout)
                .unwrap_or_else(|_| panic!("{}", said(&output)));
            if answer["was_busy"] != true {
                self.attempts.set(attempt - attempt % (RANDOM_KILLS + 2));
                return answer;
            }
        }
    }

    fn round(&self) {
        let round = self.survive(&["watch", "--once"]);
        let errors = items(&round["conduct"]["steps"]).iter().filter(|it| !it["error"].is_null());
        assert_eq!(errors.count(), 0, "{round:#}");
    }

    /// One incident, from its load to its end. Gives the proposal.
    fn play(&self, number: u32, is_signed: bool, is_sabotaged: bool) -> Value {
        let (shop, cli, id) = (&self.owned.shop, &self.owned.shop.cli, format!("fix-{number}"));
        for trap in ["run-before", "run-during", "run-after", "commit-before", "commit-after"] {
            fs::write(self.traps.join(trap), "").unwrap();
        }
        fs::write(self.traps.join("run.log"), "").unwrap();
        shop.start_over();
        shop.load_duplicates();
        if is_sabotaged {
            shop.warehouse.sql("insert into raw.sabotage default values");
        }
        self.round();
        if is_signed {
            let digest = cli.proposal(&id)["digest"].take();
            self.survive(&["approve", &id, "--digest", text(&digest), "--key", &self.owned.key]);
            assert_eq!(cli.proposal(&id)["status"], "approved", "the approval was lost");
            self.survive(&["merge", &id]);
            self.round();
        }
        if !is_sabotaged {
            self.survive(&["confirm", &id]);
            self.round();
        }
        cli.proposal(&id)
    }

    /// `times` is how often the fix's commands and commit must have run: twice with a rollback.
    fn assert_nothing_lost_or_doubled(&self, proposal: &Value, times: usize, steps: &[&str]) {
        let (shop, cli) = (&self.owned.shop, &self.owned.shop.cli);
        let mut counts = BTreeMap::<_, usize>::new();
        for kind in cli.events(&["--incident", text(&proposal["incident"])]) {
            *counts.entry(kind).or_default() += 1;
        }
        // Each check may find more news.
        counts.retain(|kind, _| kind != "updated");
        let common =
            ["opened", "diagnosed", "proposed", "merge_started", "merged", "rerun_started"];
        let expected = common.iter().chain(&["rerun_finished", "verified"]).chain(steps);
        assert_eq!(counts, expected.map(|&kind| (kind.to_owned(), 1)).collect());

        let builds = fs::read_to_string(self.traps.join("run.log")).unwrap();
        let runs = items(&proposal["rerun"]["commands"]).iter().filter(|it| it[0] == "run");
        assert_eq!(builds.lines().count(), times * runs.count());
        assert_eq!(shop.git(&["rev-list", "--count", "HEAD"]).trim(), (1 + times).to_string());
        assert_eq!(shop.git(&["status", "--porcelain"]), "");
        assert_eq!(shop.duplicates() == 0, times == 1);
        assert_eq!(cli.json(&["verify"])["valid"], true);
    }
}

#[test]
fn two_hundred_kills_lose_nothing_and_repeat_nothing() {
    let gauntlet = Gauntlet::new();
    let closing = ["handoff_confirmed", "receipt_issued", "closed"];
    let signed = gauntlet.play(1, true, false);
    gauntlet.assert_nothing_lost_or_doubled(&signed, 1, &[&closing[..], &["approved"]].concat());

    gauntlet.owned.signs(&["autonomy", "raise", "L4", "--class", "duplicate_delivery"]);
    let (per_incident, mut number) = (gauntlet.kills.get(), 2);
    while number == 2 || gauntlet.kills.get() + per_incident * 3 / 4 < KILLS {
        let autonomous = gauntlet.play(number, false, false);
        gauntlet.assert_nothing_lost_or_doubled(&autonomous, 1, &closing);
        number += 1;
    }

    let failed = gauntlet.play(number, false, true);
    let rollback = ["lowered", "rollback_started", "rollback_finished"];
    gauntlet.assert_nothing_lost_or_doubled(&failed, 2, &rollback);
    assert_eq!(gauntlet.owned.level_of("duplicate_delivery"), "L2");
    println!("{} kills over {number} incidents", gauntlet.kills.get());
    assert!(gauntlet.kills.get() >= KILLS);
}
