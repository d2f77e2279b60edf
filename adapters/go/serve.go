package kit

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
)

// maxParsed is the most requests that are kept parsed. Nearly every one has come before, and parsing is slow.
const maxParsed = 20_000

// Serve answers the requests on stdin until it is closed. boot gives a follower that has this disk.
func Serve[Options, Body any](fields Fields, boot func(Setup[Options], Disk) Server[Body]) {
	// Every restored server is garbage at once, and little else is alive.
	debug.SetGCPercent(400)
	s := session[Options, Body]{boot: boot, writer: newWriter(fields)}
	in := bufio.NewReaderSize(os.Stdin, 1<<16)
	out := bufio.NewWriterSize(os.Stdout, 1<<16)
	for {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		out.Write(s.answer(line))
		out.WriteByte('\n')
		// Waking raftcheck costs more than a step, so requests that came together are answered together.
		if in.Buffered() == 0 {
			out.Flush()
		}
	}
}

// fail ends the adapter for a mistake of its own, which must not be taken for a panic of the implementation.
func fail(format string, arguments ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", arguments...)
	os.Exit(2)
}

type session[Options, Body any] struct {
	boot     func(Setup[Options], Disk) Server[Body]
	writer   *writer
	requests map[string]request[Options, Body]
	inputs   map[string]*input[Body]
	setup    Setup[Options]
	server   Server[Body]
}

type request[Options, Body any] struct {
	// setup is nil unless the request is to start.
	setup  *Setup[Options]
	inputs []*input[Body]
}

type input[Body any] struct {
	Input[Body]
	// disk is that of "boot", and has the term of "set-term".
	disk Disk
}

func (s *session[Options, Body]) answer(line []byte) (reply []byte) {
	r := s.parse(line)
	defer func() {
		if words := recover(); words != nil {
			reply = encode(map[string]string{"panic": fmt.Sprint(words)})
		}
	}()
	var out Output[Body]
	if r.setup != nil {
		s.setup = *r.setup
		if len(r.inputs) == 0 || r.inputs[0].Kind != "boot" {
			s.server = s.boot(s.setup, Disk{})
		}
	}
	for _, in := range r.inputs {
		out = Output[Body]{}
		switch in.Kind {
		case "boot":
			disk := in.disk
			disk.Log = slices.Clone(disk.Log)
			s.server = s.boot(s.setup, disk)
		case "set-term":
			s.server.SetTerm(in.disk.Term)
		default:
			s.server.Take(in.Input, &out)
		}
	}
	if out.Bound != "" {
		return encode(map[string]string{"bound": out.Bound})
	}
	return s.reply(out, len(r.inputs) == 0)
}

func (s *session[Options, Body]) reply(out Output[Body], isFirst bool) []byte {
	view := s.server.View()
	shown := struct {
		Disk
		Role    string            `json:"role"`
		Vote    *uint64           `json:"vote,omitempty"`
		Durable *[]Entry          `json:"durable,omitempty"`
		Match   map[uint64]uint64 `json:"match,omitempty"`
		Next    map[uint64]uint64 `json:"next,omitempty"`
	}{Disk: view.Disk, Role: view.Role, Match: fromZero(view.Match), Next: fromZero(view.Next)}
	shown.Log = list(view.Log)
	if vote := view.Vote - 1; view.Vote != 0 {
		shown.Vote = &vote
	}
	if view.Durable != nil {
		durable := list(*view.Durable)
		shown.Durable = &durable
	}
	text := fmt.Appendf(nil, `{"view":%s,"key":%s,"renames":true,"renumbers":%t,"steps":%s,"served":%s,`,
		encode(shown), s.writer.json(s.server), view.Durable == nil, encode(list(view.Steps)), encode(list(out.Served)))
	if isFirst {
		text = fmt.Appendf(text, `"omits":%s,`, encode(list(s.writer.Omit)))
	}
	var sent [][]byte
	for _, message := range out.Sent {
		sent = append(sent, fmt.Appendf(nil, `{"to":%d,"term":%d,"about":%s,"body":%s}`,
			message.To-1, cmp.Or(message.Term, view.Term), encode(message.About), s.writer.json(message.Body)))
	}
	return fmt.Appendf(text, `"sent":[%s]}`, bytes.Join(sent, []byte(",")))
}

func (s *session[Options, Body]) parse(line []byte) request[Options, Body] {
	r, isKnown := s.requests[string(line)]
	if isKnown {
		return r
	}
	if s.requests == nil || len(s.requests) > maxParsed {
		s.requests = map[string]request[Options, Body]{}
		s.inputs = map[string]*input[Body]{}
	}
	var wire struct {
		Start *struct {
			ID      uint64
			Config  Members
			Options json.RawMessage
			History []json.RawMessage
		}
		Input json.RawMessage
	}
	decode(line, &wire)
	texts := []json.RawMessage{wire.Input}
	if start := wire.Start; start != nil {
		r.setup = &Setup[Options]{ID: start.ID + 1, Config: start.Config}
		options := json.NewDecoder(bytes.NewReader(start.Options))
		options.DisallowUnknownFields()
		if err := options.Decode(&r.setup.Options); err != nil {
			fail("adapter.options: %v", err)
		}
		texts = start.History
	}
	for _, text := range texts {
		if s.inputs[string(text)] == nil {
			s.inputs[string(text)] = parseInput[Body](text)
		}
		r.inputs = append(r.inputs, s.inputs[string(text)])
	}
	s.requests[string(line)] = r
	return r
}

func parseInput[Body any](text []byte) *input[Body] {
	var wire struct {
		Disk
		Kind, Data, Name string
		From, Index      uint64
		ID               uint16
		Vote             *uint64
		Body, To         json.RawMessage
	}
	decode(text, &wire)
	in := Input[Body]{Kind: wire.Kind, Data: wire.Data, Index: wire.Index, Read: wire.ID, Name: wire.Name}
	if wire.Vote != nil {
		wire.Disk.Vote = *wire.Vote + 1
	}
	switch wire.Kind {
	case "message":
		in.Peer = wire.From + 1
		in.Body = read[Body](wire.Body)
	case "transfer":
		decode(wire.To, &in.Peer)
		in.Peer++
	case "change":
		decode(wire.To, &in.Members)
	}
	return &input[Body]{in, wire.Disk}
}

func fromZero(byServer map[uint64]uint64) map[uint64]uint64 {
	shifted := make(map[uint64]uint64, len(byServer))
	for id, index := range byServer {
		shifted[id-1] = index
	}
	return shifted
}

// list keeps a nil slice from being written as null.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func encode(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		fail("%v", err)
	}
	return text
}

func decode(text []byte, value any) {
	if err := json.Unmarshal(text, value); err != nil {
		fail("%v in %s", err, text)
	}
}
