package wire

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Where agents speak MCP to the gateway. A GET that asks to upgrade to MCPUpgrade turns
// its connection into MCP's stdio transport: one message a line.
const (
	PathMCP    = "/mcp"
	MCPUpgrade = "mcp-stdio"
)

// MCPKind is the kind of source, and the transport, of an MCP server.
const MCPKind = "mcp"

// MCPSource returns the id of the source that a server has when it is added as name.
func MCPSource(name string) string { return MCPKind + ":" + name }

// Primitive is the kind of thing that an MCP server lists.
type Primitive string

// The primitives. Instructions are what a server says of itself, and become a skill.
const (
	Tool         Primitive = "tool"
	Prompt       Primitive = "prompt"
	Resource     Primitive = "resource"
	Template     Primitive = "template"
	Instructions Primitive = "instructions"
)

// UnmarshalText accepts only the known primitives.
func (p *Primitive) UnmarshalText(text []byte) error {
	return oneOf(p, text, Tool, Prompt, Resource, Template, Instructions)
}

// Definition is one thing that a server lists.
type Definition struct {
	Primitive Primitive `json:"primitive"`
	// Name is what the server knows it by: a name, a URI or a URI template.
	Name string `json:"originName"`
	// Verb is the one that the server's hints propose, until the owner corrects it.
	Verb Verb `json:"verb,omitzero"`
	// Raw is the server's own JSON.
	Raw jsontext.Value `json:"raw"`
	// Problem is why it is withheld from agents.
	Problem string `json:"problem,omitzero"`
}

// Listing is what a server lists.
type Listing struct {
	ProtocolVersion string `json:"protocolVersion,omitzero"`
	// Only is set where nothing was asked about the other primitives.
	Only        Primitive    `json:"only,omitzero"`
	Definitions []Definition `json:"definitions"`
}

// Withheld is a definition that agents cannot have.
type Withheld struct {
	Primitive Primitive `json:"primitive,omitzero"`
	Name      string    `json:"originName"`
	Problem   string    `json:"problem"`
}

func (w Withheld) String() string {
	return fmt.Sprintf("The %s %q is withheld: %s.", w.Primitive, w.Name, strings.TrimSuffix(w.Problem, "."))
}

// Revision is one difference on a server's card.
type Revision struct {
	ID        string    `json:"id"`
	Primitive Primitive `json:"primitive"`
	Name      string    `json:"originName"`
	// Change is "new", "changed" or "gone".
	Change string `json:"change"`
	// Verb is the one that it will have, and OldVerb the one that it had, if that is another.
	Verb    Verb `json:"verb,omitzero"`
	OldVerb Verb `json:"oldVerb,omitzero"`
	// Off is set where the owner has switched it off, which accepting does not undo.
	Off bool `json:"off,omitzero"`
	// Diff is that of its JSON, which is the server's own word.
	Diff string `json:"diff,omitzero"`
}

func (r Revision) String() string {
	text := fmt.Sprintf("%s: %s %s", r.ID, r.Change, r.Primitive)
	if r.Verb != "" {
		text += ", counts as " + string(r.Verb)
	}
	if r.OldVerb != "" {
		text += " (was " + string(r.OldVerb) + ")"
	}
	if r.Off {
		text += ", and stays switched off"
	}
	return text
}

// MCPOrigin is what an ingested entry is on its server.
type MCPOrigin struct {
	ServerID        string         `json:"serverId"`
	ProtocolVersion string         `json:"protocolVersion"`
	Primitive       Primitive      `json:"primitive"`
	Name            string         `json:"originName"`
	Raw             jsontext.Value `json:"raw"`
}

// Aside is a request about a capability that is not a call of it. It goes through the
// pipeline, but only under a standing grant: it raises no card, and spends no approval.
type Aside string

// The asides.
const (
	// AsideComplete has the input {"argument":...,"context":...} of completion/complete.
	AsideComplete Aside = "complete"
	// AsideWatch has the input that a read of the resource would have.
	AsideWatch Aside = "watch"
)

// ToolList says which tools an agent is shown over MCP.
type ToolList string

// The tool lists.
const (
	// AllTools is one for each capability, and the fixed ones.
	AllTools ToolList = "all"
	// FixedTools is only those that search, describe, call and wait.
	FixedTools ToolList = "fixed"
)

// UnmarshalText accepts only the known lists.
func (l *ToolList) UnmarshalText(text []byte) error { return oneOf(l, text, AllTools, FixedTools) }

// The fixed tools. No capability can have one of these names.
const (
	FixedToolPrefix = "plexus_"

	ToolSearch   = FixedToolPrefix + "search"
	ToolDescribe = FixedToolPrefix + "describe"
	ToolCall     = FixedToolPrefix + "call"
	ToolWait     = FixedToolPrefix + "wait"
)

// LogLine is a line of a source's log.
type LogLine struct {
	At   Time   `json:"at"`
	Text string `json:"text"`
}

// SourceLog answers GET sources/:id/log, oldest line first.
type SourceLog struct {
	Lines []LogLine `json:"lines"`
}
