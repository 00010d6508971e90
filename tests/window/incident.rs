//! One incident from the welcome screen to its receipt, with real dbt.

use crate::{
    CURRENT_STEP, DIALOG, MAIN, PROGRESS,
    accessibility::audit,
    section,
    window::{CONTROL, ENTER, ESCAPE, Window},
};

#[test]
#[ignore = "a slow second case of what CI covers"]
fn an_owner_takes_the_demo_from_the_inbox_to_a_receipt() {
    let home = tempfile::tempdir().unwrap();
    let window = Window::open(home.path());

    window.see(MAIN, "Open my dbt project");
    window.press(MAIN, "Try the demo");

    window.see(MAIN, "Daily sales");
    window.wait_for_no(PROGRESS);
    window.see(MAIN, "3 of 5 dashboards are at risk");
    window.press("//nav", "Inbox");
    open_the_fix(&window);
    the_diff_is_side_by_side_in_colour(&window);
    visit_the_incident(&window);
    search_and_follow_the_lineage(&window);

    window.press("//nav", "Inbox");
    open_the_fix(&window);
    comment_on_the_fix(&window);
    resolve_a_thread(&window);
    an_edit_survives_escape(&window);
    sign_merge_and_confirm(&window);
    the_receipt_verifies(&window, home.path().to_str().unwrap());
    the_audit_finds_the_signature(&window);
    a_regions_chart_is_named_for_its_region(&window);
    a_table_is_compared_by_a_key_of_ones_own(&window);
}

fn open_the_fix(window: &Window) {
    window.click("//main//a[contains(., '3,118')]");
    window.see(&section("What went wrong"), "3,118");
    window.see(MAIN, " too high");
}

fn the_diff_is_side_by_side_in_colour(window: &Window) {
    let model = "//table[contains(@aria-label, 'fct_orders.sql')]";
    window.wait_for(&format!("{model}//tr[td[2]//del and td[4]//ins]"));
    window.see(model, "unique_key");
    // Computed styles, since a class name alone would pass with the stylesheet blocked.
    let styles = window.run_script(
        "const spans = [...document.querySelectorAll('main table td span')];
         const colour = (word) =>
             getComputedStyle(spans.find((span) => span.textContent.trim() === word)).color;
         const fill = (element) => getComputedStyle(element).backgroundColor;
         const mark = document.querySelector('main ins');
         return {
             keyword: colour('select'), plain: getComputedStyle(document.body).color,
             mark: fill(mark), line: fill(mark.closest('td')), unmarked: fill(spans[0]),
         };",
    );
    assert_ne!(styles["keyword"], styles["plain"]);
    assert_ne!(styles["mark"], styles["line"]);
    assert_ne!(styles["mark"], styles["unmarked"]);
}

fn visit_the_incident(window: &Window) {
    window.press(MAIN, "View incident");
    window.wait_for("//figure[contains(., 'gross_sales')]//*[local-name()='circle']");
    window.see(&section("Evidence"), "At fault");
    window.type_into("//textarea[@name='note']", "The shop team knows.");
    window.press(MAIN, "Add note");
    window.see(&format!("{}/ol", section("Timeline")), "The shop team knows.");
}

fn search_and_follow_the_lineage(window: &Window) {
    window.chord(&[CONTROL, "k"]);
    let search = format!("{DIALOG}//input");
    window.type_into(&search, "fct_orders");
    window.see("//*[@role='option'][@data-highlighted]", "fct_orders");
    window.type_into(&search, ENTER);
    window.see("//h1", "fct_orders");
    window.see(&section("Checks"), "Failed");

    window.press(MAIN, "Show in graph");
    window.press(MAIN, "stg_orders");
    window.see("//main//aside", "dbt model");
    window.see(MAIN, "Tableau data source");
}

