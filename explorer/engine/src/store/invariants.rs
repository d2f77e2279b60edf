//! Whether the invariant holds, asked once for each question and for one order of its actors.

use std::cell::LazyCell;
use std::cmp::Reverse;

use raftcheck_system::{MAX_ACTORS, System};
use smallvec::SmallVec;

use super::{Id, Places, Question, Store, identity};

impl<S: System> Store<'_, S> {
    pub fn invariant_holds(&self, question: Question) -> bool {
        self.held.has_or_adds(question, || {
            self.broken.place(&question).is_none() && {
                let judge = || self.judge_invariant(&question);
                let holds = self.ask(|| "the invariant".to_owned(), judge, |holds| !holds);
                if !holds {
                    self.broken.get_or(question, || ());
                }
                holds
            }
        })
    }

    /// Nearly all renamings of a question give the same one. The audit of symmetry asks the others.
    pub fn question(&self, monitor: Id, facts: &[Id]) -> Question {
        let (group, mut places): (_, Places) = (&self.rules.group, identity());
        // The largest facts vary most, so they come first, where each takes least room.
        let own = |actor: usize| {
            let size = self.facts.orbit(self.facts.name(facts[actor]).orbit).size;
            (Reverse(size), self.facts.least_digest(facts[actor]))
        };
        let played = LazyCell::new(|| {
            let parts = facts.iter().map(|&id| self.facts.info(id).parts);
            parts.fold(self.monitors.info(monitor).parts, |sums, parts| {
                std::array::from_fn(|actor| sums[actor].wrapping_add(parts[actor]))
            })
        });
        for class in &group.classes {
            let mut sorted: SmallVec<[_; MAX_ACTORS]> =
                class.iter().map(|&actor| (own(actor), actor)).collect();
            sorted.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| played[a.1].cmp(&played[b.1])));
            class.iter().zip(sorted).for_each(|(&seat, (_, actor))| places[actor] = seat as u8);
        }
        let by = &group.permutation(&places);
        let mut question =
            Question { monitor: self.monitors.renamed(monitor, by), facts: [0; MAX_ACTORS] };
        for (&id, place) in facts.iter().zip(places) {
            question.facts[usize::from(place)] = self.facts.renamed(id, by);
        }
        question
    }

    pub fn judge_invariant(&self, Question { monitor, facts }: &Question) -> bool {
        let facts: SmallVec<[&S::Facts; MAX_ACTORS]> =
            facts[..self.rules.actors].iter().map(|&id| &self.facts.get(id).1).collect();
        self.system.invariant(self.monitors.get(*monitor), &facts).is_ok()
    }
}
