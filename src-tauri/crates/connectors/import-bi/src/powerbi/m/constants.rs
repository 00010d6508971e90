//! The text, list and record functions that people use to put a table's name or a query together.
//!
//! Each gives `None` when its arguments are not known well enough.

use super::{evaluate::Evaluator, value::Value};
use crate::limits;

impl Evaluator<'_> {
    pub fn constant_function(&mut self, function: &str, arguments: &[Value]) -> Option<Value> {
        let (first, rest) = arguments.split_first()?;
        let spelled = |index: usize| arguments.get(index).map(Value::spelled).unwrap_or_default();
        let text = match (function, rest) {
            ("Text.From" | "Number.ToText", _) if !matches!(first, Value::Null) => first.spelled(),
            ("Text.Upper", _) => first.text()?.to_uppercase(),
            ("Text.Lower", _) => first.text()?.to_lowercase(),
            ("Text.Trim", []) => first.spelled().trim().to_owned(),
            ("Text.Replace", [old, _]) => {
                join(first.spelled().split(old.text()?).map(str::to_owned), &spelled(2))?
            }
            ("Text.Combine", _) => return self.combine(first, &spelled(1), rest),
            ("Lines.ToText", []) => return self.combine(first, "\n", rest),
            ("Text.Format", [values, ..]) => return self.format(first, values),
            ("Text.Split", [separator]) => {
                let parts = first.text()?.split(separator.text()?);
                return self.list(parts, |_, part| Value::Text(part.into()));
            }
            ("List.Transform", [function]) => {
                let items = first.items()?.into_iter();
                return self
                    .list(items, |this, item| this.call(function, std::slice::from_ref(item)));
            }
            ("Record.Field", [name]) => return Some(self.field(first, name.text()?)),
            ("Record.FieldOrDefault", [name, default @ ..])
                if matches!(first, Value::Record(_)) =>
            {
                return first.field(name.text()?).or(default.first()).cloned();
            }
            ("Function.Invoke", [list]) => {
                return Some(
                    self.call(first, &list.items()?.into_iter().cloned().collect::<Vec<_>>()),
                );
            }
            _ => return None,
        };
        Some(self.text(text, arguments))
    }

    fn combine(&mut self, list: &Value, separator: &str, inputs: &[Value]) -> Option<Value> {
        let items: Vec<Value> = list.items()?.into_iter().cloned().collect();
        let text = join(items.iter().map(Value::spelled), separator)?;
        Some(self.text(text, &[&items, inputs].concat()))
    }

    /// Fills in `#{0}` from a list, or `#[name]` from a record.
    fn format(&mut self, template: &Value, values: &Value) -> Option<Value> {
        let (Value::List(all) | Value::Record(all)) = values else { return None };
        let (mut text, mut inputs) = (template.spelled(), vec![template.clone()]);
        for (index, (name, value)) in all.items.iter().enumerate() {
            let marker =
                if name.is_empty() { format!("#{{{index}}}") } else { format!("#[{name}]") };
            self.spend(text.len() / 64).then_some(())?;
            text = join(text.split(&marker).map(str::to_owned), &value.spelled())?;
            inputs.push(value.clone());
        }
        Some(self.text(text, &inputs))
    }

    fn list<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        make: impl Fn(&mut Self, T) -> Value,
    ) -> Option<Value> {
        let items = items.map(|item| self.spend(1).then(|| (String::new(), make(self, item))));
        let items = items.collect::<Option<_>>()?;
        Some(self.collect(items, Value::List))
    }
}

/// None when the result would be over the size limit.
fn join(parts: impl Iterator<Item = String>, separator: &str) -> Option<String> {
    let mut text = String::new();
    for (index, part) in parts.enumerate() {
        text.push_str(if index == 0 { "" } else { separator });
        text.push_str(&part);
        if text.len() > limits::CODE_BYTES {
            return None;
        }
    }
    Some(text)
}
