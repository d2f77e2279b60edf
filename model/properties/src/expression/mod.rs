//! A spec's own questions about the servers, in CEL.

mod names;
mod seen;
mod types;

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use cel::{Context, Env, Program, Value};
use raftcheck_system::ServerId;
use raftcheck_system::numbering::{self, TermUsage};

use seen::Field;
pub(crate) use seen::Seen;

use crate::{ServerSet, View};

const MAX_LENGTH: usize = 2_000;

/// An expression that is known to be well typed, and what it depends on.
#[derive(Clone, Debug)]
pub struct Expression {
    pub name: String,
    pub source: String,
    /// The servers that it can tell from the others.
    pub named: ServerSet,
    /// Whether the expression does more with terms than compare them with each other.
    pub counts_terms: bool,
    fields: BTreeSet<Field>,
    servers: Vec<String>,
    /// The variable that stands for each server.
    variables: Vec<String>,
    program: Arc<Program>,
}

impl Expression {
    /// Fails with what is wrong with `source`, for a cluster of these `servers`.
    pub fn compile(name: &str, source: &str, servers: &[String]) -> Result<Self, String> {
        if source.len() > MAX_LENGTH {
            return Err(format!(
                "an expression may have at most {MAX_LENGTH} characters"
            ));
        }
        let program = Program::compile(&names::with_variables(source, servers)).map_err(
            |errors| match errors.errors.first() {
                Some(error) => {
                    format!(
                        "this is not valid CEL, at column {}: {}",
                        error.pos.1, error.msg
                    )
                }
                None => "this is not valid CEL".to_owned(),
            },
        )?;
        let types::Reads {
            named,
            counts_terms,
            fields,
        } = types::check(program.expression(), servers)?;
        let variables = servers
            .iter()
            .enumerate()
            .map(|(place, name)| names::variable(place, name));
        Ok(Self {
            name: name.to_owned(),
            source: source.to_owned(),
            named,
            counts_terms,
            fields,
            servers: servers.to_vec(),
            variables: variables.collect(),
            program: Arc::new(program),
        })
    }

    /// A field that it reads and that closing a term forgets.
    pub fn reads_forgotten(&self) -> Option<impl std::fmt::Display> {
        self.fields
            .iter()
            .find(|field| matches!(field, Field::Role | Field::Term | Field::Vote))
    }

    /// The expression's value for these actors, servers first.
    pub fn on_views<'a>(&self, views: impl IntoIterator<Item = &'a View>) -> Result<bool, String> {
        let seen: Vec<Seen> = views
            .into_iter()
            .take(self.servers.len())
            .map(|view| self.see(view))
            .collect();
        self.evaluate(seen.iter())
    }

    pub(crate) fn see(&self, view: &View) -> Seen {
        Seen::of(view, &self.fields)
    }

    pub(crate) fn evaluate<'a>(
        &self,
        servers: impl Iterator<Item = &'a Seen>,
    ) -> Result<bool, String> {
        static STANDARD: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));
        let values = || {
            ServerId::all(self.servers.len())
                .zip(servers)
                .map(|(id, seen)| seen.value(id, &self.servers))
                .collect()
        };
        // CEL takes terms as numbers. What it does with them is known from `counts_terms`, so the
        // engine's own watch need not see this.
        let values: Vec<Value> = numbering::watch(&mut TermUsage::default(), values);
        let mut context = Context::with_env(STANDARD.clone());
        for (variable, value) in self.variables.iter().zip(&values) {
            context.add_variable_from_value(variable, value.clone());
        }
        context.add_variable_from_value(names::SERVERS, values);
        self.program
            .execute(&context)
            .map(|value| value == Value::Bool(true))
            .map_err(|error| error.to_string())
    }
}
