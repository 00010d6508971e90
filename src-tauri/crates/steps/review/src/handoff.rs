//! What each BI owner must do once a planned change is deployed.

use async_trait::async_trait;
use countersign_base::{Result, words};
use countersign_graph::{Asset, Graph};
use countersign_handoff::{ChangedRows, Handoff, HandoffAction, Question, Rebuild};
use jiff::{Timestamp, civil::Date};

use crate::PlannedChange;

impl PlannedChange {
    /// Any day may have changed, so whatever keeps a copy reloads all of it.
    pub async fn handoffs(&self, graph: &Graph, now: Timestamp) -> Result<Vec<Handoff>> {
        let tables = self.tables.iter().filter_map(|it| graph.get(&it.asset));
        let broken = graph.assets().filter(|it| it.is_consumer() && self.breaks.contains(&it.name));
        let rebuild = Rebuild { graph, now, days: &[], rows: &AnyRows };
        let mut handoffs =
            countersign_handoff::handoffs(&rebuild, &Vec::from_iter(tables.chain(broken))).await?;
        for handoff in &mut handoffs {
            let Handoff { asset, name, dashboards, reason, instruction, action, .. } = handoff;
            let mut first = Vec::new();
            if dashboards.iter().chain([&*name]).any(|it| self.breaks.contains(it)) {
                *reason = format!("The change breaks it: {}. {reason}", words::list(&self.losses));
                first.push(format!("Mend what the change breaks in {name}."));
            }
            let awaited = self.followers.iter().filter(|it| graph.feeds(it, asset));
            let awaited = words::list(awaited.map(|it| graph.name(it)));
            first.extend(
                (!awaited.is_empty())
                    .then(|| format!("Wait until its own project has rebuilt {awaited}.")),
            );
            if *action == HandoffAction::None && !first.is_empty() {
                (*action, *instruction) =
                    (HandoffAction::Refresh, "Check that it shows the new numbers.".to_owned());
            }
            *instruction = [first, vec![instruction.clone()]].concat().join(" ");
        }
        Ok(handoffs)
    }
}

struct AnyRows;

#[async_trait]
impl ChangedRows for AnyRows {
    async fn ask(
        &self,
        _: &Asset,
        _: Option<&str>,
        _: Question<'_>,
    ) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    fn flagged_days(&self, _: &Asset) -> Vec<Date> {
        Vec::new()
    }
}
