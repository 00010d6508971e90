use serde_json::{Value, json};

use crate::{Answer, Call, Mock};

/// Anthropic's API under `/v1`, and OpenAI's under `/openai`, for the one model `a-model`.
pub struct LanguageModel;

impl LanguageModel {
    pub const KEY: &str = "a-model-key";

    /// It answers each question by calling the tool with `draft`.
    pub fn start(draft: Value) -> Mock {
        Mock::start(move |call| match call.route().1[0] {
            "v1" => anthropic(call, &draft),
            _ => openai(call, &draft),
        })
    }
}

fn refusal(status: u16) -> Answer {
    Answer::new(status, json!({ "error": { "message": "Refused" } }))
}

fn anthropic(call: &Call, draft: &Value) -> Answer {
    assert_eq!(call.header("anthropic-version"), "2023-06-01");
    match (call.method.as_str(), call.path.as_str()) {
        _ if call.header("x-api-key") != LanguageModel::KEY => refusal(401),
        ("GET", "/v1/models/a-model") => Answer::ok(json!({ "id": "a-model" })),
        ("POST", "/v1/messages") => {
            let body = call.json();
            let (tool, roles) = (&body["tools"][0], body["messages"].as_array().unwrap());
            assert!(body["max_tokens"].is_u64() && roles.iter().all(|it| it["role"] != "system"));
            assert!(
                tool["input_schema"]["type"] == "object" && body["tool_choice"]["type"] == "auto"
            );
            let content = [
                json!({ "type": "text", "text": "Here." }),
                json!({ "type": "tool_use", "input": draft }),
            ];
            Answer::ok(json!({ "content": content, "stop_reason": "tool_use" }))
        }
        _ => refusal(404),
    }
}

fn openai(call: &Call, draft: &Value) -> Answer {
    match (call.method.as_str(), call.path.as_str()) {
        _ if call.header("authorization") != format!("Bearer {}", LanguageModel::KEY) => {
            refusal(401)
        }
        ("GET", "/openai/models") => Answer::ok(json!({ "data": [{ "id": "a-model" }] })),
        ("POST", "/openai/chat/completions") => {
            let body = call.json();
            let function = &body["tools"][0]["function"];
            assert!(
                function["parameters"]["type"] == "object"
                    && body["tool_choice"]["function"]["name"] == function["name"]
            );
            let message =
                json!({ "tool_calls": [{ "function": { "arguments": draft.to_string() } }] });
            Answer::ok(json!({ "choices": [{ "message": message, "finish_reason": "stop" }] }))
        }
        _ => refusal(404),
    }
}
