//! Tables of histories, and a seeded search through random ones.
#![cfg(test)]

use countersign_ledger::{Hold, Level, Permission::*};
use countersign_workflow::{
    Action, Advice, Alarm, Caller, Change, Checkout, Deployment, FixBranch, Item, Machine, Need,
    Policy, Proposal, ProposalStatus as Status, PullRequest, Run, State, Step, Trigger,
    incident::{self, Announcement, IncidentState},
    next, progress,
    proposal::{Event, apply},
};
use jiff::{SignedDuration, Timestamp};
use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed, TestRunner},
};

/// What people, the team's settings and the outside world do.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Happens {
    Is(Change),
    Signed,
    Revoked,
    Expires,
    Rejected,
    SentBack,
    Raised(Level),
    Foreign,
    Paused,
    Resumed,
    Merged,
    FilesMove,
    DeliversBranches,
    OpensPullRequests,
    Reviewer,
    Called(Caller),
    WillFail,
    Refreshed,
    Conducts(Trigger),
}
use Happens::*;

const WATCH: Happens = Conducts(Trigger::AfterCheck);
const NAMED: Happens = Conducts(Trigger::Named);
const AGENT: Happens = Conducts(Trigger::Agent { waits: true });
const GRANT: Change = Change::Manual { has_files: false, needs_applying: true };

/// One item with one proposal, and a conductor whose steps do nothing but change the state.
#[derive(Debug)]
struct World {
    item: Item,
    fix: Proposal,
    policy: Policy,
    will_fail: bool,
    steps: Vec<Step>,
}

impl World {
    fn after(history: &[Happens]) -> Self {
        let awaited_refreshes = vec!["Sales".to_owned()];
        let machine = Machine { can_commit: true, ..Machine::default() };
        let mut world = Self {
            item: Item { id: "inc-1".into(), ..Item::default() },
            fix: Proposal {
                id: "fix-1".into(),
                is_own: true,
                is_derived: true,
                awaited_refreshes,
                ..Proposal::default()
            },
            policy: Policy { hold: None, machine, caller: Caller::Signer },
            will_fail: false,
            steps: Vec::new(),
        };
        history.iter().for_each(|it| world.take(*it));
        world
    }

    fn state(&self) -> State {
        State { item: self.item.clone(), proposal: Some(self.fix.clone()) }
    }

    fn take(&mut self, happens: Happens) {
        let (fix, machine) = (&mut self.fix, &mut self.policy.machine);
        let mut try_event = |event| fix.status = apply(fix.status, event).unwrap_or(fix.status);
        let counted = |has_quorum, has_expired| Event::Counted { has_quorum, has_expired };
        match happens {
            Signed => try_event(counted(true, false)),
            Revoked => try_event(counted(false, false)),
            Expires => try_event(counted(false, true)),
            Rejected => try_event(Event::Rejected),
            SentBack => try_event(Event::SentBack),
            Is(change) => {
                let is_advice = matches!(change, Change::Advice(_));
                (fix.change, fix.status) = (change, Status::first((!is_advice).then_some(true)));
                fix.checkout =
                    if change == Change::Patch { Checkout::Unmerged } else { Checkout::Merged };
            }
            Raised(level) if fix.status.is_open() && fix.change != GRANT => fix.level = Some(level),
            Foreign => (fix.is_own, fix.is_derived) = (false, false),
            Paused => self.policy.hold = Some(Hold::Stop),
            Resumed => self.policy.hold = None,
            Merged => {
                (fix.checkout, fix.pull_request) =
                    (Checkout::Merged, fix.pull_request.and(Some(PullRequest::Merged)))
            }
            FilesMove if fix.change == Change::Patch => fix.checkout = Checkout::Moved,
            DeliversBranches => machine.delivers = true,
            OpensPullRequests => (machine.delivers, machine.opens_pull_requests) = (true, true),
            Reviewer => machine.is_reviewer = true,
            Called(caller) => self.policy.caller = caller,
            WillFail => self.will_fail = true,
            Refreshed => fix.awaited_refreshes.clear(),
            Conducts(trigger) => self.conduct(trigger),
            Raised(_) | FilesMove => {}
        }
    }

