use serde_json::{Value, json};

use crate::fixture::{Artifacts, facts};

fn filter(template: &str) -> Value {
    json!({ "where_filters": [{ "where_sql_template": template }] })
}

#[test]
fn a_metric_becomes_sql_only_where_one_table_can_give_it() {
    let mut project = Artifacts::new("postgres");
    for (name, measures) in [
        (
            "orders",
            json!([{ "name": "net", "agg": "sum" }, { "name": "orders", "agg": "sum", "expr": 1 }]),
        ),
        ("visits", json!([{ "name": "visitors", "agg": "count_distinct", "expr": "person_id" }])),
    ] {
        project.model(name, &[], "select 1");
        let model = json!({
            "defaults": { "agg_time_dimension": "day" },
            "entities": [{ "name": "row", "type": "primary" }, { "name": "shop", "type": "foreign" }],
            "dimensions": [
                { "name": "day", "type": "time", "expr": "cast(at as date)" },
                { "name": "is_big", "type": "categorical", "expr": "net > 100 -- in euros" },
                { "name": "state", "type": "categorical" },
            ],
            "measures": measures,
        });
        project.node(&format!("semantic_model.p.{name}"), &[&format!("model.p.{name}")], model);
    }
    let simple = |name: &str, filter: Value| json!({ "type": "simple", "type_params": { "measure": { "name": name } }, "filter": filter });
    let derived = |expr: &str, inputs: Value| json!({ "type": "derived", "type_params": { "expr": expr, "metrics": inputs } });
    let big = json!({ "name": "sales", "filter": filter("{{ Dimension('row__is_big') }}") });
    let metrics = [
        (
            "sales",
            simple("net", filter("{{ Dimension('row__state') }} = 'paid'\n")),
            Some("sum(net) where state = 'paid'"),
        ),
        ("tally", simple("orders", Value::Null), Some("sum(1)")),
        ("people", simple("visitors", Value::Null), Some("count(distinct person_id)")),
        (
            "big_share",
            json!({ "type": "ratio", "type_params": { "numerator": big, "denominator": { "name": "sales" } } }),
            Some(
                "sum(case when (net > 100) then net end) * 1e0 / nullif(sum(net), 0) where state = 'paid'",
            ),
        ),
        (
            "basket",
            derived(
                "paid / tally",
                json!([{ "name": "sales", "alias": "paid" }, { "name": "tally" }]),
            ),
            Some("sum(case when state = 'paid' then net end) / nullif(sum(1), 0)"),
        ),
        ("joined", simple("net", filter("{{ Dimension('shop__state') }} = 'open'")), None),
        (
            "across",
            derived("tally / people", json!([{ "name": "tally" }, { "name": "people" }])),
            None,
        ),
        (
            "earlier",
            derived("tally", json!([{ "name": "tally", "offset_window": { "count": 1 } }])),
            None,
        ),
        ("ring", derived("ring + 1", json!([{ "name": "ring" }])), None),
        (
            "running",
            json!({ "type": "cumulative", "type_params": { "measure": { "name": "net" } } }),
            None,
        ),
    ];
    for (name, body, _) in &metrics {
        project.node(&format!("metric.p.{name}"), &[], body.clone());
    }
    let fragment = project.import();
    for (name, _, wanted) in metrics {
        let sql = facts(&fragment, name).metric.clone().map(|sql| {
            assert_eq!(sql.time, "cast(at as date)");
            sql.value + &sql.filter.map(|it| format!(" where {it}")).unwrap_or_default()
        });
        assert_eq!(sql.as_deref(), wanted, "{name}");
    }
}
