package wire

import "github.com/go-json-experiment/json/jsontext"

// Verb is a kind of access.
type Verb string

// The verbs, from least to most powerful.
const (
	Read    Verb = "read"
	Write   Verb = "write"
	Execute Verb = "execute"
)

// Verbs lists them in that order.
var Verbs = []Verb{Read, Write, Execute}

// UnmarshalText accepts only the known verbs.
func (v *Verb) UnmarshalText(text []byte) error { return oneOf(v, text, Verbs...) }

// Provenance is where a capability comes from.
type Provenance string

// The provenances, from most to least trusted.
const (
	FirstParty Provenance = "first-party"
	Managed    Provenance = "managed"
	Extension  Provenance = "extension"
)

// Sensitivity is the one scale of risk.
type Sensitivity string

// The sensitivities, from low to high.
const (
	Low      Sensitivity = "low"
	Elevated Sensitivity = "elevated"
	High     Sensitivity = "high"
)

// EntryKind tells what can be called from what is only read.
type EntryKind string

// The kinds of entry.
const (
	KindCapability EntryKind = "capability"
	KindSkill      EntryKind = "skill"
	KindWorkflow   EntryKind = "workflow"
)

// UnmarshalText accepts only the known kinds.
func (k *EntryKind) UnmarshalText(text []byte) error {
	return oneOf(k, text, KindCapability, KindSkill, KindWorkflow)
}

// Entry describes one capability or skill to an agent. It never shows a route.
type Entry struct {
	ID                     string      `json:"id"`
	Source                 string      `json:"source"`
	Kind                   EntryKind   `json:"kind"`
	Label                  string      `json:"label"`
	Describe               string      `json:"describe"`
	IO                     IO          `json:"io,omitzero"`
	Grants                 []Verb      `json:"grants"`
	Transport              string      `json:"transport"`
	Skills                 []SkillRef  `json:"skills,omitempty"`
	Members                []Member    `json:"members,omitempty"`
	Body                   SkillBody   `json:"body,omitzero"`
	MCP                    *MCPOrigin  `json:"mcp,omitzero"`
	Provenance             Provenance  `json:"provenance"`
	Sensitivity            Sensitivity `json:"sensitivity"`
	RecommendedTrustWindow TrustWindow `json:"recommendedTrustWindow,omitzero"`
	LongRunning            bool        `json:"longRunning,omitzero"`
	// Standing is set while a live grant lets this agent call without asking.
	Standing bool   `json:"standing,omitzero"`
	Health   Health `json:"health"`
}

// IO holds an entry's JSON Schemas, with their keys in the author's order.
type IO struct {
	Input  jsontext.Value `json:"input,omitzero"`
	Output jsontext.Value `json:"output,omitzero"`
}

// SkillRef points from a capability to a skill that explains it.
type SkillRef struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

// SkillBody is a skill's text.
type SkillBody struct {
	Format   string `json:"format"`
	Markdown string `json:"markdown"`
}

// HealthStatus says whether a source can serve calls.
type HealthStatus string

// The health statuses.
const (
	HealthOK          HealthStatus = "ok"
	HealthDegraded    HealthStatus = "degraded"
	HealthUnavailable HealthStatus = "unavailable"
	HealthUnknown     HealthStatus = "unknown"
)

// Health is a source's last known state, with the fix if it is not well.
type Health struct {
	Status HealthStatus `json:"status"`
	Detail string       `json:"detail,omitzero"`
}

// Manifest is what one agent may see.
type Manifest struct {
	Gateway   GatewayInfo `json:"gateway"`
	SessionID string      `json:"sessionId"`
	ExpiresAt Time        `json:"expiresAt"`
	Revision  uint64      `json:"revision"`
	Entries   []Entry     `json:"entries"`
}

// ManifestReply answers GET /manifest.
type ManifestReply struct {
	Manifest Manifest `json:"manifest"`
}
