//! A JSON document as the hash of all its nodes, each with its path.

use countersign_sql::Dialect::Postgres;

use super::canonical::Canonical;
use crate::kind::Kind;

impl Canonical {
    /// For PostgreSQL and DuckDB.
    pub(super) fn document(self, value: &str, kind: &Kind) -> String {
        let (root, children, node_kind, scalar, order) = match self.0 {
            Postgres => (
                format!("cast({value} as jsonb)"),
                "lateral (select key, value from jsonb_each(case when jsonb_typeof(node) = 'object' then node end) \
                 union all select cast(place - 1 as text), element from \
                 jsonb_array_elements(case when jsonb_typeof(node) = 'array' then node end) with ordinality as listed (element, place)) as child",
                "jsonb_typeof(node)",
                "(node #>> '{}')",
                "path collate \"C\"",
            ),
            _ => (
                format!("try_cast({value} as json)"),
                "json_each(node) as child where json_type(node) in ('OBJECT', 'ARRAY')",
                "case json_type(node) when 'VARCHAR' then 'string' when 'BIGINT' then 'number' when 'UBIGINT' then 'number' \
                 when 'DOUBLE' then 'number' else lower(json_type(node)) end",
                "(node ->> '$')",
                "path",
            ),
        };
        // A whole number past a double's digits keeps them all.
        let number = self.double("leaf");
        let number = format!(
            "case when (abs({number}) between 9007199254740992 and 1e20 or length(rtrim(leaf, '0')) > 18) and leaf not like '%.%' and leaf not like '%e%' then leaf else {} end",
            self.float(&number, &Kind::Float { is_single: false }, false)
        );
        let hash = format!(
            "(with recursive nodes (path, node) as (select cast('' as text), {root} union all \
             select path_of_parent || '/' || {key}, child.value from (select path as path_of_parent, node from nodes) as parents, {children}) \
             select md5(string_agg(path || kind || case kind when 'number' then {number} when 'string' then {text} when 'boolean' then leaf else '' end, ',' order by {order})) \
             from (select path, {node_kind} as kind, case when {node_kind} not in ('object', 'array') then {scalar} end as leaf from nodes) as leaves)",
            key = self.md5_of_text("child.key"),
            text = self.md5_of_text("leaf"),
        );
        match kind {
            Kind::Json => hash,
            _ => format!("case when json_valid({value}) then {hash} else 'not json' end"),
        }
    }
}
