//! What the warehouse costs, and the savings that could be proposed.

use countersign_api::{MeasureSpend, SavingRef, SavingView};
use countersign_base::{Error, Result};
use countersign_spend::Breakdown;

pub(super) use super::proposals::ProposalView;
use super::{
    Context,
    proposals::{Heading, heading, view},
};
use crate::shapes::{Paging, arguments, replies, word};

arguments! {
    pub struct Period {
        /// From 1 to 180. The default is 30.
        days: Option<u32>,
        /// How many of each list, at most 500.
        limit: Option<usize>,
    }

    pub struct SavingName {
        saving_id: String,
    }
}

replies! {
    pub struct Spend {
        /// The warehouse's own account. Null where it keeps none, or when it could not be read.
        metered: Option<Account>,
        dbt_run_time: Account,
        savings: Vec<Saving>,
        unknown: Vec<String>,
    }

    struct Account {
        /// credits, bytes_billed or seconds.
        unit: String,
        total: f64,
        by_day: Vec<Amount>,
        spikes: Vec<String>,
        by_model: Vec<Amount>,
        /// Each model's amount is split evenly among the dashboards that it feeds.
        by_dashboard: Vec<Amount>,
        costliest_queries: Vec<Amount>,
        unattributed: Vec<Amount>,
        caveats: Vec<String>,
    }

    struct Amount {
        name: String,
        amount: f64,
    }

    struct Saving {
        saving_id: String,
        title: String,
        /// For 30 days.
        estimate: Option<f64>,
        unit: String,
        basis: String,
        cautions: Vec<String>,
        proposal: Option<Heading>,
    }
}

fn account(spend: Breakdown, limit: usize) -> Account {
    let listed = |all: &mut dyn Iterator<Item = (String, f64)>| {
        all.take(limit).map(|(name, amount)| Amount { name, amount }).collect()
    };
    Account {
        unit: word(spend.unit),
        total: spend.total,
        by_day: spend
            .days
            .iter()
            .map(|it| Amount { name: it.day.to_string(), amount: it.amount })
            .collect(),
        spikes: spend
            .days
            .iter()
            .filter_map(|it| Some(format!("{}: {}", it.day, it.spike.as_ref()?)))
            .collect(),
        by_model: listed(&mut spend.models.into_iter().map(|it| (it.asset.name, it.amount))),
        by_dashboard: listed(&mut spend.dashboards.into_iter().map(|it| (it.asset.name, it.share))),
        costliest_queries: listed(&mut spend.queries.into_iter().map(|it| (it.id, it.amount))),
        unattributed: listed(&mut spend.unattributed.into_iter().map(|it| (it.label, it.amount))),
        caveats: spend.caveats,
    }
}

pub async fn get_spend(context: &Context<'_>, period: Period) -> Result<Spend> {
    let measured =
        context.client.measure_spend(MeasureSpend { days: period.days }, context.job).await?;
    let report = measured.report.ok_or_else(|| Error::internal("a measurement gave no report"))?;
    let limit = Paging { limit: period.limit, offset: None }.limit();
    let saving = |SavingView { saving, proposal }| Saving {
        saving_id: saving.id,
        title: saving.title,
        estimate: saving.estimate,
        unit: word(saving.unit),
        basis: saving.basis,
        cautions: saving.cautions,
        proposal: proposal.map(heading),
    };
    Ok(Spend {
        metered: report.metered.map(|it| account(it, limit)),
        dbt_run_time: account(report.run_time, limit),
        savings: measured.savings.into_iter().take(limit).map(saving).collect(),
        unknown: report.unknown,
    })
}

pub async fn propose_saving(context: &Context<'_>, name: SavingName) -> Result<ProposalView> {
    let filed =
        context.client.propose_saving(SavingRef { saving: name.saving_id }, context.job).await?;
    view(context, filed.id).await
}
