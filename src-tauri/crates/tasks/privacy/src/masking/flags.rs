//! Columns whose code shows that they only say whether there is a value, or how many.

use countersign_sql::template::{Kind, Span, Template};

const KEYWORDS: &str =
    "case when then else end is not null and or distinct filter where as true false";

/// Whether each column that the expression of `column` names is only counted or tested for null.
pub(super) fn is_a_count_or_a_flag(code: &str, column: &str) -> bool {
    let code = Template::new(code);
    let is_harmless = |at: usize| {
        let is_no_column =
            code.is(at, KEYWORDS) || code.is(at + 1, "( .") || code.follows(at, ":: as");
        let start = if code.follows(at, ".") { at.saturating_sub(2) } else { at };
        let start = start.saturating_sub(code.follows(start, "distinct").into());
        let is_counted = code.follows(start, "(") && code.follows(start - 1, "count");
        let is_tested =
            code.is(at + 1, "is") && code.is(at + 2 + usize::from(code.is(at + 2, "not")), "null");
        match code.tokens[at].kind {
            Kind::Word | Kind::QuotedName => is_no_column || is_counted || is_tested,
            Kind::Expression | Kind::Tag => false,
            Kind::Literal | Kind::Symbol => true,
        }
    };
    holds_for_each_item(&code, column, |mut value| value.all(is_harmless))
}

/// Whether it is a `case` whose every result is written in the code.
pub(super) fn is_a_choice_of_constants(code: &str, column: &str) -> bool {
    let code = Template::new(code);
    let is_constant = |at: usize| {
        let is_literal = code.tokens.get(at).is_some_and(|it| it.kind == Kind::Literal);
        (is_literal || code.is(at, "null true false")) && code.is(at + 1, "when else end")
    };
    holds_for_each_item(&code, column, |value| {
        let count = |words| value.clone().filter(|at| code.is(*at, words)).count();
        let mut results = value.clone().filter(|at| code.is(*at, "then else"));
        code.is(value.start, "case")
            && code.is(value.end - 1, "end")
            && count("end") == 1
            && results.all(|at| is_constant(at + 1))
    })
}

fn holds_for_each_item(code: &Template, column: &str, holds: impl Fn(Span) -> bool) -> bool {
    let items = code.selects().into_iter().flat_map(|select| select.items);
    let mut items = items.filter(|it| code.gives(it, column)).peekable();
    // A later branch of a union fills the column under any name.
    !code.tokens.iter().any(|it| it.is("union"))
        && items.peek().is_some()
        && items.all(|item| holds(item.value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_result_of_a_choice_must_be_a_constant() {
        for (value, is_one) in [
            ("case when dob < '1980-01-01' then 'older' else null end", true),
            ("case left(ssn, 1) when '1' then 1 end", true),
            ("case when true then 'a' || ssn end", false),
            ("case when true then 'a' else ssn end", false),
            ("case when true then 'a' end || ssn || case when true then 'a' end", false),
        ] {
            let code = format!("select {value} as x from t");
            assert_eq!(is_a_choice_of_constants(&code, "x"), is_one, "{value}");
        }
    }

    #[test]
    fn every_mention_must_be_a_count_or_a_test() {
        for (value, is_harmless) in [
            ("count(ssn)", true),
            ("count(distinct p.ssn)::text", true),
            ("count(*) filter (where ssn is null)", true),
            ("case when ssn is not null then 'Y' else 'N' end", true),
            ("ssn", false),
            ("max(ssn)", false),
            ("case when ssn is null then other end", false),
            ("count(ssn) || {{ ssn() }}", false),
            ("count(ssn) as x from t union all select ssn", false),
        ] {
            assert_eq!(
                is_a_count_or_a_flag(&format!("select {value} as x from t"), "x"),
                is_harmless,
                "{value}"
            );
        }
    }
}
