//! One of four actors calls another, who answers, and then picks a third.
//!
//! They claim to be alike, but each [`Bias`] makes one kind of answer differ for one choice of those three.

use std::borrow::Cow;

use raftcheck_system::{
    Hints, Judgement, Semantics, ServerId, Step, StepReport, Symmetry, TermStructure, Violation,
    rename_fields,
};
use stateright::actor::{Actor, Id, Out};

const ACTORS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bias {
    Step,
    /// The one that is called minds who calls.
    Call,
    Timers,
    Facts,
    Ruling,
    History,
    Invariant,
    /// The invariant reads no names, and minds only the seats of the first two.
    Seats,
    /// The answer does harm, but only after the pick, when it can no longer be sent.
    LateAnswer,
    /// The same, but in place of the pick the caller forgets its trail.
    Forgets,
}

pub struct Caller {
    pub bias: Bias,
    /// With none, the bias holds for every choice, so the actors are alike after all.
    pub names: Option<Vec<ServerId>>,
    /// It changes which renaming of a state has the least digest.
    pub salt: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Member {
    /// Itself, whom it has called and whom it has picked.
    trail: Vec<ServerId>,
    has_answered: bool,
    is_bad: bool,
    salt: u8,
}

rename_fields!(Member: trail);

impl Caller {
    fn is_biased(&self, bias: Bias, trail: &[ServerId]) -> bool {
        self.bias == bias && trail.len() == 3 && self.names.as_ref().is_none_or(|all| all == trail)
    }

    /// For a bias that minds only the caller and the one that is called.
    fn minds(&self, bias: Bias, pair: [Id; 2]) -> bool {
        self.bias == bias
            && self
                .names
                .as_ref()
                .is_none_or(|all| all[..2] == pair.map(ServerId::from))
    }
}

impl Actor for Caller {
    type State = Member;
    /// Whether it is the answer.
    type Msg = bool;
    type Timer = ServerId;
    type Storage = ();
    type Random = ();

    fn on_start(&self, id: Id, _: &Option<()>, _: &mut Out<Self>) -> Member {
        Member {
            trail: vec![id.into()],
            salt: self.salt,
            ..Member::default()
        }
    }

    fn on_msg(&self, id: Id, me: &mut Cow<Member>, from: Id, is_answer: bool, out: &mut Out<Self>) {
        if !is_answer && !me.has_answered {
            me.to_mut().has_answered = true;
            out.send(from, !self.minds(Bias::Call, [from, id]));
        } else if self.is_biased(Bias::LateAnswer, &me.trail) && me.trail[1] == from.into()
            || me.trail.is_empty() && self.minds(Bias::Forgets, [id, from])
        {
            me.to_mut().is_bad |= is_answer;
        }
    }

    fn on_timeout(&self, _: Id, me: &mut Cow<Member>, &other: &ServerId, out: &mut Out<Self>) {
        me.to_mut().trail.push(other);
        if self.bias == Bias::Forgets && me.trail.len() == 3 {
            me.to_mut().trail.clear();
        }
        if me.trail.len() == 2 || self.is_biased(Bias::Step, &me.trail) {
            out.send(other.into(), false);
        }
    }
}

impl Semantics for Caller {
    /// The trail of the one that calls.
    type Monitor = Vec<ServerId>;
    /// The trail of the one that acts.
    type Event = Vec<ServerId>;
    /// With whether it has picked.
    type Facts = (Member, bool);

    fn actors(&self) -> usize {
        ACTORS
    }

    fn timers(&self, _: ServerId, Member { trail, .. }: &Member) -> Vec<ServerId> {
        let may_add = |other: &ServerId| {
            let longer = [trail, &[*other][..]].concat();
            matches!(longer.len(), 2 | 3)
                && !trail.contains(other)
                && !self.is_biased(Bias::Timers, &longer)
        };
        ServerId::all(ACTORS).filter(may_add).collect()
    }

    fn initial_monitor(&self) -> Vec<ServerId> {
        Vec::new()
    }

    fn report(&self, step: &Step<'_, Self>) -> StepReport<Vec<ServerId>> {
        StepReport {
            event: (!step.after.is_bad).then(|| step.after.trail.clone()),
            coverage: 0,
        }
    }

    fn observe(&self, known: &Vec<ServerId>, trail: &Vec<ServerId>) -> Judgement<Vec<ServerId>> {
        match trail.len() {
            0 => Judgement::Allowed(known.repeat(2)),
            1 if known.len() == 2 => Judgement::Allowed(known.clone()),
            2.. if trail.starts_with(known) && !self.is_biased(Bias::Ruling, trail) => {
                Judgement::Allowed(trail.clone())
            }
            _ => Judgement::Vetoed,
        }
    }

    fn facts(&self, me: &Member) -> (Member, bool) {
        let is_shown = self.bias == Bias::Invariant || self.is_biased(Bias::Facts, &me.trail);
        let trail = if is_shown {
            me.trail.clone()
        } else {
            Vec::new()
        };
        (
            Member {
                trail,
                ..me.clone()
            },
            me.trail.len() == 3,
        )
    }

    fn history(&self, known: &Vec<ServerId>) -> Vec<ServerId> {
        if self.is_biased(Bias::History, known) {
            known.clone()
        } else {
            Vec::new()
        }
    }

    fn invariant(&self, _: &Vec<ServerId>, facts: &[&(Member, bool)]) -> Result<(), Violation> {
        let is_bad = |me: &Member| me.is_bad || self.is_biased(Bias::Invariant, &me.trail);
        let is_seated = self.names.as_ref().is_some_and(|names| {
            facts[names[0].index()].1 && facts[names[1].index()].0.has_answered
        });
        let is_broken = facts.iter().any(|(me, _)| is_bad(me));
        super::require(
            !(is_broken || self.bias == Bias::Seats && is_seated),
            "good",
        )
    }
}

impl Symmetry for Caller {
    fn symmetry(&self) -> Vec<Vec<ServerId>> {
        vec![ServerId::all(ACTORS).collect()]
    }
}

impl TermStructure for Caller {}

impl Hints for Caller {}
