//! The dbt tests that would have caught a fault.

use countersign_base::{Result, words};
use countersign_graph::Asset;
use serde::Deserialize;

use super::{draft::Draft, jinja::reference, yaml};
use crate::{Investigation, compare::count_of};

#[derive(Default, Deserialize)]
struct Project {
    #[serde(default, rename = "test-paths")]
    test_paths: Vec<String>,
}

impl Investigation<'_> {
    pub(super) fn test_uniqueness(
        &self,
        draft: &mut Draft,
        model: &Asset,
        key: &[String],
    ) -> Result<()> {
        let Some(dbt) =
            model.dbt.as_ref().filter(|dbt| dbt.in_root_project && model.relation.is_some())
        else {
            return Ok(());
        };
        let is_tested = dbt.tests.iter().any(|test| match (test.kind.as_deref(), key) {
            (Some("unique"), [column]) => {
                test.column.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(column))
            }
            (kind, _) => {
                key.len() > 1 && kind.is_some_and(|kind| kind.contains("unique_combination"))
            }
        });
        if is_tested {
            return Ok(());
        }
        let list = self.dialect().list(key);
        let fits_yaml = key.len() == 1 && list == key[0] && dbt.version.is_none();
        let path = self.properties_file(model);
        let text = draft.text(&path)?.unwrap_or_else(|| "version: 2\n".to_owned());
        let is_added = match yaml::add_test(&text, &dbt.name, &list, "unique").filter(|_| fits_yaml)
        {
            Some(edited) => draft.save(&path, edited).map(|()| true)?,
            None => {
                let table = reference(model).unwrap_or_default();
                add_sql_test(
                    draft,
                    model,
                    "is_unique",
                    format!("select {list}\nfrom {table}\ngroup by {list}\nhaving count(*) > 1\n"),
                )?
            }
        };
        let step = format!("A dbt test keeps {} unique in {}.", words::list(key), model.name);
        draft.steps.extend(is_added.then_some(step));
        Ok(())
    }

    /// Added only where it holds: the fixed model must have every key of its parent that can be joined.
    pub(super) async fn test_completeness(
        &self,
        draft: &mut Draft<'_>,
        model: &Asset,
        key: &[String],
    ) -> Result<()> {
        let origin = self.graph.stored_origins(model, key).into_iter().next();
        let Some((parent, theirs)) = origin else { return Ok(()) };
        let Some((parent_ref, model_ref)) = reference(parent).zip(reference(model)) else {
            return Ok(());
        };
        let rebuilt = self.full_build(&[], model).await?;
        let joinable = self
            .join_keys(model, parent)
            .into_iter()
            .map(|c| format!("{} is not null", self.dialect().quote_ident(&c)));
        let joinable = joinable.collect::<Vec<_>>().join(" and ");
        let (ours, theirs) = (self.dialect().list(key), self.dialect().list(&theirs));
        for filter in std::iter::once(String::new())
            .chain((!joinable.is_empty()).then(|| format!(" where {joinable}")))
        {
            let missing = |parent: &str, model: &str| {
                let except = self.dialect().except();
                format!(
                    "select {theirs} from {parent}{filter}\n{except}\nselect {ours} from {model}\n"
                )
            };
            if self.count(&count_of(&missing(&self.table(parent), &rebuilt))).await? > 0 {
                continue;
            }
            let header = "-- A warning, since rows can land between a build and its tests.\n{{ config(severity='warn') }}";
            if add_sql_test(
                draft,
                model,
                "is_complete",
                format!("{header}\n\n{}", missing(&parent_ref, &model_ref)),
            )? {
                draft.steps.push(format!(
                    "A dbt test warns when {} lacks a row of {}.",
                    model.name, parent.name
                ));
            }
            break;
        }
        Ok(())
    }

    /// The model's own, or else that of a model in the same folder, or else a new one.
    fn properties_file(&self, model: &Asset) -> String {
        let folder = |asset: &Asset| {
            asset.path.as_ref().and_then(|path| Some(path.rsplit_once('/')?.0.to_owned()))
        };
        let file = |asset: &Asset| {
            asset.dbt.as_ref().filter(|dbt| dbt.in_root_project)?.properties_path.clone()
        };
        let is_shared =
            |path: &String, sibling: &Asset| !path.contains(&format!("{}.y", sibling.name));
        let mut siblings = self
            .graph
            .assets()
            .filter(|other| other.kind == model.kind && folder(other) == folder(model));
        let shared =
            || siblings.find_map(|sibling| file(sibling).filter(|path| is_shared(path, sibling)));
        let new = || {
            format!("{}.yml", model.path.as_deref().unwrap_or_default().trim_end_matches(".sql"))
        };
        file(model).or_else(shared).unwrap_or_else(new)
    }
}

/// False when the project has a test of that name already.
fn add_sql_test(draft: &mut Draft, model: &Asset, claim: &str, sql: String) -> Result<bool> {
    let project = draft.text("dbt_project.yml")?.unwrap_or_default();
    let project: Project =
        serde_saphyr::from_str(project.trim_start_matches('\u{feff}')).unwrap_or_default();
    let folder = project
        .test_paths
        .first()
        .map_or("tests", |folder| folder.trim_start_matches("./").trim_end_matches('/'));
    let name =
        model.dbt.as_ref().map_or(model.name.clone(), |dbt| dbt.selector()).replace('.', "_");
    let path = format!("{folder}/{name}_{claim}.sql");
    if draft.text(&path)?.is_some() {
        return Ok(false);
    }
    draft.save(&path, sql).map(|()| true)
}
