package main_test

// What the specs under specs/adapters found in etcd's Raft, on the library alone.
// With -modfile=3.6.mod these run on 3.6, where the fields of raftpb's types are no pointers.

import (
	"io"
	"log"
	"slices"
	"testing"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
)

var _, is36 = any(&pb.Message{}).(interface{ Size() int })

func field[T any](value any) (zero T) {
	if pointer, isPointer := value.(*T); !isPointer {
		return value.(T)
	} else if pointer != nil {
		return *pointer
	}
	return zero
}

type message struct {
	from, to, term uint64
	deliver        func()
}

type cluster struct {
	nodes    map[uint64]*raft.RawNode
	storages map[uint64]*raft.MemoryStorage
	network  []message
	// reads has the index of each read that was confirmed.
	reads map[string]uint64
	// proposed is the one change that a test proposes.
	proposed *pb.ConfChangeV2
}

func changeOf(words string) *pb.ConfChangeV2 {
	changes, _ := pb.ConfChangesFromString(words)
	return &pb.ConfChangeV2{Changes: changes}
}

func newCluster(voters ...string) *cluster {
	c := &cluster{nodes: map[uint64]*raft.RawNode{}, storages: map[uint64]*raft.MemoryStorage{}, reads: map[string]uint64{}}
	for place := range voters {
		id := uint64(place + 1)
		c.storages[id] = raft.NewMemoryStorage()
		c.nodes[id], _ = raft.NewRawNode(&raft.Config{
			ID: id, Storage: c.storages[id], ElectionTick: 10, HeartbeatTick: 1, MaxSizePerMsg: 1 << 20, MaxInflightMsgs: 512,
			Logger: &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
		})
		for _, voter := range voters {
			c.nodes[id].ApplyConfChange(changeOf(voter))
		}
	}
	return c
}

func (c *cluster) on(id uint64, act func(*raft.RawNode)) {
	node := c.nodes[id]
	for act(node); node.HasReady(); {
		ready := node.Ready()
		c.storages[id].Append(ready.Entries)
		for _, m := range ready.Messages {
			to := field[uint64](m.To)
			deliver := func() { c.on(to, func(node *raft.RawNode) { node.Step(m) }) }
			c.network = append(c.network, message{id, to, field[uint64](m.Term), deliver})
		}
		for _, e := range ready.CommittedEntries {
			if field[pb.EntryType](e.Type) == pb.EntryConfChangeV2 {
				node.ApplyConfChange(c.proposed)
			}
		}
		for _, read := range ready.ReadStates {
			c.reads[string(read.RequestCtx)] = read.Index
		}
		node.Advance(ready)
	}
}

// deliver delivers each message that is wanted, once.
func (c *cluster) deliver(wanted func(message) bool) {
	for place := slices.IndexFunc(c.network, wanted); place >= 0; place = slices.IndexFunc(c.network, wanted) {
		m := c.network[place]
		c.network = slices.Delete(c.network, place, place+1)
		m.deliver()
	}
}

// electAndWrite has server 2 elected and commit a write, unknown to server 1.
func (c *cluster) electAndWrite(t *testing.T, index uint64) {
	withoutFirst := func(m message) bool { return m.from != 1 && m.to != 1 }
	c.on(2, func(node *raft.RawNode) { node.Campaign() })
	c.deliver(withoutFirst)
	c.on(2, func(node *raft.RawNode) { node.Propose([]byte("write")) })
	c.deliver(withoutFirst)
	if applied := c.nodes[2].BasicStatus().Applied; applied != index {
		t.Fatalf("server 2 has applied up to index %d", applied)
	}
}

func all(message) bool { return true }

// Each read has a context of its own. The network delivers one MsgReadIndex twice.
func TestARepeatedRequestLetsAReplacedLeaderServeAStaleReadUpTo36(t *testing.T) {
	c := newCluster("v1", "v2", "v3")
	c.on(1, func(node *raft.RawNode) { node.Campaign() })
	c.deliver(all)

	// Server 2 serves a read. Server 3's confirmation of it is delayed.
	c.on(2, func(node *raft.RawNode) { node.ReadIndex([]byte("first")) })
	request := c.network[0]
	c.deliver(func(m message) bool { return m.from != 3 })
	c.electAndWrite(t, 3)

	// Only now does the second read begin.
	c.on(1, func(node *raft.RawNode) { node.ReadIndex([]byte("second")) })
	request.deliver()
	c.deliver(func(m message) bool { return m.to == 1 && m.term == 1 })
	if index, isConfirmed := c.reads["second"]; isConfirmed != is36 || isConfirmed && index != 1 {
		t.Errorf("the second read is confirmed: %t, at index %d", isConfirmed, index)
	}
}

func TestALeaderThatIsDemotedServesAStaleRead(t *testing.T) {
	c := newCluster("v1", "v2")
	c.on(1, func(node *raft.RawNode) { node.Campaign() })
	c.deliver(all)
	c.proposed = changeOf("l1")
	c.on(1, func(node *raft.RawNode) { node.ProposeConfChange(c.proposed) })
	c.deliver(all)
	c.electAndWrite(t, 4)

	c.on(1, func(node *raft.RawNode) { node.ReadIndex([]byte("read")) })
	if index := c.reads["read"]; index != 2 {
		t.Errorf("the read has index %d, and not the one before the write", index)
	}
}
