//! A review as a pull request's comment. Users' text is always in a code span, where nothing is a
//! link, a mention or markup.

use countersign_base::words;

use super::{
    ChangeReview, ChangeVerdict, ColumnChange, ColumnTouch, DataDiff, Figures, ModelChange,
    Reached, Touch,
};

/// GitHub takes 65,536 characters.
const MAX_CHARS: usize = 60_000;
const METRICS_SHOWN: usize = 10;
const SEGMENTS_SHOWN: usize = 20;

fn code(text: &str) -> String {
    let text = words::one_line(text);
    match text.split(|c| c != '`').map(str::len).max().unwrap_or_default() {
        0 => format!("`{text}`"),
        longest => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

fn codes<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    items.into_iter().map(|item| code(item.as_ref())).collect::<Vec<_>>().join(", ")
}

fn section(heading: &str, lines: impl IntoIterator<Item = String>) -> String {
    let lines: String = lines.into_iter().map(|line| format!("- {line}\n")).collect();
    if lines.is_empty() { lines } else { format!("\n### {heading}\n\n{lines}") }
}

fn breaking(reached: &[Reached]) -> String {
    let sentence = |verb: &str, is_certain: bool| {
        let names =
            codes(reached.iter().filter(|it| it.is_certain == is_certain).map(|it| &it.asset.name));
        if names.is_empty() { names } else { format!(" {verb} {names}.") }
    };
    sentence("**Breaks**", true) + &sentence("**May break**", false)
}

impl ChangeReview {
    pub fn markdown(&self) -> String {
        let verdict = match self.verdict {
            ChangeVerdict::Breaking => "a breaking change",
            ChangeVerdict::ExposesData => "it exposes sensitive data",
            ChangeVerdict::Unknown => "could not tell whether anything breaks",
            ChangeVerdict::ChangesNumbers => "nothing breaks, but numbers change",
            ChangeVerdict::Risky => "nothing breaks, but there is new risk",
            ChangeVerdict::Safe => "nothing breaks",
        };
        let mut text = format!(
            "## Countersign: {verdict}\n\n{} against {}: {} changed, in {}.\n",
            code(&self.head),
            code(&self.base),
            words::count(self.changed().count(), "model"),
            words::count(self.files.len(), "file"),
        );
        if let Some(fix) = &self.signed_fix {
            text += &format!("\nIt is exactly {}, which is signed.\n", code(fix));
        }
        let broken = self.broken.iter().map(|Reached { asset, is_certain }| {
            let doubt = if *is_certain { "" } else { ". It is not known which columns it reads" };
            format!("{} in {}{doubt}", code(&asset.name), asset.tool.label())
        });
        let metrics = self.broken_metrics.iter().map(|name| format!("The metric {}", code(name)));
        text += &section("What breaks", broken.chain(metrics));
        text += &section("What it exposes", self.exposes.iter().map(|it| code(it)));
        text += &section("Could not tell", self.unknown.iter().map(|doubt| code(doubt)));
        text += &section("Note", self.caveats.iter().map(|caveat| code(caveat)));
        text += &section("Who to ask", self.owners.iter().map(|owner| code(owner)));
        let values = self.metrics.iter().take(METRICS_SHOWN).map(|value| {
            let name = codes([&value.metric].into_iter().chain(&value.segment));
            format!(
                "{name}, {}: {} to {}",
                code(&value.label),
                words::amount(value.now),
                words::amount(value.after)
            )
        });
        let shifts = self.segments.iter().take(SEGMENTS_SHOWN).map(|it| {
            let name = codes([&it.metric].into_iter().chain(&it.segment));
            format!(
                "{name}: {} to {} on average, in {}",
                words::amount(it.before),
                words::amount(it.after),
                words::count(it.buckets, "bucket")
            )
        });
        text += &section("Metrics by segment", shifts);
        text += &section("Largest changes in metrics", values);
        if text.len() > MAX_CHARS {
            // At the end of a line, since half of a code span would be read as markup.
            let end = text[..text.floor_char_boundary(MAX_CHARS)].rfind('\n').unwrap_or_default();
            return format!("{}\n\n`countersign review --json` lists the rest.\n", &text[..end]);
        }
        for (shown, model) in self.models.iter().enumerate() {
            let more = model.markdown();
            if text.len() + more.len() > MAX_CHARS {
                let rest = words::count(self.models.len() - shown, "more model");
                return format!("{text}\n`countersign review --json` lists {rest}.\n");
            }
            text += &more;
        }
        let picture = self.lineage.mermaid().filter(|it| text.len() + it.len() < MAX_CHARS);
        text.extend(picture.map(|it| format!("\n### Lineage\n\n{it}")));
        text
    }
}

impl ModelChange {
    fn markdown(&self) -> String {
        let change = match self.change {
            Touch::Added => "added",
            Touch::Removed => "removed",
            Touch::Edited => "edited",
            Touch::Moved => "moved to another table",
            Touch::Downstream => "downstream",
        };
        let listing =
            |what: &str, names: String| (!names.is_empty()).then(|| format!("{what} {names}."));
        let label = if self.can_be_built() { "Needs a full refresh" } else { "Would not build" };
        let mut lines =
            Vec::from_iter(self.failure.iter().map(|why| format!("**{label}:** {}", code(why))));
        lines.extend((!self.breaks.is_empty()).then(|| breaking(&self.breaks).trim().to_owned()));
        lines.extend(self.risks.iter().map(|risk| {
            let label = if risk.is_new { "**New risk:**" } else { "As before:" };
            format!("{label} {}", code(&risk.warning))
        }));
        lines.extend(self.columns.iter().map(ColumnChange::markdown));
        lines.extend(listing("Starts to read", codes(&self.parents_added)));
        lines.extend(listing("Stops reading", codes(&self.parents_removed)));
        lines.extend(match (self.rows_before, self.rows_after) {
            (Some(before), Some(after)) if before != after => Some(format!(
                "Rows go from {} to {}.",
                words::grouped(before),
                words::grouped(after)
            )),
            (before, Some(rows)) => Some(format!(
                "{}{}.",
                words::count(rows, "row"),
                before.map_or("", |_| ", as before")
            )),
            (_, None) => {
                self.data.as_ref().map(|_| "The change does not reach its data.".to_owned())
            }
        });
        let changed = self.rows_changed.filter(|rows| *rows > 0);
        lines.extend(changed.map(|rows| format!("**Changes** {}.", words::count(rows, "row"))));
        lines.extend(self.data.iter().flat_map(DataDiff::markdown));
        lines.extend(listing("Feeds", codes(self.reaches.iter().map(|asset| &asset.name))));
        if lines.is_empty() {
            lines.push("Nothing more is known.".to_owned());
        }
        section(&format!("{}, {change}", code(&self.asset.name)), lines)
    }
}

impl DataDiff {
    fn markdown(&self) -> Vec<String> {
        let [added, removed, changed] =
            [self.added, self.removed, self.changed].map(words::grouped);
        let rows = match self.key.is_empty() {
            true => format!(
                "No key tells its rows apart, so whole rows are compared: {added} added and {removed} removed."
            ),
            false => format!(
                "By {}: {added} added, {removed} removed and {changed} changed.",
                codes(&self.key)
            ),
        };
        let columns = self.columns.iter().map(|column| {
            let figure = |name, of: fn(&Figures) -> Option<f64>| match (
                column.before.as_ref().and_then(of),
                of(&column.after)?,
            ) {
                (Some(before), after) if before != after => {
                    Some(format!("{name} {} to {}", words::amount(before), words::amount(after)))
                }
                (_, after) => Some(format!("{name} {}", words::amount(after))),
            };
            let figures = [
                figure("nulls", |it| Some(it.nulls as f64)),
                figure("distinct", |it| Some(it.distinct as f64)),
                figure("mean", |it| it.mean),
            ];
            let differing = column.before.map_or("is new".to_owned(), |_| {
                format!("differs in {}", words::count(column.differing, "value"))
            });
            format!(
                "{} {differing}: {}.",
                code(&column.name),
                Vec::from_iter(figures.into_iter().flatten()).join(", ")
            )
        });
        let window = self.window.iter().map(|it| format!("Compared on {}.", code(&it.describe())));
        window.chain((self.rows_changed() > 0).then_some(rows)).chain(columns).collect()
    }
}

impl ColumnChange {
    fn markdown(&self) -> String {
        let [before, after] = [&self.before, &self.after]
            .map(|it| it.as_deref().map_or("no column".to_owned(), code));
        let what = match self.kind {
            ColumnTouch::Added => "is added".to_owned(),
            ColumnTouch::Removed => "is removed".to_owned(),
            ColumnTouch::Renamed => format!("is renamed to {after}"),
            ColumnTouch::Retyped => format!("goes from {before} to {after}"),
            ColumnTouch::Rewired => format!("is made from {after}, and was from {before}"),
        };
        format!("{} {what}.{}", code(&self.name), breaking(&self.breaks))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_review_is_cut_between_lines_to_fit_a_comment() {
        let names = ["main", "rename"].map(str::to_owned);
        let mut review =
            crate::Compared::cut_short(names, &[], ChangeVerdict::Unknown, String::new()).review;
        review.unknown = vec!["Größe of @all could not be measured.".to_owned(); 3000];
        let text = review.markdown();
        assert!(text.len() < 65_000, "{}", text.len());
        assert!(text.ends_with("measured.`\n\n`countersign review --json` lists the rest.\n"));
    }

    #[test]
    fn text_cannot_leave_its_code_span() {
        assert_eq!(code("@all\n\n# [a](b)"), "`@all # [a](b)`");
        assert_eq!(code("a`` @all"), "``` a`` @all ```");
    }
}
