//! Why a file under a BI folder is not read, and whether that may hide a reader of a table.

use std::{fs::File, io::Read, path::Path};

use crate::{
    paths::{extension, is_named},
    texts::Archive,
};

const DECLARE: &str = "Declare what it reads as a dbt exposure, and move it out of the BI folders.";
/// The marks that tell one JSON file from another come early.
const HEAD_BYTES: u64 = 64 << 10;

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
        _ => Harmless("Not a BI file"),
    }
}

fn starts_with_one_of(file: &Path, marks: &[&str]) -> bool {
    let mut head = Vec::new();
    File::open(file).and_then(|it| it.take(HEAD_BYTES).read_to_end(&mut head)).ok();
    let head = countersign_base::files::decode_export(&head);
    marks.iter().any(|mark| head.contains(mark))
}

fn has_connections(workbook: &Path) -> bool {
    Archive::open(workbook)
        .is_ok_and(|it| it.has("xl/connections.xml") || it.has("xl/connections.bin"))
}

pub fn holds_one_of(zip: &Path, extensions: &[&str]) -> bool {
    Archive::open(zip)
        .is_ok_and(|it| it.names().any(|(_, name)| extensions.contains(&&*extension(name))))
}
