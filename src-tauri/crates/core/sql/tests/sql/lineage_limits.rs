//! Column lineage on SQL that is very long, very wide or damaged.

use countersign_base::{Code, Relation, Result};
use countersign_sql::{
    Dialect::{self, DuckDb, Postgres, Snowflake},
    lineage::{self, Lineage, Table},
};
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use crate::DIALECTS;

const TABLES: [(&str, &str); 4] =
    [("s", "id name ts"), ("o", "id cid amount ts items"), ("c", "cid name"), ("u", "")];

fn trace(dialect: Dialect, sql: &str) -> Result<Lineage> {
    let names = TABLES.map(|(name, _)| Relation::new(["raw", name]));
    let tables = names.iter().zip(TABLES).map(|(name, (_, columns))| Table {
        names: vec![name],
        columns: columns.split_whitespace().collect(),
        complete: !columns.is_empty(),
        inlined: false,
    });
    lineage::trace(sql, dialect, &tables.collect::<Vec<_>>())
}

/// The names of the columns that feed the query's, or none if it is refused.
fn inputs(dialect: Dialect, sql: &str) -> Vec<String> {
    let columns = trace(dialect, sql).into_iter().flat_map(|lineage| lineage.columns);
    columns.flat_map(|it| it.origin.inputs).map(|input| input.column.to_string()).collect()
}

fn chain(length: usize, step: impl Fn(usize) -> String) -> String {
    let steps: String = (1..=length).map(|n| format!(", t{n} as ({})", step(n - 1))).collect();
    format!("with t0 as (select id as a, ts as b from raw.s){steps} select a from t{length}")
}

#[test]
fn long_sql_fits_a_small_stack() {
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(|| {
        let sum = format!("select id{} as n from raw.s", "+1".repeat(30_000));
        assert_eq!(inputs(Postgres, &sum), ["id"]);
        assert!(trace(Postgres, &format!("{sum} )")).is_err());
        let unions = vec!["select id from raw.s"; 3000].join(" union all ");
        assert_eq!(inputs(DuckDb, &unions), ["id"]);
        assert_eq!(countersign_sql::tables_read(&unions, DuckDb).unwrap().len(), 1);
        let doubling = chain(1000, |n| format!("select a + b as a, a - b as b from t{n}"));
        assert_eq!(inputs(Postgres, &doubling), ["id", "ts"]);
        let joins = format!("select s.id from raw.s{}", " join raw.c".repeat(1000));
        assert_eq!([Postgres, Snowflake].map(|dialect| inputs(dialect, &joins)), [["id"], ["id"]]);
        let pattern = format!("pattern (a{}) define a as true", "|a".repeat(4000));
        let matched = format!("select id from raw.s match_recognize (partition by id {pattern})");
        assert_eq!(inputs(Snowflake, &matched), ["id"]);
        let explained = format!("{}select 1", "explain ".repeat(240));
        assert_eq!(trace(Postgres, &explained).unwrap_err().code, Code::Unreadable);
    });
    thread.unwrap().join().unwrap();
}

#[test]
fn sql_past_a_limit_is_refused() {
    let pattern = format!("pattern ({}a{})", "(".repeat(300), ")".repeat(300));
    for sql in [
        format!("select 1{}", " ".repeat(4 << 20)),
        format!("select {}id{} from raw.s", "(".repeat(251), ")".repeat(251)),
        format!("select {}id from raw.s", "- ".repeat(251)),
        format!("select * from raw.s match_recognize ({pattern} define a as true)"),
        format!("select 1 from raw.s{}", " join raw.c".repeat(5001)),
        format!("select id::int{} from raw.s", "[]".repeat(5002)),
    ] {
        assert_eq!(trace(Snowflake, &sql).unwrap_err().code, Code::TooLarge, "{sql:.40}");
        let tables = countersign_sql::tables_read(&sql, Postgres);
        assert_eq!(tables.unwrap_err().code, Code::TooLarge, "{sql:.40}");
    }
}

#[test]
fn a_row_that_doubles_at_every_step_is_refused() {
    let sql = chain(60, |n| format!("select * from t{n} x, t{n} y"));
    assert_eq!(trace(DuckDb, &sql).unwrap_err().code, Code::TooLarge);
}

#[test]
fn a_wide_value_that_is_read_without_end_is_refused() {
    let wide: Vec<_> = (0..5000).map(|n| format!("c{n}")).collect();
    let (sum, again) = (wide.join("+"), ["x"; 5000].join(","));
    let sql = format!("select {again} from (select {sum} as x from raw.u) t");
    assert_eq!(trace(Postgres, &sql).unwrap_err().code, Code::TooLarge);
}

const SEEDS: [&str; 5] = [
    "with recursive t ( a , b ) as ( select id , cid from raw.o union all select b , a from t ) select * from t order by 1 limit 1",
    "select * exclude ( id ) rename ( ts as id ) from raw.s left join raw.c using ( name ) natural join raw.u group by all",
    "select p . * , transform ( items , x -> x + 1 ) from raw.o pivot ( max ( ts ) for cid in ( 1 , 2 ) ) p ( a , b )",
    "select distinct i . a [ 0 ] , sum ( amount ) over w from raw.o t , unnest ( items ) i window w as ( order by ts )",
    "select ( select struct ( id as k ) from raw.s ) from ( raw.u right semi join raw.v on k = j ) except select 1 , 2",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn mutated_sql_is_traced_or_refused(
        seed in select(&SEEDS[..]),
        dialect in select(&DIALECTS[..]),
        edits in prop::collection::vec((any::<Index>(), any::<Index>(), 0..3), 0..3),
    ) {
        let vocabulary: Vec<_> = SEEDS.iter().flat_map(|seed| seed.split(' ')).collect();
        let mut words: Vec<_> = seed.split(' ').collect();
        for (place, word, edit) in edits {
            let (place, word) = (place.index(words.len()), *word.get(&vocabulary));
            match edit {
                0 => words[place] = word,
                1 => words.insert(place, word),
                _ => _ = words.remove(place),
            }
        }
        match trace(dialect, &words.join(" ")) {
            Ok(lineage) => for origin in lineage.columns.iter().map(|column| &column.origin) {
                prop_assert!(origin.inputs.is_sorted_by(|a, b| a < b));
                prop_assert!(origin.inputs.iter().all(|input| input.table < TABLES.len()));
                prop_assert!(!origin.copied || !origin.inputs.is_empty());
            },
            Err(error) => prop_assert_eq!(error.code, Code::Unreadable),
        }
    }
}
