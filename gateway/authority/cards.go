package authority

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"plexus/gateway/keyring"
	"plexus/gateway/wire"
)

// The clocks and the bound of the approval queue.
const (
	CardLifetime = 30 * time.Minute
	// denialMemory is how long the same request gets the same no, with no card.
	denialMemory = time.Minute
	muteLength   = time.Hour
	// settledMemory is how long an agent can still ask what became of a card.
	settledMemory = time.Hour
	MaxCards      = 32
)

const maxPurpose = 280

// Card is a request that waits for the owner, or did. It belongs to its agent,
// not to a session. Its content is kept apart, encrypted.
type Card struct {
	ID    string `json:"id"`
	Agent string `json:"agent"`
	// Key is equal for requests that ask the same.
	Key   string         `json:"key"`
	State wire.CardState `json:"state"`
	Items []Item         `json:"items"`
	Offer *wire.Offer    `json:"offer,omitzero"`
	// Extension is set where the card asks to install one. Its one item then names the source.
	Extension bool `json:"extension,omitzero"`
	// Bundle is set where the items are asked for as one, and is a digest of its name and context.
	Bundle string `json:"bundle,omitzero"`
	// HasContent is set where the card has a [Content].
	HasContent bool      `json:"hasContent,omitzero"`
	CreatedAt  wire.Time `json:"createdAt"`
	ExpiresAt  wire.Time `json:"expiresAt"`

	SettledAt         wire.Time `json:"settledAt,omitzero"`
	SettledGeneration uint64    `json:"settledGeneration,omitzero"`
	Reason            string    `json:"reason,omitzero"`
	// AllowedOnce lists the capabilities that were approved for one call.
	AllowedOnce []string `json:"allowedOnce,omitempty"`
	// BundleID is that of the bundle which approving made.
	BundleID string `json:"bundleId,omitzero"`
}

// Content is the part of a card that may be private.
type Content struct {
	Purpose string      `json:"purpose,omitzero"`
	Calls   []wire.Call `json:"calls,omitempty"`
	// Steps are the previews of a workflow's members.
	Steps     []wire.Call            `json:"steps,omitempty"`
	Bundle    *wire.BundleContext    `json:"bundle,omitzero"`
	Extension *wire.ExtensionRequest `json:"extension,omitzero"`
	Surface   *wire.Surface          `json:"surface,omitzero"`
}

// Item is one capability that a card asks for.
type Item struct {
	Capability string           `json:"capability"`
	Descriptor string           `json:"descriptor"`
	Constraint *wire.Constraint `json:"constraint,omitzero"`
	// Digest is that of the exact input, or "" where none was given.
	Digest string `json:"digest,omitzero"`
	// Named is the target that the input names, and Target where it leads.
	Named  string `json:"named,omitzero"`
	Target string `json:"target,omitzero"`
	// Basis is what the preview was computed from.
	Basis string `json:"basis,omitzero"`
	// Steps has the same for all that a workflow calls.
	Steps []Shown `json:"steps,omitempty"`
	// HasGist is set where the stored preview has words for the banner.
	HasGist bool `json:"hasGist,omitzero"`
	// Narration is what the agent is told. ForOwner adds what the source found
	// out, which the agent may have no right to know.
	Narration wire.Narration `json:"narration"`
	ForOwner  wire.Narration `json:"forOwner"`
}

// Fingerprint returns the Key that c has, or would have.
func (c *Card) Fingerprint() string {
	var key strings.Builder
	key.WriteString(c.Bundle)
	for _, item := range c.Items {
		fmt.Fprintln(&key, item.Capability, item.Descriptor, item.Digest, item.Constraint.Key())
	}
	return keyring.Fingerprint(key.String())
}

// Kind returns the kind of card that the owner is shown.
func (c *Card) Kind() string {
	if c.Extension {
		return wire.CardExtension
	}
	return wire.CardGrant
}

// Capabilities lists what c asks for.
func (c *Card) Capabilities() []string {
	ids := make([]string, len(c.Items))
	for i, item := range c.Items {
		ids[i] = item.Capability
	}
	return slices.Compact(ids)
}

// Narrations returns the gateway's account of each item, as the agent hears it.
func (c *Card) Narrations() []wire.Narration {
	narrations := make([]wire.Narration, len(c.Items))
	for i, item := range c.Items {
		narrations[i] = item.Narration
	}
	return narrations
}

// Pending returns the reply that tells an agent where c waits.
func (c *Card) Pending(base wire.BaseURL) *wire.Pending {
	return &wire.Pending{
		Status: wire.GrantPendingUser, PendingID: c.ID, Pending: c.Capabilities(), PendingNarration: c.Narrations(),
		StatusURL: base.GrantStatus(c.ID), ApprovalURL: base.Approval(c.ID),
	}
}

// Waiting returns the refusal that tells a call where it waits.
func (c *Card) Waiting(base wire.BaseURL) *wire.Error {
	waiting := wire.Errorf(wire.ApprovalRequired,
		"The owner must approve this. Wait on grantStatusUrl (add &wait=60), then repeat the same call.")
	waiting.PendingID, waiting.ApprovalURL, waiting.GrantStatusURL = c.ID, base.Approval(c.ID), base.GrantStatus(c.ID)
	return waiting
}

// Waits reports whether the owner can still answer c.
func (c *Card) Waits(now wire.Time) bool {
	return c.State == wire.StatePending && now.Before(c.ExpiresAt)
}
