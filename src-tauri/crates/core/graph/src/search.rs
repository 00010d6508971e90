//! Search over names, columns and docs, fast enough to run on every key press.

use std::collections::HashMap;

use serde::Serialize;
use ts_rs::TS;

use crate::{Asset, AssetSummary, Graph, Note};

const EXCERPT_CHARS: usize = 140;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct SearchHit {
    pub asset: AssetSummary,
    /// Set when a column's name or docs matched, and not the asset's.
    pub column: Option<String>,
    /// The docs that matched, or else their start.
    pub excerpt: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct SearchResults {
    pub hits: Vec<SearchHit>,
    pub total: usize,
}

/// An asset's text in lower case, joined so that each part is searched in one pass.
pub(crate) struct Entry {
    name: String,
    relation: String,
    columns: String,
    docs: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    WholeName,
    NameStart,
    Name,
    Column,
    Relation,
    Docs,
}

impl Entry {
    fn of(asset: &Asset, graph: &Graph) -> Self {
        let lines = |parts: Vec<&str>| parts.join("\n").to_lowercase();
        let notes: Vec<String> = graph.notes(&asset.id).map(|note| note.body.describe()).collect();
        let column_docs = asset.columns.iter().map(|column| &column.description);
        let docs = [&asset.description].into_iter().chain(column_docs).chain(&notes);
        let docs = docs.chain(asset.dbt.iter().flat_map(|dbt| &dbt.label));
        let docs = docs.chain(&asset.owners).chain(&asset.tags).filter(|text| !text.is_empty());
        Self {
            name: asset.name.to_lowercase(),
            relation: asset.relation.iter().map(|name| name.to_string().to_lowercase()).collect(),
            columns: lines(asset.columns.iter().map(|column| column.name.as_str()).collect()),
            docs: lines(docs.map(String::as_str).collect()),
        }
    }

    fn rank(&self, term: &str) -> Option<Rank> {
        match self.name.find(term) {
            Some(0) if self.name.len() == term.len() => Some(Rank::WholeName),
            Some(0) => Some(Rank::NameStart),
            Some(_) => Some(Rank::Name),
            None if self.columns.contains(term) => Some(Rank::Column),
            None if self.relation.contains(term) => Some(Rank::Relation),
            None => self.docs.contains(term).then_some(Rank::Docs),
        }
    }
}

impl Graph {
    /// Assets that hold every word of `query`, best first. An empty query lists consumers first.
    /// `texts` are the notes that the graph was not built with, since they change nothing in it.
    pub fn search(&self, query: &str, limit: usize, texts: &[Note]) -> SearchResults {
        let mut by_asset = HashMap::<_, Vec<_>>::new();
        texts
            .iter()
            .for_each(|note| by_asset.entry(&note.asset).or_default().push(note.body.describe()));
        let notes_on = |asset: &Asset| by_asset.get(&asset.id).map_or(&[][..], Vec::as_slice);
        let index =
            self.search_index.get_or_init(|| self.assets().map(|a| Entry::of(a, self)).collect());
        let query = query.to_lowercase();
        let separators = |c: char| c.is_whitespace() || c == '.';
        let terms: Vec<&str> = query.split(separators).filter(|t| !t.is_empty()).take(12).collect();
        let mut found: Vec<_> = index
            .iter()
            .zip(self.assets())
            .filter_map(|(entry, asset)| {
                // An asset ranks as its worst-placed word.
                let mut worst = (Rank::WholeName, "");
                if entry.name == query.trim() {
                    return Some((worst, asset));
                }
                for &term in &terms {
                    let is_noted =
                        || notes_on(asset).iter().any(|it| it.to_lowercase().contains(term));
                    let rank = entry.rank(term).or_else(|| is_noted().then_some(Rank::Docs))?;
                    worst = worst.max((rank, term));
                }
                Some((worst, asset))
            })
            .collect();
        let total = found.len();
        found.sort_by_key(|((rank, _), asset)| {
            (*rank, asset.is_consumer() != terms.is_empty(), asset.name.len())
        });
        let hits = found
            .into_iter()
            .take(limit)
            .map(|((rank, term), a)| self.show(a, notes_on(a), rank, term));
        SearchResults { hits: hits.collect(), total }
    }

    fn show(&self, asset: &Asset, texts: &[String], rank: Rank, term: &str) -> SearchHit {
        let holds = |text: &str| text.to_lowercase().contains(term);
        let column = match rank {
            Rank::Column => {
                asset.column(term).or_else(|| asset.columns.iter().find(|c| holds(&c.name)))
            }
            Rank::Docs if !holds(&asset.description) => {
                asset.columns.iter().find(|column| holds(&column.description))
            }
            _ => None,
        };
        let docs = column.map_or(&asset.description, |column| &column.description);
        let mut notes =
            self.notes(&asset.id).map(|note| note.body.describe()).chain(texts.iter().cloned());
        let note = notes.find(|note| rank == Rank::Docs && !holds(docs) && holds(note));
        SearchHit {
            asset: asset.summary(),
            column: column.map(|column| column.name.clone()),
            excerpt: excerpt(note.as_ref().unwrap_or(docs), term),
        }
    }
}

fn excerpt(text: &str, term: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    let found = words.iter().position(|word| word.to_lowercase().contains(term));
    let start = found.unwrap_or_default().saturating_sub(6);
    let lead = if start > 0 { "… " } else { "" };
    lead.chars().chain(words[start..].join(" ").chars().take(EXCERPT_CHARS)).collect()
}
