//! The audit of symmetry for the invariant, which reads all actors at once.

use hashbrown::HashMap;
use raftcheck_system::{MAX_ACTORS, System, Value};
use rayon::prelude::*;

use crate::control::Control;
use crate::intern::{Id, Pool};
use crate::memo::{InvariantQuery, Memo};
use crate::reduce::audit::since;

#[derive(Default)]
pub struct InvariantAudit {
    /// The number of queries that broke the invariant and have been audited. The trie of those that
    /// held keeps its own count.
    broken: Id,
}

impl InvariantAudit {
    /// Whether the invariant gives each new query's answer under all its renamings too.
    pub fn ignores_names<S: System>(&mut self, memo: &Memo<'_, S>, control: &Control) -> bool {
        // Split finely, since a few neighbouring prefixes may take nearly all of the time.
        let prefixes = (0..memo.held.prefixes()).into_par_iter().with_max_len(8);
        let held = prefixes
            .flat_map_iter(|prefix| memo.held.take_new(prefix))
            .map(|new| (new, true));
        let broken = since(&mut self.broken, memo.broken.len())
            .into_par_iter()
            .map(|place| (memo.broken.entry(place).0, false));
        let renamer = || Renamer {
            memo,
            swapped: Default::default(),
        };
        let agrees = |renamer: &mut Renamer<'_, S>, (asked, holds)| {
            renamer.all(asked, &mut |twin| {
                *twin == asked || control.is_stopped() || memo.judge_invariant(twin) == holds
            })
        };
        let pending = broken.chain(held).filter(|_| !control.is_stopped());
        pending.map_init(renamer, agrees).all(|agrees| agrees)
    }
}

/// Two actors of one class.
type Pair = (usize, usize);

/// For each actor, the first actor with which it can swap names and leave a query as it is.
type Twins = [usize; MAX_ACTORS];

struct Renamer<'a, S: System> {
    memo: &'a Memo<'a, S>,
    /// The result of swapping two names in a monitor, and in an actor's facts.
    swapped: [HashMap<(Id, u8, u8), Id>; 2],
}

impl<S: System> Renamer<'_, S> {
    /// Whether every renaming of the `query` passes the `test`.
    fn all(
        &mut self,
        query: InvariantQuery,
        test: &mut impl FnMut(&InvariantQuery) -> bool,
    ) -> bool {
        let mut twins: Twins = std::array::from_fn(|actor| actor);
        for class in &self.memo.setup.group.classes {
            for (place, &actor) in class.iter().enumerate() {
                let is_twin = |&other: &usize| self.swap(&query, (other, actor)) == query;
                twins[actor] = class[..place]
                    .iter()
                    .copied()
                    .find(is_twin)
                    .unwrap_or(actor);
            }
        }
        self.arrange(&query, twins, (&[], &self.memo.setup.group.classes), test)
    }

    /// Whether `test` passes for every arrangement of the actors in `places` and in the `classes`
    /// that are left. Each actor takes the first place in turn, but of twins only one does.
    fn arrange(
        &mut self,
        query: &InvariantQuery,
        twins: Twins,
        (places, classes): (&[usize], &[Vec<usize>]),
        test: &mut impl FnMut(&InvariantQuery) -> bool,
    ) -> bool {
        match (places, classes) {
            ([] | [_], []) => test(query),
            ([] | [_], [class, rest @ ..]) => self.arrange(query, twins, (class, rest), test),
            ([first, rest @ ..], _) => places.iter().enumerate().all(|(place, &actor)| {
                places[..place]
                    .iter()
                    .any(|&tried| twins[tried] == twins[actor])
                    || {
                        let query = self.swap(query, (*first, actor));
                        let mut twins = twins;
                        twins.swap(*first, actor);
                        self.arrange(&query, twins, (rest, classes), test)
                    }
            }),
        }
    }

    fn swap(&mut self, query: &InvariantQuery, pair: Pair) -> InvariantQuery {
        let Memo {
            monitors,
            facts,
            setup,
            ..
        } = self.memo;
        let mut twin = *query;
        if pair.0 != pair.1 {
            twin.monitor = self.swapped(0, monitors, twin.monitor, pair);
            for id in &mut twin.facts[..setup.actors] {
                *id = self.swapped(1, facts, *id, pair);
            }
            twin.facts.swap(pair.0, pair.1);
        }
        twin
    }

    fn swapped<T: Value>(&mut self, kind: usize, pool: &Pool<T>, id: Id, (a, b): Pair) -> Id {
        let rename = || pool.renamed(id, &self.memo.setup.group.swap((a, b)));
        *self.swapped[kind]
            .entry((id, a as u8, b as u8))
            .or_insert_with(rename)
    }
}
