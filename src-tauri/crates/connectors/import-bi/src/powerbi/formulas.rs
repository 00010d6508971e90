//! What a DAX expression comes down to: the stored columns and the tables behind it.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use super::{
    dax::{self, Reference},
    model::Model,
};
use crate::{formulas::closure, limits};

/// Functions that compare whole rows, and so read every column of a table that they are given.
const WHOLE_ROW_FUNCTIONS: &[&str] = &["distinct", "except", "intersect", "tocsv", "tojson"];

/// A table's place in the model, and the name of one of its columns.
pub type ColumnKey<'a> = (usize, &'a str);

#[derive(Debug, Default)]
pub struct Inputs<'a> {
    pub tables: BTreeSet<usize>,
    pub columns: BTreeSet<ColumnKey<'a>>,
    /// The keys of the relationships through which these tables are filtered.
    pub keys: BTreeSet<ColumnKey<'a>>,
    /// It may read columns that are not listed.
    pub is_partial: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Node<'a> {
    Table(usize),
    Column(ColumnKey<'a>),
    /// A measure or a user-defined function.
    Formula(&'a str),
    Untraced,
}

/// DAX ignores case, so every name here is looked up in lower case.
pub struct Formulas<'a> {
    model: &'a Model,
    columns: HashMap<(usize, String), &'a str>,
    formulas: HashMap<String, &'a str>,
    uses: HashMap<Node<'a>, Vec<Node<'a>>>,
    /// For each table, its own key and the other end of each of its relationships.
    related: HashMap<usize, Vec<[ColumnKey<'a>; 2]>>,
    /// The tables that have a relationship whose columns are not both in the model.
    loosely_related: HashSet<usize>,
}

impl<'a> Formulas<'a> {
    pub fn new(model: &'a Model) -> Self {
        let mut this = Self {
            model,
            columns: HashMap::new(),
            formulas: HashMap::new(),
            uses: HashMap::new(),
            related: HashMap::new(),
            loosely_related: HashSet::new(),
        };
        let mut defined = Vec::new();
        for (place, table) in model.tables.iter().enumerate() {
            for column in table.all("column") {
                this.columns.insert((place, column.name.to_lowercase()), &column.name);
                defined.push((Node::Column((place, &column.name)), &column.value, Some(place)));
            }
        }
        let measures = model.tables.iter().enumerate().flat_map(|(place, table)| {
            table.all("measure").map(move |measure| (measure, Some(place)))
        });
        for (formula, home) in
            measures.chain(model.functions.iter().map(|function| (function, None)))
        {
            this.formulas.insert(formula.name.to_lowercase(), &formula.name);
            defined.push((Node::Formula(&formula.name), &formula.value, home));
        }
        for (node, code, home) in defined {
            let uses = this.resolve(code, home);
            this.uses.insert(node, uses);
        }
        for ends in &model.relationships {
            let [from, to] =
                ends.each_ref().map(|end| this.column(model.place(&end.table)?, &end.column));
            if let Some((from, to)) = from.zip(to) {
                this.related.entry(from.0).or_default().push([from, to]);
                this.related.entry(to.0).or_default().push([to, from]);
            } else {
                this.loosely_related.extend(ends.iter().filter_map(|end| model.place(&end.table)));
            }
        }
        this
    }

    pub fn column(&self, table: usize, name: &str) -> Option<ColumnKey<'a>> {
        Some((table, *self.columns.get(&(table, name.to_lowercase()))?))
    }

    /// The inputs of `code`, written in the table `home`, through any measures that it uses.
    pub fn inputs(&self, code: &str, home: usize) -> Inputs<'a> {
        let direct = self.resolve(code, Some(home));
        let uses = |node: &Option<Node<'a>>| {
            let used = node.map_or(Some(&direct), |node| self.uses.get(&node));
            used.into_iter().flatten().copied().map(Some)
        };
        let Some(nodes) = closure(None, uses) else {
            let tables = (0..self.model.tables.len()).collect();
            return Inputs { tables, is_partial: true, ..Inputs::default() };
        };
        let mut inputs = Inputs::default();
        for node in nodes.into_iter().flatten() {
            match node {
                Node::Table(table) => _ = inputs.tables.insert(table),
                Node::Column(column) => {
                    inputs.tables.insert(column.0);
                    inputs.columns.insert(column);
                }
                Node::Formula(_) => {}
                Node::Untraced => inputs.is_partial = true,
            }
        }
        self.add_bridges(&mut inputs.tables);
        inputs.is_partial |= inputs.tables.iter().any(|table| self.loosely_related.contains(table));
        let ends = inputs.tables.iter().filter_map(|table| self.related.get(table)).flatten();
        inputs.keys = ends.map(|[own, _]| *own).collect();
        inputs
    }

    /// Adds the tables that a filter passes through on its way between these.
    fn add_bridges(&self, tables: &mut BTreeSet<usize>) {
        let Some(&start) = tables.first().filter(|_| tables.len() > 1) else { return };
        let (mut came_from, mut queue) = (HashMap::from([(start, start)]), VecDeque::from([start]));
        while let Some(table) = queue.pop_front() {
            for [_, (next, _)] in self.related.get(&table).into_iter().flatten() {
                came_from.entry(*next).or_insert_with(|| {
                    queue.push_back(*next);
                    table
                });
            }
        }
        for mut table in tables.clone() {
            while let Some(&previous) =
                came_from.get(&table).filter(|previous| tables.insert(**previous))
            {
                table = previous;
            }
        }
    }

    fn resolve(&self, code: &str, home: Option<usize>) -> Vec<Node<'a>> {
        if code.len() > limits::CODE_BYTES {
            return (0..self.model.tables.len()).map(Node::Table).chain([Node::Untraced]).collect();
        }
        let formula =
            |name: &str| self.formulas.get(&name.to_lowercase()).map(|name| Node::Formula(name));
        let (mut nodes, mut unqualified, mut texts) = (Vec::new(), BTreeSet::new(), HashSet::new());
        let (mut tables, mut has_whole_table, mut compares_rows) =
            (BTreeSet::from_iter(home), false, false);
        for reference in dax::references(code) {
            match reference {
                Reference::Text(text) => _ = texts.insert(text.to_lowercase()),
                Reference::Call(name) => {
                    compares_rows |= WHOLE_ROW_FUNCTIONS.contains(&name.to_lowercase().as_str());
                    nodes.extend(
                        self.model
                            .functions
                            .iter()
                            .filter(|f| f.name.eq_ignore_ascii_case(&name))
                            .map(|f| Node::Formula(&f.name)),
                    );
                }
                Reference::Bare(name) => {
                    let table = self.model.place(&name);
                    has_whole_table |= table.is_some();
                    tables.extend(table);
                    nodes.extend(table.map(Node::Table));
                }
                Reference::Field { table: None, name } => _ = unqualified.insert(name),
                Reference::Field { table: Some(table), name } => {
                    let table = self.model.place(&table);
                    tables.extend(table);
                    match table
                        .and_then(|table| self.column(table, &name))
                        .map(Node::Column)
                        .or_else(|| formula(&name))
                    {
                        Some(node) => nodes.push(node),
                        None => {
                            nodes.extend(table.map(Node::Table).into_iter().chain([Node::Untraced]))
                        }
                    }
                }
            }
        }
        // `[name]` is a measure, or a column of whichever table is being iterated.
        for name in unqualified {
            let columns = tables.iter().filter_map(|table| self.column(*table, &name));
            let meanings: Vec<_> = columns.map(Node::Column).chain(formula(&name)).collect();
            if meanings.is_empty() && !texts.contains(&name.to_lowercase()) {
                nodes.push(Node::Untraced);
            }
            nodes.extend(meanings);
        }
        nodes.extend((has_whole_table && compares_rows).then_some(Node::Untraced));
        nodes
    }
}
