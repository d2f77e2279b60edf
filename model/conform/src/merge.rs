//! Merging the servers' records by cause. No clock is read.
//!
//! Each server's steps wait in a queue, in their own order, until the steps that they rest on have been
//! judged. If all wait and no more can be read, some cause is missing. Either it may lie outside the
//! records, and a rule goes unjudged, or the step that needs it breaks that rule.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;
use std::rc::Rc;

use crate::judge::{Awaited, Halt, IfMissing, Judge};
use crate::{Breach, Name, Outcome, Place, Record, Step};

pub(crate) struct Merge {
    judge: Judge,
    /// From each server's first record to the last that has been read.
    servers: BTreeMap<Name, RangeInclusive<Place>>,
    /// The servers that have steps waiting. None of the queues is empty.
    queues: Vec<Queue>,
    /// For each file, how many of its steps wait.
    waiting: Vec<usize>,
}

struct Queue {
    steps: VecDeque<Rc<Step>>,
    /// What the first of them waits for.
    awaited: Awaited,
}

impl Merge {
    pub fn new(files: usize) -> Self {
        Self {
            judge: Judge::default(),
            servers: BTreeMap::new(),
            queues: Vec::new(),
            waiting: vec![0; files],
        }
    }

    pub fn waiting_from(&self, file: usize) -> usize {
        self.waiting[file]
    }

    /// The file that has the records of this server, if any have been read.
    pub fn file_of(&self, server: &Name) -> Option<usize> {
        self.servers.get(server).map(|places| places.start().file)
    }

    /// Takes the next record of its server, and judges all that can then be judged.
    pub fn push(&mut self, place: Place, record: Record) -> Result<(), Breach> {
        let places = self
            .servers
            .entry(record.server.clone())
            .or_insert(place..=place);
        *places = *places.start()..=place;
        let step = Step::new(place, record);
        if let Some(queue) = self.queue_of(&step.server) {
            self.queues[queue].steps.push_back(step);
        } else if let Some(awaited) = attempt(&mut self.judge, &step, IfMissing::Wait)? {
            let steps = [step].into();
            self.queues.push(Queue { steps, awaited });
        } else {
            return self.advance();
        }
        self.waiting[place.file] += 1;
        Ok(())
    }

    /// Settles one waiting step without its cause, and tells whether there was any. `is_read` tells whether a
    /// file has been read to its end.
    pub fn force(&mut self, is_read: impl Fn(usize) -> bool) -> Result<bool, Breach> {
        let is_excused = |queue: &Queue| {
            let has_ended = |name: &Name| self.stops_short(name, &queue.steps[0], &is_read);
            self.judge.may_be_unrecorded(&queue.awaited, has_ended)
        };
        // A step in a later term, or one that waits for a server which itself waits, is more likely a
        // victim than the culprit.
        let innocence = |Queue { steps, awaited }: &Queue| {
            let is_held_up = match &awaited.server {
                Some(name) => self.queue_of(name).is_some(),
                None => self.queues.len() > 1,
            };
            let Place { file, line } = steps[0].place;
            (
                !awaited.is_contradicted,
                awaited.term,
                is_held_up,
                line,
                file,
            )
        };
        let queues = || self.queues.iter().enumerate();
        let excused = (queues().filter(|(_, queue)| is_excused(queue)))
            .min_by_key(|(_, queue)| innocence(queue));
        let blamed = || queues().min_by_key(|(_, queue)| innocence(queue));
        let (queue, if_missing) = match (excused, blamed()) {
            (Some((queue, _)), _) => (queue, IfMissing::Excuse),
            (None, Some((queue, _))) => (queue, IfMissing::Blame),
            (None, None) => return Ok(false),
        };
        self.drain(queue, if_missing)?;
        self.advance().map(|()| true)
    }

    /// Judges all that still waits, now that every file has been read.
    pub fn close(&mut self) -> Result<(), Breach> {
        while self.force(|_| true)? {}
        self.judge
            .close(|name, step| !are_interleaved(&self.servers[name], &self.servers[&step.server]))
    }

    pub fn into_outcome(self, breach: Option<Breach>) -> Outcome {
        self.judge.into_outcome(breach)
    }

    /// Whether the records of the server `name` may end before it could cause `step`. Servers whose lines
    /// are interleaved are taken to be recorded up to the same moment.
    fn stops_short(&self, name: &Name, step: &Step, is_read: impl Fn(usize) -> bool) -> bool {
        let Some(places) = self.servers.get(name) else {
            return true;
        };
        let is_quiet = !is_read(step.place.file) && *places.end() < step.place;
        self.queue_of(name).is_none()
            && (is_quiet || !are_interleaved(places, &self.servers[&step.server]))
    }

    fn advance(&mut self) -> Result<(), Breach> {
        let mut has_moved = true;
        while has_moved {
            has_moved = false;
            for queue in (0..self.queues.len()).rev() {
                has_moved |= self.drain(queue, IfMissing::Wait)?;
            }
        }
        Ok(())
    }

    /// Judges a queue's steps until one waits, and tells whether any was judged. `if_missing` is for the first.
    fn drain(&mut self, place: usize, mut if_missing: IfMissing) -> Result<bool, Breach> {
        let queue = &mut self.queues[place];
        let length = queue.steps.len();
        while let Some(step) = queue.steps.front() {
            if let Some(awaited) = attempt(&mut self.judge, step, if_missing)? {
                queue.awaited = awaited;
                return Ok(queue.steps.len() < length);
            }
            self.waiting[step.place.file] -= 1;
            queue.steps.pop_front();
            if_missing = IfMissing::Wait;
        }
        self.queues.remove(place);
        Ok(true)
    }

    fn queue_of(&self, server: &Name) -> Option<usize> {
        (self.queues.iter()).position(|queue| queue.steps[0].server == *server)
    }
}

fn are_interleaved(a: &RangeInclusive<Place>, b: &RangeInclusive<Place>) -> bool {
    a.start() <= b.end() && b.start() <= a.end()
}

/// What the step waits for, or `None` if it has been judged.
fn attempt(
    judge: &mut Judge,
    step: &Rc<Step>,
    if_missing: IfMissing,
) -> Result<Option<Awaited>, Breach> {
    match judge.take(step, if_missing) {
        Ok(()) => Ok(None),
        Err(Halt::Waits(awaited)) => Ok(Some(awaited)),
        Err(Halt::Broke(breach)) => Err(*breach),
    }
}

/// Judges records that come in the order in which they happened, each with the number of its step.
pub fn judge_in_order(records: impl IntoIterator<Item = (u64, Record)>) -> Outcome {
    let mut merge = Merge::new(1);
    let judged = records.into_iter().try_for_each(|(line, record)| {
        merge.push(Place { file: 0, line }, record)?;
        merge.force(|_| true).map(drop)
    });
    let breach = judged.and_then(|()| merge.close()).err();
    merge.into_outcome(breach)
}
