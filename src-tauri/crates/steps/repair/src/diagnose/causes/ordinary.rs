//! No fault: every model agrees with its parents, and the change is in a source's ordinary rows.

use countersign_base::words;

use super::{Candidate, Candidates, Diagnoser, Fault, Weight, shift::ask_owner};
use crate::{
    CauseKind,
    diagnose::{
        spread::wherever,
        survey::{ROWS, Survey},
    },
};

/// A fresh build that would take more than this of the change away leaves something unexplained.
const AGREES: f64 = 0.25;
const WITHIN_NOISE: f64 = 0.02;
const ALL_BUT_NONE: f64 = 0.1;

impl<'a> Diagnoser<'_, 'a> {
    pub(super) async fn ordinary_rows(&mut self) -> Candidates<'a> {
        let agrees = self.share_of_a_fresh_build().await?.is_some_and(|share| share.abs() < AGREES);
        let surveys = self.surveys().await?;
        let Some(symptom) = self.symptom.as_ref().filter(|_| agrees) else { return Ok(Vec::new()) };
        let mut found: Vec<_> = surveys.iter().filter_map(|survey| self.moves_in(survey)).collect();
        found.sort_by(|a, b| b.weight.fit().total_cmp(&a.weight.fit()));
        found.truncate(1);
        if symptom.change().abs() <= WITHIN_NOISE * symptom.expected.abs()
            || self.is_within_its_band()
        {
            let summary = "Nothing is at fault: the number is within its usual range, and every model agrees with its sources.";
            let cause = self.flagged_cause(
                CauseKind::NoFaultFound,
                symptom.number.table,
                None,
                summary.to_owned(),
            );
            found = vec![Candidate {
                cause,
                fault: accept(),
                weight: Weight { share: Some(1.0), is_harmless: true, ..Weight::default() },
            }];
        }
        Ok(found)
    }

    /// As a number is that somebody has only asked about.
    fn is_within_its_band(&self) -> bool {
        self.symptom.iter().map(|symptom| &symptom.number).any(|number| {
            let watched =
                self.investigation.metrics.iter().find(|it| it.metric.name == number.metric.name);
            let series = watched.and_then(|it| {
                it.learned.segments.get(number.segment.as_deref().unwrap_or_default())
            });
            let is_normal = |start| {
                series
                    .iter()
                    .flat_map(|it| &it.points)
                    .any(|it| it.time == start && it.expected.is_some() && !it.anomalous)
            };
            number.buckets.iter().copied().all(is_normal)
        })
    }

    /// More or fewer rows, in all or in a slice, or amounts that are a little larger or smaller.
    fn moves_in(&self, survey: &Survey<'a>) -> Option<Candidate<'a>> {
        let (table, cube) = (survey.table, &survey.cube);
        let slices = cube.slices(ROWS, None);
        let slice: Vec<_> = cube.in_common(&slices);
        let (now, usual) = cube.total(ROWS, &[]);
        let is_telling = |now: f64, usual: f64| (now - usual).abs() >= usual.sqrt();
        let mut weights = Vec::from_iter(
            is_telling(now, usual).then(|| self.estimate(survey.change(), Some(now - usual))),
        );
        weights.extend(
            slices.iter().map(|it| {
                self.estimate(it.value / it.expected - 1.0, Some(it.value - it.expected))
            }),
        );
        let sums = survey.columns.iter().filter_map(|it| it.sum).map(|sum| cube.total(sum, &[]));
        weights.extend(sums.map(|(now, usual)| self.estimate(now / usual - 1.0, None)));
        let weight = weights.into_iter().max_by(|a, b| a.fit().total_cmp(&b.fit()))?;

        // A value that vanishes while the rows go on has been replaced, and customers do not do that.
        let has_vanished = slices
            .iter()
            .any(|it| it.value < it.expected * ALL_BUT_NONE && usual - now < it.expected / 2.0);
        if has_vanished {
            let summary = format!(
                "{} has as many rows as ever, but hardly any{}.",
                table.name,
                wherever(&slice)
            );
            let cause = self.sliced_cause(CauseKind::ValueShift, table, None, summary, slice);
            return Some(Candidate { cause, fault: ask_owner(table), weight });
        }
        let rows = match survey.change() {
            change if !is_telling(now, usual) || !change.is_finite() => {
                "its usual number of rows, in another mix".to_owned()
            }
            change => format!(
                "{} {} rows than usual",
                words::percent(change.abs()),
                if change > 0.0 { "more" } else { "fewer" }
            ),
        };
        let most =
            if slice.is_empty() { String::new() } else { format!(", mostly{}", wherever(&slice)) };
        let summary = format!(
            "No fault was found. {} has {rows}{most}. They look ordinary, and every model agrees with its sources.",
            table.name
        );
        let cause = self.sliced_cause(
            CauseKind::NoFaultFound,
            table,
            Some((now - usual).abs().round() as i64),
            summary,
            slice,
        );
        Some(Candidate { cause, fault: accept(), weight: Weight { is_harmless: true, ..weight } })
    }
}

fn accept<'a>() -> Fault<'a> {
    Fault::Elsewhere(vec![
        "If the business expects this change, close the incident.".to_owned(),
        "If it is meant to last, mark it as the new normal.".to_owned(),
    ])
}
