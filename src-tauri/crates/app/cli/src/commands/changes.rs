//! Reviewing a branch, and asking to have it signed.

use countersign_api::{PostReview, ProposeChange, ReviewChange};
use countersign_base::Result;
use countersign_review::Depth;

use super::Session;
use crate::{args, reply::Reply, show::changes};

impl Session<'_> {
    pub(super) async fn review_branch(&self, review: args::Review) -> Result<Reply> {
        let args::Review { base, head, pull, project, values, samples, since, whole, .. } = review;
        let change = ReviewChange {
            base,
            head,
            pull,
            project,
            depth: Depth { since, whole, values, samples },
        };
        if let Some(reason) = review.propose {
            return self.reply(
                self.client.propose_change(ProposeChange { change, reason }, self.job).await,
            );
        }
        let reviewed = self.client.review_change(change, self.job).await?;
        if let Some(pull) = pull.filter(|_| review.comment) {
            self.client
                .post_review(PostReview { pull, review: reviewed.review.clone() }, self.job)
                .await?;
        }
        let exit = changes::exit(&reviewed.review, &review.fail_on);
        Ok(Reply {
            exit,
            ..self.reply_with(reviewed, |it| it.markdown.clone() + &changes::values(it))?
        })
    }
}
