//! Writes the window's view of the operations.

use std::collections::BTreeMap;

use countersign_base::{Error, Progress};
use ts_rs::{Config, TS, TypeVisitor};

use crate::Area;

pub(crate) struct Bindings {
    config: Config,
    types: BTreeMap<String, String>,
    operations: String,
    areas: String,
}

impl Bindings {
    pub fn areas(&mut self, operation: &str, areas: &[Area]) {
        self.areas += &format!("  {operation}: {},\n", serde_json::json!(areas));
    }

    pub fn operation<Request: TS + 'static, Reply: TS + 'static>(
        &mut self,
        name: &str,
        docs: &[&str],
    ) {
        self.visit::<Request>();
        self.visit::<Reply>();
        if !docs.is_empty() {
            self.operations += &format!("  /**{} */\n", docs.concat());
        }
        let (request, reply) = (Request::name(&self.config), Reply::name(&self.config));
        self.operations += &format!("  {name}: {{ request: {request}; reply: {reply} }};\n");
    }
}

impl TypeVisitor for Bindings {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Only named types have a place of their own. `Vec<T>` and the like are spelt inline.
        if T::output_path().is_some() {
            let docs = T::docs().unwrap_or_default();
            let declaration = format!("{docs}export {}\n", T::decl(&self.config));
            if self.types.insert(T::ident(&self.config), declaration).is_none() {
                T::visit_dependencies(self);
            }
        }
        T::visit_generics(self);
    }
}

/// The content of `ui/src/api/bindings.ts`.
pub fn typescript() -> String {
    let config = Config::new().with_large_int("number");
    let mut bindings = Bindings {
        config,
        types: BTreeMap::new(),
        operations: String::new(),
        areas: String::new(),
    };
    bindings.visit::<Error>();
    bindings.visit::<Progress>();
    bindings.visit::<Area>();
    crate::operations::declare(&mut bindings);
    let text = format!(
        "// Generated from the countersign-api crate. After a change there, run its tests with\n\
         // REGENERATE=1.\n\nexport type Operations = {{\n{}}};\n\n\
         /** What each read depends on, and each write changes. One that is not listed may touch any. */\n\
         export const AREAS: {{ [O in keyof Operations]?: Area[] }} = {{\n{}}};\n\n{}",
        bindings.operations,
        bindings.areas,
        bindings.types.into_values().collect::<Vec<_>>().join("\n")
    );
    text.lines().map(|line| line.trim_end().to_owned() + "\n").collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_committed_bindings_are_current() {
        countersign_testkit::docs::assert_generated("ui/src/api/bindings.ts", &super::typescript());
    }
}
