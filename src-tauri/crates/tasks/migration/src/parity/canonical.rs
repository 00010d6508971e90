//! SQL that gives a value the same text in every warehouse, and that hashes and sums such texts.
//!
//! No canonical text holds a comma or a tilde: what could is hashed first. So commas join them, and
//! a tilde stands for null, without any doubt. Hashing bytes also leaves collations out of it.

use countersign_sql::Dialect::{self, BigQuery, DuckDb, Postgres, Snowflake, Trino};

use super::columns::Form;
use crate::kind::{Digits, Kind};

/// Hex digits that fit a signed 64-bit integer.
pub(super) const HASH_DIGITS: u32 = 15;
/// PostgreSQL's functions take 100 arguments, and the commas count.
const JOINED_AT_ONCE: usize = 40;
/// A JSON string, which is kept, or else white space.
const JSON_SPACE: &str = r#"'("(?:[^"\\]|\\.)*")|\s+'"#;

#[derive(Clone, Copy)]
pub(super) struct Canonical(pub Dialect);

impl Canonical {
    pub fn knows(dialect: Dialect) -> bool {
        matches!(dialect, Postgres | DuckDb | Snowflake | BigQuery | Trino)
    }

    /// The canonical text, which is never null.
    pub fn token(self, value: &str, kind: &Kind, form: &Form) -> String {
        format!("coalesce({}, '~')", self.text(value, kind, form))
    }

    /// Null for null.
    fn text(self, value: &str, kind: &Kind, form: &Form) -> String {
        let unless_null = |text| format!("case when {value} is not null then {text} end");
        match form {
            Form::Exact => self.exact(value, kind),
            Form::Float { is_single } => self.float(value, kind, *is_single),
            Form::Boolean => {
                format!("case when {value} then 'true' when not {value} then 'false' end")
            }
            Form::Instant => self.microseconds(value, kind),
            Form::Time => self.time(value),
            Form::Uuid if *kind == Kind::Uuid => self.md5_of_text(&self.0.text(value)),
            Form::Uuid => self.md5_of_text(&format!("lower({})", self.string(value, false))),
            Form::Text { is_padded } => self.md5_of_text(&self.string(value, *is_padded)),
            Form::Bytes => self.md5_of_bytes(value),
            Form::Array(form) => unless_null(self.md5(&self.elements(value, kind, form))),
            Form::Interval => self.interval(value),
            Form::Document { is_exact } => unless_null(self.document(value, kind, *is_exact)),
            Form::Json => unless_null(self.md5_of_text(&self.json(value, kind))),
            Form::Printed => unless_null(self.md5_of_text(&self.printed(value, kind))),
        }
    }

    /// A key's value for a person to read. An instant comes as microseconds.
    pub fn shown(self, value: &str, kind: &Kind, form: &Form) -> String {
        match form {
            Form::Exact | Form::Boolean | Form::Instant | Form::Time => {
                self.text(value, kind, form)
            }
            Form::Text { is_padded } => self.string(value, *is_padded),
            Form::Bytes => match self.0 {
                Postgres => format!("encode({value}, 'hex')"),
                Snowflake => format!("lower(hex_encode({value}))"),
                _ => format!("lower(to_hex({value}))"),
            },
            Form::Float { .. } | Form::Uuid | Form::Interval => self.0.text(value),
            Form::Array(_) | Form::Document { .. } | Form::Json | Form::Printed => {
                self.printed(value, kind)
            }
        }
    }

    /// Texts that are never null, with commas between them.
    pub fn joined(self, texts: &[String]) -> String {
        match texts {
            [] => "''".to_owned(),
            [only] => only.clone(),
            _ if texts.len() <= JOINED_AT_ONCE => format!("concat({})", texts.join(", ',', ")),
            _ => {
                self.joined(&Vec::from_iter(texts.chunks(JOINED_AT_ONCE).map(|it| self.joined(it))))
            }
        }
    }

    /// Of ASCII text, in lower-case hex.
    pub fn md5(self, text: &str) -> String {
        if self.0 == Trino { self.md5_of_text(text) } else { self.md5_of_bytes(text) }
    }

    pub(super) fn md5_of_text(self, text: &str) -> String {
        self.md5_of_bytes(&match self.0 {
            // The database may have another encoding.
            Postgres => format!("convert_to({text}, 'UTF8')"),
            DuckDb => format!("encode({text})"),
            Trino => format!("to_utf8({text})"),
            _ => text.to_owned(),
        })
    }

