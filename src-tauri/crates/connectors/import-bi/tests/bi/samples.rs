//! One small project for each tool, and ways to wrap a query in the least that each tool needs.

use serde_json::json;

use crate::support::{Files, file};

pub const POSTGRES: &str = "class='postgres' dbname='dw'";
pub const POSTGRES_URI: &str = "postgresql+psycopg2://bi:XXXXXXXXXX@db.example.test:5432/dw";
pub const ORDERS: &str = "<relation connection='c' name='o' table='[mart].[orders]' type='table'/>";

pub fn workbook() -> Files {
    vec![file("Shop.twb", include_str!("files/workbook.xml"))]
}

/// A Tableau data source named Shop. `connection` is attributes, and `rest` follows the connection.
pub fn data_source(connection: &str, relations: &str, rest: &str) -> Files {
    let text = format!(
        "<datasource caption='Shop'><connection class='federated'><named-connections>\
         <named-connection name='c'><connection {connection}/></named-connection>\
         </named-connections>{relations}</connection>{rest}</datasource>"
    );
    vec![file("Shop.tds", text)]
}

pub fn custom_sql(connection: &str, sql: &str) -> Files {
    let relation =
        format!("<relation connection='c' name='q' type='text'><![CDATA[{sql}]]></relation>");
    data_source(connection, &relation, "")
}

pub fn tmdl_model() -> Files {
    [
        ("model.tmdl", include_str!("files/model.tmdl")),
        ("tables/Sales.tmdl", include_str!("files/sales.tmdl")),
        ("tables/Store.tmdl", include_str!("files/store.tmdl")),
    ]
    .map(|(path, text)| file(&format!("Retail.SemanticModel/definition/{path}"), text))
    .into()
}

/// The same model as [`tmdl_model`].
pub fn bim_model() -> Files {
    vec![file("Retail.SemanticModel/model.bim", include_str!("files/model.json"))]
}

/// A model of one table named Facts. `rest` is TMDL at the top level.
pub fn power_query(code: &str, rest: &str) -> Files {
    let code = code.replace('\n', "\n\t\t\t\t");
    let text = format!("table Facts\n\tpartition p = m\n\t\tsource =\n\t\t\t\t{code}\n\n{rest}\n");
    vec![file("Retail.SemanticModel/definition/model.tmdl", text)]
}

/// A project whose report, Weekly, shows the measure Revenue.
pub fn pbip() -> Files {
    let project = json!({"artifacts": [{"report": {"path": "Weekly.Report"}}]});
    let binding = json!({"datasetReference": {"byPath": {"path": "../Retail.SemanticModel"}}});
    let measure = json!({"Expression": {"SourceRef": {"Entity": "Sales"}}, "Property": "Revenue"});
    let visual = json!({"visual": {"query": {"projections": [{"field": {"Measure": measure}}]}}});
    let report = vec![
        file("Weekly.pbip", project.to_string()),
        file("Weekly.Report/definition.pbir", binding.to_string()),
        file("Weekly.Report/definition/pages/p/visuals/v/visual.json", visual.to_string()),
    ];
    [tmdl_model(), report].concat()
}

pub fn bundle() -> Files {
    [
        ("metadata.yaml", "version: 1.0.0\ntype: Dashboard\n"),
        ("databases/dw.yaml", &format!("uuid: db\nsqlalchemy_uri: {POSTGRES_URI}\n")),
        ("datasets/dw/rides.yaml", include_str!("files/dataset.yaml")),
        ("charts/fares.yaml", include_str!("files/chart.yaml")),
        ("dashboards/city.yaml", include_str!("files/dashboard.yaml")),
    ]
    .map(|(path, text)| file(&format!("export/{path}"), text))
    .into()
}

/// A bundle of one dataset named v_trips. `settings` is more of its YAML.
pub fn dataset(uri: &str, settings: &str) -> Files {
    vec![
        file("databases/dw.yaml", format!("uuid: db\nsqlalchemy_uri: {}\n", json!(uri))),
        file("datasets/dw/d.yaml", format!("table_name: v_trips\ndatabase_uuid: db\n{settings}\n")),
    ]
}

pub fn virtual_dataset(sql: &str) -> Files {
    dataset(POSTGRES_URI, &format!("sql: {}", json!(sql)))
}

pub fn each_format() -> [Files; 4] {
    [workbook(), pbip(), bim_model(), bundle()]
}

/// `files` with `old` replaced wherever it stands, which must be somewhere.
#[track_caller]
pub fn edited(files: Files, old: &str, new: &str) -> Files {
    assert!(files.iter().any(|(_, text)| text.contains(old)), "no file holds {old}");
    files.into_iter().map(|(path, text)| (path, text.replace(old, new))).collect()
}
