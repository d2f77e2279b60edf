// Package kit lets raftcheck drive a Raft implementation. Implement Server, and call Serve from main.
//
// The key of a state is everything that can be reached from the server, private fields included, apart from what
// Fields omits. Servers are numbered from 1, and 0 is none. Indexes begin at 1.
package kit

import (
	"encoding/json"
	"slices"
)

// Server is one server of an implementation, with its disk. It must do the same whenever it is given the same
// inputs. Body is what one server sends another.
type Server[Body any] interface {
	// Take handles an input, and all the work that follows from it. It must not change the input.
	Take(in Input[Body], out *Output[Body])
	// SetTerm raises the current term, in memory and on disk, and changes nothing else.
	SetTerm(term uint64)
	View() View
}

// Fields says what the fields of the state and of messages hold. Each name is "field" or "Type.field".
type Fields struct {
	// Servers hold the number of a server, or are maps by server.
	Servers []string
	// Terms hold a term.
	Terms []string
	// Omit are left out of the key. The verdict lists them.
	Omit []string
}

// Setup says who a server is. Options is the spec's [adapter.options].
type Setup[Options any] struct {
	ID uint64
	// Config has the members before any entry.
	Config  Members
	Options Options
}

// Members is a configuration. It needs no marks, since the search only swaps servers that each configuration
// treats alike.
type Members struct {
	Voters Set `json:"voters"`
	// Incoming has, in the joint stage, the voters that are to replace Voters.
	Incoming Set `json:"incoming"`
	Learners Set `json:"learners"`
}

// JointWith gives the joint stage on the way to next, or next itself if the voters stay.
func (m Members) JointWith(next Members) Members {
	if slices.Equal(m.Voters, next.Voters) {
		return next
	}
	return Members{Voters: m.Voters, Incoming: next.Voters, Learners: next.Learners}
}

// Finished gives the members once this joint stage is over.
func (m Members) Finished() Members {
	return Members{Voters: m.Incoming, Learners: m.Learners}
}

// After gives the last configuration in a log, or else this one.
func (m Members) After(log []Entry) Members {
	for _, entry := range log {
		if entry.Config != nil {
			m = *entry.Config
		}
	}
	return m
}

// Set is some servers, in order.
type Set []uint64

// Without gives the servers that are in none of the others.
func (s Set) Without(others ...Set) Set {
	all := slices.Concat(others...)
	return slices.DeleteFunc(slices.Clone(s), func(id uint64) bool { return slices.Contains(all, id) })
}

// MarshalJSON numbers the servers from 0, as raftcheck does.
func (s Set) MarshalJSON() ([]byte, error) {
	ids := make([]uint64, len(s))
	for place, id := range s {
		ids[place] = id - 1
	}
	return json.Marshal(ids)
}

// UnmarshalJSON numbers the servers from 1.
func (s *Set) UnmarshalJSON(text []byte) error {
	err := json.Unmarshal(text, (*[]uint64)(s))
	for place := range *s {
		(*s)[place]++
	}
	return err
}

// Entry is an entry of the log.
type Entry struct {
	Term uint64 `json:"term"`
	// Data is what was proposed. A no-op has none.
	Data string `json:"data,omitempty"`
	// Config has the members from then on, if the entry is a configuration.
	Config *Members `json:"config,omitempty"`
}

// Disk is what a server boots from.
type Disk struct {
	Term uint64 `json:"term"`
	// Vote is whom it has voted for in that term.
	Vote uint64 `json:"-"`
	// Log begins at index 1, with the entries that the snapshot stands for.
	Log []Entry `json:"log"`
	// Compacted is the number of entries that the snapshot stands for.
	Compacted uint64 `json:"compacted"`
	Commit    uint64 `json:"commit"`
	Applied   uint64 `json:"applied"`
}

// Input is what a server is to handle. docs/adapters.md lists the kinds, and the fields that each has.
type Input[Body any] struct {
	Kind string
	// Peer is the sender of a "message", or the target of a "transfer".
	Peer uint64
	Body Body
	Data string
	// Members is where a "change" leads.
	Members Members
	Index   uint64
	// Read is the id of a "read".
	Read uint16
	// Name is that of a "step".
	Name string
}

// View is what the properties judge.
type View struct {
	// Disk has the term, vote, log and indexes as the server holds them in memory.
	Disk
	// Role is "follower", "pre-candidate", "candidate" or "leader".
	Role string
	// Durable is the log that a crash would leave, if writes wait in a queue. Terms then stay open, so set it
	// from the first state on.
	Durable *[]Entry
	// Match and Next have a leader's indexes for each other server.
	Match, Next map[uint64]uint64
	// Steps are what the server may do of its own accord. Each comes back as a "step".
	Steps []string
}

// About is what stories and milestones take a message for: a "kind" from docs/adapters.md, and its fields.
type About map[string]any

// Sent is a message.
type Sent[Body any] struct {
	To    uint64
	About About
	Body  Body
	// Term is the term that the sender was in, if that is no longer its current one.
	Term uint64
}

// Output is what comes of one input.
type Output[Body any] struct {
	Sent []Sent[Body]
	// Served has the reads that the server answers now, from what it has applied.
	Served []uint16
	// Bound drops the step, if it passes a bound of your own. The verdict prints the words.
	Bound string
}
