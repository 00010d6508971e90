//! The review of branches of the demo.

use std::fs;

use countersign_testkit::{Fault, GitHub};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cli::{Cli, items, succeed, text};

const TRIPS: &str = "fleet/fct_trips.sql";
const STORES: &str = "stores/fct_store_sales.sql";

struct Demo(Cli);

impl Demo {
    fn git(&self, line: &str) -> String {
        let identity = "-C dbt -c user.name=Engineer -c user.email=engineer@example.invalid";
        succeed(self.0.command("git").args(format!("{identity} {line}").split(' ')))
    }

    /// Commits the edits to a new branch off main, and goes back to main.
    fn branch(&self, name: &str, edits: &[(&str, &str, &str)]) {
        self.git(&format!("switch -qc {name}"));
        for (path, old, new) in edits {
            let file = self.0.workspace.join("dbt/models").join(path);
            let code = fs::read_to_string(&file).unwrap_or_default();
            assert!(code.contains(old), "{path}");
            fs::write(file, code.replacen(old, new, 1)).unwrap();
        }
        self.git("add --all");
        self.git("commit -qm Change");
        self.git("switch -q main");
    }

    fn review(&self, name: &str, edits: &[(&str, &str, &str)]) -> (i32, Value) {
        self.branch(name, edits);
        self.0.answer(&["review", "--base", "main", "--head", name])
    }
}

fn broken(review: &Value) -> Vec<(&str, bool)> {
    items(&review["broken"])
        .iter()
        .map(|it| (text(&it["name"]), it["is_certain"] == true))
        .collect()
}

fn model<'r>(review: &'r Value, name: &str) -> &'r Value {
    items(&review["models"]).iter().find(|model| model["asset"]["name"] == name).unwrap()
}

fn columns(model: &Value) -> Vec<String> {
    items(&model["columns"])
        .iter()
        .map(|it| format!("{} {}", text(&it["name"]), text(&it["kind"])))
        .collect()
}

#[test]
#[ignore = "a slow second case of what CI covers"]
fn a_review_names_what_breaks_what_is_risky_and_nothing_else() {
    let folder = TempDir::new().unwrap();
    let mut demo = Demo(Cli::new(folder.path()));
    demo.0.json(&["demo", "."]);
    assert_eq!(demo.0.json(&["review", "--base", "main"])["verdict"], "safe");
    assert_eq!(demo.0.refusal(&["review", "--base", "no-such-branch"]), "not_found");

    let drops = [(TRIPS, "    vehicles.depot,\n", ""), (STORES, "    sales.store_id,\n", "")];
    let (code, review) = demo.review("drop", &drops);
    // No visual shows store_id, but the incremental model's next run fails without it.
    let reached = vec![("Fleet today", true), ("Store performance", true)];
    assert_eq!((code, broken(&review)), (1, reached), "{review:#}");
    assert_eq!(columns(model(&review, "fct_store_sales")), ["store_id removed"]);
    assert!(items(&review["owners"]).contains(&json!("Data owner (demo)")));

    let edits = [
        ("orders/stg_orders.sql", "amount_cents / 100.0", "amount_cents / 100.0 * 2"),
        ("orders/fct_orders.sql", "channel,", "channel as medium,"),
        (STORES, "sales.net_sales", "cast(sales.net_sales as text) as net_sales"),
    ];
    let (code, review) = demo.review("reshape", &edits);
    // No sheet shows channel, but the next run of fct_orders fails without it.
    assert_eq!(
        (code, broken(&review)),
        (1, vec![("Daily sales", true), ("Orders", true), ("Store performance", true)]),
        "{review:#}"
    );
    assert_eq!(columns(model(&review, "fct_orders")), ["channel renamed"]);
    assert_eq!(columns(model(&review, "fct_store_sales")), ["net_sales retyped"]);
    assert!(text(&model(&review, "sales_by_channel")["failure"]).contains("channel"));
    assert_eq!(review["broken_metrics"], json!(["net_sales"]));
    let sales = &review["metrics"][0];
    assert!((sales["after"].as_f64().unwrap() / sales["now"].as_f64().unwrap() - 2.0).abs() < 1e-6);

    let edits = [
        ("fleet/dim_vehicles.sql", "'table'", "'incremental'"),
        ("fleet/depots.sql", "", "select distinct depot from {{ ref('dim_vehicles') }}"),
    ];
    let (code, review) = demo.review("append", &edits);
    assert_eq!((code, text(&review["verdict"])), (0, "risky"), "{review:#}");
    let risk = &model(&review, "dim_vehicles")["risks"][0];
    assert!(risk["is_new"] == true && text(&risk["warning"]).contains("duplicates"), "{risk}");
    let added = model(&review, "depots");
    assert_eq!(
        (text(&added["change"]), &added["parents_added"]),
        ("added", &json!(["dim_vehicles"]))
    );
    assert_eq!(model(&review, "fct_trips")["change"], "downstream");

    let (code, review) = demo.review("untested", &[(TRIPS, "    trips.vehicle_id,\n", "")]);
    assert_eq!(
        (code, text(&model(&review, "fct_trips")["failure"])),
        (1, "A dbt test still names vehicle_id.")
    );
    let (code, review) = demo.review("dangling", &[(TRIPS, "dim_vehicles", "no_such_model")]);
    assert!(code == 1 && review["unknown"].to_string().contains("no_such_model"), "{review:#}");

    demo.branch(
        "vars",
        &[(
            "fleet/dim_vehicles.sql",
            "'vehicles') }}",
            "'vehicles') }} limit {{ var('vans', 400) }}",
        )],
    );
    demo.git("switch -q vars");
    let project = folder.path().join("dbt/dbt_project.yml");
    fs::write(&project, fs::read_to_string(&project).unwrap() + "vars: {vans: 10}\n").unwrap();
    let review = demo.0.json(&["review", "--base", "vars"]);
    assert_eq!(
        (items(&review["models"]).len(), &model(&review, "dim_vehicles")["rows_after"]),
        (2, &10.into())
    );
    demo.git("switch -q --discard-changes main");

    let github = GitHub::with_copy_of(&folder.path().join("dbt"));
    demo.0.variables.push(("GITHUB_LOGIN".into(), GitHub::TOKEN.into()));
    let add = ["connections", "add", "code", "--kind", "github", "--url", &github.mock.url];
    demo.0.json(
        &[&add[..], &["repository=team/analytics", "--password-env", "GITHUB_LOGIN"]].concat(),
    );
    demo.git(&format!("remote add origin {}", github.remote()));
    demo.git("push -q origin drop");
    github.open("drop");
    github.mock.fail("POST comments", 1, Fault::LostReply);
    assert_eq!(demo.0.answer(&["review", "--pull", "1", "--comment"]).0, 1);
    assert!(github.comments().last().unwrap().contains("`Fleet today`"));
    assert_eq!(demo.0.answer(&["review", "--base", "main", "--pull", "1", "--comment"]).0, 0);
    let ours: Vec<_> =
        github.comments().into_iter().filter(|it| it.contains("Countersign")).collect();
    assert!(ours.len() == 1 && ours[0].contains("nothing breaks"), "{ours:?}");
    assert_eq!(demo.git("status --porcelain"), "");
}
