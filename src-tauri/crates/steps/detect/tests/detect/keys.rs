use countersign_detect::CheckStatus;
use countersign_graph::DbtFacts;

use crate::lab::*;

const DELIVER_AGAIN: &str = "insert into orders select * from orders order by ticket desc limit 12";

#[tokio::test]
async fn a_column_that_was_unique_so_far_is_a_key_and_a_name_alone_is_not() {
    let (lab, mut orders) = Lab::with_orders().await;
    lab.sql(DELIVER_AGAIN);
    let results = orders.check(&lab, WEDNESDAY).await;
    assert_eq!(results.keys(), ["ticket"]);
    assert_eq!(results.faults(), ["unique/ticket"]);
    assert_eq!(results.get("unique/ticket").rows, Some(12));

    let on_first_sight = Watch::new("orders").check(&lab, WEDNESDAY).await;
    assert_eq!(on_first_sight.faults(), ["unique/ticket"]);

    lab.sql("create table visits as select n % 9 as id, n % 3 as visit_id from generate_series(1, 500) n");
    assert!(Watch::new("visits").check(&lab, WEDNESDAY).await.keys().is_empty());
}

#[tokio::test]
async fn a_composite_key_is_inferred_and_a_null_part_counts_as_a_value() {
    let (lab, mut lines) = (Lab::start().await, Watch::new("lines"));
    lab.sql(
        "create table lines as select n / 4 as basket, nullif(n % 4, 0) as line, n * 1.5 as price
         from generate_series(0, 399) n",
    );
    let results = lines.check(&lab, WEDNESDAY).await;
    results.assert_healthy();
    assert_eq!(results.keys(), ["basket,line"]);

    lab.sql("insert into lines select * from lines where line is null and basket < 3");
    assert_eq!(lines.check(&lab, WEDNESDAY).await.get("unique/basket,line").rows, Some(3));
}

#[tokio::test]
async fn a_column_that_was_unique_by_chance_is_dropped_unless_it_is_declared() {
    let lab = Lab::start().await;
    lab.sql(
        "create table calls as select n as caller, n * 1.5 as cost, n * 0.5 as minutes
         from generate_series(1, 100) n",
    );
    let (mut learnt, mut declared) = (Watch::new("calls"), Watch::new("calls"));
    let keys = vec![vec!["CALLER".to_owned()]];
    declared.asset.dbt = Some(Box::new(DbtFacts { keys, ..DbtFacts::default() }));
    assert_eq!(learnt.check(&lab, WEDNESDAY).await.keys(), ["caller"]);

    lab.sql("insert into calls values (7, 900, 300)");
    assert!(learnt.check(&lab, WEDNESDAY).await.keys().is_empty());
    assert_eq!(declared.check(&lab, WEDNESDAY).await.faults(), ["unique/caller"]);
}

#[tokio::test]
async fn accepted_duplicates_only_warn_until_there_are_more() {
    let (lab, mut orders) = Lab::with_orders().await;
    lab.sql(DELIVER_AGAIN);
    let results = orders.check(&lab, WEDNESDAY).await;
    orders.learned.accept(results.get("unique/ticket"));
    assert_eq!(orders.check(&lab, WEDNESDAY).await.status("unique/ticket"), CheckStatus::Warned);

    lab.sql(DELIVER_AGAIN);
    assert_eq!(orders.check(&lab, WEDNESDAY).await.faults(), ["unique/ticket"]);
}
