//! A spec's own questions about states and steps, in CEL.

mod names;
mod seen;
mod types;
mod typing;
mod values;

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use cel::{Context, Env, Program, Value};
use itertools::Itertools;
use raftcheck_system::{ServerId, Shown, numbering};

pub use seen::Field;
use seen::Reads;
pub(crate) use seen::Seen;

use crate::{Change, ServerSet, Values, View};

const MAX_LENGTH: usize = 2_000;

/// What an expression is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// Every server at one moment.
    State,
    /// One step of one server.
    Step,
}

/// All that an expression may name.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'a> {
    pub subject: Subject,
    pub servers: &'a [String],
    /// How many keys the state machine has.
    pub keys: u8,
    /// Whether there is an outside service.
    pub has_calls: bool,
    /// What a new server shows as its `own`, from which the types there are taken. `None` if that is not known yet.
    pub own: Option<&'a Shown>,
}

impl<'a> Scope<'a> {
    /// The scope of an expression about the state of these `servers`.
    pub fn of(servers: &'a [String]) -> Self {
        Self {
            subject: Subject::State,
            servers,
            keys: Values::KEYS as u8,
            has_calls: false,
            own: None,
        }
    }
}

/// An expression that is known to be well typed, and what it depends on.
#[derive(Clone, Debug)]
pub struct Expression {
    pub name: String,
    pub source: String,
    pub subject: Subject,
    /// Whether it is a goal that no run may reach, and so an invariant that must be false.
    pub is_forbidden: bool,
    /// The servers that it can tell from the others.
    pub named: ServerSet,
    /// Whether the expression may do more with terms than compare them with each other.
    pub counts_terms: bool,
    reads: Reads,
    servers: Vec<String>,
    program: Arc<Program>,
}

impl Expression {
    /// Fails with what is wrong with `source`.
    pub fn compile(name: &str, source: &str, scope: &Scope<'_>) -> Result<Self, String> {
        if source.len() > MAX_LENGTH {
            return Err(format!(
                "an expression may have at most {MAX_LENGTH} characters"
            ));
        }
        let text = match scope.subject {
            Subject::State => &names::with_variables(source, scope.servers),
            Subject::Step => source,
        };
        let program = Program::compile(text).map_err(|errors| match errors.errors.first() {
            Some(error) => format!(
                "this is not valid CEL, at column {}: {}",
                error.pos.1, error.msg
            ),
            None => "this is not valid CEL".to_owned(),
        })?;
        let found = typing::check(program.expression(), scope)?;
        Ok(Self {
            name: name.to_owned(),
            source: source.to_owned(),
            subject: scope.subject,
            is_forbidden: false,
            named: found.named,
            counts_terms: found.counts_terms,
            reads: found.reads,
            servers: scope.servers.to_vec(),
            program: Arc::new(program),
        })
    }

    /// The fields of a server that it reads.
    pub fn fields(&self) -> &BTreeSet<Field> {
        &self.reads.fields
    }

    /// A field that it reads and that closing a term forgets. Whether that goes for a part of `own` is audited.
    pub fn reads_forgotten(&self) -> Option<Field> {
        use Field::*;
        let mut fields = self.fields().iter().copied();
        fields.find(|field| matches!(field, Role | Term | Vote | MatchIndex | NextIndex | Flushed))
    }

    /// The source on one line.
    pub fn one_line(source: &str) -> String {
        source.split_whitespace().join(" ")
    }

    /// The sentence that says that it is broken at some `place`, which may be by an `error`.
    pub(crate) fn complaint(&self, error: Option<&str>, place: &str) -> String {
        let fate = match error {
            Some(error) => format!("cannot be evaluated{place} ({error})"),
            None if self.is_forbidden => "must be unreachable, and is true here".to_owned(),
            None => format!("is false{place}"),
        };
        format!("`{}` {fate}: {}", self.name, Self::one_line(&self.source))
    }

    /// The value of an expression about a state, for these actors, servers first.
    pub fn on_views<'a>(&self, views: impl IntoIterator<Item = &'a View>) -> Result<bool, String> {
        let seen = views.into_iter().map(|view| self.see(view)).collect_vec();
        self.evaluate(seen.iter())
    }

    /// The value of an expression about a step.
    pub fn on_step(&self, change: &Change) -> Result<bool, String> {
        let server = |view| self.see(view).of_server(change.server);
        let sent = change.sent.iter();
        let values = [
            server(&change.before),
            server(&change.after),
            seen::message(&change.cause, change.server),
            Shown::List(
                sent.map(|(to, message)| seen::message(message, *to))
                    .collect(),
            ),
        ];
        self.run(names::OF_STEP.map(String::from).into_iter().zip(values))
    }

    pub(crate) fn see(&self, view: &View) -> Seen {
        Seen::of(view, &self.reads)
    }

    pub(crate) fn evaluate<'a>(
        &self,
        actors: impl Iterator<Item = &'a Seen> + Clone,
    ) -> Result<bool, String> {
        let servers = ServerId::all(self.servers.len()).zip(actors.clone());
        let servers = servers.map(|(id, seen)| seen.of_server(id)).collect_vec();
        let named = self.named.iter().map(|id| {
            let variable = names::variable(id.index(), &self.servers[id.index()]);
            (variable, servers[id.index()].clone())
        });
        let mut variables = named.collect_vec();
        let calls = actors.flat_map(Seen::calls).cloned().collect();
        variables.push((names::CALLS.to_owned(), Shown::List(calls)));
        variables.push((names::SERVERS.to_owned(), Shown::List(servers)));
        self.run(variables)
    }

    fn run(&self, variables: impl IntoIterator<Item = (String, Shown)>) -> Result<bool, String> {
        static STANDARD: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));
        let mut context = Context::with_env(STANDARD.clone());
        for (variable, shown) in variables {
            // CEL takes terms as numbers. What it does with them is known from `counts_terms`, so the
            // engine's own watch need not see this.
            let value = numbering::unwatched(|| values::value(&shown, &self.servers))?;
            context.add_variable_from_value(variable, value);
        }
        match self.program.execute(&context) {
            Ok(Value::Bool(value)) => Ok(value),
            Ok(_) => Err("it is neither true nor false".to_owned()),
            Err(error) => Err(error.to_string()),
        }
    }
}
