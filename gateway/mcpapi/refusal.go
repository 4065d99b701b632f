package mcpapi

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"plexus/gateway/authority"
	"plexus/gateway/invoke"
	"plexus/gateway/wire"
)

// codeRefused is the JSON-RPC code of Plexus's own refusals, from the range that is left to servers.
const codeRefused = -32010

var errClosing = wire.Errorf(wire.SourceUnavailable, "Plexus is shutting down. Try again once it is back.")

// cause is a refusal for a program to read.
type cause struct {
	Code      wire.Code   `json:"code"`
	Reason    wire.Reason `json:"reason,omitzero"`
	PendingID string      `json:"pendingId,omitzero"`
}

func causeOf(e *wire.Error) *cause { return &cause{e.Code, e.Detail.Reason, e.PendingID} }

// public returns what an agent may be told of err. The rest goes to the log.
func (s *Server) public(err error) *wire.Error {
	if e, ok := errors.AsType[*wire.Error](err); ok {
		return e
	}
	if _, unsaved := errors.AsType[*authority.NotSavedError](err); unsaved {
		return invoke.ErrStorage
	}
	s.Log.Error("an MCP request failed", "error", err)
	return wire.Errorf(wire.InternalError, "Plexus failed. The owner can see why in the gateway's log.")
}

// panicked keeps a fault in one request from ending the gateway.
func (s *Server) panicked(cause any) *wire.Error {
	return s.public(fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
}

// refusal returns e as a JSON-RPC error. One that a server sent stays as it is.
func refusal(e *wire.Error) *jsonrpc.Error {
	failure := &jsonrpc.Error{}
	if e.Detail.RPC != nil && json.Unmarshal(e.Detail.RPC, failure) == nil {
		return failure
	}
	failure = &jsonrpc.Error{Code: codeRefused, Message: words(e), Data: []byte(encode(causeOf(e)))}
	if e.Code == wire.SchemaValidation || e.Code == wire.UnknownCapability {
		failure.Code = jsonrpc.CodeInvalidParams
	}
	return failure
}

// overMCP replaces the advice that an agent can follow only over HTTP.
var overMCP = strings.NewReplacer(
	"See io.input in the manifest.", wire.ToolDescribe+" gives its schema.",
	" with a new idempotencyKey", "",
)

// words says what went wrong and what to do next, to an agent that has only MCP.
func words(e *wire.Error) string {
	switch {
	case e.Code == wire.ApprovalRequired:
		return fmt.Sprintf("The owner has not answered yet, so nothing has been done. Tell the user that Plexus is asking for their approval. "+
			`Then call %s with {"pendingId":%q}: it returns the result once they allow it. The action runs only once.`, wire.ToolWait, e.PendingID)
	case e.Code == wire.SessionExpired:
		return "Plexus does not know this credential, or it was revoked. Send an agent's PAT as Bearer; the owner makes one with \"plexus connect\"."
	case e.Code == wire.TokenRevoked:
		return "The owner revoked this access, so the call was stopped and any result withheld. " +
			"A change that had begun may have taken effect. If you still have this tool, a new call will ask them again."
	case e.Code == wire.UnknownCapability && e.Detail.Reason == "":
		return "You have nothing with this name. " + wire.ToolSearch + " finds what you have; only the owner can add to it."
	}
	said := overMCP.Replace(e.Message)
	for _, detail := range []string{e.Detail.Stderr, e.Detail.Body} {
		if detail != "" && !strings.Contains(said, detail) {
			said += "\n\n" + detail
		}
	}
	return said
}
