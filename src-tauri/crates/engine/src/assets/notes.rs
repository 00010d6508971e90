//! Notes are kept apart from what the files say, so no import can lose one.

use std::collections::BTreeMap;

use countersign_api::AddNote;
use countersign_base::{Code, Digest, Error, Job, Result};
use countersign_graph::{AssetId, Note, NoteBody, Problem, ProblemKind};
use countersign_ledger::Event;
use countersign_store::Batch;

use crate::{
    locks::Turn,
    records::{IMPORTS, NOTES, ONLY},
    workspace::Workspace,
};

impl Workspace {
    pub async fn add_note(&self, request: AddNote, job: &Job) -> Result<Note> {
        let mut body = request.body;
        body.validate()?;
        let graph = self.graph(job).await?;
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
            *parent = graph.resolve(parent.as_str())?.id.clone();
            if graph.feeds(&asset.id, parent) {
                let message = format!(
                    "{} feeds {}, so it cannot read it too.",
                    asset.name,
                    graph.name(parent)
                );
                return Err(Error::new(Code::BadInput, message, "Name the table that it reads."));
            }
        }
        let author = self.actor().await?;
        let mut batch = Batch::default();
        batch.log(self.entry(
            &author,
            None,
            format!("Noted on {}: {}", asset.name, body.describe()),
            Event::Noted,
        ));
        self.commit_with_note(batch, &asset.id, author, body, job).await
    }

    pub async fn commit_with_note(
        &self,
        mut batch: Batch,
        asset: &AssetId,
        author: String,
        body: NoteBody,
        job: &Job,
    ) -> Result<Note> {
        let _lock = self.lock(Turn::Graph, job).await?;
        let mut notes = self.notes().await?;
        // Numbered so that notes of one second keep their order, and never reused for another note.
        let salt = Digest::of(format!("{asset}{body:?}{}", self.now()));
        let number = notes
            .iter()
            .filter_map(|note| note.id.split('-').nth(1)?.parse::<u64>().ok())
            .max()
            .unwrap_or(0)
            + 1;
        let note = Note {
            id: format!("note-{number}-{:.4}", salt.as_str()),
            asset: asset.clone(),
            author,
            at: self.now(),
            body,
        };
        batch.save(&mut NOTES.create(&note.id, note.clone()))?;
        notes.push(note.clone());
        self.relink(self.get_or_default(&IMPORTS, ONLY).await?, BTreeMap::new(), notes, batch)
            .await?;
        Ok(note)
    }

    pub async fn remove_note(&self, id: &str, job: &Job) -> Result<()> {
        let _lock = self.lock(Turn::Graph, job).await?;
        let note = self
            .find(&NOTES, "note", id)
            .await
            .map_err(|error| error.with_hint("See an asset's notes with `countersign asset`."))?;
        let mut batch = Batch::default();
        batch.remove(&NOTES, &note.id);
        let summary = format!("Removed a note from {}: {}", note.asset, note.body.describe());
        batch.log(self.entry(&self.actor().await?, None, summary, Event::Noted));
        let mut notes = self.notes().await?;
        notes.retain(|other| other.id != note.id);
        self.relink(self.get_or_default(&IMPORTS, ONLY).await?, BTreeMap::new(), notes, batch)
            .await
            .map(drop)
    }
}
