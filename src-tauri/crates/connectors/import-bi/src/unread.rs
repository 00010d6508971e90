//! Why a file under a BI folder is not read, and whether that may hide a reader of a table.

use std::{fs::File, io::Read, path::Path, sync::LazyLock};

use regex::Regex;

use crate::{
    paths::{extension, is_named},
    texts::Archive,
};

const DECLARE: &str = "Declare what it reads as a dbt exposure, and move it out of the BI folders.";
/// The marks that tell one JSON file from another come early.
const HEAD_BYTES: u64 = 64 << 10;
const DOCUMENT_MARKS: [&str; 4] =
    ["<workbook", "\"compatibilityLevel\"", "\"createOrReplace\"", "\"initialNodes\""];
pub const ARCHIVES: [&str; 7] = ["7z", "bz2", "gz", "rar", "tar", "tgz", "xz"];

/// SQL that reads a table, or Power Query that opens a database.
static QUERY: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let sql = r#"(?is-u)\bselect\s[ -~\s]*?\sfrom\s+[\w"`\[\]\\-]+\.[\w"`\[\\]"#;
    Regex::new(&format!(r"(?:{sql})|(?-u:\b[A-Z]\w+\.(?:Databases?|NativeQuery)\()")).ok()
});

pub enum Unread {
    /// The reason.
    Harmless(&'static str),
    /// What it is, and the way round.
    MayReadTables(&'static str, &'static str),
}

pub fn judge(file: &Path) -> Unread {
    use Unread::{Harmless, MayReadTables};
    let is_in_dbt = || file.ancestors().any(|folder| folder.join("dbt_project.yml").is_file());
    let is_in_a_project = || {
        let is_one = |it: &Path| {
            ["report", "semanticmodel", "dataset"].contains(&&*extension(it))
                || it.join(".pbixproj.json").is_file()
        };
        file.ancestors().skip(1).any(is_one)
    };
    match extension(file).as_str() {
        "json" if starts_with_one_of(file, &["\"pbi:mashup\""]) => {
            MayReadTables("a Power BI dataflow", DECLARE)
        }
        "json" if starts_with_one_of(file, &["\"__Dashboard__\"", "\"__SqlaTable__\""]) => {
            MayReadTables("a Superset export in the old JSON format", "Export it again, as a zip.")
        }
        _ if is_in_a_project() || is_named(file, &[".platform"]) => {
            Harmless("Part of a Power BI project, and no part of its lineage")
        }
        "pbip" | "pbism" | "pbids" | "rds" => {
            Harmless("A pointer or a connection, which names no table")
        }
        "pq" | "pqt" | "m" => MayReadTables("a Power Query file, such as a dataflow's", DECLARE),
        "abf" => {
            MayReadTables("an Analysis Services backup", "Save its model as model.bim or as TMDL.")
        }
        "xlsx" | "xlsm" | "xlsb" if has_connections(file) => {
            MayReadTables("a workbook with data connections", DECLARE)
        }
        "lkml" | "lookml" | "qvf" | "qvw" | "qvs" | "rpt" | "jrxml" | "yxmd" | "mstr" | "odc"
        | "dqy" => MayReadTables("a file of another BI tool", DECLARE),
        "sql" | "ipynb" | "rmd" | "qmd" if !is_in_dbt() => {
            MayReadTables("a query or a notebook of its own", DECLARE)
        }
        "csv" | "tsv" | "xls" | "xlsx" | "xlsm" | "xlsb" | "hyper" | "tde" | "parquet" => {
            Harmless("Data, which is never opened")
        }
        ending if ARCHIVES.contains(&ending) => MayReadTables("an archive", "Unpack it."),
        "bak" | "twbr" => Harmless("A program's backup of a file"),
        "json" | "xml" | "xmla" | "txt" | "" if starts_with_one_of(file, &DOCUMENT_MARKS) => {
            MayReadTables(
                "a workbook, a flow or a model under another name",
                "Give it its usual ending.",
            )
        }
        "yaml" | "yml" if starts_with_one_of(file, &["database_uuid:", "dataset_uuid:"]) => {
            MayReadTables("a lone part of a Superset export", "Put it back in its bundle.")
        }
        "py" | "r" | "js" | "ts" | "json" | "yaml" | "yml" | "xml" | "txt" | "rsc"
            if !is_in_dbt() && QUERY.iter().any(|it| it.is_match(&head_of(file))) =>
        {
            MayReadTables("code or settings with a query inside", DECLARE)
        }
        _ => Harmless("Not a BI file"),
    }
}

pub fn is_left_in_git_lfs(file: &Path) -> bool {
    head_of(file).starts_with("version https://git-lfs.")
}

fn head_of(file: &Path) -> String {
    let mut head = Vec::new();
    File::open(file).and_then(|it| it.take(HEAD_BYTES).read_to_end(&mut head)).ok();
    countersign_base::files::decode_export(&head).to_string()
}

fn starts_with_one_of(file: &Path, marks: &[&str]) -> bool {
    let head = head_of(file);
    marks.iter().any(|mark| head.contains(mark))
}

fn has_connections(workbook: &Path) -> bool {
    Archive::open(workbook)
        .is_ok_and(|it| it.has("xl/connections.xml") || it.has("xl/connections.bin"))
}

pub fn count_in(zip: &Path, is_meant: impl Fn(&str) -> bool) -> usize {
    Archive::open(zip).map_or(0, |it| it.names().filter(|(_, name)| is_meant(name)).count())
}