    fn conduct(&mut self, trigger: Trigger) {
        let start = self.steps.len();
        while let Some(step) = next(&self.state(), &self.policy, trigger)
            .filter(|it| !self.steps[start..].contains(it))
        {
            self.assert_allowed(step, trigger);
            self.steps.push(step);
            self.carry_out(step);
        }
    }

    /// The rules as a data owner would put them.
    fn assert_allowed(&self, step: Step, trigger: Trigger) {
        let (fix, is_signed) = (&self.fix, self.fix.status == Status::Approved);
        let (Step::Merge(asked)
        | Step::Rerun(asked)
        | Step::VerifyManual(asked)
        | Step::Deliver(Some(asked))) = step
        else {
            return;
        };
        assert!(
            is_signed || fix.status == Status::Pending && fix.level.is_some() && fix.is_derived,
            "{self:?}"
        );
        assert!(self.policy.hold.is_none() || is_signed && trigger == Trigger::Named, "{self:?}");
        assert!(asked != AskedRerun || trigger == Trigger::Named, "{self:?}");
        assert!(asked != UnaskedMerge || fix.level == Some(Level::L4), "{self:?}");
        assert!(!matches!(step, Step::Merge(_)) || !self.policy.machine.delivers, "{self:?}");
    }

    /// Every event that a step leads to must be one that `apply` takes.
    fn carry_out(&mut self, step: Step) {
        let fix = &mut self.fix;
        let events: &[Event] = match step {
            Step::Rerun(_) if fix.checkout == Checkout::Merged => &[Event::RerunStarted],
            Step::VerifyManual(_) => &[Event::RerunStarted, Event::Verified],
            Step::FollowRerun if self.will_fail => &[Event::Failed],
            Step::FollowRerun => &[Event::Verified],
            Step::RollBack => &[Event::RolledBack],
            Step::IssueReceipt => &[Event::ReceiptIssued],
            _ => &[],
        };
        for event in events {
            fix.status = apply(fix.status, *event).unwrap();
            let finished_at = (fix.status != Status::Running).then_some(Timestamp::UNIX_EPOCH);
            fix.run = Some(Run { finished_at, succeeded: !self.will_fail, ..Run::default() });
        }
        match step {
            Step::Merge(_) => fix.checkout = Checkout::Merged,
            Step::Escalate => fix.escalated_to = Some(vec!["Admin".into()]),
            Step::IssueReceipt => self.item.closed = Some("Fixed.".into()),
            Step::Deliver(_) => {
                fix.pull_request =
                    self.policy.machine.opens_pull_requests.then_some(PullRequest::Open(7));
                let branch =
                    FixBranch { name: "fix".into(), commit: String::new(), is_pushed: true };
                fix.deployment = Some(Deployment {
                    branch: fix.pull_request.is_none().then_some(branch),
                    ..Deployment::default()
                });
            }
            _ => {}
        }
    }
}

