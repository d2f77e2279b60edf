package main

import (
	"fmt"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"raftcheck/kit"
)

// These mirror the types of raftpb, whose fields are values in 3.6 and pointers from 3.7 on.
type (
	message struct {
		Type                                                     pb.MessageType
		To, From, Term, LogTerm, Index, Commit, Vote, RejectHint uint64
		Reject                                                   bool
		Context                                                  []byte
		Entries                                                  []entry
		Snapshot                                                 *snapshot
		Responses                                                []message
	}
	entry struct {
		Type        pb.EntryType
		Term, Index uint64
		Data        []byte
	}
	snapshot struct {
		Data     []byte
		Metadata struct {
			ConfState   confState
			Index, Term uint64
		}
	}
	confState struct{ Voters, VotersOutgoing, Learners, LearnersNext kit.Set }
	hardState struct{ Term, Vote, Commit uint64 }
)

// route sends messages, of which some are for the server itself or for its threads.
func (s *server) route(messages []message, out *kit.Output[message]) {
	for _, m := range messages {
		switch m.To {
		case raft.LocalAppendThread:
			s.queue(m, out)
		case raft.LocalApplyThread:
			s.apply(m.Entries)
			s.route(m.Responses, out)
		case s.setup.ID:
			kit.Call(s.node.Step, m)
		default:
			sent := kit.Sent[message]{To: m.To, About: about(m), Body: s.leaving(m)}
			if m.Type != pb.MsgPreVote && m.Type != pb.MsgPreVoteResp {
				sent.Term = m.Term
			}
			out.Sent = append(out.Sent, sent)
		}
	}
}

func about(m message) kit.About {
	switch m.Type {
	case pb.MsgVote:
		return kit.About{"kind": "vote-request"}
	case pb.MsgVoteResp:
		return kit.About{"kind": "vote-reply", "granted": !m.Reject}
	case pb.MsgPreVote:
		return kit.About{"kind": "pre-vote-request"}
	case pb.MsgPreVoteResp:
		return kit.About{"kind": "pre-vote-reply", "granted": !m.Reject}
	case pb.MsgTimeoutNow:
		return kit.About{"kind": "timeout-now"}
	case pb.MsgApp:
		return kit.About{"kind": "append", "after": m.Index, "last": int(m.Index) + len(m.Entries), "commit": m.Commit}
	case pb.MsgAppResp:
		if m.Reject {
			return kit.About{"kind": "append-rejected", "after": m.Index}
		}
		return kit.About{"kind": "append-accepted", "last": m.Index}
	case pb.MsgSnap:
		return kit.About{"kind": "install-snapshot", "last": m.Snapshot.Metadata.Index}
	}
	name := map[pb.MessageType]string{
		pb.MsgHeartbeat: "heartbeat", pb.MsgHeartbeatResp: "heartbeat reply",
		pb.MsgReadIndex: "request for the index", pb.MsgReadIndexResp: fmt.Sprint("index ", m.Index),
	}[m.Type]
	context := m.Context
	if len(m.Entries) > 0 {
		context = m.Entries[0].Data
	}
	if read, isRead := kit.Untag(context); isRead {
		name += fmt.Sprint(" of read ", read)
	} else if len(context) > 0 {
		name += fmt.Sprint(" of round ", context[0])
	}
	return kit.About{"kind": "other", "name": name}
}
