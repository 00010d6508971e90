//! Turns a fault into edits of the dbt project.
//!
//! A fault may have several remedies. None is trusted here: the rehearsal decides.

mod columns;
mod dedupe;
mod draft;
mod filters;
mod groups;
mod hoist;
mod jinja;
mod merge;
mod outputs;
mod safeguards;
mod values;
mod watermark;
mod yaml;

use self::{groups::Entity, watermark::WatermarkKind};
use countersign_base::{Code, Error, Result, words};
use countersign_graph::Asset;
pub(crate) use draft::Draft;
pub use filters::filters;
pub use outputs::{EditedOutputs, OutputEdit};

use crate::{
    Investigation,
    diagnose::{Duplicated, Fault, Skipped, WatermarkColumns},
    investigation::is_query_error,
    overlay::with_fed_models,
};

pub(crate) struct Remedy<'a> {
    pub title: String,
    pub draft: Draft<'a>,
}

impl<'a> Investigation<'a> {
    /// The best comes first. An error in place of one says why it could not be written.
    pub(crate) async fn remedies(&self, fault: &Fault<'a>) -> Result<Vec<Result<Remedy<'a>>>> {
        let blank = Draft::new(self.compiler()?, &[]);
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
            Fault::Skipped(all) => {
                let rows = if all.iter().all(|it| it.are_stale) { "changed" } else { "late" };
                let models = Vec::from_iter(all.iter().map(|it| it.model));
                let title = format!(
                    "Load {rows} rows into {}",
                    words::list(models.iter().map(|it| &it.name))
                );
                let mut remedies = Vec::new();
                for mark in [Some(WatermarkKind::WriteMarker), Some(WatermarkKind::Event), None] {
                    let draft = self.load_all_late_rows(blank.clone(), all, mark).await.transpose();
                    remedies.extend(draft.map(|draft| titled(title.clone(), draft)));
                }
                remedies.push(titled(title, self.reread_all(blank, &models).await));
                remedies
            }
            Fault::Respelled(respelled) => {
                let title =
                    format!("Give {} of {} one spelling", respelled.column, respelled.table.name);
                vec![titled(title, self.tidy(blank, respelled))]
            }
            Fault::Committed { commit, revert } => {
                let mut draft = Draft::new(self.compiler()?, revert);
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
            Fault::Kept(_) | Fault::Unlisted(_) | Fault::Unbuilt(_) | Fault::Elsewhere(_) => {
                Vec::new()
            }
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
        let readers = self.deduplicate_readers(&mut draft, copies, joiner).await?;
        if readers.is_empty() {
            let message = format!("No dbt model passes the duplicates of {} on.", table.name);
            return Err(Error::new(
                Code::Unreadable,
                message,
                "Ask the table's owner to remove them.",
            ));
        }
        draft.cautions.push(format!(
            "The duplicates stay in {}. Tell its owner, so that they stop coming.",
            self.graph.parents(&table.id).first().unwrap_or(&table).name
        ));

        let mut last_keyed = None;
        for model in with_fed_models(self.graph, &readers) {
            let Some(key) = self.row_key(model).await?.filter(|key| self.will_hold(model, key))
            else {
                continue;
            };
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

    /// `None` when the mark does not apply. A model without stamps goes by absence beside the others.
    async fn load_all_late_rows(
        &self,
        mut draft: Draft<'a>,
        all: &[Skipped<'a>],
        mark: Option<WatermarkKind>,
    ) -> Result<Option<Draft<'a>>> {
        if mark.is_some() && all.iter().all(|it| it.stamps.is_none()) {
            return Ok(None);
        }
        for skipped in all {
            match self.load_late_rows(draft, skipped, mark).await? {
                Some(edited) => draft = edited,
                None => return Ok(None),
            }
        }
        Ok(Some(draft))
    }

    /// Without a mark or a stamp, rows are found by their absence. `None` when they are not absent.
    async fn load_late_rows(
        &self,
        mut draft: Draft<'a>,
        skipped: &Skipped<'a>,
        mark: Option<WatermarkKind>,
    ) -> Result<Option<Draft<'a>>> {
        let Skipped { model, key, stamps, are_stale, .. } = skipped;
        let (by_stamp, mut entity) = (stamps.as_ref().zip(mark), self.entity_of_windows(model));
        match (by_stamp, key) {
            (Some((stamps, mark)), _) => {
                self.filter_by_stamp(&mut draft, model, stamps, mark, entity.as_ref()).await?
            }
            (None, Some(key)) if !are_stale => {
                self.filter_by_absence(&mut draft, model, key).await?
            }
            _ => return Ok(None),
        }
        // An incremental model further down would skip the same rows in its turn.
        for later in
            with_fed_models(self.graph, &[model]).into_iter().skip(1).filter(|m| m.is_incremental())
        {
            let mut edited = draft.clone();
            // One late row changes the ranks of its entity's other rows, whose stamps stay old.
            let inherited = entity
                .take()
                .filter(|(table, column)| self.carried(table, column, later).is_some());
            entity = self.entity_of_windows(later).or(inherited);
            let outcome = self.follow_suit(&mut edited, later, by_stamp, entity.as_ref()).await;
            draft.adopt(edited, outcome)?;
        }
        if let Some(key) = key {
            optional(self.test_completeness(&mut draft, model, key).await)?;
        }
        Ok(Some(draft))
    }

    async fn reread_all(&self, mut draft: Draft<'a>, first: &[&'a Asset]) -> Result<Draft<'a>> {
        for model in with_fed_models(self.graph, first).into_iter().filter(|it| it.is_incremental())
        {
            self.read_everything(&mut draft, model).await?;
        }
        Ok(draft)
    }

    async fn follow_suit(
        &self,
        draft: &mut Draft<'a>,
        model: &'a Asset,
        by_stamp: Option<(&WatermarkColumns<'a>, WatermarkKind)>,
        entity: Option<&Entity<'a>>,
    ) -> Result<()> {
        match (by_stamp, self.row_key(model).await?) {
            // Its parent may now update a row, which must replace the one that it has.
            (Some((stamps, _)), key)
                if entity.is_none() && self.follows_stamp(draft, model, stamps)? =>
            {
                match key {
                    Some(key) => self.merge(draft, model, &key).await,
                    None => Ok(()),
                }
            }
            (Some((stamps, mark)), _) => {
                self.filter_by_stamp(draft, model, stamps, mark, entity).await
            }
            (None, Some(key)) => self.filter_by_absence(draft, model, &key).await,
            (None, None) => Err(draft::cannot_edit(
                model,
                "nothing tells it which of its totals a late row changes",
            )),
        }
    }
}

fn optional(outcome: Result<()>) -> Result<()> {
    outcome.or_else(|error| if is_query_error(&error) { Ok(()) } else { Err(error) })
}
