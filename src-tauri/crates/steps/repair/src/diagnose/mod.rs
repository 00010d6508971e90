//! Accounts for a change.
//!
//! The symptom is a quantity: one number, off by so much. Each module under `causes` looks for one
//! kind of fault upstream of it, and says what the number would be without that fault. `rank` then
//! chooses by the share that each explains.

mod causes;
mod inputs;
mod probes;
mod rank;
mod spread;
mod survey;
mod symptom;
mod what_if;

use std::sync::Arc;

use countersign_base::{Code, Error, Result, words};
use countersign_graph::Asset;
use countersign_system::git::Commit;

use self::{
    causes::{DETECTORS, Detector},
    inputs::Inputs,
    rank::{Outcome, Weight},
    survey::Survey,
    symptom::Symptom,
};
use crate::{
    Cause, CauseKind, Diagnosis, Evidence, FileChange, Investigation, Removal, Segment,
    explain::{Stretch, against_usual, where_it_is},
    investigation::is_query_error,
};

pub(crate) use self::causes::{
    Duplicated, Respelled, Skipped, Unlisted, WatermarkColumns, compared_literal,
};

/// Each number that is tried costs a whole search.
const MOST_NUMBERS: usize = 3;

pub struct Finding<'a> {
    pub diagnosis: Diagnosis,
    pub(crate) fault: Fault<'a>,
}

impl Finding<'_> {
    fn is_unknown(&self) -> bool {
        self.diagnosis.cause.kind == CauseKind::Unknown
    }
}

/// What a fix needs to know about a cause.
pub(crate) enum Fault<'a> {
    /// Copies of a row landed in a table that dbt does not build.
    Delivered(Duplicated<'a>),
    /// An incremental model adds rows that it has already.
    Reread {
        model: &'a Asset,
        key: Vec<String>,
    },
    /// A model joins a table that has several rows where it expects one.
    FannedOut {
        model: &'a Asset,
        dimension: Duplicated<'a>,
    },
    /// The cause's own model comes first, and then those beside it that have gone wrong alike.
    Skipped(Vec<Skipped<'a>>),
    /// An incremental model keeps rows that its source has deleted.
    Kept(Removal),
    Respelled(Respelled<'a>),
    Unlisted(Unlisted<'a>),
    Committed {
        commit: Commit,
        revert: Vec<FileChange>,
    },
    /// A build failed or never ran. If it would succeed now, a rerun is the fix. Otherwise these steps are.
    Unbuilt(Vec<String>),
    /// No code change is right. These are the steps for whoever can fix it.
    Elsewhere(Vec<String>),
}

struct Candidate<'a> {
    cause: Cause,
    fault: Fault<'a>,
    weight: Weight,
}

struct Diagnoser<'c, 'a> {
    investigation: &'c Investigation<'a>,
    /// `None` when no number has moved, and only a table's check fails.
    symptom: Option<Symptom<'a>>,
    /// The symptom's, or else the last days.
    stretch: Stretch,
    inputs: Inputs,
    evidence: Vec<Evidence>,
    surveys: Option<Arc<Vec<Survey<'a>>>>,
}

impl<'a> Investigation<'a> {
    pub async fn diagnose(&self) -> Result<Finding<'a>> {
        let is_failing =
            |asset: &&Asset| self.signals.iter().any(|signal| signal.asset == asset.id);
        let first = self.upstream().into_iter().find(is_failing).ok_or_else(|| {
            let message = "The incident's tables are no longer in the graph.";
            Error::new(Code::NotFound, message, "Close it if they were removed on purpose.")
        })?;
        let (symptom, ()) =
            tokio::join!(Box::pin(Symptom::of(self, &[])), Box::pin(self.compile_ahead()));
        let name_of = |symptom: &Symptom| symptom.number.metric.name.clone();
        let mut unexplained = Vec::from_iter(symptom.iter().flatten().map(name_of));
        let finding = self.account_for(first, symptom).await?;
        // One number that nothing explains must not hide the fault that explains another.
        while finding.is_unknown() && (1..MOST_NUMBERS).contains(&unexplained.len()) {
            let Ok(Some(next)) = Box::pin(Symptom::of(self, &unexplained)).await else { break };
            let name = name_of(&next);
            let mut other = self.account_for(first, Ok(Some(next))).await?;
            if !other.is_unknown() && other.diagnosis.cause.kind != CauseKind::NoFaultFound {
                let left = words::list(&unexplained);
                other.diagnosis.note.push(format!("It does not account for the change in {left}."));
                return Ok(other);
            }
            unexplained.push(name);
        }
        Ok(finding)
    }

    async fn account_for(
        &self,
        first: &'a Asset,
        symptom: Result<Option<Symptom<'a>>>,
    ) -> Result<Finding<'a>> {
        let (symptom, unread) = match symptom {
            Err(error) if is_query_error(&error) => (None, Some(error)),
            symptom => (symptom?, None),
        };
        let mut diagnoser = Diagnoser {
            investigation: self,
            stretch: symptom
                .as_ref()
                .map_or_else(|| symptom::last_days(self), |it| it.number.stretch.clone()),
            inputs: Inputs::of(self, symptom.as_ref()),
            symptom,
            evidence: Vec::new(),
            surveys: None,
        };
        unread.iter().for_each(|error| diagnoser.could_not(first, "read the number", error));
        let (candidates, untested) = Box::pin(diagnoser.gather(first)).await?;
        Box::pin(diagnoser.conclude(first, candidates, &untested)).await
    }
}

