//! A series that adds up through each month and starts again. It is judged by what each day adds.

use crate::{
    Standing,
    history::{History, Record},
    stats,
};

const LEAST_DAYS: usize = 7;
const DAYS_LOOKED_AT: i32 = 45;

pub fn is_one(history: &History) -> bool {
    let Some(last) = history.records.last() else { return false };
    let recent = history.since(last.day - DAYS_LOOKED_AT);
    let pairs =
        || recent.windows(2).filter(|it| it[1].day - it[0].day == 1 && it[1].date.day() > 1);
    let step = |pair: &[Record]| pair[1].sample.value - pair[0].sample.value;
    let count = pairs().count();
    let (falls, rises) =
        (pairs().filter(|it| step(it) < 0.0).count(), pairs().filter(|it| step(it) > 0.0).count());
    if count + 1 < LEAST_DAYS || falls * 10 > count || rises * 2 <= count || history.lift != 0.0 {
        return false;
    }
    // A total for all time grows too, but by far less than its share for one day of the month.
    let daily = stats::median(recent.iter().map(|it| it.sample.value / f64::from(it.date.day())));
    daily
        .zip(stats::mean(pairs().map(step)))
        .is_some_and(|(daily, step)| (0.6..1.6).contains(&(step / daily)))
}

/// What the month had before `next`: as it was, and as it should have been. A fault may last, or be fixed.
pub fn bases(history: &History, next: &Record) -> [f64; 2] {
    let Some(last) =
        history.records.last().filter(|it| it.date.first_of_month() == next.date.first_of_month())
    else {
        return [0.0; 2];
    };
    let was_wrong = matches!(last.standing, Standing::Stray | Standing::Void);
    [last.sample.value, last.ordinary.filter(|_| was_wrong).unwrap_or(last.sample.value)]
        .map(|it| it - history.lift)
}
