//! Decides where each new failure belongs. No I/O.

use countersign_detect::CheckResult;
use countersign_repair::{Cause, CauseKind};
use countersign_sql::time::DAY;
use jiff::civil::Date;

use super::{
    correlation::Correlation,
    echo::{Accepted, fills_the_gap},
    symptom::{Category, Symptom},
};
use crate::records::Incident;

/// A fault that is back within this time is the one that went away.
pub const REOPENS_WITHIN: i64 = 7 * DAY;
/// A check that recovered longer ago ties no new fault to its incident.
const LINGERS_FOR: i64 = 2 * DAY;
/// A cause that explains less leaves room for a second.
const MOST: f64 = 0.75;

/// The places are those in the incidents that were given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Joins(usize),
    Reopens(usize),
    /// A person has accepted it already.
    Echoes(usize),
    New,
}

/// `incidents` are those that may take more, open or closed.
pub fn sort<'r>(
    failures: &[&'r CheckResult],
    results: &[CheckResult],
    incidents: &[&Incident],
    correlation: &Correlation<'r>,
) -> Vec<(Home, Vec<&'r CheckResult>)> {
    if failures.is_empty() {
        return Vec::new();
    }
    let places = || incidents.iter().copied().enumerate();
    let mut open: Vec<Open> =
        places().filter_map(|(at, it)| Open::of(at, it, correlation)).collect();
    let mut waiting: Vec<Symptom> =
        failures.iter().map(|check| correlation.symptom(check)).collect();
    let mut sorted = Vec::new();
    // One that joins may bring in the next, as a mart's volume does its metrics.
    while let Some((at, place)) = waiting.iter().enumerate().find_map(|(at, new)| {
        Some((at, open.iter().position(|incident| incident.takes(new, correlation))?))
    }) {
        let new = waiting.remove(at);
        sorted.push((Home::Joins(open[place].place), vec![new.check]));
        open[place].joined.push(new);
    }
    let accepted =
        places().filter_map(|(at, it)| Some((at, Accepted::of(it, correlation, results)?)));
    let accepted: Vec<_> = accepted.collect();
    for event in correlation.events(waiting) {
        let echoed = accepted.iter().rev().find(|(_, it)| it.is_echoed_by(&event, correlation));
        let home = match (echoed, places().rfind(|(_, it)| is_back(it, &event, correlation))) {
            (Some((place, _)), _) => Home::Echoes(*place),
            (_, Some((place, _))) => Home::Reopens(place),
            _ => Home::New,
        };
        sorted.push((home, event.iter().map(|symptom| symptom.check).collect()));
    }
    sorted
}

struct Open<'o, 'r> {
    place: usize,
    cause: Option<&'o Cause>,
    known: Vec<Symptom<'o>>,
    joined: Vec<Symptom<'r>>,
}

impl<'o, 'r: 'o> Open<'o, 'r> {
    fn of(place: usize, incident: &'o Incident, correlation: &Correlation<'r>) -> Option<Self> {
        if incident.closed.is_some() {
            return None;
        }
        let is_recent =
            correlation.now.duration_since(incident.updated_at).as_secs() <= LINGERS_FOR;
        let signals = incident.signals.iter().filter(|signal| !signal.cleared || is_recent);
        let cause = incident.diagnosis.as_ref().map(|diagnosis| &diagnosis.cause);
        Some(Self {
            place,
            cause: cause
                .filter(|it| !matches!(it.kind, CauseKind::Unknown | CauseKind::NoFaultFound)),
            known: signals.map(|signal| correlation.symptom(&signal.check)).collect(),
            joined: Vec::new(),
        })
    }

    fn takes(&self, new: &Symptom, correlation: &Correlation) -> bool {
        let is_related = || {
            self.known.iter().any(|old| correlation.goes_on(old, new))
                || self.joined.iter().any(|other| correlation.are_one(other, new))
        };
        let Some(cause) = self.cause else { return is_related() };
        let is_below = new.is_fed_by(&cause.asset);
        let is_its_work = match cause.kind {
            CauseKind::CodeChange => !matches!(new.category, Category::Number | Category::Stale),
            CauseKind::DuplicateDelivery | CauseKind::JoinFanout => {
                new.category == Category::Copies
            }
            _ => fills_the_gap(cause, new),
        };
        // A fix closes the whole incident, so it takes nothing that the cause cannot reach. The cause
        // of a stopped loader names only one of its sources.
        let may_share = || {
            is_below
                || correlation.feeds(&new.check.asset, &cause.asset)
                || cause.kind == CauseKind::FeedGap && self.is_of_the_same_stop(new, correlation)
                || cause.explains.is_some_and(|share| share < MOST)
        };
        is_below && is_its_work || may_share() && is_related()
    }

    fn is_of_the_same_stop(&self, new: &Symptom, correlation: &Correlation) -> bool {
        let mut stale = self.known.iter().filter(|it| it.category == Category::Stale);
        stale.any(|it| new.is_fed_by(&it.check.asset) || correlation.are_one(it, new))
            || self.joined.iter().any(|it| new.is_fed_by(&it.check.asset))
    }
}

fn is_back(incident: &Incident, event: &[Symptom], correlation: &Correlation) -> bool {
    let went_away = incident.closed.as_ref().filter(|closure| closure.recovered);
    went_away.is_some_and(|closure| {
        correlation.now.duration_since(closure.at).as_secs() <= REOPENS_WITHIN
    }) && incident.signals.iter().any(|old| event.iter().any(|new| new.check.id == old.check.id))
}

/// One fix fixes a cause on all its days. Two quiet days, or two gaps, are one only side by side.
pub fn are_the_same(one: &Cause, other: &Cause) -> bool {
    let is_near = |day: &Date| other.days.iter().any(|it| (*it - *day).get_days().abs() <= 1);
    let is_one_event = CauseKind::FIXABLE.contains(&one.kind)
        || one.days.is_empty()
        || other.days.is_empty()
        || one.days.iter().any(is_near);
    (one.kind, &one.asset) == (other.kind, &other.asset)
        && one.kind != CauseKind::Unknown
        && is_one_event
}
