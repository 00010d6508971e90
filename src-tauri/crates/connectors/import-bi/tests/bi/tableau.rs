use countersign_graph::{Increment, ProblemKind, Refresh};

use crate::{
    samples::{ORDERS, POSTGRES, custom_sql, data_source, edited, workbook},
    support::{Files, file, import, import_with_dbt, zipped},
};

fn incremental(key: &str, replaced_days: Option<u32>) -> Refresh {
    Refresh::Extract { increment: Some(Increment { key: key.into(), replaced_days }) }
}

#[test]
fn a_workbook_leads_from_dbt_to_its_dashboards() {
    let graph = import_with_dbt(&workbook(), &["DW.MART.ORDERS"]);
    assert_eq!(graph.tables(), "DW.MART.ORDERS dw.mart.buyers");
    assert_eq!(graph.parents("Café orders"), ["ORDERS", "buyers"]);
    assert_eq!(graph.parents("Tour"), ["Overview"]);
    assert_eq!(graph.parents("Shop"), ["Tour", "Towns"]);
    assert_eq!(graph.refresh("Café orders"), Some(incremental("loaded_at", None)));
}

#[test]
fn a_column_reaches_only_the_sheets_that_depend_on_it() {
    let graph = import(&workbook());
    assert_eq!(graph.inputs("Café orders", "Gross"), ["orders.net"]);
    let through_formula = ["Café orders", "Overview", "Shop", "Takings", "Tour"];
    assert_eq!(graph.blast_radius("orders", Some("net")), through_formula);
    assert_eq!(graph.blast_radius("buyers", Some("town")), ["Café orders", "Shop", "Towns"]);
    for (table, decides_rows) in [("orders", "buyer_id"), ("buyers", "visits")] {
        assert_eq!(graph.blast_radius(table, Some(decides_rows)), graph.blast_radius(table, None));
    }
}

#[test]
fn a_package_is_read_like_the_document_in_it() {
    for (files, name) in
        [(workbook(), "Shop.twbx"), (data_source(POSTGRES, ORDERS, ""), "Shop.tdsx")]
    {
        let beside = vec![file("Data/orders.hyper", "\0\0"), file("__MACOSX/._Shop.twb", "\0")];
        let package = zipped(&[beside, files.clone()].concat());
        let expected = import(&files).tables();
        assert_eq!(import(&[(name, &package)]).tables(), expected);
        // Downloads from Tableau Server often get the other extension.
        assert_eq!(import(&[(&files[0].0, &package)]).tables(), expected);
        assert_eq!(import(&[(name, &files[0].1)]).tables(), expected);
    }
}

#[test]
fn doubled_signs_are_comparisons_and_an_alias_is_no_table() {
    let sql = "select * from mart.orders o where o.qty >> <[Parameters].[Min]> and o.total << 500";
    let record = "<metadata-records><metadata-record class='column'><remote-name>qty</remote-name>\
        <local-name>[qty]</local-name><parent-name>[o]</parent-name></metadata-record></metadata-records>";
    let files = edited(custom_sql(POSTGRES, sql), "</relation>", &format!("</relation>{record}"));
    let graph = import(&files);
    assert_eq!(graph.tables(), "dw.mart.orders");
    assert_eq!(
        graph.asset("Shop").definition.as_ref().unwrap().code,
        "select * from mart.orders o where o.qty > <[Parameters].[Min]> and o.total < 500"
    );
    for condition in [
        "a <<>> 1 and b >>= 2 and c <<= 3",
        "a<<<[Parameters].[x > y]>",
        "a in (<Parameters.Town>) and b ->>>> 'k' = '<<'",
        "a <> 1 and b >= 2",
    ] {
        let sql = format!("select 1 from mart.orders where {condition}");
        assert_eq!(import(&custom_sql(POSTGRES, &sql)).tables(), "dw.mart.orders", "{sql}");
    }
}

