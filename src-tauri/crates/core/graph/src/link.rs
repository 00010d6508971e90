//! Ties fragments and notes together: each read finds its asset, or becomes a visible problem.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    slice,
    sync::Arc,
};

use countersign_base::{Relation, words};

use crate::{
    Asset, AssetId, AssetKind, Column, ColumnRef, Fragment, Mention, Note, NoteBody, Problem,
    ProblemKind, Read, Refresh, Target, Tool, Tracing,
};

#[derive(Default)]
pub(crate) struct Linker {
    pub assets: Vec<Asset>,
    pub problems: Vec<Problem>,
    /// The problems so far, while reads are tied, so that none is reported twice.
    reported: HashSet<Problem>,
    positions: HashMap<AssetId, usize>,
    /// Assets with a relation, by their table's name in lower case.
    tables: HashMap<String, Vec<usize>>,
    /// dbt's assets with a wildcard or a second name, each with that name.
    other_names: Vec<(Relation, usize)>,
    /// Assets that other files may name, with the fragment that defines each.
    published: Vec<(usize, usize)>,
    /// The product that holds each of dbt's tables, by position.
    products: HashMap<usize, Arc<str>>,
    /// What a person says that an unresolved link leads to, by its reader and its message.
    answers: HashMap<(AssetId, String), AssetId>,
}

impl Linker {
    pub fn link(fragments: Vec<Fragment>, notes: &[Note]) -> Self {
        let mut linker = Self::default();
        let (mut reads, mut mentions) = (Vec::new(), Vec::new());
        for (origin, fragment) in fragments.into_iter().enumerate() {
            let product = fragment.product.map(Arc::<str>::from);
            for asset in fragment.assets {
                let is_published = asset.tool.is_bi()
                    && matches!(
                        asset.kind,
                        AssetKind::DataSource | AssetKind::SemanticModel | AssetKind::Report
                    );
                let position = linker.add(asset);
                linker.products.extend(product.clone().map(|it| (position, it)));
                if is_published {
                    linker.published.push((position, origin));
                }
            }
            reads.extend(fragment.reads.into_iter().map(|read| (origin, read)));
            linker.problems.extend(fragment.problems);
            mentions.extend(fragment.mentions);
        }
        let unreferenced = Vec::from_iter(mentions.iter().filter_map(|it| linker.unreferenced(it)));
        linker.problems.extend(unreferenced);
        linker.reported = linker.problems.iter().cloned().collect();
        for Note { asset, body, .. } in notes {
            if let NoteBody::Reads { parent, mends: Some(message) } = body {
                linker.answers.insert((asset.clone(), message.clone()), parent.clone());
            }
        }
        for (origin, read) in reads {
            linker.tie(origin, &read);
        }
        (0..linker.assets.len()).for_each(|position| linker.trace_listed_columns(position));
        // A link adds an asset, which an older note may be about.
        let (links, others): (Vec<_>, Vec<_>) =
            notes.iter().partition(|note| matches!(note.body, NoteBody::Link { .. }));
        for note in links.into_iter().chain(others) {
            linker.apply(note);
        }
        linker
    }

    fn add(&mut self, asset: Asset) -> usize {
        if let Some(&position) = self.positions.get(&asset.id) {
            return position;
        }
        let position = self.assets.len();
        self.positions.insert(asset.id.clone(), position);
        if let Some(relation) = &asset.relation {
            self.tables.entry(relation.table().to_lowercase()).or_default().push(position);
        }
        if let Some(dbt) = &asset.dbt {
            let wildcard = asset.relation.iter().filter(|it| it.table().ends_with('*'));
            self.other_names
                .extend(wildcard.chain(&dbt.published_as).map(|it| (it.clone(), position)));
        }
        self.assets.push(asset);
        position
    }

