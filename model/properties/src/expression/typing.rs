//! Type-checking an expression, and finding out on the way what it reads.
//!
//! CEL's interpreter finds a type error only when it gets there, which may be hours into a search.

use cel::IdedExpr;
use cel::common::ast::operators::*;
use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, MapExpr, SelectExpr,
};
use itertools::Itertools;
use raftcheck_system::{ServerId, Shown};
use strum::VariantArray;

use super::names::{self, CALLS, OF_STEP, SERVERS};
use super::seen::{Field, Reads};
use super::types::{Type, roles};
use super::values::UNREADABLE;
use super::{Scope, Subject};
use crate::{ServerSet, StepKind};

/// How deeply loops may nest. Each level multiplies the cost of one evaluation, which nothing can interrupt.
const MAX_LOOPS: usize = 5;

const LITERALS: &str =
    "only whole numbers, strings, true, false, null, lists and maps can be written here";

#[derive(Default)]
pub struct Findings {
    pub named: ServerSet,
    pub counts_terms: bool,
    pub reads: Reads,
}

pub fn check(expression: &IdedExpr, scope: &Scope<'_>) -> Result<Findings, String> {
    let mut checker = Checker {
        scope,
        bound: Vec::new(),
        found: Findings::default(),
    };
    checker.found.reads.keys = scope.keys;
    checker.expect(expression, &Type::Bool)?;
    Ok(checker.found)
}

struct Checker<'a> {
    scope: &'a Scope<'a>,
    /// The variables of the loops around the part in hand.
    bound: Vec<(&'a str, Type)>,
    found: Findings,
}

impl<'a> Checker<'a> {
    fn expect(&mut self, expression: &'a IdedExpr, wanted: &Type) -> Result<Type, String> {
        let found = self.type_of(expression)?;
        self.unify(wanted, &found)
    }

    fn both(&mut self, a: &'a IdedExpr, b: &'a IdedExpr) -> Result<Type, String> {
        let first = self.type_of(a)?;
        self.expect(b, &first)
    }

    /// The type of two values that are compared or mixed.
    fn unify(&mut self, wanted: &Type, found: &Type) -> Result<Type, String> {
        use Type::*;
        let mismatch = || format!("type error: expected {wanted}, found {found}");
        Ok(match (wanted, found) {
            (Anything | Null, other) | (other, Anything | Null) => other.clone(),
            (Unordered(_), _) | (_, Unordered(_)) => return Err(mismatch()),
            (Dynamic, other) | (other, Dynamic) => self.meet_dynamic(other)?,
            (List(wanted), List(found)) => self.unify(wanted, found)?.list(),
            (Map(key, value), Map(other_key, other_value)) => {
                Type::map(self.unify(key, other_key)?, self.unify(value, other_value)?)
            }
            (Int, Term) | (Term, Int) => {
                self.found.counts_terms = true;
                Int
            }
            (Strings(some), Strings(more)) => Strings([&some[..], more].concat()),
            (Strings(all), other @ (Name | Role | Kind))
            | (other @ (Name | Role | Kind), Strings(all)) => {
                all.iter().try_for_each(|text| self.string(text, other))?;
                other.clone()
            }
            _ if wanted == found => found.clone(),
            _ => return Err(mismatch()),
        })
    }

    /// A value of unknown type may be a term, a number or a name, so the worst is assumed.
    fn meet_dynamic(&mut self, other: &Type) -> Result<Type, String> {
        match other {
            Type::Bool | Type::Name | Type::Role | Type::Kind => return Ok(other.clone()),
            Type::Strings(all) => all.iter().for_each(|text| _ = self.single_out(text)),
            Type::List(item) => drop(self.unify(&Type::Dynamic, item)?),
            Type::Map(key, value) => {
                self.unify(&Type::Dynamic, key)?;
                self.unify(&Type::Dynamic, value)?;
            }
            _ => self.found.counts_terms = true,
        }
        Ok(Type::Dynamic)
    }

    /// Notes that the server of this `name` is told from the others, if there is one.
    fn single_out(&mut self, name: &str) -> Option<ServerId> {
        let server = ServerId::at(self.scope.servers.iter().position(|own| own == name)?);
        self.found.named.extend([server]);
        Some(server)
    }

