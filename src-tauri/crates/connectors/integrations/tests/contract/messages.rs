use countersign_base::{Code, Job, Result};
use countersign_connection::Settings;
use countersign_integrations::messages::{Contact, Message, Unreached, connect};
use countersign_testkit::{Answer, Fault, MailServer, Mock};
use serde_json::{Value, json};

use crate::{SECRET, settings};

const HOSTILE: &str = "<!channel> *x* [y](http://z)\r\nBcc: a@example.invalid &";
const LINK: &str = "countersign://proposal/fix-1?ledger=ab";

async fn send(settings: &Settings) -> Result<Unreached> {
    deliver(settings, &alert()).await
}

async fn deliver(settings: &Settings, message: &Message) -> Result<Unreached> {
    connect(settings, &Job::silent()).await?.send(message).await
}

fn alert() -> Message {
    Message {
        id: "1-ab".into(),
        title: format!("Broken: {HOSTILE}"),
        facts: vec![
            ("What broke", HOSTILE.into()),
            ("It reaches", "é".repeat(9000)),
            ("Nothing", " ".into()),
        ],
        link: Some(LINK.into()),
        ..Message::default()
    }
}

/// For people who are each known by their name at example.invalid, and by it in capitals in Slack.
fn personal(names: &[&str]) -> Message {
    let contact = |name: &&str| Contact {
        name: (*name).to_owned(),
        email: Some(format!("{name}@example.invalid")),
        slack: Some(format!("U{}", name.to_uppercase())),
    };
    Message { people: names.iter().map(contact).collect(), is_personal: true, ..alert() }
}

/// A message is a write, so only a rate limit is tried again at once. The outbox does the rest.
async fn fails_clearly(mock: &Mock, settings: &Settings) {
    mock.fail("", 2, Fault::Answer(Answer::new(429, "").with("retry-after", 0)));
    send(settings).await.unwrap();
    let echo = format!("{}/hooks/{SECRET}?sig={SECRET}", mock.url);
    let faults = [
        (Fault::Answer(Answer::new(403, "action_prohibited")), Code::LoginRefused),
        (Fault::Answer(Answer::new(429, "").with("retry-after", 999)), Code::RateLimited),
        (Fault::Answer(Answer::new(500, echo)), Code::ServiceFailed),
        (Fault::Drop, Code::Unreachable),
    ];
    for (fault, code) in faults {
        mock.fail("", 1, fault);
        let error = send(settings).await.unwrap_err();
        assert!(error.code == code && !format!("{error:?}").contains(SECRET), "{error:?}");
    }
    assert_eq!(mock.calls("").len(), 1);
}

fn assert_fit_for_slack(body: &Value) {
    assert!(body["text"].as_str().unwrap().starts_with("Broken: &lt;!channel&gt;"));
    let blocks = body["blocks"].as_array().unwrap();
    for (block, limit) in blocks.iter().zip([150, 3000, 3000, 3000]) {
        let text = block["text"]["text"].as_str().unwrap();
        assert!(
            block["text"]["type"] == "plain_text"
                || text == format!("<{LINK}|Open it in Countersign>")
        );
        assert!((1..=limit).contains(&text.chars().count()));
    }
    assert_eq!(blocks.len(), 4);
}

#[tokio::test]
async fn slack_by_webhook() {
    let mock = Mock::start(|call| {
        assert_fit_for_slack(&call.json());
        Answer::ok("ok")
    });
    fails_clearly(
        &mock,
        &settings("slack", &format!("{}/hooks/{SECRET}?sig={SECRET}", mock.url), &[]),
    )
    .await;
}

#[tokio::test]
async fn slack_by_bot_which_fails_with_a_200() {
    let mock = Mock::start(|call| {
        assert_eq!(
            (call.path.as_str(), &call.json()["channel"]),
            ("/chat.postMessage", &json!("#data"))
        );
        assert_fit_for_slack(&call.json());
        let is_known = call.header("authorization") == format!("Bearer {SECRET}");
        Answer::ok(json!({ "ok": is_known, "error": (!is_known).then_some("invalid_auth") }))
    });
    let with = |token| settings("slack", token, &[("url", &mock.url), ("channel", "#data")]);
    fails_clearly(&mock, &with(SECRET)).await;
    assert_eq!(send(&with("wrong")).await.unwrap_err().code, Code::LoginRefused);
    mock.fail("", 1, Fault::Answer(Answer::ok("")));
    assert_eq!(send(&with(SECRET)).await.unwrap_err().code, Code::ServiceFailed);
}

