//! A check for the team's CI: a fix goes to production only as it was signed.

use countersign_api::{Gate, GateReport, GatedFix, Goal, ProposalStatus, ReviewChange};
use countersign_base::{Code, Digest, Error, Job, Result, files, words};
use countersign_ledger::{Event, History, Permission};
use countersign_repair::FileChange;
use countersign_review::ChangeVerdict;
use countersign_store::{Select, Stored};
use countersign_system::git::{Git, ProductionBranch};

use super::{
    BranchReviews,
    planned::{BRING_UP_TO_DATE, moved_under},
    review::is_read_by_dbt,
};
use crate::{
    config::{Config, FILE, project_of},
    records::{Proposal, is_intact},
    refusals::{is_outdated, wrong_state},
    steps::deliver::matching::{Likeness, compare},
};

impl BranchReviews {
    /// A fix that differs is a finding. Whatever keeps it from telling is an error.
    pub async fn gate(&self, request: Gate, job: &Job) -> Result<GateReport> {
        let projects = match &request.project {
            // The commands that are due are for one project's folder.
            None if !request.deploy => self.env.config()?.projects_beside_the_first(),
            project => {
                vec![self.env.config()?.project_called(project.as_deref().unwrap_or_default())]
            }
        };
        let mut fixes = Vec::new();
        for project in projects {
            fixes.extend(
                Box::pin(self.env.narrow(self, &project).gate_project(&request, job)).await?,
            );
        }
        Ok(GateReport { passed: fixes.iter().all(|fix| fix.refusal.is_none()), fixes })
    }

    async fn gate_project(&self, request: &Gate, job: &Job) -> Result<Vec<GatedFix>> {
        let git = self.repository.git().await?.ok_or_else(|| {
            wrong_state(
                "The dbt project is not a git checkout.",
                "Run the gate in a clone with its history.",
            )
        })?;
        let head = git.commit_of(request.head.as_deref().unwrap_or("HEAD")).await?;
        let base = match &request.base {
            _ if request.deploy => head.clone(),
            Some(base) => git.commit_of(base).await?,
            None => {
                ProductionBranch::find(
                    &project_of(&self.env.config()?)?,
                    self.env.config()?.dbt.branch.as_deref(),
                )?
                .commit
            }
        };
        let history = self.ledger.history_afresh().await?;
        self.ensure_trusted(&history, request.root.as_deref(), &base).await?;
        let carried = match request.deploy {
            true => self
                .delivery
                .signed_fixes_in(&head)
                .await?
                .into_iter()
                .map(|fix| (fix, Likeness::Exact))
                .collect(),
            false => {
                let changes =
                    changes_between(&git, &git.fork_point(&base, &head).await?, &head).await?;
                self.fixes_carried_by(&changes, &history).await?
            }
        };
        let mut fixes = Vec::new();
        for (fix, likeness) in carried {
            let mut refusal = match likeness {
                Likeness::Differs(paths) => {
                    Some(format!("The branch differs from it in {}.", words::list(paths)))
                }
                _ => Box::pin(self.refusal(&fix, &history, &head, job)).await?,
            };
            if let (None, false, Some(Goal::Deployed { change })) =
                (&refusal, request.deploy, fix.goal())
            {
                let onto = self.runner.dbt(job).await?.export(&base).await?;
                let moved = Box::pin(moved_under(change, &onto, fix.files(), job)).await?;
                refusal = moved.map(|it| format!("{it} {BRING_UP_TO_DATE}"));
            }
            let commands =
                if refusal.is_none() { fix.rerun().commands.clone() } else { Vec::new() };
            let Proposal { id, title, .. } = fix.value;
            fixes.push(GatedFix { proposal: id, title, refusal, commands });
        }
        if request.review && !request.deploy && fixes.is_empty() {
            fixes.extend(self.unsigned(base, head, job).await?);
        }
        Ok(fixes)
    }

    /// The refusal of a branch that nobody has asked to have signed, unless it needs no signature.
    async fn unsigned(&self, base: String, head: String, job: &Job) -> Result<Option<GatedFix>> {
        let project = Some(self.env.project_name().to_owned());
        let request =
            ReviewChange { base: Some(base), head: Some(head), project, ..ReviewChange::default() };
        let review = self.review_change(request, job).await?.review;
        let why = match review.verdict {
            ChangeVerdict::Safe | ChangeVerdict::Risky => return Ok(None),
            ChangeVerdict::ChangesNumbers => "It moves numbers",
            ChangeVerdict::Breaking => "It is a breaking change",
            ChangeVerdict::ExposesData => "It exposes sensitive data",
            ChangeVerdict::Unknown => "Not all of its effect is known",
        };
        let refusal = Some(format!(
            "{why}, and nobody has signed it. Ask with `countersign review --propose`."
        ));
        Ok(Some(GatedFix {
            proposal: "The branch".to_owned(),
            title: "not proposed".to_owned(),
            refusal,
            commands: Vec::new(),
        }))
    }

