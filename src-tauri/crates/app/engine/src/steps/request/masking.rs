//! Sensitive columns, and the proposals that mask them.

use countersign_api::{
    Checkout, FindingView, Goal, MaskingView, ProposeMasking, RequestKind, Task,
};
use countersign_base::{Job, Result, words};
use countersign_graph::{Asset, AssetId, Graph};
use countersign_privacy::masking::{self, Edits, Means, Method, Policy, Subject};
use countersign_repair::{Plan, Purpose, Verification};
use countersign_store::Batch;
use countersign_warehouses::Warehouse;

use super::Requests;
use crate::{
    parts::locks::{Lock, LockOn},
    records::{Ask, ONLY, Origin, Proposal, REQUESTS, SENSITIVE, Scanned, WorkItem},
    refusals::wrong_state,
    steps::file::requests::{TaskDraft, title_of},
};

fn subject_of(asset: &AssetId, column: &str) -> String {
    format!("masking {asset} {}", column.to_lowercase())
}

fn shows_nothing(subject: &Subject) -> countersign_base::Error {
    wrong_state(
        format!("{} shows no values as it is.", subject.name()),
        "There is nothing to mask.",
    )
}

impl Requests {
    pub async fn masking(&self) -> Result<MaskingView> {
        let Scanned { at, findings, unknown, means, .. } =
            self.store.get_or_default(&SENSITIVE, ONLY).await?;
        let (subjects, notes) = (self.subjects().await?, self.catalog.notes().await?);
        let view = |mut finding: masking::Finding| {
            let latest = subjects.latest(&subject_of(&finding.asset.id, &finding.column));
            // A verification that has passed since the scan is the newer look at the column.
            if let Some(done) = latest.filter(|it| {
                it.verification.as_ref().is_some_and(|it| it.passed && Some(it.at) >= at)
            }) {
                finding.is_masked = done.undoes.is_none();
            }
            FindingView {
                proposal: latest.map(Proposal::summary),
                dismissed: finding.dismissal(&notes).cloned(),
                finding,
            }
        };
        let mut findings = Vec::from_iter(findings.into_iter().map(view));
        findings.sort_by_key(|it| it.dismissed.is_some());
        Ok(MaskingView { scanned_at: at, findings, unknown, means })
    }

    pub async fn scan_sensitive(&self, job: &Job) -> Result<MaskingView> {
        self.env.ensure_no_reviewer()?;
        self.catalog.sync(job).await?;
        let (graph, warehouse) =
            (self.catalog.graph(job).await?, self.connections.warehouse(job).await?);
        let masking::Scan { mut findings, cleared, unknown } =
            masking::scan(&graph, &*warehouse, job).await?;
        // A sample misses the few rows that came in while a signed mask was off.
        let subjects = self.subjects().await?;
        for finding in findings.iter_mut().filter(|it| it.is_masked) {
            let latest = subjects.latest(&subject_of(&finding.asset.id, &finding.column));
            if let Some(mask) = latest.filter(|it| it.task().is_none())
                && let Some(subject) = self.masked_by(mask, &graph, &*warehouse).await?
            {
                finding.is_masked =
                    job.unless_cancelled(subject.showing(&*warehouse)).await?.is_empty();
            }
        }
        let (means, mut batch) = (Means::of(warehouse.dialect()), Batch::default());
        batch.put(
            &SENSITIVE,
            ONLY,
            &Scanned { at: Some(self.env.now()), findings, cleared, unknown, means },
        )?;
        self.store.commit(batch).await?;
        self.masking().await
    }

    pub async fn propose_masking(&self, request: ProposeMasking, job: &Job) -> Result<Proposal> {
        self.env.ensure_no_reviewer()?;
        let lock = self.locks.lock(LockOn::Requests, job).await?;
        self.catalog.sync(job).await?;
        let (graph, warehouse) =
            (self.catalog.graph(job).await?, self.connections.warehouse(job).await?);
        let table = graph.resolve_table(&request.asset)?;
        let subject =
            Subject::find(&graph, &*warehouse, table, &request.column, request.method).await?;
        let key = subject_of(&table.id, subject.column());
        if let Some(open) = self.subjects().await?.in_hand(&key)
            && !self.is_a_stale_mask(open).await?
        {
            return Ok(open.clone());
        }
        let dashboards = subject.dashboards().into_iter().map(|it| match it.is_embedded {
            true => format!("{} (embedded)", it.asset.name),
            false => it.asset.name,
        });
        let reach = match words::list(dashboards).as_str() {
            "" => "no dashboard that is known".to_owned(),
            dashboards => dashboards.to_owned(),
        };
        let asked = Ask {
            kind: RequestKind::Masking,
            subject: Some(key),
            title: title_of(&format!("Mask {}", subject.name())),
            reason: format!("The values of {} are sensitive, and reach {reach}.", subject.name()),
            by: self.identity.actor().await?,
            asset: table.id.clone(),
            models: Vec::new(),
        };
        if request.means != Some(Means::Policy) {
            return self.mask_by_diff(&lock, asked, &subject, None, job).await;
        }
        let Policy { mask, statements, undo, cautions } = subject.policy(&request.exempt)?;
        let look = Verification::of(mask.look(&*warehouse).await?, self.env.now());
        if look.passed {
            return Err(shows_nothing(&subject));
        }
        let roles = match words::list(&request.exempt).as_str() {
            "" => "every role".to_owned(),
            exempt => format!("every role but {exempt}"),
        };
        let draft = TaskDraft {
            title: asked.title.clone(),
            assets: vec![table.id.clone()],
            steps: vec![format!(
                "One policy covers the column and its copies: {} in all.",
                words::count(mask.columns.len(), "column")
            )],
            changes: Vec::new(),
            undo: "Takes the policy off each column, and drops it.".to_owned(),
            look: Some(look),
            task: Task {
                outcome: format!(
                    "The warehouse hides the values of {} from {roles}.",
                    subject.name()
                ),
                connection: self.connections.warehouse_name()?,
                goal: Goal::Masked { mask },
                statements,
                undo,
            },
            cautions,
        };
        self.filing.file_task(&lock, asked, draft, None, job).await
    }

