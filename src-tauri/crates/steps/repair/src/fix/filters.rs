//! Finds the conditions that narrow a model's incremental runs.

use countersign_sql::template::{Kind, Select, Span, Template, Token};

use super::draft::Editor;

const AFTER_WHERE: &str = "group having window qualify order limit offset fetch";
/// An expression that follows one of these is a value or a table, and no clause of its own.
const BEFORE_VALUE: &str =
    "from join on where and or not in by between like ilike is as limit interval";

/// Holds the place of a condition that a macro wrote, until the new one is known.
pub(super) const UNWRITTEN: &str = "{{ unwritten }}";

/// One `{% if is_incremental() %}` block.
struct Guard {
    /// With its tags.
    block: Span,
    incremental: Span,
    otherwise: Span,
}

/// What one select applies in incremental runs only.
pub struct Filter {
    /// The select's place among the template's selects.
    pub select: usize,
    pub conditions: Vec<Span>,
    /// What the select applies in full builds only, such as a start date.
    pub bounds: Vec<Span>,
    /// It picks keys for an outer select, which reads all their history.
    pub picks_keys: bool,
}

pub fn filters(code: &Template) -> Vec<Filter> {
    let (guards, selects) = (guards(code), code.selects());
    let is_in = |part: &Span, whole: &Span| whole.start <= part.start && part.end <= whole.end;
    let mut found = Vec::new();
    for (index, select) in
        selects.iter().enumerate().filter(|(_, select)| !reads_target(code, select))
    {
        // In a select that exists only in incremental runs, not every condition is a watermark.
        let is_guarded = guards.iter().any(|guard| is_in(&select.span, &guard.incremental));
        let within = |branch: fn(&Guard) -> &Span| -> Vec<Span> {
            let all = conditions(code, select).into_iter();
            all.filter(|condition| guards.iter().any(|guard| is_in(condition, branch(guard))))
                .collect()
        };
        let mut conditions = within(|guard| &guard.incremental);
        conditions.retain(|condition| !is_guarded || is_watermark(code, condition));
        let mut bounds = within(|guard| &guard.otherwise);
        bounds
            .retain(|bound| !is_trivial(&code.tokens[bound.clone()]) && !is_watermark(code, bound));
        if !conditions.is_empty() {
            found.push(Filter { select: index, conditions, bounds, picks_keys: is_guarded });
        }
    }
    // `user_id in (select ...)` is right as it is, once the select inside finds late rows too.
    let pickers: Vec<&Select> =
        found.iter().filter(|f| f.picks_keys).map(|f| &selects[f.select]).collect();
    let uses_picker = |condition: &Span| {
        let named = condition.clone().filter_map(|at| code.cte(code.name(at)?));
        let opens: Vec<usize> = condition.clone().chain(named).collect();
        pickers.iter().any(|picker| {
            !is_in(condition, &picker.span) && picker.open.is_some_and(|open| opens.contains(&open))
        })
    };
    found.retain_mut(|filter| {
        filter.conditions.retain(|condition| !uses_picker(condition));
        !filter.conditions.is_empty()
    });
    found
}

impl Filter {
    /// A window that the orchestrator sets stays, so that a backfill of those days still works.
    pub(super) fn replace(&self, editor: &mut Editor, condition: &str, why: &str) {
        let (code, first) = (editor.code, &self.conditions[0]);
        let is_kept = self.is_set_by_vars(code);
        let (condition, why) = match is_kept {
            true => {
                let window =
                    Vec::from_iter(self.conditions.iter().map(|it| code.slice(it))).join(" and ");
                let window = Vec::from_iter(window.lines().map(str::trim)).join(" ");
                (
                    format!(
                        "(\n\t({window})\n\t-- {why}\n\tor {}\n)",
                        condition.replace('\n', "\n\t")
                    ),
                    None,
                )
            }
            false => (condition.to_owned(), Some(why)),
        };
        self.drop_comments(editor, is_kept);
        let indent = editor.indent(first.start);
        let bounds: String = self
            .bounds
            .iter()
            .map(|bound| format!("\n{indent}and {}", code.slice(bound)))
            .collect();
        let keyword = first.start - 1;
        if let Some(why) =
            why.filter(|_| code.is(keyword, "where and") && editor.starts_line(keyword))
        {
            editor.insert(
                code.tokens[keyword].start,
                &format!("-- {why}\n{}", editor.indent(keyword)),
            );
        }
        let condition =
            condition.replace('\t', editor.step()).replace('\n', &format!("\n{indent}"));
        editor.replace(first, &format!("{condition}{bounds}"));
        self.conditions[1..].iter().for_each(|other| drop_condition(editor, other));
    }

