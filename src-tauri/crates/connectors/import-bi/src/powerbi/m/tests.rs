use proptest::prelude::*;

use super::*;
use crate::testing::{seeded, with_reader_stack};

const ORDERS: &str = r#"Sql.Database("h", "dw"){[Schema="m", Item="orders"]}[Data]"#;

fn evaluate(code: &str) -> Table {
    let mut queries = Queries::new();
    queries.define("Db", r#""dw" meta [IsParameterQuery=true, Type="Text"]"#);
    queries.define("Env", r#""prod""#);
    queries.define("Orders", ORDERS);
    queries.define("Load", r#"(t as text, optional s) as table => Sql.Database("h", Db){[Schema=s ?? "m", Item=t]}[Data]"#);
    queries.define("Ping", "Pong");
    queries.define("Pong", "Ping");
    queries.table(code)
}

/// The tables read, then a question mark if there is any gap.
fn read(code: &str) -> String {
    let reads = evaluate(code).rows.reads;
    let tables = reads.tables.iter().map(ToString::to_string);
    tables.chain(reads.gaps.first().map(|_| "?".to_owned())).collect::<Vec<_>>().join(" ")
}

fn origins(trace: &crate::rows::Trace) -> Vec<String> {
    trace
        .origins
        .iter()
        .map(|origin| format!("{}.{}", origin.table.table(), origin.column))
        .collect()
}

#[test]
fn each_connector_leads_to_its_table() {
    let kinds = r#"{[Name="dw",Kind="Database"]}[Data]{[Name="m",Kind="Schema"]}[Data]{[Name="t",Kind="View"]}[Data]"#;
    let names = r#"{[Name="dw"]}[Data]{[Name="m"]}[Data]{[Name="t"]}[Data]"#;
    for code in [
        format!(r#"Snowflake.Databases("h", "wh", [Role="r"]){kinds}"#),
        format!(r#"Databricks.Catalogs("h", "p", [Catalog=null]){kinds}"#),
        format!(r#"AmazonAthena.Databases("dsn"){kinds}"#),
        format!(r#"Odbc.DataSource("dsn=x", [HierarchicalNavigation=true]){kinds}"#),
        format!("GoogleBigQuery.Database(){names}"),
        r#"AmazonRedshift.Database("h", "dw"){[Name="m"]}[Data]{[Name="t"]}[Data]"#.into(),
        r#"Sql.Databases("h"){[Name="dw"]}[Data]{[Schema="m", Item="t"]}[Data]"#.into(),
        r#"Sql.Database("h", "dw"){[Name="m.t"]}[Data]"#.into(),
        r#"PostgreSQL.Database("h", "dw"){[Name="m.t", Kind="Table"]}[Data]"#.into(),
        r#"Table.SelectRows(Sql.Database("h", "dw"), each ([Schema] = "m") and [Item] = "t"){0}[Data]"#.into(),
        r#"Table.SelectRows(Sql.Database("h", "dw"), each [Schema] = "m"){[Name="t"]}[Data]"#.into(),
        r#"Odbc.Query("dsn=x;database=dw", "select * from [m].[t]")"#.into(),
        r#"Databricks.Query("h", "p", [Catalog="dw", Database="m"])("select * from t")"#.into(),
        r#"Databricks.Catalogs("h", "p"){[Item="t", Schema="m", Catalog="dw"]}[Data]"#.into(),
        r#"Databricks.Query("h", "p", [Catalog="dw"])("select * from m.t")"#.into(),
        r#"Sql.Database("h", "dw", [Query="select * from [m].[t]"])"#.into(),
        r#"Odbc.Query("Driver={PostgreSQL};Database=dw", "select * from m.t")"#.into(),
        r#"Value.NativeQuery(Snowflake.Databases("h", "w"){[Name=Db]}[Data], "select * from m.t")"#.into(),
        r#"Lakehouse.Contents(null){[workspaceId="w"]}[Data]{[lakehouseId="dw"]}[Data]{[Id="t", Schema="m", ItemKind="Table"]}[Data]"#.into(),
    ] {
        assert_eq!(read(&code), "dw.m.t", "{code}");
    }
    for code in [
        r#"MySQL.Database("h", "m"){[Schema="m", Item="t"]}[Data]"#,
        r#"MySQL.Database("h", "m"){[Name="m.t"]}[Data]"#,
        r#"Oracle.Database("h", [HierarchicalNavigation=true]){[Schema="m"]}[Data]{[Name="t"]}[Data]"#,
        r#"Odbc.DataSource("dsn=x"){[Name="m",Kind="Database"]}[Data]{[Name="t",Kind="Table"]}[Data]"#,
    ] {
        assert_eq!(read(code), "m.t", "{code}");
    }
}

#[test]
fn a_name_may_be_put_together_from_constants() {
    for code in [
        r#"Sql.Database("h", Db, [Query=Text.Format("select * from #{1}.#{0}", {"t", "m"})])"#,
        r#"Sql.Database("h", Db, [Query=Text.Format("select * from m.#[n]", [n="t"])])"#,
        r#"Sql.Database("h", Db, [Query=Lines.ToText({"select * -- all", "from m.t"})])"#,
        r#"Table.Combine(List.Transform({"t"}, Load))"#,
        r#"Function.Invoke(Load, Text.Split("t,m", ","))"#,
        r#"Load(Record.FieldOrDefault([dev="x"], Env, "t"))"#,
        r#"Load(Text.Lower(Text.Replace(Record.Field([prod="T_OLD"], Env), "_OLD", "")))"#,
    ] {
        assert_eq!(read(code), "dw.m.t", "{code}");
    }
}

#[test]
fn only_what_the_result_uses_is_read() {
    for (code, expected) in [
        (r#"let unused = Load("old"), Orders = Orders in Orders"#, "dw.m.orders"),
        (r#"let b = a, a = Load("t" & Text.From(2), "s") in b"#, "dw.s.t2"),
        (
            r#"if Env = "dev" then Load("dev") else if Env <> "prod" then null else Load("live")"#,
            "dw.m.live",
        ),
        (
            r#"if DateTime.LocalNow() > #date(2026,1,1) then Load("a") else Load("b")"#,
            "dw.m.a dw.m.b",
        ),
        (r#"try Load("a") otherwise #table(type table [a = nullable text], {})"#, "dw.m.a"),
        (r#"Table.Combine({Load("a"), Load("b") & Orders})"#, "dw.m.a dw.m.b dw.m.orders"),
        (r#"Table.AddColumn(Orders, "n", each Table.RowCount(Load("a")))"#, "dw.m.a dw.m.orders"),
        (
            r#"Table.Pivot(Orders, List.Distinct(Load("a")[Order Type 2]), "k", "v")"#,
            "dw.m.a dw.m.orders",
        ),
        (
            r#"Sql.Database("h", Db, [Query="select * from a where id in (" & Text.Combine(Orders[id], ",") & ")"])"#,
            "dw.dbo.a dw.m.orders",
        ),
        (r#"Excel.Workbook(File.Contents("a.xlsx")){[Item="t", Kind="Sheet"]}[Data]"#, ""),
        (r#"let page = (n) => if n > 9 then {} else @page(n + 1) in page(Web.Contents("u"))"#, ""),
    ] {
        assert_eq!(read(code), expected, "{code}");
    }
}

#[test]
fn what_cannot_be_told_is_a_gap() {
    for code in [
        "Missing",
        "Ping",
        "let a = in a",
        r#"Sql.Database("h", Missing){[Schema="m", Item="t"]}[Data]"#,
        r#"Snowflake.Databases("h", "w"){[Name=Missing]}[Data]{[Name="m"]}[Data]{[Name="t"]}[Data]"#,
        r#"Load("t_" & Date.ToText(DateTime.LocalNow()))"#,
        r#"Table.Combine(List.Transform(Json.Document("[]"), Load))"#,
        r#"Sql.Database("h", "dw"){0}[Data]"#,
        r#"Sql.Database("h", ""){[Schema="m", Item="t"]}[Data]"#,
        r#"Table.SelectRows(Sql.Database("h", "dw"), each [Name] = "a" or [Name] = "b"){0}[Data]"#,
        r#"Function.Invoke(Sql.Database, Json.Document("[]")){[Schema="m", Item="t"]}[Data]"#,
        r#"Table.SelectRows(Sql.Database("h", "dw"), each [Kind] = "View")"#,
        r#"Sql.Database("h", "dw", [Query="exec dbo.report"])"#,
        r#"PowerPlatform.Dataflows(null){[Id="Workspaces"]}[Data]"#,
        r#"Expression.Evaluate("1", #shared)"#,
    ] {
        assert_eq!(read(code), "?", "{code}");
    }
    assert_eq!(read(r#"Table.ExpandRecordColumn(Orders, "customer", {"name"})"#), "dw.m.orders ?");
}

#[test]
fn columns_are_followed_through_the_steps() {
    let table = evaluate(
        r#"let
            a = Table.RenameColumns(Orders, {{"ts", "When"}, {"net", "Net"}}),
            b = Table.SelectRows(a, each Date.From(RangeStart) <= Date.From([When]) and [kind] <> "x"),
            c = Table.NestedJoin(b, {"customer_id"}, Load("customers"), {"id"}, "C", JoinKind.LeftOuter),
            d = Table.ExpandTableColumn(c, "C", {"name"}, {"Customer"}),
            e = Table.AddColumn(d, "Gross", each [Net] + _[tax], type number)
        in Table.Group(e, {"Customer"}, {{"Total", each List.Sum([Gross])}})"#,
    );
    let rows = &table.rows;
    assert_eq!(table.range_column.as_deref(), Some("ts"));
    assert_eq!(origins(&rows.column("Total")), ["orders.net", "orders.tax"]);
    assert!(rows.column("Customer").is_copy() && !rows.filters.untraced);
    let filters =
        ["customers.id", "customers.name", "orders.customer_id", "orders.kind", "orders.ts"];
    assert_eq!(origins(&rows.filters), filters);
    assert!(evaluate("Table.Transpose(Orders)").rows.column("a").untraced);
}

#[test]
fn the_refresh_window_is_found_in_native_sql() {
    for code in [
        r#"Sql.Database("h", "dw", [Query="select * from t where t.[sold on] >= '" & DateTime.ToText(RangeStart) & "'"])"#,
        r#"Value.NativeQuery(Sql.Database("h", "dw"), "select * from t where cast([sold on] as date) < convert(date, @end)", [end=RangeEnd])"#,
    ] {
        assert_eq!(evaluate(code).range_column.as_deref(), Some("sold on"), "{code}");
        assert_eq!(read(code), "dw.dbo.t");
    }
}

#[test]
fn long_code_is_followed_and_explosive_code_is_refused() {
    let chain = |first: &str, step: &str, count: usize| {
        let steps =
            (1..=count).map(|n| format!("s{n} = {}", step.replace('$', &format!("s{}", n - 1))));
        format!("let s0 = {first}, {} in s{count}", steps.collect::<Vec<_>>().join(", "))
    };
    with_reader_stack(|| {
        assert_eq!(read(&chain("Orders", "Table.Buffer($)", 5000)), "dw.m.orders");
        assert_eq!(read(&chain("Orders", "{$, $}", 1000)), "dw.m.orders");
        assert_eq!(read(&chain("Orders", "$ & $", 100)), "dw.m.orders");
        assert_eq!(read(&chain(r#""text""#, "$ & $", 100)), "?");
        assert_eq!(read(&chain("{1}", "$ & $", 100)), "?");
        assert_eq!(read(&(chain("each 1", "each $(_) + $(_)", 100) + "(1)")), "?");
        assert_eq!(read("let f = () => f in f"), "?");
        for opener in ["(", "{", "[a=", "-", "each ", "let a=", "if 1 then "] {
            assert_eq!(read(&opener.repeat(5000)), "?");
        }
    });
}

/// Expressions that all hand on the rows of `Orders`.
fn wrapped_orders() -> impl Strategy<Value = String> {
    let wrappers = prop::sample::select(vec![
        "($)",
        "(let #\"a \"\"b\" = $, c = #\"a \"\"b\" in c)",
        "[a b = $, c = 1][a b]",
        "{0, $}{1}",
        "((x as table) as table => x)($)",
        "/* Load(\"a\") */ $ // Load(\"b\")\n",
        "(if 1 = 2 then Load(\"a\") else $)",
        "(try $ otherwise null)",
        "($ meta [a = 1])",
        "Table.Unpivot($, {\"a\"}, \"k\", \"v\")",
    ]);
    prop::collection::vec(wrappers, 0..8).prop_map(|wrappers| {
        wrappers.iter().fold("Orders".to_owned(), |code, wrapper| wrapper.replace('$', &code))
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn wrapping_changes_nothing(code in wrapped_orders()) {
        prop_assert_eq!(read(&code), "dw.m.orders");
    }

    #[test]
    fn damaged_code_is_a_gap_or_invents_no_table(code in wrapped_orders(), cut in any::<prop::sample::Index>(), noise in r#"[(){}\[\],=@?é ]|type |each |as "#) {
        let (before, after) = code.split_at(cut.index(code.len()));
        let damaged = format!("{before}{noise}{after}");
        let reads = evaluate(&damaged).rows.reads;
        prop_assert!(parser::parse(&damaged).is_ok() || !reads.gaps.is_empty());
        prop_assert!(reads.tables.iter().all(|table| table.database() == Some("dw")));
    }
}
