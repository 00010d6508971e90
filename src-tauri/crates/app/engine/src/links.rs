//! `countersign://proposal/fix-1?ledger=ROOT`. A link only ever opens a page, in a workspace that
//! this machine has opened before.

use countersign_base::{Code, Error, Result};
use countersign_ledger::{Entry, History};
use url::Url;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Link {
    pub proposal: Option<String>,
    pub incident: Option<String>,
    /// The start of the ledger's root. `None` before the workspace is founded.
    pub ledger: Option<String>,
}

pub(crate) fn link_to(entry: &Entry, history: &History) -> Option<String> {
    let proposal = entry.event.proposal().map(|id| ("proposal", id));
    let (page, id) = proposal.or(entry.incident.as_deref().map(|id| ("incident", id)))?;
    let ledger = history.genesis().map(|genesis| format!("?ledger={}", genesis.root.short()));
    is_id(id).then(|| format!("countersign://{page}/{id}{}", ledger.unwrap_or_default()))
}

impl Link {
    pub fn parse(text: &str) -> Result<Self> {
        let parsed = Url::parse(text.trim()).ok().filter(|url| url.scheme() == "countersign");
        let link = parsed.and_then(|url| {
            let id = Some(url.path().trim_matches('/').to_lowercase()).filter(|id| is_id(id))?;
            let ledger = url.query_pairs().find(|(name, _)| name == "ledger");
            let ledger = ledger.map(|(_, root)| root.to_lowercase());
            match url.host_str()?.to_lowercase().as_str() {
                "proposal" => Some(Self { proposal: Some(id), incident: None, ledger }),
                "incident" => Some(Self { proposal: None, incident: Some(id), ledger }),
                _ => None,
            }
        });
        link.ok_or_else(|| {
            let hint = "Copy the whole link from the message.";
            Error::new(Code::BadInput, "That is no link to a proposal or an incident.", hint)
        })
    }
}

fn is_id(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_names_one_page_and_nothing_else() {
        let link = Link::parse(" countersign://Proposal/FIX-1/?ledger=AB12 ").unwrap();
        assert_eq!(
            (link.proposal.as_deref(), link.ledger.as_deref()),
            (Some("fix-1"), Some("ab12"))
        );
        for text in
            ["https://proposal/fix-1", "countersign://approve/fix-1", "countersign://proposal/a/b"]
        {
            assert!(Link::parse(text).is_err(), "{text}");
        }
    }
}
