use countersign_api::{AssetStory, CatalogPage};
use countersign_base::words::{self, when};
use countersign_repair::TableProfile;

use super::{Show, lines_or, overview::dashboards, section, table, word};

impl Show for CatalogPage {
    fn show(&self) -> String {
        let rows = self.rows.iter().map(|it| {
            [
                it.asset.name.clone(),
                word(it.asset.kind),
                word(it.health),
                it.asset.owners.join(", "),
            ]
        });
        let left = self.total - self.rows.len();
        let more = if left > 0 {
            format!("\n{} more. Raise --limit to see them.", words::grouped(left as i64))
        } else {
            String::new()
        };
        lines_or(table(rows), "No asset matches.") + &more
    }
}

impl Show for AssetStory {
    fn show(&self) -> String {
        let story =
            [
                section("For its readers", self.report.iter().map(|it| &it.message)),
                section("Dashboards", dashboards(&self.dashboards)),
                section(
                    "What happened",
                    table(self.events.iter().map(|it| {
                        [when(it.at), it.id.clone().unwrap_or_default(), it.text.clone()]
                    })),
                ),
            ];
        lines_or(
            story.concat().trim().lines().map(str::to_owned).collect(),
            "No check has seen it yet.",
        )
    }
}

impl Show for TableProfile {
    fn show(&self) -> String {
        let heading = ["Column", "Nulls", "Distinct", "Least", "Greatest"].map(str::to_owned);
        let rows = self.columns.iter().cloned().map(|it| {
            let distinct = it.distinct.map(words::grouped).unwrap_or_default();
            [
                it.name,
                words::grouped(it.nulls),
                distinct,
                it.least.unwrap_or_default(),
                it.greatest.unwrap_or_default(),
            ]
        });
        let which = if self.is_whole { "all" } else { "the first" };
        format!(
            "{}\n\nFrom {which} {}.",
            table([heading].into_iter().chain(rows)).join("\n"),
            words::count(self.rows, "row")
        )
    }
}
