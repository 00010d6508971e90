//! An incremental extract only appends, so it keeps wrong rows and never fetches late ones.

use countersign_base::{Result, words};
use jiff::Span;

use crate::{Handoff, HandoffAction, holder::Holder, schedule::refresh_days};

impl Holder<'_> {
    pub(super) async fn incremental_extract(
        &self,
        key: &str,
        replaced_days: Option<u32>,
    ) -> Result<Handoff> {
        let name = &self.asset.name;
        let (_, next) = refresh_days(self.notes(), self.rebuild.now);
        let replaced_from = replaced_days.and_then(|days| {
            next.checked_sub(Span::new().try_days(days).ok()?).ok()?.tomorrow().ok()
        });
        let out_of_reach = |rows: &str, key: &str, table: &str| {
            let before = |day| format!(" and cast({key} as date) < date '{day}'");
            let range = replaced_from.map_or(String::new(), before);
            format!(
                "select count(*) from {rows} where {key} <= (select max({key}) from {table}){range}"
            )
        };
        let counts = self.rebuild.rows.ask(self.asset, Some(key), &out_of_reach).await?;
        let rows: Option<i64> =
            counts.map(|counts| counts.iter().filter_map(|count| count.parse::<i64>().ok()).sum());
        if rows == Some(0) {
            return Ok(self.usual_refresh(format!(
                "The next incremental refresh of {name} covers every row that changes."
            )));
        }
        let rows = rows.map_or("The rows that change".to_owned(), |rows| words::count(rows, "row"));
        let reason = format!(
            "The extract {name} only adds rows with a higher {key}. {rows} would stay wrong in it."
        );
        let instruction = format!(
            "Run a full refresh of {name}: Actions, Refresh Extracts, Full refresh. For tabcmd, put its project in place of PROJECT."
        );
        let hardening = match replaced_days {
            None => {
                "Give the incremental refresh a minimum date range of 7 days, or schedule a weekly full refresh."
            }
            Some(_) => "Lengthen the minimum date range, or schedule a weekly full refresh.",
        };
        let mut handoff = self.step(HandoffAction::FullRefresh, reason, &instruction);
        handoff.days = self.rebuild.days.to_vec();
        handoff.copy = Some(command(name, self.asset.path.as_deref()));
        Ok(Handoff { hardening: Some(hardening.to_owned()), ..handoff })
    }
}

/// An extract inside a workbook is refreshed through the workbook. No file says which project it is
/// in, and without one tabcmd looks only in Default. Without `--incremental`, the refresh is full.
fn command(name: &str, path: Option<&str>) -> String {
    let file = path.and_then(|it| it.rsplit(['/', '\\']).next()?.rsplit_once('.'));
    let (option, name) = match file {
        Some((workbook, extension)) if extension.to_lowercase().starts_with("twb") => {
            ("workbook", workbook)
        }
        _ => ("datasource", name),
    };
    // Single quotes keep the name as text in a shell.
    format!(
        "tabcmd refreshextracts --project 'PROJECT' --{option} '{}'",
        name.replace('\'', r"'\''")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_embedded_extract_is_refreshed_through_its_workbook() {
        assert!(command("Orders", Some("bi/Q1's.twbx")).ends_with(r"--workbook 'Q1'\''s'"));
        assert!(
            command("Orders", Some("bi/orders.tds"))
                .ends_with("--project 'PROJECT' --datasource 'Orders'")
        );
    }
}
