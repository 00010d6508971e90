use countersign_api::{Checkup, DemoReport, FilePath, Fitness, Folder, Nothing, Restored, Status};
use countersign_base::words;

use super::{Show, findings_if, section, table, team, when, word};
use crate::reply::Exit;

impl Show for Nothing {
    fn show(&self) -> String {
        "Done.".to_owned()
    }
}

impl Show for Folder {
    fn show(&self) -> String {
        self.path.clone()
    }
}

impl Show for FilePath {
    fn show(&self) -> String {
        self.path.clone()
    }
}

impl Show for Restored {
    fn show(&self) -> String {
        let rewound = self.was_rewound.then(|| {
            "The backup lacks later entries, so unused approvals and levels above L2 lapse, and automation is paused. \
             Run `countersign store accept` on the other \
             machines, then `countersign resume`."
                .to_owned()
        });
        let replaced = self.replaced.iter().map(|path| format!("What it replaced is in {path}."));
        let restored = format!("Restored a ledger of {}.", words::count(self.entries, "event"));
        [restored].into_iter().chain(replaced).chain(rewound).collect::<Vec<_>>().join("\n")
    }
}

impl Show for Status {
    fn show(&self) -> String {
        let Some(workspace) = &self.workspace else {
            return "There is no workspace here. Run `countersign setup` in your dbt project, or `countersign demo DIR`.".to_owned();
        };
        let or_none = |text: String| if text.is_empty() { "none".to_owned() } else { text };
        let facts = [
            ("Workspace", workspace.path.clone() + if workspace.is_demo { " (demo)" } else { "" }),
            (
                "Store",
                workspace.store.place.clone()
                    + if workspace.is_reviewer { " (this machine only reviews)" } else { "" },
            ),
            ("dbt project", workspace.dbt_project.clone().unwrap_or_default()),
            ("Warehouse", workspace.warehouse.clone().unwrap_or_default()),
            ("BI files", words::list(&workspace.bi)),
            (
                "Graph",
                format!(
                    "{}, {}",
                    words::count(workspace.assets, "asset"),
                    words::count(workspace.problems, "problem")
                ),
            ),
            ("Failing connections", words::list(&workspace.failing_connections)),
            ("Open incidents", workspace.open_incidents.to_string()),
            ("Owners", words::list(workspace.owners.iter().map(|owner| &owner.name))),
            (
                "Your key",
                workspace.me.iter().map(|me| format!("{}, {}", me.name, me.public_key)).collect(),
            ),
            (
                "Last conductor",
                workspace
                    .watch
                    .heartbeat
                    .iter()
                    .map(|beat| format!("{}, at {}", beat.machine, when(beat.at)))
                    .collect(),
            ),
        ];
        let problem = workspace.ledger_problem.iter();
        let warnings = problem.map(|error| format!("{} {}", error.message, error.hint));
        table(facts.map(|(label, fact)| [label.to_owned(), or_none(fact)])).join("\n")
            + "\n"
            + &section("Note", warnings.chain(workspace.stop.iter().map(team::stop)))
    }
}

impl Show for Vec<Checkup> {
    fn show(&self) -> String {
        let rows = self.iter().flat_map(|it| {
            let hint = it.hint.clone().map(|hint| [String::new(), String::new(), hint]);
            [[word(it.fitness), it.subject.clone(), it.detail.clone()]].into_iter().chain(hint)
        });
        table(rows).join("\n")
    }

    fn exit(&self) -> Exit {
        findings_if(self.iter().any(|it| it.fitness == Fitness::Broken))
    }
}

impl Show for DemoReport {
    fn show(&self) -> String {
        let next = match self.receipts.first() {
            Some(receipt) => format!("Check one with `countersign verify {receipt}`."),
            None => format!(
                "Go on with `countersign -C {0} inbox`, or `countersign-app {0}`.",
                self.path
            ),
        };
        format!(
            "The demo is in {}.\n{}{}\n{next}",
            self.path,
            section("Proposals", [self.proposals.show()]),
            section("Receipts", &self.receipts)
        )
    }
}
