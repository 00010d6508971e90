//! On a shared store, the window has a change to the rules signed, and says where each rule is from.

use std::fs;

use countersign_testkit::{Postgres, ssh_key, superset_dashboard};

use crate::{COMMAND, DIALOG, MAIN, window::Window};

#[test]
fn a_metric_from_the_file_is_marked_and_its_edit_is_signed() {
    let (home, server) = (tempfile::tempdir().unwrap(), Postgres::start());
    let (home, workspace) = (home.path(), home.path().join("shop"));
    superset_dashboard(&workspace.join("bi"), "Takings", "mart", &["orders"]);
    let metric = "[[metrics]]\nname = 'visits'\nasset = 'mart.orders'";
    fs::write(workspace.join("countersign.toml"), format!("[[bi]]\npath = 'bi'\n{metric}"))
        .unwrap();
    let (key, window) = (ssh_key(home, "lead"), Window::open(home));
    for command in [
        &["sync"][..],
        &["init", "--name", "Lead", "--key", &key],
        &["store", "move", &server.owner_url()],
    ] {
        window.run_beside(COMMAND, &workspace, command);
    }

    window.enter(&workspace);
    window.press("//nav", "Metrics");
    window.see(MAIN, "From countersign.toml");
    window.press(MAIN, "Edit");
    window.press(DIALOG, "Save");
    let signing = format!("{DIALOG}[contains(., 'Sign this change')]");
    window.type_into(&format!("{signing}//input[@name='file']"), &key);
    window.press(&signing, "Sign");
    window.see(MAIN, "Set by Lead");
}
