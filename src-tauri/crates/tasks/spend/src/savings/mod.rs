//! Savings that are made in the dbt project.

pub(crate) mod tags;
pub(crate) mod unread;

use crate::{Saving, SpendUnit};

/// Seconds cannot be weighed against what is billed, so they come after it.
pub(crate) fn sort(savings: &mut [Saving]) {
    let rank = |it: &Saving| (it.estimate.is_none(), it.unit == SpendUnit::Seconds);
    let size = |it: &Saving| it.estimate.unwrap_or_default();
    savings.sort_by(|a, b| {
        rank(a).cmp(&rank(b)).then(size(b).total_cmp(&size(a))).then_with(|| a.id.cmp(&b.id))
    });
}
