use countersign_api::{AccessView, FindingView, GrantState, GrantView, MaskingView};
use countersign_base::words;
use countersign_privacy::masking::Exposed;

use super::{Show, findings_if, lines_or, section, standing, table, when, word};
use crate::reply::Exit;

impl Show for AccessView {
    fn show(&self) -> String {
        let row = |GrantView { state, detail, grant, proposal, revoke, .. }: &GrantView| {
            let revoke = revoke.as_ref().map(|it| format!(" Its revoke: {}.", standing(it)));
            [
                proposal.id.clone(),
                word(state),
                grant.role.clone(),
                words::list(&grant.wanted),
                format!("until {}", when(grant.until)),
                format!("{detail}{}", revoke.unwrap_or_default()),
            ]
        };
        lines_or(
            table(self.grants.iter().map(row)),
            "No access has been asked for. See `countersign access request --help`.",
        )
    }

    fn exit(&self) -> Exit {
        let needs_someone =
            |state| matches!(state, GrantState::Outlived | GrantState::Unknown | GrantState::Lost);
        findings_if(self.grants.iter().any(|view| needs_someone(view.state)))
    }
}

fn finding(FindingView { finding, dismissed, proposal }: &FindingView) -> String {
    if let Some(note) = dismissed {
        return section(
            &format!("{} {}: dismissed", finding.asset.name, finding.column),
            [format!("{} ({}, {})", note.body.describe(), note.author, note.id)],
        );
    }
    let shown = |it: &Exposed| {
        let (verb, place) = (
            if it.is_traced { "Shown" } else { "May be shown" },
            if it.is_embedded { ", which is embedded" } else { "" },
        );
        format!("{verb} in {}{place}.", it.asset.name)
    };
    let mut lines = finding.clues.clone();
    lines.extend(
        (!finding.reaches.is_empty())
            .then(|| format!("It reaches {}.", words::list(&finding.reaches))),
    );
    lines.extend(finding.dashboards.iter().filter(|_| !finding.is_masked).map(shown));
    lines.extend(finding.caveats.clone());
    lines.extend(proposal.as_ref().map(|it| format!("{}.", standing(it))));
    let state = if finding.is_masked { ", masked" } else { "" };
    section(&format!("{} {}: {}{state}", finding.asset.name, finding.column, finding.holds), lines)
}

impl Show for MaskingView {
    fn show(&self) -> String {
        let open = self.findings.iter().filter(|view| view.is_open()).count();
        format!(
            "Found {}, of which {open} unmasked.\n{}{}{}",
            words::count(
                self.findings.iter().filter(|it| it.dismissed.is_none()).count(),
                "sensitive column"
            ),
            String::from_iter(self.findings.iter().map(finding)),
            section("Could not tell", &self.unknown),
            if open > 0 {
                "\nMask one with `countersign masking propose ASSET COLUMN`, or `dismiss` a wrong finding."
            } else {
                ""
            }
        )
    }

    fn exit(&self) -> Exit {
        findings_if(!self.unknown.is_empty() || self.findings.iter().any(FindingView::is_open))
    }
}
