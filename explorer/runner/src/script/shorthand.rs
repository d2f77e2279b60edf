//! Lines of a script that stand for several steps, such as "A wins an election with B".

use std::collections::{HashSet, VecDeque};

use raftcheck_cluster::Cluster;
use raftcheck_engine::trace::Run;
use raftcheck_properties::{Change, Index, Observed, Role, ServerSet, View, What};
use raftcheck_system::{ActionOf, ServerId, numbering};

use crate::trace::change;

pub const FORMS: &str = "\"A wins an election with B and C\", \"A wins term 3 with B\", \"A appends an entry\", \
    \"A appends 2 entries\", \"A replicates to B and C\", \"A replicates to B up to index 1\", \
    \"A changes the configuration\", \"A compacts up to index 1\", \"A times out\", \"A steps down\", \"A crashes\", \
    \"assert A.commit == 1\"";

/// No exchange between a few servers is longer, so a protocol that never settles cannot hang a script.
const MAX_STEPS: usize = 1_000;

/// How many states are searched for an exchange that needs a variant's own messages or timers.
const MAX_STATES: usize = 20_000;

pub struct Shorthand {
    server: ServerId,
    instruction: Instruction,
}

enum Instruction {
    Wins {
        term: u16,
        voters: ServerSet,
    },
    Replicates {
        followers: ServerSet,
        last: Option<Index>,
    },
    Compacts(Index),
    Does {
        what: What,
        times: u8,
    },
}

pub fn parse(words: &[String], roster: &raftcheck_properties::Roster) -> Option<Shorthand> {
    let server = |word: &str| {
        roster
            .all()
            .iter()
            .find(|&id| roster.name(id).to_lowercase() == word)
    };
    let servers = |words: &[&str]| {
        words
            .iter()
            .filter(|&&word| word != "and")
            .map(|word| server(word))
            .collect::<Option<ServerSet>>()
    };
    let once = |what| Instruction::Does { what, times: 1 };
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let (name, predicate) = words.split_first()?;
    let instruction = match predicate {
        ["wins", "an", "election"] => Instruction::Wins {
            term: 0,
            voters: ServerSet::EMPTY,
        },
        ["wins", "an", "election", "with", voters @ ..] => Instruction::Wins {
            term: 0,
            voters: servers(voters)?,
        },
        ["wins", "term", term, "with", voters @ ..] => Instruction::Wins {
            term: term.parse().ok()?,
            voters: servers(voters)?,
        },
        [
            "replicates",
            "to",
            followers @ ..,
            "up",
            "to",
            "index",
            last,
        ] => Instruction::Replicates {
            followers: servers(followers)?,
            last: Some(Index(last.parse().ok()?)),
        },
        ["replicates", "to", followers @ ..] => Instruction::Replicates {
            followers: servers(followers)?,
            last: None,
        },
        ["compacts", "up", "to", "index", last] => Instruction::Compacts(Index(last.parse().ok()?)),
        ["appends", "an", "entry"] => once(What::Propose),
        ["appends", times, "entry" | "entries"] => Instruction::Does {
            what: What::Propose,
            times: times.parse().ok()?,
        },
        ["changes", "the", "configuration"] => once(What::ChangeMembership),
        ["times", "out"] => once(What::ElectionTimeout),
        ["steps", "down"] => once(What::StepDown),
        ["crashes"] => once(What::Restart),
        _ => return None,
    };
    Some(Shorthand {
        server: server(name)?,
        instruction,
    })
}

