//! Other people's pull requests, and the one comment that reviews each.

use countersign_base::Result;
use countersign_connection::http::Request;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use super::{GitHub, versioned};

/// It shows nowhere, and tells the review from its author's other comments.
const MARK: &str = "<!-- countersign review -->";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct OpenPull {
    pub number: u32,
    pub title: String,
    pub branch: String,
    pub base: String,
    pub author: String,
    /// Its author need not be one of the team.
    pub is_from_fork: bool,
    #[serde(skip)]
    pub head_commit: String,
    #[serde(skip)]
    pub base_commit: String,
}

#[derive(Deserialize)]
struct Pull {
    number: u32,
    title: String,
    #[serde(default)]
    user: Value,
    head: Side,
    base: Side,
}

#[derive(Deserialize)]
struct Side {
    #[serde(rename = "ref")]
    branch: String,
    sha: String,
    /// Null for a fork that has been deleted.
    #[serde(default)]
    repo: Value,
}

#[derive(Deserialize)]
struct Comment {
    id: u64,
    html_url: String,
    body: Option<String>,
    /// Null for an account that has been deleted.
    user: Option<Account>,
}

#[derive(Deserialize)]
struct Account {
    login: String,
    #[serde(rename = "type")]
    kind: String,
}

impl Comment {
    /// Anyone can type the mark, and could edit a review that was written into their comment.
    fn is_review_by(&self, login: Option<&str>) -> bool {
        let is_ours = |user: &Account| login.map_or(user.kind == "Bot", |it| it == user.login);
        self.user.as_ref().is_some_and(is_ours)
            && self.body.as_ref().is_some_and(|body| body.starts_with(MARK))
    }
}

impl From<Pull> for OpenPull {
    fn from(Pull { number, title, user, head, base }: Pull) -> Self {
        Self {
            number,
            title,
            author: user["login"].as_str().unwrap_or_default().to_owned(),
            is_from_fork: head.repo["id"].is_null() || head.repo["id"] != base.repo["id"],
            branch: head.branch,
            base: base.branch,
            head_commit: head.sha,
            base_commit: base.sha,
        }
    }
}

impl GitHub {
    /// The hundred that were changed last.
    pub async fn open_pulls(&self) -> Result<Vec<OpenPull>> {
        let request = self.get("pulls").query("sort", "updated").query("direction", "desc");
        let pulls: Vec<Pull> = self.http.json(request.query("per_page", 100)).await?;
        Ok(pulls.into_iter().map(Into::into).collect())
    }

    pub async fn open_pull(&self, number: u32) -> Result<OpenPull> {
        self.http.json::<Pull>(self.get(&format!("pulls/{number}"))).await.map(Into::into)
    }

    /// Writes the comment, or rewrites the one that is there. Gives its page.
    pub async fn keep_comment(&self, number: u32, markdown: &str) -> Result<String> {
        let body = format!("{MARK}\n{markdown}");
        let content = json!({ "body": body });
        let login = self.login().await?;
        let request = match self.our_comment(number, login.as_deref()).await? {
            Some(old) if old.body.as_ref() == Some(&body) => return Ok(old.html_url),
            Some(old) => self.post(&format!("issues/comments/{}", old.id), &content).patching(),
            None => self.post(&format!("issues/{number}/comments"), &content),
        };
        match self.http.json::<Comment>(request).await {
            Ok(comment) => Ok(comment.html_url),
            // The reply may have been lost.
            Err(error) => {
                let written = self
                    .our_comment(number, login.as_deref())
                    .await?
                    .filter(|it| it.body == Some(body));
                written.map(|comment| comment.html_url).ok_or(error)
            }
        }
    }

    /// `None` for an app's token, such as that of GitHub Actions, which may not ask whose it is.
    async fn login(&self) -> Result<Option<String>> {
        let reply = self.http.send(versioned(Request::get(["user"]))).await?;
        (reply.status != 403).then(|| Ok(reply.json::<Account>()?.login)).transpose()
    }

    async fn our_comment(&self, number: u32, login: Option<&str>) -> Result<Option<Comment>> {
        let first = self.get(&format!("issues/{number}/comments")).query("per_page", 100);
        let is_ours = |it: &Comment| it.is_review_by(login);
        let mut found = None;
        self.http
            .pages(first, |reply| {
                found = reply.json::<Vec<Comment>>()?.into_iter().find(is_ours);
                Ok(reply.next_page().filter(|_| found.is_none()).map(versioned))
            })
            .await?;
        Ok(found)
    }
}
