//! Which entries of the ledger make a channel's next messages. No I/O.

use std::collections::{BTreeSet, HashMap};

use countersign_ledger::{Entry, Event};

use crate::records::Outbox;

/// What the entries of one message are all about.
#[derive(PartialEq, Eq, Hash)]
enum Subject<'e> {
    Incident(&'e str),
    Checks,
    Alone(usize),
}

fn is_all_clear(event: &Event) -> bool {
    matches!(event, Event::Closed { .. } | Event::Settled)
}

fn is_alarm(event: &Event) -> bool {
    matches!(event, Event::Opened { .. } | Event::Reopened { .. } | Event::Alarmed)
}

pub(crate) fn headline(event: &Event) -> Option<&'static str> {
    Some(match event {
        Event::Opened { quiet: false } | Event::Alarmed => "A new incident",
        Event::Reopened { quiet: false } => "An incident is back",
        Event::Closed { all_clear: true } | Event::Settled => "An incident is closed",
        Event::Proposed { quiet: false, .. } => "A proposal to review",
        Event::ChangesRequested { .. } => "Changes were requested",
        Event::Rejected { .. } => "A fix was rejected",
        Event::Delivered { .. } => "A pull request to merge",
        Event::Assigned { quiet: false, .. } => "It is assigned to you",
        Event::Reminded => "Nobody is on it yet",
        Event::ChannelFailed { .. } => "Messages are not getting through",
        Event::ChecksBlocked => "The checks cannot read the warehouse",
        Event::ChecksResumed => "The checks read the warehouse again",
        Event::Expired { .. } => "A request has expired",
        Event::RerunFinished { succeeded: false, .. } | Event::Verified { passed: false, .. } => {
            "A fix failed"
        }
        Event::Verified { passed: true, .. } => "A fix is verified",
        Event::RollbackFinished { .. } => "A rollback has ended",
        Event::ReceiptIssued { .. } => "A receipt was issued",
        Event::Stopped { .. } | Event::Rewound => "Automation is paused",
        _ => return None,
    })
}

/// The ledger's entries from one place on. Places count from zero, at its very first entry.
pub struct Tail {
    pub start: usize,
    pub entries: Vec<Entry>,
}

impl Tail {
    pub fn get(&self, place: usize) -> Option<&Entry> {
        self.entries.get(place.checked_sub(self.start)?)
    }

    pub fn from(&self, place: usize) -> impl Iterator<Item = (usize, &Entry)> {
        (self.start..).zip(&self.entries).filter(move |(own, _)| *own >= place)
    }
}

impl Outbox {
    /// A new channel hears of the incidents that are open, and nothing of what went before.
    pub fn first(entries: &[Entry], open: &BTreeSet<&str>) -> Self {
        let is_open = |entry: &Entry| entry.incident.as_deref().is_some_and(|id| open.contains(id));
        let told = entries.iter().position(is_open).unwrap_or(entries.len());
        let is_over = |(_, entry): &(usize, &Entry)| entry.incident.is_some() && !is_open(entry);
        let ahead = entries.iter().enumerate().skip(told).filter(is_over).map(|(at, _)| at);
        Self { told, ahead: ahead.collect(), ..Self::default() }
    }

    /// Each message as the places of its entries, oldest first. One incident has one message.
    pub fn due(&self, entries: &Tail) -> Vec<Vec<usize>> {
        let (mut messages, mut by_subject) = (Vec::<Vec<usize>>::new(), HashMap::new());
        for (place, entry) in entries.from(self.told) {
            // One that was too slight may have got worse.
            let is_held = entry.event == Event::Updated
                && entry.incident.as_ref().is_some_and(|id| self.held.contains(id));
            if headline(&entry.event).is_none() && !is_held || self.ahead.contains(&place) {
                continue;
            }
            let subject = match (&entry.incident, &entry.event) {
                (Some(id), _) => Subject::Incident(id),
                (_, Event::ChecksBlocked | Event::ChecksResumed) => Subject::Checks,
                _ => Subject::Alone(place),
            };
            let was_alarmed = entry.incident.as_ref().is_some_and(|id| self.alarmed.contains(id));
            if is_all_clear(&entry.event) && !was_alarmed && !by_subject.contains_key(&subject) {
                continue;
            }
            let message = *by_subject.entry(subject).or_insert(messages.len());
            messages.resize(messages.len().max(message + 1), Vec::new());
            messages[message].push(place);
        }
        messages
    }

