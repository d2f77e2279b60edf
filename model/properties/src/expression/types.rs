//! Type-checking an expression, and finding out on the way what it reads.
//!
//! CEL's interpreter finds a type error only when it gets there, which may be hours into a search.

use std::collections::BTreeSet;
use std::fmt;

use cel::IdedExpr;
use cel::common::ast::operators::*;
use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, LiteralValue};
use raftcheck_system::ServerId;
use strum::VariantNames;

use super::names::{self, SERVERS};
use super::seen::Field;
use crate::{Role, ServerSet};

/// How deeply loops may nest. Each level multiplies the cost of one evaluation, which nothing can interrupt.
const MAX_LOOPS: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
enum Type {
    Bool,
    Int,
    Term,
    Name,
    Role,
    /// A string that is both a role and the name of this server. What it meets decides.
    NameOrRole(ServerId),
    Server,
    Entry,
    List(Box<Type>),
    /// What an empty list holds.
    Anything,
}

impl Type {
    fn list(self) -> Self {
        Self::List(Box::new(self))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bool => "true or false",
            Self::Int => "a number",
            Self::Term => "a term",
            Self::Name => "a server's name",
            Self::Role => "a role",
            Self::NameOrRole(_) => "a role or a server's name",
            Self::Server => "a server",
            Self::Entry => "an entry",
            Self::List(_) => "a list",
            Self::Anything => "anything",
        })
    }
}

#[derive(Default)]
pub struct Reads {
    pub named: ServerSet,
    pub counts_terms: bool,
    pub fields: BTreeSet<Field>,
}

pub fn check(expression: &IdedExpr, servers: &[String]) -> Result<Reads, String> {
    let mut checker = Checker {
        servers,
        scope: Vec::new(),
        reads: Reads::default(),
    };
    checker.expect(expression, &Type::Bool)?;
    Ok(checker.reads)
}

struct Checker<'a> {
    servers: &'a [String],
    scope: Vec<(&'a str, Type)>,
    reads: Reads,
}

impl<'a> Checker<'a> {
    fn expect(&mut self, expression: &'a IdedExpr, wanted: &Type) -> Result<Type, String> {
        let found = self.type_of(expression)?;
        self.unify(wanted, &found)
    }

    fn unify(&mut self, wanted: &Type, found: &Type) -> Result<Type, String> {
        match (wanted, found) {
            (Type::Anything, other) | (other, Type::Anything) => Ok(other.clone()),
            (Type::List(wanted), Type::List(found)) => Ok(self.unify(wanted, found)?.list()),
            (Type::Int, Type::Term) | (Type::Term, Type::Int) => {
                self.reads.counts_terms = true;
                Ok(Type::Int)
            }
            (Type::NameOrRole(_), Type::Role) | (Type::Role, Type::NameOrRole(_)) => Ok(Type::Role),
            (Type::NameOrRole(server), other @ (Type::Name | Type::NameOrRole(_)))
            | (other @ Type::Name, Type::NameOrRole(server)) => {
                self.single_out(*server);
                Ok(other.clone())
            }
            _ if wanted == found => Ok(found.clone()),
            _ => Err(format!("type error: expected {wanted}, found {found}")),
        }
    }

    fn element_of(&mut self, list: &'a IdedExpr) -> Result<Type, String> {
        match self.expect(list, &Type::Anything.list())? {
            Type::List(element) => Ok(*element),
            other => Ok(other),
        }
    }

    fn type_of(&mut self, expression: &'a IdedExpr) -> Result<Type, String> {
        match &expression.expr {
            Expr::Literal(LiteralValue::Boolean(_)) => Ok(Type::Bool),
            Expr::Literal(LiteralValue::Int(_)) => Ok(Type::Int),
            Expr::Literal(LiteralValue::String(text)) => self.string(text),
            Expr::Ident(name) => self.variable(name),
            Expr::List(list) => list
                .elements
                .iter()
                .try_fold(Type::Anything, |so_far, item| self.expect(item, &so_far))
                .map(Type::list),
            Expr::Select(select) if !select.test => {
                let owner = self.type_of(&select.operand)?;
                self.field(&owner, &select.field)
            }
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(comprehension) => self.comprehension(comprehension),
            _ => Err(
                "only whole numbers, strings, true, false and lists can be written here".to_owned(),
            ),
        }
    }

    fn single_out(&mut self, server: ServerId) {
        self.reads.named = self.reads.named | ServerSet::of(server);
    }

    fn string(&mut self, text: &str) -> Result<Type, String> {
        let roles = &Role::VARIANTS[..Role::Outsider as usize];
        let server = self
            .servers
            .iter()
            .position(|server| server == text)
            .map(ServerId::at);
        match (server, roles.contains(&text)) {
            (Some(server), true) => Ok(Type::NameOrRole(server)),
            (Some(server), false) => {
                self.single_out(server);
                Ok(Type::Name)
            }
            (None, true) => Ok(Type::Role),
            (None, false) if text.is_empty() => Ok(Type::Name),
            (None, false) => Err(format!(
                "{text:?} is neither a role ({}) nor a server ({})",
                roles.join(", "),
                self.servers.join(", ")
            )),
        }
    }

