package mcpapi

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"plexus/gateway/wire"
)

// The revisions at which something changes. From the last, there are no sessions.
const (
	firstWithoutBatches = "2025-06-18"
	sessionless         = "2026-07-28"
)

// The methods that are not left to the SDK alone.
const (
	methodInitialize    = "initialize"
	methodCancelled     = "notifications/cancelled"
	methodSetLevel      = "logging/setLevel"
	methodListTools     = "tools/list"
	methodListPrompts   = "prompts/list"
	methodListResources = "resources/list"
	methodListTemplates = "resources/templates/list"
	methodCall          = "tools/call"
	methodGetPrompt     = "prompts/get"
	methodRead          = "resources/read"
	methodComplete      = "completion/complete"
	methodElicit        = "elicitation/create"
)

// message is a client's request, notification or response.
type message struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  params         `json:"params"`
	Result  jsontext.Value `json:"result"`
}

// params has the fields of all those methods, so that a message is decoded once.
type params struct {
	Meta      meta           `json:"_meta"`
	Name      string         `json:"name"`
	URI       string         `json:"uri"`
	Arguments jsontext.Value `json:"arguments"`
	Cursor    string         `json:"cursor"`

	InputResponses map[string]jsontext.Value `json:"inputResponses"`
	RequestState   string                    `json:"requestState"`

	Ref struct {
		Type string `json:"type"`
		Name string `json:"name"`
		URI  string `json:"uri"`
	} `json:"ref"`
	completion

	ProtocolVersion string         `json:"protocolVersion"`
	Capabilities    capabilities   `json:"capabilities"`
	Level           string         `json:"level"`
	RequestID       jsontext.Value `json:"requestId"`
}

type completion struct {
	Argument jsontext.Value `json:"argument,omitzero"`
	Context  jsontext.Value `json:"context,omitzero"`
}

type meta struct {
	ProgressToken jsontext.Value `json:"progressToken"`
	Version       string         `json:"io.modelcontextprotocol/protocolVersion"`
	Capabilities  *capabilities  `json:"io.modelcontextprotocol/clientCapabilities"`
	ClientInfo    struct{}       `json:"io.modelcontextprotocol/clientInfo"`
	LogLevel      string         `json:"io.modelcontextprotocol/logLevel"`
}

type capabilities struct {
	Elicitation jsontext.Value `json:"elicitation"`
}

// errUnfit marks JSON that is sound, and is not a message that [message] can hold.
var errUnfit = errors.New("not a request that Plexus knows")

// decode reads a message. After any error, it still has its id and method if they can be made out.
func decode(data []byte) (*message, error) {
	m := &message{}
	err := wire.ErrTooDeep
	if !wire.DeeperThan(data, wire.MaxDepth) {
		err = wire.Explain(json.Unmarshal(data, m))
	}
	if err == nil {
		return m, nil
	}
	var head struct {
		ID     jsontext.Value `json:"id"`
		Method string         `json:"method"`
	}
	_ = json.Unmarshal(data, &head, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // as far as it goes
	if m = (&message{Method: head.Method}); isID(head.ID) && head.ID.IsValid() {
		m.ID = head.ID
	}
	if !errors.Is(err, wire.ErrTooDeep) && jsontext.Value(data).IsValid() {
		err = fmt.Errorf("%w: %w", errUnfit, err)
	}
	return m, err
}

func notParsed(err error) *jsonrpc.Error {
	return rpcErrorf(jsonrpc.CodeParseError, "The message is not valid: %v.", err)
}

func isID(v jsontext.Value) bool { return v.Kind() == '"' || v.Kind() == '0' }

// idOf returns an id in the form that is equal however it was spelled.
func idOf(v jsontext.Value) (id jsonrpc.ID) {
	if v.Kind() == '0' {
		id, _ = jsonrpc.MakeID(stdjson.Number(v)) // one out of range is no id
	} else if text, err := jsontext.AppendUnquote(nil, v); err == nil {
		id, _ = jsonrpc.MakeID(string(text))
	}
	return id
}

// isOurs reports whether m is a request that is answered beside the SDK.
func (m *message) isOurs() bool {
	return m.JSONRPC == "2.0" && isID(m.ID) && isOurMethod(m.Method, m.Params.Meta.Version >= sessionless)
}

func isOurMethod(method string, modern bool) bool {
	switch method {
	case methodCall, methodRead, methodGetPrompt, methodComplete, methodListTools, methodListPrompts, methodListResources, methodListTemplates:
		return true
	}
	return method == methodSetLevel && !modern
}

// standsAlone reports whether m carries all that a request without a session must.
func (m *message) standsAlone() bool {
	return m.Params.Meta.Version == sessionless && m.Params.Meta.Capabilities != nil
}

func rpcErrorf(code int64, format string, args ...any) *jsonrpc.Error {
	return &jsonrpc.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalidParams(format string, args ...any) *jsonrpc.Error {
	return rpcErrorf(jsonrpc.CodeInvalidParams, format, args...)
}

// response encodes the answer to a request, on one line. id is empty if it is not known.
func response(id, result jsontext.Value, failure *jsonrpc.Error) []byte {
	key := `,"result":`
	if failure != nil {
		key, result = `,"error":`, encode(failure)
	}
	if len(id) == 0 {
		id = jsontext.Value("null")
	}
	b := make([]byte, 0, len(id)+len(result)+40)
	b = append(append(append(b, `{"jsonrpc":"2.0","id":`...), id...), key...)
	return oneLine(append(append(b, result...), '}'))
}

// notification encodes one, on one line.
func notification(method string, params jsontext.Value) []byte {
	return oneLine(slices.Concat([]byte(`{"jsonrpc":"2.0","method":"`+method+`","params":`), params, []byte("}")))
}

// oneLine blanks the line ends in JSON, where they can only stand between tokens.
func oneLine(text []byte) []byte {
	for _, end := range []byte("\n\r") {
		for rest := text; ; {
			i := bytes.IndexByte(rest, end)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i:]
		}
	}
	return text
}

// encode is for values of this package's own making, which always have a JSON form.
func encode(v any) jsontext.Value {
	text, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true), json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return text
}
