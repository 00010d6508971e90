//! Masks a column in the dbt models, with the queries that prove its values are gone.

use countersign_base::{Code, Error, Result, words};
use countersign_graph::{Asset, AssetKind, ColumnRef};
use countersign_repair::{EditedOutputs, OutputEdit, Purpose, RehearsedCheck, Requirements};
use countersign_warehouses::{TypeClass, Warehouse};

use super::{Subject, matching, shows_values, value_of};
use crate::masking::{Method, clues::CLASSES, flow::Carrier};

pub struct Edits<'g> {
    pub outputs: Vec<OutputEdit<'g>>,
    /// Each counts the values that still show in one column.
    pub proofs: Vec<(ColumnRef, RehearsedCheck)>,
    pub steps: Vec<String>,
    pub cautions: Vec<String>,
}

impl<'g> Subject<'g> {
    /// The columns that a mask would cover, and that show values today.
    pub async fn showing(&self, warehouse: &dyn Warehouse) -> Result<Vec<ColumnRef>> {
        let mut showing = Vec::new();
        for (column, proof) in self.proofs().into_iter().filter(|(it, _)| self.is_built(it)) {
            if warehouse.query(&proof.sql).await?.into_first().count(0) > 0 {
                showing.push(column);
            }
        }
        Ok(showing)
    }

    /// Whether each of those columns is there to be read, and shows no value.
    pub async fn is_seen_masked(&self, warehouse: &dyn Warehouse) -> Result<bool> {
        let proofs = self.proofs();
        let is_all_there = !proofs.is_empty() && proofs.iter().all(|(it, _)| self.is_built(it));
        Ok(is_all_there && self.showing(warehouse).await?.is_empty())
    }

    fn proofs(&self) -> Vec<(ColumnRef, RehearsedCheck)> {
        self.edits(|_, _| false).map(|it| it.proofs).unwrap_or_default()
    }

    fn is_built(&self, column: &ColumnRef) -> bool {
        self.shapes.get(&column.asset).is_some_and(|it| it.column(&column.column).is_some())
    }

    /// What any diff that masks it must prove.
    pub fn requirements(&self, purpose: Purpose) -> Result<Requirements> {
        let proofs = self.edits(|_, _| false)?.proofs.into_iter().map(|(_, proof)| proof).collect();
        Ok(Requirements {
            proofs,
            only_changes: Some(self.carriers()),
            ..Requirements::to(purpose)
        })
    }