    fn is_set_by_vars(&self, code: &Template) -> bool {
        let tokens = || self.conditions.iter().flat_map(|it| &code.tokens[it.clone()]);
        let sets_one =
            code.tokens.iter().any(|it| it.tag() == Some("set") && it.text.contains("var("));
        let asks_the_table = code.tokens.iter().any(|it| {
            it.jinja().is_some_and(|it| {
                it.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == "this")
            })
        });
        !asks_the_table
            && tokens().any(|it| it.text.contains("{{") && (sets_one || it.text.contains("var(")))
    }

    /// Takes out the comments that describe the old condition. If it stays, only those that say it is all.
    fn drop_comments(&self, editor: &mut Editor, is_kept: bool) {
        let (code, keyword) = (editor.code, self.conditions[0].start - 1);
        let says = |comment: &str, words: &[&str]| {
            words.iter().any(|word| comment.to_lowercase().contains(word))
        };
        let is_untrue = |comment: &str| !is_kept || says(comment, &["only", "just"]);
        editor.remove_comments_above(keyword, is_untrue);
        if keyword > 0 && code.tokens[keyword - 1].tag() == Some("if") {
            editor.remove_comments_above(keyword - 1, |it| {
                is_untrue(it)
                    && says(it, &["increment", "only", "new", "since", "latest", "last", "filter"])
            });
        }
        if let Some(last) = self.conditions.last().filter(|_| !is_kept) {
            editor.remove_comment_after(last.end - 1);
        }
    }

    pub(super) fn remove(&self, editor: &mut Editor) {
        if !self.bounds.is_empty() {
            let bounds: Vec<_> = self.bounds.iter().map(|bound| editor.code.slice(bound)).collect();
            editor.replace(&self.conditions[0], &bounds.join(" and "));
            return self.conditions[1..].iter().for_each(|other| drop_condition(editor, other));
        }
        let clause = self.conditions[0].start - 1..self.conditions[self.conditions.len() - 1].end;
        let is_all = |guard: &Guard| guard.incremental == clause && guard.otherwise.is_empty();
        match guards(editor.code).into_iter().find(is_all) {
            Some(guard) => editor.remove(&guard.block),
            None => self.conditions.iter().for_each(|condition| drop_condition(editor, condition)),
        }
    }
}

fn drop_condition(editor: &mut Editor, condition: &Span) {
    match editor.code.follows(condition.start, "and") {
        true => editor.remove(&(condition.start - 1..condition.end)),
        false => editor.replace(condition, "true"),
    }
}

/// Widens each guard that holds only one side of a comparison, so that it holds the whole condition.
pub(super) fn widen_guards(editor: &mut Editor) {
    let code = editor.code;
    for Guard { block, incremental, otherwise } in guards(code) {
        let is_level = |at: &usize| code.tokens[*at].depth <= code.tokens[block.start].depth;
        let keyword = (0..block.start)
            .filter(is_level)
            .rfind(|at| code.is(*at, "where and or on when select ,"));
        let Some(keyword) = keyword
            .filter(|at| code.is(*at, "where and") && code.follows(block.start, "> >= = < <="))
        else {
            continue;
        };
        let ends_here = code
            .tokens
            .get(block.end)
            .is_none_or(|next| next.is("and ) union") || next.is(AFTER_WHERE));
        if ends_here && !otherwise.is_empty() {
            let [left, next, full] =
                [keyword + 1..block.start, incremental, otherwise].map(|part| code.slice(&part));
            let widened = format!(
                "{{% if is_incremental() %}}{left} {next}{{% else %}}{left} {full}{{% endif %}}"
            );
            editor.replace_bytes(code.bytes(&(keyword + 1..block.end)), widened);
        }
    }
}

