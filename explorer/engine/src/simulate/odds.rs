//! The odds of one walk. If all walks had the same, each would be the same blur of timeouts.

use fastrand::Rng;
use raftcheck_system::{MAX_ACTORS, ServerId, TimerKind};

pub struct Odds {
    /// For each kind of timer, its weight beside 1 for delivering a message.
    timers: [f32; 256],
    /// The factor on the weights of timers that undo work.
    setbacks: f32,
    /// The chance that a message that is delivered stays in the network.
    pub repeats: f32,
    /// The chance that a message is lost instead of delivered.
    pub losses: f32,
    /// The chance that the network is partitioned anew after a step that the monitor is told of.
    pub shifts: f32,
    /// The chance that the message to deliver is one of the newest.
    pub haste: f32,
    /// The side of the partition that each actor is on. Messages between sides wait.
    sides: [bool; MAX_ACTORS],
}

impl Odds {
    pub fn draw(rng: &mut Rng) -> Self {
        let mut of = |choices: &[f32]| choices[rng.usize(..choices.len())];
        Self {
            timers: std::array::from_fn(|_| of(&[0.002, 0.02, 0.1, 0.3, 1.0])),
            setbacks: of(&[0.0001, 0.003, 0.03, 0.1, 0.5]),
            repeats: of(&[0.0, 0.0, 0.05, 0.3]),
            losses: of(&[0.0, 0.0, 0.1, 0.4]),
            shifts: of(&[0.0, 0.0, 0.1, 0.5]),
            haste: of(&[0.0, 0.5, 0.9]),
            sides: [false; MAX_ACTORS],
        }
    }

    pub fn weight(&self, kind: TimerKind) -> f32 {
        self.timers[usize::from(kind.number)] * if kind.is_setback { self.setbacks } else { 1.0 }
    }

    /// Heals the network, or partitions it evenly or unevenly.
    pub fn shift(&mut self, rng: &mut Rng) {
        let chance = [0.0, 0.2, 0.5][rng.usize(..3)];
        self.sides = std::array::from_fn(|_| rng.f32() < chance);
    }

    pub fn links(&self, a: ServerId, b: ServerId) -> bool {
        self.sides[a.index()] == self.sides[b.index()]
    }
}
