//! The tools' schemas, kept short since an agent pays for them in every conversation.

use rmcp::model::JsonObject;
use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Value, json};

/// Arguments that a tool does not list are ignored, so `customerId` needs no mention.
pub fn input_schema<T: JsonSchema>() -> JsonObject {
    let trim = RecursiveTransform(|schema: &mut Schema| {
        ["format", "minimum", "maximum", "default"]
            .into_iter()
            .for_each(|key| drop(schema.remove(key)));
        // Leaving an argument out says the same as null.
        if let Some(Value::Array(kinds)) = schema.get("type")
            && let [kind, _] = &kinds[..]
        {
            schema.insert("type".to_owned(), kind.clone());
        }
        if let Some(Value::Array(values)) = schema.get_mut("enum") {
            values.retain(|it| !it.is_null());
        }
    });
    let mut schema = schema::<T>(SchemaSettings::draft2020_12().with_transform(trim));
    if let Value::Object(properties) = schema.entry("properties").or_insert(json!({})) {
        properties.remove("customerId");
    }
    schema
}

/// The names of the reply's fields. The reply itself shows what is in them.
pub fn output_schema<T: JsonSchema>() -> JsonObject {
    let whole = schema::<T>(SchemaSettings::draft2020_12().for_serialize());
    let fields =
        whole.get("properties").and_then(Value::as_object).into_iter().flat_map(|it| it.keys());
    let fields = JsonObject::from_iter(fields.map(|name| (name.clone(), json!({}))));
    [("type".to_owned(), "object".into()), ("properties".to_owned(), fields.into())]
        .into_iter()
        .collect()
}

/// Without references, which not every client follows. MCP wants an object at the top.
fn schema<T: JsonSchema>(settings: SchemaSettings) -> JsonObject {
    let settings = settings.with(|it| (it.inline_subschemas, it.meta_schema) = (true, None));
    let mut schema =
        std::mem::take(settings.into_generator().into_root_schema_for::<T>().ensure_object());
    schema.remove("title");
    schema.insert("type".to_owned(), "object".into());
    schema
}
