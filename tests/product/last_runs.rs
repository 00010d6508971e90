//! The incident of a failed dbt test closes only when the test passes, or is removed.

use std::fs;

use crate::{
    cli::items,
    shop::{APPENDING, HEALTHY, STAGING, Shop},
};

#[test]
fn a_failed_test_stays_open_while_it_has_no_newer_result() {
    let test = ("tests/no_refunds.sql", "select * from {{ ref('fct') }} where amount < 0\n");
    let shop = Shop::open(&[STAGING, APPENDING, test], "");
    let (file, manifest) = ("target/run_results.json", "target/manifest.json");
    let read = |name| fs::read_to_string(shop.project.join(name)).unwrap();
    let open = || items(&shop.cli.answer(&["--at", HEALTHY, "check"]).1["incidents"]).len();
    let (passed, whole) = (read(file), read(manifest));
    let failed = passed.replace("\"status\": \"pass\"", "\"status\": \"fail\"");
    shop.write(file, &failed);
    assert_eq!(open(), 1);
    for results in [
        &passed.replace("\"which\": \"build\"", "\"which\": \"generate\""),
        &passed.replace("\"status\": \"pass\"", "\"status\": \"skipped\""),
        "{\"results\": []}",
        &failed[..100],
    ] {
        shop.write(file, results);
        assert_eq!(open(), 1, "{results}");
    }
    fs::remove_file(shop.project.join(file)).unwrap();
    assert_eq!(open(), 1);
    let id = "\"test.shop.no_refunds\": {";
    shop.write(manifest, &whole.replacen(id, &format!("{id}\"test_metadata\": 1,"), 1));
    assert_eq!(open(), 1, "a test that cannot be read has not been removed");
    shop.write(manifest, &whole);
    assert_eq!(open(), 1);
    shop.write(file, &passed);
    assert_eq!(open(), 0);

    shop.write(file, &failed);
    assert_eq!(open(), 1);
    shop.write(manifest, &whole.replace("test.shop.no_refunds", "analysis.shop.no_refunds"));
    assert_eq!(open(), 0);
}