    /// Masks it in the first of the team's own models on each path. One that `is_masked` needs no edit.
    pub fn edits(&self, is_masked: impl Fn(&Asset, &str) -> bool) -> Result<Edits<'g>> {
        let (mut outputs, mut proofs, mut left, mut steps) =
            (Vec::<OutputEdit>::new(), Vec::new(), Vec::new(), Vec::new());
        // For each carrier: `None` while it has raw values, or else whether it has them exactly as masked.
        let mut masked: Vec<Option<bool>> = Vec::new();
        // For each carrier that is a plain copy of an edited column, that edit.
        let mut copy_of: Vec<Option<usize>> = Vec::new();
        for carrier in &self.flow.carriers {
            let fed: Option<Vec<bool>> = carrier.from.iter().map(|place| masked[*place]).collect();
            let class = carrier.shape(&self.shapes).map(|it| it.class);
            let is_text = class.map_or(self.is_text, |it| it == TypeClass::Text);
            let mut edit = None;
            let state = match fed.filter(|fed| !fed.is_empty()) {
                _ if carrier.asset.kind != AssetKind::Model => None,
                Some(fed) => {
                    let is_exact = carrier.is_copy && !carrier.is_mixed && !fed.contains(&false);
                    edit = carrier.from.first().and_then(|it| copy_of[*it]).filter(|_| is_exact);
                    edit.into_iter().for_each(|it| {
                        outputs[it].copies.push((carrier.asset, carrier.column.clone()))
                    });
                    steps.extend((!carrier.is_copy).then(|| self.what_is_left_in(carrier)));
                    Some(is_exact)
                }
                None if is_masked(carrier.asset, &carrier.column) => Some(true),
                None if is_editable(carrier.asset) => {
                    let (dialect, method) =
                        (self.dialect, if is_text { self.method } else { Method::Redact });
                    let rewrite = Box::new(move |value: &str| match class {
                        // JSON cannot be compared with itself.
                        Some(TypeClass::Other) => format!("case when false then {value} end"),
                        _ => method.apply(dialect, value, is_text),
                    });
                    steps.push(self.what_becomes_of(carrier, method, is_text));
                    edit = Some(outputs.len());
                    outputs.push(OutputEdit {
                        model: carrier.asset,
                        column: carrier.column.clone(),
                        rewrite,
                        copies: Vec::new(),
                    });
                    Some(true)
                }
                None => None,
            };
            masked.push(state);
            copy_of.push(edit);
            match state.and_then(|is_exact| self.proof(carrier, is_exact, is_text)) {
                Some(proof) => proofs.push((carrier.place(), proof)),
                None => {
                    left.extend(carrier.asset.relation.as_ref().map(|_| (carrier, state.is_some())))
                }
            }
        }
        if masked.iter().all(Option::is_none) {
            let message =
                format!("None of the project's SQL models is known to pass {} on.", self.name());
            return Err(Error::new(
                Code::NotFound,
                message,
                "Limit who may read its table, or use a policy.",
            ));
        }
        Ok(Edits { cautions: self.left_open(&left), steps, outputs, proofs })
    }

    /// `steps`, as they are once some columns are made from parts that were worked out ahead of the mask.
    pub fn restated(&self, mut steps: Vec<String>, edited: &EditedOutputs) -> Vec<String> {
        for carrier in &self.flow.carriers {
            let file =
                edited.changes.iter().find(|it| carrier.asset.path.as_ref() == Some(&it.path));
            let value = file.and_then(|it| value_of(it.after.as_ref()?, &carrier.column));
            let parts =
                edited.parts.iter().filter(|part| value.iter().any(|it| it.contains(*part)));
            let (parts, stated) = (words::list(parts), self.what_is_left_in(carrier));
            for step in steps.iter_mut().filter(|it| !parts.is_empty() && **it == stated) {
                *step = format!("{} is then made from {parts}.", carrier.name());
            }
        }
        steps.extend(edited.steps.iter().cloned());
        steps
    }

    fn what_becomes_of(&self, carrier: &Carrier, method: Method, is_text: bool) -> String {
        let becomes = match method {
            Method::Hash => "its SHA-256 hash, so equal values stay equal",
            Method::Redact if is_text => "***",
            Method::Redact => "null",
        };
        let lost = self
            .other_inputs(carrier)
            .map(|it| format!(" What it holds of {it} is hidden with it."))
            .unwrap_or_default();
        format!(
            "In {}, each value of {} becomes {becomes}.{lost}",
            carrier.asset.name, carrier.column
        )
    }

    /// For a column that is worked out from the masked values.
    fn what_is_left_in(&self, carrier: &Carrier) -> String {
        let mask = match self.method {
            Method::Hash => "the hash",
            Method::Redact if self.is_text => "***",
            Method::Redact => "null",
        };
        let kept = self
            .other_inputs(carrier)
            .map(|it| format!(", and still from {it} as before"))
            .unwrap_or_default();
        format!("{} is then made from {mask} in place of {}{kept}.", carrier.name(), self.column())
    }

    fn other_inputs(&self, carrier: &Carrier) -> Option<String> {
        let inputs = carrier.asset.column(&carrier.column).into_iter().flat_map(|it| &it.inputs);
        Some(words::list(inputs.filter(|it| self.flow.place_of(it).is_none()).map(|it| &it.column)))
            .filter(|it| !it.is_empty())
    }

    fn proof(&self, carrier: &Carrier, is_exact: bool, is_text: bool) -> Option<RehearsedCheck> {
        let (dialect, table) = (self.dialect, carrier.asset.relation.as_ref()?);
        let condition = match is_exact {
            true => shows_values(dialect, &carrier.column, is_text, self.method),
            false if is_text && !carrier.is_mixed => {
                let text = dialect.text(&dialect.quote_ident(&carrier.column));
                let patterns = CLASSES.iter().filter_map(|class| class.pattern);
                Vec::from_iter(patterns.map(|pattern| matching(dialect, &text, pattern)))
                    .join(" or ")
            }
            false => return None,
        };
        let sql = format!("select count(*) from {} where {condition}", dialect.relation(table));
        Some(RehearsedCheck::of(
            carrier.asset,
            format!("Values that show in {}", carrier.name()),
            sql,
        ))
    }

    /// `left` are the carriers without a proof, each with whether masked values feed it.
    fn left_open(&self, left: &[(&Carrier, bool)]) -> Vec<String> {
        let names =
            |is_fed| words::list(left.iter().filter(|it| it.1 == is_fed).map(|it| it.0.name()));
        let raw = left.iter().filter(|(_, is_fed)| !is_fed);
        let readers =
            raw.flat_map(|(it, _)| self.graph.children(&it.asset.id)).filter(|it| it.is_consumer());
        let said = [
            (names(false), "The values stay in", "so limit who may read there"),
            (
                words::list(readers.map(|it| &it.name)),
                "No model stands before",
                "which can go on showing them",
            ),
            (
                names(true),
                "No query can prove the result in",
                "which other columns feed too, or which is no text",
            ),
        ];
        let said = said.into_iter().filter(|(names, ..)| !names.is_empty());
        let mut cautions: Vec<_> =
            said.map(|(names, before, after)| format!("{before} {names}, {after}.")).collect();
        cautions.extend(self.flow.caveats());
        cautions.extend(self.weakness());
        cautions
    }
}

fn is_editable(model: &Asset) -> bool {
    let is_python = model.path.as_ref().is_some_and(|path| path.ends_with(".py"));
    !is_python && model.dbt.as_ref().is_some_and(|dbt| dbt.in_root_project)
}
