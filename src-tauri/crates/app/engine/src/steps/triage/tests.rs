use countersign_api::{Alarm, Closure, Severity};
use countersign_detect::{CheckKind::*, CheckResult, CheckStatus, mute};
use countersign_ledger::{Author, Event};
use countersign_repair::CauseKind;

use super::{
    alarm::{has_passed, on_closure, on_diagnosis, on_news, on_time},
    correlation::Correlation,
    fixtures::*,
    severity::assess,
    signals::differ,
    sorting::{Home, sort},
    track_record::check_records,
};
use crate::records::{ASKED, Incident};

/// Where the failures of a check in the morning of `day` go.
fn homes(incidents: &[Incident], day: i64, results: &[CheckResult]) -> Vec<Home> {
    let (graph, metrics) = (graph(), metrics());
    let correlation = Correlation::new(&graph, &metrics, results, at(day, 6));
    let failures = Vec::from_iter(results.iter().filter(|result| result.failed()));
    let sorted = sort(&failures, results, &Vec::from_iter(incidents), &correlation);
    let mut homes = Vec::from_iter(sorted.into_iter().map(|(home, _)| home));
    homes.dedup_by(|one, other| one == other && *one != Home::New);
    homes
}

fn copies(table: &str) -> CheckResult {
    failed(Unique, table, &["id"]).with_rows(40)
}

fn nulls(table: &str, column: &str) -> CheckResult {
    failed(Nulls, table, &[column])
}

const LOW: &[(i64, f64)] = &[(1, 60.0)];
const HIGH: &[(i64, f64)] = &[(1, 140.0)];

#[test]
fn one_event_is_one_incident_and_unrelated_faults_are_apart() {
    let sales = |days| metric("sales", "report", days);
    let cases = [
        (1, vec![volume("orders", &[(2, 60.0)]), volume("mart", LOW), sales(LOW)]),
        (1, vec![copies("orders"), copies("mart"), volume("mart", HIGH), sales(HIGH)]),
        (1, vec![stale("orders", 1, 9), stale("mart", 1, 9), sales(LOW)]),
        (1, vec![nulls("orders", "amount"), nulls("mart", "amount"), sales(LOW)]),
        (1, vec![volume("orders", &[(4, 140.0)]), sales(HIGH)]),
        (1, vec![nulls("orders", "coupon").with_rows(38), volume("mart", HIGH)]),
        (2, vec![nulls("orders", "coupon").with_rows(500), volume("mart", HIGH)]),
        (2, vec![nulls("orders", "coupon").with_rows(38), volume("mart", HIGH), copies("mart")]),
        (1, vec![failed(Run, "mart", &[]), stale("report", 1, 0)]),
        (1, vec![failed(Schema, "orders", &["coupon"]), failed(Run, "mart", &[])]),
        (1, vec![stale("rates", 1, 0), nulls("mart", "rate")]),
        (1, vec![nulls("mart", "rate"), sales(LOW)]),
        (1, vec![stale("rates", 1, 0), nulls("orders", "amount"), sales(LOW)]),
        (1, vec![stale("visits", 1, 2), stale("clicks", 1, 20)]),
        (1, vec![stale("visits", 1, 2), stale("rates", 1, 2)]),
        (1, vec![volume("visits", LOW), volume("clicks", LOW)]),
        (2, vec![stale("visits", 1, 2), stale("rates", 1, 7)]),
        (2, vec![stale("visits", -9, 2), stale("clicks", 1, 2)]),
        (2, vec![sales(LOW), metric("count", "mart", &[(4, 60.0)])]),
        (2, vec![copies("orders"), stale("orders", 1, 0)]),
        (2, vec![nulls("orders", "coupon"), nulls("mart", "coupon"), sales(LOW)]),
        (2, vec![failed(Schema, "orders", &["coupon"]), stale("rates", 1, 0), stale("mart", 1, 0)]),
        (
            2,
            vec![
                copies("orders"),
                nulls("orders", "coupon"),
                copies("mart"),
                nulls("mart", "coupon"),
                sales(HIGH),
            ],
        ),
    ];
    for (incidents, mut failures) in cases {
        for _ in 0..2 {
            let ids = Vec::from_iter(failures.iter().map(|it| &it.id));
            assert_eq!(homes(&[], 5, &failures), vec![Home::New; incidents], "{ids:?}");
            failures.reverse();
        }
    }
}

#[test]
fn an_open_incident_takes_what_goes_on_and_nothing_else() {
    let low_day = || incident(2, &[metric("sales", "report", LOW)]);
    let gap = || diagnosed(low_day(), CauseKind::FeedGap, "orders");
    let stop = diagnosed(incident(2, &[stale("visits", 1, 2)]), CauseKind::FeedGap, "visits");
    let next_day = [(2, 70.0)];
    for (open, day, new, home) in [
        (low_day(), 3, metric("count", "mart", &next_day), Home::Joins(0)),
        (low_day(), 3, stale("orders", 1, 9), Home::Joins(0)),
        (gap(), 9, failed(Completeness, "mart", &[]), Home::Joins(0)),
        (gap(), 6, volume("orders", &[(5, 145.0)]), Home::Joins(0)),
        (stop, 3, stale("clicks", 1, 5), Home::Joins(0)),
        (low_day(), 5, metric("count", "mart", &[(4, 70.0)]), Home::New),
        (low_day(), 5, copies("orders"), Home::New),
        (gap(), 3, stale("rates", 2, 0), Home::New),
    ] {
        assert_eq!(homes(&[open], day, std::slice::from_ref(&new)), [home], "{}", new.id);
    }
}

