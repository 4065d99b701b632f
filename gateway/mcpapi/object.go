package mcpapi

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/wire"
)

// member is one of a JSON object's.
type member struct {
	name  string
	value jsontext.Value
}

var (
	jsonTrue    = jsontext.Value("true")
	jsonFalse   = jsontext.Value("false")
	emptyObject = jsontext.Value("{}")
)

// with returns an object with some members set, or removed where their value is nil. All
// else keeps its place and its spelling. Anything but an object counts as an empty one.
func with(object jsontext.Value, changes ...member) jsontext.Value {
	out := append(make([]byte, 0, len(object)+96), '{')
	add := func(name string, value jsontext.Value) {
		if value == nil {
			return
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, name) // it came from JSON
		out = append(append(out, ':'), value...)
	}
	changes = slices.Clone(changes)
	for name, value := range wire.Members(object) {
		if i := slices.IndexFunc(changes, func(m member) bool { return m.name == name }); i >= 0 {
			value, changes[i].value = changes[i].value, nil
		}
		add(name, value)
	}
	for _, m := range changes {
		add(m.name, m.value)
	}
	return append(out, '}')
}

// field returns the value at a path of names, or nil.
func field(value jsontext.Value, path ...string) jsontext.Value {
	if len(path) == 0 {
		return value.Clone()
	}
	for name, inner := range wire.Members(value) {
		if name == path[0] {
			return field(inner, path[1:]...)
		}
	}
	return nil
}

// textOf returns what a JSON string says, and "" for any other value.
func textOf(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, value) // it came from JSON
	return string(text)
}

func quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // what is not UTF-8 is replaced
	return quoted
}
