//! A JSON document as the hash of all its nodes, each with its path.

use countersign_sql::Dialect::Postgres;

use super::canonical::Canonical;
use crate::kind::Kind;

impl Canonical {
    /// For PostgreSQL and DuckDB.
    pub(super) fn document(self, value: &str, kind: &Kind, is_exact: bool) -> String {
        let json = if matches!(kind, Kind::Array(_)) {
            format!("to_json({value})")
        } else {
            value.to_owned()
        };
        // `jsonb` refuses a zero byte, so two code points that are no characters stand in for it.
        let [zero, stand_in] = [r"\u0000", r"\ufdd0\ufdd1"].map(|it| self.0.literal(it));
        let json = format!("replace({}, {zero}, {stand_in})", self.0.text(&json));
        let (root, children, node_kind, scalar, order) = match self.0 {
            Postgres => (
                format!("cast({json} as jsonb)"),
                "lateral (select key, value from jsonb_each(case when jsonb_typeof(node) = 'object' then node end) \
                 union all select cast(place - 1 as text), element from \
                 jsonb_array_elements(case when jsonb_typeof(node) = 'array' then node end) with ordinality as listed (element, place)) as child",
                "jsonb_typeof(node)",
                "(node #>> '{}')",
                "path collate \"C\"",
            ),
            _ => (
                format!("try_cast({json} as json)"),
                "json_each(node) as child where json_type(node) in ('OBJECT', 'ARRAY')",
                "case json_type(node) when 'VARCHAR' then 'string' when 'BIGINT' then 'number' when 'UBIGINT' then 'number' \
                 when 'DOUBLE' then 'number' else lower(json_type(node)) end",
                "(node ->> '$')",
                "path",
            ),
        };
        let number = self.number("leaf", is_exact);
        let hash = format!(
            "(with recursive nodes (path, node) as (select cast('' as text), {root} union all \
             select path_of_parent || '/' || {key}, child.value from (select path as path_of_parent, node from nodes) as parents, {children}) \
             select md5(string_agg(path || kind || case kind when 'number' then {number} when 'string' then {text} when 'boolean' then leaf else '' end, ',' order by {order})) \
             from (select path, {node_kind} as kind, case when {node_kind} not in ('object', 'array') then {scalar} end as leaf from nodes) as leaves)",
            key = self.md5_of_text("child.key"),
            text = self.md5_of_text("leaf"),
        );
        match kind {
            Kind::Text { .. } => {
                format!("case when json_valid({value}) then {hash} else 'not json' end")
            }
            _ => hash,
        }
    }

    /// DuckDB reads a fraction as a double. A number past 2^53 keeps all the digits that it is given with.
    fn number(self, text: &str, is_exact: bool) -> String {
        if is_exact {
            return format!(
                "case when {text} like '%.%' then rtrim(rtrim({text}, '0'), '.') else {text} end"
            );
        }
        let double = self.double(text);
        let digits = format!("rtrim(replace(split_part(lower({text}), 'e', 1), '.', ''), '0')");
        format!(
            "{} || case when abs({double}) >= 9007199254740992 then ':' || {digits} else '' end",
            self.float(&double, &Kind::Float { is_single: false }, false)
        )
    }
}