/// Puts a condition in place of each macro that writes a whole clause of an incremental run.
/// `is_a_filter` knows the macros that ask `is_incremental()` themselves.
pub(super) fn open_macros(editor: &mut Editor, is_a_filter: impl Fn(&str) -> bool) {
    let (code, guards) = (editor.code, guards(editor.code));
    let selects = code.selects().into_iter().filter(|select| !reads_target(code, select));
    for (call, has_where) in selects.flat_map(|select| clause_macros(code, &select)) {
        let clause = format!("{} {UNWRITTEN}", if has_where { "and" } else { "where" });
        let indent = editor.indent(call);
        if guards.iter().any(|guard| guard.incremental.contains(&call)) {
            editor.replace(&(call..call + 1), &clause);
        } else if code.tokens[call].callee().is_some_and(&is_a_filter) {
            editor.replace(
                &(call..call + 1),
                &format!("{{% if is_incremental() %}}\n{indent}{clause}\n{indent}{{% endif %}}"),
            );
        }
    }
}

/// Gives a model whose filter is written by a macro, or set in a variable, a guard of its own.
/// `full` and `next` are its two compiled forms. `None` when the place is in doubt.
pub(super) fn write_out(editor: &mut Editor, full: &str, next: &str) -> Option<()> {
    let code = editor.code;
    let (full, next) = (Template::new(full), Template::new(next));
    let (only_full, only_next) = differing(&full.tokens, &next.tokens);
    only_next.first()?;
    let selects: Vec<_> =
        code.selects().into_iter().filter(|select| !reads_target(code, select)).collect();
    let clauses: Vec<_> = selects.iter().flat_map(|select| clause_macros(code, select)).collect();
    if let [(call, has_where)] = clauses[..] {
        let adds_where = only_next[0].is("where");
        let is_silent_in_full = only_full.is_empty() && adds_where != has_where;
        let indent = editor.indent(call);
        let clause = if has_where { "and true" } else { "where true" };
        let is_guarded = guards(code).iter().any(|guard| guard.incremental.contains(&call));
        let guarded = |clause| {
            format!("{{% if is_incremental() %}}\n{indent}{clause}\n{indent}{{% endif %}}")
        };
        let written = match () {
            () if is_guarded => clause.to_owned(),
            () if is_silent_in_full => guarded(clause),
            () if !has_where && is_trivial(only_full) && !only_full.is_empty() => {
                format!("where true\n{indent}{}", guarded("and true"))
            }
            () => return None,
        };
        editor.replace(&(call..call + 1), &written);
        return Some(());
    }
    let mut templated: Vec<Span> =
        selects.iter().flat_map(|select| conditions(code, select)).collect();
    templated.retain(|condition| is_watermark(code, condition));
    let [condition] = &templated[..] else { return None };
    let old = code.slice(condition);
    editor.replace_bytes(
        code.bytes(condition),
        format!("{{% if is_incremental() %}}true{{% else %}}{old}{{% endif %}}"),
    );
    Some(())
}

/// The watermark that a macro writes for the model called `table`, as the model itself would write it.
pub(super) fn compiled_watermark(full: &str, next: &str, table: &str) -> Option<String> {
    let (full, code) = (Template::new(full), Template::new(next));
    let ([], [opening, added @ ..]) = differing(&full.tokens, &code.tokens) else { return None };
    let from = added.iter().position(|it| it.is("from"))?;
    let parts = added[from + 1..].iter().take_while(|it| !it.is(") as where"));
    let own =
        parts.last().filter(|it| it.name().is_some_and(|name| name.eq_ignore_ascii_case(table)))?;
    let (start, end) = (added.first()?.start, added.last()?.end());
    let is_alone = opening.is("where and") && added.iter().filter(|it| it.is("from")).count() == 1;
    is_alone.then(|| {
        format!("{} {{{{ this }}}}{}", &next[start..added[from].end()], &next[own.end()..end])
    })
}

