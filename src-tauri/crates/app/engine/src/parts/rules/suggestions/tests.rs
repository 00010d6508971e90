use std::fs;

use countersign_detect::Metric;
use countersign_graph::Graph;
use countersign_sql::Dialect;
use serde_json::{Value, json};

use super::ranking::suggest;

const WORKBOOK: &str = "<workbook><datasources><datasource name='s'>
  <connection class='postgres' dbname='shop'>
    <relation name='orders' table='[mart].[orders]' type='table' />
    <metadata-records>
      <metadata-record class='column'><remote-name>net</remote-name><local-name>[net]</local-name>
        <parent-name>[orders]</parent-name><local-type>real</local-type></metadata-record>
      <metadata-record class='column'><remote-name>paid_at</remote-name><local-name>[paid_at]</local-name>
        <parent-name>[orders]</parent-name><local-type>datetime</local-type></metadata-record>
    </metadata-records>
  </connection>
  <column name='[net]' caption='Net Sales' />FILTER
</datasource></datasources><worksheets><worksheet name='Trend'><datasource-dependencies datasource='s'>
  <column-instance column='[net]' derivation='Sum' />
  <column-instance column='[net]' derivation='Avg' />
  <column-instance column='[net]' derivation='Stdev' />
</datasource-dependencies></worksheet></worksheets></workbook>";

fn graph(files: &[(&str, String)]) -> Graph {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let sources = countersign_import_bi::find(folder.path(), folder.path()).sources;
    Graph::build(sources.iter().map(|source| source.read().unwrap()).collect(), Vec::new())
}

fn estate() -> Graph {
    let columns = ["net", "paid_at", "Tax"].map(|name| json!({ "column_name": name }));
    let chart = |uuid: &str, metrics: Value| json!({ "slice_name": uuid, "uuid": uuid, "dataset_uuid": "o", "params": { "metrics": metrics } });
    let tax = json!({ "expressionType": "SIMPLE", "aggregate": "MAX", "column": { "column_name": "Tax" }, "label": "Top tax" });
    let windowed =
        json!({ "expressionType": "SQL", "sqlExpression": "sum(net) / sum(sum(net)) over ()" });
    let superset = [
        (
            "bi/databases/d.yaml",
            json!({ "uuid": "d", "sqlalchemy_uri": "postgresql://db.invalid/shop" }),
        ),
        (
            "bi/datasets/d/o.yaml",
            json!({
                "table_name": "orders", "schema": "mart", "uuid": "o", "database_uuid": "d",
                "main_dttm_col": "paid_at", "columns": columns,
                "metrics": [
                    { "metric_name": "takings", "expression": "SUM(net)" },
                    { "metric_name": "unread", "expression": "COUNT(*)" },
                ],
            }),
        ),
        ("bi/charts/a.yaml", chart("a", json!(["takings", windowed]))),
        ("bi/charts/b.yaml", chart("b", json!([tax]))),
        (
            "bi/dashboards/x.yaml",
            json!({ "dashboard_title": "Board", "uuid": "x", "position": { "a": { "meta": { "uuid": "a" } } } }),
        ),
    ];
    let mut files = Vec::from(superset.map(|(path, document)| (path, document.to_string())));
    files.push(("sales.twb", WORKBOOK.replace("FILTER", "")));
    graph(&files)
}

fn lines(graph: &Graph, watched: &[Metric]) -> Vec<String> {
    let line = |it: countersign_api::MetricSuggestion| {
        let Metric { name, value, time, .. } = it.metric;
        format!("{name}: {} by {}. {}", value.unwrap(), time.unwrap(), it.why)
    };
    suggest(graph, watched, Dialect::Postgres).into_iter().map(line).collect()
}

#[test]
fn one_number_in_two_tools_is_one_suggestion_and_the_most_read_comes_first() {
    assert_eq!(
        lines(&estate(), &[]),
        [
            "takings: sum(net) by paid_at. It is read by 1 dashboard and 2 charts in Superset and Tableau.",
            "avg_net_sales: avg(net) by paid_at. It is read by 1 chart in Tableau.",
            "top_tax: max(\"Tax\") by paid_at. It is read by 1 chart in Superset.",
        ]
    );
}

#[test]
fn what_is_watched_is_left_out_and_its_name_is_not_taken() {
    let watch = |name: &str, asset: &str, value: &str| Metric {
        name: name.to_owned(),
        asset: asset.to_owned(),
        value: Some(value.to_owned()),
        ..Metric::default()
    };
    let watched = [watch("ours", "mart.orders", "SUM( net )"), watch("top_tax", "elsewhere", "1")];
    let found = suggest(&estate(), &watched, Dialect::Postgres).into_iter();
    assert_eq!(Vec::from_iter(found.map(|it| it.metric.name)), ["avg_net_sales", "orders_top_tax"]);
}

#[test]
fn a_measure_over_filtered_rows_is_not_passed_off_as_the_tables() {
    let filter = "<filter class='quantitative' column='[net]' />";
    assert_eq!(lines(&graph(&[("sales.twb", WORKBOOK.replace("FILTER", filter))]), &[]), [""; 0]);
}
