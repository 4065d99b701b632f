package client

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"plexus/gateway/wire"
)

// Enroll redeems a one-time code.
func Enroll(ctx context.Context, base wire.BaseURL, code string) (Credential, error) {
	return EnrollAs(ctx, base, "", code)
}

// EnrollAs is [Enroll] that leaves a code unspent if it is not that agent's.
func EnrollAs(ctx context.Context, base wire.BaseURL, agentID, code string) (Credential, error) {
	reply, err := send[wire.Enrollment](ctx, request{
		base: base, method: http.MethodPost, path: wire.PathEnroll, body: wire.EnrollRequest{Code: code, AgentID: agentID},
	})
	return Credential{AgentID: reply.AgentID, URL: base, PAT: reply.PAT}, err
}

// Agent is one agent's session. It opens a new one whenever that has ended. It is
// not safe for concurrent use.
type Agent struct {
	Credential
	// Name is how the client calls itself in the owner's record.
	Name    string
	session string
}

// Handshake opens a session and returns the agent's entries: all of them, or
// those among only.
func (a *Agent) Handshake(ctx context.Context, only ...string) ([]wire.Entry, error) {
	reply, err := send[wire.Handshake](ctx, request{
		base: a.URL, method: http.MethodPost, path: wire.PathHandshake, header: "Authorization", credential: "Bearer " + a.PAT,
		body: wire.HandshakeRequest{Client: wire.ClientInfo{Name: a.Name, Version: wire.Version}, Only: only},
	})
	a.session = reply.SessionID
	return reply.Manifest.Entries, err
}

// inSession sends a request in a live session. One that was refused for a dead
// session has had no effect, so it is safe to repeat.
func (a *Agent) inSession(ctx context.Context, method, path string, body any, exchange func(request) error) error {
	attempt := func() error {
		return exchange(request{base: a.URL, method: method, path: path, header: wire.SessionHeader, credential: a.session, body: body})
	}
	if a.session != "" {
		if err := attempt(); !wire.HasCode(err, wire.SessionExpired) {
			return err
		}
	}
	if _, err := a.Handshake(ctx, []string{}...); err != nil {
		return err
	}
	return attempt()
}

// ask is [send] in a live session.
func ask[Reply any](ctx context.Context, a *Agent, method, path string, body any) (reply Reply, err error) {
	err = a.inSession(ctx, method, path, body, func(r request) (err error) {
		reply, err = send[Reply](ctx, r)
		return err
	})
	return reply, err
}

// Invoke makes a call once. For a refusal it returns the reply and its error.
func (a *Agent) Invoke(ctx context.Context, call wire.InvokeRequest) (reply wire.InvokeReply, err error) {
	err = a.inSession(ctx, http.MethodPost, wire.PathInvoke, call, func(r request) error {
		resp, err := r.open(ctx)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		reply = wire.InvokeReply{}
		switch err := r.read(ctx, resp.Body, &reply); {
		case err != nil || reply.OK:
			return err
		case reply.Error == nil:
			return r.unreachable(ctx, errNotPlexus)
		}
		return reply.Error
	})
	return reply, err
}

// Token returns a token for capabilities that the agent may call without asking.
func (a *Agent) Token(ctx context.Context, ids ...string) (token wire.Token, err error) {
	req := wire.GrantRequest{Grants: map[string]wire.GrantDecision{}}
	for _, id := range ids {
		req.Grants[id] = wire.GrantDecision{Decision: wire.Allow}
	}
	token, err = ask[wire.Token](ctx, a, http.MethodPut, wire.PathGrants, req)
	if err == nil && (token.Token == "" || len(token.Declined) > 0) {
		err = wire.Errorf(wire.GrantRequired, "The owner has not granted all of %q.", ids)
	}
	return token, err
}

// Await returns what became of a request, waiting up to wait for the owner.
func (a *Agent) Await(ctx context.Context, pendingID string, wait time.Duration) (wire.GrantStatus, error) {
	path := fmt.Sprintf("%s?pendingId=%s&wait=%.3f", wire.PathGrantStatus, url.QueryEscape(pendingID), max(0, wait).Seconds())
	return ask[wire.GrantStatus](ctx, a, http.MethodGet, path, nil)
}

// RefusalOf returns nil for a request that was approved.
func RefusalOf(status wire.GrantStatus) *wire.Error {
	switch status.State {
	case wire.StateApproved:
		return nil
	case wire.StatePending:
		return &wire.Error{Code: wire.ApprovalRequired, Message: "The owner has not answered yet.", PendingID: status.PendingID}
	case wire.StateDenied:
		return wire.Denial(status.Reason)
	default:
		return wire.Errorf(wire.GrantRequired, "The request ended unanswered. %s", status.Reason).Because(wire.ReasonDenied)
	}
}

// RunStatus returns how an async run is, waiting up to wait for its end.
func (a *Agent) RunStatus(ctx context.Context, runID string, wait time.Duration) (wire.RunStatus, error) {
	path := fmt.Sprintf("%s?runId=%s&wait=%.3f", wire.PathInvokeStatus, url.QueryEscape(runID), max(0, wait).Seconds())
	return ask[wire.RunStatus](ctx, a, http.MethodGet, path, nil)
}

// Cancel stops an async run.
func (a *Agent) Cancel(ctx context.Context, runID string) (wire.RunStatus, error) {
	return ask[wire.RunStatus](ctx, a, http.MethodPost, wire.PathInvokeCancel, wire.CancelRequest{RunID: runID})
}

// Call is [Agent.Invoke] that waits up to patience for the owner, and goes on once
// they approve. It tells waiting of each request that it waits for.
//
// If patience runs out, the error has the code [wire.ApprovalRequired], and the
// same call joins the same request later.
func (a *Agent) Call(ctx context.Context, call wire.InvokeRequest, patience time.Duration, waiting func(pendingID string)) (wire.InvokeReply, error) {
	deadline, ownKey := time.Now().Add(patience), call.IdempotencyKey != ""
	for {
		reply, err := a.Invoke(ctx, call)
		if !wire.HasCode(err, wire.ApprovalRequired) || time.Until(deadline) <= 0 {
			return reply, err
		}
		waiting(reply.Error.PendingID)
		status, err := a.Await(ctx, reply.Error.PendingID, time.Until(deadline))
		switch {
		case err != nil:
			return wire.InvokeReply{}, err
		case status.State == wire.StatePending:
			return reply, reply.Error
		case status.State != wire.StateApproved:
			reply.Error = RefusalOf(status)
			return reply, reply.Error
		}
		if !ownKey {
			// Every client that waited for this call derives the same key, so it runs once.
			call.IdempotencyKey = fmt.Sprintf("%s:%x", status.PendingID, sha256.Sum256(call.Input))
		}
	}
}
