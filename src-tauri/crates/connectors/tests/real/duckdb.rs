use std::{
    fs,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use countersign_base::{Code, Job, Relation};
use countersign_connectors::warehouse::{DuckDb, Warehouse};
use countersign_testkit::{duckdb, with_environment};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::{
    block_on, variables,
    warehouse::{AMPLE, TABLES, keeps_the_contract, value},
};

async fn database() -> (TempDir, PathBuf) {
    let folder = TempDir::with_prefix("with space ").unwrap();
    let file = folder.path().join("depot.duckdb");
    DuckDb::execute_for_setup(&duckdb(), &file, TABLES, &Job::silent()).await.unwrap();
    (folder, file)
}

fn open(file: &Path, timeout: Duration) -> DuckDb {
    DuckDb::new(duckdb(), file.to_owned(), timeout)
}

#[test]
fn it_keeps_the_contract_whatever_the_user_prefers() {
    let preferences = || {
        let home = TempDir::new().unwrap();
        fs::write(home.path().join(".duckdbrc"), ".mode csv\n.echo on\n").unwrap();
        (variables([("TZ", "Asia/Tokyo"), ("HOME", home.path().to_str().unwrap())]), home)
    };
    with_environment(preferences, || {
        block_on(async {
            let (_folder, file) = database().await;
            let warehouse = open(&file, AMPLE);
            keeps_the_contract(&warehouse, "depot").await;
            let other_spellings = [["SHOP", "Orders"], ["depot", "it's\\here"]].map(Relation::new);
            let shapes = warehouse.describe(&other_spellings).await.unwrap();
            assert!(shapes.iter().all(Option::is_some));
        });
    });
}

#[tokio::test]
async fn a_query_reaches_neither_other_files_nor_the_shell() {
    let (folder, file) = database().await;
    let warehouse = open(&file, AMPLE);
    let other = folder.path().join("other.csv");
    fs::write(&other, "n\n1\n").unwrap();
    let error = warehouse.query(&format!("from '{}'", other.display())).await.unwrap_err();
    assert!(error.message.contains("Permission Error"), "{error}");

    let text = ";\n.print shell\n";
    assert_eq!(value(&warehouse, &format!("select $a${text}$a$")).await, text);
}

#[tokio::test]
async fn a_result_from_many_threads_keeps_its_order() {
    let (_folder, file) = database().await;
    let sql = "select range % 5000 as n, count(*) from range(2000000) group by 1 order by 1 desc";
    let result = open(&file, AMPLE).query(sql).await.unwrap();
    assert!(result.rows.iter().map(|row| row.count(0)).eq((0..5000).rev()));
}

#[tokio::test]
async fn a_query_stops_when_it_is_too_slow_or_too_large() {
    let (_folder, file) = database().await;
    let endless = "select sum(range) from range(1000000000000000)";
    let error = open(&file, Duration::from_millis(500)).query(endless).await.unwrap_err();
    assert_eq!(error.code, Code::TimedOut);
    // A reader that lived on would keep this writer out.
    let write = "create table later (n int)";
    DuckDb::execute_for_setup(&duckdb(), &file, write, &Job::silent()).await.unwrap();

    let error = open(&file, AMPLE).query("from range(1000001)").await.unwrap_err();
    assert_eq!(error.code, Code::TooLarge);
}

#[tokio::test]
async fn a_reader_waits_for_a_writer_but_not_for_ever() {
    let (_folder, file) = database().await;
    let mut writer = tokio::process::Command::new(duckdb());
    writer.arg(&file).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut writer = writer.spawn().unwrap();
    let mut input = writer.stdin.take().unwrap();
    input.write_all(b"insert into shop.orders (id) values (3);\nselect 1;\n").await.unwrap();
    let mut output = BufReader::new(writer.stdout.take().unwrap()).lines();
    output.next_line().await.unwrap();

    let count = "select count(*) from shop.orders";
    let patient = open(&file, AMPLE);
    let (rows, ()) = tokio::join!(value(&patient, count), async {
        let error = open(&file, Duration::from_secs(2)).query(count).await.unwrap_err();
        assert!(error.code == Code::Unreachable && error.message.contains("lock"), "{error}");
        drop(input);
    });
    assert_eq!(rows, "3");
    writer.wait().await.unwrap();
}

#[tokio::test]
async fn what_cannot_be_opened_is_unreachable() {
    let (folder, file) = database().await;
    let [absent, text] = ["absent", "text.duckdb"].map(|name| folder.path().join(name));
    fs::write(&text, "not a database").unwrap();
    for warehouse in
        [open(&absent, AMPLE), open(&text, AMPLE), DuckDb::new(absent.clone(), file.clone(), AMPLE)]
    {
        assert_eq!(warehouse.query("select 1").await.unwrap_err().code, Code::Unreachable);
    }
    assert!(!absent.exists());

    let setup = DuckDb::execute_for_setup(&duckdb(), &file, "drop table x", &Job::silent()).await;
    assert_eq!(setup.unwrap_err().code, Code::QueryFailed);
}
