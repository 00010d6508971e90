//! Sources that went stale together have one cause, whichever of them is named.

use countersign_base::words;
use countersign_detect::CheckKind;
use countersign_graph::{Asset, loaders_in_words};
use jiff::Timestamp;

use super::{Candidate, Diagnoser, Fault};

/// A loader's daily tables have their last rows this long before its hourly ones.
const DAILY_LOAD_HOURS: i64 = 26;

impl<'a> Diagnoser<'_, 'a> {
    /// `gaps` has one for each source. Those of one stop become one, which is named for all.
    pub(super) fn as_one_stop(&self, mut gaps: Vec<Candidate<'a>>) -> Vec<Candidate<'a>> {
        let mut stale = self.investigation.failing(CheckKind::Freshness);
        stale.retain(|(table, _)| table.loader().is_some());
        let mut tables: Vec<&Asset> = stale.iter().map(|(table, _)| *table).collect();
        tables.dedup_by_key(|table| &table.id);
        let times = stale.iter().filter_map(|(_, it)| it.fingerprint.parse::<Timestamp>().ok());
        let (first, last) = (times.clone().min(), times.max());
        let is_one_loader = tables.windows(2).all(|pair| pair[0].shares_loader_with(pair[1]));
        let hours_apart = first.zip(last).map(|(a, b)| b.duration_since(a).as_hours());
        let is_together = match is_one_loader {
            true => hours_apart.is_none_or(|hours| hours <= DAILY_LOAD_HOURS),
            false => hours_apart == Some(0),
        };
        if tables.len() < 2 || !is_together {
            return gaps;
        }
        let is_stale = |gap: &mut Candidate| tables.iter().any(|it| it.id == gap.cause.asset);
        let rank = |gap: &Candidate| (gap.weight.fit(), gap.weight.fails_a_check);
        let best = gaps
            .extract_if(.., is_stale)
            .reduce(|best, next| if rank(&next) > rank(&best) { next } else { best });
        let Some(mut stop) = best else { return gaps };
        let (loaders, count) = (loaders_in_words(&tables), words::count(tables.len(), "source"));
        let since = last.map(|time| format!(" since {}", words::when(time))).unwrap_or_default();
        stop.cause.summary = format!(
            "Loading from {loaders} has stopped: {count} went stale together, with no new rows{since}. They are {}.",
            words::list(tables.iter().map(|table| &table.name))
        );
        stop.fault = Fault::Elsewhere(vec![
            format!("Ask whoever runs the loading of {loaders} to start it again."),
            "Once the rows land, Countersign tests whether the models take them in.".to_owned(),
        ]);
        gaps.insert(0, stop);
        gaps
    }
}
