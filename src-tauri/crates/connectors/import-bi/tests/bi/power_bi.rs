use countersign_graph::{Asset, Period, Periods, ProblemKind, Refresh, RefreshPolicy};
use serde_json::json;

use crate::{
    samples::{bim_model, edited, power_query, tmdl_model},
    support::{Files, file, import, import_with_dbt, zipped},
};

const TABLES: &str = "dw.mart.sales dw.mart.stores";
const HOST: &str = r#"expression Host = "db.example.test" meta [IsParameterQuery=true]"#;

#[test]
fn a_model_leads_from_dbt_to_its_measures() {
    let graph = import_with_dbt(&tmdl_model(), &["dw.mart.sales"]);
    assert_eq!(graph.tables(), TABLES);
    assert_eq!(graph.asset("Sales").parents, ["model.shop.sales".into()]);
    assert_eq!(graph.parents("Retail"), ["Sales", "Store"]);
    assert_eq!(graph.inputs("Sales", "Doubled"), ["sales.amount"]);
    assert_eq!(graph.inputs("Per store", "Per store"), ["Sales.Amount", "Store.Town"]);
    assert_eq!(graph.blast_radius("stores", Some("town")), ["Per store", "Retail", "Store"]);
    assert_eq!(graph.blast_radius("stores", Some("id")), ["Per store", "Retail", "Store"]);
}

#[test]
fn tmdl_and_bim_give_the_same_graph() {
    let assets = |files: &Files| -> Vec<Asset> {
        import(files).0.assets().map(|asset| Asset { path: None, ..asset.clone() }).collect()
    };
    assert_eq!(assets(&tmdl_model()), assets(&bim_model()));
    assert_eq!(assets(&tmdl_model()), assets(&edited(bim_model(), ": 5,", ": 5.0,")));
}

#[test]
fn a_template_is_read_like_its_model() {
    let schema: Vec<u8> = bim_model()[0].1.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(import(&[("Retail.pbit", zipped(&[("DataModelSchema", schema)]))]).tables(), TABLES);
}

#[test]
fn a_refresh_policy_names_the_warehouse_column() {
    let policy = RefreshPolicy {
        column: Some("sold_on".into()),
        archive: Periods { count: 2, unit: Period::Year },
        window: Periods { count: 5, unit: Period::Day },
        offset: -1,
    };
    assert_eq!(
        import(&tmdl_model()).refresh("Sales"),
        Some(Refresh::Import { policy: Some(policy) })
    );
    let damaged = edited(tmdl_model(), "incrementalPeriods: 5", "incrementalPeriods: five");
    let graph = import(&damaged);
    assert_eq!(graph.refresh("Sales"), Some(Refresh::Unknown));
    graph.only_problem(ProblemKind::UnresolvedLink, "refresh policy");
}

