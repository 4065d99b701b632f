package mcp

import (
	"cmp"
	"context"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"plexus/gateway/source"
	"plexus/gateway/wire"
)

const (
	// firstModern is the revision that did away with sessions, and lastLegacy the one before.
	firstModern = "2026-07-28"
	lastLegacy  = "2025-11-25"
)

// How Plexus names itself to a server. The version is that of its use of the protocol.
const (
	clientName    = "plexus"
	clientVersion = "1"
)

// allElicitation is offered wherever no one agent is behind a request, so that what a server
// lists does not depend on who is calling.
const allElicitation = `{"form":{},"url":{}}`

func (c *conn) isModern() bool { return c.version >= firstModern }

func (c *conn) handshake() (*sdk.ClientSession, error) {
	route, scrub, err := c.server.route.reveal(c.server.env)
	if err != nil {
		return nil, err
	}
	c.scrub = scrub
	ctx, cancel := context.WithTimeout(c.life, route.startLimit())
	defer cancel()

	var session *sdk.ClientSession
	for era, tried := c.server.era.Load(), map[int32]bool{}; session == nil; {
		tried[era] = true
		switch session, era, err = c.greet(ctx, route, era); {
		case err == nil:
			c.server.era.Store(era)
		case tried[era] || ctx.Err() != nil:
			c.server.era.Store(eraUnknown) // it may have been replaced by another version
			return nil, err
		default:
			c.note("starting again, to greet it another way")
		}
	}
	result := session.InitializeResult()
	c.version, c.instructions = result.ProtocolVersion, scrub.text(result.Instructions)
	c.can = *cmp.Or(result.Capabilities, &sdk.ServerCapabilities{})
	c.note("connected, with MCP %s", c.version)
	if l, ok := c.link.(*remote); ok && !c.isModern() && !c.scans {
		l.stand()
	}
	return session, nil
}

// greet shakes hands on a new link. It also returns the era that the server's behaviour suggests.
func (c *conn) greet(ctx context.Context, route Route, era int32) (_ *sdk.ClientSession, better int32, err error) {
	greeting, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	c.lastWords = ""
	g := &greeter{era: era, fail: fail, conn: c}
	var l link
	if route.Command != "" {
		l, err = c.start(ctx, route, g)
	} else {
		l, err = c.dial(route, g)
	}
	if err != nil {
		return nil, era, c.late(ctx, err)
	}
	c.tried.Store(true)
	var options sdk.ClientSessionOptions
	if era == eraLegacy {
		options.ProtocolVersion = lastLegacy
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: clientName, Version: clientVersion}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{
		Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.FormElicitationCapabilities{}, URL: &sdk.URLElicitationCapabilities{}},
	}}).Connect(greeting, l, &options)
	if err == nil && g.succeed() {
		return session, g.suggests(true), nil
	}
	if refused, ok := errors.AsType[*jsonrpc.Error](err); ok && refused.Code == sdk.CodeUnsupportedProtocolVersion {
		g.update(func() { g.modern = g.gaveUp || era == eraLegacy })
	}
	cause := context.Cause(greeting)
	switch {
	case err == nil:
		go session.Close()
	case cause != nil:
	case g.refused() != nil:
		cause = g.refused()
	default:
		cause, c.lastWords = errNoHandshake, c.scrub.text(err.Error())
		c.note("the handshake failed: %s", c.lastWords)
	}
	cause = c.closeLink(cmp.Or(cause, errBroken))
	return nil, g.suggests(false), c.late(ctx, cause)
}

var errNoHandshake = source.Unavailable("The server refused MCP's handshake, or speaks no revision that Plexus knows.")

func (c *conn) late(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return wire.Errorf(wire.SourceUnavailable, "The server did not answer MCP's handshake within %v.", c.server.route.startLimit())
	}
	return err
}
