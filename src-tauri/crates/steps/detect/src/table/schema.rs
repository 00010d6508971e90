//! Schema drift. A lost column or a new kind of type fails; a new or wider column does not.

use countersign_base::words;
use countersign_warehouses::TypeClass;

use super::{LearnedState, Table};
use crate::{CheckKind, CheckResult, CheckStatus};

pub(super) fn check(table: &Table<'_>, learned: &mut LearnedState) -> CheckResult {
    let name = &table.asset.name;
    let mut result = CheckResult::new(CheckKind::Schema, &table.asset.id, "");
    let (mut breaking, mut harmless) = (Vec::new(), Vec::new());
    for old in &learned.columns {
        let change = match table.shape.columns.iter().find(|column| column.name == old.name) {
            Some(new) if new.data_type == old.data_type => continue,
            Some(new) => {
                let change =
                    format!("{} went from {} to {}", old.name, old.data_type, new.data_type);
                let widened = (old.class, new.class) == (TypeClass::Integer, TypeClass::Number);
                if new.class == old.class || widened {
                    harmless.push(change);
                    continue;
                }
                change
            }
            None => format!("{} is gone", old.name),
        };
        breaking.push(change);
        result.columns.push(old.name.clone());
    }
    let is_new = |name: &String| learned.columns.iter().all(|old| old.name != *name);
    let added = table.shape.columns.iter().filter(|column| is_new(&column.name));
    harmless.extend(added.map(|column| format!("{} is new", column.name)));

    if !breaking.is_empty() {
        let changes = words::list(breaking.iter().chain(&harmless));
        return result
            .is(CheckStatus::Failed, format!("The columns of {name} changed: {changes}."));
    }
    let summary = match learned.columns.is_empty() || harmless.is_empty() {
        true => format!("{name} has its {}.", words::count(table.shape.columns.len(), "column")),
        false => format!("The columns of {name} changed harmlessly: {}.", words::list(harmless)),
    };
    learned.columns = table.shape.columns.clone();
    result.is(CheckStatus::Passed, summary)
}