#[test]
fn what_was_accepted_opens_nothing_unless_it_is_later_different_or_worse() {
    let sales = |days: &[(i64, f64)]| metric("sales", "mart", days);
    let accepted = |check: CheckResult| closed(incident(2, &[check]), false);
    let expected = || closed(incident(2, &[sales(LOW)]), true);
    let gap = || diagnosed(accepted(sales(LOW)), CauseKind::FeedGap, "orders");
    let echo = Home::Echoes(0);
    for (old, day, new, home) in [
        (accepted(sales(LOW)), 3, vec![metric("count", "report", LOW)], echo),
        (accepted(sales(LOW)), 3, vec![volume("orders", &[(2, 62.0)])], echo),
        (accepted(volume("orders", LOW)), 3, vec![volume("orders", &[(2, 138.0)])], echo),
        (accepted(copies("orders")), 3, vec![copies("mart"), sales(HIGH)], echo),
        (gap(), 4, vec![volume("orders", &[(3, 145.0)])], echo),
        (gap(), 4, vec![volume("orders", &[(3, 200.0)])], Home::New),
        (expected(), 3, vec![sales(&[(2, 65.0)])], echo),
        (expected(), 3, vec![sales(&[(2, 10.0)])], Home::New),
        (expected(), 5, vec![sales(&[(4, 65.0)])], Home::New),
        (accepted(sales(LOW)), 3, vec![sales(&[(2, 65.0)])], Home::New),
        (accepted(sales(LOW)), 3, vec![volume("orders", &[(2, 5.0)])], Home::New),
        (accepted(sales(LOW)), 3, vec![volume("mart", HIGH), copies("mart")], Home::New),
        (accepted(copies("orders")), 3, vec![copies("orders").with_rows(41)], Home::New),
        (accepted(copies("orders")), 3, vec![copies("mart").with_rows(400)], Home::New),
        (accepted(copies("orders")), 9, vec![copies("mart")], Home::New),
    ] {
        assert_eq!(homes(&[old], day, &new), [home], "{new:?}");
    }
    let still = CheckResult { status: CheckStatus::Warned, ..stale("orders", 1, 0) };
    let (old, starved) = ([accepted(stale("orders", 1, 0))], sales(&[(8, 0.0)]));
    assert_eq!(homes(&old, 9, &[still, starved.clone()]), [echo]);
    assert_eq!(homes(&old, 9, &[starved]), [Home::New]);
}

fn recovered(day: i64) -> Option<Closure> {
    let (by, reason) = (Author::COUNTERSIGN.to_owned(), String::new());
    Some(Closure {
        at: at(day, 6),
        by,
        reason,
        expected: false,
        recovered: true,
        merged_into: None,
    })
}

#[test]
fn a_fault_that_is_back_within_a_week_reopens_its_incident() {
    let old = [Incident { closed: recovered(2), ..incident(1, &[copies("orders")]) }];
    assert_eq!(homes(&old, 5, &[copies("orders"), copies("mart")]), [Home::Reopens(0)]);
    assert_eq!(homes(&old, 5, &[nulls("orders", "coupon")]), [Home::New]);
    assert_eq!(homes(&old, 12, &[copies("orders")]), [Home::New]);
}

#[test]
fn a_number_alarms_only_for_a_fault_or_when_nobody_can_rule_one_out() {
    let waiting = || {
        let mut incident = incident(2, &[volume("orders", LOW), metric("sales", "mart", LOW)]);
        assert!(!on_news(&mut incident, at(2, 6)));
        assess(&mut incident, &graph());
        incident
    };
    for (kind, is_told, severity) in [
        (CauseKind::NoFaultFound, false, Severity::Low),
        (CauseKind::FeedGap, true, Severity::High),
        (CauseKind::Unknown, true, Severity::High),
    ] {
        let mut incident = diagnosed(waiting(), kind, "orders");
        assert_eq!(on_diagnosis(&mut incident, at(2, 6)), is_told);
        assess(&mut incident, &graph());
        assert_eq!((incident.severity, on_time(&mut incident, at(9, 0))), (severity, None));
        assert_eq!(on_closure(&mut closed(incident, true), at(3, 0)), is_told);
    }
    let mut undiagnosed = waiting();
    assert_eq!(on_time(&mut undiagnosed, at(2, 6)), None);
    assert_eq!(on_time(&mut undiagnosed, at(2, 7)).unwrap().1, Event::Alarmed);

    let mut broken = Incident { alarm: Alarm::Quiet, ..incident(2, &[copies("orders")]) };
    assert!(on_news(&mut broken, at(2, 6)));
}