#[test]
#[rustfmt::skip]
fn the_conductor_takes_each_history_as_far_as_it_may() {
    use Step::*;
    let table: &[(&[Happens], &[Step], Status)] = &[
        (&[WATCH, NAMED, AGENT], &[], Status::Pending),
        (&[Merged, NAMED], &[], Status::Pending),
        (&[Signed, WATCH], &[], Status::Approved),
        (&[Signed, Merged, Refreshed, WATCH], &[Rerun(UnaskedRerun), FollowRerun, IssueReceipt], Status::Done),
        (&[Signed, AGENT], &[Merge(RequestedMerge), Rerun(UnaskedRerun), FollowRerun, LookForRefreshes], Status::AwaitingHandoff),
        (&[Signed, Merged, Revoked, NAMED], &[], Status::Pending),
        (&[Signed, Merged, Rejected, NAMED], &[], Status::Rejected),
        (&[Signed, Expires, Merged, WATCH, WATCH], &[Escalate], Status::Expired),
        (&[Signed, Paused, Merged, WATCH, AGENT], &[], Status::Approved),
        (&[Signed, Paused, Merged, WillFail, NAMED], &[Rerun(AskedRerun), FollowRerun], Status::Failed),
        (&[Raised(Level::L3), WATCH], &[], Status::Pending),
        (&[Raised(Level::L3), Merged, Paused, NAMED], &[], Status::Pending),
        (&[Raised(Level::L4), Foreign, WATCH], &[], Status::Pending),
        (&[Raised(Level::L4), WillFail, WATCH], &[Merge(UnaskedMerge), Rerun(UnaskedRerun), FollowRerun, RollBack], Status::RolledBack),
        (&[Raised(Level::L4), DeliversBranches, WATCH, WATCH], &[Deliver(Some(UnaskedRerun))], Status::Pending),
        (&[Signed, OpensPullRequests, WATCH, Merged, WillFail, WATCH], &[Deliver(Some(UnaskedRerun)), FollowPullRequest, Rerun(UnaskedRerun), FollowRerun, ProposeUndo], Status::Failed),
        (&[FilesMove, WATCH], &[Propose], Status::Pending),
        (&[FilesMove, Foreign, WATCH], &[], Status::Pending),
        (&[Is(GRANT), Signed, Refreshed, NAMED], &[VerifyManual(AskedRerun), IssueReceipt], Status::Done),
        (&[Is(Change::Advice(Advice::ForTheOwner)), Conducts(Trigger::BetweenChecks), WATCH], &[Propose], Status::Advice),
    ];
    for (history, steps, status) in table {
        let world = World::after(history);
        assert_eq!((&world.steps[..], world.fix.status), (*steps, *status), "{history:?}");
    }
}

#[test]
#[rustfmt::skip]
fn each_person_is_told_the_stage_and_what_they_may_do() {
    use Action::*;
    let table: &[(&[Happens], Need, &[Action], &str)] = &[
        (&[], Need::Signature, &[Sign, Reject, RequestChanges, Edit], "waits for a signature"),
        (&[Called(Caller::Guest)], Need::Signature, &[], "waits for a signature"),
        (&[Called(Caller::Agent)], Need::Signature, &[], "waits for a signature"),
        (&[Reviewer], Need::Signature, &[Sign, Reject, RequestChanges], "waits for a signature"),
        (&[Signed], Need::Merge, &[Reject, RequestChanges, Merge, Edit], "is signed, and waits to be merged"),
        (&[Signed, DeliversBranches], Need::Merge, &[Reject, RequestChanges, Send, Edit], "goes out next"),
        (&[Signed, OpensPullRequests, WATCH, Called(Caller::Guest)], Need::Merge, &[Look], "#7 waits to be merged"),
        (&[Signed, Merged, Paused], Need::Rerun, &[Reject, RequestChanges, Rerun], "automation is paused"),
        (&[Signed, Merged, Paused, Called(Caller::Agent)], Need::Rerun, &[], "automation is paused"),
        (&[Raised(Level::L3), Merged, Called(Caller::Guest)], Need::Rerun, &[Rerun], "needs no signature at L3"),
        (&[Raised(Level::L3), Merged, Paused, Called(Caller::Guest)], Need::Signature, &[], "because automation"),
        (&[Raised(Level::L4), Foreign, Called(Caller::Guest)], Need::Signature, &[], "waits for a signature"),
        (&[Signed, FilesMove], Need::Revision, &[Reject, RequestChanges, Propose], "is out of date"),
        (&[SentBack], Need::Revision, &[Reject, Edit, Propose], "was sent back"),
        (&[Merged, SentBack], Need::Revision, &[Reject, Propose, Undo], "was sent back"),
        (&[Expires, WATCH, Reviewer], Need::Revision, &[], "escalated to Admin"),
        (&[Signed, Merged, WillFail, WATCH], Need::Undo, &[Propose, Undo], "failed in dbt"),
        (&[Is(Change::Rerun), Signed, WillFail, WATCH], Need::Revision, &[Propose], "nothing to undo"),
        (&[Signed, Merged, WATCH], Need::Handoff, &[ConfirmRefresh, Undo], "the refresh of Sales"),
        (&[Is(GRANT), Signed], Need::Apply, &[Reject, Verify], "waits to be applied"),
        (&[Is(Change::Advice(Advice::Choice))], Need::Decision, &[Edit, Choose], "business decision"),
        (&[Is(Change::Advice(Advice::NoFault))], Need::Decision, &[], "If the data was right"),
    ];
    for (history, need, actions, words) in table {
        let world = World::after(history);
        let mut shown = progress(&world.state(), &world.policy);
        shown.actions.retain(|action| ![Snooze, Close, CloseAsExpected, Assign, Acknowledge, MergeInto].contains(action));
        assert_eq!((shown.stage.need, &shown.actions[..]), (*need, *actions), "{history:?}");
        assert!(format!("{} {}", shown.stage.summary, shown.stage.hint).contains(words), "{shown:?}");
    }
}

