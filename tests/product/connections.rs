//! Connections, from saving one to its part in an incident.

use std::fs;

use countersign_testkit::{Answer, Fault, GitHub, Mock, SecretService};
use serde_json::json;
use tempfile::TempDir;

use crate::{
    cli::{BINARY, Cli, items, succeed, text},
    shop::Shop,
};

fn kafka_with_a_failed_task() -> Mock {
    let status =
        json!({ "connector": { "state": "RUNNING" }, "tasks": [{ "id": 0, "state": "FAILED" }] });
    Mock::start(move |_| Answer::ok(json!({ "payments-sink": { "status": status } })))
}

#[test]
fn a_secret_is_never_shown_and_goes_only_where_it_was_saved_for() {
    let (folder, keychain) = (TempDir::new().unwrap(), SecretService::start());
    let (ours, theirs) = (kafka_with_a_failed_task(), kafka_with_a_failed_task());
    let (mut cli, file) = (Cli::new(folder.path()), folder.path().join("countersign.toml"));
    cli.variables = keychain.env();
    cli.variables.push(("TOKEN".into(), "from-a-variable".into()));
    assert!(items(&cli.json(&["connections", "kinds"])).contains(&json!("kafka_connect")));
    let by_hand = format!(
        "[connections.named]\nkind = 'Kafka_Connect' # Ours\nurl = '{}'\npassword_env = 'TOKEN'\n",
        ours.url
    );
    fs::write(&file, by_hand).unwrap();
    for secret in ["first-secret", "second-secret"] {
        let add = format!(
            "echo {secret} | '{BINARY}' connections add saved --kind kafka_connect url={} --secret",
            ours.url
        );
        assert!(!succeed(cli.command("sh").args(["-c", &add])).contains(secret));
    }
    for name in ["saved", "named"] {
        let (code, view) = cli.answer(&["connections", "test", name]);
        assert_eq!((code, &view["status"]["health"]["is_healthy"]), (1, &false.into()));
    }
    let logins: Vec<_> =
        ours.calls("").iter().map(|call| call.header("authorization").to_owned()).collect();
    assert_eq!(logins, ["Bearer second-secret", "Bearer from-a-variable"]);
    assert_eq!(
        cli.json(&["status"])["workspace"]["failing_connections"],
        json!(["named", "saved"])
    );

    let config = fs::read_to_string(&file).unwrap();
    assert!(config.contains("# Ours") && !config.contains("secret"), "{config}");
    fs::write(&file, config.replace(&ours.url, &theirs.url)).unwrap();
    cli.answer(&["connections", "test", "saved"]);
    assert_eq!(
        cli.answer(&["connections", "test", "named"]).1["status"]["error"]["code"],
        "bad_config"
    );
    assert!(theirs.calls("").iter().all(|call| call.header("authorization").is_empty()));
    cli.json(&["connections", "add", "named"]);
    assert_eq!(cli.answer(&["connections", "test", "named"]).0, 1);

    for mistake in [
        "token=hunter2",
        "url=http://me:hunter2@127.0.0.1",
        "url=",
        "url=http://hunter2@127.0.0.1",
        "timeout_seconds=hunter2",
    ] {
        let (code, refusal) = cli.answer(&["connections", "add", "saved", mistake]);
        assert!(code == 2 && !refusal.to_string().contains("hunter2"), "{refusal}");
    }
    let webhook = ["connections", "add", "chat", "--kind", "slack", "url=http://127.0.0.1/hunter2"];
    assert_eq!(cli.refusal(&webhook), "bad_config");
    cli.json(&["connections", "remove", "saved"]);
    assert_eq!(items(&cli.json(&["connections"])).len(), 1);
}

