//! Paginated reports (`.rdl`, `.rdlc`), and the datasets (`.rsd`) and data sources (`.rds`) that they share.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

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

/// Where a dataset's query runs.
#[derive(Clone, Default)]
struct Connection {
    /// In upper case.
    provider: String,
    settings: String,
    /// What Power BI calls the semantic model, if it is one.
    model: String,
}

impl Connection {
    fn read(source: Node) -> Self {
        let [provider, extension, settings, model] =
            ["DataProvider", "Extension", "ConnectString", "PowerBIDatasetName"]
                .map(|tag| source.all_below(tag).next().map(Node::content).unwrap_or_default());
        // An expression is worked out only when the report runs.
        let settings = if settings.starts_with('=') { String::new() } else { settings };
        Self { provider: first_given([&*provider, &extension]).to_uppercase(), settings, model }
    }
}

/// The connection of each data source by its name. A shared dataset has one, without a name.
type Connections<'a> = HashMap<&'a str, Connection>;

/// `shared` are the `.rds` files that it may refer to. Of two with one name, the nearer counts.
fn connections<'a>(root: Node<'a, 'a>, path: &Path, shared: &[PathBuf]) -> Result<Connections<'a>> {
    let nearness = |file: &&PathBuf| file.iter().zip(path).take_while(|(a, b)| a == b).count();
    let open = |source: Node<'a, 'a>| {
        let reference = source.content_of("DataSourceReference");
        let named = shared.iter().filter(|it| stem(it).eq_ignore_ascii_case(item_of(&reference)));
        let Some(file) = named.max_by_key(nearness) else {
            return Ok((source.get("Name"), Connection::read(source)));
        };
        let mut text = Allowance::new().read(file)?;
        let document =
            xml::parse(&mut text, &file.file_name().unwrap_or_default().to_string_lossy())?;
        Ok((source.get("Name"), Connection::read(document.root_element())))
    };
    let holder = if root.is("SharedDataSet") { "Query" } else { "DataSource" };
    root.all_below(holder).map(open).collect()
}

/// The last part of a path on the report server.
fn item_of(reference: &str) -> &str {
    reference.rsplit('/').next().unwrap_or_default()
}

pub fn import(draft: &mut Draft, path: &Path, shared: &[PathBuf]) -> Result<()> {
    let label = path.file_name().unwrap_or_default().to_string_lossy();
    let mut text = Allowance::new().read(path)?;
    let document = xml::parse(&mut text, &label)?;
    let root = document.root_element();
    let datasets = Vec::from_iter(
        root.all_below("DataSet").filter(|it| it.children().any(|it| it.is_element())),
    );
    limits::ensure_at_most(limits::ASSETS, "datasets", datasets.len(), &label)?;
    let sources = connections(root, path, shared)?;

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
        let inner = root.all_below("Subreport").map(|it| it.content_of("ReportName"));
        for name in BTreeSet::from_iter(inner) {
            draft.read_subreport(&report, item_of(&name));
        }
        draft.add(report);
    } else {
        let message = format!("{label} holds no paginated report or shared dataset.");
        return Err(Error::new(Code::Unreadable, message, "Save it again from Report Builder."));
    }
    Ok(())
}

fn describe(draft: &mut Draft, asset: &mut Asset, dataset: Node, sources: &Connections) {
    let rows = match (dataset.first("SharedDataSet"), dataset.first("Query")) {
        (Some(shared), _) => published(item_of(&shared.content_of("SharedDataSetReference"))),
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

fn run(asset: &mut Asset, query: Node, sources: &Connections) -> Rows {
    let (name, command) = (query.content_of("DataSourceName"), query.content_of("CommandText"));
    let Connection { provider, settings, model } = sources.get(&*name).cloned().unwrap_or_default();
    if NOT_WAREHOUSES.contains(&&*provider) {
        return Rows::default();
    }
    if SEMANTIC_MODELS.contains(&&*provider) {
        return published(first_given([&model, m::setting(&settings, &["initial catalog"])]));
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
