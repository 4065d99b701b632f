package mcp

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"plexus/gateway/source"
	"plexus/gateway/wire"
)

const (
	// maxRounds bounds how often a server may ask for more input within one call.
	maxRounds = 16
	busyPause = 100 * time.Millisecond
	// maxRefusalBytes bounds the JSON-RPC error that a reply repeats.
	maxRefusalBytes = 1 << 20
)

// run is a capability's Run.
func (o *offered) run(ctx context.Context, input jsontext.Value) (any, error) {
	var r request
	if o.Primitive == wire.Resource || o.Primitive == wire.Template {
		uri, err := o.uri(input)
		if err != nil {
			return nil, err
		}
		r.method, r.members = "resources/read", appendQuoted([]byte(`"uri":`), uri)
		return o.call(ctx, r, o.Verb != wire.Read)
	}
	if r.method = "prompts/get"; o.Primitive == wire.Tool {
		mirrors, _ := o.mirrors() // a tool with a fault there is withheld
		r.method, r.headers = "tools/call", mirrored(mirrors, input)
	}
	r.members = appendQuoted(append(make([]byte, 0, len(o.Name)+len(input)+32), `"name":`...), o.Name)
	r.members = append(append(r.members, `,"arguments":`...), oneLine(input)...)
	return o.call(ctx, r, o.Verb != wire.Read)
}

// oneLine returns JSON with no line end in it, since one ends a message to a program.
func oneLine(input jsontext.Value) jsontext.Value {
	if len(input) == 0 {
		return jsontext.Value("{}")
	}
	if bytes.IndexByte(input, '\n') >= 0 || bytes.IndexByte(input, '\r') >= 0 {
		input = input.Clone()
		_ = input.Compact() // the gateway has parsed it
	}
	return input
}

func (o *offered) complete(ctx context.Context, input jsontext.Value) (any, error) {
	ref := `"ref":{"type":"ref/prompt","name":`
	if o.Primitive == wire.Template {
		ref = `"ref":{"type":"ref/resource","uri":`
	}
	members := append(appendQuoted([]byte(ref), o.Name), '}')
	// Only these pass, so that an agent cannot name another prompt.
	for key, value := range wire.Members(oneLine(input)) {
		if (key == "argument" || key == "context") && value.Kind() == '{' {
			members = append(append(appendQuoted(append(members, ','), key), ':'), value...)
		}
	}
	var result source.Verbatim
	err := o.using(ctx, source.Actor(ctx), false, func(c *conn) (err error) {
		if result.Result = jsontext.Value(`{"completion":{"values":[]}}`); c.can.Completions != nil {
			result, err = c.converse(ctx, request{method: "completion/complete", members: members})
		}
		return err
	})
	return result, err
}

func (o *offered) call(ctx context.Context, r request, changes bool) (any, error) {
	var result source.Verbatim
	err := o.using(ctx, source.Actor(ctx), changes, func(c *conn) (err error) {
		result, err = c.converse(ctx, r)
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// using runs do on the actor's connection, once the pin holds there. If that connection turns
// out to have ended before the server saw anything, a new one is tried, once.
func (o *offered) using(ctx context.Context, actor string, changes bool, do func(*conn) error) error {
	for first := true; ; first = false {
		c, err := o.pool.acquire(ctx, actor)
		if err == nil {
			if err = c.holds(ctx, o); err == nil {
				err = do(c)
			}
			o.pool.done(c, actor)
		}
		if err == nil {
			return nil
		}
		// After a release nothing is started, as the call's own access may be what ended.
		if lost, ok := errors.AsType[*lostError](err); !ok || !lost.again || !first || errors.Is(err, errReleased) {
			return o.explain(err, changes)
		}
	}
}

// converse makes a request, and repeats it with whatever more the server asks for.
func (c *conn) converse(ctx context.Context, first request) (source.Verbatim, error) {
	first.peer = source.PeerOf(ctx)
	c.wantLog(first.peer)
	var more []byte
	for round := range maxRounds {
		r := first
		if more != nil {
			r.members = slices.Concat(first.members, more)
		}
		result, err := c.ask(ctx, &r)
		if err != nil {
			return source.Verbatim{}, c.failed(err, round > 0)
		}
		c.reached()
		// A result names its type and its failure at the top, which gjson reads without decoding the rest.
		if !c.isModern() || gjson.GetBytes(result, "resultType").Str != "input_required" {
			return source.Verbatim{Result: c.scrub.json(result), IsError: gjson.GetBytes(result, "isError").Type == gjson.True}, nil
		}
		if more, err = c.answer(ctx, first.peer, result); err != nil {
			return source.Verbatim{}, err
		}
	}
	return source.Verbatim{}, source.Fail(wire.ReasonFailed, "The server still wanted more input after the limit of %d rounds.", maxRounds)
}

func (c *conn) reached() {
	if !c.answered.Load() {
		c.answered.Store(true)
	}
	if c.server.failure.Load() != nil {
		c.server.failure.Store(nil)
	}
}

// failed learns from a request's failure. begun is set if an earlier round of its call was answered.
func (c *conn) failed(err error, begun bool) error {
	if refused, ok := errors.AsType[*rpcError](err); ok {
		if c.reached(); refused.code() == sdk.CodeHeaderMismatch {
			c.tools.expire() // its schema may have changed
		}
	}
	if errors.Is(err, context.DeadlineExceeded) { // a list shows whether it answers anything at all
		c.tools.expire()
		c.tools.round()
	}
	if lost, ok := errors.AsType[*lostError](err); ok && begun {
		return &lostError{cause: lost.cause, seen: true}
	}
	return err
}

// explain words a call's failure for the agent.
func (s *server) explain(err error, changes bool) error {
	if refused, ok := errors.AsType[*rpcError](err); ok {
		failure := wire.Errorf(wire.TransportError, "The server refused: %v", refused).Because(wire.ReasonFailed)
		if len(refused.raw) <= maxRefusalBytes && !wire.DeeperThan(refused.raw, maxDefinitionDepth) {
			failure.Detail.RPC = refused.raw
		}
		return failure
	}
	lost, isLost := errors.AsType[*lostError](err)
	cause, isWorded := errors.AsType[*wire.Error](err)
	if !isLost || !isWorded {
		return err
	}
	failure := wire.Errorf(wire.TransportError, "%s", cause.Message)
	switch failure.Detail = cause.Detail; {
	case lost.seen && changes:
		failure.Message += " The call may or may not have taken effect, and was not sent again. Check before you repeat it."
		failure.Detail.Reason = wire.ReasonOutcomeUnknown
	case lost.seen && cause.Detail.Status == 0 && (cause.Detail.Reason == "" || cause.Detail.Reason == wire.ReasonFailed):
		failure.Message += " The call got no answer, and can be repeated."
		failure.Detail.Reason = wire.ReasonFailed
	case lost.seen, errors.Is(err, errReleased), cause.Code == wire.TransportError && cause.Detail.Status != 0:
	default:
		failure = s.unavailable(cause)
		s.failure.Store(failure)
	}
	return failure
}
