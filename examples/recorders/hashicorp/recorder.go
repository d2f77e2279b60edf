package main

import (
	"encoding/json"
	"hash/crc32"
	"io"
	"maps"
	"reflect"
	"sync"

	"github.com/hashicorp/raft"

	"raftcheck/examples/recorders/internal/nemesis"
)

// The keys under which the library keeps its term and vote.
const (
	termKey     = "CurrentTerm"
	voteTermKey = "LastVoteTerm"
	voteKey     = "LastVoteCand"
)

type fields map[string]any

// recorder writes the log of one server, from one start to the next crash.
type recorder struct {
	id raft.ServerID

	// The lock makes the order of the lines that of the events.
	sync.Mutex
	lines    *json.Encoder
	node     *raft.Raft
	term     uint64
	stood    uint64
	last     uint64
	commit   uint64
	snapshot uint64
	members  fields
}

// newRecorder logs what the server is about to read from its disk.
func newRecorder(log io.Writer, id raft.ServerID, disk *raft.InmemStore, snapshots raft.SnapshotStore) *recorder {
	r := &recorder{id: id, lines: json.NewEncoder(log)}
	// A new disk has no term, vote or entry, and reports that as an error.
	r.term, _ = disk.GetUint64([]byte(termKey))
	var last raft.Log
	lastIndex, _ := disk.LastIndex()
	_ = disk.GetLog(lastIndex, &last)
	saved, err := snapshots.List()
	nemesis.Must(err)
	if len(saved) > 0 {
		r.snapshot = saved[0].Index
		if saved[0].Index > last.Index {
			last = raft.Log{Index: saved[0].Index, Term: saved[0].Term}
		}
	}
	start := fields{"term": r.term, "last_index": last.Index, "last_term": last.Term, "commit": r.snapshot, "receipts": true}
	voteTerm, _ := disk.GetUint64([]byte(voteTermKey))
	if vote, err := disk.Get([]byte(voteKey)); err == nil && voteTerm == r.term {
		start["vote"] = string(vote)
	}
	r.last = last.Index
	r.log("start", start)
	r.log("flush", fields{"index": last.Index})
	return r
}

// watch logs each change of role. An observer's filter runs within the step that it observes.
func (r *recorder) watch(node *raft.Raft) {
	r.Lock()
	r.node = node
	r.Unlock()
	node.RegisterObserver(raft.NewObserver(nil, false, func(seen *raft.Observation) bool {
		switch seen.Data {
		case raft.Leader:
			r.log("lead", fields{"term": node.CurrentTerm()})
		case raft.Follower:
			r.log("follow", fields{"term": node.CurrentTerm()})
		}
		return false
	}))
}

func (r *recorder) savedTerm(term uint64) {
	if term != r.term {
		r.term = term
		r.log("follow", fields{"term": term})
	}
}

func (r *recorder) savedVote(candidate raft.ServerID) {
	if candidate == r.id {
		r.stands(r.term)
	} else {
		r.log("vote", fields{"term": r.term, "for": candidate})
	}
}

// stands is told of each request for a vote too, since one may be answered before the own vote is saved.
func (r *recorder) stands(term uint64) {
	r.Lock()
	defer r.Unlock()
	if term > r.stood {
		r.stood = term
		r.catchUp()
		r.write("stand", fields{"term": term})
	}
}

func (r *recorder) gotVote(term uint64, from raft.ServerID) {
	r.log("got-vote", fields{"term": term, "from": from})
}

// stored leaves out entries that the snapshot covers, which the library may store again.
func (r *recorder) stored(entries []*raft.Log) {
	r.Lock()
	defer r.Unlock()
	r.catchUp()
	for _, entry := range entries {
		if entry.Index <= r.snapshot {
			continue
		}
		r.last = entry.Index
		event := fields{"index": entry.Index, "term": entry.Term, "data": crc32.ChecksumIEEE(entry.Data)}
		if entry.Type == raft.LogConfiguration {
			event["config"] = members(raft.DecodeConfiguration(entry.Data))
		}
		r.write("append", event)
	}
	r.write("flush", fields{"index": r.last})
}

// deleted is told of compaction too, which removes nothing past the snapshot.
func (r *recorder) deleted(first, last uint64) {
	r.Lock()
	isCompaction := last <= r.snapshot
	r.Unlock()
	if !isCompaction {
		r.log("truncate", fields{"index": first})
	}
}

func (r *recorder) acknowledges(term, index uint64) {
	r.log("ack", fields{"term": term, "index": index})
}

// replicates logs the commit index before a message carries it away.
func (r *recorder) replicates() {
	r.Lock()
	defer r.Unlock()
	r.catchUp()
}

func (r *recorder) gotAck(term, index uint64, from raft.ServerID) {
	r.log("got-ack", fields{"term": term, "index": index, "from": from})
}

func (r *recorder) savedSnapshot(index, term uint64, config raft.Configuration) {
	r.Lock()
	defer r.Unlock()
	r.catchUp()
	r.snapshot = max(r.snapshot, index)
	r.write("snapshot", fields{"index": index, "term": term, "config": members(config)})
	r.last = max(r.last, index)
	r.write("flush", fields{"index": r.last})
}

func (r *recorder) applied(index uint64, state uint32) {
	r.log("apply", fields{"index": index, "state": state})
}

func (r *recorder) log(name string, event fields) {
	r.Lock()
	defer r.Unlock()
	r.catchUp()
	r.write(name, event)
}

// catchUp logs the commit index and the configuration, for which the library has no hook.
func (r *recorder) catchUp() {
	if r.node == nil {
		return
	}
	// In this order, the configuration is at least as new as the one that made the commit.
	commit := r.node.CommitIndex()
	if now := members(r.node.GetConfiguration().Configuration()); !reflect.DeepEqual(now, r.members) {
		r.members = now
		r.write("config", now)
	}
	// The library does not raise its commit index for a snapshot, and raftcheck does.
	if commit != r.commit && commit > r.snapshot {
		r.commit = commit
		r.write("commit", fields{"index": commit})
	}
}

func (r *recorder) write(name string, event fields) {
	line := fields{"raftcheck": name, "server": r.id}
	maps.Copy(line, event)
	nemesis.Must(r.lines.Encode(line))
}

func members(config raft.Configuration) fields {
	voters, learners := []raft.ServerID{}, []raft.ServerID{}
	for _, server := range config.Servers {
		if server.Suffrage == raft.Voter {
			voters = append(voters, server.ID)
		} else {
			learners = append(learners, server.ID)
		}
	}
	return fields{"voters": voters, "learners": learners}
}
