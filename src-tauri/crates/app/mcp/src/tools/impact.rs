//! The blast radius of a table, a column or a diff.

use std::collections::{BTreeMap, HashSet};

use countersign_api::{AssetRef, Trace, UnifiedDiff};
use countersign_base::{Code, Error, Result, words};
use countersign_graph::{AssetId, AssetKind, Hit, Reason};
use countersign_repair::patch::GuessedKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Context;
use crate::shapes::{AssetType, Node, Page, Paging, Unknown, arguments, replies, word};

const MAX_CHANGES: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ChangeType {
    ColumnDrop,
    ColumnRename,
    ColumnTypeChange,
    TableDrop,
    ModelRefactor,
    PrDiff,
}

/// The graph's own scale, as clients spell it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Impact {
    Low,
    Medium,
    High,
    Critical,
}

impl From<countersign_graph::Impact> for Impact {
    fn from(impact: countersign_graph::Impact) -> Self {
        use countersign_graph::Impact::*;
        match impact {
            Low => Self::Low,
            Medium => Self::Medium,
            High => Self::High,
            Critical => Self::Critical,
        }
    }
}

arguments! {
    pub struct Analyse {
        /// An id, or any unambiguous name. A diff needs none.
        #[serde(alias = "assetIdentifier", alias = "tableIdentifier", alias = "datasetId")]
        asset_id: Option<String>,
        /// There is no limit by default.
        max_depth: Option<usize>,
        change_type: Option<ChangeType>,
        column_name: Option<String>,
        pr_diff: Option<String>,
        #[serde(flatten)]
        paging: Paging,
    }
}

replies! {
    #[serde(untagged)]
    pub enum Analysis {
        OfAnAsset(Box<Radius>),
        OfADiff(DiffRadius),
    }

    pub struct Radius {
        asset_id: String,
        asset_name: String,
        /// Null when nothing was reached, and the answer may be narrower than the truth.
        severity: Option<Impact>,
        downstream_count: usize,
        affected_by_depth: Vec<Ring>,
        affected_consumers: Vec<Node>,
        /// Reports and exposures count too.
        dashboards_affected: usize,
        models_affected: usize,
        pipelines_affected: Unknown,
        estimated_users_affected: Unknown,
        recommendation: String,
        /// `maxDepth` ended the walk before the graph did.
        truncated: bool,
        caveats: Vec<String>,
        #[serde(flatten)]
        page: Page,
        #[serde(flatten)]
        column: Option<ColumnRadius>,
        #[serde(skip)]
        reached: Vec<AssetId>,
    }

    struct Ring {
        depth: usize,
        count: usize,
        assets: Vec<String>,
    }

    struct ColumnRadius {
        column_name: Option<String>,
        change_type: Option<ChangeType>,
        column_downstream_count: usize,
        affected_columns: Vec<AffectedColumn>,
        stakeholders: Vec<Stakeholder>,
        cross_platform_impact: Vec<PlatformCount>,
        /// Somewhere the column could not be followed, so whole tables count.
        degraded_to_table_level: bool,
    }

    struct AffectedColumn {
        table: String,
        column: String,
        confidence: Unknown,
    }

    struct Stakeholder {
        asset_id: String,
        asset_name: String,
        #[serde(rename = "type")]
        kind: AssetType,
        owner: Option<String>,
        platform: String,
    }

    struct PlatformCount {
        platform: String,
        asset_count: usize,
    }

    pub struct DiffRadius {
        changes: Vec<Change>,
        impacts: Vec<Radius>,
        /// Null when it would be LOW, and part of the diff could not be judged.
        aggregate_severity: Option<Impact>,
        total_downstream: usize,
        summary: String,
        /// They are no known model's, such as YAML and new models.
        unjudged_files: Vec<String>,
    }

    struct Change {
        asset_id: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        column_name: Option<String>,
        change_type: ChangeType,
    }
}

pub async fn blast_radius_analysis(context: &Context<'_>, request: Analyse) -> Result<Analysis> {
    match (&request.pr_diff, &request.asset_id) {
        (Some(diff), asset)
            if asset.is_none() || request.change_type == Some(ChangeType::PrDiff) =>
        {
            of_diff(context, diff, &request).await.map(Analysis::OfADiff)
        }
        (_, Some(asset)) => {
            let is_of_the_table = matches!(
                request.change_type,
                Some(ChangeType::TableDrop | ChangeType::ModelRefactor)
            );
            let column = request.column_name.clone().filter(|_| !is_of_the_table);
            let mut radius =
                radius(context, asset, column.clone(), request.change_type, &request).await?;
            radius.column = radius.column.filter(|_| column.is_some());
            Ok(Analysis::OfAnAsset(Box::new(radius)))
        }
        _ => Err(Error::new(
            Code::BadInput,
            "There is nothing to analyse.",
            "Give assetId, or prDiff.",
        )),
    }
}