#[test]
fn each_warehouse_completes_a_table_name_in_its_own_way() {
    for (connection, table, expected) in [
        ("class='snowflake' dbname='DW' schema='MART'", "[T]", "DW.MART.T"),
        ("class='snowflake' dbname='DW' schema='MART'", "[RAW].[S].[T]", "RAW.S.T"),
        ("class='bigquery' CATALOG='p-1' schema='d'", "[p-2.e].[t]", "p-2.e.t"),
        ("class='bigquery' project='p-1' schema='d'", "[t]", "p-1.d.t"),
        ("class='sqlserver' dbname='dw'", "[a]]b.c]", "dw.dbo.a]b.c"),
        ("class='mysql' dbname='dw'", "[t]", "dw.t"),
        ("class='oracle' schema='HR' service='x'", "[T]", "HR.T"),
        ("class='databricks' dbname='main' schema='default'", "[gold].[t]", "main.gold.t"),
        ("class='databricks' dbname='/sql/1.0/w'", "[gold].[t]", "gold.t"),
        (
            "class='databricks' _.fcp.C.true...dbname='a' _.fcp.C.false...dbname='b'",
            "[s].[t]",
            "a.s.t",
        ),
        ("class='excel-direct' filename='a.xlsx'", "[Sheet1$]", ""),
    ] {
        let relation = ORDERS.replace("[mart].[orders]", table);
        assert_eq!(import(&data_source(connection, &relation, "")).tables(), expected);
    }
}

#[test]
fn tables_are_found_in_every_layout_of_a_data_source() {
    let other = ORDERS.replace("orders", "returns").replace("'o'", "'r'");
    let both = |kind: &str| format!("<relation name='u' type='{kind}'>{ORDERS}{other}</relation>");
    let prefixed = both("collection").replace("<relation", "<_.fcp.Model.true...relation");
    let prefixed = prefixed.replace("</relation", "</_.fcp.Model.true...relation");
    let objects = format!(
        "<object-graph><objects><object><properties context=''>{other}</properties>\
         <properties context='extract'><relation table='[Extract].[r]' type='table'/></properties>\
         </object></objects></object-graph>"
    );
    let unfederated =
        format!("<datasource><connection {POSTGRES}>{}</connection></datasource>", both("join"));
    for files in [
        data_source(POSTGRES, &both("union"), ""),
        data_source(POSTGRES, &prefixed, ""),
        data_source(POSTGRES, ORDERS, &objects),
        data_source(POSTGRES, &both("join"), "<column name='[a]' user:undeclared='prefix'/>"),
        vec![file("Old.tds", unfederated)],
    ] {
        assert_eq!(import(&files).tables(), "dw.mart.orders dw.mart.returns", "{files:?}");
    }
}

#[test]
fn each_side_of_a_cross_database_join_keeps_its_connection() {
    let second =
        "<named-connection name='my'><connection class='mysql' dbname='crm'/></named-connection>";
    let join = format!(
        "<relation type='join'>{ORDERS}<relation connection='my' table='[leads]' type='table'/></relation>"
    );
    let files = data_source(POSTGRES, &join, "");
    let files = edited(files, "<named-connections>", &format!("<named-connections>{second}"));
    assert_eq!(import(&files).tables(), "crm.leads dw.mart.orders");
}

#[test]
fn initial_sql_sets_the_scene_for_the_tables_after_it() {
    for (script, sql, expected) in [
        ("set search_path to mart, public", "select * from orders", "dw.mart.orders"),
        ("set timezone to utc", "select * from orders", "dw.public.orders"),
        (
            "create temp table recent as select * from mart.orders",
            "select * from recent",
            "dw.mart.orders",
        ),
        ("call mart.prepare()", "select * from mart.orders", "dw.mart.orders ?"),
    ] {
        let connection = format!("{POSTGRES} one-time-sql='{script}'");
        assert_eq!(import(&custom_sql(&connection, sql)).tables(), expected, "{script}");
    }
    let connection =
        "class='sqlserver' dbname='dw' one-time-sql='select * into #recent from orders'";
    let relation = ORDERS.replace("[mart].[orders]", "[tempdb].[#recent]");
    assert_eq!(import(&data_source(connection, &relation, "")).tables(), "dw.dbo.orders");
}

