//! What the number would be if a table upstream held other rows.

use countersign_base::Result;
use countersign_graph::{Asset, AssetKind};

use super::{Diagnoser, Weight};
use crate::{
    Investigation,
    compiler::Build,
    history::full_build,
    overlay::{Overlay, is_sql_model, with_fed_models},
};

/// A larger project is compiled piece by piece, as each step needs it.
const MOST_COMPILED_AHEAD: usize = 150;

impl Investigation<'_> {
    /// Starting dbt takes longer than compiling, so one start serves the diagnosis and the rehearsal.
    pub(super) async fn compile_ahead(&self) {
        let (Ok(compiler), upstream) = (self.compiler(), self.upstream()) else { return };
        let mut models = with_fed_models(self.graph, &upstream);
        if models.len() > MOST_COMPILED_AHEAD {
            models.retain(|model| upstream.iter().any(|it| it.id == model.id));
        }
        // Each step that needs a model asks for it again, and reports what is wrong with it.
        compiler.compile_both(&[], &models, self.job).await.ok();
    }
}

impl<'a> Diagnoser<'_, 'a> {
    /// The models upstream of the number, or of any failing check if none has moved. Parents come first.
    pub(super) fn models_upstream(&self) -> Vec<&'a Asset> {
        let mut models = self.tables_upstream();
        models.retain(|it| it.kind == AssetKind::Model && it.relation.is_some());
        models
    }

    pub(super) fn tables_upstream(&self) -> Vec<&'a Asset> {
        match &self.symptom {
            Some(symptom) => self.investigation.graph.with_ancestors([&symptom.number.table.id]),
            None => self.investigation.upstream(),
        }
    }

    pub(super) fn feeds_the_number(&self, table: &Asset) -> bool {
        self.symptom.iter().all(|it| self.investigation.graph.feeds(&table.id, &it.number.table.id))
    }

    /// Each model's query for a full build. Without dbt, the manifest has those that are not incremental.
    pub(super) async fn full_builds(&self, models: &[&'a Asset]) -> Result<Vec<String>> {
        let kept = |model: &&Asset| {
            model.dbt.as_ref().filter(|_| !model.is_incremental())?.compiled_sql.clone()
        };
        let compiler = match self.investigation.compiler() {
            Err(error) => return models.iter().map(kept).collect::<Option<_>>().ok_or(error),
            Ok(compiler) => compiler,
        };
        let compiled = compiler.compile(&[], models, Build::Full, self.investigation.job).await?;
        Ok(models.iter().map(|model| full_build(&compiled[&model.id])).collect())
    }

    /// `overlay`, with these models built afresh in turn.
    pub(super) async fn rebuilding(
        &self,
        mut overlay: Overlay<'a>,
        models: &[&'a Asset],
    ) -> Result<Overlay<'a>> {
        for (model, sql) in models.iter().zip(self.full_builds(models).await?) {
            overlay.rebuild(model, &sql);
        }
        Ok(overlay)
    }

    /// The number in one period if `table` held `rows`, and if it stayed as it is. Both times all
    /// between the two is built afresh, so that no other table's fault is counted with this one.
    /// `None` when no query can tell.
    pub(super) async fn with_and_without(
        &self,
        table: &'a Asset,
        rows: String,
        period: i64,
    ) -> Result<Option<[f64; 2]>> {
        let investigation = self.investigation;
        let Some(symptom) = &self.symptom else { return Ok(None) };
        let mut between = self.models_upstream();
        between.retain(|model| {
            model.id != table.id && investigation.graph.feeds(&table.id, &model.id)
        });
        if !between.iter().all(|model| is_sql_model(model))
            || investigation.compiler().is_err() && self.full_builds(&between).await.is_err()
        {
            return Ok(None);
        }
        let mut changed = Overlay::new(investigation.dialect());
        changed.replace(table, rows);
        let changed = self.rebuilding(changed, &between).await?;
        let as_it_is = self.rebuilding(Overlay::new(investigation.dialect()), &between).await?;
        let number = &symptom.number;
        Ok(Some([
            number.value_with(investigation, &changed, period).await?,
            number.value_with(investigation, &as_it_is, period).await?,
        ]))
    }

    /// For a fault that would be gone if `table` held `fixed`. `None` when no query can tell.
    pub(super) async fn weigh(&self, table: &'a Asset, fixed: String) -> Result<Option<Weight>> {
        let Some(symptom) = &self.symptom else { return Ok(None) };
        if !self.feeds_the_number(table) {
            return Ok(Some(symptom.weigh(0.0)));
        }
        let values = self.with_and_without(table, fixed, 0).await?;
        Ok(values.map(|[without, with]| symptom.weigh(effect(symptom.value, with, without))))
    }

    pub(super) fn estimate(&self, relative: f64, rows: Option<f64>) -> Weight {
        self.symptom.as_ref().map(|symptom| symptom.estimate(relative, rows)).unwrap_or_default()
    }
}

/// A fault has done no more than it would in a fresh build, and no more than has reached the table.
pub(super) fn effect(actual: f64, with: f64, without: f64) -> f64 {
    let (possible, seen) = (with - without, actual - without);
    if possible * seen > 0.0 { possible.signum() * possible.abs().min(seen.abs()) } else { 0.0 }
}
