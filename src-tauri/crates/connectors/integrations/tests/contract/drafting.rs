use countersign_base::Job;
use countersign_integrations::drafting::Drafter;
use countersign_testkit::{Answer, Fault, LanguageModel};
use serde_json::json;

use crate::{settings, stands_up};

#[tokio::test]
async fn a_draft_counts_only_when_it_is_whole() {
    let draft = json!({ "title": "t", "explanation": "e", "files": [{ "path": "a.sql", "content": "select 1" }] });
    let mock = LanguageModel::start(draft.clone());
    let call = json!({ "tool_calls": [{ "function": { "arguments": draft.to_string() } }] });
    for (kind, url, cut) in [
        (
            "anthropic",
            mock.url.clone(),
            json!({ "content": [{ "type": "tool_use", "input": draft }], "stop_reason": "max_tokens" }),
        ),
        (
            "openai",
            format!("{}/openai", mock.url),
            json!({ "choices": [{ "message": call, "finish_reason": "length" }] }),
        ),
    ] {
        let open = |key, model| {
            Drafter::new(&settings(kind, key, &[("url", &url), ("model", model)]), &Job::silent())
                .unwrap()
        };
        stands_up(&mock, LanguageModel::KEY, |key| async move {
            open(key, "a-model").draft("Fix.", "It broke.").await
        })
        .await;
        let drafter = open(LanguageModel::KEY, "a-model");
        assert_eq!(drafter.draft("Fix.", "It broke.").await.unwrap().files[0].content, "select 1");
        assert!(drafter.test().await.unwrap().is_healthy);
        assert!(!open(LanguageModel::KEY, "another").test().await.unwrap().is_healthy);
        for (reply, flaw) in [(cut, "was cut off"), (json!({}), "gave no draft")] {
            mock.fail("POST", 1, Fault::Answer(Answer::ok(reply)));
            assert!(drafter.draft("Fix.", "It broke.").await.unwrap_err().message.contains(flaw));
        }
    }
}