#[test]
fn an_incident_is_told_delivered_and_rerun_once_through_the_teams_services() {
    let mut shop = Shop::live();
    let (kafka, slack) = (kafka_with_a_failed_task(), Mock::start(|_| Answer::ok("ok")));
    let github = GitHub::with_copy_of(&shop.project);
    // As dbt Cloud does, it runs the steps that it is given, on the code of the repository.
    let (mut dbt, mut cause) = (shop.cli.command("sh"), None);
    dbt.current_dir(&shop.project).env("DO_NOT_TRACK", "1").arg("-c");
    let cloud = Mock::start(move |call| {
        let run = |cause| json!({ "id": 1, "status": 10, "href": "https://dbt.invalid/1", "trigger": { "cause": cause } });
        Answer::ok(json!({ "data": match call.route().1[4..] {
            ["jobs", _, "run", ""] => {
                let steps: Vec<String> = serde_json::from_value(call.json()["steps_override"].take()).unwrap();
                succeed(dbt.arg(steps.join(" --no-version-check && ") + " --no-version-check"));
                run(cause.insert(call.json()["cause"].take()).clone())
            }
            ["runs", ""] => cause.iter().cloned().map(run).collect(),
            _ => json!({}),
        }}))
    });
    let secrets =
        [("HOOK", &*slack.url), ("GITHUB_LOGIN", GitHub::TOKEN), ("CLOUD_LOGIN", "a-cloud-token")];
    shop.cli.variables.extend(secrets.map(|(name, value)| (name.to_owned(), value.to_owned())));
    let cli = &shop.cli;
    for connection in [
        format!("feeds --kind kafka_connect url={}", kafka.url),
        "chat --kind slack --password-env HOOK".to_owned(),
        format!(
            "code --kind github url={} repository=team/analytics open_pull_requests=true --password-env GITHUB_LOGIN",
            github.mock.url
        ),
        format!(
            "cloud --kind dbt_cloud url={} account=7 job=9 timeout_seconds=300 --password-env CLOUD_LOGIN",
            cloud.url
        ),
    ] {
        cli.json(&[&["connections", "add"], &*Vec::from_iter(connection.split(' '))].concat());
    }
    let key = cli.found("Owner");
    cli.json(&["note", "link", "fct", "Takings board", "https://bi.example.invalid/1"]);

    shop.load_duplicates();
    slack.fail("", 9, Fault::Answer(Answer::new(500, "")));
    cli.json(&["watch", "--once"]);
    let fix = cli.proposal("fix-1");
    let last = items(&fix["evidence"]).last().unwrap();
    assert!(
        text(&last["finding"]).contains("task 0 is FAILED") && last["at_fault"] == true,
        "{last}"
    );
    assert!(cli.prints(&["connections"]).contains("Unsent: 1 message"));
    slack.recover();
    cli.json(&["conduct"]);
    let request = &slack.calls("")[0].body;
    for part in [
        "Opened: ",
        "Since then",
        "Takings board",
        "Who must act: Owner: sign",
        "countersign://proposal/fix-1?ledger=",
    ] {
        assert!(request.contains(part), "{request}");
    }

    assert_eq!(github.pull_requests(), 0);
    cli.approve(&fix, &key);
    github.mock.fail("POST /pulls", 1, Fault::LostReply);
    for _ in 0..2 {
        assert!(cli.prints(&["conduct"]).contains("The pull request #1 waits"));
    }
    github.merge(&[]);
    assert!(cli.prints(&["conduct"]).contains("waits for the checkout to be pulled"));
    shop.git(&["pull", "--quiet", "--ff-only", github.remote(), "main"]);
    cloud.fail("POST /run/", 1, Fault::Answer(Answer::new(403, "")));
    assert_eq!(cli.refusal(&["conduct", "inc-1"]), "login_refused");
    cloud.fail("POST /run/", 1, Fault::LostReply);
    cli.json(&["watch", "--once"]);
    assert_eq!((shop.duplicates(), github.pull_requests(), cloud.calls("POST").len()), (0, 1, 1));
    assert_eq!(cli.json(&["confirm", "fix-1"])["run"]["link"], "https://dbt.invalid/1");
    cli.json(&["conduct"]);

    let titles: Vec<_> =
        slack.calls("").iter().map(|call| text(&call.json()["text"]).to_owned()).collect();
    let titles: Vec<_> = titles.iter().map(|title| title.split(':').next().unwrap()).collect();
    let told = [
        "A new incident, with a proposal to review",
        "A pull request to merge",
        "A fix is verified",
        "A receipt was issued",
    ];
    assert_eq!(titles, told);
}

#[test]
fn the_drivers_own_password_variable_follows_no_edited_url() {
    let (folder, closed) = (TempDir::new().unwrap(), countersign_testkit::free_port());
    let cli = Cli {
        variables: vec![("PGPASSWORD".into(), "a-password".into())],
        ..Cli::new(folder.path())
    };
    let test_as = |user: &str| {
        let config = format!(
            "[connections.w]\nkind = 'postgres'\nurl = 'postgres://{user}@127.0.0.1:{closed}/w'"
        );
        fs::write(folder.path().join("countersign.toml"), config).unwrap();
        cli.answer(&["connections", "test", "w"]).1["status"]["error"]["code"].take()
    };
    assert_eq!([test_as("ours"), test_as("theirs")], ["unreachable", "bad_config"]);
}
