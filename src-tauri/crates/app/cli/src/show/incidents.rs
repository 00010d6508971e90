use countersign_api::{
    Alarm, CheckReport, CheckSummary, Inbox, IncidentDetail, IncidentSummary, MetricView, Need,
    RuleSource, WatchedMetricView,
};
use countersign_base::words;
use countersign_baseline::Point;
use countersign_detect::CheckStatus;

use super::{
    Show,
    checks::{amount, budget_left},
    findings_if, lines_or, section, table, when, word,
};
use crate::reply::Exit;

impl Show for CheckSummary {
    fn show(&self) -> String {
        let Self { at, tables, passed, failed, learning, unknown, read, budget } = self;
        let counts = format!(
            "Checked {} at {}: {passed} passed, {failed} failed, {learning} still learning.",
            words::count(*tables, "table"),
            when(*at)
        );
        let cost =
            budget.map(|budget| format!("It read {}. {}\n", amount(*read), budget_left(budget)));
        format!("{counts}\n{}{}", cost.unwrap_or_default(), section("Could not tell", unknown))
    }
}

impl Show for CheckReport {
    fn show(&self) -> String {
        let with = |status| {
            self.results
                .iter()
                .filter(move |result| result.status == status)
                .map(|result| &result.summary)
        };
        let incidents = (!self.incidents.is_empty()).then(|| self.incidents.show());
        [
            self.summary.show(),
            section("Failed", with(CheckStatus::Failed)),
            section("Warnings", with(CheckStatus::Warned)) + &not_covered(self),
            section("Open incidents", incidents),
            section(
                "Masks and grants that wait",
                (!self.requests.is_empty()).then(|| self.requests.show()),
            ),
        ]
        .concat()
    }

    fn exit(&self) -> Exit {
        match (self.summary.tables, self.summary.unknown.is_empty()) {
            (0, false) => Exit::Refused,
            (_, is_certain) => findings_if(self.summary.failed > 0 || !is_certain),
        }
    }
}

impl Show for Vec<IncidentSummary> {
    fn show(&self) -> String {
        let state = |incident: &IncidentSummary| match (&incident.closed, incident.alarm) {
            (Some(closure), _) if closure.expected => "closed as expected".to_owned(),
            (Some(_), _) => "closed".to_owned(),
            (None, Alarm::Quiet) => format!("{}, quiet", word(incident.severity)),
            (None, _) => word(incident.severity),
        };
        lines_or(
            table(
                self.iter()
                    .map(|incident| [incident.id.clone(), state(incident), incident.title.clone()]),
            ),
            "No incident is open.",
        )
    }
}

impl Show for Inbox {
    fn show(&self) -> String {
        let items = self.items.iter().map(|item| {
            let need = match item.need {
                Need::Undo => "Undo or retry",
                Need::Signature => "Sign",
                Need::Merge => "Merge",
                Need::Apply => "Apply",
                Need::Rerun => "Rerun",
                Need::Deploy => "Have CI run",
                Need::Handoff => "Confirm the BI refresh of",
                Need::Revision => "Revise",
                Need::Source => "Send the owner",
                Need::Decision => "Decide on",
                Need::Diagnosis => "Diagnose",
                Need::Snoozed => "Snoozed:",
            };
            let id = item.proposal.as_ref().map_or(&item.incident.id, |proposal| &proposal.id);
            let due = item.due.map_or(String::new(), |due| format!(", until {}", when(due)));
            let read = item.deadline.iter().map(|it| {
                format!(
                    ", before {} is {} at {}",
                    it.of,
                    if it.is_mail { "mailed" } else { "refreshed" },
                    when(it.at)
                )
            });
            let assignee = item.incident.duty.assignee.iter().map(|name| format!(", with {name}"));
            let due = due + &String::from_iter(read.chain(assignee));
            format!(
                "{need} {id} ({}{due})\n  {}\n  {}\n",
                word(item.incident.severity),
                item.incident.title,
                item.summary
            )
        });
        match &self.last_check {
            Some(last) => {
                format!("{}\n{}", lines_or(items.collect(), "Nothing needs you."), last.show())
            }
            None => {
                String::from_iter(items) + "Nothing has been checked yet. Run `countersign check`."
            }
        }
    }
}

