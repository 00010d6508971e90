//! A PostgreSQL server and a DuckDB file, and short ways to compare their tables.

use std::{path::PathBuf, time::Duration};

use countersign_base::{Job, Relation};
use countersign_migration::{Likeness, Move, Parity, Sides};
use countersign_warehouses::{DuckDb, Postgres, Warehouse};
use jiff::Timestamp;
use tempfile::TempDir;

const TIMEOUT: Duration = Duration::from_secs(300);

pub struct Lab {
    pub server: countersign_testkit::Postgres,
    pub postgres: Postgres,
    pub duckdb: DuckDb,
    pub job: Job,
    folder: TempDir,
}

impl Lab {
    pub async fn start() -> Self {
        let (server, folder) = (countersign_testkit::Postgres::start(), TempDir::new().unwrap());
        let postgres = Postgres::connect(&server.reader_url(), None, TIMEOUT).await.unwrap();
        let file = folder.path().join("target.duckdb");
        let duckdb = DuckDb::new(countersign_testkit::duckdb(), file, TIMEOUT);
        let lab = Self { server, postgres, duckdb, job: Job::silent(), folder };
        lab.in_duckdb("select 1").await;
        lab
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub async fn in_duckdb(&self, sql: &str) {
        let (program, file) = (countersign_testkit::duckdb(), self.file("target.duckdb"));
        let script = format!("{sql};");
        DuckDb::execute_for_setup(&program, &file, &script, &Job::silent()).await.unwrap();
    }

    pub async fn in_both(&self, sql: &str) {
        self.server.sql(sql);
        self.in_duckdb(sql).await;
    }

    /// Moves the rows of a query into a table of DuckDB's as an owner might: through CSV.
    pub async fn load(&self, query: &str, table: &str) {
        let file = self.file("rows.csv");
        let rows = self.server.sql(format!(
            "set client_encoding = 'UTF8'; set timezone = 'America/St_Johns';
             copy ({query}) to stdout (format csv, force_quote *)"
        ));
        std::fs::write(&file, rows + "\n").unwrap();
        let options = "format csv, header false, auto_detect false, allow_quoted_nulls false";
        self.in_duckdb(&format!("copy {table} from '{}' ({options})", file.display())).await;
    }

    pub fn between<'a>(&'a self, from: &'a dyn Warehouse, to: &'a dyn Warehouse) -> Sides<'a> {
        Sides { from, to, job: &self.job }
    }

    /// From PostgreSQL to DuckDB.
    pub fn sides(&self) -> Sides<'_> {
        self.between(&self.postgres, &self.duckdb)
    }

    pub fn back(&self) -> Sides<'_> {
        self.between(&self.duckdb, &self.postgres)
    }

    pub async fn compare(&self, table: &str, key: &[&str]) -> Parity {
        compare(self.sides(), &moving(table, key)).await
    }
}

pub fn relation(name: &str) -> Relation {
    Relation::new(name.split('.'))
}

pub fn moving(table: &str, key: &[&str]) -> Move {
    let key = key.iter().map(|name| name.to_string()).collect();
    Move {
        asset: table.into(),
        name: table.into(),
        from: relation(table),
        to: relation(table),
        key,
    }
}

pub async fn compare(sides: Sides<'_>, table: &Move) -> Parity {
    sides.compare(table, Timestamp::UNIX_EPOCH).await.unwrap()
}

#[track_caller]
pub fn assert_same(parity: &Parity) {
    assert_eq!(parity.verdict, Likeness::Same, "{parity:#?}");
    assert_eq!(verdicts(parity), [Likeness::Same; 4]);
    assert_eq!((parity.differing, parity.keys.len()), (0, 0));
}

pub fn verdicts(parity: &Parity) -> Vec<Likeness> {
    parity.checks.iter().map(|check| check.verdict).collect()
}

/// Each differing key as "key Kind columns".
pub fn differences(parity: &Parity) -> Vec<String> {
    assert_eq!(parity.verdict, Likeness::Different, "{parity:#?}");
    let lines = parity.keys.iter().map(|it| {
        let key = Vec::from_iter(it.key.iter().map(|value| value.as_deref().unwrap_or("∅")));
        format!("{} {:?} {}", key.join("/"), it.kind, it.columns.join(",")).trim_end().to_owned()
    });
    lines.collect()
}

/// All that may be stored.
pub fn stored_words(parity: &Parity) -> String {
    let details = parity.checks.iter().map(|check| check.detail.as_str());
    Vec::from_iter(details.chain([parity.summary.as_str()])).join("\n")
}
