use std::{fs, process::Command};

use countersign_base::{Code, files};
use countersign_system::git::Git;
use countersign_testkit::with_environment;
use jiff::Timestamp;
use tempfile::TempDir;

use crate::{block_on, strings, variables};

/// A repository whose dbt project is the subfolder `dbt`.
struct Checkout {
    root: TempDir,
    git: Git,
}

impl Checkout {
    fn write(&self, path: &str, content: &str) {
        files::write(&self.root.path().join("dbt").join(path), content).unwrap();
    }

    fn run(&self, args: &[&str]) -> String {
        let output = Command::new("git").current_dir(&self.root).args(args).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    async fn commit(&self, paths: &[String], message: &str) -> String {
        self.git.commit(paths, message, "Countersign", None).await.unwrap()
    }

    async fn subjects(&self, paths: &[String]) -> Vec<String> {
        self.git
            .log("HEAD", paths, 9)
            .await
            .unwrap()
            .into_iter()
            .map(|commit| commit.subject)
            .collect()
    }
}

/// Runs `test` out of reach of the developer's own git settings.
fn in_checkout(test: impl AsyncFnOnce(Checkout)) {
    let no_settings = || {
        let home = TempDir::new().unwrap();
        let absent = home.path().join("absent").display().to_string();
        let settings = [("GIT_CONFIG_GLOBAL", absent.as_str()), ("GIT_CONFIG_NOSYSTEM", "1")];
        (variables(settings), home)
    };
    with_environment(no_settings, || {
        block_on(async {
            let root = TempDir::new().unwrap();
            let project = root.path().join("dbt");
            fs::create_dir(&project).unwrap();
            assert!(Git::open(&project).await.unwrap().is_none());
            Git::init(root.path()).await.unwrap();
            test(Checkout { git: Git::open(&project).await.unwrap().unwrap(), root }).await;
        });
    });
}

#[test]
fn the_log_is_seen_from_the_folder() {
    in_checkout(async |checkout| {
        let git = &checkout.git;
        assert_eq!((git.head().await, git.log("HEAD", &[], 5).await), (Ok(None), Ok(vec![])));
        checkout.write("models/é b.sql", "select 1");
        checkout.write("other.sql", "select 2");
        let at: Timestamp = "2026-03-01T08:00:00Z".parse().unwrap();
        let first = git.commit(&[], "# First\n\nBody", "Demo <d@example.test>", Some(at)).await;
        assert_eq!(git.head().await.unwrap(), Some(first.unwrap()));

        checkout.run(&["config", "user.name", "Configured"]);
        checkout.run(&["config", "user.email", "c@example.test"]);
        checkout.write("../outside.txt", "");
        checkout.run(&["add", "."]);
        checkout.run(&["commit", "-m", "Outside"]);
        checkout.write("other.sql", "select 3");
        checkout.commit(&[], "--amend").await;

        assert_eq!(checkout.subjects(&[]).await, ["--amend", "# First"]);
        assert_eq!(git.log("HEAD", &[], 1).await.unwrap().pop().unwrap().author, "Configured");
        let log = git.log("HEAD", &strings(["models/é b.sql"]), 5).await.unwrap();
        let [commit] = log.as_slice() else { panic!("{log:?}") };
        assert_eq!((commit.author.as_str(), commit.at), ("Demo", at));
        assert_eq!(commit.paths, ["models/é b.sql", "other.sql"]);
    });
}

#[test]
fn a_file_is_shown_as_it_would_be_checked_out() {
    in_checkout(async |checkout| {
        checkout.write(".gitattributes", "/models/*.sql text eol=crlf\n");
        checkout.write("models/a.sql", "select\r\n1\r\n");
        let first = checkout.commit(&[], "First").await;
        checkout.write("models/a.sql", "select\r\n2\r\n");
        let second = checkout.commit(&[], "Second").await;

        let show = async |revision: &str, path| checkout.git.show(revision, path).await.unwrap();
        assert_eq!(show(&format!("{second}^"), "models/a.sql").await.unwrap(), b"select\r\n1\r\n");
        assert_eq!(show(&format!("{first}^"), "models/a.sql").await, None);
        assert_eq!(show("--all", "models/a.sql").await, None);
        assert_eq!(show("HEAD", "absent.sql").await, None);
        assert_eq!(show("HEAD", "models").await, None);
        assert_eq!(checkout.git.show("HEAD", "../x").await.unwrap_err().code, Code::BadInput);
    });
}

#[test]
fn a_commit_takes_only_its_own_paths() {
    in_checkout(async |checkout| {
        for path in ["[ab].sql", "a.sql", "gone.sql", "staged.sql"] {
            checkout.write(path, "old");
        }
        checkout.commit(&[], "First").await;
        for path in ["[ab].sql", "a.sql", "--all", "staged.sql", "../outside.txt"] {
            checkout.write(path, "new");
        }
        fs::remove_file(checkout.root.path().join("dbt/gone.sql")).unwrap();
        checkout.run(&["add", "dbt/staged.sql", "outside.txt"]);

        let git = &checkout.git;
        let own = strings(["--all", "[ab].sql", "gone.sql"]);
        assert!(!git.is_clean(&own[..1]).await.unwrap());
        checkout.commit(&own, "Second").await;
        assert_eq!(git.log("HEAD", &[], 1).await.unwrap()[0].paths, own);
        assert!(git.is_clean(&own).await.unwrap() && !git.is_clean(&[]).await.unwrap());
        let status = checkout.run(&["status", "--porcelain"]);
        assert_eq!(status, " M dbt/a.sql\nM  dbt/staged.sql\nA  outside.txt\n");

        let nothing_new = git.commit(&own[..2], "Third", "Countersign", None).await;
        assert_eq!(nothing_new.unwrap_err().code, Code::Git);
        checkout.commit(&[], "The rest").await;
        assert_eq!(checkout.run(&["status", "--porcelain"]), "A  outside.txt\n");
    });
}
