//! Tableau workbooks and data sources: `.twb`, `.tds`, and their zipped forms.

mod data_source;
mod extract;
mod fields;
mod relations;
mod syntax;
mod workbook;
mod xml;

use std::path::Path;

use countersign_base::{Code, Error, Result};

use self::xml::Element;
use crate::{
    draft::Draft,
    texts::{Allowance, Archive, extension, stem},
};

pub fn import(draft: &mut Draft, path: &Path) -> Result<()> {
    let label = path.file_name().unwrap_or_default().to_string_lossy();
    let text = match extension(path).as_str() {
        "twbx" => unpack(path, "twb", &label)?,
        "tdsx" => unpack(path, "tds", &label)?,
        _ => Allowance::new().read(path)?,
    };
    let document = xml::parse(&text, &label)?;
    let root = document.root_element();
    if root.is("workbook") {
        workbook::import(draft, root, &stem(path));
    } else if root.is("datasource") {
        data_source::import(draft, root, &workbook::parameters(root), Some(&stem(path)));
    } else {
        return Err(not_tableau(&label));
    }
    Ok(())
}

/// A package holds one document, beside data files and images.
fn unpack(path: &Path, wanted: &str, label: &str) -> Result<String> {
    let documents = Archive::open(path)?.read(|name| extension(name) == wanted)?;
    let outermost = documents.into_iter().min_by_key(|entry| entry.name.matches('/').count());
    outermost.map(|entry| entry.text).ok_or_else(|| not_tableau(label))
}

fn not_tableau(label: &str) -> Error {
    Error::new(
        Code::Unreadable,
        format!("{label} holds no Tableau workbook or data source."),
        "Download it from Tableau again.",
    )
}