async fn of_diff(context: &Context<'_>, diff: &str, request: &Analyse) -> Result<DiffRadius> {
    let reading =
        context.client.read_diff(UnifiedDiff { diff: diff.to_owned() }, context.job).await?;
    if reading.changes.len() > MAX_CHANGES {
        let message = format!("The diff makes more than {MAX_CHANGES} changes.");
        return Err(Error::new(
            Code::TooLarge,
            message,
            "Send it in parts, or run `countersign review --base`.",
        ));
    }
    let (mut changes, mut impacts) = (Vec::new(), Vec::new());
    for change in reading.changes {
        let change_type = match change.kind {
            GuessedKind::ColumnDrop => ChangeType::ColumnDrop,
            GuessedKind::ColumnRename => ChangeType::ColumnRename,
            GuessedKind::TableDrop => ChangeType::TableDrop,
            GuessedKind::ModelRefactor => ChangeType::ModelRefactor,
        };
        impacts.push(
            radius(
                context,
                change.asset.as_str(),
                change.column.clone(),
                Some(change_type),
                request,
            )
            .await?,
        );
        changes.push(Change {
            asset_id: change.asset.to_string(),
            column_name: change.column,
            change_type,
        });
    }
    let total_downstream = impacts.iter().flat_map(|it| &it.reached).collect::<HashSet<_>>().len();
    let is_whole =
        reading.unknown_files.is_empty() && impacts.iter().all(|it| it.severity.is_some());
    let mut summary = format!(
        "{} in the diff, with {} downstream.",
        words::count(changes.len(), "change"),
        words::count(total_downstream, "asset")
    );
    if !reading.unknown_files.is_empty() {
        summary += " Some files can be judged only by compiling: run `countersign review --base`.";
    }
    Ok(DiffRadius {
        aggregate_severity: impacts
            .iter()
            .filter_map(|it| it.severity)
            .max()
            .filter(|worst| is_whole || *worst > Impact::Low),
        unjudged_files: reading.unknown_files,
        changes,
        impacts,
        total_downstream,
        summary,
    })
}

async fn radius(
    context: &Context<'_>,
    asset: &str,
    column: Option<String>,
    change_type: Option<ChangeType>,
    request: &Analyse,
) -> Result<Radius> {
    let (client, job) = (context.client, context.job);
    let asset = client.asset(AssetRef { asset: asset.to_owned() }, job).await?.asset;
    let trace =
        |depth, limit| Trace { asset: asset.id.to_string(), column: column.clone(), depth, limit };
    let reach = client.blast_radius(trace(request.max_depth, None), job).await?;
    let truncated = request.max_depth.is_some()
        && client.blast_radius(trace(None, Some(0)), job).await?.total > reach.total;
    let is_shown = |hit: &&Hit| AssetType::from(hit.asset.kind) == AssetType::Dashboard;
    // Those that people look at come first, so that no page hides them.
    let mut hits: Vec<_> = reach.assets.iter().collect();
    hits.sort_by_key(|hit| !is_shown(hit));
    let (shown, page) = request.paging.page(hits);
    let (mut rings, mut platforms) = (BTreeMap::new(), BTreeMap::<_, usize>::new());
    for hit in &reach.assets {
        rings
            .entry(hit.depth)
            .or_insert(Ring { depth: hit.depth, count: 0, assets: Vec::new() })
            .count += 1;
        *platforms.entry(word(hit.asset.tool)).or_default() += 1;
    }
    for hit in &shown {
        rings.entry(hit.depth).and_modify(|ring| ring.assets.push(hit.asset.name.clone()));
    }
    let columns = shown.iter().flat_map(|hit| {
        hit.columns.iter().map(|column| AffectedColumn {
            table: hit.asset.name.clone(),
            column: column.clone(),
            confidence: (),
        })
    });
    let stakeholders = shown
        .iter()
        .filter(|hit| is_shown(hit) || !hit.asset.owners.is_empty())
        .map(|Hit { asset, .. }| Stakeholder {
            asset_id: asset.id.to_string(),
            asset_name: asset.name.clone(),
            kind: asset.kind.into(),
            owner: Some(asset.owners.join(", ")).filter(|owners| !owners.is_empty()),
            platform: word(asset.tool),
        });
    let recommendation = match (reach.total, words::list(&reach.owners).as_str()) {
        (0, _) if reach.caveats.is_empty() => "Nothing that is known reads it.".to_owned(),
        (0, _) => "Nothing was reached, but not all could be told. Read the caveats.".to_owned(),
        (_, "") => "Hand the change in with propose_change, so that it is rehearsed.".to_owned(),
        (_, owners) => format!("Tell {owners}, and hand the change in with propose_change."),
    };
    Ok(Radius {
        asset_id: asset.id.to_string(),
        asset_name: asset.name.clone(),
        downstream_count: reach.total,
        affected_by_depth: rings.into_values().collect(),
        affected_consumers: shown.iter().map(|hit| Node::from(&hit.asset)).collect(),
        dashboards_affected: reach.dashboards(),
        severity: reach.impact().map(Impact::from),
        models_affected: reach.count(&[AssetKind::Model, AssetKind::Snapshot]),
        pipelines_affected: (),
        estimated_users_affected: (),
        column: Some(ColumnRadius {
            column_name: column.clone(),
            column_downstream_count: reach.assets.iter().map(|hit| hit.columns.len()).sum(),
            affected_columns: columns.collect(),
            stakeholders: stakeholders.collect(),
            cross_platform_impact: platforms
                .into_iter()
                .map(|(platform, asset_count)| PlatformCount { platform, asset_count })
                .collect(),
            degraded_to_table_level: column.is_none()
                || reach.assets.iter().any(|hit| hit.reason == Reason::Untraced),
            change_type,
        }),
        reached: reach.assets.iter().map(|hit| hit.asset.id.clone()).collect(),
        caveats: reach.caveats,
        recommendation,
        truncated,
        page,
    })
}
