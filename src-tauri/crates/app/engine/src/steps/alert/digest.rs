//! The day's one message on the incidents that were not sent at once. No I/O.

use countersign_api::Alarm;
use countersign_base::{Digest, words};
use countersign_integrations::messages::Message;
use jiff::{Timestamp, Zoned, civil};

use crate::records::{Incident, Outbox};

const TIME: civil::Time = civil::time(9, 0, 0, 0);
/// A message has room for few facts.
const LISTED: usize = 4;

/// `now` is in the conductor's own time zone. A digest is due only for an incident that none has listed.
pub fn digest_due(outbox: &Outbox, quiet: &[&Incident], now: &Zoned) -> Option<Message> {
    let day = if now.time() >= TIME { now.date() } else { now.date().yesterday().ok()? };
    let due_at = day.to_datetime(TIME).to_zoned(now.time_zone().clone()).ok()?.timestamp();
    let is_too_soon = |last: Timestamp| {
        last >= due_at || last.to_zoned(now.time_zone().clone()).date() == now.date()
    };
    let (new, listed): (Vec<&Incident>, Vec<_>) = quiet.iter().copied().partition(|incident| {
        outbox.digest_at.zip(incident.alarm_since).is_none_or(|(last, since)| since > last)
    });
    let has_waited = new.iter().any(|it| it.alarm_since.is_none_or(|since| since <= due_at));
    if !has_waited || outbox.digest_at.is_some_and(is_too_soon) {
        return None;
    }
    let line = |incident: &&Incident| ("Seen", format!("{}: {}.", incident.id, incident.title));
    let mut facts = Vec::from_iter(new.iter().take(LISTED).map(line));
    let others = Vec::from_iter(new.iter().skip(LISTED).chain(&listed).map(|it| it.id.as_str()));
    facts.extend((!others.is_empty()).then(|| ("Also open", others.join(", "))));
    let advice = match new.iter().all(|it| it.alarm == Alarm::Quiet) {
        true => "Nothing was found at fault. If the data is right, close each as expected.",
        false => "None was severe enough to send at once. Look at each in Countersign.",
    };
    facts.push(("What to do", advice.to_owned()));
    let subject = Vec::from_iter(new.iter().map(|it| (&it.id, it.alarm_since)));
    Some(Message {
        id: format!("digest-{day}-{}", Digest::of(format!("{subject:?}")).short()),
        title: format!("The daily digest: {}", words::count(new.len(), "quiet incident")),
        facts,
        ..Message::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_comes_in_the_morning_once_a_day_and_only_with_something_new() {
        let at = |time: &str| format!("2026-03-{time}[Europe/Oslo]").parse::<Zoned>().unwrap();
        let quiet = |id: &str, since| {
            let since = at(since).timestamp();
            Incident { alarm_since: Some(since), ..Incident::new(id.to_owned(), since) }
        };
        let incidents = [quiet("inc-1", "02T03:00"), quiet("inc-2", "02T11:00")];
        let mut outbox = Outbox::default();
        let mut look = |known: usize, time| {
            let message = digest_due(&outbox, &Vec::from_iter(&incidents[..known]), &at(time))?;
            outbox.digest_at = Some(at(time).timestamp());
            let facts = message.facts.split_last()?.1.iter();
            Some(String::from_iter(facts.map(|(label, text)| format!("{label} {text} "))))
        };
        assert_eq!(look(1, "02T03:05"), None);
        assert_eq!(look(1, "02T09:01").unwrap(), "Seen inc-1: . ");
        assert_eq!([look(2, "02T12:00"), look(2, "03T08:00")], [None, None]);
        assert_eq!(look(2, "03T09:30").unwrap(), "Seen inc-2: . Also open inc-1 ");
        assert_eq!(look(2, "04T09:30"), None);
    }
}
