//! Files a request, and a change that an owner carries out by hand.

use std::collections::BTreeSet;

use countersign_api::{Deployment, Goal, Task};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_graph::{AssetId, Bounds, Direction};
use countersign_ledger::{Author, Event};
use countersign_privacy::access::Grant;
use countersign_repair::{FileChange, LISTED_ASSETS, Plan, Rerun, Undo, Verification, diff};
use countersign_store::{Batch, Stored};

use super::Filing;
use crate::{
    parts::{catalog::assets::target_of, locks::Lock},
    records::{Ask, EXPIRIES, Origin, Proposal, REQUESTS, Request, WorkItem},
    steps::sign::scope::{of_goal, targets},
};

/// For an agent, which could otherwise flood the inbox.
const MAX_OPEN_REQUESTS: usize = 20;

const MAX_TITLE_CHARS: usize = 120;

pub fn title_of(text: &str) -> String {
    words::one_line(text).chars().take(MAX_TITLE_CHARS).collect()
}

pub(crate) struct TaskDraft {
    pub task: Task,
    pub title: String,
    /// Whose owners sign, besides those of the tables in its goal. The blast radius starts here.
    pub assets: Vec<AssetId>,
    pub steps: Vec<String>,
    pub cautions: Vec<String>,
    pub changes: Vec<FileChange>,
    /// What taking it back does, in a sentence.
    pub undo: String,
    /// How things stand today.
    pub look: Option<Verification>,
}

impl Filing {
    /// Not saved yet. It takes the place of `earlier`, or of an open request about the same subject.
    pub async fn request(
        &self,
        earlier: Option<Stored<Request>>,
        ask: Ask,
    ) -> Result<Stored<Request>> {
        let (open, now) = (self.records.open_requests().await?, self.env.now());
        let same = open.iter().find(|it| ask.subject.is_some() && it.ask.subject == ask.subject);
        if let Some(mut request) = earlier.or(same.cloned()) {
            (request.ask, request.asked_at) = (ask, now);
            return Ok(request);
        }
        if open.len() >= MAX_OPEN_REQUESTS && self.env.host.agent.is_some() {
            let message = format!("{} requests are open already.", open.len());
            return Err(Error::new(
                Code::TooLarge,
                message,
                "Wait until some are signed or rejected.",
            ));
        }
        let id = format!("req-{}", self.store.next_number(&REQUESTS).await?);
        Ok(REQUESTS.create(
            id.clone(),
            Request {
                id,
                ask,
                opened_at: now,
                asked_at: now,
                snoozed_until: None,
                closed: None,
                duty: Default::default(),
            },
        ))
    }

    /// `requester` gains by it, and so does not sign it wherever other owners can.
    pub async fn file_task(
        &self,
        lock: &Lock,
        asked: Ask,
        draft: TaskDraft,
        requester: Option<Author>,
        job: &Job,
    ) -> Result<Proposal> {
        let (origin, mut batch) = (Origin::asked(&asked), Batch::default());
        let mut request = self.request(None, asked).await?;
        batch.save(&mut request)?;
        let mut new = self.draw_up_task(&request.id, origin, draft, job).await?;
        if let Some(requester) = requester {
            let history = self.ledger.history_to_show().await?;
            let domains = history.policy().domains.of(&new.assets);
            let (theirs, others): (Vec<_>, Vec<_>) = domains.into_iter().partition(|domain| {
                domain.owners.contains(&requester.name)
                    && domain.owners.len() <= domain.quorum as usize
            });
            let name = &requester.name;
            match (theirs.first(), others.iter().find(|it| it.owners.contains(name))) {
                (None, _) => new.author = requester,
                (Some(_), None) => new.cautions.push(format!(
                    "{name} asked for this, and no other owner can sign in their place."
                )),
                (Some(alone), Some(shared)) => {
                    let message = format!(
                        "{name} must sign for {}, and may not for {}.",
                        alone.name, shared.name
                    );
                    return Err(Error::new(
                        Code::SelfApproval,
                        message,
                        "Ask for each domain's tables apart.",
                    ));
                }
            }
        }
        self.file_with_expiry(lock, new, batch, job).await
    }

    pub async fn file_with_expiry(
        &self,
        _: &Lock,
        mut new: Proposal,
        mut batch: Batch,
        job: &Job,
    ) -> Result<Proposal> {
        end_with_grant(&mut new, &mut batch)?;
        let filed = self.file(new, batch, job).await?;
        self.alerts.send_alerts(false, job).await.map(|()| filed)
    }

