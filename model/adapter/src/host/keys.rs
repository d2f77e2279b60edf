//! The test that states with equal keys do the same.
//!
//! A walk follows remembered steps without restoring the server in between. So it meets each state
//! after another history than the one that the state is kept with, and must see the same outcome.
//!
//! Walks from random steps would thin out as a search grows. So the steps are also sorted into
//! *situations*, of which a larger search only has more, and each situation gets the same walks
//! whatever else there is. One of them repeats the step's input many times, which is what brings out a
//! counter that the key omits. A counter may also show only at one value, so the first situation of each
//! kind is probed after every count of repeats too.
//!
//! If the adapter's terms are spaced apart, the first step of each walk is also taken with them packed together.

use std::collections::{BTreeMap, HashSet};
use std::mem::discriminant;
use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use raftcheck_cluster::stable_hash;
use serde_json::json;

use super::Host;
use super::blame::shown;
use super::memory::{Memory, Response};
use crate::difference::difference;
use crate::process::Answer;
use crate::spacing;
use crate::state::Observation;
use crate::wire::Request;

/// How many random steps a walk takes.
const WALK_LENGTH: usize = 12;
/// One walk starts from a random step for every so many that are known.
const STEPS_PER_WALK: usize = 40;
const WALKS_PER_SITUATION: usize = 8;
/// How often an input is repeated in each situation.
const REPEATS: usize = 64;
/// How often an input is repeated, once for each role and kind of input: enough for a byte to overflow.
const LONG_REPEATS: usize = 300;
/// How often an input is repeated if the server must be restored after each, as when it stands for another term.
const COSTLY_REPEATS: usize = 3;
/// Up to how many repeats a walk is taken after each count.
const COUNTS_WALKED: usize = 16;
/// The most inputs that are tried after one count of repeats.
const MAX_PROBES: usize = 40;
/// The fewest walks from random steps, unless the search had under a twentieth as many steps.
const MIN_WALKS: usize = 2_000;
/// The most, so that the test never takes much of a long search's time.
const MAX_WALKS: usize = 20_000;

/// The ids of a state and an input.
type Step = (u32, u32);

/// The remembered steps as a graph.
struct Graph<'m> {
    memory: &'m Memory,
    /// By state, the inputs that it is known to take.
    inputs: Vec<Vec<u32>>,
    /// If terms are spaced: by state, the inputs that change it within its terms. The audit of closed terms has
    /// given it many more of other terms, among which a walk would seldom get anywhere.
    onward: Vec<Vec<u32>>,
}

