//! The dbt target that builds the watched tables.

use std::path::{Path, PathBuf};

use countersign_api::Deployer;
use countersign_base::{Code, Digest, Error, Job, Result, words};
use countersign_dbt::Dbt;
use countersign_graph::{AssetKind, Graph};
use countersign_import_dbt::{WarehouseOffer, likely_production, warehouse_offers};
use countersign_repair::{
    patched_copy,
    watched::{Agreement, relation_of},
};
use countersign_sql::Dialect;

use super::Runner;
use crate::{
    config::{Config, project_of},
    folders::own_file,
    host::Host,
    records::Schemas,
};

/// The targets of the project's profile, from where dbt would look.
pub(crate) fn offers(
    host: &Host,
    project: &Path,
    named: Option<PathBuf>,
) -> Result<Vec<WarehouseOffer>> {
    let usual = || [&[project.to_owned()][..], &host.profile_folders].concat();
    warehouse_offers(project, &named.map_or_else(usual, |folder| vec![folder]))
}

impl Runner {
    /// dbt on the working tree, with production's target.
    pub async fn dbt(&self, job: &Job) -> Result<Dbt> {
        let (dbt, config) = (self.connections.dbt_as_configured(job).await?, self.env.config()?);
        // dbt itself will say what is wrong with a profile that cannot be read.
        let offers = self.offers(&config).unwrap_or_default();
        let target = match (&dbt.target, offers.as_slice()) {
            (Some(named), _) => named.clone(),
            (None, []) => return Ok(dbt),
            (None, [only]) => only.target.clone(),
            (None, _) => Box::pin(self.find_target(&dbt, &offers, job)).await?,
        };
        let offer = offers.iter().find(|offer| offer.target == target);
        if let Some(file) = offer
            .filter(|it| self.is_at_the_warehouse(&config, it) == Some(false))
            .and_then(|it| it.path.as_ref())
        {
            let message = format!(
                "dbt's target {target} goes to {}, which is not the file that is watched.",
                file.display()
            );
            return Err(Error::new(Code::WrongTarget, message, which_target(&offers)));
        }
        Ok(Dbt { target: Some(target), ..dbt })
    }

    pub fn offers(&self, config: &Config) -> Result<Vec<WarehouseOffer>> {
        let named = config.dbt.profiles_dir.as_deref().map(|folder| config.path(folder));
        offers(&self.env.host, &project_of(config)?, named)
    }

    /// dbt parses the project for each target, and this machine remembers the answer.
    async fn find_target(&self, dbt: &Dbt, offers: &[WarehouseOffer], job: &Job) -> Result<String> {
        let (graph, config) = (self.catalog.graph(job).await?, self.env.config()?);
        let models =
            graph.assets().filter(|it| it.kind == AssetKind::Model).filter_map(relation_of);
        let schemas = Schemas::of(models).names();
        let question = Digest::of(format!("{offers:?}{schemas:?}{:?}", config.warehouse().ok()));
        let file = own_file(&self.env.root, &config.of_project("targets"));
        if let Ok(Some((asked, answer))) = self.env.host.recall::<(Digest, String)>(&file)
            && asked == question
        {
            return Ok(answer);
        }
        let mut fitting = Vec::new();
        for offer in offers.iter().filter(|_| !schemas.is_empty()) {
            job.report(format!("Looking at what the target {} builds", offer.target));
            let dbt = Dbt { target: Some(offer.target.clone()), ..dbt.clone() };
            // A target may need a variable that this machine lacks.
            let agreement = self.agreement(&dbt, &graph, job).await;
            job.ensure_active()?;
            fitting.extend(
                agreement.is_ok_and(|it| it.same > 0 && !it.is_another_target()).then_some(offer),
            );
        }
        // Two servers may have tables of the same names.
        let is_here =
            |offer: &&WarehouseOffer| self.is_at_the_warehouse(&config, offer) == Some(true);
        if fitting.iter().any(is_here) {
            fitting.retain(is_here);
        }
        let message = match fitting.as_slice() {
            [only] => {
                self.env.host.remember(&file, &(question, &only.target)).ok();
                return Ok(only.target.clone());
            }
            [] => "No target of the dbt profile could be shown to build the watched tables."
                .to_owned(),
            several => format!(
                "The targets {} all build tables with the watched names.",
                words::list(several.iter().map(|it| &it.target))
            ),
        };
        Err(Error::new(Code::WrongTarget, message, which_target(offers)))
    }

    /// How the models of production's code, under this dbt's target, stand to those of `graph`.
    pub async fn agreement(&self, dbt: &Dbt, graph: &Graph, job: &Job) -> Result<Agreement> {
        let copy =
            patched_copy(&*dbt.export(&self.repository.production_revision()?).await?, &[]).await?;
        copy.parse(&job.quiet()).await?;
        let project = copy.definitions()?;
        // Sources are the same under most targets, and would outvote the models.
        Ok(Agreement::of(graph, project.relations().filter(|(id, _)| id.starts_with("model."))))
    }

    /// Whether the target has the connection's own address. `None` where that cannot be compared.
    fn is_at_the_warehouse(&self, config: &Config, offer: &WarehouseOffer) -> Option<bool> {
        let settings = &config.warehouse().ok()?.1.values;
        if let Some((theirs, ours)) = offer.path.as_ref().zip(settings.get("path")) {
            return Some(
                theirs.canonicalize().ok() == Some(config.path(ours).canonicalize().ok()?),
            );
        }
        let server = |url: &String| {
            let url = url::Url::parse(url).ok()?;
            Some((url.host_str()?.to_lowercase(), url.port().unwrap_or(5432)))
        };
        Some(
            server(offer.url.as_ref().or(offer.settings.get("url"))?)?
                == server(settings.get("url")?)?,
        )
    }

    /// Whether a repair is the team's pipeline's to run: by the setting, or because dbt's login here
    /// may create nothing where the models are.
    pub async fn is_deployed_by_ci(&self, schemas: &[&str], job: &Job) -> Result<bool> {
        let config = self.env.config()?;
        if config.dbt.deployed_by == Deployer::Ci {
            return Ok(true);
        }
        let is_postgres = config.warehouse().is_ok_and(|(_, entry)| entry.kind == "postgres");
        if !is_postgres || config.orchestrator()?.is_some() || schemas.is_empty() {
            return Ok(false);
        }
        let (target, offers) =
            (self.dbt(job).await?.target, self.offers(&config).unwrap_or_default());
        let offer = offers.into_iter().find(|offer| Some(&offer.target) == target.as_ref());
        let Some(role) = offer.and_then(|offer| offer.role) else { return Ok(false) };
        let text = |text: &str| Dialect::Postgres.literal(text);
        let sql = format!(
            "select count(*) from pg_catalog.pg_roles r, pg_catalog.pg_namespace n \
             where r.rolname = {} and n.nspname in ({}) and not has_schema_privilege(r.oid, n.oid, 'create')",
            text(&role),
            Vec::from_iter(schemas.iter().map(|schema| text(schema))).join(", ")
        );
        let warehouse = self.connections.warehouse(job).await?;
        Ok(job.unless_cancelled(warehouse.query(&sql)).await?.into_first().count(0) > 0)
    }
}

/// The next step for whoever has to name the target.
pub fn which_target(offers: &[WarehouseOffer]) -> String {
    let likely = likely_production(offers).map_or("NAME", |offer| &offer.target);
    format!(
        "Name production's target in Settings, or with `countersign production --target {likely}`."
    )
}
