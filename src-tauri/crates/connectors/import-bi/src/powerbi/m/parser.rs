//! A recursive-descent parser for M expressions.

use std::rc::Rc;

use super::{
    lexer::{Lexeme, SyntaxError, Token, lex},
    tree::{Access, Bindings, Expr, Function, Operator},
};
use crate::limits;

type Parsed<T = Expr> = Result<T, SyntaxError>;

/// Binary operators, from the loosest to the tightest.
const LEVELS: &[&[(&str, Operator)]] = {
    use Operator::{And, Arithmetic, Coalesce, Combine, Compare, Equal, Meta, NotEqual, Or};
    &[
        &[("??", Coalesce)],
        &[("or", Or)],
        &[("and", And)],
        &[("=", Equal), ("<>", NotEqual)],
        &[("<", Compare), ("<=", Compare), (">", Compare), (">=", Compare)],
        &[("&", Combine), ("+", Arithmetic), ("-", Arithmetic)],
        &[("*", Arithmetic), ("/", Arithmetic)],
        &[("meta", Meta)],
    ]
};
const NOT_NAMES: &[&str] = &["and", "as", "else", "in", "is", "meta", "or", "otherwise", "then"];

pub fn parse(code: &str) -> Parsed {
    if code.len() > limits::CODE_BYTES {
        return Err(SyntaxError { offset: 0, cause: "it is over the size limit" });
    }
    let mut parser = Parser { code, lexemes: lex(code)?, at: 0, depth: 0 };
    let expression = parser.expression()?;
    if parser.at < parser.lexemes.len() {
        return parser.fail("there is more after the end of the expression");
    }
    Ok(expression)
}

struct Parser<'a> {
    code: &'a str,
    lexemes: Vec<Lexeme>,
    at: usize,
    depth: usize,
}