    /// Refuses unless the ledger is the one that something outside the branch names.
    async fn ensure_trusted(
        &self,
        history: &History,
        given: Option<&str>,
        base: &str,
    ) -> Result<()> {
        let cannot_tell =
            |message: &str, hint: &str| Err(Error::new(Code::Untrusted, message, hint));
        let file = match Git::open(&self.env.root).await? {
            Some(git) => git.show(base, FILE).await?.map(files::decode),
            None => None,
        };
        let narrowed = |file: &str| Config::parse(file)?.narrowed_to(self.env.project_name());
        let (ours, theirs) = (self.env.config()?, file.as_deref().map(narrowed).transpose()?);
        // A copy of the ledger that stops before a rejection has the same root.
        if theirs.as_ref().is_some_and(|it| {
            it.store.is_some() && (&it.store, &it.dbt.project) != (&ours.store, &ours.dbt.project)
        }) {
            return cannot_tell(
                "The branch changes where the store or the dbt project is, so the gate cannot tell what was signed.",
                "Have an admin merge that change by itself.",
            );
        }
        let named = theirs.and_then(|config| config.store?.root);
        match given.filter(|root| !root.trim().is_empty()).or(named.as_deref()).map(Digest::typed) {
            Some(root) if root == history.founded()?.root => Ok(()),
            Some(_) => Err(Error::new(
                Code::LedgerBroken,
                "The store's ledger is not the one that the gate was told to trust.",
                "Check the store's URL, and the root that `countersign people` shows.",
            )),
            None => cannot_tell(
                "Nothing outside the branch says which ledger to trust.",
                "Give --root from a CI variable, or commit `root` under [store] to the base branch.",
            ),
        }
    }

    async fn fixes_carried_by(
        &self,
        changes: &[FileChange],
        history: &History,
    ) -> Result<Vec<(Stored<Proposal>, Likeness)>> {
        let (proposals, open) =
            (self.records.proposals(Select::All).await?, self.records.open_items().await?);
        for entry in self.ledger.entries_after(0, history).await? {
            if let Event::Proposed { proposal, digest, .. } = &entry.event
                && !proposals
                    .iter()
                    .any(|it| it.id == *proposal && it.digest == *digest && is_intact(it))
            {
                let message = format!(
                    "The store has lost or altered {proposal}, so the gate cannot tell whether the branch carries it."
                );
                return Err(Error::new(
                    Code::DigestMismatch,
                    message,
                    "Restore a backup, and find out who can write the store.",
                ));
            }
        }
        // A fix that has run is in production already, and can only be a branch's starting point.
        let waiting = proposals
            .into_iter()
            .rev()
            .filter(|it| it.run.is_none() && it.project == self.env.project_name());
        let mut carried: Vec<_> = waiting.map(|fix| (likeness(changes, &fix), fix)).collect();
        carried.retain(|(likeness, fix)| match likeness {
            Likeness::Unrelated => false,
            Likeness::Differs(_) => open.iter().any(|incident| incident.id() == fix.incident),
            Likeness::Exact => true,
        });
        // Revisions of one fix are much alike, and the one that could pass speaks for them.
        let rank = |(likeness, fix): &(Likeness, Stored<Proposal>)| {
            (*likeness != Likeness::Exact, fix.status != ProposalStatus::Approved)
        };
        Ok(carried
            .into_iter()
            .min_by_key(rank)
            .map(|(likeness, fix)| (fix, likeness))
            .into_iter()
            .collect())
    }

    /// The signed fix that these changes are, exactly.
    pub async fn signed_fix_of(&self, changes: &[FileChange]) -> Result<Option<Proposal>> {
        let is_it = |fix: &Stored<Proposal>| {
            fix.status == ProposalStatus::Approved
                && fix.project == self.env.project_name()
                && likeness(changes, fix) == Likeness::Exact
        };
        Ok(self.records.proposals_under_way().await?.into_iter().find(is_it).map(|fix| fix.value))
    }

    /// Why a commit that holds the fix's files may not be deployed.
    async fn refusal(
        &self,
        fix: &Proposal,
        history: &History,
        head: &str,
        job: &Job,
    ) -> Result<Option<String>> {
        if let Err(refusal) = self.signing.authorization(
            history,
            fix,
            Permission::RequestedMerge,
            &*self.catalog.graph(job).await?,
        ) {
            return Ok(Some(refusal.message));
        }
        if fix.task().is_some() {
            return Ok(None);
        }
        match self
            .reruns
            .preflight(fix, self.runner.dbt(job).await?.export(head).await?, false, job)
            .await
        {
            Err(refusal) if is_outdated(&refusal) => Ok(Some(refusal.message)),
            checked => checked.map(|_| None),
        }
    }
}

/// A planned change is a branch of the team's own, of which only what dbt reads is signed. Any
/// further edit of one of its files changes the numbers too.
fn likeness(branch: &[FileChange], fix: &Proposal) -> Likeness {
    if !matches!(fix.goal(), Some(Goal::Deployed { .. })) {
        return compare(branch, fix.files());
    }
    let read = Vec::from_iter(
        branch.iter().filter(|it| !it.path.starts_with('/') && is_read_by_dbt(&it.path)).cloned(),
    );
    let shared = read.iter().filter(|it| fix.files().iter().any(|own| own.path == it.path));
    match (compare(&read, fix.files()), Vec::from_iter(shared.map(|it| it.path.clone()))) {
        (Likeness::Unrelated, shared) if !shared.is_empty() => Likeness::Differs(shared),
        (likeness, _) => likeness,
    }
}

/// A file outside the dbt project is listed without its content.
async fn changes_between(git: &Git, base: &str, head: &str) -> Result<Vec<FileChange>> {
    let mut changes = Vec::new();
    for path in git.changed_between(base, head).await? {
        let (mut before, mut after) = (None, None);
        if !path.starts_with(":/") {
            before = git.show(base, &path).await?.map(files::decode);
            after = git.show(head, &path).await?.map(files::decode);
        }
        changes.push(FileChange { path: path.trim_start_matches(':').to_owned(), before, after });
    }
    Ok(changes)
}
