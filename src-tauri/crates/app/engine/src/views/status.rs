//! A workspace at a glance.

use countersign_api::{StoreStatus, WatchStatus, WorkspaceStatus};
use countersign_base::Result;
use countersign_connection::Role;
use countersign_ledger::{Member, Policy};

use super::Views;
use crate::{
    folders::STATE_FOLDER,
    parts::connections::open::{describe, postgres_at},
    records::{HEARTBEAT, IMPORTS, ONLY, UNFINISHED_DEMO},
};

impl Views {
    pub fn store_status(&self) -> StoreStatus {
        let local = format!("SQLite in {STATE_FOLDER}");
        StoreStatus {
            place: self.env.shared.as_ref().map_or(local, |shared| postgres_at(&shared.url)),
            is_shared: self.env.shared.is_some(),
        }
    }

    pub async fn watch_status(&self) -> Result<WatchStatus> {
        Ok(WatchStatus {
            is_on: self.env.is_watching(),
            every_minutes: self.env.config().unwrap_or_default().watch.every_minutes,
            heartbeat: self.store.get(&HEARTBEAT, ONLY).await?.map(|stored| stored.value),
        })
    }

    /// A broken config or ledger is reported where it matters, and does not hide the rest.
    pub async fn status(&self) -> Result<WorkspaceStatus> {
        let (config, history) =
            (self.env.config().unwrap_or_default(), self.ledger.history().await);
        let (ledger_problem, history) = (history.clone().err(), history.unwrap_or_default());
        let Policy { people, domains, autonomy, .. } = history.policy();
        let is_owner =
            |member: &&Member| domains.all().iter().any(|it| it.owners.contains(&member.name));
        let imports = self.store.get_or_default(&IMPORTS, ONLY).await?;
        let open = self.records.open_incidents().await?;
        Ok(WorkspaceStatus {
            // A reviewer's folder is named after the store's database.
            name: match self.env.is_reviewer() && !imports.project.is_empty() {
                true => imports.project,
                false => {
                    self.env.root.file_name().unwrap_or_default().to_string_lossy().into_owned()
                }
            },
            is_unfinished_demo: history.is_demo() && self.store.count(&UNFINISHED_DEMO).await? > 0,
            path: self.env.root.display().to_string(),
            is_demo: history.is_demo(),
            warehouse: config.warehouse().ok().map(|(_, connection)| describe(connection)),
            failing_connections: self.connections.failing_connections(&config).await?,
            dbt_program: self
                .connections
                .tool_locator()
                .dbt()
                .map(|program| program.display().to_string()),
            metrics: self.rules.metrics_to_show().await.map_or(0, |all| all.len()),
            channels: config.with_role(Role::Messages).count(),
            dbt_project: config.dbt.project,
            dbt_artifacts: config.dbt.artifacts,
            bi: config.bi.into_iter().map(|bi| bi.path).collect(),
            owners: people.active().filter(is_owner).filter_map(Member::person).collect(),
            me: self.identity.me(&history)?.map(|me| me.person),
            assets: imports.assets,
            problems: imports.problems.len(),
            open_incidents: open.len(),
            store: self.store_status(),
            store_url: self.env.shared.as_ref().map(|shared| shared.url.clone()),
            is_reviewer: self.env.is_reviewer(),
            watch: self.watch_status().await?,
            stop: autonomy.stop.clone(),
            ledger_problem,
            applicants: people.applicants.len(),
        })
    }
}
