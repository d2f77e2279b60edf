//! The audit of symmetry: renaming commutes with every answer that the system gave.
//!
//! A query is remembered for the representative of an orbit. It is asked again of the
//! representative under each generator of its stabilizer, and those answers are remembered and
//! audited in turn. It is also asked of every other member. That covers every permutation, since
//! each is one from the stabilizer followed by one that leads to a member.

use itertools::Itertools;
use raftcheck_system::{Input, ServerId, System, Term, Value};
use rayon::prelude::*;

use super::audit_invariant::InvariantAudit;
use crate::control::Control;
use crate::intern::{Id, MemberId, Permutation, Pool};
use crate::memo::{
    CloseLocalQuery, CloseMonitorQuery, FactsQuery, HistoryQuery, Memo, ObserveQuery, Query,
    QueryKey, RenumberLocalQuery, RenumberMonitorQuery, StepQuery, TimersQuery,
};
use crate::reduce::audit::{Audit, Failure, PREFETCHED, simplest, since};

const ALIKE: &str = "servers must be treated alike";

/// The number of answers to each kind of query, and of orbits in three pools, that have been
/// audited.
#[derive(Default)]
pub struct SymmetryAudit {
    queries: [Id; 9],
    orbits: [Id; 3],
    invariant: InvariantAudit,
}

struct Auditor<'a, S: System> {
    memo: &'a Memo<'a, S>,
    control: &'a Control,
}

impl<S: System> Audit<S> for SymmetryAudit {
    fn run(&mut self, memo: &Memo<'_, S>, control: &Control) -> Result<(), Failure> {
        let audit = Auditor { memo, control };
        let queries = [
            Auditor::query::<StepQuery>,
            Auditor::query::<TimersQuery>,
            Auditor::query::<CloseLocalQuery>,
            Auditor::query::<FactsQuery>,
            Auditor::query::<ObserveQuery>,
            Auditor::query::<CloseMonitorQuery>,
            Auditor::query::<HistoryQuery>,
            Auditor::query::<RenumberLocalQuery>,
            Auditor::query::<RenumberMonitorQuery>,
        ];
        for (query, done) in queries.into_iter().zip_eq(&mut self.queries) {
            query(&audit, done)?;
        }
        if memo.setup.close_terms && !control.is_stopped() {
            let [locals, messages, inputs] = &mut self.orbits;
            let system = memo.system;
            terms(&memo.locals, locals, |local| {
                Some(system.term(&local.state))
            })?;
            terms(&memo.messages, messages, |message| {
                Some(system.message_term(message))
            })?;
            terms(&memo.inputs, inputs, |input| match input {
                Input::Deliver { message, .. } => Some(system.message_term(message)),
                Input::Timer(_) => None,
            })?;
        }
        match self.invariant.ignores_names(memo, control) {
            true => Ok(()),
            false => Err(format!("{ALIKE}, but the invariant changes with their names").into()),
        }
    }
}

/// Checks that all members of each new orbit have one term, since closed rounds read only the
/// representative's.
fn terms<T: Value>(
    pool: &Pool<T>,
    done: &mut Id,
    term: impl Fn(&T) -> Option<Term> + Sync,
) -> Result<(), String> {
    simplest(
        since(done, pool.orbits())
            .into_par_iter()
            .filter_map(|orbit| {
                let representative = pool.representative(orbit);
                let is_alike = pool
                    .members(orbit)
                    .map(|name| term(&pool.value(name)))
                    .all_equal();
                (!is_alike).then(|| {
                    format!("{ALIKE}, but the term of {representative:?} changes with their names")
                })
            }),
    )
}

impl<S: System> Auditor<'_, S> {
    /// Audits each answer from `done` on, and those that auditing adds.
    fn query<T: Query<S>>(&self, done: &mut Id) -> Result<(), String> {
        let (_, answers) = T::parts(self.memo);
        while *done < answers.len() && !self.control.is_stopped() {
            let places = since(done, answers.len());
            let mut entries = places.map(|place| answers.entry(place)).collect_vec();
            entries.par_sort_unstable_by_key(|(query, _)| *query);
            let by_orbit = entries.par_chunk_by(|a, b| a.0.0 == b.0.0);
            let pending = by_orbit.filter(|_| !self.control.is_stopped());
            simplest(pending.flat_map_iter(|entries| self.orbit::<T>(entries)))?;
        }
        Ok(())
    }

    /// The failures among these `entries` of one orbit, under the first permutation that shows any.
    fn orbit<T: Query<S>>(&self, entries: &[(QueryKey, &T::Answer)]) -> Vec<String> {
        let memo = self.memo;
        let (subjects, _) = T::parts(self.memo);
        let orbit = entries[0].0.0;
        let is_running = || !self.control.is_stopped();
        let failures = |entries: &[(QueryKey, &T::Answer)],
                        by: &Permutation,
                        agrees: &dyn Fn(Id, &T::Answer) -> bool| {
            let tried = entries.iter().take_while(|_| is_running());
            let differing = tried.filter(|((_, argument), answer)| {
                !agrees(
                    T::renamed_argument(memo, *argument, by),
                    &T::renamed(memo, answer, by),
                )
            });
            differing
                .map(|((_, argument), _)| self.explain::<T>(orbit, *argument, by))
                .collect_vec()
        };
        let of_representative = subjects.orbit(orbit).stabilizer.iter().map(|places| {
            let agrees = |argument, expected: &_| {
                memo.representative_answer::<T>((orbit, argument)) == expected
            };
            failures(entries, &memo.setup.group.permutation(places), &agrees)
        });
        let others = subjects.members(orbit).skip(1).take_while(|_| is_running());
        let of_others = others.map(|member| {
            let subject = subjects.value(member);
            let by = subjects.permutation(member);
            let agrees = |argument, expected: &_| T::ask(memo, &subject, argument) == *expected;
            let mut found = Vec::new();
            for chunk in entries.chunks(PREFETCHED).take_while(|_| is_running()) {
                T::prefetch(memo, &subject, chunk, &by);
                found.extend(failures(chunk, &by, &agrees));
            }
            found
        });
        of_representative
            .chain(of_others)
            .find(|failures| !failures.is_empty())
            .unwrap_or_default()
    }

    /// Words for a failure. They name the first swap in `by` under which the answer goes wrong.
    fn explain<T: Query<S>>(&self, orbit: Id, argument: Id, by: &Permutation) -> String {
        let memo = self.memo;
        let group = &self.memo.setup.group;
        let (subjects, _) = T::parts(self.memo);
        let ask = |(name, argument)| T::ask(memo, &subjects.value(name), argument);
        let mut here = (MemberId::representative_of(orbit), argument);
        for (a, b) in by
            .swaps
            .iter()
            .map(|&swap| group.swaps[usize::from(swap)].pair)
        {
            if self.control.is_stopped() {
                let what = T::describe(memo, subjects.representative(orbit), argument);
                return format!("{ALIKE}, but {what} differs once some of them swap names");
            }
            let by = &group.swap((a, b));
            let there = (
                subjects.moved(here.0, by),
                T::renamed_argument(memo, here.1, by),
            );
            if ask(there) != T::renamed(memo, &ask(here), by) {
                let [a, b] = [a, b].map(|actor| memo.system.name_of(ServerId::at(actor)));
                let what = T::describe(memo, &subjects.value(here.0), here.1);
                return format!("{ALIKE}, but {what} differs once {a} and {b} swap names");
            }
            here = there;
        }
        let what = T::describe(memo, subjects.representative(orbit), argument);
        format!("{ALIKE}, but {what} differs from one time to the next")
    }
}
