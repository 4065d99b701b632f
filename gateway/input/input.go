// Package input holds a call's input in the one form that validation, rules,
// cards and the source all read.
package input

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/wire"
)

// Value is a parsed input object. It is never changed.
type Value struct {
	sent, canonical jsontext.Value
	tree            map[string]any
}

// Parse reads a JSON object. Nothing, or null, is the empty object.
func Parse(raw jsontext.Value) (*Value, error) {
	if len(raw) == 0 || raw.Kind() == 'n' {
		raw = jsontext.Value("{}")
	}
	if raw.Kind() != '{' {
		return nil, errors.New("the input must be a JSON object")
	}
	root, err := Tree(raw)
	if err != nil {
		return nil, err
	}
	canonical, err := jsontext.AppendFormat(make([]byte, 0, len(raw)), raw, jsontext.ReorderRawObjects(true))
	tree, _ := root.(map[string]any)
	return &Value{raw, canonical, tree}, wire.Explain(err)
}

// Canonical returns the input with sorted keys, no spaces, one spelling for
// each string and the digits of each number as they were sent.
func (v *Value) Canonical() jsontext.Value { return v.canonical }

// InOrder is [Value.Canonical] with the keys as they were sent.
func (v *Value) InOrder() jsontext.Value {
	text, _ := jsontext.AppendFormat(make([]byte, 0, len(v.canonical)), v.sent) // it was parsed
	return text
}

// Only returns the input with those of its fields that are among names, which are sorted.
func (v *Value) Only(names []string) *Value {
	named := func(name string) bool {
		_, found := slices.BinarySearch(names, name)
		return found
	}
	tree := maps.Clone(v.tree)
	maps.DeleteFunc(tree, func(name string, _ any) bool { return !named(name) })
	return &Value{wire.Filter(v.sent, named), wire.Filter(v.canonical, named), tree}
}

// Tree returns the input for a schema validator, which must not change it.
func (v *Value) Tree() map[string]any { return v.tree }

// Field returns the string, number or boolean at a dotted path.
func (v *Value) Field(path string) (wire.Scalar, bool) {
	var node any = v.tree
	for name := range strings.SplitSeq(path, ".") {
		object, ok := node.(map[string]any)
		if !ok {
			return wire.Scalar{}, false
		}
		node = object[name]
	}
	switch leaf := node.(type) {
	case string:
		return wire.Text(leaf), true
	case stdjson.Number:
		return wire.Scalar{Text: string(leaf)}, true
	case bool:
		return wire.Scalar{Text: strconv.FormatBool(leaf)}, true
	default:
		return wire.Scalar{}, false
	}
}

// Outline describes the input without its content: the first few key names,
// each with the size of its value in bytes or elements.
func (v *Value) Outline() string {
	const maxKeys, maxName = 8, 32
	var parts []string
	for i, name := range slices.Sorted(maps.Keys(v.tree)) {
		if i == maxKeys {
			parts = append(parts, fmt.Sprintf("+%d", len(v.tree)-i))
			break
		}
		size := 1
		switch value := v.tree[name].(type) {
		case string:
			size = len(value)
		case []any:
			size = len(value)
		case map[string]any:
			size = len(value)
		}
		parts = append(parts, fmt.Sprintf("%.*s:%d", maxName, name, size))
	}
	return strings.Join(parts, " ")
}