#[test]
fn a_fault_that_comes_and_goes_gets_its_all_clear_once_it_stays_away() {
    let open = incident(1, &[copies("orders")]);
    let mut incident = Incident { alarm: Alarm::Raised, reopened: 1, closed: recovered(2), ..open };
    assert!(!on_closure(&mut incident, at(2, 6)));
    assert!(!on_news(&mut Incident { closed: None, ..incident.clone() }, at(2, 9)));
    assert_eq!(on_time(&mut incident, at(2, 23)), None);
    assert_eq!(on_time(&mut incident, at(3, 7)).unwrap().1, Event::Settled);
    assert_eq!(on_time(&mut incident, at(3, 8)), None);
}

#[test]
fn a_title_says_what_was_seen() {
    let title = |checks: &[CheckResult]| {
        let mut incident = incident(2, checks);
        assess(&mut incident, &graph());
        incident.title
    };
    assert_eq!(
        title(&[volume("orders", LOW)]),
        "orders has fewer rows than usual on 2024-10-05: 60 against 100"
    );
    assert_eq!(
        title(&[stale("visits", 1, 0), stale("clicks", 1, 0)]),
        "2 sources of web have no new rows"
    );
}

#[test]
fn a_question_is_of_low_severity_until_a_fault_is_found() {
    let mut asked = metric("sales", "mart", LOW);
    asked.id = format!("mart/metric/{}sales", ASKED);
    let mut incident = incident(2, &[asked]);
    assess(&mut incident, &graph());
    assert_eq!(incident.severity, Severity::Low);
    let mut incident = diagnosed(incident, CauseKind::JoinMiss, "mart");
    assess(&mut incident, &graph());
    assert_eq!(incident.severity, Severity::Medium);
}

#[test]
fn an_age_that_grows_outdates_no_diagnosis() {
    let signals = |check| incident(1, &[check]).signals;
    let older = CheckResult { summary: "It is older.".to_owned(), ..stale("orders", 1, 0) };
    assert!(!differ(&signals(stale("orders", 1, 0)), &signals(older)));
    assert!(differ(&signals(stale("orders", 1, 0)), &signals(stale("orders", 1, 4))));
}

#[test]
fn a_check_that_is_seldom_right_comes_with_the_rule_that_mutes_it_alone() {
    let (noisy, sound) = (volume("orders", LOW), metric("sales", "mart", LOW));
    let both = incident(2, &[noisy.clone(), sound.clone()]);
    let history = [
        closed(diagnosed(both.clone(), CauseKind::FeedGap, "orders"), true),
        closed(both.clone(), true),
        diagnosed(both.clone(), CauseKind::NoFaultFound, "orders"),
        both,
        diagnosed(incident(2, &[sound]), CauseKind::JoinMiss, "mart"),
    ];
    let found = check_records(history.iter(), &[], &graph());
    let counts =
        found.iter().map(|it| [it.alarms, it.real, it.expected, it.no_fault, it.undecided]);
    assert_eq!(Vec::from_iter(counts), [[4, 0, 2, 1, 1], [5, 1, 2, 1, 1]]);
    assert_eq!(found[1].mute, None);

    let rule = found[0].mute.clone().unwrap();
    let total = CheckResult::new(Volume, &"orders".into(), "total");
    let mut results = [noisy, total];
    mute(&mut results, &[&rule]);
    assert_eq!(results.map(|it| it.status), [CheckStatus::Muted, CheckStatus::Passed]);
    let muted = check_records(history.iter(), &[rule], &graph());
    assert!(muted.iter().all(|it| it.mute.is_none() && it.is_muted == (it.kind == Volume)));
}

#[test]
fn a_day_that_was_accepted_and_has_changed_again_is_a_new_incident() {
    let accepted = closed(incident(2, &[metric("sales", "report", HIGH)]), true);
    assert_eq!(homes(&[accepted], 3, &[metric("sales", "report", &[(1, 130.0)])]), [Home::New]);
}

#[test]
fn a_quiet_incident_passes_three_days_after_its_last_bucket_and_an_alarm_does_not() {
    let opened = incident(2, &[metric("sales", "report", LOW)]);
    let quiet = Incident { alarm: Alarm::Quiet, alarm_since: Some(at(2, 7)), ..opened };
    assert_eq!([4, 5].map(|day| has_passed(&quiet, at(day, 6))), [false, true]);
    assert!(!has_passed(&Incident { alarm: Alarm::Raised, ..quiet }, at(9, 6)));
}

#[test]
fn an_expected_day_excuses_the_next_only_in_the_same_metric() {
    let accepted = [closed(incident(2, &[metric("sales", "report", LOW)]), true)];
    let next_day = |name| homes(&accepted, 3, &[metric(name, "report", &[(2, 80.0)])]);
    assert_eq!([next_day("sales"), next_day("count")], [[Home::Echoes(0)], [Home::New]]);
}
