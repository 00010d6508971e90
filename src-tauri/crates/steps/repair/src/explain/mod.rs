//! Where the change of a number is concentrated.

mod cube;
mod number;
mod parts;
mod slices;
mod stretch;

use countersign_base::{Code, Error, Result, words};
use countersign_detect::metric::bucket_label;
use jiff::Timestamp;

pub use self::cube::is_impersonal;
use self::slices::Cell;
pub(crate) use self::{
    cube::{BLANK, Cube, Dimension, Rows, WITHHELD},
    number::{Number, against_usual},
    slices::Slice,
    stretch::{Stretch, Time},
};
use crate::{ExplainedSegment, Explanation, Investigation, WatchedMetric};

impl Investigation<'_> {
    /// The bucket that holds `time`.
    pub async fn explain(
        &self,
        watched: &WatchedMetric,
        segment: Option<String>,
        time: Timestamp,
    ) -> Result<Explanation> {
        let (metric, zone) = (&watched.metric, watched.metric.zone()?);
        let table = self
            .graph
            .get(&watched.asset)
            .filter(|it| it.relation.is_some() && !metric.is_pushed());
        let table = table.ok_or_else(|| {
            let message =
                format!("The values of {} are pushed, so it has no rows to slice.", metric.name);
            Error::new(
                Code::WrongState,
                message,
                "Explain a metric that is read from the warehouse.",
            )
        })?;
        let start = metric.grain.floor(time, &zone);
        let (end, label) =
            (metric.grain.end(start, &zone), bucket_label(start, metric.grain, &zone));
        if start > self.now {
            return Err(Error::new(
                Code::BadInput,
                format!("{label} has not begun."),
                "Give a time that has passed.",
            ));
        }
        self.job.report(format!("Slicing {}", metric.name));
        let mut whole = metric.clone();
        whole.by = whole.by.filter(|_| segment.is_some());
        let number = Number::read(self, whole, table, segment.clone(), vec![start]).await?;
        let series = watched.learned.segments.get(segment.as_deref().unwrap_or_default());
        if segment.is_some() && series.is_none() && !number.has_its_segment() {
            let message = format!("{} has no such segment around {label}.", metric.name);
            return Err(Error::new(Code::NotFound, message, "Check its spelling and its case."));
        }
        let point =
            series.and_then(|series| series.points.iter().find(|point| point.time == start));
        let value = number.value()?;
        let expected =
            point.and_then(|point| point.expected).or(number.usual()).ok_or_else(|| {
                let message = format!("{} has no earlier rows to compare with.", number.name());
                Error::new(
                    Code::NotFound,
                    message,
                    "Check the time and the segment, or wait for more history.",
                )
            })?;
        let segments = number.segments(self, value - expected).await?;
        let unfinished = if end > self.now { " That bucket is not over yet." } else { "" };
        let summary = format!(
            "{} {}.{unfinished} {}",
            number.name(),
            against_usual(value, expected),
            where_it_is(segments.as_deref())
        );
        let (metric, segments) = (metric.name.clone(), segments.unwrap_or_default());
        Ok(Explanation { metric, segment, start, end, label, value, expected, segments, summary })
    }
}

pub(crate) fn where_it_is(segments: Option<&[ExplainedSegment]>) -> String {
    let each = |segment: &ExplainedSegment| {
        format!("{} holds {}", segment.name(), words::percent(segment.share))
    };
    match segments {
        None => {
            "Only sums, counts, averages and their ratios can be split into segments.".to_owned()
        }
        Some([]) => "No segment stands out.".to_owned(),
        Some(segments) => format!("Of the change, {}.", words::list(segments.iter().map(each))),
    }
}

impl ExplainedSegment {
    /// Such as "provider = beta with country = DE".
    pub fn name(&self) -> String {
        Vec::from_iter(self.labels.iter().map(|(column, value)| format!("{column} = {value}")))
            .join(" with ")
    }
}
