//! One `select`: its list, with stars expanded, and the clauses that decide its rows.

use sqlparser::ast::{
    self, AccessExpr, ConnectByKind, Distinct, ExcludeSelectItem, Expr, GroupByExpr,
    GroupByWithModifier, NamedWindowDefinition, NamedWindowExpr, RenameSelectItem, Select,
    SelectFlavor, SelectItem, SelectItemQualifiedWildcardKind as Qualifier, ValueTableMode,
    WildcardAdditionalOptions,
};

use super::{
    query::Ordering,
    scope::Scope,
    shape::{self, Field, Rest, Shape},
    tracer::Tracer,
    value::{Name, Value},
};
use crate::Dialect;

impl Tracer<'_> {
    pub fn select(
        &mut self,
        select: &Select,
        outer: Option<&Scope<'_>>,
        ordering: Ordering<'_>,
    ) -> Shape {
        let mut scope = self.scope(outer);
        self.enter_tables(select, &mut scope);
        for NamedWindowDefinition(name, window) in &select.named_window {
            let keys = match window {
                NamedWindowExpr::NamedWindow(other) => scope.window(&other.value),
                NamedWindowExpr::WindowSpec(spec) => self.window_keys(spec, &scope),
            };
            scope.windows.push((self.name(name), keys));
        }
        let result = self.select_list(select, &mut scope);

        let conditions = select.connect_by.iter().flat_map(|clause| match clause {
            ConnectByKind::ConnectBy { relationships, .. } => relationships.as_slice(),
            ConnectByKind::StartWith { condition, .. } => std::slice::from_ref(&**condition),
        });
        for filter in select.prewhere.iter().chain(&select.selection).chain(conditions) {
            self.decide_by(filter, &scope);
        }
        // The remaining clauses see the select list in every dialect.
        scope.aliases.clone_from(&result.columns);
        for filter in select.having.iter().chain(&select.qualify) {
            self.decide_by(filter, &scope);
        }
        for key in grouping_keys(select) {
            let value = self.key(key, &result, &scope);
            self.indirect.add(&value);
        }
        if matches!(select.distinct, Some(Distinct::Distinct)) {
            self.indirect.add(&result.everything());
        }
        if ordering.is_limited
            || select.top.is_some()
            || matches!(select.distinct, Some(Distinct::On(_)))
        {
            self.sort_keys(ordering, &result, &scope);
        } else if ordering.keys.is_some() {
            // They decide no row, and the query still fails without them.
            let indirect = std::mem::take(&mut self.indirect);
            self.sort_keys(ordering, &result, &scope);
            self.indirect = indirect;
        }
        match (select.value_table_mode, result.columns.as_slice()) {
            (Some(ValueTableMode::AsValue | ValueTableMode::DistinctAsValue), [only]) => {
                Shape::inside(only.value.clone())
            }
            _ => result,
        }
    }

    pub fn decide_by(&mut self, condition: &Expr, scope: &Scope<'_>) {
        let value = self.value(condition, scope);
        self.indirect.add(&value);
    }

    /// A grouping or sort key, where a number stands for a column of the result.
    pub fn key(&mut self, key: &Expr, result: &Shape, scope: &Scope<'_>) -> Value {
        let Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(number, _), .. }) = key
        else {
            return self.value(key, scope);
        };
        let position = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        match position.and_then(|at| result.columns.get(at)) {
            Some(field) if !result.is_open() => field.value.clone(),
            _ => result.everything(),
        }
    }

    fn select_list(&mut self, select: &Select, scope: &mut Scope<'_>) -> Shape {
        use Dialect::{BigQuery, MySql, Postgres, SqlServer, Trino};
        let has_lateral_aliases =
            !matches!(self.dialect, BigQuery | MySql | Postgres | SqlServer | Trino);
        let mut result = Shape::default();
        if select.flavor == SelectFlavor::FromFirstNoSelect {
            result.append(scope.row.clone());
        }
        for item in &select.projection {
            let start = result.columns.len();
            (self.met_aggregate, self.met_column_set) = (false, false);
            self.select_item(item, scope, &mut result);
            if matches!(select.group_by, GroupByExpr::All(_)) && !self.met_aggregate {
                result.columns[start..].iter().for_each(|field| self.indirect.add(&field.value));
            }
            if has_lateral_aliases && matches!(item, SelectItem::ExprWithAlias { .. }) {
                scope.aliases.extend_from_slice(&result.columns[start..]);
            }
            if result.columns.len() > start + 1 {
                self.charge(&mut result);
            }
        }
        self.exclude(select.exclude.as_ref(), &mut result);
        result
    }

    fn select_item(&mut self, item: &SelectItem, scope: &Scope<'_>, result: &mut Shape) {
        match item {
            SelectItem::UnnamedExpr(expr) => {
                let value = self.value(expr, scope);
                if self.met_column_set {
                    result.rest.push(Rest::inside(value));
                } else {
                    result.columns.push(Field { name: self.implicit_name(expr), value });
                }
            }
            SelectItem::ExprWithAlias { expr, alias } => {
                result.columns.push(Field::new(self.name(alias), self.value(expr, scope)));
            }
            SelectItem::ExprWithAliases { expr, aliases } => {
                let value = self.value(expr, scope).computed();
                let fields =
                    aliases.iter().map(|alias| Field::new(self.name(alias), value.clone()));
                result.columns.extend(fields);
            }
            SelectItem::Wildcard(options) => {
                result.append(self.star(scope.row.clone(), options, scope))
            }
            SelectItem::QualifiedWildcard(qualifier, options) => {
                let all = match qualifier {
                    Qualifier::ObjectName(name) => scope.expand(&self.path(name)),
                    Qualifier::Expr(expr) => Shape::inside(self.value(expr, scope)),
                };
                result.append(self.star(all, options, scope));
            }
        }
    }

    /// The columns of `all` that a star keeps, replaced and renamed as it says.
    pub fn star(
        &mut self,
        mut all: Shape,
        options: &WildcardAdditionalOptions,
        scope: &Scope<'_>,
    ) -> Shape {
        if let Some(ilike) = &options.opt_ilike {
            let is_kept =
                |name: &Name| is_like(&name.to_lowercase(), &ilike.pattern.to_lowercase());
            all.columns.retain(|field| field.name.as_ref().is_some_and(is_kept));
        }
        self.exclude(options.opt_exclude.as_ref(), &mut all);
        if let Some(except) = &options.opt_except {
            for ident in [&except.first_element].into_iter().chain(&except.additional_elements) {
                self.note_column(&all, &self.name(ident));
                all.remove(&self.name(ident));
            }
        }
        for replacement in options.opt_replace.iter().flat_map(|replace| &replace.items) {
            let (name, value) =
                (self.name(&replacement.column_name), self.value(&replacement.expr, scope));
            self.note_column(&all, &name);
            match shape::position(&all.columns, &name) {
                Some(at) => all.columns[at].value = value,
                None => all.columns.push(Field::new(name, value)),
            }
        }
        let renames = match &options.opt_rename {
            Some(RenameSelectItem::Single(rename)) => std::slice::from_ref(rename),
            Some(RenameSelectItem::Multiple(renames)) => renames,
            None => &[],
        };
        // Looked up before any is applied, since two columns may swap names.
        let old_names: Vec<_> = renames.iter().map(|rename| self.name(&rename.ident)).collect();
        old_names.iter().for_each(|name| self.note_column(&all, name));
        let found = old_names.iter().map(|old| (shape::position(&all.columns, old), all.find(old)));
        for (rename, (position, value)) in renames.iter().zip(found.collect::<Vec<_>>()) {
            let field = Field::new(self.name(&rename.alias), value.unwrap_or_else(Value::untraced));
            match position {
                Some(at) => all.columns[at] = field,
                None => all.columns.push(field),
            }
        }
        all.rest.iter_mut().for_each(|rest| rest.excluded.extend_from_slice(&old_names));
        all
    }

    fn note_column(&mut self, shape: &Shape, name: &Name) {
        if let Some(value) = shape.find(name) {
            self.note_named(std::slice::from_ref(name), &value);
        }
    }

    fn exclude(&mut self, clause: Option<&ExcludeSelectItem>, shape: &mut Shape) {
        let names = match clause {
            Some(ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
            Some(ExcludeSelectItem::Multiple(names)) => names,
            None => &[],
        };
        for path in Vec::from_iter(names.iter().map(|name| self.path(name))) {
            let Some(name) = path.last() else { continue };
            self.note_column(shape, name);
            // A qualified name may leave another source's column of that name in place.
            let namesakes: Vec<_> =
                shape.columns.iter().filter(|field| field.is_called(name)).collect();
            let survivor = (path.len() > 1 && namesakes.len() > 1).then(|| {
                Field::new(name.clone(), namesakes.iter().map(|field| &field.value).collect())
            });
            if let (Some(at), Some(survivor)) = (shape.remove(name), survivor) {
                shape.columns.insert(at.min(shape.columns.len()), survivor);
            }
        }
    }

    /// The name that the warehouse gives to an expression without an alias.
    pub fn implicit_name(&self, mut expr: &Expr) -> Option<Name> {
        let names_by_content = matches!(self.dialect, Dialect::Postgres | Dialect::Redshift);
        loop {
            expr = match expr {
                Expr::Identifier(ident) => return Some(self.name(ident)),
                Expr::CompoundIdentifier(parts) => return parts.last().map(|last| self.name(last)),
                Expr::Function(call) if names_by_content => return self.path(&call.name).pop(),
                Expr::Nested(inner) => inner,
                Expr::Cast { expr, .. }
                    if names_by_content || self.dialect == Dialect::Databricks =>
                {
                    expr
                }
                Expr::CompoundFieldAccess { access_chain, .. } => match access_chain.last()? {
                    AccessExpr::Dot(field) => field,
                    AccessExpr::Subscript(_) => return None,
                },
                _ => return None,
            };
        }
    }
}

