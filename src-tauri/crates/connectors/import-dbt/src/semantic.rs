//! The semantic layer's metrics as one aggregate over one table, where that means the same.

use std::{collections::HashMap, sync::LazyLock};

use countersign_graph::MetricSql;
use countersign_sql::{
    Dialect,
    template::{Kind, Template},
};
use regex::Regex;
use serde_json::Value;

use crate::manifest::Manifest;

const MAX_NODE_BYTES: usize = 1 << 20;
/// Derived metrics may name each other in a ring, or many times over.
const MAX_DEPTH: usize = 6;
const MAX_PIECES: usize = 200;
const KEYWORDS: &str =
    "case when then else end and or not is null as float double precision decimal numeric float64";

static REFERENCE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"^\s*(Dimension|Entity)\(\s*['"](\w+)['"]\s*\)\s*$"#).ok());

/// By the metric's id. One that needs a join, a window or an offset is left out.
pub(crate) fn metrics<'m>(manifest: &'m Manifest, dialect: Dialect) -> Vec<(&'m str, MetricSql)> {
    let section = |prefix: &str| -> Vec<(&str, Value)> {
        let nodes = manifest.nodes();
        let nodes =
            nodes.filter(|(id, body)| id.starts_with(prefix) && body.get().len() <= MAX_NODE_BYTES);
        nodes.filter_map(|(id, body)| Some((id, serde_json::from_str(body.get()).ok()?))).collect()
    };
    let (metrics, models) = (section("metric."), section("semantic_model."));
    let measures = models.iter().flat_map(|(_, model)| {
        list(&model["measures"]).filter_map(move |it| Some((it["name"].as_str()?, (model, it))))
    });
    let layer = Layer {
        metrics: by_name(&metrics),
        models: by_name(&models),
        measures: measures.collect(),
        dialect,
    };
    metrics.iter().filter_map(|(id, metric)| Some((*id, layer.sql(metric)?))).collect()
}

fn by_name<'l>(nodes: &'l [(&str, Value)]) -> HashMap<&'l str, &'l Value> {
    nodes.iter().filter_map(|(_, node)| Some((node["name"].as_str()?, node))).collect()
}

struct Layer<'l> {
    metrics: HashMap<&'l str, &'l Value>,
    models: HashMap<&'l str, &'l Value>,
    /// Each after its semantic model.
    measures: HashMap<&'l str, (&'l Value, &'l Value)>,
    dialect: Dialect,
}

enum Piece<'l> {
    Sql(String),
    Aggregate(Aggregate<'l>),
}

struct Aggregate<'l> {
    table: &'l str,
    time: String,
    is_weekly: bool,
    function: &'l str,
    argument: String,
    conditions: Vec<String>,
}

impl<'l> Layer<'l> {
    fn sql(&self, metric: &'l Value) -> Option<MetricSql> {
        let pieces = self.pieces(metric, &[], 0)?;
        let aggregates = Vec::from_iter(pieces.iter().filter_map(|piece| match piece {
            Piece::Aggregate(aggregate) => Some(aggregate),
            Piece::Sql(_) => None,
        }));
        let first = aggregates.first()?;
        if aggregates.iter().any(|it| (it.table, &it.time) != (first.table, &first.time)) {
            return None;
        }
        let mut shared = first.conditions.clone();
        shared.retain(|condition| aggregates.iter().all(|it| it.conditions.contains(condition)));
        let text = |piece: &Piece| match piece {
            Piece::Sql(sql) => Some(sql.clone()),
            Piece::Aggregate(aggregate) => self.call(aggregate, &shared),
        };
        Some(MetricSql {
            table: first.table.into(),
            value: pieces.iter().map(text).collect::<Option<_>>()?,
            time: first.time.clone(),
            filter: all_of(shared.iter()),
            is_weekly: first.is_weekly,
        })
    }

