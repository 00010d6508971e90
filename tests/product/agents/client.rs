//! An agent on `countersign mcp`, through the official SDK.

use std::{
    collections::BTreeSet,
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
};

use serde_json::{Value, json};

use crate::cli::{BINARY, Cli, items, text};

pub struct Agent {
    pub tools: Vec<Value>,
    /// The tools that have answered without an error.
    pub called: BTreeSet<String>,
    /// What the last call reported while it worked.
    pub progress: Value,
    pub calls: usize,
    /// The size of the list of tools, as compact JSON.
    pub list_bytes: usize,
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Agent {
    pub fn start(cli: &Cli, flags: &[&str]) -> Self {
        let mut python =
            cli.command(countersign_testkit::dbt().with_file_name("python").to_str().unwrap());
        python.args(["-c", include_str!("client.py"), BINARY, "mcp"]).args(flags);
        let mut process = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap());
        let tools = items(&next(&mut output)["tools"]).to_vec();
        let list_bytes = json!(tools).to_string().len();
        Self {
            calls: 0,
            list_bytes,
            tools,
            called: BTreeSet::new(),
            progress: Value::Null,
            process,
            output,
        }
    }

    pub fn names(&self) -> BTreeSet<String> {
        self.tools.iter().map(|tool| text(&tool["name"]).to_owned()).collect()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let (is_error, reply) = self.answer(tool, arguments);
        assert!(!is_error, "{tool}: {reply:#}");
        self.called.insert(tool.to_owned());
        reply
    }

    /// The error's code and message.
    #[track_caller]
    pub fn refusal(&mut self, tool: &str, arguments: Value) -> String {
        let (is_error, reply) = self.answer(tool, arguments);
        assert!(is_error, "{tool}: {reply:#}");
        format!("{}: {}", text(&reply["code"]), text(&reply["error"]))
    }

    fn answer(&mut self, tool: &str, mut arguments: Value) -> (bool, Value) {
        self.calls += 1;
        arguments["customerId"] = "cust-001".into();
        writeln!(self.process.stdin.as_mut().unwrap(), "{}", json!([tool, arguments])).unwrap();
        let mut answer = next(&mut self.output);
        self.progress = answer["progress"].take();
        (answer["is_error"] == true, answer["reply"].take())
    }
}

fn next(output: &mut impl BufRead) -> Value {
    let mut line = String::new();
    output.read_line(&mut line).unwrap();
    serde_json::from_str(&line).expect("the client has ended")
}

impl Drop for Agent {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        self.process.wait().ok();
    }
}
