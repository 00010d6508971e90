//! How far a change would be felt, in one word.

use serde::Serialize;

use crate::{AssetKind, Reach};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Impact {
    Low,
    Medium,
    High,
    Critical,
}

impl Reach {
    /// Of the listed assets.
    pub fn count(&self, kinds: &[AssetKind]) -> usize {
        self.assets.iter().filter(|hit| kinds.contains(&hit.asset.kind)).count()
    }

    /// Reports and exposures count too. A workbook is not counted beside its own dashboards.
    pub fn dashboards(&self) -> usize {
        use AssetKind::*;
        self.count(&[Dashboard, Report, Exposure]).max(self.count(&[Workbook]))
    }

    /// `None` when next to nothing was reached, and a caveat says that there may be more.
    pub fn impact(&self) -> Option<Impact> {
        match (self.total, self.dashboards()) {
            (11.., 1..) => Some(Impact::Critical),
            (6.., _) | (_, 1..) => Some(Impact::High),
            (2.., _) => Some(Impact::Medium),
            _ => self.caveats.is_empty().then_some(Impact::Low),
        }
    }
}
