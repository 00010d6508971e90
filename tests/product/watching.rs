//! The watch when the warehouse or a channel does not answer.

use std::{process::Stdio, sync::mpsc};

use countersign_testkit::{Answer, Mock, wait_until};

use crate::{
    cli::{BINARY, items},
    shop::Shop,
};

#[test]
fn a_blind_round_fails_and_says_so_and_slow_work_holds_up_no_person() {
    let mut shop = Shop::live();
    let chat = Mock::start(|_| Answer::ok("ok"));
    shop.cli.variables.push(("HOOK".to_owned(), chat.url.clone()));
    shop.cli.json(&["connections", "add", "chat", "--kind", "slack", "--password-env", "HOOK"]);
    shop.cli.json(&["autonomy", "lower", "l1"]);
    shop.cli.json(&["check"]);
    shop.warehouse.sql(Shop::RECENT_HOURS_AGAIN);
    shop.cli.json(&["loaded"]);
    shop.warehouse.sql("alter role reader nologin");
    for _ in 0..2 {
        assert_eq!(shop.cli.refusal(&["watch", "--once"]), "unreachable");
    }
    assert_eq!(chat.calls("cannot read the warehouse").len(), 1);
    shop.warehouse.sql("alter role reader login");

    // This channel answers nothing until the test lets it, and it sorts before the other.
    let ((reached, has_reached), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let stuck = Mock::start(move |_| {
        reached.send(()).ok();
        released.recv().ok();
        Answer::ok("ok")
    });
    shop.cli.variables.push(("STUCK".to_owned(), stuck.url.clone()));
    shop.cli.json(&["connections", "add", "a", "--kind", "slack", "--password-env", "STUCK"]);
    let mut round =
        shop.cli.command(BINARY).args(["watch", "--once"]).stdout(Stdio::null()).spawn().unwrap();
    has_reached.recv().unwrap();
    wait_until("the other channel has the incident", || !chat.calls("duplicate").is_empty());
    wait_until("it has the all-clear", || chat.calls("read the warehouse again").len() == 1);
    shop.cli.json(&["close", "inc-1", "--reason", "Known"]);
    assert_eq!((items(&shop.cli.json(&["incidents"])).len(), round.try_wait().unwrap()), (0, None));
    drop(release);
    assert!(round.wait().unwrap().success());
}
