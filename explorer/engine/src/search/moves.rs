//! One thread's lists of what each actor can do.
//!
//! Most deliveries are *echoes*: they change nothing and only answer the sender again. The first 64
//! distinct answers each get a bit, so that one test on a mask skips all that would add nothing.

use foldhash::fast::RandomState;
use hashbrown::HashMap;
use indexmap::IndexMap;
use raftcheck_system::CoverageBits;

use super::state::State;
use super::table::{MAX_REMEMBERED, Table, pair};
use crate::store::{EMPTY, Id, Oracle, Response, Sends};

/// A step that is not idle.
#[derive(Clone, Copy)]
pub struct Move {
    pub input: Id,
    pub next: Id,
    /// [`NO_EVENT`] if the monitor is not told.
    pub event: Id,
    first_send: u32,
    send_count: u8,
    /// The bit of its answer if it is an echo, or else [`NO_ECHO`].
    echo: u8,
    pub panics: bool,
    pub changes_facts: bool,
    /// Its place in `Moves::marks`.
    coverage: u32,
}

pub const NO_EVENT: Id = Id::MAX;
const NO_ECHO: u8 = u8::MAX;

impl Move {
    /// Its places in [`Moves::sends`].
    #[inline(always)]
    pub fn sends(&self) -> std::ops::Range<usize> {
        self.first_send as usize..self.first_send as usize + usize::from(self.send_count)
    }

    /// Whether nobody else hears of it, not even the monitor.
    #[inline(always)]
    pub fn is_silent(&self) -> bool {
        self.send_count == 0 && self.event == NO_EVENT && !self.panics
    }

    #[inline(always)]
    pub fn echo(&self) -> u64 {
        1u64.checked_shl(self.echo.into()).unwrap_or(0)
    }
}

/// The moves that a channel, or the timers, offer to an actor in one state.
#[derive(Clone, Copy, Default)]
pub struct Menu {
    first: u32,
    changes: u32,
    echo_count: u32,
    /// The channel once idle messages are dropped.
    pub left: Id,
    pub echoes: u64,
}

impl Menu {
    /// Its places in [`Moves::listed`], with or without the echoes.
    #[inline(always)]
    pub fn places(&self, with_echoes: bool) -> std::ops::Range<usize> {
        self.first as usize
            ..(self.first + self.changes + if with_echoes { self.echo_count } else { 0 }) as usize
    }
}

/// What becomes of a message in one state of its recipient.
#[derive(Clone, Copy, Default)]
enum Fate {
    #[default]
    Dropped,
    Idle,
    Moves(u32),
}

pub struct Moves<'a, const N: usize> {
    oracle: &'a dyn Oracle,
    all: Vec<Move>,
    lists: Vec<u32>,
    /// Recipients, each with a channel of messages.
    pub sends: Vec<(u8, Id)>,
    /// Where each distinct list begins in `sends`.
    send_lists: HashMap<Sends, u32>,
    timers: Table<Menu>,
    timer_moves: Table<Option<u32>>,
    inboxes: Table<Menu>,
    fates: Table<Fate>,
    answers: Vec<Id>,
    /// Each distinct set of marks, and whether a step with it has been taken.
    coverage: IndexMap<CoverageBits, bool, RandomState>,
}

impl<'a, const N: usize> Moves<'a, N> {
    pub fn new(oracle: &'a dyn Oracle) -> Self {
        Self {
            oracle,
            all: Vec::new(),
            lists: Vec::new(),
            sends: Vec::new(),
            send_lists: HashMap::new(),
            timers: Table::new(),
            timer_moves: Table::new(),
            inboxes: Table::new(),
            fates: Table::new(),
            answers: Vec::new(),
            coverage: IndexMap::default(),
        }
    }

    /// Forgets all menus if there are too many, and likewise the moves on them.
    pub fn trim(&mut self) {
        let is_crowded = self.fates.len() + self.timer_moves.len() > 2 * MAX_REMEMBERED;
        if is_crowded {
            self.all.clear();
            self.timer_moves.clear();
            self.fates.clear();
        }
        let menus = self.inboxes.len() + self.timers.len();
        if is_crowded || menus > 2 * MAX_REMEMBERED {
            self.lists.clear();
            self.timers.clear();
            self.inboxes.clear();
        }
    }

    #[inline(always)]
    pub fn note_taken(&mut self, step: &Move) {
        self.coverage[step.coverage as usize] = true;
    }

    /// The marks of every step taken so far.
    pub fn coverage(&self) -> CoverageBits {
        self.coverage
            .iter()
            .filter(|(_, taken)| **taken)
            .fold(0, |all, (coverage, _)| all | coverage)
    }

    #[inline(always)]
    pub fn listed(&self, place: usize) -> Move {
        self.all[self.lists[place] as usize]
    }

    #[inline(always)]
    pub fn timers(&mut self, local: Id, open: u32) -> Menu {
        self.timers.get(pair(local, open)).unwrap_or_else(|| self.list_timers(local, open))
    }

    #[inline(always)]
    pub fn inbox(&mut self, local: Id, from: usize, channel: Id) -> Menu {
        self.inboxes
            .get(Self::key(local, from, channel))
            .unwrap_or_else(|| self.list_inbox(local, from, channel))
    }

