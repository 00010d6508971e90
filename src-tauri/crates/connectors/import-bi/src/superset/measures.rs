//! The metrics that a chart shows: its dataset's saved ones, and those made up in the chart.

use std::collections::HashMap;

use countersign_graph::{AssetId, Holds, Measure, Term};
use countersign_sql::template::{Kind, Template};
use serde_json::Value;

use super::documents::{Chart, Dataset};
use crate::measures::holds_no_secret;

const SETTINGS: [&str; 5] = ["metric", "metrics", "metrics_b", "metric_2", "secondary_metric"];
const AGGREGATES: &str = "sum count avg min max";
const KEYWORDS: &str = "distinct case when then else end and or not in is null like between true false as filter where";
const MAX_BYTES: usize = 4_096;
const MAX_MEASURES: usize = 50;

/// What a dataset offers its charts.
pub struct Offer {
    /// By name in lower case.
    columns: HashMap<String, String>,
    /// Each saved metric's SQL, by its name.
    metrics: HashMap<String, String>,
    time: String,
}

impl Offer {
    pub fn of(dataset: &Dataset) -> Self {
        let (columns, metrics) =
            (dataset.columns.iter().flatten(), dataset.metrics.iter().flatten());
        Self {
            columns: columns.map(|it| (it.name.to_lowercase(), it.name.clone())).collect(),
            metrics: metrics.map(|it| (it.name.clone(), it.expression.clone())).collect(),
            time: dataset.main_dttm_col.clone(),
        }
    }

    pub fn shown_by(&self, chart: &Chart, dataset: &AssetId) -> Vec<Measure> {
        let named = [chart.params["granularity_sqla"].as_str(), Some(&self.time)];
        let time = named.into_iter().flatten().find_map(|it| self.columns.get(&it.to_lowercase()));
        let settings = SETTINGS.iter().map(|setting| &chart.params[setting]);
        let metrics =
            settings.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
        let measure = |metric: &Value| {
            let (name, code) = self.code_of(metric)?;
            let value = self.terms(&code).filter(|terms| holds_no_secret(terms))?;
            Some(Measure { name, dataset: dataset.clone(), value, time: time.cloned() })
        };
        metrics.take(MAX_MEASURES).filter_map(measure).collect()
    }

    /// After its name.
    fn code_of(&self, metric: &Value) -> Option<(String, String)> {
        if let Some(name) = metric.as_str() {
            return Some((name.to_owned(), self.metrics.get(name)?.clone()));
        }
        let code = match metric["expressionType"].as_str()? {
            "SQL" => metric["sqlExpression"].as_str()?.to_owned(),
            _ => {
                let column =
                    metric["column"]["column_name"].as_str().filter(|it| !it.contains('"'))?;
                match metric["aggregate"].as_str()? {
                    "COUNT_DISTINCT" => format!("count(distinct \"{column}\")"),
                    function => format!("{function}(\"{column}\")"),
                }
            }
        };
        let label = metric["label"].as_str().filter(|label| !label.is_empty()).unwrap_or(&code);
        // Superset's own label for a sum would make names such as sum_sum_total.
        let name = label.strip_prefix("SUM(").filter(|rest| !rest.contains('(')).unwrap_or(label);
        Some((name.to_owned(), code))
    }

    /// It is the warehouse's own SQL already, so only its columns need finding.
    fn terms(&self, sql: &str) -> Option<Vec<Term>> {
        let code =
            Template::new(Some(sql).filter(|it| it.len() <= MAX_BYTES && !it.contains('{'))?);
        let (mut terms, mut end, mut has_aggregate) = (Vec::new(), None, false);
        for (at, token) in code.tokens.iter().enumerate() {
            terms.extend(end.filter(|end| *end < token.start).map(|_| Term::Sql(" ".to_owned())));
            end = Some(token.end());
            let is_call = code.is(at + 1, "(");
            has_aggregate |= is_call && token.is(AGGREGATES);
            let is_no_column = is_call || token.is(KEYWORDS) || code.follows(at, "as ::");
            terms.push(match token.name() {
                _ if token.is("over select . ;") => return None,
                Some(word) if is_no_column && token.kind == Kind::Word => {
                    Term::Sql(word.to_lowercase())
                }
                Some(name) => {
                    Term::Column(self.columns.get(&name.to_lowercase())?.clone(), Holds::Anything)
                }
                None => Term::Sql(token.text.to_owned()),
            });
        }
        has_aggregate.then_some(terms)
    }
}
