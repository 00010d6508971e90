use countersign_api::{DemoReport, Folder, Nothing, Status};
use countersign_base::words;
use countersign_ledger::{Person, fingerprint};

use super::{Show, section, table};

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

impl Show for Person {
    fn show(&self) -> String {
        format!("{} ({})\n{}", self.name, fingerprint(&self.public_key), self.public_key)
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
            ("Open incidents", workspace.open_incidents.to_string()),
            ("Owners", words::list(workspace.owners.iter().map(|owner| &owner.name))),
            (
                "Your key",
                workspace.me.iter().map(|me| format!("{}, {}", me.name, me.public_key)).collect(),
            ),
        ];
        table(facts.map(|(label, fact)| [label.to_owned(), or_none(fact)])).join("\n")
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
