//! The ways of writing an incremental model that end in duplicate or missing rows.

use countersign_dbt::{Compiled, Refresh};
use countersign_detect::table::{TimeRole, code_of};
use countersign_graph::Asset;
use countersign_repair::comparing::filters;
use countersign_sql::template::Template;
use countersign_warehouses::TypeClass;

use super::{Comparison, Pair, Risk, RiskKind, Version, measure::Measure};

impl Comparison<'_> {
    pub(super) fn risks(&self, pair: Pair, measure: Option<&Measure>) -> Vec<Risk> {
        let of = |side: &Version, model: Option<&Asset>| {
            let found = model.and_then(|model| Some((model, side.compiled.get(&model.id)?)));
            found.map(|(model, compiled)| risks(model, compiled, measure)).unwrap_or_default()
        };
        let old = of(self.base, pair.old);
        let risk = |(kind, warning)| Risk {
            kind,
            warning,
            is_new: old.iter().all(|(had, _)| *had != kind),
        };
        of(self.head, pair.new).into_iter().map(risk).collect()
    }
}

fn risks(model: &Asset, compiled: &Compiled, measure: Option<&Measure>) -> Vec<(RiskKind, String)> {
    let (Some(dbt), name, true) = (&model.dbt, &model.name, compiled.is_incremental()) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    if compiled.replaces_by.is_empty() && compiled.refresh == Refresh::Rows {
        let is_tested = dbt
            .tests
            .iter()
            .any(|test| test.kind.as_ref().is_some_and(|kind| kind.contains("unique")));
        let test = if is_tested {
            "Its unique test would fail only after the load"
        } else {
            "No test would notice"
        };
        let warning = format!(
            "{name} appends without a key, so a row that is read or delivered twice makes duplicates. {test}. Give it a unique_key."
        );
        found.push((RiskKind::KeylessAppend, warning));
    }
    let code = code_of(model);
    let conditions: Vec<_> =
        filters(&code).into_iter().flat_map(|filter| filter.conditions).collect();
    let class = |column: &str| {
        let described = measure
            .and_then(|it| it.columns.iter().find(|it| it.name.eq_ignore_ascii_case(column)));
        described
            .map(|it| it.class)
            .or_else(|| model.column(column)?.data_type.as_deref().map(TypeClass::of))
    };
    let names: Vec<_> =
        conditions.iter().cloned().flatten().filter_map(|at| code.name(at)).collect();
    // Without its type, a column that a watermark goes by is most likely a time.
    let is_time =
        |column: &&&str| class(column).map_or(model.column(column).is_some(), TypeClass::is_time);
    let is_by_events = names.iter().all(|column| TimeRole::of(model, column) == TimeRole::Event);
    if let Some(column) = names.iter().find(is_time).filter(|_| is_by_events) {
        let warning = format!(
            "{name} finds new rows by {column}, which says when they happened and not when they arrived, so late rows are skipped for good. Filter by a load time."
        );
        found.push((RiskKind::EventTimeWatermark, warning));
    }
    if !conditions.is_empty() && has_inner_join(&code) {
        let warning = format!(
            "{name} has an inner join under its watermark, so a row whose match comes later is never loaded. Use a left join, or look back."
        );
        found.push((RiskKind::InnerJoinUnderWatermark, warning));
    }
    found
}

fn has_inner_join(code: &Template) -> bool {
    let is_inner = |at: usize| !code.follows(at, "left right full outer cross anti");
    (0..code.tokens.len()).any(|at| code.is(at, "join") && is_inner(at))
}
