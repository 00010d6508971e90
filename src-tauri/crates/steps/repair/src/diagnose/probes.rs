//! Opens a model: for each of its joins and filters, the SQL that counts the rows which fail it.

use std::collections::BTreeSet;

use countersign_sql::template::{Select, Source, Span, Template};

const BEFORE_JOIN: &str = "left right full inner outer cross natural";
const MATCHED: &str = "countersign_match";

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Probe {
    /// The model's CTEs, or nothing.
    pub with: String,
    /// What follows `from`.
    pub from: String,
    /// The names of the tables whose rows meet the predicate.
    pub left: Vec<String>,
    /// The condition for a row that does not pass.
    pub fails: String,
    /// As the model has it, on one line.
    pub predicate: String,
    pub join: Option<Join>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Join {
    /// Every name in what is joined, also through CTEs, in lower case.
    pub names: BTreeSet<String>,
    /// The names in its condition, in lower case.
    pub keys: BTreeSet<String>,
    /// A row without a match is dropped, and not only left without values.
    pub is_inner: bool,
}

/// `sql` is compiled. A probe of a nested select may name what is out of its reach, and then does not run.
pub(super) fn probes(sql: &str) -> Vec<Probe> {
    let code = Template::new(sql);
    let selects = code.selects();
    let body =
        selects.iter().find(|select| select.open.is_none()).map_or(0, |select| select.span.start);
    let with = if code.is(0, "with") && body > 0 {
        format!("{}\n", code.slice(&(0..body)))
    } else {
        String::new()
    };
    selects.iter().flat_map(|select| probes_of(&code, select, &with)).collect()
}

fn probes_of(code: &Template, select: &Select, with: &str) -> Vec<Probe> {
    let Some(from) = code.clause(select, "from") else { return Vec::new() };
    let opening = |join: usize| {
        (from.start..join).rev().take_while(|at| code.is(*at, BEFORE_JOIN)).last().unwrap_or(join)
    };
    let joins: Vec<_> = code.top_level(&from).filter(|at| code.is(*at, "join")).collect();
    let left_of = |end: usize| {
        Vec::from_iter(
            select
                .sources
                .iter()
                .filter(|it| it.span.start < end)
                .filter_map(|it| name_of(code, it)),
        )
    };
    let join = |(place, &at): (usize, &usize)| {
        let words = opening(at)..at;
        let source = select.sources.iter().find(|source| source.span.start == at + 1)?;
        let condition = source.alias.map_or(source.span.end, |alias| alias + 1)
            ..joins.get(place + 1).map_or(from.end, |next| opening(*next));
        let is_plain = code.is(condition.start, "on using")
            && words.clone().all(|at| code.is(at, "left inner outer"));
        let alias = name_of(code, source).filter(|_| is_plain)?;
        let (left, joined) = (code.slice(&(from.start..words.start)), code.slice(&source.span));
        Some(Probe {
            with: with.to_owned(),
            from: format!(
                "{left}\nleft join (select *, 1 as {MATCHED} from {joined} as joined) as {alias} {}",
                code.slice(&condition)
            ),
            left: left_of(at),
            fails: format!("{alias}.{MATCHED} is null"),
            predicate: on_one_line(code, &condition),
            join: Some(Join {
                names: names_in(code, &source.span),
                keys: condition.filter_map(|at| code.name(at)).map(str::to_lowercase).collect(),
                is_inner: !words.clone().any(|at| code.is(at, "left")),
            }),
        })
    };
    let filter = |condition: Span| Probe {
        with: with.to_owned(),
        from: code.slice(&from).to_owned(),
        left: left_of(from.end),
        fails: format!("not coalesce({}, false)", code.slice(&condition)),
        predicate: format!("where {}", on_one_line(code, &condition)),
        join: None,
    };
    let filters =
        code.clause(select, "where").map(|clause| code.split(&clause, "and")).unwrap_or_default();
    let is_plain = |condition: &Span| !condition.clone().any(|at| code.is(at, "select"));
    joins
        .iter()
        .enumerate()
        .filter_map(join)
        .chain(filters.into_iter().filter(is_plain).map(filter))
        .collect()
}

fn name_of(code: &Template, source: &Source) -> Option<String> {
    let at = source.alias.unwrap_or(source.span.end - 1);
    code.name(at).map(|_| code.tokens[at].text.to_owned())
}

fn on_one_line(code: &Template, span: &Span) -> String {
    let words = Vec::from_iter(code.slice(span).split_whitespace()).join(" ");
    match words.char_indices().nth(160) {
        Some((end, _)) => format!("{}…", &words[..end]),
        None => words,
    }
}

fn names_in(code: &Template, span: &Span) -> BTreeSet<String> {
    let (mut names, mut open) = (BTreeSet::new(), vec![span.clone()]);
    while let Some(span) = open.pop() {
        for name in
            span.filter_map(|at| code.name(at)).filter(|name| names.insert(name.to_lowercase()))
        {
            open.extend(code.cte(name).map(|body| body..code.closing(body)));
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_join_and_filter_is_probed_with_the_rows_that_reach_it() {
        let found = probes(
            "with rates as (select * from db.fx)
             select * from db.pay as p inner join db.orders using (order_id)
             left outer join rates r on r.code = p.code cross join days where p.ok and p.n in (select 1)",
        );
        let [orders, rates, filter] = found.as_slice() else { panic!("{found:#?}") };
        assert_eq!(
            orders.from,
            "db.pay as p\nleft join (select *, 1 as countersign_match from db.orders as joined) as orders using (order_id)"
        );
        assert_eq!(
            (rates.predicate.as_str(), &rates.left[..]),
            ("on r.code = p.code", &["p", "orders"].map(String::from)[..])
        );
        let [orders, rates] = [orders, rates].map(|probe| probe.join.as_ref().unwrap());
        assert!(orders.is_inner && !rates.is_inner && rates.names.contains("fx"));
        assert_eq!(filter.fails, "not coalesce(p.ok, false)");
    }
}
