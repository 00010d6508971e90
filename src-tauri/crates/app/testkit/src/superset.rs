//! The files of a Superset export.

use std::{fs, path::Path};

/// One dashboard, with a chart on each table.
pub fn superset_dashboard(folder: &Path, title: &str, schema: &str, tables: &[&str]) {
    let write = |path: &str, content: String| {
        let file = folder.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    };
    write("metadata.yaml", "version: 1.0.0\ntype: Dashboard\n".to_owned());
    write(
        "databases/main.yaml",
        "database_name: main\nsqlalchemy_uri: postgresql:///warehouse\nuuid: main\n".to_owned(),
    );
    let mut dashboard = format!("dashboard_title: {title}\nuuid: dashboard\nposition:\n");
    for table in tables {
        let dataset = format!(
            "table_name: {table}\nschema: {schema}\nuuid: set-{table}\ndatabase_uuid: main\n"
        );
        write(&format!("datasets/main/{table}.yaml"), dataset);
        let chart = format!(
            "slice_name: Chart of {table}\nviz_type: table\nuuid: chart-{table}\ndataset_uuid: set-{table}\n"
        );
        write(&format!("charts/{table}.yaml"), chart);
        dashboard += &format!("  CHART-{table}: {{type: CHART, meta: {{uuid: chart-{table}}}}}\n");
    }
    write("dashboards/main.yaml", dashboard);
}
