//! A lead's morning, with an incident on real PostgreSQL.

use std::{
    fs::{self, File},
    process::Command,
};

use countersign_testkit::{Postgres, superset_dashboard, wait_until};

use crate::{
    COMMAND, DIALOG, MAIN, PROGRESS,
    accessibility::audit,
    section,
    window::{ESCAPE, Window},
};

const ASSETS: &str = "//ul[@aria-label='Assets']";
const NOTE: &str = "//textarea[@name='note']";

#[test]
fn a_lead_finds_what_is_at_risk_and_loses_nothing_that_they_typed() {
    let (home, warehouse) = (tempfile::tempdir().unwrap(), Postgres::start());
    let (home, workspace) = (home.path(), home.path().join("shop"));
    warehouse.sql("create schema mart; create table mart.orders as select n / 2 as id from generate_series(1, 400) as n");
    superset_dashboard(&workspace.join("bi"), "Takings", "mart", &["orders"]);
    let connection =
        format!("[connections.main]\nkind = 'postgres'\nurl = '{}'", warehouse.reader_url());
    let rule = "[[checks]]\nasset = 'mart.orders'\nkind = 'unique'\ncolumns = ['id']";
    fs::write(
        workspace.join("countersign.toml"),
        format!("[[bi]]\npath = 'bi'\n{connection}\n{rule}"),
    )
    .unwrap();
    let mut check = Command::new(COMMAND);
    check.env("COUNTERSIGN_DATA_DIR", home.join("elsewhere")).current_dir(&workspace).arg("check");
    assert_eq!(check.output().unwrap().status.code(), Some(1));

    let window = Window::open(home);
    window.enter(&workspace);
    window.see(MAIN, "Your dashboard is at risk");
    audit(&window, "Overview");
    window.click("//main//a[contains(., 'Takings')]");
    window.see(MAIN, "Do not rely on Chart of orders");
    audit(&window, "a dashboard");
    a_double_click_makes_one_note(&window);

    window.press("//nav", "Catalog");
    window.wait_for(&format!("{ASSETS}[count(li) = 4]"));
    audit(&window, "Catalog");
    window.type_into("//main//input", "chart of");
    window.wait_for(&format!("{ASSETS}[count(li) = 1]"));

    open_the_incident(&window);
    window.press(MAIN, "Acknowledge");
    window.see(&section("Who is on it"), "Acknowledged by");
    window.type_into(NOTE, "Half a thought");
    audit(&window, "an incident");

    a_snooze_lapses_in_the_open_window(&window);

    let [lock, other_work] = ["incidents", "check"].map(|name| {
        let lock = File::create(workspace.join(".countersign/locks").join(name)).unwrap();
        lock.lock().map(|()| lock).unwrap()
    });
    window.press("//nav", "Inbox");
    progress_moves_no_control_of_the_sidebar(&window, || window.press(MAIN, "Check now"));
    open_the_incident(&window);
    window.press(MAIN, "Close…");
    window.type_into(&format!("{DIALOG}//textarea"), "By mistake");
    window.press(DIALOG, "Close incident");
    window.see(DIALOG, "Waiting for other work");
    window.press(DIALOG, "Cancel");
    window.wait_for_no(DIALOG);
    window.wait_for("//body[count(.//*[@role='progressbar']) = 1]");
    window.see(PROGRESS, "Waiting for the check that is under way");
    drop((lock, other_work));
    window.wait_for_no(PROGRESS);
    drop(window);

    let window = Window::open(home);
    window.press(&section("Recent"), "shop");
    window.press("//nav", "Catalog");
    window.wait_for(&format!("{ASSETS}[count(li) = 1]"));
    open_the_incident(&window);
    assert_eq!(
        window.run_script("return document.querySelector('[name=note]').value;"),
        "Half a thought"
    );
    close_in_bulk_and_reopen(&window);
    drop(window);

    for file in fs::read_dir(workspace.join(".countersign")).unwrap().map(|it| it.unwrap().path()) {
        if file.to_string_lossy().contains("store.sqlite") {
            fs::write(file, "Damaged. ".repeat(1000)).unwrap();
        }
    }
    let window = Window::open(home);
    window.press(&section("Recent"), "shop");
    wait_until("a restore is offered", || {
        window.has("//button[starts-with(., 'Restore a backup')]")
    });
}

/// The page's clock is put forward, and nothing is written meanwhile.
fn a_snooze_lapses_in_the_open_window(window: &Window) {
    window.press(MAIN, "Snooze…");
    window.click(&format!("{DIALOG}//button[@type='submit']"));
    window.wait_for("//main//button[. = 'Snoozed…']");
    window.run_script("window.realNow = Date.now; Date.now = () => realNow() + 9e8;");
    window.wait_for("//main//button[. = 'Snooze…']");
    window.run_script("Date.now = realNow;");
    window.press("//nav", "Inbox");
    open_the_incident(window);
    window.press(MAIN, "Snoozed…");
    window.press(DIALOG, "Wake");
    window.wait_for_no(DIALOG);
}

fn open_the_incident(window: &Window) {
    window.press("//nav", "Incidents");
    window.click("//main//a[contains(., 'duplicate')]");
    window.wait_for(NOTE);
}

fn a_double_click_makes_one_note(window: &Window) {
    let text = format!("{DIALOG}//textarea");
    window.press(MAIN, "Add note");
    window.type_into(&text, &format!("Read on Mondays{ESCAPE}"));
    window.see(DIALOG, "Press Esc again");
    window.double_click(&format!("{DIALOG}//button[@type='submit']"));
    assert_eq!(window.see(&section("Notes"), "Read on Mondays").matches("Read on").count(), 1);
}

fn close_in_bulk_and_reopen(window: &Window) {
    window.press("//nav", "Inbox");
    window.click("//input[@aria-label='Select inc-1']");
    audit(window, "Inbox");
    window.press("//*[@role='toolbar']", "Close…");
    window.press(DIALOG, "Close incident");
    window.wait_for_no(DIALOG);

    window.press("//nav", "Incidents");
    window.press(MAIN, "Closed");
    window.click("//main//a[contains(., 'duplicate')]");
    window.see(MAIN, "By mistake");
    window.run_script("history.back();");
    window.click("//main[.//*[@aria-pressed='true'][. = 'Closed']]//a[contains(., 'duplicate')]");
    window.press(MAIN, "Reopen");
    window.press(DIALOG, "Reopen");
    window.see(&section("Timeline"), "Reopened it");
}

/// A card may come and go while somebody reaches for "Pause automation".
fn progress_moves_no_control_of_the_sidebar(window: &Window, start_work: impl FnOnce()) {
    let places = "return [...document.querySelectorAll('.place')]
        .map((control) => control.getBoundingClientRect().top);";
    window.wait_for_no(PROGRESS);
    let before = window.run_script(places);
    start_work();
    window.wait_for(PROGRESS);
    assert_eq!(window.run_script(places), before);
}
