use countersign_sql::untrusted::{Macros, Place, vet_docs, vet_property, vet_template};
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
        "{% set all = ['a', 'b'] %}{% for c in all if c != 'a' %}{{ c }}{% endfor %}",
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
        ("{{ (this.render)() }}", "calls `)`"),
        ("{{ this['render']() }}", "calls `]`"),
        ("{{ 1 is sameas context }}", "applies `sameas`"),
        ("{{ 1 is eq context }}", "reads `context`"),
        ("{% if 1 is is render('x') %}{% endif %}", "applies `is`"),
        ("{% docs d %}{% set context = 1 %}{% enddocs %}{{ context }}", "has the tag `docs`"),
        ("{% for context in (1 if context else 2) %}{% endfor %}", "reads `context`"),
        ("{% for context in this.if ~ context %}{% endfor %}", "reads `context`"),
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
fn a_new_property_can_name_and_call_nothing() {
    for (text, place, passes) in [
        ("dbt_utils.unique_combination_of_columns", Place::Pasted, true),
        ("source(\"a\", 'b')", Place::Pasted, true),
        ("numeric(10, 2)", Place::Pasted, true),
        ("status = 'paid' and amount > 0", Place::Quoted, true),
        ("Net (of tax).", Place::Description, true),
        ("{{ doc('net') }}", Place::Description, true),
        ("{{ '{' ~ '{ context }' ~ '}' }}", Place::Description, false),
        ("{{ env_var('A') }}", Place::Description, false),
        ("env_var('A')", Place::Quoted, false),
        ("ref('a') ~ env_var('A')", Place::Quoted, false),
        ("ref(context)", Place::Quoted, false),
        ("\\\" ~ context ~ \\\"", Place::Quoted, false),
        ("severity=context|reverse,alias", Place::Pasted, false),
        ("x' ~ context ~ '", Place::Pasted, false),
    ] {
        assert_eq!(vet_property(text, place).is_ok(), passes, "{text}");
    }
    assert_eq!(vet_docs("", "{% docs net %} Less tax. {% enddocs %}"), Ok(()));
    assert!(vet_docs("", "{% docs net %}{{ 1 }}{% enddocs %}").is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn whatever_surrounds_it_a_forbidden_call_is_refused(around in r#"(\{\{|\}\}|\{%|%\}|[-a-z .,|=()\[\]é\\]){0,12}"#) {
        let model = format!("{around}{{{{ run_query('x') }}}}{around}");
        prop_assert!(vet("", &model).is_err());
    }
}
