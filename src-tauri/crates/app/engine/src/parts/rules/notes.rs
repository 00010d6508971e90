//! Notes are kept apart from what the files say, so no import can lose one.

use std::collections::BTreeMap;

use countersign_api::{AddNote, NoteRef, Signer};
use countersign_base::{Code, Error, Job, Result};
use countersign_graph::{AssetKind, Note, NoteBody, Problem, ProblemKind};
use countersign_ledger::{Event, RuleKind};
use countersign_store::{Batch, Select, Stored};

use super::{TeamRules, signing::change_of};
use crate::{
    parts::locks::LockOn,
    records::{IMPORTS, NOTES, ONLY, SENSITIVE},
};

impl TeamRules {
    pub async fn add_note(&self, request: AddNote, job: &Job) -> Result<Note> {
        let mut body = request.body;
        body.validate()?;
        let graph = self.catalog.graph(job).await?;
        let asset = graph.resolve(&request.asset)?;
        if let NoteBody::Reads { parent, mends } = &mut body {
            let is_its_link = |problem: &&Problem| {
                problem.kind == ProblemKind::UnresolvedLink
                    && problem.asset.as_ref() == Some(&asset.id)
            };
            if let (None, [only]) =
                (&mends, &graph.problems().iter().filter(is_its_link).collect::<Vec<_>>()[..])
            {
                *mends = Some(only.message.clone());
            }
            let table = graph.resolve(parent.as_str())?;
            if matches!(table.kind, AssetKind::Metric | AssetKind::Measure | AssetKind::Function) {
                let message = format!("{} has no rows to read.", table.name);
                return Err(Error::new(Code::BadInput, message, "Name a table or a data source."));
            }
            *parent = table.id.clone();
            if graph.feeds(&asset.id, parent) {
                let message = format!(
                    "{} feeds {}, so it cannot read it too.",
                    asset.name,
                    graph.name(parent)
                );
                return Err(Error::new(Code::BadInput, message, "Name the table that it reads."));
            }
        }
        if let NoteBody::NotSensitive { column, holds, .. } = &mut body {
            let findings = self.store.get_or_default(&SENSITIVE, ONLY).await?.findings;
            let found = findings
                .into_iter()
                .find(|it| it.asset.id == asset.id && it.column.eq_ignore_ascii_case(column.trim()))
                .ok_or_else(|| {
                    let message =
                        format!("The last scan has no finding for {column} in {}.", asset.name);
                    Error::new(
                        Code::NotFound,
                        message,
                        "Take the names from `countersign masking`.",
                    )
                })?;
            (*column, *holds) = (found.column, found.holds);
        }
        let _lock = self.locks.lock(LockOn::Graph, job).await?;
        let known = self.store.select(&NOTES, Select::Parent(asset.id.as_str())).await?;
        if let Some(same) = known.into_iter().find(|it| it.body == body) {
            return Ok(same.value);
        }
        let summary = format!("Noted on {}: {}", asset.name, body.describe());
        let note = self.catalog.new_note(&asset.id, self.identity.actor().await?, body).await?;
        self.commit_note(&note, true, summary, request.signer).await.map(|()| note.value)
    }

    pub async fn remove_note(&self, request: NoteRef, job: &Job) -> Result<()> {
        let _lock = self.locks.lock(LockOn::Graph, job).await?;
        let note =
            self.records.find(&NOTES, "note", &request.note).await.map_err(|error| {
                error.with_hint("See an asset's notes with `countersign asset`.")
            })?;
        let summary = format!("Removed a note from {}: {}", note.asset, note.body.describe());
        self.commit_note(&note, false, summary, request.signer).await
    }

    /// A link decides which tables the conductor reads, and a dismissal lifts a guard. So on a shared store they are signed.
    async fn commit_note(
        &self,
        note: &Stored<Note>,
        is_added: bool,
        summary: String,
        signer: Option<Signer>,
    ) -> Result<()> {
        let mut imports = None;
        if !matches!(note.body, NoteBody::Text { .. }) {
            let mut notes = self.catalog.notes().await?;
            notes.retain(|other| other.id != note.id);
            notes.extend(is_added.then(|| note.value.clone()));
            let old = self.store.get_or_default(&IMPORTS, ONLY).await?;
            imports = Some(self.catalog.relink(old, BTreeMap::new(), notes).await?);
        }
        let records = || {
            let mut batch = Batch::default();
            match is_added {
                true => batch.save(&mut note.clone())?,
                false => batch.remove(&NOTES, &note.id),
            }
            imports.iter().try_for_each(|it| batch.put(&IMPORTS, ONLY, it)).map(|()| batch)
        };
        let is_weighty = matches!(
            note.body,
            NoteBody::Link { .. } | NoteBody::Reads { .. } | NoteBody::NotSensitive { .. }
        );
        if is_weighty && self.must_sign().await? {
            let change = change_of(RuleKind::Link, &note.id, is_added.then_some(&note.value))?;
            return self.sign_rules(&[change], &summary, signer, &records).await;
        }
        let mut batch = records()?;
        batch.log(self.env.entry(&self.identity.actor().await?, None, summary, Event::Noted));
        self.store.commit(batch).await
    }
}
