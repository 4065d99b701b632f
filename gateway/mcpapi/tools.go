package mcpapi

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"plexus/gateway/catalog"
	"plexus/gateway/wire"
)

// maxTwice bounds an output that is sent both as text and structured. Clients read 16 MiB at most.
const maxTwice = 2 << 20

type toolResult struct {
	Content    []content      `json:"content"`
	Structured jsontext.Value `json:"structuredContent,omitzero"`
	IsError    bool           `json:"isError,omitzero"`
	envelope
}

type content struct {
	Type     string         `json:"type"`
	Text     *string        `json:"text,omitzero"`
	Resource jsontext.Value `json:"resource,omitzero"`
}

func text(words string) content { return content{Type: "text", Text: &words} }

func embedded(resource jsontext.Value) content { return content{Type: "resource", Resource: resource} }

func (r *request) callTool(ctx context.Context) (jsontext.Value, *jsonrpc.Error) {
	switch r.Params.Name {
	case wire.ToolSearch:
		return r.search(), nil
	case wire.ToolDescribe:
		return r.describe(), nil
	case wire.ToolCall:
		return r.callByName(ctx)
	case wire.ToolWait:
		return r.wait(ctx)
	}
	entry := r.named(wire.Tool, r.Params.Name)
	if entry == nil {
		e := r.missing(r.Params.Name)
		if e.Code == wire.UnknownCapability {
			return nil, refusal(e)
		}
		return r.toolError(e), nil
	}
	if r.modern && r.header != nil {
		if failure := checkMirrors(r.header, entry.Capability.Input, r.Params.Arguments); failure != nil {
			return nil, failure
		}
	}
	return r.perform(ctx, toolCall(entry, r.Params.Arguments))
}

func toolCall(e *catalog.Entry, arguments jsontext.Value) *call {
	return &call{entry: e, request: wire.InvokeRequest{ID: e.ID, Input: arguments}, shape: (*request).asTool}
}

// asTool returns any entry's reply as a tool's result, since the fixed tools reach them all.
func (r *request) asTool(c *call, reply *wire.InvokeReply) (jsontext.Value, *jsonrpc.Error) {
	if e := reply.Error; e != nil && e.Detail.RPC != nil {
		return nil, refusal(e)
	}
	return r.resultOf(c.entry, reply), nil
}

func (r *request) resultOf(entry *catalog.Entry, reply *wire.InvokeReply) jsontext.Value {
	switch e := reply.Error; {
	case reply.Artifact != nil:
		// A client that was promised a structured result takes nothing else, unless it is called an error.
		broken := !strings.HasPrefix(r.Params.Name, wire.FixedToolPrefix) && promisesObject(entry)
		return encode(toolResult{Content: []content{text(explainArtifact(reply.Artifact))}, IsError: e != nil || broken, envelope: r.envelope()})
	case reply.MCPResult != nil && kindOf(entry) == wire.Tool:
		return r.verbatim(reply.MCPResult)
	case e != nil && reply.Output != nil:
		return r.toolError(e, text(string(reply.Output))) // as much of a workflow as ran
	case e != nil:
		return r.toolError(e)
	case reply.MCPResult == nil:
		return r.output(reply.Output)
	}
	var read []jsontext.Value
	if kindOf(entry) == wire.Prompt || json.Unmarshal(field(reply.MCPResult, "contents"), &read) != nil {
		return r.output(reply.MCPResult)
	}
	parts := make([]content, len(read))
	for i, resource := range read {
		parts[i] = embedded(resource)
	}
	return r.says(parts...)
}

func (r *request) says(parts ...content) jsontext.Value {
	return encode(toolResult{Content: parts, envelope: r.envelope()})
}

// output returns JSON as a tool's result. Most revisions want an object for the structured part.
func (r *request) output(value jsontext.Value) jsontext.Value {
	result := toolResult{Structured: value, envelope: r.envelope()}
	words := string(value)
	if value.Kind() == '"' {
		words = textOf(value)
	}
	switch isObject, large := value.Kind() == '{', len(value) > maxTwice; {
	case isObject && large:
		words = "The result is too large to repeat as text. All of it is in structuredContent."
	case large:
		result.Structured = nil
	case !isObject:
		result.Structured = with(nil, member{"result", value})
	}
	result.Content = []content{text(words)}
	return encode(result)
}

// toolError puts a refusal where the model reads it.
func (r *request) toolError(e *wire.Error, more ...content) jsontext.Value {
	result := toolResult{Content: append([]content{text(words(e))}, more...), IsError: true, envelope: r.envelope()}
	result.Meta.Refusal = causeOf(e)
	return encode(result)
}
