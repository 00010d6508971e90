use countersign_graph::{ProblemKind, Refresh};

use crate::{
    samples::{POSTGRES_URI, bundle, dataset, edited, virtual_dataset},
    support::{file, import, import_with_dbt, zipped},
};

#[test]
fn a_bundle_leads_from_dbt_to_its_dashboards() {
    let graph = import_with_dbt(&bundle(), &["dw.mart.rides"]);
    assert_eq!(graph.tables(), "dw.mart.rides");
    assert_eq!(graph.inputs("Paid rides", "takings"), ["rides.fare"]);
    for column in ["fare", "zone", "paid"] {
        assert_eq!(
            graph.blast_radius("rides", Some(column)),
            ["City", "Fares by area", "Paid rides"]
        );
    }
    assert_eq!(graph.blast_radius("rides", Some("tip")), ["Paid rides"]);
}

#[test]
fn a_dashboard_is_reached_by_the_column_of_a_filter_or_a_display_control() {
    for key in ["native_filter_configuration", "chart_customization_config"] {
        let control = "[{targets: [{column: {name: tip}, datasetUuid: set-1}]}]";
        let files = edited(bundle(), "metadata: {}", &format!("metadata: {{{key}: {control}}}"));
        let graph = import_with_dbt(&files, &["dw.mart.rides"]);
        assert_eq!(graph.blast_radius("rides", Some("tip")), ["City", "Paid rides"], "{key}");
    }
}

#[test]
fn a_table_that_limits_a_filters_values_is_read() {
    let settings = "schema: mart\nfetch_values_predicate: depot in (select id from mart.depots)";
    assert_eq!(import(&dataset(POSTGRES_URI, settings)).tables(), "dw.mart.depots dw.mart.v_trips");
}

#[test]
fn a_zip_is_read_like_its_folder() {
    let graph = import(&[("export.zip", zipped(&bundle()))]);
    assert_eq!(graph.blast_radius("rides", None), import(&bundle()).blast_radius("rides", None));
    assert_eq!(graph.asset("City").path.as_deref(), Some("export.zip"));
}

#[test]
fn a_table_is_placed_by_the_uri_and_the_dataset() {
    for (uri, settings, expected) in [
        (POSTGRES_URI, "", "dw.public"),
        (POSTGRES_URI, "schema: 2024\ncatalog: other", "other.2024"),
        ("postgresql://bi:a@b/c@h/dw?application_name=x@y/z", "schema: s", "dw.s"),
        ("postgresql://${USER}:${PASSWORD}@${HOST}/${NAME}", "schema: s", "s"),
        ("snowflake://bi:x@account/DW/MART?role=r", "", "DW.MART"),
        ("snowflake://bi:x@account?database=DW&schema=MART", "", "DW.MART"),
        ("bigquery://project?credentials_path=/keys/bi@project.json", "schema: s", "project.s"),
        ("trino://bi@h:8443/lake", "schema: s", "lake.s"),
        ("databricks://token:x@h?http_path=/p&catalog=main&schema=gold", "", "main.gold"),
        ("mysql://bi@h/shop", "", "shop"),
        ("clickhousedb://bi@h/default", "schema: s", "s"),
        ("duckdb:////data/lake.duckdb", "", "lake.main"),
        (r"duckdb:///C:\data\lake.duckdb", "", "lake.main"),
    ] {
        assert_eq!(
            import(&dataset(uri, settings)).tables(),
            format!("{expected}.v_trips"),
            "{uri}"
        );
    }
    assert_eq!(import(&dataset(POSTGRES_URI, "schema: '{{ env.SCHEMA }}'")).tables(), "?");
}

#[test]
fn a_template_gives_its_tables_without_being_run() {
    for sql in [
        "select * from mart.trips where depot in {{ filter_values('depot')|where_in }} \
         {% if from_dttm %} and ts > '{{ from_dttm }}' {% endif %}",
        "{# from mart.old #}{% set n = 3 %}select * from mart.trips limit {{ n }}",
        "select {% for c in cs %}{{ c }},{% endfor %} 1 from mart.trips",
        "select * from mart.trips where depot in ({{ \"'\" + \"','\".join(filter_values('d')) + \"'\" }})",
        "select * from mart.trips where true {%- for f in get_filters('d') -%} and {{ f.col }} {{ f.op }} {{ f.val }} {%- endfor -%}",
        "select * from mart.trips where ts > {{ from_dttm or 'now()' }} {{ more_conditions }}",
        "select * from mart.trips where user_name = '{{ current_username() }}' and j = '{% raw %}{{a}}{% endraw %}'",
        // Preset's command line escapes the template once more when it exports.
        "select * from mart.trips where d in {{ '{{' }} filter_values('d')|where_in {{ '}}' }} \
         {{ '{% if' }} from_dttm {{ '%}' }} and true {{ '{% endif' }} {{ '%}' }}",
    ] {
        assert_eq!(import(&virtual_dataset(sql)).tables(), "dw.mart.trips", "{sql}");
    }
}

