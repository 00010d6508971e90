//! Superset and Preset export bundles: databases, datasets, charts and dashboards as YAML.

pub mod bundle;
mod chart;
mod dataset;
mod documents;
mod jinja;
mod measures;
mod uri;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use countersign_base::{Code, Error, Result};
use countersign_graph::{Asset, AssetId, AssetKind, Definition, Language, Refresh, Tracing};
use serde_json::Value;

use self::{
    bundle::Kind,
    documents::{Chart, Common, Dashboard, Database, Dataset},
};
use crate::{
    draft::{Draft, shown_column},
    namespace::Namespace,
    paths,
    rows::{Gap, Rows},
    texts::{Allowance, Archive},
};

const OVERRIDES: &str = ".overrides.y";
const EXPORT_AGAIN: &str = "Export the dashboard again: its bundle then holds all that it uses.";

struct File {
    kind: Kind,
    /// What to call it in a message.
    label: String,
    /// The file on disk, from the workspace.
    path: String,
    text: Result<String>,
}

pub fn import_folder(draft: &mut Draft, files: &[PathBuf], workspace: &Path) -> Result<()> {
    let mut allowance = Allowance::new();
    let files = files.iter().filter_map(|file| {
        let (kind, path) = (bundle::place(file)?.1, paths::key(file, workspace));
        Some(File { kind, label: path.clone(), path, text: allowance.read(file) })
    });
    import(draft, files.collect())
}

pub fn import_zip(draft: &mut Draft, zip: &Path, key: &str) -> Result<()> {
    let entries = Archive::open(zip)?.read(|name| bundle::place(Path::new(name)).is_some())?;
    let files = entries.into_iter().filter_map(|entry| {
        let (kind, label) =
            (bundle::place(Path::new(&entry.name))?.1, format!("{} in {key}", entry.name));
        Some(File { kind, label, path: key.to_owned(), text: Ok(entry.text) })
    });
    import(draft, files.collect())
}

fn import(draft: &mut Draft, mut files: Vec<File>) -> Result<()> {
    files.sort_by_key(|file| file.kind);
    // Preset's command line lays `a.overrides.yaml` over `a.yaml`.
    let overrides =
        files.extract_if(.., |file| file.label.contains(OVERRIDES) && file.text.is_ok());
    let overrides: HashMap<_, _> = overrides
        .filter_map(|file| Some((file.label.replace(OVERRIDES, ".y"), file.text.ok()?)))
        .collect();
    let mut importer = Importer {
        draft,
        databases: HashMap::new(),
        datasets: HashMap::new(),
        charts: HashMap::new(),
    };
    let (mut first_failure, mut has_assets) = (None, false);
    for file in &files {
        importer.draft.ensure_fits()?;
        match importer.file(file, overrides.get(&file.label).map(String::as_str)) {
            Ok(()) => has_assets |= file.kind != Kind::Database,
            Err(error) => {
                first_failure.get_or_insert_with(|| error.clone());
                importer.draft.unreadable(&file.path, error);
            }
        }
    }
    match first_failure {
        Some(error) if !has_assets => Err(error),
        None if files.is_empty() => {
            Err(Error::new(Code::Unreadable, "The archive holds no Superset export.", EXPORT_AGAIN))
        }
        _ => Ok(()),
    }
}

/// What has been read so far, by UUID in lower case.
struct Importer<'a> {
    draft: &'a mut Draft,
    databases: HashMap<String, Database>,
    datasets: HashMap<String, ImportedDataset>,
    charts: HashMap<String, AssetId>,
}

struct ImportedDataset {
    id: AssetId,
    namespace: Namespace,
    /// Its own timeout, or else its database's.
    cache_timeout: Option<i64>,
    /// Its columns and metrics, by name in lower case.
    fields: HashMap<String, String>,
    time_column: String,
    offer: measures::Offer,
}

