package mcpapi

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/wire"
)

// named returns the tool or prompt of that name if the agent may know of it, or else nil.
func (r *request) named(kind wire.Primitive, name string) *catalog.Entry {
	state := r.Authority.State()
	e := state.Catalog.ByMCPName(kind, name)
	if e != nil {
		e, _ = state.Resolve(r.caller, e.ID, r.Now())
	}
	return e
}

// missing records and refuses a name that the agent cannot use. Outside its subset, the
// refusal is the same whether or not anything has that name.
func (r *request) missing(name string) *wire.Error {
	if e := r.admit(); e != nil {
		return e
	}
	state := r.Authority.State()
	if e := cmp.Or(state.Catalog.ByMCPName(wire.Tool, name), state.Catalog.ByMCPName(wire.Prompt, name)); e != nil {
		name = e.ID
	}
	_, err := state.Resolve(r.caller, name, r.Now())
	return r.Pipeline.Decline(r.caller, name, cmp.Or(err, error(authority.ErrUnknownCapability)))
}

func (r *request) getPrompt(ctx context.Context) (jsontext.Value, *jsonrpc.Error) {
	entry := r.named(wire.Prompt, r.Params.Name)
	if entry == nil {
		return nil, refusal(r.missing(r.Params.Name))
	}
	return r.perform(ctx, &call{entry: entry, request: wire.InvokeRequest{ID: entry.ID, Input: r.Params.Arguments}, shape: (*request).asPrompt})
}

func (r *request) asPrompt(_ *call, reply *wire.InvokeReply) (jsontext.Value, *jsonrpc.Error) {
	switch {
	case reply.Error != nil:
		return nil, refusal(reply.Error)
	case reply.Artifact == nil:
		return r.verbatim(reply.MCPResult), nil
	}
	type turn struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
	}
	return encode(struct {
		Messages []turn `json:"messages"`
		envelope
	}{[]turn{{"user", text(explainArtifact(reply.Artifact))}}, r.envelope()}), nil
}

func (r *request) complete(ctx context.Context) (jsontext.Value, *jsonrpc.Error) {
	var entry *catalog.Entry
	switch ref := r.Params.Ref; {
	case textOf(field(r.Params.Argument, "name")) == "":
		return nil, invalidParams(`Name the argument to complete in "argument.name".`)
	case ref.Type == "ref/prompt":
		entry = r.named(wire.Prompt, ref.Name)
	case ref.Type == "ref/resource":
		entry = r.subset(r.caller).resources().byURI[ref.URI]
	default:
		return nil, invalidParams(`"ref.type" must be "ref/prompt" or "ref/resource".`)
	}
	if entry == nil || entry.IsSkill() {
		return nil, refusal(r.missing(r.Params.Ref.Name))
	}
	aside := wire.InvokeRequest{ID: entry.ID, Input: encode(r.Params.completion), Aside: wire.AsideComplete}
	return r.perform(ctx, &call{entry: entry, request: aside, shape: (*request).asCompletion})
}

func (r *request) asCompletion(_ *call, reply *wire.InvokeReply) (jsontext.Value, *jsonrpc.Error) {
	switch {
	case reply.Error == nil && reply.MCPResult != nil:
		return r.verbatim(reply.MCPResult), nil
	case reply.Error != nil && reply.Error.Code != wire.GrantRequired:
		return nil, refusal(reply.Error)
	}
	// Someone is typing, which is no time for a card or an error.
	return with(encode(r.envelope()), member{"completion", jsontext.Value(`{"values":[]}`)}), nil
}
