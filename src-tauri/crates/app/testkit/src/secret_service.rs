use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

use crate::{
    programs::{find, output},
    wait_until,
};

/// A session bus that can start nothing by itself, so that every process on it is one of ours.
const BUS: &str = r#"<busconfig>
  <type>session</type>
  <listen>unix:path=SOCKET</listen>
  <policy context="default">
    <allow send_destination="*"/>
    <allow receive_sender="*"/>
    <allow own="*"/>
  </policy>
</busconfig>"#;

const KEYRING: &str = "/org/freedesktop/secrets/collection/login";

/// An unlocked GNOME Keyring on a private session bus, with a home folder of its own.
pub struct SecretService {
    home: TempDir,
    daemons: Vec<Child>,
}

impl SecretService {
    pub fn start() -> Self {
        let home = TempDir::with_prefix("countersign-keyring-").unwrap();
        let mut service = Self { home, daemons: Vec::new() };
        service.start_bus();
        service.start_keyring();
        service
    }

    /// What a child process needs in order to use this keyring and no other.
    pub fn env(&self) -> Vec<(String, String)> {
        vec![("DBUS_SESSION_BUS_ADDRESS".to_owned(), format!("unix:path={}", self.socket()))]
    }

    /// Locks the keyring. There is no prompt through which to unlock it again.
    pub fn lock(&self) {
        output(self.call("Lock").arg(format!("array:objpath:{KEYRING}")));
    }

    fn start_bus(&mut self) {
        let config = self.home.path().join("bus.conf");
        fs::write(&config, BUS.replace("SOCKET", &self.socket())).unwrap();
        let mut bus = self.command("dbus-daemon");
        bus.args(["--nofork", "--print-address", "--config-file"]).arg(config);
        let stdout = self.spawn(bus.stdout(Stdio::piped())).stdout.take().unwrap();
        // The address is printed once the bus is listening.
        assert!(BufReader::new(stdout).lines().next().is_some(), "dbus-daemon did not start");
    }

    fn start_keyring(&mut self) {
        let mut keyring = self.command("gnome-keyring-daemon");
        keyring.args(["--foreground", "--unlock", "--components=secrets"]);
        let daemon = self.spawn(keyring.stdin(Stdio::piped()).stdout(Stdio::null()));
        daemon.stdin.take().unwrap().write_all(b"test").unwrap();
        wait_until("the keyring is unlocked", || {
            let answer = self.call("ReadAlias").arg("string:default").output().unwrap();
            String::from_utf8_lossy(&answer.stdout).contains(KEYRING)
        });
    }

    fn spawn(&mut self, daemon: &mut Command) -> &mut Child {
        self.daemons.push(daemon.stderr(Stdio::null()).spawn().unwrap());
        self.daemons.last_mut().unwrap()
    }

    fn call(&self, method: &str) -> Command {
        let mut send = self.command("dbus-send");
        send.args(["--session", "--print-reply", "--dest=org.freedesktop.secrets"]);
        send.args([
            "/org/freedesktop/secrets",
            &format!("org.freedesktop.Secret.Service.{method}"),
        ]);
        send
    }

    /// With an empty environment, so that nothing leads it to the developer's own keyring.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(find(program));
        command.env_clear().envs(self.env());
        command.env("HOME", self.home.path()).env("XDG_RUNTIME_DIR", self.home.path());
        command
    }

    fn socket(&self) -> String {
        self.home.path().join("bus").display().to_string()
    }
}

impl Drop for SecretService {
    fn drop(&mut self) {
        for daemon in self.daemons.iter_mut().rev() {
            daemon.kill().ok();
            daemon.wait().ok();
        }
    }
}
