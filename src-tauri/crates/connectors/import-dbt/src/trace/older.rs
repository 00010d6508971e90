//! Keeps the lineage of an unchanged model when a manifest comes without its compiled SQL, as the
//! one that `dbt test` or `dbt parse` leaves behind does.

use countersign_base::files::unix_lines;
use countersign_graph::{Asset, Column, ColumnRef, Tracing};

use super::{Extent, Traced, columns};
use crate::project::Entry;

pub(super) fn applies(earlier: &Asset, entry: &Entry) -> bool {
    let (Some(then), Some(now)) = (&earlier.definition, &entry.asset.definition) else {
        return false;
    };
    // A checkout on Windows has other line ends.
    earlier.tracing != Tracing::None && unix_lines(&then.code) == unix_lines(&now.code)
}

pub(super) fn was_compiled(earlier: &Asset) -> bool {
    earlier.tracing == Tracing::Older
        || earlier.dbt.as_ref().is_some_and(|facts| facts.compiled_sql.is_some())
}

pub(super) fn keep(earlier: &Asset, entry: &Entry) -> Traced {
    let Asset { parents, columns: described, .. } = &entry.asset;
    // The same code can have other parents, through a variable, a macro or a new model version.
    let surviving = |references: &[ColumnRef]| -> Vec<ColumnRef> {
        references.iter().filter(|it| parents.contains(&it.asset)).cloned().collect()
    };
    let kept = earlier.columns.iter().map(|column| {
        let inputs = surviving(&column.inputs);
        let untraced = column.untraced || inputs.len() < column.inputs.len();
        Column {
            inputs,
            untraced,
            copied: column.copied && !untraced,
            ..Column::named(&column.name)
        }
    });
    let kept = kept.filter(|it| described.is_empty() || !it.untraced || !it.inputs.is_empty());
    let unknown = |name: &str| Column { untraced: true, ..Column::named(name) };
    let is_whole = earlier.tracing != Tracing::Partial && earlier.parents == *parents;
    Traced {
        columns: columns::reconcile(described, kept.collect(), unknown),
        indirect_inputs: surviving(&earlier.indirect_inputs),
        tracing: if is_whole { Tracing::Older } else { Tracing::Partial },
        extent: if is_whole || !described.is_empty() { Extent::Complete } else { Extent::Unknown },
        problem: None,
        uncompiled: None,
        unreferenced: None,
    }
}
