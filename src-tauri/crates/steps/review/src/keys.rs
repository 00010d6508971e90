//! Whether a change makes a model's declared keys repeat.

use countersign_base::{Result, words};
use countersign_graph::Asset;
use countersign_repair::comparing::{bracketed, count_of};
use countersign_warehouses::{ColumnShape, Warehouse};

/// A sentence for each key that repeats more often than before. A new model has no `before`.
pub(crate) async fn broken_keys(
    warehouse: &dyn Warehouse,
    model: &Asset,
    before: Option<(&str, &[ColumnShape])>,
    after: (&str, &[ColumnShape]),
) -> Result<Vec<String>> {
    let mut broken = Vec::new();
    for key in model.dbt.iter().flat_map(|dbt| &dbt.keys) {
        let repeated = repeated_in(warehouse, after, key).await?;
        let earlier = match before.filter(|_| repeated > 0) {
            Some(before) => repeated_in(warehouse, before, key).await?,
            None => 0,
        };
        broken.extend((repeated > earlier).then(|| {
            format!(
                "{} gains duplicates of its key, {}: {} in more than one row.",
                model.name,
                words::list(key),
                words::count(repeated, "value")
            )
        }));
    }
    Ok(broken)
}

/// Nulls do not count, as in dbt's test.
async fn repeated_in(
    warehouse: &dyn Warehouse,
    (rows, columns): (&str, &[ColumnShape]),
    key: &[String],
) -> Result<i64> {
    let quoted = |name: &String| {
        let column = columns.iter().find(|it| it.name.eq_ignore_ascii_case(name))?;
        Some(warehouse.dialect().quote_ident(&column.name))
    };
    let Some(key) = key.iter().map(quoted).collect::<Option<Vec<_>>>() else { return Ok(0) };
    let filled = Vec::from_iter(key.iter().map(|it| format!("{it} is not null"))).join(" and ");
    let repeated = format!(
        "select 1 as one from {} as built where {filled} group by {} having count(*) > 1",
        bracketed(rows),
        key.join(", ")
    );
    Ok(warehouse.query(&count_of(&repeated)).await?.into_first().count(0))
}
