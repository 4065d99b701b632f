package main

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// field is one top-level property of an input schema.
type field struct {
	name, description string
	// types is empty where the schema does not say.
	types    []string
	required bool
}

// fieldsOf returns a schema's fields in the order that positional arguments take
// them: the required ones, then the rest as the schema lists them.
func fieldsOf(schema jsontext.Value) []field {
	var object struct {
		Properties properties `json:"properties"`
		Required   []string   `json:"required"`
	}
	if json.Unmarshal(schema, &object) != nil {
		return nil // no schema, or one such as true
	}
	var required, optional []field
	for _, f := range object.Properties {
		if f.required = slices.Contains(object.Required, f.name); f.required {
			required = append(required, f)
		} else {
			optional = append(optional, f)
		}
	}
	return append(required, optional...)
}

// properties keeps the order of a schema's properties.
type properties []field

func (p *properties) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for dec.PeekKind() == '"' {
		var f field
		var schema jsontext.Value
		if err := json.UnmarshalDecode(dec, &f.name); err != nil {
			return err
		}
		if err := json.UnmarshalDecode(dec, &schema); err != nil {
			return err
		}
		var s property
		if json.Unmarshal(schema, &s) == nil {
			f.description, f.types = s.Description, s.types()
		}
		*p = append(*p, f)
	}
	_, err := dec.ReadToken()
	return err
}

type property struct {
	Description string           `json:"description"`
	Type        jsontext.Value   `json:"type"`
	Enum        []jsontext.Value `json:"enum"`
	AnyOf       []property       `json:"anyOf"`
	OneOf       []property       `json:"oneOf"`
}

func (p property) types() []string {
	var one string
	var types []string
	switch {
	case json.Unmarshal(p.Type, &one) == nil:
		types = []string{one}
	case json.Unmarshal(p.Type, &types) == nil:
	default:
		for _, value := range p.Enum {
			types = append(types, typeOf(value))
		}
		for _, choice := range slices.Concat(p.AnyOf, p.OneOf) {
			types = append(types, choice.types()...)
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}

func typeOf(value jsontext.Value) string {
	return map[jsontext.Kind]string{
		'"': "string", '0': "number", 't': "boolean", 'f': "boolean", 'n': "null", '[': "array", '{': "object",
	}[value.Kind()]
}

// typeName is how help words f's type.
func (f field) typeName() string {
	if len(f.types) == 0 {
		return "any"
	}
	return strings.Join(f.types, " or ")
}

// parse types an argument. Where the field can be text, it stays text.
func (f field) parse(text string) (jsontext.Value, error) {
	value := jsontext.Value(strings.TrimSpace(text))
	valid := value.IsValid()
	switch kind := typeOf(value); {
	case slices.Contains(f.types, "string"), len(f.types) == 0 && !valid:
		quoted, err := jsontext.AppendQuote(nil, text)
		if err != nil {
			return nil, usagef("%s is not text in UTF-8.", f.name)
		}
		return quoted, nil
	case valid && (len(f.types) == 0 || slices.Contains(f.types, kind) || (kind == "number" && slices.Contains(f.types, "integer"))):
		return value, nil
	}
	return nil, usagef("%s must be of the type %s, written as JSON, and %.60q is not.", f.name, f.typeName(), text)
}
