// Package nemesis drives a cluster of five servers through writes, crashes, partitions and changes of members.
package nemesis

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

// Servers is the number of servers. They are numbered from 1.
const Servers = 5

// FirstVoters is the number of servers that the cluster begins with. The others wait to be added.
const FirstVoters = 3

// Server is one server of a real Raft library.
type Server interface {
	// Start starts it from what it has on its disk.
	Start()
	// Crash stops it, and keeps only its disk.
	Crash()
	// Propose offers it a write. Only a leader need take that.
	Propose(data []byte)
	// ChangeMembers asks it to add, demote or remove the server id, at random.
	ChangeMembers(id int)
}

// Network says which servers can reach each other.
type Network struct {
	// One bit for each server, which tells its side of the partition.
	sides atomic.Uint32
}

// Delivers reports whether a message gets through. A few are lost even within one side.
func (n *Network) Delivers(from, to int) bool {
	sides := n.sides.Load()
	return sides>>from&1 == sides>>to&1 && rand.N(100) > 0
}

// Main reads the command line, makes each server with a log file of its own, and runs them.
func Main(newServer func(id int, log *os.File, network *Network) Server) {
	out := flag.String("out", "logs", "a new or empty folder for the logs")
	length := flag.Duration("time", 10*time.Second, "how long to run")
	flag.Parse()
	Must(os.MkdirAll(*out, 0o777))

	var network Network
	var servers []Server
	for id := 1; id <= Servers; id++ {
		path := filepath.Join(*out, fmt.Sprintf("%d.log", id))
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		Must(err)
		servers = append(servers, newServer(id, file, &network))
	}
	for _, server := range servers {
		server.Start()
	}
	disturb(servers, &network, time.Now().Add(*length))
}

// disturb returns with every server stopped.
func disturb(servers []Server, network *Network, end time.Time) {
	var isDown [Servers]bool
	for write := 0; time.Now().Before(end); write++ {
		time.Sleep(2 * time.Millisecond)
		place := rand.N(Servers)
		server := servers[place]
		switch dice := rand.N(1000); {
		case dice < 2:
			network.sides.Store(rand.Uint32())
		case dice < 6:
			network.sides.Store(0)
		case isDown[place] && dice < 60:
			server.Start()
			isDown[place] = false
		case isDown[place]:
		case dice < 14:
			server.Crash()
			isDown[place] = true
		case dice < 40:
			// Servers 1 and 2 always vote, so no change leaves the cluster without voters.
			server.ChangeMembers(3 + rand.N(Servers-2))
		default:
			server.Propose(fmt.Appendf(nil, "write %d", write))
		}
	}
	for place, server := range servers {
		if !isDown[place] {
			server.Crash()
		}
	}
}

// Must ends the program if err is set.
func Must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
