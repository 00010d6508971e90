//! Founding and signing with a key file, since the window under test has no keychain.

use crate::{
    DIALOG, MAIN, SETTINGS_TABS, section,
    window::{ENTER, Window},
};

pub fn sign_with(window: &Window, key: &str) {
    window.press(DIALOG, "Use a key file");
    window.type_into("//input[@name='file']", &format!("{key}{ENTER}"));
    window.wait_for_no(DIALOG);
}

pub fn found(window: &Window, key: &str) {
    window.press("//nav", "Settings");
    window.press(SETTINGS_TABS, "People");
    window.press(MAIN, "Create my key");
    window.type_into("//input[@name='name']", "Ana");
    window.type_into("//input[@name='newFile']", &format!("{key}{ENTER}"));
    window.see(&section("Safeguards"), "Everything rests on the key of Ana");
}
