package wire

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Card is a request as the owner sees it. The gateway writes all of it, except
// AgentPurpose and the inputs.
type Card struct {
	PendingID        string      `json:"pendingId"`
	Kind             string      `json:"kind"`
	State            CardState   `json:"state"`
	CreatedAt        Time        `json:"createdAt"`
	ExpiresAt        Time        `json:"expiresAt,omitzero"`
	AgentID          string      `json:"agentId"`
	Capabilities     []string    `json:"capabilities"`
	PendingNarration []Narration `json:"pendingNarration"`
	AgentPurpose     string      `json:"agentPurpose,omitzero"`
	// Exact is set where the card holds a call's input, rather than asking for any.
	Exact bool `json:"exact,omitzero"`
	// OneLine is set where its notification line says enough to answer it by.
	OneLine bool `json:"oneLine,omitzero"`
	// Terms spell out a change, or what an extension runs.
	Terms []string `json:"terms,omitempty"`
	// Surface is set for an extension, whose manifest is the Input.
	Surface *Surface `json:"surface,omitzero"`
	// Revisions are how an MCP server differs from what the owner has accepted.
	Revisions []Revision `json:"revisions,omitempty"`
	// Bundle holds the agent's name for its task, and its context.
	Bundle *BundleContext `json:"bundle,omitzero"`
	// Offer is the narrow way to allow calls like this one for a while.
	Offer *Offer `json:"offer,omitzero"`
	// Input and Preview are set where the card holds one call, and Calls where
	// it holds several.
	Input   jsontext.Value `json:"input,omitzero"`
	Preview *Preview       `json:"preview,omitzero"`
	Calls   []Call         `json:"calls,omitempty"`
	// Steps preview those of a workflow's members that have a target. They have no input of their own.
	Steps []Call `json:"steps,omitempty"`
}

// The kinds of card.
const (
	// CardGrant is an agent's request.
	CardGrant = "grant"
	// CardChange is a command or an edit that waits for the owner to confirm it.
	CardChange = "change"
	// CardExtension is an agent's request to install one.
	CardExtension = "extension"
	// CardServer is what an MCP server has changed. It waits until it is answered.
	CardServer = "server"
)

// AllCalls returns the calls on c, however many there are.
func (c *Card) AllCalls() []Call {
	if c.Input != nil {
		return append([]Call{{Input: c.Input, Preview: c.Preview}}, c.Steps...)
	}
	return slices.Concat(c.Calls, c.Steps)
}

// Call is one exact call that waits on a card.
type Call struct {
	ID      string         `json:"id"`
	Input   jsontext.Value `json:"input,omitzero"`
	Preview *Preview       `json:"preview,omitzero"`
}

// Preview is what a call would do, as its source sees it now.
type Preview struct {
	// Target is what the call really reaches, links followed.
	Target string `json:"target,omitzero"`
	// Gist is the change in a few words, where the target alone says too little.
	Gist string `json:"gist,omitzero"`
	// Diff is the change as a unified diff.
	Diff string `json:"diff,omitzero"`
	// Note stands where a diff cannot say everything.
	Note string `json:"note,omitzero"`
	// Problem is why the call would fail.
	Problem  string `json:"problem,omitzero"`
	Undoable bool   `json:"undoable"`
}

// Offer allows a source's like capabilities inside one folder or list, for a window.
type Offer struct {
	Capabilities []string `json:"capabilities"`
	// Folder is relative to the source; "." is all of it. If IsList, it is the
	// name of a list or a calendar.
	Folder      string      `json:"folder"`
	IsList      bool        `json:"isList,omitzero"`
	TrustWindow TrustWindow `json:"trustWindow"`
	// Confirm is set at the floor: the offer counts only if the answer repeats it.
	Confirm string `json:"confirm,omitzero"`
}

// Cards answers GET pending.
type Cards struct {
	Pending []Card `json:"pending"`
}

// Action is the owner's answer to a card.
type Action string

// The answers.
const (
	ActionApprove Action = "approve"
	ActionDeny    Action = "deny"
)

// UnmarshalText accepts only the known answers.
func (a *Action) UnmarshalText(text []byte) error { return oneOf(a, text, ActionApprove, ActionDeny) }

// Answer is the body of POST pending/:id.
type Answer struct {
	Action      Action      `json:"action"`
	TrustWindow TrustWindow `json:"trustWindow,omitzero"`
	Constraint  *Constraint `json:"constraint,omitzero"`
	// TakeOffer approves the card's [Offer].
	TakeOffer bool   `json:"takeOffer,omitzero"`
	Confirm   string `json:"confirm,omitzero"`
	Reason    string `json:"reason,omitzero"`
	// Keep makes an extension the owner's, so that it outlasts a restart. AcceptVerbs takes
	// the verbs that it declares on trust, although it starts programs.
	Keep        bool `json:"keep,omitzero"`
	AcceptVerbs bool `json:"acceptVerbs,omitzero"`
	// Verbs corrects those on a server's card, by the names of its tools.
	Verbs map[string]Verb `json:"verbs,omitempty"`
	// Mute refuses whatever else this agent asks for an hour.
	Mute bool `json:"mute,omitzero"`
}

// Answered says what an answer did.
type Answered struct {
	OK         bool            `json:"ok"`
	Action     Action          `json:"action"`
	Kind       string          `json:"kind"`
	Granted    []StandingGrant `json:"granted"`
	BundleID   string          `json:"bundleId,omitzero"`
	Registered []string        `json:"registered,omitempty"`
}
