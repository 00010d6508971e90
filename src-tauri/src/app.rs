//! The window. Its page has one way into the engine, which authorises every call.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

use std::{
    collections::HashMap,
    env,
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
};

use countersign_api::Client;
use countersign_base::{Job, Result};
use countersign_engine::{Duty, Engine, Host, Lookout, News};
use serde_json::{Value, json};
use tauri::{AppHandle, Emitter, Manager, State};
use tauri_plugin_notification::NotificationExt;

/// The id under which the page sees the watch's progress, and cancels its round.
const WATCH_JOB: &str = "watch";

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

/// The link that the desktop started the app with. The page has the engine follow it.
#[tauri::command]
fn launch_link() -> Option<String> {
    let argument = env::args_os().nth(1)?.into_string().ok();
    argument.filter(|text| text.to_lowercase().starts_with("countersign://"))
}

fn main() -> tauri::Result<()> {
    let folder = env::args_os().nth(1).filter(|_| launch_link().is_none()).map(PathBuf::from);
    let engine = Engine::new(Host::from_environment(true), folder);
    tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .setup(|app| {
            let app = app.handle().clone();
            app.manage(Shell { app: app.clone(), client: Client(engine), jobs: Mutex::default() });
            tauri::async_runtime::spawn(async move {
                let shell = app.state::<Shell>();
                shell.client.0.keep_watch(Duty::WhenOn, shell.inner()).await
            });
            Ok(())
        })
        .invoke_handler(tauri::generate_handler![call, cancel, launch_link])
        .run(tauri::generate_context!())
}