impl Graph<'_> {
    /// The state that a step leads to, unless it panics.
    fn after(&self, step: Step) -> Option<u32> {
        let outcome = *self.memory.steps.outcomes.get(&step)?;
        self.memory
            .steps
            .states
            .id(&self.memory.outcomes[outcome].as_ref().ok()?.next)
    }

    fn leaves_in_hand(&self, step: Step) -> bool {
        let outcome = self.memory.steps.outcomes.get(&step);
        outcome.is_some_and(|&id| {
            self.memory.outcomes[id]
                .as_ref()
                .is_ok_and(Response::leaves_in_hand)
        })
    }

    /// Whether a `step` may be taken as the repeat after so many.
    fn may_repeat(&self, step: Step, repeats: usize) -> bool {
        self.leaves_in_hand(step)
            || repeats < COSTLY_REPEATS && self.memory.steps.outcomes.contains_key(&step)
    }

    /// The `first` step, up to `repeats` more with its input, and then some at random.
    fn walk(&self, first: Step, repeats: usize, rng: &mut Rng) -> Vec<Step> {
        let mut walk = vec![first];
        let mut random_steps = 0;
        while random_steps < WALK_LENGTH
            && let Some(state) = self.after(walk[walk.len() - 1])
        {
            if random_steps == 0
                && walk.len() <= repeats
                && self.may_repeat((state, first.1), walk.len())
            {
                walk.push((state, first.1));
            } else {
                let onward = &self.onward[state as usize];
                let inputs = match !onward.is_empty() && rng.bool() {
                    true => onward,
                    false => &self.inputs[state as usize],
                };
                let Some(&input) = rng.choice(inputs) else {
                    break;
                };
                walk.push((state, input));
                random_steps += 1;
            }
        }
        walk
    }

    /// Repeats of the `first` step's input, each followed by every input that is known to change nothing.
    fn probed_repeats(&self, first: Step) -> Vec<Step> {
        let mut walk = Vec::new();
        let mut step = first;
        for repeats in 0..REPEATS {
            let Some(state) = self.after(step).filter(|_| self.may_repeat(step, repeats)) else {
                break;
            };
            let probes = self.inputs[state as usize]
                .iter()
                .map(|&input| (state, input));
            walk.push(step);
            let stays =
                |&probe: &Step| self.after(probe) == Some(state) && self.leaves_in_hand(probe);
            let probes = probes.filter(|probe| probe.1 != first.1).filter(stays);
            let count = probes.clone().count();
            // Where there are very many, each count of repeats gets its share of them.
            let stride = count.div_ceil(MAX_PROBES).max(1);
            walk.extend(probes.skip(repeats % stride).step_by(stride));
            step = (state, first.1);
        }
        walk
    }

    /// A coarse and a fine hash of a step. The fine one is its situation: what the server is, what
    /// kind of input it gets, and what it makes of that.
    fn situation(&self, step @ (state, input): Step) -> (u64, u64) {
        let Memory { steps, outcomes } = self.memory;
        let observed = &steps.states[state].observed;
        let shown = &observed.shown;
        let response = outcomes[steps.outcomes[&step]].as_ref().ok();
        let sent = response.iter().flat_map(|response| &response.sent);
        let kinds_sent: Vec<u64> = sent
            .map(|message| stable_hash(discriminant(&message.about)))
            .sorted()
            .dedup()
            .collect();
        let vote = shown.vote.map(|chosen| chosen == observed.id);
        let coarse = stable_hash((
            shown.role,
            vote,
            discriminant(&*steps.inputs[input]),
            kinds_sent,
        ));
        let indexes = (
            shown.log.len(),
            shown.commit,
            shown.applied,
            shown.compacted,
        );
        let stays = self.after(step) == Some(state);
        (
            coarse,
            stable_hash((coarse, shown.term, indexes, &observed.steps, stays)),
        )
    }

    /// Every walk of the test.
    fn walks(&self) -> impl Iterator<Item = Vec<Step>> {
        let states = &self.memory.steps.states;
        let earliness = |&step @ (state, _): &Step| (states[state].history.len(), step);
        let mut known = self
            .memory
            .steps
            .outcomes
            .keys()
            .copied()
            .sorted_by_key(earliness)
            .collect_vec();
        let mut kinds = BTreeMap::new();
        let mut situations = BTreeMap::new();
        for &step in &known {
            let (coarse, fine) = self.situation(step);
            kinds.entry(coarse).or_insert(step);
            situations.entry(fine).or_insert(step);
        }
        Rng::with_seed(0).shuffle(&mut known);
        let random = (known.len() / STEPS_PER_WALK)
            .clamp(MIN_WALKS, MAX_WALKS)
            .min(known.len() * 20);

        let by_kind = kinds.into_iter().flat_map(|(seed, step)| {
            let mut rng = Rng::with_seed(seed);
            let counts = (1..=COUNTS_WALKED).chain([LONG_REPEATS]);
            let walks = counts.map(|repeats| self.walk(step, repeats, &mut rng));
            walks.chain([self.probed_repeats(step)]).collect_vec()
        });
        let by_situation = situations.into_iter().flat_map(|(seed, step)| {
            let mut rng = Rng::with_seed(seed);
            let counts = [REPEATS].into_iter().chain([0; WALKS_PER_SITUATION]);
            counts
                .map(|repeats| self.walk(step, repeats, &mut rng))
                .collect_vec()
        });
        let at_random = known.into_iter().cycle().zip(0..random as u64);
        let at_random = at_random.map(|(step, seed)| self.walk(step, 0, &mut Rng::with_seed(seed)));
        by_kind
            .chain(by_situation)
            .chain(at_random)
            .filter(|walk| !walk.is_empty())
    }
}

