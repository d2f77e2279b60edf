//! Walks over one actor's steps that send as much as they can.
//!
//! More messages never disable a step. So of two walks to one state, one that sends all that the
//! other does *outdoes* it, and stands for both.

use std::collections::VecDeque;
use std::ops::Range;

use smallvec::SmallVec;

/// The most steps that the walks of one graph may take in all. There can be too many walks to try.
const MAX_STEPS: usize = 20_000;

/// A set of messages, by their places in a list.
pub type MessageSet = u128;

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub messages: MessageSet,
}

/// The steps inside a local closure. Node 0 is the state that the actor is in.
#[derive(Debug)]
pub struct WalkGraph {
    edges: Vec<Edge>,
    /// The edges that leave each node.
    nodes: Vec<Range<usize>>,
    /// The steps of all walks: each is an edge, and the place of the step before it.
    taken: Vec<(usize, Option<u32>)>,
    /// The [`Fullest`] walks from each node, once they have been worked out.
    known: Vec<Option<Fullest>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Walk {
    pub end: usize,
    pub messages: MessageSet,
    /// The place of its last step in `WalkGraph::taken`.
    pub last: Option<u32>,
}

/// For each node, the walks to it that no other outdoes.
pub type Fullest = Vec<SmallVec<Walk, 2>>;

fn has_all(messages: MessageSet, of: MessageSet) -> bool {
    of & !messages == 0
}

impl WalkGraph {
    /// The `edges` are sorted by the node that they leave.
    pub fn new(nodes: usize, edges: Vec<Edge>) -> Self {
        let before = |node: usize| edges.partition_point(|edge| edge.from < node);
        let leaving = (0..nodes)
            .map(|node| before(node)..before(node + 1))
            .collect();
        Self {
            edges,
            nodes: leaving,
            taken: Vec::new(),
            known: vec![None; nodes],
        }
    }

    /// Whether there were too many walks. If so, the graph's answers have been incomplete.
    pub fn has_given_up(&self) -> bool {
        self.taken.len() > MAX_STEPS
    }

    /// The fullest walks from `start`.
    pub fn fullest_from(&mut self, start: usize) -> &Fullest {
        let fullest = self.known[start]
            .take()
            .unwrap_or_else(|| self.fullest(start, 0));
        self.known[start].insert(fullest)
    }

    /// The fullest of the walks from `start` that send none of the `banned` messages.
    fn fullest(&mut self, start: usize, banned: MessageSet) -> Fullest {
        let mut fullest: Fullest = vec![SmallVec::new(); self.nodes.len()];
        let mut queue = VecDeque::from([Walk {
            end: start,
            messages: 0,
            last: None,
        }]);
        while let Some(mut walk) = queue.pop_front() {
            let end = walk.end;
            if outdoes(&fullest[end], walk.messages) {
                continue;
            }
            for edge in self.nodes[end].clone() {
                let Edge { to, messages, .. } = self.edges[edge];
                if to == end && messages & banned == 0 && !has_all(walk.messages, messages) {
                    walk = self.extended(walk, edge);
                }
            }
            fullest[end].retain(|rival| !has_all(walk.messages, rival.messages));
            fullest[end].push(walk);
            if self.has_given_up() {
                break;
            }
            for edge in self.nodes[end].clone() {
                let Edge { to, messages, .. } = self.edges[edge];
                if messages & banned == 0 && !outdoes(&fullest[to], walk.messages | messages) {
                    queue.push_back(self.extended(walk, edge));
                }
            }
        }
        fullest
    }

