// Command hashicorp records a cluster of github.com/hashicorp/raft in raftcheck's own log format:
//
//	go run ./hashicorp -out logs
//	raftcheck conform logs/*.log
//
// The library is not changed. recorder.go has the log statements, and stores.go and transport.go call
// them from wrappers around what the library is given.
package main

import (
	"encoding/binary"
	"flag"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/hashicorp/raft"

	"raftcheck/examples/recorders/internal/nemesis"
)

var unfiltered = flag.Bool("unfiltered", false, "also deliver the requests on which the library breaks a rule")

func main() {
	folder, err := os.MkdirTemp("", "snapshots")
	nemesis.Must(err)
	var wires []*raft.InmemTransport
	nemesis.Main(func(id int, log *os.File, network *nemesis.Network) nemesis.Server {
		name := strconv.Itoa(id)
		_, wire := raft.NewInmemTransportWithTimeout(raft.ServerAddress(name), 30*time.Millisecond)
		for _, other := range wires {
			wire.Connect(other.LocalAddr(), other)
			other.Connect(wire.LocalAddr(), wire)
		}
		wires = append(wires, wire)
		snapshots, err := raft.NewFileSnapshotStore(folder+"/"+name, 2, io.Discard)
		nemesis.Must(err)
		return &server{id: id, log: log, network: network, wire: wire, disk: raft.NewInmemStore(), snapshots: snapshots}
	})
	nemesis.Must(os.RemoveAll(folder))
}

type server struct {
	id        int
	log       io.Writer
	network   *nemesis.Network
	wire      *raft.InmemTransport
	disk      *raft.InmemStore
	snapshots raft.SnapshotStore

	node      *raft.Raft
	transport *transport
}

func (s *server) Start() {
	config := raft.DefaultConfig()
	config.LocalID = raft.ServerID(s.wire.LocalAddr())
	config.HeartbeatTimeout = 80 * time.Millisecond
	config.ElectionTimeout = 80 * time.Millisecond
	config.LeaderLeaseTimeout = 80 * time.Millisecond
	config.CommitTimeout = 10 * time.Millisecond
	config.SnapshotInterval = 50 * time.Millisecond
	config.SnapshotThreshold = 20
	config.TrailingLogs = 5
	config.ShutdownOnRemove = false
	config.LogOutput = io.Discard
	if s.node == nil && s.id <= nemesis.FirstVoters {
		var first raft.Configuration
		for id := range nemesis.FirstVoters {
			name := strconv.Itoa(id + 1)
			first.Servers = append(first.Servers, raft.Server{ID: raft.ServerID(name), Address: raft.ServerAddress(name)})
		}
		nemesis.Must(raft.BootstrapCluster(config, s.disk, s.disk, s.snapshots, s.wire, first))
	}

	recorder := newRecorder(s.log, config.LocalID, s.disk, s.snapshots)
	s.transport = newTransport(s.wire, recorder, func(to raft.ServerID) bool {
		id, err := strconv.Atoi(string(to))
		return err == nil && s.network.Delivers(s.id, id)
	})
	var err error
	s.node, err = raft.NewRaft(config, &checksum{recorder: recorder},
		logStore{s.disk, recorder}, stableStore{s.disk, recorder}, snapshotStore{s.snapshots, recorder}, s.transport)
	nemesis.Must(err)
	recorder.watch(s.node)
	node := s.node
	go s.transport.relay(func(request any) bool {
		return !*unfiltered && isMishandled(request, node)
	})
}

// isMishandled reports whether a request is one of those that docs/conform.md tells of: a snapshot that the
// follower's log already reaches, or entries of a later term than the message's own.
func isMishandled(request any, follower *raft.Raft) bool {
	switch request := request.(type) {
	case *raft.InstallSnapshotRequest:
		return request.LastLogIndex <= follower.LastIndex() || request.LastLogTerm > request.Term
	case *raft.AppendEntriesRequest:
		return len(request.Entries) > 0 && request.Entries[len(request.Entries)-1].Term > request.Term
	}
	return false
}

// Crash loses all that is in memory. This library has finished each write before it acts on it.
func (s *server) Crash() {
	nemesis.Must(s.node.Shutdown().Error())
	s.transport.stop()
}

func (s *server) Propose(data []byte) {
	s.node.Apply(data, time.Millisecond)
}

func (s *server) ChangeMembers(id int) {
	name := strconv.Itoa(id)
	switch rand.N(4) {
	case 0:
		s.node.RemoveServer(raft.ServerID(name), 0, time.Millisecond)
	case 1:
		s.node.DemoteVoter(raft.ServerID(name), 0, time.Millisecond)
	default:
		s.node.AddVoter(raft.ServerID(name), raft.ServerAddress(name), 0, time.Millisecond)
	}
}

// checksum is the state machine: a checksum of every write so far.
type checksum struct {
	recorder *recorder
	sum      uint32
}

func (c *checksum) Apply(entry *raft.Log) any {
	c.sum = crc32.Update(c.sum, crc32.IEEETable, entry.Data)
	c.recorder.applied(entry.Index, c.sum)
	return nil
}

func (c *checksum) Snapshot() (raft.FSMSnapshot, error) {
	return savedSum(c.sum), nil
}

func (c *checksum) Restore(saved io.ReadCloser) error {
	return binary.Read(saved, binary.BigEndian, &c.sum)
}

type savedSum uint32

func (s savedSum) Persist(sink raft.SnapshotSink) error {
	return binary.Write(sink, binary.BigEndian, s)
}

func (savedSum) Release() {}
