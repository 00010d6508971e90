//! A virtual warehouse's settings, as `SHOW WAREHOUSES` has them.

use countersign_base::{Code, Error, Result};
use countersign_warehouses::{Row, Snowflake};

use crate::WarehouseSetting;

/// As it is shown, and as it is set. Each costs twice as much as the one before.
const SIZES: [(&str, &str); 10] = [
    ("X-Small", "XSMALL"),
    ("Small", "SMALL"),
    ("Medium", "MEDIUM"),
    ("Large", "LARGE"),
    ("X-Large", "XLARGE"),
    ("2X-Large", "XXLARGE"),
    ("3X-Large", "XXXLARGE"),
    ("4X-Large", "X4LARGE"),
    ("5X-Large", "X5LARGE"),
    ("6X-Large", "X6LARGE"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Size(usize);

impl Size {
    pub fn named(name: &str) -> Option<Self> {
        let is_it = |known: &str| known.eq_ignore_ascii_case(name);
        SIZES.iter().position(|(shown, keyword)| is_it(shown) || is_it(keyword)).map(Self)
    }

    pub fn label(self) -> &'static str {
        SIZES[self.0].0
    }

    pub fn keyword(self) -> &'static str {
        SIZES[self.0].1
    }

    pub fn smaller(self) -> Option<Self> {
        self.0.checked_sub(1).map(Self)
    }

    /// Of one cluster of the cheapest kind.
    pub fn credits_an_hour(self) -> f64 {
        f64::from(1_u32 << self.0)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct VirtualWarehouse {
    pub name: String,
    pub size: Option<Size>,
    /// In seconds. Zero is never.
    pub auto_suspend: u32,
    pub resumes_by_itself: bool,
    /// Other types are sized for their memory, or size themselves.
    pub is_standard: bool,
}

impl VirtualWarehouse {
    /// Those on which the role has any privilege.
    pub async fn all(client: &Snowflake) -> Result<Vec<Self>> {
        let shown = client.show_warehouses().await?;
        let column = |name: &str| {
            shown.columns.iter().position(|it| it.eq_ignore_ascii_case(name)).ok_or_else(|| {
                let message = format!("SHOW WAREHOUSES gave no column `{name}`.");
                Error::new(Code::ServiceFailed, message, "Please report it.")
            })
        };
        let read = |row: &Row| {
            let text = |name| Ok::<_, Error>(row.text(column(name)?).unwrap_or_default());
            Ok(Self {
                name: text("name")?.to_owned(),
                size: Size::named(text("size")?),
                auto_suspend: text("auto_suspend")?.parse().unwrap_or(0),
                resumes_by_itself: text("auto_resume")?.eq_ignore_ascii_case("true"),
                is_standard: text("type")?.eq_ignore_ascii_case("standard"),
            })
        };
        shown.rows.iter().map(read).collect()
    }

    /// As a goal holds it.
    pub fn value_of(&self, setting: WarehouseSetting) -> String {
        match setting {
            WarehouseSetting::Size => self.size.map_or("unknown", Size::label).to_owned(),
            WarehouseSetting::AutoSuspend => self.auto_suspend.to_string(),
        }
    }
}
