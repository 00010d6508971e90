//! Points compiled SQL at stand-ins for some of the tables that it reads.

use countersign_base::Relation;

use super::Template;
use crate::Dialect;

/// `sql`, reading each relation's stand-in under the table's own name.
pub fn retarget(sql: &str, dialect: Dialect, stand_ins: &[(&Relation, String)]) -> String {
    let template = Template::new(sql);
    let stand_in = |parts: &[&str]| {
        let name = Relation::new(parts.iter().copied());
        stand_ins.iter().find(|(relation, _)| parts.len() > 1 && relation.may_equal(&name))
    };
    let (mut rewritten, mut copied, mut index) = (String::new(), 0, 0);
    while index < template.tokens.len() {
        let mut span = template.dotted(index);
        index = span.end;
        let parts: Vec<&str> = span.clone().step_by(2).filter_map(|at| template.name(at)).collect();
        let Some((_, qualifier)) = parts.split_last() else { continue };
        let replacement = match (stand_in(&parts), stand_in(qualifier)) {
            (Some((relation, _)), _) if template.is(span.end, ".") => {
                dialect.quote_ident(relation.table())
            }
            (Some((_, name)), _) if template.alias(span.end).is_some() => name.clone(),
            (Some((relation, name)), _) => {
                format!("{name} as {}", dialect.quote_ident(relation.table()))
            }
            (None, Some((relation, _))) => {
                span.end -= 2;
                dialect.quote_ident(relation.table())
            }
            (None, None) => continue,
        };
        let bytes = template.bytes(&span);
        rewritten += &sql[copied..bytes.start];
        rewritten += &replacement;
        copied = bytes.end;
    }
    rewritten + &sql[copied..]
}