#[test]
fn every_branch_of_a_template_counts() {
    let sql =
        "select * from {% if a %}mart.days{% elif b %}mart.hours{% else %}mart.trips{% endif %}";
    assert_eq!(import(&virtual_dataset(sql)).tables(), "dw.mart.days dw.mart.hours dw.mart.trips");
    let sql = "select * from mart.trips{% if a %}_old{% endif %} where true";
    assert_eq!(import(&virtual_dataset(sql)).tables(), "dw.mart.trips dw.mart.trips_old");
}

#[test]
fn a_templated_table_name_is_unresolved() {
    for table in [
        "{{ name }}",
        "mart.trips_{{ year }}",
        "{{ tenant }}.trips",
        "\"{{ name }}\"",
        "{{ dataset(7) }}",
    ] {
        let sql = format!("select * from mart.depots d join {table} t on true");
        let graph = import(&virtual_dataset(&sql));
        assert_eq!(graph.tables(), "dw.mart.depots ?", "{sql}");
        assert_eq!(graph.0.problems()[0].kind, ProblemKind::UnresolvedLink);
    }
}

#[test]
fn the_nearest_cache_timeout_counts() {
    let cached = |seconds| Refresh::Cached { seconds };
    for (database, dataset, chart, expected) in [
        ("30", "600", "60", cached(Some(60))),
        ("30", "'600'", "null", cached(Some(600))),
        ("30.0", "null", "null", cached(Some(30))),
        ("null", "null", "null", cached(None)),
        ("30", "-1", "null", Refresh::Uncached),
        ("30", "-1", "60", cached(Some(60))),
        ("30", "600", "0", cached(None)),
    ] {
        let files = edited(bundle(), "cache_timeout: null", &format!("cache_timeout: {chart}"));
        let files = edited(files, "cache_timeout: 600\n", &format!("cache_timeout: {dataset}\n"));
        let files =
            edited(files, "sqlalchemy_uri", &format!("cache_timeout: {database}\nsqlalchemy_uri"));
        assert_eq!(import(&files).refresh("Fares by area"), Some(expected));
    }
    assert_eq!(import(&bundle()).refresh("Paid rides"), Some(cached(Some(600))));
}

#[test]
fn presets_overrides_are_laid_over_their_file() {
    let overrides = file("export/datasets/dw/rides.overrides.yaml", "schema: live\n");
    assert_eq!(import(&[bundle(), vec![overrides]].concat()).tables(), "dw.live.rides");
}

#[test]
fn a_subquery_in_a_chart_or_a_metric_reads_its_table() {
    let files = edited(bundle(), "SUM(fare)", "SUM(fare) / (select max(rate) from rates)");
    let files = edited(files, "metric: takings", "where: area in (select name from geo.areas)");
    let graph = import(&files);
    assert_eq!(graph.parents("Paid rides"), ["rates", "rides"]);
    assert_eq!(graph.parents("Fares by area"), ["Paid rides", "areas"]);
}

#[test]
fn a_part_that_the_bundle_lacks_is_unresolved() {
    for (folder, words) in
        [("databases", "database"), ("datasets", "dataset"), ("charts", "Fares by area")]
    {
        let mut files = bundle();
        files.retain(|(path, _)| !path.contains(folder));
        import(&files).only_problem(ProblemKind::UnresolvedLink, words);
    }
}

#[test]
fn one_broken_file_leaves_the_rest_of_the_bundle() {
    for damage in ["slice_name: [", "- a list", "viz_type: pie", ""] {
        let graph = import(&[bundle(), vec![file("export/charts/other.yaml", damage)]].concat());
        graph.only_problem(ProblemKind::Unreadable, "other.yaml");
        assert_eq!(graph.parents("City"), ["Fares by area"]);
    }
}

#[test]
fn a_chart_without_a_title_still_has_a_name() {
    let graph = import(&edited(bundle(), "slice_name: Fares by area", "slice_name:"));
    assert_eq!(graph.parents("City"), ["Untitled"]);
}

#[test]
fn files_without_uuids_are_not_tied_to_each_other() {
    let files = edited(edited(bundle(), "dataset_uuid: set-1", ""), "uuid: set-1", "");
    import(&files).only_problem(ProblemKind::UnresolvedLink, "dataset that is not in the bundle");
}
