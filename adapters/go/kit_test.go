package kit

import (
	"reflect"
	"sync"
	"testing"
)

type note struct {
	From, Term uint64
	Offset     int
	Data       []byte
	Snapshot   []byte
	Votes      map[uint64]bool
	Inner      *note
	secret     string
}

var marks = Fields{Servers: []string{"From", "note.Votes"}, Terms: []string{"Term"}, Omit: []string{"clock"}}

func TestAKeyHasEveryFieldThatIsNotOmitted(t *testing.T) {
	state := struct {
		lock   sync.Mutex
		clock  int
		hidden note
		empty  []int
	}{clock: 7, hidden: note{From: 1, Term: 3, Votes: map[uint64]bool{3: false, 2: true}, secret: "s"}, empty: []int{}}
	want := `{"hidden":{"From":"@0","Term":"#3","Votes":{"@1":true,"@2":false},"secret":"s"}}`
	if key := string(newWriter(marks).json(&state)); key != want {
		t.Errorf("the key is %s", key)
	}
}

func TestAMessageIsReadBackAsItWasWritten(t *testing.T) {
	log := []Entry{{Term: 2, Data: `{"a":"#1"}`}, {Term: 5, Config: &Members{Voters: Set{1, 3}}}}
	sent := note{
		From: 2, Term: 30_000, Offset: -4, Data: []byte{0, '"', '\\', 0xff}, Snapshot: Pack(log),
		Votes: map[uint64]bool{1: false}, Inner: &note{From: 3, secret: "é"},
	}
	received := read[note](newWriter(marks).json(sent))
	if !reflect.DeepEqual(Unpack(received.Snapshot), log) {
		t.Errorf("the snapshot has %+v", Unpack(received.Snapshot))
	}
	if received.Snapshot = sent.Snapshot; !reflect.DeepEqual(received, sent) {
		t.Errorf("it is read as %+v", received)
	}
}

func TestConvertGoesByNamesAndThroughPointers(t *testing.T) {
	type other struct {
		Term    *uint32
		Data    string
		Secret  string
		Missing int
	}
	converted := Convert[*other](note{Term: 3, Data: []byte("d"), secret: "s"})
	if *converted.Term != 3 || converted.Data != "d" || converted.Secret != "s" {
		t.Errorf("it is %+v", converted)
	}
}
