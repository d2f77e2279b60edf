//! Small systems to search.

pub mod ballot;
pub mod caller;
pub mod herald;
pub mod ladder;
pub mod random;
pub mod tripwire;
pub mod two_phase;

use raftcheck_system::Violation;

pub fn require(holds: bool, property: &str) -> Result<(), Violation> {
    if holds {
        Ok(())
    } else {
        Err(Violation {
            property: property.to_owned(),
            detail: String::new(),
            blame: Vec::new(),
        })
    }
}
