//! The operands of each operator in the parser's tree.

use sqlparser::ast::{Expr, InTarget, JsonPathElem};

/// The operands of an operator, from left to right. The match has no catch-all, so that a new kind
/// of expression in the parser cannot be passed over.
pub(super) fn push_operands<'e>(expr: &'e Expr, out: &mut Vec<&'e Expr>) {
    use Expr as E;
    let mut push = |operands: &[&'e Expr]| out.extend_from_slice(operands);
    match expr {
        E::IsFalse(a)
        | E::IsNotFalse(a)
        | E::IsTrue(a)
        | E::IsNotTrue(a)
        | E::IsNull(a)
        | E::IsNotNull(a)
        | E::IsUnknown(a)
        | E::IsNotUnknown(a)
        | E::Nested(a)
        | E::OuterJoin(a)
        | E::Prior(a)
        | E::IsJson { expr: a, .. }
        | E::IsNormalized { expr: a, .. }
        | E::UnaryOp { expr: a, .. }
        | E::Convert { expr: a, .. }
        | E::Cast { expr: a, .. }
        | E::Extract { expr: a, .. }
        | E::Ceil { expr: a, .. }
        | E::Floor { expr: a, .. }
        | E::Collate { expr: a, .. }
        | E::Named { expr: a, .. }
        | E::Prefixed { value: a, .. } => push(&[a]),
        E::IsDistinctFrom(a, b)
        | E::IsNotDistinctFrom(a, b)
        | E::BinaryOp { left: a, right: b, .. }
        | E::AnyOp { left: a, right: b, .. }
        | E::AllOp { left: a, right: b, .. }
        | E::Like { expr: a, pattern: b, .. }
        | E::ILike { expr: a, pattern: b, .. }
        | E::SimilarTo { expr: a, pattern: b, .. }
        | E::RLike { expr: a, pattern: b, .. }
        | E::AtTimeZone { timestamp: a, time_zone: b }
        | E::Position { expr: a, r#in: b } => push(&[a, b]),
        E::Between { expr, low, high, .. } => push(&[expr, low, high]),
        E::Interval(interval) => push(&[&interval.value]),
        E::Lambda(lambda) => push(&[&lambda.body]),
        E::MemberOf(member) => push(&[&member.value, &member.array]),
        E::In { expr, target, .. } => {
            push(&[expr]);
            match target {
                InTarget::List(members) => out.extend(members),
                InTarget::Unnest(array) => out.push(array),
                InTarget::Subquery(_) | InTarget::Table { .. } => {}
            }
        }
        E::JsonAccess { value, path } => {
            out.push(value);
            out.extend(path.path.iter().filter_map(|step| match step {
                JsonPathElem::Bracket { key } | JsonPathElem::ColonBracket { key } => Some(key),
                JsonPathElem::Dot { .. } => None,
            }));
        }
        E::Substring { expr, substring_from: a, substring_for: b, .. } => {
            out.extend([Some(&**expr), a.as_deref(), b.as_deref()].into_iter().flatten());
        }
        E::Trim { expr, trim_what, trim_characters, .. } => {
            out.extend([&**expr].into_iter().chain(trim_what.as_deref()));
            out.extend(trim_characters.iter().flatten());
        }
        E::Overlay { expr, overlay_what, overlay_from, overlay_for } => {
            push(&[expr, overlay_what, overlay_from]);
            out.extend(overlay_for.as_deref());
        }
        E::Case { operand, conditions, else_result, .. } => {
            out.extend(operand.as_deref());
            out.extend(conditions.iter().flat_map(|when| [&when.condition, &when.result]));
            out.extend(else_result.as_deref());
        }
        E::GroupingSets(sets) | E::Cube(sets) | E::Rollup(sets) => {
            out.extend(sets.iter().flatten())
        }
        E::Tuple(members) => out.extend(members),
        E::Array(array) => out.extend(&array.elem),
        E::Map(map) => {
            out.extend(map.entries.iter().flat_map(|entry| [&*entry.key, &*entry.value]))
        }
        E::Identifier(_)
        | E::CompoundIdentifier(_)
        | E::CompoundFieldAccess { .. }
        | E::Value(_)
        | E::TypedString(_)
        | E::Function(_)
        | E::Exists { .. }
        | E::Subquery(_)
        | E::Struct { .. }
        | E::Dictionary(_)
        | E::MatchAgainst { .. }
        | E::Wildcard(_)
        | E::QualifiedWildcard(..) => {}
    }
}
