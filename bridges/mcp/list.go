package mcp

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"plexus/gateway/plain"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// The bounds of what one server may list.
const (
	maxDefinitions  = 5000
	maxListingBytes = 8 << 20
	maxPages        = 2 * maxDefinitions
)

// The pace of the scans that a server sets off. Each starts it once more.
const (
	rescanEvery = 30 * time.Second
	rescanBurst = 5
)

// listing gathers definitions within the bounds.
type listing struct {
	definitions []wire.Definition
	bytes       int
}

// List implements [source.Lister].
func (s *server) List(ctx context.Context) (wire.Listing, error) {
	c := s.newConn("scan")
	c.scans = true
	defer context.AfterFunc(ctx, func() { c.end(errReleased) })()
	c.open()
	all, err := c.listAll(ctx)
	c.end(errReleased)
	<-c.gone // the next connection may need its port, or its lock
	if err == nil {
		s.failure.Store(nil)
		return wire.Listing{ProtocolVersion: c.version, Definitions: all}, nil
	}
	failure, ok := errors.AsType[*wire.Error](err)
	if !ok || ctx.Err() != nil {
		return wire.Listing{}, errors.Join(ctx.Err(), err)
	}
	s.failure.Store(s.unavailable(failure))
	forOwner := *failure
	if c.lastWords != "" {
		forOwner.Message += " It said: " + plain.Path(c.lastWords, 600)
	}
	return wire.Listing{}, &forOwner
}

func (c *conn) listAll(ctx context.Context) ([]wire.Definition, error) {
	if c.unopened != nil {
		return nil, c.unopened
	}
	// Some servers add tools just after the handshake.
	for tries := 1; ; tries++ {
		changes, all := c.changes.Load(), listing{}
		for _, primitive := range []wire.Primitive{wire.Tool, wire.Prompt, wire.Resource, wire.Template} {
			if err := c.listOrWithhold(ctx, primitive, &all); err != nil {
				return nil, err
			}
		}
		if c.changes.Load() != changes && tries < 3 {
			continue
		}
		if c.instructions != "" {
			raw := append(appendQuoted([]byte(`{"instructions":`), c.instructions), '}')
			if err := all.add(wire.Definition{Primitive: wire.Instructions, Name: skillName, Verb: wire.Read, Raw: raw}); err != nil {
				return nil, err
			}
		}
		return all.definitions, nil
	}
}

// listOrWithhold keeps a server's tools from being lost with another list that it cannot give.
func (c *conn) listOrWithhold(ctx context.Context, primitive wire.Primitive, into *listing) error {
	before := *into
	err := c.list(ctx, primitive, into)
	if _, lost := errors.AsType[*lostError](err); err == nil || lost || primitive == wire.Tool || ctx.Err() != nil {
		return err
	}
	*into = before
	into.definitions = append(into.definitions, wire.Definition{
		Primitive: primitive, Name: "(all)", Verb: wire.Read, Raw: jsontext.Value("{}"), Problem: err.Error(),
	})
	return nil
}

func (l *listing) add(d wire.Definition) error {
	l.definitions, l.bytes = append(l.definitions, d), l.bytes+len(d.Raw)
	if len(l.definitions) > maxDefinitions || l.bytes > maxListingBytes {
		return source.Fail(wire.ReasonTooLarge, "The server lists more than the limit of %d definitions or %d MiB.", maxDefinitions, maxListingBytes>>20)
	}
	return nil
}

func (c *conn) offers(primitive wire.Primitive) bool {
	switch primitive {
	case wire.Tool:
		return true // some servers have tools and do not say so
	case wire.Prompt:
		return c.can.Prompts != nil
	}
	return c.can.Resources != nil
}

// list pages one of the server's lists to its end.
func (c *conn) list(ctx context.Context, primitive wire.Primitive, into *listing) error {
	if !c.offers(primitive) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.server.route.startLimit())
	defer cancel()
	kind, cursors, names := primitives[primitive], map[[sha256.Size]byte]bool{}, map[string]int{}
	var members []byte
	for len(cursors) < maxPages {
		page, err := c.ask(ctx, &request{method: kind.method, members: members, lenient: true})
		if refused, ok := errors.AsType[*rpcError](err); ok && members == nil &&
			(refused.code() == jsonrpc.CodeMethodNotFound || primitive == wire.Tool && c.can.Tools == nil) {
			return nil
		} else if err != nil {
			return c.listFailure(kind.method, err)
		}
		var entries []jsontext.Value
		if list := gjson.GetBytes(page, kind.list); json.Unmarshal([]byte(list.Raw), &entries, jsontext.AllowDuplicateNames(true)) != nil {
			return source.Fail(wire.ReasonInvalidResult, "The server's answer to %s has no list of %q.", kind.method, kind.list)
		}
		for _, raw := range entries {
			if err := into.add(distinct(define(primitive, c.scrub.json(raw)), names)); err != nil {
				return err
			}
		}
		cursor := gjson.GetBytes(page, "nextCursor")
		if cursor.String() == "" {
			return nil
		}
		sum := sha256.Sum256([]byte(cursor.Raw))
		if cursors[sum] {
			break
		}
		cursors[sum], members = true, []byte(`"cursor":`+cursor.Raw)
	}
	return source.Fail(wire.ReasonInvalidResult, "The pages of the server's %s never end.", kind.method)
}

// distinct withholds a definition whose name is taken, under a name of its own.
func distinct(d wire.Definition, names map[string]int) wire.Definition {
	for name := d.Name; names[d.Name] > 0; {
		names[name]++
		if d.Name = fmt.Sprintf("%s (%d)", name, names[name]); d.Problem == "" {
			d.Problem = fmt.Sprintf("The server lists another %s of this name before it.", d.Primitive)
		}
	}
	names[d.Name]++
	return d
}

func (c *conn) listFailure(method string, err error) error {
	if refused, ok := errors.AsType[*rpcError](err); ok {
		c.note("refused %s: %s", method, refused.raw)
		if !c.scans { // what it says may be about another agent
			return source.Unavailable("The server refused %s.", method)
		}
		return source.Unavailable("The server refused %s: %s", method, plain.Sentence(refused.Error()))
	}
	if errors.Is(err, context.DeadlineExceeded) {
		if !c.scans {
			c.note("it did not answer %s, and is closed once no call is under way", method)
			c.server.pool.giveUp(c)
		}
		return source.Unavailable("The server did not finish its %s within %v.", method, c.server.route.startLimit())
	}
	return err
}

// rescan has the gateway told what a fresh connection lists. What an agent's own connection
// lists of prompts and resources may be private to that agent.
func (s *server) rescan() {
	if !s.rescanDue.CompareAndSwap(false, true) {
		return
	}
	go func() {
		s.rescanning.Lock()
		defer s.rescanning.Unlock()
		if !pause(s.closed, debounce+s.rescans.Reserve().Delay()) {
			return
		}
		s.rescanDue.Store(false)
		if listed, err := s.List(s.closed); err == nil {
			s.report(listed)
		}
	}()
}

func (s *server) report(listed wire.Listing) {
	if s.env.Listed != nil && s.closed.Err() == nil {
		s.env.Listed(s, listed)
	}
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, span time.Duration) bool {
	if span > 0 {
		select {
		case <-time.After(span):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
