//! The running app, driven as a person would: by the words on the screen.

use std::{
    fs,
    path::Path,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use countersign_testkit::SecretService;
use reqwest::Method;
use serde_json::{Value, json};

use crate::{PROGRESS, driver::Driver};

/// WebDriver's codes for keys that have no character.
pub const ENTER: &str = "\u{E007}";
pub const ESCAPE: &str = "\u{E00C}";
pub const CONTROL: &str = "\u{E009}";

/// How long to wait without a new report of progress, so that a slow machine passes and a broken
/// test ends. One report may cover a whole dbt run.
const PATIENCE: Duration = Duration::from_secs(300);

/// WebDriver aims first and clicks later. If the page has moved by then, the click presses nothing.
const GUARD_THE_CLICK: &str = "
    const [wanted] = arguments;
    const guard = window.clickGuard = { over: new AbortController(), missed: undefined };
    for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click']) {
        addEventListener(type, (event) => {
            if (!(guard.missed ??= !wanted.contains(event.target))) return;
            event.preventDefault();
            event.stopImmediatePropagation();
        }, { capture: true, signal: guard.over.signal });
    }";
const HAS_MISSED: &str = "window.clickGuard?.over.abort(); return window.clickGuard?.missed;";

pub struct Window {
    driver: Driver,
    session: String,
}

impl Window {
    pub fn open(home: &Path) -> Self {
        Self::open_on(home, None)
    }

    pub fn open_on(home: &Path, bus: Option<&SecretService>) -> Self {
        let driver = Driver::start(home, bus);
        let options = json!({ "binary": env!("CARGO_BIN_EXE_countersign-app"), "args": [] });
        let wanted =
            json!({ "capabilities": { "alwaysMatch": { "webkitgtk:browserOptions": options } } });
        let reply = driver.send(Method::POST, "/session", Some(wanted)).unwrap();
        let session = format!("/session/{}", reply["sessionId"].as_str().unwrap());
        Self { driver, session }
    }

