package source

import (
	"context"
	"errors"
	"io"
)

// Call is the gateway's side of a call under way.
type Call interface {
	Actor() string
	Reach(target string) error
	Collect(from io.Reader, format Format) (any, error)
}

type callKey struct{}

// WithCall returns the context under which a call is dispatched.
func WithCall(ctx context.Context, c Call) context.Context {
	return context.WithValue(ctx, callKey{}, c)
}

// Actor returns who is calling, for a source that keeps something apart for each.
func Actor(ctx context.Context) string {
	if c, ok := ctx.Value(callKey{}).(Call); ok {
		return c.Actor()
	}
	return ""
}

// Reach tells the gateway where the call's target really leads. A [Locator]'s
// read calls it before it uses or describes the target, and stops on an error.
func Reach(ctx context.Context, target string) error {
	if c, ok := ctx.Value(callKey{}).(Call); ok {
		return c.Reach(target)
	}
	return nil
}

// Format is what a stream of bytes is meant to be.
type Format int

// The formats.
const (
	Text Format = iota
	JSON
)

// Collect reads a result of any size in bounded memory, for Run to return as it is. What
// is too large for a reply, or is not UTF-8, becomes an artifact. It stops early with an
// error for the agent past the limit of an artifact, or if JSON is not JSON.
func Collect(ctx context.Context, from io.Reader, format Format) (any, error) {
	if c, ok := ctx.Value(callKey{}).(Call); ok {
		return c.Collect(from, format)
	}
	return nil, errors.New("a result was collected outside a call")
}
