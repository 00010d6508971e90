//! An incident's title says what was seen, and claims no cause.

use countersign_base::words;
use countersign_detect::{CheckKind, CheckResult};
use countersign_graph::{Graph, loaders_in_words};

const MAX_CHARS: usize = 160;

pub fn title(headline: &CheckResult, failing: &[&CheckResult], graph: &Graph) -> String {
    let title = stopped_sources(headline, failing, graph)
        .or_else(|| daily_rows(headline, graph))
        .unwrap_or_else(|| {
            let details =
                if headline.kind == CheckKind::Drift { ". " } else { ", and was also off for" };
            headline.summary.split(details).next().unwrap_or_default().to_owned()
        });
    title.trim_end_matches('.').chars().take(MAX_CHARS).collect()
}

fn stopped_sources(headline: &CheckResult, all: &[&CheckResult], graph: &Graph) -> Option<String> {
    let stale = all.iter().filter(|check| check.kind == CheckKind::Freshness);
    let mut sources: Vec<_> = stale.filter_map(|check| graph.get(&check.asset)).collect();
    sources.retain(|table| table.loader().is_some());
    sources.sort_by_key(|table| &table.id);
    sources.dedup_by_key(|table| &table.id);
    (sources.len() > 1 && matches!(headline.kind, CheckKind::Freshness | CheckKind::Metric)).then(
        || {
            let count = words::count(sources.len(), "source");
            format!("{count} of {} have no new rows", loaders_in_words(&sources))
        },
    )
}

fn daily_rows(check: &CheckResult, graph: &Graph) -> Option<String> {
    let day = check.deviation.as_ref().filter(|_| check.kind == CheckKind::Volume)?.worst()?;
    Some(format!(
        "{} has {} rows than usual on {}: {} against {}",
        graph.name(&check.asset),
        if day.value < day.expected { "fewer" } else { "more" },
        day.start.strftime("%Y-%m-%d"),
        words::amount(day.value),
        words::amount(day.expected.round())
    ))
}
