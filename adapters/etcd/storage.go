package main

import (
	"encoding/json"
	"reflect"
	"slices"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"raftcheck/kit"
)

// The state machine is simply the list of entries that have been applied, so that is the data of a snapshot.

func (s *server) storage() *raft.MemoryStorage {
	return (*kit.Private[raft.Storage](s.node, "raft", "raftLog", "storage")).(*raft.MemoryStorage)
}

func (s *server) storageOf(disk kit.Disk) *raft.MemoryStorage {
	storage := raft.NewMemoryStorage()
	err := kit.Call(storage.ApplySnapshot, s.snapshotOf(disk.Log[:disk.Compacted]))
	if err == raft.ErrSnapOutOfDate {
		// Release 3.6 takes no snapshot of index 0, which is where the first configuration belongs.
		*kit.Private[[]uint64](storage, "snapshot", "Metadata", "ConfState", "Voters") = s.setup.Config.Voters
		*kit.Private[[]uint64](storage, "snapshot", "Metadata", "ConfState", "Learners") = s.setup.Config.Learners
	} else {
		check(err)
	}
	var entries []entry
	for place, shown := range disk.Log {
		e := entry{Term: shown.Term, Index: uint64(place) + 1, Data: []byte(shown.Data)}
		if shown.Config != nil {
			var err error
			e.Type, e.Data, err = pb.MarshalConfChange(change(s.setup.Config.After(disk.Log[:place]), *shown.Config))
			check(err)
		}
		entries = append(entries, e)
	}
	check(kit.Call(storage.Append, entries[disk.Compacted:]))
	check(kit.Call(storage.SetHardState, hardState{Term: disk.Term, Vote: disk.Vote, Commit: disk.Commit}))
	return storage
}

func (s *server) snapshotOf(log []kit.Entry) (made snapshot) {
	made.Metadata.ConfState = stateOf(s.setup.Config.After(log))
	if len(log) > 0 {
		made.Data = kit.Pack(log)
		made.Metadata.Index = uint64(len(log))
		made.Metadata.Term = log[len(log)-1].Term
	}
	return made
}

func (s *server) compact(index uint64) {
	// With asynchronous writes, a snapshot that it has been sent may not be on disk yet.
	if disk := s.stored(); disk.Compacted < index && index <= uint64(len(disk.Log)) {
		made := s.snapshotOf(disk.Log[:index])
		must(s.storage().CreateSnapshot(index, kit.Convert[*pb.ConfState](made.Metadata.ConfState), made.Data))
		check(s.storage().Compact(index))
	}
}

func (s *server) save(hard hardState, received *snapshot, entries any) {
	if received != nil && received.Metadata.Index > 0 {
		check(kit.Call(s.storage().ApplySnapshot, received))
	}
	check(kit.Call(s.storage().Append, entries))
	if hard != (hardState{}) {
		check(kit.Call(s.storage().SetHardState, hard))
	}
}

// queue takes a MsgStorageAppend. One that writes nothing would only hold its responses back, as the network
// can too, so they go with the write before it.
func (s *server) queue(m message, out *kit.Output[message]) {
	switch {
	case m.Term != 0 || len(m.Entries) > 0 || m.Snapshot != nil:
		s.writes = append(s.writes, m)
		if len(s.writes) > 2 {
			out.Bound = "up to 2 writes wait for a disk"
		}
	case len(s.writes) == 0:
		s.route(m.Responses, out)
	default:
		last := &s.writes[len(s.writes)-1]
		for _, response := range m.Responses {
			if !slices.ContainsFunc(last.Responses, func(held message) bool { return reflect.DeepEqual(held, response) }) {
				last.Responses = append(last.Responses, response)
			}
		}
	}
}

func (s *server) flush(out *kit.Output[message]) {
	m := s.writes[0]
	s.writes = s.writes[1:]
	s.save(hardState{m.Term, m.Vote, m.Commit}, m.Snapshot, m.Entries)
	s.route(m.Responses, out)
}

// stored gives the log that a crash would leave.
func (s *server) stored() kit.Disk {
	held := kit.Convert[struct {
		Snapshot snapshot
		Ents     []entry
	}](s.storage())
	return extended(diskOf(held.Snapshot), held.Ents[1:])
}

// inMemory gives the log with the writes that wait.
func (s *server) inMemory() kit.Disk {
	disk := s.stored()
	for _, m := range s.writes {
		if m.Snapshot != nil {
			disk = diskOf(*m.Snapshot)
		}
		disk = extended(disk, m.Entries)
	}
	return disk
}

func diskOf(from snapshot) kit.Disk {
	return kit.Disk{Log: kit.Unpack(from.Data), Compacted: from.Metadata.Index}
}

func extended(disk kit.Disk, entries []entry) kit.Disk {
	for _, e := range entries {
		shown := kit.Entry{Term: e.Term, Data: string(e.Data)}
		if cc := changeIn(e); cc != nil {
			shown.Data = ""
			check(json.Unmarshal(cc.Context, &shown.Config))
		}
		disk.Log = append(disk.Log[:e.Index-1], shown)
	}
	return disk
}
