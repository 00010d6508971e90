//! One table, in sections.

use std::collections::{BTreeMap, BTreeSet};

use countersign_api::{AssetPage, AssetRef, IncidentSummary, InspectTable, TableReport, Trace};
use countersign_base::{Result, words};
use countersign_detect::{CheckKind, pass_rate};
use countersign_graph::Reach;
use jiff::Timestamp;

use super::{
    Context,
    lineage::{Neighbour, neighbour},
    quality::{Breakdown, age_in_hours, breakdown},
};
use crate::shapes::{Node, Severity, Tenant, Unknown, arguments, replies, since, word};

const MAX_LISTED: usize = 50;
const MAX_COLUMNS: usize = 500;

arguments! {
    pub struct Explain {
        /// An id, or any unambiguous name.
        #[serde(alias = "assetIdentifier")]
        asset_id: Option<String>,
        table_identifier: Option<String>,
        customer_id: Tenant,
        include_lineage: Option<bool>,
        include_quality: Option<bool>,
        include_cost: Option<bool>,
        include_incidents: Option<bool>,
        /// Leaves out the lists of columns and checks.
        #[serde(default)]
        slim_mode: bool,
    }
}

replies! {
    pub struct Explanation {
        found: bool,
        asset: Described,
        schema: Schema,
        lineage: Section<Near>,
        freshness: Section<Freshness>,
        documentation: Section<Docs>,
        trust_score: Section<Trust>,
        quality: Section<Quality>,
        cost: Section<Unknown>,
        incidents: Section<Incidents>,
        classified_tags: Vec<String>,
        metadata: Metadata,
    }

    #[serde(untagged, rename_all_fields = "camelCase")]
    enum Section<T> {
        Given { available: bool, data: T, duration_ms: Unknown, source: &'static str },
        Missing { available: bool, reason: &'static str },
    }

    struct Described {
        #[serde(flatten)]
        node: Node,
        customer_id: Tenant,
        database: Option<String>,
        schema: Option<String>,
        properties: Properties,
    }

    struct Properties {
        health: String,
        owners: Vec<String>,
        path: Option<String>,
        materialized: Option<String>,
        notes: Vec<String>,
    }

    struct Schema {
        columns: Vec<Column>,
        column_count: usize,
    }

    struct Column {
        name: String,
        #[serde(rename = "type")]
        data_type: Option<String>,
        description: String,
    }

    /// Two hops each way, and at most 50 assets.
    struct Near {
        upstream: Vec<Neighbour>,
        downstream: Vec<Neighbour>,
        /// The assets within those hops that are in another tool.
        cross_platform_edges: usize,
        platforms_queried: BTreeSet<String>,
    }

    /// As of the last check.
    struct Freshness {
        last_updated: i64,
        freshness_score: Option<f64>,
        sla_compliant: Option<bool>,
        age_hours: Option<f64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        alert: Option<String>,
    }

    struct Docs {
        description: String,
        columns: Vec<Column>,
        lineage_summary: String,
        quality_score: Option<u32>,
        confidence: Unknown,
    }

    struct Trust {
        overall: Option<u32>,
        quality: Option<u32>,
        freshness: Option<f64>,
        doc_coverage: Option<f64>,
        usage: Unknown,
        owner_responsiveness: Unknown,
        /// The weight of each part of `overall`.
        breakdown: BTreeMap<String, u32>,
    }

    struct Quality {
        overall_score: Option<u32>,
        dimension_scores: Breakdown,
        rule_results: Vec<RuleResult>,
    }

    struct RuleResult {
        id: String,
        passed: Option<bool>,
        details: String,
    }

    struct Incidents {
        active_incidents: Vec<IncidentLine>,
        recent_incidents: Vec<IncidentLine>,
        /// In minutes.
        mttr: Option<f64>,
    }

    struct IncidentLine {
        id: String,
        title: String,
        severity: Severity,
    }

    struct Metadata {
        generated_at: i64,
        total_duration_ms: i64,
        sections_requested: Vec<&'static str>,
        sections_available: Vec<&'static str>,
        sections_failed: Vec<&'static str>,
        platforms_queried: BTreeSet<String>,
        provenance: Vec<&'static str>,
    }
}

/// Notes which sections were asked for, and which of those could be filled.
#[derive(Default)]
struct Sections {
    available: Vec<&'static str>,
    failed: Vec<&'static str>,
}

impl Sections {
    fn add<T>(
        &mut self,
        name: &'static str,
        is_wanted: Option<bool>,
        data: Result<T, &'static str>,
    ) -> Section<T> {
        let data = if is_wanted == Some(false) { Err("It was not asked for.") } else { data };
        match data {
            Ok(data) => {
                self.available.push(name);
                Section::Given { available: true, data, duration_ms: (), source: "countersign" }
            }
            Err(reason) => {
                self.failed.extend((is_wanted != Some(false)).then_some(name));
                Section::Missing { available: false, reason }
            }
        }
    }
}

pub async fn explain_table(context: &Context<'_>, request: Explain) -> Result<Explanation> {
    let (client, job, start) = (context.client, context.job, Timestamp::now());
    let name = request.asset_id.or(request.table_identifier).unwrap_or_default();
    let page = client.asset(AssetRef { asset: name }, job).await?;
    let (asset, id) = (&page.asset, || page.asset.id.to_string());
    let two_hops = || Trace { asset: id(), column: None, depth: Some(2), limit: Some(MAX_LISTED) };
    let (above, below) =
        (client.lineage(two_hops(), job).await?, client.blast_radius(two_hops(), job).await?);
    let table = match asset.relation {
        Some(_) => {
            Some(client.inspect_table(InspectTable { asset: id(), afresh: false }, job).await?)
        }
        None => None,
    };
    let listed = if request.slim_mode { 0 } else { MAX_COLUMNS };
    let columns = asset.columns.iter().take(listed).map(|column| Column {
        name: column.name.clone(),
        data_type: column.data_type.clone(),
        description: column.description.clone(),
    });
    let docs = Docs {
        description: asset.description.clone(),
        columns: columns.clone().collect(),
        lineage_summary: format!(
            "It has {} upstream, and {} downstream.",
            words::count(page.upstream.reach, "asset"),
            page.downstream.reach
        ),
        quality_score: page.quality.value,
        confidence: (),
    };
    let results = page.checks.iter().take(listed).map(|it| RuleResult {
        id: it.id.clone(),
        passed: it.verdict(),
        details: it.summary.clone(),
    });
    let quality = Quality {
        overall_score: page.quality.value,
        dimension_scores: breakdown(&page.checks),
        rule_results: results.collect(),
    };
    let near = near(&page, &above, &below);
    let (platforms_queried, mut sections) = (near.platforms_queried.clone(), Sections::default());
    Ok(Explanation {
        found: true,
        asset: described(&page, request.customer_id),
        schema: Schema { columns: columns.collect(), column_count: asset.columns.len() },
        lineage: sections.add("lineage", request.include_lineage, Ok(near)),
        freshness: sections.add(
            "freshness",
            None,
            table.as_ref().and_then(freshness).ok_or("No check has found a time in it."),
        ),
        documentation: sections.add("documentation", None, Ok(docs)),
        trust_score: sections.add("trustScore", None, Ok(trust(&page))),
        quality: sections.add(
            "quality",
            request.include_quality,
            page.checked_at.map(|_| quality).ok_or("It has not been checked."),
        ),
        cost: sections.add(
            "cost",
            request.include_cost,
            Err("Countersign knows no prices. get_spend has its credits, bytes or run time."),
        ),
        incidents: sections.add(
            "incidents",
            request.include_incidents,
            Ok(incidents(&page.incidents)),
        ),
        classified_tags: asset.tags.clone(),
        metadata: Metadata {
            generated_at: start.as_millisecond(),
            total_duration_ms: since(start),
            sections_requested: [&sections.available[..], &sections.failed].concat(),
            sections_available: sections.available,
            sections_failed: sections.failed,
            provenance: vec!["countersign"],
            platforms_queried,
        },
    })
}

fn described(page: &AssetPage, customer_id: Tenant) -> Described {
    let (asset, relation) = (&page.asset, page.asset.relation.as_ref());
    Described {
        node: Node::from(&asset.summary()),
        database: relation.and_then(|it| it.database()).map(str::to_owned),
        schema: relation.and_then(|it| it.schema()).map(str::to_owned),
        properties: Properties {
            health: word(page.health),
            owners: asset.owners.clone(),
            path: asset.path.clone(),
            materialized: asset.dbt.as_ref().and_then(|dbt| dbt.materialized.clone()),
            notes: page
                .notes
                .iter()
                .rev()
                .take(MAX_LISTED)
                .map(|it| format!("{}: {}", it.author, it.body.describe()))
                .collect(),
        },
        customer_id,
    }
}

fn near(page: &AssetPage, above: &Reach, below: &Reach) -> Near {
    let tools = || above.assets.iter().chain(&below.assets).map(|hit| hit.asset.tool);
    Near {
        upstream: above.assets.iter().map(|hit| neighbour(hit, true)).collect(),
        downstream: below.assets.iter().map(|hit| neighbour(hit, false)).collect(),
        cross_platform_edges: tools().filter(|tool| *tool != page.asset.tool).count(),
        platforms_queried: tools().chain([page.asset.tool]).map(word).collect(),
    }
}

fn freshness(table: &TableReport) -> Option<Freshness> {
    let check = table.checks.iter().find(|check| check.kind == CheckKind::Freshness);
    Some(Freshness {
        last_updated: table.newest?.as_millisecond(),
        freshness_score: pass_rate(check.into_iter()),
        sla_compliant: check.and_then(countersign_detect::CheckResult::verdict),
        age_hours: age_in_hours(table, table.at),
        alert: check.filter(|check| check.failed()).map(|check| check.summary.clone()),
    })
}

fn trust(page: &AssetPage) -> Trust {
    let columns = &page.asset.columns;
    let described = columns.iter().filter(|column| !column.description.is_empty()).count();
    Trust {
        overall: page.trust.value,
        quality: page.quality.value,
        freshness: pass_rate(page.checks.iter().filter(|check| check.kind == CheckKind::Freshness)),
        doc_coverage: (!columns.is_empty())
            .then(|| 100.0 * described as f64 / columns.len() as f64),
        usage: (),
        owner_responsiveness: (),
        breakdown: page
            .trust
            .parts
            .iter()
            .map(|part| (part.label.clone(), part.possible))
            .collect(),
    }
}

fn incidents(all: &[IncidentSummary]) -> Incidents {
    let lines = |is_open: bool| {
        let those = all.iter().filter(|it| it.closed.is_none() == is_open).take(MAX_LISTED);
        those
            .map(|it| IncidentLine {
                id: it.id.clone(),
                title: it.title.clone(),
                severity: it.severity.into(),
            })
            .collect()
    };
    let mttr =
        super::history::mean_time_to_resolve(all).map(|milliseconds| milliseconds / 60_000.0);
    Incidents { active_incidents: lines(true), recent_incidents: lines(false), mttr }
}
