//! What has happened before, and may again: last year's season, yesterday's event, the old level.

use super::Precedents;
use crate::{Grain, Role, Standing, band::Band, history::Record};

/// The old level is no alarm for this long after a new one was adopted.
const DAYS_TO_RETURN: i32 = 21;

impl Precedents<'_> {
    /// What this time of the year has had in most years, or in one that a person has vouched for.
    pub(super) fn season(&self) -> Vec<Band> {
        let today = self.next().day;
        let mut years: Vec<Vec<&Record>> = Vec::new();
        for anniversary in self.anniversaries() {
            let same_weekday = anniversary + (today - anniversary + 3).rem_euclid(7) - 3;
            let days = [anniversary, same_weekday].into_iter();
            let past: Vec<&Record> =
                days.filter_map(|day| self.settled_on(day)).filter(|it| it.is_plain()).collect();
            years.extend((!past.is_empty()).then_some(past));
        }
        let on_side = |side: f64| {
            let furthest = |past: &Vec<&Record>| {
                let is_far = |it: &&&Record| self.distance(self.in_proportion(it)) * side > 0.7;
                let values = past.iter().filter(is_far).map(|it| (self.in_proportion(it), it.role));
                values.max_by(|a, b| (a.0 * side).total_cmp(&(b.0 * side)))
            };
            let found: Vec<(f64, Role)> = years.iter().filter_map(furthest).collect();
            let is_one_outage = matches!(found[..], [(value, _)] if self.is_collapse(value));
            let is_usual = found.len() * 2 > years.len() && !is_one_outage;
            let values = found.into_iter().filter(|(_, role)| is_usual || *role == Role::Expected);
            self.hull(values.flat_map(|(value, _)| self.loosely(value)), 1.0)
        };
        [-1.0, 1.0].into_iter().filter_map(on_side).collect()
    }

    /// An event that a person has vouched for may go on, and a new level may not last.
    pub(super) fn lately(&self) -> Vec<Band> {
        let (history, next) = (self.gauge.history, self.next());
        let goes_on = if self.grain == Grain::Week { 7 } else { 1 };
        let mut values = Vec::new();
        for past in history.since(next.day - DAYS_TO_RETURN) {
            let is_near = next.day - past.day <= goes_on
                || past.sample.hour_of_week() == next.sample.hour_of_week()
                    && next.day - past.day <= 7;
            if past.role == Role::Expected && past.is_precedent() && is_near {
                values.extend(self.loosely(self.in_proportion(past)));
            }
            if past.standing == Standing::NewLevel && !self.was_marked(past) {
                values.extend(
                    past.ordinary
                        .map(|it| self.ordinary.expected * it / past.sample.value)
                        .filter(|it| it.is_finite()),
                );
            }
        }
        let is_shift = |it: &&Record| {
            it.standing == Standing::NewSlot
                && it.sample.hour_of_week() == next.sample.hour_of_week()
        };
        values.extend(
            history
                .since(next.day - 4 * DAYS_TO_RETURN)
                .iter()
                .filter(is_shift)
                .filter_map(|it| it.ordinary),
        );
        values.extend(self.gauge.often_collapses(self.ordinary.expected).then_some(0.0));
        self.hull(values, 1.0).into_iter().collect()
    }

    fn was_marked(&self, last: &Record) -> bool {
        let before = self
            .gauge
            .history
            .records
            .iter()
            .rev()
            .skip_while(|it| it.sample.day > last.sample.day);
        before.take_while(|it| it.standing != Standing::Usual).any(|it| it.role == Role::NewNormal)
    }
}
