package wire

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Effect is a yes or a no.
type Effect string

// The effects.
const (
	Allow Effect = "allow"
	Deny  Effect = "deny"
)

// UnmarshalText accepts only "allow" and "deny".
func (e *Effect) UnmarshalText(text []byte) error { return oneOf(e, text, Allow, Deny) }

// GrantDecision is what is asked, or given, for one capability. On the wire it
// is an object, or the bare string "allow" or "deny".
type GrantDecision struct {
	Decision    Effect      `json:"decision"`
	Verbs       []Verb      `json:"verbs,omitzero"`
	TrustWindow TrustWindow `json:"trustWindow,omitzero"`
	Purpose     string      `json:"purpose,omitzero"`
	Constraint  *Constraint `json:"constraint,omitzero"`
	// Input binds an approval of one call to exactly this input.
	Input jsontext.Value `json:"input,omitzero"`
}

type decisionFields GrantDecision

// MarshalJSONTo writes the short form where it says everything.
func (d GrantDecision) MarshalJSONTo(enc *jsontext.Encoder) error {
	if d.Verbs == nil && d.TrustWindow.IsZero() && d.Purpose == "" && d.Constraint == nil && d.Input == nil {
		return enc.WriteToken(jsontext.String(string(d.Decision)))
	}
	return json.MarshalEncode(enc, decisionFields(d))
}

// UnmarshalJSONFrom reads either form.
func (d *GrantDecision) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var err error
	if dec.PeekKind() == '"' {
		err = json.UnmarshalDecode(dec, &d.Decision)
	} else {
		err = json.UnmarshalDecode(dec, (*decisionFields)(d))
	}
	if err == nil && d.Decision == "" {
		return badValue(`needs a "decision" of "allow" or "deny"`)
	}
	return err
}

// InSession is the body field that may stand in for the session header.
type InSession struct {
	SessionID string `json:"sessionId,omitzero"`
}

// Session returns the session that the body names.
func (s InSession) Session() string { return s.SessionID }

// GrantRequest is the body of PUT /grants.
type GrantRequest struct {
	InSession
	Grants map[string]GrantDecision `json:"grants"`
	Bundle *BundleAsk               `json:"bundle,omitzero"`
}

// Scope is one capability that a token covers.
type Scope struct {
	ID         string      `json:"id"`
	Verbs      []Verb      `json:"verbs"`
	Constraint *Constraint `json:"constraint,omitzero"`
	// SynthesizedFor names the workflow inside whose runs alone this scope holds.
	SynthesizedFor string `json:"synthesizedFor,omitzero"`
}

// Transitive lists what a token's workflow runs.
type Transitive struct {
	WorkflowID   string   `json:"workflowId"`
	MemberScopes []Member `json:"memberScopes"`
}

// Token is a short-lived view of an agent's grants.
type Token struct {
	Token          string       `json:"token"`
	Scopes         []Scope      `json:"scopes"`
	JTI            string       `json:"jti"`
	ExpiresAt      Time         `json:"expiresAt"`
	GrantExpiresAt Time         `json:"grantExpiresAt,omitzero"`
	TrustWindow    TrustWindow  `json:"trustWindow,omitzero"`
	Declined       []Declined   `json:"declined,omitempty"`
	Transitive     []Transitive `json:"transitive,omitempty"`
	BundleID       string       `json:"bundleId,omitzero"`
}

// Declined is a capability that was refused without asking the owner.
type Declined struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// Pending answers a grant request that waits for the owner.
type Pending struct {
	Status           Code        `json:"status"`
	PendingID        string      `json:"pendingId"`
	Pending          []string    `json:"pending"`
	StatusURL        string      `json:"statusUrl"`
	ApprovalURL      string      `json:"approvalUrl"`
	PendingNarration []Narration `json:"pendingNarration"`
	PartialToken     *Token      `json:"partialToken,omitzero"`
	Declined         []Declined  `json:"declined,omitempty"`
}

// MaxLine is how many characters a banner can show.
const MaxLine = 120

// Narration is the gateway's own account of one thing that is asked.
type Narration struct {
	ID          string      `json:"id"`
	Verbs       []Verb      `json:"verbs"`
	Provenance  Provenance  `json:"provenance"`
	Sensitivity Sensitivity `json:"sensitivity"`
	// DefaultTrustWindow is what an approval that names no window gives.
	DefaultTrustWindow TrustWindow `json:"defaultTrustWindow,omitzero"`
	Summary            string      `json:"summary"`
	NotificationLine   string      `json:"notificationLine"`
	// Members are all that a workflow runs.
	Members []Member `json:"members,omitempty"`
}

// CardState is how far a request has come.
type CardState string

// The states of a request.
const (
	StatePending  CardState = "pending"
	StateApproved CardState = "approved"
	StateDenied   CardState = "denied"
	StateExpired  CardState = "expired"
)

// GrantStatus answers GET /grants/status.
type GrantStatus struct {
	PendingID        string      `json:"pendingId"`
	State            CardState   `json:"state"`
	Capabilities     []string    `json:"capabilities"`
	Token            *Token      `json:"token,omitzero"`
	Reason           string      `json:"reason,omitzero"`
	PendingNarration []Narration `json:"pendingNarration,omitempty"`
	BundleID         string      `json:"bundleId,omitzero"`
	// Registered lists the entries of an approved extension.
	Registered []string `json:"registered,omitempty"`
}

// RefreshRequest trades the presented token for a new one.
type RefreshRequest struct {
	InSession
	JTI string `json:"jti"`
}

// RevokeRequest names one token, one bundle, or one agent's grants: those for one
// capability, for several, or for all.
type RevokeRequest struct {
	JTI             string   `json:"jti,omitzero"`
	BundleID        string   `json:"bundleId,omitzero"`
	AgentID         string   `json:"agentId,omitzero"`
	CapabilityID    string   `json:"capabilityId,omitzero"`
	CapabilityIDs   []string `json:"capabilityIds,omitempty"`
	AllCapabilities bool     `json:"allCapabilities,omitzero"`
	Reason          string   `json:"reason,omitzero"`
}

// Revoked says what a revocation ended.
type Revoked struct {
	OK           bool     `json:"ok"`
	RevokedJTIs  []string `json:"revokedJtis"`
	GrantRemoved bool     `json:"grantRemoved"`
	AuditID      string   `json:"auditId"`
}

// StandingGrant is one line of the ledger.
type StandingGrant struct {
	AgentID      string      `json:"agentId"`
	CapabilityID string      `json:"capabilityId"`
	Verbs        []Verb      `json:"verbs"`
	Provenance   Provenance  `json:"provenance,omitzero"`
	Sensitivity  Sensitivity `json:"sensitivity,omitzero"`
	GrantedAt    Time        `json:"grantedAt"`
	ExpiresAt    Time        `json:"expiresAt"`
	TrustWindow  TrustWindow `json:"trustWindow"`
	// Standing is false for an approval of one call that has not run yet.
	Standing         bool        `json:"standing"`
	Constraint       *Constraint `json:"constraint,omitzero"`
	BundleID         string      `json:"bundleId,omitzero"`
	TopLevelDisabled bool        `json:"topLevelDisabled,omitzero"`
}

// Ledger lists grants.
type Ledger struct {
	Grants []StandingGrant `json:"grants"`
}
