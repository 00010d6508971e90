//! The whole history, searched, exported and timed.

use std::collections::BTreeSet;

use countersign_api::{
    AuditFilter, AuditPage, AuditQuery, AuditRow, ExportAudit, FilePath, ResolutionTimes, Resolved,
    Topic,
};
use countersign_base::{Code, Digest, Error, Result, files};
use countersign_ledger::{Entry, Event, Link};
use countersign_store::Select;

use super::Views;
use crate::{folders::file_to_write, parts::ledger::history::sound_part, records::INCIDENTS};

const COLUMNS: [&str; 10] = [
    "entry", "time", "actor", "topic", "kind", "incident", "proposal", "summary", "signed", "hash",
];

impl Views {
    pub async fn audit(
        &self,
        AuditQuery { filter, offset, limit }: AuditQuery,
    ) -> Result<AuditPage> {
        let links = self.store.links().await?;
        let sound = sound_part(&links).length();
        let history = if sound < links.len() {
            self.ledger.history_afresh().await
        } else {
            self.ledger.history().await
        };
        let problem = match history {
            Err(error) if error.code != Code::LedgerBroken => return Err(error),
            history => history.err(),
        };
        let (mut rows, mut actors, mut total) = (Vec::new(), BTreeSet::new(), 0);
        for row in links.iter().enumerate().rev().map(|(place, link)| row_of(link, place < sound)) {
            if !row.actor.is_empty() && !actors.contains(&row.actor) {
                actors.insert(row.actor.clone());
            }
            if matches(&filter, &row) {
                if total >= offset && rows.len() < limit {
                    rows.push(row);
                }
                total += 1;
            }
        }
        Ok(AuditPage { total, rows, actors: actors.into_iter().collect(), problem })
    }

    pub async fn export_audit(
        &self,
        ExportAudit { filter, file, overwrite }: ExportAudit,
    ) -> Result<FilePath> {
        let file = file_to_write(&file, overwrite)?;
        let page = self.audit(AuditQuery { filter, offset: 0, limit: usize::MAX }).await?;
        // The mark tells Excel that the file is UTF-8.
        let mut csv = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
        csv.write_record(COLUMNS).map_err(Error::internal)?;
        for row in page.rows.into_iter().rev() {
            let cells = [
                row.position.to_string(),
                row.at.to_string(),
                row.actor,
                <&str>::from(row.topic).to_owned(),
                row.kind,
                row.incident.unwrap_or_default(),
                row.proposal.unwrap_or_default(),
                row.summary,
                row.is_signed.to_string(),
                row.hash,
            ];
            csv.write_record(cells.map(|cell| inert(&cell))).map_err(Error::internal)?;
        }
        files::write(&file, csv.into_inner().map_err(Error::internal)?)?;
        let path = file.display().to_string();
        let hint = format!("{path} was written, but what it holds does not verify.");
        page.problem.map_or(Ok(FilePath { path }), |problem| Err(problem.with_hint(hint)))
    }

    pub async fn resolution_times(&self) -> Result<ResolutionTimes> {
        let incidents = self.store.all(&INCIDENTS).await?;
        let resolved = incidents.iter().filter_map(|incident| {
            let (opened_at, closed_at) = (incident.opened_at, incident.closed.as_ref()?.at);
            Some(Resolved {
                incident: incident.id.clone(),
                title: incident.title.clone(),
                severity: incident.severity,
                opened_at,
                closed_at,
                seconds: closed_at.duration_since(opened_at).as_secs().max(0),
            })
        });
        let mut resolved: Vec<_> = resolved.collect();
        resolved.sort_by_key(|incident| std::cmp::Reverse(incident.closed_at));
        let proposals = self.records.proposals(Select::All).await?;
        let signed = proposals.iter().filter(|it| it.run.is_some() && it.consent.level.is_none());
        let waits = signed.filter_map(|proposal| {
            Some(
                proposal
                    .consent
                    .approvals
                    .last()?
                    .at
                    .duration_since(proposal.created_at)
                    .as_secs()
                    .max(0),
            )
        });
        let seconds = || resolved.iter().map(|incident| incident.seconds);
        Ok(ResolutionTimes {
            open: incidents.len() - resolved.len(),
            median_seconds: median(seconds().collect()),
            longest_seconds: seconds().max(),
            median_seconds_to_sign: median(waits.collect()),
            resolved,
        })
    }
}

fn row(position: i64, hash: &Digest, entry: &Entry) -> AuditRow {
    let event = serde_json::to_value(&entry.event).unwrap_or_default();
    AuditRow {
        position,
        at: entry.at,
        actor: entry.actor.clone(),
        topic: topic(&entry.event),
        kind: event["kind"].as_str().unwrap_or_default().to_owned(),
        incident: entry.incident.clone(),
        proposal: entry.event.proposal().map(str::to_owned),
        summary: entry.summary.clone(),
        is_signed: entry.event.is_signed(),
        hash: hash.to_string(),
    }
}