/// What is left of each once their common start and end are taken away.
fn differing<'s, 't>(
    ours: &'s [Token<'t>],
    theirs: &'s [Token<'t>],
) -> (&'s [Token<'t>], &'s [Token<'t>]) {
    let are_alike = |(a, b): &(&Token, &Token)| a.text == b.text;
    let start = ours.iter().zip(theirs).take_while(are_alike).count();
    let (ours, theirs) = (&ours[start..], &theirs[start..]);
    let end = ours.iter().rev().zip(theirs.iter().rev()).take_while(are_alike).count();
    (&ours[..ours.len() - end], &theirs[..theirs.len() - end])
}

/// The macro calls that stand where a clause could, and whether a `where` comes before each.
fn clause_macros(code: &Template, select: &Select) -> Vec<(usize, bool)> {
    let after_from = code.top_level(&select.span).skip_while(|at| !code.is(*at, "from"));
    let stands_alone = |at: &usize| {
        let before = &code.tokens[at - 1];
        let is_operand =
            before.is(BEFORE_VALUE) || (before.kind == Kind::Symbol && !before.is(")"));
        code.tokens[*at].callee().is_some_and(|name| !name.ends_with("group_by")) && !is_operand
    };
    let has_where =
        |call: usize| code.top_level(&select.span).any(|at| at < call && code.is(at, "where"));
    after_from.filter(stands_alone).map(|call| (call, has_where(call))).collect()
}

fn guards(code: &Template) -> Vec<Guard> {
    let mut names = vec!["is_incremental"];
    let (mut open, mut guards): (Vec<Vec<usize>>, _) = (Vec::new(), Vec::new());
    for (index, token) in code.tokens.iter().enumerate() {
        let words = |token: &Token<'_>| -> Vec<String> {
            let inside = token.jinja().unwrap_or_default();
            inside
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|w| !w.is_empty())
                .map(str::to_owned)
                .collect()
        };
        match token.tag() {
            Some("set")
                if words(token).get(2..).is_some_and(|value| value == ["is_incremental"]) =>
            {
                names.extend(token.jinja().and_then(|set| set.split([' ', '=']).nth(1)));
            }
            Some("if") => open.push(vec![index]),
            Some("elif" | "else") => open.last_mut().into_iter().for_each(|tags| tags.push(index)),
            Some("endif") => {
                let Some(mut tags) = open.pop() else { continue };
                tags.push(index);
                let test = words(&code.tokens[tags[0]]);
                let Some(at) = test.iter().position(|word| names.contains(&word.as_str())) else {
                    continue;
                };
                let first = tags[0] + 1..tags[1];
                let last =
                    if tags.len() > 2 { tags[tags.len() - 2] + 1..index } else { index..index };
                let (incremental, otherwise) =
                    if test[at - 1] == "not" { (last, first) } else { (first, last) };
                guards.push(Guard { block: tags[0]..index + 1, incremental, otherwise });
            }
            _ => {}
        }
    }
    guards
}

/// The parts of the select's `where` between each `and` and each Jinja tag.
fn conditions(code: &Template, select: &Select) -> Vec<Span> {
    let Some(start) = code.top_level(&select.span).find(|at| code.is(*at, "where")) else {
        return Vec::new();
    };
    let ends = |at: &usize| *at > start && code.is(*at, AFTER_WHERE);
    let clause = start..code.top_level(&select.span).find(ends).unwrap_or(select.span.end);
    let mut breaks: Vec<usize> = code
        .top_level(&clause)
        .filter(|at| code.is(*at, "where") || code.tokens[*at].kind == Kind::Tag)
        .collect();
    breaks.push(clause.end);
    breaks.windows(2).flat_map(|pair| code.split(&(pair[0] + 1..pair[1]), "and")).collect()
}

