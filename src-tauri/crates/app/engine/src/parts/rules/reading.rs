//! The rules in force: the team's in the ledger, and those in countersign.toml. Where both have a
//! rule for one metric or check, the team's counts.

use std::{collections::HashSet, sync::Arc};

use countersign_api::{RuleSource, RuleView};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_detect::{CheckRule, Metric};
use countersign_graph::Graph;
use countersign_ledger::{Rule, RuleKind};
use countersign_store::Batch;
use serde::de::DeserializeOwned;

use super::TeamRules;
use crate::{
    config::Config,
    records::{FILE_RULES, FileRules, ONLY},
};

impl TeamRules {
    /// The settings, with the team's metrics and check rules among the file's.
    pub async fn team_config(&self) -> Result<Config> {
        let mut config = self.env.config()?;
        let metrics = self.metrics_among(&config.metrics, &[]).await?;
        config.metrics = metrics.into_iter().map(|(metric, _)| metric).collect();
        config.checks =
            self.checks_among(&config.checks, &[]).await?.into_iter().map(|it| it.rule).collect();
        Ok(config)
    }

    /// With those that only the conductor's file has, which this machine shows and never runs.
    pub async fn metrics_to_show(&self) -> Result<Vec<(Metric, RuleSource)>> {
        self.metrics_among(&self.env.config()?.metrics, &self.conductors().await?.0).await
    }

    pub async fn checks_to_show(&self) -> Result<Vec<RuleView>> {
        self.checks_among(&self.env.config()?.checks, &self.conductors().await?.1).await
    }

    /// Adds this machine's own file rules to `batch`, if it checks for a team.
    pub async fn publish_file_rules(&self, batch: &mut Batch) -> Result<()> {
        let Config { metrics, checks, .. } = self.env.config()?;
        match self.catalog.publishes_the_graph().await? {
            true => batch.put(&FILE_RULES, ONLY, &FileRules { rules: (metrics, checks) }),
            false => Ok(()),
        }
    }

    pub async fn must_sign(&self) -> Result<bool> {
        Ok(self.env.shared.is_some() || self.ledger.history().await?.policy().rules.was_shared)
    }

    /// What a check says of the rules that it leaves out for want of a signature.
    pub async fn unsigned_rules(&self) -> Result<Option<String>> {
        let (history, must_sign) = (self.ledger.history().await?, self.must_sign().await?);
        let names = words::list(history.policy().rules.unsigned().map(|rule| &rule.name));
        Ok((must_sign && !names.is_empty()).then(|| format!("Not in force, since nobody has signed them: the rules for {names}. Save or remove each again.")))
    }

    pub async fn conductors(&self) -> Result<(Vec<Metric>, Vec<CheckRule>)> {
        match self.env.shared.is_some()
            && (self.env.is_reviewer() || !self.catalog.is_publisher().await?)
        {
            true => Ok(self.store.get_or_default(&FILE_RULES, ONLY).await?.rules),
            false => Ok(Default::default()),
        }
    }

    async fn metrics_among(
        &self,
        own: &[Metric],
        conductors: &[Metric],
    ) -> Result<Vec<(Metric, RuleSource)>> {
        let teams = self.teams(RuleKind::Metric, Metric::validate).await?;
        Ok(merged(teams, own, conductors, |metric| metric.name.clone()))
    }

    async fn checks_among(
        &self,
        own: &[CheckRule],
        conductors: &[CheckRule],
    ) -> Result<Vec<RuleView>> {
        let teams = self.teams(RuleKind::Check, CheckRule::validate).await?;
        // Two rules may spell one table differently.
        let sources =
            [teams.len(), own.len(), conductors.len()].into_iter().filter(|count| *count > 0);
        let graph = if sources.count() > 1 {
            self.catalog.graph(&Job::silent()).await?
        } else {
            Arc::default()
        };
        let all = merged(teams, own, conductors, |rule| check_name(rule, &graph));
        Ok(all.into_iter().map(|(rule, source)| RuleView { rule, source }).collect())
    }

    pub async fn teams<T: DeserializeOwned>(
        &self,
        kind: RuleKind,
        validate: fn(&T) -> Result<()>,
    ) -> Result<Vec<(T, RuleSource)>> {
        let history = self.ledger.history_to_show().await?;
        let rules = history.policy().rules.in_force(self.env.shared.is_some()).iter();
        let read = |rule: &Rule| {
            let definition = serde_json::from_str(&rule.definition).map_err(|_| {
                let message = format!("The team's rule for {} cannot be read.", rule.name);
                Error::new(Code::StoreTooNew, message, "Update Countersign.")
            })?;
            validate(&definition)?;
            Ok((definition, RuleSource::Team { by: rule.by.clone(), at: rule.at }))
        };
        rules.filter(|rule| rule.kind == kind).map(read).collect()
    }
}

/// The same for every rule that sets one check. A mute has a name of its own, so that it replaces no setting.
pub fn check_name(rule: &CheckRule, graph: &Graph) -> String {
    let table = graph.resolve_table(&rule.asset).map_or(rule.asset.as_str(), |it| it.id.as_str());
    let (columns, name) = (rule.columns.join(","), rule.name.as_deref().unwrap_or_default());
    format!(
        "{table}/{}/{columns}/{name}{}",
        rule.kind.name(),
        if rule.only_mutes() { " muted" } else { "" }
    )
}

/// The files' rules come first, as they are the older.
fn merged<T: Clone>(
    mut rules: Vec<(T, RuleSource)>,
    own: &[T],
    conductors: &[T],
    name: impl Fn(&T) -> String,
) -> Vec<(T, RuleSource)> {
    for (file, source) in [(own, RuleSource::File), (conductors, RuleSource::ConductorsFile)] {
        let taken: HashSet<_> = rules.iter().map(|(rule, _)| name(rule)).collect();
        let new = file.iter().filter(|rule| !taken.contains(&name(rule)));
        rules.splice(0..0, new.map(|rule| (rule.clone(), source.clone())));
    }
    rules
}
