package mcpapi

import (
	"context"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/yosida95/uritemplate/v3"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/wire"
)

// Plexus's own resources. No server can offer one under this scheme.
const (
	ownScheme   = "plexus:"
	skillURI    = ownScheme + "//skills/"
	artifactURI = ownScheme + "//artifacts/"

	skillType = "text/markdown"
)

// codeNoResource is the code of an unknown resource in the revisions with sessions.
const codeNoResource = -32002

// resources finds the entry behind a URI. Of two that offer the same, the first by id has it.
type resources struct {
	// byURI has templates too, under their own text.
	byURI     map[string]*catalog.Entry
	templates []template
}

type template struct {
	entry   *catalog.Entry
	pattern *regexp.Regexp
}

func uriOf(e *catalog.Entry) string {
	if e.IsSkill() {
		return skillURI + e.ID
	}
	return e.Origin.Name
}

func isOwnURI(uri string) bool {
	return len(uri) >= len(ownScheme) && strings.EqualFold(uri[:len(ownScheme)], ownScheme)
}

func (s *subset) findResources() resources {
	found := resources{byURI: map[string]*catalog.Entry{}}
	for _, e := range s.entries {
		kind := kindOf(e)
		if kind == wire.Tool || kind == wire.Prompt || found.byURI[uriOf(e)] != nil || isOwnURI(uriOf(e)) != e.IsSkill() {
			continue
		}
		found.byURI[uriOf(e)] = e
		if kind == wire.Template {
			if parsed, err := uritemplate.New(uriOf(e)); err == nil {
				found.templates = append(found.templates, template{e, parsed.Regexp()})
			}
		}
	}
	return found
}

// resource returns the entry that serves a URI, or nil, and the input that reads it.
func (s *subset) resource(uri string) (*catalog.Entry, jsontext.Value) {
	all := s.resources()
	if e := all.byURI[uri]; e != nil && kindOf(e) != wire.Template {
		return e, emptyObject
	}
	for _, t := range all.templates {
		if !isOwnURI(uri) && t.pattern.MatchString(uri) {
			return t.entry, with(nil, member{"uri", quote(uri)})
		}
	}
	return nil, nil
}

func noResource(uri string, modern bool) *jsonrpc.Error {
	failure := invalidParams("You have no resource with this URI. %s finds yours; only the owner can add to them.", wire.ToolSearch)
	if failure.Data = []byte(with(nil, member{"uri", quote(uri)})); !modern {
		failure.Code = codeNoResource
	}
	return failure
}

// contents is what a read gives.
type contents struct {
	URI      string  `json:"uri"`
	MIMEType string  `json:"mimeType"`
	Text     *string `json:"text,omitzero"`
	Blob     []byte  `json:"blob,omitzero"`
}

func (r *request) readResult(read ...contents) jsontext.Value {
	return encode(struct {
		Contents []contents `json:"contents"`
		envelope
	}{read, r.uncached()})
}

func (r *request) readResource(ctx context.Context) (jsontext.Value, *jsonrpc.Error) {
	uri := r.Params.URI
	entry, input := r.subset(r.caller).resource(uri)
	if entry != nil && !entry.IsSkill() {
		return r.perform(ctx, &call{entry: entry, request: wire.InvokeRequest{ID: entry.ID, Input: input}, shape: (*request).asRead})
	}
	switch e := r.admit(); {
	case e != nil:
		return nil, refusal(e)
	case entry != nil:
		return r.readResult(contents{URI: uri, MIMEType: skillType, Text: &entry.Capability.Markdown}), nil
	case !strings.HasPrefix(uri, artifactURI):
		_ = r.Pipeline.Decline(r.caller, "", authority.ErrUnknownCapability) // for the record, in which a URI would be content
		return nil, noResource(uri, r.modern)
	}
	part, note, e := r.readArtifact(uri)
	if e != nil {
		return nil, refusal(e)
	}
	return r.readResult(part, contents{URI: uri + "#next", MIMEType: "text/plain", Text: &note}), nil
}

func (r *request) asRead(_ *call, reply *wire.InvokeReply) (jsontext.Value, *jsonrpc.Error) {
	switch {
	case reply.Error != nil:
		return nil, refusal(reply.Error)
	case reply.Artifact != nil:
		return r.readResult(contents{URI: r.Params.URI, MIMEType: "text/plain", Text: new(explainArtifact(reply.Artifact))}), nil
	}
	return r.verbatim(reply.MCPResult), nil
}
