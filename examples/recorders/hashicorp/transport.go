package main

import (
	"errors"
	"io"

	"github.com/hashicorp/raft"
)

var errLost = errors.New("the message was lost")

// transport tells the recorder of each acknowledgement that leaves, and of each vote and acknowledgement
// that arrives.
type transport struct {
	raft.Transport
	raft.WithPreVote
	recorder *recorder
	reaches  func(to raft.ServerID) bool

	requests chan raft.RPC
	stopping chan struct{}
	stopped  chan struct{}
}

func newTransport(wire *raft.InmemTransport, recorder *recorder, reaches func(raft.ServerID) bool) *transport {
	return &transport{wire, wire, recorder, reaches, make(chan raft.RPC), make(chan struct{}), make(chan struct{})}
}

func (t *transport) Consumer() <-chan raft.RPC {
	return t.requests
}

// relay hands requests to the server, and sees each reply before the sender does.
func (t *transport) relay(isLost func(request any) bool) {
	defer close(t.stopped)
	for {
		request, ok := receive(t.Transport.Consumer(), t.stopping)
		if !ok {
			return
		}
		if isLost(request.Command) {
			request.Respond(nil, errLost)
			continue
		}
		replies := make(chan raft.RPCResponse, 1)
		select {
		case t.requests <- raft.RPC{Command: request.Command, Reader: request.Reader, RespChan: replies}:
		case <-t.stopping:
			return
		}
		reply, ok := receive(replies, t.stopping)
		if !ok {
			return
		}
		if term, index := acknowledged(request.Command, reply.Response); index > 0 {
			t.recorder.acknowledges(term, index)
		}
		request.RespChan <- reply
	}
}

func (t *transport) stop() {
	close(t.stopping)
	<-t.stopped
}

func (t *transport) RequestPreVote(to raft.ServerID, address raft.ServerAddress, request *raft.RequestPreVoteRequest, reply *raft.RequestPreVoteResponse) error {
	if !t.reaches(to) {
		return errLost
	}
	return t.WithPreVote.RequestPreVote(to, address, request, reply)
}

func (t *transport) RequestVote(to raft.ServerID, address raft.ServerAddress, request *raft.RequestVoteRequest, reply *raft.RequestVoteResponse) error {
	t.recorder.stands(request.Term)
	if !t.reaches(to) {
		return errLost
	}
	err := t.Transport.RequestVote(to, address, request, reply)
	if err == nil && reply.Granted {
		t.recorder.gotVote(reply.Term, to)
	}
	return err
}

func (t *transport) AppendEntries(to raft.ServerID, address raft.ServerAddress, request *raft.AppendEntriesRequest, reply *raft.AppendEntriesResponse) error {
	// The library reuses its request, while a receiver that was too slow may still hold this one.
	sent := *request
	return t.replicate(to, &sent, reply, func() error {
		return t.Transport.AppendEntries(to, address, &sent, reply)
	})
}

func (t *transport) InstallSnapshot(to raft.ServerID, address raft.ServerAddress, request *raft.InstallSnapshotRequest, reply *raft.InstallSnapshotResponse, data io.Reader) error {
	return t.replicate(to, request, reply, func() error {
		return t.Transport.InstallSnapshot(to, address, request, reply, data)
	})
}

// AppendEntriesPipeline makes the library fall back to AppendEntries, so that there is one place to record.
func (t *transport) AppendEntriesPipeline(raft.ServerID, raft.ServerAddress) (raft.AppendPipeline, error) {
	return nil, raft.ErrPipelineReplicationNotSupported
}

func (t *transport) replicate(to raft.ServerID, request, reply any, send func() error) error {
	if !t.reaches(to) {
		return errLost
	}
	t.recorder.replicates()
	err := send()
	if term, index := acknowledged(request, reply); err == nil && index > 0 {
		t.recorder.gotAck(term, index, to)
	}
	return err
}

// acknowledged gives the index that a reply vouches for, or 0. The library counts no empty append.
func acknowledged(request, reply any) (term, index uint64) {
	switch request := request.(type) {
	case *raft.AppendEntriesRequest:
		if reply.(*raft.AppendEntriesResponse).Success && len(request.Entries) > 0 {
			return request.Term, request.Entries[len(request.Entries)-1].Index
		}
	case *raft.InstallSnapshotRequest:
		if reply.(*raft.InstallSnapshotResponse).Success {
			return request.Term, request.LastLogIndex
		}
	}
	return 0, 0
}

func receive[T any](values <-chan T, stopping <-chan struct{}) (value T, ok bool) {
	select {
	case value = <-values:
		return value, true
	case <-stopping:
		return value, false
	}
}
