//! What the command line does by itself: refusals and completions.

use std::fs;

use tempfile::TempDir;

use crate::cli::{BINARY, Cli, said};

#[test]
fn mistakes_are_refused_with_a_next_step() {
    let folder = TempDir::new().unwrap();
    let cli = Cli::new(folder.path());
    assert_eq!(cli.refusal(&["check"]), "no_workspace");
    assert_eq!(cli.refusal(&["frobnicate"]), "bad_input");
    assert_eq!(cli.refusal(&["setup"]), "not_found");
    fs::write(folder.path().join("countersign.toml"), "[dbt]\nprojet = 'dbt'\n").unwrap();
    assert_eq!(cli.refusal(&["sync"]), "bad_config");
    fs::write(folder.path().join("countersign.toml"), "").unwrap();
    assert_eq!(cli.refusal(&["diagnose", "inc-9"]), "not_found");
    assert_eq!(cli.refusal(&["--at", "2026-01-01", "conduct"]), "replay_refused");
    assert_eq!(cli.answer(&["check"]).0, 2, "nothing was checked, which is no pass");
    assert!(
        cli.prints(&["review", "fix-1"]).contains("hint: List them with `countersign proposals`.")
    );
}

#[test]
fn bash_completes_a_command() {
    let folder = TempDir::new().unwrap();
    let script = format!(
        "source <('{BINARY}' completions bash); COMP_WORDS=(countersign blas); COMP_CWORD=1
         _countersign countersign blas countersign; echo $COMPREPLY"
    );
    let output = Cli::new(folder.path()).command("bash").args(["-c", &script]).output().unwrap();
    assert_eq!(said(&output), "blast-radius\n");
}
