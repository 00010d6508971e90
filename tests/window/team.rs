//! An admin sets up signing and adds a member, while another machine writes to it too.

use std::{fs, process::Command};

use countersign_testkit::ssh_key;

use crate::{
    DIALOG, MAIN, SETTINGS_TABS,
    keys::{found, sign_with},
    section,
    window::{ENTER, Window},
};

const BANNER: &str = "//main/*[@role='status'][contains(., 'paused automation')]";

#[test]
fn an_admin_adds_a_member_and_ends_their_pause() {
    let home = tempfile::tempdir().unwrap();
    let home = home.path();
    let [ana, ben] = ["ana", "ben"].map(|name| ssh_key(home, name));
    let workspace = home.join("shop");
    fs::create_dir(&workspace).unwrap();
    fs::write(workspace.join("countersign.toml"), "").unwrap();
    let on_bens_machine = |args: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_countersign"));
        command.env("COUNTERSIGN_DATA_DIR", home.join("bens-machine")).arg("-C").arg(&workspace);
        let output = command.args(args).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };

    let window = Window::open(home);
    window.enter(&workspace);
    found(&window, &ana);

    // Nothing in the window is touched, so it shows this only if it hears of the change.
    on_bens_machine(&["init", "--name", "Ben", "--key", &ben]);
    window.see(&section("Asking to join"), "Ben");
    admit(&window, &ana);
    lower_and_raise(&window, &ana);

    on_bens_machine(&["stop"]);
    window.see(BANNER, "Ben");
    window.press(BANNER, "Resume");
    sign_with(&window, &ana);
    window.press("", "Pause automation");
    window.type_into(&format!("{DIALOG}//input"), &format!("Month end{ENTER}"));
    window.press("//nav", "Inbox");
    window.see(BANNER, "Month end");
}

fn admit(window: &Window, key: &str) {
    window.press(MAIN, "Admit");
    window.wait_for(&format!("{DIALOG}//button[@type='submit'][@disabled]"));
    for label in ["I compared", "default"] {
        window.click(&format!("{DIALOG}//label[starts-with(normalize-space(), '{label}')]"));
    }
    sign_with(window, key);
    window.see(&format!("{}//li[contains(., 'Ben')]", section("Members")), "Owns default");
}

fn lower_and_raise(window: &Window, key: &str) {
    let levels = "//*[@aria-label='The whole domain: level']";
    let current = format!("{levels}/*[@aria-pressed='true']");
    window.press(SETTINGS_TABS, "Autonomy");
    window.press(levels, "L0");
    window.see(&current, "L0");
    window.press(levels, "L2");
    window.see(DIALOG, "Nothing is merged or rerun until");
    sign_with(window, key);
    window.see(&current, "L2");
}
