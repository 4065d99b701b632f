package mcp

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// maxMessageBytes bounds one message of a server's, which is held in memory.
const maxMessageBytes = 64 << 20

var (
	errTooLarge = source.Fail(wire.ReasonTooLarge, "The server sent a message over the limit of %d MiB. Ask for less at a time.", maxMessageBytes>>20)
	errGarbled  = source.Fail(wire.ReasonInvalidResult, "The server's answer is not a JSON object, or has a key twice. Tell the owner.")
)

// message is a server's, with its parts as they were sent.
type message struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  jsontext.Value `json:"params"`
	Result  jsontext.Value `json:"result"`
	Error   jsontext.Value `json:"error"`
	// ambiguous is set where a key occurs twice, so that two readers could differ.
	ambiguous bool
}

// parse returns the JSON-RPC messages that text is: one, or those of a batch.
func parse(text []byte) (messages []message) {
	if !bytes.Contains(text, []byte(`"jsonrpc"`)) {
		return nil
	}
	var parts []jsontext.Value
	if jsontext.Value(text).Kind() != '[' || json.Unmarshal(text, &parts) != nil {
		parts = []jsontext.Value{text}
	}
	for _, part := range parts {
		if m, ok := parseOne(part); ok {
			messages = append(messages, m)
		}
	}
	return messages
}

func parseOne(text jsontext.Value) (m message, ok bool) {
	if json.Unmarshal(text, &m) != nil {
		// JavaScript that cuts a string may leave half a character, which is replaced.
		mended, twice := text.Clone(), jsontext.AllowDuplicateNames(true)
		m = message{}
		if mended.Format(jsontext.AllowInvalidUTF8(true), twice) != nil || json.Unmarshal(mended, &m, twice) != nil {
			return garbled(text)
		}
		m.ambiguous = !mended.IsValid()
	}
	return m, m.Version == "2.0" && (m.Method != "" || m.ID != nil)
}

// garbled returns an empty response for a line that is meant as one but is not JSON, as with
// Python's NaN. Its call then fails at once, and does not wait for its time to run out.
func garbled(text jsontext.Value) (m message, ok bool) {
	m.ID = jsontext.Value(gjson.GetBytes(text, "id").Raw)
	return m, text.Kind() == '{' && m.number() >= firstID && gjson.GetBytes(text, "result").Exists()
}

// number returns a response's id, or zero. Some servers give a number back as a string.
func (m *message) number() int64 {
	id, _ := strconv.ParseInt(string(bytes.Trim(m.ID, `"`)), 10, 64)
	return id
}

// isForSDK reports whether m answers a request of the handshake.
func (m *message) isForSDK() bool { return m.Method == "" && m.number() > 0 && m.number() < firstID }

// receive acts on a message. on is the request on whose own stream it came, if any. Messages are
// handled in their order, so a call's progress and log are relayed before its result.
func (c *conn) receive(m *message, on *request) (answered bool) {
	switch {
	case m.Method == "":
		return c.respond(m, on)
	case m.ambiguous:
		c.note("dropped a message that has a key twice")
	case m.ID != nil && m.ID.Kind() != 'n':
		c.serve(m, on)
	default:
		c.notified(m, on)
	}
	return false
}

func (c *conn) respond(m *message, on *request) bool {
	id := m.number()
	if id == 0 && on != nil {
		id = on.id // it could not read the request, which the stream still names
	}
	refused := m.Error.Kind() == '{'
	var r *request
	if on == nil || on.id == id { // one call's stream cannot answer another
		r = c.take(id)
	}
	switch {
	case r == nil:
		if refused && id == 0 {
			c.note("error: %s", c.scrub.json(m.Error))
		}
	case m.ambiguous && (refused || !r.lenient), !refused && m.Result.Kind() != '{':
		r.settle(nil, &lostError{cause: errGarbled, seen: true})
	case refused:
		r.settle(nil, &rpcError{c.scrub.json(m.Error)})
	default:
		r.settle(m.Result, nil)
	}
	return r != nil
}

func (c *conn) notified(m *message, on *request) {
	switch m.Method {
	case "notifications/progress":
		if r := c.waiting(gjson.GetBytes(m.Params, "progressToken").Int()); r != nil && r.peer != nil && r.peer.Progress != nil {
			r.peer.Progress(c.scrub.json(m.Params))
		}
	case "notifications/message":
		c.relayLog(c.scrub.json(m.Params), on)
	case "notifications/elicitation/complete":
		c.visited(m.Params)
	case "notifications/cancelled":
		c.withdrawQuestion(gjson.GetBytes(m.Params, "requestId").Raw)
	case "notifications/subscriptions/acknowledged":
		if r := c.stream(m, on); r != nil {
			r.acknowledged()
		}
	case "notifications/resources/updated":
		if r := c.stream(m, on); r != nil && r.updated != nil {
			r.updated()
		}
		c.updated(gjson.GetBytes(m.Params, "uri").Str)
	case "notifications/tools/list_changed":
		if c.changes.Add(1); !c.scans {
			c.tools.expire()
			c.tools.round()
		}
	case "notifications/prompts/list_changed", "notifications/resources/list_changed":
		if c.changes.Add(1); !c.scans {
			c.prompts.expire()
			c.server.rescan()
		}
	}
}

// stream returns the subscriptions/listen that a notice belongs to, or nil.
func (c *conn) stream(m *message, on *request) *request {
	if on == nil {
		on = c.waiting(gjson.GetBytes(m.Params, "_meta."+gjson.Escape(sdk.MetaKeySubscriptionID)).Int())
	}
	if on == nil || on.acknowledged == nil {
		return nil
	}
	return on
}

func (c *conn) waiting(id int64) *request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pending[id]
}
