//! What a review of a series found, in words.

use countersign_base::words;
use countersign_baseline::Grain;
use jiff::{Timestamp, tz::TimeZone};

use super::{LearnedSeriesState, SeriesRules, at};
use crate::{CheckResult, CheckStatus, Deviation};

pub fn bucket_label(start: Timestamp, grain: Grain, zone: &TimeZone) -> String {
    let format = match grain {
        Grain::Hour => "%Y-%m-%d %H:%M",
        Grain::Day | Grain::Week => "%Y-%m-%d",
    };
    start.to_zoned(zone.clone()).strftime(format).to_string()
}

/// Puts what [`LearnedSeriesState::review`] found into words.
pub(crate) fn verdict(
    result: CheckResult,
    subject: &str,
    deviation: Deviation,
    learned: &LearnedSeriesState,
    terms: &SeriesRules,
) -> CheckResult {
    let not_finite = not_finite_in_words(subject, learned, terms);
    let Some(worst) = deviation.worst() else {
        if let Some(summary) = not_finite {
            if learned.not_finite.values().all(|is_accepted| *is_accepted) {
                let summary = summary + " This was accepted when its incident closed.";
                return result.is(CheckStatus::Warned, summary);
            }
            let result = result.is(CheckStatus::Failed, summary);
            return CheckResult { deviation: Some(deviation), ..result };
        }
        return match learned.is_learning() {
            true => result.is(CheckStatus::Learning, format!("{subject} is still learning.")),
            false => {
                result.is(CheckStatus::Passed, format!("{subject} is within its usual range."))
            }
        };
    };
    let mut when = bucket_label(worst.start, terms.baseline.grain, terms.baseline.zone);
    if terms.baseline.grain == Grain::Hour {
        when += &worst.start.to_zoned(terms.baseline.zone.clone()).strftime(" %Z").to_string();
    }
    let finding = match (worst.value, worst.expected) {
        (0.0, _) => "fell to zero".to_owned(),
        (value, 0.0) => format!("rose from zero to {}", words::amount(value)),
        (value, expected) if value / expected >= 3.0 => {
            format!(
                "is {} times its usual value",
                words::amount((value / expected * 10.0).round() / 10.0)
            )
        }
        (value, expected) => {
            let side = if value > expected { "above" } else { "below" };
            format!("is {} {side} its usual value", words::percent(worst.change().abs()))
        }
    };
    let others = match deviation.buckets.len() - 1 {
        0 => String::new(),
        more => format!(
            ", and was also off for {}",
            words::count(more, &format!("more {}", terms.baseline.grain.name()))
        ),
    };
    let also = not_finite.map(|sentence| format!(" {sentence}")).unwrap_or_default();
    let summary = format!("{subject} {finding} on {when}{others}.{also}");
    CheckResult { deviation: Some(deviation), ..result.is(CheckStatus::Failed, summary) }
}

fn not_finite_in_words(
    subject: &str,
    learned: &LearnedSeriesState,
    terms: &SeriesRules,
) -> Option<String> {
    let (newest, _) = learned.not_finite.last_key_value()?;
    let when = bucket_label(at(*newest)?, terms.baseline.grain, terms.baseline.zone);
    let others = match learned.not_finite.len() - 1 {
        0 => String::new(),
        more => {
            format!(
                ", and for {}",
                words::count(more, &format!("more {}", terms.baseline.grain.name()))
            )
        }
    };
    Some(format!("{subject} is NaN or infinite on {when}{others}."))
}
