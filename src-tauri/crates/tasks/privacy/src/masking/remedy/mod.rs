//! A column that is to be masked, and what a diff and a policy share: the mask, and the test of it.

mod edits;
mod policy;

use countersign_base::{Code, Error, Result};
use countersign_graph::{Asset, ColumnRef, Graph};
use countersign_repair::FileChange;
use countersign_sql::{Dialect, template::Template};
use countersign_warehouses::{TypeClass, Warehouse};

use super::{
    Exposed, Means, Method,
    flow::{Carrier, Flow, Shapes},
    scan::shapes_of,
};

pub use edits::Edits;
pub use policy::Policy;

const REDACTED: &str = "'***'";

/// One column that is to be masked, with all that it reaches.
pub struct Subject<'g> {
    graph: &'g Graph,
    dialect: Dialect,
    flow: Flow<'g>,
    shapes: Shapes,
    is_text: bool,
    pub method: Method,
}

impl Means {
    pub fn of(dialect: Dialect) -> Vec<Self> {
        [Self::Diff]
            .into_iter()
            .chain((dialect == Dialect::Snowflake).then_some(Self::Policy))
            .collect()
    }
}

impl Method {
    /// By the function that an earlier mask brought into the files.
    pub fn used_in(files: &[FileChange]) -> Self {
        let hashes =
            |text: &Option<String>| text.as_deref().unwrap_or_default().matches("sha2").count();
        if files.iter().any(|it| hashes(&it.after) > hashes(&it.before)) {
            Self::Hash
        } else {
            Self::Redact
        }
    }

    fn apply(self, dialect: Dialect, value: &str, is_text: bool) -> String {
        let text = dialect.text(value);
        match (self, dialect) {
            (Self::Redact, _) if is_text => {
                format!("case when ({value}) is not null then {REDACTED} end")
            }
            // A null of the value's own type.
            (Self::Redact, _) => format!("nullif({value}, {value})"),
            (Self::Hash, Dialect::DuckDb) => format!("sha256({text})"),
            (Self::Hash, Dialect::Snowflake) => format!("sha2({text}, 256)"),
            (Self::Hash, Dialect::BigQuery) => format!("to_hex(sha256({text}))"),
            (Self::Hash, Dialect::Trino) => format!("lower(to_hex(sha256(to_utf8({text}))))"),
            (Self::Hash, _) => format!("encode(sha256(convert_to({text}, 'UTF8')), 'hex')"),
        }
    }
}

/// The condition that a value is neither null nor masked as well as `method` would.
fn shows_values(dialect: Dialect, column: &str, is_text: bool, method: Method) -> String {
    let column = dialect.quote_ident(column);
    let masked = match method {
        _ if !is_text => return format!("{column} is not null"),
        Method::Redact => "^[*]{3}$",
        Method::Hash => "^([*]{3}|[0-9a-f]{64})$",
    };
    format!("not ({})", matching(dialect, &dialect.text(&column), masked))
}

/// The condition that some part of a text matches.
pub(super) fn matching(dialect: Dialect, text: &str, pattern: &str) -> String {
    let literal = dialect.literal(pattern);
    match dialect {
        Dialect::DuckDb => format!("regexp_matches({text}, {literal})"),
        Dialect::BigQuery => format!("regexp_contains({text}, {literal})"),
        Dialect::Trino => format!("regexp_like({text}, {literal})"),
        // It matches only the whole text.
        Dialect::Snowflake => {
            format!("regexp_like({text}, {}, 's')", dialect.literal(&format!(".*({pattern}).*")))
        }
        _ => format!("{text} ~ {literal}"),
    }
}

/// The expression that first gives a column its name in a model's code.
pub(super) fn value_of(code: &str, column: &str) -> Option<String> {
    let code = Template::new(code);
    let mut items = code.selects().into_iter().flat_map(|select| select.items);
    let value = code.slice(&items.find(|it| code.gives(it, column))?.value);
    Some(value.split_whitespace().collect())
}

impl<'g> Subject<'g> {
    pub async fn find(
        graph: &'g Graph,
        warehouse: &dyn Warehouse,
        table: &'g Asset,
        column: &str,
        method: Option<Method>,
    ) -> Result<Self> {
        let readers = graph.unreferenced_reads().map(|(reader, _)| &reader.id);
        let shapes =
            shapes_of(&graph.with_descendants(readers.chain([&table.id])), warehouse).await?;
        let shape = shapes
            .get(&table.id)
            .and_then(|shape| shape.column(column.trim()))
            .ok_or_else(|| {
                let message = format!("The warehouse has no column {column} in {}.", table.name);
                Error::new(Code::NotFound, message, "Take the names from `countersign masking`.")
            })?;
        let (flow, is_text) =
            (Flow::of(graph, &shapes, table, &shape.name), shape.class == TypeClass::Text);
        let usual = if is_text && flow.is_compared() { Method::Hash } else { Method::Redact };
        if method == Some(Method::Hash) && !is_text {
            let message = format!("{} is no text, and a hash would change its type.", shape.name);
            return Err(Error::new(Code::BadInput, message, "Redact it."));
        }
        Ok(Self {
            graph,
            dialect: warehouse.dialect(),
            flow,
            shapes,
            is_text,
            method: method.unwrap_or(usual),
        })
    }

    /// Leaves out the parts that earlier masks' `files` work out ahead of them, while their code stands.
    pub fn beside(self, files: &[FileChange]) -> Self {
        let is_a_part = |it: &&Carrier| {
            let mut own = files.iter().filter(|file| it.asset.path.as_ref() == Some(&file.path));
            let value = |code: Option<&String>| value_of(code?, &it.column);
            own.any(|file| {
                let is_new = file.before.iter().all(|code| !code.contains(&it.column));
                let signed = value(file.after.as_ref()).filter(|_| is_new && !it.is_copy);
                signed.is_some() && signed == value(it.asset.definition.as_ref().map(|it| &it.code))
            })
        };
        let spared =
            Vec::from_iter(self.flow.carriers.iter().filter(is_a_part).map(Carrier::place));
        let Carrier { asset, column, .. } = &self.flow.carriers[0];
        Self { flow: Flow::without(&spared, self.graph, &self.shapes, asset, column), ..self }
    }

    /// As the warehouse spells it.
    pub fn column(&self) -> &str {
        &self.flow.carriers[0].column
    }

    /// As `table.column`.
    pub fn name(&self) -> String {
        self.flow.carriers[0].name()
    }

    /// Every column that holds its values, or text that is made from them.
    pub fn carriers(&self) -> Vec<ColumnRef> {
        self.flow.carriers.iter().map(Carrier::place).collect()
    }

    pub fn dashboards(&self) -> Vec<Exposed> {
        self.flow.dashboards()
    }

    fn weakness(&self) -> Option<String> {
        match self.method {
            Method::Hash => {
                Some("Whoever can guess a value can confirm it by its hash.".to_owned())
            }
            Method::Redact => self.flow.is_compared().then(|| {
                "A model joins, groups or filters by it, and redacted values are all alike."
                    .to_owned()
            }),
        }
    }
}
