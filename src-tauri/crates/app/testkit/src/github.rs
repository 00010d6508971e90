//! GitHub's REST API over a real git repository, as `team/analytics`.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Answer, Call, Mock};

const ENGINEER: &str = "engineer";
/// Whom the two tokens stand for.
const USER: &str = "data-team";
const APP: &str = "github-actions[bot]";

pub struct GitHub {
    pub mock: Mock,
    repository: Arc<Mutex<Repository>>,
    folder: TempDir,
}

struct Repository {
    path: PathBuf,
    pulls: Vec<Pull>,
    /// Each with its author, on every pull request alike.
    comments: Vec<(&'static str, String)>,
}

struct Pull {
    branch: String,
    /// Where it left the base.
    fork: String,
    is_open: bool,
    merge: Option<String>,
}

impl GitHub {
    pub const TOKEN: &str = "a-github-token";
    /// As GitHub Actions has one.
    pub const APP_TOKEN: &str = "an-apps-token";

    /// With the current commit of `checkout` as its branch `main`.
    pub fn with_copy_of(checkout: &Path) -> Self {
        let folder = TempDir::new().unwrap();
        let comments = vec![(ENGINEER, "Looks good.".to_owned()), (USER, "Not yet.".to_owned())];
        let repository = Repository { path: folder.path().to_owned(), pulls: Vec::new(), comments };
        repository.git(&["init", "--quiet", "--bare"]).unwrap();
        repository
            .git(&["fetch", "--quiet", checkout.to_str().unwrap(), "HEAD:refs/heads/main"])
            .unwrap();
        let repository = Arc::new(Mutex::new(repository));
        let shared = repository.clone();
        Self {
            mock: Mock::start(move |call| shared.lock().unwrap().answer(call)),
            repository,
            folder,
        }
    }

    /// To pull from.
    pub fn remote(&self) -> &str {
        self.folder.path().to_str().unwrap()
    }

    pub fn pull_requests(&self) -> usize {
        self.repository.lock().unwrap().pulls.len()
    }

    /// Opens a pull request for a branch that has been pushed.
    pub fn open(&self, branch: &str) {
        self.repository.lock().unwrap().open(branch.to_owned(), "main").unwrap();
    }

    pub fn comments(&self) -> Vec<String> {
        self.repository.lock().unwrap().comments.iter().map(|(_, body)| body.clone()).collect()
    }

    /// By somebody who holds neither token.
    pub fn add_comment(&self, body: &str) {
        self.repository.lock().unwrap().comments.push((ENGINEER, body.to_owned()));
    }

    /// Squashes the newest pull request, after somebody has pushed `extra` files to its branch.
    pub fn merge(&self, extra: &[(&str, &str)]) {
        let mut repository = self.repository.lock().unwrap();
        let branch = format!("refs/heads/{}", repository.pulls.last().unwrap().branch);
        let entries: Vec<_> = extra
            .iter()
            .map(|(path, content)| json!({ "path": path, "content": content }))
            .collect();
        let tree = repository.tree(&branch, &entries);
        let commit =
            repository.line(&["commit-tree", &tree, "-p", "main", "-m", "Squashed"]).unwrap();
        for name in [&branch, "refs/heads/main"] {
            repository.git(&["update-ref", name, &commit]).unwrap();
        }
        let pull = repository.pulls.last_mut().unwrap();
        (pull.is_open, pull.merge) = (false, Some(commit));
    }

    pub fn close(&self) {
        self.repository.lock().unwrap().pulls.last_mut().unwrap().is_open = false;
    }
}

impl Repository {
    fn answer(&mut self, call: &Call) -> Answer {
        assert_eq!(call.header("x-github-api-version"), "2022-11-28");
        assert!(
            call.header("accept").starts_with("application/vnd.github")
                && !call.header("user-agent").is_empty()
        );
        let Some(caller) = caller(call) else {
            return Answer::new(401, json!({ "message": "Bad credentials" }));
        };
        let (method, path) = call.route();
        if path == ["user"] {
            return match caller {
                APP => {
                    Answer::new(403, json!({ "message": "Resource not accessible by integration" }))
                }
                _ => Answer::ok(account(caller)),
            };
        }
        let found = path
            .strip_prefix(&["repos", "team", "analytics"])
            .and_then(|it| self.route(method, it, call));
        found.unwrap_or(Answer::new(404, json!({ "message": "Not Found" })))
    }

