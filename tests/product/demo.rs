//! The demo, from generated data to receipts that an auditor can check.

use std::{fs, path::Path};

use countersign_testkit::copy_folder;
use serde_json::Value;
use tempfile::TempDir;

use crate::cli::{Cli, items, succeed, text};

#[test]
#[ignore = "a slow second case of what CI covers"]
fn the_demo_plays_to_receipts_that_verify_until_they_are_edited() {
    let folder = TempDir::new().unwrap();
    let cli = Cli::new(folder.path());
    let played = cli.json(&["demo", "demo", "--play"]);
    let folders: Vec<_> = items(&played["receipts"]).iter().map(text).collect();
    let read = |folder: &&str| {
        serde_json::from_slice(&fs::read(Path::new(folder).join("receipt.json")).unwrap()).unwrap()
    };
    let receipts: Vec<Value> = folders.iter().map(read).collect();
    let (fixes, requests): (Vec<_>, Vec<_>) =
        receipts.iter().partition(|receipt| text(&receipt["incident"]).starts_with("inc"));
    let mut stories: Vec<_> = fixes
        .iter()
        .map(|r| (text(&r["cause"]["kind"]), text(&r["handoff"][0]["action"])))
        .collect();
    stories.sort_unstable();
    assert_eq!(
        stories,
        [
            ("duplicate_delivery", "full_refresh"),
            ("late_filled_key", "force_refresh"),
            ("late_rows_skipped", "refresh_partitions")
        ]
    );
    let mut jobs: Vec<_> = requests.iter().map(|it| text(&it["cause"]["kind"])).collect();
    jobs.dedup();
    assert_eq!(jobs, ["spend", "access", "masking", "migration"]);
    assert_eq!(cli.json(&["-C", "demo", "access"])["grants"][0]["state"], "active");
    assert_eq!(cli.json(&["-C", "demo", "masking"])["findings"][0]["is_masked"], true);
    assert_eq!(cli.json(&["-C", "demo", "migration"])[0]["sources"][0]["is_cleared"], true);
    let orders =
        receipts.iter().find(|receipt| receipt["cause"]["kind"] == "duplicate_delivery").unwrap();
    let sales = &orders["verification"]["values"][0];
    let excess = sales["before"].as_f64().unwrap() / sales["actual"].as_f64().unwrap() - 1.0;
    assert_eq!(orders["cause"]["rows"], 3118);
    assert!((0.093..0.099).contains(&excess), "{excess}");
    assert_eq!(items(&cli.json(&["-C", "demo", "check"])["incidents"]).len(), 0);
    assert_eq!(cli.json(&["-C", "demo", "verify"])["valid"], true);

    let listed = cli.json(&["-C", "demo", "receipts"]);
    let audit = succeed(
        cli.command("sh")
            .current_dir(text(&listed[0]["folder"]))
            .args(["-c", text(&listed[0]["audit_commands"][0])]),
    );
    assert!(audit.contains("Good \"countersign-approval\" signature"), "{audit}");
    assert_eq!(cli.answer(&["verify", folders[0]]).0, 0);
    let names: Vec<_> =
        fs::read_dir(folders[0]).unwrap().map(|file| file.unwrap().file_name()).collect();
    assert_eq!(names.len(), 6);
    for name in names {
        let copy = TempDir::new().unwrap();
        copy_folder(folders[0], copy.path());
        let file = copy.path().join(&name);
        fs::write(&file, fs::read_to_string(&file).unwrap() + " ").unwrap();
        assert_eq!(cli.answer(&["verify", copy.path().to_str().unwrap()]).0, 1, "{name:?}");
    }

    fs::write(folder.path().join("countersign.toml"), "").unwrap();
    assert_eq!(
        cli.refusal(&["init", "--name", "Owner", "--key", "demo/demo-keys/owner"]),
        "demo_key"
    );
    assert_eq!(cli.refusal(&["demo", "demo"]), "conflict");
}
