//! No credential in a BI file is in what is read from it.

use crate::{
    samples::{ORDERS, POSTGRES, custom_sql, data_source, dataset, power_query, virtual_dataset},
    support::{Files, Workspace, file},
};

const SECRET: &str = "s3same0pen";

/// Each `$` in the files stands for the secret.
fn assert_kept_out(cases: impl IntoIterator<Item = Files>) {
    for files in cases {
        assert!(files.iter().any(|(_, text)| text.contains('$')));
        let files: Vec<_> =
            files.iter().map(|(path, text)| (path, text.replace('$', SECRET))).collect();
        let read = serde_json::to_string(&Workspace::with(&files).fragments(".")).unwrap();
        assert!(
            read.contains("\"hint\"") || read.contains("\"id\""),
            "nothing was read of {files:?}"
        );
        assert!(!read.to_lowercase().contains(SECRET), "{read}");
    }
}

#[test]
fn connection_settings_are_never_copied() {
    let settings = "password='$' odbc-connect-string-extras='PWD=$' one-time-sql='set x.key = $'";
    let provider = r#"{"model": {"dataSources": [{"name": "d", "connectionString": "Initial Catalog=dw;Password=$"}],
        "tables": [{"name": "T", "partitions": [{"source": {"query": "select 1 from t", "dataSource": "d"}}]}]}}"#;
    assert_kept_out([
        data_source(&format!("{POSTGRES} {settings}"), ORDERS, ""),
        vec![file("Cube.bim", provider)],
        dataset("postgresql://bi:$@h/dw", ""),
        dataset("postgresql://bi:a/$?b@h/dw", ""),
        dataset("postgresql://h/dw?user=a@b&password=x/$", ""),
        dataset("duckdb:///md:lake?motherduck_token=$", ""),
    ]);
}

#[test]
fn credentials_typed_into_code_are_hidden() {
    assert_kept_out([
        custom_sql(POSTGRES, "select * from dblink('host=h password=$', 'select 1') t(a int)"),
        virtual_dataset("select * from read_csv('https://files.example.test/a.csv?sig=$')"),
        virtual_dataset("select pgp_sym_decrypt(card, '$') from t"),
        power_query(r#"Odbc.Query("dsn=dw;pwd=$", "select 1 from t")"#, ""),
        power_query(r#"Odbc.Query("dsn=dw;pwd=" & "$", "select 1 from t")"#, ""),
        power_query(r#"let p = "$" in Odbc.Query("dsn=dw;pwd=" & p, "select 1 from t")"#, ""),
    ]);
}

#[test]
fn whatever_power_query_sends_to_a_web_service_is_hidden() {
    let cases = [
        r#"Web.Contents("https://api.example.test/v1/$/rows")"#,
        r#"Web.Contents("https://api.example.test", [Query=[k="$"]])"#,
        r#"let a = "$", b = Binary.ToText(Text.ToBinary("me:" & a)) in OData.Feed(Url, [X=b])"#,
        r#"let #"the body" = "{""pin"": ""$""}" in Web.Contents(Url, [Content=Text.ToBinary(#"the body")])"#,
        r#"Web.Contents(Url, [Query=[k="$"]] // unclosed"#,
    ];
    assert_kept_out(cases.map(|code| power_query(code, "")));
}

#[test]
fn a_message_never_quotes_a_broken_file() {
    assert_kept_out([
        data_source("password='$' password='$'", ORDERS, ""),
        data_source("password='a&$;'", ORDERS, ""),
        vec![file("Cube.bim", r#"{"password": $}"#)],
        dataset("x", "password: [$"),
        dataset("x", "cache_timeout: $"),
    ]);
}
