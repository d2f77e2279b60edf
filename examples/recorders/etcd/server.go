//go:build with_tla

package main

import (
	"io"
	"log"
	"math/rand/v2"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"raftcheck/examples/recorders/internal/nemesis"
)

const entriesPerSnapshot = 20

// server runs one node on a goroutine of its own.
type server struct {
	id      int
	trace   raft.TraceLogger
	disk    *raft.MemoryStorage
	network *nemesis.Network
	inboxes []chan *pb.Message

	node     *raft.RawNode
	members  *pb.ConfState
	requests chan func()
	crash    chan struct{}
	stopped  chan struct{}
}

func newInboxes() []chan *pb.Message {
	inboxes := make([]chan *pb.Message, nemesis.Servers+1)
	for id := range inboxes {
		inboxes[id] = make(chan *pb.Message, 32)
	}
	return inboxes
}

func (s *server) Start() {
	snapshot, err := s.disk.Snapshot()
	nemesis.Must(err)
	isNew := s.node == nil
	s.members = snapshot.GetMetadata().GetConfState()
	s.node, err = raft.NewRawNode(&raft.Config{
		ID:                uint64(s.id),
		ElectionTick:      10,
		HeartbeatTick:     2,
		Storage:           s.disk,
		Applied:           snapshot.GetMetadata().GetIndex(),
		MaxSizePerMsg:     200,
		MaxInflightMsgs:   4,
		CheckQuorum:       s.id%2 == 0,
		PreVote:           s.id > 2,
		StepDownOnRemoval: true,
		Logger:            &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
		TraceLogger:       s.trace,
	})
	nemesis.Must(err)
	if isNew && s.id <= nemesis.FirstVoters {
		var peers []raft.Peer
		for id := range uint64(nemesis.FirstVoters) {
			peers = append(peers, raft.Peer{ID: id + 1})
		}
		nemesis.Must(s.node.Bootstrap(peers))
		s.handle(s.node.Ready())
	}
	s.requests = make(chan func(), 16)
	s.crash = make(chan struct{})
	s.stopped = make(chan struct{})
	go s.run()
}

func (s *server) Crash() {
	close(s.crash)
	<-s.stopped
}

// Propose and ChangeMembers drop errors, which only say that there is no leader to take the request.
func (s *server) Propose(data []byte) {
	offer(s.requests, func() { _ = s.node.Propose(data) })
}

// ChangeMembers sometimes changes a second server too, which makes the change joint.
func (s *server) ChangeMembers(id int) {
	kinds := []pb.ConfChangeType{pb.ConfChangeAddNode, pb.ConfChangeAddNode, pb.ConfChangeAddLearnerNode, pb.ConfChangeRemoveNode}
	change := &pb.ConfChangeV2{}
	for _, id := range []int{id, 3 + id%3}[:1+rand.N(2)] {
		change.Changes = append(change.Changes, &pb.ConfChangeSingle{Type: kinds[rand.N(len(kinds))].Enum(), NodeId: new(uint64(id))})
	}
	offer(s.requests, func() { _ = s.node.ProposeConfChange(change) })
}

func (s *server) run() {
	defer close(s.stopped)
	ticks := time.NewTicker(10 * time.Millisecond)
	defer ticks.Stop()
	for {
		select {
		case <-ticks.C:
			s.node.Tick()
		case message := <-s.inboxes[s.id]:
			// The error says that the sender is no member.
			_ = s.node.Step(message)
		case request := <-s.requests:
			request()
		}
		for s.node.HasReady() {
			select {
			case <-s.crash:
				s.savePart(s.node.Ready())
				return
			default:
				s.handle(s.node.Ready())
			}
		}
		select {
		case <-s.crash:
			return
		default:
		}
	}
}

func (s *server) handle(ready raft.Ready) {
	if !raft.IsEmptySnap(ready.Snapshot) {
		nemesis.Must(s.disk.ApplySnapshot(ready.Snapshot))
		s.members = ready.Snapshot.GetMetadata().GetConfState()
	}
	nemesis.Must(s.disk.Append(ready.Entries))
	if !raft.IsEmptyHardState(ready.HardState) {
		nemesis.Must(s.disk.SetHardState(ready.HardState))
	}
	for _, message := range ready.Messages {
		if s.network.Delivers(s.id, int(message.GetTo())) {
			offer(s.inboxes[message.GetTo()], proto.CloneOf(message))
		}
	}
	for _, entry := range ready.CommittedEntries {
		s.apply(entry)
	}
	s.node.Advance(ready)
	for _, message := range ready.Messages {
		if message.GetType() == pb.MsgSnap {
			s.node.ReportSnapshot(message.GetTo(), raft.SnapshotFinish)
		}
	}
}

// savePart is a crash in the middle of a write: some of the entries reach the disk, and nothing is sent.
func (s *server) savePart(ready raft.Ready) {
	if raft.IsEmptySnap(ready.Snapshot) && raft.IsEmptyHardState(ready.HardState) {
		nemesis.Must(s.disk.Append(ready.Entries[:rand.N(len(ready.Entries)+1)]))
	}
}

func (s *server) apply(entry *pb.Entry) {
	switch entry.GetType() {
	case pb.EntryConfChange:
		change := &pb.ConfChange{}
		nemesis.Must(proto.Unmarshal(entry.GetData(), change))
		s.members = s.node.ApplyConfChange(change)
	case pb.EntryConfChangeV2:
		change := &pb.ConfChangeV2{}
		nemesis.Must(proto.Unmarshal(entry.GetData(), change))
		s.members = s.node.ApplyConfChange(change)
	}
	if index := entry.GetIndex(); index%entriesPerSnapshot == 0 {
		_, err := s.disk.CreateSnapshot(index, s.members, nil)
		nemesis.Must(err)
		nemesis.Must(s.disk.Compact(index))
	}
}

// offer drops the value if the channel is full.
func offer[T any](channel chan T, value T) {
	select {
	case channel <- value:
	default:
	}
}
