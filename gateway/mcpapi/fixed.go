package mcpapi

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/policy"
	"plexus/gateway/wire"
)

const nameProperty = `"name":{"type":"string","description":"A tool's name, an id from ` + wire.ToolSearch + `, or a resource's URI."}`

// fixedTools reach what a client's stale or capped list lacks.
var fixedTools = sync.OnceValue(func() (list []listed) {
	for _, t := range []tool{{
		Name: wire.ToolSearch, Title: "Search Plexus", Annotations: hints{ReadOnly: true},
		Description: "Find the tools, skills, prompts and resources that you may use, best match first. " +
			"Use it when your list of tools has nothing for the job: that list may be partial or out of date.",
		InputSchema: jsontext.Value(`{"type":"object","properties":{` +
			`"query":{"type":"string","description":"A few words for what you want to do. Leave it out to list everything."},` +
			`"limit":{"type":"integer","minimum":1,"maximum":100,"description":"How many to return; 10 if left out."},` +
			`"offset":{"type":"integer","minimum":0,"description":"How many to skip."}},"additionalProperties":false}`),
	}, {
		Name: wire.ToolDescribe, Title: "Describe a capability", Annotations: hints{ReadOnly: true},
		Description: "Get the full description and input schema of something that " + wire.ToolSearch + " found, " +
			"and whether calling it asks the owner. For a skill, get its text.",
		InputSchema: jsontext.Value(`{"type":"object","properties":{` + nameProperty + `},"required":["name"],"additionalProperties":false}`),
	}, {
		Name: wire.ToolCall, Title: "Call a capability", Annotations: hints{Destructive: true},
		Description: "Call any tool that " + wire.ToolSearch + " finds, whether or not it is in your list. It also gets a prompt or reads a resource. " +
			"The owner's rules and approvals apply as they do to a direct call.",
		InputSchema: jsontext.Value(`{"type":"object","properties":{` + nameProperty + `,` +
			`"arguments":{"type":"object","additionalProperties":true,"description":"The input, as ` + wire.ToolDescribe + ` gives its schema."},` +
			`"purpose":{"type":"string","description":"One sentence on why, which the owner sees if they are asked."}},` +
			`"required":["name"],"additionalProperties":false}`),
	}, {
		Name: wire.ToolWait, Title: "Wait for the owner", Annotations: hints{Destructive: true},
		Description: "Wait for the owner's answer to a call that returned a pending id. Once they allow it, the call runs as it was first made, " +
			"once, and this returns its result. If it is still pending, wait again.",
		InputSchema: jsontext.Value(`{"type":"object","properties":{"pendingId":{"type":"string"}},"required":["pendingId"],"additionalProperties":false}`),
	}} {
		list = append(list, listed{json: encode(t)})
	}
	return list
})

// fixedInput decodes a fixed tool's arguments.
func fixedInput[In any](r *request) (in In, _ *wire.Error) {
	if len(r.Params.Arguments) == 0 {
		return in, nil
	}
	if err := wire.DecodeStrict(r.Params.Arguments, &in); err != nil {
		return in, unfit(r, err.Error())
	}
	return in, nil
}

func unfit(r *request, why string) *wire.Error {
	return wire.Errorf(wire.SchemaValidation, "The input does not fit %s: %s.", r.Params.Name, why).Because(wire.ReasonInvalidArguments)
}

// find returns what the agent means by a name, an id or a URI, or nil. For a URI it also returns the input that reads it.
func (r *request) find(name string) (*catalog.Entry, jsontext.Value) {
	if e := r.named(wire.Tool, name); e != nil {
		return e, nil
	}
	if e, err := r.Authority.State().Resolve(r.caller, name, r.Now()); err == nil {
		return e, nil
	}
	if e := r.named(wire.Prompt, name); e != nil {
		return e, nil
	}
	subset := r.subset(r.caller)
	if e := subset.resources().byURI[name]; e != nil {
		return e, nil
	}
	return subset.resource(name)
}

func (r *request) describe() jsontext.Value {
	in, e := fixedInput[struct {
		Name string `json:"name"`
	}](r)
	if e = cmp.Or(r.admit(), e); e != nil {
		return r.toolError(e)
	}
	entry, _ := r.find(in.Name)
	switch {
	case entry == nil:
		return r.toolError(authority.ErrUnknownCapability)
	case entry.IsSkill():
		return r.says(text(entry.Capability.Markdown))
	}
	state, now, view := r.Authority.State(), r.Now(), entry.View()
	var skills []string
	for _, skill := range view.Skills {
		if _, err := state.Resolve(r.caller, skill.ID, now); err == nil {
			skills = append(skills, skill.ID)
		}
	}
	more := []member{
		{"id", quote(entry.ID)}, {"kind", quote(kindName(entry))}, {"verbs", encode(view.Grants)},
		{"needsApproval", encode(state.Decide(r.caller, entry, nil, now).Verdict != policy.Allow)},
		{"health", encode(view.Health)}, {"skills", encode(skills)},
	}
	if len(view.IO.Input) > 0 {
		more = append(more, member{"inputSchema", view.IO.Input}) // whole, where a list may simplify it
	}
	return r.output(with(define(entry, state.Catalog.MCPName(entry.ID)).json, more...))
}

func kindName(e *catalog.Entry) string {
	if e.IsSkill() {
		return string(wire.KindSkill)
	}
	return string(kindOf(e))
}

func (r *request) callByName(ctx context.Context) (jsontext.Value, *jsonrpc.Error) {
	in, e := fixedInput[struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
		Purpose   string         `json:"purpose"`
	}](r)
	entry, input := r.find(in.Name)
	if e == nil && entry != nil && !entry.IsSkill() {
		if input == nil {
			input = in.Arguments
		}
		c := toolCall(entry, input)
		c.request.Purpose = in.Purpose
		return r.perform(ctx, c)
	}
	if e == nil && entry == nil && !strings.HasPrefix(in.Name, artifactURI) {
		return r.toolError(r.missing(in.Name)), nil
	}
	switch e = cmp.Or(r.admit(), e); {
	case e != nil:
		return r.toolError(e), nil
	case entry != nil:
		return r.says(text(entry.Capability.Markdown)), nil
	}
	part, note, e := r.readArtifact(in.Name)
	switch {
	case e != nil:
		return r.toolError(e), nil
	case part.Text == nil:
		return r.says(embedded(encode(part)), text(note)), nil
	}
	return r.says(text(*part.Text), text(note)), nil
}

func (r *request) wait(ctx context.Context) (jsontext.Value, *jsonrpc.Error) {
	in, e := fixedInput[struct {
		PendingID string `json:"pendingId"`
	}](r)
	state := r.Authority.State()
	if card := state.Card(in.PendingID); e == nil && card != nil && card.Agent == r.agent.id && len(card.Items) > 0 {
		if entry := state.Catalog.Entry(card.Items[0].Capability); entry != nil {
			return r.perform(ctx, &call{entry: entry, pending: card.ID, shape: (*request).asTool})
		}
	}
	return r.toolError(cmp.Or(r.admit(), e, wire.Errorf(wire.UnknownCapability,
		"You have no request with this pending id, or it ended long ago. Make the call again if you still need it.").Because(wire.ReasonNotFound))), nil
}
