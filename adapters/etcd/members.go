package main

import (
	"encoding/json"

	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
	"raftcheck/kit"
)

// proposeMembers waits while a change is pending, since the library would append an empty entry instead.
func (s *server) proposeMembers(in kit.Input[message]) {
	if *kit.Private[uint64](s.node, "raft", "pendingConfIndex") > s.node.BasicStatus().Applied {
		return
	}
	latest := s.setup.Config.After(s.inMemory().Log)
	next := in.Members
	if in.Kind == "finish-change" {
		next = latest.Finished()
	} else if !s.setup.Options.SingleServer {
		next = latest.JointWith(next)
	}
	s.node.ProposeConfChange(change(latest, next))
}

// change leads from some members to the next, which it has as its context. An empty one leaves the joint stage.
func change(from, next kit.Members) *pb.ConfChangeV2 {
	type single struct {
		Type   pb.ConfChangeType
		NodeID uint64
	}
	var cc struct {
		Transition pb.ConfChangeTransition
		Changes    []single
		Context    []byte
	}
	cc.Context = must(json.Marshal(next))
	add := func(kind pb.ConfChangeType, ids kit.Set) {
		for _, id := range ids {
			cc.Changes = append(cc.Changes, single{kind, id})
		}
	}
	if len(from.Incoming) == 0 {
		voters := next.Voters
		if len(next.Incoming) > 0 {
			voters = next.Incoming
			cc.Transition = pb.ConfChangeTransitionJointExplicit
		}
		add(pb.ConfChangeAddNode, voters.Without(from.Voters))
		add(pb.ConfChangeAddLearnerNode, next.Learners.Without(from.Learners))
		add(pb.ConfChangeRemoveNode, from.Voters.Without(voters, next.Learners))
		add(pb.ConfChangeRemoveNode, from.Learners.Without(voters, next.Learners))
	}
	return kit.Convert[*pb.ConfChangeV2](cc)
}

// changeIn gives nil for an entry that is no configuration.
func changeIn(e entry) *pb.ConfChangeV2 {
	if e.Type != pb.EntryConfChangeV2 {
		return nil
	}
	cc := &pb.ConfChangeV2{}
	// Up to 3.6, the library's types unmarshal themselves.
	if old, isOld := any(cc).(interface{ Unmarshal([]byte) error }); isOld {
		check(old.Unmarshal(e.Data))
	} else {
		check(proto.Unmarshal(e.Data, any(cc).(proto.Message)))
	}
	return cc
}

func (s *server) apply(committed []entry) {
	for _, e := range committed {
		if cc := changeIn(e); cc != nil {
			s.node.ApplyConfChange(cc)
		}
	}
}

func stateOf(m kit.Members) confState {
	if len(m.Incoming) == 0 {
		return confState{Voters: m.Voters, Learners: m.Learners}
	}
	learners := m.Learners.Without(m.Voters)
	return confState{m.Incoming, m.Voters, learners, m.Learners.Without(learners)}
}
