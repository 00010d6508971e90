//! A workbook: its data sources feed worksheets, which feed dashboards and stories.

use crate::xml::Element;
use std::collections::{BTreeSet, HashMap, HashSet};

use countersign_graph::{AssetId, AssetKind, Tracing};
use roxmltree::Node;

use super::{
    data_source::{self, DataSource},
    fields::is_built_in,
    measures,
    relations::{Parameters, Shared},
    syntax::{self, last_part},
};
use crate::{
    draft::{Draft, shown_column},
    rows::Gap,
};

const PARAMETERS: &str = "Parameters";

pub fn import<'a>(draft: &mut Draft, root: Node<'a, 'a>, name: &str) {
    let listed = |list, tag| root.all(list).flat_map(move |list| list.all(tag));
    let shared = shared(root);
    let mut sources = HashMap::new();
    for node in listed("datasources", "datasource").filter(|node| !node.has("name", PARAMETERS)) {
        sources.insert(node.get("name"), data_source::import(draft, node, &shared, None));
    }

    let mut sheets = HashMap::new();
    let mut used = HashSet::new();
    for node in listed("worksheets", "worksheet") {
        sheets.insert(node.get("name"), worksheet(draft, node, &sources, &mut used));
    }
    // A story may show a dashboard that comes later in the file.
    let mut dashboards = Vec::new();
    for node in listed("dashboards", "dashboard") {
        let dashboard = draft.asset(AssetKind::Dashboard, &[node.get("name")], node.get("name"));
        sheets.insert(node.get("name"), dashboard.id.clone());
        dashboards.push((node, dashboard));
    }
    for (node, mut dashboard) in dashboards {
        let zones = node.all_below("zone").map(|zone| zone.get("name"));
        let points = node.all_below("story-point").map(|point| point.get("captured-sheet"));
        dashboard.parents = zones.chain(points).filter_map(|n| sheets.get(n).cloned()).collect();
        used.extend(dashboard.parents.iter().cloned());
        draft.add(dashboard);
    }

    let mut workbook = draft.asset(AssetKind::Workbook, &[], name);
    let parts = sources.into_values().map(|source| source.id).chain(sheets.into_values());
    workbook.parents = parts.filter(|id| !used.contains(id)).collect();
    draft.add(workbook);
}

pub fn shared<'a>(root: Node<'a, 'a>) -> Shared<'a> {
    Shared::new(root, parameters(root))
}

/// A workbook defines its parameters, and a data source file repeats those that it needs.
fn parameters(root: Node) -> Parameters {
    let columns = root.all_below("column").filter(|node| !node.get("param-domain-type").is_empty());
    let entries = columns.flat_map(|column| {
        let is_number = column.has("datatype", "integer") || column.has("datatype", "real");
        [last_part(column.get("name")), column.get("caption").into()].map(|name| (name, is_number))
    });
    entries.collect()
}

fn worksheet(
    draft: &mut Draft,
    node: Node,
    sources: &HashMap<&str, DataSource>,
    used: &mut HashSet<AssetId>,
) -> AssetId {
    let mut sheet = draft.asset(AssetKind::Chart, &[node.get("name")], node.get("name"));
    sheet.description = node.all_below("caption").next().map(Element::content).unwrap_or_default();
    let fields = fields_used(node);
    let listed = node.all_below("datasource").map(|source| source.get("name"));
    let depended = node.all_below("datasource-dependencies").map(|list| list.get("datasource"));
    let names: BTreeSet<&str> = listed.chain(depended).filter(|name| *name != PARAMETERS).collect();

    sheet.tracing = if fields.is_empty() { Tracing::None } else { Tracing::Full };
    for name in &names {
        let Some(source) = sources.get(name) else {
            let cause = format!("uses the data source {name}, which is not in the workbook");
            draft.unresolved(&sheet, &Gap::new(cause));
            continue;
        };
        sheet.parents.push(source.id.clone());
        let uses = node.all_below("datasource-dependencies").find(|it| it.has("datasource", name));
        sheet.measures.extend(uses.into_iter().flat_map(|uses| measures::shown(uses, source)));
        let mut captions = BTreeSet::new();
        for (_, field) in fields.iter().filter(|(owner, _)| owner == name) {
            match source.fields.caption(field) {
                Some(caption) => _ = captions.insert(caption),
                None if is_built_in(field) => {}
                None => sheet.tracing = Tracing::Partial,
            }
        }
        for caption in captions {
            let column = shown_column(caption, &source.id, caption);
            match sheet.columns.iter_mut().find(|known| known.name == caption) {
                Some(blended) => blended.inputs.extend(column.inputs),
                None => sheet.columns.push(column),
            }
        }
    }
    // The fields that link blended sources are set for the workbook, not for the sheet.
    if names.len() > 1 {
        sheet.tracing = Tracing::Partial;
    }
    used.extend(sheet.parents.iter().cloned());
    draft.add(sheet)
}

/// Pairs of a data source and one of its fields, from shelves, filters, marks and tooltips.
fn fields_used(sheet: Node) -> BTreeSet<(String, String)> {
    let mut fields = BTreeSet::new();
    for list in sheet.all_below("datasource-dependencies") {
        let source = list.get("datasource");
        for column in list.all("column").filter(|column| !column.has("datatype", "table")) {
            // A calculation typed into a shelf exists only here, so its inputs stand for it.
            let is_ad_hoc = column.attributes().any(|attribute| attribute.name() == "unnamed");
            let formula = column.first("calculation").map_or("", |node| node.get("formula"));
            let names = syntax::references(if is_ad_hoc { formula } else { column.get("name") });
            let names = names.into_iter().filter(|name| name.len() == 1).flatten();
            fields.extend(names.map(|name| (source.to_owned(), name)));
        }
    }
    // Sets and action filters are named only where they are used.
    let filters = sheet.all_below("filter").map(|filter| filter.get("column").to_owned());
    let slices = sheet.all_below("slices").flat_map(|all| all.all("column")).map(Element::content);
    let shelves = sheet.all_below("rows").chain(sheet.all_below("cols")).map(Element::content);
    let marks = sheet.all_below("encodings").flat_map(|all| all.children());
    let marks = marks.map(|mark| mark.get("column").to_owned());
    for text in filters.chain(slices).chain(shelves).chain(marks) {
        for name in syntax::references(&text) {
            if let Ok([source, field]) = <[String; 2]>::try_from(name) {
                fields.insert((source, field));
            }
        }
    }
    fields
}