fn reads_target(code: &Template, select: &Select) -> bool {
    select.sources.iter().any(|source| code.tokens[source.span.start].callee() == Some("this"))
}

/// It consults the target, the clock, or a value that Jinja works out.
fn is_watermark(code: &Template, condition: &Span) -> bool {
    condition.clone().any(|at| {
        let token = &code.tokens[at];
        let is_computed = token
            .callee()
            .is_some_and(|name| !matches!(name, "ref" | "source" | "var" | "env_var"));
        let is_pasted = token.kind == Kind::Literal
            && token.text.contains("{{")
            && !token.text.contains("var(");
        let body = token
            .name()
            .and_then(|name| code.cte(name))
            .map(|open| &code.tokens[open..code.closing(open)]);
        let is_of_target =
            body.is_some_and(|body| body.iter().any(|token| token.callee() == Some("this")));
        is_computed || is_pasted || is_of_target || token.is("current_date current_timestamp now")
    })
}

fn is_trivial(condition: &[Token]) -> bool {
    condition.iter().all(|token| token.is("true = where") || token.text == "1")
}

#[cfg(test)]
mod tests {
    use super::{super::draft::edited, *};

    /// The model with its macros opened, and its first filter replaced.
    fn replaced(model: &str) -> String {
        let (opened, ()) =
            edited(model, |editor| open_macros(editor, |name| name == "newer")).unwrap();
        let replace = |editor: &mut Editor| {
            let found = filters(editor.code);
            found[0].replace(editor, "loaded > 1", "By load.");
            found[1..].iter().for_each(|other| other.remove(editor));
        };
        edited(&opened, replace).unwrap().0
    }

    #[test]
    fn a_comment_goes_with_the_condition_that_it_describes() {
        assert_eq!(
            replaced(
                "select * from t\n-- Only new days.\n{% if is_incremental() %}\n  -- By day.\n  where day > (select max(day) from {{ this }}) -- strictly\n{% endif %}"
            ),
            "select * from t\n{% if is_incremental() %}\n  -- By load.\n  where loaded > 1\n{% endif %}"
        );
    }

    #[test]
    fn an_orchestrators_window_stays() {
        assert_eq!(
            replaced(
                "select * from t\n{% if is_incremental() %}\n-- Airflow sets it.\nwhere day >= '{{ var(\"start\") }}'\n{% endif %}"
            ),
            "select * from t\n{% if is_incremental() %}\n-- Airflow sets it.\nwhere (\n    (day >= '{{ var(\"start\") }}')\n    -- By load.\n    or loaded > 1\n)\n{% endif %}"
        );
    }

    #[test]
    fn an_entity_is_still_read_whole_when_a_macro_picks_it() {
        assert_eq!(
            replaced(
                "select * from t {% if is_incremental() %} where id in (select id from t {{ recent('at') }}) {% endif %}"
            ),
            "select * from t {% if is_incremental() %} where id in (select id from t where loaded > 1) {% endif %}"
        );
    }

    #[test]
    fn two_filters_that_macros_write_are_both_found_and_any_other_macro_stays() {
        assert_eq!(
            replaced(
                "select * from a\n{{ newer('at') }}\nunion all select * from b\n{{ newer('at') }}\nunion all select * from c\n{{ no_tests() }}"
            ),
            "select * from a\n{% if is_incremental() %}\n-- By load.\nwhere loaded > 1\n{% endif %}\nunion all select * from b\nunion all select * from c\n{{ no_tests() }}"
        );
    }

    #[test]
    fn a_watermark_is_read_back_from_what_its_macro_compiles_to() {
        let full = "with a as (select * from s) select * from a";
        let next = |table| {
            format!(
                "with a as (select * from s where at > (select max(at) from \"db\".\"{table}\")) select * from a"
            )
        };
        let watermark = compiled_watermark(full, &next("fct"), "fct");
        assert_eq!(watermark.as_deref(), Some("at > (select max(at) from {{ this }})"));
        assert_eq!(compiled_watermark(full, &next("other"), "fct"), None);
    }
}
