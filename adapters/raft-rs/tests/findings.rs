//! What the specs under specs/adapters found in raft-rs, on the `raft` crate alone.

use protobuf::Message as _;
use raft::eraftpb::{ConfChange, ConfChangeType, EntryType, Message, MessageType};
use raft::storage::MemStorage;
use raft::{Config, RawNode, ReadState};

struct Cluster {
    nodes: Vec<RawNode<MemStorage>>,
    /// Every message so far, and whether it has been delivered.
    network: Vec<(Message, bool)>,
    reads: Vec<ReadState>,
}

impl Cluster {
    fn new(servers: u64) -> Self {
        let node = |id| {
            let store = MemStorage::new_with_conf_state((1..=servers, []));
            let logger = slog::Logger::root(slog::Discard, slog::o!());
            RawNode::new(&Config::new(id), store, &logger).unwrap()
        };
        Self {
            nodes: (1..=servers).map(node).collect(),
            network: Vec::new(),
            reads: Vec::new(),
        }
    }

    fn on(&mut self, id: u64, act: impl FnOnce(&mut RawNode<MemStorage>)) {
        let node = &mut self.nodes[id as usize - 1];
        act(node);
        while node.has_ready() {
            let mut ready = node.ready();
            node.store().wl().append(ready.entries()).unwrap();
            ready
                .hs()
                .into_iter()
                .for_each(|hard| node.store().wl().set_hardstate(hard.clone()));
            self.reads.extend(ready.take_read_states());
            let mut committed = ready.take_committed_entries();
            let early = [ready.take_messages(), ready.take_persisted_messages()];
            let mut rest = node.advance(ready);
            committed.extend(rest.take_committed_entries());
            for entry in committed
                .iter()
                .filter(|entry| entry.entry_type == EntryType::EntryConfChange)
            {
                node.apply_conf_change(&ConfChange::parse_from_bytes(&entry.data).unwrap())
                    .unwrap();
            }
            let sent = [early.concat(), rest.take_messages()];
            self.network
                .extend(sent.into_iter().flatten().map(|message| (message, false)));
            node.advance_apply();
        }
    }

    /// Delivers each message that is `wanted`, once.
    fn deliver(&mut self, wanted: impl Fn(&Message) -> bool) {
        while let Some((message, is_delivered)) = self
            .network
            .iter_mut()
            .find(|(message, is_delivered)| !is_delivered && wanted(message))
        {
            *is_delivered = true;
            let message = message.clone();
            self.on(message.to, |node| node.step(message).unwrap());
        }
    }
}

/// Each read has a context of its own. The network delivers one `MsgReadIndex` twice.
#[test]
fn a_repeated_request_for_a_read_index_lets_a_replaced_leader_serve_a_stale_read() {
    let mut cluster = Cluster::new(3);
    cluster.on(1, |node| node.campaign().unwrap());
    cluster.deliver(|_| true);

    // Server 2 serves a read. Server 3's confirmation of it is delayed.
    cluster.on(2, |node| node.read_index(b"first".to_vec()));
    let request = cluster.network.last().unwrap().0.clone();
    assert_eq!(request.msg_type, MessageType::MsgReadIndex);
    cluster.deliver(|message| message.from != 3);

    // Unknown to server 1, the others elect a leader and commit a write.
    let without_first = |message: &Message| message.from != 1 && message.to != 1;
    cluster.on(2, |node| node.campaign().unwrap());
    cluster.deliver(without_first);
    cluster.on(2, |node| {
        node.propose(Vec::new(), b"write".to_vec()).unwrap()
    });
    cluster.deliver(without_first);
    assert_eq!(cluster.nodes[1].raft.raft_log.committed, 3);

    // Only now does the second read begin.
    cluster.on(1, |node| node.read_index(b"second".to_vec()));
    cluster.on(1, |node| node.step(request).unwrap());
    cluster.deliver(|message| message.to == 1 && message.term == 1);
    let second = cluster
        .reads
        .iter()
        .find(|read| read.request_ctx == b"second");
    assert_eq!(
        second.map(|read| read.index),
        Some(1),
        "the read may be served without the write at index 3"
    );
}

#[test]
#[should_panic(expected = "called `Option::unwrap()` on a `None` value")]
fn a_leader_that_has_applied_its_own_removal_panics_at_its_next_commit() {
    let mut cluster = Cluster::new(3);
    cluster.on(1, |node| node.campaign().unwrap());
    cluster.deliver(|_| true);
    let removal = ConfChange {
        change_type: ConfChangeType::RemoveNode,
        node_id: 1,
        ..ConfChange::default()
    };
    cluster.on(1, |node| {
        node.propose_conf_change(Vec::new(), removal).unwrap()
    });
    cluster.on(1, |node| {
        node.propose(Vec::new(), b"write".to_vec()).unwrap()
    });
    cluster.deliver(|_| true);
}

#[test]
fn a_leader_that_is_demoted_serves_a_stale_read() {
    let mut cluster = Cluster::new(2);
    cluster.on(1, |node| node.campaign().unwrap());
    cluster.deliver(|_| true);
    let demotion = ConfChange {
        change_type: ConfChangeType::AddLearnerNode,
        node_id: 1,
        ..ConfChange::default()
    };
    cluster.on(1, |node| {
        node.propose_conf_change(Vec::new(), demotion).unwrap()
    });
    cluster.deliver(|_| true);

    // The one voter that is left elects itself, and commits a write.
    cluster.on(2, |node| node.campaign().unwrap());
    cluster.on(2, |node| {
        node.propose(Vec::new(), b"write".to_vec()).unwrap()
    });
    assert_eq!(cluster.nodes[1].raft.raft_log.committed, 4);

    cluster.on(1, |node| node.read_index(b"read".to_vec()));
    assert_eq!(cluster.reads[0].index, 2);
}
