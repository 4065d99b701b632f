package mcpapi

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/wire"
)

// shape returns a value as clients take it, or nil if it must be left out. They refuse a whole
// list, with every other server's items, for one member that breaks the protocol's schema.
type shape func(jsontext.Value) jsontext.Value

// mended returns a server's definition without what clients would refuse. One that is in order keeps its bytes.
var mended = sync.OnceValue(func() shape {
	aString, aBool := ofKind(`"`), ofKind("tf")
	return objectOf(map[string]shape{
		"name": aString, "title": aString, "description": aString, "mimeType": aString, "size": ofKind("0"), "_meta": ofKind("{"),
		"icons":     arrayOf(objectOf(map[string]shape{"src": aString, "mimeType": aString, "sizes": arrayOf(aString), "theme": among("light", "dark")}, "src")),
		"arguments": arrayOf(objectOf(map[string]shape{"title": aString, "description": aString, "required": aBool})),
		"execution": objectOf(map[string]shape{"taskSupport": among("required", "optional", "forbidden")}),
		"annotations": objectOf(map[string]shape{
			"title": aString, "readOnlyHint": aBool, "destructiveHint": aBool, "idempotentHint": aBool, "openWorldHint": aBool,
			"audience": arrayOf(among("user", "assistant")), "priority": only(isFraction), "lastModified": only(isTime),
		}),
		"inputSchema": spelledOut,
		"outputSchema": func(schema jsontext.Value) jsontext.Value {
			if schema.Kind() != '{' || !compiles(schema) {
				return nil
			}
			return spelledOut(schema)
		},
	})
})

func only(fits func(jsontext.Value) bool) shape {
	return func(value jsontext.Value) jsontext.Value {
		if !fits(value) {
			return nil
		}
		return value
	}
}

func ofKind(kinds string) shape {
	return only(func(value jsontext.Value) bool { return strings.IndexByte(kinds, byte(value.Kind())) >= 0 })
}

func among(words ...string) shape {
	return only(func(value jsontext.Value) bool { return slices.Contains(words, textOf(value)) })
}

func isFraction(value jsontext.Value) bool {
	n, err := strconv.ParseFloat(string(value), 64)
	return err == nil && n >= 0 && n <= 1
}

func isTime(value jsontext.Value) bool {
	return json.Unmarshal(value, new(time.Time)) == nil && value.Kind() == '"'
}

func arrayOf(item shape) shape {
	return func(value jsontext.Value) jsontext.Value {
		var items []jsontext.Value
		if value.Kind() != '[' || json.Unmarshal(value, &items) != nil {
			return nil
		}
		for i := range items {
			items[i] = item(items[i])
		}
		return encode(slices.DeleteFunc(items, func(item jsontext.Value) bool { return item == nil }))
	}
}

func objectOf(members map[string]shape, required ...string) shape {
	return func(value jsontext.Value) jsontext.Value {
		if value.Kind() != '{' {
			return nil
		}
		var changes []member
		for name, given := range wire.Members(value) {
			if mend := members[name]; mend != nil {
				if fit := mend(given); !bytes.Equal(fit, given) {
					changes = append(changes, member{name, fit})
				}
			}
		}
		if changes != nil {
			value = with(value, changes...)
		}
		if slices.ContainsFunc(required, func(name string) bool { return field(value, name) == nil }) {
			return nil
		}
		return value
	}
}

// spelledOut gives each of a schema's properties an object for its own schema, in place of true or false.
func spelledOut(schema jsontext.Value) jsontext.Value {
	properties := field(schema, "properties")
	var spelled []member
	for name, property := range wire.Members(properties) {
		switch property.Kind() {
		case 't':
			spelled = append(spelled, member{name, emptyObject})
		case 'f':
			spelled = append(spelled, member{name, jsontext.Value(`{"not":{}}`)})
		}
	}
	if spelled == nil {
		return schema
	}
	return with(schema, member{"properties", with(properties, spelled...)})
}

// compiles reports whether Ajv is sure to take a valid schema. The TypeScript SDK gives it
// the outputSchema of every tool that it lists.
func compiles(schema jsontext.Value) bool {
	var list []jsontext.Value
	if schema.Kind() == '[' && json.Unmarshal(schema, &list) == nil {
		return !slices.ContainsFunc(list, func(item jsontext.Value) bool { return !compiles(item) })
	}
	for keyword, value := range wire.Members(schema) {
		fits := true
		switch keyword {
		case "const", "default", "examples":
		case "id":
			fits = false
		case "nullable":
			fits = value.Kind() == 't' && field(schema, "type") != nil || value.Kind() == 'f' && field(schema, "type").Kind() == '"'
		case "enum":
			fits = json.Unmarshal(value, &list) == nil && len(list) > 0
		case "exclusiveMinimum", "exclusiveMaximum":
			fits = value.Kind() == '0'
		case "pattern":
			fits = strictPattern().MatchString(textOf(value))
		case "properties", "patternProperties", "dependencies", "dependentSchemas", "definitions", "$defs":
			for name, inner := range wire.Members(value) {
				fits = fits && compiles(inner) && (keyword != "patternProperties" || strictPattern().MatchString(name))
			}
		default:
			fits = compiles(value)
		}
		if !fits {
			return false
		}
	}
	return true
}

// strictPattern matches the patterns that use only what JavaScript knows under its flag u, which
// leaves out the likes of (?i), \_ and [\w-.].
var strictPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		escape = `\\(?:[tnrfv^$\\.*+?()[\]{}|/]|x[[:xdigit:]]{2}|u[[:xdigit:]]{4})`
		set    = `\\(?:[dDsSwW]|[pP]\{[CLMNPSZ][a-z]?\})`
		one    = `(?:[^\\\]-]|\\-|` + escape + `)`
		class  = `\[\^?-?(?:` + set + `|` + one + `(?:-` + one + `-?)?)*-?\]`
		atom   = `(?:[^\\^$*+?([\]{}|]|` + escape + `|` + set + `|` + class + `)`
		repeat = `(?:[*+?]|\{\d+(?:,\d*)?\})\??`
	)
	return regexp.MustCompile(`^(?:` + atom + `(?:` + repeat + `)?|\((?:\?(?::|<?[=!]|<\w+>))?|[|^$]|\\[bB])*$`)
})
