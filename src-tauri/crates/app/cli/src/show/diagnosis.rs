use countersign_api::{Cause, Diagnosis, InvestigationReport};
use countersign_base::words;
use countersign_repair::{ExplainedSegment, Explanation, Sample};

use super::{Show, lines_or, section, table};

impl Show for Cause {
    fn show(&self) -> String {
        [vec![self.summary.clone()], extent(self)].concat().join("\n")
    }
}

fn extent(cause: &Cause) -> Vec<String> {
    let days = words::list(cause.days.iter().map(ToString::to_string));
    let segments =
        words::list(cause.segments.iter().map(|it| format!("{} = {}", it.column, it.value)));
    let lines =
        [("Days", days), ("Segments", segments)].into_iter().filter(|(_, list)| !list.is_empty());
    lines.map(|(name, list)| format!("{name}: {list}")).collect()
}

impl Show for Diagnosis {
    fn show(&self) -> String {
        let evidence = self.evidence.iter().zip(1..).map(|(evidence, number)| {
            let sql = evidence
                .sql
                .iter()
                .flat_map(|sql| sql.lines())
                .filter(|line| !line.trim().is_empty());
            format!(
                "{} {}{}{}",
                if evidence.at_fault {
                    "x"
                } else if evidence.untested.is_some() {
                    "?"
                } else {
                    "-"
                },
                evidence.finding,
                evidence
                    .rows_sql
                    .as_ref()
                    .map_or(String::new(), |_| format!(" (`rows` shows finding {number})")),
                sql.map(|line| format!("\n    {line}")).collect::<String>()
            )
        });
        let note = if self.note.is_empty() {
            self.cause.show()
        } else {
            [self.note.clone(), extent(&self.cause)].concat().join("\n")
        };
        let aside =
            self.side_findings.iter().map(|it| match it.explains.filter(|share| *share >= 0.05) {
                Some(share) => {
                    format!("{} That is {} of the change.", it.summary, words::percent(share))
                }
                None => it.summary.clone(),
            });
        format!("{note}\n{}{}", section("Also found", aside), section("Evidence", evidence))
    }
}

impl Show for InvestigationReport {
    fn show(&self) -> String {
        format!("{}\n{}", self.incident, self.diagnosis.show())
    }
}

impl Show for Explanation {
    fn show(&self) -> String {
        let amount = |value: Option<f64>| value.map_or("none".to_owned(), words::amount);
        let row = |it: &ExplainedSegment| {
            [it.name(), amount(it.value), format!("usually {}", amount(it.expected))]
        };
        format!("{}\n{}", self.summary, section("Segments", table(self.segments.iter().map(row))))
    }
}

impl Show for Sample {
    fn show(&self) -> String {
        let pairs = |row: &Vec<Option<String>>| {
            let pair = |(name, value): (&String, &Option<String>)| {
                format!("{name}={}", words::one_line(value.as_deref().unwrap_or("null")))
            };
            Vec::from_iter(self.columns.iter().zip(row).map(pair)).join("  ")
        };
        lines_or(self.rows.iter().map(pairs).collect(), "The warehouse no longer has such rows.")
    }
}
