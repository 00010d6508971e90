//! Reviews a branch, a pull request or the working tree against its base.

use std::collections::BTreeSet;

use countersign_api::{Branches, Goal, PostReview, PostedReview, ReviewChange, ReviewedChange};
use countersign_base::{Code, Error, Job, Result, files};
use countersign_privacy::masking::{Change, Spread};
use countersign_repair::FileChange;
use countersign_review::{ChangeVerdict, Compared, Comparison, Depth};
use countersign_system::git::Git;

use super::BranchReviews;
use crate::{
    config::project_of,
    parts::{catalog::assets::target_of, repository::edits::between},
    refusals::wrong_state,
    steps::deliver::matching::is_same,
};

const READ_BY_DBT: [&str; 7] = [".sql", ".yml", ".yaml", ".md", ".py", ".csv", ".jinja"];
const MAX_FILES: usize = 5000;
const MAX_FILE_BYTES: u64 = 64 * files::MIB;

/// A change to one project.
pub(super) struct Branch {
    /// The base's and the head's.
    pub names: [String; 2],
    /// What turns the working tree into each side.
    to_base: Vec<FileChange>,
    to_head: Vec<FileChange>,
    /// From the base to the head.
    pub files: Vec<FileChange>,
    depth: Depth,
    /// The other projects that it changes.
    elsewhere: Vec<String>,
}

struct Side {
    name: String,
    /// `None` for the working tree.
    commit: Option<String>,
}

impl BranchReviews {
    pub async fn branches(&self, job: &Job) -> Result<Branches> {
        let git = self.checkout_in_git().await?;
        let pulls = match self.hosting() {
            Ok(via) => {
                Some(async { self.connections.github(&via, job).await?.open_pulls().await }.await)
            }
            Err(_) => None,
        };
        Ok(Branches {
            projects: self.env.config()?.projects.into_keys().collect(),
            names: git.branches().await?,
            current: git.current_branch().await?,
            usual_base: git.usual_base().await?,
            pulls_error: pulls.clone().and_then(Result::err),
            pulls: pulls.map(Result::unwrap_or_default),
        })
    }

    pub async fn review_change(&self, request: ReviewChange, job: &Job) -> Result<ReviewedChange> {
        if self.env.host.agent.is_some() && (request.depth.values || request.depth.samples) {
            return Err(wrong_state("Row values are not shown to an agent.", "Leave them out."));
        }
        let (project, branch) = self.find_branch(request, job).await?;
        let Compared { review, values, .. } = Box::pin(project.compare(&branch, job)).await?;
        let can_be_signed = review.can_be_signed() && review.signed_fix.is_none();
        Ok(ReviewedChange { markdown: review.markdown(), review, values, can_be_signed })
    }

    /// The change, with the project that it is in.
    pub(super) async fn find_branch(
        &self,
        request: ReviewChange,
        job: &Job,
    ) -> Result<(Self, Branch)> {
        let config = self.env.config()?;
        let beside = match &request.project {
            Some(name) => vec![config.project_called(name)],
            None => config.projects_beside_the_first(),
        };
        let (mut found, mut refusal) = (Vec::new(), None);
        for name in &beside {
            match self.branch_in(name, &request, job).await {
                Err(error) if error.code == Code::NotFound => refusal = Some(error),
                branch => found.push(branch?),
            }
        }
        let is_open = request.project.is_none() && request.pull.is_none();
        if is_open && found.iter().all(|(_, it)| it.files.is_empty()) {
            // It may be a branch of another project's repository.
            for name in config.projects.keys().filter(|it| !beside.contains(it)) {
                let branch = self.branch_in(name, &request, job).await.ok();
                found.extend(branch.filter(|(_, it)| !it.files.is_empty()));
            }
        }
        found.sort_by_key(|(_, branch)| branch.files.is_empty());
        let mut found = found.into_iter();
        let (project, branch) = found.next().ok_or_else(|| {
            refusal.unwrap_or_else(|| Error::internal("a workspace has no project"))
        })?;
        let elsewhere = found
            .filter(|(_, it)| !it.files.is_empty())
            .map(|(it, _)| it.env.project_name().to_owned());
        Ok((project, Branch { elsewhere: elsewhere.collect(), ..branch }))
    }

