//! Turns a fault into edits of the dbt project.
//!
//! A fault may have several remedies. None is trusted here: the rehearsal decides.

mod columns;
mod dedupe;
mod draft;
mod filters;
mod jinja;
mod merge;
mod outputs;
mod safeguards;
mod watermark;
mod yaml;

use countersign_base::{Code, Error, Result, words};
use countersign_graph::{Asset, AssetKind};
pub(crate) use draft::Draft;
pub(crate) use filters::filters;
pub use outputs::OutputEdit;
use watermark::Mark;

use crate::{
    Case,
    case::is_local,
    diagnose::{Duplicated, Fault, Skipped, Stamps},
    future::with_fed_models,
};

pub(crate) struct Remedy<'a> {
    pub title: String,
    pub draft: Draft<'a>,
}

impl<'a> Case<'a> {
    /// The best comes first. An error in place of one says why it could not be written.
    pub(crate) async fn remedies(&self, fault: &Fault<'a>) -> Result<Vec<Result<Remedy<'a>>>> {
        let blank = Draft::new(self.bench()?, &[]);
        let titled =
            |title: String, draft: Result<Draft<'a>>| draft.map(|draft| Remedy { title, draft });
        Ok(match fault {
            Fault::Delivered(copies) => {
                let title = format!("Remove the duplicates from {}", copies.table.name);
                vec![titled(title, self.drop_copies(blank, copies, None).await)]
            }
            Fault::FannedOut { model, dimension } => {
                let title = format!("Join one row of {} in {}", dimension.table.name, model.name);
                vec![titled(title, self.drop_copies(blank, dimension, Some(model)).await)]
            }
            Fault::Reread { model, key } => {
                let title = format!("Merge {} on {}", model.name, words::list(key));
                vec![titled(title, self.merge_and_test(blank, model, key).await)]
            }
            Fault::Skipped(skipped) => {
                let title = format!("Load late rows into {}", skipped.model.name);
                let mut remedies = Vec::new();
                for mark in [Some(Mark::Stamp), Some(Mark::Event), None] {
                    let draft = self.load_late_rows(blank.clone(), skipped, mark).await.transpose();
                    remedies.extend(draft.map(|draft| titled(title.clone(), draft)));
                }
                remedies
            }
            Fault::Committed { commit, revert } => {
                let mut draft = Draft::new(self.bench()?, revert);
                draft.steps.push(format!(
                    "Takes back the commit {:.8}, \"{}\".",
                    commit.id, commit.subject
                ));
                draft.cautions.push(format!(
                    "Whatever {} meant the commit to do is taken back too.",
                    commit.author
                ));
                vec![titled(format!("Revert \"{}\"", commit.subject), Ok(draft))]
            }
            Fault::Unbuilt(_) | Fault::Elsewhere(_) => Vec::new(),
        })
    }

    /// `joiner` is the model whose join the copies fan out.
    async fn drop_copies(
        &self,
        mut draft: Draft<'a>,
        copies: &Duplicated<'a>,
        joiner: Option<&'a Asset>,
    ) -> Result<Draft<'a>> {
        let (table, key) = (copies.table, words::list(&copies.key));
        if copies.are_versions
            && (copies.order.is_empty() || !(copies.are_one_thing || joiner.is_some()))
        {
            let message = format!(
                "The rows that share a {key} in {} differ, and nothing says which is right.",
                table.name
            );
            return Err(Error::new(
                Code::Unreadable,
                message,
                "Ask the table's owner which to keep.",
            ));
        }
        let mut readers = Vec::new();
        for reader in self.graph.children(&table.id) {
            let joins_on_key =
                copies.key.iter().all(|column| self.join_inputs(reader, table).contains(column));
            let carried = reader.copies_of(&table.id, &copies.key);
            let has_key = carried.is_some_and(|key| self.keys(reader).any(|own| *own == key));
            // Another reader of a dimension may want all its versions.
            let wants_one = joiner.is_none_or(|model| self.graph.feeds(&reader.id, &model.id))
                || joins_on_key
                || has_key;
            if reader.kind != AssetKind::Model {
                draft.cautions.push(format!(
                    "{} reads {} itself, and still sees the copies.",
                    reader.name, table.name
                ));
            } else if wants_one && !self.absorbs(reader, copies).await? {
                self.deduplicate(&mut draft, reader, copies).await?;
                readers.push(reader);
            }
        }
        if readers.is_empty() {
            let message = format!("No dbt model passes the duplicates of {} on.", table.name);
            return Err(Error::new(
                Code::Unreadable,
                message,
                "Ask the table's owner to remove them.",
            ));
        }
        draft.cautions.push(format!(
            "The copies stay in {}. Tell its owner, so that they stop coming.",
            table.name
        ));

        let mut last_keyed = None;
        for model in with_fed_models(self.graph, &readers) {
            let Some(key) = self.row_key(model).await? else { continue };
            if model.is_incremental() && merge::appends(model) {
                let mut edited = draft.clone();
                let outcome = self.merge(&mut edited, model, &key).await;
                draft.adopt(edited, outcome)?;
            }
            if self.signals.iter().any(|signal| signal.asset == model.id && signal.columns == key)
                || last_keyed.is_none()
            {
                last_keyed = Some((model, key));
            }
        }
        if let Some((model, key)) = last_keyed {
            self.test_uniqueness(&mut draft, model, &key)?;
        }
        Ok(draft)
    }

