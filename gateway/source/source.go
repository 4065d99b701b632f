// Package source is the API for the author of a source. A source describes its
// capabilities and does their work; it holds no auth, audit or HTTP code.
//
// A capability is a typed function and its description:
//
//	source.Read("events.list", "List events between two times. Use when ...", c.listEvents)
package source

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/platform"
	"plexus/gateway/wire"
)

// Connector is a kind of source that the owner can add.
type Connector struct {
	Kind, Label, Blurb string
	// Provenance is [wire.FirstParty] for a source whose id is its kind.
	Provenance wire.Provenance
	Transport  string
	Fields     []wire.Field
	// Needs says why the connector cannot run on a platform. It is nil for one that
	// runs on all.
	Needs func(platform.Platform) error
	// Configure checks the route that the owner gave, and returns the form to
	// store. Grants are pinned to that form.
	Configure func(route jsontext.Value, env Env) (jsontext.Value, error)
	// Open makes the source for a stored route. It runs at start-up, so it must
	// not block, and must not fail just because the target is away.
	Open func(route jsontext.Value, env Env) (Source, error)
}

// Env is what a source may know of its surroundings.
type Env struct {
	// ID prefixes the ids of the source's capabilities.
	ID string
	// Private lists folders that no agent may ever reach.
	Private  []string
	Platform platform.Platform
}

// Source is an open source. It may also be a [Prober], a [Permitter], a [Locator],
// an [Undoer] or an [io.Closer].
type Source interface {
	Capabilities() []Capability
}

// Prober is a source that can tell whether its target is there.
type Prober interface {
	// Probe returns nil, or an error that names the fix.
	Probe(ctx context.Context) error
}

// Permitter is a source that needs the system's permission. It is asked when the
// owner adds or enables the source, and so never in the middle of an agent's call.
type Permitter interface {
	// Permit returns nil once it is given, or an error that names the fix.
	Permit(ctx context.Context) error
}

// Locator is a source whose targets are names that may lead elsewhere.
type Locator interface {
	// Locate returns where a path really leads. It need not exist.
	Locate(ctx context.Context, path string) (string, error)
}

// Undoer is a source that can take back a [Change].
type Undoer interface {
	// Undo is given the change's Undo bytes. It must refuse if the target has
	// changed since.
	Undo(ctx context.Context, state []byte) error
	// Recover tidies up after a change that a crash cut off, and reports whether its
	// target is still as it was before.
	Recover(ctx context.Context, state []byte) (untouched bool, err error)
}

// Guard judges a call again once its source knows what the target really is.
type Guard interface {
	Reach(target string) error
}

type guardKey struct{}

// WithGuard returns the context under which a call is dispatched.
func WithGuard(ctx context.Context, g Guard) context.Context {
	return context.WithValue(ctx, guardKey{}, g)
}

// Reach tells the gateway where the call's target really leads. A [Locator]'s
// read calls it before it uses or describes the target, and stops on an error.
func Reach(ctx context.Context, target string) error {
	if g, ok := ctx.Value(guardKey{}).(Guard); ok {
		return g.Reach(target)
	}
	return nil
}
