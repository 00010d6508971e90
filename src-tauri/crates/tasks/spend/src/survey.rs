//! One measurement, from the meter and the runs to the report and its savings.

use countersign_base::{Job, Result};
use countersign_graph::{AssetId, Graph};
use jiff::Timestamp;

use crate::{
    Meter, ModelRun, Saving, SpendReport,
    meter::{Question, Readers, or_unknown},
    nodes::Nodes,
    period::Period,
    run_time,
    savings::{self, tags, unread},
    tables::Tables,
};

pub struct Survey<'a> {
    pub graph: &'a Graph,
    /// As connecting went. A failure is reported, and the rest is measured.
    pub meter: Result<Option<&'a Meter>>,
    pub runs: &'a [ModelRun],
    /// The tables under metrics and grants, which count as read.
    pub watched: &'a [AssetId],
    /// From 1 to 180, with today.
    pub days: u32,
    pub now: Timestamp,
    pub job: &'a Job,
}

impl Survey<'_> {
    /// The savings come largest first: those that are billed, those in run time, then the rest.
    pub async fn measure(self) -> Result<(SpendReport, Vec<Saving>)> {
        let Self { graph, meter, runs, watched, days, now, job } = self;
        let period = Period::ending(now, days)?;
        job.ensure_active()?;
        let (nodes, unread) = (Nodes::of(graph), unread::models(graph, watched));
        let unread_tables = &Tables::of(unread.iter().copied());
        let question =
            Question { graph, nodes: &nodes, period, unread: &unread, unread_tables, job };
        let reading = match meter {
            Ok(Some(meter)) => job.unless_cancelled(meter.read(&question)).await.map(Some),
            other => other.map(|_| None),
        };

        let (mut unknown, mut savings) = (Vec::new(), Vec::new());
        let loss = "What the warehouse billed could not be read.";
        let (metered, readers) = match or_unknown(reading, loss, &mut unknown)?.flatten() {
            Some(reading) => {
                unknown.extend(reading.unknown);
                savings.extend(reading.savings);
                savings
                    .extend(tags::saving(&reading.tally, graph).filter(|_| reading.sees_every_tag));
                (Some(reading.tally), reading.readers)
            }
            None => (None, Readers::unknown("No record of the warehouse's queries was read.")),
        };
        let run_time = run_time::tally(runs, graph, period);
        let tallies = Vec::from_iter(metered.iter().chain([&run_time]));
        savings.extend(unread::savings(&unread, &readers, &tallies, graph));
        savings::sort(&mut savings);
        let report = SpendReport {
            since: period.since,
            until: period.until,
            metered: metered.map(|tally| tally.breakdown(graph)),
            run_time: run_time.breakdown(graph),
            unknown,
        };
        Ok((report, savings))
    }
}