    async fn merge_and_test(
        &self,
        mut draft: Draft<'a>,
        model: &Asset,
        key: &[String],
    ) -> Result<Draft<'a>> {
        self.merge(&mut draft, model, key).await?;
        self.test_uniqueness(&mut draft, model, key)?;
        Ok(draft)
    }

    /// Without a mark, rows are found by their absence. `None` when that way does not apply.
    async fn load_late_rows(
        &self,
        mut draft: Draft<'a>,
        skipped: &Skipped<'a>,
        mark: Option<Mark>,
    ) -> Result<Option<Draft<'a>>> {
        let Skipped { model, key, stamps, are_stale, .. } = skipped;
        let by_stamp = stamps.as_ref().zip(mark);
        match (by_stamp, key) {
            (Some((stamps, mark)), _) => {
                self.filter_by_stamp(&mut draft, model, stamps, mark).await?
            }
            (None, Some(key)) if mark.is_none() && !are_stale => {
                self.filter_by_absence(&mut draft, model, key).await?
            }
            _ => return Ok(None),
        }
        // An incremental model further down would skip the same rows in its turn.
        for later in
            with_fed_models(self.graph, &[model]).into_iter().skip(1).filter(|m| m.is_incremental())
        {
            let mut edited = draft.clone();
            let outcome = self.follow_suit(&mut edited, later, by_stamp).await;
            draft.adopt(edited, outcome)?;
        }
        if let Some(key) = key {
            optional(self.test_completeness(&mut draft, model, key).await)?;
        }
        Ok(Some(draft))
    }

    async fn follow_suit(
        &self,
        draft: &mut Draft<'a>,
        model: &'a Asset,
        by_stamp: Option<(&Stamps<'a>, Mark)>,
    ) -> Result<()> {
        match (by_stamp, self.row_key(model).await?) {
            // Its parent may now update a row, which must replace the one that it has.
            (Some((stamps, _)), key) if self.follows_stamp(draft, model, stamps)? => match key {
                Some(key) => self.merge(draft, model, &key).await,
                None => Ok(()),
            },
            (Some((stamps, mark)), _) => self.filter_by_stamp(draft, model, stamps, mark).await,
            (None, Some(key)) => self.filter_by_absence(draft, model, &key).await,
            (None, None) => Err(draft::cannot_edit(
                model,
                "nothing tells it which of its totals a late row changes",
            )),
        }
    }
}

fn optional(outcome: Result<()>) -> Result<()> {
    outcome.or_else(|error| if is_local(&error) { Ok(()) } else { Err(error) })
}
