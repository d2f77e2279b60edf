//! The audit of symmetry: renaming commutes with every answer that the system gave.
//!
//! A question is remembered for the head of an orbit. It is asked again of every other member, and of
//! the head itself under each renaming that leaves the head alone. Only the latter are remembered in
//! turn. Every permutation is one of those and then one that leads to a member.

use itertools::Itertools;
use raftcheck_system::{Input, ServerId, System, Term, Value};
use rayon::prelude::*;

use super::{invariant, simplest, since};
use crate::Control;
use crate::store::{
    AtHead, ClosedLocals, ClosedMonitors, Facts, Histories, Id, Name, Permutation, Pool,
    RenumberedLocals, RenumberedMonitors, Rulings, Steps, Store, Timers, Topic,
};

const ALIKE: &str = "servers must be treated alike";

/// How far each memo and pool has been audited.
#[derive(Default)]
pub struct Audit {
    topics: [Id; 9],
    orbits: [Id; 3],
    invariant: invariant::Audit,
}

struct Auditor<'a, S: System> {
    store: &'a Store<'a, S>,
    control: &'a Control,
}

impl Audit {
    pub fn run<S: System>(
        &mut self,
        store: &Store<'_, S>,
        control: &Control,
    ) -> Result<(), String> {
        if store.rules.group.swaps.is_empty() {
            return Ok(());
        }
        let audit = Auditor { store, control };
        let topics = [
            Auditor::topic::<Steps>,
            Auditor::topic::<Timers>,
            Auditor::topic::<ClosedLocals>,
            Auditor::topic::<Facts>,
            Auditor::topic::<Rulings>,
            Auditor::topic::<ClosedMonitors>,
            Auditor::topic::<Histories>,
            Auditor::topic::<RenumberedLocals>,
            Auditor::topic::<RenumberedMonitors>,
        ];
        for (topic, done) in topics.into_iter().zip_eq(&mut self.topics) {
            topic(&audit, done)?;
        }
        if store.rules.close_terms {
            let ([locals, messages, inputs], system) = (&mut self.orbits, store.system);
            terms(&store.locals, locals, |local| Some(system.term(&local.state)))?;
            terms(&store.messages, messages, |message| Some(system.message_term(message)))?;
            terms(&store.inputs, inputs, |input| match input {
                Input::Deliver { message, .. } => Some(system.message_term(message)),
                Input::Timer(_) => None,
            })?;
        }
        match self.invariant.ignores_names(store, control) {
            true => Ok(()),
            false => Err(format!("{ALIKE}, but the invariant changes with their names")),
        }
    }
}

/// The other audits read the term of a head for that of its whole orbit.
fn terms<T: Value>(
    pool: &Pool<T>,
    done: &mut Id,
    term: impl Fn(&T) -> Option<Term> + Sync,
) -> Result<(), String> {
    simplest(since(done, pool.orbits()).into_par_iter().filter_map(|orbit| {
        let head = pool.head(orbit);
        let is_alike = pool.members(orbit).map(|name| term(&pool.value(name))).all_equal();
        (!is_alike).then(|| format!("{ALIKE}, but the term of {head:?} changes with their names"))
    }))
}

impl<S: System> Auditor<'_, S> {
    /// Tries each entry from `done` on, and those that trying adds.
    fn topic<T: Topic<S>>(&self, done: &mut Id) -> Result<(), String> {
        let (_, answers) = T::parts(self.store);
        while *done < answers.len() {
            let places = since(done, answers.len());
            let mut entries = places.map(|place| answers.entry(place)).collect_vec();
            entries.par_sort_unstable_by_key(|(question, _)| *question);
            let by_orbit = entries.par_chunk_by(|a, b| a.0.0 == b.0.0);
            let pending = by_orbit.filter(|_| self.control.stopped().is_none());
            simplest(pending.flat_map_iter(|entries| self.orbit::<T>(entries)))?;
        }
        Ok(())
    }

    /// What goes wrong with these `entries` of one orbit, under the first permutation that shows any.
    fn orbit<T: Topic<S>>(&self, entries: &[(AtHead, &T::Answer)]) -> Vec<String> {
        let (store, (subjects, _), orbit) = (self.store, T::parts(self.store), entries[0].0.0);
        let failures = |by: &Permutation, agrees: &dyn Fn(Id, &T::Answer) -> bool| {
            let differing = entries.iter().filter(|((_, detail), answer)| {
                !agrees(T::renamed_detail(store, *detail, by), &T::renamed(store, answer, by))
            });
            differing.map(|((_, detail), _)| self.explain::<T>(orbit, *detail, by)).collect_vec()
        };
        let of_head = subjects.orbit(orbit).stabilizer.iter().map(|places| {
            let agrees = |detail, expected: &_| store.head_answer::<T>((orbit, detail)) == expected;
            failures(&store.rules.group.permutation(places), &agrees)
        });
        let of_others = subjects.members(orbit).skip(1).map(|name| {
            let (subject, by) = (subjects.value(name), subjects.permutation(name));
            T::prefetch(store, &subject, entries, &by);
            let agrees =
                |detail, expected: &_| T::ask(store, &subject, detail, Some(expected)) == *expected;
            failures(&by, &agrees)
        });
        of_head.chain(of_others).find(|failures| !failures.is_empty()).unwrap_or_default()
    }

    /// Names the first swap on the way `by` which the answer goes wrong.
    fn explain<T: Topic<S>>(&self, orbit: Id, detail: Id, by: &Permutation) -> String {
        let (store, group, (subjects, _)) =
            (self.store, &self.store.rules.group, T::parts(self.store));
        let ask = |(name, detail)| T::ask(store, &subjects.value(name), detail, None);
        let mut here = (Name::head(orbit), detail);
        for (a, b) in by.swaps.iter().map(|&swap| group.swaps[usize::from(swap)].pair) {
            let by = &group.swap((a, b));
            let there = (subjects.moved(here.0, by), T::renamed_detail(store, here.1, by));
            if ask(there) != T::renamed(store, &ask(here), by) {
                let [a, b] = [a, b].map(|actor| store.system.name_of(ServerId::at(actor)));
                let what = T::describe(store, &subjects.value(here.0), here.1);
                return format!("{ALIKE}, but {what} differs once {a} and {b} swap names");
            }
            here = there;
        }
        let what = T::describe(store, subjects.head(orbit), detail);
        format!("{ALIKE}, but {what} differs from one time to the next")
    }
}
