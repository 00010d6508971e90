//! What a column holds, whichever warehouse names its type.

use countersign_sql::Dialect;
use countersign_warehouses::{ColumnShape, TypeClass};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Signed, in 16, 32 or 64 bits. Any wider one is a decimal.
    Integer {
        bits: u8,
    },
    /// Without digits, it has no limit.
    Decimal(Option<Digits>),
    Float {
        is_single: bool,
    },
    Boolean,
    Date,
    Time,
    Timestamp {
        is_zoned: bool,
    },
    Text {
        is_padded: bool,
    },
    Uuid,
    Bytes,
    Json,
    Interval,
    /// Of single values or documents. An array of anything else is `Other`.
    Array(Box<Self>),
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Digits {
    pub whole: u32,
    pub fraction: u32,
}

impl Digits {
    pub fn total(self) -> u32 {
        self.whole + self.fraction
    }
}

impl Kind {
    pub const TEXT: Self = Self::Text { is_padded: false };

    pub fn of(column: &ColumnShape, dialect: Dialect) -> Self {
        match Self::named(&column.data_type, dialect) {
            // An enum has a name of the user's own.
            Self::Other if column.class == TypeClass::Text => Self::TEXT,
            kind => kind,
        }
    }

    pub fn named(data_type: &str, dialect: Dialect) -> Self {
        let data_type = data_type.trim().to_ascii_lowercase();
        if let Some(element) = element_of(&data_type) {
            return match Self::named(element, dialect) {
                Self::Array(_) | Self::Other => Self::Other,
                _ if element == "money" => Self::Other,
                element => Self::Array(Box::new(element)),
            };
        }
        let decimal = |whole, fraction| Self::Decimal(Some(Digits { whole, fraction }));
        let is_zoned = data_type.ends_with(" with time zone");
        match data_type.split(['(', ' ']).next().unwrap_or_default() {
            "tinyint" | "utinyint" | "smallint" => Self::Integer { bits: 16 },
            "usmallint" | "integer" => Self::Integer { bits: 32 },
            "uinteger" | "bigint" | "int64" => Self::Integer { bits: 64 },
            "ubigint" => decimal(20, 0),
            "hugeint" | "uhugeint" => decimal(39, 0),
            "bignum" | "varint" => Self::Decimal(None),
            "numeric" if dialect == Dialect::BigQuery => decimal(29, 9),
            "bignumeric" => decimal(38, 38),
            "numeric" | "decimal" | "number" => Self::Decimal(declared_digits(&data_type)),
            "real" | "float" => Self::Float { is_single: dialect != Dialect::Snowflake },
            "double" | "float64" => Self::Float { is_single: false },
            "boolean" | "bool" => Self::Boolean,
            "date" => Self::Date,
            "time" if !is_zoned => Self::Time,
            "timestamp" => Self::Timestamp { is_zoned: is_zoned || dialect == Dialect::BigQuery },
            "timestamptz" | "timestamptz_ns" | "timestamp_tz" | "timestamp_ltz" => {
                Self::Timestamp { is_zoned: true }
            }
            "datetime" | "timestamp_s" | "timestamp_ms" | "timestamp_ns" | "timestamp_ntz" => {
                Self::Timestamp { is_zoned: false }
            }
            "character" if data_type.starts_with("character varying") => Self::TEXT,
            "char" | "character" | "bpchar" => Self::Text { is_padded: true },
            "text" | "varchar" | "string" | "name" | "citext" | "enum" => Self::TEXT,
            "uuid" => Self::Uuid,
            "money" if dialect == Dialect::Postgres => Self::Decimal(None),
            "interval" if matches!(dialect, Dialect::Postgres | Dialect::DuckDb) => Self::Interval,
            "bytea" | "blob" | "binary" | "varbinary" | "bytes" => Self::Bytes,
            "json" | "jsonb" => Self::Json,
            "variant" | "object" | "array" if dialect == Dialect::Snowflake => Self::Json,
            _ => Self::Other,
        }
    }

    /// The most that an integer or a decimal can have.
    pub fn digits(&self) -> Option<Digits> {
        match *self {
            Self::Integer { bits: 16 } => Some(Digits { whole: 5, fraction: 0 }),
            Self::Integer { bits: 32 } => Some(Digits { whole: 10, fraction: 0 }),
            Self::Integer { .. } => Some(Digits { whole: 19, fraction: 0 }),
            Self::Decimal(digits) => digits,
            _ => None,
        }
    }

    pub fn is_exact_number(&self) -> bool {
        matches!(self, Self::Integer { .. } | Self::Decimal(_))
    }
}

/// Whether a time or a timestamp of this type can hold parts of a microsecond.
pub(crate) fn has_nanoseconds(data_type: &str, dialect: Dialect) -> bool {
    let data_type = data_type.to_ascii_lowercase();
    // Snowflake's catalog leaves the precision out, and its default is nine digits.
    let is_finer = || arguments(&data_type).first().is_some_and(|digits| *digits > 6);
    data_type.starts_with("time")
        && (dialect == Dialect::Snowflake || data_type.ends_with("_ns") || is_finer())
}

fn element_of(data_type: &str) -> Option<&str> {
    let between = |open, close| data_type.strip_prefix(open)?.strip_suffix(close);
    let before_brackets = || Some(data_type.strip_suffix(']')?.rsplit_once('[')?.0);
    before_brackets().or_else(|| between("array<", '>')).or_else(|| between("array(", ')'))
}

/// PostgreSQL allows a scale below zero, and one above the precision.
fn declared_digits(data_type: &str) -> Option<Digits> {
    let arguments = arguments(data_type);
    let (precision, scale) = (*arguments.first()?, arguments.get(1).copied().unwrap_or(0));
    let count = |digits: i32| digits.max(0).unsigned_abs();
    Some(Digits { whole: count(precision.saturating_sub(scale)), fraction: count(scale) })
}

fn arguments(data_type: &str) -> Vec<i32> {
    let inside = data_type.split(['(', ')']).nth(1).unwrap_or_default();
    inside.split(',').filter_map(|number| number.trim().parse().ok()).collect()
}
