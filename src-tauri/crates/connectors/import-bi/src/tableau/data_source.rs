//! One `<datasource>` element as an asset.

use crate::xml::{Element, first_given};
use countersign_graph::{AssetId, AssetKind, Definition, Language, Refresh, Tracing};
use roxmltree::Node;

use super::{
    extract,
    fields::Fields,
    relations::{Relations, Shared},
    syntax,
};
use crate::{draft::Draft, rows::Gap};

/// What a worksheet needs to know of a data source.
pub struct DataSource {
    pub id: AssetId,
    pub fields: Fields,
}

/// `file_stem` is given for a data source that has a file to itself.
pub fn import<'a>(
    draft: &mut Draft,
    node: Node<'a, 'a>,
    shared: &'a Shared<'a>,
    file_stem: Option<&str>,
) -> DataSource {
    let published_as = node.first("repository-location").map_or("", |location| location.get("id"));
    let title = title(node, file_stem);
    let connection = node.first("connection");

    // A workbook's handle on a published source must not be mistaken for that source.
    let is_handle = connection.is_some_and(|connection| connection.has("class", "sqlproxy"));
    let name = if is_handle { format!("{title} (published)") } else { title.to_owned() };
    let segment = file_stem.filter(|_| !is_handle).map(|stem| first_given([published_as, stem]));
    let mut asset = draft.asset(AssetKind::DataSource, &[segment.unwrap_or(&name)], &name);
    asset.description = node.content_of("desc");

    let Some(connection) = connection else {
        draft.unresolved(&asset, &Gap::new("has no connection in the file"));
        asset.refresh = Some(Refresh::Unknown);
        return DataSource { id: draft.add(asset), fields: Fields::default() };
    };
    let mut relations = Relations::read(node, connection, shared);
    let fields = Fields::read(node, connection, &relations);
    for field in row_deciding_fields(node) {
        relations.all.filters.add(&fields.trace(&field));
    }
    // Without metadata records, the file lists only the fields that someone has customised.
    relations.all.filters.untraced |= connection.first("metadata-records").is_none();
    draft.read_rows(&mut asset, &relations.all, fields.columns());

    for names in &relations.published {
        let own_names = [published_as, title].into_iter().filter(|_| is_handle).map(str::to_owned);
        draft.read_published(&asset, names.iter().cloned().chain(own_names));
        asset.tracing = Tracing::None;
    }
    asset.definition = definition(&relations);
    asset.refresh =
        Some(extract::refresh(node, &fields)).filter(|mode| !is_handle || *mode != Refresh::Live);
    DataSource { id: draft.add(asset), fields }
}

fn title<'a>(node: Node<'a, 'a>, file_stem: Option<&'a str>) -> &'a str {
    // Tableau's own names look like `federated.1bw8gel1hkm5ms`.
    let formatted = node.get("formatted-name");
    let is_generated = formatted.contains('.') && !formatted.contains(' ');
    let formatted = if is_generated { "" } else { formatted };
    let file_stem = file_stem.unwrap_or_default();
    first_given([node.get("caption"), formatted, file_stem, node.get("name"), "Data source"])
}

/// The fields in relationships, data source filters and extract filters.
fn row_deciding_fields(node: Node) -> Vec<String> {
    let operands = node.all("object-graph").flat_map(|graph| graph.all_below("relationship"));
    let operands = operands.flat_map(|relationship| relationship.all_below("expression"));
    let filters = node.all_below("filter").flat_map(|filter| filter.descendants());
    let texts = operands.chain(filters).flat_map(|part| {
        ["op", "column", "level", "expression"].map(|attribute| part.get(attribute))
    });
    texts.flat_map(syntax::references).filter(|name| name.len() == 1).flatten().collect()
}

fn definition(relations: &Relations) -> Option<Definition> {
    let queries = &relations.queries;
    let titled = |(name, sql)| format!("-- {name}\n{sql}");
    let code = match queries.len() {
        0 | 1 => queries.values().next()?.clone(),
        _ => queries.iter().map(titled).collect::<Vec<_>>().join("\n\n"),
    };
    Some(Definition { language: Language::Sql, code })
}
