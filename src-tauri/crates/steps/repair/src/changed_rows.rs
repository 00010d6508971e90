//! Tells the BI handoff which rows a fix changes.

use std::collections::HashSet;

use async_trait::async_trait;
use countersign_base::Result;
use countersign_detect::CheckKind;
use countersign_graph::{Asset, AssetId};
use countersign_handoff::{ChangedRows, Handoff, Question, Rebuild};
use jiff::civil::Date;

use crate::{Investigation, compare::Comparable, investigation::is_query_error, overlay::Overlay};

struct Difference<'d, 'a> {
    investigation: &'d Investigation<'a>,
    overlay: Option<&'d Overlay<'a>>,
}

impl<'a> Investigation<'a> {
    /// Without an overlay, `days` stand for the rows that change.
    pub(crate) async fn handoffs(
        &self,
        days: &[Date],
        tables: &[&Asset],
        overlay: Option<&Overlay<'a>>,
    ) -> Result<Vec<Handoff>> {
        let rows = &Difference { investigation: self, overlay };
        countersign_handoff::handoffs(
            &Rebuild { graph: self.graph, now: self.now, days, rows },
            tables,
        )
        .await
    }

    /// What these models feed, short of another project's models. Those have a rerun and a handoff of their own.
    pub(crate) fn repaired_with(&self, models: &[&Asset]) -> HashSet<AssetId> {
        let project = |asset: &Asset| self.graph.project_of(&asset.id);
        let mut repaired = HashSet::from_iter(models.iter().map(|it| it.id.clone()));
        for asset in self.graph.with_descendants(models.iter().map(|it| &it.id)) {
            let is_foreign =
                asset.id.is_a_model() && models.iter().all(|it| project(it) != project(asset));
            if !is_foreign
                && self.graph.parents(&asset.id).iter().any(|it| repaired.contains(&it.id))
            {
                repaired.insert(asset.id.clone());
            }
        }
        repaired
    }
}

#[async_trait]
impl ChangedRows for Difference<'_, '_> {
    async fn ask(
        &self,
        reader: &Asset,
        column: Option<&str>,
        question: Question<'_>,
    ) -> Result<Option<Vec<String>>> {
        let (investigation, mut answers) = (self.investigation, None);
        let Some(overlay) = self.overlay else { return Ok(None) };
        for table in investigation.graph.parents(&reader.id) {
            let (Some(after), now) = (overlay.name(table), investigation.table(table)) else {
                continue;
            };
            let named = column.map_or(investigation.event_column(table), |name| {
                Some(investigation.column(table, name)?.name.clone())
            });
            let Some(column) = named.map(|name| investigation.dialect().quote_ident(&name)) else {
                return Ok(None);
            };
            let ask = async {
                let columns = investigation
                    .warehouse
                    .describe_query(&overlay.define(&format!("select * from {after}")))
                    .await?;
                let shared =
                    Comparable::of(investigation, table, investigation.columns(table), &columns);
                let changed = format!(
                    "(({})\nunion all\n({})) as changed",
                    shared.lacking(&now, after),
                    shared.lacking(after, &now)
                );
                investigation
                    .warehouse
                    .query(&overlay.define(&question(&changed, &column, &now)))
                    .await
            };
            match investigation.job.unless_cancelled(ask).await {
                Err(error) if is_query_error(&error) => return Ok(None),
                rows => answers
                    .get_or_insert_with(Vec::new)
                    .extend(rows?.rows.iter().filter_map(|row| row.text(0).map(str::to_owned))),
            }
        }
        Ok(answers)
    }

    fn flagged_days(&self, reader: &Asset) -> Vec<Date> {
        let signals = self.investigation.signals.iter().chain(&self.investigation.cleared);
        let seen =
            signals.filter(|it| it.kind == CheckKind::Metric && reader.parents.contains(&it.asset));
        seen.flat_map(|signal| &signal.deviation)
            .flat_map(|found| self.investigation.days_of(found))
            .collect()
    }
}
