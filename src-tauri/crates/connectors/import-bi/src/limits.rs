//! What an import refuses. `docs/bi-files.md` states the same figures.

use countersign_base::{Code, Error, Result, files::MIB};

/// One text file, on disk or unpacked.
pub const FILE_BYTES: u64 = 128 * MIB;
/// One YAML file. Its parser may read all of it ahead, before its own limits apply.
pub const YAML_BYTES: u64 = 8 * MIB;
/// All the text of one source. Data files inside an archive are never unpacked.
pub const SOURCE_BYTES: u64 = 256 * MIB;
/// The model of a `.pbix` once it is decoded, rows and all, and one compressed piece of it.
pub const BACKUP_BYTES: u64 = 16 * 1024 * MIB;
pub const CHUNK_BYTES: usize = 64 << 20;
/// The objects of one kind in that model, with the engine's own.
pub const METADATA_RECORDS: usize = 100_000;
/// The memory that parsing one source may take.
pub const PARSED_BYTES: u64 = 640 * MIB;
/// The data sources, tables, measures, sheets and dashboards of one source.
pub const ASSETS: usize = 50_000;
/// The fields and relations of one Tableau file, or the columns of one Power BI model.
pub const FIELDS: usize = 250_000;
/// What one source adds to the graph, as it is stored.
pub const FRAGMENT_BYTES: u64 = 32 * MIB;
/// The entries of one archive, or the files of one source.
pub const ENTRIES: usize = 20_000;
/// Levels of XML, TMDL, M or Jinja. A Tableau join takes one level for each table.
pub const NESTING: usize = 256;
/// The attributes of one XML element. The parser compares each with all the others.
pub const ATTRIBUTES: usize = 1_000;
/// Declarations of XML namespaces. The parser copies those in scope for each.
pub const NAMESPACES: usize = 2_000;
/// A longer query is only skimmed for its tables.
pub const SQL_TOKENS: usize = 60_000;
/// One SQL query, M expression or DAX expression.
pub const CODE_BYTES: usize = 4 << 20;
/// How many other fields one calculated field is followed through before it counts as untraced.
pub const FIELDS_FOLLOWED: usize = 2_000;
/// The tokens of one M expression, and the signs and spaces in all that a model keeps parsed.
pub const M_TOKENS: usize = 500_000;
pub const M_SIGNS_PER_MODEL: usize = 3_000_000;
/// The work of evaluating M, in expressions visited and columns copied.
pub const M_STEPS_PER_QUERY: usize = 1_000_000;
pub const M_STEPS_PER_MODEL: usize = 30_000_000;
/// The tags of one Jinja template and the stretches of SQL between them.
pub const TEMPLATE_PIECES: usize = 20_000;
/// The branches of one Jinja template that are read.
pub const TEMPLATE_BRANCHES: usize = 64;

pub fn too_deep(what: &str) -> Error {
    misshapen(format!("{what} is nested more than {NESTING} levels deep."))
}

pub fn too_many_attributes(what: &str) -> Error {
    misshapen(format!("{what} has an element with more than {ATTRIBUTES} attributes."))
}

pub fn ensure_at_most(limit: usize, things: &str, found: usize, what: &str) -> Result<()> {
    match found <= limit {
        true => Ok(()),
        false => Err(misshapen(format!("{what} has more than the limit of {limit} {things}."))),
    }
}

fn misshapen(message: String) -> Error {
    let hint = "Check that it is the right file, and save it again from the tool that made it.";
    Error::new(Code::TooLarge, message, hint)
}

pub fn too_many_entries(what: &str) -> Error {
    Error::new(
        Code::TooLarge,
        format!("{what} holds more than the limit of {ENTRIES} files."),
        "Check that it is the right one, or export it in smaller parts.",
    )
}