impl Shorthand {
    /// Takes the steps, and tells whether it could. If not, `run` is left as it was.
    pub fn play(&self, system: &Cluster, run: &mut Run<Cluster>) -> bool {
        let mut player = Player {
            system,
            run: run.clone(),
            server: self.server,
        };
        let server = self.server;
        let is_done = match self.instruction {
            Instruction::Wins { term, voters } => player.win(term, voters),
            Instruction::Replicates { followers, last } => followers
                .iter()
                .all(|follower| player.replicate(follower, last)),
            Instruction::Compacts(last) => player.step(|step| {
                step.server == server
                    && step.cause.what == What::Compact
                    && step.after.log.compacted() == last
            }),
            // A crash that loses nothing changes nothing, and so is no step.
            Instruction::Does {
                what: What::Restart,
                ..
            } => player.does(What::Restart) || system.spec.failures.crashes,
            // A variant may change the configuration by a timer of its own.
            Instruction::Does {
                what: What::ChangeMembership,
                ..
            } => player.step(|step| {
                let is_own =
                    step.cause.what == What::OwnTimer && step.before.config != step.after.config;
                step.server == server && (step.cause.what == What::ChangeMembership || is_own)
            }),
            Instruction::Does { what, times } => (0..times).all(|_| player.does(what)),
        };
        let is_done = is_done || player.run.is_over();
        if is_done {
            *run = player.run;
        }
        is_done
    }
}

struct Player<'a> {
    system: &'a Cluster,
    run: Run<Cluster>,
    server: ServerId,
}

