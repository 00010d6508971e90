//! A workspace at a glance.

use countersign_api::WorkspaceStatus;
use countersign_base::Result;
use countersign_ledger::{Member, Policy};
use countersign_remote::kinds::Role;

use crate::{
    connections,
    records::{IMPORTS, ONLY},
    workspace::Workspace,
};

impl Workspace {
    /// A broken config or ledger is reported where it matters, and does not hide the rest.
    pub async fn status(&self) -> Result<WorkspaceStatus> {
        let (config, history) = (self.config().unwrap_or_default(), self.history().await);
        let (ledger_problem, history) = (history.clone().err(), history.unwrap_or_default());
        let Policy { people, domains, autonomy } = history.policy();
        let is_owner =
            |member: &&Member| domains.all().iter().any(|it| it.owners.contains(&member.name));
        let imports = self.get_or_default(&IMPORTS, ONLY).await?;
        let open = self.open_incidents().await?;
        Ok(WorkspaceStatus {
            name: self.root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            path: self.root.display().to_string(),
            is_demo: history.is_demo(),
            warehouse: config
                .warehouse()
                .ok()
                .map(|(_, connection)| connections::describe(connection)),
            failing_connections: self.failing_connections(&config).await?,
            dbt_program: self.toolbox().dbt().map(|program| program.display().to_string()),
            metrics: config.metrics.len(),
            channels: config.with_role(Role::Messages).count(),
            dbt_project: config.dbt.project,
            bi: config.bi.into_iter().map(|bi| bi.path).collect(),
            owners: people.active().filter(is_owner).filter_map(Member::person).collect(),
            me: self.me(&history)?.map(|me| me.person),
            assets: imports.assets,
            problems: imports.problems.len(),
            open_incidents: open.len(),
            store: self.store_status(),
            store_url: self.shared.as_ref().map(|shared| shared.url.clone()),
            is_reviewer: self.is_reviewer(),
            watch: self.watch_status().await?,
            stop: autonomy.stop.clone(),
            ledger_problem,
            applicants: people.applicants.len(),
        })
    }
}
