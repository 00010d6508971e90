use countersign_api::{AuditPage, AuditRow, ResolutionTimes};
use countersign_base::words;

use super::{Show, findings_if, lines_or, section, table, when};
use crate::reply::Exit;

impl Show for AuditPage {
    fn show(&self) -> String {
        let row = |row: &AuditRow| {
            let actor = format!("{}{}", row.actor, if row.is_signed { " (signed)" } else { "" });
            let incident = row.incident.clone().unwrap_or_default();
            [
                row.position.to_string(),
                when(row.at),
                actor,
                incident,
                row.summary.replace('\n', " "),
            ]
        };
        let mut lines = table(self.rows.iter().rev().map(row));
        let older = self.total - self.rows.len();
        if older > 0 {
            lines.insert(0, format!("{} left out.", words::count(older, "older event")));
        }
        let problem = self.problem.iter().map(|error| format!("{} {}", error.message, error.hint));
        format!("{}\n{}", lines_or(lines, "Nothing matches."), section("NOT VALID", problem))
    }

    fn exit(&self) -> Exit {
        findings_if(self.problem.is_some())
    }
}

impl Show for ResolutionTimes {
    fn show(&self) -> String {
        let time = |seconds: Option<i64>| seconds.map_or("none yet".to_owned(), words::duration);
        let facts = [
            ("Open", self.open.to_string()),
            ("Resolved", self.resolved.len().to_string()),
            ("Median time to resolve", time(self.median_seconds)),
            ("Longest", time(self.longest_seconds)),
            ("Median time to sign", time(self.median_seconds_to_sign)),
        ];
        let resolved = self.resolved.iter();
        let resolved =
            resolved.map(|it| [it.incident.clone(), words::duration(it.seconds), it.title.clone()]);
        format!(
            "{}\n{}",
            table(facts.map(|(label, fact)| [label.to_owned(), fact])).join("\n"),
            section("Resolved", table(resolved))
        )
    }
}