/// From the first link that does not verify, nothing counts as signed.
fn row_of(link: &Link, is_sound: bool) -> AuditRow {
    match link.entry() {
        Ok(entry) => AuditRow {
            is_signed: is_sound && entry.event.is_signed(),
            ..row(link.position, &link.hash, &entry)
        },
        Err(_) => AuditRow {
            position: link.position,
            at: Default::default(),
            actor: String::new(),
            topic: Topic::Policy,
            kind: "unreadable".to_owned(),
            incident: None,
            proposal: None,
            summary: "This entry cannot be read.".to_owned(),
            is_signed: false,
            hash: link.hash.to_string(),
        },
    }
}

pub(crate) fn topic(event: &Event) -> Topic {
    use Event::*;
    match event {
        ChecksBlocked
        | ChecksResumed
        | Opened { .. }
        | Reopened { .. }
        | Alarmed
        | Updated
        | Diagnosed
        | Observed
        | Assigned { .. }
        | Acknowledged
        | Reminded
        | ChannelFailed { .. }
        | Snoozed
        | Closed { .. }
        | Settled => Topic::Incident,
        Proposed { .. }
        | Approved { .. }
        | Rejected { .. }
        | ChangesRequested { .. }
        | Withdrawn { .. }
        | Expired { .. } => Topic::Decision,
        MergeStarted { .. }
        | Merged { .. }
        | DeliveryStarted { .. }
        | Delivered { .. }
        | DeliveryClosed { .. }
        | RunReported { .. }
        | RunQueued { .. }
        | RerunStarted { .. }
        | RerunFinished { .. }
        | Verified { .. }
        | RollbackStarted { .. }
        | RollbackFinished { .. }
        | HandoffConfirmed { .. }
        | ReceiptIssued { .. } => Topic::Run,
        PolicyChanged { .. }
        | Declined { .. }
        | Lowered { .. }
        | Stopped { .. }
        | Rewound
        | Moved
        | RulesChanged { .. } => Topic::Policy,
        Commented { .. } | CommentedInThread { .. } | ThreadResolved { .. } | Noted => Topic::Note,
    }
}

fn matches(filter: &AuditFilter, row: &AuditRow) -> bool {
    let AuditFilter { text, topic, actor, incident, since, until } = filter;
    let is = |wanted: &Option<String>, found: &str| {
        let wanted = wanted.as_deref().unwrap_or_default().trim();
        wanted.is_empty() || wanted.to_lowercase() == found.to_lowercase()
    };
    let [own_incident, proposal] =
        [&row.incident, &row.proposal].map(|id| id.as_deref().unwrap_or_default());
    let all =
        [&row.summary, &row.actor, &row.kind, own_incident, proposal].join(" ").to_lowercase();
    text.iter()
        .flat_map(|text| text.split_whitespace())
        .all(|it| has_word(&all, &it.to_lowercase()))
        && topic.is_none_or(|topic| topic == row.topic)
        && is(actor, &row.actor)
        && is(incident, own_incident)
        && since.is_none_or(|since| row.at >= since)
        && until.is_none_or(|until| row.at < until)
}

/// An id ends with its number, so `fix-1` is not in `fix-10`.
fn has_word(text: &str, word: &str) -> bool {
    let is_an_id = word.rsplit_once('-').is_some_and(|(kind, number)| {
        kind.chars().all(char::is_alphabetic) && number.parse::<u64>().is_ok()
    });
    let goes_on = |at: usize| text[at + word.len()..].starts_with(|c: char| c.is_ascii_digit());
    text.match_indices(word).any(|(at, _)| !is_an_id || !goes_on(at))
}

/// Puts an apostrophe before whatever a spreadsheet would take for a formula. Where the list
/// separator is a semicolon, a cell can also start in the middle of ours.
fn inert(cell: &str) -> String {
    let (mut text, mut may_start_cell) = (String::new(), true);
    for c in cell.chars() {
        if may_start_cell && "=+-@＝＋－＠".contains(c) {
            text.push('\'');
        }
        text.push(c);
        may_start_cell =
            ";\t\r\n".contains(c) || (may_start_cell && (c.is_whitespace() || c == '"'));
    }
    text
}

fn median(mut values: Vec<i64>) -> Option<i64> {
    values.sort_unstable();
    let (low, high) =
        (values.get(values.len().checked_sub(1)? / 2)?, values.get(values.len() / 2)?);
    Some(low.midpoint(*high))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cell_can_start_a_formula() {
        let cells = ["=1+1", " @SUM(A1)", "a;\"-2", "a\n+1", "inc-1 = fix-1"];
        assert_eq!(cells.map(inert), ["'=1+1", " '@SUM(A1)", "a;\"'-2", "a\n'+1", "inc-1 = fix-1"]);
    }

    #[test]
    fn the_median_is_between_the_middle_two() {
        let medians = [vec![], vec![9, 1, 4], vec![100, 2, 1, 4]].map(median);
        assert_eq!(medians, [None, Some(4), Some(3)]);
    }
}
