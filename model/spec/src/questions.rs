//! A spec's expressions: `[invariants]`, `[transitions]`, `[goals]`, and those that a variant brings.

use std::collections::BTreeMap;

use itertools::Itertools;
use raftcheck_properties::{Expression, Field, Property, Scope, Subject};
use raftcheck_system::Shown;

use crate::Spec;
use crate::validate::{Invalid, require};

/// Expressions by name, as a variant lists them.
pub type Named = &'static [(&'static str, &'static str)];

/// What a variant asks of every spec that runs it.
#[derive(Clone, Copy, Default)]
pub struct Questions {
    pub invariants: Named,
    pub transitions: Named,
    /// Goals that a spec may list in `expect.reachable` or `expect.unreachable`.
    pub milestones: Named,
}

/// A spec's expressions, ready to be evaluated.
pub struct Compiled {
    /// They include the goals that must be unreachable.
    pub invariants: Vec<Expression>,
    pub transitions: Vec<Expression>,
    /// The goals that must be reached.
    pub goals: Vec<Expression>,
}

/// The expression of a line of a script, if it is an assertion.
pub fn assertion(line: &str) -> Option<&str> {
    let (word, source) = line.trim().split_once(' ')?;
    word.eq_ignore_ascii_case("assert").then_some(source)
}

impl Spec {
    /// Adds the `questions` of the variant of this `name`, so that results, traces and the baseline have them. A
    /// spec that has them from an earlier version of the variant gets the new ones.
    pub fn adopt(&mut self, name: &str, questions: &Questions) {
        let prefix = format!("{name}/");
        for (table, own) in [
            (&mut self.invariants, questions.invariants),
            (&mut self.transitions, questions.transitions),
        ] {
            table.extend(
                own.iter()
                    .map(|(name, source)| (format!("{prefix}{name}"), source.to_string())),
            );
        }
        for &(name, source) in questions.milestones {
            if self.expect.reachable.contains(name) || self.expect.unreachable.contains(name) {
                self.goals
                    .entry(name.to_owned())
                    .or_insert_with(|| source.to_owned());
            }
        }
    }

    /// What an expression about a state may name, if a new server shows this as its `own`.
    pub fn scope<'a>(&'a self, own: Option<&'a Shown>) -> Scope<'a> {
        Scope {
            keys: self.bounds.keys,
            has_calls: self.has_effects(),
            own,
            ..Scope::of(&self.cluster.servers.0)
        }
    }

    /// Fails with the first expression that is not well typed, if a new server shows this as its `own`.
    pub fn compile(&self, own: Option<&Shown>) -> Result<Compiled, Invalid> {
        let table = |key: &str, table: &BTreeMap<String, String>, subject| {
            let scope = Scope {
                subject,
                ..self.scope(own)
            };
            let compile = |(name, source): (&String, &String)| {
                Expression::compile(name, source, &scope).map_err(|cause| Invalid {
                    key: format!("{key}.{name}"),
                    cause,
                })
            };
            table.iter().map(compile).try_collect::<_, Vec<_>, _>()
        };
        let mut invariants = table("invariants", &self.invariants, Subject::State)?;
        let mut goals = table("goals", &self.goals, Subject::State)?;
        for mut goal in goals.extract_if(.., |goal| self.expect.unreachable.contains(&goal.name)) {
            goal.is_forbidden = true;
            invariants.push(goal);
        }
        Ok(Compiled {
            invariants,
            transitions: table("transitions", &self.transitions, Subject::Step)?,
            goals,
        })
    }

    /// The names of the goals that some run must reach.
    pub fn sought_goals(&self) -> impl Iterator<Item = &String> {
        self.goals
            .keys()
            .filter(|name| !self.expect.unreachable.contains(*name))
    }

    /// The properties that stand for its own expressions, of those that it has.
    pub fn own_properties(&self) -> impl Iterator<Item = Property> {
        let has_invariants = !self.invariants.is_empty() || !self.expect.unreachable.is_empty();
        let invariants = has_invariants.then_some(Property::Invariants);
        invariants
            .into_iter()
            .chain((!self.transitions.is_empty()).then_some(Property::Transitions))
    }

    /// Whether an expression, or an assertion of the script, reads this `field` of a server.
    pub fn reads(&self, field: Field) -> bool {
        let compiled = self.compile(None).into_iter();
        let in_tables =
            compiled.flat_map(|all| [all.invariants, all.transitions, all.goals].concat());
        let assertions = self.script.iter().filter_map(|line| assertion(line));
        let in_script =
            assertions.flat_map(|source| Expression::compile("", source, &self.scope(None)));
        in_tables
            .chain(in_script)
            .any(|expression| expression.fields().contains(&field))
    }

    /// The part of validation that must wait until the spec has the questions of its variant.
    pub fn validate_questions(&self) -> Result<(), Invalid> {
        let expect = &self.expect;
        for (key, names) in [
            ("expect.reachable", &expect.reachable),
            ("expect.unreachable", &expect.unreachable),
        ] {
            let unknown = names.iter().find(|name| !self.goals.contains_key(*name));
            require(unknown.is_none(), key, || {
                let name = unknown.iter().join("");
                format!("`{name}` is neither in [goals] nor a milestone of a variant")
            })?;
        }
        require(
            expect.reachable.is_disjoint(&expect.unreachable),
            "expect.unreachable",
            || "a goal cannot be both required and forbidden".into(),
        )?;
        let unshown = [Field::MatchIndex, Field::NextIndex].into_iter();
        let unshown = unshown
            .filter(|_| self.adapter.is_some())
            .find(|&field| self.reads(field));
        require(unshown.is_none(), "adapter", || {
            format!("an adapter does not show `{}`", unshown.iter().join(""))
        })?;
        self.require_subjects(|_| true)
    }
}
