//! One module for each kind of fault: how it is found, and what the number would be without it.

mod broken;
mod category;
mod caught_up;
mod clock;
mod commit;
mod copies;
mod deleted;
mod duplicates;
mod fanout;
mod gap;
mod holes;
mod join_miss;
mod late_key;
mod lateness;
mod misdated;
mod nulls;
mod ordinary;
mod reissued;
mod respelled;
mod shift;
mod skipped;
mod stopped;
mod unbuilt;

use countersign_base::Result;

pub(crate) use self::{
    category::{Unlisted, compared_literal},
    duplicates::Duplicated,
    lateness::Stamps,
    respelled::Respelled,
    skipped::Skipped,
};
use super::{Candidate, Fault, Inquiry, Weight, owner_of};
use crate::Cause;

type Found<'a> = Option<(Cause, Fault<'a>)>;
type Candidates<'a> = Result<Vec<Candidate<'a>>>;

#[derive(Clone, Copy)]
pub(super) enum Step {
    Commit,
    Schema,
    Duplicates,
    Build,
    Clock,
    Incremental,
    Copies,
    Gap,
    Nulls,
    Joins,
    Categories,
    Values,
    Unbuilt,
    Ordinary,
}

/// A fault comes before those that it can bring about: a shifted clock has rows skipped, and a
/// stopped feed has joins miss.
pub(super) const STEPS: [(Step, &str); 14] = [
    (Step::Commit, "recent commits"),
    (Step::Schema, "for a changed schema"),
    (Step::Duplicates, "for duplicates"),
    (Step::Build, "for a failed build"),
    (Step::Clock, "for a shifted clock"),
    (Step::Incremental, "the incremental models against a full build"),
    (Step::Copies, "for copies under new ids"),
    (Step::Gap, "for a gap in the feed"),
    (Step::Nulls, "for missing values"),
    (Step::Joins, "the joins and filters"),
    (Step::Categories, "for new categories"),
    (Step::Values, "for shifted values"),
    (Step::Unbuilt, "the tables against a fresh build"),
    (Step::Ordinary, "whether the change is real"),
];

impl<'a> Inquiry<'_, 'a> {
    pub(super) async fn take(&mut self, step: Step) -> Candidates<'a> {
        match step {
            Step::Commit => Box::pin(self.bad_commits()).await,
            Step::Schema => Ok(self.changed_schema()),
            Step::Duplicates => Box::pin(self.duplicates()).await,
            Step::Build => Ok(self.failed_build()),
            Step::Clock => Box::pin(self.shifted_clocks()).await,
            Step::Incremental => Box::pin(self.drifted_models()).await,
            Step::Copies => Box::pin(self.copies_by_content()).await,
            Step::Gap => Box::pin(self.feed_gaps()).await.map(|gaps| self.as_one_stop(gaps)),
            Step::Nulls => Box::pin(self.missing_values()).await,
            Step::Joins => Box::pin(self.missed_joins()).await,
            Step::Categories => Box::pin(self.new_categories()).await,
            Step::Values => Box::pin(self.shifted_values()).await,
            Step::Unbuilt => Box::pin(self.unbuilt_models()).await,
            Step::Ordinary => {
                let mut found = Box::pin(self.ordinary_rows()).await?;
                found.extend(self.failed_test());
                Ok(found)
            }
        }
    }
}
