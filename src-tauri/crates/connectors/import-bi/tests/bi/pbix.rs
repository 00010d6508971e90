//! `.pbix` files, packed here with Microsoft's own encoder.

use countersign_graph::{Period, Periods, ProblemKind, Refresh, RefreshPolicy};
use ripbi_xpress9::Encoder;
use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, SqliteConnection};

use crate::support::{import, zipped};

const SALES: &str = r#"let Rows = PostgreSQL.Database("db.example.test", "dw"){[Schema="mart", Item="sales"]}[Data]
in Table.SelectRows(Rows, each [sold_at] >= RangeStart and [sold_at] < RangeEnd)"#;
const STORES: &str =
    r#"PostgreSQL.Database("db.example.test", "dw"){[Schema="mart", Item="stores"]}[Data]"#;

const TABLES: &str = r#"
create table "Table" (ID, Name, SystemFlags);
insert into "Table" values (1, 'Sales', 0), (2, 'Store', 0), (3, 'H$Sales (1)$Amount', 1);
create table "Column" (ID, TableID, ExplicitName, SourceColumn, Type, ExplicitDataType);
insert into "Column" values (10, 1, 'RowNumber-1', null, 3, 6), (11, 1, 'Amount', 'amount', 1, 8),
  (12, 1, 'Store', 'store_id', 1, 6), (13, 2, 'Id', 'id', 1, 6), (14, 2, 'Town', 'town', 1, 2);
create table Measure (ID, TableID, Name, Expression);
insert into Measure values (20, 1, 'Revenue', 'SUM(Sales[Amount])');
create table Relationship (ID, IsActive, FromTableID, FromColumnID, ToTableID, ToColumnID);
insert into Relationship values (30, 1, 1, 12, 2, 13);
create table "Partition" (ID, TableID, Type, Mode, DataSourceID, QueryDefinition);
"#;

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn database(more: &str) -> Vec<u8> {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let mut database = SqliteConnection::connect("sqlite::memory:").await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(format!("{TABLES}{more}")))
            .execute(&mut database)
            .await
            .unwrap();
        database.serialize(None).await.unwrap().to_vec()
    })
}

fn with_policy() -> Vec<u8> {
    database(&format!(
        r#"insert into "Partition" values (40, 1, 6, 0, 0, null), (41, 2, 4, 1, 0, '{STORES}');
        create table RefreshPolicy (TableID, RollingWindowGranularity, RollingWindowPeriods,
          IncrementalGranularity, IncrementalPeriods, IncrementalPeriodsOffset, SourceExpression);
        insert into RefreshPolicy values (1, 3, 2, 0, 10, -1, '{SALES}');"#
    ))
}

/// Its header, some rows, the metadata, the log and the directory. Each file ends in a checksum.
fn backup(metadata: &[u8], is_packed_twice: bool) -> Vec<u8> {
    let in_blocks = |block: &[u8]| {
        // Each four bytes of flags say that 32 literal bytes follow, and four of ones end the block.
        let packed = &Vec::from_iter(
            block.chunks(32).flat_map(|it| [&[0; 4], it].concat()).chain([0xff; 4]),
        );
        [&(block.len() as u16).to_le_bytes()[..], &(packed.len() as u16).to_le_bytes(), packed]
            .concat()
    };
    let metadata = if is_packed_twice {
        metadata.chunks(1024).flat_map(in_blocks).collect()
    } else {
        metadata.to_vec()
    };
    let log = r"<BackupLog><BackupFile><Path>C:\Zoë\metadata.sqlitedb</Path><StoragePath>B</StoragePath></BackupFile></BackupLog>";
    let (mut bytes, mut directory) = (vec![0; 4096], String::new());
    for (name, content) in [
        ("A", b"a row's value ".repeat(999)),
        ("B", metadata),
        ("LOG", utf16(&format!("\u{feff}{log}"))),
    ] {
        directory += &format!(
            "<BackupFile><Path>{name}</Path><Size>{}</Size><m_cbOffsetHeader>{}</m_cbOffsetHeader></BackupFile>",
            content.len() + 4,
            bytes.len()
        );
        bytes.extend([&content[..], b"<<<<"].concat());
    }
    let directory = format!("<VirtualDirectory>{directory}</VirtualDirectory>");
    let header = utf16(&format!(
        "\u{feff}STREAM_STORAGE_SIGNATURE_)!@#$%^&*(<BackupLog><ErrorCode>true</ErrorCode><ApplyCompression>{is_packed_twice}</ApplyCompression>\
         <m_cbOffsetHeader>{}</m_cbOffsetHeader><DataSize>{}</DataSize></BackupLog>",
        bytes.len(),
        directory.len()
    ));
    bytes[..header.len()].copy_from_slice(&header);
    [bytes, directory.into_bytes()].concat()
}

