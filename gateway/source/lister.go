package source

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/wire"
)

// Lister is a source whose target says what it offers, and may change its mind. The gateway
// pins what the owner accepts, and mounts that in place of [Source.Capabilities], so that
// nothing need be started to know it.
type Lister interface {
	// List asks the target now, on a connection that no agent has used. Its error is for the
	// owner, and has the reason [wire.ReasonSignIn] where they must sign in first.
	List(ctx context.Context) (wire.Listing, error)
	// Offer returns one capability for each definition, in their order, with the definition's
	// verb and with [Capability.Definition] set. A name depends on its own definition alone. A call
	// is refused unless the target, as the caller reaches it, still defines it so.
	Offer(pinned []wire.Definition) []Capability
	// Fingerprint returns what is equal for two definitions unless the owner should see the
	// difference. It covers the target too, and not the verb.
	Fingerprint(wire.Definition) string
	// ToolPrefix starts the names that agents see over MCP. It may be empty.
	ToolPrefix() string
}

// Logger is a source that keeps a log. Only the owner reads it, as it may hold content.
type Logger interface {
	Log() []wire.LogLine
}

// Verbatim is what Run returns for an MCP server's own result, which is passed on as it is.
type Verbatim struct {
	Result jsontext.Value
	// IsError repeats the result's own word that the tool failed.
	IsError bool
}
