//! What notes add to the graph, whatever is imported under them.

use countersign_base::Code;
use countersign_graph::{Graph, Note, NoteBody, ProblemKind};
use jiff::civil::time;

use crate::fixture::{blast_radius, explanations, fragment, names, note, traced};

const APP: &str = "note:dashboard:https://example.com/app";

fn link(url: &str) -> NoteBody {
    NoteBody::Link { name: "Pricing app".into(), url: url.into() }
}

fn notes() -> Vec<Note> {
    vec![
        note("orders", NoteBody::Owner { name: "Sales".into() }),
        // Older than the link, as after that was removed and recorded again.
        note(APP, NoteBody::Owner { name: "Pricing".into() }),
        note("orders", link("https://example.com/app")),
        note("orders", NoteBody::Text { text: "Closes on the third.".into() }),
        note("export", NoteBody::Reads { parent: "orders".into(), mends: None }),
    ]
}

fn with_orders(name: &str) -> Graph {
    let assets = [traced("raw", "id"), traced(name, "id=raw.id"), traced("export", "n")];
    Graph::build(vec![fragment(assets)], notes())
}

#[test]
fn structured_notes_count_in_the_blast_radius() {
    let graph = with_orders("orders");
    assert_eq!(graph.problems(), []);
    for start in ["raw", "raw.id"] {
        let found = blast_radius(&graph, start);
        assert_eq!(names(&found), ["orders", "export", "Pricing app"]);
        assert_eq!((found.consumers, found.owners), (1, vec!["Pricing".into(), "Sales".into()]));
    }
    let by_column = explanations(&blast_radius(&graph, "raw.id"));
    assert_eq!(by_column[1], "Untraced: raw.id orders.id export");
}

#[test]
fn a_note_whose_asset_left_is_a_problem_until_it_returns() {
    let renamed = with_orders("sales");
    assert_eq!(names(&blast_radius(&renamed, "raw")), ["sales"]);
    assert_eq!(renamed.problems().len(), 4);
    assert!(renamed.problems().iter().all(|it| it.kind == ProblemKind::UnresolvedLink));
    assert_eq!(renamed.notes(&"orders".into()).count(), 3);

    let kept = ["orders", APP, "export"].into_iter().flat_map(|id| renamed.notes(&id.into()));
    let assets = [traced("orders", "id added"), traced("export", "n")];
    let rebuilt = Graph::build(vec![fragment(assets)], kept.cloned().collect());
    assert_eq!(names(&blast_radius(&rebuilt, "orders")), ["export", "Pricing app"]);
    assert_eq!(rebuilt.problems(), []);
}

#[test]
fn two_links_to_one_address_are_one_consumer() {
    let notes = ["a", "b"].map(|asset| note(asset, link("https://example.com/app")));
    let graph = Graph::build(vec![fragment([traced("a", ""), traced("b", "")])], notes.into());
    assert_eq!((graph.asset_count(), graph.parents(&APP.into()).len()), (3, 2));
}

#[test]
fn a_note_that_cannot_be_acted_on_is_refused() {
    let schedule = |times, weekdays, timezone: &str| NoteBody::Schedule {
        times,
        weekdays,
        timezone: timezone.into(),
    };
    let six = || vec![time(6, 0, 0, 0)];
    for body in [
        NoteBody::Text { text: " \n".into() },
        NoteBody::Owner { name: "x".repeat(10_001) },
        link("file:///report.html"),
        link("https://ada:secret@example.com/"),
        NoteBody::RefreshWindow { days: 0 },
        schedule(Vec::new(), Vec::new(), "UTC"),
        schedule(six(), vec![0], "UTC"),
        schedule(six(), Vec::new(), "Mars/Olympus"),
    ] {
        assert_eq!(body.validate().unwrap_err().code, Code::BadInput, "{body:?}");
    }
    let weekly = schedule(six(), vec![5, 1], "UTC");
    assert!(weekly.validate().is_ok());
    assert_eq!(weekly.describe(), "Refreshes on Mon and Fri at 06:00 UTC");
}