    fn route(&mut self, method: &str, path: &[&str], call: &Call) -> Option<Answer> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let made = |sha: String| Answer::new(201, json!({ "sha": sha }));
        let exists = Answer::new(422, json!({ "message": "It already exists" }));
        Some(match (method, path) {
            ("GET", []) => {
                Answer::ok(json!({ "default_branch": "main", "permissions": { "push": true } }))
            }
            ("GET", ["contents", file @ ..]) => {
                assert!(call.header("accept").contains("raw"));
                Answer::ok(
                    self.git(&["show", &format!("{}:{}", call.parameter("ref"), file.join("/"))])?,
                )
            }
            ("GET", ["git", "ref", name @ ..]) => {
                let sha =
                    self.line(&["rev-parse", "--verify", &format!("refs/{}", name.join("/"))])?;
                Answer::ok(json!({ "object": { "sha": sha } }))
            }
            ("GET", ["git", "commits", sha]) => Answer::ok(
                json!({ "tree": { "sha": self.line(&["rev-parse", &format!("{sha}^{{tree}}")])? } }),
            ),
            ("POST", ["git", "trees"]) => {
                let body = call.json();
                let entries = body["tree"].as_array().unwrap();
                assert!(entries.iter().all(|it| it["mode"] == "100644" && it["type"] == "blob"));
                made(self.tree(&text(&body["base_tree"]), entries))
            }
            ("POST", ["git", "commits"]) => {
                let body = call.json();
                let [tree, parent, message] =
                    [&body["tree"], &body["parents"][0], &body["message"]].map(text);
                made(self.line(&["commit-tree", &tree, "-p", &parent, "-m", &message])?)
            }
            ("POST", ["git", "refs"]) => {
                let [name, sha] = [&call.json()["ref"], &call.json()["sha"]].map(text);
                assert!(name.starts_with("refs/heads/"));
                self.git(&["update-ref", &name, &sha, ""]).map_or(exists, |_| made(sha))
            }
            ("POST", ["pulls"]) => {
                let branch = text(&call.json()["head"]);
                if self.pulls.iter().any(|pull| pull.branch == branch && pull.is_open) {
                    return Some(exists);
                }
                Answer::new(201, self.open(branch, &text(&call.json()["base"]))?)
            }
            ("GET", ["pulls"]) => {
                let head = call.query.get("head").map(|head| head.strip_prefix("team:").unwrap());
                let is_listed = |pull: &Pull| {
                    head.is_none_or(|head| pull.branch == head)
                        && (pull.is_open || call.parameter("state") == "all")
                };
                let numbers = (1..).zip(&self.pulls).filter(|(_, pull)| is_listed(pull));
                Answer::ok(Value::from_iter(numbers.filter_map(|(number, _)| self.pull(number))))
            }
            ("GET", ["pulls", number]) => Answer::ok(self.pull(number.parse().ok()?)?),
            ("PATCH", ["pulls", number]) => {
                assert_eq!(call.json(), json!({ "state": "closed" }));
                let number: usize = number.parse().ok()?;
                self.pulls.get_mut(number - 1)?.is_open = false;
                Answer::ok(self.pull(number)?)
            }
            ("GET", ["pulls", number, "files"]) => {
                let pull = self.pulls.get(number.parse::<usize>().ok()? - 1)?;
                let names = self.git(&["diff", "--name-only", &pull.fork, &pull.branch])?;
                one_a_page(call, names.lines().map(|name| json!({ "filename": name })).collect())
            }
            ("GET", ["issues", _, "comments"]) => {
                one_a_page(call, (0..self.comments.len()).map(|id| self.comment(id)).collect())
            }
            ("POST", ["issues", _, "comments"]) => {
                self.comments.push((caller(call)?, text(&call.json()["body"])));
                Answer::new(201, self.comment(self.comments.len() - 1))
            }
            ("PATCH", ["issues", "comments", id]) => {
                let id: usize = id.parse().ok()?;
                self.comments.get_mut(id)?.1 = text(&call.json()["body"]);
                Answer::ok(self.comment(id))
            }
            _ => return None,
        })
    }

