//! What an item waits for, in words.

use countersign_base::words;
use countersign_ledger::{Hold, Level};

use crate::{
    Advice, AwaitedStep, Awaiting, Change, Checkout, Policy, Proposal, ProposalStatus as Status,
    Run, State, Wait, wait,
};

/// Where it has got to, and what comes next.
pub(crate) fn of(State { item, proposal }: &State, policy: &Policy) -> (String, String) {
    let Some(proposal) = proposal else {
        let closed = item.closed.as_ref().map(|reason| format!("Closed. {reason}"));
        return (closed.unwrap_or_else(|| "It has no proposal yet.".to_owned()), String::new());
    };
    let (state, hint) = match wait(proposal, policy) {
        Wait::Advice(advice) => on_advice(advice),
        Wait::Signatures => on_signatures(proposal, policy),
        Wait::RerunEnd => on_the_run(proposal.run.as_ref(), &item.id),
        Wait::Verification => said("has been rerun, and waits to be verified", ""),
        Wait::Refresh if proposal.awaited_refreshes.is_empty() => {
            said("is verified, and waits for its receipt", "")
        }
        Wait::Refresh => (
            format!(
                "is verified, and waits for the refresh of {}",
                words::list(&proposal.awaited_refreshes)
            ),
            "The receipt follows the last confirmation.".to_owned(),
        ),
        Wait::Undo | Wait::Revision => on_a_dead_end(proposal),
        Wait::Nothing if item.closed.is_none() => {
            said("is done", "The incident needs a new proposal.")
        }
        Wait::Nothing => {
            said("is done", "Its receipt records who signed what, and what was verified.")
        }
        wait => on_the_way(proposal, policy, wait),
    };
    let mut summary = format!("{} {state}.", proposal.id);
    summary.extend(awaiting(proposal, policy).map(|awaiting| format!(" {}", awaiting.summary)));
    (summary, hint)
}

/// What a fix waits for in the team's own repository or pipeline. It lists no commands.
pub fn awaiting(proposal: &Proposal, policy: &Policy) -> Option<Awaiting> {
    let deployment = proposal.deployment.clone().unwrap_or_default();
    let production = deployment.production.as_deref().unwrap_or("production's branch");
    let waits = match wait(proposal, policy) {
        Wait::Pipeline => {
            let summary = match deployment.reported {
                Some(_) => "Your pipeline has run the repair, and Countersign verifies it next.",
                None => "Production has the change, and waits for your pipeline to run the repair.",
            };
            return Some(Awaiting {
                step: AwaitedStep::Repair,
                summary: summary.to_owned(),
                commands: Vec::new(),
            });
        }
        // A revert goes out before it is signed.
        Wait::Signatures if proposal.checkout == Checkout::Unmerged => {
            "needs a signature, and then"
        }
        Wait::RemoteMerge => "waits",
        _ => return None,
    };
    let summary = match (proposal.open_pull_request(), &deployment.branch) {
        (Some(number), _) => {
            format!("The pull request #{number} {waits} to be merged into {production}.")
        }
        (None, Some(branch)) => format!(
            "The branch {} {waits} to be merged into {production}. A squash or a rebase will do.",
            branch.name
        ),
        (None, None) => return None,
    };
    Some(Awaiting { step: AwaitedStep::Merge, summary, commands: Vec::new() })
}

fn said(state: &str, hint: &str) -> (String, String) {
    (state.to_owned(), hint.to_owned())
}

fn reason(hold: Hold) -> String {
    match hold {
        Hold::Stop => "automation is paused".to_owned(),
        Hold::Level(level) => format!("its level is {level}"),
    }
}

fn on_advice(advice: Advice) -> (String, String) {
    match advice {
        Advice::NoFault => said(
            "found nothing to fix",
            "If the data was right, say so, and the baseline learns from it.",
        ),
        Advice::Choice => said(
            "waits for a person to choose one of its options",
            "This is a business decision. The chosen option is rehearsed for a signature.",
        ),
        Advice::ForTheOwner | Advice::CauseUnknown => said(
            "has no diff, so there is nothing to sign",
            "Hand the evidence to the owner, or write a fix.",
        ),
    }
}

fn on_signatures(proposal: &Proposal, policy: &Policy) -> (String, String) {
    let hint = "Nothing changes until it is signed.";
    match policy.hold.filter(|_| proposal.level.is_some()) {
        Some(hold) => said(
            &format!("waits for a signature, because {}", reason(hold)),
            "Once it is signed, a person can rerun it.",
        ),
        None if proposal.lacks_owners => said(
            "waits for a signature, and too few owners can sign",
            "An admin must add an owner.",
        ),
        None if proposal.signatures == 0 => said("waits for a signature", hint),
        None => said(
            &format!("waits for more signatures, from among {}", words::list(&proposal.waits_for)),
            hint,
        ),
    }
}

