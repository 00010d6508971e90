//! Causes that the checks have already proved: a changed schema, a failed build, a failed test.

use countersign_base::words;
use countersign_detect::{CheckKind, CheckResult};
use countersign_graph::{Asset, Bounds, Direction};

use super::{Candidate, Diagnoser, Fault, Weight, owner_of};
use crate::CauseKind;

impl<'a> Diagnoser<'_, 'a> {
    pub(super) fn changed_schema(&mut self) -> Vec<Candidate<'a>> {
        let failing = self.investigation.failing(CheckKind::Schema).into_iter();
        failing.filter_map(|(table, signal)| self.changed_columns(table, signal)).take(1).collect()
    }

    fn changed_columns(&mut self, table: &Asset, signal: &CheckResult) -> Option<Candidate<'a>> {
        let investigation = self.investigation;
        let relation = table.relation.as_ref()?;
        let sql = format!(
            "select column_name, data_type\nfrom {}\n\
             where table_schema = {} and table_name = {}\norder by ordinal_position",
            investigation.dialect().columns_view(relation),
            investigation.dialect().literal(relation.schema().unwrap_or_default()),
            investigation.dialect().literal(relation.table()),
        );
        self.note(table, signal.summary.clone(), Some(&sql), true);
        let mut starts: Vec<_> =
            signal.columns.iter().map(|c| (&table.id, Some(c.as_str()))).collect();
        if starts.is_empty() {
            starts.push((&table.id, None));
        }
        let reach = investigation.graph.reach(&starts, Direction::Downstream, Bounds::default());
        let readers = words::list(reach.assets.iter().map(|hit| &hit.asset.name));
        if !readers.is_empty() {
            self.note(table, format!("What changed is read by {readers}."), None, true);
        }
        let steps = vec![
            format!("Ask {} whether the change is meant to stay.", owner_of(table)),
            "If it is, change the models that read these columns. Only they know what a new \
             column means, so Countersign does not guess."
                .to_owned(),
        ];
        let rows = investigation.learned_states.get(&table.id).map(|learned| learned.latest.rows);
        let cause =
            self.flagged_cause(CauseKind::SchemaChange, table, rows, signal.summary.clone());
        // A build that fails leaves the lineage of the code before it.
        let is_read = signal.columns.is_empty()
            || signal.columns.iter().any(|column| self.inputs.has(table, column))
            || !investigation.failing(CheckKind::Run).is_empty();
        Some(Candidate {
            cause,
            fault: Fault::Elsewhere(steps),
            weight: self.breakage(table, is_read),
        })
    }

    pub(super) fn failed_build(&mut self) -> Vec<Candidate<'a>> {
        let advice = "Fix what dbt's message names, then build it again";
        self.failed(CheckKind::Run, advice, Fault::Unbuilt)
    }

    /// A test fails for many reasons, so it is the cause only when no deeper one is found.
    pub(super) fn failed_test(&mut self) -> Vec<Candidate<'a>> {
        let advice = "Look at the rows that the test finds, fix them, then build again";
        self.failed(CheckKind::Test, advice, Fault::Elsewhere)
    }

    fn failed(
        &mut self,
        kind: CheckKind,
        advice: &str,
        fault: fn(Vec<String>) -> Fault<'a>,
    ) -> Vec<Candidate<'a>> {
        let investigation = self.investigation;
        let failing = investigation.failing(kind).into_iter();
        let Some((model, signal)) = failing.min_by_key(|(model, _)| !self.feeds_the_number(model))
        else {
            return Vec::new();
        };
        let sql = model.dbt.as_ref().and_then(|dbt| dbt.compiled_sql.as_deref());
        self.note(model, signal.summary.clone(), sql.filter(|_| kind == CheckKind::Run), true);
        let cause =
            self.flagged_cause(CauseKind::FailedRun, model, signal.rows, signal.summary.clone());
        let fault = fault(vec![format!("{advice}: {}", build_command(model))]);
        vec![Candidate { cause, fault, weight: self.breakage(model, kind == CheckKind::Run) }]
    }

    pub(super) fn breakage(&self, table: &Asset, stops_the_build: bool) -> Weight {
        let feeds = self.feeds_the_number(table);
        Weight {
            stops_the_build: feeds && stops_the_build,
            fails_a_check: feeds,
            ..Weight::default()
        }
    }
}

pub(super) fn build_command(model: &Asset) -> String {
    let selector = model.dbt.as_ref().map_or(model.name.clone(), |dbt| dbt.selector());
    format!("dbt build --select {selector}+")
}