    async fn branch_in(
        &self,
        project: &str,
        request: &ReviewChange,
        job: &Job,
    ) -> Result<(Self, Branch)> {
        let project = self.env.narrow(self, project);
        let git = project.checkout_in_git().await?;
        let [base, head] = job.unless_cancelled(project.sides(&git, request.clone(), job)).await?;
        let (to_base, to_head) =
            (project.changes_to(&git, &base).await?, project.changes_to(&git, &head).await?);
        let mut files = between(&to_base, &to_head);
        files.retain(|it| !is_same(&it.before, &it.after));
        let (names, depth) = ([base.name, head.name], request.depth);
        Ok((project, Branch { names, to_base, to_head, files, depth, elsewhere: Vec::new() }))
    }

    pub(super) async fn compare(&self, branch: &Branch, job: &Job) -> Result<Compared> {
        let Branch { names, to_base, to_head, files, depth, elsewhere } = branch;
        self.catalog.sync(job).await?;
        let signed_fix = self.signed_fix_of(files).await?;
        let ([base, head], next_runs) =
            match self.versions(names, [to_base, to_head], files, job).await? {
                // Its signed repair brings the tables into line.
                Ok((versions, _)) if signed_fix.is_some() => (versions, Ok(Default::default())),
                Ok(versions) => versions,
                Err((verdict, why)) => {
                    return Ok(Compared::cut_short(names.clone(), files, verdict, why));
                }
            };
        let warehouse = self.connections.warehouse(job).await;
        let comparison = Comparison {
            base: &base,
            head: &head,
            files,
            next_runs: &next_runs,
            warehouse: warehouse.as_deref().map_err(Error::clone),
            metrics: &self.diagnoser.watched_metrics(&base.graph).await?,
            is_sensitive: &*self.catalog.sensitivity(head.graph.clone()).await?,
            is_a_signed_fix: signed_fix.is_some(),
            depth: *depth,
            now: self.env.now(),
            job,
        };
        let mut compared = comparison.review().await?;
        if let Some(project) = &head.definitions {
            compared.planned.basis = compared.planned.basis_in(project);
        }
        let review = &mut compared.review;
        if let Some(Goal::Deployed { change }) = signed_fix.as_ref().and_then(|it| it.goal()) {
            review.is_signed_to_break = review.models.iter().all(|it| it.can_be_built())
                && compared.planned.breaks.iter().all(|it| change.breaks.contains(it));
        }
        review.signed_fix = signed_fix.map(|it| it.id);
        review.project = Some(self.env.project_name().to_owned()).filter(|it| !it.is_empty());
        for project in elsewhere {
            review.unknown.push(format!("It also changes the project {project}. Review each project by itself, with --project. Each is held against the other as it is today, so merge a new column before you drop the old one."));
            review.is_left_to_a_reader = false;
            if review.verdict != ChangeVerdict::Breaking {
                review.verdict = ChangeVerdict::Unknown;
            }
        }

        let models =
            review.models.iter().filter_map(|it| Some((it, head.graph.get(&it.asset.id)?)));
        let columns = models.map(|(change, model)| {
            let names = match compared.columns.get(&model.id) {
                Some(described) => Vec::from_iter(described.iter().map(String::as_str)),
                None => model.columns.iter().map(|it| it.name.as_str()).collect(),
            };
            (&model.id, names.into_iter().filter(|it| change.may_differ_in(it)).collect())
        });
        let change = Change {
            before: &base.graph,
            after: &head.graph,
            columns: columns.collect(),
            rows: &compared.rows,
            warehouse: warehouse.as_deref().ok(),
        };
        let spread = Box::pin(change.spread(&self.catalog.known_sensitive().await?)).await;
        for Spread { origin, sentence } in spread {
            compared.expose(origin, sentence);
        }
        let review = &mut compared.review;
        review.owners.extend(
            compared
                .exposed
                .iter()
                .filter_map(|id| head.graph.get(id))
                .flat_map(|it| it.owners.clone()),
        );
        let moved = compared.planned.tables.iter().map(|it| &it.asset).chain(&compared.exposed);
        let changed = review
            .changed()
            .chain(moved)
            .filter_map(|id| head.graph.get(id).or(base.graph.get(id)));
        let (targets, history) =
            (Vec::from_iter(changed.map(target_of)), self.ledger.history_to_show().await?);
        let domains =
            history.policy().domains.of(&targets).into_iter().filter(|_| !targets.is_empty());
        let signers = domains.flat_map(|domain| domain.owners.clone());
        review.owners =
            Vec::from_iter(signers.chain(review.owners.drain(..)).collect::<BTreeSet<_>>());
        Ok(compared)
    }