impl Player<'_> {
    fn view(&self, server: ServerId) -> View {
        self.system.view(&self.run.world().actors[server.index()])
    }

    /// Takes the last step on offer that is `wanted` and changes something. Messages are in order,
    /// so that is the newest.
    fn step(&mut self, wanted: impl Fn(&Change) -> bool) -> bool {
        let system = self.system;
        let world = self.run.world();
        let is_wanted = |action: &_| {
            world.take(system, action).is_some_and(|step| {
                step.world != *world && wanted(&change(system, world, action, &step))
            })
        };
        let action = world.actions(system).into_iter().rfind(is_wanted);
        !self.run.is_over() && action.is_some_and(|action| self.run.take(system, &action))
    }

    fn does(&mut self, what: What) -> bool {
        let server = self.server;
        self.step(|step| step.server == server && step.cause.what == what)
    }

    /// Lets the server and `others` pass `allowed` messages and flush until they are `done`, then
    /// takes back each step that was not needed.
    fn exchange(
        &mut self,
        others: ServerSet,
        allowed: impl Fn(What) -> bool,
        done: impl Fn(&Self) -> bool,
    ) -> bool {
        let before = self.run.clone();
        if self.exchange_greedily(others, &allowed, &done) || self.run.is_over() {
            return done(self);
        }
        self.run = before;
        self.search(others, allowed, done)
    }

    /// Finds the fewest steps of the server and `others` after which they are `done`. Besides the `allowed`
    /// messages, it tries a variant's own messages and timers, except those that change a leader's configuration.
    fn search(
        &mut self,
        others: ServerSet,
        allowed: impl Fn(What) -> bool,
        done: impl Fn(&Self) -> bool,
    ) -> bool {
        let system = self.system;
        let party = others | ServerSet::of(self.server);
        let is_wanted = |action: &ActionOf<Cluster>| {
            let cause = system.cause(&action.input);
            let is_own = matches!(cause.what, What::OwnMessage | What::OwnTimer | What::Flush);
            party.contains(action.actor)
                && cause.from.is_none_or(|from| party.contains(from))
                && (is_own || allowed(cause.what))
        };
        let config = self.view(self.server).config;
        let mut seen = HashSet::new();
        let mut waiting = VecDeque::from([self.run.clone()]);
        while let Some(run) = waiting.pop_front().filter(|_| seen.len() < MAX_STATES) {
            for action in run.world().actions(system).into_iter().filter(is_wanted) {
                let mut next = Self {
                    run: run.clone(),
                    ..*self
                };
                if !next.run.take(system, &action) || next.view(self.server).config != config {
                    continue;
                }
                if done(&next) {
                    *self = next;
                    return true;
                }
                if !next.run.is_over() && seen.insert(next.run.world().clone()) {
                    waiting.push_back(next.run);
                }
            }
        }
        false
    }

    /// Takes the newest step on offer each time, which is all that Raft itself needs.
    fn exchange_greedily(
        &mut self,
        others: ServerSet,
        allowed: impl Fn(What) -> bool,
        done: impl Fn(&Self) -> bool,
    ) -> bool {
        let server = self.server;
        let before = self.run.clone();
        let is_wanted = |step: &Change| match step.cause.from {
            Some(from) if from == server => {
                others.contains(step.server) && allowed(step.cause.what)
            }
            Some(from) => {
                step.server == server && others.contains(from) && allowed(step.cause.what)
            }
            None => {
                (step.server == server || others.contains(step.server))
                    && step.cause.what == What::Flush
            }
        };
        (0..MAX_STEPS)
            .take_while(|_| !done(self) && self.step(is_wanted))
            .count();
        let mut actions: Vec<_> = self
            .run
            .actions()
            .skip(before.steps.len())
            .cloned()
            .collect();
        for place in (0..actions.len())
            .rev()
            .filter(|_| done(self))
            .collect::<Vec<_>>()
        {
            let without = actions
                .iter()
                .take(place)
                .chain(actions.iter().skip(place + 1));
            let shorter = Self {
                run: before.clone().followed_by(self.system, without),
                ..*self
            };
            if done(&shorter) && shorter.run.steps.len() == before.steps.len() + actions.len() - 1 {
                actions.remove(place);
                *self = shorter;
            }
        }
        done(self)
    }

    /// Stands until it is in `term`, or past every voter's, then gathers their votes.
    fn win(&mut self, term: u16, voters: ServerSet) -> bool {
        let server = self.server;
        let number = |view: View| numbering::number(view.term);
        let highest = (voters | ServerSet::of(server))
            .iter()
            .map(|id| number(self.view(id)))
            .max()
            .unwrap_or(0);
        let term = if term == 0 { highest + 1 } else { term };
        while number(self.view(server)) < term {
            let before = self.view(server).term;
            let _ = self.view(server).leads() && self.does(What::StepDown);
            let is_pre_vote = |what| matches!(what, What::PreVoteRequest | What::PreVoteReply);
            if !self.does(What::ElectionTimeout)
                || !self.exchange(voters, is_pre_vote, |player| {
                    player.view(server).role != Role::PreCandidate
                })
                // An edited protocol may stand for ever in the same term.
                || self.view(server).term <= before
            {
                return false;
            }
        }
        let has_won = |player: &Self| {
            let has_voted = |voter| {
                (number(player.view(voter)), player.view(voter).voted_for) == (term, Some(server))
            };
            player.view(server).leads() && (voters | ServerSet::of(server)).iter().all(has_voted)
        };
        self.exchange(
            voters,
            |what| matches!(what, What::VoteRequest | What::VoteReply { .. }),
            has_won,
        )
    }

    /// Until the leader knows that `follower` has its log up to `last`, or all of it.
    fn replicate(&mut self, follower: ServerId, last: Option<Index>) -> bool {
        let server = self.server;
        let last = last.unwrap_or(self.view(self.server).log.last_index());
        let allowed = |what| match what {
            What::Append { last: end, .. }
            | What::InstallSnapshot { last: end }
            | What::SnapshotChunk { last: end, .. } => end <= last || !carries_entries(what),
            _ => matches!(
                what,
                What::AppendAccepted { .. } | What::AppendRejected { .. }
            ),
        };
        // A leader that commits its own removal steps down, and forgets what it knew.
        let is_known = |leader: View| {
            leader
                .matched
                .iter()
                .any(|&(id, matched)| id == follower && matched >= last)
                || !leader.leads() && leader.commit >= last
        };
        // An adapter does not show what a leader knows.
        let has_heard = |player: &Self| {
            let cause = player
                .run
                .steps
                .last()
                .filter(|(action, _)| action.actor == server)
                .map(|(action, _)| player.system.cause(&action.input));
            cause.is_some_and(|cause| {
                cause.from == Some(follower)
                    && matches!(cause.what, What::AppendAccepted { last: end } if end >= last)
            })
        };
        self.view(server).leads()
            && self.exchange(ServerSet::of(follower), allowed, |player| {
                is_known(player.view(server)) || has_heard(player)
            })
    }
}

fn carries_entries(what: What) -> bool {
    !matches!(what, What::Append { after, last, .. } if after == last)
}
