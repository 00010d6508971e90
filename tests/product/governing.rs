//! Changes to the policy that take a key, in a workspace that needs no dbt.

use std::{
    io::{Read, Write},
    process::Stdio,
};

use crate::cli::{BINARY, Cli, founded, items, said, succeed, text};

#[test]
fn a_lost_admin_key_is_replaced_with_the_recovery_key() {
    let (_folder, old, lost) = founded();
    let new = Cli::new(&old.workspace);
    let [(recovery, public), (next, _), (stray, _)] =
        ["safe", "next", "stray"].map(|it| new.new_key(it));
    old.json(&["people", "recovery-key", &public, "--key", &lost]);
    let recover =
        |key| ["people", "recover", "--name", "admin", "--recovery-key", key, "--new-key", &next];
    assert_eq!(new.refusal(&recover(&stray)), "not_an_admin");
    assert_eq!(new.json(&recover(&recovery))["standing"], "admin");

    let asked = old.json(&["init", "--name", "Newcomer", "--key", &stray]);
    let admit = |key| ["people", "admit", text(&asked["fingerprint"]), "--key", key];
    assert_eq!(old.refusal(&admit(&lost)), "key_revoked");
    assert_eq!(old.refusal(&admit(&stray)), "not_an_admin");
    let team = new.json(&admit(&next));
    assert_eq!(items(&team["people"]["members"]).len(), 2);
    assert_eq!(team["domains"][0]["domain"]["owners"][0], "Admin");
}

#[test]
fn resume_ends_only_the_pause_that_was_seen() {
    let (_folder, cli, key) = founded();
    succeed(
        cli.command("ssh-keygen").args(["-p", "-a", "1", "-P", "", "-N", "secret", "-f", &key]),
    );
    let resume = |while_it_asks: &dyn Fn()| {
        let mut script = cli.command("script");
        script.args(["-qec", &format!("'{BINARY}' resume --key '{key}'"), "/dev/null"]);
        let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut keyboard, mut shown, mut byte) = (child.stdin.take().unwrap(), Vec::new(), [0]);
        while !shown.ends_with(b"passphrase: ") {
            child.stdout.as_mut().unwrap().read_exact(&mut byte).expect("it asks");
            shown.extend(byte);
        }
        while_it_asks();
        keyboard.write_all(b"secret\n").unwrap();
        said(&child.wait_with_output().unwrap())
    };
    let stop = |reason| drop(cli.json(&["stop", "--reason", reason]));
    let standing = || cli.json(&["status"])["workspace"]["stop"]["reason"].take();
    assert_eq!(cli.refusal(&["resume", "--key", &key]), "wrong_state");

    stop("Month end");
    let refusal = resume(&|| stop("A bad load"));
    assert!(refusal.contains("paused automation again: A bad load"), "{refusal}");
    assert_eq!(standing(), "A bad load");
    assert!(resume(&|| ()).contains("Automation is resumed."));
    assert!(standing().is_null());
}
