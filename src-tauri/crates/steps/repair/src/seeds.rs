//! A seed as a change would make it, as a query.

use countersign_base::{Code, Error, Result, words};
use countersign_graph::{Asset, AssetKind};
use countersign_sql::Dialect;
use countersign_warehouses::{ColumnShape, TypeClass};

use crate::{FileChange, Investigation, overlay::Overlay};

const MAX_ROWS: usize = 5000;

impl<'a> Investigation<'a> {
    /// The warehouse with the changed seeds loaded.
    pub(crate) fn with_seeds(&self, changes: &[FileChange]) -> Result<Overlay<'a>> {
        let mut overlay = Overlay::new(self.dialect());
        for (seed, text) in self.edited_seeds(changes) {
            let sql = seed_as_query(self.dialect(), text, self.columns(seed)).map_err(|why| {
                let message = format!("The seed {} cannot be rehearsed: {why}.", seed.name);
                Error::new(Code::Unreadable, message, "Change it with an ordinary commit.")
            })?;
            overlay.rebuild(seed, &sql);
        }
        Ok(overlay)
    }

    pub(crate) fn edited_seeds<'c>(&self, changes: &'c [FileChange]) -> Vec<(&'a Asset, &'c str)> {
        let edited = |seed: &'a Asset| {
            let change = changes.iter().find(|change| seed.path.as_ref() == Some(&change.path))?;
            Some((seed, change.after.as_deref()?))
        };
        self.graph.assets().filter(|it| it.kind == AssetKind::Seed).filter_map(edited).collect()
    }
}

/// A column has the type that the seed's table gives it today, and a new one the type of its values.
pub fn seed_as_query(
    dialect: Dialect,
    text: &str,
    today: &[ColumnShape],
) -> std::result::Result<String, String> {
    let unreadable = |error: csv::Error| match error.position() {
        Some(position) => format!("line {} is not CSV", position.line()),
        None => "it is not CSV".to_owned(),
    };
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header = reader.headers().map_err(unreadable)?.clone();
    let literal = |value: &str| match value.trim() {
        "" | "null" => dialect.text("null"),
        _ => dialect.literal(value),
    };
    let records = reader.records().collect::<csv::Result<Vec<_>>>().map_err(unreadable)?;
    let rows: Vec<Vec<String>> =
        records.iter().map(|it| it.iter().map(literal).collect()).collect();
    if header.len() == 1 && header.as_slice().contains([';', '\t', '|']) {
        return Err("its values are not parted by commas".to_owned());
    }
    if !(1..=MAX_ROWS).contains(&rows.len()) {
        return Err(format!("it has {}, and the most is 5,000", words::count(rows.len(), "row")));
    }
    let item = |(name, place): (&str, usize)| {
        let values = records.iter().filter_map(|it| it.get(place - 1)).map(str::trim);
        let values = Vec::from_iter(values.filter(|it| !matches!(*it, "" | "null")));
        let known = today.iter().find(|it| it.name.eq_ignore_ascii_case(name.trim()));
        // dbt gives the column another type once it has fractions.
        let fits = |it: &&ColumnShape| {
            it.class != TypeClass::Integer || values.iter().all(|it| it.parse::<i128>().is_ok())
        };
        let data_type = known.filter(fits).map(|it| &*it.data_type).or(type_of(dialect, &values));
        let value = data_type.map_or(format!("c{place}"), |it| format!("cast(c{place} as {it})"));
        let name = known.map_or(dialect.fold(name.trim(), false).to_string(), |it| it.name.clone());
        format!("{value} as {}", dialect.quote_ident(&name))
    };
    let list = Vec::from_iter(header.iter().zip(1..).map(item)).join(", ");
    Ok(format!("select {list} from ({}) as seed", dialect.rows_of_literals(&rows)))
}

/// `None` for text.
fn type_of(dialect: Dialect, values: &[&str]) -> Option<&'static str> {
    let are = |fits: fn(&str) -> bool| !values.is_empty() && values.iter().all(|it| fits(it));
    Some(match () {
        () if are(|it| it.parse::<i64>().is_ok()) => "bigint",
        () if !are(|it| it.parse::<f64>().is_ok_and(f64::is_finite)) => match () {
            () if are(|it| it.len() == 10 && it.parse::<jiff::civil::Date>().is_ok()) => "date",
            () if are(|it| it.parse::<jiff::civil::DateTime>().is_ok()) => "timestamp",
            () if are(|it| it.to_lowercase().parse::<bool>().is_ok()) => "boolean",
            () => return None,
        },
        () if dialect == Dialect::BigQuery => "float64",
        () => "double precision",
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_may_go_and_whole_numbers_may_gain_fractions() {
        let today =
            ["id", "rate"].map(|name| ColumnShape::new(name.to_owned(), "integer".to_owned()));
        let query = |text| seed_as_query(Dialect::Postgres, text, &today);
        assert!(
            query("rate\n1.5\n")
                .unwrap()
                .starts_with("select cast(c1 as double precision) as rate")
        );
        assert_eq!(query("id;rate\n1;2\n").unwrap_err(), "its values are not parted by commas");
    }

    #[test]
    fn its_text_stays_text() {
        let today = [ColumnShape::new("rate".to_owned(), "numeric".to_owned())];
        assert_eq!(
            seed_as_query(Dialect::Postgres, "\u{feff}Name,rate\r\n\"O'Neil, J\",\r\n", &today)
                .unwrap(),
            "select c1 as name, cast(c2 as numeric) as rate from \
             (select * from (values ('O''Neil, J', cast(null as text))) as listed (c1, c2)) as seed"
        );
        assert_eq!(
            seed_as_query(Dialect::Postgres, "a,b\n1\n", &[]).unwrap_err(),
            "line 2 is not CSV"
        );
    }
}
