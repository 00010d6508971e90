//! Two dbt projects, of which one reads the other's table as a source.

use std::fs;

use crate::{
    cli::{items, succeed, text},
    shop::{APPENDING, STAGING, Shop},
};

#[test]
fn a_fault_is_fixed_in_the_project_that_has_it_and_the_other_is_rerun() {
    let shop = Shop::unbuilt(&[STAGING, APPENDING], Shop::UP_TO_NOW);
    let (cli, marts) = (&shop.cli, shop.cli.workspace.join("marts"));
    for (path, content) in [
        ("dbt_project.yml", "name: marts\nprofile: shop\n"),
        ("profiles.yml", &shop.warehouse.dbt_profile("shop")),
        (".gitignore", "target/\nlogs/\n.user.yml\n"),
        (
            "models/sources.yml",
            "version: 2\nsources:\n  - {name: core, schema: analytics, tables: [{name: fct}]}\n",
        ),
        (
            "models/board.yml",
            "version: 2\nexposures:\n  - {name: board, type: dashboard, owner: {name: BI}, depends_on: [\"ref('sales')\"]}\n",
        ),
        (
            "models/sales.sql",
            "{{ config(materialized='table') }}\nselect payment_id, paid_at, amount from {{ source('core', 'fct') }}\n",
        ),
    ] {
        shop.write(&format!("../marts/{path}"), content);
    }
    for line in
        ["init -q", "add --all", "-c user.name=E -c user.email=e@example.invalid commit -qm Start"]
    {
        succeed(cli.command("git").current_dir(&marts).args(line.split(' ')));
    }
    let config = cli.workspace.join("countersign.toml");
    let settings = fs::read_to_string(&config)
        .unwrap()
        .replace("project = 'dbt'", "project = 'marts'\n\n[projects.core]\nproject = 'dbt'");
    fs::write(config, settings.replace("asset = 'fct'", "asset = 'sales'")).unwrap();
    let build = || {
        shop.dbt(&["build"]);
        succeed(shop.dbt_command(&["build"]).current_dir(&marts));
    };
    build();
    let reached = cli.prints(&["blast-radius", "raw.payments", "--column", "amount"]);
    assert!(reached.contains("sales"), "{reached}");

    shop.write(APPENDING.0, &APPENDING.1.replace("amount, ", ""));
    let review = cli.json(&["review", "--base", "HEAD"]);
    assert!(
        review["verdict"] == "breaking" && review["broken"].to_string().contains("sales"),
        "{review:#}"
    );
    assert_eq!(cli.json(&["review", "--project", "marts", "--base", "HEAD"])["verdict"], "safe");
    fs::remove_file(shop.project.join(APPENDING.0)).unwrap();
    let review = cli.answer(&["review", "--project", "core", "--base", "HEAD"]).1;
    assert!(review["broken"].to_string().contains("sales"), "{review:#}");
    shop.git(&["checkout", "-q", "."]);

    let key = cli.found("Owner");
    cli.json(&["check"]);
    shop.warehouse.sql(Shop::RECENT_HOURS_AGAIN);
    build();
    let fix = shop.signed_fix(&key);
    assert_eq!(fix["project"], "core", "{fix:#}");
    let reached = items(&fix["blast_radius"]["assets"]).iter().find(|it| it["name"] == "sales");
    assert_eq!(reached.unwrap()["kind"], "model");
    assert!(items(&fix["handoff"]).is_empty(), "board waits for its own project's rerun");
    cli.json(&["merge", text(&fix["id"])]);
    cli.json(&["conduct"]);
    assert_eq!(shop.duplicates(), 0, "{}", cli.prints(&["review", text(&fix["id"])]));

    assert_ne!(cli.json(&["check"])["incidents"], serde_json::json!([]), "sales is still wrong");
    let rerun = cli.proposal("fix-2");
    assert!(
        rerun["project"].is_null() && rerun["rerun"].to_string().contains("sales"),
        "{rerun:#}"
    );
    cli.approve(&rerun, &key);
    cli.json(&["conduct"]);
    assert_eq!(
        shop.count("select payment_id from analytics.sales group by 1 having count(*) > 1"),
        0
    );
    assert_eq!(cli.json(&["confirm", "fix-2"])["status"], "done");

    // A signed shift is no news in the other project, whenever that is built.
    let (base, model) = (shop.git(&["branch", "--show-current"]), shop.project.join(APPENDING.0));
    let halved = fs::read_to_string(model).unwrap().replacen(
        "amount,",
        "(amount / 2)::numeric(10, 2) as amount,",
        1,
    );
    cli.json(&["check"]);
    shop.git(&["switch", "-qc", "net"]);
    shop.commit(&[(APPENDING.0, &halved)], "2026-01-03T00:00:00Z");
    shop.git(&["switch", "-q", base.trim()]);
    let planned = cli.json(&[
        "review",
        "--project",
        "core",
        "--base",
        base.trim(),
        "--head",
        "net",
        "--propose",
        "Net",
    ]);
    assert!(planned["cautions"].to_string().contains("sales"), "{planned:#}");
    cli.approve(&planned, &key);
    shop.git(&["merge", "-q", "net"]);
    shop.dbt(&["build", "--full-refresh"]);
    cli.json(&["conduct"]);
    cli.json(&["check"]);
    build();
    assert_eq!(cli.json(&["confirm", text(&planned["id"])])["status"], "done");
    assert_eq!(cli.json(&["check"])["incidents"], serde_json::json!([]));
}
