use countersign_api::{ReceiptView, Verdict};

use super::{Show, findings_if, lines_or};
use crate::reply::Exit;

impl Show for Verdict {
    fn show(&self) -> String {
        format!(
            "{} {}\n{}",
            if self.valid { "Valid." } else { "NOT VALID." },
            self.summary,
            self.caveats.join("\n")
        )
    }

    fn exit(&self) -> Exit {
        findings_if(!self.valid)
    }
}

impl Show for Vec<ReceiptView> {
    fn show(&self) -> String {
        let receipt = |view: &ReceiptView| {
            format!(
                "{}: {}\n  {}\n  {}",
                view.receipt.id,
                view.receipt.title,
                view.verdict.show().trim_end().replace('\n', "\n  "),
                view.folder
            )
        };
        lines_or(self.iter().map(receipt).collect(), "There are no receipts yet.")
    }

    fn exit(&self) -> Exit {
        findings_if(self.iter().any(|view| !view.verdict.valid))
    }
}
