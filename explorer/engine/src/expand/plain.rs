//! Expanding a state one step at a time.
//!
//! A step is judged, applied to a copy of the state, and emitted. Idle messages are dropped as it is applied,
//! symmetry renames what is emitted, and closed rounds add one more successor: the end of the open term.

use raftcheck_system::{StepStatus, judge};

use crate::cache::{Cache, LocalStep, Oracle, Replies};
use crate::intern::Id;
use crate::reduce::closed_rounds::{Rounds, TermEnd};
use crate::reduce::idle_messages;
use crate::reduce::partial_order::{Judged, Parts, PlainSteps};
use crate::reduce::symmetry::Canonicalizer;
use crate::state::{Draft, EdgeStep, State, Successors, bits};

pub struct PlainExpander<'a, const N: usize> {
    pub cache: Cache<'a, N>,
    pub out: Successors<N>,
    pub rounds: Rounds,
    symmetry: Canonicalizer<N>,
    drops_idle: bool,
}

impl<'a, const N: usize> PlainExpander<'a, N> {
    pub fn new(oracle: &'a dyn Oracle) -> Self {
        let setup = oracle.setup();
        Self {
            cache: Cache::new(oracle),
            out: Successors::default(),
            rounds: Rounds::new(setup),
            symmetry: Canonicalizer::new(setup),
            drops_idle: setup.drop_idle,
        }
    }

    pub fn expand(&mut self, state: &State<N>) {
        let parent = Draft::new(&mut self.cache, state);
        for actor in 0..N {
            self.for_each_step(&parent, actor, |this, step| {
                this.take(&parent, actor, step);
            });
        }
        if self.rounds.may_close(&mut self.cache, state) {
            self.out.transitions += 1;
            for way in self.rounds.ways() {
                if let Some(end) = Rounds::term_end(&mut self.cache, state, way) {
                    self.close_term(&end);
                }
            }
        }
    }

    /// Judges a `step` of `actor` from the state `before`.
    #[inline(always)]
    fn judge(&mut self, before: &State<N>, actor: usize, step: &LocalStep) -> Judged {
        if step.panics {
            return Some((before.monitor, StepStatus::Violated(())));
        }
        let Self {
            cache, symmetry, ..
        } = self;
        let observed = step
            .event()
            .map(|event| cache.observe(before.monitor, event));
        judge(&before.monitor, observed, step.changes_facts, |&monitor| {
            let history = cache.history(monitor);
            let mut facts = before.locals;
            facts[actor] = step.next;
            for id in &mut facts {
                *id = cache.facts(*id);
            }
            if symmetry.invariant_holds(cache, history, &facts) {
                Ok(())
            } else {
                Err(())
            }
        })
    }
}

impl<'a, const N: usize> PlainSteps<'a, N> for PlainExpander<'a, N> {
    #[inline(always)]
    fn parts(&mut self) -> Parts<'_, 'a, N> {
        Parts {
            cache: &mut self.cache,
            out: &mut self.out,
            rounds: self.rounds,
            symmetry: &self.symmetry,
        }
    }

    #[inline(always)]
    fn for_each_step(
        &mut self,
        parent: &Draft<N>,
        actor: usize,
        mut visit: impl FnMut(&mut Self, LocalStep),
    ) {
        let state = &parent.state;
        let local = state.locals[actor];
        for place in self.cache.steps.timers(local, state.open).all() {
            visit(self, self.cache.steps.listed(place));
        }
        for from in bits(parent.senders[actor]) {
            let enabled = self
                .cache
                .steps
                .deliveries(local, from, state.channels[actor][from]);
            // A reply-only step changes nothing if its reply is in the channel back already.
            let unknown = enabled.replies & !self.cache.known_replies(state.channels[from][actor]);
            for place in if unknown == 0 {
                enabled.without_reply_only()
            } else {
                enabled.all()
            } {
                let step = self.cache.steps.listed(place);
                if step.reply() & !unknown == 0 {
                    visit(self, step);
                }
            }
        }
    }

    fn take(&mut self, parent: &Draft<N>, actor: usize, step: LocalStep) -> Judged {
        let label = EdgeStep::Step {
            actor: actor as u8,
            input: step.input,
        };
        let (monitor, status) = self.judge(&parent.state, actor, &step)?;
        match status {
            StepStatus::Violated(()) => self.out.push_violation(label),
            StepStatus::OverBudget => {}
            StepStatus::Fine => {
                self.cache.steps.note_taken(&step);
                let mut child = *parent;
                if monitor != parent.state.monitor {
                    child.set_monitor(&mut self.cache, monitor);
                    let monitors = [parent.state.monitor, monitor];
                    self.rounds.note_step(&mut self.cache, step.next, monitors);
                }
                self.move_actor(&mut child, actor, step.next);
                for place in step.sends() {
                    self.send(
                        &mut child,
                        actor,
                        self.cache.steps.send(place),
                        step.reply(),
                    );
                }
                if child.sum != parent.sum {
                    self.emit(&child, Some(label));
                }
            }
        }
        Some((monitor, status))
    }

    #[inline(always)]
    fn move_actor(&mut self, draft: &mut Draft<N>, actor: usize, local: Id) {
        if local != draft.state.locals[actor] {
            draft.set_local(&mut self.cache, actor, local);
            if self.drops_idle {
                idle_messages::prune_inbox(&mut self.cache, draft, actor);
            }
        }
    }

    #[inline(always)]
    fn send(
        &mut self,
        draft: &mut Draft<N>,
        from: usize,
        (to, messages): (u8, Id),
        reply: Replies,
    ) {
        let cache = &mut self.cache;
        let to = usize::from(to);
        let old = draft.state.channels[to][from];
        let mut channel = cache.union(old, messages);
        if channel == old {
            return cache.note_reply(old, reply);
        }
        if self.drops_idle {
            channel = idle_messages::kept(cache, draft.state.locals[to], from, channel);
        }
        draft.set_channel(cache, from, to, channel);
    }

    #[inline(always)]
    fn emit(&mut self, draft: &Draft<N>, last: Option<EdgeStep>) {
        let Self {
            cache,
            out,
            symmetry,
            ..
        } = self;
        out.transitions += 1;
        symmetry.canonical(cache, draft, |places, state, sum| {
            out.push(last, places, state, sum)
        });
    }

    #[inline(never)]
    fn close_term(&mut self, end: &TermEnd<N>) {
        let Self {
            cache,
            out,
            rounds,
            symmetry,
            ..
        } = self;
        let (state, kept) = rounds.next_term(cache, end);
        let mut draft = Draft::new(cache, &state);
        symmetry.break_ties(cache, &mut draft);
        let label = Some(EdgeStep::Close(kept));
        symmetry.canonical(cache, &draft, |places, state, sum| {
            out.push(label, places, state, sum)
        });
    }
}
