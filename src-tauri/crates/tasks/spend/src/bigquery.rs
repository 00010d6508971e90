//! Bytes billed, from the jobs that a BigQuery project lists.

use std::collections::BTreeSet;

use countersign_base::{Code, Result, words};
use countersign_warehouses::{BigQuery, EndedJob, JobFilter};
use jiff::Timestamp;

use crate::{
    QuerySpend, SpendUnit,
    meter::{Question, Readers, Reading, Sighting},
    nodes::{Nodes, OWN_TAG, Payer},
    period::{day_of, start_of},
    tally::Tally,
};

const MAX_PAGES: usize = 200;
/// Each takes a request of its own.
const MAX_SCRIPTS: usize = 200;
const NEEDS_LIST_ALL: &str = "Grant it `bigquery.jobs.listAll`, as BigQuery Resource Viewer does.";

/// The pages of one listing, newest first.
struct Pages<'a> {
    client: &'a BigQuery,
    filter: JobFilter<'a>,
    next: Option<String>,
    read: usize,
    unreachable: BTreeSet<String>,
}

impl<'a> Pages<'a> {
    fn new(client: &'a BigQuery, since: Timestamp, until: Timestamp) -> Self {
        let filter = JobFilter { since, until, all_users: true, script: None };
        Self { client, filter, next: None, read: 0, unreachable: BTreeSet::new() }
    }

    async fn next(&mut self) -> Result<Option<Vec<EndedJob>>> {
        if self.read == MAX_PAGES || (self.read > 0 && self.next.is_none()) {
            return Ok(None);
        }
        let page = match self.client.ended_jobs(self.filter, self.next.as_deref()).await {
            Err(error) if error.code == Code::LoginRefused && self.read == 0 => {
                self.filter.all_users = false;
                self.client.ended_jobs(self.filter, None).await?
            }
            page => page?,
        };
        self.read += 1;
        self.next = page.next;
        self.unreachable.extend(page.unreachable);
        Ok(Some(page.jobs))
    }

    /// Once it has ended.
    fn was_cut_short(&self) -> bool {
        self.next.is_some()
    }
}

fn payer(job: &EndedJob, nodes: &Nodes<'_>) -> Payer {
    match (job.labels.get("node_id"), &job.user) {
        (Some(node_id), _) => nodes.by_label(node_id),
        _ if job.labels.get("application").is_some_and(|it| it == OWN_TAG) => Payer::Countersign,
        (None, Some(user)) => Payer::Untagged(user.clone()),
        (None, None) => Payer::Other("Jobs that BigQuery redacted".to_owned()),
    }
}

pub(crate) async fn read(client: &BigQuery, question: &Question<'_>) -> Result<Reading> {
    let Question { graph, nodes, period, unread_tables, job: progress, .. } = *question;
    let mut tally = Tally::new(SpendUnit::BytesBilled, period);
    let mut readers = Readers { misses_views: true, ..Readers::default() };
    let mut pages = Pages::new(client, period.history_since, period.until);
    let (mut scripts, mut listed, mut redacted, mut oldest) = (Vec::new(), 0, 0, period.until);
    progress.report("Listing BigQuery's jobs");
    while let Some(jobs) = pages.next().await? {
        listed += jobs.len();
        for job in jobs {
            let (payer, amount) = (payer(&job, nodes), job.bytes_billed as f64);
            oldest = oldest.min(job.at);
            redacted += usize::from(job.user.is_none());
            if payer != Payer::Countersign {
                job.tables_read
                    .iter()
                    .for_each(|it| readers.note(it, payer.model(), unread_tables));
            }
            // What a model's own script reads is in the graph.
            if job.is_script && payer.model().is_none() {
                scripts.push(job.id.clone());
            }
            if amount > 0.0 && job.at >= period.since {
                tally.queries.push(QuerySpend {
                    id: job.id,
                    at: job.at,
                    user: job.user.unwrap_or_else(|| "redacted".to_owned()),
                    warehouse: None,
                    model: payer.model().map(|id| graph.name(id).to_owned()),
                    amount,
                });
            }
            tally.charge(day_of(job.at), payer, amount);
        }
        tally.keep_costliest_queries();
        progress.report(format!("Read {} of BigQuery", words::count(listed, "job")));
    }

    let mut unknown = gaps(&pages, redacted);
    let mut searched_since = period.history_since;
    if pages.was_cut_short() {
        tally.whole_from = day_of(oldest).tomorrow().unwrap_or(day_of(oldest));
        searched_since = start_of(tally.whole_from);
        if searched_since > period.since {
            unknown.push(format!(
                "Only the newest {} were read, at the cap of {MAX_PAGES} pages. The days before {} \
                 are not whole. Measure fewer days.",
                words::count(listed, "job"),
                tally.whole_from
            ));
        }
    }
    if unknown.is_empty() {
        readers.searched = Some(format!("BigQuery's jobs since {}", day_of(searched_since)));
    }
    readers.cautions.extend(unknown.iter().cloned());
    readers.cautions.push("Jobs of other projects, copies and exports are not seen.".to_owned());
    look_into_scripts(client, question, &scripts, &mut readers).await;
    tally.caveats.push(
        "These are the bytes billed for this project's queries, which are a cost only under \
         on-demand pricing. Reservations, storage, streaming and jobs that still run are left out."
            .to_owned(),
    );
    if !unknown.is_empty() {
        tally
            .caveats
            .push("Not every job could be read, so the true figures may be higher.".into());
    }
    let sees_every_tag = pages.filter.all_users && redacted == 0;
    Ok(Reading { tally, sees_every_tag, readers, savings: Vec::new(), unknown })
}

