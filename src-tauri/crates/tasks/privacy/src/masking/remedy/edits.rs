//! Masks a column in the dbt models, with the queries that prove its values are gone.

use countersign_base::{Code, Error, Result, words};
use countersign_graph::{Asset, AssetKind};
use countersign_repair::{OutputEdit, RehearsedCheck};
use countersign_warehouses::TypeClass;

use super::{Subject, shows_values};
use crate::masking::{
    Method,
    clues::{CLASSES, matching},
    flow::Carrier,
};

pub struct Edits<'g> {
    pub outputs: Vec<OutputEdit<'g>>,
    /// Each counts the values that still show in one column.
    pub proofs: Vec<RehearsedCheck>,
    pub steps: Vec<String>,
    pub cautions: Vec<String>,
}

impl<'g> Subject<'g> {
    /// Masks it in the first of the team's own models on each path.
    pub fn edits(&self) -> Result<Edits<'g>> {
        let (mut outputs, mut proofs, mut left) = (Vec::new(), Vec::new(), Vec::new());
        // For each carrier: `None` while it has raw values, or else whether it has them exactly as masked.
        let mut masked: Vec<Option<bool>> = Vec::new();
        for carrier in &self.flow.carriers {
            let fed: Option<Vec<bool>> = carrier.from.iter().map(|place| masked[*place]).collect();
            let is_text =
                carrier.shape(&self.shapes).map_or(self.is_text, |it| it.class == TypeClass::Text);
            let state = match fed.filter(|fed| !fed.is_empty()) {
                _ if carrier.asset.kind != AssetKind::Model => None,
                Some(fed) => Some(carrier.is_copy && !carrier.is_mixed && !fed.contains(&false)),
                None if is_editable(carrier.asset) => {
                    let (dialect, method) =
                        (self.dialect, if is_text { self.method } else { Method::Redact });
                    let rewrite =
                        Box::new(move |value: &str| method.apply(dialect, value, is_text));
                    outputs.push(OutputEdit {
                        model: carrier.asset,
                        column: carrier.column.clone(),
                        rewrite,
                    });
                    Some(true)
                }
                None => None,
            };
            masked.push(state);
            match state.and_then(|is_exact| self.proof(carrier, is_exact, is_text)) {
                Some(proof) => proofs.push(proof),
                None => {
                    left.extend(carrier.asset.relation.as_ref().map(|_| (carrier, state.is_some())))
                }
            }
        }
        if outputs.is_empty() {
            let message =
                format!("None of the project's SQL models is known to pass {} on.", self.name());
            return Err(Error::new(
                Code::NotFound,
                message,
                "Limit who may read its table, or use a policy.",
            ));
        }
        let becomes = match self.method {
            Method::Hash => "its SHA-256 hash, so equal values stay equal",
            Method::Redact if self.is_text => "***",
            Method::Redact => "null",
        };
        let step = |it: &OutputEdit| {
            format!("In {}, each value of {} becomes {becomes}.", it.model.name, it.column)
        };
        Ok(Edits {
            steps: outputs.iter().map(step).collect(),
            cautions: self.left_open(&left),
            outputs,
            proofs,
        })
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