    /// dbt knows of no such edge, so it is reported and not drawn.
    fn unreferenced(&self, Mention { reader, table }: &Mention) -> Option<Problem> {
        let reader = reader.as_ref().and_then(|id| Some(&self.assets[*self.positions.get(id)?]));
        let is_it = |asset: &Asset| asset.relation.iter().any(|own| own.may_equal(table));
        if reader.is_some_and(is_it) {
            return None;
        }
        let namesakes = self.tables.get(&table.table().to_lowercase()).into_iter().flatten();
        let mut found = Vec::from_iter(namesakes.copied().filter(|at| is_it(&self.assets[*at])));
        found.extend(self.overlapping(table));
        let found = BTreeSet::from_iter(found.into_iter().map(|at| self.assets[at].id.clone()));
        let candidates =
            Vec::from_iter(found.into_iter().filter(|id| reader.is_none_or(|it| it.id != *id)));
        let hint = "Name it through ref() or source(), or link the two.";
        let problem = match reader {
            Some(model) => {
                let message = format!(
                    "{} reads {table} without ref() or source(), so dbt does not know that it depends on it.",
                    model.name
                );
                Problem::new(ProblemKind::UnresolvedLink, message, hint).about(model)
            }
            None => Problem {
                path: Some("dbt_project.yml".to_owned()),
                ..Problem::new(
                    ProblemKind::UnresolvedLink,
                    format!("A hook of the project reads {table}."),
                    "Move what it does into a model, or into a hook of the model that it reads.",
                )
            },
        };
        (!candidates.is_empty()).then_some(Problem { candidates, ..problem })
    }

    fn tie(&mut self, origin: usize, read: &Read) {
        let Some(&reader) = self.positions.get(&read.reader) else { return };
        let parents = match &read.target {
            Target::Table(relation) => self.table(reader, relation, read.product.as_deref()),
            Target::Published(names) => self.publication(reader, origin, names, false),
            Target::Subreport(name) => {
                self.publication(reader, origin, slice::from_ref(name), true)
            }
        };
        for parent in parents {
            self.connect(parent, reader, read);
        }
    }

    fn table(&mut self, reader: usize, relation: &Relation, product: Option<&str>) -> Vec<usize> {
        let namesakes = self.tables.get(&relation.table().to_lowercase()).cloned();
        let mut in_dbt = namesakes.unwrap_or_default();
        in_dbt.retain(|&position| self.assets[position].tool == Tool::Dbt);
        let relation_of = |position: &usize| self.assets[*position].relation.as_ref();
        let mut matches = in_dbt.clone();
        matches.retain(|position| relation_of(position).is_some_and(|r| r.may_equal(relation)));
        let spelled_alike = |position: &usize| {
            relation_of(position).is_some_and(|ours| ours.parts().ends_with(relation.parts()))
        };
        if matches.iter().any(spelled_alike) {
            matches.retain(spelled_alike);
        }
        // A seed or model may also be declared as a source: then both are the table.
        let is_one_table = matches.windows(2).all(|p| relation_of(&p[0]) == relation_of(&p[1]));
        let ours = matches.first().and_then(|first| self.products.get(first));
        let products = product.zip(ours).filter(|(theirs, ours)| *theirs != &***ours);
        if !matches.is_empty() && is_one_table && products.is_none() {
            return matches;
        }
        if matches.is_empty() {
            let overlapping = self.overlapping(relation);
            if !overlapping.is_empty() {
                return overlapping;
            }
        }

        let name = &self.assets[reader].name;
        let answer = if let Some((theirs, ours)) = products {
            let message = format!(
                "{name} reads {relation} in {theirs}, and dbt's table of that name is in {ours}."
            );
            let hint =
                "If one is a copy of the other, link them. Otherwise link it to its own table.";
            self.unresolved(reader, message, hint, &matches)
        } else if !matches.is_empty() {
            let message = format!("{name} reads {relation}, which fits more than one dbt table.");
            self.unresolved(reader, message, "Say which table it reads.", &matches)
        } else if !in_dbt.is_empty() {
            let message = format!(
                "{name} reads {relation}, but dbt builds {} in another schema or database.",
                relation.table()
            );
            let hint = "If they are the same table, link them. If the artifacts come from a \
                        development target, use production's.";
            self.unresolved(reader, message, hint, &in_dbt)
        } else {
            None
        };
        if let Some(table) = answer {
            return vec![table];
        }
        let id = format!("warehouse:table:{}", relation.to_string().to_lowercase());
        let mut table = Asset::new(id, AssetKind::Table, Tool::Warehouse, relation.table());
        table.relation = Some(relation.clone());
        vec![self.add(table)]
    }

    /// dbt's assets that the name covers in part, or that go by it too.
    fn overlapping(&self, relation: &Relation) -> Vec<usize> {
        let shards = self.assets.iter().zip(0..).take_while(|_| relation.table().ends_with('*'));
        let shards = shards
            .filter(|(it, _)| it.tool == Tool::Dbt)
            .filter_map(|(it, at)| Some((it.relation.as_ref()?, at)));
        let names = self.other_names.iter().map(|(name, at)| (name, *at)).chain(shards);
        let found = BTreeSet::from_iter(
            names.filter(|(name, _)| overlap(name, relation)).map(|(_, at)| at),
        );
        found.into_iter().collect()
    }

