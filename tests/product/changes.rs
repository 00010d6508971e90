//! Changes that build in full, and are harmful all the same.

use crate::{
    cli::{items, text},
    shop::{APPENDING, STAGING, Shop},
};

#[test]
fn a_change_that_moves_a_number_or_breaks_the_next_run_is_not_safe() {
    let shop = Shop::live();
    let review = |model: &str, flags: &[&str]| {
        shop.write(APPENDING.0, model);
        let (code, review) = shop.cli.answer(&[&["review", "--base", "HEAD"], flags].concat());
        (code, text(&review["verdict"]).to_owned(), review)
    };
    let (code, verdict, dropped) = review(&APPENDING.1.replace("account_id, ", ""), &[]);
    assert_eq!((code, &*verdict), (1, "breaking"));
    assert!(text(&dropped["models"][0]["failure"]).contains("Its table has account_id"));

    let halved = APPENDING.1.replace("amount,", "(amount / 2)::numeric(10, 2) as amount,");
    let (code, verdict, _) = review(&halved, &[]);
    assert_eq!((code, &*verdict), (1, "changes_numbers"));
    assert_eq!(review(&halved, &["--fail-on", "breaking"]).0, 0);
}

#[test]
fn a_mask_that_would_defeat_a_filter_cannot_be_signed() {
    let people = ("models/people.sql", "select * from {{ source('raw', 'accounts') }}");
    let customers = (
        "models/customers.sql",
        "select count(*) as total from {{ ref('people') }} where contact not like '%@staff.invalid'",
    );
    let contacts = "alter table raw.accounts add contact text;
        update raw.accounts set contact = 'a' || account_id || case when account_id < 5 then '@staff.invalid' else '@example.invalid' end";
    let shop = Shop::unbuilt(&[STAGING, APPENDING, people, customers], contacts);
    shop.dbt(&["run"]);
    let mask =
        shop.cli.json(&["masking", "propose", "raw.accounts", "contact", "--method", "hash"]);
    let failures = items(&mask["rehearsal"]["failures"]);
    assert!(mask["status"] == "draft" && text(&failures[0]).contains("customers"), "{mask:#}");
}