    pub async fn post_review(&self, request: PostReview, job: &Job) -> Result<PostedReview> {
        let (via, markdown) =
            (self.hosting()?, self.scrubbing.fit_to_send(&request.review.markdown()).await?);
        let posted = async {
            self.connections.github(&via, job).await?.keep_comment(request.pull, &markdown).await
        };
        Ok(PostedReview { url: self.connections.noting(&via, posted.await).await? })
    }

    /// The base is where the head left it, so that others' later work is not taken for a change.
    async fn sides(&self, git: &Git, request: ReviewChange, job: &Job) -> Result<[Side; 2]> {
        let [(base, base_revision), (head, head_revision)] = match request {
            ReviewChange { base: Some(base), head, .. } => [
                (base.clone(), Some(base)),
                (head.clone().unwrap_or_else(|| "The working tree".to_owned()), head),
            ],
            ReviewChange { pull: Some(number), head: None, .. } => {
                job.report(format!("Fetching the pull request #{number}"));
                let pull =
                    self.connections.github(&self.hosting()?, job).await?.open_pull(number).await?;
                if pull.is_from_fork {
                    let message = format!(
                        "#{number} comes from a fork, and compiling it would run its Jinja with your logins."
                    );
                    return Err(wrong_state(
                        message,
                        "Read it, check it out, then review the working tree.",
                    ));
                }
                git.fetch(&[
                    format!("refs/pull/{number}/head"),
                    format!("refs/heads/{}", pull.base),
                ])
                .await?;
                [(pull.base, Some(pull.base_commit)), (pull.branch, Some(pull.head_commit))]
            }
            _ => {
                let hint = "Give a base, such as main, or else a pull request's number.";
                return Err(Error::new(Code::BadInput, "There is nothing to compare with.", hint));
            }
        };
        let tip = git.commit_of(head_revision.as_deref().unwrap_or("HEAD")).await?;
        let base_tip = git.commit_of(base_revision.as_deref().unwrap_or_default()).await?;
        Ok([
            Side { name: base, commit: Some(git.fork_point(&base_tip, &tip).await?) },
            Side { name: head, commit: head_revision.map(|_| tip) },
        ])
    }

    /// What turns the working tree into that side.
    async fn changes_to(&self, git: &Git, side: &Side) -> Result<Vec<FileChange>> {
        let Some(commit) = &side.commit else { return Ok(Vec::new()) };
        let config = self.env.config()?;
        let (project, artifacts) = (project_of(&config)?, config.artifacts());
        let mut paths = git.differing_from(commit).await?;
        paths.retain(|path| {
            is_read_by_dbt(path)
                && artifacts.as_ref().is_none_or(|it| !project.join(path).starts_with(it))
        });
        if paths.len() > MAX_FILES {
            let message =
                format!("{} differs from the working tree in over {MAX_FILES} files.", side.name);
            return Err(Error::new(
                Code::TooLarge,
                message,
                "Check that the base is the right one.",
            ));
        }
        let mut changes = Vec::new();
        for path in BTreeSet::from_iter(paths) {
            let file = project.join(&path);
            let before =
                file.is_file().then(|| files::read_text(&file, MAX_FILE_BYTES)).transpose()?;
            let after = git.show(commit, &path).await?.map(files::decode);
            changes.extend((before != after).then_some(FileChange { path, before, after }));
        }
        Ok(changes)
    }

    async fn checkout_in_git(&self) -> Result<Git> {
        self.env.ensure_no_reviewer()?;
        let hint = "Put it under git, since a review compares two of its commits.";
        self.repository
            .git()
            .await?
            .ok_or_else(|| wrong_state("The dbt project is not a git checkout.", hint))
    }

    fn hosting(&self) -> Result<String> {
        let config = self.env.config()?;
        let found = config.hosts().next().map(|(name, _)| name.to_owned());
        let hint = "Add one in Settings, or with `countersign connections add NAME --kind github`.";
        found.ok_or_else(|| Error::new(Code::BadConfig, "There is no GitHub connection.", hint))
    }
}

/// Whether a file of the project can change what dbt builds.
pub(super) fn is_read_by_dbt(path: &str) -> bool {
    let is_private = path.starts_with('.') || path == "profiles.yml";
    READ_BY_DBT.iter().any(|ending| path.to_lowercase().ends_with(ending))
        && !is_private
        && !path.starts_with("dbt_packages/")
}
