//! Two actors that call ballots, and remember the last ballot that they heard called.
//!
//! Each [`Flaw`] breaks one condition for closing terms, and lets an actor become `bad` in a way that
//! a search with closed terms never meets.

use std::borrow::Cow;

use raftcheck_system::{
    Hints, Judgement, Semantics, ServerId, Step, StepReport, Symmetry, Term, TermStructure,
    Violation, numbering, rename_fields,
};
use stateright::actor::{Actor, Id, Out};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// It acts on a call from a lower term.
    HeedsLower,
    /// It acts on a call from a lower term, but only one that lies between the two that it holds.
    HeedsBetween,
    /// It takes note of a call from a higher term and stays in its own.
    StaysBehind,
    /// It answers a call from a higher term differently if it was calling itself.
    RemembersCalling,
    /// It enters a new term differently if it was calling.
    TimeoutRemembers,
    /// It can enter a new term in a way that only a caller can.
    CallerOnlyTimeout,
    /// It can go back to the term that it last heard.
    TermFalls,
    /// It sends a message under an earlier term.
    SendsOldTerm,
    /// It treats one term's number specially.
    CountsTerms,
    /// The invariant reads whether it is calling, which closing forgets.
    InvariantReadsRole,
    /// It starts by sending a message of term 1.
    StartsAhead,
    /// Renumbering leaves out a copy of the term that it last heard, so that the two come apart.
    RenameMissesTerm,
    /// Its closed form may do what it never can. That hides nothing, but invents a violation.
    ClosedFormDoesMore,
}

pub struct Ballot {
    pub flaw: Option<Flaw>,
    pub terms: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Voter {
    pub term: Term,
    pub heard: Term,
    calling: bool,
    /// A flaw's first step, which its second one needs.
    primed: bool,
    bad: bool,
    /// For one flaw alone: a copy of `heard` that is not renamed, and how often it was made.
    copy: (Term, u8),
}

rename_fields!(Voter: term, heard);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Signal {
    term: Term,
    /// Whether it is a flaw's own message or timer.
    odd: bool,
}

rename_fields!(Signal: term);

impl Ballot {
    fn has(&self, flaw: Flaw) -> bool {
        self.flaw == Some(flaw)
    }
}

fn other(id: Id) -> Id {
    Id::from(1 - usize::from(id))
}

impl Actor for Ballot {
    type State = Voter;
    type Msg = Signal;
    type Timer = Signal;
    type Storage = ();
    type Random = ();

    fn on_start(&self, id: Id, _: &Option<()>, out: &mut Out<Self>) -> Voter {
        if self.has(Flaw::StartsAhead) {
            out.send(
                other(id),
                Signal {
                    term: numbering::term(1),
                    odd: true,
                },
            );
        }
        let term = Term::ZERO;
        Voter {
            term,
            heard: term,
            calling: false,
            primed: false,
            bad: false,
            copy: (term, 0),
        }
    }

    fn on_msg(
        &self,
        id: Id,
        voter: &mut Cow<Voter>,
        _: Id,
        Signal { term, odd }: Signal,
        _: &mut Out<Self>,
    ) {
        let voter = voter.to_mut();
        if term < voter.term {
            voter.bad |= self.has(Flaw::HeedsLower)
                || self.has(Flaw::HeedsBetween) && Term::ZERO < voter.heard && voter.heard < term;
        } else if term == voter.term {
            voter.bad |= odd && voter.calling;
        } else if self.has(Flaw::StaysBehind) && voter.heard > Term::ZERO {
            voter.primed = true;
        } else {
            voter.bad |= self.has(Flaw::RemembersCalling) && voter.calling;
            voter.bad |= self.has(Flaw::CountsTerms) && numbering::number(term) == 5;
            if self.has(Flaw::RenameMissesTerm) && usize::from(id) == 0 {
                voter.bad |= voter.copy == (voter.heard, 2);
                voter.copy = (term, voter.copy.1.min(2) + 1);
            }
            voter.term = term;
            voter.heard = term;
            voter.calling = false;
            voter.primed &= !self.has(Flaw::ClosedFormDoesMore);
        }
    }

