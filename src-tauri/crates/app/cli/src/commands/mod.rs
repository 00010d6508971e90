//! One arm for each command: build the request, call the operation, show the reply.

mod changes;
mod checks;
mod connections;
mod setup;
mod tasks;
mod team;

use std::path::Path;

use countersign_api::*;
use countersign_base::{Code, Error, Job, Result, files};
use countersign_detect::{CheckRule, Metric};
use countersign_engine::{Engine, Host};
use countersign_graph::NoteBody;
use serde::Serialize;

use crate::{
    args::{self, Command, Key, Metrics, Note},
    reply::{Exit, Reply},
    show::{self, Show},
    terminal::{ask_secret, printable},
    watch,
};

pub struct Session<'s> {
    pub client: &'s Client<Engine>,
    pub job: &'s Job,
    pub as_json: bool,
    pub host: &'s Host,
}

impl Session<'_> {
    pub async fn run(&self, command: Command) -> Result<Reply> {
        let (client, job, nothing) = (self.client, self.job, Nothing {});
        match command {
            Command::Demo { dir, play } => self.demo(dir, play).await,
            Command::Setup { no_warehouse, country, production } => {
                self.setup(no_warehouse, country, production).await
            }
            Command::Production(production) => self.reply(self.production(production).await),
            Command::Connect { address, password } => {
                let (kind, url, path) = if address.contains("://") {
                    ("postgres", Some(address), None)
                } else {
                    ("duckdb", None, Some(address))
                };
                let (password, password_env) = password.ask()?;
                let warehouse = Connection {
                    kind: kind.to_owned(),
                    url,
                    path,
                    password_env,
                    timeout_seconds: None,
                };
                self.reply(client.connect(Connect { warehouse, password }, job).await)
            }
            Command::Connections { command } => self.connections(command).await,
            Command::Status => self.reply(client.status(nothing, job).await),
            Command::Doctor => self.reply(client.doctor(nothing, job).await),
            Command::Completions { shell } => {
                self.reply_with(args::completions(shell), String::clone)
            }
            Command::Init { name, key, passphrase } => {
                let chosen = passphrase.then(new_passphrase).transpose()?;
                let request = |typed: Option<Passphrase>| Init {
                    name: name.clone(),
                    key_file: key.file.clone(),
                    passphrase: typed.or(chosen.clone()),
                };
                self.reply(self.unlocking(|typed| client.init(request(typed), job)).await)
            }
            Command::AddOwner { name, public_key, key } => {
                let team = self.govern(Change::AddOwner { name, public_key }, &key).await?;
                self.reply_with(team, show::team::people)
            }
            Command::People { command } => self.people(command).await,
            Command::Domains { command } => self.domains(command).await,
            Command::Autonomy { command } => self.autonomy(command).await,
            Command::Stop { reason } => self
                .reply_with(client.stop(PullStop { reason }, job).await?, |_| {
                    "Automation is paused. A rerun that has begun goes on to its end.".to_owned()
                }),
            Command::Resume(key) => self.resume(&key).await,
            Command::Store(command) => self.store(command).await,
            Command::Sync => self.reply(client.sync(nothing, job).await),
            Command::Graph => self.reply(client.graph(nothing, job).await),
            Command::Problems => self.reply(client.problems(nothing, job).await),
            Command::Search { words, limit } => {
                self.reply(client.search(Search { query: words.join(" "), limit }, job).await)
            }
            Command::Catalog(query) => self.reply(client.catalog(query.into(), job).await),
            Command::Story { asset } => self.reply(client.story(AssetRef { asset }, job).await),
            Command::Profile { asset } => self.reply(client.profile(AssetRef { asset }, job).await),
            Command::Asset { asset } => self.reply(client.asset(AssetRef { asset }, job).await),
            Command::BlastRadius(trace) => self.reply(client.blast_radius(trace.into(), job).await),
            Command::Lineage(trace) => self.reply(client.lineage(trace.into(), job).await),
            Command::Note { note, key } => self.note(note, &key).await,
            Command::Check { estimate: true, .. } => {
                self.reply(client.estimate(nothing, job).await)
            }
            Command::Check { sweep, .. } => self.reply(self.check(sweep).await),
            Command::Calendar { command } => self.reply(self.calendar(command).await),
            Command::Rule { rule, remove: true, key } => {
                let rule = CheckRule::from(rule);
                let remove =
                    |signer| client.remove_check(RemoveCheck { rule: rule.clone(), signer }, job);
                self.reply(self.signing(&key, remove).await)
            }
            Command::Rule { rule, key, .. } => {
                let rule = CheckRule::from(rule);
                let save = |signer| {
                    client
                        .save_check(SaveCheck { rule: rule.clone(), overwrite: true, signer }, job)
                };
                self.reply(self.signing(&key, save).await)
            }
            Command::Alarms => self.reply(client.check_records(nothing, job).await),
            Command::Metrics(command) => self.metrics(command).await,
            Command::Overview => self.reply(client.overview(nothing, job).await),
            Command::Inbox => self.reply(client.inbox(nothing, job).await),
            Command::Incidents { all } => {
                self.reply(client.incidents(ListIncidents { include_closed: all }, job).await)
            }
            Command::Incident { incident } => {
                self.reply(client.incident(IncidentRef { incident }, job).await)
            }
            Command::Diagnose { incident } => {
                self.reply(client.diagnose(IncidentRef { incident }, job).await)
            }
            Command::Explain(crate::args::Bucket { metric, time, segment }) => {
                self.reply(client.explain(MetricBucket { metric, time, segment }, job).await)
            }
            Command::Investigate(crate::args::Bucket { metric, time, segment }) => {
                self.reply(client.investigate(MetricBucket { metric, time, segment }, job).await)
            }
            Command::Rows { id, finding } => {
                self.reply(client.sample_rows(FindingRef { id, finding }, job).await)
            }
            Command::Choose { proposal, option } => {
                self.reply(client.choose(Choose { proposal, option }, job).await)
            }
            Command::Comment { id: incident, text, on: None, thread: None }
                if !incident.trim().to_lowercase().starts_with("fix-") =>
            {
                self.reply(client.comment(Remark { incident, text }, job).await)
            }
            Command::Comment { id: proposal, text, on: line, thread } => {
                self.reply(client.discuss(Discuss { proposal, text, line, thread }, job).await)
            }
            Command::Resolve { proposal, thread } => self.reply(
                client
                    .resolve_thread(ResolveThread { proposal, thread, is_resolved: true }, job)
                    .await,
            ),
            Command::Assign { incidents, to } => {
                self.reply(client.assign(Assign { incidents, to }, job).await)
            }
            Command::Acknowledge { incidents } => {
                self.reply(client.acknowledge(IncidentRefs { incidents }, job).await)
            }
            Command::MergeIncidents { incidents, into } => {
                self.reply(client.merge_incidents(MergeIncidents { incidents, into }, job).await)
            }
            Command::Reopen { incident, reason } => self.reply(
                client.reopen(Remark { incident, text: reason.unwrap_or_default() }, job).await,
            ),
            Command::Contacts { name: None, .. } => self.reply(client.contacts(nothing, job).await),
            Command::Contacts { name: Some(name), email, slack, key } => {
                let contact = Contact { name, email, slack };
                let save = |signer| {
                    client.save_contact(SaveContact { contact: contact.clone(), signer }, job)
                };
                self.reply(self.signing(&key, save).await)
            }
            Command::Snooze { incident, hours } => {
                self.reply(client.snooze(Snooze { incident, hours }, job).await)
            }
            Command::Close { incident, reason, expected } => {
                let request =
                    CloseIncident { incident, text: reason.unwrap_or_default(), expected };
                self.reply(client.close_incident(request, job).await)
            }
            Command::Propose { incident } => {
                self.reply(client.propose(IncidentRef { incident }, job).await)
            }
            Command::Proposals => self.reply(client.proposals(nothing, job).await),
            Command::Review(args::Review { proposal: Some(proposal), .. }) => {
                self.reply(client.review(ProposalRef { proposal }, job).await)
            }
            Command::Review(review) => self.review_branch(review).await,
            Command::Mcp { read_only, allow } => {
                let served =
                    countersign_mcp::serve(self.host.clone(), ".".into(), read_only, &allow);
                // The client is gone, and stdout was its own.
                job.unless_cancelled(served)
                    .await
                    .map(|()| Reply { text: String::new(), exit: Exit::Fine })
            }
            Command::Revise { proposal, edits } => {
                let files = edits.iter().map(|edit| file_edit(edit)).collect::<Result<_>>()?;
                self.reply(client.revise(Revise { proposal, files }, job).await)
            }
            Command::Undo { proposal } => {
                self.reply(client.undo(ProposalRef { proposal }, job).await)
            }
            Command::Approve { proposal, digest, key } => {
                let request = |passphrase| Approve {
                    proposal: proposal.clone(),
                    digest: digest.clone(),
                    key_file: key.file.clone(),
                    passphrase,
                };
                self.moved_on(self.unlocking(|typed| client.approve(request(typed), job)).await)
            }
            Command::Reject { proposal, reason } => {
                self.moved_on(client.reject(Reject { proposal, reason }, job).await)
            }
            Command::RequestChanges { proposal, reason } => {
                self.moved_on(client.request_changes(Reject { proposal, reason }, job).await)
            }
            Command::Merge { proposal } => {
                self.reply_with(client.merge(ProposalRef { proposal }, job).await?, |merged| {
                    show::production::sent_out(merged)
                        .unwrap_or_else(|| format!("It is merged. {}", show::next_step(merged)))
                })
            }
            Command::Gate(args::Gate { base, head, deploy, root, project, review }) => self
                .reply(client.gate(Gate { base, head, deploy, root, project, review }, job).await),
            Command::Ran { proposal, failed, project } => self.reply_with(
                client.report_run(ReportRun { proposal, failed, project }, job).await?,
                |it| show::production::reported(it),
            ),
            Command::Conduct { incident } => {
                self.reply(client.conduct(Conduct { incident }, job).await)
            }
            Command::Watch { once: true } => self.reply(client.round(nothing, job).await),
            Command::Watch { once: false } => self.reply(watch::keep(client, job).await),
            Command::Loaded => self.reply(client.loaded(nothing, job).await),
            Command::Confirm { proposal, asset, by, note } => self.moved_on(
                client.confirm_handoff(ConfirmHandoff { proposal, asset, by, note }, job).await,
            ),
            Command::Spend { days, command } => self.spend(days, command).await,
            Command::Access { command } => self.access(command).await,
            Command::Masking { command } => self.masking(command).await,
            Command::Migration { command } => self.migration(command).await,
            Command::Receipts => self.reply(client.receipts(nothing, job).await),
            Command::Export { proposal, dir } => self
                .reply(client.export_receipt(ExportReceipt { proposal, folder: dir }, job).await),
            Command::ExportAll { dir } => {
                self.reply(client.export_receipts(Folder { path: dir }, job).await)
            }
            Command::Audit(audit) => self.audit(audit).await,
            Command::Verify { receipt_dir } => {
                self.reply(client.verify(Verify { folder: receipt_dir }, job).await)
            }
        }
    }

    async fn demo(&self, dir: String, play: bool) -> Result<Reply> {
        let report = self.client.demo(StartDemo { path: Some(dir), play }, self.job).await?;
        let mut story = Vec::new();
        for proposal in report.proposals.iter().filter(|_| play) {
            story.push(
                self.client
                    .review(ProposalRef { proposal: proposal.id.clone() }, self.job)
                    .await?
                    .proposal
                    .show()
                    + "\n\n",
            );
        }
        self.reply_with(report, |report| story.concat() + &report.show())
    }

    async fn note(&self, note: Note, key: &Key) -> Result<Reply> {
        let (asset, body) = match note {
            Note::Remove { note } => {
                let remove = |signer| {
                    self.client.remove_note(NoteRef { note: note.clone(), signer }, self.job)
                };
                return self.reply(self.signing(key, remove).await);
            }
            Note::Text { asset, text } => (asset, NoteBody::Text { text }),
            Note::Owner { asset, name } => (asset, NoteBody::Owner { name }),
            Note::Link { asset, name, url } => (asset, NoteBody::Link { name, url }),
            Note::Reads { asset, table } => {
                (asset, NoteBody::Reads { parent: table.into(), mends: None })
            }
            Note::Window { asset, days } => (asset, NoteBody::RefreshWindow { days }),
            Note::Schedule(args::Times { asset, times, weekdays, timezone }) => {
                (asset, NoteBody::Schedule { times, weekdays, timezone })
            }
            Note::Mailing(args::Times { asset, times, weekdays, timezone }) => {
                (asset, NoteBody::Mailing { times, weekdays, timezone })
            }
            Note::Cache { asset, seconds } => (asset, NoteBody::CacheTimeout { seconds }),
            Note::Embedded { asset } => (asset, NoteBody::Embedded),
        };
        let add = |signer| {
            self.client
                .add_note(AddNote { asset: asset.clone(), body: body.clone(), signer }, self.job)
        };
        self.reply(self.signing(key, add).await)
    }

    async fn metrics(&self, command: Metrics) -> Result<Reply> {
        let (client, job) = (self.client, self.job);
        match command {
            Metrics::List => self.reply(client.metrics(Nothing {}, job).await),
            Metrics::Add { metric, key } => {
                let metric = Metric::from(metric);
                let request = |signer| SaveMetric {
                    replaces: Some(metric.name.clone()),
                    metric: metric.clone(),
                    signer,
                };
                self.reply(
                    self.signing(&key, |signer| client.save_metric(request(signer), job)).await,
                )
            }
            Metrics::Suggest { add: None, add_all: false, .. } => {
                self.reply(client.suggest_metrics(Nothing {}, job).await)
            }
            Metrics::Suggest { add: names, key, .. } => {
                let add = |signer| {
                    client
                        .add_suggested_metrics(AddSuggestions { names: names.clone(), signer }, job)
                };
                let added = self.signing(&key, add).await?;
                self.reply_with(added, |added| show::suggestions::added(added))
            }
            Metrics::Preview(metric) => self.reply(client.preview_metric(metric.into(), job).await),
            Metrics::Remove { metric, key } => {
                let remove = |signer| {
                    client.remove_metric(MetricRef { metric: metric.clone(), signer }, job)
                };
                self.reply(self.signing(&key, remove).await)
            }
            Metrics::Push { metric, time, value, segment } => self.reply(
                client
                    .push_values(
                        PushValues { metric, values: vec![PushedValue { time, value, segment }] },
                        job,
                    )
                    .await,
            ),
            Metrics::NewNormal { metric, segment, since } => {
                self.reply(client.new_normal(NewNormal { metric, segment, since }, job).await)
            }
            Metrics::Backtest { file, timezone, country, sensitivity } => self.reply(
                client.backtest(Backtest { file, timezone, country, sensitivity }, job).await,
            ),
        }
    }

    /// Asks for a passphrase only when the key turns out to have one.
    async fn unlocking<T, F: Future<Output = Result<T>>>(
        &self,
        attempt: impl Fn(Option<Passphrase>) -> F,
    ) -> Result<T> {
        match attempt(None).await {
            Err(error) if error.code == Code::PassphraseNeeded && self.host.is_attended => {
                attempt(Some(ask_secret("The key's passphrase")?)).await
            }
            outcome => outcome,
        }
    }

    /// For a change of the team's rules, which needs a signature on a shared store only.
    async fn signing<T, F: Future<Output = Result<T>>>(
        &self,
        key: &Key,
        attempt: impl Fn(Option<Signer>) -> F,
    ) -> Result<T> {
        self.unlocking(|passphrase| {
            attempt(Some(Signer { key_file: key.file.clone(), passphrase }))
        })
        .await
    }

    fn moved_on(&self, proposal: Result<Proposal>) -> Result<Reply> {
        self.reply_with(proposal?, show::next_step)
    }

    fn reply<T: Show + Serialize>(&self, outcome: Result<T>) -> Result<Reply> {
        let value = outcome?;
        Ok(Reply { exit: value.exit(), ..self.reply_with(value, T::show)? })
    }

    fn reply_with<T: Serialize>(&self, value: T, show: impl Fn(&T) -> String) -> Result<Reply> {
        let text = if self.as_json {
            serde_json::to_string(&value).map_err(Error::internal)?
        } else {
            printable(&show(&value))
        };
        Ok(Reply { text, exit: Exit::Fine })
    }
}