    fn call(&self, aggregate: &Aggregate, shared: &[String]) -> Option<String> {
        let own = all_of(aggregate.conditions.iter().filter(|it| !shared.contains(it)));
        let argument = match aggregate.function {
            "sum_boolean" => format!("case when {} then 1 else 0 end", aggregate.argument),
            _ => aggregate.argument.clone(),
        };
        let argument = match own {
            Some(condition) => format!("case when {condition} then {argument} end"),
            None => argument,
        };
        Some(match aggregate.function {
            "sum" | "sum_boolean" => format!("sum({argument})"),
            "count" | "min" | "max" => format!("{}({argument})", aggregate.function),
            "count_distinct" => format!("count(distinct {argument})"),
            "average" => format!("avg({argument})"),
            "median" => self.dialect.median(&argument),
            _ => return None,
        })
    }

    /// `filters` are those of the metrics that it is an input of.
    fn pieces(
        &self,
        metric: &'l Value,
        filters: &[&'l Value],
        depth: usize,
    ) -> Option<Vec<Piece<'l>>> {
        let (params, filters) = (&metric["type_params"], [filters, &[&metric["filter"]]].concat());
        let input = |input: &'l Value| {
            let is_offset =
                ["offset_window", "offset_to_grain"].iter().any(|it| !input[it].is_null());
            let metric = self.metrics.get(input["name"].as_str()?);
            let metric = metric.filter(|_| !is_offset && depth < MAX_DEPTH)?;
            let pieces =
                self.pieces(metric, &[&filters[..], &[&input["filter"]]].concat(), depth + 1)?;
            Some(if pieces.len() > 1 { within("(", pieces, ")") } else { pieces })
        };
        let pieces = match metric["type"].as_str()? {
            "simple" => {
                let pieces = vec![Piece::Aggregate(self.aggregate(metric, &filters)?)];
                let fills = [&params["measure"]["fill_nulls_with"], &params["fill_nulls_with"]];
                match fills.into_iter().find(|it| it.is_number() && depth > 0) {
                    Some(number) => within("coalesce(", pieces, &format!(", {number})")),
                    None => pieces,
                }
            }
            "ratio" => {
                let mut pieces = input(&params["numerator"])?;
                pieces.extend(within(" * 1e0 / nullif(", input(&params["denominator"])?, ", 0)"));
                pieces
            }
            "derived" => derived(params, &input)?,
            _ => return None,
        };
        Some(pieces).filter(|pieces| pieces.len() <= MAX_PIECES)
    }

    /// In newer manifests a simple metric may hold its aggregate itself, in place of a measure.
    fn aggregate(&self, metric: &'l Value, filters: &[&'l Value]) -> Option<Aggregate<'l>> {
        let params = &metric["type_params"];
        let own = &params["metric_aggregation_params"];
        let (model, measure, argument) = match params["measure"]["name"].as_str() {
            Some(name) => {
                let (model, measure) = *self.measures.get(name)?;
                (model, measure, expression(measure)?)
            }
            None => {
                let named = [&own["expr"], &params["expr"], &metric["name"]].into_iter();
                let model = *self.models.get(own["semantic_model"].as_str()?)?;
                (model, own, named.filter_map(sql_in).next()?)
            }
        };
        let times = [&measure["agg_time_dimension"], &model["defaults"]["agg_time_dimension"]];
        let time = named(&model["dimensions"], times.into_iter().find_map(Value::as_str)?)?;
        let grain = time["type_params"]["time_granularity"].as_str().unwrap_or("day");
        if ["month", "quarter", "year"].contains(&grain)
            || !measure["non_additive_dimension"].is_null()
        {
            return None;
        }
        let filters = filters.iter().copied().chain([&params["measure"]["filter"]]);
        // In older manifests a filter is one template, and no list of them.
        let templates = filters.filter(|it| !it.is_null()).flat_map(|it| {
            it["where_filters"].as_array().map_or(std::slice::from_ref(it), Vec::as_slice)
        });
        let conditions = templates.map(|it| condition(it["where_sql_template"].as_str()?, model));
        Some(Aggregate {
            table: list(&model["depends_on"]["nodes"]).next()?.as_str()?,
            time: expression(time)?,
            is_weekly: grain == "week",
            function: measure["agg"].as_str()?,
            conditions: conditions.collect::<Option<_>>()?,
            argument,
        })
    }
}

