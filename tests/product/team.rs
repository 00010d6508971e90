//! A team on PostgreSQL over TLS: a server that watches, and two people with a keychain each.

use std::{
    fs,
    process::{Child, Stdio},
};

use countersign_testkit::{SecretService, wait_until};
use serde_json::Value;
use tempfile::TempDir;

use crate::{
    cli::{BINARY, Cli, items, said, succeed, text},
    shop::Shop,
};

const PASSWORD: &str = "a p@ss/word&more";

/// A machine with a keychain and the team's countersign.toml, and nothing else.
struct Laptop {
    cli: Cli,
    _kept: (TempDir, SecretService),
}

impl Laptop {
    fn of(name: &str, shop: &Shop) -> (Self, String) {
        let (folder, keychain) = (TempDir::new().unwrap(), SecretService::start());
        let mut cli = Cli::new(folder.path());
        let config = fs::read_to_string(shop.cli.workspace.join("countersign.toml")).unwrap();
        let nowhere = "postgres://nobody@127.0.0.1:1/warehouse";
        let config = config.replace(&shop.warehouse.reader_url(), nowhere);
        fs::write(folder.path().join("countersign.toml"), config).unwrap();
        cli.variables = keychain.env();
        cli.variables.push(("PATH".into(), "/usr/bin:/bin".into()));
        assert_eq!(cli.refusal(&["status"]), "password_needed");
        let typed = format!(
            "echo '{PASSWORD}' | script -qec \"'{BINARY}' store join --password\" /dev/null"
        );
        succeed(cli.command("sh").args(["-c", &typed]));
        cli.in_a_terminal(&format!("init --name {name}"));
        let fingerprint = text(&cli.json(&["people"])["me"]["fingerprint"]).to_owned();
        (Self { cli, _kept: (folder, keychain) }, fingerprint)
    }
}

struct Watch {
    process: Child,
    log: std::path::PathBuf,
}

impl Watch {
    fn start(cli: &Cli) -> Self {
        let log = cli.home.path().join("watch.log");
        let mut watch = cli.command(BINARY);
        watch.arg("watch").stdout(Stdio::null()).stderr(fs::File::create(&log).unwrap());
        Self { process: watch.spawn().unwrap(), log }
    }

    fn lines(&self) -> Vec<Value> {
        let log = fs::read_to_string(&self.log).unwrap();
        assert!(!log.contains(PASSWORD));
        let whole = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole.map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn wait_for(&self, event: &str) {
        wait_until(event, || {
            let lines = self.lines();
            assert!(lines.iter().all(|line| line["level"] != "error"), "{lines:#?}");
            lines.iter().any(|line| line["event"] == event)
        });
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

#[test]
fn the_watch_proposes_at_night_and_two_people_sign_on_machines_of_their_own() {
    let mut shop = Shop::live();
    shop.cli.variables.push(("STORE_PASSWORD".into(), PASSWORD.into()));
    shop.cli.json(&["note", "link", "fct", "Takings board", "https://bi.example.invalid/1"]);
    let url = shop.warehouse.database_with_password("team", PASSWORD) + "?sslmode=verify-full";
    let certificate = shop.warehouse.serve_tls();
    let server = &shop.cli;
    let move_to = |url| ["store", "move", url, "--password-env", "STORE_PASSWORD"];
    assert_eq!(server.refusal(&move_to(&url)), "unreachable", "the certificate is unknown");
    let graph = server.json(&["graph"]);
    let url = format!("{url}&sslrootcert={}", certificate.display());
    assert_eq!(server.json(&move_to(&url))["workspace"]["store"]["is_shared"], true);

    let ((lead, _), (owner, fingerprint)) = (Laptop::of("Lead", &shop), Laptop::of("Owner", &shop));
    let (lead, owner) = (&lead.cli, &owner.cli);
    assert_eq!(owner.json(&["graph"]), graph);
    assert_eq!(owner.json(&["people"])["me"]["standing"], "applicant");
    assert_eq!(owner.refusal(&["check"]), "wrong_state");
    lead.in_a_terminal(&format!("people admit {fingerprint}"));
    lead.in_a_terminal("domains set finance --select name:fct --owner Owner");

    // The second conductor has a folder and a memory of its own, as on another server.
    let folder = TempDir::new().unwrap();
    let spare = Cli { variables: server.variables.clone(), ..Cli::new(folder.path()) };
    let config = fs::read_to_string(server.workspace.join("countersign.toml")).unwrap();
    let config = config.replace("'dbt'", &format!("'{}'", shop.project.display()));
    fs::write(folder.path().join("countersign.toml"), config).unwrap();
    let (mut watch, second) = (Watch::start(server), Watch::start(&spare));
    watch.wait_for("started");
    shop.load_duplicates();
    watch.wait_for("opened");
    watch.wait_for("proposed");

    let fix = owner.proposal("fix-1");
    assert_eq!(
        owner.json(&["inbox"])["items"][0]["waits_for"],
        serde_json::json!(["Lead", "Owner"])
    );
    assert_eq!(items(&owner.json(&["incident", "inc-1"])["proposals"]).len(), 1);
    let approve = format!("approve fix-1 --digest {}", text(&fix["digest"]));
    std::thread::scope(|scope| {
        scope.spawn(|| lead.in_a_terminal(&approve));
        scope.spawn(|| owner.in_a_terminal(&approve));
    });
    assert_eq!(lead.proposal("fix-1")["status"], "approved");

    owner.json(&["stop", "--reason", "Not during the close"]);
    shop.write("../fix.diff", text(&fix["diff"]));
    shop.git(&["apply", "../fix.diff"]);
    wait_until("a conductor has seen the merge", || {
        lead.json(&["review", "fix-1"])["checkout"] == "merged"
    });
    assert!(spare.prints(&["conduct"]).contains("automation is paused"));
    assert_ne!(shop.duplicates(), 0);
    owner.in_a_terminal("people rotate");
    owner.in_a_terminal("resume");
    watch.wait_for("rerun_finished");
    watch.wait_for("verified");
    assert_eq!(shop.duplicates(), 0);
    assert_eq!(owner.json(&["confirm", "fix-1"])["status"], "done");
    second.wait_for("receipt_issued");
    drop(second);
    succeed(server.command("kill").arg(watch.process.id().to_string()));
    assert!(watch.process.wait().unwrap().success());

    assert_eq!(lead.events(&["--topic", "decision"]), ["proposed", "approved", "approved"]);
    let run =
        ["rerun_started", "rerun_finished", "verified", "handoff_confirmed", "receipt_issued"];
    assert_eq!(lead.events(&["--topic", "run"]), run);
    lead.in_a_terminal("people revoke Owner");
    let receipt = &lead.json(&["receipts"])[0];
    assert_eq!(receipt["verdict"]["valid"], true);
    assert_eq!(items(&receipt["audit_commands"]).len(), 3);
    for command in items(&receipt["audit_commands"]) {
        succeed(
            lead.command("sh").current_dir(text(&receipt["folder"])).args(["-c", text(command)]),
        );
    }

    shop.warehouse.sql("\\connect team\ndelete from countersign.ledger where seq = (select max(seq) from countersign.ledger)");
    let verdict = lead.command(BINARY).arg("verify").output().unwrap();
    assert!(said(&verdict).contains("cut short") && verdict.status.code() == Some(1));
}
