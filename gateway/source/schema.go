package source

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"plexus/gateway/wire"
)

var schemas sync.Map // reflect.Type to jsontext.Value

// schemaFor infers T's JSON Schema. A field is required unless it is omitzero or
// omitempty. Its jsonschema tag is its description, and its min tag is its least
// value or, for a string, its least length.
//
// A type that has no schema is a mistake in the source's code, and panics.
func schemaFor[T any]() jsontext.Value {
	t := reflect.TypeFor[T]()
	if cached, ok := schemas.Load(t); ok {
		text, _ := cached.(jsontext.Value)
		return text
	}
	text, err := infer(t)
	if err != nil {
		panic(fmt.Sprintf("source: no schema for %v: %v", t, err))
	}
	schemas.Store(t, text)
	return text
}

func infer(t reflect.Type) (jsontext.Value, error) {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[wire.Time](): {Type: "string", Format: "date-time"},
	}})
	if err != nil {
		return nil, err
	}
	if t.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(t) {
			if err := setMinimum(schema, field); err != nil {
				return nil, err
			}
		}
	}
	return schema.MarshalJSON()
}

func setMinimum(schema *jsonschema.Schema, field reflect.StructField) error {
	tag, ok := field.Tag.Lookup("min")
	if !ok {
		return nil
	}
	least, err := strconv.Atoi(tag)
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	if field.Type.Kind() == reflect.String {
		schema.Properties[name].MinLength = &least
	} else {
		schema.Properties[name].Minimum = new(float64(least))
	}
	return err
}
