//! DAX and Tableau formulas as SQL, where they are arithmetic on aggregates of one table.
//! Anything else has no translation, since a wrong one would be watched in good faith.

mod tokens;

use countersign_graph::{Holds, Term};

use self::tokens::{Token, tokens};
use crate::secrets;

/// Formulas may name each other in a ring, or many times over.
const MAX_DEPTH: usize = 24;
const MAX_STEPS: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Dax,
    Tableau,
}

/// What a name in brackets stands for.
pub enum Meaning<'a> {
    /// With the name of its table, which is empty in Tableau.
    Column(&'a str, &'a str),
    Formula(&'a str),
}

pub type Names<'a> = dyn Fn(Option<&str>, &str) -> Option<Meaning<'a>> + 'a;

/// With the name of the one table that it reads.
pub fn translate(code: &str, syntax: Syntax, names: &Names) -> Option<(String, Vec<Term>)> {
    let mut translator = Translator {
        syntax,
        names,
        table: None,
        steps: 0,
        variables: Vec::new(),
        has_aggregate: false,
    };
    let terms = translator.whole(&tokens(code, syntax)?, &Scope::default())?;
    (translator.has_aggregate && holds_no_secret(&terms))
        .then(|| (translator.table.unwrap_or_default(), terms))
}

pub fn holds_no_secret(terms: &[Term]) -> bool {
    let text = String::from_iter(terms.iter().map(|term| match term {
        Term::Sql(text) | Term::Text(text) | Term::Column(text, _) => text.as_str(),
    }));
    let mut hidden = text.clone();
    secrets::hide(&mut hidden);
    hidden == text
}

#[derive(Clone, Default)]
struct Scope {
    depth: usize,
    is_in_aggregate: bool,
    /// The conditions of the `CALCULATE`s around it, each after its column.
    filters: Vec<(String, Vec<Term>)>,
}

struct Translator<'t, 'a> {
    syntax: Syntax,
    names: &'t Names<'a>,
    table: Option<String>,
    steps: usize,
    /// DAX works a variable out where it is defined, under the filters there.
    variables: Vec<(String, Vec<Term>)>,
    has_aggregate: bool,
}

fn sql(text: &str) -> Vec<Term> {
    vec![Term::Sql(text.to_owned())]
}

fn quotient(above: Vec<Term>, below: Vec<Term>) -> Vec<Term> {
    [above, sql(" * 1e0 / nullif("), below, sql(", 0)")].concat()
}

fn bracketed(terms: Vec<Term>) -> Vec<Term> {
    let mut depth = 0;
    let mut signs = terms.iter().flat_map(|term| match term {
        Term::Sql(text) => text.chars(),
        _ => "".chars(),
    });
    let is_compound = signs.any(|sign| {
        depth += i32::from(sign == '(') - i32::from(sign == ')');
        depth == 0 && "+-*/".contains(sign)
    });
    if is_compound { [sql("("), terms, sql(")")].concat() } else { terms }
}

impl Translator<'_, '_> {
    fn whole(&mut self, mut rest: &[Token], scope: &Scope) -> Option<Vec<Term>> {
        let known = self.variables.len();
        while let [Token::Word(word), Token::Word(name), Token::Sign("="), after @ ..] = rest
            && word == "var"
        {
            rest = after;
            let value = self.sum(&mut rest, scope)?;
            self.variables.push((name.clone(), bracketed(value)));
        }
        if self.variables.len() > known {
            rest = rest.strip_prefix(&[Token::Word("return".to_owned())])?;
        }
        let terms = self.sum(&mut rest, scope).filter(|_| rest.is_empty());
        self.variables.truncate(known);
        terms
    }

    fn sum(&mut self, rest: &mut &[Token], scope: &Scope) -> Option<Vec<Term>> {
        let mut terms = self.product(rest, scope)?;
        while let [Token::Sign(sign @ ("+" | "-")), after @ ..] = rest {
            *rest = after;
            terms.extend([sql(&format!(" {sign} ")), self.product(rest, scope)?].concat());
        }
        Some(terms)
    }

    fn product(&mut self, rest: &mut &[Token], scope: &Scope) -> Option<Vec<Term>> {
        let mut terms = self.factor(rest, scope)?;
        while let [Token::Sign(sign @ ("*" | "/")), after @ ..] = rest {
            *rest = after;
            let next = self.factor(rest, scope)?;
            terms = if *sign == "/" {
                quotient(terms, next)
            } else {
                [terms, sql(" * "), next].concat()
            };
        }
        Some(terms)
    }

