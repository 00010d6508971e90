//! Rows that arrived again under new ids, or in a table without a key.

use countersign_base::{Result, words};
use countersign_detect::table::{TimeRole, surplus_sql};
use countersign_graph::Asset;
use countersign_warehouses::TypeClass;

use super::{Candidates, Diagnoser, Fault, duplicates::Duplicated};
use crate::CauseKind;

/// At least this share of the flagged rows must be copies, and ten times as many as usual.
const TELLING_SHARE: f64 = 0.01;
const DELIVERY_WORDS: [&str; 7] =
    ["batch", "file", "filename", "offset", "partition", "etl", "ingestion"];

impl<'a> Diagnoser<'_, 'a> {
    pub(super) async fn copies_by_content(&mut self) -> Candidates<'a> {
        let (investigation, mut found) = (self.investigation, Vec::new());
        for survey in self.surveys().await?.iter() {
            let (table, content) = (survey.table, self.content_of(survey.table));
            if content.len() < 2 {
                continue;
            }
            let sql = format!(
                "select {} as periods_back, count(*), {} as copies\n{}\ngroup by 1 order by 1",
                self.stretch.period(&survey.time),
                surplus_sql(investigation.dialect(), &content),
                survey.rows(investigation, &self.stretch).clause()
            );
            let periods = investigation.rows(&sql).await?;
            let share = |is_flagged: bool| {
                let own = periods.iter().filter(|row| (row.count(0) == 0) == is_flagged);
                own.clone().map(|row| row.count(2)).sum::<i64>() as f64
                    / own.map(|row| row.count(1)).sum::<i64>() as f64
            };
            let (now, usual) = (share(true), share(false));
            let is_telling = now > TELLING_SHARE && now > usual * 10.0;
            if !is_telling {
                found.extend(self.reissued_rows(survey).await?);
                continue;
            }
            let finding = format!(
                "In {}, {} of the flagged rows repeat another in all but their ids and load times. Usually {} do.",
                table.name,
                words::percent(now),
                words::percent(usual)
            );
            self.note(table, finding, Some(&sql), true);
            let surplus = investigation
                .count(&investigation.duplicates_sql(&investigation.table(table), &content))
                .await?;
            let copies = self.copies(table, content).await?;
            let how = match surplus - self.under_their_own_ids(&copies, surplus).await? {
                0 => String::new(),
                all if all == surplus => " under new ids".to_owned(),
                some => format!(", {} of them under new ids", words::grouped(some)),
            };
            let summary = format!(
                "{} arrived in {} a second time{how}, and nothing removes the duplicates.",
                words::count(surplus, "row"),
                table.name
            );
            let cause = self
                .duplicate_cause(CauseKind::DuplicateDelivery, table, &copies.key, surplus, summary)
                .await?;
            let mut candidate =
                self.weigh_duplicates((cause, Fault::Delivered(copies)), false).await?;
            if candidate.weight.share.is_none() {
                candidate.weight = self.estimate(now / (1.0 - now), None);
            }
            if usual > 0.0 && candidate.cause.kind == CauseKind::DuplicateDelivery {
                let step = format!(
                    "Real rows of {} can be alike too, so no edit can tell which are duplicates. Ask its owner to remove them.",
                    table.name
                );
                candidate.fault = Fault::Elsewhere(vec![step]);
            }
            found.push(candidate);
        }
        Ok(found)
    }

    /// How many of the `surplus` copies have kept the id of the row that they repeat.
    async fn under_their_own_ids(&self, copies: &Duplicated<'a>, surplus: i64) -> Result<i64> {
        let (investigation, table) = (self.investigation, copies.table);
        let ids = investigation.keys(table).flatten().filter(|it| copies.differing.contains(it));
        let whole = Vec::from_iter(copies.key.iter().chain(ids).cloned());
        if whole.len() == copies.key.len() {
            return Ok(surplus);
        }
        investigation
            .count(&investigation.duplicates_sql(&investigation.table(table), &whole))
            .await
    }

    /// The columns that say what happened, and not how the row came or what it was numbered.
    pub(super) fn content_of(&self, table: &Asset) -> Vec<String> {
        let investigation = self.investigation;
        let content = investigation.columns(table).iter().filter(|column| {
            let is_stamp =
                column.class.is_time() && TimeRole::of(table, &column.name) != TimeRole::Event;
            let is_id = investigation.keys(table).any(|key| key[..] == [column.name.clone()]);
            column.class != TypeClass::Other
                && !is_stamp
                && !is_id
                && !is_about_delivery(&column.name)
        });
        content.map(|column| column.name.clone()).collect()
    }
}

/// Loaders mark their own columns so.
pub(super) fn is_about_delivery(column: &str) -> bool {
    let is_marked = column.starts_with('_')
        && !["updat", "modif", "delet", "synced"].iter().any(|it| column.contains(it));
    is_marked || words::of_name(column).iter().any(|word| DELIVERY_WORDS.contains(&word.as_str()))
}
