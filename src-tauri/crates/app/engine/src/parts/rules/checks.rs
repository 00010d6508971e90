//! Adds, tunes, mutes and removes checks. A mute is a rule of its own, so lifting it loses nothing.

use countersign_api::{RemoveCheck, RuleSource, RuleView, SaveCheck, Signer};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_detect::CheckRule;
use countersign_graph::Graph;
use countersign_ledger::{Rule, RuleKind};

use super::{TeamRules, reading::check_name, signing::change_of};
use crate::{config::FILE, refusals::wrong_state};

/// A rule that is there, and what takes its place.
type Edit<'e> = (Option<&'e RuleView>, Option<CheckRule>);

impl TeamRules {
    /// A rule without settings or `mute` lifts a mute, if there is one.
    pub async fn save_check(
        &self,
        SaveCheck { rule, overwrite, signer }: SaveCheck,
        job: &Job,
    ) -> Result<()> {
        let graph = self.catalog.graph(job).await?;
        let table = graph.resolve_table(&rule.asset)?;
        for column in rule.columns.iter().filter(|_| !table.columns.is_empty()) {
            table.resolve_column(column)?;
        }
        let all = self.checks_to_show().await?;
        let [setting, mute] = rules_for(&rule, &all, &graph);
        let muted_setting = setting.filter(|it| it.rule.mute);
        let (verb, edits) = match () {
            () if rule.only_mutes() => ("Muted", vec![(mute, Some(rule.clone()))]),
            () if rule.is_bare() && mute.or(muted_setting).is_some() => {
                let unmuted = muted_setting
                    .map(|old| (Some(old), Some(CheckRule { mute: false, ..old.rule.clone() })));
                ("Unmuted", mute.map(|old| (Some(old), None)).into_iter().chain(unmuted).collect())
            }
            () if !overwrite
                && setting.is_some_and(|old| {
                    CheckRule { asset: rule.asset.clone(), ..old.rule.clone() } != rule
                }) =>
            {
                let message = format!("There is a rule for {} already.", describe(&rule, &graph));
                return Err(Error::new(
                    Code::Conflict,
                    message,
                    "Change that one, or give this one another name.",
                ));
            }
            () => ("Set", vec![(setting, Some(rule.clone()))]),
        };
        edits.iter().flat_map(|(_, new)| new).try_for_each(CheckRule::validate)?;
        job.ensure_active()?;
        self.edit_checks(edits, format!("{verb} {}", describe(&rule, &graph)), signer, &graph).await
    }

    pub async fn remove_check(
        &self,
        RemoveCheck { rule, signer }: RemoveCheck,
        job: &Job,
    ) -> Result<()> {
        let (graph, all) = (self.catalog.graph(job).await?, self.checks_to_show().await?);
        let edits = Vec::from_iter(
            rules_for(&rule, &all, &graph).into_iter().flatten().map(|old| (Some(old), None)),
        );
        if edits.is_empty() {
            let message = format!("There is no rule for {}.", describe(&rule, &graph));
            return Err(Error::new(
                Code::NotFound,
                message,
                "Mute a check that Countersign makes by itself.",
            ));
        }
        self.edit_checks(edits, format!("Removed {}", describe(&rule, &graph)), signer, &graph)
            .await
    }

    async fn edit_checks(
        &self,
        edits: Vec<Edit<'_>>,
        summary: String,
        signer: Option<Signer>,
        graph: &Graph,
    ) -> Result<()> {
        let (history, must_sign) = (self.ledger.history().await?, self.must_sign().await?);
        let (rules, own, conductors) =
            (&history.policy().rules, self.env.config()?.checks, self.conductors().await?.1);
        let (mut changes, mut in_the_file) = (Vec::new(), own.clone());
        for (old, new) in edits {
            let Some(name) =
                old.map(|it| &it.rule).or(new.as_ref()).map(|it| check_name(it, graph))
            else {
                continue;
            };
            let is_it = |rule: &CheckRule| check_name(rule, graph) == name;
            let holds_it = |it: &&Rule| {
                it.kind == RuleKind::Check
                    && serde_json::from_str(&it.definition).is_ok_and(|it| is_it(&it))
            };
            changes.extend(
                rules
                    .in_force(true)
                    .iter()
                    .chain(rules.unsigned())
                    .filter(holds_it)
                    .map(Rule::removal),
            );
            match new {
                Some(new) if !must_sign && old.is_some_and(|it| it.source == RuleSource::File) => {
                    in_the_file.iter_mut().filter(|it| is_it(it)).for_each(|it| *it = new.clone());
                }
                Some(new) => {
                    changes.push(change_of(RuleKind::Check, &check_name(&new, graph), Some(&new))?)
                }
                None if !must_sign => in_the_file.retain(|it| !is_it(it)),
                // A team's file is in git, and an edit of one copy would reach nobody else.
                None if own.iter().chain(&conductors).any(is_it) => {
                    let message = format!("That rule comes from {FILE}, and the store is shared.");
                    return Err(wrong_state(
                        message,
                        "Remove it from the file that the team's conductor reads.",
                    ));
                }
                None => {}
            }
        }
        if !changes.is_empty() {
            self.commit_rules(changes, summary.clone(), signer).await?;
        }
        match in_the_file == own {
            true => Ok(()),
            false => {
                self.edit_file(summary, |file| file.replace("checks", &own, &in_the_file)).await
            }
        }
    }
}

/// The rule that sets the check, and the one that mutes it.
fn rules_for<'r>(
    rule: &CheckRule,
    all: &'r [RuleView],
    graph: &Graph,
) -> [Option<&'r RuleView>; 2] {
    [false, true].map(|mute| {
        let name = check_name(
            &CheckRule { mute, tolerance: None, max_age_hours: None, sql: None, ..rule.clone() },
            graph,
        );
        all.iter().find(|it| check_name(&it.rule, graph) == name)
    })
}

fn describe(rule: &CheckRule, graph: &Graph) -> String {
    let subject = words::list(rule.name.iter().chain(&rule.columns));
    let subject = if subject.is_empty() { subject } else { format!(" ({subject})") };
    let table = graph.resolve_table(&rule.asset).map_or(&rule.asset, |it| &it.name);
    format!("the {} check{subject} of {table}", rule.kind.name())
}
