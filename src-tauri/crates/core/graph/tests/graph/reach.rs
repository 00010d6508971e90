//! Lineage and blast radius, by table and by column.

use countersign_base::{Code, Error, Relation};
use countersign_graph::{
    Asset, AssetKind, Bounds,
    Direction::{Downstream, Upstream},
    Graph, Problem, Tracing,
};

use crate::fixture::{
    blast_radius, dashboard, explanations, fragment, graph, model, names, reach, traced,
};

fn shop() -> Vec<Asset> {
    let owned = |owner: &str, asset| Asset { owners: vec![owner.into()], ..asset };
    vec![
        owned("Platform", traced("raw", "id amount rate ts unused")),
        owned("Sales", traced("orders", "id=raw.id total<raw.amount,raw.rate |raw.ts")),
        owned("Finance", traced("revenue", "net<orders.total gross<orders.total")),
        owned("Finance", traced("ids", "id=orders.id")),
    ]
}

#[test]
fn a_table_reaches_everything_below_it_by_the_shortest_path() {
    let graph = graph(shop().into_iter().chain([dashboard("board", &["revenue", "raw"])]));
    let found = blast_radius(&graph, "raw");
    assert_eq!(
        explanations(&found),
        [
            "Table: raw orders",
            "Table: raw board",
            "Table: raw orders revenue",
            "Table: raw orders ids"
        ]
    );
    assert_eq!((found.total, found.consumers, found.caveats.len()), (4, 1, 0));
    assert_eq!(found.owners, ["Finance", "Sales"]);
    assert_eq!(names(&reach(&graph, "ids", Upstream)), ["orders", "raw"]);
}

#[test]
fn a_column_reaches_only_what_it_feeds() {
    let graph = graph(shop());
    let found = blast_radius(&graph, "raw.rate");
    assert_eq!(
        explanations(&found),
        ["Column: raw.rate orders.total", "Column: raw.rate orders.total revenue.net"]
    );
    assert_eq!(found.assets[1].columns, ["net", "gross"]);
    assert_eq!(blast_radius(&graph, "raw.unused").total, 0);
}

#[test]
fn a_filter_input_reaches_every_column() {
    let graph = graph(shop());
    let found = blast_radius(&graph, "raw.ts");
    assert_eq!(
        explanations(&found),
        ["Indirect: raw.ts orders", "Table: raw.ts orders revenue", "Table: raw.ts orders ids"]
    );
    assert!(found.assets.iter().all(|hit| hit.columns.is_empty()));
    let sources = reach(&graph, "revenue.net", Upstream);
    assert_eq!(sources.assets[1].columns, ["amount", "rate", "ts"]);
    assert_eq!(explanations(&sources)[1], "Column: revenue.net orders.total raw.amount");
}

#[test]
fn an_untraced_column_widens_to_the_table_and_says_where() {
    let gaps = [
        traced("gap", "id=raw.id odd?"),
        Asset { tracing: Tracing::Partial, ..traced("gap", "odd=raw.id") },
        Asset { tracing: Tracing::None, ..model("gap", &["raw"]) },
    ];
    for gap in gaps {
        let graph = graph([traced("raw", "id amount"), gap, traced("below", "x=gap.odd")]);
        let (down, up) = (blast_radius(&graph, "raw.amount"), reach(&graph, "below.x", Upstream));
        assert_eq!(
            explanations(&down),
            ["Untraced: raw.amount gap", "Table: raw.amount gap below"]
        );
        assert_eq!(explanations(&up)[1], "Untraced: below.x gap.odd raw");
        for found in [down, up] {
            assert!(found.caveats[0].contains("traced at gap,"), "{:?}", found.caveats);
        }
    }
}

#[test]
fn older_lineage_is_followed_and_named() {
    let kept = Asset { tracing: Tracing::Older, ..traced("kept", "id=raw.id") };
    let graph = graph([traced("raw", "id amount"), kept]);
    assert_eq!(explanations(&blast_radius(&graph, "raw.id")), ["Column: raw.id kept.id"]);
    for (start, direction) in
        [("raw.id", Downstream), ("raw.amount", Downstream), ("kept.id", Upstream)]
    {
        let caveats = reach(&graph, start, direction).caveats;
        assert!(caveats[0].contains("of kept is from an earlier import"), "{start}");
    }
    assert!(blast_radius(&graph, "raw").caveats.is_empty());
}

#[test]
fn columns_that_differ_in_case_reach_different_things() {
    let graph = graph([
        traced("t", "netSales NETSALES ZIP"),
        traced("quoted", "x=t.netSales"),
        traced("bare", "x=t.NETSALES y=t.zip"),
    ]);
    assert_eq!(names(&blast_radius(&graph, "t.netSales")), ["quoted"]);
    assert_eq!(names(&blast_radius(&graph, "t.NETSALES")), ["bare"]);
    assert_eq!(blast_radius(&graph, "t.ZIP").assets[0].columns, ["y"]);
}

#[test]
fn a_spelling_that_fits_two_columns_reads_both() {
    let graph = graph([traced("t", "netSales NETSALES"), traced("vague", "x=t.netsales")]);
    for start in ["t.netSales", "t.NETSALES"] {
        assert_eq!(names(&blast_radius(&graph, start)), ["vague"], "{start}");
    }
}