    fn variable(&mut self, name: &str) -> Result<Type, String> {
        let bound = self
            .scope
            .iter()
            .rfind(|(bound, _)| *bound == name)
            .map(|(_, bound)| bound.clone());
        let mut servers = self.servers.iter().enumerate();
        let server = servers.position(|(place, server)| names::variable(place, server) == name);
        match (bound, server) {
            (Some(bound), _) => Ok(bound),
            (None, _) if name == SERVERS => Ok(Type::Server.list()),
            (None, Some(place)) => {
                self.single_out(ServerId::at(place));
                Ok(Type::Server)
            }
            (None, None) => Err(format!(
                "there is no variable `{name}`. The variables are: {SERVERS}, {}",
                self.servers.join(", ")
            )),
        }
    }

    fn field(&mut self, owner: &Type, name: &str) -> Result<Type, String> {
        let field = match (owner, name) {
            (Type::Entry, "index") => return Ok(Type::Int),
            (Type::Entry, "term") => return Ok(Type::Term),
            (Type::Entry, _) => {
                return Err(format!(
                    "an entry has no field `{name}`. Its fields are: index, term"
                ));
            }
            (Type::Server, _) => name.parse().map_err(|_| {
                format!(
                    "a server has no field `{name}`. Its fields are: {}",
                    Field::VARIANTS.join(", ")
                )
            })?,
            _ => return Err(format!("type error: {owner} has no field `{name}`")),
        };
        self.reads.fields.insert(field);
        Ok(match field {
            Field::Name | Field::Vote => Type::Name,
            Field::Role => Type::Role,
            Field::Term => Type::Term,
            Field::Log => Type::Entry.list(),
            Field::LastIndex | Field::Compacted | Field::Commit | Field::Applied => Type::Int,
            Field::Voters | Field::Learners => Type::Name.list(),
            Field::Joint => Type::Bool,
        })
    }

    fn call(&mut self, call: &'a CallExpr) -> Result<Type, String> {
        let arguments: Vec<&IdedExpr> = call
            .target
            .as_deref()
            .into_iter()
            .chain(&call.args)
            .collect();
        match (call.func_name.as_str(), &arguments[..]) {
            (LOGICAL_AND | LOGICAL_OR | LOGICAL_NOT | NOT_STRICTLY_FALSE, _) => arguments
                .iter()
                .try_fold(Type::Bool, |flag, argument| self.expect(argument, &flag)),
            (CONDITIONAL, &[condition, then, otherwise]) => {
                self.expect(condition, &Type::Bool)?;
                self.both(then, otherwise)
            }
            (EQUALS | NOT_EQUALS, &[a, b]) => self.both(a, b).map(|_| Type::Bool),
            (LESS | LESS_EQUALS | GREATER | GREATER_EQUALS, &[a, b]) => match self.both(a, b)? {
                Type::Int | Type::Term => Ok(Type::Bool),
                other => Err(format!(
                    "type error: only numbers and terms have an order, not {other}"
                )),
            },
            (ADD, &[a, b]) => match self.both(a, b)? {
                list @ Type::List(_) => Ok(list),
                other => self.unify(&Type::Int, &other),
            },
            (SUBSTRACT | MULTIPLY | DIVIDE | MODULO | NEGATE, _) => arguments
                .iter()
                .try_fold(Type::Int, |number, argument| self.expect(argument, &number)),
            (IN, &[item, list]) => {
                let element = self.element_of(list)?;
                self.expect(item, &element).map(|_| Type::Bool)
            }
            (INDEX, &[list, place]) => {
                self.expect(place, &Type::Int)?;
                let element = self.element_of(list)?;
                // Which server comes first is a matter of names.
                if matches!(element, Type::Server | Type::Name | Type::NameOrRole(_)) {
                    self.reads.named = ServerId::all(self.servers.len()).collect();
                }
                Ok(element)
            }
            ("size", &[list]) => self.element_of(list).map(|_| Type::Int),
            (name, _) => Err(format!(
                "`{name}` cannot be called like this. The functions are: size, all, exists, exists_one, filter, map"
            )),
        }
    }

    fn both(&mut self, a: &'a IdedExpr, b: &'a IdedExpr) -> Result<Type, String> {
        let first = self.type_of(a)?;
        self.expect(b, &first)
    }

    /// What `all`, `exists`, `filter` and `map` are expanded to.
    fn comprehension(&mut self, comprehension: &'a ComprehensionExpr) -> Result<Type, String> {
        let ComprehensionExpr {
            iter_range,
            iter_var,
            accu_var,
            accu_init,
            loop_cond,
            loop_step,
            result,
            ..
        } = comprehension;
        let element = self.element_of(iter_range)?;
        let initial = self.type_of(accu_init)?;
        let outer = self.scope.len();
        if outer / 2 == MAX_LOOPS {
            return Err(format!(
                "at most {MAX_LOOPS} of all, exists, filter and map may be nested"
            ));
        }
        self.scope.extend([
            (accu_var.as_str(), initial.clone()),
            (iter_var.as_str(), element),
        ]);
        self.expect(loop_cond, &Type::Bool)?;
        self.scope[outer].1 = self.expect(loop_step, &initial)?;
        let result = self.type_of(result);
        self.scope.truncate(outer);
        result
    }
}
