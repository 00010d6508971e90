//! Whether a goal holds.

use countersign_base::{Code, Error, Job, Result, words};
use countersign_graph::{AssetId, Graph, Tool};
use countersign_repair::VerifiedCheck;
use countersign_sql::time::{DAY, shifted};
use jiff::Timestamp;

use crate::{
    Meter, SpendGoal,
    meter::{Sighting, only_on_snowflake},
    nodes::Nodes,
};

/// Stands for the start of a tagging that is reached by undo, which is not known.
const UNKNOWN_START: Timestamp = Timestamp::UNIX_EPOCH;

impl SpendGoal {
    /// What holds once this is undone.
    #[must_use]
    pub fn reversed(&self) -> Self {
        match self.clone() {
            Self::Retired { model, table } => Self::Restored { model, table },
            Self::Restored { model, table } => Self::Retired { model, table },
            Self::Tagged { .. } => Self::Untagged,
            Self::Untagged => Self::Tagged { since: UNKNOWN_START },
            Self::Set { warehouse, setting, from, to } => {
                Self::Set { warehouse, setting, from: to, to: from }
            }
        }
    }

    /// Whether [`Self::look`] needs a freshly parsed project.
    pub fn is_about_dbt(&self) -> bool {
        matches!(self, Self::Retired { .. } | Self::Restored { .. } | Self::Untagged)
    }

    /// All of the checks pass exactly when the goal holds.
    pub async fn look(
        &self,
        project: &Graph,
        meter: Option<&Meter>,
        now: Timestamp,
        job: &Job,
    ) -> Result<Vec<VerifiedCheck>> {
        job.ensure_active()?;
        Ok(match self {
            Self::Retired { model, .. } => vec![parses(project), is_built(project, model, false)],
            Self::Restored { model, .. } => vec![is_built(project, model, true)],
            // That no tagged query will come cannot be seen, only that the project is sound.
            Self::Untagged => vec![parses(project)],
            Self::Tagged { since } => {
                let since = if *since == UNKNOWN_START { shifted(now, -DAY) } else { *since };
                vec![job.unless_cancelled(is_tagged(project, meter, since, now)).await?]
            }
            Self::Set { warehouse, setting, to, .. } => {
                let meter = meter.ok_or_else(only_on_snowflake)?;
                let listed = job.unless_cancelled(meter.warehouses()).await?;
                let found = listed.iter().find(|it| it.name == *warehouse);
                let value = found.map(|found| found.value_of(*setting));
                let detail = match &value {
                    Some(value) => format!("It {}.", setting.describe(value)),
                    None => "SHOW WAREHOUSES does not list it for this role.".to_owned(),
                };
                let holds = value == Some(setting.normalised(to)?);
                vec![VerifiedCheck::new(
                    format!("{warehouse} {}", setting.describe(to)),
                    holds,
                    detail,
                )]
            }
        })
    }
}

/// Every model is gone from a project that could not be read.
fn parses(project: &Graph) -> VerifiedCheck {
    let has_nodes = project.assets().any(|asset| asset.tool == Tool::Dbt);
    let detail = if has_nodes { "dbt lists its nodes." } else { "No dbt node was read from it." };
    VerifiedCheck::new("The project parses", has_nodes, detail)
}

fn is_built(project: &Graph, model: &AssetId, should_be: bool) -> VerifiedCheck {
    let is_there = project.get(model).is_some();
    let label = format!("dbt {} {model}", if should_be { "builds" } else { "no longer builds" });
    let detail = format!("It is {} the parsed project.", if is_there { "in" } else { "not in" });
    VerifiedCheck::new(label, is_there == should_be, detail)
}

async fn is_tagged(
    project: &Graph,
    meter: Option<&Meter>,
    since: Timestamp,
    now: Timestamp,
) -> Result<VerifiedCheck> {
    let meter = meter.ok_or_else(|| {
        Error::new(
            Code::BadConfig,
            "Query tags can be seen only on Snowflake and BigQuery.",
            "Connect the warehouse that dbt builds in.",
        )
    })?;
    let label = "A query names its dbt model";
    let start = words::when(since);
    // SQL is given whole seconds, and the present one counts.
    Ok(match meter.tagged_model(&Nodes::of(project), since, shifted(now, 1)).await? {
        Sighting::Seen(model) => {
            let detail = format!("One has named {} since {start}.", project.name(&model));
            VerifiedCheck::new(label, true, detail)
        }
        Sighting::NotSeen(limit) => {
            let detail = format!("None was seen since {start}. Run dbt, and look again. {limit}");
            VerifiedCheck::new(label, false, detail)
        }
    })
}
