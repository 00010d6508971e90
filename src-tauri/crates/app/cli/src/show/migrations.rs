use countersign_api::{MigrationView, MoveView, SourceView, WaveView};
use countersign_base::words;
use countersign_migration::{DifferingKey, Likeness, Parity};

use super::{Show, findings_if, lines_or, section, standing, table, word};
use crate::reply::Exit;

const KEYS_SHOWN: usize = 20;

fn keys(parity: &Parity) -> Vec<String> {
    let row = |DifferingKey { key, kind, columns }: &DifferingKey| {
        let values: Vec<_> = key.iter().map(|value| value.as_deref().unwrap_or("null")).collect();
        [values.join(", "), word(kind), columns.join(", ")]
    };
    let mut lines = table(parity.keys.iter().take(KEYS_SHOWN).map(row));
    let more = parity.keys.len().saturating_sub(KEYS_SHOWN);
    lines.extend((more > 0).then(|| format!("--json lists {more} more.")));
    lines
}

impl Show for Parity {
    fn show(&self) -> String {
        let checks =
            self.checks.iter().map(|it| [word(it.verdict), it.label.clone(), it.detail.clone()]);
        format!(
            "{}\n{}{}",
            self.summary,
            section("Checks", table(checks)),
            section("Keys that differ", keys(self))
        )
    }

    fn exit(&self) -> Exit {
        findings_if(self.verdict != Likeness::Same)
    }
}

fn wave(wave: &WaveView) -> String {
    let state = wave.proposal.as_ref().map_or("waits for the wave before".to_owned(), standing);
    let lines = |MoveView { table, checks }: &MoveView| {
        let last = checks.first();
        let first = format!(
            "{} to {}: {}",
            table.name,
            table.to,
            last.map_or("Not compared yet.", |it| &it.summary)
        );
        [first]
            .into_iter()
            .chain(last.into_iter().flat_map(keys).map(|key| format!("  {key}")))
            .collect::<Vec<_>>()
    };
    section(&format!("Wave {}: {state}", wave.number), wave.tables.iter().flat_map(lines))
}

fn source(source: &SourceView) -> [String; 2] {
    let state = match &source.proposal {
        _ if source.is_cleared => "cleared to move".to_owned(),
        Some(proposal) if source.waits_for.is_empty() => {
            format!("not cleared: {}", standing(proposal))
        }
        _ => format!("waits for {}", words::list(&source.waits_for)),
    };
    [source.asset.name.clone(), state]
}

impl Show for MigrationView {
    fn show(&self) -> String {
        format!(
            "{}: from {} to {}\n{}{}{}",
            self.id,
            self.from,
            self.to,
            String::from_iter(self.waves.iter().map(wave)),
            section("BI sources", table(self.sources.iter().map(source))),
            section("Note", &self.caveats)
        )
    }

    fn exit(&self) -> Exit {
        let mut last =
            self.waves.iter().flat_map(|wave| &wave.tables).filter_map(|it| it.checks.first());
        findings_if(last.any(|parity| parity.verdict != Likeness::Same))
    }
}

impl Show for Vec<MigrationView> {
    fn show(&self) -> String {
        lines_or(
            self.iter().map(Show::show).collect(),
            "No migration is planned. See `countersign migration plan --help`.",
        )
    }
}
