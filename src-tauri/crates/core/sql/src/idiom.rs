//! What checks and fixes need to say, in the words of each warehouse that Countersign queries.
//!
//! Any other dialect gets PostgreSQL's, which DuckDB shares.

use countersign_base::Relation;

use crate::Dialect;

impl Dialect {
    /// A number, a time, a truth value or text, as text.
    pub fn text(self, expression: &str) -> String {
        let text = match self {
            Self::BigQuery => "string",
            Self::Trino => "varchar",
            _ => "text",
        };
        format!("cast({expression} as {text})")
    }

    /// As [`Self::text`], for arrays, records, JSON and bytes too.
    pub fn any_text(self, expression: &str) -> String {
        match self {
            Self::BigQuery => format!("to_json_string({expression})"),
            Self::Trino => format!("format('%s', {expression})"),
            _ => self.text(expression),
        }
    }

    /// A float with only its first six or seven digits.
    pub fn rounded(self, float: &str) -> String {
        let unit = format!("power(10, floor(ln(abs({float})) / ln(10)))");
        match self {
            // They have no short float.
            Self::Snowflake | Self::BigQuery => {
                format!("case when {float} = 0 then 0 else round({float} / {unit}, 6) * {unit} end")
            }
            _ => format!("cast({float} as real)"),
        }
    }

    /// An aggregate of one argument, over the rows that meet a condition.
    pub fn aggregate_if(self, function: &str, argument: &str, condition: &str) -> String {
        match self {
            Self::Snowflake | Self::BigQuery => {
                let argument = if argument == "*" { "1" } else { argument };
                format!("{function}(case when {condition} then {argument} end)")
            }
            _ => format!("{function}({argument}) filter (where {condition})"),
        }
    }

    pub fn count_if(self, condition: &str) -> String {
        self.aggregate_if("count", "*", condition)
    }

    /// Null is no value of a single column, but is one among several.
    pub fn count_distinct(self, columns: &[String]) -> String {
        let values: Vec<_> = columns.iter().map(|column| self.quote_ident(column)).collect();
        format!("count(distinct {})", self.row(&values))
    }

    /// One value for several, which equals another when all their parts do, nulls included.
    pub fn row(self, values: &[String]) -> String {
        match (self, values) {
            (_, [only]) => only.clone(),
            (Self::BigQuery, _) => format!("to_json_string(struct({}))", values.join(", ")),
            (Self::Snowflake, _) => {
                let pairs = values.iter().zip(1..).map(|(value, at)| format!("'{at}', {value}"));
                format!("object_construct_keep_null({})", Vec::from_iter(pairs).join(", "))
            }
            _ => format!("({})", values.join(", ")),
        }
    }

    /// A text that differs whenever one of two or more values does, and is never null.
    pub fn fingerprint(self, values: &[String]) -> String {
        let row = self.row(values);
        match self {
            Self::Snowflake => format!("md5(to_json({row}))"),
            Self::BigQuery => format!("to_hex(md5({row}))"),
            Self::Trino => format!("to_hex(md5(to_utf8({})))", self.any_text(&row)),
            _ => format!("md5({})", self.text(&row)),
        }
    }

    /// The number that the first `digits` of a hash spell.
    pub fn hash_number(self, hash: &str, digits: u32) -> String {
        let hex = format!("substr({hash}, 1, {digits})");
        match self {
            Self::Postgres => format!("cast(cast('x' || {hex} as bit({})) as bigint)", digits * 4),
            Self::Snowflake => format!("to_number({hex}, '{}')", "X".repeat(digits as usize)),
            Self::Trino => format!("from_base({hex}, 16)"),
            Self::BigQuery => format!("cast(concat('0x', {hex}) as int64)"),
            _ => format!("cast('0x' || {hex} as bigint)"),
        }
    }

    /// Numbers the rows that agree in the columns from 1, in no order.
    pub fn copy_number(self, columns: &[String]) -> String {
        let list = self.list(columns);
        let window = match self {
            // It cannot partition by a float.
            Self::BigQuery => format!("to_json_string(struct({list}))"),
            Self::Snowflake => format!("{list} order by null"),
            _ => list,
        };
        format!("row_number() over (partition by {window})")
    }

    /// The condition that the values are a row of `query`.
    pub fn is_among(self, values: &[String], query: &str) -> String {
        match (self, values.len()) {
            (Self::BigQuery, 2..) => {
                format!("({}) in (select as struct * from ({query}))", values.join(", "))
            }
            _ => format!("({}) in ({query})", values.join(", ")),
        }
    }

    /// A query for rows of literals, whose columns are called `c1`, `c2` and so on.
    pub fn rows_of_literals(self, rows: &[Vec<String>]) -> String {
        let names: Vec<_> =
            (1..=rows.first().map_or(0, Vec::len)).map(|at| format!("c{at}")).collect();
        if self == Self::BigQuery {
            let fields =
                Vec::from_iter(names.iter().map(|name| format!("{name} string"))).join(", ");
            let rows = rows.iter().map(|row| format!("struct<{fields}>({})", row.join(", ")));
            return format!("select * from unnest([{}])", Vec::from_iter(rows).join(", "));
        }
        let rows = Vec::from_iter(rows.iter().map(|row| format!("({})", row.join(", "))));
        format!("select * from (values {}) as listed ({})", rows.join(", "), names.join(", "))
    }

    /// The operator for the distinct rows of one query that another lacks.
    pub fn except(self) -> &'static str {
        if self == Self::BigQuery { "except distinct" } else { "except" }
    }

    pub fn intersect(self) -> &'static str {
        if self == Self::BigQuery { "intersect distinct" } else { "intersect" }
    }

    pub fn has_except_all(self) -> bool {
        !matches!(self, Self::Snowflake | Self::BigQuery)
    }

    /// An aggregate. It is close, and not exact, where the warehouse has no other.
    pub fn median(self, number: &str) -> String {
        match self {
            Self::BigQuery => format!("approx_quantiles({number}, 2)[offset(1)]"),
            Self::Trino => format!("approx_percentile({number}, 0.5)"),
            _ => format!("percentile_cont(0.5) within group (order by {number})"),
        }
    }

    /// The view that lists a table's columns.
    pub fn columns_view(self, table: &Relation) -> String {
        let owners = match self {
            Self::BigQuery => vec![table.database(), table.schema()],
            Self::Snowflake | Self::Trino => vec![table.database()],
            _ => Vec::new(),
        };
        let prefix: String =
            owners.into_iter().flatten().map(|it| self.quote_ident(it) + ".").collect();
        match self {
            Self::BigQuery => format!("{prefix}INFORMATION_SCHEMA.COLUMNS"),
            _ => format!("{prefix}information_schema.columns"),
        }
    }
}
