//! Scores that explain themselves.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{CheckKind, CheckResult, CheckStatus};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Score {
    /// Out of 100. Null when nothing could be judged, which is not the same as healthy.
    pub value: Option<u32>,
    pub parts: Vec<ScorePart>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ScorePart {
    pub label: String,
    pub earned: u32,
    pub possible: u32,
    pub reason: String,
}

/// Each aspect counts once, however many columns it covers, so a wide table cannot hide a fault.
const ASPECTS: [(&str, u32, &[CheckKind]); 6] = [
    ("Keys", 25, &[CheckKind::Unique]),
    ("Completeness", 20, &[CheckKind::Nulls, CheckKind::Completeness, CheckKind::Consistency]),
    ("Volume and metrics", 20, &[CheckKind::Volume, CheckKind::Metric, CheckKind::Drift]),
    ("Freshness", 15, &[CheckKind::Freshness]),
    ("Builds and tests", 15, &[CheckKind::Run, CheckKind::Test, CheckKind::Sql]),
    ("Schema", 5, &[CheckKind::Schema]),
];

/// The trade's five dimensions of data quality.
#[derive(Debug, Clone, Copy)]
pub enum Dimension {
    Completeness,
    Accuracy,
    Consistency,
    Freshness,
    Uniqueness,
}

impl Dimension {
    pub fn pass_rate(self, checks: &[CheckResult]) -> Option<f64> {
        use CheckKind::*;
        let kinds: &[CheckKind] = match self {
            Self::Completeness => &[Nulls, Completeness, Consistency],
            Self::Accuracy => &[Metric, Volume, Test, Sql],
            Self::Consistency => &[Schema, Run],
            Self::Freshness => &[Freshness],
            Self::Uniqueness => &[Unique],
        };
        pass_rate(checks.iter().filter(|check| kinds.contains(&check.kind)))
    }
}

/// The percent of the judged checks that passed.
pub fn pass_rate<'c>(checks: impl Iterator<Item = &'c CheckResult>) -> Option<f64> {
    let judged: Vec<_> = checks.filter_map(CheckResult::verdict).collect();
    let passes = judged.iter().filter(|passed| **passed).count();
    (!judged.is_empty()).then(|| 100.0 * passes as f64 / judged.len() as f64)
}

impl CheckResult {
    /// Whether it passed. `None` when it was not judged.
    pub fn verdict(&self) -> Option<bool> {
        use CheckStatus::*;
        match self.status {
            Passed => Some(true),
            Failed | Warned => Some(false),
            Learning | Muted | NotCovered | Unknown => None,
        }
    }
}

impl Score {
    pub fn of(parts: Vec<ScorePart>) -> Self {
        let earned: u32 = parts.iter().map(|part| part.earned).sum();
        let possible: u32 = parts.iter().map(|part| part.possible).sum();
        Self { value: (earned * 100).checked_div(possible), parts }
    }

    /// One table's quality, from its latest checks.
    pub fn quality(results: &[CheckResult]) -> Self {
        let part = |(label, possible, kinds): (&str, u32, &[CheckKind])| {
            let with = |status| {
                results.iter().filter(move |r| r.status == status && kinds.contains(&r.kind))
            };
            let (earned, result) = (with(CheckStatus::Failed).next().map(|result| (0, result)))
                .or_else(|| with(CheckStatus::Warned).next().map(|result| (possible / 2, result)))
                .or_else(|| with(CheckStatus::Passed).next().map(|result| (possible, result)))?;
            let passed = with(CheckStatus::Passed).count();
            let reason = match earned == possible && passed > 1 {
                true => format!("All {passed} checks pass."),
                false => result.summary.clone(),
            };
            Some(ScorePart { label: label.to_owned(), earned, possible, reason })
        };
        let mut score = Self::of(ASPECTS.into_iter().filter_map(part).collect());
        if results.iter().any(|result| result.kind == CheckKind::Scan) {
            score.value = None;
        }
        score
    }
}
