//! Paginated reports.

use countersign_graph::ProblemKind;

use crate::support::{file, import};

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
