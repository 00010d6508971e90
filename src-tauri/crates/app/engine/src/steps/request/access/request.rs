//! Drafts the smallest grant that serves a request.

use countersign_api::{Goal, RequestAccess, RequestKind, Task};
use countersign_base::{Code, Digest, Error, Job, Result, words};
use countersign_ledger::Author;
use countersign_privacy::access::{self, Drafted};
use countersign_repair::Verification;
use countersign_sql::time::{self, DAY};

use super::grants::{TimedGrant, grants_out_on};
use crate::{
    parts::locks::LockOn,
    records::{Ask, Proposal},
    refusals::typed_text,
    steps::{
        file::requests::{TaskDraft, title_of},
        request::Requests,
    },
};

const LONGEST_DAYS: i64 = 366;

impl Requests {
    /// `requester` is this machine's person unless it is given.
    pub async fn request_access(
        &self,
        request: RequestAccess,
        requester: Option<&str>,
        job: &Job,
    ) -> Result<Proposal> {
        let (reason, until) = (words::one_line(&typed_text(&request.reason)?), request.until);
        if until <= self.env.now() || until > time::shifted(self.env.now(), LONGEST_DAYS * DAY) {
            let message = format!("A grant cannot expire at {}.", words::when(until));
            return Err(Error::new(Code::BadInput, message, "Choose a time within the next year."));
        }
        let lock = self.locks.lock(LockOn::Requests, job).await?;
        let (graph, connection) =
            (self.catalog.graph(job).await?, self.connections.warehouse_name()?);
        let wanted =
            request.assets.iter().map(|name| graph.resolve(name)).collect::<Result<_>>()?;
        let (grant_reader, timed_grants) =
            (self.grant_reader(&connection, job).await?, self.timed_grants().await?);
        let (gate, lent) = (grant_reader.gate(), grants_out_on(&timed_grants, &connection));
        job.report("Reading the role's grants");
        let ask = access::Ask { role: &request.role, reason, until, wanted };
        let Drafted { grant, tables, mut cautions, opens_more, checks } =
            job.unless_cancelled(gate.draft(&graph, ask, &lent)).await?;

        let is_the_same =
            |it: &&TimedGrant| (&it.grant.role, &it.grant.tables) == (&grant.role, &grant.tables);
        if let Some(open) = timed_grants.iter().filter(is_the_same).find(|it| it.proposal.is_open())
        {
            let message = format!(
                "{} asks for the same tables for {} already.",
                open.proposal.id, grant.role
            );
            return Err(Error::new(
                Code::Conflict,
                message,
                "See it through, or reject it and ask again.",
            ));
        }
        let (changes, left_out) = Box::pin(self.write_grant(&gate, &grant, &lent, job)).await?;
        let (known, mut shown) = (self.catalog.known_sensitive().await?, Vec::new());
        for table in &tables {
            let columns = job
                .unless_cancelled(async { Ok(known.shown_in(&graph, gate.warehouse, table).await) })
                .await?;
            shown.extend(columns.iter().map(|column| format!("{}.{column}", table.name)));
        }
        cautions.splice(
            0..0,
            (!shown.is_empty())
                .then(|| format!("It shows {}, which may be sensitive.", words::list(shown))),
        );
        cautions.extend(left_out);

        let by = match requester {
            Some(name) => name.to_owned(),
            None => self.identity.actor().await?,
        };
        let (role, names, dialect) =
            (&grant.role, grant.table_names(), grant_reader.warehouse.dialect());
        let title = title_of(&format!("Let {role} read {}", words::list(&grant.wanted)));
        let assets: Vec<_> = tables.iter().map(|table| table.id.clone()).collect();
        let asked = Ask {
            kind: RequestKind::Access,
            subject: Some(format!("access {}", Digest::of(format!("{grant:?}")).short())),
            title: title.clone(),
            reason: format!("{by} asks for it: {}", grant.reason),
            by: by.clone(),
            asset: assets
                .first()
                .cloned()
                .ok_or_else(|| Error::internal("a grant has no table"))?,
            models: Vec::new(),
        };
        let mut draft = TaskDraft {
            steps: vec![
                match opens_more {
                    true => format!("{role} gets to read {names}, and more, as the cautions say."),
                    false => format!(
                        "{role} gets to read {names}. It can change nothing, and gains no other table."
                    ),
                },
                format!(
                    "At {} Countersign raises the revoke, and flags the grant for as long as it stays.",
                    words::when(until)
                ),
            ],
            undo:
                "The revoke takes away what this grant gives, unless another grant still needs it."
                    .to_owned(),
            look: Some(Verification::of(checks, self.env.now())),
            task: Task {
                outcome: format!("{role} can read {names} until {}.", words::when(until)),
                statements: grant.statements(dialect),
                undo: grant.revoking_statements(dialect),
                goal: Goal::Granted { grant },
                connection,
            },
            changes,
            title,
            assets,
            cautions,
        };
        if !draft.changes.is_empty() {
            draft.steps.insert(
                1,
                "The diff has dbt give it again at each build. The revoke takes it out.".to_owned(),
            );
        }
        let requester = Author { name: by, public_key: None };
        let filed = self.filing.file_task(&lock, asked, draft, Some(requester), job).await?;
        for (mut retirement, model) in self.records.open_retirements().await? {
            if tables.iter().any(|it| it.id == model) {
                let reason = format!("{} asks for access to {}.", filed.id, graph.name(&model));
                self.records.withdraw(&mut retirement, &reason).await?;
            }
        }
        Ok(filed)
    }
}
