//! Each day against the days before it.

use std::collections::BTreeMap;

use countersign_baseline::{
    Calendar, Grain, Observation, Role, Sensitivity, SeriesSettings, judge,
};
use countersign_graph::Graph;
use jiff::{civil::Date, tz::TimeZone};

use crate::{DaySpend, SpendUnit, period::start_of, tally::Tally};

/// How many earlier days say what is usual for one payer.
const USUAL_DAYS: usize = 14;

pub(crate) fn days(tally: &Tally, graph: &Graph) -> Vec<DaySpend> {
    let amount_on = |day: Date| tally.days.get(&day).copied().unwrap_or_default();
    // Days before the first spend teach nothing, and a day without a run may only have gone unseen.
    let judged: Vec<Date> = (tally.period.all_days())
        .skip_while(|day| *day < tally.whole_from || amount_on(*day) == 0.0)
        .filter(|day| tally.unit != SpendUnit::Seconds || tally.days.contains_key(day))
        .collect();
    let observe = |&day: &Date| Observation {
        time: start_of(day),
        value: amount_on(day),
        role: Role::Ordinary,
    };
    let calendar = &Calendar::default();
    let terms = SeriesSettings {
        grain: Grain::Day,
        zone: &TimeZone::UTC,
        calendar,
        sensitivity: Sensitivity::Normal,
    };
    let points = judge(&Vec::from_iter(judged.iter().map(observe)), terms);

    let spend_on = |day: Date| {
        let (amount, place) = (amount_on(day), judged.binary_search(&day).ok());
        let point = place.and_then(|place| points.get(place));
        let (expected, high) = point.map_or((None, None), |point| (point.expected, point.high));
        // Only a rise counts, so today, which has not ended, is never an alarm for being low.
        let is_high = high.is_some_and(|high| amount > high);
        let spike = place.zip(expected).filter(|_| is_high).map(|(place, expected)| {
            let earlier = &judged[place.saturating_sub(USUAL_DAYS)..place];
            let [spent, expected] = [amount, expected].map(|it| tally.unit.describe(it));
            let cause = largest_rise(tally, day, earlier, graph).unwrap_or_default();
            format!("{spent}, against an expected {expected}.{cause}")
        });
        DaySpend { day, amount, expected, high, spike }
    };
    tally.period.all_days().filter(|day| tally.period.holds(*day)).map(spend_on).collect()
}

fn largest_rise(tally: &Tally, day: Date, earlier: &[Date], graph: &Graph) -> Option<String> {
    let rises = (tally.movers.iter())
        .filter_map(|(payer, days)| Some((payer, *days.get(&day)?, median(days, earlier))))
        .filter(|(_, amount, usual)| amount > usual);
    let (payer, amount, usual) = rises.max_by(|a, b| (a.1 - a.2).total_cmp(&(b.1 - b.2)))?;
    let [amount, usual] = [amount, usual].map(|it| tally.unit.describe(it));
    Some(format!(" {} rose most, from {usual} to {amount}.", payer.label(graph)))
}

fn median(amounts: &BTreeMap<Date, f64>, days: &[Date]) -> f64 {
    let mut amounts = Vec::from_iter(days.iter().map(|day| *amounts.get(day).unwrap_or(&0.0)));
    amounts.sort_by(f64::total_cmp);
    amounts.get(amounts.len() / 2).copied().unwrap_or_default()
}
