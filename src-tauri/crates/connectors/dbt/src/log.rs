//! Turns dbt's JSON log into progress and a tail that a person can read.

use countersign_base::{Job, error_text::without_values};
use countersign_system::{process::Tail, redact::Redactor};
use serde::Deserialize;
use serde_json::Value;

/// Events that tell only of dbt's own progress. Any other may pass on what the warehouse said,
/// or what a macro has read from it.
const PROGRESS: &[&str] = &[
    "AdapterRegistered",
    "CheckNodeTestFailure",
    "ConcurrencyLine",
    "DeprecationsSummary",
    "EndOfRunSummary",
    "FinishedRunningStats",
    "Formatting",
    "FoundStats",
    "HookFinished",
    "HooksRunning",
    "LogBatchResult",
    "LogCancelLine",
    "LogFreshnessResult",
    "LogFunctionResult",
    "LogHookEndLine",
    "LogHookStartLine",
    "LogModelResult",
    "LogNodeNoOpResult",
    "LogSeedResult",
    "LogSkipBecauseError",
    "LogSnapshotResult",
    "LogStartBatch",
    "LogStartLine",
    "LogTestResult",
    "MainReportVersion",
    "NoNodesForSelectionCriteria",
    "NothingToDo",
    "RunResultFailure",
    "RunResultWarning",
    "SQLCompiledPath",
    "SkippingDetails",
    "StatsLine",
];

#[derive(Deserialize)]
struct Event {
    info: Info,
    #[serde(default)]
    data: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    name: String,
    level: String,
    msg: String,
    invocation_id: Option<String>,
}

pub(super) struct Log {
    all: Tail,
    errors: Tail,
    invocation: Option<String>,
    finished_nodes: usize,
    /// Until it has parsed the project, dbt has read no row.
    has_parsed: bool,
}

impl Log {
    pub(super) fn new() -> Self {
        Self {
            all: Tail::new(200),
            errors: Tail::new(30),
            invocation: None,
            finished_nodes: 0,
            has_parsed: false,
        }
    }

    pub(super) fn take(&mut self, line: &str, redactor: &Redactor, job: &Job) {
        let has_parsed = self.has_parsed;
        let readable = |text, event: &str| {
            let text = redactor.redact(&without_colours(text));
            let may_quote_rows = has_parsed
                || ["Database Error", "Runtime Error in"].iter().any(|it| text.contains(it));
            if may_quote_rows && !PROGRESS.contains(&event) { without_values(&text) } else { text }
        };
        // Usage errors and Python's own tracebacks are plain text.
        let Ok(Event { info, data }) = serde_json::from_str(line) else {
            return self.all.push(&readable(line, ""));
        };
        let message = readable(&info.msg, &info.name);
        self.has_parsed |= matches!(&*info.name, "FoundStats" | "LogStartLine");
        self.all.push(&message);
        if info.level == "error" {
            self.errors.push(&message);
        }
        if let Some((message, total)) = self.progress(&info.name, &data) {
            job.report_step(redactor.redact(&message), self.finished_nodes.min(total), total);
        }
        self.invocation = self.invocation.take().or(info.invocation_id);
    }

    fn progress(&mut self, event: &str, data: &Value) -> Option<(String, usize)> {
        let node = &data["node_info"];
        let (name, kind) = (node["node_name"].as_str()?, node["resource_type"].as_str()?);
        let total = data["total"].as_u64().or(data["num_models"].as_u64())?.try_into().ok()?;
        let verb = match event {
            // Hooks are numbered apart from the nodes.
            _ if kind == "operation" => return None,
            "LogStartLine" => "Running",
            "SkippingDetails" | "LogSkipBecauseError" => "Skipped",
            _ if event.ends_with("Result") => "Finished",
            _ => return None,
        };
        self.finished_nodes += usize::from(event != "LogStartLine");
        Some((format!("{verb} {} {name}", kind.replace('_', " ")), total))
    }

    /// The id that dbt stamps on the artifacts of this run.
    pub(super) fn invocation(&self) -> Option<&str> {
        self.invocation.as_deref()
    }

    pub(super) fn tail(&self) -> String {
        self.all.text()
    }

    /// What dbt gave as errors, or else everything that it last said.
    pub(super) fn complaint(&self) -> String {
        let said =
            Some(self.errors.text()).filter(|text| !text.is_empty()).unwrap_or_else(|| self.tail());
        // A Python traceback ends with its cause, and the rest is about dbt's own code.
        match said.rsplit_once("\n  File \"") {
            Some((_, last_frame)) => last_frame
                .lines()
                .skip(1)
                .skip_while(|line| line.starts_with(' '))
                .collect::<Vec<_>>()
                .join("\n"),
            None => said,
        }
    }
}

/// Macros and adapters colour their own messages, whatever dbt is told.
pub(super) fn without_colours(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.filter_map(|piece| piece.split_once(|c: char| c.is_ascii_alphabetic()));
    rest.fold(first.to_owned(), |text, (_, after_code)| text + after_code)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_comes_after_parsing_quotes_no_row() {
        let (mut log, redactor) = (Log::new(), Redactor::from_environment());
        for (name, msg) in [
            ("Note", "expected token 'end of print statement'"),
            ("FoundStats", "Found 2 models"),
            ("JinjaLogInfo", "Newest: zoe@example.test"),
            ("LogModelResult", "1 of 2 ERROR creating sql table model a.people"),
            ("RunResultError", "invalid input syntax for type integer: \"zoe@example.test\""),
        ] {
            let line = json!({"info": {"name": name, "msg": msg}}).to_string();
            log.take(&line, &redactor, &Job::silent());
        }
        let tail = log.tail();
        assert!(!tail.contains("zoe"), "{tail}");
        for useful in ["'end of print statement'", "1 of 2 ERROR", "for type integer"] {
            assert!(tail.contains(useful), "{tail}");
        }
    }
}
