//! A table that is not what its query gives: it has not been run, or somebody has changed it by hand.

use countersign_base::{Result, words};
use countersign_detect::CheckKind;
use countersign_graph::{Asset, AssetKind};
use countersign_sql::time;

use super::{Candidate, Candidates, Diagnoser, Fault, Weight, broken::build_command};
use crate::{
    CauseKind,
    overlay::{Overlay, is_sql_model},
};

const NEGLIGIBLE: f64 = 0.1;

impl<'a> Diagnoser<'_, 'a> {
    pub(super) async fn unbuilt_models(&mut self) -> Candidates<'a> {
        let (investigation, mut found) = (self.investigation, Vec::new());
        if self.share_of_a_fresh_build().await?.is_some_and(|share| share.abs() >= NEGLIGIBLE) {
            let mut models = self.models_upstream();
            models.retain(|it| {
                is_sql_model(it) && investigation.shape(it).is_some_and(|shape| !shape.is_view)
            });
            for (model, sql) in models.iter().copied().zip(self.full_builds(&models).await?) {
                let Some(weight) =
                    self.weigh(model, sql).await?.filter(|it| it.fit() >= NEGLIGIBLE)
                else {
                    continue;
                };
                let behind = self.lag_of(model).await?;
                // Why an incremental model differs has been tested already.
                if behind.is_some() || !model.is_incremental() {
                    let differs = format!(
                        "{} is not what its query gives today, so it has not been built since, or was changed by hand.",
                        model.name
                    );
                    let (rows, summary) = behind.unwrap_or((None, differs));
                    found.push(self.unbuilt(model, rows, summary, weight));
                }
            }
        }
        for (model, signal) in investigation.failing(CheckKind::Freshness) {
            if model.kind == AssetKind::Model
                && let Some((rows, summary)) = self.lag_of(model).await?
            {
                self.note(model, signal.summary.clone(), None, true);
                found.push(self.unbuilt(model, rows, summary, self.breakage(model, false)));
            }
        }
        Ok(found)
    }

    /// How much of the change would go if every model upstream were built afresh.
    pub(super) async fn share_of_a_fresh_build(&mut self) -> Result<Option<f64>> {
        let (investigation, mut models) = (self.investigation, self.models_upstream());
        models.retain(|model| is_sql_model(model));
        let Some(symptom) = &self.symptom else { return Ok(None) };
        if models.is_empty() {
            return Ok(Some(0.0));
        }
        let overlay = self.rebuilding(Overlay::new(investigation.dialect()), &models).await?;
        let (table, afresh) =
            (symptom.number.table, symptom.number.value_with(investigation, &overlay, 0).await?);
        let finding = format!(
            "With every model above it built afresh, {} would be {}. It is {}.",
            symptom.number.metric.name,
            words::amount(afresh),
            words::amount(symptom.value)
        );
        let share = symptom.weigh(symptom.value - afresh).share.unwrap_or_default();
        self.note(table, finding, None, share.abs() >= NEGLIGIBLE);
        Ok(Some(share))
    }

    fn unbuilt(
        &mut self,
        model: &Asset,
        rows: Option<i64>,
        summary: String,
        weight: Weight,
    ) -> Candidate<'a> {
        self.note(model, summary.clone(), None, true);
        let steps = vec![format!(
            "Find out why the pipeline has not run, then run: {}",
            build_command(model)
        )];
        Candidate {
            cause: self.flagged_cause(CauseKind::FailedRun, model, rows, summary),
            fault: Fault::Unbuilt(steps),
            weight,
        }
    }

    /// The rows that wait for a model which is more than a day behind its parent.
    async fn lag_of(&mut self, model: &Asset) -> Result<Option<(Option<i64>, String)>> {
        let investigation = self.investigation;
        let clock = investigation
            .learned_states
            .get(&model.id)
            .and_then(|learned| learned.clock.clone())
            .unwrap_or_default();
        let Some((parent, theirs)) = investigation.time_in_parent(model, &clock) else {
            return Ok(None);
        };
        let [clock, theirs] =
            [&clock, &theirs].map(|name| investigation.dialect().quote_ident(name));
        let newest = format!("(select max({clock}) from {})", investigation.table(model));
        let sql = format!(
            "select count(*) as newer_rows, {} - {} as seconds_behind\nfrom {}\nwhere {theirs} > {newest}",
            investigation.dialect().epoch(&format!("max({theirs})")),
            investigation.dialect().epoch(&newest),
            investigation.table(parent)
        );
        let row = investigation.row(&sql).await?;
        if row.count(1) < time::DAY {
            return Ok(None);
        }
        let (rows, behind) = (words::count(row.count(0), "row"), words::duration(row.count(1)));
        let summary = format!(
            "{} is {behind} behind {}, and {rows} wait for its next run.",
            model.name, parent.name
        );
        self.note(model, summary.clone(), Some(&sql), true);
        Ok(Some((row.integer(0), summary)))
    }
}
