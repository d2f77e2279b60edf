//! One thread's lists of the steps that are enabled in each local state.
//!
//! Most deliveries are *reply-only*: they change nothing, and answer the sender once more. The first 64
//! distinct replies each get a bit, so that one test on a mask skips all that are in the network already.
//! Without that, an unreduced search takes a fifth longer.

use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use raftcheck_system::CoverageBits;

use super::oracle::Oracle;
use super::table::Table;
use crate::intern::Id;
use crate::memo::{Response, Sends, StepEffect};

/// A set of replies, by their bits.
pub type Replies = u64;

const NO_EVENT: Id = Id::MAX;
const NO_REPLY: u8 = u8::MAX;

/// A step of one actor that is not idle. It is valid until the cache forgets.
#[derive(Clone, Copy)]
pub struct LocalStep {
    pub input: Id,
    /// The actor's next local state.
    pub next: Id,
    event: Id,
    first_send: u32,
    send_count: u8,
    /// The bit of its reply if it is reply-only, or else [`NO_REPLY`].
    reply: u8,
    pub panics: bool,
    /// Whether all that it does is to send messages, now or once a write completes.
    pub only_sends: bool,
    /// Whether it changes what the invariant reads of the actor.
    pub changes_facts: bool,
    /// The place of its coverage bits in `StepCache::coverage`.
    coverage: u32,
}

impl LocalStep {
    /// What the monitor is told.
    #[inline(always)]
    pub fn event(&self) -> Option<Id> {
        (self.event != NO_EVENT).then_some(self.event)
    }

    /// The places of its sends, for [`StepCache::send`].
    #[inline(always)]
    pub fn sends(&self) -> Range<usize> {
        self.first_send as usize..self.first_send as usize + usize::from(self.send_count)
    }

    /// Whether nobody else hears of the step, not even the monitor.
    #[inline(always)]
    pub fn is_silent(&self) -> bool {
        self.send_count == 0 && self.event == NO_EVENT && !self.panics
    }

    /// The bit of its reply if it is reply-only and has one, or else the empty set.
    #[inline(always)]
    pub fn reply(&self) -> Replies {
        Replies::checked_shl(1, self.reply.into()).unwrap_or(0)
    }
}

/// The steps that one channel, or the timers, enable in one local state.
#[derive(Clone, Copy)]
pub struct Enabled {
    first: u32,
    /// The number of steps that are not reply-only. They are listed first.
    others: u32,
    reply_only: u32,
    /// The channel without the messages that this local state drops as idle.
    pub kept: Id,
    /// The replies of the reply-only steps.
    pub replies: Replies,
}

impl Enabled {
    /// The places of the steps, for [`StepCache::listed`].
    #[inline(always)]
    pub fn all(&self) -> Range<usize> {
        self.first as usize..(self.first + self.others + self.reply_only) as usize
    }

    #[inline(always)]
    pub fn without_reply_only(&self) -> Range<usize> {
        self.first as usize..(self.first + self.others) as usize
    }
}

/// What an input does in one local state.
#[derive(Clone, Copy)]
enum Fate {
    /// It is idle, and its message leaves the network.
    Dropped,
    Idle,
    /// It is the step at this place in `Lists::steps`.
    Acts(u32),
}

/// A local state, a sender, and a message or a channel from that sender.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MailKey(u32, Id);

pub struct StepCache<'a, const N: usize> {
    oracle: &'a dyn Oracle,
    lists: Lists,
    /// The channel of the reply that each bit stands for.
    replies: Vec<Id>,
    /// Each distinct set of coverage bits, and whether a step with it has been taken.
    coverage: IndexMap<CoverageBits, bool, RandomState>,
}

