//! The aggregates that a worksheet shows.

use crate::xml::Element;
use countersign_graph::Measure;
use roxmltree::Node;

use super::{data_source::DataSource, syntax::last_part};
use crate::measures::{Syntax, translate};

const MAX_MEASURES: usize = 50;

/// `uses` is a worksheet's list of what it takes from `source`.
pub fn shown(uses: Node, source: &DataSource) -> Vec<Measure> {
    let instances = || uses.all("column-instance");
    let is_a_date = |it: &Node| {
        let derivation = it.get("derivation");
        derivation.ends_with("-Trunc")
            || ["Year", "Quarter", "Month", "Week", "Day", "MDY"].contains(&derivation)
    };
    let dates = instances().filter(is_a_date).map(|it| last_part(it.get("column")));
    let mut dates = Vec::from_iter(dates);
    dates.dedup();
    let time = dates.first().filter(|_| dates.len() == 1).and_then(|it| source.fields.caption(it));
    let measure = |instance: Node| {
        let (field, derivation) = (instance.get("column"), instance.get("derivation"));
        let caption = source.fields.caption(&last_part(field))?;
        let (name, code) = match derivation {
            "User" => (caption.to_owned(), field.to_owned()),
            "Sum" => (caption.to_owned(), format!("sum({field})")),
            "Avg" | "Min" | "Max" | "Count" | "CountD" => {
                let word = if derivation == "CountD" { "Distinct" } else { derivation };
                (format!("{word} {caption}"), format!("{derivation}({field})"))
            }
            _ => return None,
        };
        let (_, value) = translate(&code, Syntax::Tableau, &|_, name| source.fields.meaning(name))?;
        Some(Measure { name, dataset: source.id.clone(), value, time: time.map(str::to_owned) })
    };
    instances().take(10 * MAX_MEASURES).filter_map(measure).take(MAX_MEASURES).collect()
}
