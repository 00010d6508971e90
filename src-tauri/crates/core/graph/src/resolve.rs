//! From a name that a person typed to exactly one asset or column. Nothing is guessed.

use countersign_base::{Code, Error, Result, words};

use crate::{Asset, Column, Graph};

const SUGGESTIONS: usize = 5;
const SIMILAR_ENOUGH: f64 = 0.75;

impl Graph {
    /// Takes an id, a name, or a relation with as many parts as it needs to be unambiguous.
    pub fn resolve(&self, name: &str) -> Result<&Asset> {
        self.resolve_among(name, "asset", |_| true)
    }

    /// As [`Self::resolve`], among the assets that can be queried.
    pub fn resolve_table(&self, name: &str) -> Result<&Asset> {
        let found = self.resolve_among(name, "warehouse table", |asset| asset.relation.is_some());
        found.map_err(|error| {
            let Ok(other) = self.resolve(name) else { return error };
            let mut tables = self.with_ancestors([&other.id]);
            tables.retain(|it| it.relation.is_some());
            match tables.last().filter(|_| error.code == Code::NotFound) {
                Some(table) => Error::new(
                    Code::NotFound,
                    format!("{} is no warehouse table.", other.name),
                    format!("Name a table that it reads, such as {}.", table.name),
                ),
                None => error,
            }
        })
    }

    fn resolve_among(&self, name: &str, noun: &str, fits: fn(&Asset) -> bool) -> Result<&Asset> {
        let name = name.trim();
        let by_id = self.indices.get(name).map(|&index| &self.nodes[index]);
        if let Some(asset) = by_id.filter(|asset| fits(asset)) {
            return Ok(asset);
        }
        let lower = name.to_lowercase();
        let spellings: [&dyn Fn(&str) -> bool; 2] =
            [&|ours| ours == name, &|ours| ours.to_lowercase() == lower];
        for is_name in spellings {
            let by_name = |asset: &Asset| is_name(&asset.name);
            let by_alias = |asset: &Asset| aliases(asset).iter().any(|alias| is_name(alias));
            let mut found: Vec<&Asset> = self.assets().filter(|a| fits(a) && by_name(a)).collect();
            if found.iter().all(|asset| asset.relation.is_none()) {
                found.extend(self.assets().filter(|a| fits(a) && !by_name(a) && by_alias(a)));
            }
            // BI tools name a dataset after the table that it reads. The table is what is meant.
            let namesakes = found.clone();
            found.retain(|asset| {
                let is_its_table =
                    |table: &&Asset| table.relation.is_some() && self.feeds(&table.id, &asset.id);
                !asset.tool.is_bi() || !namesakes.iter().any(is_its_table)
            });
            match found.as_slice() {
                [] => {}
                [asset] => return Ok(asset),
                _ => {
                    return Err(Error::new(
                        Code::Ambiguous,
                        format!("\"{name}\" names {}.", words::count(found.len(), noun)),
                        format!("Use an id: {}.", join(found.iter().map(|a| a.id.as_str()))),
                    ));
                }
            }
        }
        // Last, since an exposure is often labelled as the dashboard that it stands for is named.
        let is_labelled = |asset: &&Asset| {
            asset.dbt.iter().flat_map(|dbt| &dbt.label).any(|it| it.to_lowercase() == lower)
        };
        if let [asset] = Vec::from_iter(self.assets().filter(|it| fits(it)).filter(is_labelled))[..]
        {
            return Ok(asset);
        }
        let names = self.assets().filter(|asset| fits(asset)).map(|asset| asset.name.as_str());
        let otherwise = "Look for it with `countersign search`, or sync if it is new.";
        Err(unknown(format!("No {noun} is called \"{name}\"."), name, names, otherwise))
    }
}

impl Asset {
    pub fn resolve_column(&self, name: &str) -> Result<&Column> {
        if let Some(column) = self.column(name) {
            return Ok(column);
        }
        let names = self.columns.iter().map(|column| column.name.as_str());
        let alike: Vec<&str> = names.clone().filter(|c| c.eq_ignore_ascii_case(name)).collect();
        if !alike.is_empty() {
            return Err(Error::new(
                Code::Ambiguous,
                format!("{} has several columns that read as \"{name}\".", self.name),
                format!("Spell one exactly: {}.", join(alike)),
            ));
        }
        let otherwise = match self.columns.is_empty() {
            true => "Its columns are unknown. Run `dbt docs generate`, or connect the warehouse.",
            false => "See its columns with `countersign asset`.",
        };
        Err(unknown(format!("{} has no column \"{name}\".", self.name), name, names, otherwise))
    }
}

/// The other names of an asset: dbt's own, and each tail of its relation.
fn aliases(asset: &Asset) -> Vec<String> {
    let parts = asset.relation.as_ref().map(|relation| relation.parts()).unwrap_or_default();
    let tails = (0..parts.len()).map(|start| parts[start..].join("."));
    let in_dbt = asset.dbt.iter().flat_map(|dbt| [dbt.name.clone(), dbt.selector()]);
    tails.chain(in_dbt).collect()
}

fn unknown<'a>(
    message: String,
    typed: &str,
    names: impl Iterator<Item = &'a str>,
    otherwise: &str,
) -> Error {
    let typed: String = typed.to_lowercase().chars().take(200).collect();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let holds_it = if typed.len() > 2 && name.contains(&typed) { SIMILAR_ENOUGH } else { 0.0 };
        let close = |a: &str, b: &str| strsim::normalized_damerau_levenshtein(a, b) + 0.15;
        // Either may be qualified in a way that the other is not.
        let by_tail = close(last_part(&typed), last_part(&name)) - 0.01;
        close(&typed, &name).max(by_tail).max(holds_it)
    };
    let mut close: Vec<(f64, &str)> = names.map(|name| (likeness(name), name)).collect();
    close.retain(|(likeness, _)| *likeness >= SIMILAR_ENOUGH);
    close.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    close.dedup_by_key(|(_, name)| *name);
    let hint = match close.is_empty() {
        true => otherwise.to_owned(),
        false => format!("Did you mean {}?", join(close.iter().take(SUGGESTIONS).map(|c| c.1))),
    };
    Error::new(Code::NotFound, message, hint)
}

fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or_default()
}

fn join<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().collect::<Vec<_>>().join(" or ")
}
