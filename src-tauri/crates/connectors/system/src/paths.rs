use std::path::{self, Component, Path, PathBuf};

use countersign_base::{Code, Error, Result};

/// Refuses a path that, joined to a folder, would name anything but a place below that folder.
pub fn ensure_inside(path: &str) -> Result<()> {
    let mut components = Path::new(path).components();
    if !path.is_empty() && components.all(|c| matches!(c, Component::Normal(_) | Component::CurDir))
    {
        return Ok(());
    }
    Err(Error::new(
        Code::BadInput,
        format!("The path \"{path}\" is not inside the project."),
        "Give a path relative to the project's folder, without \"..\".",
    ))
}

/// `path` in a form that means the same to a child process with another working directory, and
/// that cannot be taken for an option.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    path::absolute(path).map_err(|error| Error::io("find", path, &error))
}
