//! Where an incident has got to, in a sentence.

use countersign_api::{Checkout, Deployer, Incident, Proposal, ProposalStatus, Run};
use countersign_base::words;
use countersign_ledger::{Hold, Policy};
use countersign_remote::github::PullState;
use countersign_repair::CauseKind;

use crate::proposals::{awaiting, waits_for};

pub(crate) fn outcome(
    incident: &Incident,
    proposal: Option<(&Proposal, Checkout)>,
    policy: &Policy,
    deployer: Deployer,
) -> String {
    if let Some(closure) = &incident.closed {
        return format!("Closed. {}", closure.reason);
    }
    let Some((proposal, checkout)) = proposal else { return "It has no proposal yet.".to_owned() };
    if let Some(awaiting) = awaiting(proposal, checkout, deployer)
        .filter(|_| proposal.pull_request.is_none() || checkout == Checkout::Merged)
    {
        let state =
            if proposal.status == ProposalStatus::Approved { "is signed" } else { "has gone out" };
        return format!("{} {state}. {}", proposal.id, awaiting.summary);
    }
    let is_merged = checkout == Checkout::Merged;
    let held_back =
        policy.hold(&proposal.assets, proposal.cause.kind.name()).map(|hold| match hold {
            Hold::Stop => "the stop is pulled".to_owned(),
            Hold::Level(level) => format!("its level is {level}"),
        });
    let awaited_pull = proposal.pull_request.as_ref().and_then(|pull| match pull.state {
        PullState::Open => {
            Some(format!("waits for the pull request #{} to be merged", pull.number))
        }
        _ => (!is_merged)
            .then(|| "is merged on GitHub, and waits for the checkout to be pulled".to_owned()),
    });
    let state = match (proposal.status, held_back) {
        (ProposalStatus::Advice, _) if proposal.options.len() > 1 => {
            "waits for a person to choose one of its options"
        }
        (ProposalStatus::Advice, _) if proposal.cause.kind == CauseKind::NoFaultFound => {
            "found nothing to mend"
        }
        (ProposalStatus::Advice, _) => "has no diff. The owner needs its evidence",
        (ProposalStatus::Draft, _) => "failed its rehearsal, and needs an edit",
        (ProposalStatus::Pending | ProposalStatus::Approved, _) if awaited_pull.is_some() => {
            awaited_pull.as_deref().unwrap_or_default()
        }
        (ProposalStatus::Pending, Some(why)) if proposal.autonomy.is_some() => {
            &format!("waits for a signature, because {why}")
        }
        (ProposalStatus::Pending, None) if proposal.autonomy.is_some() && !is_merged => {
            "waits to be merged, and then needs no signature"
        }
        (ProposalStatus::Pending, _) if proposal.approvals.is_empty() => "waits for a signature",
        (ProposalStatus::Pending, _) => match words::list(waits_for(proposal)).as_str() {
            "" => "lacks its quorum, and no other owner can sign",
            owners => &format!("waits for more signatures, from among {owners}"),
        },
        (ProposalStatus::Approved, _) if !is_merged => "is signed, and waits to be merged",
        (ProposalStatus::Approved, Some(why)) if proposal.task.is_some() => &format!(
            "is signed, but {why}. Once it is applied, `countersign conduct {}` verifies it",
            incident.id
        ),
        (ProposalStatus::Approved, None) if proposal.task.is_some() => {
            let checks = proposal.last_look.iter().flat_map(|look| &look.checks);
            let unmet = checks
                .filter(|check| !check.passed)
                .map(|it| format!(". {}: {}", it.label, it.detail.trim_end_matches('.')));
            &format!("is signed, and waits to be applied{}", String::from_iter(unmet.take(1)))
        }
        (ProposalStatus::Approved, Some(why)) => &format!(
            "is signed and merged, but {why}. `countersign conduct {}` reruns it",
            incident.id
        ),
        (ProposalStatus::Approved, None) => "is signed and merged, and waits for its rerun",
        (ProposalStatus::Running, _) => match &proposal.run {
            Some(Run { finished_at: None, via: Some(via), .. }) => {
                &format!("is being rerun in {via}")
            }
            Some(run) if run.finished_at.is_none() => &format!(
                "was started on {}, and goes on there. If that machine is gone, run \
                 `countersign conduct {}`",
                run.machine, incident.id
            ),
            _ => "has been rerun, and waits to be verified",
        },
        (ProposalStatus::AwaitingHandoff, _) => {
            let waiting = proposal.handoff.iter().filter(|step| step.is_waiting());
            let waiting = words::list(waiting.map(|step| &step.name));
            &format!("is verified, and waits for the refresh of {waiting}")
        }
        (ProposalStatus::Failed, _) if proposal.rollback.is_some() => {
            "failed, and its rollback did not finish. Look at the checkout and the warehouse"
        }
        (ProposalStatus::Failed, _) if proposal.changes.is_empty() => {
            "failed. It changed no code, and can be proposed again"
        }
        (ProposalStatus::Failed, _) if proposal.verification.is_some() => {
            "did not verify. It can be undone"
        }
        (ProposalStatus::Failed, _) => "failed in dbt. It can be undone, or proposed again",
        (ProposalStatus::RolledBack, _) => "failed, and was rolled back. Its class is at L2 again",
        (ProposalStatus::Done, _) => "is done. The incident needs a new proposal",
        (ProposalStatus::Rejected, _) => "was rejected. The incident needs a new proposal",
        (ProposalStatus::ChangesRequested, _) => "was sent back, and needs a revision",
        (ProposalStatus::Expired, _) if !proposal.escalated_to.is_empty() => {
            &format!("expired, and was escalated to {}", words::list(&proposal.escalated_to))
        }
        (ProposalStatus::Expired | ProposalStatus::Superseded, _) => {
            "has lapsed. The incident needs a new proposal"
        }
    };
    format!("{} {state}.", proposal.id)
}
