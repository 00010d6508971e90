//! What an import refuses. `docs/bi-files.md` states the same figures.

use countersign_base::{Code, Error, files::MIB};

/// One text file, on disk or unpacked.
pub const FILE_BYTES: u64 = 128 * MIB;
/// All the text of one source. Data files inside an archive are never unpacked.
pub const SOURCE_BYTES: u64 = 256 * MIB;
/// The entries of one archive, or the files of one source.
pub const ENTRIES: usize = 20_000;
/// Levels of XML, TMDL, M or Jinja. A Tableau join takes one level for each table.
pub const NESTING: usize = 256;
/// The attributes of one XML element. The parser compares each with all the others.
pub const ATTRIBUTES: usize = 1_000;
/// A longer query is only skimmed for its tables.
pub const SQL_TOKENS: usize = 60_000;
/// One SQL query, M expression or DAX expression.
pub const CODE_BYTES: usize = 4 << 20;
/// How many other fields one calculated field is followed through before it counts as untraced.
pub const FIELDS_FOLLOWED: usize = 2_000;
/// The work of evaluating M, in expressions visited and columns copied.
pub const M_STEPS_PER_QUERY: usize = 1_000_000;
pub const M_STEPS_PER_MODEL: usize = 30_000_000;
/// The branches of one Jinja template that are read.
pub const TEMPLATE_BRANCHES: usize = 64;

pub fn too_deep(what: &str) -> Error {
    misshapen(format!("{what} is nested more than {NESTING} levels deep."))
}

pub fn too_many_attributes(what: &str) -> Error {
    misshapen(format!("{what} has an element with more than {ATTRIBUTES} attributes."))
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