    fn publication(
        &mut self,
        reader: usize,
        origin: usize,
        names: &[String],
        is_a_report: bool,
    ) -> Vec<usize> {
        let tool = self.assets[reader].tool;
        let others = self.published.iter().filter(|(_, defined_in)| *defined_in != origin);
        let mut same_tool: Vec<usize> = others.map(|(position, _)| *position).collect();
        same_tool.retain(|&position| self.assets[position].tool == tool);
        same_tool
            .retain(|&position| (self.assets[position].kind == AssetKind::Report) == is_a_report);
        // Every workbook that uses a published source holds a stand-in with the same name.
        same_tool.retain(|&position| self.assets[position].refresh != Some(Refresh::Unknown));
        let wanted: Vec<_> = names.iter().map(|name| name.to_lowercase()).collect();
        let named = |names_of: fn(&Asset) -> Vec<&str>| -> Vec<usize> {
            let is_named = |position: &usize| {
                let ours = names_of(&self.assets[*position]);
                ours.iter().any(|name| wanted.contains(&name.to_lowercase()))
            };
            same_tool.iter().copied().filter(is_named).collect()
        };
        let mut matches = named(|asset| vec![&asset.name, last_segment(asset)]);
        if matches.is_empty() {
            // A renamed Power BI model keeps its folder, and its reports keep the old name.
            matches = named(|asset| Vec::from_iter(folder_stem(asset)));
        }
        if matches.len() == 1 {
            return matches;
        }
        let subject = format!(
            "{} reads the published {}",
            self.assets[reader].name,
            names.first().map_or("source", String::as_str)
        );
        let answer = if matches.is_empty() {
            let message = format!("{subject}, which none of the files defines.");
            let hint = "Download it into a BI folder of this workspace, or say what it reads.";
            self.unresolved(reader, message, hint, &[])
        } else {
            let paths = matches.iter().filter_map(|&found| self.assets[found].path.as_ref());
            let message = format!("{subject}, which {} each define.", words::list(paths));
            self.unresolved(reader, message, "Say which one it reads.", &matches)
        };
        // A table may be only one of those under the published source, which is still missing.
        Vec::from_iter(answer.filter(|it| self.assets[*it].relation.is_none()))
    }

    /// Reports the link, and gives the asset that a note says it leads to. That note clears the report.
    fn unresolved(
        &mut self,
        reader: usize,
        message: String,
        hint: &str,
        candidates: &[usize],
    ) -> Option<usize> {
        let answer = self.answers.get(&(self.assets[reader].id.clone(), message.clone()));
        let answer = answer.and_then(|id| self.positions.get(id)).copied();
        let mut problem =
            Problem::new(ProblemKind::UnresolvedLink, message, hint).about(&self.assets[reader]);
        problem.candidates = candidates.iter().map(|&c| self.assets[c].id.clone()).collect();
        if self.reported.insert(problem.clone()) {
            self.problems.push(problem);
        }
        answer
    }

    /// An exposure may list the columns that it reads. It counts as traced only if each of them is
    /// found, and each parent has one.
    fn trace_listed_columns(&mut self, position: usize) {
        let exposure = &self.assets[position];
        let Some(dbt) = exposure.dbt.as_ref().filter(|it| !it.read_columns.is_empty()) else {
            return;
        };
        let parents = Vec::from_iter(
            exposure.parents.iter().filter_map(|id| Some(&self.assets[*self.positions.get(id)?])),
        );
        let holders = |listed: &String| {
            let (model, name) = listed
                .rsplit_once('.')
                .map_or((None, &**listed), |(model, name)| (Some(model), name));
            let is_meant = |parent: &&&Asset| {
                let mut names = parent.dbt.iter().map(|dbt| &dbt.name).chain([&parent.name]);
                model.is_none_or(|model| names.any(|own| own.eq_ignore_ascii_case(model)))
            };
            Vec::from_iter(parents.iter().filter(is_meant).filter_map(|parent| {
                Some(ColumnRef {
                    asset: parent.id.clone(),
                    column: parent.column(name)?.name.clone(),
                })
            }))
        };
        let found = Vec::from_iter(dbt.read_columns.iter().map(holders));
        let is_whole = found.iter().all(|it| !it.is_empty())
            && exposure.parents.iter().all(|id| found.iter().flatten().any(|it| it.asset == *id));
        let exposure = &mut self.assets[position];
        found
            .into_iter()
            .flatten()
            .for_each(|input| push_new(&mut exposure.indirect_inputs, input));
        if is_whole && exposure.kind == AssetKind::Exposure {
            exposure.tracing = Tracing::Full;
        }
    }

