//go:build with_tla

// Command etcd records a cluster of go.etcd.io/raft in that library's own trace format:
//
//	go run -tags=with_tla ./etcd -out logs
//	raftcheck conform logs/*.log
//
// To record your own cluster you need only the build tag and a TraceLogger like the one here.
package main

import (
	"encoding/json"
	"os"

	"go.etcd.io/raft/v3"

	"raftcheck/examples/recorders/internal/nemesis"
)

// traceLogger writes each event as a line of JSON. The library calls it from one goroutine.
type traceLogger struct{ lines *json.Encoder }

func (l traceLogger) TraceEvent(event *raft.TracingEvent) {
	nemesis.Must(l.lines.Encode(event))
}

func main() {
	inboxes := newInboxes()
	nemesis.Main(func(id int, log *os.File, network *nemesis.Network) nemesis.Server {
		return &server{
			id:      id,
			trace:   traceLogger{json.NewEncoder(log)},
			disk:    raft.NewMemoryStorage(),
			network: network,
			inboxes: inboxes,
		}
	})
}
