//! Savings that are made in the dbt project.

pub(crate) mod tags;
pub(crate) mod unread;

use crate::{Saving, SpendUnit};

/// The least in 30 days that is worth an owner's reading and signing.
pub(crate) fn is_worth_a_signature(saving: &Saving) -> bool {
    let least = match saving.unit {
        SpendUnit::Credits => 1.0,
        SpendUnit::BytesBilled => 2_f64.powi(38),
        SpendUnit::Seconds => 600.0,
    };
    saving.estimate.is_none_or(|estimate| estimate >= least)
}

/// Seconds cannot be weighed against what is billed, so they come after it.
pub(crate) fn sort(savings: &mut [Saving]) {
    let rank = |it: &Saving| (it.estimate.is_none(), it.unit == SpendUnit::Seconds);
    let size = |it: &Saving| it.estimate.unwrap_or_default();
    savings.sort_by(|a, b| {
        rank(a).cmp(&rank(b)).then(size(b).total_cmp(&size(a))).then_with(|| a.id.cmp(&b.id))
    });
}