    fn connect(&mut self, parent: usize, reader: usize, read: &Read) {
        let parent_id = self.assets[parent].id.clone();
        for used in &read.columns {
            let source = &mut self.assets[parent];
            if source.kind == AssetKind::Table && source.column(&used.from).is_none() {
                source.columns.push(Column::named(&used.from));
            }
            let column = source.column(&used.from).map_or(&used.from, |known| &known.name).clone();
            let input = ColumnRef { asset: parent_id.clone(), column };
            let asset = &mut self.assets[reader];
            let fed = asset.columns.iter_mut().find(|c| Some(&c.name) == used.to.as_ref());
            push_new(fed.map_or(&mut asset.indirect_inputs, |column| &mut column.inputs), input);
        }
        for name in &read.unused {
            let column = self.assets[parent].column(name).map_or(name, |known| &known.name).clone();
            self.assets[reader].unused_inputs.push(ColumnRef { asset: parent_id.clone(), column });
        }
        push_new(&mut self.assets[reader].parents, parent_id);
    }

    fn apply(&mut self, note: &Note) {
        let Some(&position) = self.positions.get(&note.asset) else {
            return self.orphaned(note, &note.asset);
        };
        match &note.body {
            NoteBody::Owner { name } => push_new(&mut self.assets[position].owners, name.clone()),
            NoteBody::Embedded => {
                push_new(&mut self.assets[position].tags, Asset::EMBEDDED.to_owned())
            }
            NoteBody::Link { name, url } => {
                let id = format!("note:dashboard:{url}");
                let mut link = Asset::new(id, AssetKind::Dashboard, Tool::Note, name);
                link.url = Some(url.clone());
                let link = self.add(link);
                push_new(&mut self.assets[link].parents, note.asset.clone());
            }
            NoteBody::Reads { parent, .. } if !self.positions.contains_key(parent) => {
                self.orphaned(note, parent);
            }
            NoteBody::Reads { parent, mends } => {
                let table = &self.assets[self.positions[parent]];
                let reader = &self.assets[position];
                let inputs =
                    reader.columns.iter().flat_map(|it| &it.inputs).chain(&reader.indirect_inputs);
                let are_carried_over = reader.parents.contains(parent)
                    && inputs
                        .filter(|it| it.asset == *parent)
                        .all(|it| table.column(&it.column).is_some());
                let asset = &mut self.assets[position];
                push_new(&mut asset.parents, parent.clone());
                if asset.tracing != Tracing::None && !are_carried_over {
                    asset.tracing = Tracing::Partial;
                }
                self.problems.retain(|problem| {
                    problem.asset.as_ref() != Some(&note.asset)
                        || Some(&problem.message) != mends.as_ref()
                });
            }
            _ => {}
        }
    }

    fn orphaned(&mut self, note: &Note, missing: &AssetId) {
        if !matches!(note.body, NoteBody::Text { .. }) {
            let problem = Problem::new(
                ProblemKind::UnresolvedLink,
                format!(
                    "The note \"{}\" is about {missing}, which is no longer in the graph.",
                    note.body.describe()
                ),
                format!(
                    "It counts again if the asset returns. Otherwise record it on the new asset, \
                     and run `countersign note remove {}`.",
                    note.id
                ),
            );
            self.problems.push(Problem { orphan: Some(note.id.clone()), ..problem });
        }
    }
}

/// BigQuery's `events_*` stands for every table whose name starts so.
pub(crate) fn overlap(one: &Relation, other: &Relation) -> bool {
    let covers = |pattern: &Relation, name: &Relation| {
        let place = name.parts().iter().take(name.parts().len().saturating_sub(1));
        let as_pattern = Relation::new(place.map(String::as_str).chain([pattern.table()]));
        pattern.table().strip_suffix('*').is_some_and(|start| name.table().starts_with(start))
            && pattern.may_equal(&as_pattern)
    };
    one.may_equal(other) || covers(one, other) || covers(other, one)
}

fn last_segment(asset: &Asset) -> &str {
    asset.id.as_str().rsplit([':', '/']).next().unwrap_or_default()
}

fn folder_stem(asset: &Asset) -> Option<&str> {
    let (stem, _) = last_segment(asset).rsplit_once('.')?;
    (asset.kind == AssetKind::SemanticModel).then_some(stem)
}

fn push_new<T: PartialEq>(items: &mut Vec<T>, item: T) {
    if !items.contains(&item) {
        items.push(item);
    }
}
