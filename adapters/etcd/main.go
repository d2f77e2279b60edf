// An adapter for etcd's Raft: one RawNode, driven as the library's documentation asks.
package main

import (
	"cmp"
	"io"
	"log"
	"maps"
	"slices"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/tracker"
	"raftcheck/kit"
)

// electionTicks and the limits in open are those of etcd's server.
const electionTicks = 10

var fields = kit.Fields{
	Servers: []string{"id", "From", "To", "Vote", "Lead", "lead", "leadTransferee", "Progress", "Votes", "acks", "ID"},
	Terms:   []string{"Term", "LogTerm"},
	// Time passes only a whole timeout at once, and no window of 512 messages fills.
	Omit: []string{"logger", "callStats", "randomizedElectionTimeout", "Progress.Inflights"},
}

type options struct {
	PreVote           bool `json:"pre-vote"`
	CheckQuorum       bool `json:"check-quorum"`
	AsyncWrites       bool `json:"async-writes"`
	StepDownOnRemoval bool `json:"step-down-on-removal"`
	// SingleServer makes a change of one voter without the joint stage.
	SingleServer bool `json:"single-server"`
}

type server struct {
	setup kit.Setup[options]
	node  *raft.RawNode
	// writes has the MsgStorageAppend messages that wait for the disk.
	writes []message
	reads  reads
}

func main() {
	kit.Serve(fields, func(setup kit.Setup[options], disk kit.Disk) kit.Server[message] {
		s := &server{setup: setup}
		s.open(s.storageOf(disk), &kit.Output[message]{})
		return s
	})
}

func (s *server) open(storage *raft.MemoryStorage, out *kit.Output[message]) {
	o := s.setup.Options
	s.writes = nil
	s.reads.waiting = nil
	s.node = must(raft.NewRawNode(&raft.Config{
		ID: s.setup.ID, Storage: storage, Logger: quiet, Applied: must(storage.FirstIndex()) - 1,
		ElectionTick: electionTicks, HeartbeatTick: 1, MaxSizePerMsg: 1 << 20, MaxInflightMsgs: 512,
		PreVote: o.PreVote, CheckQuorum: o.CheckQuorum,
		AsyncStorageWrites: o.AsyncWrites, StepDownOnRemoval: o.StepDownOnRemoval,
	}))
	s.settle(out)
}

// Take simply does not do what the library refuses with an error.
func (s *server) Take(in kit.Input[message], out *kit.Output[message]) {
	term := *s.term()
	switch cmp.Or(in.Name, in.Kind) {
	case "message":
		if m, isDue := s.arrived(in.Body, out); isDue {
			kit.Call(s.node.Step, m)
		}
	case "election-timeout":
		s.tickAt(2 * electionTicks)
	case "heartbeat":
		s.tickAt(0)
	case "check-quorum":
		s.tickAt(electionTicks)
	case "forget-leader":
		*s.elapsed() = electionTicks
	case "propose":
		s.node.Propose([]byte(in.Data))
	case "change", "finish-change":
		s.proposeMembers(in)
	case "transfer":
		s.node.TransferLeader(in.Peer)
	case "compact":
		s.compact(in.Index)
	case "read":
		s.askForRead(in.Read)
	case "restart":
		s.open(s.storage(), out)
	case "flush":
		s.flush(out)
	case snapshotsFail, snapshotsArrive:
		status := map[string]raft.SnapshotStatus{snapshotsFail: raft.SnapshotFailure, snapshotsArrive: raft.SnapshotFinish}
		s.node.WithProgress(func(id uint64, _ raft.ProgressType, _ tracker.Progress) { s.node.ReportSnapshot(id, status[in.Name]) })
	default:
		panic("this adapter cannot take " + in.Kind)
	}
	s.settle(out)
	s.serveReads(term, out)
}

// tickAt gives the tick that comes when so many have passed. If that ends no timeout, no time has passed.
func (s *server) tickAt(ticks int) {
	before := *s.elapsed()
	*s.elapsed() = ticks
	s.node.Tick()
	*s.elapsed() = min(*s.elapsed(), before)
}

func (s *server) settle(out *kit.Output[message]) {
	for s.node.HasReady() {
		ready := s.node.Ready()
		s.reads.confirm(ready.ReadStates)
		if s.setup.Options.AsyncWrites {
			s.route(kit.Convert[[]message](ready.Messages), out)
			continue
		}
		s.save(kit.Convert[hardState](ready.HardState), kit.Convert[*snapshot](ready.Snapshot), ready.Entries)
		s.route(kit.Convert[[]message](ready.Messages), out)
		s.apply(kit.Convert[[]entry](ready.CommittedEntries))
		s.node.Advance(ready)
	}
}

func (s *server) SetTerm(term uint64) {
	*s.term() = term
	s.settle(&kit.Output[message]{})
}

func (s *server) View() kit.View {
	status := s.node.BasicStatus()
	hard := kit.Convert[hardState](status.HardState)
	view := kit.View{Disk: s.inMemory(), Role: roles[status.RaftState]}
	view.Term, view.Vote, view.Commit, view.Applied = hard.Term, hard.Vote, hard.Commit, status.Applied
	if s.setup.Options.AsyncWrites {
		durable := s.stored().Log
		view.Durable = &durable
	}
	leads := status.RaftState == raft.StateLeader
	steps := map[string]bool{
		"flush":         len(s.writes) > 0,
		"check-quorum":  leads && (s.setup.Options.CheckQuorum || status.LeadTransferee != raft.None),
		"forget-leader": !leads && s.setup.Options.CheckQuorum && status.Lead != raft.None && *s.elapsed() == 0,
	}
	if leads {
		view.Match, view.Next = map[uint64]uint64{}, map[uint64]uint64{}
		s.node.WithProgress(func(id uint64, _ raft.ProgressType, progress tracker.Progress) {
			if id != s.setup.ID {
				view.Match[id], view.Next[id] = progress.Match, progress.Next
			}
			if progress.State == tracker.StateSnapshot {
				steps[snapshotsFail], steps[snapshotsArrive] = true, true
			}
		})
	}
	maps.DeleteFunc(steps, func(_ string, isDue bool) bool { return !isDue })
	view.Steps = slices.Sorted(maps.Keys(steps))
	return view
}

func (s *server) term() *uint64 { return kit.Private[uint64](s.node, "raft", "Term") }
func (s *server) elapsed() *int { return kit.Private[int](s.node, "raft", "electionElapsed") }

const (
	snapshotsFail   = "report that its snapshots failed"
	snapshotsArrive = "report that its snapshots were sent"
)

var roles = map[raft.StateType]string{
	raft.StateFollower: "follower", raft.StatePreCandidate: "pre-candidate",
	raft.StateCandidate: "candidate", raft.StateLeader: "leader",
}

// silent is a logger that only panics.
type silent struct{ *raft.DefaultLogger }

func (silent) Infof(string, ...any) {}

var quiet = silent{&raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)}}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
