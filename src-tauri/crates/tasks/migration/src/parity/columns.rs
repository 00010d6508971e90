//! Pairs the columns of two tables, and chooses the form in which each pair is compared.

use countersign_sql::Dialect;
use countersign_warehouses::{ColumnShape, TableShape};

use crate::{
    kind::{Kind, has_nanoseconds},
    shapes,
};

/// Any decimal with this many digits survives a trip through a double.
const DIGITS_IN_A_DOUBLE: u32 = 15;
const DIGITS_IN_A_SINGLE: u32 = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    From,
    To,
}

/// What both sides make of a value before it is hashed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Form {
    Exact,
    Float {
        is_single: bool,
    },
    Boolean,
    /// A date is its midnight, and a time without a zone is in UTC.
    Instant,
    Time,
    Text {
        is_padded: bool,
    },
    Uuid,
    Bytes,
    Array(Box<Self>),
    /// Its length, with 30 days to a month, as both warehouses compare them.
    Interval,
    /// By its values, whatever the order of its keys and the spelling of its numbers.
    Document {
        /// Both sides keep every digit of a number.
        is_exact: bool,
    },
    /// As JSON without white space.
    Json,
    /// As the warehouse prints it.
    Printed,
}

pub(super) struct Column {
    pub name: String,
    pub kind: Kind,
    /// It is read as a number, without its sign of currency.
    pub is_money: bool,
}

pub(super) struct Pair {
    pub from: Column,
    pub to: Column,
    pub form: Form,
}

impl Pair {
    pub fn name(&self) -> &str {
        &self.from.name
    }

    pub fn on(&self, side: Side) -> &Column {
        if side == Side::From { &self.from } else { &self.to }
    }
}

#[derive(Default)]
pub(super) struct Pairing {
    /// Their forms are equal exactly when their values are.
    pub firm: Vec<Pair>,
    /// Equal forms prove equal values, but one value has many forms.
    pub loose: Vec<Pair>,
    pub only_from: Vec<String>,
    pub only_to: Vec<String>,
    /// Each with its two types, which hold different things.
    pub mismatched: Vec<String>,
    /// Their type has no text.
    pub opaque: Vec<String>,
    /// Compared as floats, which may hide digits that the source has.
    pub blurred: Vec<String>,
    /// What was left aside on purpose, with the columns that it holds for.
    pub allowances: Vec<(&'static str, Vec<String>)>,
}

impl Pairing {
    pub fn of(from: &TableShape, to: &TableShape, dialects: [Dialect; 2]) -> Self {
        let (mut pairing, mut paired) = (Self::default(), Vec::new());
        for ours in &from.columns {
            // Both ways, so that `a` and `A` on one side never share a column of the other.
            let is_mutual = |it: &&ColumnShape| shapes::column(from, &it.name) == Some(ours);
            match shapes::column(to, &ours.name).filter(is_mutual) {
                Some(theirs) => {
                    paired.push(&theirs.name);
                    pairing.add(ours, theirs, dialects);
                }
                None => pairing.only_from.push(ours.name.clone()),
            }
        }
        let names = to.columns.iter().map(|column| &column.name);
        pairing.only_to = names.filter(|name| !paired.contains(name)).cloned().collect();
        pairing
    }

    fn add(&mut self, ours: &ColumnShape, theirs: &ColumnShape, dialects: [Dialect; 2]) {
        let [from, to] = [(ours, dialects[0]), (theirs, dialects[1])].map(|(it, dialect)| Column {
            name: it.name.clone(),
            kind: Kind::of(it, dialect),
            is_money: it.data_type == "money",
        });
        let is_opaque =
            |it: &Column, dialect| it.kind == Kind::Other && dialect == Dialect::Snowflake;
        if is_opaque(&from, dialects[0]) || is_opaque(&to, dialects[1]) {
            return self.opaque.push(from.name);
        }
        if are_documents([(&from.kind, dialects[0]), (&to.kind, dialects[1])]) {
            let is_exact = dialects == [Dialect::Postgres; 2];
            if !is_exact {
                self.allow("Fractions inside JSON are compared as floats", &from.name);
            }
            return self.firm.push(Pair { from, to, form: Form::Document { is_exact } });
        }
        if let Some(form) = firm_form(&from.kind, &to.kind) {
            if is_blurred(&from.kind, &to.kind) {
                self.blurred.push(from.name.clone());
            }
            if let Some(allowance) = allowance(&from.kind, &to.kind) {
                self.allow(allowance, &from.name);
            }
            if has_nanoseconds(&ours.data_type, dialects[0]) {
                self.allow("Compared to the microsecond", &from.name);
            }
            return self.firm.push(Pair { from, to, form });
        }
        let Some(form) = loose_form(&from.kind, &to.kind) else {
            let types = format!("{} against {}", ours.data_type, theirs.data_type);
            return self.mismatched.push(format!("{} ({types})", from.name));
        };
        // One warehouse prints one type in one way, unless it keeps JSON as it was written.
        let is_one_type = dialects[0] == dialects[1] && ours.data_type == theirs.data_type;
        let is_firm = is_one_type && !ours.data_type.to_ascii_lowercase().ends_with("json");
        if is_firm { &mut self.firm } else { &mut self.loose }.push(Pair { from, to, form });
    }