impl Host {
    /// Takes the walks, and tells how many steps were compared.
    pub fn test_keys(
        &self,
        renumbers: bool,
        is_stopped: impl Fn() -> bool,
    ) -> Result<usize, String> {
        let memory = &*self.memory.lock();
        let mut inputs = vec![Vec::new(); memory.steps.states.len()];
        for &(state, input) in memory.steps.outcomes.keys().sorted() {
            inputs[state as usize].push(input);
        }
        let onward = vec![Vec::new(); inputs.len()];
        let mut graph = Graph {
            memory,
            inputs,
            onward,
        };
        for &step @ (state, input) in memory.steps.outcomes.keys().filter(|_| renumbers).sorted() {
            if graph.leaves_in_hand(step) && graph.after(step) != Some(state) {
                graph.onward[state as usize].push(input);
            }
        }
        let mut compared = 0;
        let mut packed = HashSet::new();
        for walk in graph.walks().take_while(|_| !is_stopped()) {
            self.compare(memory, &walk)?;
            compared += walk.len();
            if renumbers && packed.insert(walk[0]) {
                self.compare_packed(memory, walk[0])?;
            }
        }
        Ok(compared)
    }

    /// Takes a `walk` for real. Its steps are known beforehand, so they are sent several at a time.
    fn compare(&self, memory: &Memory, walk: &[Step]) -> Result<(), String> {
        let Memory { steps, outcomes } = memory;
        let known = |step: &Step| &outcomes[steps.outcomes[step]];
        let ends_stretch = |step: &Step| !known(step).as_ref().is_ok_and(Response::leaves_in_hand);
        self.with_session(None, |session| {
            let mut here = steps.states[walk[0].0].clone();
            for mut left in walk.split_inclusive(ends_stretch) {
                self.restore(session, &here)?;
                while !left.is_empty() {
                    let requests = left
                        .iter()
                        .map(|&(_, input)| Request::Input(&steps.inputs[input]));
                    let sent = session.process.send(requests);
                    for step @ &(state, input) in left.split_off(..sent).into_iter().flatten() {
                        let input = &steps.inputs[input];
                        let outcome = self.hear(session, input)?;
                        if outcome.as_ref().ok() != known(step).as_ref().ok() {
                            let histories = [&steps.states[state], &here];
                            let outcomes = [known(step), &outcome].map(shown);
                            return Err(self.disagreement(histories, input, &outcomes));
                        }
                        here = outcome.map_or(here, |response| response.next);
                    }
                }
            }
            Ok(())
        })
    }

    /// Takes a known `step` again with its terms next to each other, which brings out arithmetic on them.
    fn compare_packed(&self, memory: &Memory, step @ (state, input): Step) -> Result<(), String> {
        let Memory { steps, outcomes } = memory;
        let Ok(known @ Response { is_cut: false, .. }) = &outcomes[steps.outcomes[&step]] else {
            return Ok(());
        };
        let (server, input, expected) =
            spacing::packed(&steps.states[state], &steps.inputs[input], known);
        self.with_session(None, |session| {
            let history = [&server.history[..], &[Arc::new(input)]].concat();
            session.in_hand = None;
            session
                .process
                .send([self.start(server.observed.id, &history)]);
            let Answer::Reply(reply) = self.receive(&mut session.process)? else {
                return Err(self.arithmetic(&history, "it panics or passes a bound"));
            };
            let seen = (
                Observation::of(server.observed.id, &reply),
                reply.sent.clone(),
            );
            let [expected, seen] = [expected, seen].map(|(state, sent)| {
                json!({ "state": state, "sent": sent.into_iter().sorted().dedup().collect_vec() })
            });
            match difference(&expected, &seen) {
                None => Ok(()),
                Some(words) => Err(self.arithmetic(&history, &words)),
            }
        })
    }
}
