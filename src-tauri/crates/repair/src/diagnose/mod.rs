//! Walks upstream, testing each hop with SQL, to where the data first goes wrong.
//!
//! Each module tests for one family of causes. They run from the most certain to the least, and the
//! first that finds its cause ends the inquiry.

mod broken;
mod commit;
mod duplicates;
mod fanout;
mod gap;
mod late_key;
mod lateness;
mod shift;
mod skipped;
mod spread;
mod window;

use countersign_base::{Code, Error, Result};
use countersign_connectors::git::Commit;
use countersign_graph::Asset;
pub(crate) use duplicates::Duplicated;
pub(crate) use lateness::Stamps;
pub(crate) use skipped::Skipped;

use crate::{Case, Cause, CauseKind, Diagnosis, Evidence, FileChange, case::is_local};

pub struct Finding<'a> {
    pub diagnosis: Diagnosis,
    pub(crate) fault: Fault<'a>,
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
    Skipped(Skipped<'a>),
    Committed {
        commit: Commit,
        revert: Vec<FileChange>,
    },
    /// A build failed or never ran. If it would succeed now, a rerun is the fix. Otherwise these steps are.
    Unbuilt(Vec<String>),
    /// No code change is right. These are the steps for whoever can mend it.
    Elsewhere(Vec<String>),
}

type Found<'a> = Option<(Cause, Fault<'a>)>;

struct Inquiry<'c, 'a> {
    case: &'c Case<'a>,
    evidence: Vec<Evidence>,
    /// A real fault that does not explain the signals well. It stands if nothing else does.
    fallback: Found<'a>,
}

#[derive(Clone, Copy)]
enum Suspect {
    Commit,
    Schema,
    Duplicates,
    Build,
    SkippedRows,
    FeedGap,
    ValueShift,
}

const SUSPECTS: [(Suspect, &str); 7] = [
    (Suspect::Commit, "recent commits"),
    (Suspect::Schema, "for a changed schema"),
    (Suspect::Duplicates, "for duplicates"),
    (Suspect::Build, "for a failed build"),
    (Suspect::SkippedRows, "for skipped rows"),
    (Suspect::FeedGap, "for a gap in the feed"),
    (Suspect::ValueShift, "for shifted values"),
];

impl<'a> Case<'a> {
    pub async fn diagnose(&self) -> Result<Finding<'a>> {
        let is_failing =
            |asset: &&Asset| self.signals.iter().any(|signal| signal.asset == asset.id);
        let first = self.upstream().into_iter().find(is_failing).ok_or_else(|| {
            let message = "The incident's tables are no longer in the graph.";
            Error::new(Code::NotFound, message, "Close it if they were removed on purpose.")
        })?;
        let mut inquiry = Inquiry { case: self, evidence: Vec::new(), fallback: None };
        let found = inquiry.run(first).await?.or(inquiry.fallback.take());
        let (cause, fault) =
            found.or_else(|| inquiry.failed_test()).unwrap_or_else(|| inquiry.unknown(first));
        Ok(Finding {
            diagnosis: Diagnosis { cause, evidence: inquiry.evidence, at: self.now },
            fault,
        })
    }
}

impl<'a> Inquiry<'_, 'a> {
    async fn run(&mut self, first: &Asset) -> Result<Found<'a>> {
        for (step, (suspect, what)) in SUSPECTS.into_iter().enumerate() {
            self.case.job.report_step(format!("Testing {what}"), step, SUSPECTS.len());
            let outcome = match suspect {
                Suspect::Commit => self.bad_commit().await,
                Suspect::Schema => Ok(self.changed_schema()),
                Suspect::Build => Ok(self.failed_build()),
                Suspect::Duplicates => self.duplicates().await,
                Suspect::SkippedRows => self.skipped_rows().await,
                Suspect::FeedGap => self.feed_gap().await,
                Suspect::ValueShift => self.value_shift().await,
            };
            match outcome {
                Ok(None) => {}
                Err(error) if is_local(&error) => {
                    let finding =
                        format!("Could not test {what}. {} {}", error.message, error.hint);
                    self.note(first, finding, None, false);
                }
                outcome => return outcome,
            }
        }
        Ok(None)
    }

    fn note(&mut self, asset: &Asset, finding: String, sql: Option<&str>, at_fault: bool) {
        if self.evidence.iter().all(|known| known.finding != finding) {
            let (asset, sql) = (asset.id.clone(), sql.map(str::to_owned));
            self.evidence.push(Evidence { finding, sql, asset, at_fault });
        }
    }

    fn unknown(&mut self, first: &Asset) -> (Cause, Fault<'a>) {
        let case = self.case;
        for signal in case.signals.iter().filter(|signal| signal.asset == first.id) {
            self.note(first, signal.summary.clone(), None, true);
        }
        let summary =
            format!("The cause is unknown. The first table to fail a check is {}.", first.name);
        let steps = vec![
            "Read the evidence to see what has been ruled out.".to_owned(),
            "If the change is real, mark it as the new normal or close the incident.".to_owned(),
        ];
        (self.flagged_cause(CauseKind::Unknown, first, None, summary), Fault::Elsewhere(steps))
    }
}

/// Who to ask about an asset, for a sentence.
fn owner_of(asset: &Asset) -> String {
    match asset.owners.as_slice() {
        [] => format!("the owner of {}", asset.name),
        owners => countersign_base::words::list(owners),
    }
}
