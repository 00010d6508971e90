//! What could not be read or traced, and so may hide a part of the answer.

use countersign_base::words;

use crate::{Asset, AssetId, Direction, Graph, Problem, ProblemKind};

impl Graph {
    /// The problems that may hide something next to the assets for which `is_reached` holds.
    pub fn gaps(
        &self,
        direction: Direction,
        is_reached: impl Fn(&AssetId) -> bool,
    ) -> Vec<&Problem> {
        let may_hide = |problem: &&Problem| match (problem.kind, &problem.asset, direction) {
            (ProblemKind::Unreadable, ..) => true,
            (ProblemKind::UnresolvedLink, None, Direction::Upstream) => {
                problem.candidates.is_empty()
            }
            (ProblemKind::UnresolvedLink, Some(reader), Direction::Upstream) => is_reached(reader),
            (ProblemKind::UnresolvedLink, _, Direction::Downstream) => {
                problem.candidates.is_empty() || problem.candidates.iter().any(&is_reached)
            }
            (ProblemKind::UntracedColumns | ProblemKind::NotCompiled, ..) => false,
        };
        self.problems().iter().filter(may_hide).collect()
    }

    /// Each dbt model that names a table without `ref()` or `source()`, with that table.
    pub fn unreferenced_reads(&self) -> impl Iterator<Item = (&Asset, &Asset)> {
        let links = self.problems().iter().filter(|it| it.kind == ProblemKind::UnresolvedLink);
        let links = links.filter_map(|it| Some((self.get(it.asset.as_ref()?)?, &it.candidates)));
        links.filter(|(reader, _)| reader.dbt.is_some()).flat_map(move |(reader, tables)| {
            tables.iter().filter_map(move |id| Some((reader, self.get(id)?)))
        })
    }
}

/// How many there are, and where. `None` when there are none.
pub fn gaps_in_words(graph: &Graph, gaps: &[&Problem]) -> Option<String> {
    let mut places = Vec::from_iter(gaps.iter().map(|gap| {
        let asset = gap.asset.as_ref().map(|id| graph.name(id));
        asset.or(gap.path.as_deref()).unwrap_or("an unknown place")
    }));
    places.sort_unstable();
    places.dedup();
    (!gaps.is_empty()).then(|| {
        let count = words::count(gaps.len(), "gap");
        format!(
            "the graph has {count} where a file or a link could not be read, at {}",
            words::list(places)
        )
    })
}
