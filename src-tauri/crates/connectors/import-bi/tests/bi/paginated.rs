//! Paginated reports.

use countersign_graph::{Fragment, Graph, ProblemKind};

use crate::support::{Imported, Workspace, dbt_with, file, import};

fn report(provider: &str, dataset: &str) -> (String, String) {
    file(
        "Statements.rdl",
        format!(
            r#"<Report xmlns="urn:report"><DataSources><DataSource Name="dw"><ConnectionProperties>
        <DataProvider>{provider}</DataProvider><ConnectString>Data Source=h;Initial Catalog=dw;Password=hunter22</ConnectString>
        </ConnectionProperties></DataSource></DataSources><DataSets><DataSet Name="Debts">{dataset}
        <Fields><Field Name="Owed"><DataField>owed</DataField></Field></Fields></DataSet></DataSets></Report>"#
        ),
    )
}

fn query(kind: &str, text: &str) -> String {
    format!(
        "<Query><DataSourceName>dw</DataSourceName><CommandType>{kind}</CommandType><CommandText>{text}</CommandText></Query>"
    )
}

#[test]
fn a_query_is_traced_by_column() {
    let graph = import(&[report(
        "SQLAZURE",
        &query("Text", "select owed from [bills] where day &gt; @Day"),
    )]);
    assert_eq!(graph.tables(), "dw.dbo.bills");
    assert_eq!(graph.inputs("Debts", "Owed"), ["bills.owed"]);
    assert_eq!(graph.blast_radius("bills", None), ["Debts", "Statements"]);
    assert!(!format!("{:?}", graph.asset("Debts")).contains("hunter22"));
}

#[test]
fn a_shared_dataset_is_found_by_its_name() {
    let user = report(
        "SQL",
        "<SharedDataSet><SharedDataSetReference>/Finance/Open bills</SharedDataSetReference></SharedDataSet>",
    );
    import(std::slice::from_ref(&user)).only_problem(ProblemKind::UnresolvedLink, "Open bills");
    let shared = format!(
        "<SharedDataSet><DataSet>{}</DataSet></SharedDataSet>",
        query("", "select * from mart.bills")
    );
    let graph = import(&[user, file("Open bills.rsd", shared)]);
    assert_eq!(graph.blast_radius("bills", None), ["Debts", "Open bills", "Statements"]);
}

#[test]
fn what_only_the_server_knows_is_unresolved() {
    for (provider, kind, text, words) in [
        ("SQL", "StoredProcedure", "dbo.open_bills", "calls dbo.open_bills"),
        ("SQL", "Text", "=\"select * from \" + Parameters!T.Value", "put together when it runs"),
        ("PBIDATASET", "Text", "EVALUATE Bills", "published dw"),
    ] {
        import(&[report(provider, &query(kind, text))])
            .only_problem(ProblemKind::UnresolvedLink, words);
    }
    assert_eq!(import(&[report("ENTERDATA", &query("Text", "select a from b"))]).tables(), "");
}

#[test]
fn a_report_reads_what_its_subreports_read() {
    let outer = file(
        "Pack.rdl",
        "<Report><Body><Subreport><ReportName>/Finance/Statements</ReportName></Subreport></Body></Report>",
    );
    import(std::slice::from_ref(&outer)).only_problem(ProblemKind::UnresolvedLink, "Statements");
    let graph = import(&[outer, report("SQL", &query("Text", "select owed from bills"))]);
    assert_eq!(graph.blast_radius("bills", Some("owed")), ["Debts", "Pack", "Statements"]);
}

#[test]
fn a_shared_data_source_says_where_the_tables_are() {
    let shared = |folder: &str, database: &str| {
        let settings = format!(
            "<Extension>SQL</Extension><ConnectString>Initial Catalog={database}</ConnectString>"
        );
        file(
            &format!("{folder}/DW.rds"),
            format!(
                "<RptDataSource><ConnectionProperties>{settings}</ConnectionProperties></RptDataSource>"
            ),
        )
    };
    let (reference, bills) = (
        "<DataSourceReference>/Sources/dw</DataSourceReference>",
        query("Text", "select * from bills"),
    );
    let own = format!(
        r#"<Report><DataSources><DataSource Name="dw">{reference}</DataSource></DataSources><DataSet Name="D">{bills}</DataSet></Report>"#
    );
    let dataset = format!(
        "<SharedDataSet><DataSet><Query>{reference}<CommandText>select * from dues</CommandText></Query></DataSet></SharedDataSet>"
    );
    let files =
        [file("a/R.rdl", own), file("b/S.rsd", dataset), shared("a", "erp"), shared("b", "crm")];
    assert_eq!(import(&files).tables(), "crm.dbo.dues erp.dbo.bills");
}

#[test]
fn a_connection_that_is_put_together_when_it_runs_names_no_database() {
    let (path, text) = report("SQL", &query("Text", "select * from mart.bills"));
    let text = text.replace(
        "Data Source=h;Initial Catalog=dw",
        r#"="Data Source=h;Initial Catalog=" + Parameters!Db.Value + ""#,
    );
    assert_eq!(import(&[(path, text)]).tables(), "mart.bills");
}

#[test]
fn a_namesake_in_a_product_that_dbt_does_not_build_in_is_not_tied() {
    for (provider, words) in
        [("ORACLE", "in Oracle"), ("TERADATA", "in Teradata"), ("DB2", "in Db2")]
    {
        let files = vec![report(provider, &query("Text", "select * from mart.bills"))];
        let mut fragments = Workspace::with(&files).fragments(".");
        fragments
            .push(Fragment { product: Some("Snowflake".to_owned()), ..dbt_with(&["mart.bills"]) });
        Imported(Graph::build(fragments, Vec::new()))
            .only_problem(ProblemKind::UnresolvedLink, words);
    }
}
