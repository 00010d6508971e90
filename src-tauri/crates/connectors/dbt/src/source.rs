//! Reads the files of a dbt project.

use std::path::Path;

use countersign_base::{Code, Error, Result, files};

/// A project file exactly as it is saved. A link that leads out of the project is refused.
pub fn read_project_file(project: &Path, path: &str) -> Result<Option<String>> {
    let file = project.join(path);
    let real = file.ancestors().find_map(|place| place.canonicalize().ok());
    if !real
        .zip(project.canonicalize().ok())
        .is_some_and(|(real, project)| real.starts_with(project))
    {
        return Err(Error::new(
            Code::BadInput,
            format!("{path} is not inside the dbt project."),
            "Check the project's folder and its links.",
        ));
    }
    if !file.exists() {
        return Ok(None);
    }
    let text = String::from_utf8(files::read(&file, 4 * files::MIB)?);
    text.map(Some).map_err(|_| {
        Error::new(Code::Unreadable, format!("{path} is not UTF-8."), "Save it as UTF-8.")
    })
}
