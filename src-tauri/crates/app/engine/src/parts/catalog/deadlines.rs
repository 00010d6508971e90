//! When each BI asset is next refreshed or mailed out, by its server or by a note.

use std::collections::HashMap;

use countersign_api::Deadline;
use countersign_base::Result;
use countersign_graph::{Asset, AssetId, Graph, NoteBody};
use countersign_integrations::bi::Schedule;
use jiff::Timestamp;

use super::Catalog;
use crate::records::SCHEDULES;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Upcoming {
    pub refresh: Option<Timestamp>,
    pub mail: Option<Timestamp>,
}

impl Upcoming {
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        let first = |a: Option<Timestamp>, b| a.into_iter().chain(b).min();
        Self { refresh: first(self.refresh, other.refresh), mail: first(self.mail, other.mail) }
    }

    fn at(time: Option<Timestamp>, is_mail: bool) -> Self {
        Self { refresh: time.filter(|_| !is_mail), mail: time.filter(|_| is_mail) }
    }

    pub fn first(self) -> Option<Timestamp> {
        self.refresh.into_iter().chain(self.mail).min()
    }
}

pub(crate) struct Deadlines {
    /// By the server's id of the document.
    served: HashMap<String, Upcoming>,
    now: Timestamp,
}

impl Catalog {
    pub async fn deadlines(&self) -> Result<Deadlines> {
        let all = self.store.all(&SCHEDULES).await?;
        Ok(Deadlines::new(all.iter().flat_map(|it| &it.value), self.env.now()))
    }
}

impl Deadlines {
    pub fn new<'s>(schedules: impl IntoIterator<Item = &'s Schedule>, now: Timestamp) -> Self {
        let mut served = HashMap::<_, Upcoming>::new();
        for schedule in schedules {
            let known = served.entry(schedule.document.clone()).or_default();
            *known = known.and(Upcoming::at(schedule.next_after(now), schedule.is_mail));
        }
        Self { served, now }
    }

    pub fn of(&self, graph: &Graph, asset: &Asset) -> Upcoming {
        if !asset.is_consumer() {
            return Upcoming::default();
        }
        let served = asset.id.as_str().split('/').filter_map(|part| self.served.get(part).copied());
        let noted = graph.notes(&asset.id).map(|note| {
            let next = note.body.next_after(self.now).map(|it| it.timestamp());
            Upcoming::at(next, matches!(note.body, NoteBody::Mailing { .. }))
        });
        served.chain(noted).fold(Upcoming::default(), Upcoming::and)
    }

    /// The first among all that these assets feed.
    pub fn first_below<'i>(
        &self,
        graph: &Graph,
        assets: impl IntoIterator<Item = &'i AssetId>,
    ) -> Option<Deadline> {
        // Backwards, so that a workbook is named and not one of its sheets.
        let below = graph.with_descendants(assets).into_iter().rev();
        let deadlines = below.filter_map(|asset| {
            let upcoming = self.of(graph, asset);
            let at = upcoming.first()?;
            Some(Deadline { at, is_mail: upcoming.mail == Some(at), of: asset.name.clone() })
        });
        deadlines.min_by_key(|it| it.at)
    }
}
