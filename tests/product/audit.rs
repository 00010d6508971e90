//! Searching and exporting the ledger.

use std::fs;

use crate::cli::founded;

#[test]
fn the_audit_is_searched_and_its_csv_holds_no_formula() {
    let (folder, cli, _) = founded();
    let key = cli.new_key("other").0;
    cli.json(&["init", "--name", "=HYPERLINK(1)", "--key", &key]);
    cli.json(&["stop", "--reason", "Zürich, \"closed\";@SUM(A1)"]);
    assert_eq!(cli.events(&["ZÜRICH", "stop"]), ["stopped"]);
    assert_eq!(cli.events(&["--actor", "admin", "--topic", "policy"]), ["decreed", "stopped"]);
    assert_eq!(cli.events(&["--until", "2020-01-01"]), [""; 0]);
    cli.json(&["audit", "--csv", "all.csv"]);
    let csv = fs::read_to_string(folder.path().join("all.csv")).unwrap();
    assert!(csv.starts_with("\u{feff}entry,time,") && csv.lines().count() == 4, "{csv}");
    assert!(csv.contains(",'=HYPERLINK(1),") && csv.contains("\"\"closed\"\";'@SUM"), "{csv}");
}
