//! What an owner should know before signing a grant.

use countersign_base::{Code, Error, Relation};
use countersign_graph::{Asset, Graph, ProblemKind};
use countersign_sql::Dialect;

use super::{Gate, Grant, Holdings, Object, Privilege, is_inside, listed};

impl Gate<'_> {
    pub(super) fn cautions(
        &self,
        grant: &Grant,
        own: &[Privilege],
        holdings: &Holdings,
    ) -> Vec<String> {
        let (role, dialect) = (&grant.role, self.warehouse.dialect());
        let readable = own
            .iter()
            .map(|it| &it.name)
            .filter(|name| grant.tables.contains(name) && holdings.sources.is_direct(name));
        let views = grant
            .privileges
            .iter()
            .filter(|it| it.on == Object::View && dialect == Dialect::BigQuery);
        [
            said(listed(readable), &|it| {
                format!("{role} has its own grant on {it}, which stays after the expiry.")
            }),
            said(listed(views.map(|it| &it.name)), &|it| {
                format!("Only an authorised view can be read without its tables. Check {it}.")
            }),
            (dialect == Dialect::DuckDb).then(|| {
                "DuckDB has no roles. The grant is a schema of views for the reader's connection, \
                 and keeps out nobody who can open the file."
                    .to_owned()
            }),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

fn said(items: String, say: &dyn Fn(String) -> String) -> Option<String> {
    (!items.is_empty()).then(|| say(items))
}

/// The role's older grants that leave for a schema or a database brings to life.
pub(super) fn woken(grant: &Grant, holdings: &Holdings) -> Vec<String> {
    let is_opened = |table: &&Relation| {
        grant.privileges.iter().any(|it| !it.is_a_table() && is_inside(table, &it.name))
    };
    let (role, [read, written]) = (&grant.role, holdings.dormant());
    let read = read.into_iter().filter(is_opened).filter(|it| grant.read_before.contains(it));
    let sentences = [
        said(listed(read), &|it| {
            format!("It also opens {it}, on which {role} has a grant that it cannot use today.")
        }),
        said(listed(written.into_iter().filter(is_opened)), &|it| {
            format!("It also lets {role} write {it}, by a grant that it cannot use today.")
        }),
    ];
    sentences.into_iter().flatten().collect()
}

/// Why a dashboard may read more tables than are known.
pub(super) fn gaps(graph: &Graph, wanted: &[&Asset]) -> Vec<String> {
    let mut under = graph.with_ancestors(wanted.iter().map(|asset| &asset.id));
    under.retain(|asset| asset.is_consumer());
    let gaps = graph.problems().iter().filter(|problem| {
        matches!(problem.kind, ProblemKind::Unreadable | ProblemKind::UnresolvedLink)
            && under.iter().any(|asset| problem.asset.as_ref() == Some(&asset.id))
    });
    gaps.map(|problem| format!("It may need more tables. {}", problem.message)).collect()
}

pub(super) fn nothing_to_grant(grant: &Grant, holdings: &Holdings, loans: &[&Grant]) -> Error {
    let (role, tables) = (&grant.role, grant.table_names());
    let how = grant
        .tables
        .iter()
        .find_map(|it| holdings.sources.in_words(it, loans))
        .unwrap_or("with no expiry".to_owned());
    match holdings.obstacles.first() {
        Some(obstacle) => Error::new(
            Code::WrongState,
            format!(
                "{role} has leave to read {} already, but {}.",
                obstacle.table.table(),
                obstacle.cause
            ),
            "Ask for the table that it lacks too, or have the owner clear the way.",
        ),
        None => Error::new(
            Code::WrongState,
            format!("{role} can read {tables} already, {how}."),
            "There is nothing to grant.",
        ),
    }
}

/// What would keep the role out even with the grant.
pub(super) fn refusals(grant: &Grant, holdings: &Holdings) -> Vec<String> {
    let is_given = |table: &Relation| grant.tables.contains(table);
    let standing = holdings.obstacles.iter().filter(|it| !it.needs.as_ref().is_some_and(is_given));
    let cautions = standing.map(|it| {
        let (role, table) = (&grant.role, it.table.table());
        format!("This grant alone will not let {role} read {table}, because {}.", it.cause)
    });
    cautions.collect()
}

/// What the role reads by way of its groups.
pub(super) fn inherited(grant: &Grant, holdings: &Holdings, loans: &[&Grant]) -> Vec<String> {
    let sentence = |table: &Relation| {
        let how = holdings.sources.in_words(table, loans)?;
        let is_given = grant.privileges.iter().any(|it| it.name == *table);
        let effect = if is_given {
            "This grant is its own, and does not end with that."
        } else {
            "This grant's expiry does not end that."
        };
        let verb = if holdings.reads(table) { "reads" } else { "has leave to read" };
        Some(format!("{} {verb} {} today {how}. {effect}", grant.role, table.table()))
    };
    grant.tables.iter().filter_map(sentence).collect()
}
