use countersign_api::ReviewedChange;
use countersign_repair::review::ChangeVerdict;

use super::Show;
use crate::reply::Exit;

impl Show for ReviewedChange {
    fn show(&self) -> String {
        self.markdown.clone()
    }

    fn exit(&self) -> Exit {
        match self.review.verdict {
            ChangeVerdict::Breaking => Exit::Findings,
            ChangeVerdict::Unknown => Exit::Refused,
            ChangeVerdict::Risky | ChangeVerdict::Safe => Exit::Fine,
        }
    }
}
