package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"plexus/gateway/source"
	"plexus/gateway/wire"
)

const (
	methodElicit = "elicitation/create"
	// maxQuestions bounds what a server may ask at once.
	maxQuestions = 32
)

func isBelow(level, least string) bool {
	return slices.Index(source.LogLevels, level) < slices.Index(source.LogLevels, least)
}

// behind returns the call that a message of the server's is about, among those that suit. A
// call's own stream proves that. Without one, an agent's own connection proves only whose it
// is, and a shared one nothing. c.mu is held.
func (c *conn) behind(on *request, suits func(*request) bool) (found *request) {
	if on != nil {
		if c.pending[on.id] == on && on.peer != nil && suits(on) {
			return on
		}
		return nil
	}
	if c.server.route.Shared {
		return nil
	}
	for _, r := range c.pending {
		// A call that has just begun is the likeliest, unless it waits on a question already.
		if r.peer != nil && suits(r) && (found == nil || cmp.Or(cmp.Compare(found.eliciting, r.eliciting), cmp.Compare(r.id, found.id)) > 0) {
			found = r
		}
	}
	return found
}

func (c *conn) relayLog(params jsontext.Value, on *request) {
	level := gjson.GetBytes(params, "level").Str
	c.note("%s: %s", cmp.Or(level, "log"), gjson.GetBytes(params, "data").String())
	c.mu.Lock()
	r := c.behind(on, func(r *request) bool { return r.peer.Log != nil && !isBelow(level, r.peer.LogLevel) })
	c.mu.Unlock()
	if r != nil && params.Kind() == '{' {
		r.peer.Log(params)
	}
}

// wantLog has a legacy server say at least as much as a peer wants. It has one level for the
// connection, so that only ever falls.
func (c *conn) wantLog(peer *source.Peer) {
	if c.isModern() || c.can.Logging == nil { //nolint:staticcheck // logging is deprecated, and still in use
		return
	}
	level := "info" // for the source's own log
	if peer.Log != nil && peer.LogLevel == "debug" {
		level = peer.LogLevel
	}
	c.leveling.Lock()
	defer c.leveling.Unlock()
	if c.logLevel == "" || isBelow(level, c.logLevel) {
		c.logLevel = level
		ctx, cancel := context.WithTimeout(c.life, discoverPatience)
		defer cancel()
		_, _ = c.ask(ctx, &request{method: "logging/setLevel", members: appendQuoted([]byte(`"level":`), level)}) // a call works without
	}
}

// serve answers a request of a legacy server's.
func (c *conn) serve(m *message, on *request) {
	switch m.Method {
	case "ping":
		c.reply(m.ID, "result", []byte("{}"))
	case methodElicit:
		c.elicit(m, on)
	default:
		c.note("refused its %s", c.scrub.text(m.Method))
		c.refuse(m.ID, jsonrpc.CodeMethodNotFound, "Plexus does not offer this to servers.")
	}
}