#[test]
fn an_extract_says_how_it_is_refreshed() {
    let whole = Refresh::Extract { increment: None };
    let by_key = "<refresh increment-key='[ts]' incremental-updates='true'>";
    let range =
        |unit| format!("{by_key}<subrange-refresh period-type-v2='{unit}' range='2'/></refresh>");
    for (enabled, settings, expected) in [
        ("true", String::new(), whole.clone()),
        ("true", "<refresh increment-key='[ts]' incremental-updates='false'/>".into(), whole),
        ("true", format!("{by_key}</refresh>"), incremental("ts", None)),
        ("true", range("week"), incremental("ts", Some(14))),
        ("true", range("month"), incremental("ts", Some(56))),
        ("false", format!("{by_key}</refresh>"), Refresh::Live),
    ] {
        let extract = format!(
            "<extract enabled='{enabled}'><connection class='hyper'>{settings}</connection></extract>"
        );
        let graph = import(&data_source(POSTGRES, ORDERS, &extract));
        assert_eq!(graph.refresh("Shop"), Some(expected), "{extract}");
    }
    assert_eq!(import(&data_source(POSTGRES, ORDERS, "")).refresh("Shop"), Some(Refresh::Live));
}

fn reader_of_published_source() -> Files {
    let text = "<workbook><datasources><datasource caption='Our shop' name='sqlproxy.1'>\
        <connection class='sqlproxy' dbname='ShopData_17'>\
        <relation name='sqlproxy' table='[sqlproxy]' type='table'/></connection></datasource></datasources>\
        <worksheets><worksheet name='Sheet'><datasource name='sqlproxy.1'/></worksheet></worksheets></workbook>";
    vec![file("Board.twb", text)]
}

#[test]
fn a_published_source_is_tied_to_its_file_or_shown_as_unresolved() {
    let alone = import(&reader_of_published_source());
    assert_eq!(alone.tables(), "?");
    alone.only_problem(ProblemKind::UnresolvedLink, "ShopData_17");

    let source = data_source(POSTGRES, ORDERS, "<repository-location id='ShopData_17'/>");
    let both = import(&[reader_of_published_source(), source].concat());
    assert_eq!(both.tables(), "dw.mart.orders");
    let reached = ["Board", "Our shop (published)", "Sheet", "Shop"];
    assert_eq!(both.blast_radius("orders", Some("any")), reached);
}

#[test]
fn what_the_file_does_not_say_is_unresolved() {
    let procedure = "<relation name='p' stored-proc='[dbo].[report]' type='stored-proc'/>";
    for (files, words) in [
        (data_source(POSTGRES, procedure, ""), "dbo.report"),
        (data_source(POSTGRES, "", ""), "names no table"),
        (data_source("class='hyper' dbname='a.hyper'", ORDERS, ""), "extract file"),
        (data_source(POSTGRES, "<relation name='all' type='batch-union'/>", ""), "lists no tables"),
        (custom_sql(POSTGRES, "select from where from"), "could not be parsed"),
        (
            edited(
                workbook(),
                "dependencies datasource='federated",
                "dependencies datasource='lost",
            ),
            "lost.0a1b",
        ),
    ] {
        import(&files).only_problem(ProblemKind::UnresolvedLink, words);
    }
}

#[test]
fn a_virtual_connection_leads_to_the_table_in_its_label_or_is_a_gap() {
    let through = |label: &str| {
        let relation =
            format!("<relation connection='c' name='t' table='[7f1c].[{label}]' type='table'/>");
        import_with_dbt(
            &data_source("class='publishedConnection'", &relation, ""),
            &["dw.mart.orders"],
        )
    };
    assert_eq!(through("Sold (mart.orders)").parents("Shop"), ["orders"]);
    through("Sold").only_problem(ProblemKind::UnresolvedLink, "virtual connection");
}

#[test]
fn rawsql_reads_the_tables_of_its_own_query() {
    let with = |sql: &str| {
        let field = format!(
            "<column name='[x]'><calculation class='tableau' formula='RAWSQL_INT(\"{sql}\")'/></column>"
        );
        import(&data_source(POSTGRES, ORDERS, &field))
    };
    assert_eq!(with("(select max(id) from mart.rates)").parents("Shop"), ["orders", "rates"]);
    assert_eq!(with("length(selection)").0.problems(), []);
}

#[test]
fn a_wildcard_reads_each_table_that_it_covers() {
    let files = custom_sql("class='bigquery'", "select * from `p.logs.events_*`");
    let graph =
        import_with_dbt(&files, &["p.logs.events_2024", "p.logs.eventual", "p.other.events_2025"]);
    assert_eq!(graph.parents("Shop"), ["events_2024"]);
}