/// Between its signatures, or its level, and its rerun.
fn on_the_way(proposal: &Proposal, policy: &Policy, wait: Wait) -> (String, String) {
    let (machine, level) = (&policy.machine, proposal.level_in_use(policy));
    let cleared =
        level.map_or("is signed".to_owned(), |level| format!("needs no signature at {level}"));
    let then = match proposal.change {
        Change::Manual { .. } => "Countersign then verifies it.",
        _ if proposal.is_by_ci(machine) => "Your CI then runs the repair.",
        _ if policy.hold.is_some() => "A person then starts the rerun.",
        _ => "Countersign then reruns it.",
    };
    let unmet = String::from_iter(
        proposal.unmet_check.iter().map(|it| format!(". {}", it.trim_end_matches('.'))),
    );
    let (state, hint) = match (wait, policy.hold) {
        (Wait::Delivery, _) => (
            ", and waits to be merged".to_owned(),
            format!("It goes out next as a branch or a pull request. {then}"),
        ),
        (Wait::RemoteMerge, _) => (String::new(), format!("Merge it as it is. {then}")),
        (Wait::Pull, _) => {
            said(", is merged on GitHub, and waits for the checkout to be pulled", then)
        }
        (Wait::Merge, _) => {
            let how = match proposal.checkout {
                _ if machine.is_reviewer => "Someone merges it on a machine with dbt.",
                Checkout::Unavailable => "The dbt project cannot be read from here.",
                _ if level == Some(Level::L4) => "Countersign commits it by itself.",
                _ if level.is_some() || !machine.can_commit => "Apply its diff to the dbt project.",
                _ => "Merging commits exactly these files to your dbt checkout.",
            };
            (", and waits to be merged".to_owned(), format!("{how} {then}"))
        }
        (Wait::Apply, Some(hold)) => said(
            &format!(", but {}", reason(hold)),
            "Once it is applied, a person must have it verified.",
        ),
        (Wait::Apply, None) => {
            let how = match proposal.change {
                Change::Manual { needs_applying: true, .. } => {
                    "An owner carries it out in the warehouse."
                }
                Change::Manual { has_files: true, .. } => "Let dbt run with the change.",
                _ => "There is nothing to run.",
            };
            (format!(", and waits to be applied{unmet}"), format!("{how} {then}"))
        }
        (Wait::Pipeline, _) => said("", ""),
        (_, Some(hold)) => said(
            &format!(", but {}", reason(hold)),
            "It runs only when a person asks for this rerun.",
        ),
        _ if machine.is_reviewer => said(", and waits for its rerun", "The conductor reruns it."),
        _ => said(", and waits for its rerun", ""),
    };
    (cleared + &state, hint)
}

fn on_the_run(run: Option<&Run>, item: &str) -> (String, String) {
    match run {
        Some(Run { via: Some(via), .. }) => said(&format!("is being rerun in {via}"), ""),
        Some(Run { machine, .. }) => (
            format!("was started on {machine}, and goes on there"),
            format!("If that machine is gone, run `countersign conduct {item}`."),
        ),
        None => said("is being rerun", ""),
    }
}

fn on_a_dead_end(proposal: &Proposal) -> (String, String) {
    let failed = match &proposal.run {
        Some(run) if run.succeeded => "did not verify: the result is not what was rehearsed",
        Some(run) if run.is_by_ci => "failed in your CI",
        _ => "failed in dbt",
    };
    let again = "Propose it again.";
    match proposal.status {
        Status::Draft => {
            said("failed its rehearsal, and cannot be signed", "Edit it, or propose again.")
        }
        Status::Pending | Status::Approved => said(
            "is out of date: its files have changed in the dbt project since it was written",
            "It needs a new proposal, so that what is signed is what will run.",
        ),
        Status::Failed if proposal.rollback.is_some() => said(
            "failed, and its rollback did not finish",
            "Look at the checkout and the warehouse.",
        ),
        Status::Failed if proposal.removes_rows => {
            said(failed, "Rows that it has deleted cannot be put back.")
        }
        Status::Failed if proposal.has_files() => {
            said(failed, "It can be undone, which needs a signature too.")
        }
        Status::Failed => {
            said(failed, "No file changed, so there is nothing to undo. Propose it again.")
        }
        Status::RolledBack => said("failed, and was rolled back", "Its class is at L2 again."),
        Status::Rejected => said("was rejected", ""),
        Status::ChangesRequested => {
            said("was sent back", "A new revision needs every signature afresh.")
        }
        Status::Expired => match words::list(proposal.escalated_to.iter().flatten()).as_str() {
            "" => said("has expired", again),
            contacts => said(&format!("expired, and was escalated to {contacts}"), again),
        },
        _ if proposal.was_outdated => {
            said("was withdrawn, and its signatures no longer count", again)
        }
        _ if proposal.successor.is_some() => said("was replaced by a newer proposal", ""),
        _ => said("was withdrawn when its incident or request closed", ""),
    }
}