    fn md5_of_bytes(self, bytes: &str) -> String {
        match self.0 {
            BigQuery => format!("to_hex(md5({bytes}))"),
            Trino => format!("lower(to_hex(md5({bytes})))"),
            _ => format!("md5({bytes})"),
        }
    }

    /// The sum of hashes, as text. Unlike an exclusive or, it counts a repeated row each time.
    /// It has room for 10^19 rows.
    pub fn checksum(self, hash: &str) -> String {
        let number = self.0.hash_number(hash, HASH_DIGITS);
        self.sum(&number, &Kind::Integer { bits: 64 })
    }

    /// The canonical text of a sum of exact numbers, made in the widest type that there is.
    pub fn sum(self, value: &str, kind: &Kind) -> String {
        let fraction = kind.digits().map_or(0, |digits| digits.fraction);
        let sum = match self.0 {
            BigQuery => format!("sum(cast({value} as bignumeric))"),
            Trino => format!("sum(cast({value} as decimal(38, {fraction})))"),
            _ => format!("sum({value})"),
        };
        match self.0 {
            Postgres | DuckDb | Trino if matches!(kind, Kind::Integer { .. }) => self.0.text(&sum),
            _ => self.exact(&sum, &Kind::Decimal(None)),
        }
    }

    /// Whether a sum over a trillion rows is sure to fit.
    pub fn can_sum(self, kind: &Kind) -> bool {
        let room = if self.0 == BigQuery { 38 } else { 26 };
        self.0 == Postgres || kind.digits().is_some_and(|digits| digits.total() <= room)
    }

    fn exact(self, value: &str, kind: &Kind) -> String {
        let text = self.0.text(value);
        match kind {
            Kind::Integer { .. } => text,
            _ if self.0 == Postgres => self.0.text(&format!("trim_scale({value})")),
            // DuckDB prints no zero before the point when the type has no room for one.
            Kind::Decimal(Some(Digits { whole: 0, .. })) => {
                self.trimmed(&format!("replace(replace({text}, '0.', '.'), '.', '0.')"))
            }
            _ => self.trimmed(&text),
        }
    }

    /// Without the zeros that end a fraction.
    fn trimmed(self, text: &str) -> String {
        format!("case when {text} like '%.%' then rtrim(rtrim({text}, '0'), '.') else {text} end")
    }

    /// Each warehouse prints floats in its own way, and some round them. So the text is the
    /// mantissa and the binary exponent, which arithmetic gives exactly.
    pub(super) fn float(self, value: &str, kind: &Kind, is_single: bool) -> String {
        let x = match kind {
            Kind::Float { is_single: true } => self.double(value),
            Kind::Float { .. } if is_single => self.single(value),
            Kind::Float { .. } => value.to_owned(),
            // Only the way through text is sure to give the nearest double.
            _ if is_single => self.single(&self.double(&self.0.text(value))),
            _ => self.double(&self.0.text(value)),
        };
        let two = self.double("2");
        // A logarithm may be off in its last digit, so a comparison has the last word.
        let near = format!("least(greatest(round(ln(abs({x})) / ln({two})), -1021), 1023)");
        let exponent =
            format!("({near} - case when abs({x}) < power({two}, {near}) then 1 else 0 end)");
        let mantissa = format!("{x} / power({two}, {exponent}) * {}", 1_u64 << 52);
        let integer = if self.0 == BigQuery { "int64" } else { "bigint" };
        let [mantissa, exponent] =
            [mantissa, exponent].map(|it| self.0.text(&format!("cast({it} as {integer})")));
        let is_nan = match self.0 {
            BigQuery | Trino => format!("is_nan({x})"),
            _ => format!("{x} = {}", self.double("'NaN'")),
        };
        let infinity = if self.0 == Trino { "infinity()".to_owned() } else { self.double("'inf'") };
        format!(
            "case when {is_nan} then 'nan' when {x} = 0 then '0' when {x} = {infinity} then 'inf' \
             when {x} = -{infinity} then '-inf' else {mantissa} || 'p' || {exponent} end"
        )
    }

    pub(super) fn double(self, value: &str) -> String {
        let double = match self.0 {
            Postgres => "double precision",
            BigQuery => "float64",
            _ => "double",
        };
        format!("cast({value} as {double})")
    }

