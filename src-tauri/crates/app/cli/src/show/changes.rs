use countersign_review::{ChangeReview, ChangeVerdict};

use crate::reply::Exit;

/// A verdict also fails where a lesser one that it hides would have.
pub fn exit(review: &ChangeReview, fail_on: &[ChangeVerdict]) -> Exit {
    let moves_numbers =
        !review.metrics.is_empty() || review.models.iter().any(|it| it.rows_changed > Some(0));
    let is_risky = review.models.iter().flat_map(|it| &it.risks).any(|risk| risk.is_new);
    let is_unsigned = review.signed_fix.is_none();
    let fails = |verdict, holds: bool| holds && fail_on.contains(&verdict);
    match review.verdict {
        verdict if fails(ChangeVerdict::Breaking, verdict == ChangeVerdict::Breaking) => {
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
