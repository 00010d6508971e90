use std::{
    fs,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use countersign_base::{Code, Job, Relation};
use countersign_testkit::{duckdb, with_environment};
use countersign_warehouses::{DuckDb, Warehouse};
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
async fn a_reader_sees_what_an_open_writer_has_committed_and_no_more() {
    let (_folder, file) = database().await;
    let mut writer = tokio::process::Command::new(duckdb());
    writer.arg(&file).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut writer = writer.spawn().unwrap();
    let mut input = writer.stdin.take().unwrap();
    input.write_all(b"insert into shop.orders (id) values (3);\nbegin; insert into shop.orders (id) values (4);\nselect 1;\n").await.unwrap();
    let mut output = BufReader::new(writer.stdout.take().unwrap()).lines();
    output.next_line().await.unwrap();

    let count = "select count(*) from shop.orders";
    let warehouse = open(&file, AMPLE);
    assert_eq!(value(&warehouse, count).await, "3");
    input.write_all(b"commit;\n").await.unwrap();
    drop(input);
    writer.wait().await.unwrap();
    assert_eq!(value(&warehouse, count).await, "4");
}

#[tokio::test]
async fn a_writer_never_meets_a_reader() {
    let (_folder, file) = database().await;
    let warehouse = open(&file, AMPLE);
    // As dbt does: it opens the file once, and fails if that is locked.
    let write = async {
        for id in 10..20 {
            let mut writer = tokio::process::Command::new(duckdb());
            writer.arg(&file).arg(format!("insert into shop.orders (id) values ({id})"));
            let output = writer.output().await.unwrap();
            assert!(output.status.success(), "{output:?}");
        }
    };
    let endless = "select sum(range + id) from range(1000000000000000), shop.orders";
    tokio::select! {
        outcome = warehouse.query(endless) => panic!("{outcome:?}"),
        () = write => {}
    }
    assert_eq!(value(&warehouse, "select count(*) from shop.orders").await, "12");
}

#[tokio::test]
async fn a_read_among_commits_and_checkpoints_is_whole_or_refused() {
    let (_folder, file) = database().await;
    let setup = "create table accounts as select range as id, 0 as balance from range(300000);";
    DuckDb::execute_for_setup(&duckdb(), &file, setup, &Job::silent()).await.unwrap();
    let transfer = "begin; update accounts set balance = balance + 1 where id < 150000;
        update accounts set balance = balance - 1 where id >= 150000; commit;";
    let script = format!("{transfer}{transfer} checkpoint;").repeat(15);
    let (warehouse, program, job) = (open(&file, AMPLE), duckdb(), Job::silent());
    let read = async {
        loop {
            match warehouse.query("select sum(balance), count(*) from accounts").await {
                Ok(rows) => {
                    assert_eq!(rows.into_first().0, ["0", "300000"].map(|it| Some(it.into())))
                }
                Err(error) => assert_eq!(error.code, Code::WarehouseBusy, "{error}"),
            }
        }
    };
    tokio::select! {
        written = DuckDb::execute_for_setup(&program, &file, &script, &job) => written.unwrap(),
        never = read => never,
    }
    assert_eq!(value(&warehouse, "select max(balance) from accounts").await, "30");
}

#[cfg(unix)]
#[test]
fn no_copy_is_left_behind_even_by_a_kill() {
    let scratch = || {
        let folder = TempDir::new().unwrap();
        (variables([("TMPDIR", folder.path().to_str().unwrap())]), folder)
    };
    with_environment(scratch, || {
        let copies = || {
            let entries = fs::read_dir(std::env::temp_dir()).unwrap().flatten();
            entries
                .filter(|it| it.file_name().to_string_lossy().starts_with("countersign-"))
                .count()
        };
        let abandoned = std::env::temp_dir().join("countersign-duckdb-killed");
        fs::create_dir(&abandoned).unwrap();
        fs::write(abandoned.join("in-use"), "").unwrap();
        countersign_system::temporary::remove_abandoned_copies();
        block_on(async {
            let (_folder, file) = database().await;
            let (one, other) = (open(&file, AMPLE), open(&file, AMPLE));
            for warehouse in [&one, &other, &one] {
                value(warehouse, "select 1").await;
            }
            assert_eq!((abandoned.exists(), copies()), (false, 2));
        });
        assert_eq!(copies(), 0);
    });
}

#[tokio::test]
async fn a_view_is_described_as_it_is_now() {
    let (_folder, file) = database().await;
    let change = async |sql| DuckDb::execute_for_setup(&duckdb(), &file, sql, &Job::silent()).await;
    let views = "create table t (a int, b int); create view every as select * from t;
        create view named as select a, b from t; alter table t drop column b;";
    change(views).await.unwrap();
    let widths = async |views: [&[&str]; 2]| {
        let shapes = open(&file, AMPLE).describe(&views.map(|it| Relation::new(it.to_vec()))).await;
        Vec::from_iter(shapes.unwrap().into_iter().flatten().map(|shape| shape.columns.len()))
    };
    assert_eq!(widths([&["shop", "paid"], &["every"]]).await, [1, 1]);
    assert_eq!(widths([&["named"], &["every"]]).await, [2, 1]);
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
