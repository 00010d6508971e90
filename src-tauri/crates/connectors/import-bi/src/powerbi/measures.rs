//! A DAX measure as an aggregate over one table of its model.

use std::collections::{HashMap, HashSet};

use countersign_graph::{AssetId, Holds, Measure};

use super::{formulas::Formulas, model::Model, object::Object};
use crate::measures::{Meaning, Syntax, translate};

pub struct Measures<'a> {
    model: &'a Model,
    /// Each measure's DAX, by its name in lower case.
    codes: HashMap<String, &'a str>,
    /// By a table's place: its dates that are related to a calendar, which is what reports slice it by.
    dates: HashMap<usize, Vec<&'a str>>,
}

impl<'a> Measures<'a> {
    pub fn new(model: &'a Model) -> Self {
        let measures = model.tables.iter().flat_map(|table| table.all("measure"));
        let keys: HashSet<_> =
            model.active_keys.iter().map(|key| (model.place(&key.table), &key.column)).collect();
        let dates_of = |(place, table): (usize, &'a Object)| {
            let is_a_date = |it: &&Object| Holds::of_type(it.get("dataType")) == Some(Holds::Times);
            let dates = table.all("column").filter(is_a_date);
            let related = dates.filter(|it| keys.contains(&(Some(place), &it.name)));
            (place, related.map(|it| it.name.as_str()).collect())
        };
        Self {
            model,
            codes: measures.map(|it| (it.name.to_lowercase(), it.value.as_str())).collect(),
            dates: model.tables.iter().enumerate().map(dates_of).collect(),
        }
    }

    /// `datasets` are by the table's place in the model.
    pub fn translate(
        &self,
        measure: &Object,
        formulas: &Formulas<'a>,
        datasets: &[AssetId],
    ) -> Option<Measure> {
        let names = |table: Option<&str>, name: &str| match table
            .and_then(|table| formulas.column(self.model.place(table)?, name))
        {
            Some((place, column)) => Some(Meaning::Column(&self.model.tables[place].name, column)),
            None => self.codes.get(&name.to_lowercase()).copied().map(Meaning::Formula),
        };
        let (table, value) = translate(&measure.value, Syntax::Dax, &names)?;
        let place = self.model.place(&table)?;
        let time = match self.dates.get(&place)?[..] {
            [only] => Some(only.to_owned()),
            _ => None,
        };
        Some(Measure {
            name: measure.name.clone(),
            dataset: datasets.get(place)?.clone(),
            value,
            time,
        })
    }
}
