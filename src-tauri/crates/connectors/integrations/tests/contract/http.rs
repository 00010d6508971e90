use std::{
    net::TcpListener,
    process::{Command, Stdio},
};

use countersign_base::{Code, Job};
use countersign_connection::{
    Settings,
    http::{Http, Login, MAX_REPLY_BYTES, Request},
};
use countersign_testkit::{
    Answer, Fault, Mock, free_port, self_signed, wait_until, with_environment,
};
use serde_json::{Value, json};

use crate::{SECRET, settings};

fn at(url: &str, more: &[(&str, &str)]) -> Settings {
    settings("kafka_connect", SECRET, &[&[("url", url)], more].concat())
}

fn client(settings: &Settings, job: &Job) -> Http {
    Http::new(
        settings,
        settings.url("url").unwrap(),
        Login::basic_or_bearer(settings).unwrap(),
        job,
    )
    .unwrap()
}

#[tokio::test]
async fn a_credential_follows_no_redirect_or_link_to_another_origin() {
    let other = Mock::start(|_| Answer::ok("[]"));
    let away = other.url.clone();
    let ours = Mock::start(move |call| match call.path.as_str() {
        "/moved" => Answer::new(302, "").with("location", "/here"),
        "/away" => Answer::new(307, "").with("location", &away),
        "/circle" => Answer::new(302, "").with("location", "/circle"),
        _ => Answer::ok("[]").with("link", format!("<{away}/2>; rel=\"next\"")),
    });
    let http = client(&at(&ours.url, &[]), &Job::silent());
    assert_eq!(http.json::<Value>(Request::get(["moved"])).await.unwrap(), json!([]));
    for request in
        [Request::get(["away"]), Request::get(["circle"]), Request::post(["moved"], &json!({}))]
    {
        assert_eq!(http.json::<Value>(request).await.unwrap_err().code, Code::Unreachable);
    }
    let paged = http.pages(Request::get(["list"]), |reply| Ok(reply.next_page())).await;
    assert_eq!((paged.unwrap_err().code, other.calls("").len()), (Code::Unreachable, 0));
}

#[tokio::test]
async fn a_write_is_sent_again_only_when_it_cannot_have_arrived() {
    let mock = Mock::start(|_| Answer::ok("{}"));
    let (http, write) =
        (client(&at(&mock.url, &[]), &Job::silent()), Request::post(["a/b?"], &json!({})));
    mock.fail(
        "",
        2,
        Fault::Answer(Answer::new(429, "").with("retry-after", "Thu, 01 Jan 2026 00:00:00 GMT")),
    );
    http.send(write.clone()).await.unwrap();
    mock.fail("", 1, Fault::LostReply);
    assert!(http.send(write.clone()).await.err().unwrap().may_have_arrived);
    assert_eq!(mock.calls("POST /a%2Fb%3F").len(), 2);

    let nobody = client(&at(&format!("http://127.0.0.1:{}", free_port()), &[]), &Job::silent());
    assert!(!nobody.send(write).await.err().unwrap().may_have_arrived);
}

#[tokio::test]
async fn a_refused_token_is_renewed_once() {
    let mut issued = 0;
    let mock = Mock::start(move |call| match call.path.as_str() {
        "/login" => {
            issued += 1;
            Answer::ok(json!({ "token": format!("token-{issued}") }))
        }
        "/open" if call.header("authorization") == "Bearer token-2" => Answer::ok("{}"),
        _ => Answer::new(401, call.header("authorization")),
    });
    let (settings, job) = (at(&mock.url, &[]), Job::silent());
    let connect = |login| Http::new(&settings, settings.url("url").unwrap(), login, &job).unwrap();
    let http = connect(Login::session(
        connect(Login::None),
        Request::post(["login"], &json!({})),
        "/token",
    ));
    for _ in 0..2 {
        http.json::<Value>(Request::get(["open"])).await.unwrap();
    }
    let refusal = http.json::<Value>(Request::get(["shut"])).await.unwrap_err();
    assert!(
        refusal.code == Code::LoginRefused && !refusal.message.contains("token-"),
        "{refusal:?}"
    );
    assert_eq!(mock.calls("/login").len(), 3);
}

#[tokio::test]
async fn silence_ends_at_the_timeout_or_when_cancelled_and_a_flood_at_the_cap() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, job) = (format!("http://{}", silent.local_addr().unwrap()), Job::silent());
    let ask =
        |http: Http| async move { http.json::<Value>(Request::get([])).await.unwrap_err().code };
    assert_eq!(ask(client(&at(&url, &[("timeout_seconds", "1")]), &job)).await, Code::TimedOut);
    let flood = Mock::start(|_| Answer::ok(" ".repeat(MAX_REPLY_BYTES as usize + 1)));
    assert_eq!(ask(client(&at(&flood.url, &[]), &job)).await, Code::TooLarge);
    let patient = client(&at(&url, &[("timeout_seconds", "9999")]), &job);
    assert_eq!(tokio::join!(ask(patient), async { job.cancel() }).0, Code::Cancelled);
}

#[tokio::test]
async fn a_private_ca_is_trusted_only_when_it_is_named() {
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    let (_, certificate) = self_signed(folder.path());
    let mut server = Command::new("openssl");
    server.args("s_server -www -cert server.crt -key server.key -accept".split(' '));
    server
        .arg(format!("127.0.0.1:{port}"))
        .current_dir(&folder)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut server = server.spawn().unwrap();
    wait_until("openssl listens", || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
    let mut answered = Vec::new();
    for authority in ["", certificate.to_str().unwrap()] {
        let http = client(
            &at(&format!("https://127.0.0.1:{port}"), &[("ca_file", authority)]),
            &Job::silent(),
        );
        answered.push(
            http.send(Request::get([])).await.map(|reply| reply.status).map_err(|it| it.error),
        );
    }
    server.kill().and(server.wait()).unwrap();
    assert!(
        answered[0].as_ref().is_err_and(|it| it.message.contains("certificate")),
        "{answered:?}"
    );
    assert_eq!(answered[1], Ok(200));
}

#[test]
fn the_environments_proxy_is_used() {
    let proxy = || {
        let proxy = Mock::start(|call| Answer::ok(json!(call.header("host"))));
        let variables = [
            ("HTTP_PROXY", &*proxy.url),
            ("http_proxy", &proxy.url),
            ("NO_PROXY", ""),
            ("no_proxy", ""),
        ];
        (variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into(), proxy)
    };
    with_environment(proxy, || {
        let http = client(&at("http://service.invalid", &[]), &Job::silent());
        let runtime = tokio::runtime::Runtime::new().unwrap();
        assert_eq!(
            runtime.block_on(http.json::<String>(Request::get([]))).unwrap(),
            "service.invalid"
        );
    });
}
