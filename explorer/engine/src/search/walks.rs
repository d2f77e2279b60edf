//! Walks over one actor's steps that send as much as they can.
//!
//! A message never harms, so of two walks to one state, the one that sends more stands for both.

use std::collections::VecDeque;
use std::ops::Range;

use smallvec::SmallVec;

/// Walks can be too many to try, so a graph takes no more steps than this.
const MAX_STEPS: usize = 20_000;

/// A set of messages, by their places in a list.
pub type Letters = u128;

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub letters: Letters,
}

/// Node 0 is where the actor is.
#[derive(Debug)]
pub struct Graph {
    edges: Vec<Edge>,
    /// The edges that leave each node.
    nodes: Vec<Range<usize>>,
    /// The steps of all walks: an edge, and the place of the step before.
    trodden: Vec<(usize, Option<u32>)>,
    /// By their start.
    known: Vec<Option<Fullest>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Walk {
    pub end: usize,
    pub letters: Letters,
    /// The place of its last step in `Graph::trodden`.
    pub last: Option<u32>,
}

/// For each node, the walks to it that no other outdoes.
pub type Fullest = Vec<SmallVec<[Walk; 2]>>;

fn has_all(letters: Letters, of: Letters) -> bool {
    of & !letters == 0
}

impl Graph {
    /// The `edges` are sorted by the node that they leave.
    pub fn new(nodes: usize, edges: Vec<Edge>) -> Self {
        let before = |node: usize| edges.partition_point(|edge| edge.from < node);
        let leaving = (0..nodes).map(|node| before(node)..before(node + 1)).collect();
        Self { edges, nodes: leaving, trodden: Vec::new(), known: vec![None; nodes] }
    }

    /// If so, what it has given is not complete.
    pub fn has_given_up(&self) -> bool {
        self.trodden.len() > MAX_STEPS
    }

    pub fn from(&mut self, start: usize) -> &Fullest {
        let fullest = self.known[start].take().unwrap_or_else(|| self.fullest(start, 0));
        self.known[start].insert(fullest)
    }

    /// Of the walks from `start` that send none of the `banned`.
    fn fullest(&mut self, start: usize, banned: Letters) -> Fullest {
        let mut fullest: Fullest = vec![SmallVec::new(); self.nodes.len()];
        let mut queue = VecDeque::from([Walk { end: start, letters: 0, last: None }]);
        while let Some(mut walk) = queue.pop_front() {
            let end = walk.end;
            if outdoes(&fullest[end], walk.letters) {
                continue;
            }
            for edge in self.nodes[end].clone() {
                let Edge { to, letters, .. } = self.edges[edge];
                if to == end && letters & banned == 0 && !has_all(walk.letters, letters) {
                    walk = self.extended(walk, edge);
                }
            }
            fullest[end].retain(|rival| !has_all(walk.letters, rival.letters));
            fullest[end].push(walk);
            if self.has_given_up() {
                break;
            }
            for edge in self.nodes[end].clone() {
                let Edge { to, letters, .. } = self.edges[edge];
                if letters & banned == 0 && !outdoes(&fullest[to], walk.letters | letters) {
                    queue.push_back(self.extended(walk, edge));
                }
            }
        }
        fullest
    }

    /// Walks from node 0 that end by first sending `letter`, such that every walk that sends it is
    /// outdone by one that goes on from one of these. Each leaves out of its letters those that it can
    /// send again and end where it is. Of two walks that can each stand for the other, the one to the node
    /// of lower `rank` is kept.
    pub fn first_to_send(&mut self, letter: Letters, rank: &[u32]) -> Vec<Walk> {
        let mut all = Vec::new();
        for walk in self.fullest(0, letter).into_iter().flatten() {
            for edge in self.nodes[walk.end].clone() {
                if self.edges[edge].letters & letter != 0 {
                    let walk = self.extended(walk, edge);
                    let again = self.from(walk.end)[walk.end][0].letters;
                    all.push(Walk { letters: walk.letters & !again, ..walk });
                }
            }
        }
        all.sort_by_key(|walk| rank[walk.end]);
        let mut stands_for = |walk: &Walk, other: &Walk| {
            outdoes(&self.from(walk.end)[other.end], other.letters & !walk.letters)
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

    /// The last first.
    pub fn edges_of(&self, walk: &Walk) -> impl Iterator<Item = usize> {
        let step = |place: Option<u32>| Some(self.trodden[place? as usize]);
        std::iter::successors(step(walk.last), move |&(_, before)| step(before))
            .map(|(edge, _)| edge)
    }

    fn extended(&mut self, walk: Walk, edge: usize) -> Walk {
        let (Edge { to, letters, .. }, last) = (self.edges[edge], Some(self.trodden.len() as u32));
        self.trodden.push((edge, walk.last));
        Walk { end: to, letters: walk.letters | letters, last }
    }
}

fn outdoes(walks: &[Walk], letters: Letters) -> bool {
    walks.iter().any(|walk| has_all(walk.letters, letters))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// Every node and set of letters that a walk from `start` can end with.
    fn naive(graph: &Graph, start: (usize, Letters)) -> BTreeSet<(usize, Letters)> {
        let (mut seen, mut pending) = (BTreeSet::from([start]), vec![start]);
        while let Some((node, sent)) = pending.pop() {
            let next = graph.edges[graph.nodes[node].clone()]
                .iter()
                .map(|edge| (edge.to, sent | edge.letters));
            pending.extend(next.filter(|&next| seen.insert(next)));
        }
        seen
    }

    #[test]
    fn it_gives_up_on_walks_that_double_at_every_step() {
        let edges =
            (0..60).map(|edge| Edge { from: edge / 2, to: edge / 2 + 1, letters: 1 << edge });
        let mut graph = Graph::new(31, edges.collect());
        graph.from(0);
        assert!(graph.has_given_up());
    }

    #[test]
    fn the_first_walks_to_send_a_letter_are_real_and_stand_for_all_that_do() {
        let (mut rng, mut pruned) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..2_000 {
            let (nodes, mut edges) = (rng.usize(1..7), Vec::new());
            for from in 0..nodes {
                for _ in 0..rng.usize(..4) {
                    let lowest = if rng.u8(..4) == 0 { 0 } else { from };
                    edges.push(Edge {
                        from,
                        to: rng.usize(lowest..nodes),
                        letters: rng.u128(..32) & rng.u128(..32),
                    });
                }
            }
            let mut graph = Graph::new(nodes, edges);
            let firsts = graph.first_to_send(1, &vec![0; nodes]);
            for walk in &firsts {
                let (end, sent) = graph.edges_of(walk).collect::<Vec<_>>().iter().rfold(
                    (0, 0),
                    |(node, sent), edge| {
                        assert!(graph.nodes[node].contains(edge));
                        (graph.edges[*edge].to, sent | graph.edges[*edge].letters)
                    },
                );
                assert!(end == walk.end && has_all(sent, walk.letters | 1));
            }
            let later: Vec<_> =
                firsts.iter().flat_map(|walk| naive(&graph, (walk.end, walk.letters))).collect();
            let sending: Vec<_> =
                naive(&graph, (0, 0)).into_iter().filter(|(_, sent)| sent & 1 == 1).collect();
            for &(node, sent) in &sending {
                assert!(
                    later.iter().any(|&(end, more)| end == node && has_all(more, sent)),
                    "{graph:?}"
                );
            }
            pruned += usize::from(firsts.len() * 3 < sending.len());
        }
        assert!(pruned > 100);
    }
}