    fn allow(&mut self, allowance: &'static str, column: &str) {
        match self.allowances.iter_mut().find(|(known, _)| *known == allowance) {
            Some((_, columns)) => columns.push(column.to_owned()),
            None => self.allowances.push((allowance, vec![column.to_owned()])),
        }
    }
}

/// Whether both sides hold JSON that their SQL can take apart. Only DuckDB can tell whether a text is JSON.
fn are_documents(sides: [(&Kind, Dialect); 2]) -> bool {
    let is_json = |kind: &Kind| match kind {
        Kind::Array(element) => **element == Kind::Json,
        kind => *kind == Kind::Json,
    };
    let can_walk = |(kind, dialect)| match dialect {
        Dialect::Postgres => is_json(kind),
        Dialect::DuckDb => is_json(kind) || matches!(kind, Kind::Text { .. }),
        _ => false,
    };
    sides.into_iter().all(can_walk) && sides.iter().any(|(kind, _)| is_json(kind))
}

fn firm_form(from: &Kind, to: &Kind) -> Option<Form> {
    use Kind::*;
    Some(match (from, to) {
        (Integer { .. } | Decimal(_), Integer { .. } | Decimal(_)) => Form::Exact,
        // A loader may widen 0.1 to 0.1 or to 0.10000000149, and both are right.
        (Float { is_single }, Float { .. } | Integer { .. } | Decimal(_)) => {
            Form::Float { is_single: *is_single }
        }
        (Integer { .. } | Decimal(_), Float { is_single }) => Form::Float { is_single: *is_single },
        (Boolean, Boolean) => Form::Boolean,
        (Date | Timestamp { .. }, Date | Timestamp { .. }) => Form::Instant,
        (Time, Time) => Form::Time,
        (Text { is_padded: ours }, Text { is_padded: theirs }) => {
            Form::Text { is_padded: *ours || *theirs }
        }
        (Uuid, Uuid | Text { .. }) | (Text { .. }, Uuid) => Form::Uuid,
        (Bytes, Bytes) => Form::Bytes,
        (Interval, Interval) => Form::Interval,
        (Array(ours), Array(theirs)) => Form::Array(Box::new(firm_form(ours, theirs)?)),
        _ => return None,
    })
}

fn loose_form(from: &Kind, to: &Kind) -> Option<Form> {
    use Kind::*;
    match (from, to) {
        (Json, Json | Array(_) | Other) | (Array(_) | Other, Json) => Some(Form::Json),
        (Array(ours), Array(theirs)) => loose_form(ours, theirs).and(Some(Form::Printed)),
        (Other, _)
        | (_, Other)
        | (Interval, Text { .. })
        | (Text { .. }, Interval)
        | (Json | Array(_), Text { .. })
        | (Text { .. }, Json) => Some(Form::Printed),
        _ => None,
    }
}

fn is_blurred(from: &Kind, to: &Kind) -> bool {
    match (from, to) {
        (Kind::Array(ours), Kind::Array(theirs)) => is_blurred(ours, theirs),
        (_, Kind::Float { is_single }) if from.is_exact_number() => {
            let room = if *is_single { DIGITS_IN_A_SINGLE } else { DIGITS_IN_A_DOUBLE };
            from.digits().is_none_or(|digits| digits.total() > room)
        }
        _ => false,
    }
}

fn allowance(from: &Kind, to: &Kind) -> Option<&'static str> {
    use Kind::*;
    Some(match (from, to) {
        _ if from == to => return None,
        (Array(ours), Array(theirs)) => return allowance(ours, theirs),
        (Float { is_single: true }, _) => "Compared at the source's single precision",
        (Float { .. }, Integer { .. } | Decimal(_))
        | (Integer { .. } | Decimal(_), Float { .. }) => "Compared as floats",
        (Timestamp { .. }, Timestamp { .. }) => "Read as UTC on the side without a time zone",
        (Date, _) | (_, Date) => "Read as midnight UTC on the side that has a date",
        (Text { .. }, Text { .. }) => "Compared without trailing spaces",
        _ => return None,
    })
}
