package mcp

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/yosida95/uritemplate/v3"

	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

const (
	maxNameBytes = 2048
	// maxDefinitionDepth leaves room, within wire.MaxDepth, for the JSON that carries a definition.
	maxDefinitionDepth = 100
	// skillName is that of the skill which a server's instructions become.
	skillName = "how-to-use"
)

// primitives says how each kind is listed: the method, the member of its result, and the
// member that names a definition.
var primitives = map[wire.Primitive]struct{ method, list, name string }{
	wire.Tool:     {"tools/list", "tools", "name"},
	wire.Prompt:   {"prompts/list", "prompts", "name"},
	wire.Resource: {"resources/list", "resources", "uri"},
	wire.Template: {"resources/templates/list", "resourceTemplates", "uriTemplate"},
}

// described is what Plexus itself reads of a definition.
type described struct {
	Name         string         `json:"name"`
	Title        string         `json:"title"`
	Description  string         `json:"description"`
	Instructions string         `json:"instructions"`
	InputSchema  jsontext.Value `json:"inputSchema"`
	OutputSchema jsontext.Value `json:"outputSchema"`
	Annotations  struct {
		Title    string `json:"title"`
		ReadOnly bool   `json:"readOnlyHint"`
	} `json:"annotations"`
	Arguments []struct {
		Name        string `json:"name"`
		Description string `json:"description"`
		Required    bool   `json:"required"`
	} `json:"arguments"`
}

// define judges one entry of a server's list.
func define(primitive wire.Primitive, raw jsontext.Value) wire.Definition {
	key := primitives[primitive].name
	d := wire.Definition{Primitive: primitive, Name: gjson.GetBytes(raw, key).Str, Verb: wire.Read, Raw: raw}
	var about described
	err := wire.Decode(raw, &about)
	if !raw.IsValid() || wire.DeeperThan(raw, maxDefinitionDepth) {
		d.Raw = jsontext.Value("{}") // it could not be stored
		if err == nil {
			err = fmt.Errorf("it nests deeper than the limit of %d levels", maxDefinitionDepth)
		}
	}
	switch {
	case d.Name == "":
		d.Name, err = "(unnamed)", fmt.Errorf("it has no %q", key)
	case len(d.Name) > maxNameBytes:
		d.Name, err = plain.Line(d.Name, 100), fmt.Errorf("its %q is over the limit of %d bytes", key, maxNameBytes)
	case err == nil:
		err = about.check(d)
	}
	if err != nil {
		d.Problem = "Its definition is malformed: " + plain.Line(err.Error(), 300) + "."
	} else if gjson.GetBytes(raw, "execution.taskSupport").Str == "required" {
		d.Problem = "It runs only as an MCP task, which Plexus does not support."
	}
	if primitive == wire.Tool && !about.Annotations.ReadOnly {
		d.Verb = wire.Write
	}
	return d
}

func (about described) check(d wire.Definition) error {
	switch d.Primitive {
	case wire.Tool:
		if about.InputSchema.Kind() != '{' {
			return errors.New(`"inputSchema" must be an object`)
		}
		_, err := mirrorsOf(about.InputSchema)
		return err
	case wire.Template:
		if _, err := templatePattern(d.Name); err != nil {
			return fmt.Errorf(`"uriTemplate" is no URI template: %w`, err)
		}
	case wire.Prompt:
		seen := map[string]bool{"": true}
		for _, argument := range about.Arguments {
			if seen[argument.Name] {
				return errors.New("each of its arguments needs a name of its own")
			}
			seen[argument.Name] = true
		}
	}
	return nil
}

func templatePattern(text string) (pattern *regexp.Regexp, err error) {
	template, err := uritemplate.New(text)
	if err != nil {
		return nil, err
	}
	defer func() {
		// The library makes a repeat count of the number of variables, and regexp bounds those.
		if recover() != nil {
			err = errors.New("it has too many variables")
		}
	}()
	return template.Regexp(), nil
}

// Fingerprint implements [source.Lister].
func (s *server) Fingerprint(d wire.Definition) string {
	raw := d.Raw
	if d.Primitive == wire.Resource {
		raw = withoutVolatile(raw)
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%s%s%q%s", s.target, d.Primitive, d.Name, sorted(raw))
	return hex.EncodeToString(hash.Sum(nil))
}

// withoutVolatile leaves out of a resource what changes with its content.
func withoutVolatile(raw jsontext.Value) jsontext.Value {
	annotations := wire.Filter(jsontext.Value(gjson.GetBytes(raw, "annotations").Raw), func(key string) bool { return key != "lastModified" })
	rest := wire.Filter(raw, func(key string) bool { return key != "size" && key != "lastModified" && key != "annotations" })
	return slices.Concat([]byte("["), rest, []byte(","), annotations, []byte("]"))
}

// sorted spells JSON in one way. Unlike its canonical form, that keeps every digit.
func sorted(raw jsontext.Value) []byte {
	raw = raw.Clone()
	_ = raw.Format(jsontext.ReorderRawObjects(true)) // what is not JSON stays as it is
	return raw
}

var (
	ownName   = regexp.MustCompile(`^[A-Za-z0-9_:-]+(\.[A-Za-z0-9_:-]+)*$`)
	otherKind = regexp.MustCompile(`^(prompt|resource|template)\.|^` + skillName + `$`)
	hashed    = regexp.MustCompile(`-[0-9a-f]{8}$`)
	notInSlug = regexp.MustCompile(`[^A-Za-z0-9_]+`)
)

const (
	maxOwnName = 128
	maxSlug    = 40
)

// capabilityName depends on d alone. A server's own name is kept only where it cannot be
// one that is made for another definition.
func capabilityName(d wire.Definition) string {
	kind := string(d.Primitive) + "."
	keeps := len(d.Name) <= maxOwnName && ownName.MatchString(d.Name) && !hashed.MatchString(d.Name)
	switch d.Primitive {
	case wire.Instructions:
		return skillName
	case wire.Tool:
		kind, keeps = "", keeps && !otherKind.MatchString(d.Name)
	case wire.Resource, wire.Template:
		keeps = false
	}
	if keeps {
		return kind + d.Name
	}
	words := d.Name
	if _, path, ok := strings.Cut(words, "://"); ok {
		words = path
	}
	// The end of a URI says the most.
	slug := notInSlug.ReplaceAllString(words, "-")
	if slug = strings.Trim(slug[max(0, len(slug)-maxSlug):], "-"); slug == "" {
		slug = string(d.Primitive)
	}
	sum := sha256.Sum256([]byte(d.Name))
	return kind + slug + "-" + hex.EncodeToString(sum[:4])
}
