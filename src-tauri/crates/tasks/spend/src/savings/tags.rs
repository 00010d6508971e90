//! dbt's queries that do not say which model they build.

use countersign_base::words;
use countersign_graph::{Asset, AssetKind, Graph};

use crate::{Saving, SpendGoal, nodes::Payer, tally::Tally};

/// Proposed when fewer than half of the models that should cost something were seen to.
pub(crate) fn saving(metered: &Tally, graph: &Graph) -> Option<Saving> {
    let is_tagged = |model: &&Asset| metered.payers.contains_key(&Payer::Model(model.id.clone()));
    let mut models = Vec::from_iter(graph.assets().filter(|it| it.kind == AssetKind::Model));
    if models.iter().any(|model| is_computed(model)) {
        models.retain(|model| is_computed(model));
    }
    let (tagged, untagged) = (models.iter().copied().filter(is_tagged).count(), metered.untagged());
    if untagged <= 0.0 || tagged * 2 >= models.len() {
        return None;
    }
    Some(Saving {
        id: "tag-queries".to_owned(),
        title: "Tag dbt's queries with their models".to_owned(),
        estimate: None,
        unit: metered.unit,
        basis: format!(
            "Queries {} named {tagged} of {}, and {} went on queries that name none. Tags save \
             nothing by themselves. They show what each model and dashboard costs.",
            metered.period.in_words(),
            words::count(models.len(), "model"),
            metered.unit.describe(untagged)
        ),
        cautions: vec!["Earlier queries, and those from outside dbt, stay untagged.".to_owned()],
        assets: Vec::new(),
        goal: SpendGoal::Tagged { since: metered.period.until },
    })
}

/// Making a view is free, so it may have a tag and still not be on the meter.
fn is_computed(model: &Asset) -> bool {
    let materialized = model.dbt.as_ref().and_then(|dbt| dbt.materialized.as_deref());
    !matches!(materialized, Some("view" | "ephemeral"))
}