    /// Checks that a string is a name, a role or a kind, as is `wanted`.
    fn string(&mut self, text: &str, wanted: &Type) -> Result<(), String> {
        let kinds = || StepKind::VARIANTS.iter().map(StepKind::to_string);
        let is_known = match wanted {
            Type::Name => text.is_empty() || self.single_out(text).is_some(),
            Type::Role => roles().contains(&text),
            // A variant or an adapter has kinds of its own.
            _ => self.scope.own != Some(&Shown::Nothing) || kinds().any(|kind| kind == text),
        };
        match wanted {
            _ if is_known => Ok(()),
            Type::Kind => Err(format!(
                "{text:?} is no kind of step. The kinds are: {}",
                kinds().join(", ")
            )),
            _ if roles().contains(&text) || self.single_out(text).is_some() || text.is_empty() => {
                Err(format!("type error: expected {wanted}, found {text:?}"))
            }
            _ => Err(format!(
                "{text:?} is neither a role ({}) nor a server ({})",
                roles().join(", "),
                self.scope.servers.join(", ")
            )),
        }
    }

    fn type_of(&mut self, expression: &'a IdedExpr) -> Result<Type, String> {
        let found = self.type_as_owner(expression)?;
        let is_own = |select: &SelectExpr| select.field == Field::Own.to_string();
        self.found.reads.all_own |=
            matches!(&expression.expr, Expr::Select(select) if is_own(select));
        Ok(found)
    }

    /// The type of an `expression` of which only one field may be read.
    fn type_as_owner(&mut self, expression: &'a IdedExpr) -> Result<Type, String> {
        match &expression.expr {
            Expr::Literal(LiteralValue::Boolean(_)) => Ok(Type::Bool),
            Expr::Literal(LiteralValue::Int(_)) => Ok(Type::Int),
            Expr::Literal(LiteralValue::Null) => Ok(Type::Null),
            Expr::Literal(LiteralValue::String(text)) => {
                Ok(Type::Strings(vec![String::from(&**text)]))
            }
            Expr::Ident(name) => self.variable(name),
            Expr::List(list) => (list.elements.iter())
                .try_fold(Type::Anything, |so_far, item| self.expect(item, &so_far))
                .map(Type::list),
            Expr::Map(map) => self.map(map),
            Expr::Select(select) => self.select(select),
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(comprehension) => self.comprehension(comprehension),
            _ => Err(LITERALS.to_owned()),
        }
    }

    fn map(&mut self, map: &'a MapExpr) -> Result<Type, String> {
        let mut key = Type::Anything;
        let mut value = Type::Anything;
        for entry in &map.entries {
            let EntryExpr::MapEntry(entry) = &entry.expr else {
                return Err(LITERALS.to_owned());
            };
            key = self.expect(&entry.key, &key)?;
            value = self.expect(&entry.value, &value)?;
        }
        Ok(Type::map(key, value))
    }

    fn variable(&mut self, name: &str) -> Result<Type, String> {
        if let Some((_, bound)) = self.bound.iter().rfind(|(bound, _)| *bound == name) {
            return Ok(bound.clone());
        }
        let servers = self.scope.servers;
        let unknown =
            |known: String| format!("there is no variable `{name}`. The variables are: {known}");
        if self.scope.subject == Subject::Step {
            let types = [
                Type::Server,
                Type::Server,
                Type::Message,
                Type::Message.list(),
            ];
            let found = OF_STEP.into_iter().zip(types).find(|(own, _)| *own == name);
            return found
                .map(|(_, of)| of)
                .ok_or_else(|| unknown(OF_STEP.join(", ")));
        }
        let mut named = servers.iter().enumerate();
        match named.find(|(place, server)| names::variable(*place, server) == name) {
            Some((_, server)) => {
                self.single_out(server);
                Ok(Type::Server)
            }
            None if name == SERVERS => Ok(Type::Server.list()),
            None if name == CALLS && self.scope.has_calls => {
                self.found.reads.calls = true;
                Ok(Type::record("a call", [("effect", Type::Int), ("owner", Type::Int)]).list())
            }
            None if name == CALLS => Err(
                "there are no `calls` without a write, and \"order\" in clients.commands"
                    .to_owned(),
            ),
            None => Err(unknown(format!(
                "{SERVERS}, {CALLS}, {}",
                servers.join(", ")
            ))),
        }
    }

    /// `owner.field`, or `has(owner.field)`.
    fn select(&mut self, select: &'a SelectExpr) -> Result<Type, String> {
        let owner = self.type_as_owner(&select.operand)?;
        let name = &select.field;
        if matches!(&select.operand.expr, Expr::Select(inner) if inner.field == Field::Own.to_string())
        {
            self.found.reads.own.insert(name.clone());
        }
        let found = self.field(&owner, name)?;
        match owner {
            _ if !select.test => Ok(found),
            Type::Server | Type::Record(..) => Err(format!(
                "`has` would always be true, since {owner} always has `{name}`: compare that with '' or null"
            )),
            _ => Ok(Type::Bool),
        }
    }

