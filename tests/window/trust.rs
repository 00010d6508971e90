//! A folder that somebody else wrote does nothing until it is trusted.

use std::{fs, thread::sleep, time::Duration};

use countersign_testkit::{Answer, Mock, wait_until};

use crate::{MAIN, window::Window};

#[test]
fn an_unfamiliar_workspace_runs_nothing_until_it_is_trusted() {
    let (home, server) = (tempfile::tempdir().unwrap(), Mock::start(|_| Answer::ok("")));
    let (home, workspace) = (home.path(), home.path().join("theirs"));
    countersign_testkit::superset_dashboard(&workspace.join("bi"), "Takings", "mart", &["orders"]);
    let connection =
        format!("[connections.lake]\nkind = 'trino'\nuser = 'a'\nurl = '{}'", server.url);
    let config = format!("[dbt]\nproject = '.'\n[[bi]]\npath = 'bi'\n{connection}");
    fs::write(workspace.join("countersign.toml"), config).unwrap();

    let window = Window::open(home);
    window.ask_for(&workspace);
    window.see(MAIN, "Connect to Trino at 127.0.0.1");
    // Longer than the watch waits between its rounds.
    sleep(Duration::from_secs(10));
    assert!(server.calls("").is_empty() && !workspace.join(".countersign").exists());
    window.press(MAIN, "Trust");
    wait_until("the watch asks the warehouse", || !server.calls("").is_empty());
    drop(window);

    let window = Window::open(home);
    window.press("//section[@aria-label='Recent']", "theirs");
    window.see("//nav", "Inbox");
}