    fn factor(&mut self, rest: &mut &[Token], scope: &Scope) -> Option<Vec<Term>> {
        self.spend(1)?;
        let scope = &Scope { depth: scope.depth + 1, ..scope.clone() };
        match rest.split_off_first().filter(|_| scope.depth <= MAX_DEPTH)? {
            Token::Number(number) => Some(sql(number)),
            Token::Sign("-") => Some([sql("(-"), self.factor(rest, scope)?, sql(")")].concat()),
            Token::Group(parts) if parts.len() == 1 => self.whole(&parts[0], scope).map(bracketed),
            Token::Field(table, name) => match (self.names)(table.as_deref(), name)? {
                Meaning::Column(table, column) if scope.is_in_aggregate => {
                    self.column(table, column, Holds::Numbers)
                }
                // In DAX, a measure inside an aggregate is worked out afresh for each row.
                Meaning::Formula(code)
                    if self.syntax == Syntax::Tableau || !scope.is_in_aggregate =>
                {
                    self.whole(&tokens(code, self.syntax)?, scope).map(bracketed)
                }
                _ => None,
            },
            Token::Word(word) => match rest {
                [Token::Group(arguments), after @ ..] => {
                    *rest = after;
                    self.call(word, arguments, scope)
                }
                _ => {
                    let (_, value) = self.variables.iter().rfind(|(name, _)| name == word)?.clone();
                    self.spend(value.len()).filter(|()| !scope.is_in_aggregate).map(|()| value)
                }
            },
            _ => None,
        }
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps += steps;
        (self.steps <= MAX_STEPS).then_some(())
    }

    fn call(
        &mut self,
        function: &str,
        arguments: &[Vec<Token>],
        scope: &Scope,
    ) -> Option<Vec<Term>> {
        use Syntax::*;
        match (self.syntax, function, arguments) {
            // What it gives for a zero is a matter of display, and such a bucket has no value.
            (Dax, "divide", [above, below] | [above, below, _]) => {
                let above = bracketed(self.whole(above, scope)?);
                Some(bracketed(quotient(above, self.whole(below, scope)?)))
            }
            (Dax, "calculate", [value, filters @ ..]) if !scope.is_in_aggregate => {
                let own: Vec<_> =
                    filters.iter().map(|it| self.filter(it)).collect::<Option<_>>()?;
                let mut scope = scope.clone();
                scope.filters.retain(|(column, _)| own.iter().all(|(other, _)| other != column));
                scope.filters.extend(own);
                self.whole(value, &scope).map(bracketed)
            }
            (Dax, "countrows", [table]) => {
                self.whole_table(table)?;
                self.aggregate("count(", None, scope)
            }
            (Dax, "sumx" | "averagex", [table, value]) => {
                self.whole_table(table)?;
                self.aggregate(if function == "sumx" { "sum(" } else { "avg(" }, Some(value), scope)
            }
            (Tableau, "zn", [value]) => {
                Some([sql("coalesce("), self.whole(value, scope)?, sql(", 0)")].concat())
            }
            (_, _, [value]) => {
                let opening = match (self.syntax, function) {
                    (_, "sum") => "sum(",
                    (_, "min") => "min(",
                    (_, "max") => "max(",
                    (Dax, "average") | (Tableau, "avg") => "avg(",
                    (_, "count") | (Dax, "counta") => "count(",
                    (Dax, "distinctcount" | "distinctcountnoblank") | (Tableau, "countd") => {
                        "count(distinct "
                    }
                    _ => return None,
                };
                self.aggregate(opening, Some(value), scope)
            }
            _ => None,
        }
    }

    fn aggregate(
        &mut self,
        opening: &str,
        value: Option<&[Token]>,
        scope: &Scope,
    ) -> Option<Vec<Term>> {
        if scope.is_in_aggregate {
            return None;
        }
        let mut value = match value {
            Some(value) => self.whole(value, &Scope { is_in_aggregate: true, ..scope.clone() })?,
            None => sql(if scope.filters.is_empty() { "*" } else { "1" }),
        };
        if let ([Term::Column(_, holds)], true) = (&mut value[..], opening.starts_with("count")) {
            *holds = Holds::Anything;
        }
        if !scope.filters.is_empty() {
            let conditions = Vec::from_iter(scope.filters.iter().map(|(_, it)| it.clone()));
            let conditions = conditions.join(&Term::Sql(" and ".to_owned()));
            value = [sql("case when "), conditions, sql(" then "), value, sql(" end")].concat();
        }
        self.has_aggregate = true;
        self.spend(value.len()).map(|()| [sql(opening), value, sql(")")].concat())
    }

