//! How long dbt takes over each model, which is known on any warehouse.

use std::collections::HashSet;

use countersign_graph::{Asset, AssetKind, Graph, RunStatus};

use crate::{
    ModelRun, SpendUnit,
    nodes::Payer,
    period::{Period, day_of},
    tally::Tally,
};

/// The last build of each model, seed and snapshot.
pub fn runs_in(graph: &Graph) -> Vec<ModelRun> {
    let last_build = |asset: &Asset| {
        let run = asset.dbt.as_ref().filter(|dbt| !dbt.last_run_is_kept)?.last_run.as_ref()?;
        // A source's last run is a freshness check.
        let is_build = run.status != RunStatus::Skipped && asset.kind != AssetKind::Source;
        let run = ModelRun { model: asset.id.clone(), at: run.at?, seconds: run.seconds? };
        (is_build && has_a_length(&run)).then_some(run)
    };
    graph.assets().filter_map(last_build).collect()
}

fn has_a_length(run: &ModelRun) -> bool {
    run.seconds.is_finite() && run.seconds >= 0.0
}

pub(crate) fn tally(runs: &[ModelRun], graph: &Graph, period: Period) -> Tally {
    let mut tally = Tally::new(SpendUnit::Seconds, period);
    let mut seen = HashSet::new();
    for run in runs {
        // The period is in whole seconds, and dbt's times are finer.
        let is_recent =
            run.at >= period.history_since && run.at.as_second() <= period.until.as_second();
        // Every sync before the next build finds the same run.
        if is_recent && has_a_length(run) && seen.insert((&run.model, run.at)) {
            let payer = graph.get(&run.model).map(|asset| Payer::Model(asset.id.clone()));
            tally.charge(
                day_of(run.at),
                payer.unwrap_or_else(Payer::outside_the_graph),
                run.seconds,
            );
        }
    }
    tally.caveats.push(match tally.payers.is_empty() {
        true => format!("Countersign has seen no dbt run {}.", period.in_words()),
        false => "Only the builds that Countersign has seen in dbt's results are counted, without \
                  their tests. Models that ran side by side each count in full."
            .to_owned(),
    });
    tally
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_that_ended_within_this_second_counts() {
        let [now, at] =
            ["2026-03-01T10:00:00Z", "2026-03-01T10:00:00.7Z"].map(|it| it.parse().unwrap());
        let runs = [ModelRun { model: "m".into(), at, seconds: 2.0 }];
        let graph = Graph::build(Vec::new(), Vec::new());
        assert_eq!(tally(&runs, &graph, Period::ending(now, 1).unwrap()).payers.len(), 1);
    }
}
