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

use std::collections::BTreeMap;
use std::mem::discriminant;

use fastrand::Rng;
use itertools::Itertools;
use raftcheck_cluster::stable_hash;

use super::Host;
use super::memory::Memory;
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
/// Up to how many repeats a walk is taken after each count.
const COUNTS_WALKED: usize = 16;
/// The fewest walks from random steps, unless the search had under a twentieth as many steps.
const MIN_WALKS: usize = 2_000;

/// The ids of a state and an input.
type Step = (u32, u32);

/// The remembered steps as a graph.
struct Graph<'m> {
    memory: &'m Memory,
    /// By state, the inputs that it is known to take.
    inputs: Vec<Vec<u32>>,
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

    /// The `first` step, up to `repeats` more with its input, and then some at random.
    fn walk(&self, first: Step, repeats: usize, rng: &mut Rng) -> Vec<Step> {
        let mut walk = vec![first];
        let mut random_steps = 0;
        while random_steps < WALK_LENGTH
            && let Some(state) = self.after(walk[walk.len() - 1])
        {
            let is_known = self.memory.steps.outcomes.contains_key(&(state, first.1));
            if random_steps == 0 && walk.len() <= repeats && is_known {
                walk.push((state, first.1));
            } else {
                let Some(&input) = rng.choice(&self.inputs[state as usize]) else {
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
        for _ in 0..REPEATS {
            let Some(state) = self.after(step) else { break };
            let probes = self.inputs[state as usize]
                .iter()
                .map(|&input| (state, input));
            walk.push(step);
            walk.extend(
                probes.filter(|&probe| probe.1 != first.1 && self.after(probe) == Some(state)),
            );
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
            .max(MIN_WALKS)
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
    pub fn test_keys(&self, is_stopped: impl Fn() -> bool) -> Result<usize, String> {
        let memory = &*self.memory.lock();
        let mut inputs = vec![Vec::new(); memory.steps.states.len()];
        for &(state, input) in memory.steps.outcomes.keys().sorted() {
            inputs[state as usize].push(input);
        }
        let graph = Graph { memory, inputs };
        let mut compared = 0;
        for walk in graph.walks().take_while(|_| !is_stopped()) {
            self.compare(memory, &walk)?;
            compared += walk.len();
        }
        Ok(compared)
    }

    /// Takes a `walk` for real. Its steps are known beforehand, so they are sent several at a time.
    fn compare(&self, memory: &Memory, walk: &[Step]) -> Result<(), String> {
        let Memory { steps, outcomes } = memory;
        self.with_session(None, |session| {
            self.restore(session, &steps.states[walk[0].0])?;
            let mut left = walk;
            while !left.is_empty() {
                let requests = left
                    .iter()
                    .map(|&(_, input)| Request::Input(&steps.inputs[input]));
                let sent = session.process.send(requests);
                for step @ &(state, input) in left.split_off(..sent).into_iter().flatten() {
                    let here = session
                        .in_hand
                        .clone()
                        .expect("only a walk's last step panics");
                    let outcome = self.hear(session, &steps.inputs[input])?;
                    if outcome.ok() != outcomes[steps.outcomes[step]].clone().ok() {
                        return Err(self.disagreement(
                            &steps.states[state],
                            &here,
                            &steps.inputs[input],
                        ));
                    }
                }
            }
            Ok(())
        })
    }
}