    /// DAX ignores the case of a text, and takes a blank for zero, false or the empty text.
    fn filter(&mut self, tokens: &[Token]) -> Option<(String, Vec<Term>)> {
        let [Token::Field(table, name), Token::Sign(sign), value @ ..] = tokens else {
            return None;
        };
        let Meaning::Column(table, name) = (self.names)(table.as_deref(), name)? else {
            return None;
        };
        let is_equality = ["=", "<>"].contains(sign);
        let (holds, [before, after], value) = match value {
            [Token::Number(number)] if is_equality || sign.starts_with(['<', '>']) => {
                (Holds::Numbers, ["coalesce(", ", 0)"], sql(number))
            }
            [Token::Text(text)] if is_equality => {
                let around = match *sign == "=" && !text.is_empty() {
                    true => ["lower(", ")"],
                    false => ["lower(coalesce(", ", ''))"],
                };
                (Holds::Texts, around, vec![Term::Text(text.to_lowercase())])
            }
            [Token::Word(flag)] | [Token::Word(flag), Token::Group(_)]
                if is_equality && (flag == "true" || flag == "false") =>
            {
                (Holds::Flags, ["coalesce(", ", false)"], sql(flag))
            }
            _ => return None,
        };
        let column = self.column(table, name, holds)?;
        Some((
            name.to_owned(),
            [sql(before), column, sql(&format!("{after} {sign} ")), value].concat(),
        ))
    }

    fn whole_table(&mut self, tokens: &[Token]) -> Option<()> {
        let [Token::Word(table) | Token::Table(table)] = tokens else { return None };
        self.reads(table)
    }

    fn column(&mut self, table: &str, name: &str, holds: Holds) -> Option<Vec<Term>> {
        self.reads(table).map(|()| vec![Term::Column(name.to_owned(), holds)])
    }

    fn reads(&mut self, table: &str) -> Option<()> {
        let table = table.to_lowercase();
        (*self.table.get_or_insert_with(|| table.clone()) == table).then_some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sql_of(code: &str, syntax: Syntax) -> Option<String> {
        let names = |table: Option<&str>, name: &str| {
            let table = if table == Some("shops") { "Shops" } else { "Sales" };
            Some(match name {
                "Paid" => Meaning::Formula("CALCULATE(SUM(Sales[net]), Sales[state] = \"Paid\")"),
                "Ring" => Meaning::Formula("[Ring] + [Ring]"),
                "Margin" => Meaning::Formula("[net] - [cost] // for each row"),
                _ => Meaning::Column(
                    table,
                    ["net", "cost", "state"].into_iter().find(|it| *it == name)?,
                ),
            })
        };
        let spelt = translate(code, syntax, &names)?.1.into_iter().map(|term| match term {
            Term::Sql(text) | Term::Column(text, _) => text,
            Term::Text(text) => format!("'{text}'"),
        });
        Some(spelt.collect())
    }

    #[test]
    fn arithmetic_on_aggregates_is_translated() {
        let paid = "sum(case when lower(state) = 'paid' then net end)";
        for (code, sql) in [
            ("COUNTROWS ( 'Sales' )", "count(*)".to_owned()),
            ("SUMX(Sales, Sales[net] * 2)", "sum(net * 2)".to_owned()),
            ("CALCULATE([Paid], Sales[state] = \"Open\")", paid.to_owned()),
            (
                "VAR all = SUM(Sales[net]) RETURN 1 - DIVIDE([Paid] - 1, all, 0)",
                format!("1 - (({paid} - 1) * 1e0 / nullif(sum(net), 0))"),
            ),
        ] {
            assert_eq!(sql_of(code, Syntax::Dax), Some(sql), "{code}");
        }
        assert_eq!(
            sql_of("SUM(2 * [Margin]) / COUNTD([state])", Syntax::Tableau).unwrap(),
            "sum(2 * (net - cost)) * 1e0 / nullif(count(distinct state), 0)"
        );
    }

    #[test]
    fn what_is_not_certain_is_not() {
        let deep = format!("{}SUM(Sales[net]){}", "(".repeat(5000), ")".repeat(5000));
        for code in [
            "SUM(Sales[net]) / SUM(Shops[net])",
            "CALCULATE([Paid], ALL(Sales))",
            "CALCULATE([Paid], Shops[state] = \"Open\")",
            "TOTALYTD([Paid], Sales[state])",
            "SUMX(Sales, [Paid])",
            "SUM(Sales[net]) ^ 2",
            "SUM(Sales[gone])",
            "[Ring]",
            "42",
            &deep,
        ] {
            assert_eq!(sql_of(code, Syntax::Dax), None, "{code}");
        }
        for code in ["{FIXED [state] : SUM([net])}", "SUM([net]) * [Parameters].[net]", "[Margin]"]
        {
            assert_eq!(sql_of(code, Syntax::Tableau), None, "{code}");
        }
    }
}
