//! Receipts with several signers, and under a level, checked by us and by `ssh-keygen`.

use std::{fs, process::Command};

use countersign_ledger::{Level, PolicyChange, SignedPayload, receipt};
use serde_json::json;
use tempfile::TempDir;

use crate::team::{CLASS, Team, fix};

/// `diff` is what the receipt claims was run.
fn issue(team: &Team, terms: &SignedPayload, diff: &str, class: &str) -> TempDir {
    let authorization =
        &team.history.proposal(&terms.proposal).dispatch.as_ref().unwrap().authorization;
    let signers = authorization.signatures.iter().map(|signature| &signature.by);
    let approvals: Vec<_> = signers.clone().map(|by| json!({ "by": by })).collect();
    let record = json!({
        "id": terms.proposal, "workspace": team.history.founded().unwrap().workspace,
        "is_demo": false, "cause": { "kind": class }, "diff": diff,
        "approval": approvals[0], "approvals": approvals, "autonomy": authorization.level,
    });
    let folder = TempDir::new().unwrap();
    for (name, content) in receipt::seal(&record, "A page".into(), diff.into(), authorization).0 {
        fs::write(folder.path().join(name), content).unwrap();
    }
    for command in receipt::audit_commands(signers, authorization.level) {
        let audit = Command::new("sh").args(["-c", &command]).current_dir(&folder).output();
        assert!(audit.unwrap().status.success(), "{command}");
    }
    folder
}

#[test]
fn a_quorums_receipt_outlives_its_keys() {
    let (mut team, terms) = (Team::new(), fix("fix-1", &["finance"]));
    team.approve("Auditor", &terms).and(team.approve("Treasurer", &terms)).unwrap();
    team.run(&terms).unwrap();
    let public_key = team.key("next").public_key();
    team.sign_change("Auditor", PolicyChange::Rotate { public_key })
        .and(team.revoke("Treasurer"))
        .unwrap();

    let folder = issue(&team, &terms, "diff", CLASS);
    let authorization = receipt::verify(folder.path()).unwrap().authorization;
    let reread = countersign_ledger::History::verify(&team.links).unwrap();
    assert_eq!(authorization.signatures.len(), 2);
    assert_eq!(reread.proposal("fix-1").dispatch.as_ref().unwrap().authorization, authorization);

    fs::remove_file(folder.path().join("approval-2.json.sig")).unwrap();
    assert!(receipt::verify(folder.path()).is_err());
    assert!(receipt::verify(issue(&team, &terms, "another diff", CLASS).path()).is_err());
}

#[test]
fn a_receipt_under_a_level_holds_the_signature_that_raised_it() {
    let (mut team, terms) = (Team::new(), fix("fix-1", &["marketing"]));
    team.trust_marketing(Level::L4).and(team.run(&terms)).unwrap();
    let verified = receipt::verify(issue(&team, &terms, "diff", CLASS).path()).unwrap();
    assert_eq!(verified.authorization.level, Some(Level::L4));
    assert!(receipt::verify(issue(&team, &terms, "diff", "join_fanout").path()).is_err());
}
