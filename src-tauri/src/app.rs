//! The window. Its page has one way into the engine, which authorises every call.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

use std::{collections::HashMap, env, path::PathBuf};

use countersign_api::Client;
use countersign_base::{Job, Result};
use countersign_engine::{Engine, Host};
use serde_json::{Value, json};
use tauri::{AppHandle, Emitter, State};
use tokio::sync::Mutex;

struct Shell {
    client: Client<Engine>,
    /// The calls under way, by the id that the page gave each.
    jobs: Mutex<HashMap<String, Job>>,
}

#[tauri::command]
async fn call(
    app: AppHandle,
    shell: State<'_, Shell>,
    operation: String,
    request: Value,
    job: String,
) -> Result<Value> {
    let id = job.clone();
    let work = Job::new(move |progress| {
        // A page that has gone needs no progress.
        app.emit("progress", json!({ "job": id, "progress": progress })).ok();
    });
    shell.jobs.lock().await.insert(job.clone(), work.clone());
    let reply = shell.client.call(&operation, request, &work).await;
    shell.jobs.lock().await.remove(&job);
    reply
}

#[tauri::command]
async fn cancel(shell: State<'_, Shell>, job: String) -> Result<()> {
    shell.jobs.lock().await.get(&job).into_iter().for_each(Job::cancel);
    Ok(())
}

fn main() -> tauri::Result<()> {
    let engine =
        Engine::new(Host::from_environment(true), env::args_os().nth(1).map(PathBuf::from));
    tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .manage(Shell { client: Client(engine), jobs: Mutex::default() })
        .invoke_handler(tauri::generate_handler![call, cancel])
        .run(tauri::generate_context!())
}