/// What a [`StepCache`] may forget.
#[derive(Default)]
struct Lists {
    steps: Vec<LocalStep>,
    /// Places in `steps`. Each [`Enabled`] is a stretch of it.
    listed: Vec<u32>,
    /// Recipients, each with a channel of messages.
    sends: Vec<(u8, Id)>,
    /// Where each distinct list of sends begins in `sends`.
    send_lists: Table<Sends, u32>,
    /// By local state and open term.
    timers: Table<(Id, u32), Enabled>,
    /// By local state and input.
    timer_fates: Table<(Id, Id), Fate>,
    deliveries: Table<MailKey, Enabled>,
    message_fates: Table<MailKey, Fate>,
}

impl<'a, const N: usize> StepCache<'a, N> {
    pub(super) fn new(oracle: &'a dyn Oracle) -> Self {
        Self {
            oracle,
            lists: Lists::default(),
            replies: Vec::new(),
            coverage: IndexMap::default(),
        }
    }

    pub(super) fn entries(&self) -> usize {
        let Lists {
            timers,
            timer_fates,
            deliveries,
            message_fates,
            ..
        } = &self.lists;
        timers.len() + timer_fates.len() + deliveries.len() + message_fates.len()
    }

    pub(super) fn forget(&mut self) {
        self.lists = Lists::default();
    }

    #[inline(always)]
    pub fn note_taken(&mut self, step: &LocalStep) {
        self.coverage[step.coverage as usize] = true;
    }

    /// The coverage bits of every step taken so far.
    pub fn coverage(&self) -> CoverageBits {
        self.coverage
            .iter()
            .filter(|(_, taken)| **taken)
            .fold(0, |all, (bits, _)| all | bits)
    }

    #[inline(always)]
    pub fn listed(&self, place: usize) -> LocalStep {
        self.lists.steps[self.lists.listed[place] as usize]
    }

    /// A recipient, and the channel of the messages that it is sent.
    #[inline(always)]
    pub fn send(&self, place: usize) -> (u8, Id) {
        self.lists.sends[place]
    }

    /// The steps that the timers of `local` enable while this term is `open`.
    #[inline(always)]
    pub fn timers(&mut self, local: Id, open: u32) -> Enabled {
        match self.lists.timers.get(&(local, open)) {
            Some(enabled) => enabled,
            None => self.list_timers(local, open),
        }
    }

    /// The steps that the messages in a `channel` enable in `local`.
    #[inline(always)]
    pub fn deliveries(&mut self, local: Id, from: usize, channel: Id) -> Enabled {
        match self.lists.deliveries.get(&Self::key(local, from, channel)) {
            Some(enabled) => enabled,
            None => self.list_deliveries(local, from, channel),
        }
    }

    #[inline(always)]
    fn key(local: Id, from: usize, mail: Id) -> MailKey {
        assert!(
            local < Id::MAX / N as Id,
            "too many distinct states of actors"
        );
        MailKey(local * N as Id + from as Id, mail)
    }

    #[cold]
    #[inline(never)]
    fn list_timers(&mut self, local: Id, open: u32) -> Enabled {
        let first = self.lists.listed.len();
        for input in self.oracle.timers(local, open) {
            let fate = self
                .lists
                .timer_fates
                .get(&(local, input))
                .unwrap_or_else(|| {
                    let fate = self.ask(local, input, None);
                    self.lists.timer_fates.insert((local, input), fate)
                });
            if let Fate::Acts(step) = fate {
                self.lists.listed.push(step);
            }
        }
        let enabled = self.finish_list(first, 0);
        self.lists.timers.insert((local, open), enabled)
    }

    #[cold]
    #[inline(never)]
    fn list_deliveries(&mut self, local: Id, from: usize, channel: Id) -> Enabled {
        let messages = self.oracle.messages(channel);
        let first = self.lists.listed.len();
        let mut drops_any = false;
        for &message in messages {
            match self.fate(local, from, message) {
                Fate::Dropped => drops_any = true,
                Fate::Idle => {}
                Fate::Acts(step) => self.lists.listed.push(step),
            }
        }
        let mut kept = channel;
        if drops_any {
            let stays = |&message: &Id| !matches!(self.fate(local, from, message), Fate::Dropped);
            let staying: Vec<Id> = messages.iter().copied().filter(stays).collect();
            kept = self.oracle.channel_with(&staying);
        }
        let enabled = self.finish_list(first, kept);
        self.lists
            .deliveries
            .insert(Self::key(local, from, channel), enabled)
    }

