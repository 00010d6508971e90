//! Columns that BI code names and does not show.

use serde_json::json;

use crate::support::{file, import};

const TICKETS: &str = r#"PostgreSQL.Database("h", "dw"){[Schema="mart", Item="tickets"]}[Data]"#;

fn fails_without_code(steps: &str) -> bool {
    let query = format!(
        r#"let Source = {TICKETS}, Step = {steps} in Table.SelectColumns(Step, {{"fare"}})"#
    );
    let table = json!({"name": "Data", "columns": [{"name": "fare"}], "partitions": [{"source": {"type": "m", "expression": query}}]});
    let graph = import(&[file("Model.bim", json!({"model": {"tables": [table]}}).to_string())]);
    graph.blast_radius("tickets", Some("code")).contains(&"Data".to_owned())
}

fn native(sql: &str) -> String {
    format!(r#"Value.NativeQuery(PostgreSQL.Database("h", "dw"), "{sql}")"#)
}

#[test]
fn a_step_or_an_inner_query_that_names_a_column_needs_it() {
    for steps in [
        r#"Table.TransformColumnTypes(Source, {{"code", type text}})"#,
        r#"Table.RemoveColumns(Source, {"code"})"#,
        r#"Table.RenameColumns(Source, {"code", "Code"})"#,
        r#"Table.ReorderColumns(Source, {"code", "fare"})"#,
        r#"Table.ReplaceValue(Source, "a", "b", Replacer.ReplaceText, {"code"})"#,
        r#"Table.AddColumn(Source, "twice", each [code] * 2)"#,
        r#"Table.Group(Source, {"fare"}, {{"top", each List.Max([code])}})"#,
        &native("select fare from mart.tickets order by code"),
        r#"Value.NativeQuery(Snowflake.Databases("h", "w"){[Name="dw"]}[Data], "select * exclude (code) from mart.tickets")"#,
        &native("select fare from (table mart.tickets) t where code > 0"),
        &native("with a as (select fare, upper(code) as c from mart.tickets) select fare from a"),
        &native(
            "with idle as (select 1 from mart.tickets where code > 0) select fare from mart.tickets",
        ),
        &native("select fare from (select t.fare, code from mart.tickets t, mart.seats s) x"),
    ] {
        assert!(fails_without_code(steps), "{steps}");
    }
}

#[test]
fn one_that_passes_over_it_does_not() {
    for steps in [
        "Source",
        r#"Table.RemoveColumns(Source, {"code"}, MissingField.Ignore)"#,
        r#"Table.RenameColumns(Table.AddColumn(Source, "code", each 1), {"code", "Code"})"#,
        &native(
            "with a as (select *, 1 as code from mart.tickets) select fare from a where code = 1",
        ),
    ] {
        assert!(!fails_without_code(steps), "{steps}");
    }
}
