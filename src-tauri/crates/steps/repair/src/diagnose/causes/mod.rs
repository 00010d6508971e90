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

use std::pin::Pin;

use countersign_base::Result;

use super::{Candidate, Diagnoser, Fault, Weight, owner_of};
use crate::Cause;

pub(crate) use self::{
    category::{Unlisted, compared_literal},
    duplicates::Duplicated,
    lateness::WatermarkColumns,
    respelled::Respelled,
    skipped::Skipped,
};

type Found<'a> = Option<(Cause, Fault<'a>)>;
type Candidates<'a> = Result<Vec<Candidate<'a>>>;

type Search<'s, 'a> = Pin<Box<dyn Future<Output = Candidates<'a>> + Send + 's>>;

/// Looks for one kind of fault.
pub(super) struct Detector {
    /// It follows "Testing".
    pub what: &'static str,
    pub search: for<'s, 'c, 'a> fn(&'s mut Diagnoser<'c, 'a>) -> Search<'s, 'a>,
}

macro_rules! detectors {
    ($($what:literal => |$it:ident| $search:expr;)*) => {
        &[$(Detector { what: $what, search: |$it| Box::pin(async move { $search }) }),*]
    };
}

/// A new cause is a module, and a line here. A fault comes before those that it can bring about: a
/// shifted clock has rows skipped, and a stopped feed has joins miss.
pub(super) static DETECTORS: &[Detector] = detectors! {
    "recent commits" => |it| it.bad_commits().await;
    "for a changed schema" => |it| Ok(it.changed_schema());
    "for duplicates" => |it| it.duplicates().await;
    "for a failed build" => |it| Ok(it.failed_build());
    "for a shifted clock" => |it| it.shifted_clocks().await;
    "the incremental models against a full build" => |it| it.drifted_models().await;
    "for duplicates under new ids" => |it| it.copies_by_content().await;
    "for a gap in the feed" => |it| it.feed_gaps().await.map(|gaps| it.as_one_stop(gaps));
    "for missing values" => |it| it.missing_values().await;
    "the joins and filters" => |it| it.missed_joins().await;
    "for new categories" => |it| it.new_categories().await;
    "for shifted values" => |it| it.shifted_values().await;
    "the tables against a fresh build" => |it| it.unbuilt_models().await;
    "whether the change is real" => |it| Ok(it.ordinary_rows().await?.into_iter().chain(it.failed_test()).collect());
};
