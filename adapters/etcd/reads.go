package main

import (
	"maps"
	"slices"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"raftcheck/kit"
)

// maxRequests bounds the requests for a read index that a leader keeps or counts. Each repeat of one is another.
const maxRequests = 3

// reads is what the application keeps of its reads. A new term drops it, and the clients ask again.
type reads struct {
	// asked has each read that was passed to the library. No context is used twice, even after a crash.
	asked map[uint16]bool
	// waiting has the index that each confirmed read waits for.
	waiting map[uint16]uint64
}

func (s *server) askForRead(read uint16) {
	if !s.reads.asked[read] {
		s.reads.asked = with(s.reads.asked, read, true)
		s.node.ReadIndex(kit.Tag(s.setup.ID, read))
	}
}

func (r *reads) confirm(states []raft.ReadState) {
	for _, state := range states {
		read, _ := kit.Untag(state.RequestCtx)
		r.waiting = with(r.waiting, read, state.Index)
	}
}

// serveReads ends a step that began in this term.
func (s *server) serveReads(term uint64, out *kit.Output[message]) {
	if *s.term() != term {
		s.reads = reads{}
	}
	status := s.node.BasicStatus()
	for _, read := range slices.Sorted(maps.Keys(s.reads.waiting)) {
		if s.reads.waiting[read] <= status.Applied {
			out.Served = append(out.Served, read)
			delete(s.reads.waiting, read)
		}
	}
	kept := kit.Convert[struct {
		Raft struct {
			PendingReadIndexMessages []struct{}
			ReadOnly                 struct {
				ConfirmedReads   int
				UnconfirmedReads []struct{}
			}
		}
	}](s.node).Raft
	postponed := len(kept.PendingReadIndexMessages)
	if postponed+kept.ReadOnly.ConfirmedReads+len(kept.ReadOnly.UnconfirmedReads) > maxRequests {
		out.Bound = "a leader keeps or counts up to 3 requests for a read index"
	} else if postponed > 0 && *s.term() != term {
		// The library keeps these until the server leads again.
		out.Bound = "no server leaves a term with reads that wait for its first commit"
	}
}

// leaving stamps a request for a read index, which has no term of its own.
func (s *server) leaving(m message) message {
	if m.Type == pb.MsgReadIndex {
		m.Term = *s.term()
	}
	return m
}

// arrived takes that stamp off, and tells whether the message is within the bounds.
func (s *server) arrived(m message, out *kit.Output[message]) (message, bool) {
	if m.Type == pb.MsgReadIndex {
		if m.Term != *s.term() {
			out.Bound = "a request for a read index arrives in the term in which it was sent"
		}
		m.Term = 0
	}
	return m, out.Bound == ""
}

func with[V any](byRead map[uint16]V, read uint16, value V) map[uint16]V {
	if byRead == nil {
		byRead = map[uint16]V{}
	}
	byRead[read] = value
	return byRead
}