func (c *conn) reply(id jsontext.Value, key string, value []byte) {
	c.mu.Lock()
	l := c.link
	c.mu.Unlock()
	l.tell(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%q:%s}`, id, key, value))
}

func (c *conn) refuse(id jsontext.Value, code int, why string) {
	c.reply(id, "error", fmt.Appendf(nil, `{"code":%d,"message":%s}`, code, appendQuoted(nil, why)))
}

func (c *conn) elicit(m *message, on *request) {
	ctx, cancel := context.WithCancel(c.life)
	c.mu.Lock()
	r := c.behind(on, func(r *request) bool { return canAnswer(r.peer, m.Params) })
	if r == nil || len(c.questions) >= maxQuestions || c.questions[string(m.ID)] != nil {
		c.mu.Unlock()
		cancel()
		c.note("refused a question, as no call's client could be asked")
		c.refuse(m.ID, jsonrpc.CodeInvalidRequest, "There is no one to ask: no call is known to be behind this, or its client takes no such questions.")
		return
	}
	c.questions[string(m.ID)] = cancel
	r.eliciting++
	r.visit = cmp.Or(gjson.GetBytes(m.Params, "elicitationId").Str, r.visit)
	c.mu.Unlock()

	go func() {
		_ = await(ctx, r.done) // either ends the question
		cancel()
	}()
	go func() {
		const key = "question"
		answers, err := r.peer.Elicit(ctx, map[string]jsontext.Value{key: c.scrub.json(m.Params)})
		cancel()
		c.mu.Lock()
		delete(c.questions, string(m.ID))
		r.eliciting--
		c.mu.Unlock()
		if answer := answers[key].Clone(); err == nil && answer.Compact() == nil {
			c.reply(m.ID, "result", answer)
		} else {
			c.reply(m.ID, "result", []byte(`{"action":"cancel"}`))
		}
	}()
}

// visited tells the call whose user was given a link that they are done there.
func (c *conn) visited(params jsontext.Value) {
	id := gjson.GetBytes(params, "elicitationId").Str
	var peer *source.Peer
	c.mu.Lock()
	for _, r := range c.pending {
		if id != "" && r.visit == id {
			peer, r.visit = r.peer, ""
			break
		}
	}
	c.mu.Unlock()
	if peer != nil && peer.Visited != nil {
		peer.Visited(c.scrub.json(params))
	}
}

func (c *conn) withdrawQuestion(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.questions[id]; cancel != nil {
		cancel()
	}
}

// elicitationOf returns the capability of a peer that has Elicit, on one line.
func elicitationOf(peer *source.Peer) jsontext.Value {
	if capability := peer.Elicitation.Clone(); capability.Compact() == nil && capability.Kind() == '{' {
		return capability
	}
	return jsontext.Value("{}")
}

// canAnswer reports whether a peer takes a question's mode. One that names none takes forms.
func canAnswer(peer *source.Peer, params jsontext.Value) bool {
	if peer.Elicit == nil || params.Kind() != '{' {
		return false
	}
	modes := gjson.ParseBytes(elicitationOf(peer))
	if gjson.GetBytes(params, "mode").Str == "url" {
		return modes.Get("url").Exists()
	}
	return modes.Get("form").Exists() || !modes.Get("url").Exists()
}

// answer gets what a modern server's input_required asks for, as the members to repeat the request with.
func (c *conn) answer(ctx context.Context, peer *source.Peer, result jsontext.Value) ([]byte, error) {
	var needs struct {
		Requests map[string]struct {
			Method string         `json:"method"`
			Params jsontext.Value `json:"params"`
		} `json:"inputRequests"`
		State jsontext.Value `json:"requestState"`
	}
	if json.Unmarshal(result, &needs) != nil || len(needs.Requests) > maxQuestions {
		return nil, source.Fail(wire.ReasonInvalidResult, "The server asked for more input in a malformed way, or with over %d questions.", maxQuestions)
	}
	questions := map[string]jsontext.Value{}
	for key, asked := range needs.Requests {
		if asked.Method != methodElicit {
			return nil, source.Fail(wire.ReasonFailed, "The server needs %.40q for this call. Plexus offers servers neither sampling nor roots.", c.scrub.text(asked.Method))
		}
		if !canAnswer(peer, asked.Params) {
			return nil, source.Fail(wire.ReasonFailed, "The server has a question for the user. Make this call from an MCP client that supports such elicitation.")
		}
		questions[key] = c.scrub.json(asked.Params)
	}
	var members []byte
	if needs.State.Kind() == '"' {
		members = append([]byte(`,"requestState":`), needs.State...)
	}
	if len(questions) == 0 {
		pause(ctx, busyPause) // the server is busy, or has done a part
		return members, nil
	}
	answers, err := peer.Elicit(ctx, questions)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), source.Fail(wire.ReasonFailed, "The server's question for the user got no answer."))
	}
	responses, err := json.Marshal(answers)
	return append(append(members, `,"inputResponses":`...), responses...), err
}
