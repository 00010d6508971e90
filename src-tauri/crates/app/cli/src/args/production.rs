use countersign_api::Deployer;

use super::named;

#[derive(clap::Args)]
pub struct Production {
    /// The dbt target that builds production
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
    /// The folder with production's manifest.json
    #[arg(long, value_name = "DIR")]
    pub artifacts: Option<String>,
    /// Who runs a repair: countersign, or ci for your own pipeline
    #[arg(long, value_name = "WHO", value_parser = named::<Deployer>)]
    pub deployed_by: Option<Deployer>,
    /// The branch that production is built from
    #[arg(long, value_name = "NAME")]
    pub branch: Option<String>,
}

#[derive(clap::Args)]
pub struct Gate {
    /// The dbt project. Otherwise each in this repository, or with --deploy the one under [dbt]
    #[arg(long, value_name = "NAME")]
    pub project: Option<String>,
    /// Also review a branch that carries nothing signed, and refuse it if it needs a signature
    #[arg(long, conflicts_with = "deploy")]
    pub review: bool,
    /// The branch that it would be merged into. Otherwise production's
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Otherwise the commit that is checked out
    #[arg(long, value_name = "REF")]
    pub head: Option<String>,
    /// On production's own branch: print the repairs that are due
    #[arg(long, conflicts_with = "base")]
    pub deploy: bool,
    /// The ledger's root. Otherwise the one in the base's countersign.toml
    #[arg(long, value_name = "HASH")]
    pub root: Option<String>,
}
