//! What the web view needs on Linux.

use std::path::Path;

use tauri::{App, Manager};
use webkit2gtk::{HardwareAccelerationPolicy, SettingsExt, WebViewExt};

/// Mesa's, NVIDIA's and WSL's.
const GPU_DEVICES: [&str; 3] = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"];

/// In a virtual machine or a remote desktop, WebKit would emulate a GPU and compile shaders for it,
/// which takes several times as long as drawing on the processor.
pub fn draw_plainly_without_a_gpu(app: &App) -> tauri::Result<()> {
    if GPU_DEVICES.iter().any(|device| Path::new(device).exists()) {
        return Ok(());
    }
    app.webview_windows().values().try_for_each(|window| {
        window.with_webview(|webview| {
            if let Some(settings) = webview.inner().settings() {
                settings.set_hardware_acceleration_policy(HardwareAccelerationPolicy::Never);
            }
        })
    })
}
