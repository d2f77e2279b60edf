//! The spec's own invariants, and the goals that no run may reach. One that cannot be evaluated in a state is
//! broken there.

use raftcheck_system::Violation;

use crate::{Expression, Property};

pub fn check(invariant: &Expression, value: Result<bool, String>) -> Result<(), Violation> {
    if value == Ok(!invariant.is_forbidden) {
        return Ok(());
    }
    Err(Property::Invariants.broken(invariant.complaint(value.err().as_deref(), ""), []))
}
