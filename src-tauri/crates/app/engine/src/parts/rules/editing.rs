//! Saves and removes metrics. On a store of one machine, a rule that comes from
//! countersign.toml is changed there. Every other change is the team's.

use countersign_api::{MetricRef, RuleSource, SaveMetric, Signer};
use countersign_base::{Code, Error, Job, Result};
use countersign_detect::Metric;
use countersign_ledger::{Event, RuleChange, RuleKind};

use super::{TeamRules, signing::change_of};
use crate::{
    config::{ConfigFile, FILE},
    parts::catalog::assets::asset_of,
    refusals::wrong_state,
};

impl TeamRules {
    pub async fn save_metric(
        &self,
        SaveMetric { metric, replaces, signer }: SaveMetric,
        job: &Job,
    ) -> Result<()> {
        metric.validate()?;
        asset_of(&*self.catalog.graph(job).await?, &metric)?;
        let all = self.metrics_to_show().await?;
        if all.iter().any(|(it, _)| it.name == metric.name)
            && replaces.as_ref() != Some(&metric.name)
        {
            let message = format!("Two metrics are called {}.", metric.name);
            return Err(Error::new(Code::BadConfig, message, "Give each a name of its own."));
        }
        let summary = format!("Set the metric {}: {}", metric.name, describe(&metric));
        let old = all.iter().find(|(it, _)| Some(&it.name) == replaces.as_ref());
        if let Some((old, RuleSource::File)) = old
            && !self.must_sign().await?
        {
            let place = self.env.config()?.metrics.iter().position(|it| it == old);
            return self.edit_file(summary, |file| file.put("metrics", place, &metric)).await;
        }
        let saved = change_of(RuleKind::Metric, &metric.name, Some(&metric))?;
        match old.filter(|(old, _)| old.name != metric.name) {
            Some((renamed, _)) => {
                self.replace_metric(&renamed.name, vec![saved], summary, signer).await
            }
            None => self.commit_rules(vec![saved], summary, signer).await,
        }
    }

    /// What was learnt and pushed stays in the store, in case the metric comes back.
    pub async fn remove_metric(&self, MetricRef { metric, signer }: MetricRef) -> Result<()> {
        self.replace_metric(&metric, Vec::new(), format!("Removed the metric {metric}"), signer)
            .await
    }

    async fn replace_metric(
        &self,
        name: &str,
        mut changes: Vec<RuleChange>,
        summary: String,
        signer: Option<Signer>,
    ) -> Result<()> {
        let (history, config) = (self.ledger.history().await?, self.env.config()?);
        let (rules, place) =
            (&history.policy().rules, config.metrics.iter().position(|it| it.name == name));
        let is_teams = rules
            .in_force(true)
            .iter()
            .chain(rules.unsigned())
            .any(|it| it.is(RuleKind::Metric, name));
        // A team's file is in git, and an edit of one copy would reach nobody else.
        let is_in_the_teams_file = self.must_sign().await?
            && (place.is_some() || self.conductors().await?.0.iter().any(|it| it.name == name));
        if is_teams {
            changes.insert(0, change_of(RuleKind::Metric, name, None::<&Metric>)?);
        } else if is_in_the_teams_file {
            let message = format!("{name} comes from {FILE}, and the store is shared.");
            return Err(wrong_state(
                message,
                "Remove it from the file that the team's conductor reads.",
            ));
        } else {
            config.metric(name)?;
        }
        if is_in_the_teams_file {
            let summary = format!("{summary}. The {name} in {FILE} counts again");
            return self.commit_rules(changes, summary, signer).await;
        }
        if !changes.is_empty() {
            self.commit_rules(changes, summary.clone(), signer).await?;
        }
        match place {
            Some(place) => self.edit_file(summary, |file| file.remove("metrics", place)).await,
            None => Ok(()),
        }
    }

    pub async fn edit_file(
        &self,
        summary: String,
        edit: impl FnOnce(&mut ConfigFile) -> Result<()>,
    ) -> Result<()> {
        let mut file = ConfigFile::open(&self.env.root)?;
        edit(&mut file)?;
        file.save()?;
        let entry = self.env.entry(
            &self.identity.actor().await?,
            None,
            format!("{summary}, in {FILE}"),
            Event::Noted,
        );
        self.store.commit(entry.into()).await
    }
}

/// All of its definition, so that the audit shows what an edit has changed.
fn describe(metric: &Metric) -> String {
    let value = metric.value.as_deref().unwrap_or("pushed values");
    let mut text = format!("{value} of {}, each {}", metric.asset, metric.grain.name());
    let sensitivity = metric.sensitivity.map(|it| format!("{it:?}").to_lowercase());
    let settings = [
        ("by", &metric.time),
        ("split by", &metric.by),
        ("where", &metric.filter),
        ("in", &metric.timezone),
        ("sensitivity", &sensitivity),
    ];
    for (label, setting) in settings {
        text.extend(setting.iter().map(|it| format!(", {label} {it}")));
    }
    text
}
