//! Ties what BI files read to dbt's tables and to each other.

use countersign_base::Relation;
use countersign_graph::{
    Asset, AssetKind, Column, ColumnRead, DbtFacts, Fragment, Graph, Mention, Note, NoteBody, Read,
    Target, Tool, Tracing, projects,
};

use crate::fixture::{blast_radius, explanations, fragment, note, traced};

fn workbook_reading(target: Target) -> Fragment {
    let sheet = Asset {
        columns: vec![Column::named("Total")],
        tracing: Tracing::Full,
        ..Asset::new("sheet", AssetKind::Workbook, Tool::Tableau, "sheet")
    };
    let columns = vec![ColumnRead { from: "AMOUNT".into(), to: Some("Total".into()) }];
    let reads = vec![Read { columns, ..Read::of("sheet".into(), target) }];
    Fragment { reads, ..fragment([sheet]) }
}

fn reading(table: &str, notes: Vec<Note>) -> Graph {
    let in_raw = |name| Asset {
        relation: Some(Relation::new(["db", "raw", "orders"])),
        ..traced(name, "amount")
    };
    let dbt = fragment([traced("orders", "id amount"), in_raw("seed"), in_raw("source")]);
    let workbook = workbook_reading(Target::Table(Relation::new(table.split('.'))));
    Graph::build(vec![workbook, dbt], notes)
}

fn parents(graph: &Graph) -> Vec<&str> {
    graph.parents(&"sheet".into()).iter().map(|parent| parent.id.as_str()).collect()
}

#[test]
fn a_read_finds_the_dbt_table_and_its_column_in_any_case() {
    let graph = reading("MART.ORDERS", Vec::new());
    let found = blast_radius(&graph, "orders.amount");
    assert_eq!(explanations(&found), ["Column: orders.amount sheet.Total"]);
    assert_eq!((blast_radius(&graph, "orders.id").total, graph.problems().len()), (0, 0));
    assert_eq!(parents(&reading("raw.orders", Vec::new())), ["seed", "source"]);
}

#[test]
fn a_table_that_dbt_does_not_know_is_an_asset_of_its_own() {
    let graph = reading("crm.Leads", Vec::new());
    assert_eq!((parents(&graph), graph.problems().len()), (vec!["warehouse:table:crm.leads"], 0));
    assert_eq!(graph.resolve("leads").unwrap().columns, [Column::named("AMOUNT")]);
}

#[test]
fn a_doubtful_read_is_shown_until_a_note_fixes_it() {
    for table in ["orders", "prod.orders"] {
        let graph = reading(table, Vec::new());
        let problem = &graph.problems()[0];
        assert_eq!(problem.candidates, ["orders", "seed", "source"].map(Into::into));
        let unsure = blast_radius(&graph, "orders");
        assert_eq!((unsure.total, unsure.caveats.len()), (0, 1));

        let body =
            NoteBody::Reads { parent: "orders".into(), mends: Some(problem.message.clone()) };
        let fixed = reading(table, vec![note("sheet", body)]);
        assert_eq!(
            explanations(&blast_radius(&fixed, "orders.amount")),
            ["Column: orders.amount sheet.Total"]
        );
        assert_eq!(fixed.problems(), []);
    }
}

#[test]
fn a_published_source_must_be_defined_exactly_once() {
    let with_copies = |copies: usize| {
        let define =
            |n| Asset::new(format!("tds{n}"), AssetKind::DataSource, Tool::Tableau, "Sales");
        let mut fragments: Vec<_> = (0..copies).map(|n| fragment([define(n)])).collect();
        fragments.push(workbook_reading(Target::Published(vec!["sales".into()])));
        let graph = Graph::build(fragments, Vec::new());
        (parents(&graph).len(), graph.problems().first().map(|problem| problem.candidates.len()))
    };
    assert_eq!([0, 1, 2].map(with_copies), [(0, Some(0)), (1, None), (0, Some(2))]);
}

#[test]
fn an_answer_clears_only_the_link_that_it_is_for() {
    let with = |notes| {
        let mut workbook = workbook_reading(Target::Published(vec!["sales".into()]));
        workbook.reads.extend(workbook_reading(Target::Published(vec!["costs".into()])).reads);
        Graph::build(vec![workbook, fragment([traced("orders", "amount")])], notes)
    };
    let [first, second] = &with(Vec::new()).problems().to_vec()[..] else { panic!() };
    let answer = NoteBody::Reads { parent: "orders".into(), mends: Some(first.message.clone()) };
    assert_eq!(with(vec![note("sheet", answer)]).problems(), std::slice::from_ref(second));
}

#[test]
fn an_exposure_that_lists_its_columns_is_reached_only_through_them() {
    let reached = |listed: &str, column: &str| {
        let exposure = Asset {
            parents: vec!["orders".into()],
            dbt: Some(
                DbtFacts { read_columns: vec![listed.to_owned()], ..DbtFacts::default() }.into(),
            ),
            ..Asset::new("board", AssetKind::Exposure, Tool::Dbt, "board")
        };
        let graph =
            Graph::build(vec![fragment([traced("orders", "id amount"), exposure])], Vec::new());
        blast_radius(&graph, column).total == 1
    };
    assert!(reached("amount", "orders.amount") && reached("orders.AMOUNT", "orders.amount"));
    assert!(!reached("amount", "orders.id"));
    assert!(reached("a_typo", "orders.id"), "a list that is wrong rules nothing out");
}

#[test]
fn a_wildcard_that_a_model_names_is_a_caveat_on_what_it_covers() {
    let table = Relation::new(["db", "mart", "events_*"]);
    let mentions = vec![Mention { reader: Some("m".into()), table }];
    let project = Fragment { mentions, ..fragment(["events_1", "m"].map(|it| traced(it, ""))) };
    assert_eq!(blast_radius(&Graph::build(vec![project], Vec::new()), "events_1").caveats.len(), 1);
}

#[test]
fn a_doubtful_tie_between_projects_is_a_problem() {
    let project = |name: &str, kind, product: &str| {
        let dbt = Some(Box::new(DbtFacts { project: name.to_owned(), ..DbtFacts::default() }));
        let table = Asset { id: name.into(), kind, dbt, ..traced("orders", "") };
        Fragment { product: Some(product.to_owned()), ..fragment([table]) }
    };
    for (kind, product, caveats) in [
        (AssetKind::Source, "Snowflake", 0),
        (AssetKind::Source, "BigQuery", 1),
        (AssetKind::Model, "Snowflake", 1),
    ] {
        let mut both =
            vec![project("a", AssetKind::Model, "Snowflake"), project("b", kind, product)];
        projects::join(&mut both);
        assert_eq!(blast_radius(&Graph::build(both, Vec::new()), "a").caveats.len(), caveats);
    }
}
