//! The SQL that compares two versions of a table. The sides are stacked and grouped, since that
//! takes two nulls for equal and shows a key that repeats.

use countersign_repair::comparing::{bracketed, is_float};
use countersign_sql::Dialect;
use countersign_warehouses::{ColumnShape, TypeClass};

const TOP_VALUES: usize = 5;
const SAMPLED_ROWS: usize = 10;
/// A sum of floats depends on the order of its rows by about this much.
pub(crate) const ROUNDING: f64 = 1e-9;

/// A column of the head, as the base has it too unless it is new.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub old: Option<&'a ColumnShape>,
    pub new: &'a ColumnShape,
    pub is_sensitive: bool,
}

impl Field<'_> {
    fn shapes(&self) -> impl Iterator<Item = &ColumnShape> {
        self.old.into_iter().chain([self.new])
    }

    pub fn is_number(&self) -> bool {
        self.shapes().all(|it| matches!(it.class, TypeClass::Integer | TypeClass::Number))
    }

    /// A number or a time on both sides. The rest is compared as text.
    pub fn has_a_range(&self) -> bool {
        self.is_number() || self.shapes().all(|it| it.class.is_time() && it.class == self.new.class)
    }

    fn is_float(&self) -> bool {
        self.is_number() && self.shapes().any(is_float)
    }

    fn value(&self, shape: Option<&ColumnShape>, dialect: Dialect) -> String {
        match shape {
            None => "null".to_owned(),
            Some(shape) if self.has_a_range() => dialect.quote_ident(&shape.name),
            Some(shape) => shape.as_text(dialect),
        }
    }
}

pub(crate) struct Queries {
    pub dialect: Dialect,
    /// A query for each side's rows.
    pub sides: [String; 2],
}

impl Queries {
    /// Defines `both_sides`, with `side` and then the fields as `v0`, `v1` and so on.
    fn stacked(&self, fields: &[Field]) -> String {
        let side = |side: usize| {
            let value = |it: &Field| it.value([it.old, Some(it.new)][side], self.dialect);
            let list = String::from_iter(
                fields.iter().zip(0..).map(|(it, at)| format!(", {} as v{at}", value(it))),
            );
            format!("select {side} as side{list} from {} as one_side", bracketed(&self.sides[side]))
        };
        format!("with both_sides as (\n{}\nunion all\n{}\n)", side(0), side(1))
    }

    fn counts(&self) -> String {
        format!(
            "{} as old_rows, {} as new_rows",
            self.dialect.count_if("side = 0"),
            self.dialect.count_if("side = 1")
        )
    }

    /// A float that is grouped by must first lose the digits that differ from run to run.
    fn grouped(&self, field: &Field, at: usize) -> String {
        if field.is_float() { self.dialect.rounded(&format!("v{at}")) } else { format!("v{at}") }
    }

    /// Defines `matched`, with the key as `k0`…, and each value before and after as `a0`, `b0`….
    fn matched(&self, key: &[Field], values: &[Field]) -> String {
        let keys = String::from_iter(
            key.iter().zip(0..).map(|(it, at)| format!("{} as k{at}, ", self.grouped(it, at))),
        );
        let pairs = String::from_iter((0..values.len()).map(|at| {
            let value = |side| format!("max(case when side = {side} then v{} end)", key.len() + at);
            format!(", {} as a{at}, {} as b{at}", value(0), value(1))
        }));
        let groups = Vec::from_iter((1..=key.len()).map(|at| at.to_string())).join(", ");
        let groups = if key.is_empty() { groups } else { format!(" group by {groups}") };
        format!(
            "{},\nmatched as (select {keys}{}{pairs} from both_sides{groups})",
            self.stacked(&[key, values].concat()),
            self.counts()
        )
    }

    /// One row: rows added, rows removed, keys that repeat, rows changed, and each value's changes.
    pub fn differences(&self, key: &[Field], values: &[Field]) -> String {
        let count = |condition: String| {
            self.dialect.count_if(&format!("old_rows = 1 and new_rows = 1 and ({condition})"))
        };
        let each = String::from_iter(
            values.iter().zip(0..).map(|(it, at)| format!(", {}", count(differs(it, at)))),
        );
        format!(
            "{}\nselect sum(greatest(new_rows - old_rows, 0)), sum(greatest(old_rows - new_rows, 0)), {}, {}{each} from matched",
            self.matched(key, values),
            self.dialect.count_if("old_rows > 1 or new_rows > 1"),
            count(any_differs(values)),
        )
    }