    /// The channel has accepted the first of the messages that were due.
    pub fn sent(&mut self, places: &[usize], entries: &Tail) {
        for entry in places.iter().filter_map(|place| entries.get(*place)) {
            let Some(id) = &entry.incident else { continue };
            if self.held.remove(id) && !is_all_clear(&entry.event) || is_alarm(&entry.event) {
                self.alarmed.insert(id.clone());
            } else if is_all_clear(&entry.event)
                || matches!(entry.event, Event::ReceiptIssued { .. })
            {
                self.alarmed.remove(id);
            }
        }
        self.pass_over(places);
    }

    /// The first of the messages that were due is not for the channel's readers.
    pub fn pass_over(&mut self, places: &[usize]) {
        self.told = places.first().map_or(self.told, |first| first + 1);
        self.ahead.extend(places);
        self.ahead = self.ahead.split_off(&self.told);
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    const OPENED: Event = Event::Opened { quiet: false };
    const CLEARED: Event = Event::Closed { all_clear: true };

    fn ledger<const N: usize>(events: [(&str, Event); N]) -> Vec<Entry> {
        let entry = |(incident, event): (&str, Event)| Entry {
            at: Timestamp::UNIX_EPOCH,
            actor: String::new(),
            incident: Some(incident.to_owned()).filter(|id| !id.is_empty()),
            summary: String::new(),
            event,
        };
        events.map(entry).into()
    }

    fn send_all(outbox: &mut Outbox, entries: &[Entry]) -> Vec<Vec<usize>> {
        let entries = &Tail { start: outbox.told, entries: entries[outbox.told..].to_vec() };
        let next = || {
            let message = outbox.due(entries).into_iter().next()?;
            outbox.sent(&message, entries);
            Some(message)
        };
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn what_was_held_up_on_one_subject_is_one_message_and_is_sent_once() {
        let entries = ledger([
            ("a", OPENED),
            ("", Event::ChecksBlocked),
            ("b", OPENED),
            ("a", Event::Diagnosed),
            ("", Event::ChecksResumed),
            ("a", CLEARED),
        ]);
        let mut outbox = Outbox::default();
        assert_eq!(send_all(&mut outbox, &entries), [vec![0, 5], vec![1, 4], vec![2]]);
        assert_eq!(Vec::from_iter(outbox.alarmed), ["b"]);
    }

    #[test]
    fn only_a_channel_that_was_alarmed_gets_the_all_clear() {
        let entries = ledger([("a", OPENED), ("b", OPENED), ("c", OPENED), ("c", CLEARED)]);
        let (mut old, mut new) = (Outbox::default(), Outbox::first(&entries, &["b"].into()));
        assert_eq!(send_all(&mut old, &entries[..2]), [[0], [1]]);
        let entries = [entries, ledger([("a", Event::Settled)])].concat();
        assert_eq!(send_all(&mut old, &entries), [vec![2, 3], vec![4]]);
        assert_eq!(send_all(&mut new, &entries), [[1]]);
    }

    #[test]
    fn a_quiet_incident_is_told_only_once_it_alarms() {
        let entries = ledger([
            ("a", Event::Opened { quiet: true }),
            ("b", Event::Opened { quiet: true }),
            ("a", Event::Closed { all_clear: false }),
            ("b", Event::Alarmed),
        ]);
        assert_eq!(send_all(&mut Outbox::default(), &entries), [[3]]);
    }
}
