//! The search for differing keys.

use countersign_migration::{Likeness::*, MAX_KEYS};

use crate::lab::*;

#[tokio::test]
async fn any_key_leads_to_the_rows() {
    let lab = Lab::start().await;
    lab.in_both(
        "create table visits as
         select nullif('Ærø ' || (n % 100), 'Ærø 0') as shop, date '1969-12-01' + cast(floor(n / 100.0) as int) as day,
             n as amount, 'private' as note
         from generate_series(0, 5999) as numbers(n)",
    )
    .await;
    let key = ["shop", "day"];
    assert_same(&lab.compare("visits", &key).await);

    // Two more copies of a row would cancel in an exclusive or, and a swap keeps every aggregate.
    lab.in_duckdb(
        "insert into visits select visits.* from visits, range(2) where amount = 7;
         update visits set amount = 3 - amount where amount in (1, 2);
         update visits set note = 'secret' where amount = 100;
         update visits set shop = 'ærø 5' where amount = 5",
    )
    .await;
    let parity = lab.compare("visits", &key).await;
    assert_eq!(
        differences(&parity),
        [
            "∅/1969-12-02 Changed note",
            "Ærø 1/1969-12-01 Changed amount",
            "Ærø 2/1969-12-01 Changed amount",
            "Ærø 5/1969-12-01 Missing",
            "Ærø 7/1969-12-01 Changed",
            "ærø 5/1969-12-01 Surplus",
        ]
    );
    assert_eq!((parity.rows_from, parity.rows_to, parity.differing), (Some(6000), Some(6002), 6));
    assert_eq!(
        parity.summary,
        "6 keys differ: 4 changed, 1 missing from the target and 1 only in the target. \
         Changed columns: amount and note. The key is not unique: several rows share 1 of them."
    );
    assert!(parity.rows_fetched < 800, "{}", parity.rows_fetched);
    let words = stored_words(&parity);
    assert!(words.contains("the sum of amount"), "{words}");
    assert!(["rø", "1969", "secret", "private"].iter().all(|it| !words.contains(it)), "{words}");

    let keyless = lab.compare("visits", &[]).await;
    assert_eq!((keyless.verdict, keyless.keys.len()), (Different, 0));
    let count =
        "The target lacks 4 rows of the source, and has 6 that the source lacks. Give a key";
    assert!(keyless.summary.starts_with(count), "{}", keyless.summary);

    // A key that thousands of rows share costs no more than any other.
    let shared = lab.compare("visits", &["note"]).await;
    assert_eq!(differences(&shared), ["private Changed", "secret Surplus"]);
    assert!(shared.rows_fetched < 20, "{}", shared.rows_fetched);
}

#[tokio::test]
async fn the_search_ends_at_its_limit() {
    let lab = Lab::start().await;
    lab.in_both(
        "create table big as select n as id, n as amount from generate_series(1, 12000) as numbers(n);
         create table nothing (id int)",
    )
    .await;
    assert_same(&lab.compare("nothing", &[]).await);

    lab.in_duckdb("update big set amount = 0 where id <= 1000").await;
    let whole = lab.compare("big", &["id"]).await;
    assert_eq!(
        differences(&whole),
        Vec::from_iter((1..=1000).map(|id| format!("{id} Changed amount")))
    );
    assert!(!whole.is_cut);

    lab.in_duckdb("update big set amount = 0 where id = 1001").await;
    let cut = lab.compare("big", &["id"]).await;
    assert_eq!((cut.is_cut, cut.differing, cut.keys.len()), (true, MAX_KEYS, MAX_KEYS));

    lab.in_duckdb("update big set amount = 0").await;
    let wholly = lab.compare("big", &["id"]).await;
    assert!(
        wholly.is_cut && wholly.summary.starts_with("More than 1,000 keys"),
        "{}",
        wholly.summary
    );
    assert!(wholly.queries == 6 && wholly.rows_fetched < 4000, "{}", wholly.rows_fetched);

    // More columns than one function takes, and more aggregates than one query selects.
    let columns = Vec::from_iter((0..260).map(|at| format!("{at} as c{at}"))).join(", ");
    lab.in_both(&format!("create table wide as select {columns}")).await;
    lab.in_duckdb("update wide set c259 = 0").await;
    let wide = lab.compare("wide", &["c0"]).await;
    assert_eq!(differences(&wide), ["0 Changed c259"]);
    assert_eq!(verdicts(&wide), [Same, Same, Different, Different]);
}
