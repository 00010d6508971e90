//! What `doctor` finds on a machine.

use std::{fs, os::unix::fs::symlink};

use countersign_testkit::dbt;
use tempfile::TempDir;

use crate::cli::{Cli, items, text};

#[test]
fn the_doctor_tells_what_is_broken_from_what_is_only_missing() {
    let folder = TempDir::new().unwrap();
    let cli = Cli::new(folder.path());
    let fitness_of = |subject: &str| {
        let (code, all) = cli.answer(&["doctor"]);
        let found = items(&all).iter().find(|it| it["subject"] == subject).unwrap();
        assert_eq!(found["hint"].is_null(), found["fitness"] == "fine");
        (code, text(&found["fitness"]).to_owned())
    };
    assert_eq!(fitness_of("git"), (0, "fine".to_owned()));
    assert_eq!(fitness_of("Keychain"), (0, "limited".to_owned()));
    let configure =
        |config: &str| fs::write(folder.path().join("countersign.toml"), config).unwrap();
    configure("[dtb]");
    assert_eq!(fitness_of("Workspace"), (1, "broken".to_owned()));
    let url = format!("postgres://reader@127.0.0.1:{}/none", countersign_testkit::free_port());
    configure(&format!(
        "[connections.main]\nkind = 'postgres'\nurl = '{url}'\ntimeout_seconds = 1"
    ));
    assert_eq!(fitness_of("Connection main"), (1, "broken".to_owned()));
}

#[test]
fn dbt_is_found_in_the_users_home_before_there_is_a_workspace() {
    let folder = TempDir::new().unwrap();
    let (home, programs) = (folder.path().display(), folder.path().join(".local/bin"));
    fs::create_dir_all(&programs).unwrap();
    symlink(dbt(), programs.join("dbt")).unwrap();
    let variables =
        vec![("HOME".into(), home.to_string()), ("PATH".into(), format!("{home}/none"))];
    let all = Cli { variables, ..Cli::new(folder.path()) }.json(&["doctor"]);
    let found = items(&all).iter().find(|it| it["subject"] == "dbt").unwrap();
    assert_eq!(found["detail"], format!("{home}/.local/bin/dbt"));
}