    async fn draw_up_task(
        &self,
        request: &str,
        origin: Origin,
        draft: TaskDraft,
        job: &Job,
    ) -> Result<Proposal> {
        let TaskDraft { task, title, assets, steps, cautions, changes, undo, look } = draft;
        let graph = self.catalog.graph(job).await?;
        let mut touched: BTreeSet<_> =
            assets.iter().filter_map(|id| graph.get(id)).map(target_of).collect();
        touched.extend(targets(&graph, &changes, &[]));
        touched.extend(of_goal(&graph, &task.goal));
        // What a planned change breaks is listed as reached, which no start is.
        let is_planned = matches!(task.goal, Goal::Deployed { .. });
        let is_a_start = |id: &&_| !is_planned || graph.get(id).is_none_or(|it| !it.is_consumer());
        let starts: Vec<_> = assets.iter().filter(is_a_start).map(|id| (id, None)).collect();
        let reversed: Vec<_> = changes.iter().map(FileChange::reversed).collect();
        let plan = Plan {
            title: title_of(&title),
            blast_radius: graph.reach(
                &starts,
                Direction::Downstream,
                Bounds { depth: None, listed: Some(LISTED_ASSETS) },
            ),
            undo: Some(Undo {
                summary: undo,
                diff: diff::unified(&reversed),
                rerun: Rerun::default(),
            }),
            steps,
            cautions,
            changes,
            ..Plan::default()
        };
        let new = self
            .draw_up_for(touched.into_iter().collect(), request, plan, Some(task), origin)
            .await?;
        if let Some(Goal::Deployed { change }) = new.goal() {
            // Its branch is the team's own, so Countersign sends none out.
            let deployment = Some(Deployment::default());
            return Ok(Proposal {
                handoff: change.handoffs(&graph, self.env.now()).await?,
                deployment,
                ..new
            });
        }
        Ok(Proposal { last_look: look, ..new })
    }

    /// Reopens a finished request, whose result no longer holds.
    pub async fn file_again(
        &self,
        _: &Lock,
        old: &Proposal,
        draft: TaskDraft,
        why: String,
        job: &Job,
    ) -> Result<Proposal> {
        let (mut request, mut batch) =
            (self.records.find(&REQUESTS, "incident", &old.incident).await?, Batch::default());
        batch.log(self.env.about(old, Author::COUNTERSIGN, why.clone(), Event::Updated));
        (request.ask.reason, request.ask.title, request.closed) =
            (why, title_of(&draft.title), None);
        let new = self.draw_up_task(&request.id, Origin::asked(&request.ask), draft, job).await?;
        batch.save(&mut request)?;
        let Proposal { assets, blast_radius, author, .. } = old.clone();
        let mut new = Proposal { assets, blast_radius, author, ..new };
        end_with_grant(&mut new, &mut batch)?;
        let filed = self.file_or_reopen(new, batch, true, job).await?;
        self.alerts.send_alerts(false, job).await.map(|()| filed)
    }

    /// In place of `old`, which has not been carried out.
    pub async fn file_revision(
        &self,
        lock: &Lock,
        old: &Proposal,
        draft: TaskDraft,
        job: &Job,
    ) -> Result<Proposal> {
        let new = self.draw_up_task(&old.incident, old.origin.clone(), draft, job).await?;
        let Proposal { id, assets, blast_radius, author, .. } = old.clone();
        let new = Proposal { revises: Some(id), assets, blast_radius, author, ..new };
        self.file_with_expiry(lock, new, Batch::default(), job).await
    }

    pub async fn file_undo(
        &self,
        lock: &Lock,
        old: &Proposal,
        draft: TaskDraft,
        actor: &str,
        job: &Job,
    ) -> Result<Proposal> {
        let mut request = self.records.find(&REQUESTS, "incident", &old.incident).await?;
        request.ask.reason = format!("It takes back {}: {}.", old.id, old.title);
        let new = self.draw_up_task(&request.id, Origin::asked(&request.ask), draft, job).await?;
        request.ask.title.clone_from(&new.title);
        let batch = self.reopened(&mut WorkItem::Request(request), old, actor)?;
        let new = Proposal {
            undoes: Some(old.id.clone()),
            assets: old.assets.clone(),
            blast_radius: old.blast_radius.clone(),
            ..new
        };
        self.file_with_expiry(lock, new, batch, job).await
    }
}

/// A grant cannot be signed after its own end.
fn end_with_grant(new: &mut Proposal, batch: &mut Batch) -> Result<()> {
    if let Some(&Goal::Granted { grant: Grant { until, .. } }) = new.goal() {
        new.expires_at = new.expires_at.min(until);
        batch.put(&EXPIRIES, &new.incident, &until)?;
    }
    Ok(())
}