fn new_passphrase() -> Result<Passphrase> {
    let (first, second) = (ask_secret("A passphrase for the key")?, ask_secret("The same again")?);
    (first.0 == second.0)
        .then_some(first)
        .ok_or_else(|| Error::new(Code::BadInput, "The two passphrases differ.", "Try again."))
}

fn file_edit(edit: &str) -> Result<FileEdit> {
    let (path, file) = edit.split_once('=').ok_or_else(|| {
        Error::new(
            Code::BadInput,
            format!("\"{edit}\" has no \"=\"."),
            "Write it as models/orders.sql=my-version.sql.",
        )
    })?;
    Ok(FileEdit { path: path.to_owned(), content: files::read_text(Path::new(file), files::MIB)? })
}

impl From<args::Trace> for Trace {
    fn from(args::Trace { asset, column, depth }: args::Trace) -> Self {
        Self { asset, column, depth, limit: None }
    }
}

impl From<args::Rule> for CheckRule {
    fn from(rule: args::Rule) -> Self {
        let args::Rule { asset, kind, columns, mute, tolerance, max_age_hours, name, sql } = rule;
        Self { asset, kind, columns, mute, tolerance, max_age_hours, name, sql }
    }
}

impl From<args::Metric> for Metric {
    fn from(
        args::Metric { name, asset, value, time, grain, by, filter, timezone, sensitivity }: args::Metric,
    ) -> Self {
        Self { name, asset, value, time, grain, by, filter, timezone, sensitivity }
    }
}
