//! The syntax tree of M, less what has no bearing on where data comes from: types and metadata.
//!
//! Runs of one operator and of `else if` are lists, so that long code does not make a deep tree.

use std::rc::Rc;

pub type Bindings = Vec<(String, Rc<Expr>)>;

#[derive(Debug, PartialEq)]
pub enum Expr {
    Null,
    Logical(bool),
    Number(f64),
    Text(String),
    Name(String),
    List(Vec<Expr>),
    Record(Bindings),
    Let(Bindings, Box<Expr>),
    Function(Rc<Function>),
    /// Pairs of a condition and its result, then the last `else`.
    If(Vec<(Expr, Expr)>, Box<Expr>),
    /// `try a otherwise b`.
    Try(Box<Expr>, Box<Expr>),
    Not(Box<Expr>),
    Operations(Box<Expr>, Vec<(Operator, Expr)>),
    Accesses(Box<Expr>, Vec<Access>),
    /// A value worked out from these in a way that is not followed, such as a type test.
    Other(Vec<Expr>),
}

#[derive(Debug, PartialEq)]
pub struct Function {
    pub parameters: Vec<String>,
    pub body: Expr,
}

#[derive(Debug, PartialEq)]
pub enum Access {
    Call(Vec<Expr>),
    /// `{key}`
    Item(Expr),
    /// `[name]`
    Field(String),
    /// `[[a], [b]]`
    Projection(Vec<String>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Coalesce,
    Or,
    And,
    Equal,
    NotEqual,
    /// `<`, `<=`, `>` and `>=`.
    Compare,
    Combine,
    Arithmetic,
    Meta,
}