fn grouping_keys(select: &Select) -> impl Iterator<Item = &Expr> {
    let (keys, modifiers) = match &select.group_by {
        GroupByExpr::All(modifiers) => (&[][..], modifiers),
        GroupByExpr::Expressions(keys, modifiers) => (keys.as_slice(), modifiers),
    };
    let sets = modifiers.iter().filter_map(|modifier| match modifier {
        GroupByWithModifier::GroupingSets(sets) => Some(sets),
        _ => None,
    });
    let distinct_on = match &select.distinct {
        Some(Distinct::On(keys)) => keys.as_slice(),
        _ => &[],
    };
    keys.iter().chain(sets).chain(distinct_on)
}

/// SQL's `like`, where `%` is any text and `_` any character.
fn is_like(text: &str, pattern: &str) -> bool {
    let text: Vec<char> = text.chars().collect();
    // Whether the pattern so far matches the first `n` characters, for each `n`.
    let mut matched: Vec<bool> = (0..=text.len()).map(|length| length == 0).collect();
    for symbol in pattern.chars() {
        if symbol == '%' {
            (1..matched.len()).for_each(|n| matched[n] |= matched[n - 1]);
        } else {
            for n in (1..matched.len()).rev() {
                matched[n] = matched[n - 1] && (symbol == '_' || symbol == text[n - 1]);
            }
            matched[0] = false;
        }
    }
    matched[text.len()]
}