#[test]
fn a_dropped_column_reaches_what_still_reads_it() {
    let graph = graph([
        traced("raw", "id"),
        traced("orders", "id=raw.id total=raw.AMOUNT"),
        traced("large", "id=raw.id |raw.amount"),
        traced("revenue", "net<orders.total"),
    ]);
    assert_eq!(
        explanations(&blast_radius(&graph, "raw.amount")),
        [
            "Column: raw.amount orders.total",
            "Indirect: raw.amount large",
            "Column: raw.amount orders.total revenue.net"
        ]
    );
}

#[test]
fn a_name_that_two_columns_share_is_listed_once() {
    let graph = graph([
        traced("raw", "a b"),
        traced("twice", "x=raw.a x<raw.a,raw.b"),
        traced("below", "y=twice.x"),
    ]);
    for start in ["raw.a", "raw.b"] {
        let found = blast_radius(&graph, start);
        assert_eq!(names(&found), ["twice", "below"], "{start}");
        assert_eq!(found.assets[0].columns, ["x"], "{start}");
    }
}

#[test]
fn a_depth_says_whether_more_lies_beyond() {
    let graph = graph(shop());
    let within = |depth| {
        let bounds = Bounds { depth: Some(depth), listed: None };
        let found = graph.reach(&[(&"raw".into(), None)], Downstream, bounds);
        (found.total, found.caveats.len())
    };
    assert_eq!([0, 1, 2, 3].map(within), [(0, 1), (1, 1), (3, 0), (3, 0)]);
}

#[test]
fn an_unreadable_file_is_a_caveat() {
    let mut files = fragment(shop());
    let error = Error::new(Code::Unreadable, "It is damaged.", "Export it again.");
    files.problems.push(Problem::unreadable("sales.twb", error));
    let found = blast_radius(&Graph::build(vec![files], Vec::new()), "raw");
    assert!(found.caveats[0].contains("1 gap"));
}

#[test]
fn a_hub_of_300_children_is_covered_however_few_are_listed() {
    let mut assets = vec![traced("hub", "id")];
    for n in 0..300 {
        assets.push(traced(&format!("child{n}"), "id=hub.id"));
        assets.extend((0..3).map(|m| traced(&format!("leaf{n}_{m}"), &format!("id=child{n}.id"))));
    }
    assets.push(Asset { owners: vec!["Board".into()], ..dashboard("last", &["leaf299_2"]) });
    let graph = graph(assets);
    for column in [None, Some("id")] {
        let walk = |depth, listed| {
            graph.reach(&[(&"hub".into(), column)], Downstream, Bounds { depth, listed })
        };
        let at_depth = |depth| walk(None, None).assets.iter().filter(|h| h.depth == depth).count();
        assert_eq!([1, 2, 3].map(at_depth), [300, 900, 1]);
        assert_eq!(walk(Some(1), None).total, 300);
        let cut = walk(None, Some(3));
        assert_eq!(names(&cut), ["child0", "child1", "last"]);
        assert_eq!((cut.total, cut.consumers, cut.owners), (1201, 1, vec!["Board".into()]));
    }
}

#[test]
fn a_source_on_a_table_that_dbt_builds_carries_the_walk_on() {
    let built = traced("orders", "id total");
    let source = Asset {
        kind: AssetKind::Source,
        relation: built.relation.clone(),
        ..traced("declared", "id total")
    };
    let graph = graph([
        built,
        source,
        traced("ids", "id=declared.id"),
        traced("sums", "sum<declared.total"),
    ]);
    assert_eq!(names(&blast_radius(&graph, "orders")), ["declared", "ids", "sums"]);
    assert_eq!(names(&blast_radius(&graph, "orders.total")), ["declared", "sums"]);
    assert_eq!(names(&reach(&graph, "ids", Upstream)), ["declared", "orders"]);
}

#[test]
fn a_source_on_a_seed_is_the_same_table() {
    let seed = Asset { kind: AssetKind::Seed, ..model("rates", &[]) };
    let source = Asset {
        kind: AssetKind::Source,
        relation: seed.relation.clone(),
        ..model("declared", &[])
    };
    let graph = graph([seed, source, model("euros", &["declared"])]);
    assert_eq!(names(&blast_radius(&graph, "rates")), ["declared", "euros"]);
    assert_eq!(blast_radius(&graph, "declared").caveats, [""; 0]);
}

fn source(name: &str, table: &str) -> Asset {
    let relation = Some(Relation::new(["db", "mart", table]));
    Asset { kind: AssetKind::Source, relation, ..model(name, &[]) }
}

#[test]
fn two_sources_on_one_table_reach_each_others_readers() {
    let graph = graph([source("one", "pay"), source("other", "pay"), model("kpi", &["other"])]);
    assert_eq!(names(&blast_radius(&graph, "one")), ["other", "kpi"]);
    assert_eq!(names(&reach(&graph, "kpi", Upstream)), ["other"]);
}

#[test]
fn a_source_with_a_wildcard_is_each_table_that_it_covers() {
    let tables = ["events_1", "events_2", "eventual"].map(|name| model(name, &[]));
    let graph = graph(tables.into_iter().chain([source("all", "events_*"), model("m", &["all"])]));
    assert_eq!(names(&blast_radius(&graph, "events_1")), ["all", "m"]);
    assert_eq!(names(&blast_radius(&graph, "eventual")), [""; 0]);
    assert_eq!(names(&reach(&graph, "m", Upstream)), ["all", "events_1", "events_2"]);
}