    fn open(&mut self, branch: String, base: &str) -> Option<Value> {
        let fork = self.line(&["merge-base", base, &branch])?;
        self.git(&["update-ref", &format!("refs/pull/{}/head", self.pulls.len() + 1), &branch])?;
        self.pulls.push(Pull { branch, fork, is_open: true, merge: None });
        self.pull(self.pulls.len())
    }

    fn comment(&self, id: usize) -> Value {
        let (author, body) = &self.comments[id];
        json!({ "id": id, "user": account(author), "body": body, "html_url": format!("https://github.invalid/comment/{id}") })
    }

    fn pull(&self, number: usize) -> Option<Value> {
        let pull = self.pulls.get(number - 1)?;
        let side = |branch: &str| json!({ "ref": branch, "sha": self.line(&["rev-parse", branch]), "repo": { "id": 1 } });
        Some(json!({
            "number": number,
            "title": pull.branch,
            "user": account(ENGINEER),
            "head": side(&pull.branch),
            "base": side("main"),
            "html_url": format!("https://github.invalid/team/analytics/pull/{number}"),
            "state": if pull.is_open { "open" } else { "closed" },
            "merged_at": pull.merge.as_ref().map(|_| "2026-01-01T00:00:00Z"),
            "merge_commit_sha": pull.merge.clone().or(self.line(&["rev-parse", &pull.branch])),
        }))
    }

    fn tree(&self, base: &str, entries: &[Value]) -> String {
        self.git(&["read-tree", base]).unwrap();
        for entry in entries {
            let record = match entry["content"].as_str() {
                Some(content) => format!(
                    "100644 {}",
                    self.feed(&["hash-object", "-w", "--stdin"], content).unwrap().trim()
                ),
                None => format!("0 {}", "0".repeat(40)),
            };
            let record = format!("{record}\t{}\n", entry["path"].as_str().unwrap());
            self.feed(&["update-index", "--index-info"], &record).unwrap();
        }
        self.line(&["write-tree"]).unwrap()
    }

    fn line(&self, args: &[&str]) -> Option<String> {
        self.git(args).map(|output| output.trim().to_owned())
    }

    fn git(&self, args: &[&str]) -> Option<String> {
        self.feed(args, "")
    }

    fn feed(&self, args: &[&str], input: &str) -> Option<String> {
        let mut git = Command::new("git");
        git.current_dir(&self.path).args([
            "-c",
            "user.name=GitHub",
            "-c",
            "user.email=mock@github.invalid",
        ]);
        git.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut git = git.spawn().unwrap();
        git.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = git.wait_with_output().unwrap();
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
    }
}

fn caller(call: &Call) -> Option<&'static str> {
    match call.header("authorization").strip_prefix("Bearer ")? {
        GitHub::TOKEN => Some(USER),
        GitHub::APP_TOKEN => Some(APP),
        _ => None,
    }
}

fn account(login: &str) -> Value {
    json!({ "login": login, "type": if login == APP { "Bot" } else { "User" } })
}

/// Whatever size is asked for.
fn one_a_page(call: &Call, all: Vec<Value>) -> Answer {
    let page = call.parameter("page").parse().unwrap_or(1);
    let next =
        format!("<http://{}{}?page={}>; rel=\"next\"", call.header("host"), call.path, page + 1);
    let answer = Answer::ok(Value::from_iter(all.get(page - 1).cloned()));
    if page < all.len() { answer.with("link", next) } else { answer }
}
