//! A `.pbix` or a `.pbit`: one zip with a report, and with its model or else the model's address.

use std::{
    io::{self, Cursor, Read},
    path::Path,
};

use countersign_base::{Code, Error, Result, files};

use super::{
    backup::{self, Backup},
    m, metadata,
    object::Object,
    parse_json,
    report::{Binding, FieldsUsed},
};
use crate::{limits, memory::MemoryBudget, paths::extension, texts::Archive};

const BACKUP: &str = "DataModel";
const MODEL: &str = "DataModelSchema";
const CONNECTIONS: &str = "Connections";
/// Before 2020, a model's Power Query code was kept here and not in the model.
const MASHUP: &str = "DataMashup";

#[derive(Default)]
pub struct Package {
    /// Empty when the report is connected to a model elsewhere.
    pub objects: Vec<Object>,
    pub fields: FieldsUsed,
    pub binding: Option<Binding>,
}

impl Backup for Archive {
    fn open(&mut self) -> io::Result<impl Read> {
        self.stream(BACKUP)
    }
}

pub fn read(file: &Path, label: &str, room: &mut MemoryBudget) -> Result<Package> {
    let (mut archive, mut package) = (Archive::open(file)?, Package::default());
    let unreadable = |part: &str, cause: &dyn std::fmt::Display| {
        Error::new(
            Code::Unreadable,
            format!("The {part} in {label} could not be read: {cause}."),
            "In Power BI Desktop, save it again, or choose File > Save as > Power BI project (.pbip).",
        )
    };
    if archive.has(BACKUP) {
        let database =
            backup::metadata(&mut archive).map_err(|error| unreadable("model", &error))?;
        let json = metadata::read(&database).map_err(|error| unreadable("model", &error))?;
        package.objects.push(Object::from_json("database", &json));
    }
    let queries = archive.has(MASHUP).then(|| mashup(archive.stream(MASHUP)?)).transpose();
    let queries = queries.map_err(|error| unreadable("Power Query code", &error))?;

    let is_page = |name: &str| {
        name == "Report/Layout"
            || (name.starts_with("Report/definition/") && extension(name) == "json")
    };
    for entry in archive.read(|name| [MODEL, CONNECTIONS].contains(&name) || is_page(name))? {
        let label = format!("{} in {label}", entry.name);
        let mut for_a_page = *room;
        match entry.name.as_str() {
            MODEL => package
                .objects
                .push(Object::from_json("database", &parse_json(&entry.text, &label, room)?)),
            CONNECTIONS => {
                package.binding =
                    Binding::of_connections(&parse_json(&entry.text, &label, &mut for_a_page)?)
            }
            _ => package.fields.add(&parse_json(&entry.text, &label, &mut for_a_page)?),
        }
    }
    if !package.objects.is_empty() {
        package.objects.extend(
            queries.into_iter().flatten().map(|(name, code)| Object::mashup_query(name, code)),
        );
    }
    Ok(package)
}

/// It starts with a version, and then a zip after its length.
fn mashup(mut stream: impl Read) -> io::Result<Vec<(String, String)>> {
    let (mut head, mut parts, mut code) = ([0; 8], Vec::new(), Vec::new());
    stream.read_exact(&mut head)?;
    let [.., a, b, c, d] = head;
    let length = u64::from(u32::from_le_bytes([a, b, c, d]));
    stream.take(length.min(limits::FILE_BYTES)).read_to_end(&mut parts)?;
    let mut parts = zip::ZipArchive::new(Cursor::new(parts))?;
    parts.by_name("Formulas/Section1.m")?.take(limits::FILE_BYTES).read_to_end(&mut code)?;
    m::section(&files::decode(code)).map_err(io::Error::other)
}
