module raftcheck/kit

go 1.24