impl Show for IncidentDetail {
    fn show(&self) -> String {
        let incident = &self.incident;
        let signals = incident.signals.iter().map(|signal| {
            [
                if signal.cleared { "cleared" } else { "failing" }.to_owned(),
                signal.check.summary.clone(),
            ]
        });
        let similar = self.similar.iter().map(|other| {
            [
                other.incident.id.clone(),
                other.likeness.clone(),
                other.fix.iter().map(|fix| format!("{}: {}", fix.id, fix.title)).collect(),
            ]
        });
        [
            format!(
                "{}: {}\nSeverity {}. {}\n",
                incident.id,
                incident.title,
                word(incident.severity),
                incident.severity_reason
            ),
            section("Cause", incident.diagnosis.as_ref().map(|diagnosis| diagnosis.cause.show())),
            section("Signals", table(signals)),
            section("Blast radius", [self.blast_radius.show()]),
            section("Proposals", (!self.proposals.is_empty()).then(|| self.proposals.show())),
            section("Similar incidents", table(similar)),
            section(
                "Timeline",
                table(
                    self.timeline
                        .iter()
                        .map(|entry| [when(entry.at), entry.actor.clone(), entry.summary.clone()]),
                ),
            ),
        ]
        .concat()
    }
}

fn against_band(point: &Point) -> [String; 3] {
    let band = point
        .low
        .zip(point.high)
        .map(|(low, high)| format!("usually {} to {}", words::amount(low), words::amount(high)));
    [
        when(point.time),
        point.value.map(words::amount).unwrap_or_default(),
        band.unwrap_or_else(|| "still learning".to_owned()),
    ]
}

impl Show for MetricView {
    fn show(&self) -> String {
        let rows = self.segments.iter().map(|segment| {
            let has_failed = segment.status == CheckStatus::Failed;
            let flagged = segment.points.iter().rfind(|point| has_failed && point.anomalous);
            let [time, value, band] =
                flagged.or(segment.points.last()).map(against_band).unwrap_or_default();
            [word(segment.status), segment.segment.clone().unwrap_or_default(), time, value, band]
        });
        let mut lines = table(rows);
        lines.extend(self.problem.clone());
        section(
            &format!("{}, by {}", self.name, self.grain.name()),
            [lines_or(lines, "It has not been checked yet.")],
        )
        .trim_start()
        .to_owned()
    }
}

impl Show for Vec<WatchedMetricView> {
    fn show(&self) -> String {
        let one = |WatchedMetricView { view, records, source }: &WatchedMetricView| {
            let records = section("Alarms", (!records.is_empty()).then(|| records.show()));
            let source = match source {
                RuleSource::Team { by, at } => format!("Saved by {by} at {}.", when(*at)),
                RuleSource::File => "From countersign.toml.".to_owned(),
                RuleSource::ConductorsFile => "From the conductor's countersign.toml.".to_owned(),
            };
            let records = records.replace("\n", "\n  ").trim_end_matches(' ').replacen("\n", "", 1);
            format!("{}  {source}\n{records}", view.show())
        };
        lines_or(
            self.iter().map(one).collect(),
            "There are no metrics. Name one with `countersign metrics add`.",
        )
    }
}

impl Show for Vec<Point> {
    fn show(&self) -> String {
        let flagged = table(self.iter().filter(|point| point.anomalous).map(against_band));
        let judged = self.iter().filter(|point| point.expected.is_some()).count();
        format!(
            "Judged {} of {}, and flagged {}.\n{}",
            words::grouped(judged as i64),
            words::count(self.len(), "row"),
            flagged.len(),
            section("Flagged", flagged)
        )
    }
}

/// By kind, since most projects have many small tables without a time or a key.
fn not_covered(report: &CheckReport) -> String {
    let mut kinds = std::collections::BTreeMap::<_, Vec<_>>::new();
    for result in report.results.iter().filter(|it| it.status == CheckStatus::NotCovered) {
        let table = report.tables.iter().find(|table| table.asset == result.asset);
        kinds.entry(result.kind.name()).or_default().extend(table.map(|it| &it.name));
    }
    section(
        "Not covered",
        kinds.into_iter().map(|(kind, tables)| format!("{kind}: {}", words::list(tables))),
    )
}