fn stream(bytes: &[u8], chunk: usize) -> Vec<u8> {
    let mut encoder = Encoder::new().unwrap();
    let framed = bytes.chunks(chunk).flat_map(|chunk| {
        let packed = encoder.encode_chunk(chunk).unwrap();
        [&(chunk.len() as u32).to_le_bytes()[..], &(packed.len() as u32).to_le_bytes(), &packed]
            .concat()
    });
    framed.collect()
}

fn in_one_stream(backup: &[u8]) -> Vec<u8> {
    [utf16("This backup was created using XPress9 compression.\0"), stream(backup, 9000)].concat()
}

fn in_two_streams(backup: &[u8]) -> Vec<u8> {
    let chunk = backup.len().div_ceil(5);
    let counts = [2, 3, 1, 1, chunk as u64].map(u64::to_le_bytes).concat();
    let (first, second) = backup.split_at(3 * chunk);
    [
        utf16("This backup was created using multithreaded XPrs9.\0"),
        counts,
        stream(first, chunk),
        stream(second, chunk),
    ]
    .concat()
}

fn pbix(parts: &[(&str, Vec<u8>)]) -> [(&'static str, Vec<u8>); 1] {
    let shown = json!({"Measure": {"Expression": {"SourceRef": {"Entity": "Sales"}}, "Property": "Revenue"}});
    let layout = json!({"sections": [{"visualContainers": [{"config": shown.to_string()}]}]});
    [("Retail.pbix", zipped(&[parts, &[("Report/Layout", utf16(&layout.to_string()))]].concat()))]
}

#[test]
fn every_packing_gives_the_tables_the_measures_the_relationships_and_the_policy() {
    let (plain, twice) = (backup(&with_policy(), false), backup(&with_policy(), true));
    for model in [in_one_stream(&plain), in_two_streams(&plain), in_one_stream(&twice), plain] {
        let graph = import(&pbix(&[("DataModel", model)]));
        assert_eq!(graph.tables(), "dw.mart.sales dw.mart.stores");
        assert_eq!(
            Vec::from_iter(graph.asset("Sales").columns.iter().map(|it| &it.name)),
            ["Amount", "Store"]
        );
        assert_eq!(graph.inputs("Revenue", "Revenue"), ["Sales.Amount"]);
        assert!(graph.blast_radius("sales", Some("store_id")).contains(&"Revenue".to_owned()));
        assert!(graph.0.children(&graph.asset("Revenue").id).iter().any(|it| it.name == "Retail"));
        assert_eq!(graph.refresh("Store"), Some(Refresh::DirectQuery));
        let (archive, window) =
            (Periods { count: 2, unit: Period::Year }, Periods { count: 10, unit: Period::Day });
        let policy =
            RefreshPolicy { column: Some("sold_at".to_owned()), archive, window, offset: -1 };
        assert_eq!(graph.refresh("Sales"), Some(Refresh::Import { policy: Some(policy) }));
    }
}

#[test]
fn an_older_file_reads_its_tables_through_its_mashup() {
    let partitions = r#"insert into "Partition" values (40, 1, 1, 0, 50, 'SELECT * FROM [Gone]'), (41, 2, 1, 0, 50, 'SELECT * FROM [Shop list]');
        create table DataSource (ID, Name); insert into DataSource values (50, 'a');"#;
    let section =
        format!("section Section1;\n[ Description = \"a;b\" ] shared #\"Shop list\" = {STORES};");
    let parts = zipped(&[("Formulas/Section1.m", section)]);
    let mashup = [&[0; 4], &(parts.len() as u32).to_le_bytes(), &parts[..], b"more"].concat();
    let graph = import(&pbix(&[
        ("DataModel", backup(&database(partitions), false)),
        ("DataMashup", mashup),
    ]));
    assert_eq!(graph.tables(), "dw.mart.stores ?");
    graph
        .only_problem(ProblemKind::UnresolvedLink, "Sales has a partition with no readable source");
}

#[test]
fn a_report_on_a_published_model_names_it() {
    let connections =
        json!({"Connections": [{"ConnectionString": "Data Source=x;Initial Catalog=Finance"}]});
    import(&pbix(&[("Connections", connections.to_string().into())]))
        .only_problem(ProblemKind::UnresolvedLink, "published Finance");
}

#[test]
fn a_damaged_model_is_a_problem_wherever_the_damage_is() {
    let whole = in_one_stream(&backup(&with_policy(), false));
    for at in (0..whole.len() - 8).step_by(61) {
        import(&pbix(&[("DataModel", whole[..at].to_vec())]))
            .only_problem(ProblemKind::Unreadable, "The model in Retail.pbix");
        let mut flipped = whole.clone();
        flipped[at] ^= 0x55;
        assert_ne!(import(&pbix(&[("DataModel", flipped)])).tables(), "", "at {at}");
    }
}
