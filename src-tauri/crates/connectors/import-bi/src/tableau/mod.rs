//! Tableau workbooks and data sources: `.twb`, `.tds`, and their zipped forms.

mod data_source;
mod extract;
mod fields;
pub mod flow;
mod measures;
mod relations;
mod syntax;
mod workbook;

use std::path::Path;

use countersign_base::{Code, Error, Result};

use crate::{
    draft::Draft,
    limits,
    paths::{extension, stem},
    texts::{Allowance, Archive, is_zip},
    xml::{self, Element},
};

pub fn import(draft: &mut Draft, path: &Path) -> Result<()> {
    let label = path.file_name().unwrap_or_default().to_string_lossy();
    let mut text =
        if is_zip(path) { unpack(path, &label)? } else { Allowance::new().read(path)? };
    let document = xml::parse(&mut text, &label)?;
    let root = document.root_element();
    let count = |tags: &[&str]| {
        root.descendants().filter(|node| tags.iter().any(|tag| node.is(tag))).count()
    };
    let assets = count(&["datasource", "worksheet", "dashboard"]);
    limits::ensure_at_most(limits::ASSETS, "sheets and data sources", assets, &label)?;
    let fields = count(&["column", "metadata-record", "relation", "group", "map"]);
    limits::ensure_at_most(limits::FIELDS, "fields and relations", fields, &label)?;
    if root.is("workbook") {
        workbook::import(draft, root, &stem(path));
    } else if root.is("datasource") {
        data_source::import(draft, root, &workbook::shared(root), Some(&stem(path)));
    } else {
        return Err(not_tableau(&label));
    }
    Ok(())
}

/// A package holds one document, beside data files and images.
fn unpack(path: &Path, label: &str) -> Result<String> {
    let is_document = |name: &str| matches!(extension(name).as_str(), "twb" | "tds");
    let documents = Archive::open(path)?.read(is_document)?.into_iter();
    let outermost = documents
        .min_by_key(|entry| (entry.name.matches('/').count(), extension(&entry.name) == "tds"));
    outermost.map(|entry| entry.text).ok_or_else(|| not_tableau(label))
}

fn not_tableau(label: &str) -> Error {
    Error::new(
        Code::Unreadable,
        format!("{label} holds no Tableau workbook or data source."),
        "Download it from Tableau again.",
    )
}
