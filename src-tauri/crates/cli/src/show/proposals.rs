use countersign_api::{Proposal, ProposalStatus, ProposalSummary, Review, Since};
use countersign_base::words::{self, amount, grouped};
use countersign_ledger::Quorum;
use countersign_repair::{Handoff, Rehearsal, Rerun, Verification, diff::DiffLine};

use super::{Show, findings_if, lines_or, section, table, when, word};
use crate::reply::Exit;

const VALUES_SHOWN: usize = 8;

pub fn next_step(proposal: &Proposal) -> String {
    let Proposal { id, incident, digest, .. } = proposal;
    match proposal.status {
        ProposalStatus::Advice => format!(
            "There is nothing to sign. `countersign diagnose {incident}` prints the evidence."
        ),
        ProposalStatus::Draft => {
            format!("{id} failed its rehearsal. Edit it with `countersign revise {id}`.")
        }
        ProposalStatus::Pending => format!(
            "{}Sign before {}:\n  countersign approve {id} --digest {digest}",
            proposal.quorums.iter().filter(|it| !it.is_met()).map(shortfall).collect::<String>(),
            when(proposal.expires_at)
        ),
        ProposalStatus::Approved if proposal.task.is_some() => {
            let first = match proposal.changes.is_empty() {
                true => format!("Carry it out as `countersign review {id}` shows"),
                false => format!("Run `countersign merge {id}` or apply its diff"),
            };
            format!(
                "{id} is signed. {first}, then verify it with `countersign conduct {incident}`."
            )
        }
        ProposalStatus::ChangesRequested if proposal.task.is_some() => {
            format!("{id} was sent back. Reject it, and ask again.")
        }
        ProposalStatus::Rejected if proposal.task.is_some() => format!("{id} is rejected."),
        ProposalStatus::Approved if proposal.deployment.is_some() => {
            format!(
                "{id} is signed, and on its way to production. `countersign conduct` looks how far it has got."
            )
        }
        ProposalStatus::Approved if proposal.changes.is_empty() => {
            format!("{id} is signed. Rerun it with `countersign conduct`.")
        }
        ProposalStatus::Approved => format!(
            "{id} is signed. Run `countersign merge {id}` or apply its diff, then `countersign conduct`."
        ),
        ProposalStatus::Running => {
            format!("{id} is being rerun. `countersign conduct` sees it through.")
        }
        ProposalStatus::AwaitingHandoff => format!(
            "{id} is verified. After each BI refresh, run `countersign confirm {id} ASSET`."
        ),
        ProposalStatus::Done => format!("{id} is done, and has a receipt."),
        ProposalStatus::ChangesRequested => {
            format!("{id} was sent back. Edit it with `countersign revise {id}`.")
        }
        ProposalStatus::Failed if !proposal.changes.is_empty() => {
            format!("{id} failed. `countersign undo {id}` proposes to take it back.")
        }
        status => {
            format!("{id} is {}. `countersign propose {incident}` writes a new one.", word(status))
        }
    }
}

fn shortfall(Quorum { domain, needed, signed, waiting }: &Quorum) -> String {
    let owners = match waiting.is_empty() {
        true => "No other owner can sign".to_owned(),
        false => format!("It waits for {}", words::list(waiting)),
    };
    format!(
        "The domain {domain} has {} of {}. {owners}.\n",
        signed.len(),
        words::count(*needed, "signature")
    )
}

impl Show for Proposal {
    fn show(&self) -> String {
        let commands = self.rerun.commands.iter().map(|command| Rerun::in_a_shell(command));
        let last_look = self.last_look.iter().filter(|_| self.verification.is_none());
        let standing = last_look.flat_map(|look| &look.checks);
        let undo = self.undo.iter().map(|undo| undo.summary.clone());
        let failed_run = self.run.as_ref().filter(|run| !run.succeeded);
        [
            format!("{} for {}: {}\n", self.id, self.incident, self.title),
            section(
                if self.cause.kind.is_a_request() { "Why" } else { "Cause" },
                [self.cause.show()],
            ),
            section(
                "Drafted by",
                self.drafted_by.map(|_| format!("{}. No person has checked it.", self.author.name)),
            ),
            section("Outcome", self.task.iter().map(|task| &task.outcome)),
            section(if self.rehearsal.is_some() { "Fix" } else { "What to do" }, &self.steps),
            section(
                "Options",
                self.options.iter().zip(1..).map(|(option, number)| {
                    let value = option
                        .value
                        .map(|it| format!(": the number is then {}", words::amount(it)));
                    format!("{number}. {}{}", option.label, value.unwrap_or_default())
                }),
            ),
            section("Mind", &self.cautions),
            section("Diff", &self.diff),
            self.task
                .as_ref()
                .map(|task| {
                    section(
                        &format!("Statements, for {}", task.connection),
                        script(&task.statements),
                    )
                })
                .unwrap_or_default(),
            section(
                "As it stands",
                table(standing.map(|it| {
                    [
                        if it.passed { "ok" } else { "not yet" }.to_owned(),
                        it.label.clone(),
                        it.detail.clone(),
                    ]
                })),
            ),
            self.rehearsal
                .as_ref()
                .filter(|_| self.verification.is_none())
                .map(Show::show)
                .unwrap_or_default(),
            section("Blast radius", [self.blast_radius.show()]),
            section("Rerun", commands.chain(self.rerun.reasons.clone())),
            section(
                "Signed",
                self.approvals.iter().map(|approval| {
                    format!(
                        "By {} at {}, with {}",
                        approval.by.name,
                        when(approval.at),
                        approval.fingerprint
                    )
                }),
            ),
            section(
                "Autonomy",
                self.autonomy.map(|level| format!("Under {level}, it needs no signature.")),
            ),
            section(
                "Pull request",
                self.pull_request.iter().map(|it| format!("{}, {}", it.url, word(it.state))),
            ),
            section("Run", self.run.iter().flat_map(|run| &run.link)),
            section("Turned down", &self.rejection),
            section("dbt said", failed_run.map(|run| &run.log)),
            self.verification.as_ref().map(Show::show).unwrap_or_default(),
            section("Rollback", self.rollback.iter().map(|run| &run.log)),
            section("BI handoff", self.handoff.iter().map(Show::show)),
            section("Undo", undo.chain(self.task.iter().flat_map(|task| script(&task.undo)))),
            format!("\n{}", next_step(self)),
        ]
        .concat()
    }