    /// Walks from node 0 that end by first sending `message`, such that every walk that sends it is
    /// outdone by one that goes on from one of these.
    ///
    /// Each leaves out of its messages those that it can send again and end where it is. Of two
    /// walks that can each stand for the other, the one to the node of lower `rank` is kept.
    pub fn first_to_send(&mut self, message: MessageSet, rank: &[u32]) -> Vec<Walk> {
        let mut all = Vec::new();
        for walk in self.fullest(0, message).into_iter().flatten() {
            for edge in self.nodes[walk.end].clone() {
                if self.edges[edge].messages & message != 0 {
                    let walk = self.extended(walk, edge);
                    let again = self.fullest_from(walk.end)[walk.end][0].messages;
                    all.push(Walk {
                        messages: walk.messages & !again,
                        ..walk
                    });
                }
            }
        }
        all.sort_by_key(|walk| rank[walk.end]);
        let mut stands_for = |walk: &Walk, other: &Walk| {
            outdoes(
                &self.fullest_from(walk.end)[other.end],
                other.messages & !walk.messages,
            )
        };
        let mut kept = Vec::new();
        for walk in all {
            if !kept.iter().any(|known| stands_for(known, &walk)) {
                kept.retain(|known| !stands_for(&walk, known));
                kept.push(walk);
            }
        }
        kept
    }

    /// The edges of a walk, the last first.
    pub fn edges_of(&self, walk: &Walk) -> impl Iterator<Item = usize> {
        let step = |place: Option<u32>| Some(self.taken[place? as usize]);
        std::iter::successors(step(walk.last), move |&(_, before)| step(before))
            .map(|(edge, _)| edge)
    }

    fn extended(&mut self, walk: Walk, edge: usize) -> Walk {
        let Edge { to, messages, .. } = self.edges[edge];
        let last = Some(self.taken.len() as u32);
        self.taken.push((edge, walk.last));
        Walk {
            end: to,
            messages: walk.messages | messages,
            last,
        }
    }
}

fn outdoes(walks: &[Walk], messages: MessageSet) -> bool {
    walks.iter().any(|walk| has_all(walk.messages, messages))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// Every node and set of messages that a walk from `start` can end with.
    fn naive(graph: &WalkGraph, start: (usize, MessageSet)) -> BTreeSet<(usize, MessageSet)> {
        let mut seen = BTreeSet::from([start]);
        let mut pending = vec![start];
        while let Some((node, sent)) = pending.pop() {
            let next = graph.edges[graph.nodes[node].clone()]
                .iter()
                .map(|edge| (edge.to, sent | edge.messages));
            pending.extend(next.filter(|&next| seen.insert(next)));
        }
        seen
    }

    #[test]
    fn it_gives_up_on_walks_that_double_at_every_step() {
        let edges = (0..60).map(|edge| Edge {
            from: edge / 2,
            to: edge / 2 + 1,
            messages: 1 << edge,
        });
        let mut graph = WalkGraph::new(31, edges.collect());
        graph.fullest_from(0);
        assert!(graph.has_given_up());
    }

    #[test]
    fn the_first_walks_to_send_a_message_are_real_and_stand_for_all_that_do() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut pruned = 0;
        for _ in 0..2_000 {
            let nodes = rng.usize(1..7);
            let mut edges = Vec::new();
            for from in 0..nodes {
                for _ in 0..rng.usize(..4) {
                    let lowest = if rng.u8(..4) == 0 { 0 } else { from };
                    edges.push(Edge {
                        from,
                        to: rng.usize(lowest..nodes),
                        messages: rng.u128(..32) & rng.u128(..32),
                    });
                }
            }
            let mut graph = WalkGraph::new(nodes, edges);
            let firsts = graph.first_to_send(1, &vec![0; nodes]);
            for walk in &firsts {
                let (end, sent) = graph.edges_of(walk).collect::<Vec<_>>().iter().rfold(
                    (0, 0),
                    |(node, sent), edge| {
                        assert!(graph.nodes[node].contains(edge));
                        (graph.edges[*edge].to, sent | graph.edges[*edge].messages)
                    },
                );
                assert!(end == walk.end && has_all(sent, walk.messages | 1));
            }
            let later: Vec<_> = firsts
                .iter()
                .flat_map(|walk| naive(&graph, (walk.end, walk.messages)))
                .collect();
            let sending: Vec<_> = naive(&graph, (0, 0))
                .into_iter()
                .filter(|(_, sent)| sent & 1 == 1)
                .collect();
            for &(node, sent) in &sending {
                assert!(
                    later
                        .iter()
                        .any(|&(end, more)| end == node && has_all(more, sent)),
                    "{graph:?}"
                );
            }
            pruned += usize::from(firsts.len() * 3 < sending.len());
        }
        assert!(pruned > 100);
    }
}
