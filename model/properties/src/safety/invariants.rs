//! The spec's own invariants. One that cannot be evaluated in a state is not true there.

use raftcheck_system::Violation;

use crate::{Expression, Property};

pub fn check(invariant: &Expression, value: Result<bool, String>) -> Result<(), Violation> {
    let fate = match value {
        Ok(true) => return Ok(()),
        Ok(false) => "is false".to_owned(),
        Err(error) => format!("cannot be evaluated ({error})"),
    };
    Err(Property::Invariants.broken(
        format!("`{}` {fate}: {}", invariant.name, invariant.source),
        [],
    ))
}
