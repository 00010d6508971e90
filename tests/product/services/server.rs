//! Runs a service's own programs on loopback, for one test.

use std::{
    env, fs,
    net::TcpStream,
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command, Stdio},
};

use countersign_testkit::{free_port, wait_until};
use tempfile::TempDir;

use crate::{cli::succeed, shop::Shop};

pub struct Server {
    pub home: TempDir,
    pub port: String,
    variables: Vec<(String, String)>,
    processes: Vec<Child>,
}

impl Server {
    /// `tool` is its folder under `.tools`. In a value, `HOME` and `PORT` stand for the server's own.
    pub fn new(tool: &str, shop: &Shop, variables: &[(&str, &str)]) -> Self {
        let programs = format!("{}/.tools/{tool}/bin", env!("CARGO_MANIFEST_DIR"));
        assert!(Path::new(&programs).exists(), "Run this with `scripts/test --services`.");
        let (home, port) = (TempDir::new().unwrap(), free_port().to_string());
        let (path, project) = (format!("{programs}:{}", env::var("PATH").unwrap()), &shop.project);
        let own = |value: &str| {
            value.replace("PORT", &port).replace("HOME", home.path().to_str().unwrap())
        };
        let mut variables: Vec<_> =
            variables.iter().map(|&(name, value)| (name.to_owned(), own(value))).collect();
        let common = [
            ("PATH", &*path),
            ("DBT_PROJECT", project.to_str().unwrap()),
            ("DO_NOT_TRACK", "1"),
            ("SCARF_ANALYTICS", "false"),
            ("DBT_VERSION_CHECK", "false"),
        ];
        variables.extend(common.map(|(name, value)| (name.to_owned(), value.to_owned())));
        Self { home, port, variables, processes: Vec::new() }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn wait_until_listening(&self) {
        wait_until("the server listens", || {
            TcpStream::connect(format!("127.0.0.1:{}", self.port)).is_ok()
        });
    }

    pub fn write(&self, path: &str, content: &str) {
        let file = self.home.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    }

    pub fn run(&self, line: &str) -> String {
        succeed(&mut self.command(line))
    }

    pub fn start(&mut self, line: &str) {
        let log = fs::File::options()
            .create(true)
            .append(true)
            .open(self.home.path().join("log"))
            .unwrap();
        let mut command = self.command(line);
        command.stdout(log.try_clone().unwrap()).stderr(log).process_group(0);
        self.processes.push(command.spawn().unwrap());
    }

    fn command(&self, line: &str) -> Command {
        let line = line.replace("PORT", &self.port);
        let (program, arguments) = line.split_once(' ').unwrap();
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).envs(self.variables.clone());
        command.current_dir(&self.home).stdin(Stdio::null());
        command
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", fs::read_to_string(self.home.path().join("log")).unwrap_or_default());
        }
        // Each forks, and Dagster can hang when it is asked to end.
        for process in &mut self.processes {
            Command::new("kill").args(["-KILL", "--", &format!("-{}", process.id())]).status().ok();
            process.wait().ok();
        }
    }
}