    fn on_timeout(
        &self,
        id: Id,
        voter: &mut Cow<Voter>,
        &Signal { term, odd }: &Signal,
        out: &mut Out<Self>,
    ) {
        let voter = voter.to_mut();
        match self.flaw {
            Some(Flaw::TermFalls) if odd && !voter.primed => {
                voter.term = voter.heard;
                voter.primed = true;
            }
            Some(Flaw::SendsOldTerm) if odd => out.send(
                other(id),
                Signal {
                    term: voter.heard,
                    odd,
                },
            ),
            _ if odd => {
                voter.term = term;
                voter.bad = true;
                voter.calling = true;
            }
            _ => {
                voter.bad |= self.has(Flaw::TimeoutRemembers) && voter.calling;
                voter.term = term;
                voter.calling = true;
                voter.primed &= !self.has(Flaw::ClosedFormDoesMore);
                out.send(other(id), Signal { term, odd });
            }
        }
    }
}

impl Semantics for Ballot {
    type Monitor = ();
    type Event = ();
    /// Whether it is bad, and the term in which it is calling if the invariant reads that.
    type Facts = (bool, Option<Term>);

    fn actors(&self) -> usize {
        2
    }

    fn timers(&self, _: ServerId, voter: &Voter) -> Vec<Signal> {
        let offered = match self.flaw {
            Some(Flaw::TermFalls) if voter.primed => voter.calling && voter.heard == voter.term,
            Some(Flaw::TermFalls | Flaw::SendsOldTerm) => {
                Term::ZERO < voter.heard && voter.heard < voter.term
            }
            Some(Flaw::StaysBehind) => voter.primed && !voter.calling && voter.heard == voter.term,
            _ => false,
        };
        offered
            .then_some(Signal {
                term: voter.term,
                odd: true,
            })
            .into_iter()
            .collect()
    }

    fn initial_monitor(&self) {}

    fn report(&self, _: &Step<'_, Self>) -> StepReport<()> {
        StepReport {
            event: None,
            coverage: 0,
        }
    }

    fn observe(&self, (): &(), (): &()) -> Judgement<()> {
        Judgement::Allowed(())
    }

    fn facts(&self, voter: &Voter) -> Self::Facts {
        (
            voter.bad,
            (self.has(Flaw::InvariantReadsRole) && voter.calling).then_some(voter.term),
        )
    }

    fn invariant(&self, (): &(), facts: &[&Self::Facts]) -> Result<(), Violation> {
        let calling_apart = matches!((facts[0].1, facts[1].1), (Some(a), Some(b)) if a != b);
        super::require(!facts[0].0 && !facts[1].0 && !calling_apart, "good")
    }
}

impl Symmetry for Ballot {}

impl TermStructure for Ballot {
    fn term_timers(&self, _: ServerId, voter: &Voter, term: Term) -> Vec<Signal> {
        let odd = self.has(Flaw::CallerOnlyTimeout) && voter.calling
            || self.has(Flaw::ClosedFormDoesMore) && voter.primed;
        [false]
            .into_iter()
            .chain(odd.then_some(true))
            .map(|odd| Signal { term, odd })
            .collect()
    }

    fn term_bound(&self) -> Option<u16> {
        self.terms
    }

    fn term(&self, voter: &Voter) -> Term {
        voter.term
    }

    fn message_term(&self, signal: &Signal) -> Term {
        signal.term
    }

    fn closes_terms(&self) -> bool {
        true
    }

    fn close(&self, voter: &Voter) -> Voter {
        Voter {
            term: voter.heard,
            calling: false,
            primed: voter.primed || self.has(Flaw::ClosedFormDoesMore),
            ..voter.clone()
        }
    }
}

impl Hints for Ballot {
    fn is_lazy(&self, voter: &Voter) -> bool {
        !voter.calling
    }
}
