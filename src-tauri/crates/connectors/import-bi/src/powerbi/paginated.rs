//! Paginated reports (`.rdl`, `.rdlc`) and the datasets that they share (`.rsd`).

use std::path::Path;

use countersign_base::{Code, Error, Result};
use countersign_graph::{Asset, AssetKind, Column, Definition, Language, Refresh};
use roxmltree::Node;

use super::m;
use crate::{
    draft::{Draft, Field},
    limits,
    namespace::Namespace,
    paths::stem,
    rows::{Gap, Reads, Rows},
    sql,
    texts::Allowance,
    xml::{self, Element, first_given},
};

/// Data providers with no warehouse behind them.
const NOT_WAREHOUSES: &[&str] = &["ENTERDATA", "SHAREPOINTLIST", "XML"];
const SEMANTIC_MODELS: &[&str] = &["OLEDB-MD", "PBIDATASET"];

pub fn import(draft: &mut Draft, path: &Path) -> Result<()> {
    let label = path.file_name().unwrap_or_default().to_string_lossy();
    let mut text = Allowance::new().read(path)?;
    let document = xml::parse(&mut text, &label)?;
    let root = document.root_element();
    let datasets = Vec::from_iter(
        root.all_below("DataSet").filter(|it| it.children().any(|it| it.is_element())),
    );
    limits::ensure_at_most(limits::ASSETS, "datasets", datasets.len(), &label)?;
    let sources = Vec::from_iter(root.all("DataSources").flat_map(|all| all.all("DataSource")));

    if let (true, [only]) = (root.is("SharedDataSet"), &datasets[..]) {
        // Reports name it by its file.
        let mut asset = draft.asset(AssetKind::DataSource, &[], &stem(path));
        describe(draft, &mut asset, *only, &sources);
        draft.add(asset);
    } else if root.is("Report") {
        let mut report = draft.asset(AssetKind::Report, &[], &stem(path));
        for node in datasets {
            let mut asset = draft.asset(AssetKind::Dataset, &[node.get("Name")], node.get("Name"));
            describe(draft, &mut asset, node, &sources);
            report.parents.push(draft.add(asset));
        }
        draft.add(report);
    } else {
        let message = format!("{label} holds no paginated report or shared dataset.");
        return Err(Error::new(Code::Unreadable, message, "Save it again from Report Builder."));
    }
    Ok(())
}

fn describe(draft: &mut Draft, asset: &mut Asset, dataset: Node, sources: &[Node]) {
    let rows = match (dataset.first("SharedDataSet"), dataset.first("Query")) {
        (Some(shared), _) => published(
            shared.content_of("SharedDataSetReference").rsplit('/').next().unwrap_or_default(),
        ),
        (_, Some(query)) => run(asset, query, sources),
        _ => Rows::gap(Gap::new("has no query")),
    };
    let stored =
        dataset.all_below("Field").filter_map(|it| Some((it.get("Name"), it.first("DataField")?)));
    let field = |(name, column): (&str, Node)| Field {
        column: Column::named(name),
        trace: rows.column(&column.content()),
    };
    draft.read_rows(asset, &rows, stored.map(field).collect());
    asset.refresh = Some(Refresh::DirectQuery);
}

fn run(asset: &mut Asset, query: Node, sources: &[Node]) -> Rows {
    let (name, command) = (query.content_of("DataSourceName"), query.content_of("CommandText"));
    let source = sources.iter().find(|it| it.get("Name") == name);
    let connection = source.and_then(|it| it.first("ConnectionProperties"));
    let [provider, settings] = ["DataProvider", "ConnectString"]
        .map(|tag| connection.map(|it| it.content_of(tag)).unwrap_or_default());
    let provider = provider.to_uppercase();
    if NOT_WAREHOUSES.contains(&&*provider) {
        return Rows::default();
    }
    if SEMANTIC_MODELS.contains(&&*provider) {
        let shown = source.map(|it| it.content_of("PowerBIDatasetName")).unwrap_or_default();
        return published(first_given([&shown, m::setting(&settings, &["initial catalog"])]));
    }
    let namespace = match provider.as_str() {
        "SQL" | "SQLAZURE" | "SQLDW" => {
            Namespace::new("sqlserver", m::setting(&settings, &["initial catalog", "database"]), "")
        }
        _ => m::connection_string(&format!("{settings};provider={provider}")),
    };
    match query.content_of("CommandType").as_str() {
        _ if provider == "PQO" => {
            Rows::gap(Gap::new("reads through a Power Query source, whose tables were not read"))
        }
        _ if command.starts_with('=') => {
            Rows::gap(Gap::new("has a query that is only put together when it runs"))
        }
        "StoredProcedure" => {
            Rows::gap(Gap::new(format!("calls {command}, whose tables only the database knows")))
        }
        "TableDirect" => sql::rows(&format!("select * from {command}"), &namespace),
        _ => sql::rows(
            &asset.definition.insert(Definition { language: Language::Sql, code: command }).code,
            &namespace,
        ),
    }
}

fn published(name: &str) -> Rows {
    Rows::untraced(Reads { published: [name.to_owned()].into(), ..Reads::default() })
}
