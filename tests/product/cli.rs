//! Runs the real binary as one person on one machine.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use countersign_api::Client;
use countersign_base::Job;
use countersign_engine::{Engine, Host};
use countersign_testkit::{Postgres, ssh_key};
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_countersign");

pub struct Cli {
    pub workspace: PathBuf,
    pub home: TempDir,
    pub variables: Vec<(String, String)>,
}

impl Cli {
    pub fn new(workspace: &Path) -> Self {
        Self {
            workspace: workspace.to_owned(),
            home: TempDir::new().unwrap(),
            variables: Vec::new(),
        }
    }

    /// A workspace with dbt's artifacts and no project. Its connection is called `main`.
    pub fn on_manifest(workspace: &Path, manifest: &Value, warehouse: &Postgres) -> Self {
        fs::create_dir(workspace.join("target")).unwrap();
        fs::write(workspace.join("target/manifest.json"), manifest.to_string()).unwrap();
        let connection = format!("kind = 'postgres'\nurl = '{}'\n", warehouse.reader_url());
        let config = format!("[dbt]\nartifacts = 'target'\n\n[connections.main]\n{connection}");
        fs::write(workspace.join("countersign.toml"), config).unwrap();
        Self::new(workspace)
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.workspace).stdin(Stdio::null());
        command.env("COUNTERSIGN_DATA_DIR", self.home.path());
        // Never the keychain of whoever runs the tests.
        command.env(
            "DBUS_SESSION_BUS_ADDRESS",
            format!("unix:path={}/no-bus", self.home.path().display()),
        );
        command.envs(self.variables.clone());
        command
    }

    /// The exit code and the one JSON document.
    pub fn answer(&self, args: &[&str]) -> (i32, Value) {
        let output = self.command(BINARY).arg("--json").args(args).output().unwrap();
        let json = serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{args:?}: {}", said(&output)));
        (output.status.code().unwrap(), json)
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        let (code, json) = self.answer(args);
        assert!(code < 2, "{args:?}: {json:#}");
        json
    }

    /// The code of the error that the command is refused with.
    #[track_caller]
    pub fn refusal(&self, args: &[&str]) -> String {
        let (code, json) = self.answer(args);
        assert_eq!(code, 2, "{args:?}: {json:#}");
        let error = json.get("error").unwrap_or(&json["steps"][0]["error"]);
        assert_ne!(text(&error["hint"]), "");
        text(&error["code"]).to_owned()
    }

    /// For an operation that has no command of its own.
    pub fn as_the_window_reads(&self, operation: &str) -> Value {
        let host = Host { data_dir: self.home.path().to_owned(), ..Host::from_environment(false) };
        let (client, job) =
            (Client(Engine::new(host, Some(self.workspace.clone()))), Job::silent());
        tokio::runtime::Runtime::new()
            .unwrap()
            .block_on(client.call(operation, serde_json::json!({}), &job))
            .unwrap()
    }

    pub fn prints(&self, args: &[&str]) -> String {
        said(&self.command(BINARY).args(args).output().unwrap())
    }

    /// `script` gives the command a terminal.
    #[track_caller]
    pub fn in_a_terminal(&self, args: &str) -> String {
        let command = format!("'{BINARY}' {args}");
        succeed(self.command("script").args([
            "--quiet",
            "--return",
            "--command",
            &command,
            "/dev/null",
        ]))
    }

    /// The kinds of the ledger's entries that match, oldest first.
    pub fn events(&self, filter: &[&str]) -> Vec<String> {
        let page = self.json(&[&["audit", "--limit", "10000"], filter].concat());
        items(&page["rows"]).iter().rev().map(|row| text(&row["kind"]).to_owned()).collect()
    }

    pub fn proposal(&self, id: &str) -> Value {
        self.json(&["review", id])["proposal"].take()
    }

    /// Makes an OpenSSH key, and gives its file and its public half.
    pub fn new_key(&self, name: &str) -> (String, String) {
        let file = ssh_key(self.home.path(), name);
        let public = fs::read_to_string(format!("{file}.pub")).unwrap();
        (file, public)
    }

    /// Makes `name` the workspace's first admin and owner, and gives their key file.
    #[track_caller]
    pub fn found(&self, name: &str) -> String {
        let key = ssh_key(self.home.path(), name);
        assert_eq!(self.json(&["init", "--name", name, "--key", &key])["standing"], "admin");
        key
    }

    #[track_caller]
    pub fn approve(&self, proposal: &Value, key: &str) -> Value {
        self.json(&approval(proposal, key))
    }

    /// As someone with write access to the store could.
    #[track_caller]
    pub fn write_to_the_store(&self, sql: &str) {
        let script = "import sqlite3, sys\nsqlite3.connect('.countersign/store.sqlite').executescript(sys.argv[1])";
        succeed(self.command("python3").args(["-c", script, sql]));
    }
}

/// A workspace that needs no dbt, with its admin's key file.
pub fn founded() -> (TempDir, Cli, String) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("countersign.toml"), "# Ours\r\n").unwrap();
    let cli = Cli::new(folder.path());
    let key = cli.found("Admin");
    (folder, cli, key)
}

/// The command that signs the proposal.
pub fn approval<'a>(proposal: &'a Value, key: &'a str) -> [&'a str; 6] {
    ["approve", text(&proposal["id"]), "--digest", text(&proposal["digest"]), "--key", key]
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

#[track_caller]
pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

pub fn said(output: &Output) -> String {
    [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)).concat()
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", said(&output));
    said(&output)
}
