//! Setting a folder up, and naming production.

use countersign_api::{ChooseProduction, Folder, FoundTarget, Nothing, Production, SetUp};
use countersign_base::{Code, Error, Result, words};

use super::Session;
use crate::{
    args,
    reply::Reply,
    show::{Show, connections::next_steps, production::targets},
    terminal::{ask, ask_secret},
};

impl Session<'_> {
    /// Takes what `discover` offers: the projects, production's warehouse and every BI file.
    pub(super) async fn setup(
        &self,
        no_warehouse: bool,
        country: Option<String>,
        production: args::Production,
    ) -> Result<Reply> {
        let found = self.client.discover(Folder { path: ".".to_owned() }, self.job).await?;
        if found.is_workspace {
            return Err(Error::new(
                Code::Conflict,
                "This folder has a countersign.toml already.",
                "Edit it, or use `countersign connect`.",
            ));
        }
        let paths = Vec::from_iter(found.projects.iter().map(|it| it.path.clone()));
        // One inside another is most likely its tests or an example.
        let is_nested = |path: &String| {
            paths.iter().any(|it| it != path && (it == "." || path.starts_with(&format!("{it}/"))))
        };
        let (nested, other_projects): (Vec<_>, Vec<_>) =
            paths.iter().skip(1).cloned().partition(is_nested);
        let others = words::list(nested);
        let (project, mut production) =
            (found.projects.into_iter().next(), ChooseProduction::from(production));
        if project.is_none() && production.artifacts.is_none() {
            production.artifacts = found.manifests.into_iter().next();
        }
        let offered = project.as_ref().map_or(&[][..], |project| &project.targets);
        if production.target.is_none() {
            production.target = match offered {
                [only] => Some(only.choice.name.clone()),
                [_, _, ..] if self.host.is_attended && production.artifacts.is_none() => {
                    ask_for_target(offered)?
                }
                _ => None,
            };
        }
        let is_chosen = |it: &&FoundTarget| Some(&it.choice.name) == production.target.as_ref();
        let offer = offered.iter().find(is_chosen).filter(|_| !no_warehouse);
        let password =
            offer.filter(|it| it.needs_password).map(|_| ask_secret("The warehouse's password"));
        let to_connect = offer.and_then(|target| target.to_connect.clone());
        let request = SetUp {
            path: found.path,
            warehouse: offer.and_then(|target| target.warehouse.clone()),
            password: password.transpose()?,
            project: project.map(|project| project.path),
            dbt_program: None,
            other_projects,
            country,
            production: Some(production),
            bi: found.bi.into_iter().map(|bi| bi.path).collect(),
        };
        let status = self.client.set_up(request, self.job).await?;
        let mut remarks = Vec::new();
        if !others.is_empty() {
            remarks.push(format!("Left out, as inside another project: {others}. To read one, add it as [projects.NAME] in countersign.toml."));
        }
        if let Some(offer) = to_connect {
            let script = self.client.reader_script(offer.clone(), self.job).await?;
            remarks.push(next_steps(&offer, script.as_deref()));
        }
        self.reply_with(status, |status| {
            [&[status.show().trim_end().to_owned()], &remarks[..]].concat().join("\n\n")
        })
    }

    pub(super) async fn production(&self, production: args::Production) -> Result<Production> {
        match ChooseProduction::from(production) {
            ChooseProduction { target: None, artifacts: None, deployed_by: None, branch: None } => {
                self.client.production(Nothing {}, self.job).await
            }
            choice => self.client.choose_production(choice, self.job).await,
        }
    }
}

fn ask_for_target(offered: &[FoundTarget]) -> Result<Option<String>> {
    let choices: Vec<_> = offered.iter().map(|target| target.choice.clone()).collect();
    let likely = choices.iter().find(|it| it.is_likely).map(|it| it.name.clone());
    let suggestion = likely.iter().map(|name| format!(" [{name}]"));
    let typed = ask(&format!(
        "{}\nWhich target is production's?{}",
        targets(&choices).join("\n"),
        String::from_iter(suggestion)
    ))?;
    Ok(Some(typed).filter(|name| !name.is_empty()).or(likely))
}

impl From<args::Production> for ChooseProduction {
    fn from(args::Production { target, artifacts, deployed_by, branch }: args::Production) -> Self {
        Self { target, artifacts, deployed_by, branch }
    }
}
