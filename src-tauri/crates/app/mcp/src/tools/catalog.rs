//! Finding assets, noting things on them, and the health of all that feeds one.

use countersign_api::{AddNote, AssetRef, Foundation, Health};
use countersign_base::Result;
use countersign_graph::NoteBody;

use super::Context;
use crate::shapes::{Node, Page, Paging, arguments, replies, word};

arguments! {
    pub struct Search {
        /// Empty lists dashboards first.
        #[serde(default)]
        query: String,
        #[serde(flatten)]
        paging: Paging,
    }

    pub struct AssetName {
        /// An id, or any unambiguous name.
        asset_id: String,
        #[serde(flatten)]
        paging: Paging,
    }

    pub struct NewNote {
        asset_id: String,
        text: String,
    }
}

replies! {
    pub struct Found {
        assets: Vec<Hit>,
        #[serde(flatten)]
        page: Page,
    }

    struct Hit {
        #[serde(flatten)]
        node: Node,
        /// Its name in the warehouse.
        relation: Option<String>,
        owners: Vec<String>,
        /// Set when a column matched, and not the asset.
        column: Option<String>,
        excerpt: String,
    }

    pub struct DashboardHealth {
        asset: Node,
        healthy: Option<bool>,
        /// healthy, failing, at_risk, unknown or unwatched.
        health: String,
        /// When the last check ran, in milliseconds.
        checked_at: Option<i64>,
        open_incidents: Vec<String>,
        assets_under_it: usize,
        /// Those that are not known to be healthy, the worst first.
        problems: Vec<Problem>,
        #[serde(flatten)]
        page: Page,
    }

    struct Problem {
        #[serde(flatten)]
        node: Node,
        health: String,
        findings: Vec<String>,
    }

    pub struct RecordedNote {
        note_id: String,
        asset_id: String,
        author: String,
    }
}

pub async fn search_assets(
    context: &Context<'_>,
    Search { query, paging }: Search,
) -> Result<Found> {
    let found = context
        .client
        .search(countersign_api::Search { query, limit: paging.end() }, context.job)
        .await?;
    let (hits, page) = paging.cut(found.hits, found.total);
    let assets = hits.into_iter().map(|hit| Hit {
        node: Node::from(&hit.asset),
        relation: hit.asset.relation,
        owners: hit.asset.owners,
        column: hit.column,
        excerpt: hit.excerpt,
    });
    Ok(Found { assets: assets.collect(), page })
}

pub async fn check_dashboard_health(
    context: &Context<'_>,
    name: AssetName,
) -> Result<DashboardHealth> {
    let mut found =
        context.client.foundations(AssetRef { asset: name.asset_id }, context.job).await?;
    let assets_under_it = found.parts.len() - 1;
    found.parts.retain(|part| part.health != Health::Healthy);
    let healthy = match found.health {
        Health::Failing | Health::AtRisk => Some(false),
        Health::Healthy if found.parts.is_empty() && found.incidents.is_empty() => Some(true),
        _ => None,
    };
    let (parts, page) = name.paging.page(found.parts);
    let problem = |it: Foundation| Problem {
        node: Node::from(&it.asset),
        health: word(it.health),
        findings: it.findings,
    };
    Ok(DashboardHealth {
        asset: Node::from(&found.asset),
        health: word(found.health),
        checked_at: found.checked_at.map(|at| at.as_millisecond()),
        open_incidents: found.incidents.into_iter().map(|incident| incident.id).collect(),
        problems: parts.into_iter().map(problem).collect(),
        healthy,
        assets_under_it,
        page,
    })
}

/// Only text, since the other kinds of note change owners and lineage.
pub async fn record_note(
    context: &Context<'_>,
    NewNote { asset_id, text }: NewNote,
) -> Result<RecordedNote> {
    let note = context
        .client
        .add_note(
            AddNote { asset: asset_id, body: NoteBody::Text { text }, signer: None },
            context.job,
        )
        .await?;
    Ok(RecordedNote { note_id: note.id, asset_id: note.asset.to_string(), author: note.author })
}
