//! Columns whose values pass through a model unchanged.

use countersign_graph::{Asset, Graph};

use crate::fixture::{graph, traced};

fn ephemeral(name: &str, lineage: &str) -> Asset {
    Asset { relation: None, ..traced(name, lineage) }
}

fn origin(graph: &Graph, column: &str) -> Option<String> {
    let (table, names) = graph.stored_origin(graph.get(&"m".into())?, &[column.into()])?;
    Some(format!("{}.{}", table.name, names.join(",")))
}

#[test]
fn a_copy_is_found_under_its_new_name() {
    let asset = traced("m", "key=t.id twice<t.amount quoted=t.netSales bare=t.NETSALES");
    let copy = |column: &str| asset.copies_of(&"t".into(), &[column.into()]).map(|it| it.concat());
    let found = ["ID", "amount", "netSales", "NETSALES"].map(copy);
    assert_eq!(
        found.each_ref().map(Option::as_deref),
        [Some("key"), None, Some("quoted"), Some("bare")]
    );
}

#[test]
fn an_origin_lies_behind_ephemeral_models() {
    let graph = graph([
        traced("t", "id"),
        traced("u", "id"),
        ephemeral("left", "k=t.id"),
        ephemeral("right", "k=t.id"),
        ephemeral("loop", "k=loop2.k"),
        ephemeral("loop2", "k=loop.k"),
        traced("m", "one=left.k same=left.k,right.k two=left.k,u.id sum<t.id none=loop.k"),
    ]);
    for column in ["one", "same"] {
        assert_eq!(origin(&graph, column).as_deref(), Some("t.id"), "{column}");
    }
    for column in ["two", "sum", "none"] {
        assert_eq!(origin(&graph, column), None, "{column}");
    }
}