    /// A first mask whose diff no longer applies. A new one takes its place in the same request.
    async fn is_a_stale_mask(&self, mask: &Proposal) -> Result<bool> {
        let request = self.records.find(&REQUESTS, "incident", &mask.incident).await?;
        Ok(mask.is_open()
            && mask.undoes.is_none()
            && !request.is_for_a_lost_mask()
            && self.repository.checkout(mask) == Checkout::Moved)
    }

    /// The column that this proposal's request masks, by the method of its newest diff.
    pub async fn masked_by<'g>(
        &self,
        proposal: &Proposal,
        graph: &'g Graph,
        warehouse: &dyn Warehouse,
    ) -> Result<Option<Subject<'g>>> {
        let requests = self.store.all(&REQUESTS).await?;
        let ask_of = |it: &Proposal| Some(&requests.iter().find(|own| own.key == it.incident)?.ask);
        let Some((ask, table, column)) =
            ask_of(proposal).and_then(|it| Some((it, graph.get(&it.asset)?, it.masked_column()?)))
        else {
            return Ok(None);
        };
        let mut masks = self.records.proposals_of(&requests).await?;
        masks.retain(|it| it.origin.is_of(RequestKind::Masking) && it.undoes.is_none());
        // One that only reruns has no files to tell by.
        let newest = masks.iter().rfind(|it| {
            !it.files().is_empty() && ask_of(it).is_some_and(|it| it.subject == ask.subject)
        });
        let method = newest.map(|it| Method::used_in(it.files()));
        let subject = Subject::find(graph, warehouse, table, column, method).await?;
        Ok(Some(subject.beside(&Vec::from_iter(masks.iter().flat_map(|it| it.files().to_vec())))))
    }

    /// An ordinary fix: it is rehearsed, merged, rerun and handed over to the BI owners.
    /// `earlier` is a mask of the same column that has come off.
    pub(super) async fn mask_by_diff(
        &self,
        _: &Lock,
        asked: Ask,
        subject: &Subject<'_>,
        earlier: Option<&Proposal>,
        job: &Job,
    ) -> Result<Proposal> {
        let showing = subject.showing(&*self.connections.warehouse(job).await?).await?;
        // Where its code still has the mask, a table needs only a rebuild.
        let unedited = Vec::from_iter(
            earlier
                .filter(|it| self.repository.is_in_checkout(it))
                .into_iter()
                .flat_map(Proposal::files)
                .map(|it| &it.path),
        );
        let is_masked = |model: &Asset, column: &str| {
            let shows = showing.iter().any(|it| it.asset == model.id && it.column == column);
            model.column(column).is_some_and(|it| !it.copied) && !shows && earlier.is_some()
                || model.path.iter().any(|it| unedited.contains(&it))
        };
        let Edits { outputs, mut steps, mut cautions, .. } = subject.edits(is_masked)?;
        let (origin, models) =
            (
                Origin::asked(&asked),
                Vec::from_iter(outputs.iter().map(|it| it.model.id.clone()).chain(
                    showing.iter().filter(|_| earlier.is_some()).map(|it| it.asset.clone()),
                )),
            );
        let title = asked.title.clone();
        let mut request =
            WorkItem::Request(self.filing.request(None, Ask { models, ..asked }).await?);
        let context = self.diagnoser.context(job).await?;
        let investigation = context.investigation(&request, &[], job).await?;
        let requirements = subject.requirements(Purpose::Fix)?;
        let changes = match (investigation.edit_outputs(&outputs).await, earlier) {
            (Ok(edited), _) => {
                steps = subject.restated(steps, &edited);
                edited.changes
            }
            // It must reach the inbox all the same, where its failed rehearsal says what shows.
            (Err(error), Some(_)) => {
                cautions.push(error.message);
                Vec::new()
            }
            (Err(error), None) => return Err(error),
        };
        let mut plan =
            investigation.plan_changes(origin.to_plan_for(), changes, &requirements).await?;
        let rehearsed = plan.rehearsal.as_ref().map_or(&[][..], |rehearsal| &rehearsal.checks);
        let is_clean = |sql: &str| rehearsed.iter().any(|it| it.sql == sql && it.now == Some(0));
        if !requirements.proofs.is_empty()
            && requirements.proofs.iter().all(|proof| is_clean(&proof.sql))
        {
            return Err(shows_nothing(subject));
        }
        plan.cautions.splice(0..0, cautions);
        let new =
            self.filing.draw_up(request.id(), Plan { title, steps, ..plan }, origin, job).await?;
        let mut batch = Batch::default();
        request.save(&mut batch)?;
        let filed = self.filing.file(new, batch, job).await?;
        self.alerts.send_alerts(false, job).await.map(|()| filed)
    }
}