fn comment_on_the_fix(window: &Window) {
    window.press(MAIN, "Discuss");
    window.type_into("//textarea[@name='comment']", "Finance agrees with the number.");
    window.press(&section("Discussion"), "Comment");
    window.see(&format!("{}/ol", section("Discussion")), "Finance agrees with the number.");
}

fn resolve_a_thread(window: &Window) {
    let thread = "//*[@aria-label='Thread']";
    window.click("//button[@aria-label='Comment on new line 1']");
    window.type_into("//textarea[@name='line-comment']", "Why a merge?");
    window.click("//form[.//*[@name='line-comment']]//button[@type='submit']");
    window.see(thread, "Why a merge?");
    audit(window, "Review");
    window.press(thread, "Resolve");
    window.see(MAIN, "1 comment, resolved by");
}

fn an_edit_survives_escape(window: &Window) {
    let editor = format!("{DIALOG}//*[@contenteditable='true']");
    window.resize(1280, 900);
    window.run_script("document.querySelector('main table').scrollIntoView({ block: 'center' });");
    window.press(MAIN, "Edit");
    window.type_into(&editor, "-- Kept");
    audit(window, "the editor");
    window.chord(&[ESCAPE]);
    window.wait_for_no(DIALOG);
    window.click("//main//button[contains(., 'dit') and contains(., '…')]");
    window.see(&editor, "-- Kept");
    window.press(DIALOG, "Cancel");
}

fn sign_merge_and_confirm(window: &Window) {
    window.see(&section("Who must sign"), "0 of 1 signed");
    window.press(MAIN, "Sign…");
    window.see(DIALOG, "fct_orders.sql");
    window.press(DIALOG, "Sign as");
    window.see(CURRENT_STEP, "Merge");

    window.press(MAIN, "Merge and rerun");
    window.wait_for(PROGRESS);
    window.press("//nav", "Inbox");
    open_the_fix(window);
    assert!(!window.see(MAIN, "Sign").contains("Ready to rerun"));
    window.see(CURRENT_STEP, "BI refresh");
    window.see(&section("Verification"), "gross_sales");
    window.see(&section("BI refresh"), "Full refresh");
    window.press(MAIN, "Confirm refresh");
    window.press(DIALOG, "Confirm");
}

fn the_receipt_verifies(window: &Window, export_to: &str) {
    window.press(MAIN, "View receipt");
    window.see(MAIN, "It verifies");
    window.press(MAIN, "Export");
    window.type_into(&format!("{DIALOG}//input"), &format!("{export_to}{ENTER}"));
    window.see(DIALOG, "Exported");
    window.press(DIALOG, "Close");

    window.press("//nav", "Inbox");
    let inbox = window.see(MAIN, "Needs a signature");
    assert!(!inbox.contains("3,118"), "the incident is still in the inbox: {inbox}");
}

fn the_audit_finds_the_signature(window: &Window) {
    let history = section("History");
    window.press("//nav", "Audit");
    window.see(&history, "Finance agrees with the number.");
    window.type_into("//*[@role='search']//input", "approved");
    window.wait_for(&format!("{history}//ol[count(li) = 1]"));
    window.press(MAIN, "Verify the history");
    window.see(MAIN, "It verifies");
    window.click(&format!("{history}//a[span/span[normalize-space() = 'Signed']]"));
    window.see(&section("Signatures"), "Data owner");
}

fn a_regions_chart_is_named_for_its_region(window: &Window) {
    window.press("//nav", "Incidents");
    window.click("//main//a[contains(., 'Nordics')]");
    window.see("//figcaption", "Nordics");
}

fn a_table_is_compared_by_a_key_of_ones_own(window: &Window) {
    window.press("//nav", "Migrations");
    window.click("//main//button[@data-row][@aria-expanded='false']");
    window.press(MAIN, "Compare by a key…");
    window.type_into(&format!("{DIALOG}//input"), "store_id");
    window.press(DIALOG, "Compare");
    window.see(DIALOG, "rows");
}