impl Parser<'_> {
    fn expression(&mut self) -> Parsed {
        self.operations(0)
    }

    fn operations(&mut self, level: usize) -> Parsed {
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        let first = self.operations(level + 1)?;
        let mut rest = Vec::new();
        while let Some((_, operator)) = operators.iter().find(|(sign, _)| self.eat(sign)) {
            rest.push((*operator, self.operations(level + 1)?));
        }
        Ok(if rest.is_empty() { first } else { Expr::Operations(first.into(), rest) })
    }

    /// All recursion passes through here, so this is where depth is counted.
    fn operand(&mut self) -> Parsed {
        if self.depth == limits::NESTING {
            return self.fail("it is nested too deeply");
        }
        self.depth += 1;
        let operand = self.prefixed()?;
        self.depth -= 1;
        let mut is_test = false;
        while self.is("as") || self.is("is") {
            is_test |= self.is("is");
            self.at += 1;
            self.skip_type()?;
        }
        Ok(if is_test { Expr::Other(vec![operand]) } else { operand })
    }

    fn prefixed(&mut self) -> Parsed {
        Ok(if self.eat("let") {
            let bindings = self.bindings("in", Self::name)?;
            Expr::Let(bindings, self.expression()?.into())
        } else if self.eat("if") {
            self.conditional()?
        } else if self.eat("each") {
            self.function(vec!["_".to_owned()])?
        } else if self.eat("try") {
            let attempt = self.expression()?;
            let has_fallback = self.eat("otherwise") || self.eat("catch");
            let fallback = if has_fallback { self.expression()? } else { Expr::Null };
            Expr::Try(attempt.into(), fallback.into())
        } else if self.eat("error") {
            Expr::Other(vec![self.expression()?])
        } else if self.eat("not") {
            Expr::Not(self.operand()?.into())
        } else if self.eat("-") || self.eat("+") {
            Expr::Other(vec![self.operand()?])
        } else if self.eat("type") {
            self.skip_type()?;
            Expr::Other(Vec::new())
        } else if let Some(parameters) = self.parameters() {
            self.function(parameters)?
        } else {
            let subject = self.primary()?;
            self.accesses(subject)?
        })
    }

    fn conditional(&mut self) -> Parsed {
        let mut branches = Vec::new();
        loop {
            let condition = self.expression()?;
            self.require("then")?;
            branches.push((condition, self.expression()?));
            self.require("else")?;
            if !self.eat("if") {
                return Ok(Expr::If(branches, self.expression()?.into()));
            }
        }
    }

    fn function(&mut self, parameters: Vec<String>) -> Parsed {
        Ok(Expr::Function(Rc::new(Function { parameters, body: self.expression()? })))
    }

    /// Takes `(a, optional b as text) as table =>`, or nothing if the brackets are something else.
    fn parameters(&mut self) -> Option<Vec<String>> {
        let start = self.at;
        let parameter = |parser: &mut Self| {
            parser.eat("optional");
            let name = parser.name()?;
            parser.skip_assertion();
            Ok(name)
        };
        let names = self.eat("(").then(|| self.separated(")", parameter).ok()).flatten();
        let names = names.filter(|_| {
            self.skip_assertion();
            self.eat("=>")
        });
        if names.is_none() {
            self.at = start;
        }
        names
    }

    fn primary(&mut self) -> Parsed {
        if self.eat("(") {
            let inner = self.expression()?;
            return self.require(")").map(|()| inner);
        }
        if self.eat("{") {
            return self.separated("}", Self::list_item).map(Expr::List);
        }
        if self.is("[") {
            if !self.is_record() {
                return Ok(Expr::Name("_".to_owned()));
            }
            self.at += 1;
            return self.bindings("]", Self::field_name).map(Expr::Record);
        }
        let literal = match self.token() {
            Some(Token::Text(text)) => Expr::Text(text.clone()),
            Some(Token::Number(number)) => Expr::Number(*number),
            _ if self.is("null") || self.is("...") => Expr::Null,
            _ if self.is("true") || self.is("false") => Expr::Logical(self.is("true")),
            _ => {
                self.eat("@");
                return self.name().map(Expr::Name);
            }
        };
        self.at += 1;
        Ok(literal)
    }

    fn list_item(&mut self) -> Parsed {
        let item = self.expression()?;
        Ok(if self.eat("..") { Expr::Other(vec![item, self.expression()?]) } else { item })
    }

    /// Tells `[a = 1]` and `[]` from the `[a]` of `each [a]`.
    fn is_record(&mut self) -> bool {
        let start = self.at;
        self.at += 1;
        let is_record = self.is("]") || (self.field_name().is_ok() && self.is("="));
        self.at = start;
        is_record
    }

    fn accesses(&mut self, subject: Expr) -> Parsed {
        let mut accesses = Vec::new();
        let closed_field = |parser: &mut Self| {
            let name = parser.field_name()?;
            parser.require("]").map(|()| name)
        };
        loop {
            accesses.push(if self.eat("(") {
                Access::Call(self.separated(")", Self::expression)?)
            } else if self.eat("{") {
                let key = self.expression()?;
                self.require("}").map(|()| Access::Item(key))?
            } else if !self.eat("[") {
                break;
            } else if self.is("[") {
                let field =
                    |parser: &mut Self| parser.require("[").and_then(|()| closed_field(parser));
                Access::Projection(self.separated("]", field)?)
            } else {
                Access::Field(closed_field(self)?)
            });
            self.eat("?");
        }
        Ok(if accesses.is_empty() { subject } else { Expr::Accesses(subject.into(), accesses) })
    }

    fn bindings(&mut self, end: &str, name: fn(&mut Self) -> Parsed<String>) -> Parsed<Bindings> {
        self.separated(end, |parser| {
            let name = name(parser)?;
            parser.require("=")?;
            Ok((name, Rc::new(parser.expression()?)))
        })
    }

    fn separated<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(item(self)?);
            if !self.is(end) {
                self.require(",")?;
            }
        }
        Ok(items)
    }

    fn name(&mut self) -> Parsed<String> {
        let name = match self.token() {
            Some(Token::Word(word)) if !NOT_NAMES.contains(&word.as_str()) => word.clone(),
            Some(Token::Quoted(name)) => name.clone(),
            _ => return self.fail("a name or a value is missing"),
        };
        self.at += 1;
        Ok(name)
    }

    /// A field's name needs no quotes around spaces, digits or keywords.
    fn field_name(&mut self) -> Parsed<String> {
        if matches!(self.token(), Some(Token::Quoted(_))) {
            return self.name();
        }
        let start = self.at;
        while self.token().is_some() && !["=", "]", "[", ","].iter().any(|end| self.is(end)) {
            self.at += 1;
        }
        let parts = &self.lexemes[start..self.at];
        match parts.first().zip(parts.last()) {
            Some((first, last)) => Ok(self.code[first.span.start..last.span.end].to_owned()),
            None => self.fail("a field's name is missing"),
        }
    }

    fn skip_assertion(&mut self) {
        if self.eat("as") {
            self.eat("nullable");
            self.at = self.lexemes.len().min(self.at + 1);
        }
    }

    fn skip_type(&mut self) -> Parsed<()> {
        self.eat("nullable");
        let (is_table, is_function) = (self.is("table"), self.is("function"));
        let is_open = |parser: &Self| ["(", "[", "{"].iter().any(|open| parser.is(open));
        if !is_open(self) {
            self.name()?;
            if !(is_table || is_function) || !is_open(self) {
                return Ok(());
            }
        }
        let mut depth = 0_usize;
        while self.token().is_some() {
            depth += usize::from(is_open(self));
            depth -= usize::from([")", "]", "}"].iter().any(|close| self.is(close)));
            self.at += 1;
            if depth == 0 {
                return Ok(());
            }
        }
        self.fail("a type is not closed")
    }

    fn token(&self) -> Option<&Token> {
        self.lexemes.get(self.at).map(|lexeme| &lexeme.token)
    }

    fn is(&self, wanted: &str) -> bool {
        matches!(self.token(), Some(Token::Word(text) | Token::Sign(text)) if text == wanted)
    }

    fn eat(&mut self, wanted: &str) -> bool {
        let found = self.is(wanted);
        self.at += usize::from(found);
        found
    }

    fn require(&mut self, wanted: &str) -> Parsed<()> {
        if self.eat(wanted) { Ok(()) } else { self.fail("a comma, bracket or keyword is missing") }
    }

    fn fail<T>(&self, cause: &'static str) -> Parsed<T> {
        let offset = self.lexemes.get(self.at).map_or(self.code.len(), |next| next.span.start);
        Err(SyntaxError { offset, cause })
    }
}
