module raftcheck/adapters/etcd

go 1.27

require (
	go.etcd.io/raft/v3 v3.7.0
	google.golang.org/protobuf v1.36.11
	raftcheck/kit v0.0.0
)

replace raftcheck/kit => ../go