    /// The steps that were listed from `first` on, with the reply-only ones put last.
    fn finish_list(&mut self, first: usize, kept: Id) -> Enabled {
        let Lists { steps, listed, .. } = &mut self.lists;
        let end = u32::try_from(listed.len()).expect("fewer than 2^32 listed steps");
        listed[first..].sort_by_key(|&step| steps[step as usize].reply != NO_REPLY);
        let mut reply_only = 0;
        let mut replies = 0;
        for step in listed[first..].iter().map(|&step| &steps[step as usize]) {
            if step.reply != NO_REPLY {
                replies |= step.reply();
                reply_only += 1;
                // It counts as taken even if it is skipped, since no monitor can veto it.
                self.coverage[step.coverage as usize] = true;
            }
        }
        let first = first as u32;
        Enabled {
            first,
            others: end - first - reply_only,
            reply_only,
            kept,
            replies,
        }
    }

    fn fate(&mut self, local: Id, from: usize, message: Id) -> Fate {
        let key = Self::key(local, from, message);
        self.lists.message_fates.get(&key).unwrap_or_else(|| {
            let input = self.oracle.input_for(from as u8, message);
            let fate = self.ask(local, input, Some(from as u8));
            self.lists.message_fates.insert(key, fate)
        })
    }

    /// Asks the oracle what an input does. A delivery has a `sender`.
    fn ask(&mut self, local: Id, input: Id, sender: Option<u8>) -> Fate {
        let step = match self.oracle.respond(local, input) {
            Response::Idle { is_expected } if self.oracle.drops(local, input, is_expected) => {
                return Fate::Dropped;
            }
            Response::Idle { .. } => return Fate::Idle,
            Response::Panicked => {
                let nothing = StepEffect {
                    next: None,
                    sends: Sends::new(),
                    event: None,
                    coverage: 0,
                    only_holds: false,
                };
                LocalStep {
                    panics: true,
                    only_sends: false,
                    ..self.step(local, input, None, nothing)
                }
            }
            Response::Acted(effect) => self.step(local, input, sender, effect),
        };
        self.lists.steps.push(step);
        Fate::Acts(self.lists.steps.len() as u32 - 1)
    }

    fn step(&mut self, local: Id, input: Id, sender: Option<u8>, effect: StepEffect) -> LocalStep {
        let next = effect.next.map_or(local, |next| self.oracle.local_id(next));
        let Lists {
            sends, send_lists, ..
        } = &mut self.lists;
        let first_send = send_lists.get_or(effect.sends.clone(), || {
            sends.extend_from_slice(&effect.sends);
            (sends.len() - effect.sends.len()) as u32
        });
        let reply = match *effect.sends {
            [(to, reply)] if Some(to) == sender && next == local && effect.event.is_none() => {
                self.bit_of(reply)
            }
            _ => NO_REPLY,
        };
        let coverage = self.coverage.entry(effect.coverage);
        let place = coverage.index() as u32;
        coverage.or_insert(false);
        LocalStep {
            input,
            next,
            event: effect.event.unwrap_or(NO_EVENT),
            first_send,
            send_count: effect.sends.len() as u8,
            reply,
            panics: false,
            only_sends: effect.only_holds || next == local && effect.event.is_none(),
            changes_facts: next != local && self.oracle.facts(next) != self.oracle.facts(local),
            coverage: place,
        }
    }

    /// The bit of a reply, or [`NO_REPLY`] once all bits are taken.
    fn bit_of(&mut self, reply: Id) -> u8 {
        if !self.replies.contains(&reply) && self.replies.len() < Replies::BITS as usize {
            self.replies.push(reply);
        }
        self.replies
            .iter()
            .position(|&known| known == reply)
            .map_or(NO_REPLY, |bit| bit as u8)
    }
}
