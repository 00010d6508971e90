//! A semantic model as assets: a dataset for each table, its measures, and the model itself.

use std::collections::HashMap;

use countersign_base::words;
use countersign_graph::{
    Asset, AssetId, AssetKind, Column, ColumnRef, Definition, Language, Refresh, Tracing,
};

use super::{
    formulas::{ColumnKey, Formulas},
    measures::Measures,
    model::Model,
    object::Object,
    storage::{self, Storage},
};
use crate::{
    draft::{Draft, Field},
    rows::{Gap, Trace},
};

/// What a report needs to know of its model. Names are in lower case.
pub struct Imported {
    pub id: AssetId,
    pub measures: HashMap<String, ColumnRef>,
    pub columns: HashMap<(String, String), ColumnRef>,
}

struct Importer<'a> {
    model: &'a Model,
    formulas: Formulas<'a>,
    measures: Measures<'a>,
    /// By the table's place in the model.
    ids: Vec<AssetId>,
    storage: Vec<Storage>,
}

/// `paths` gives the file that defines a table, by the table's name.
pub fn import(
    draft: &mut Draft,
    model: &Model,
    name: &str,
    paths: &HashMap<String, String>,
) -> Imported {
    let mut asset = draft.asset(AssetKind::SemanticModel, &[], name);
    let mut imported =
        Imported { id: asset.id.clone(), measures: HashMap::new(), columns: HashMap::new() };
    let datasets: Vec<Asset> = model
        .tables
        .iter()
        .map(|table| draft.asset(AssetKind::Dataset, &[&table.name], &table.name))
        .collect();
    let queries = storage::queries(model);
    let importer = Importer {
        model,
        formulas: Formulas::new(model),
        measures: Measures::new(model),
        ids: datasets.iter().map(|dataset| dataset.id.clone()).collect(),
        storage: model.tables.iter().map(|table| storage::read(table, model, &queries)).collect(),
    };

    for (place, (table, mut dataset)) in model.tables.iter().zip(datasets).enumerate() {
        dataset.path = paths.get(&table.name).cloned().or(dataset.path);
        importer.fill_dataset(draft, &mut dataset, place);
        for column in table.all("column") {
            let key = (table.name.to_lowercase(), column.name.to_lowercase());
            imported.columns.insert(key, importer.column_ref((place, &column.name)));
        }
        let path = dataset.path.clone();
        draft.add(dataset);
        for measure in table.all("measure") {
            let mut asset = draft.asset(AssetKind::Measure, &[&measure.name], &measure.name);
            asset.path.clone_from(&path);
            importer.fill_measure(&mut asset, measure, place);
            let value = ColumnRef { asset: draft.add(asset), column: measure.name.clone() };
            imported.measures.insert(measure.name.to_lowercase(), value);
        }
    }

    let missing = model.missing_tables();
    if !missing.is_empty() {
        let gap =
            Gap::new(format!("lists tables whose files are missing: {}", words::list(missing)));
        draft.unresolved(&asset, &gap.with_hint("Save or check out the whole model folder again."));
    }
    asset.description.clone_from(&model.description);
    asset.parents = importer.ids;
    draft.add(asset);
    imported
}

impl Importer<'_> {
    fn fill_dataset(&self, draft: &mut Draft, dataset: &mut Asset, place: usize) {
        let (table, storage) = (&self.model.tables[place], &self.storage[place]);
        dataset.description.clone_from(&table.description);
        dataset.definition.clone_from(&storage.definition);
        let fields = table.all("column").map(|column| self.field(dataset, column, place)).collect();
        draft.read_rows(dataset, &storage.rows, fields);

        let items = table.all("calculationGroup").flat_map(|group| group.all("calculationItem"));
        let formulas: Vec<_> =
            storage::formula(table).into_iter().chain(items.map(|item| &*item.value)).collect();
        if formulas.is_empty() {
            dataset.refresh = Some(storage.refresh.clone());
        }
        for table in formulas.iter().flat_map(|code| self.formulas.inputs(code, place).tables) {
            dataset.parents.push(self.ids[table].clone());
            dataset.tracing = Tracing::None;
            // A calculated table is redone whenever its inputs are refreshed. Only over
            // DirectQuery is it a copy that waits for a refresh of its own.
            if self.storage[table].refresh == Refresh::DirectQuery {
                dataset.refresh = Some(Refresh::Import { policy: None });
            }
        }
    }

    fn field(&self, dataset: &mut Asset, column: &Object, place: usize) -> Field {
        let stored = |column: &Object| {
            let source = column.first("sourceColumn").map_or(&column.name, |source| &source.value);
            self.storage[place].rows.column(source)
        };
        let mut field = Field {
            column: Column {
                data_type: column.first("dataType").map(|kind| kind.value.clone()),
                description: column.description.clone(),
                ..Column::named(&column.name)
            },
            trace: stored(column),
        };
        if column.value.is_empty() {
            return field;
        }
        let inputs = self.formulas.inputs(&column.value, place);
        field.trace = Trace { computed: true, untraced: inputs.is_partial, ..Trace::default() };
        let others = inputs.tables.iter().filter(|table| **table != place);
        let others: Vec<_> = others.map(|table| self.ids[*table].clone()).collect();
        let mut used = inputs.columns;
        if !others.is_empty() {
            used.extend(inputs.keys);
        }
        dataset.parents.extend(others);
        let own = self.model.tables[place].all("column").filter(|own| own.value.is_empty());
        for input in own.filter(|own| used.contains(&(place, &own.name))) {
            field.trace.add(&stored(input));
        }
        let elsewhere = used.into_iter().filter(|(table, _)| *table != place);
        field.column.inputs = elsewhere.map(|key| self.column_ref(key)).collect();
        field
    }

    fn fill_measure(&self, asset: &mut Asset, measure: &Object, home: usize) {
        let inputs = self.formulas.inputs(&measure.value, home);
        asset.description.clone_from(&measure.description);
        asset.definition =
            Some(Definition { language: Language::Dax, code: measure.value.clone() });
        asset.measures.extend(self.measures.translate(measure, &self.formulas, &self.ids));
        asset.parents = inputs.tables.iter().map(|table| self.ids[*table].clone()).collect();
        asset.indirect_inputs = inputs.keys.iter().map(|key| self.column_ref(*key)).collect();
        asset.tracing = if inputs.is_partial { Tracing::Partial } else { Tracing::Full };
        let columns = inputs.columns.iter().map(|key| self.column_ref(*key)).collect();
        asset.columns = vec![Column { inputs: columns, ..Column::named(&measure.name) }];
        if asset.parents.is_empty() {
            asset.parents.push(self.ids[home].clone());
        }
    }

    fn column_ref(&self, (table, column): ColumnKey) -> ColumnRef {
        ColumnRef { asset: self.ids[table].clone(), column: column.to_owned() }
    }
}