    /// Runs a program to its end, on the window's desktop and with its data folder.
    pub fn run_beside(&self, program: &str, folder: &Path, arguments: &[&str]) -> String {
        let mut command = Command::new(program);
        let output = command
            .current_dir(folder)
            .args(arguments)
            .envs(self.driver.variables.clone())
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// From the welcome screen.
    pub fn ask_for(&self, workspace: &Path) {
        self.type_into("//input[@name='folder']", &format!("{}{ENTER}", workspace.display()));
    }

    pub fn enter(&self, workspace: &Path) {
        self.ask_for(workspace);
        self.press("//main", "Trust");
    }

    /// Clicks the enabled button or link whose text starts with `words`, inside `scope`.
    pub fn press(&self, scope: &str, words: &str) {
        let control = "*[self::a or self::button][not(@disabled)]";
        self.click(&format!("{scope}//{control}[starts-with(normalize-space(), \"{words}\")]"));
    }

    pub fn click(&self, xpath: &str) {
        self.retry(xpath, || {
            let found = self.find(xpath)?;
            self.post("/execute/sync", json!({ "script": GUARD_THE_CLICK, "args": [found] }))?;
            let clicked = self.post(&format!("{}/click", path_of(&found)?), json!({}));
            if self.run_script(HAS_MISSED) == true { Err("it moved".to_owned()) } else { clicked }
        });
    }

    pub fn double_click(&self, xpath: &str) {
        let found = self.retry(xpath, || self.find(xpath));
        let [down, up] = ["pointerDown", "pointerUp"].map(|it| json!({ "type": it, "button": 0 }));
        let moves =
            json!([{ "type": "pointerMove", "origin": found, "x": 0, "y": 0 }, down, up, down, up]);
        let mouse = json!({ "type": "pointer", "id": "mouse", "actions": moves });
        self.post("/actions", json!({ "actions": [mouse] })).unwrap();
    }

    pub fn resize(&self, width: u32, height: u32) {
        self.post("/window/rect", json!({ "width": width, "height": height })).unwrap();
    }

    pub fn wait_for_no(&self, xpath: &str) {
        self.wait_for(&format!("//body[not(.{xpath})]"));
    }

    pub fn type_into(&self, xpath: &str, text: &str) {
        self.retry(xpath, || {
            self.post(&format!("{}/value", self.element(xpath)?), json!({ "text": text }))
        });
    }

    /// Holds the keys down in order, then lets them go.
    pub fn chord(&self, keys: &[&str]) {
        let down = keys.iter().map(|key| json!({ "type": "keyDown", "value": key }));
        let up = keys.iter().rev().map(|key| json!({ "type": "keyUp", "value": key }));
        let strokes: Vec<_> = down.chain(up).collect();
        let keyboard = json!({ "type": "key", "id": "keyboard", "actions": strokes });
        self.post("/actions", json!({ "actions": [keyboard] })).unwrap();
    }

    /// Waits until `scope` shows `words`, and returns all its text.
    pub fn see(&self, scope: &str, words: &str) -> String {
        self.retry(&format!("\"{words}\" in {scope}"), || {
            let text = self.text(scope)?;
            if text.contains(words) { Ok(text) } else { Err(format!("it reads: {text}")) }
        })
    }

    pub fn wait_for(&self, xpath: &str) {
        self.retry(xpath, || self.element(xpath));
    }

    pub fn has(&self, xpath: &str) -> bool {
        self.element(xpath).is_ok()
    }

    pub fn run_script(&self, script: &str) -> Value {
        self.post("/execute/sync", json!({ "script": script, "args": [] })).unwrap()
    }

    /// WebKit's own command for this leaves out any text that could be cut short by an ellipsis.
    fn text(&self, xpath: &str) -> Result<String, String> {
        let text = self.get(&format!("{}/property/innerText", self.element(xpath)?))?;
        Ok(text.as_str().unwrap_or_default().to_owned())
    }

    fn element(&self, xpath: &str) -> Result<String, String> {
        path_of(&self.find(xpath)?)
    }

    fn find(&self, xpath: &str) -> Result<Value, String> {
        self.post("/element", json!({ "using": "xpath", "value": xpath }))
    }

    /// An error on the screen ends the wait at once: no step of the test expects one.
    fn retry<T>(&self, what: &str, attempt: impl Fn() -> Result<T, String>) -> T {
        let (mut shown, mut changed) = (None, Instant::now());
        loop {
            let reason = match attempt() {
                Ok(value) => return value,
                Err(reason) => reason,
            };
            if let Ok(alert) = self.text("//*[@role='alert']") {
                panic!("waiting for {what}, the window said: {alert}");
            }
            let progress = self.text(PROGRESS).ok();
            if progress != shown {
                (shown, changed) = (progress, Instant::now());
            }
            assert!(changed.elapsed() < PATIENCE, "gave up waiting for {what}: {reason}");
            thread::sleep(Duration::from_millis(500));
        }
    }

    fn get(&self, path: &str) -> Result<Value, String> {
        self.driver.send(Method::GET, &format!("{}{path}", self.session), None)
    }

    fn post(&self, path: &str, body: Value) -> Result<Value, String> {
        self.driver.send(Method::POST, &format!("{}{path}", self.session), Some(body))
    }

    fn save_picture(&self, path: &Path) -> Option<()> {
        let png = BASE64_STANDARD.decode(self.get("/screenshot").ok()?.as_str()?).ok()?;
        fs::write(path, png).ok()
    }
}

fn path_of(element: &Value) -> Result<String, String> {
    let id = element.as_object().and_then(|reference| reference.values().next()?.as_str());
    Ok(format!("/element/{}", id.ok_or("the reply names no element")?))
}

impl Drop for Window {
    fn drop(&mut self) {
        let picture = Path::new(env!("CARGO_TARGET_TMPDIR")).join("window-failure.png");
        if thread::panicking() && self.save_picture(&picture).is_some() {
            eprintln!("The window as it was: {}", picture.display());
        }
        let _ = self.driver.send(Method::DELETE, &self.session, None);
    }
}
