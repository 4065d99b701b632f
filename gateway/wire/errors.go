package wire

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
)

// Code says what kind of failure an [Error] is, and so what to do next.
type Code string

// The closed set of codes on the agent plane.
const (
	TokenExpired          Code = "token_expired"
	TokenRevoked          Code = "token_revoked"
	GrantRequired         Code = "grant_required"
	GrantPendingUser      Code = "grant_pending_user"
	ApprovalRequired      Code = "approval_required"
	SessionExpired        Code = "session_expired"
	HostForbidden         Code = "host_forbidden"
	CapabilityUnexposed   Code = "capability_unexposed"
	UnknownCapability     Code = "unknown_capability"
	SchemaValidation      Code = "schema_validation_failed"
	RateLimited           Code = "rate_limited"
	SourceUnavailable     Code = "source_unavailable"
	CapabilityUnavailable Code = "capability_unavailable"
	TransportError        Code = "transport_error"
	MCPToolError          Code = "mcp_tool_error"
	InternalError         Code = "internal_error"
)

// Codes of enrollment.
const (
	Malformed     Code = "malformed"
	UnknownCode   Code = "unknown_code"
	CodeConsumed  Code = "code_consumed"
	CodeExpired   Code = "code_expired"
	PersistFailed Code = "persist_failed"
)

// Codes of the owner's API, which also uses [PersistFailed].
const (
	Unauthorized   Code = "unauthorized"
	InvalidRequest Code = "invalid_request"
	NotFound       Code = "not_found"
	Conflict       Code = "conflict"
)

// Reason is a finer cause than a [Code]. Unlike the codes, the set may grow.
type Reason string

// The reasons that the gateway and its built-in sources give.
const (
	ReasonMalformed           Reason = "malformed"
	ReasonTooLarge            Reason = "too_large"
	ReasonForbidden           Reason = "forbidden"
	ReasonNotFound            Reason = "not_found"
	ReasonInvalidArguments    Reason = "invalid_arguments"
	ReasonInvalidResult       Reason = "invalid_result"
	ReasonDenied              Reason = "capability_denied"
	ReasonTimeout             Reason = "capability_timeout"
	ReasonCancelled           Reason = "capability_cancelled"
	ReasonIdempotencyConflict Reason = "idempotency_conflict"
	ReasonOutcomeUnknown      Reason = "outcome_unknown"
	ReasonStale               Reason = "stale"
	ReasonConflict            Reason = "conflict"
	ReasonFailed              Reason = "failed"
	ReasonPaused              Reason = "paused"
	ReasonSignIn              Reason = "sign_in_required"
	ReasonStorage             Reason = "storage_unavailable"
)

// Error is a failure as its caller may see it. Its message says what to do
// next; on the agent plane it never holds a host path or a credential.
type Error struct {
	Code            Code   `json:"code"`
	Message         string `json:"message"`
	CapabilityID    string `json:"capabilityId,omitzero"`
	Detail          Detail `json:"detail,omitzero"`
	PendingID       string `json:"pendingId,omitzero"`
	ApprovalURL     string `json:"approvalUrl,omitzero"`
	GrantStatusURL  string `json:"grantStatusUrl,omitzero"`
	GrantRequestURL string `json:"grantRequestUrl,omitzero"`
	SessionHeader   string `json:"sessionHeader,omitzero"`
}

// Detail is the machine-readable part of an [Error].
type Detail struct {
	Reason Reason `json:"reason,omitzero"`
	// ExitCode, Signal and the end of Stderr say how a program failed.
	ExitCode int    `json:"exitCode,omitzero"`
	Signal   string `json:"signal,omitzero"`
	Stderr   string `json:"stderr,omitzero"`
	// Status and the start of Body say how a service refused.
	Status int    `json:"status,omitzero"`
	Body   string `json:"body,omitzero"`
	// RPC is the JSON-RPC error with which an MCP server refused, as it sent it.
	RPC jsontext.Value `json:"rpc,omitzero"`
	// Member is the step at which a workflow stopped.
	Member string `json:"member,omitzero"`
	// Faults are all that is wrong in a manifest.
	Faults Faults `json:"faults,omitzero"`
}

// ErrorReply is the body of a failed request on every route but /invoke.
type ErrorReply struct {
	Error *Error `json:"error"`
	// Reason repeats the message on the owner's API.
	Reason string `json:"reason,omitzero"`
}

// Errorf returns an error with a formatted message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Because returns a copy of e with a finer cause.
func (e *Error) Because(reason Reason) *Error {
	finer := *e
	finer.Detail.Reason = reason
	return &finer
}

func (e *Error) Error() string { return e.Message }

// Denial returns the refusal that tells an agent of the owner's no.
func Denial(reason string) *Error {
	message := "The owner denied this request. Do not repeat it."
	if reason != "" {
		message += " Their reason: " + reason
	}
	return Errorf(GrantRequired, "%s", message).Because(ReasonDenied)
}

// HasCode reports whether err is an [Error] with the given code.
func HasCode(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

// HasReason reports whether err is an [Error] with the given finer cause.
func HasReason(err error, reason Reason) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Detail.Reason == reason
}

// HTTPStatus returns the status that e is sent with.
func (e *Error) HTTPStatus() int {
	if e.Code == TransportError || e.Code == MCPToolError {
		return http.StatusOK
	}
	switch e.Detail.Reason {
	case ReasonMalformed:
		return http.StatusBadRequest
	case ReasonTooLarge:
		return http.StatusRequestEntityTooLarge
	case ReasonForbidden:
		return http.StatusForbidden
	}
	switch e.Code {
	case TokenExpired, TokenRevoked, GrantRequired, GrantPendingUser, ApprovalRequired, SessionExpired,
		UnknownCode, CodeConsumed, CodeExpired, Unauthorized:
		return http.StatusUnauthorized
	case HostForbidden, CapabilityUnexposed:
		return http.StatusForbidden
	case UnknownCapability, NotFound:
		return http.StatusNotFound
	case Conflict:
		return http.StatusConflict
	case SchemaValidation, InvalidRequest:
		return http.StatusUnprocessableEntity
	case RateLimited:
		return http.StatusTooManyRequests
	case SourceUnavailable, CapabilityUnavailable:
		return http.StatusServiceUnavailable
	case PersistFailed:
		return http.StatusInternalServerError
	default:
		return http.StatusBadRequest
	}
}
