//! Whether the rows that share a key are one thing twice, or two things that happen to collide.

use countersign_base::Result;
use countersign_graph::Asset;
use countersign_sql::Dialect;
use countersign_warehouses::{ColumnShape, TableShape, Warehouse};

use super::TimeRole;

/// An aggregate for the rows beyond one for each key. Null is no value of a single column, but is
/// one as part of a composite key, which dbt's own test would overlook.
pub fn surplus_sql(dialect: Dialect, key: &[String]) -> String {
    let counted = if key.len() == 1 { dialect.list(key) } else { "*".to_owned() };
    format!("count({counted}) - {}", dialect.count_distinct(key))
}

pub struct Copies {
    /// The columns that differ between the rows of most duplicated keys.
    pub mostly_differing: Vec<String>,
    /// The columns that differ for at least one key.
    pub differing: Vec<String>,
    pub are_one_thing: bool,
    pub sql: String,
}

/// `rows` is what follows `from`.
pub async fn compare_copies(
    warehouse: &dyn Warehouse,
    asset: &Asset,
    shape: &TableShape,
    rows: &str,
    key: &[String],
) -> Result<Copies> {
    let dialect = warehouse.dialect();
    let others: Vec<_> = shape.columns.iter().filter(|c| !key.contains(&c.name)).collect();
    let (mut inner, mut outer) = (String::new(), String::new());
    for column in &others {
        let name = dialect.quote_ident(&column.name);
        let text = format!("coalesce({}, '')", column.as_text(dialect));
        inner += &format!(",\n        min({text}) <> max({text}) as {name}");
        outer += &format!(",\n    {} as {name}", dialect.count_if(&name));
    }
    let list = dialect.list(key);
    let known =
        if key.len() == 1 { format!("\n    where {list} is not null") } else { String::new() };
    let sql = format!(
        "select count(*) as duplicated_keys{outer}\nfrom (\n    select {list}{inner}\n    \
         from {rows}{known}\n    group by {list}\n    having count(*) > 1\n) as differs"
    );
    let row = warehouse.query(&sql).await?.into_first();
    let differing_in = |least: i64| -> Vec<String> {
        let counts = others.iter().zip(1..).filter(|(_, index)| row.count(*index) >= least);
        counts.map(|(column, _)| column.name.clone()).collect()
    };
    let mostly_differing = differing_in(row.count(0) / 2 + 1);

    let is_event = |name: &str| TimeRole::of(asset, name) == TimeRole::Event;
    let payload = others.iter().filter(|c| !c.class.is_time() || is_event(&c.name));
    let (times, values): (Vec<_>, Vec<_>) = payload.partition(|column| column.class.is_time());
    let agreeing = |columns: &[&&ColumnShape]| {
        columns.iter().filter(|column| !mostly_differing.contains(&column.name)).count()
    };
    let are_one_thing = match (times.len(), agreeing(&times)) {
        (0, _) => agreeing(&values) * 2 >= values.len(),
        // Yesterday's and today's snapshot of a row differ in their date, and in little else.
        (_, 0) => values.len() >= 2 && agreeing(&values) == values.len(),
        (_, alike) => (alike + agreeing(&values)) * 3 >= times.len() + values.len(),
    };
    Ok(Copies { differing: differing_in(1), mostly_differing, are_one_thing, sql })
}
