use countersign_base::Relation;
use countersign_sql::{
    Dialect,
    template::{Template, retarget},
};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

#[test]
fn an_outline_sees_through_comments_strings_and_jinja() {
    let template = Template::new(
        "{% set q %} select 1 from x {% endset %} -- select no from comment\n\
         with a as (select * from {{ ref('t') }} where d > '{{ var('from') }}')\n\
         select a.id, extract(day from d) as day, n::int, sum(v) total\n\
         from a left join {{ source('s', 'u') }} u on a.k is distinct from u.k group by 1, 2, 3",
    );
    let [inner, outer] = template.selects().try_into().unwrap();
    assert_eq!(inner.open, template.cte("A"));
    let names: Vec<_> = outer.items.iter().map(|item| template.name(item.name?)).collect();
    assert_eq!(names, [Some("id"), Some("day"), None, Some("total")]);
    let sources: Vec<_> = outer.sources.iter().map(|source| template.slice(&source.span)).collect();
    assert_eq!(sources, ["a", "{{ source('s', 'u') }}"]);
    assert!(outer.collapses_rows && !inner.collapses_rows);
}

#[test]
fn only_the_table_itself_is_retargeted() {
    let table = Relation::new(["db", "mart", "orders"]);
    let sql = "select mart.orders.id, 'mart.orders' from \"db\".\"mart\".\"orders\" \
               join mart.orders o using (id) join mart.orders_old using (id)";
    assert_eq!(
        retarget(sql, Dialect::Postgres, &[(&table, "next".to_owned())]),
        "select orders.id, 'mart.orders' from next as orders \
         join next o using (id) join mart.orders_old using (id)"
    );
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_has_an_outline_inside_it(
        text in r#"(select |distinct |on |from |as |join |a|é|\.|,|\(|\)|'|"|\{\{|\}\}|\{%|%\}|set |--|\n){0,30}"#,
    ) {
        let template = Template::new(&text);
        for select in template.selects() {
            let items = select.items.iter().map(|item| &item.value);
            for span in items.chain(select.sources.iter().map(|source| &source.span)) {
                prop_assert!(text.contains(template.slice(span)));
            }
        }
        prop_assert_eq!(retarget(&text, Dialect::Postgres, &[]), text.as_str());
    }
}
