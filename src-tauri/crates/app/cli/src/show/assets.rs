use std::collections::HashMap;

use countersign_api::{AssetPage, GraphDump, Neighbours, SyncReport};
use countersign_base::words;
use countersign_graph::{Hit, Note, PathStep, Problem, Reach, Reason, Refresh, SearchResults};

use super::{Show, lines_or, section, table, when, word};

const PROBLEMS_AFTER_SYNC: usize = 10;

fn problem(problem: &Problem) -> String {
    format!(
        "{}{}\n  {}",
        problem.path.iter().map(|path| format!("{path}: ")).collect::<String>(),
        problem.message,
        problem.hint
    )
}

impl Show for Vec<Problem> {
    fn show(&self) -> String {
        lines_or(self.iter().map(problem).collect(), "Everything was read and linked.")
    }
}

impl Show for SyncReport {
    fn show(&self) -> String {
        let news = if self.changed { "" } else { "Nothing has changed. " };
        let heading = match self.problems.len() {
            ..=PROBLEMS_AFTER_SYNC => "Problems".to_owned(),
            all => format!("Problems (`countersign problems` lists all {all})"),
        };
        let skipped = section(
            "Skipped",
            self.skipped.iter().map(|it| format!("{}: {}", it.reason, words::list(&it.paths))),
        );
        let problems =
            section(&heading, self.problems.iter().take(PROBLEMS_AFTER_SYNC).map(problem));
        format!(
            "{news}The graph has {} and {}.\n{problems}{skipped}",
            words::count(self.assets, "asset"),
            words::count(self.edges, "edge")
        )
    }

    fn exit(&self) -> crate::reply::Exit {
        super::findings_if(
            self.problems.iter().any(|it| it.kind == countersign_graph::ProblemKind::Unreadable),
        )
    }
}

impl Show for GraphDump {
    fn show(&self) -> String {
        let names: HashMap<_, _> =
            self.assets.iter().map(|asset| (&asset.id, asset.name.as_str())).collect();
        let mut parents: HashMap<_, Vec<&str>> = HashMap::new();
        self.edges
            .iter()
            .for_each(|edge| parents.entry(&edge.to).or_default().extend(names.get(&edge.from)));
        let reads = |id| {
            parents
                .get(id)
                .map_or(String::new(), |parents| format!("reads {}", words::list(parents)))
        };
        let rows = table(
            self.assets
                .iter()
                .map(|asset| [word(asset.kind), asset.name.clone(), reads(&asset.id)]),
        );
        format!(
            "{}\n{}",
            lines_or(rows, "The graph is empty."),
            section("Problems", self.problems.iter().map(problem))
        )
    }
}

impl Show for SearchResults {
    fn show(&self) -> String {
        let rows = self.hits.iter().map(|hit| {
            let column: String = hit.column.iter().map(|column| format!(".{column}")).collect();
            [word(hit.asset.kind), format!("{}{column}", hit.asset.name), hit.asset.id.to_string()]
        });
        let mut lines = table(rows);
        lines.extend(
            (self.total > self.hits.len())
                .then(|| format!("and {} more", self.total - self.hits.len())),
        );
        lines_or(lines, "Nothing matches.")
    }
}

impl Show for Reach {
    fn show(&self) -> String {
        let names: HashMap<_, _> =
            self.assets.iter().map(|hit| (&hit.asset.id, hit.asset.name.as_str())).collect();
        let step = |step: &PathStep| {
            let name = names.get(&step.asset).copied().unwrap_or(step.asset.as_str());
            step.column.as_ref().map_or(name.to_owned(), |column| format!("{name}.{column}"))
        };
        let row = |hit: &Hit| {
            let through: Vec<_> =
                hit.path.iter().skip(1).take(hit.path.len().saturating_sub(2)).map(step).collect();
            let mut how = Vec::new();
            how.extend((!hit.columns.is_empty()).then(|| words::list(&hit.columns)));
            how.extend((hit.reason == Reason::Unused).then(|| "named in its code".to_owned()));
            how.extend((hit.reason == Reason::Indirect).then(|| "by a join or filter".to_owned()));
            how.extend((hit.reason == Reason::Untraced).then(|| "not traced by column".to_owned()));
            how.extend((!through.is_empty()).then(|| format!("through {}", through.join(" > "))));
            let owners = &hit.asset.owners;
            how.extend((!owners.is_empty()).then(|| format!("owned by {}", words::list(owners))));
            [word(hit.asset.kind), hit.asset.name.clone(), how.join("; ")]
        };
        let mut lines = table(self.assets.iter().map(row));
        lines.push(format!(
            "{} in all, {} of them outside the warehouse.",
            words::count(self.total, "asset"),
            self.consumers
        ));
        lines.extend(
            (!self.owners.is_empty()).then(|| format!("Owners: {}.", words::list(&self.owners))),
        );
        lines.extend(self.caveats.clone());
        lines.join("\n")
    }
}

impl Show for Note {
    fn show(&self) -> String {
        format!("{} ({}, {}, {})", self.body.describe(), self.author, when(self.at), self.id)
    }
}

impl Show for AssetPage {
    fn show(&self) -> String {
        let asset = &self.asset;
        let trust = self
            .trust
            .value
            .map_or("Trust: cannot tell".to_owned(), |score| format!("Trust: {score} of 100"));
        let side = |side: &Neighbours| {
            (side.total > 0).then(|| {
                format!(
                    "{} ({} at any depth)",
                    words::list(side.nodes.iter().map(|node| &node.asset.name)),
                    side.reach
                )
            })
        };
        let facts = [
            ("Id", Some(asset.id.to_string())),
            ("Table", asset.relation.as_ref().map(ToString::to_string)),
            ("File", asset.path.clone()),
            ("Address", asset.url.clone()),
            ("Owners", (!asset.owners.is_empty()).then(|| words::list(&asset.owners))),
            ("Refresh", asset.refresh.as_ref().map(Refresh::describe)),
        ];
        let facts = facts.into_iter().filter_map(|(label, fact)| Some([label.to_owned(), fact?]));
        let title = format!("{} ({}): {}", asset.name, word(asset.kind), word(self.health));
        [
            section(&title, table(facts)).trim_start().to_owned(),
            section("Description", Some(&asset.description).filter(|text| !text.is_empty())),
            section(
                &trust,
                table(self.trust.parts.iter().map(|part| {
                    [
                        part.label.clone(),
                        format!("{}/{}", part.earned, part.possible),
                        part.reason.clone(),
                    ]
                })),
            ),
            section(
                "Columns",
                table(asset.columns.iter().map(|c| {
                    [c.name.clone(), c.data_type.clone().unwrap_or_default(), c.description.clone()]
                })),
            ),
            section("Reads", side(&self.upstream)),
            section("Read by", side(&self.downstream)),
            section(
                "Checks",
                table(self.checks.iter().map(|check| [word(check.status), check.summary.clone()])),
            ),
            section("Alarms", (!self.records.is_empty()).then(|| self.records.show())),
            section("Incidents", (!self.incidents.is_empty()).then(|| self.incidents.show())),
            section("Notes", self.notes.iter().map(Note::show)),
            section("Problems", self.problems.iter().map(problem)),
        ]
        .concat()
    }
}