    /// One row, with a text that the head's rows give in any order, and hardly any others do.
    pub fn checksum(&self, fields: &[Field]) -> String {
        let values = fields.iter().map(|it| {
            let value = it.value(Some(it.new), self.dialect);
            if it.is_float() { self.dialect.rounded(&value) } else { value }
        });
        // A fingerprint takes two values or more.
        let values = Vec::from_iter(values.chain(["0", "0"].map(str::to_owned)));
        let number = self.dialect.hash_number(&self.dialect.fingerprint(&values), 8);
        let sum = self.dialect.text(&format!("coalesce(sum({number}), 0)"));
        format!("select {sum} from {} as built", bracketed(&self.sides[1]))
    }

    /// Rows of both counts, the key, and each value before and after. What is sensitive is not returned.
    pub fn sample(&self, key: &[Field], values: &[Field]) -> String {
        let shown = |it: &Field, name: String| {
            format!(", {}", if it.is_sensitive { "null" } else { &name })
        };
        let keys =
            String::from_iter(key.iter().zip(0..).map(|(it, at)| shown(it, format!("k{at}"))));
        let pairs = String::from_iter(
            values
                .iter()
                .zip(0..)
                .map(|(it, at)| shown(it, format!("a{at}")) + &shown(it, format!("b{at}"))),
        );
        let order = String::from_iter((0..key.len()).map(|at| format!("k{at}, ")));
        format!(
            "{}\nselect old_rows, new_rows{keys}{pairs} from matched where old_rows <> new_rows or {} order by {order}new_rows limit {SAMPLED_ROWS}",
            self.matched(key, values),
            any_differs(values),
        )
    }

    /// A row for each side that has any: the side, its rows, and five figures for each field.
    pub fn figures(&self, fields: &[Field], with_ranges: bool) -> String {
        let figures = fields.iter().zip(0..).map(|(it, at)| {
            let of = |function, is_due: bool| {
                if is_due && !it.is_sensitive {
                    format!("{function}(v{at})")
                } else {
                    "null".to_owned()
                }
            };
            let [least, greatest] =
                ["min", "max"].map(|end| of(end, with_ranges && it.has_a_range()));
            format!(
                ", count(v{at}), count(distinct {}), {}, {least}, {greatest}",
                self.grouped(it, at),
                of("avg", it.is_number())
            )
        });
        format!(
            "{}\nselect side, count(*){} from both_sides group by side",
            self.stacked(fields),
            String::from_iter(figures)
        )
    }

    /// Each field's commonest values: its place, the value if it may be shown, both counts, and how
    /// many values the field has lost or gained in all.
    pub fn tallies(&self, fields: &[Field], with_values: bool) -> String {
        let places = Vec::from_iter((0..fields.len()).map(|at| vec![format!("'{at}'")]));
        let cases = String::from_iter(fields.iter().zip(0..).map(|(it, at)| {
            format!(" when '{at}' then {}", self.dialect.text(&self.grouped(it, at)))
        }));
        let shown = String::from_iter(
            fields
                .iter()
                .zip(0..)
                .filter(|(it, _)| with_values && !it.is_sensitive)
                .map(|(_, at)| format!(", '{at}'")),
        );
        let rank =
            |count| format!("row_number() over (partition by place order by {count} desc, item)");
        let surplus =
            |more, less| format!("sum(greatest({more} - {less}, 0)) over (partition by place)");
        format!(
            "{},\ntallied as (select c1 as place, case c1{cases} end as item, {} from both_sides cross join ({}) as places group by 1, 2),\n\
             ranked as (select place, item, old_rows, new_rows, least({}, {}) as standing, greatest({}, {}) as differing from tallied)\n\
             select place, case when place in (''{shown}) then item end, old_rows, new_rows, differing from ranked \
             where standing <= {TOP_VALUES} order by new_rows desc, old_rows desc, item",
            self.stacked(fields),
            self.counts(),
            self.dialect.rows_of_literals(&places),
            rank("old_rows"),
            rank("new_rows"),
            surplus("old_rows", "new_rows"),
            surplus("new_rows", "old_rows"),
        )
    }
}

fn differs(field: &Field, at: usize) -> String {
    let exactly = format!("a{at} is distinct from b{at}");
    match field.is_float() {
        true => format!(
            "({exactly} and not coalesce(abs(a{at} - b{at}) <= {ROUNDING:e} * least(abs(a{at}), abs(b{at})), false))"
        ),
        false => format!("({exactly})"),
    }
}

fn any_differs(values: &[Field]) -> String {
    Vec::from_iter(
        values.iter().zip(0..).map(|(it, at)| differs(it, at)).chain(["false".to_owned()]),
    )
    .join(" or ")
}
