//! A Tauri window with nothing in it, against which the app's start is measured.
//! With any argument, it draws as the app does.

#[path = "../../src-tauri/src/linux.rs"]
mod linux;

fn main() -> tauri::Result<()> {
    tauri::Builder::default()
        .setup(|app| {
            if std::env::args_os().len() > 1 {
                linux::draw_plainly_without_a_gpu(app)?;
            }
            Ok(())
        })
        .run(tauri::generate_context!("bench/empty-window/tauri.conf.json"))
}