#[tokio::test]
async fn teams() {
    let mock = Mock::start(|call| {
        assert_eq!((call.header("authorization"), call.parameter("sig")), ("", SECRET));
        let attachment = &call.json()["attachments"][0];
        assert!(
            attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
                && call.body.len() < 28_000
        );
        let card = &attachment["content"];
        assert!(
            card["body"].as_array().unwrap().iter().all(|block| block["type"] == "RichTextBlock")
        );
        assert!(card["body"].to_string().contains(LINK));
        Answer::new(202, "")
    });
    fails_clearly(
        &mock,
        &settings("teams", &format!("{}/hooks/{SECRET}?sig={SECRET}", mock.url), &[]),
    )
    .await;
}

#[tokio::test]
async fn email_on_a_real_server() {
    let server = MailServer::start();
    let with = |url: &str, password, to| {
        let (from, authority) =
            ("Countersign <c@example.invalid>", server.certificate.to_str().unwrap());
        settings(
            "email",
            password,
            &[("url", url), ("user", "c"), ("from", from), ("to", to), ("ca_file", authority)],
        )
    };
    let (right, to) = (MailServer::PASSWORD, "a@example.invalid; b@example.invalid");
    let hangs_up = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let dropping = format!("smtp://{}", hangs_up.local_addr().unwrap());
    std::thread::spawn(move || drop(hangs_up.accept()));
    let refusals = [
        (with(&server.url, "wrong", to), Code::LoginRefused),
        (with(&server.url, right, "busy@example.invalid"), Code::ServiceFailed),
        (with(&server.url, right, "nobody"), Code::BadConfig),
        (with(&dropping, right, to), Code::Unreachable),
    ];
    for (settings, code) in refusals {
        assert_eq!(send(&settings).await.unwrap_err().code, code);
    }
    let settings = with(&server.url, right, to);
    deliver(&settings, &Message { is_personal: false, ..personal(&["lead"]) }).await.unwrap();
    let one_is_dead = with(&server.url, right, "gone@example.invalid, b@example.invalid");
    assert_eq!(send(&one_is_dead).await.unwrap(), ["gone@example.invalid"]);
    let unreached = deliver(&settings, &personal(&["gone", "signer"])).await.unwrap();
    assert_eq!(unreached, ["gone@example.invalid"]);

    let [mail, to_the_rest, in_person] = &server.mails()[..] else {
        panic!("{:?}", server.mails())
    };
    assert_eq!(
        mail["to"],
        json!(["a@example.invalid", "b@example.invalid", "lead@example.invalid"])
    );
    assert_eq!(to_the_rest["to"], json!(["b@example.invalid"]));
    assert_eq!(in_person["to"], json!(["signer@example.invalid"]));
    assert!(
        mail["type"] == "text/plain" && mail["body"].as_str().unwrap().contains(LINK),
        "{mail}"
    );
}

#[tokio::test]
async fn a_slack_bot_writes_to_each_person_and_names_those_it_cannot_reach() {
    let mock = Mock::start(|call| {
        let is_gone = call.json()["channel"] == "UGONE";
        Answer::ok(json!({ "ok": !is_gone, "error": is_gone.then_some("channel_not_found") }))
    });
    let bot = settings("slack", SECRET, &[("url", &mock.url), ("channel", "#data")]);
    assert_eq!(deliver(&bot, &personal(&["gone", "signer"])).await.unwrap(), ["UGONE"]);
    let channels = Vec::from_iter(mock.calls("").iter().map(|it| it.json()["channel"].clone()));
    assert_eq!(channels, ["UGONE", "USIGNER"]);
}

#[tokio::test]
async fn a_webhook_mentions_the_person_and_is_silent_when_it_knows_nobody() {
    for (kind, mention) in [("slack", "<@USIGNER>"), ("teams", "<at>signer@example.invalid</at>")] {
        let mock = Mock::start(|_| Answer::ok("ok"));
        let hook = settings(kind, &format!("{}/hooks/{SECRET}", mock.url), &[]);
        deliver(&hook, &personal(&[])).await.unwrap();
        deliver(&hook, &personal(&["signer"])).await.unwrap();
        let [call] = &mock.calls("")[..] else { panic!("{kind} posted twice") };
        assert!(call.json().to_string().contains(mention), "{kind}");
    }
}

#[tokio::test]
async fn a_web_page_is_no_webhook() {
    let mock = Mock::start(|_| Answer::ok("\n<!doctype html><title>Sign in</title>"));
    for kind in ["slack", "teams"] {
        let error = send(&settings(kind, &format!("{}/hooks/x", mock.url), &[])).await.unwrap_err();
        assert!(error.message.contains("a web page"), "{error:?}");
    }
}

#[test]
fn an_address_cannot_carry_markup() {
    let with = |email: &str, slack: &str| {
        let contact =
            Contact { name: "Lead".into(), email: Some(email.into()), slack: Some(slack.into()) };
        contact.validate().is_ok()
    };
    assert!(with("lead@example.invalid", "U024BE7LH"));
    assert!(!with("lead@example.invalid", "U1><!channel"));
    assert!(!with("\"</at>\"@example.invalid", "U024BE7LH"));
}
