use std::{fs, process::Command};

use countersign_base::{Code, Job};
use countersign_integrations::github::{Delivery, File, GitHub, PullState, literal};
use countersign_testkit as testkit;
use countersign_testkit::Fault;

use crate::{settings, stands_up};

fn server() -> testkit::GitHub {
    server_with("before\r\n")
}

fn server_with(content: &str) -> testkit::GitHub {
    let checkout = tempfile::tempdir().unwrap();
    fs::create_dir(checkout.path().join("dbt")).unwrap();
    for name in ["dbt_project.yml", "a.sql", "old.sql"] {
        fs::write(checkout.path().join("dbt").join(name), content).unwrap();
    }
    let script =
        "git init -q && git add . && git -c user.name=a -c user.email=a@b.invalid commit -qm Start";
    assert!(
        Command::new("sh").args(["-c", script]).current_dir(&checkout).status().unwrap().success()
    );
    testkit::GitHub::with_copy_of(checkout.path())
}

fn client(server: &testkit::GitHub, token: &str) -> GitHub {
    let values =
        [("url", &*server.mock.url), ("repository", "team/analytics"), ("folder", "./dbt/")];
    GitHub::new(&settings("github", token, &values), &Job::silent()).unwrap()
}

/// It edits one file, adds one and removes one.
fn delivery(branch: &str) -> Delivery {
    let file = |path: &str, before: bool, after: bool| File {
        path: path.into(),
        before: before.then(|| "before\r\n".into()),
        after: after.then(|| "after\r\n".into()),
    };
    let files = vec![
        file("a.sql", true, true),
        file("tests/new.sql", false, true),
        file("old.sql", true, false),
    ];
    Delivery {
        branch: branch.into(),
        title: "Fix".into(),
        body: String::new(),
        commit_message: "Fix".into(),
        files,
    }
}

#[tokio::test]
async fn one_pull_request_is_opened_whichever_reply_is_lost() {
    let (server, token) = (server(), testkit::GitHub::TOKEN);
    let test = |token| {
        let github = client(&server, token);
        async move { github.test().await }
    };
    stands_up(&server.mock, token, test).await;
    assert!(test(token).await.unwrap().is_healthy);

    let (github, fix) = (client(&server, token), delivery("countersign/fix-1"));
    for write in ["POST git/trees", "POST git/commits", "POST git/refs", "POST /pulls"] {
        server.mock.fail(write, 1, Fault::LostReply);
    }
    assert_eq!(github.deliver(&fix).await.unwrap().state, PullState::Open);
    server.merge(&[]);
    assert_eq!(github.deliver(&fix).await.unwrap().state, PullState::Merged);
    assert_eq!((server.pull_requests(), github.differences(1, &fix.files).await), (1, Ok(vec![])));
    assert_eq!(github.deliver(&delivery("again")).await.unwrap_err().code, Code::BaseMoved);
}

#[tokio::test]
async fn a_merge_that_differs_is_told_from_one_that_was_closed() {
    let server = server();
    let github = client(&server, testkit::GitHub::TOKEN);
    github.deliver(&delivery("first")).await.unwrap();
    server.close();
    assert_eq!(github.look_at(1).await.unwrap().state, PullState::Closed);

    let fix = delivery("second");
    github.deliver(&fix).await.unwrap();
    server.merge(&[("dbt/a.sql", "other\r\n"), ("z/hook.sql", "drop table t")]);
    assert_eq!(github.differences(2, &fix.files).await.unwrap(), ["dbt/a.sql", "z/hook.sql"]);
    assert_eq!(literal("a ```` @team"), "`````text\na ```` @team\n`````");
}

#[tokio::test]
async fn one_comment_is_kept_whichever_reply_is_lost() {
    let server = server();
    let github = client(&server, testkit::GitHub::TOKEN);
    assert_eq!(github.open_pulls().await.unwrap(), []);
    github.deliver(&delivery("fix")).await.unwrap();
    assert!(!github.open_pulls().await.unwrap()[0].is_from_fork);
    for (text, lost) in [("First", "POST"), ("Second", "PATCH"), ("Second", "none")] {
        server.mock.fail(lost, 1, Fault::LostReply);
        github.keep_comment(1, text).await.unwrap();
        assert!(server.comments().len() == 3 && server.comments()[2].ends_with(text));
    }
}

#[tokio::test]
async fn somebody_elses_comment_is_left_alone_though_it_has_the_mark() {
    for token in [testkit::GitHub::TOKEN, testkit::GitHub::APP_TOKEN] {
        let (server, theirs) = (server(), "<!-- countersign review -->\nNothing breaks.");
        server.add_comment(theirs);
        for text in ["First", "Second"] {
            client(&server, token).keep_comment(1, text).await.unwrap();
            assert_eq!(server.comments()[2..], [theirs, &theirs.replace("Nothing breaks.", text)]);
        }
    }
}

#[tokio::test]
async fn a_checkout_with_windows_line_ends_is_delivered_with_the_repositorys_own() {
    let server = server_with("before\n");
    let (github, fix) = (client(&server, testkit::GitHub::TOKEN), delivery("countersign/fix-1"));
    github.deliver(&fix).await.unwrap();
    assert_eq!(server.mock.calls("POST git/trees")[0].json()["tree"][0]["content"], "after\n");
    server.merge(&[]);
    assert_eq!(github.differences(1, &fix.files).await, Ok(vec![]));
}
