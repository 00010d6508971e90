//! Whether this machine has what Countersign needs.

use countersign_api::{Checkup, Fitness};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_connection::Role;
use countersign_system::git::Git;

use crate::{
    parts::connections::open::{dbt_missing, tool_locator},
    refusals::wrong_state,
    session::Engine,
    workspace::parts::Workspace,
};

fn judged(subject: &str, otherwise: Fitness, outcome: Result<String>) -> Checkup {
    let (fitness, detail, hint) = match outcome {
        Ok(detail) => (Fitness::Fine, detail, None),
        Err(error) => (otherwise, error.message, Some(error.hint)),
    };
    Checkup { subject: subject.to_owned(), fitness, detail, hint }
}

impl Engine {
    pub(crate) async fn examine(&self, job: &Job) -> Result<Vec<Checkup>> {
        job.report("Looking at this machine");
        let (host, workspace) = (&self.host, self.workspace().await);
        let data =
            host.remember("doctor.json", &host.now()).map(|()| host.data_dir.display().to_string());
        let keychain = job.unless_cancelled(host.with_keychain(|it| it.get("doctor"))).await;
        let dbt = match &workspace {
            Ok(workspace) => workspace.connections.tool_locator().dbt(),
            Err(_) => tool_locator(host, None, &[]).dbt(),
        };
        let mut found = vec![
            judged("Data folder", Fitness::Broken, data),
            judged("Keychain", Fitness::Limited, keychain.map(|_| "It answers.".to_owned())),
            judged("git", Fitness::Limited, Git::version().await),
            judged(
                "dbt",
                Fitness::Limited,
                dbt.map(|it| it.display().to_string()).ok_or_else(dbt_missing),
            ),
        ];
        match workspace {
            Ok(workspace) => found.extend(workspace.examine(job).await?),
            Err(error) => {
                let fitness = if error.code == Code::NoWorkspace {
                    Fitness::Limited
                } else {
                    Fitness::Broken
                };
                found.push(judged("Workspace", fitness, Err(error)));
            }
        }
        job.ensure_active().map(|()| found)
    }
}

impl Workspace {
    async fn examine(&self, job: &Job) -> Result<Vec<Checkup>> {
        let (status, history) = (self.views.status().await?, self.ledger.history_afresh().await);
        let ledger =
            history.map(|it| format!("{}, all sound.", words::count(it.length(), "event")));
        let key = status.me.map(|me| me.name).ok_or_else(|| {
            let hint = "To sign, make one in Settings, or with `countersign init`.";
            Error::new(Code::NoKey, "This machine has no signing key.", hint)
        });
        let graph = self.catalog.sync(job).await.and_then(|synced| match synced.problems.len() {
            0 => Ok(words::count(synced.assets, "asset") + "."),
            count => Err(wrong_state(
                format!(
                    "{}, with {}.",
                    words::count(synced.assets, "asset"),
                    words::count(count, "problem")
                ),
                "See Unresolved links, or `countersign problems`.",
            )),
        });
        let mut found = vec![
            judged("Workspace", Fitness::Broken, self.env.config().map(|_| status.path)),
            judged("Ledger", Fitness::Broken, ledger),
            judged("Signing key", Fitness::Limited, key),
            judged("Graph", Fitness::Limited, graph),
        ];
        let config = self.env.config().unwrap_or_default();
        if !status.is_reviewer
            && let Err(error) = config.warehouse()
        {
            found.push(judged("Warehouse", Fitness::Limited, Err(error)));
        }
        // The test of a channel would send a message.
        let silent = config.connections.iter().filter(|(_, it)| it.role() != Some(Role::Messages));
        for (name, _) in silent.filter(|_| !status.is_reviewer) {
            let Some(tested) = self.setup.test_connection(name, job).await?.status else {
                continue;
            };
            let outcome = match (tested.error, tested.health) {
                (Some(error), _) => Err(error),
                (None, Some(health)) if health.is_healthy => Ok(health.summary),
                (None, health) => Err(wrong_state(
                    health.map(|it| it.summary).unwrap_or_default(),
                    "Fix the service, and test the connection again.",
                )),
            };
            found.push(judged(&format!("Connection {name}"), Fitness::Broken, outcome));
        }
        Ok(found)
    }
}