#[test]
fn in_any_history_a_fix_runs_once_at_most_and_what_is_offered_works() {
    let triggers = [
        Trigger::Named,
        Trigger::Everything,
        Trigger::Agent { waits: false },
        Trigger::AfterCheck,
        Trigger::BetweenChecks,
    ];
    let mut all = vec![
        Revoked,
        Expires,
        Rejected,
        SentBack,
        Raised(Level::L3),
        Raised(Level::L4),
        Foreign,
        Paused,
        Resumed,
    ];
    all.extend([FilesMove, DeliversBranches, OpensPullRequests, WillFail, Refreshed]);
    all.extend([Signed, Merged].repeat(4).into_iter().chain(triggers.map(Conducts)));
    let histories = (
        select(vec![Change::Patch, Change::Patch, Change::Rerun, GRANT]),
        prop::collection::vec(select(all), 12),
    );
    let config = Config {
        cases: 4000,
        rng_seed: RngSeed::Fixed(19),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&histories, |(change, history)| {
        let (mut world, mut starts) = (World::after(&[Is(change)]), 0);
        for happens in history {
            let was_open = world.fix.status.is_open();
            world.take(happens);
            starts += usize::from(was_open && world.fix.run.is_some());
            let (state, policy) = (world.state(), &world.policy);
            let shown = progress(&state, policy);
            prop_assert!(
                shown.stage.at.is_none_or(|at| shown.stage.milestones.contains(&at)),
                "{shown:?}"
            );
            let conducts = [Action::Rerun, Action::Send, Action::Verify]
                .iter()
                .any(|it| shown.actions.contains(it));
            prop_assert!(
                !conducts || next(&state, policy, Trigger::Named).is_some(),
                "{shown:?} {world:?}"
            );
        }
        prop_assert!(starts <= 1);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
#[rustfmt::skip]
fn people_hear_of_a_fault_once_and_then_of_its_end() {
    use incident::Event::{Closed, Diagnosed, Signalled, TimePassed};
    let [number, fault] = [true, false].map(|has_only_numbers| Signalled { has_only_numbers });
    let [sound, faulty] = [true, false].map(|found_no_fault| Diagnosed { found_no_fault, is_stale: false });
    let recovers = Closed { has_recovered: true };
    let both = &[Announcement::Alarm, Announcement::AllClear];
    let table: &[(bool, &[incident::Event], &[Announcement], Alarm)] = &[
        (false, &[fault, fault, faulty, recovers], both, Alarm::Over),
        (false, &[number, sound, TimePassed, recovers], &[], Alarm::Over),
        (false, &[number, faulty, number], &[Announcement::Alarm], Alarm::Raised),
        (false, &[number, sound, fault], &[Announcement::Alarm], Alarm::Raised),
        (false, &[number, Diagnosed { found_no_fault: true, is_stale: true }, TimePassed], &[Announcement::Alarm], Alarm::Raised),
        (true, &[fault, recovers, TimePassed], &[Announcement::Alarm], Alarm::Raised),
        (true, &[fault, recovers, TimePassed, TimePassed, TimePassed], both, Alarm::Over),
    ];
    for (was_reopened, events, told, alarm) in table {
        let mut life = IncidentState { alarm: Alarm::Over, alarm_since: None, closed: None, was_reopened: *was_reopened, snoozed_until: None };
        let mut heard = Vec::new();
        for (hours, event) in (0..).step_by(13).zip(*events) {
            let (next, tell) = incident::apply(life, *event, Timestamp::UNIX_EPOCH + SignedDuration::from_hours(hours));
            life = next;
            heard.extend(tell);
        }
        assert_eq!((&heard[..], life.alarm), (*told, *alarm), "{events:?}");
    }
}
