//! Who hears of an incident, through Slack webhooks that a mock stands in for.

use countersign_testkit::{Answer, Fault, Mock, Postgres};
use serde_json::{Value, json};

use crate::machine::{Machine, UNIQUE, warehouse};

struct Channel(Mock);

impl Channel {
    async fn connect(machine: &Machine, name: &str, settings: Value) -> Self {
        let channel = Self(Mock::start(|_| Answer::ok("ok")));
        let secret = format!("{}/hooks/{name}", channel.0.url);
        let connection =
            json!({ "name": name, "kind": "slack", "settings": settings, "secret": secret });
        machine.ask("save_connection", connection).await;
        channel
    }

    /// The messages that hold these words.
    fn heard(&self, words: &str) -> Vec<String> {
        let all = self.0.calls("").into_iter().map(|call| call.json().to_string());
        all.filter(|it| it.contains(words)).collect()
    }
}

/// `orders` feeds a dashboard of the BI team, and `refunds` is in the domain `finance`.
async fn office(warehouse: &Postgres) -> Machine {
    let machine =
        Machine::watching(warehouse, &format!("{UNIQUE}{}", UNIQUE.replace("orders", "refunds")))
            .await;
    machine.add_table(warehouse, "refunds", &["finance"]).await;
    machine.add_dashboard("sales", &["orders"]).await;
    let mut finance = machine.read("team").await["domains"][0]["domain"].take();
    (finance["name"], finance["selectors"]) =
        (json!("finance"), json!([{ "by": "tag", "pattern": "finance" }]));
    let change = json!({ "kind": "set_domain", "domain": finance, "replaces": null });
    machine.ask("govern", json!({ "change": change, "key_file": machine.key })).await;
    machine
}

async fn break_table(machine: &Machine, warehouse: &Postgres, table: &str) {
    warehouse.sql(format!("insert into {table} table {table}"));
    machine.sweep().await;
}

#[tokio::test]
async fn each_channel_hears_of_its_own_domain_or_owner_and_the_slight_wait_for_the_digest() {
    let warehouse = warehouse();
    let machine = office(&warehouse).await;
    let finance = Channel::connect(&machine, "finance", json!({ "domains": "Finance" })).await;
    let bi = Channel::connect(&machine, "bi", json!({ "owners": "bi team" })).await;
    let pager = Channel::connect(
        &machine,
        "pager",
        json!({ "domains": "finance", "min_severity": "critical" }),
    )
    .await;
    break_table(&machine, &warehouse, "orders").await;
    break_table(&machine, &warehouse, "refunds").await;
    let alarms = |channel: &Channel| {
        ["inc-1", "inc-2"].map(|id| channel.heard(&format!("incident/{id}")).len())
    };
    assert_eq!([&finance, &bi, &pager].map(alarms), [[0, 1], [1, 0], [0, 0]]);
    assert!(bi.heard("inc-1")[0].contains("It reaches: sales"), "{:?}", bi.heard(""));

    machine.clock.advance(24);
    machine.sweep().await;
    let [digest] = &pager.heard("digest")[..] else { panic!("{:?}", pager.heard("")) };
    assert!(digest.contains("inc-2") && !digest.contains("inc-1"), "{digest}");
}

#[tokio::test]
async fn an_alarm_that_nobody_acknowledges_is_recalled_once_and_an_assignee_is_told_in_person() {
    let warehouse = warehouse();
    let machine = office(&warehouse).await;
    let team = Channel::connect(&machine, "team", json!({})).await;
    let owner = machine.read("team").await["me"]["person"]["name"].take();
    machine.ask("save_contact", json!({ "contact": { "name": owner, "slack": "ULEAD" } })).await;
    break_table(&machine, &warehouse, "orders").await;
    break_table(&machine, &warehouse, "refunds").await;
    machine.ask("acknowledge", json!({ "incidents": ["inc-2"] })).await;
    assert_eq!(team.heard("ULEAD").len(), 0);
    for _ in 0..2 {
        machine.clock.advance(2);
        machine.sweep().await;
    }
    let [reminder] = &team.heard("Nobody is on it")[..] else { panic!("{:?}", team.heard("")) };
    assert!(reminder.contains("inc-1") && reminder.contains("<@ULEAD>"), "{reminder}");

    let server = Postgres::start();
    machine.ask("save_contact", json!({ "contact": { "name": "Owner", "slack": "UOWNER" } })).await;
    machine.share_with_an_owner(&server).await;
    machine.ask("assign", json!({ "incidents": ["inc-2"], "to": "Owner" })).await;
    machine.sweep().await;
    assert!(team.heard("assigned to you")[0].contains("<@UOWNER>"));
}

#[tokio::test]
async fn a_failing_channel_is_reported_once_through_the_others_and_loses_nothing() {
    let warehouse = warehouse();
    let machine = office(&warehouse).await;
    let broken = Channel::connect(&machine, "broken", json!({})).await;
    let sound = Channel::connect(&machine, "sound", json!({})).await;
    broken.0.fail("", 1000, Fault::Answer(Answer::new(500, "")));
    break_table(&machine, &warehouse, "orders").await;
    for _ in 0..4 {
        machine.clock.advance(1);
        machine.sweep().await;
    }
    assert_eq!(sound.heard("broken does not take messages").len(), 1, "{:?}", sound.heard(""));

    broken.0.recover();
    machine.clock.advance(1);
    machine.sweep().await;
    assert_eq!((broken.heard("incident/inc-1").len(), broken.heard("does not take").len()), (1, 0));
}
