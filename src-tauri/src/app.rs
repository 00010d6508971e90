//! The window. Its page has one way into the engine, which authorises every call.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

#[cfg(target_os = "linux")]
mod linux;
mod runtime;

use std::{
    collections::HashMap,
    env,
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
};

use countersign_api::{Client, Nothing};
use countersign_base::{Job, Result};
use countersign_engine::{Duty, Engine, Host, Lookout, News};
use serde_json::{Value, json};
use tauri::{AppHandle, Emitter, Manager, RunEvent, State};
use tauri_plugin_notification::NotificationExt;
use tauri_plugin_window_state::StateFlags;

/// The id under which the page sees the watch's progress, and cancels its round.
const WATCH_JOB: &str = "watch";
const REMEMBERED: StateFlags =
    StateFlags::SIZE.union(StateFlags::POSITION).union(StateFlags::MAXIMIZED);

static LINK: Mutex<Option<String>> = Mutex::new(None);

struct Shell {
    app: AppHandle,
    client: Client<Engine>,
    /// The calls under way, by the id that the page gave each.
    jobs: Mutex<HashMap<String, Job>>,
}

impl Shell {
    fn jobs(&self) -> MutexGuard<'_, HashMap<String, Job>> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start_job(&self, id: &str) -> Job {
        let (app, own_id) = (self.app.clone(), id.to_owned());
        let job = Job::new(move |progress| {
            // A page that has gone needs no progress.
            app.emit("progress", json!({ "job": own_id, "progress": progress })).ok();
        });
        self.jobs().insert(id.to_owned(), job.clone());
        job
    }
}

impl Lookout for Shell {
    fn tell(&self, news: News) {
        self.app.emit("changed", ()).ok();
        if let Some(notice) = news.notice() {
            // Linux desktops read a body as markup, and table names come from users' files.
            let body = match cfg!(target_os = "linux") {
                true => notice.body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
                false => notice.body,
            };
            // The inbox says the same, so a desktop without notifications loses nothing.
            self.app.notification().builder().title(notice.title).body(body).show().ok();
        }
    }

    fn begin_following(&self) {
        self.app.emit("changed", ()).ok();
    }

    fn begin_round(&self) -> Job {
        self.start_job(WATCH_JOB)
    }

    fn end_round(&self) {
        self.jobs().remove(WATCH_JOB);
        self.app.emit("round-ended", ()).ok();
    }
}

#[tauri::command]
async fn call(
    shell: State<'_, Shell>,
    operation: String,
    request: Value,
    job: String,
) -> Result<Value> {
    let reply = shell.client.call(&operation, request, &shell.start_job(&job)).await;
    shell.jobs().remove(&job);
    reply
}

#[tauri::command]
fn cancel(shell: State<'_, Shell>, job: String) {
    shell.jobs().get(&job).into_iter().for_each(Job::cancel);
}

/// The link that the desktop has handed over. The page has the engine follow it.
#[tauri::command]
fn launch_link() -> Option<String> {
    LINK.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

fn main() -> tauri::Result<()> {
    let runtime = runtime::start()?;
    tauri::async_runtime::set(runtime.handle().clone());
    let argument = env::args_os().nth(1);
    let link = argument.as_ref().and_then(|it| it.to_str()).map(str::to_owned);
    let link = link.filter(|text| text.to_lowercase().starts_with("countersign://"));
    let folder = argument.filter(|_| link.is_none()).map(PathBuf::from);
    *LINK.lock().unwrap_or_else(PoisonError::into_inner) = link;
    let engine = Engine::new(Host { asks_for_trust: true, ..Host::from_environment(true) }, folder);
    tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .plugin(tauri_plugin_window_state::Builder::new().with_state_flags(REMEMBERED).build())
        .setup(|app| {
            #[cfg(target_os = "linux")]
            linux::draw_plainly_without_a_gpu(app)?;
            let app = app.handle().clone();
            app.manage(Shell { app: app.clone(), client: Client(engine), jobs: Mutex::default() });
            tauri::async_runtime::spawn(async move {
                let shell = app.state::<Shell>();
                // The graph loads while the page does. The page asks again, and hears of any error.
                shell.client.inbox(Nothing {}, &Job::silent()).await.ok();
                shell.client.0.keep_watch(Duty::WhenOn, shell.inner()).await
            });
            Ok(())
        })
        .invoke_handler(tauri::generate_handler![call, cancel, launch_link])
        .build(tauri::generate_context!())?
        .run(pass_on_link);
    Ok(())
}

/// macOS hands a link to the running app, where other desktops start the app with it.
#[cfg(target_os = "macos")]
fn pass_on_link(app: &AppHandle, event: RunEvent) {
    if let RunEvent::Opened { urls } = event
        && let Some(url) = urls.first()
    {
        *LINK.lock().unwrap_or_else(PoisonError::into_inner) = Some(url.to_string());
        app.emit("link", ()).ok();
    }
}

#[cfg(not(target_os = "macos"))]
fn pass_on_link(_: &AppHandle, _: RunEvent) {}
