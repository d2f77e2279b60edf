package kit

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"unsafe"
)

// Convert copies a value into another type, field by field, by their names in any letter case. It reads private
// fields too, and makes no difference between a pointer and a value, or between bytes and a string. So one
// adapter can serve releases of a library whose types differ in such ways.
func Convert[T any](value any) T {
	var result T
	assign(reflect.ValueOf(&result).Elem(), reflect.ValueOf(value))
	return result
}

// Call gives a function the value, converted to the type that it takes.
func Call[T, R any](function func(T) R, value any) R {
	return function(Convert[T](value))
}

// Private gives a pointer to the field at the end of a path of names, whether or not it is exported.
func Private[T any](pointer any, path ...string) *T {
	v := reflect.ValueOf(pointer)
	for _, name := range path {
		if v = reflect.Indirect(v).FieldByName(name); !v.IsValid() {
			fail("%T has no field %s", pointer, strings.Join(path, "."))
		}
	}
	if v.Type() != reflect.TypeFor[T]() {
		fail("the field %s is a %s", strings.Join(path, "."), v.Type())
	}
	return (*T)(unsafe.Pointer(v.UnsafeAddr()))
}

// read gives the value that a writer has written as this text.
func read[T any](text []byte) T {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		fail("%v", err)
	}
	var result T
	assignTree(reflect.ValueOf(&result).Elem(), tree)
	return result
}

func assignTree(to reflect.Value, tree any) {
	if tree == nil {
		return
	}
	to = filled(to)
	switch tree := tree.(type) {
	case map[string]any:
		if to.Kind() == reflect.Map {
			to.Set(reflect.MakeMap(to.Type()))
		}
		for name, item := range tree {
			if to.Kind() == reflect.Struct {
				f := to.FieldByName(name)
				assignTree(reflect.NewAt(f.Type(), unsafe.Pointer(f.UnsafeAddr())).Elem(), item)
				continue
			}
			key := reflect.New(to.Type().Key()).Elem()
			value := reflect.New(to.Type().Elem()).Elem()
			assignTree(key, name)
			assignTree(value, item)
			to.SetMapIndex(key, value)
		}
	case []any:
		if isText(to.Type()) {
			log, _ := json.Marshal(tree)
			assign(to, reflect.ValueOf(packed+string(log)))
			return
		}
		if to.Kind() == reflect.Slice {
			to.Set(reflect.MakeSlice(to.Type(), len(tree), len(tree)))
		}
		for place, item := range tree {
			assignTree(to.Index(place), item)
		}
	case json.Number:
		assignTree(to, string(tree))
	case string:
		assign(to, reflect.ValueOf(unmarked(tree, to.Type())))
	default:
		assign(to, reflect.ValueOf(tree))
	}
}

// unmarked gives the bytes or the number that a writer has written as this text.
func unmarked(text string, t reflect.Type) any {
	if isText(t) {
		var raw []byte
		for _, character := range text {
			raw = append(raw, byte(character))
		}
		return raw
	}
	number, err := strconv.ParseUint(strings.TrimLeft(text, "@#"), 10, 64)
	if err != nil {
		fraction, err := strconv.ParseFloat(text, 64)
		if err != nil {
			fail("a message holds %q where it should have a %s", text, t)
		}
		return fraction
	}
	if text[0] == '@' {
		number++
	}
	return number
}

func isText(t reflect.Type) bool {
	return t.Kind() == reflect.String || t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// filled gives the value behind any pointers, which it makes.
func filled(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	return v
}

// shared has, for two structs, the places of each pair of fields with one name.
var shared = map[[2]reflect.Type][][2]int{}

func assign(to, from reflect.Value) {
	for from.Kind() == reflect.Pointer || from.Kind() == reflect.Interface {
		from = from.Elem()
	}
	if !from.IsValid() || from.Kind() != reflect.Struct && from.IsZero() {
		return
	}
	switch to = filled(to); {
	case from.Kind() == reflect.Struct:
		for _, pair := range sharedFields(to.Type(), from.Type()) {
			assign(to.Field(pair[0]), from.Field(pair[1]))
		}
	case from.Kind() == reflect.String:
		to.Set(reflect.ValueOf(from.String()).Convert(to.Type()))
	case isText(from.Type()):
		to.Set(reflect.ValueOf(bytes.Clone(from.Bytes())).Convert(to.Type()))
	case from.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for place := range from.Len() {
			assign(to.Index(place), from.Index(place))
		}
	case from.Kind() == reflect.Bool:
		to.SetBool(true)
	case from.CanUint():
		to.Set(reflect.ValueOf(from.Uint()).Convert(to.Type()))
	case from.CanInt():
		to.Set(reflect.ValueOf(from.Int()).Convert(to.Type()))
	case from.CanFloat():
		to.Set(reflect.ValueOf(from.Float()).Convert(to.Type()))
	default:
		fail("a %s cannot be converted", from.Type())
	}
}

func sharedFields(to, from reflect.Type) [][2]int {
	pairs, isKnown := shared[[2]reflect.Type{to, from}]
	if isKnown {
		return pairs
	}
	for place := range to.NumField() {
		wanted := to.Field(place)
		f, exists := from.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, wanted.Name) })
		if exists && wanted.IsExported() && len(f.Index) == 1 {
			pairs = append(pairs, [2]int{place, f.Index[0]})
		}
	}
	shared[[2]reflect.Type{to, from}] = pairs
	return pairs
}
