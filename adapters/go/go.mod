module raftcheck/kit

go 1.27