    /// A double rounded to the nearest single, or left alone where a single has no room for it.
    fn single(self, x: &str) -> String {
        let rounded = match self.0 {
            // They have no short float. Veltkamp's split keeps the first 24 bits.
            Snowflake | BigQuery => {
                let spread = format!("{x} * {}", (1 << 29) + 1);
                format!("{spread} - ({spread} - {x})")
            }
            _ => self.double(&format!("cast({x} as real)")),
        };
        let [least, most] = ["'1e-45'", "'3.40282356e38'"].map(|limit| self.double(limit));
        format!("(case when abs({x}) between {least} and {most} then {rounded} else {x} end)")
    }

    /// Since 1970, so that no calendar, era or session's format matters.
    fn microseconds(self, value: &str, kind: &Kind) -> String {
        let is_zoned = *kind == Kind::Timestamp { is_zoned: true };
        let count = self.0.text(&match self.0 {
            Postgres => format!("cast(extract(epoch from {value}) * 1000000 as bigint)"),
            DuckDb if is_zoned => format!("epoch_us({value})"),
            DuckDb => format!("epoch_us(cast({value} as timestamp))"),
            Snowflake if *kind == Kind::Date => {
                format!("date_part(epoch_microsecond, cast({value} as timestamp_ntz))")
            }
            Snowflake => format!("date_part(epoch_microsecond, {value})"),
            BigQuery => format!("unix_micros(cast({value} as timestamp))"),
            // Trino's own functions stop at the millisecond.
            _ => {
                let utc = self.0.wall_clock(value, None);
                format!(
                    "date_diff('second', timestamp '1970-01-01 00:00:00', date_trunc('second', {utc})) \
                     * 1000000 + cast(substr(cast({utc} as varchar), -6) as bigint)"
                )
            }
        });
        match self.0 {
            Postgres | DuckDb => {
                format!("case when isfinite({value}) then {count} else {} end", self.0.text(value))
            }
            _ => count,
        }
    }

    fn time(self, value: &str) -> String {
        self.trimmed(&match self.0 {
            Snowflake => format!("to_char({value}, 'HH24:MI:SS.FF6')"),
            Trino => self.0.text(&format!("cast({value} as time(6))")),
            _ => self.0.text(value),
        })
    }

    fn interval(self, value: &str) -> String {
        let whole = if self.0 == Postgres { "numeric(38)" } else { "hugeint" };
        let [years, months, days, hours, minutes, rest] =
            ["year", "month", "day", "hour", "minute", "microsecond"]
                .map(|part| format!("cast(extract({part} from {value}) as {whole})"));
        self.0.text(&format!("(((({years} * 12 + {months}) * 30 + {days}) * 24 + {hours}) * 60 + {minutes}) * 60000000 + {rest}"))
    }

    fn string(self, value: &str, is_padded: bool) -> String {
        let text = self.0.text(value);
        if is_padded { format!("rtrim({text}, ' ')") } else { text }
    }

    /// The tokens of an array's elements, in order.
    fn elements(self, array: &str, kind: &Kind, form: &Form) -> String {
        let element = if let Kind::Array(element) = kind { element } else { kind };
        let token = self.token("element", element, form);
        let tokens = match self.0 {
            // Its arrays may have more dimensions than their type says.
            Postgres => format!(
                "case when array_ndims({array}) > 1 then array_dims({array}) else '' end || \
                 (select string_agg({token}, ',' order by place) \
                 from unnest({array}) with ordinality as elements(element, place))"
            ),
            BigQuery => format!(
                "(select string_agg({token}, ',' order by place) \
                 from unnest({array}) as element with offset as place)"
            ),
            Trino => format!("array_join(transform({array}, element -> {token}), ',')"),
            _ => format!("array_to_string([{token} for element in {array}], ',')"),
        };
        format!("coalesce({tokens}, '')")
    }

    fn json(self, value: &str, kind: &Kind) -> String {
        match self.0 {
            Postgres | DuckDb => {
                let json = if *kind == Kind::Json {
                    value.to_owned()
                } else {
                    format!("to_json({value})")
                };
                format!(r"regexp_replace({}, {JSON_SPACE}, '\1', 'g')", self.0.text(&json))
            }
            _ => self.printed(value, kind),
        }
    }

    fn printed(self, value: &str, kind: &Kind) -> String {
        match (self.0, kind) {
            (_, Kind::Text { .. }) => self.0.text(value),
            (Snowflake, Kind::Json) => format!("to_json({value})"),
            // As JSON, text within a row or an array has quotes around it.
            (Trino, _) => format!("json_format(cast({value} as json))"),
            _ => self.0.any_text(value),
        }
    }
}