fn gaps(pages: &Pages<'_>, redacted: usize) -> Vec<String> {
    let mut gaps = Vec::new();
    if !pages.filter.all_users {
        gaps.push(format!(
            "Only the service account's own jobs are counted, because it may not list those of \
             other users. {NEEDS_LIST_ALL}"
        ));
    }
    if redacted > 0 {
        gaps.push(format!(
            "BigQuery hid the details of {} from the service account. {NEEDS_LIST_ALL}",
            words::count(redacted, "job")
        ));
    }
    if !pages.unreachable.is_empty() {
        let locations = words::list(&pages.unreachable);
        gaps.push(format!("BigQuery could not reach the jobs in {locations}. Try again later."));
    }
    gaps
}

/// A script's bytes are already counted, but only its statements say which tables it read.
async fn look_into_scripts(
    client: &BigQuery,
    question: &Question<'_>,
    scripts: &[String],
    readers: &mut Readers,
) {
    let mut opened = 0;
    for script in scripts.iter().take(MAX_SCRIPTS) {
        if readers.read.len() == question.unread.len() {
            return;
        }
        question.job.report_step("Looking into BigQuery's scripts", opened, scripts.len());
        let mut pages = Pages::new(client, question.period.history_since, question.period.until);
        pages.filter.script = Some(script);
        let is_whole = loop {
            match pages.next().await {
                Ok(Some(statements)) => {
                    let tables = statements.iter().flat_map(|statement| &statement.tables_read);
                    tables.for_each(|table| readers.note(table, None, question.unread_tables));
                }
                Ok(None) => break !pages.was_cut_short(),
                Err(_) => break false,
            }
        };
        if !is_whole {
            break;
        }
        opened += 1;
    }
    if opened < scripts.len() {
        let unopened = words::count(scripts.len() - opened, "script");
        readers.searched = None;
        readers.cautions.push(format!("The tables read by {unopened} were not looked up."));
    }
}

pub(crate) async fn tagged_model(
    client: &BigQuery,
    nodes: &Nodes<'_>,
    since: Timestamp,
    until: Timestamp,
) -> Result<Sighting> {
    let mut pages = Pages::new(client, since, until);
    let mut is_redacted = false;
    while let Some(jobs) = pages.next().await? {
        if let Some(model) = jobs.iter().find_map(|job| payer(job, nodes).model().cloned()) {
            return Ok(Sighting::Seen(model));
        }
        is_redacted |= jobs.iter().any(|job| job.user.is_none());
    }
    Ok(Sighting::NotSeen(if is_redacted || !pages.filter.all_users {
        "Without `bigquery.jobs.listAll`, the labels of other users' jobs cannot be seen."
    } else if pages.was_cut_short() || !pages.unreachable.is_empty() {
        "Not every job could be read."
    } else {
        "A job is listed once it has ended."
    }))
}