impl<'a> Diagnoser<'_, 'a> {
    /// With each step that could not be run, and how many candidates came before it.
    async fn gather(
        &mut self,
        first: &Asset,
    ) -> Result<(Vec<Candidate<'a>>, Vec<(usize, &'static str)>)> {
        let (mut candidates, mut untested) = (Vec::new(), Vec::new());
        for (place, &Detector { what, search }) in DETECTORS.iter().enumerate() {
            self.investigation.job.report_step(format!("Testing {what}"), place, DETECTORS.len());
            match search(self).await {
                Ok(found) => candidates.extend(found),
                Err(error) if is_query_error(&error) => {
                    self.could_not(first, &format!("test {what}"), &error);
                    untested.push((candidates.len(), what));
                }
                Err(error) => return Err(error),
            }
            if candidates.iter().any(|it| it.weight.settles_it(self.symptom.is_some())) {
                break;
            }
        }
        Ok((candidates, untested))
    }

    async fn conclude(
        mut self,
        first: &'a Asset,
        mut candidates: Vec<Candidate<'a>>,
        untested: &[(usize, &'static str)],
    ) -> Result<Finding<'a>> {
        for Candidate { cause, weight, .. } in &mut candidates {
            cause.explains = weight.share.map(|share| share.clamp(0.0, 1.0));
        }
        let weights: Vec<_> = candidates.iter().map(|it| it.weight).collect();
        let first_untested = untested.first().map(|(before, _)| *before);
        let Candidate { mut cause, mut fault, weight } =
            match rank::choose(&weights, self.symptom.is_some(), first_untested) {
                Outcome::Cause(place) => candidates.remove(place),
                Outcome::CouldNotTell => self.could_not_tell(first, untested),
            };
        let mut note = Vec::new();
        if let Some(Symptom { number, value, expected }) = &self.symptom {
            let segments = match number.segments(self.investigation, value - expected).await {
                Err(error) if is_query_error(&error) => None,
                segments => segments?,
            };
            // The cause may name a slice by a column that the number's own table lacks.
            let told = segments.as_deref().filter(|it| !it.is_empty() || cause.segments.is_empty());
            let place = told.map(|it| format!(" {}", where_it_is(Some(it))));
            note.push(format!(
                "{} {}.{}",
                number.name(),
                against_usual(*value, *expected),
                place.unwrap_or_default()
            ));
            for (column, value) in segments.into_iter().flatten().flat_map(|it| it.labels) {
                if cause.segments.iter().all(|known| known.value != value) {
                    cause.segments.push(Segment { column, value, rows: None });
                }
            }
        }
        note.push(cause.summary.clone());
        note.extend(self.account(&cause, weight));
        if let Fault::Skipped(all) = &mut fault {
            let (kind, rows) = (cause.kind, cause.rows.unwrap_or_default());
            for Candidate { cause, fault, weight } in &candidates {
                let is_alike = cause.kind == kind && cause.rows.unwrap_or_default() * 10 >= rows;
                let graph = self.investigation.graph;
                let is_beside = all.iter().all(|it| {
                    !graph.feeds(&it.model.id, &cause.asset)
                        && !graph.feeds(&cause.asset, &it.model.id)
                });
                if let Fault::Skipped(others) = fault
                    && is_beside
                    && (is_alike || weight.fails_a_check)
                {
                    all.extend(others.iter().cloned());
                    note.push(cause.summary.clone());
                }
            }
        }
        let faults = candidates
            .into_iter()
            .map(|it| it.cause)
            .filter(|it| it.kind != CauseKind::NoFaultFound && !note.contains(&it.summary));
        let mut side_findings = Vec::from_iter(faults);
        side_findings.dedup_by(|one, other| one.summary == other.summary);
        let diagnosis = Diagnosis {
            cause,
            note,
            side_findings,
            evidence: self.evidence,
            at: self.investigation.now,
        };
        Ok(Finding { diagnosis, fault })
    }

    fn account(&self, cause: &Cause, weight: Weight) -> Option<String> {
        let (symptom, share) = (self.symptom.as_ref()?, cause.explains?);
        if cause.kind == CauseKind::NoFaultFound && cause.rows.is_none() {
            return None;
        }
        let part = match share {
            0.9.. => "That accounts for the change.".to_owned(),
            _ => format!("That accounts for {} of the change.", words::percent(share)),
        };
        let without =
            weight.without.filter(|_| cause.kind != CauseKind::NoFaultFound).map(|without| {
                format!(
                    " Without it, {} would be {}.",
                    symptom.number.metric.name,
                    words::amount(without)
                )
            });
        Some(part + &without.unwrap_or_default())
    }

    fn could_not_tell(&mut self, first: &Asset, untested: &[(usize, &str)]) -> Candidate<'a> {
        let investigation = self.investigation;
        for signal in investigation.signals.iter().filter(|signal| signal.asset == first.id) {
            self.note(first, signal.summary.clone(), None, true);
        }
        let (why, next) = match untested {
            [] => (
                "nothing that was found accounts for it".to_owned(),
                "Read the evidence to see what has been ruled out.",
            ),
            _ => (
                format!(
                    "Countersign was unable to test {}",
                    words::list(untested.iter().map(|it| it.1))
                ),
                "Fix what the evidence says kept it from testing, and diagnose it again.",
            ),
        };
        let summary =
            format!("Could not tell: {why}. The first table to fail a check is {}.", first.name);
        let steps =
            [next, "If the change is real, mark it as the new normal or close the incident."];
        let cause = self.flagged_cause(CauseKind::Unknown, first, None, summary);
        Candidate {
            cause,
            fault: Fault::Elsewhere(steps.map(str::to_owned).into()),
            weight: Weight::default(),
        }
    }

    fn could_not(&mut self, asset: &Asset, what: &str, error: &Error) {
        self.note(
            asset,
            format!("Could not {what}. {} {}", error.message, error.hint),
            None,
            false,
        );
        self.evidence.last_mut().into_iter().for_each(|last| last.untested = Some(true));
    }

    fn note(&mut self, asset: &Asset, finding: String, sql: Option<&str>, at_fault: bool) {
        if self.evidence.iter().all(|known| known.finding != finding) {
            let (asset, sql) = (asset.id.clone(), sql.map(str::to_owned));
            self.evidence.push(Evidence {
                finding,
                sql,
                asset,
                at_fault,
                rows_sql: None,
                untested: None,
            });
        }
    }

    /// Lets a person see the rows of the newest finding.
    fn show_rows(&mut self, sql: String) {
        self.evidence.last_mut().into_iter().for_each(|last| last.rows_sql = Some(sql.clone()));
    }
}

/// Who to ask about an asset, for a sentence.
fn owner_of(asset: &Asset) -> String {
    match asset.owners.as_slice() {
        [] => format!("the owner of {}", asset.name),
        owners => words::list(owners),
    }
}
