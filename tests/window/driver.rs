//! A private X display with a WebDriver server on it. Both end when it is dropped.

use std::{
    io::{BufRead, BufReader},
    net::{Ipv4Addr, TcpStream},
    path::Path,
    process::{Child, Command, Stdio},
    time::Duration,
};

use countersign_testkit::{SecretService, free_port, wait_until};
use reqwest::{Client, Method};
use serde_json::Value;
use tokio::runtime::Runtime;

struct Process(Child);

impl Process {
    fn start(command: &mut Command) -> Self {
        let advice = "Run scripts/test, which installs what the tests need.";
        Self(command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}. {advice}")))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Driver {
    port: u16,
    client: Client,
    runtime: Runtime,
    /// What the app is started with.
    pub variables: Vec<(String, String)>,
    _server: Process,
    _display: Process,
}

impl Driver {
    /// The app that it launches keeps all its files under `home`.
    pub fn start(home: &Path, bus: Option<&SecretService>) -> Self {
        // Xvfb picks a free display itself, and prints its number once it is ready.
        let mut display = Process::start(
            Command::new("Xvfb")
                .args(["-displayfd", "1", "-screen", "0", "1440x900x24", "-nolisten", "tcp"])
                .stdout(Stdio::piped()),
        );
        let mut number = String::new();
        BufReader::new(display.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        assert!(!number.is_empty(), "Xvfb ended before it had a display");

        let place = |name: &str| home.join(name).display().to_string();
        let own = [
            ("DISPLAY", format!(":{}", number.trim())),
            ("GDK_BACKEND", "x11".to_owned()),
            // On the desktop's own bus, each test's window would go to the first.
            ("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", place("no-bus"))),
            ("COUNTERSIGN_DATA_DIR", place("countersign")),
            ("XDG_DATA_HOME", place("data")),
            ("XDG_CONFIG_HOME", place("config")),
            ("XDG_CACHE_HOME", place("cache")),
        ];
        let own = own.map(|(name, value)| (name.to_owned(), value)).into_iter();
        let (variables, port) =
            (Vec::from_iter(own.chain(bus.into_iter().flat_map(SecretService::env))), free_port());
        let server = Process::start(
            Command::new("WebKitWebDriver")
                .arg(format!("--port={port}"))
                .env("TAURI_WEBVIEW_AUTOMATION", "true")
                .envs(variables.clone()),
        );
        wait_until("the driver listens", || {
            TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok()
        });

        Self {
            port,
            client: Client::builder().no_proxy().timeout(Duration::from_secs(120)).build().unwrap(),
            runtime: Runtime::new().unwrap(),
            variables,
            _server: server,
            _display: display,
        }
    }

    /// The `value` of the reply, or else what went wrong.
    pub fn send(&self, method: Method, path: &str, body: Option<Value>) -> Result<Value, String> {
        let mut request =
            self.client.request(method, format!("http://127.0.0.1:{}{path}", self.port));
        if let Some(body) = body {
            request = request.json(&body);
        }
        let exchange = async {
            let response = request.send().await?;
            Ok::<_, reqwest::Error>((response.status(), response.json::<Value>().await?))
        };
        let (status, mut reply) =
            self.runtime.block_on(exchange).map_err(|error| error.to_string())?;
        if status.is_success() { Ok(reply["value"].take()) } else { Err(reply.to_string()) }
    }
}