    fn field(&mut self, owner: &Type, name: &str) -> Result<Type, String> {
        let Some(fields) = owner.fields(self.scope.keys) else {
            return match owner {
                Type::Map(..) | Type::Dynamic => {
                    self.item(owner, &Type::Strings(vec![name.to_owned()]))
                }
                _ => Err(format!("type error: {owner} has no field `{name}`")),
            };
        };
        let Some((_, found)) = fields.iter().find(|(own, _)| own == name) else {
            let known = fields.iter().map(|(name, _)| name).join(", ");
            return Err(format!(
                "{owner} has no field `{name}`. Its fields are: {known}"
            ));
        };
        let field = name.parse().ok().filter(|_| *owner == Type::Server);
        self.found.reads.fields.extend(field);
        let found = match (field, self.scope.own) {
            (Some(Field::Own), Some(Shown::Nothing)) => {
                return Err("only a variant has an `own`".to_owned());
            }
            (Some(Field::Own), Some(sample)) => Type::of(sample),
            _ => found.clone(),
        };
        match found {
            Type::Opaque => Err(format!("`{name}` shows no parts: {UNREADABLE}")),
            found => Ok(found),
        }
    }

    /// The type of `owner[key]`.
    fn item(&mut self, owner: &Type, key: &Type) -> Result<Type, String> {
        let item = match (owner, key) {
            (Type::Map(keys, values), _) => {
                return self.unify(keys, key).map(|_| (**values).clone());
            }
            (Type::Record(..), Type::Strings(names)) => {
                return names.iter().try_fold(Type::Anything, |so_far, name| {
                    let field = self.field(owner, name)?;
                    self.unify(&so_far, &field)
                });
            }
            (Type::List(item), _) => self.unify(&Type::Int, key).map(|_| (**item).clone())?,
            (Type::Dynamic, _) => self.unify(owner, key).map(|_| Type::Dynamic)?,
            _ => return Err(format!("type error: {owner} cannot be indexed")),
        };
        // Which server comes first is a matter of names.
        if matches!(item, Type::Server | Type::Name | Type::Dynamic)
            && !matches!(key, Type::Name | Type::Strings(_))
        {
            self.found.named = ServerId::all(self.scope.servers.len()).collect();
        }
        Ok(item)
    }

    /// What a loop over a value of this type goes through, and `in` looks among.
    fn element_of(whole: &Type) -> Result<Type, String> {
        match whole {
            Type::List(element) | Type::Unordered(element) | Type::Map(element, _) => {
                Ok((**element).clone())
            }
            Type::Dynamic | Type::Anything => Ok(whole.clone()),
            Type::Record(_, fields) => Ok(Type::Strings(
                fields.iter().map(|(name, _)| name.clone()).collect(),
            )),
            _ => Err(format!(
                "type error: expected a list or a map, found {whole}"
            )),
        }
    }

    fn call(&mut self, call: &'a CallExpr) -> Result<Type, String> {
        let arguments = call
            .target
            .as_deref()
            .into_iter()
            .chain(&call.args)
            .collect_vec();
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
                Type::Int | Type::Term | Type::Dynamic => Ok(Type::Bool),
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
            (IN, &[item, whole]) => {
                let element = Self::element_of(&self.type_of(whole)?)?;
                self.expect(item, &element).map(|_| Type::Bool)
            }
            (INDEX, &[owner, key]) => {
                let owner = self.type_of(owner)?;
                let key = self.type_of(key)?;
                self.item(&owner, &key)
            }
            ("size", &[whole]) => Self::element_of(&self.type_of(whole)?).map(|_| Type::Int),
            (name, _) => {
                arguments
                    .iter()
                    .try_for_each(|argument| self.type_of(argument).map(drop))?;
                Err(format!(
                    "`{name}` cannot be called like this. The functions are: size, has, all, exists, exists_one, filter, map"
                ))
            }
        }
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
        let range = self.type_of(iter_range)?;
        let element = Self::element_of(&range)?;
        let initial = self.type_of(accu_init)?;
        let outer = self.bound.len();
        if outer / 2 == MAX_LOOPS {
            return Err(format!(
                "at most {MAX_LOOPS} of all, exists, filter and map may be nested"
            ));
        }
        self.bound.extend([
            (accu_var.as_str(), initial.clone()),
            (iter_var.as_str(), element),
        ]);
        self.expect(loop_cond, &Type::Bool)?;
        self.bound[outer].1 = self.expect(loop_step, &initial)?;
        let result = self.type_of(result)?;
        self.bound.truncate(outer);
        Ok(match result {
            Type::List(item) if !matches!(range, Type::List(_)) => Type::Unordered(item),
            result => result,
        })
    }
}
