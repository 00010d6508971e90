//! Takes a metric's value apart into totals, since only those add up over slices.

use countersign_detect::metric::is_additive;
use countersign_sql::template::{Span, Template};

/// The total, or a ratio's numerator and denominator. Empty for a median, a maximum and the like.
pub(crate) fn totals_of(value: &str) -> Vec<String> {
    let code = Template::new(value);
    let span = unwrapped(&code, 0..code.tokens.len());
    if code.is(span.start, "avg")
        && code.is(span.start + 1, "(")
        && code.closing(span.start + 1) + 1 == span.end
    {
        let argument = code.slice(&(span.start + 1..span.end));
        return vec![format!("sum{argument}"), format!("count{argument}")];
    }
    let has_terms = code.top_level(&span).any(|at| code.is(at, "+ -"));
    let parts = Vec::from_iter(
        code.split(&span, "/").into_iter().map(|part| code.slice(&unwrapped(&code, part))),
    );
    match parts[..] {
        [top, bottom] if !has_terms && is_additive(top) && is_additive(bottom) => {
            vec![top.to_owned(), bottom.to_owned()]
        }
        _ if is_additive(code.slice(&span)) => vec![code.slice(&span).to_owned()],
        _ => Vec::new(),
    }
}

/// Without the brackets and calls around it that only round it or guard it against zero.
fn unwrapped(code: &Template, span: Span) -> Span {
    let open = span.start + usize::from(code.is(span.start, "round nullif coalesce"));
    if !code.is(open, "(") || code.closing(open) + 1 != span.end {
        return span;
    }
    match code.split(&(open + 1..span.end - 1), ",").into_iter().next() {
        Some(first) => unwrapped(code, first),
        None => span,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_has_two_totals_and_a_median_has_none() {
        for (value, totals) in [
            ("(sum(a - b))", "sum(a - b)"),
            ("sum(minutes) / (400 * 60.0)", "sum(minutes) / (400 * 60.0)"),
            ("avg(a)", "sum(a); count(a)"),
            ("round(100.0 * sum(a) / nullif(count(*), 0), 2)", "100.0 * sum(a); count(*)"),
            ("1 - sum(a) / sum(b)", ""),
            ("max(a)", ""),
        ] {
            assert_eq!(totals_of(value).join("; "), totals, "{value}");
        }
    }
}
