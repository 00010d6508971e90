#![cfg(test)]

use countersign_sql::untrusted::{Macros, vet_property, vet_template};
use proptest::{prelude::*, test_runner::RngSeed};

const HOOKED: &str = r#"{{ config(post_hook="grant select on {{ this }} to bi") }} select 1"#;

fn vet(before: &str, after: &str) -> Result<(), String> {
    vet_template(before, after, &Macros::from(["cents".to_owned(), "shop.cents".to_owned()]))
}

#[test]
fn ordinary_models_pass() {
    for model in [
        "{{- config(materialized='incremental', unique_key=['a', 'b'], meta={'x': true}) -}}",
        "select {{ cents('amount') }}, {{ shop.cents('tax') }} from {{ ref('a', v=2) }} {# {{ x }} #}",
        "{% if is_incremental() and not (target.name == 'dev') %} {{ this.name | upper }} {% endif %}",
        "{% set kinds = ['a', 'b'] %}{% for kind in kinds %}{{ kind }}{{ ',' if not loop.last }}{% endfor %}",
        "{{ dbt.date_trunc('day', 'at') }} {{ dbt_utils.generate_surrogate_key(['a']) }} {{ var('n', 1.5) }}",
        "{% for k, v in {'a': 1} | dictsort %}{{ k ~ v | replace('1', '}}') if v is not none }}{% endfor %}",
    ] {
        assert_eq!(vet("", model), Ok(()), "{model}");
    }
    assert_eq!(vet(HOOKED, &HOOKED.replace("config(", "config(materialized='table', ")), Ok(()));
}

#[test]
fn any_jinja_may_stay_as_it_is() {
    let before = "{% set rows = run_query('select 1') %}\r\nselect {{ env_var(\r\n'A') }}";
    assert_eq!(vet(before, &before.replace("\r\nselect", "\nselect 2,").replace('\r', "")), Ok(()));
    assert_eq!(vet(before, &format!("{before} {{{{ 1 }}}}")), Err("calls `run_query`".to_owned()));
}

#[test]
fn nothing_that_reaches_outside_can_be_named_or_called() {
    for (model, flaw) in [
        ("{{ env_var('PASSWORD') }}", "calls `env_var`"),
        ("-- {{ run_query('drop table t') }}", "calls `run_query`"),
        ("select '{{ adapter.config.credentials }}'", "reads `adapter.config.credentials`"),
        ("{{ target }}", "reads `target`"),
        ("{{ target.settings }}", "reads `target.settings`"),
        ("{{ ref.config }}", "reads `ref.config`"),
        ("{{ dbt.run_query('x') }}", "calls `dbt.run_query`"),
        ("{{ ref('a').render() }}", "calls `render`"),
        ("{{ (this | attr('render'))() }}", "calls `)`"),
        ("{{ this['render']() }}", "calls `]`"),
        ("{{ 1 is sameas context }}", "reads `context`"),
        ("{{ 1if context }}", "reads `context`"),
        ("{% do 1 %}", "has the tag `do`"),
        ("{% call statement() %}x{% endcall %}", "has the tag `call`"),
        ("{% macro is_incremental() %}{% endmacro %}", "has the tag `macro`"),
        ("{% raw %}{# {% endraw %}{{ context }} #}", "has the tag `raw`"),
        ("{% set ref = this.render %}", "sets `ref`"),
        ("{% for shop in [1] %}{% endfor %}", "sets `shop`"),
        ("{% set f = this.render %}{{ f() }}", "calls `f`"),
        ("{% if false %}{% set context = 1 %}{% endif %}{{ context }}", "reads `context`"),
        ("{% for context in [] %}{% else %}{{ context }}{% endfor %}", "reads `context`"),
        ("{% set context = context %}", "reads `context`"),
        ("{{ config(pre_hook='{{ context }}') }}", "has `'{{ context }}'` in its config"),
        (r"{{ config(pre_hook='\x7b') }}", r"has `'\x7b'` in its config"),
        ("{{ config(pre_hook='a' ~ 'b') }}", "has `~` in its config"),
        ("{{ ref('a' }}", "has Jinja that is not closed"),
    ] {
        assert_eq!(vet(HOOKED, model), Err(flaw.to_owned()), "{model}");
    }
}

#[test]
fn a_new_property_can_call_nothing() {
    for text in ["unique", "ref('orders')", "source(\"a\", \"b\")", "numeric(10, 2)", "amount > 0"]
    {
        assert_eq!(vet_property(text, false), Ok(()), "{text}");
    }
    assert_eq!(vet_property("Net (of tax). {{ doc('net') }}", true), Ok(()));
    assert!(vet_property("{{ env_var('A') }}", true).is_err());
    for text in ["env_var('A')", "ref('a') ~ env_var('A')", "{{ target }}", "\\\" ~ context ~ \\\""]
    {
        assert!(vet_property(text, false).is_err(), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn whatever_surrounds_it_a_forbidden_call_is_refused(around in r#"(\{\{|\}\}|\{%|%\}|[-a-z .,|=()\[\]é\\]){0,12}"#) {
        let model = format!("{around}{{{{ run_query('x') }}}}{around}");
        prop_assert!(vet("", &model).is_err());
    }
}
