//! Column lineage on generated chains of CTEs, whose true lineage is known from how they were made.

use std::{array, collections::BTreeSet};

use countersign_base::Relation;
use countersign_sql::lineage::{self, Origin, Table};
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use crate::DIALECTS;

const TABLES: [&str; 2] = ["t0", "t1"];
const COLUMNS: [&str; 3] = ["a", "b", "c"];

type Inputs = BTreeSet<(usize, String)>;

#[derive(Debug, Clone, PartialEq)]
struct Truth {
    columns: [Inputs; 3],
    indirect: Inputs,
}

impl Truth {
    fn of_table(table: usize) -> Self {
        Self { columns: COLUMNS.map(|name| [(table, name.into())].into()), indirect: Inputs::new() }
    }
}

/// A query of the given form over `x` and `y`, and its lineage.
fn step(form: u8, (x, left): &(String, Truth), (y, right): &(String, Truth)) -> (String, Truth) {
    let ([a, b, c], [d, e, f]) = (left.columns.clone(), right.columns.clone());
    let (sql, columns, indirect) = match form {
        0 => (format!("select * from {x}"), [a, b, c], Inputs::new()),
        1 => {
            let sql = format!("select c as a, a + b as b, 1 as c from (select q.* from {x} q) z");
            (sql, [c, &a | &b, Inputs::new()], Inputs::new())
        }
        2 => {
            let sql = format!("select l.a, r.a as b, r.c from {x} l left join {y} r on l.c = r.b");
            (sql, [a, d, f], &(&c | &e) | &right.indirect)
        }
        3 => {
            let sql = format!("select * from {x} union all select c, a, b from {y}");
            (sql, [&a | &f, &b | &d, &c | &e], right.indirect.clone())
        }
        4 => {
            let sql = format!("select a, max(b) as b, count(*) as c from {x} group by a");
            (sql, [a.clone(), b, Inputs::new()], a)
        }
        5 => {
            let sql = format!("select a, b, rank() over (order by b) as c from {x} where c > 0");
            (sql, [a, b.clone(), b], c)
        }
        _ => {
            let sql = format!(
                "with t0 as (select c from {y}) select * from raw.t0 where a in (select c from t0)"
            );
            let Truth { columns, .. } = Truth::of_table(0);
            let indirect = &(&columns[0] | &f) | &right.indirect;
            return (sql, Truth { columns, indirect });
        }
    };
    (sql, Truth { columns, indirect: &indirect | &left.indirect })
}

fn inputs(origin: &Origin) -> Inputs {
    origin.inputs.iter().map(|input| (input.table, input.column.to_lowercase())).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn lineage_is_exact_however_the_sql_is_laid_out(
        steps in prop::collection::vec((0..7_u8, any::<Index>(), any::<Index>()), 1..12),
        dialect in select(&DIALECTS[..]),
        space in select(&[" ", "\r\n\t", " -- from t1; (\r\n", " /* , c */ "][..]),
        is_upper_case: bool,
    ) {
        let mut known = [0, 1].map(|at| (format!("raw.{}", TABLES[at]), Truth::of_table(at))).to_vec();
        let mut ctes = Vec::new();
        // The first two CTEs take the names of the tables.
        for (number, (form, x, y)) in steps.iter().enumerate() {
            let (sql, truth) = step(*form, x.get(&known), y.get(&known));
            ctes.push(format!("t{number} as ({sql})"));
            known.push((format!("t{number}"), truth));
        }
        let (last, truth) = known.pop().unwrap();
        let sql = format!("with {} select * from {last}", ctes.join(", ")).replace(' ', space);
        let sql = if is_upper_case { sql.to_uppercase() } else { sql };

        let names = TABLES.map(|name| Relation::new(["raw", name]));
        let tables = names.each_ref().map(|name| Table {
            names: vec![name],
            columns: COLUMNS.into(),
            complete: true,
            inlined: false,
        });
        let found = lineage::trace(&sql, dialect, &tables).unwrap();
        prop_assert_eq!(found.columns.len(), COLUMNS.len());
        prop_assert!(found.columns.iter().all(|it| !it.origin.untraced) && !found.indirect.untraced);
        let columns = array::from_fn(|at| inputs(&found.columns[at].origin));
        prop_assert_eq!(Truth { columns, indirect: inputs(&found.indirect) }, truth, "{}", sql);
    }
}
