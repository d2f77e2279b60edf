//! Searching for a recovery. A calm run nearly always is one. Only if none is, is every run tried.

use std::cmp::Reverse;
use std::collections::HashMap;

use fixedbitset::FixedBitSet;
use foldhash::fast::RandomState;
use itertools::Itertools;
use raftcheck_system::ServerId;
use smallvec::SmallVec;

use super::graph::{Graph, Id, Locals, LocalsKey};
use super::survivors::{ELECTION, Fresh, Task};
use super::verdicts::Moment;
use crate::{Observed, What};

const CALM_STEPS: usize = 400;
pub const MAX_STATES: usize = 300_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stuck {
    /// No run recovers.
    Certainly,
    /// None of the first [`MAX_STATES`] states has recovered.
    AsFarAsSearched,
}

#[derive(Clone)]
pub struct Scene {
    pub locals: Locals,
    pub fresh: Fresh,
    /// Every message that the survivors have sent each other in the recovery.
    network: SmallVec<[Id; 32]>,
}

/// An action, and its timer's kind if it is no delivery.
type Firing = (Id, Option<What>);

impl Scene {
    pub fn new(locals: Locals) -> Self {
        Self::at(locals, None)
    }

    pub fn at(locals: Locals, fresh: Fresh) -> Self {
        Self { locals, fresh, network: SmallVec::new() }
    }

    fn moment(&self, task: &Task) -> Moment {
        (*task, LocalsKey(self.locals), self.fresh)
    }
}

impl<S: Observed> Graph<S> {
    /// Like the other searches, it gives the end of the recovery.
    pub fn recover_calmly(&mut self, task: &Task, locals: Locals) -> Option<Id> {
        let recovers = |first| self.run_calmly(task, &mut Scene::new(locals), first, |_, _| {});
        [None].into_iter().chain(task.survivors.iter().map(Some)).find_map(recovers)
    }

    /// Delivers every message at once, and fires a timer only when none is left. The server with the
    /// best log stands, or else `candidate` alone. Notes each state and the message that it was given.
    pub fn run_calmly(
        &mut self,
        task: &Task,
        scene: &mut Scene,
        candidate: Option<ServerId>,
        mut note: impl FnMut(Id, Id),
    ) -> Option<Id> {
        let mut delivered = 0;
        let mut fired = SmallVec::<[(Id, Locals); 8]>::new();
        let mut moments = SmallVec::<[_; 8]>::new();
        for _ in 0..CALM_STEPS {
            if let Some(&message) = scene.network.get(delivered) {
                note(scene.locals[self.actor(message).index()], message);
                self.take(task, scene, (message, None));
                delivered += 1;
                continue;
            }
            let moment = scene.moment(task);
            // Few runs pass through another's first moment.
            let known = (!fired.is_empty()).then(|| self.known.moments.get(&moment).copied());
            if let Some(end) = known.flatten().or_else(|| self.end(task, scene)) {
                self.known.moments.extend(moments.into_iter().map(|moment| (moment, end)));
                return Some(end);
            }
            moments.extend((!fired.is_empty()).then_some(moment));
            let timers =
                self.allowed_timers(task, scene).into_iter().filter(|&(urgency, (timer, _))| {
                    !fired.contains(&(timer, scene.locals))
                        && (urgency != ELECTION
                            || candidate.is_none_or(|only| only == self.actor(timer)))
                });
            let soonest = timers.min_by_key(|&(urgency, (timer, _))| {
                let server = self.outline(scene.locals[self.actor(timer).index()]);
                (urgency, Reverse((server.log_end, server.term)))
            });
            let Some((_, timer)) = soonest else { break };
            fired.push((timer.0, scene.locals));
            scene.network.clear();
            delivered = 0;
            self.take(task, scene, timer);
        }
        None
    }

    /// `None` unless the survivors have recovered.
    fn end(&mut self, task: &Task, scene: &Scene) -> Option<Id> {
        let has_recovered = self.has_recovered(task, &scene.locals, scene.fresh);
        has_recovered.then(|| self.known.end(scene.moment(task)))
    }

    /// A network only helps, so a step that just sends is always taken, and a scene is passed over if
    /// one with the same servers and more messages has been met.
    pub fn try_every_run(&mut self, task: &Task, locals: Locals) -> Result<Id, Stuck> {
        let mut met: HashMap<(Locals, Fresh), Vec<FixedBitSet>, RandomState> = HashMap::default();
        let mut pending = vec![Scene::new(locals)];
        let mut states = 0;
        while let Some(mut scene) = pending.pop() {
            if let Some(end) = self.end(task, &scene) {
                return Ok(end);
            }
            let changes = self.saturate(task, &mut scene);
            let network: FixedBitSet =
                scene.network.iter().map(|&message| message as usize).collect();
            let rivals = met.entry((scene.locals, scene.fresh)).or_default();
            if rivals.iter().any(|rival| network.is_subset(rival)) {
                continue;
            }
            rivals.retain(|rival| !rival.is_subset(&network));
            rivals.push(network);
            states += 1;
            if states > MAX_STATES {
                return Err(Stuck::AsFarAsSearched);
            }
            for step in changes {
                let mut next = scene.clone();
                self.take(task, &mut next, step);
                pending.push(next);
            }
        }
        Err(Stuck::Certainly)
    }

    /// Takes each step that changes no server, and gives the others, the most promising last.
    fn saturate(&mut self, task: &Task, scene: &mut Scene) -> Vec<Firing> {
        let timers = self
            .allowed_timers(task, scene)
            .into_iter()
            .sorted_by_key(|(urgency, _)| Reverse(*urgency));
        let mut timers = timers.map(|(_, timer)| timer);
        let mut delivered = 0;
        let mut changes = Vec::new();
        loop {
            let delivery = || {
                scene
                    .network
                    .get(delivered)
                    .map(|&message| (message, None))
                    .inspect(|_| delivered += 1)
            };
            let Some(step) = timers.next().or_else(delivery) else { return changes };
            let local = scene.locals[self.actor(step.0).index()];
            match self.step(local, step.0).next == local {
                true => self.take(task, scene, step),
                false => changes.push(step),
            }
        }
    }

    fn allowed_timers(&mut self, task: &Task, scene: &Scene) -> SmallVec<[(u8, Firing); 16]> {
        let mut allowed = SmallVec::new();
        for id in task.survivors.iter() {
            let local = scene.locals[id.index()];
            for (timer, what) in self.timers(id, local).map(|place| self.timer(place)) {
                allowed.extend(
                    task.urgency(self.outline(local), what, scene.fresh)
                        .map(|urgency| (urgency, (timer, Some(what)))),
                );
            }
        }
        allowed
    }

    fn take(&mut self, task: &Task, scene: &mut Scene, (action, what): Firing) {
        let local = &mut scene.locals[self.actor(action).index()];
        let step = self.step(*local, action);
        let before = std::mem::replace(local, step.next);
        if what == Some(What::Propose)
            && let after = self.outline(step.next)
            && after.last_index() > self.outline(before).last_index()
        {
            scene.fresh = Some((after.last_index(), after.term));
        }
        for message in self.sent_by(step) {
            if task.survivors.contains(self.actor(*message)) && !scene.network.contains(message) {
                scene.network.push(*message);
            }
        }
    }
}
