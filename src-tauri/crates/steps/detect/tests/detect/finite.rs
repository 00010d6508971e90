//! NaN and infinity never pass, and are never shown as zero.

use countersign_detect::{
    CheckStatus::{Failed, Passed, Warned},
    Metric,
    metric::LearnedMetricState,
};

use crate::lab::*;

async fn judge(lab: &Lab, learned: &mut LearnedMetricState) -> Results {
    let metric = Metric {
        name: "sales".to_owned(),
        value: Some("sum(amount)".to_owned()),
        time: Some("loaded_at".to_owned()),
        ..Metric::default()
    };
    lab.judge(&metric, learned, None, WEDNESDAY).await
}

#[tokio::test]
async fn a_metric_fails_until_its_bucket_is_fixed_or_accepted() {
    let ((lab, _), mut learned) = (Lab::with_orders().await, LearnedMetricState::default());
    let set = |value| {
        lab.sql(&format!("update orders set amount = '{value}' where loaded_at = '2026-03-02'"));
    };
    judge(&lab, &mut learned).await.assert_healthy();
    for value in ["NaN", "Infinity", "-Infinity"] {
        set(value);
        let results = judge(&lab, &mut learned).await;
        assert_eq!(results.get("metric/sales").summary, "sales is NaN or infinite on 2026-03-02.");
        assert_eq!(results.status("metric/sales"), Failed);
        let point =
            learned.segments[""].points.iter().find(|it| it.time == at("2026-03-02T00:00Z"));
        assert_eq!(point.unwrap().value, None);
    }
    learned.segments.get_mut("").unwrap().accept();
    assert_eq!(judge(&lab, &mut learned).await.status("metric/sales"), Warned);
    set("10");
    assert_eq!(judge(&lab, &mut learned).await.status("metric/sales"), Passed);

    lab.sql("update orders set amount = 'NaN'");
    let mut fresh = LearnedMetricState::default();
    assert_eq!(judge(&lab, &mut fresh).await.status("metric/sales"), Failed);
    assert!(fresh.segments[""].points.iter().all(|point| point.value.is_none()));
}

#[tokio::test]
async fn a_column_fails_when_it_gains_them_and_warns_if_it_always_had_some() {
    let (lab, mut orders) = Lab::with_orders().await;
    let check = "drift/finite/amount";
    lab.sql("update orders set amount = 'NaN' where ticket = 1");
    lab.sql("update orders set amount = '-Infinity' where ticket = 2");
    for _ in 0..2 {
        let results = orders.check(&lab, WEDNESDAY).await;
        assert_eq!((results.faults(), results.get(check).rows), (vec![check], Some(2)));
    }
    assert_eq!(Watch::new("orders").check(&lab, WEDNESDAY).await.status(check), Warned);
    lab.sql("update orders set amount = 10 where ticket <= 2");
    assert_eq!(orders.check(&lab, WEDNESDAY).await.status(check), Passed);
}
