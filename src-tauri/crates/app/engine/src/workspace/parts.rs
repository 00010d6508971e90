//! Opens a workspace, and gives each part the others that it uses.

use std::{path::Path, sync::Arc};

use countersign_base::{Error, Result, files};
use countersign_store::Store;
use countersign_system::temporary::remove_abandoned_copies;

use crate::{
    agents::Agents,
    branches::BranchReviews,
    conduct::Conductor,
    config::Config,
    folders::{STATE_FOLDER, root_of},
    host::Host,
    parts::{
        catalog::Catalog,
        connections::{Connections, store::open_store},
        env::{Env, PerProject},
        identity::Identity,
        ledger::Ledger,
        locks::Locks,
        records::Records,
        repository::Repository,
        rules::TeamRules,
        runner::Runner,
        scrubbing::{Scrubbing, Secrets},
        stages::Stages,
    },
    records::upgrade,
    setup::Setup,
    steps::{
        alert::Alerts, check::Checks, deliver::Deliveries, diagnose::Diagnoser, file::Filing,
        handoff::Handoffs, propose::Proposer, request::Requests, rerun::Reruns, sign::Signing,
        triage::Triage,
    },
    team::Governance,
    views::Views,
};

/// Each line is a part, with the parts that it is given and, after a semicolon, its own caches.
/// A part can only be given those above it, so there is no circle. One that is `each` works on one
/// dbt project at a time, and one that is `once` on the whole workspace.
macro_rules! parts {
    ($env:ident, $store:ident, $secrets:ident; $($times:ident $name:ident: $part:ident($($given:ident),* $(; $($cache:ident),*)?),)*) => {
        #[allow(dead_code, reason = "Some parts are used only by other parts.")]
        pub struct Workspace {
            pub env: Arc<Env>,
            pub store: Store,
            $(pub $name: Arc<$part>,)*
        }

        fn assemble($env: Arc<Env>, $store: Store, $secrets: Arc<Secrets>) -> Workspace {
            $(let $name = Arc::new($part { $($given: $given.clone(),)* $($($cache: Default::default(),)*)? });)*
            Workspace { env: $env, store: $store, $($name),* }
        }

        impl PerProject for Workspace {
            fn with_env(&self, env: &Arc<Env>) -> Self {
                Self { env: env.clone(), store: self.store.clone(), $($name: self.$name.with_env(env)),* }
            }
        }

        $(per_project!($times $part($($given),*; $($($cache),*)?));)*
    };
}

macro_rules! per_project {
    (once $part:ident $fields:tt) => {
        impl PerProject for Arc<$part> {
            fn with_env(&self, _: &Arc<Env>) -> Self {
                self.clone()
            }
        }
    };
    (each $part:ident($($given:ident),*; $($cache:ident),*)) => {
        impl PerProject for $part {
            fn with_env(&self, env: &Arc<Env>) -> Self {
                Self { $($given: self.$given.with_env(env),)* $($cache: self.$cache.clone(),)* }
            }
        }

        impl PerProject for Arc<$part> {
            fn with_env(&self, env: &Arc<Env>) -> Self {
                Arc::new($part::with_env(self, env))
            }
        }
    };
}

parts! {
    env, store, secrets;
    once locks: Locks(store, env; looks),
    once ledger: Ledger(store, env; known),
    once identity: Identity(env, locks, ledger),
    once scrubbing: Scrubbing(secrets),
    each connections: Connections(store, env),
    once records: Records(store, env, locks, ledger),
    each repository: Repository(store, env, locks),
    once stages: Stages(store, env, ledger, identity, records, repository),
    each catalog: Catalog(store, env, locks, scrubbing, connections; graph_cache, mirror_cache, last_fetch),
    once rules: TeamRules(store, env, locks, ledger, identity, scrubbing, records, catalog),
    each runner: Runner(store, env, connections, repository, catalog),
    once triage: Triage(store, env, locks, ledger, identity, records, repository, catalog, rules),
    once checks: Checks(store, env, locks, ledger, identity, connections, records, catalog, rules, runner, triage),
    each diagnoser: Diagnoser(store, env, locks, identity, scrubbing, connections, records, repository, catalog, rules, runner, triage),
    once alerts: Alerts(store, env, locks, ledger, scrubbing, connections, records, stages, catalog, rules, triage),
    each signing: Signing(store, env, ledger, identity, records, repository, catalog),
    each filing: Filing(store, env, locks, ledger, scrubbing, records, catalog, alerts),
    each requests: Requests(store, env, locks, ledger, identity, connections, records, repository, catalog, runner, triage, diagnoser, alerts, filing),
    each proposer: Proposer(store, env, locks, ledger, identity, scrubbing, connections, records, repository, catalog, diagnoser, alerts, filing, requests),
    each delivery: Deliveries(store, env, locks, ledger, identity, scrubbing, connections, records, repository, catalog, signing),
    each reruns: Reruns(store, env, locks, ledger, identity, scrubbing, connections, records, repository, catalog, runner, checks, diagnoser, signing, requests, delivery),
    once handoffs: Handoffs(store, env, locks, ledger, identity, scrubbing, connections, records, triage, signing, requests, proposer),
    each conductor: Conductor(store, env, locks, ledger, records, repository, stages, catalog, runner, triage, checks, diagnoser, alerts, signing, requests, proposer, delivery, reruns, handoffs),
    once views: Views(store, env, ledger, identity, connections, records, repository, stages, catalog, rules, signing; indexed),
    each agents: Agents(store, env, locks, ledger, identity, connections, records, repository, stages, catalog, rules, triage, checks, diagnoser, alerts, proposer, handoffs, conductor, views),
    each branches: BranchReviews(env, locks, ledger, identity, filing, scrubbing, connections, records, repository, catalog, runner, diagnoser, signing, delivery, reruns),
    once team: Governance(store, env, ledger, identity, catalog),
    once setup: Setup(store, env, connections, repository, catalog, runner),
}

impl Workspace {
    /// The workspace that holds `folder`.
    pub async fn open(host: Host, folder: &Path) -> Result<Self> {
        let root = root_of(folder)?;
        host.ensure_may_open(&root)?;
        let shared = Config::read(&root)?.store;
        let ignore = root.join(STATE_FOLDER).join(".gitignore");
        if !ignore.exists() {
            files::write(&ignore, "*\n")?;
        }
        tokio::task::spawn_blocking(remove_abandoned_copies).await.map_err(Error::internal)?;
        let (secrets, store) =
            (Secrets::of(&root)?, open_store(&host, &root, shared.as_ref()).await?);
        upgrade(&store).await?;
        Ok(assemble(
            Arc::new(Env { root, host, shared, project: None }),
            store.filtered_by(secrets.clone()),
            secrets,
        ))
    }
}
