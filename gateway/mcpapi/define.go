package mcpapi

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/catalog"
	"plexus/gateway/wire"
)

// listed is one item of a list.
type listed struct {
	json jsontext.Value
	// older is set where the revisions with sessions need another form.
	older jsontext.Value
}

func (l listed) in(modern bool) jsontext.Value {
	if modern || l.older == nil {
		return l.json
	}
	return l.older
}

// kindOf says what an entry is over MCP. Every skill counts as instructions.
func kindOf(e *catalog.Entry) wire.Primitive {
	switch {
	case e.IsSkill():
		return wire.Instructions
	case e.Origin != nil:
		return e.Origin.Primitive
	}
	return wire.Tool
}

func listOf(e *catalog.Entry) string {
	switch kindOf(e) {
	case wire.Tool:
		return methodListTools
	case wire.Prompt:
		return methodListPrompts
	case wire.Template:
		return methodListTemplates
	}
	return methodListResources
}

// define returns an entry as its list shows it. name is that of a tool or a prompt.
func define(e *catalog.Entry, name string) listed {
	switch kind := kindOf(e); {
	case kind == wire.Instructions:
		return listed{json: encode(struct {
			URI         string `json:"uri"`
			Name        string `json:"name"`
			Title       string `json:"title"`
			Description string `json:"description,omitzero"`
			MIMEType    string `json:"mimeType"`
		}{uriOf(e), e.ID, e.View().Label, e.Capability.Describe, skillType})}
	case e.Origin == nil:
		return listed{json: ownTool(e, name)}
	case kind == wire.Tool:
		return serversTool(e, name)
	case kind == wire.Prompt:
		return listed{json: with(mended()(e.Origin.Raw), member{"name", quote(name)})}
	}
	resource := mended()(e.Origin.Raw)
	if field(resource, "name") == nil {
		resource = with(resource, member{"name", quote(uriOf(e))})
	}
	return listed{json: resource}
}

type tool struct {
	Name         string         `json:"name"`
	Title        string         `json:"title,omitzero"`
	Description  string         `json:"description"`
	InputSchema  jsontext.Value `json:"inputSchema"`
	OutputSchema jsontext.Value `json:"outputSchema,omitzero"`
	Annotations  hints          `json:"annotations"`
}

type hints struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
}

func ownTool(e *catalog.Entry, name string) jsontext.Value {
	view, reads := e.View(), e.Target.OnlyReads()
	t := tool{Name: name, Title: view.Label, Description: view.Describe, InputSchema: plainInput(view.IO.Input), Annotations: hints{reads, !reads}}
	if promisesObject(e) {
		t.OutputSchema = objectSchema(view.IO.Output)
	}
	return encode(t)
}

// promisesObject reports whether e is listed with a schema for an output that is an object.
func promisesObject(e *catalog.Entry) bool {
	if e.Origin != nil {
		return isObjectSchema(field(mended()(e.Origin.Raw), "outputSchema"))
	}
	// A typed capability's pointer is inferred to admit null, and is nil only beside an error.
	byPointer := e.Capability.Typed && string(field(e.Capability.Output, "type")) == `["null","object"]`
	return (byPointer || isObjectSchema(e.Capability.Output)) && compiles(e.Capability.Output)
}

func isObjectSchema(schema jsontext.Value) bool { return textOf(field(schema, "type")) == "object" }

// objectSchema gives a schema the shape that clients check for: the type "object", and
// properties that each have an object for a schema.
func objectSchema(schema jsontext.Value) jsontext.Value {
	return spelledOut(with(schema, member{"type", quote("object")}, member{"properties", with(field(schema, "properties"))}))
}

// plainInput also leaves out the choices at a schema's top, for which some models' APIs refuse
// every tool of a request. Their fields stay, and the pipeline holds a call to the whole schema.
func plainInput(schema jsontext.Value) jsontext.Value {
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		var choices []jsontext.Value
		if json.Unmarshal(field(schema, keyword), &choices) != nil {
			continue
		}
		properties := field(schema, "properties")
		for _, choice := range choices {
			for name, property := range wire.Members(field(choice, "properties")) {
				properties = with(properties, member{name, either(field(properties, name), property)})
			}
		}
		schema = with(schema, member{keyword, nil}, member{"properties", properties})
	}
	return objectSchema(schema)
}

func either(known, other jsontext.Value) jsontext.Value {
	if known == nil || bytes.Equal(known, other) {
		return other
	}
	return slices.Concat([]byte(`{"anyOf":[`), known, []byte(","), other, []byte("]}"))
}

// serversTool is the server's own JSON, mended, but for its name and the hints that the owner's verb
// decides. An older client would refuse the whole list over an output that is not an object.
func serversTool(e *catalog.Entry, name string) listed {
	var raw struct {
		Output      jsontext.Value `json:"outputSchema"`
		Annotations jsontext.Value `json:"annotations"`
	}
	own := mended()(e.Origin.Raw)
	_ = json.Unmarshal(own, &raw) // it is an object, and any value fits a field
	verbs := []member{{"readOnlyHint", jsonFalse}, {"destructiveHint", jsonTrue}}
	switch {
	case e.Target.OnlyReads():
		verbs[0].value, verbs[1].value = jsonTrue, jsonFalse
	case !slices.Contains(e.Target.Verbs, wire.Execute) && field(raw.Annotations, "readOnlyHint").Kind() != 't':
		verbs = verbs[:1] // the owner agrees that it writes, and the server knows how
	}
	item := listed{json: with(own, member{"name", quote(name)}, member{"annotations", with(raw.Annotations, verbs...)})}
	if raw.Output != nil && !isObjectSchema(raw.Output) {
		item.older = with(item.json, member{"outputSchema", nil})
	}
	return item
}
