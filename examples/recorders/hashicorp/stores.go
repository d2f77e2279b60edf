package main

import "github.com/hashicorp/raft"

// Each store tells the recorder of a write once that is complete.

type stableStore struct {
	raft.StableStore
	recorder *recorder
}

func (s stableStore) SetUint64(key []byte, value uint64) error {
	err := s.StableStore.SetUint64(key, value)
	if err == nil && string(key) == termKey {
		s.recorder.savedTerm(value)
	}
	return err
}

func (s stableStore) Set(key, value []byte) error {
	err := s.StableStore.Set(key, value)
	if err == nil && string(key) == voteKey {
		// The value is an address. Here each server's address is its id.
		s.recorder.savedVote(raft.ServerID(value))
	}
	return err
}

type logStore struct {
	raft.LogStore
	recorder *recorder
}

func (s logStore) StoreLog(entry *raft.Log) error {
	return s.StoreLogs([]*raft.Log{entry})
}

func (s logStore) StoreLogs(entries []*raft.Log) error {
	err := s.LogStore.StoreLogs(entries)
	if err == nil {
		s.recorder.stored(entries)
	}
	return err
}

func (s logStore) DeleteRange(first, last uint64) error {
	err := s.LogStore.DeleteRange(first, last)
	if err == nil {
		s.recorder.deleted(first, last)
	}
	return err
}

type snapshotStore struct {
	raft.SnapshotStore
	recorder *recorder
}

func (s snapshotStore) Create(version raft.SnapshotVersion, index, term uint64, config raft.Configuration, configIndex uint64, transport raft.Transport) (raft.SnapshotSink, error) {
	sink, err := s.SnapshotStore.Create(version, index, term, config, configIndex, transport)
	return snapshotSink{sink, func() { s.recorder.savedSnapshot(index, term, config) }}, err
}

type snapshotSink struct {
	raft.SnapshotSink
	saved func()
}

func (s snapshotSink) Close() error {
	err := s.SnapshotSink.Close()
	if err == nil {
		s.saved()
	}
	return err
}
