//! Guesses from a diff alone, without dbt, what it does to a model's columns.

use countersign_graph::{Asset, AssetId};
use countersign_sql::template::Template;
use diffy::Line;
use serde::Serialize;
use ts_rs::TS;

use super::FilePatch;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct GuessedChange {
    pub asset: AssetId,
    pub kind: GuessedKind,
    pub column: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum GuessedKind {
    ColumnDrop,
    ColumnRename,
    TableDrop,
    ModelRefactor,
}

impl GuessedChange {
    pub fn of_whole(model: &Asset) -> Self {
        Self { asset: model.id.clone(), kind: GuessedKind::ModelRefactor, column: None }
    }
}

impl FilePatch<'_> {
    /// By the select lists alone. Any other edit counts as a change to the whole model.
    pub fn guess(&self, model: &Asset) -> Vec<GuessedChange> {
        let change = |kind, column| GuessedChange { asset: model.id.clone(), kind, column };
        if self.deletes {
            return vec![change(GuessedKind::TableDrop, None)];
        }
        // dbt keeps a model's code without its last line end.
        let code = model.definition.as_ref().map_or(String::new(), |it| format!("{}\n", it.code));
        let (before, after) = match self.apply(&code) {
            Ok(Some(after)) => (code, after),
            _ => (self.side(false), self.side(true)),
        };
        let (before, after) = (Outline::of(&before), Outline::of(&after));
        let mut changes = Vec::new();
        for column in &model.columns {
            let Some(value) =
                before.value_of(&column.name).filter(|_| after.value_of(&column.name).is_none())
            else {
                continue;
            };
            let is_renamed = |(name, theirs): &(String, String)| {
                theirs == value && before.value_of(name).is_none()
            };
            let kind = match after.items.iter().any(is_renamed) {
                true => GuessedKind::ColumnRename,
                false => GuessedKind::ColumnDrop,
            };
            changes.push(change(kind, Some(column.name.clone())));
        }
        let is_rewritten = |(name, value): &(String, String)| {
            before.value_of(name).is_some_and(|old| old != value)
        };
        if changes.is_empty() || before.rest != after.rest || after.items.iter().any(is_rewritten) {
            changes.push(GuessedChange::of_whole(model));
        }
        changes
    }

    /// What the hunks show of the old or the new file, taken for part of a query.
    fn side(&self, is_new: bool) -> String {
        let lines = self.hunks.hunks().iter().flat_map(|hunk| hunk.lines());
        let shown = lines.filter_map(|line| match line {
            Line::Context(text) => Some(*text),
            Line::Insert(text) => is_new.then_some(*text),
            Line::Delete(text) => (!is_new).then_some(*text),
        });
        format!("select {}", String::from_iter(shown))
    }
}

/// A model's text in lower case, without its layout.
struct Outline {
    /// The name and the value of each named item of a select list, the last select's first.
    items: Vec<(String, String)>,
    /// All but those items and commas.
    rest: String,
}

impl Outline {
    fn of(text: &str) -> Self {
        let code = Template::new(text);
        let word = |at: usize| code.tokens[at].text.to_lowercase() + " ";
        let all: Vec<_> =
            code.selects().into_iter().rev().flat_map(|select| select.items).collect();
        let named = || all.iter().filter_map(|item| Some((code.name(item.name?)?, item)));
        let is_other =
            |at: &usize| !code.is(*at, ",") && !named().any(|(_, item)| item.span.contains(at));
        Self {
            items: named()
                .map(|(name, item)| (name.to_lowercase(), item.value.clone().map(word).collect()))
                .collect(),
            rest: (0..code.tokens.len()).filter(is_other).map(word).collect(),
        }
    }

    fn value_of(&self, column: &str) -> Option<&String> {
        self.items
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(column))
            .map(|(_, value)| value)
    }
}

#[cfg(test)]
mod tests {
    use countersign_graph::{AssetKind, Column, Definition, Language, Tool};

    use super::*;
    use crate::patch::{
        parse,
        tests::{CODE, diff_to},
        tidied,
    };

    fn guesses(diff: &str) -> Vec<String> {
        let model = Asset {
            columns: ["id", "gross", "shop"].map(Column::named).into(),
            definition: Some(Definition { language: Language::Sql, code: CODE.trim().to_owned() }),
            ..Asset::new("m", AssetKind::Model, Tool::Dbt, "m")
        };
        let found = parse(&tidied(diff).unwrap()).unwrap()[0].guess(&model);
        found
            .iter()
            .map(|it| format!("{:?} {}", it.kind, it.column.as_deref().unwrap_or("*")))
            .collect()
    }

    #[test]
    fn a_diff_is_read_for_the_columns_that_it_takes_away() {
        let edit = |old, new| diff_to(Some(CODE.replace(old, new)));
        assert_eq!(guesses(&edit(",\n    shop", "")), ["ColumnDrop shop"]);
        assert_eq!(guesses(&edit("gross", "total")), ["ColumnRename gross"]);
        assert_eq!(guesses(&edit(" + tax", "")), ["ModelRefactor *"]);
        assert_eq!(
            guesses(&edit(",\n    shop\nfrom sales", " from returns")),
            ["ColumnDrop shop", "ModelRefactor *"]
        );
        assert_eq!(guesses(&diff_to(None)), ["TableDrop *"]);
        let stale = "\u{feff}--- a/m.sql\r\n+++ b/m.sql\r\n@@ -2,2 +2,1 @@\r\n   old,\r\n-  shop";
        assert_eq!(guesses(stale), ["ColumnDrop shop"]);
    }
}
