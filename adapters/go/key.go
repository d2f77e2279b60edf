package kit

import (
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxServer is the highest number that is taken for a server's. A library may use others for its own threads.
	maxServer = 10
	// maxDepth ends a walk through pointers that lead in a circle.
	maxDepth = 64
	// packed begins the bytes that Pack gives.
	packed = "packed:"
)

// writer turns any value into JSON, with its servers and terms marked. A field that is nil, empty or zero is
// not written, so those three count as one.
type writer struct {
	Fields
	plans map[reflect.Type][]field
	text  []byte
}

type field struct {
	index int
	label string
	// mark is '@' for a server, '#' for a term, or else 0.
	mark byte
}

func newWriter(fields Fields) *writer {
	return &writer{Fields: fields, plans: map[reflect.Type][]field{}}
}

func (w *writer) json(value any) json.RawMessage {
	w.text = w.text[:0]
	w.write(reflect.ValueOf(value), 0, 0)
	return slices.Clone(w.text)
}

// plan lists the fields of a struct that are written. Locks and protobuf's caches hold no state.
func (w *writer) plan(t reflect.Type) []field {
	plan, isKnown := w.plans[t]
	if isKnown {
		return plan
	}
	for index := range t.NumField() {
		f := t.Field(index)
		isIn := func(names []string) bool {
			return slices.Contains(names, f.Name) || slices.Contains(names, t.Name()+"."+f.Name)
		}
		from := f.Type.PkgPath()
		if isIn(w.Omit) || from == "sync" || strings.HasSuffix(from, "protobuf/internal/impl") || f.Name == "sizeCache" {
			continue
		}
		planned := field{index: index, label: strconv.Quote(f.Name) + ":"}
		if isIn(w.Servers) {
			planned.mark = '@'
		} else if isIn(w.Terms) {
			planned.mark = '#'
		}
		plan = append(plan, planned)
	}
	w.plans[t] = plan
	return plan
}

// write tells whether the value has anything in it.
func (w *writer) write(v reflect.Value, mark byte, depth int) bool {
	switch kind := v.Kind(); {
	case !v.IsValid():
		w.text = append(w.text, "null"...)
		return false
	case depth > maxDepth:
		fail("the state leads in a circle through %s: put a field of that circle in Fields.Omit", v.Type())
	case kind == reflect.Pointer || kind == reflect.Interface:
		return w.write(v.Elem(), mark, depth+1)
	case v.CanUint():
		w.number(v.Uint(), mark)
	case v.CanInt() && v.Int() >= 0:
		w.number(uint64(v.Int()), mark)
	case v.CanInt() || v.CanFloat():
		w.text = fmt.Append(w.text, v.Convert(reflect.TypeFor[float64]()))
	case kind == reflect.Bool:
		w.text = strconv.AppendBool(w.text, v.Bool())
	case kind == reflect.String:
		w.string(v.String())
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		w.string(string(v.Bytes()))
		return v.Len() > 0
	case kind == reflect.Func:
		w.string(runtime.FuncForPC(v.Pointer()).Name())
	case kind == reflect.Slice || kind == reflect.Array:
		w.text = append(w.text, '[')
		for place := range v.Len() {
			w.write(v.Index(place), mark, depth+1)
			w.text = append(w.text, ',')
		}
		w.close(']')
		return v.Len() > 0
	case kind == reflect.Map:
		w.entries(v, mark, depth)
		return v.Len() > 0
	case kind == reflect.Struct:
		return w.fields(v, depth)
	default:
		fail("a %s cannot be read: put the field that holds it in Fields.Omit", v.Type())
	}
	return !v.IsZero()
}

func (w *writer) fields(v reflect.Value, depth int) bool {
	w.text = append(w.text, '{')
	for _, f := range w.plan(v.Type()) {
		start := len(w.text)
		w.text = append(w.text, f.label...)
		if w.write(v.Field(f.index), f.mark, depth+1) {
			w.text = append(w.text, ',')
		} else {
			w.text = w.text[:start]
		}
	}
	return w.close('}')
}

// entries writes a map in order, so that raftcheck knows a reply that it has seen before.
func (w *writer) entries(v reflect.Value, mark byte, depth int) {
	start := len(w.text)
	entries := make([]string, 0, v.Len())
	for each := v.MapRange(); each.Next(); w.text = w.text[:start] {
		w.write(each.Key(), mark, depth+1)
		if w.text[start] != '"' {
			w.text = strconv.AppendQuote(w.text[:start], string(w.text[start:]))
		}
		w.text = append(w.text, ':')
		w.write(each.Value(), 0, depth+1)
		entries = append(entries, string(w.text[start:]))
	}
	slices.Sort(entries)
	w.text = append(append(append(w.text, '{'), strings.Join(entries, ",")...), '}')
}

// close ends a list or an object, and tells whether it has any item.
func (w *writer) close(bracket byte) bool {
	hasItem := w.text[len(w.text)-1] == ','
	if hasItem {
		w.text = w.text[:len(w.text)-1]
	}
	w.text = append(w.text, bracket)
	return hasItem
}

func (w *writer) number(number uint64, mark byte) {
	switch {
	case mark == '@' && 0 < number && number <= maxServer:
		w.text = append(w.text, '"', '@', byte('0'+number-1), '"')
	case mark == '#':
		w.text = append(strconv.AppendUint(append(w.text, '"', '#'), number, 10), '"')
	default:
		w.text = strconv.AppendUint(w.text, number, 10)
	}
}

// string writes each byte as the character of that number, so that any bytes can be read back.
func (w *writer) string(text string) {
	if log, isPacked := strings.CutPrefix(text, packed); isPacked {
		w.text = append(w.text, log...)
		return
	}
	w.text = append(w.text, '"')
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			w.text = fmt.Appendf(w.text, `\u%04x`, b)
		} else {
			w.text = append(w.text, b)
		}
	}
	w.text = append(w.text, '"')
}

// Tag gives bytes that name a server and a number, such as the context of a read, so that the search can
// rename the server.
func Tag(server uint64, number uint16) []byte {
	return fmt.Appendf(nil, "@%d %d", server-1, number)
}

// Untag gives the number in a Tag, and whether the bytes are one.
func Untag(tag []byte) (uint16, bool) {
	_, digits, _ := strings.Cut(string(tag), " ")
	number, err := strconv.ParseUint(digits, 10, 16)
	return uint16(number), err == nil
}

// Pack gives a log as bytes, such as the data of a snapshot, in which the search can renumber the terms.
func Pack(log []Entry) []byte {
	return append([]byte(packed), newWriter(Fields{Terms: []string{"Term"}}).json(log)...)
}

// Unpack gives the log that was packed. Empty bytes give an empty one.
func Unpack(data []byte) []Entry {
	if len(data) == 0 {
		return nil
	}
	return read[[]Entry](data[len(packed):])
}
