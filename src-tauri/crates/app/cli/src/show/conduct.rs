use countersign_api::{ConductReport, Round};
use countersign_base::words;

use super::{Show, findings_if, lines_or, section};
use crate::reply::Exit;

impl Show for Round {
    fn show(&self) -> String {
        match (&self.check, self.was_busy) {
            (_, true) => "Another conductor is at work.".to_owned(),
            (None, _) => format!("No check was due.\n{}", self.conduct.show()),
            (Some(check), _) => format!(
                "Checked {}: {} passed, {} failed.\n{}\n{}",
                words::count(check.tables, "table"),
                check.passed,
                check.failed,
                section("Could not check", &check.unknown),
                self.conduct.show()
            ),
        }
    }

    fn exit(&self) -> Exit {
        self.conduct.exit()
    }
}

impl Show for ConductReport {
    fn show(&self) -> String {
        let steps = self.steps.iter().map(|step| {
            let error: String = step
                .error
                .iter()
                .map(|error| format!("\n  {} {}", error.message, error.hint))
                .collect();
            format!("{}: {}{error}", step.incident, step.outcome)
        });
        format!(
            "{}\n{}",
            lines_or(steps.collect(), "No incident is open."),
            section("Receipts", &self.receipts)
        )
    }

    fn exit(&self) -> Exit {
        match self.steps.iter().any(|step| step.error.is_some()) {
            true => Exit::Refused,
            false => findings_if(self.steps.iter().any(|step| step.failed)),
        }
    }
}
