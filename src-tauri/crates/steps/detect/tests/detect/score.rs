use countersign_detect::{
    CheckKind::{self, Freshness, Nulls, Unique},
    CheckResult,
    CheckStatus::{self, Failed, Learning, Muted, Passed, Warned},
    Score,
};

fn score(checks: &[(CheckKind, CheckStatus)]) -> Score {
    let result = |&(kind, status): &(CheckKind, CheckStatus)| {
        CheckResult::new(kind, &"orders".into(), "").is(status, format!("{status:?}"))
    };
    Score::quality(&checks.iter().map(result).collect::<Vec<_>>())
}

#[test]
fn a_failure_loses_its_aspect_and_a_warning_half_of_it() {
    let with_key = |status| score(&[(Unique, status), (Nulls, Passed), (Freshness, Passed)]).value;
    assert_eq!([Passed, Warned, Failed].map(with_key), [Some(100), Some(78), Some(58)]);
}

#[test]
fn many_healthy_columns_do_not_hide_a_bad_one() {
    let mut checks = vec![(Nulls, Passed); 100];
    checks.push((Nulls, Failed));
    let score = score(&checks);
    assert_eq!((score.value, score.parts[0].reason.as_str()), (Some(0), "Failed"));
}

#[test]
fn a_table_with_nothing_judged_has_no_score() {
    assert_eq!(score(&[(Nulls, Learning), (Unique, Muted)]).value, None);
}