#[test]
fn a_table_that_a_refresh_policy_polls_is_read() {
    let polling = |code: &str| {
        let policy = format!("policyType: basic\n\t\tpollingExpression = {code}");
        import(&edited(tmdl_model(), "policyType: basic", &policy))
    };
    let log = polling(r#"List.Max(Warehouse{[Schema="mart", Item="loads"]}[Data][ended_at])"#);
    assert_eq!(log.tables(), format!("dw.mart.loads {TABLES}"));
    assert!(log.blast_radius("loads", Some("ended_at")).contains(&"Sales".to_owned()));
    let own = polling(
        r#"let m = List.Max(#"Sales"[Day]) in if m = null then #datetime(1901, 1, 1, 0, 0, 0) else m"#,
    );
    assert_eq!(own.asset("Sales").tracing, import(&tmdl_model()).asset("Sales").tracing);
}

#[test]
fn the_storage_mode_is_the_partitions_or_else_the_models() {
    let copy = Refresh::Import { policy: None };
    for (own, default, expected) in [
        ("mode: import", "defaultMode: directQuery", copy.clone()),
        ("mode: dual", "", copy.clone()),
        ("", "", copy),
        ("mode: DirectQuery", "", Refresh::DirectQuery),
        ("", "defaultMode: directQuery", Refresh::DirectQuery),
    ] {
        let files =
            edited(edited(tmdl_model(), "mode: directQuery", own), "culture: en-GB", default);
        assert_eq!(import(&files).refresh("Store"), Some(expected), "{own} {default}");
    }
}

#[test]
fn direct_lake_reads_the_entity_rather_than_the_tables_name() {
    for connection in [
        r#"Sql.Database("sql.example.test", "lake")"#,
        r#"AzureStorage.DataLake("https://onelake.example.test/space/lake.Lakehouse")"#,
    ] {
        let text = format!(
            "expression 'The lake' = {connection}\ntable Facts\n\tpartition p = entity\n\t\tmode: directLake\n\
             \t\tsource\n\t\t\tentityName: events\n\t\t\texpressionSource: 'The lake'\n"
        );
        let graph = import(&[("Lake.tmdl", text)]);
        assert_eq!(graph.tables(), "lake.dbo.events");
        assert_eq!(graph.refresh("Facts"), Some(Refresh::DirectLake));
    }
}

#[test]
fn the_data_sources_of_analysis_services_are_followed() {
    let table =
        |name, source| json!({"name": name, "partitions": [{"name": "p", "source": source}]});
    let model = json!({"model": {
        "dataSources": [
            {"name": "SQL/h;misleading", "connectionDetails": {"protocol": "tds", "address": {"database": "new"}}},
            {"name": "Legacy", "connectionString": "Provider=SQLNCLI11;Initial Catalog=old"},
        ],
        "tables": [
            table("A", json!({"type": "m", "expression": r#"#"SQL/h;misleading"{[Schema="s",Item="a"]}[Data]"#})),
            table("B", json!({"query": ["SELECT *", "FROM [b]"], "dataSource": "Legacy"})),
        ],
    }});
    assert_eq!(import(&[("Cube.bim", model.to_string())]).tables(), "new.s.a old.dbo.b");
}

#[test]
fn a_calculated_table_follows_the_tables_in_its_formula() {
    let table = "table Top\n\tpartition p = calculated\n\t\tsource = TOPN(5, Store, [Revenue])\n";
    let mut files = tmdl_model();
    files.push(file("Retail.SemanticModel/definition/tables/Top.tmdl", table));
    let graph = import(&files);
    assert_eq!(graph.tables(), TABLES);
    assert_eq!(graph.parents("Top"), ["Sales", "Store"]);
}

#[test]
fn a_formula_may_start_on_the_line_of_its_name() {
    let files = edited(tmdl_model(), "=\n\t\t\tDIVIDE", "= DIVIDE");
    assert_eq!(import(&files).inputs("Per store", "Per store"), ["Sales.Amount", "Store.Town"]);
}

#[test]
fn escapes_are_resolved_before_sql_comments_are_dropped() {
    for sql in [
        "select '--' x from a#(lf)-- join old on 1=1#(lf)join b on a.id = b.id",
        "select '--' x from a -- join old#(cr,lf)join#(tab)b on true",
        "select '/*', '//' from \"\"a\"\"#(000A)/* join old */ join b on a.u = 'https://x'",
        "select 1 from a -- join old\njoin b on true",
        "select 1 from a \" /* & \"join old\" */ & // \"join old\"\n\"join b on true",
    ] {
        for code in [
            format!(
                r#"Value.NativeQuery(PostgreSQL.Database(Host, "dw"), "{sql}", null, [EnableFolding=true])"#
            ),
            format!(r#"PostgreSQL.Database(Host, "dw", [Query="{sql}"])"#),
        ] {
            assert_eq!(
                import(&power_query(&code, HOST)).tables(),
                "dw.public.a dw.public.b",
                "{code}"
            );
        }
    }
}

#[test]
fn a_server_parameter_and_a_quoted_step_do_not_hide_the_table() {
    let code = r#"let S = PostgreSQL.Database(Host, "dw"), #"Étape 1" = S{[Schema="m", Item="sales"]}[Data] in #"Étape 1""#;
    for parameters in [HOST, ""] {
        assert_eq!(import(&power_query(code, parameters)).tables(), "dw.m.sales");
    }
}

#[test]
fn a_database_parameter_gives_its_value_or_an_unresolved_link() {
    let code = r#"Snowflake.Databases("h", "w"){[Name=DbParam]}[Data]{[Name="M"]}[Data]{[Name="T"]}[Data]"#;
    for (parameters, expected) in [
        (r#"expression DbParam = "DW" meta [IsParameterQuery=true, DefaultValue="DEV"]"#, "DW.M.T"),
        (
            "expression DbParam = Text.Upper(Env) & \"_DW\"\nexpression Env = \"prod\"",
            "PROD_DW.M.T",
        ),
        ("expression DbParam = null meta [IsParameterQuery=true]", "?"),
        (r#"expression DbParam = Json.Document(File.Contents("env.json"))[db]"#, "?"),
    ] {
        assert_eq!(import(&power_query(code, parameters)).tables(), expected, "{parameters}");
    }
    let undefined = import(&power_query(code, ""));
    assert_eq!(undefined.tables(), "?");
    assert!(undefined.0.problems().iter().any(|problem| problem.message.contains("DbParam")));
}

#[test]
fn one_broken_table_file_leaves_the_rest_of_the_model() {
    for damage in [
        "table Extra\n\tmeasure M = ```\n\t\t1\n",
        "table Extra\n<<<<<<< ours\n\tcolumn A\n=======\n\tcolumn B\n>>>>>>> theirs\n",
        "version https://git-lfs.example.test/spec/v1\n",
        "",
    ] {
        let path = "Retail.SemanticModel/definition/tables/Extra.tmdl";
        let graph = import(&[tmdl_model(), vec![file(path, damage)]].concat());
        assert_eq!(graph.tables(), format!("{TABLES} ?"), "{damage}");
        let problem = graph.only_problem(ProblemKind::Unreadable, "Extra.tmdl");
        assert_eq!(problem.path.as_deref(), Some(path));
    }
}

#[test]
fn a_listed_table_without_a_file_is_unresolved() {
    let files = edited(tmdl_model(), "ref table Store", "ref table Store\nref table 'Lost one'");
    import(&files).only_problem(ProblemKind::UnresolvedLink, "Lost one");
}

#[test]
fn a_broken_relationship_widens_the_blast_radius() {
    let is_reached = |files: &Files| {
        import(files).blast_radius("sales", Some("store_id")).contains(&"Revenue".into())
    };
    assert!(is_reached(&tmdl_model()));
    assert!(is_reached(&edited(tmdl_model(), "Store.Key", "Store.Renamed")));
    assert!(!is_reached(&edited(tmdl_model(), "Store.Key", "LocalDateTable_1.Date")));
}
