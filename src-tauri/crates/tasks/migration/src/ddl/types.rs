//! The nearest type in another warehouse, and what it cannot hold.

use countersign_sql::Dialect::{self, BigQuery, DuckDb, Postgres, Snowflake, Trino};
use countersign_warehouses::ColumnShape;

use crate::kind::{Digits, Kind, has_nanoseconds};

/// The most that a decimal has in DuckDB, Snowflake and Trino.
const MAX_DIGITS: u32 = 38;
/// What is kept for the fraction when a decimal does not fit.
const USUAL_FRACTION: u32 = 9;

pub(super) struct Mapped {
    pub data_type: String,
    /// Continues "A becomes B, ...".
    pub loss: Option<String>,
}

impl Mapped {
    fn whole(data_type: impl Into<String>) -> Self {
        Self { data_type: data_type.into(), loss: None }
    }

    fn losing(self, loss: impl Into<String>) -> Self {
        Self { loss: Some(loss.into()), ..self }
    }
}

pub(super) fn mapped(column: &ColumnShape, from: Dialect, to: Dialect) -> Mapped {
    let (kind, named) = (Kind::of(column, from), Kind::named(&column.data_type, from));
    let is_enum = kind != named || column.data_type.to_ascii_lowercase().starts_with("enum");
    if from == to && kind == named {
        let same = Mapped::whole(&column.data_type);
        let may_be_own = from == Postgres && kind == Kind::Other;
        return if may_be_own { same.losing("which the target must have too") } else { same };
    }
    // Its scale goes by the server's locale, and no currency has more than four decimals.
    let money = Kind::Decimal(Some(Digits { whole: 19, fraction: 4 }));
    let mapped = nearest(if column.data_type == "money" { &money } else { &kind }, to);
    if is_enum && kind == Kind::TEXT {
        mapped.losing("which allows any value, and sorts by the alphabet")
    } else if column.data_type == "citext" {
        mapped.losing("in which case matters")
    } else if has_nanoseconds(&column.data_type, from) && to != Snowflake {
        mapped.losing("which keeps microseconds and no more")
    } else {
        mapped
    }
}

fn nearest(kind: &Kind, to: Dialect) -> Mapped {
    let among = |postgres: &'static str, duckdb, snowflake, bigquery, trino| {
        Mapped::whole(match to {
            DuckDb => duckdb,
            Snowflake => snowflake,
            BigQuery => bigquery,
            Trino => trino,
            _ => postgres,
        })
    };
    let text = among("text", "varchar", "varchar", "string", "varchar");
    match kind {
        Kind::Integer { .. } if to == BigQuery => Mapped::whole("int64"),
        Kind::Integer { bits: 16 } => Mapped::whole("smallint"),
        Kind::Integer { bits: 32 } => Mapped::whole("integer"),
        Kind::Integer { .. } => Mapped::whole("bigint"),
        Kind::Decimal(digits) => decimal(*digits, to),
        Kind::Float { is_single: true } => among("real", "real", "float", "float64", "real"),
        Kind::Float { .. } => among("double precision", "double", "float", "float64", "double"),
        Kind::Boolean => among("boolean", "boolean", "boolean", "bool", "boolean"),
        Kind::Date => Mapped::whole("date"),
        Kind::Time => among("time", "time", "time", "time", "time(6)"),
        Kind::Timestamp { is_zoned: false } => {
            among("timestamp", "timestamp", "timestamp_ntz", "datetime", "timestamp(6)")
        }
        Kind::Timestamp { .. } => among(
            "timestamptz",
            "timestamptz",
            "timestamp_tz",
            "timestamp",
            "timestamp(6) with time zone",
        ),
        Kind::Text { is_padded: true } => text.losing("in which trailing spaces matter"),
        Kind::Text { .. } => text,
        Kind::Uuid if matches!(to, Snowflake | BigQuery) => text.losing("which allows any text"),
        Kind::Uuid => Mapped::whole("uuid"),
        Kind::Bytes => among("bytea", "blob", "binary", "bytes", "varbinary"),
        // Few of Trino's connectors can store its own JSON type.
        Kind::Json if to == Trino => text.losing("which allows any text"),
        Kind::Json if to == DuckDb => Mapped::whole("json"),
        Kind::Json => among("jsonb", "json", "variant", "json", "json")
            .losing("which may reorder keys and respell numbers"),
        Kind::Array(element) => array(nearest(element, to), to),
        Kind::Interval if matches!(to, Postgres | DuckDb) => Mapped::whole("interval"),
        Kind::Interval | Kind::Other => text.losing("because the target has no such type"),
    }
}

fn array(Mapped { data_type, loss }: Mapped, to: Dialect) -> Mapped {
    match to {
        Snowflake => Mapped::whole("array").losing("whose elements have no fixed type"),
        BigQuery => {
            let nulls = "which holds no null, and stores a null array as an empty one";
            let loss = loss.map_or(nulls.to_owned(), |loss| format!("{loss}, and {nulls}"));
            Mapped::whole(format!("array<{data_type}>")).losing(loss)
        }
        Trino => Mapped { data_type: format!("array({data_type})"), loss },
        _ => Mapped { data_type: format!("{data_type}[]"), loss },
    }
}

fn decimal(digits: Option<Digits>, to: Dialect) -> Mapped {
    let limit = |whole, fraction| {
        format!("which holds {whole} digits before the point and {fraction} after it")
    };
    match (to, digits) {
        (Postgres, None) => Mapped::whole("numeric"),
        (Postgres, Some(it)) => Mapped::whole(format!("numeric({}, {})", it.total(), it.fraction)),
        (BigQuery, Some(Digits { whole: ..=29, fraction: ..=9 })) => Mapped::whole("numeric"),
        (BigQuery, Some(Digits { whole: ..=38, fraction: ..=38 })) => Mapped::whole("bignumeric"),
        (BigQuery, _) => Mapped::whole("bignumeric").losing(limit(38, 38)),
        (_, Some(it)) if it.total() <= MAX_DIGITS => {
            Mapped::whole(format!("decimal({}, {})", it.total(), it.fraction))
        }
        _ => {
            let fraction = digits.map_or(USUAL_FRACTION, |it| {
                it.fraction.min(MAX_DIGITS.saturating_sub(it.whole).max(USUAL_FRACTION))
            });
            Mapped::whole(format!("decimal({MAX_DIGITS}, {fraction})"))
                .losing(limit(MAX_DIGITS - fraction, fraction))
        }
    }
}