    #[inline(always)]
    fn key(local: Id, from: usize, mail: Id) -> u64 {
        assert!(local < Id::MAX / N as Id, "too many distinct states of actors");
        pair(local * N as Id + from as Id, mail)
    }

    #[inline(always)]
    pub fn prefetch_inboxes(&self, state: &State<N>) {
        for (&local, channels) in state.locals.iter().zip(&state.channels) {
            for (from, &channel) in channels.iter().enumerate() {
                if channel != EMPTY {
                    self.inboxes.prefetch(Self::key(local, from, channel));
                }
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn list_timers(&mut self, local: Id, open: u32) -> Menu {
        let timers = self.oracle.timers(local, open);
        let first = self.lists.len();
        for input in timers {
            let known = self.timer_moves.get(pair(local, input));
            let step = known.unwrap_or_else(|| {
                let step = self.add(local, input, None).ok();
                self.timer_moves.insert(pair(local, input), step)
            });
            self.lists.extend(step);
        }
        let menu = self.menu(first, 0);
        self.timers.insert(pair(local, open), menu)
    }

    #[cold]
    #[inline(never)]
    fn list_inbox(&mut self, local: Id, from: usize, channel: Id) -> Menu {
        let (messages, first, mut drops) = (self.oracle.messages(channel), self.lists.len(), false);
        for &message in messages {
            match self.fate(local, from, message) {
                Fate::Dropped => drops = true,
                Fate::Idle => {}
                Fate::Moves(step) => self.lists.push(step),
            }
        }
        let mut left = channel;
        if drops {
            let kept = messages
                .iter()
                .copied()
                .filter(|&message| !matches!(self.fate(local, from, message), Fate::Dropped));
            let kept: Vec<Id> = kept.collect();
            left = self.oracle.channel_with(&kept);
        }
        let menu = self.menu(first, left);
        self.inboxes.insert(Self::key(local, from, channel), menu)
    }

    /// The moves listed from `first` on, with the echoes put last.
    fn menu(&mut self, first: usize, left: Id) -> Menu {
        let narrow = |count: usize| u32::try_from(count).expect("fewer than 2^32 listed moves");
        let mut menu = Menu { first: narrow(first), left, ..Menu::default() };
        self.lists[first..].sort_by_key(|&step| self.all[step as usize].echo != NO_ECHO);
        for step in self.lists[first..]
            .iter()
            .map(|&step| &self.all[step as usize])
            .filter(|step| step.echo != NO_ECHO)
        {
            menu.echoes |= step.echo();
            menu.echo_count += 1;
            // An echo can always be taken.
            self.coverage[step.coverage as usize] = true;
        }
        menu.changes = narrow(self.lists.len()) - menu.first - menu.echo_count;
        menu
    }

    fn fate(&mut self, local: Id, from: usize, message: Id) -> Fate {
        self.fates.get(Self::key(local, from, message)).unwrap_or_else(|| {
            let input = self.oracle.input_for(from as u8, message);
            let fate = match self.add(local, input, Some(from as u8)) {
                Ok(step) => Fate::Moves(step),
                Err(fate) => fate,
            };
            self.fates.insert(Self::key(local, from, message), fate)
        })
    }

    /// The place of a new move, or what becomes of an idle input.
    fn add(&mut self, local: Id, input: Id, sender: Option<u8>) -> Result<u32, Fate> {
        let mut step = Move {
            input,
            next: local,
            event: NO_EVENT,
            first_send: 0,
            send_count: 0,
            echo: NO_ECHO,
            panics: false,
            changes_facts: false,
            coverage: 0,
        };
        match self.oracle.respond(local, input) {
            Response::Idle { is_expected } => {
                let stays = is_expected
                    || !self.oracle.rules().drop_idle
                    || self.oracle.keeps(local, input);
                return Err(if stays { Fate::Idle } else { Fate::Dropped });
            }
            Response::Panicked => step.panics = true,
            Response::Acted(act) => {
                step.first_send = *self.send_lists.entry(act.sends.clone()).or_insert_with(|| {
                    self.sends.extend_from_slice(&act.sends);
                    (self.sends.len() - act.sends.len()) as u32
                });
                step.next = act.next.map_or(local, |next| self.oracle.local_id(next));
                step.event = act.event.unwrap_or(NO_EVENT);
                step.send_count = act.sends.len() as u8;
                step.changes_facts =
                    step.next != local && self.oracle.facts(step.next) != self.oracle.facts(local);
                let known = self.coverage.entry(act.coverage);
                step.coverage = known.index() as u32;
                known.or_insert(false);
                if let [(to, answer)] = *act.sends
                    && (Some(to), step.next, act.event) == (sender, local, None)
                {
                    step.echo = self.bit_of(answer);
                }
            }
        }
        self.all.push(step);
        Ok(self.all.len() as u32 - 1)
    }

    fn bit_of(&mut self, answer: Id) -> u8 {
        if !self.answers.contains(&answer) && self.answers.len() < u64::BITS as usize {
            self.answers.push(answer);
        }
        self.answers.iter().position(|&known| known == answer).map_or(NO_ECHO, |bit| bit as u8)
    }
}