    fn exit(&self) -> Exit {
        findings_if(self.status == ProposalStatus::Draft)
    }
}

fn script(statements: &[String]) -> impl Iterator<Item = String> {
    statements.iter().map(|statement| format!("{statement};"))
}

fn value_label(metric: &str, segment: Option<&String>, label: &str) -> String {
    format!(
        "{metric}{} on {label}",
        segment.map_or(String::new(), |segment| format!(" for {segment}"))
    )
}

impl Show for Rehearsal {
    fn show(&self) -> String {
        let known = |count: Option<i64>| count.map_or("unreadable".to_owned(), grouped);
        let values = self.metrics.iter().take(VALUES_SHOWN).map(|v| {
            [value_label(&v.metric, v.segment.as_ref(), &v.label), amount(v.now), amount(v.after)]
        });
        let checks = self
            .checks
            .iter()
            .map(|check| [check.label.clone(), known(check.now), grouped(check.after)]);
        let tables = self.tables.iter().map(|table| {
            [format!("Rows in {}", table.name), known(table.rows_now), grouped(table.rows_after)]
        });
        let rows = std::iter::once(["", "now", "after"].map(String::from))
            .chain(values)
            .chain(checks)
            .chain(tables);
        section(
            if self.passed { "Rehearsal: passed" } else { "Rehearsal: failed" },
            self.failures.iter().cloned().chain(table(rows)),
        )
    }
}

impl Show for Verification {
    fn show(&self) -> String {
        let mark = |passed: bool| if passed { "ok" } else { "FAILED" }.to_owned();
        let shown = self
            .values
            .iter()
            .enumerate()
            .filter(|(place, value)| *place < VALUES_SHOWN || !value.passed);
        let values = shown.map(|(_, v)| {
            let figures = format!(
                "{} before, {} rehearsed, {} now",
                amount(v.before),
                amount(v.rehearsed),
                amount(v.actual)
            );
            [mark(v.passed), value_label(&v.metric, v.segment.as_ref(), &v.label), figures]
        });
        let checks = self
            .checks
            .iter()
            .map(|check| [mark(check.passed), check.label.clone(), check.detail.clone()]);
        section(
            if self.passed { "Verification: passed" } else { "Verification: failed" },
            table(values.chain(checks)),
        )
    }
}

impl Show for Handoff {
    fn show(&self) -> String {
        let mut lines = vec![
            format!("{} in {}: {}", self.name, self.tool.label(), word(self.action)),
            self.reason.clone(),
            self.instruction.clone(),
        ];
        lines.extend(
            (!self.days.is_empty()).then(|| {
                format!("Days: {}", words::list(self.days.iter().map(ToString::to_string)))
            }),
        );
        lines.extend(self.copy.iter().map(|text| text.replace('\n', "\n  ")));
        lines.extend(self.hardening.clone());
        lines.extend(
            self.confirmed
                .iter()
                .map(|word| format!("Confirmed by {} at {}.", word.by, when(word.at))),
        );
        lines.join("\n  ")
    }
}

impl Show for Review {
    fn show(&self) -> String {
        let refusal =
            self.refusal.as_ref().filter(|_| self.proposal.status == ProposalStatus::Pending);
        format!(
            "{}\n{}{}{}{}",
            self.proposal.show(),
            section("Waiting", self.awaiting.iter().map(|it| &it.summary)),
            self.since.as_ref().map(Show::show).unwrap_or_default(),
            section(
                "Discussion",
                table(self.discussion.iter().map(|it| [
                    when(it.at),
                    it.actor.clone(),
                    it.summary.clone()
                ]))
            ),
            section(
                "You cannot sign it now",
                refusal.map(|why| format!("{} {}", why.message, why.hint))
            )
        )
    }
}

impl Show for Since {
    fn show(&self) -> String {
        let text = |sign: char, line: &DiffLine| {
            format!(
                "  {sign}{}",
                line.spans.iter().map(|span| span.text.as_str()).collect::<String>()
            )
        };
        let mut lines = Vec::from_iter(self.reason.clone());
        for file in &self.files {
            lines.push(file.path.clone());
            for row in file.rows.iter().filter(|row| row.changed) {
                lines.extend(row.old.iter().map(|line| text('-', line)));
                lines.extend(row.new.iter().map(|line| text('+', line)));
            }
        }
        lines.extend(self.rerun_changed.then(|| "The rerun is another.".to_owned()));
        let voided = self.voided.iter().map(|approval| &approval.by.name);
        lines.extend(voided.map(|name| format!("The signature of {name} is void.")));
        section(&format!("Changed since {}", self.proposal), lines)
    }
}

impl Show for Vec<ProposalSummary> {
    fn show(&self) -> String {
        lines_or(
            table(
                self.iter()
                    .map(|p| [p.id.clone(), p.incident.clone(), word(p.status), p.title.clone()]),
            ),
            "There are no proposals.",
        )
    }
}
