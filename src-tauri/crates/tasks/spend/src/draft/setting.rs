//! Changes one setting of a Snowflake warehouse.

use countersign_base::{Code, Error, Result, words};
use countersign_sql::Dialect;

use super::SpendDraft;
use crate::{WarehouseSetting, snowflake::Size};

impl WarehouseSetting {
    pub(super) fn draft(self, warehouse: &str, from: &str, to: &str) -> Result<SpendDraft> {
        let name = Dialect::Snowflake.quote_ident(warehouse);
        let alter = |value: &str| {
            let assignment = match self {
                Self::Size => format!("WAREHOUSE_SIZE = {}", size(value)?.keyword()),
                Self::AutoSuspend => match seconds(value)? {
                    0 => "AUTO_SUSPEND = NULL".to_owned(),
                    seconds => format!("AUTO_SUSPEND = {seconds}"),
                },
            };
            Ok::<_, Error>(format!("ALTER WAREHOUSE {name} SET {assignment}"))
        };
        Ok(SpendDraft {
            outcome: format!("The warehouse {warehouse} {}.", self.describe(to)),
            steps: vec![
                format!("Run the statement in Snowflake, with a role that may modify {warehouse}."),
                "If a tool such as Terraform manages the warehouse, change it there too."
                    .to_owned(),
            ],
            changes: Vec::new(),
            statements: vec![alter(to)?],
            undo: vec![alter(from)?],
        })
    }

    /// The one spelling by which values are compared.
    pub(crate) fn normalised(self, value: &str) -> Result<String> {
        Ok(match self {
            Self::Size => size(value)?.label().to_owned(),
            Self::AutoSuspend => seconds(value)?.to_string(),
        })
    }

    /// Completes "The warehouse ...".
    pub(crate) fn describe(self, value: &str) -> String {
        match (self, value) {
            (Self::Size, _) => format!("has the size {value}"),
            (Self::AutoSuspend, "0") => "never suspends by itself".to_owned(),
            (Self::AutoSuspend, _) => {
                format!("suspends after {}", words::count(seconds(value).unwrap_or(0), "second"))
            }
        }
    }
}

fn size(value: &str) -> Result<Size> {
    Size::named(value).ok_or_else(|| {
        let message = format!("Snowflake has no warehouse size `{value}`.");
        Error::new(Code::BadInput, message, "Give one from X-Small to 6X-Large.")
    })
}

fn seconds(value: &str) -> Result<u32> {
    value.parse().map_err(|_| {
        let message = format!("`{value}` is not a time for auto-suspend.");
        Error::new(Code::BadInput, message, "Give whole seconds, or 0 for never.")
    })
}
