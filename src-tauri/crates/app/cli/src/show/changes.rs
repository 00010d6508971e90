use countersign_api::ReviewedChange;
use countersign_base::words;
use countersign_review::{ChangeReview, ChangeVerdict, ColumnValues, SampledRow};

use super::section;
use crate::reply::Exit;

/// A verdict also fails where a lesser one that it hides would have.
pub fn exit(review: &ChangeReview, fail_on: &[ChangeVerdict]) -> Exit {
    let moves_numbers =
        !review.metrics.is_empty() || review.models.iter().any(|it| it.rows_changed > Some(0));
    let is_risky = review.models.iter().flat_map(|it| &it.risks).any(|risk| risk.is_new);
    let is_unsigned = review.signed_fix.is_none();
    let fails = |verdict, holds: bool| holds && fail_on.contains(&verdict);
    match review.verdict {
        verdict
            if fails(
                ChangeVerdict::Breaking,
                verdict == ChangeVerdict::Breaking && !review.is_signed_to_break,
            ) =>
        {
            Exit::Findings
        }
        // A pipeline that was set to stop at a breakage stops at a leak too.
        _ if [ChangeVerdict::ExposesData, ChangeVerdict::Breaking]
            .into_iter()
            .any(|it| fails(it, !review.exposes.is_empty() && is_unsigned)) =>
        {
            Exit::Findings
        }
        _ if fails(ChangeVerdict::Unknown, !review.unknown.is_empty() && is_unsigned) => {
            Exit::Refused
        }
        _ if fails(ChangeVerdict::ChangesNumbers, moves_numbers && is_unsigned) => Exit::Findings,
        _ if fails(ChangeVerdict::Risky, is_risky && is_unsigned) => Exit::Findings,
        _ => Exit::Fine,
    }
}

/// What follows the Markdown in a terminal, and is no part of a comment.
pub fn values(reviewed: &ReviewedChange) -> String {
    let text = |value: &Option<String>| value.as_deref().map_or("null".to_owned(), words::one_line);
    let column = |it: &ColumnValues| {
        let range = |range: &Option<[String; 2]>| {
            range.as_ref().map_or("none".to_owned(), |it| it.join(" to "))
        };
        let ranges = it
            .after
            .iter()
            .map(|_| format!("was {}, now {}. ", range(&it.before), range(&it.after)));
        let top =
            it.top.iter().map(|it| format!("{} ({} to {})", text(&it.value), it.before, it.after));
        format!(
            "{}: {}Top values: {}",
            it.name,
            String::from_iter(ranges),
            Vec::from_iter(top).join(", ")
        )
    };
    let row = |it: &SampledRow| {
        let sides = [("-", &it.before), ("+", &it.after)].into_iter();
        Vec::from_iter(sides.filter_map(|(sign, side)| {
            Some(format!("{sign} {}", Vec::from_iter(side.as_ref()?.iter().map(text)).join(" | ")))
        }))
    };
    String::from_iter(reviewed.values.iter().map(|model| {
        let name = reviewed
            .review
            .models
            .iter()
            .find(|it| it.asset.id == model.asset)
            .map_or("", |it| &it.asset.name);
        let rows = model.sample.iter().flat_map(|it| {
            [format!("  {}", it.columns.join(" | "))]
                .into_iter()
                .chain(it.rows.iter().flat_map(row))
        });
        section(&format!("Values of {name}"), model.columns.iter().map(column))
            + &section(&format!("Rows of {name} that differ"), rows)
    }))
}
