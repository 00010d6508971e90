//! Finding projects, and the warehouse that their profile names.

use std::path::Path;

use countersign_base::{Code, Result, files};
use countersign_import_dbt::{
    WarehouseOffer, find_projects, likely_production, target_path, warehouse_offers,
};

fn write(root: &Path, path: &str, content: &str) {
    files::write(&root.join(path), content).unwrap();
}

#[test]
fn projects_are_found_shallowest_first() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    for project in [
        "a/deep",
        "z",
        "z/dbt_packages/utils",
        "z/target/x",
        ".hidden",
        "env/lib",
        "node_modules/x",
    ] {
        write(root, &format!("{project}/dbt_project.yml"), "name: p");
    }
    write(root, "env/pyvenv.cfg", "");
    assert_eq!(find_projects(root), [root.join("z"), root.join("a/deep")]);
    assert_eq!(find_projects(&root.join(".hidden")), [root.join(".hidden")]);
}

#[test]
fn the_target_path_is_honoured() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    assert_eq!(target_path(root), root.join("target"));
    let settings =
        "vars: {a: 1, a: 2}\ntarget-path: \"{{ env_var('UNSET_IN_TESTS', 'out') }}/dbt\"";
    write(root, "dbt_project.yml", settings);
    assert_eq!(target_path(root), root.join("out/dbt"));
}

/// The offer of a profile that the second of two folders holds.
fn offer(root: &Path, profiles: &str) -> Result<Option<WarehouseOffer>> {
    write(root, "dbt_project.yml", "name: p\nprofile: shop");
    write(root, "profiles.yml", "another: {}");
    write(root, "home/profiles.yml", profiles);
    let offers = warehouse_offers(root, &[root.join("absent"), root.into(), root.join("home")])?;
    Ok(likely_production(&offers).cloned())
}

#[test]
fn postgres_is_offered_without_its_password() {
    let folder = tempfile::tempdir().unwrap();
    let profiles = |password| {
        format!(
            r#"
common: &common
  type: postgres
  host: "{{{{ env_var('UNSET_IN_TESTS', 'db.example.com') }}}}"
shop:
  target: "{{{{ env_var('UNSET_IN_TESTS', 'prod') }}}}"
  outputs:
    dev: {{type: duckdb}}
    prod:
      <<: *common
      port: "{{{{ env_var('UNSET_IN_TESTS', 6432) | as_number }}}}"
      user: "{{{{ env_var('CARGO_PKG_NAME') }}}}@corp"
      dbname: dw
      sslmode: require
      password: "{password}"
"#
        )
    };
    let written = offer(folder.path(), &profiles("hunter2")).unwrap().unwrap();
    let url = "postgres://countersign-import-dbt%40corp@db.example.com:6432/dw?sslmode=require";
    assert_eq!((written.url.as_deref(), &*written.target), (Some(url), "prod"));
    assert!(written.needs_password && !format!("{written:?}").contains("hunter2"));
    let from_variable = offer(folder.path(), &profiles("{{ env_var('PW', 'hunter2') }}")).unwrap();
    assert_eq!(from_variable, Some(WarehouseOffer { password_env: Some("PW".into()), ..written }));
}

#[test]
fn a_cloud_warehouse_is_offered_without_the_login_of_dbt() {
    let folder = tempfile::tempdir().unwrap();
    for (output, offered) in [
        (
            "type: snowflake, account: acme-eu, user: dbt, password: hunter2, warehouse: XS",
            "https://acme-eu.snowflakecomputing.com XS",
        ),
        (
            "type: snowflake, account: acme-eu, host: private.example.invalid",
            "acme-eu https://private.example.invalid",
        ),
        ("type: bigquery, project: acme, location: EU, keyfile: key.json", "EU acme"),
        (
            "type: trino, method: ldap, host: trino.internal, port: 8443, database: lake",
            "lake https://trino.internal:8443",
        ),
    ] {
        let profiles = format!("shop: {{outputs: {{default: {{{output}}}}}}}");
        let settings = offer(folder.path(), &profiles).unwrap().unwrap().settings;
        assert_eq!(Vec::from_iter(settings.into_values()).join(" "), offered);
    }
}

#[test]
fn production_is_suggested_by_name_and_schema_and_never_by_being_the_default() {
    let folder = tempfile::tempdir().unwrap();
    for (schemas, likely) in [
        (&[("dev", "dbt_me"), ("prod", "analytics")][..], Some("prod")),
        (&[("dev", "dbt_me"), ("ci", "pr"), ("main", "analytics")], Some("main")),
        (&[("dev", "dbt_me"), ("product_qa", "x")], None),
        (&[("dev", "a"), ("prod_eu", "b"), ("prod_us", "c")], None),
    ] {
        let outputs =
            schemas.iter().map(|(name, it)| format!("{name}: {{type: postgres, schema: {it}}}"));
        let profiles =
            format!("shop: {{target: dev, outputs: {{{}}}}}", Vec::from_iter(outputs).join(", "));
        let suggested = offer(folder.path(), &profiles).unwrap().map(|it| it.target);
        assert_eq!(suggested.as_deref(), likely, "{profiles}");
    }
}

#[test]
fn only_a_duckdb_file_has_a_path() {
    let folder = tempfile::tempdir().unwrap();
    let path = |setting: &str| {
        let profiles =
            format!("shop: {{outputs: {{default: {{type: duckdb, path: \"{setting}\"}}}}}}");
        offer(folder.path(), &profiles).unwrap().unwrap().path
    };
    assert_eq!(path("data/w.duckdb"), Some(folder.path().join("data/w.duckdb")));
    for elsewhere in
        [":memory:", "md:dw?motherduck_token=hunter2", "{{ env_var('DBT_ENV_SECRET_X', 'a') }}"]
    {
        assert_eq!(path(elsewhere), None);
    }
}

#[test]
fn a_profile_saved_on_windows_gives_the_same_offer() {
    let folder = tempfile::tempdir().unwrap();
    let profiles = "shop:\n  outputs:\n    default:\n      type: duckdb\n      path: é.duckdb\n";
    let expected = [offer(folder.path(), profiles).unwrap().unwrap()];
    let text = format!("\u{feff}{}", profiles.replace('\n', "\r\n"));
    for bytes in [text.encode_utf16().flat_map(u16::to_be_bytes).collect(), text.into_bytes()] {
        files::write(&folder.path().join("profiles.yml"), bytes).unwrap();
        assert_eq!(warehouse_offers(folder.path(), &[folder.path().into()]).unwrap(), expected);
    }
}

#[test]
fn yaml_that_is_very_deep_or_explodes_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let doubling: String =
        (0..60).map(|n| format!("k{0}: &a{0} [*a{n}, *a{n}]\n", n + 1)).collect();
    let deep = format!("a: {}{}", "[".repeat(50_000), "]".repeat(50_000));
    for profiles in [format!("k0: &a0 x\n{doubling}"), deep, "- ".repeat(50_000)] {
        assert_eq!(offer(folder.path(), &profiles).unwrap_err().code, Code::BadConfig);
    }
}

#[test]
fn errors_never_quote_the_file() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(offer(folder.path(), "other: {}").unwrap(), None);
    for profiles in ["shop: {password: hunter2, : [", "shop: {target: hunter2, outputs: {}}"] {
        let error = offer(folder.path(), profiles).unwrap_err();
        assert_eq!(error.code, Code::BadConfig);
        assert!(!format!("{error:?}").contains("hunter2"));
    }
}