fn derived<'l>(
    params: &'l Value,
    input: &dyn Fn(&'l Value) -> Option<Vec<Piece<'l>>>,
) -> Option<Vec<Piece<'l>>> {
    let text = sql_in(&params["expr"])?;
    let (code, mut pieces, mut done) = (Template::new(&text), Vec::new(), 0);
    for (at, token) in code.tokens.iter().enumerate() {
        let Some(name) = token.name().filter(|_| !code.is(at + 1, "(")) else { continue };
        let is_called_so = |it: &&Value| {
            it["alias"]
                .as_str()
                .or(it["name"].as_str())
                .is_some_and(|it| it.eq_ignore_ascii_case(name))
        };
        match list(&params["metrics"]).find(is_called_so) {
            None if token.is(KEYWORDS) => {}
            named => {
                let value = input(named?).filter(|_| pieces.len() <= MAX_PIECES)?;
                pieces.push(Piece::Sql(text[done..token.start].to_owned()));
                // One empty day must not fail the query for all the others.
                pieces.extend(if code.follows(at, "/") {
                    within("nullif(", value, ", 0)")
                } else {
                    value
                });
                done = token.end();
            }
        }
    }
    pieces.push(Piece::Sql(text[done..].to_owned()));
    Some(pieces)
}

/// `None` if it names anything that is not in the model's own table. A time is cut to a grain first.
fn condition(template: &str, model: &Value) -> Option<String> {
    let is_own = |entity: &str| {
        model["primary_entity"] == entity
            || named(&model["entities"], entity).is_some_and(|it| it["type"] != "foreign")
    };
    let (mut sql, mut done) = (String::new(), 0);
    for token in Template::new(template).tokens {
        let Some(call) = token.jinja() else { continue };
        let (_, [function, name]) = REFERENCE.as_ref()?.captures(call)?.extract();
        let element = match (function, name.split_once("__")) {
            ("Entity", None) => named(&model["entities"], name)?,
            ("Dimension", Some((entity, name))) if is_own(entity) => {
                named(&model["dimensions"], name).filter(|it| it["type"] != "time")?
            }
            _ => return None,
        };
        let value = expression(element)?;
        let is_one_word = Template::new(&value).tokens.len() == 1;
        sql += &template[done..token.start];
        sql += &if is_one_word { value } else { format!("({value})") };
        done = token.end();
    }
    one_line(&(sql + &template[done..]))
}

fn expression(element: &Value) -> Option<String> {
    sql_in(if element["expr"].is_null() { &element["name"] } else { &element["expr"] })
}

fn sql_in(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => one_line(text),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Without comments, which would swallow what is put after them. `None` if Jinja is left.
fn one_line(sql: &str) -> Option<String> {
    let (mut line, mut end) = (String::new(), None);
    for token in Template::new(sql).tokens {
        if matches!(token.kind, Kind::Expression | Kind::Tag) || token.text.contains("{{") {
            return None;
        }
        line.extend(end.filter(|end| *end < token.start).map(|_| ' '));
        line += token.text;
        end = Some(token.end());
    }
    Some(line).filter(|line| !line.is_empty())
}

fn all_of<'c>(conditions: impl Iterator<Item = &'c String>) -> Option<String> {
    match &Vec::from_iter(conditions)[..] {
        [] => None,
        [only] => Some((*only).clone()),
        all => Some(Vec::from_iter(all.iter().map(|it| format!("({it})"))).join(" and ")),
    }
}

fn within<'l>(before: &str, mut pieces: Vec<Piece<'l>>, after: &str) -> Vec<Piece<'l>> {
    pieces.insert(0, Piece::Sql(before.to_owned()));
    pieces.push(Piece::Sql(after.to_owned()));
    pieces
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn named<'v>(elements: &'v Value, name: &str) -> Option<&'v Value> {
    list(elements).find(|it| it["name"] == name)
}
