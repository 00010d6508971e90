//! Comments on a proposal, and threads on the lines of its diff.

use countersign_api::{Discuss, LineRef, LineThread, ResolveThread};
use countersign_base::{Code, Error, Result};
use countersign_ledger::{Event, QuotedLine};

use super::Signing;
use crate::{
    host::random_id,
    records::{Proposal, lines_of, threads},
    refusals::typed_text,
};

impl Signing {
    pub async fn discuss(&self, Discuss { proposal, text, line, thread }: Discuss) -> Result<()> {
        let (about, actor) =
            (self.records.proposal(&proposal).await?, self.identity.actor().await?);
        let proposal = about.id.clone();
        let event = match (thread, line) {
            (Some(id), _) => Event::CommentedInThread {
                proposal,
                thread: self.thread(&about, &id).await?.id,
                line: None,
            },
            (None, Some(line)) => Event::CommentedInThread {
                proposal,
                thread: random_id()?,
                line: Some(quote(&about, line)?),
            },
            (None, None) => Event::Commented { proposal: Some(proposal) },
        };
        self.store.commit(self.env.about(&about, &actor, typed_text(&text)?, event).into()).await
    }

    pub async fn resolve_thread(
        &self,
        ResolveThread { proposal, thread, is_resolved }: ResolveThread,
    ) -> Result<()> {
        let about = self.records.proposal(&proposal).await?;
        let LineThread { id, line, resolved_by, .. } = self.thread(&about, &thread).await?;
        if resolved_by.is_some() == is_resolved {
            return Ok(());
        }
        let verb = if is_resolved { "Resolved" } else { "Reopened" };
        let summary = format!("{verb} the thread on line {} of {}", line.number, line.path);
        let event = Event::ThreadResolved { proposal: about.id.clone(), thread: id, is_resolved };
        self.store
            .commit(self.env.about(&about, &self.identity.actor().await?, summary, event).into())
            .await
    }

    async fn thread(&self, proposal: &Proposal, id: &str) -> Result<LineThread> {
        let all = threads(&self.store.timeline(&proposal.incident).await?, proposal.files());
        all.into_iter().find(|it| it.id == id.trim()).ok_or_else(|| {
            Error::new(
                Code::NotFound,
                format!("{} has no such thread.", proposal.id),
                "`countersign review` lists them.",
            )
        })
    }
}

fn quote(proposal: &Proposal, LineRef { path, side, number }: LineRef) -> Result<QuotedLine> {
    let text =
        number.checked_sub(1).and_then(|place| lines_of(proposal.files(), &path, side).nth(place));
    let text = text.ok_or_else(|| {
        let message = format!("{} has no line {number} in {path}.", proposal.id);
        Error::new(Code::NotFound, message, "Choose a line of its diff.")
    })?;
    Ok(QuotedLine { text: text.to_owned(), path, side, number })
}
