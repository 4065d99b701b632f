package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/wire"
)

// The longest lines. A result holds up to 8 MiB, which may be there twice, and escaped.
const (
	maxClientLine  = 16 << 20
	maxGatewayLine = 64 << 20
)

// JSON-RPC's error codes.
const (
	rpcParse    = -32700
	rpcInvalid  = -32600
	rpcInternal = -32603
)

// lenient leaves it to the gateway to judge what is in a message.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))

// message is one of JSON-RPC. It is passed on as its line, unless its id must change.
type message struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id,omitzero"`
	Method  string         `json:"method,omitzero"`
	Params  jsontext.Value `json:"params,omitzero"`
	Result  jsontext.Value `json:"result,omitzero"`
	Error   *rpcError      `json:"error,omitzero"`

	line []byte
	// batch is set on a request that came in one, and own on one that the bridge made.
	batch *batch
	own   bool
}

type rpcError struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`
}

// batch gathers the answers to requests that came on one line, as 2025-03-26 allows.
type batch struct {
	open    int
	answers [][]byte
}

// params is all that the bridge reads of any message's parameters.
type params struct {
	URI           string         `json:"uri"`
	RequestID     jsontext.Value `json:"requestId"`
	Notifications interests      `json:"notifications"`
	Meta          struct {
		Subscription jsontext.Value `json:"io.modelcontextprotocol/subscriptionId"`
	} `json:"_meta"`
}

func (m *message) params() (p params) {
	_ = json.Unmarshal(m.Params, &p, lenient) // the other side refuses what is malformed
	return p
}

func (m *message) isRequest() bool { return m.Method != "" && m.ID != nil }

func encode(v any) []byte {
	text, _ := json.Marshal(v, lenient, json.Deterministic(true)) // it holds only what was parsed
	return text
}

// compose gives a message that the bridge made its line.
func compose(m message) *message {
	m.Version = "2.0"
	m.line = encode(m)
	return &m
}

func (m *message) withID(id jsontext.Value) *message {
	other := *m
	other.ID = id
	return compose(other)
}

func notification(method string, params map[string]any) *message {
	return compose(message{Method: method, Params: encode(params)})
}

func failure(id jsontext.Value, code int, text string) *message {
	if id == nil {
		id = jsontext.Value("null")
	}
	return compose(message{ID: id, Error: &rpcError{Code: code, Message: text}})
}

func outcomeUnknown(id jsontext.Value) *message {
	return compose(message{ID: id, Error: &rpcError{
		Code: rpcInternal, Data: encode(wire.Detail{Reason: wire.ReasonOutcomeUnknown}),
		Message: "The connection to Plexus ended before the answer came, so the outcome is unknown. " +
			"The request was not sent again. If it changes something, check whether it did before you repeat it.",
	}})
}

// keyOf is the same for every spelling of an id.
func keyOf(id jsontext.Value) string {
	id = id.Clone()
	_ = id.Canonicalize() // what it refuses stays as it is
	return string(id)
}

var wholeNumber = regexp.MustCompile(`^-?\d{1,15}$`)

// isID reports whether an answer would bring id back unchanged.
func isID(id jsontext.Value) bool {
	return (id.Kind() == '"' && id.IsValid()) || wholeNumber.MatchString(keyOf(id))
}

// parse returns a message, or else the answer that refuses it.
func parse(line []byte) (m, refusal *message) {
	m = &message{line: line}
	err := json.Unmarshal(line, m, lenient)
	_, broken := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case broken:
		return nil, failure(nil, rpcParse, "The line is not JSON. Send one message a line.")
	case m.isRequest() && !isID(m.ID):
		return nil, failure(nil, rpcInvalid, "An id must be valid text, or a whole number of up to 15 digits.")
	case err != nil || m.Version != "2.0" || (m.Method == "" && m.Result == nil && m.Error == nil):
		return nil, failure(m.ID, rpcInvalid, "This is not a message of JSON-RPC 2.0.")
	}
	return m, nil
}

// line is what was read up to a line feed. One that is too long keeps only its id.
type line struct {
	text    []byte
	tooLong bool
	id      jsontext.Value
}

// Encoders put the id first or last, with at most the version beside it.
const (
	idMember      = `"id"\s*:\s*("[^"\\]*"|-?\d+)\s*`
	versionMember = `"jsonrpc"\s*:\s*"2\.0"\s*`
	idPattern     = `^\s*\{\s*(?:` + versionMember + `,\s*)?` + idMember + `,|,\s*` + idMember + `(?:,\s*` + versionMember + `)?\}\s*$`
	edge          = 256
)

// readLine returns the next line that is not blank. It holds no more than limit bytes of it.
func readLine(r *bufio.Reader, limit int) (l line, err error) {
	for len(l.text) == 0 && err == nil {
		for more := true; more; {
			var part []byte
			part, err = r.ReadSlice('\n')
			more = errors.Is(err, bufio.ErrBufferFull)
			l.text = append(l.text, part...)
			if l.tooLong = l.tooLong || len(l.text) > limit; l.tooLong && len(l.text) > 2*edge {
				l.text = append(l.text[:edge], l.text[len(l.text)-edge:]...)
			}
		}
		l.text = bytes.TrimSpace(l.text)
	}
	if l.tooLong {
		if found := regexp.MustCompile(idPattern).FindSubmatch(l.text); found != nil {
			l.id = bytes.Join(found[1:], nil)
		}
	}
	return l, err
}

func (l line) refusal(code, limit int) *message {
	return failure(l.id, code, fmt.Sprintf("The message is over the limit of %d MiB.", limit>>20))
}
