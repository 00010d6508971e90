use countersign_api::{
    Action, Class, LineThread, Milestone, Progress, Proposal, ProposalRow, ProposalStatus,
    ProposalSummary, Review, Since,
};
use countersign_base::words::{self, amount, grouped};
use countersign_handoff::Handoff;
use countersign_ledger::Quorum;
use countersign_repair::{Rehearsal, Rerun, Verification, diff::DiffLine};

use super::{Show, findings_if, lines_or, section, table, when, word};
use crate::reply::Exit;

const VALUES_SHOWN: usize = 8;

/// The stage in words, and the command for each action that moves it on.
pub fn next_step(proposal: &Proposal) -> String {
    let Progress { stage, actions } = &proposal.progress;
    let mut lines = vec![format!("{} {}", stage.summary, stage.hint).trim_end().to_owned()];
    if stage.at == Some(Milestone::Sign) && !stage.is_stuck {
        lines.extend(proposal.quorums.iter().filter(|it| !it.is_met()).map(shortfall));
        lines.push(format!("Sign before {}:", when(proposal.expires_at)));
        lines.push(format!("  countersign approve {} --digest {}", proposal.id, proposal.digest));
    } else {
        let is_a_way_on =
            |action: &&Action| stage.is_stuck || !matches!(action, Action::Edit | Action::Undo);
        let commands =
            actions.iter().filter(is_a_way_on).filter_map(|action| command(*action, proposal));
        lines.extend(commands.map(|command| format!("  countersign {command}")));
    }
    lines.join("\n")
}

fn command(action: Action, Proposal { id, incident, .. }: &Proposal) -> Option<String> {
    use Action::*;
    Some(match action {
        Merge => format!("merge {id}"),
        Send | Look | Rerun | Verify => format!("conduct {incident}"),
        ReportRun => format!("ran {id}"),
        ConfirmRefresh => format!("confirm {id} ASSET"),
        Edit => format!("revise {id} PATH=FILE"),
        Choose => format!("choose {id} NUMBER"),
        Propose => format!("propose {incident}"),
        Undo => format!("undo {id}"),
        Assign | Acknowledge | MergeInto | Reopen => return None,
        Sign | Reject | RequestChanges | Snooze | Close | CloseAsExpected => return None,
    })
}

fn shortfall(Quorum { domain, needed, signed, waiting }: &Quorum) -> String {
    let owners = match waiting.is_empty() {
        true => "No other owner can sign".to_owned(),
        false => format!("It waits for {}", words::list(waiting)),
    };
    format!(
        "The domain {domain} has {} of {}. {owners}.",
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
        let planned = self.task.iter().flat_map(|task| match &task.goal {
            countersign_api::Goal::Deployed { change } => change.tables.as_slice(),
            _ => &[],
        });
        let failed_run = self.run.as_ref().filter(|run| !run.succeeded);
        [
            format!("{} for {}: {}\n", self.id, self.incident, self.title),
            section(
                if matches!(self.cause.kind, Class::Request(_)) { "Why" } else { "Cause" },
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
            section("Tables", planned.map(|it| format!("{} will have {}.", it.name, it.figures()))),
            section("Note", &self.cautions),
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
            section("Rejected", &self.rejection),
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
                "Threads",
                self.threads.iter().map(|thread| {
                    let LineThread { id, line, number, comments, resolved_by } = thread;
                    let place =
                        number.map_or("outdated".to_owned(), |number| format!("line {number}"));
                    let state = resolved_by
                        .as_ref()
                        .map_or(String::new(), |name| format!(", resolved by {name}"));
                    let said = String::from_iter(
                        comments.iter().map(|it| format!("\n  {}: {}", it.actor, it.summary)),
                    );
                    format!("{id}  {}, {place}{state}{said}", line.path)
                })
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
        lines.extend(self.rerun_changed.then(|| "The rerun has changed.".to_owned()));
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

impl Show for Vec<ProposalRow> {
    fn show(&self) -> String {
        Vec::from_iter(self.iter().map(|row| row.summary.clone())).show()
    }
}
