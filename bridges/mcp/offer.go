package mcp

import (
	"cmp"
	"context"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"plexus/gateway/plain"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

const maxLabel = 80

var noInput = jsontext.Value(`{"type":"object","properties":{},"additionalProperties":false}`)

// offered is a pinned definition that can be called.
type offered struct {
	*server
	wire.Definition
	fingerprint string
	// mirrors are a tool's.
	mirrors func() ([]mirror, error)
	// pattern is a template's, and resources are the source's own, by [uriKey].
	pattern   func() (*regexp.Regexp, error)
	resources map[string]bool
}

// Offer implements [source.Lister].
func (s *server) Offer(pinned []wire.Definition) []source.Capability {
	capabilities, resources := make([]source.Capability, len(pinned)), map[string]bool{}
	for i, d := range pinned {
		if d.Primitive == wire.Resource {
			resources[uriKey(d.Name)] = true
		}
		capabilities[i] = (&offered{server: s, Definition: d, fingerprint: s.Fingerprint(d), resources: resources}).capability()
	}
	return capabilities
}

func (o *offered) capability() source.Capability {
	var about described
	_ = json.Unmarshal(o.Raw, &about) // a malformed one has a Problem, and is only named
	c := source.Capability{
		Name: capabilityName(o.Definition), Describe: about.Description, Definition: o.fingerprint,
		Label: plain.Line(cmp.Or(about.Title, about.Annotations.Title, about.Name, o.Name), maxLabel),
	}
	if o.Primitive == wire.Instructions {
		c.Label, c.Describe, c.Markdown = "How to use "+shortID(o.env), "What this MCP server says about its own use.", about.Instructions
		return c
	}
	c.Verbs, c.Timeout = []wire.Verb{cmp.Or(o.Verb, wire.Write)}, o.route.timeout()
	c.Run, c.Release = o.run, o.pool.release
	switch o.Primitive {
	case wire.Tool:
		c.Input = about.InputSchema
		if about.OutputSchema.Kind() == '{' {
			c.Output = about.OutputSchema
		}
		o.mirrors = sync.OnceValues(func() ([]mirror, error) { return mirrorsOf(c.Input) })
	case wire.Prompt:
		c.Input, c.Aside = about.argumentSchema(), o.aside
	case wire.Resource:
		c.Input, c.Aside, c.Describe = noInput, o.aside, cmp.Or(c.Describe, "Read "+o.Name)
	case wire.Template:
		c.Input = objectSchema([]string{"uri"}, [2]string{"uri", "A URI of the form " + o.Name})
		c.Aside, c.Describe = o.aside, cmp.Or(c.Describe, "Read "+o.Name)
		c.Target = source.Target{Field: "uri", Action: "read"}
		c.Check = func(input jsontext.Value) error {
			_, err := o.uri(input)
			return err
		}
		o.pattern = sync.OnceValues(func() (*regexp.Regexp, error) { return templatePattern(o.Name) })
	}
	return c
}

func (about described) argumentSchema() jsontext.Value {
	var required []string
	var properties [][2]string
	for _, argument := range about.Arguments {
		if properties = append(properties, [2]string{argument.Name, argument.Description}); argument.Required {
			required = append(required, argument.Name)
		}
	}
	return objectSchema(required, properties...)
}

// objectSchema is that of an object of strings, each given by its name and description. They
// keep their order, which is that of a launcher's arguments.
func objectSchema(required []string, properties ...[2]string) jsontext.Value {
	schema := []byte(`{"type":"object","properties":{`)
	for i, property := range properties {
		if i > 0 {
			schema = append(schema, ',')
		}
		if schema = append(appendQuoted(schema, property[0]), `:{"type":"string"`...); property[1] != "" {
			schema = appendQuoted(append(schema, `,"description":`...), property[1])
		}
		schema = append(schema, '}')
	}
	if schema = append(schema, '}'); len(required) > 0 {
		names, _ := json.Marshal(required) // they came from JSON
		schema = append(append(schema, `,"required":`...), names...)
	}
	return append(schema, `,"additionalProperties":false}`...)
}

// uri returns what a read of a resource or a template is about.
func (o *offered) uri(input jsontext.Value) (string, error) {
	if o.Primitive == wire.Resource {
		return o.Name, nil
	}
	uri := gjson.GetBytes(input, "uri").Str
	if pattern, err := o.pattern(); err != nil || !pattern.MatchString(uri) {
		return "", source.Invalid(`"uri" must be of the form %s, with its values percent-encoded.`, o.Name)
	}
	if climbs.MatchString(unescaped(uri)) {
		return "", source.Invalid(`"uri" may not have .. in its path.`)
	}
	// Otherwise a template would reach a resource that the owner has hidden, or not given.
	if o.resources[uriKey(uri)] {
		return "", source.Invalid("That URI is a resource with a capability of its own, and is read only through that.")
	}
	return uri, nil
}

var climbs = regexp.MustCompile(`^[^?#]*[/:]\.\.([/?#]|$)`)

// uriKey is the same for the spellings that a server may take for one URI.
func uriKey(uri string) string {
	uri, _, _ = strings.Cut(uri, "#")
	if strings.HasPrefix(uri, "file:") { // a query does not make it another file
		uri, _, _ = strings.Cut(uri, "?")
	}
	return strings.ToLower(path.Clean(strings.TrimSuffix(unescaped(uri), "?")))
}

func unescaped(uri string) string {
	if text, err := url.PathUnescape(uri); err == nil {
		return text
	}
	return uri
}

func (o *offered) aside(ctx context.Context, aside wire.Aside, input jsontext.Value) (any, error) {
	switch {
	case aside == wire.AsideComplete && o.Primitive != wire.Resource:
		return o.complete(ctx, input)
	case aside == wire.AsideWatch && o.Primitive != wire.Prompt:
		return o.watch(ctx, input)
	}
	return nil, source.Invalid("A %s has no %q.", o.Primitive, aside)
}
