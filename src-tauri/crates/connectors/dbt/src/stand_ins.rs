//! Macros that take the place of dbt's own in a scratch copy.

pub(super) struct StandIn {
    pub name: &'static str,
    pub code: &'static str,
}

/// dbt's own asks the warehouse whether the table is there.
pub(super) const IS_INCREMENTAL: StandIn = StandIn {
    name: "is_incremental",
    code: "{% macro is_incremental() %}{{ return(execute and \
           model.config.materialized == 'incremental' and not should_full_refresh()) }}{% endmacro %}",
};

/// `run_query` goes through it, and some models delete their newest rows that way as they compile.
pub(super) const STATEMENT: StandIn =
    StandIn { name: "statement", code: include_str!("statement.jinja") };

/// By its text, since anybody can give a file our name.
pub(super) fn is_one(macro_sql: &str) -> bool {
    [IS_INCREMENTAL, STATEMENT].iter().any(|it| it.code.trim() == macro_sql.trim())
}
