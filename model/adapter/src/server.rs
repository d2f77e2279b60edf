//! An adapter's server as the search holds it, and which terms the adapter's numbers stand for in one step.

use raftcheck_system::{Term, numbering, rename_fields};

use crate::signals::{InTransit, literal_numbers, literal_term};
use crate::spacing::{GAP, Numbered, PLACED};
use crate::state::{Observation, ServerState};
use crate::wire::About;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Server {
    pub state: ServerState,
    /// If the terms of `state` are spaced, those that they stand for.
    pub terms: Option<Vec<Term>>,
    /// The term that a pre-candidate asks about. To the adapter, that is the one after its own.
    pub asks_for: Option<Term>,
    /// How often it has lost its disk.
    pub wipes: u8,
    /// Whether its clock has ticked an odd number of times. So no tick is idle, and the other clocks hear of each.
    pub is_odd: bool,
    /// In a run that is taken for real, the state after this very run, with its terms as they are.
    pub real: Option<ServerState>,
}

rename_fields!(Server: state, terms, asks_for, real);

impl Server {
    /// The term that a number in its state stands for.
    pub fn term_of(&self, number: u32) -> Term {
        match &self.terms {
            None => literal_term(number).expect("it was validated"),
            Some(terms) => (number / GAP)
                .checked_sub(1)
                .map_or(Term::ZERO, |rank| terms[rank as usize]),
        }
    }

    pub fn term(&self) -> Term {
        self.term_of(self.state.observed.shown.term)
    }

    /// What the adapter would show of it if it were given its terms as they are.
    pub fn literal(&self) -> Observation {
        let Some(terms) = &self.terms else {
            return self.state.observed.clone();
        };
        let numbers = [vec![0], literal_numbers(terms)].concat();
        (self.state.observed)
            .renumbered(&mut |number| numbers[(number / GAP) as usize] + number % GAP)
    }
}

/// The numbers of one step.
pub struct Numbers<'s> {
    server: &'s Server,
    /// The term that the server gets by adding 1 to its own.
    pub successor: Option<Term>,
    /// The terms of the input that the server does not hold.
    placed: Vec<(u32, Term)>,
}

impl<'s> Numbers<'s> {
    /// `offered` is the term that an election timeout is for.
    pub fn new(server: &'s Server, offered: Option<Term>) -> Self {
        Self {
            server,
            successor: offered.or(server.asks_for),
            placed: Vec::new(),
        }
    }

    /// Gives each term of a `message` a number that is in the same order with the server's.
    pub fn place(&mut self, message: &InTransit) -> Vec<u32> {
        let Some(held) = &self.server.terms else {
            return literal_numbers(&message.terms);
        };
        let own = self.server.state.observed.shown.term;
        let is_pre_vote = matches!(message.about, About::PreVoteReply { .. });
        let mut last = 0;
        let mut number = |term: Term| {
            last = match held.binary_search(&term) {
                Ok(rank) => (rank as u32 + 1) * GAP,
                Err(below) => {
                    let floor = last.max(below as u32 * GAP);
                    let is_asked_for = is_pre_vote && floor == own && self.successor == Some(term);
                    let number = floor + if is_asked_for { 1 } else { PLACED };
                    self.placed.push((number, term));
                    number
                }
            };
            last
        };
        message.terms.iter().map(|&term| number(term)).collect()
    }

    /// The term that a `number` in the adapter's reply stands for, unless the adapter has made it up.
    pub fn term(&self, number: u32) -> Option<Term> {
        let Some(held) = &self.server.terms else {
            return literal_term(number);
        };
        if number.is_multiple_of(GAP) {
            return ((number / GAP) as usize <= held.len()).then(|| self.server.term_of(number));
        }
        if number == self.server.state.observed.shown.term + 1 {
            // Without a timeout, no term has been offered. Counting is noticed, and keeps terms open.
            let counted = || numbering::term(numbering::number(self.server.term()) + 1);
            return Some(self.successor.unwrap_or_else(counted));
        }
        let placed = self.placed.iter().find(|(placed, _)| *placed == number);
        placed.map(|&(_, term)| term)
    }
}
