//! Savings that are made in the dbt project.

pub(crate) mod tags;
pub(crate) mod unread;

use crate::{Saving, SpendUnit};

impl Saving {
    /// Whether it saves enough in 30 days for an owner to read and sign it.
    pub fn is_worth_a_signature(&self) -> bool {
        let least = match self.unit {
            SpendUnit::Credits => 1.0,
            SpendUnit::BytesBilled => 2_f64.powi(38),
            SpendUnit::Seconds => 600.0,
        };
        self.estimate.is_none_or(|estimate| estimate >= least)
    }
}

/// Seconds cannot be weighed against what is billed, so they come after it.
pub(crate) fn sort(savings: &mut [Saving]) {
    let rank = |it: &Saving| (it.estimate.is_none(), it.unit == SpendUnit::Seconds);
    let size = |it: &Saving| it.estimate.unwrap_or_default();
    savings.sort_by(|a, b| {
        rank(a).cmp(&rank(b)).then(size(b).total_cmp(&size(a))).then_with(|| a.id.cmp(&b.id))
    });
}
