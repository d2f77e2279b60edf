//! Steps and states in plain sentences.

mod adapted;
mod nouns;
mod outsiders;
mod own;
mod servers;

use itertools::Itertools;

use crate::{Change, Role, Roster};

impl Roster {
    /// "C grants A its vote for term 3."
    pub fn tell(&self, change: &Change) -> String {
        let deeds = match change.after.role {
            Role::Outsider => self.outsider_deeds(change),
            _ => self.server_deeds(change),
        };
        format!("{} {}.", self.name(change.server), and_list(deeds))
    }
}

/// "a", "a and b", or "a, b and c".
pub fn and_list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items = items.into_iter().map(|item| item.to_string()).collect_vec();
    match &items[..] {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}