impl Importer<'_> {
    fn file(&mut self, file: &File, overrides: Option<&str>) -> Result<()> {
        let (text, label) = (file.text.as_ref().map_err(Error::clone)?, &file.label);
        match file.kind {
            Kind::Database => {
                let database: Database = documents::parse(text, overrides, label)?;
                self.databases.insert(database.uuid.to_lowercase(), database);
            }
            Kind::Dataset => self.dataset(&documents::parse(text, overrides, label)?, file),
            Kind::Chart => self.chart(&documents::parse(text, overrides, label)?, file),
            Kind::Dashboard => self.dashboard(&documents::parse(text, overrides, label)?, file),
        }
        Ok(())
    }

    /// The id ends with the UUID, which outlives a change of name.
    fn asset(&mut self, kind: AssetKind, common: &Common, file: &File) -> Asset {
        let segment = if common.uuid.is_empty() { &common.name } else { &common.uuid };
        let name = if common.name.is_empty() { "Untitled" } else { &common.name };
        Asset {
            description: common.description.clone(),
            owners: common.owners.clone(),
            tags: common.tags.clone(),
            path: Some(file.path.clone()),
            ..self.draft.asset(kind, &[segment], name)
        }
    }

    fn dataset(&mut self, dataset: &Dataset, file: &File) {
        let mut asset = self.asset(AssetKind::Dataset, &dataset.common, file);
        let database = self.databases.get(&dataset.database_uuid.to_lowercase());
        let namespace = dataset::namespace(database, dataset);
        let (rows, fields) = dataset::read(dataset, database, &namespace);
        self.draft.read_rows(&mut asset, &rows, fields);
        let cache_timeout = dataset.common.cache_timeout.or(database.and_then(|d| d.cache_timeout));
        asset.refresh = Some(cache(cache_timeout));
        let sql = Some(dataset.sql.clone()).filter(|sql| !sql.is_empty());
        asset.definition = sql.map(|code| Definition { language: Language::Sql, code });

        let fields =
            asset.columns.iter().map(|c| (c.name.to_lowercase(), c.name.clone())).collect();
        let time_column = dataset.main_dttm_col.to_lowercase();
        let imported = ImportedDataset {
            id: self.draft.add(asset),
            namespace,
            cache_timeout,
            fields,
            time_column,
            offer: measures::Offer::of(dataset),
        };
        self.datasets.extend(dataset.common.key().map(|key| (key, imported)));
    }

    fn chart(&mut self, chart: &Chart, file: &File) {
        let mut asset = self.asset(AssetKind::Chart, &chart.common, file);
        let dataset = self.datasets.get(&chart.dataset_uuid.to_lowercase());
        asset.refresh =
            Some(cache(chart.common.cache_timeout.or(dataset.and_then(|d| d.cache_timeout))));
        if let Some(dataset) = dataset {
            let mut usage = chart::usage(chart, &dataset.fields, &dataset.namespace);
            let is_traced =
                !usage.fields.is_empty() && usage.reads.is_empty() && !usage.is_templated;
            // A dashboard's time range falls back on the dataset's main time column.
            usage.fields.extend(dataset.fields.get(&dataset.time_column).map(String::as_str));
            self.draft.read_rows(&mut asset, &Rows::untraced(usage.reads), Vec::new());
            asset.parents.push(dataset.id.clone());
            asset.measures = dataset.offer.shown_by(chart, &dataset.id);
            asset.columns =
                usage.fields.iter().map(|name| shown_column(*name, &dataset.id, name)).collect();
            asset.tracing = if is_traced { Tracing::Full } else { Tracing::Partial };
        } else {
            let gap = Gap::new("uses a dataset that is not in the bundle").with_hint(EXPORT_AGAIN);
            self.draft.unresolved(&asset, &gap);
        }
        let id = self.draft.add(asset);
        self.charts.extend(chart.common.key().map(|key| (key, id)));
    }

    fn dashboard(&mut self, dashboard: &Dashboard, file: &File) {
        let mut asset = self.asset(AssetKind::Dashboard, &dashboard.common, file);
        let uuid = |value: &Value| value.as_str().unwrap_or_default().to_lowercase();
        let mut missing = Vec::new();
        let tiles = dashboard.position.as_object().into_iter().flat_map(|tiles| tiles.values());
        let is_chart =
            |meta: &&Value| ["chartId", "sliceName", "uuid"].iter().any(|key| !meta[key].is_null());
        for tile in tiles.map(|tile| &tile["meta"]).filter(is_chart) {
            match self.charts.get(&uuid(&tile["uuid"])) {
                Some(chart) => asset.parents.push(chart.clone()),
                None => missing.push(tile["sliceName"].as_str().unwrap_or("a chart")),
            }
        }
        // A filter lists the values of a dataset's column, and passes its choice to the charts.
        // A display control lets the viewer group them by one.
        let controls = ["native_filter_configuration", "chart_customization_config"];
        let filters =
            controls.iter().filter_map(|key| dashboard.metadata[key].as_array()).flatten();
        let targets = filters.filter_map(|filter| filter["targets"].as_array()).flatten();
        for dataset in targets.map(|target| &target["datasetUuid"]).filter(|id| id.is_string()) {
            match self.datasets.get(&uuid(dataset)) {
                Some(dataset) => asset.parents.push(dataset.id.clone()),
                None => missing.push("a filter's dataset"),
            }
        }
        if !missing.is_empty() {
            missing.dedup();
            let cause = format!(
                "uses what is not in the bundle: {}",
                countersign_base::words::list(missing)
            );
            self.draft.unresolved(&asset, &Gap::new(cause).with_hint(EXPORT_AGAIN));
        }
        self.draft.add(asset);
    }
}

/// What 0 means depends on Superset's version, so like no value at all it gives no known expiry.
fn cache(timeout: Option<i64>) -> Refresh {
    match timeout {
        Some(..0) => Refresh::Uncached,
        seconds => Refresh::Cached { seconds: seconds.filter(|seconds| *seconds > 0) },
    }
}
