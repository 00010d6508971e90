//! axe finds nothing serious on any screen of the sidebar or tab of Settings, light or dark, and
//! none is cut off in the smallest window.

use std::fs;

use countersign_testkit::{ssh_key, superset_dashboard};
use serde_json::json;

use crate::{DIALOG, MAIN, SETTINGS_TABS, keys::found, window::Window};

const AXE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/ui/node_modules/axe-core/axe.min.js");
const SIDEBAR: &str = "//nav[not(@aria-label)]";

/// WebDriver waits for the promise that a script returns.
const FINDINGS: &str = "
    return axe.run({ resultTypes: ['violations'] }).then(({ violations }) => violations
        .filter(({ impact }) => impact === 'serious' || impact === 'critical')
        .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)));";

const CUT_OFF: &str = "
    const settings = document.querySelector('nav a[href^=\"/settings\"]');
    const isOutside = (element) => element.getBoundingClientRect().right > innerWidth + 1;
    const isBelow = settings.getBoundingClientRect().bottom > innerHeight;
    return [...document.querySelectorAll('main :is(a, button, input, h1, h2, th)')]
        .filter(isOutside).concat(isBelow ? [settings] : []).map(({ outerHTML }) => outerHTML);";

#[test]
fn no_screen_has_a_serious_axe_finding() {
    let home = tempfile::tempdir().unwrap();
    let (home, workspace) = (home.path(), home.path().join("shop"));
    superset_dashboard(&workspace.join("bi"), "Takings", "mart", &["orders"]);
    fs::write(workspace.join("countersign.toml"), "[[bi]]\npath = 'bi'").unwrap();
    let key = ssh_key(home, "owner");

    let window = Window::open(home);
    window.enter(&workspace);
    found(&window, &key);
    window.wait_for_no(DIALOG);

    audit_each_link(&window, SETTINGS_TABS);
    audit_each_link(&window, SIDEBAR);
    window.click("//button[contains(@aria-label, 'hortcuts')]");
    window.see(DIALOG, "Next or previous change");
    audit(&window, "the list of shortcuts");
}

fn audit_each_link(window: &Window, nav: &str) {
    window.wait_for(&format!("{nav}//a"));
    let links = (1..).map(|position| format!("({nav}//a)[{position}]"));
    for link in links.take_while(|link| window.has(link)) {
        window.click(&link);
        let name = window.see(&format!("{link}[@aria-current]"), "");
        window.wait_for(&format!("{MAIN}[not(.//*[@role='status'][contains(., 'Loading')])]"));
        audit(window, &name);
    }
}

pub fn audit(window: &Window, screen: &str) {
    if window.run_script("return 'axe' in window;") == false {
        // The content security policy would block a script element, but not WebDriver.
        window.run_script(&fs::read_to_string(AXE).unwrap());
        window.resize(1024, 640);
    }
    for theme in ["light", "dark"] {
        window.run_script(&format!("document.documentElement.dataset.theme = '{theme}';"));
        assert_eq!(window.run_script(FINDINGS), json!([]), "{screen}, {theme}");
    }
    assert_eq!(window.run_script(CUT_OFF), json!([]), "{screen}");
}
