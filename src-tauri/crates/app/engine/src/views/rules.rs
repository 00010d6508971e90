//! A rule shows on its asset's page as soon as it is saved, and not only after the next check.

use countersign_detect::{CheckKind, CheckResult, CheckRule, CheckStatus, mute};
use countersign_graph::AssetId;

/// `results` are from the last check, and `rules` are the asset's rules as they stand now.
pub fn apply_rules(asset: &AssetId, results: &mut Vec<CheckResult>, rules: &[&CheckRule]) {
    for result in results.iter_mut().filter(|result| result.status == CheckStatus::Muted) {
        result.status = CheckStatus::Unknown;
    }
    for rule in rules {
        let (added, what) = match (rule.kind, &rule.name) {
            (CheckKind::Sql, Some(name)) if !rule.only_mutes() => {
                (CheckResult::new(rule.kind, asset, name), name.clone())
            }
            (CheckKind::Unique, _) if !rule.mute => {
                (CheckResult::on_columns(rule.kind, asset, &rule.columns), rule.columns.join(" + "))
            }
            _ => continue,
        };
        if !results.iter().any(|result| result.id.eq_ignore_ascii_case(&added.id)) {
            results.push(added.is(CheckStatus::Unknown, format!("{what} awaits the next check.")));
        }
    }
    mute(results, rules);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn muting_unmuting_and_adding_show_before_the_next_check() {
        let asset = AssetId::from("model.shop.sales");
        let last = |kind, status| CheckResult::new(kind, &asset, "").is(status, "");
        let mut results = vec![
            last(CheckKind::Volume, CheckStatus::Failed),
            last(CheckKind::Freshness, CheckStatus::Muted),
            last(CheckKind::Schema, CheckStatus::Passed),
        ];
        let rules: Vec<CheckRule> = serde_json::from_value(json!([
            { "asset": "sales", "kind": "volume", "mute": true },
            { "asset": "sales", "kind": "sql", "name": "positive", "sql": "select 1" },
        ]))
        .unwrap();

        apply_rules(&asset, &mut results, &Vec::from_iter(&rules));

        assert_eq!(
            Vec::from_iter(results.iter().map(|result| (result.kind, result.status))),
            [
                (CheckKind::Volume, CheckStatus::Muted),
                (CheckKind::Freshness, CheckStatus::Unknown),
                (CheckKind::Schema, CheckStatus::Passed),
                (CheckKind::Sql, CheckStatus::Unknown),
            ]
        );
    }
}
