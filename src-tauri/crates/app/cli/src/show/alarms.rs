use countersign_api::CheckRecord;
use countersign_base::words;
use countersign_detect::CheckRule;

use super::{Show, lines_or, section, shell_word, table};

impl Show for Vec<CheckRecord> {
    fn show(&self) -> String {
        let row = |record: &CheckRecord| {
            let outcomes = [
                (record.expected, "expected"),
                (record.no_fault, "with no fault"),
                (record.undecided, "undecided"),
            ];
            let others = outcomes.into_iter().filter(|(count, _)| *count > 0);
            let others = String::from_iter(others.map(|(count, what)| format!(", {count} {what}")));
            [
                record.label.clone(),
                words::count(record.alarms, "alarm"),
                format!("{} real{others}", record.real),
                if record.is_muted { "muted" } else { "" }.to_owned(),
            ]
        };
        let noisy = self.iter().filter_map(|record| record.mute.as_ref()).map(command);
        let lines = lines_or(table(self.iter().map(row)), "No check has alarmed yet.");
        format!("{lines}\n{}", section("Seldom right, and worth muting", noisy))
    }
}

fn command(rule: &CheckRule) -> String {
    let columns = Some(rule.columns.join(",")).filter(|list| !list.is_empty());
    let options = [("columns", &columns), ("name", &rule.name), ("sql", &rule.sql)].into_iter();
    let options = options
        .filter_map(|(name, value)| Some(format!(" --{name}={}", shell_word(value.as_ref()?))));
    let (asset, kind) = (shell_word(&rule.asset), rule.kind.name());
    format!("countersign rule {asset} {kind}{} --mute", String::from_iter(options))
}
