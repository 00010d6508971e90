//! Grants, and the masking of sensitive columns.

use countersign_api::{FindingView, GrantView, Nothing, ProposeMasking, RequestAccess};
use countersign_base::Result;
use countersign_privacy::masking::{Exposed, Means, Method};
use jiff::SignedDuration;

pub(super) use super::proposals::ProposalView;
use super::{
    Context,
    proposals::{Heading, heading, view},
};
use crate::shapes::{Node, Page, Paging, arguments, is_or_any, replies, word};

arguments! {
    pub struct GrantFilter {
        role: Option<String>,
        #[serde(flatten)]
        paging: Paging,
    }

    pub struct AccessRequest {
        /// Tables, or dashboards for all that they read.
        asset_ids: Vec<String>,
        /// On BigQuery, a principal such as group:analysts@example.com.
        role: String,
        /// For the owner who signs.
        reason: String,
        /// How long it lasts, up to 366.
        days: u16,
    }

    pub struct FindingFilter {
        #[serde(flatten)]
        paging: Paging,
    }

    pub struct ColumnToMask {
        asset_id: String,
        column: String,
        /// The default is to hash only what is joined on.
        method: Option<Way>,
        /// A Snowflake policy in place of a dbt diff.
        #[serde(default)]
        as_policy: bool,
        /// The roles that go on seeing the values under a policy.
        #[serde(default)]
        exempt_roles: Vec<String>,
    }

    enum Way {
        Redact,
        Hash,
    }
}

replies! {
    pub struct Grants {
        grants: Vec<Grant>,
        #[serde(flatten)]
        page: Page,
    }

    struct Grant {
        /// requested, signed, active, lost, outlived, revoked, lapsed or unknown.
        state: String,
        detail: String,
        role: String,
        tables: Vec<String>,
        reason: String,
        expires_at: i64,
        proposal: Heading,
        revoke: Option<Heading>,
    }

    pub struct SensitiveColumns {
        columns: Vec<SensitiveColumn>,
        /// What could not be scanned.
        unknown: Vec<String>,
        #[serde(flatten)]
        page: Page,
    }

    struct SensitiveColumn {
        asset_id: String,
        column: String,
        holds: String,
        clues: Vec<String>,
        is_masked: bool,
        is_dismissed: bool,
        reaches: Vec<String>,
        dashboards: Vec<Dashboard>,
        caveats: Vec<String>,
        proposal: Option<Heading>,
    }

    struct Dashboard {
        #[serde(flatten)]
        asset: Node,
        is_embedded: bool,
        /// False when it only may show the values.
        is_traced: bool,
    }
}

pub async fn list_access_grants(context: &Context<'_>, filter: GrantFilter) -> Result<Grants> {
    let mut all = context.client.access(Nothing {}, context.job).await?.grants;
    all.retain(|it| is_or_any(&filter.role, &it.grant.role));
    let grant = |GrantView { state, detail, grant, proposal, revoke, .. }| Grant {
        state: word(state),
        detail,
        tables: grant.tables.iter().map(ToString::to_string).collect(),
        role: grant.role,
        reason: grant.reason,
        expires_at: grant.until.as_millisecond(),
        proposal: heading(proposal),
        revoke: revoke.map(heading),
    };
    let (grants, page) = filter.paging.page(all.into_iter().map(grant).collect());
    Ok(Grants { grants, page })
}

pub async fn request_access(context: &Context<'_>, request: AccessRequest) -> Result<ProposalView> {
    let AccessRequest { asset_ids: assets, role, reason, days } = request;
    let now = context.client.status(Nothing {}, context.job).await?.now;
    let until = now.checked_add(SignedDuration::from_hours(24 * i64::from(days))).unwrap_or(now);
    let filed = context
        .client
        .request_access(RequestAccess { assets, role, reason, until }, context.job)
        .await?;
    view(context, filed.id).await
}

pub async fn find_sensitive_columns(
    context: &Context<'_>,
    filter: FindingFilter,
) -> Result<SensitiveColumns> {
    // A later page belongs to the scan that the first page made.
    let scan = match filter.paging.offset {
        Some(1..) => context.client.masking(Nothing {}, context.job).await?,
        _ => context.client.scan_sensitive(Nothing {}, context.job).await?,
    };
    let dashboard = |it: &Exposed| Dashboard {
        asset: (&it.asset).into(),
        is_embedded: it.is_embedded,
        is_traced: it.is_traced,
    };
    let column = |FindingView { finding, dismissed, proposal }| SensitiveColumn {
        is_dismissed: dismissed.is_some(),
        asset_id: finding.asset.id.to_string(),
        dashboards: finding.dashboards.iter().map(dashboard).collect(),
        column: finding.column,
        holds: finding.holds,
        clues: finding.clues,
        is_masked: finding.is_masked,
        reaches: finding.reaches,
        caveats: finding.caveats,
        proposal: proposal.map(heading),
    };
    let (columns, page) = filter.paging.page(scan.findings.into_iter().map(column).collect());
    Ok(SensitiveColumns { columns, unknown: scan.unknown, page })
}

pub async fn propose_masking(context: &Context<'_>, wanted: ColumnToMask) -> Result<ProposalView> {
    let request = ProposeMasking {
        asset: wanted.asset_id,
        column: wanted.column,
        method: wanted.method.map(|way| match way {
            Way::Redact => Method::Redact,
            Way::Hash => Method::Hash,
        }),
        means: wanted.as_policy.then_some(Means::Policy),
        exempt: wanted.exempt_roles,
    };
    view(context, context.client.propose_masking(request, context.job).await?.id).await
}
