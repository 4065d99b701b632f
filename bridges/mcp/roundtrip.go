package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"plexus/bridges/rest"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

const sessionHeader = "Mcp-Session-Id"

// RoundTrip sends one of the SDK's requests with the owner's headers, and takes from the answer what is ours.
func (l *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	r, _ := req.Context().Value(requestKey{}).(*request)
	var connected atomic.Bool
	req = req.Clone(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}))
	for name, value := range l.route.Headers {
		// The protocol's own Accept and Content-Type stand.
		if req.Header.Get(name) == "" {
			req.Header.Set(name, value)
		}
	}
	if r != nil && l.conn.isModern() {
		for name, value := range r.headers {
			req.Header.Set(name, value)
		}
	}
	if req.Header.Get("Mcp-Method") == methodDiscover && l.greeter.ask() {
		time.AfterFunc(remotePatience, l.giveUp)
	}
	resp, err := l.signed.RoundTrip(req)
	if err != nil {
		l.failed(req, r, l.unreached(req, err, connected.Load()))
		return nil, err
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		err = l.refused(req, resp, r)
		if l.failed(req, r, err); r != nil && err != nil && resp.StatusCode >= http.StatusBadRequest {
			return nil, err // for the status itself the SDK would end a legacy session, with its other calls
		}
		return resp, nil
	}
	l.failed(req, r, nil)
	if r != nil {
		r.post.seen.Store(true)
	}
	switch media, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")); {
	case media == "text/event-stream":
		resp.Body = &events{link: l, on: r, from: bufio.NewReader(resp.Body), Closer: resp.Body}
	case media == "application/json" && req.Method == http.MethodPost && resp.StatusCode != http.StatusAccepted:
		resp.Body = l.readWhole(resp.Body, r)
	case r != nil:
		l.conn.fail(r, &lostError{cause: errNotMCP, seen: true})
	case resp.StatusCode == http.StatusOK && req.Method == http.MethodPost:
		l.greeter.update(func() { l.greeter.refusal = errNotMCP })
	}
	return resp, nil
}

func (l *remote) giveUp() {
	if l.greeter.giveUp() {
		l.conn.note("it does not answer server/discover")
		l.greeter.broke(errBroken)
	}
}

var errNotMCP = source.Unavailable("What answers at the server's URL does not speak MCP over Streamable HTTP.")

// failed keeps the outcome of an attempt, for when the SDK says that it has given up.
func (l *remote) failed(req *http.Request, r *request, err error) {
	switch {
	case req.Method != http.MethodPost:
	case r == nil:
		var cause error
		if lost, ok := errors.AsType[*lostError](err); ok {
			cause = lost.cause
		}
		l.greeter.update(func() {
			l.greeter.answered = l.greeter.answered || err != nil
			// A server that wants a sign-in may refuse the older greeting, which comes next, for its age.
			if !wire.HasReason(l.greeter.refusal, wire.ReasonSignIn) {
				l.greeter.refusal = cause
			}
		})
	case err == nil:
		r.post.failure.Store(nil)
	default:
		r.post.failure.Store(&err)
	}
}

func (l *remote) unreached(req *http.Request, err error, connected bool) error {
	if !errors.Is(err, context.Canceled) {
		l.conn.note("%s failed: %s", req.Method, l.conn.scrub.text(err.Error()))
	}
	if worded, ok := errors.AsType[*wire.Error](err); ok {
		return &lostError{cause: worded}
	}
	if connected {
		return &lostError{cause: errBroken, seen: true}
	}
	return &lostError{cause: source.Unavailable("The server at %s %s.", l.origin, rest.Problem(err))}
}

// refused words an answer that is no success. The SDK is left a body of bounded size.
func (l *remote) refused(req *http.Request, resp *http.Response, r *request) error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxRefusalBytes)) // a part will do
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	status := resp.StatusCode
	if req.Method != http.MethodPost {
		return nil
	}
	l.conn.note("HTTP %d: %s", status, l.conn.scrub.text(strings.TrimSpace(resp.Header.Get("Location")+" "+string(body))))
	m, isRPC := parseOne(body)
	failure := wire.Errorf(wire.TransportError, "The server answered HTTP %d (%s).", status, http.StatusText(status)).Because(wire.ReasonFailed)
	failure.Detail.Status = status
	switch {
	case status == http.StatusUnauthorized:
		return &lostError{cause: source.Unavailable("The server does not accept the credential that it is sent (HTTP 401). The owner can set a new one.")}
	case status < http.StatusBadRequest:
		failure.Message = "The server redirects to another address, where Plexus does not follow. The owner can make that its URL."
		return &lostError{cause: failure, seen: status == http.StatusSeeOther}
	case req.Header.Get(sessionHeader) != "" && isSessionGone(status, body):
		lost := &lostError{cause: errSessionGone, again: true}
		// The request is taken first, or the end of the connection would count it as seen.
		taken := r != nil && l.conn.take(r.id) != nil
		if l.greeter.broke(errSessionGone); taken {
			r.settle(nil, lost)
		}
		return lost
	// A 5xx whose error does not name the request is a framework's, for a handler that broke halfway.
	case isRPC && r != nil && m.Error.Kind() == '{' && !m.ambiguous && (status < http.StatusInternalServerError || m.number() == r.id):
		return &rpcError{l.conn.scrub.json(m.Error)}
	case r == nil && (status == http.StatusNotFound || status == http.StatusMethodNotAllowed):
		failure.Message += " Its URL must be that of Streamable HTTP, which often ends in /mcp; the older /sse will not do."
	}
	// A server's own fault, or a proxy's, may come after the work is done.
	return &lostError{cause: failure, seen: status >= http.StatusInternalServerError}
}

var errSessionGone = source.Unavailable("The server has ended the session.")

// isSessionGone takes the protocol's 404, and the 400 with which many servers say the same.
func isSessionGone(status int, body []byte) bool {
	return status == http.StatusNotFound ||
		(status == http.StatusBadRequest && bytes.Contains(bytes.ToLower(body), []byte("session id")))
}

// readWhole takes an answer that is one message.
func (l *remote) readWhole(body io.ReadCloser, r *request) io.ReadCloser {
	defer body.Close()
	text, err := io.ReadAll(io.LimitReader(body, maxMessageBytes+1))
	cause := errGarbled
	switch {
	case err != nil:
		cause, text = errBroken, nil
	case len(text) > maxMessageBytes:
		cause, text = errTooLarge, nil
	}
	if text = l.intercept(text, r); r != nil {
		l.conn.fail(r, &lostError{cause: cause, seen: true}) // unless that was its answer
		text = r.standIn()
	} else if text == nil {
		l.greeter.update(func() { l.greeter.refusal = errNotMCP })
	}
	return io.NopCloser(bytes.NewReader(text))
}

// intercept returns text if that is for the SDK.
func (l *remote) intercept(text []byte, on *request) []byte {
	messages, answered := parse(text), false
	if messages == nil && len(text) > 0 {
		l.conn.note("not JSON-RPC: %s", l.conn.scrub.text(string(text)))
	}
	for i := range messages {
		if m := &messages[i]; m.isForSDK() && on == nil {
			l.greeter.update(func() { l.greeter.answered = true })
			return text
		} else if l.conn.receive(m, on) {
			answered = true
		}
	}
	if !answered && l.chatter.Add(int64(max(len(text), minChatter))) > maxChatter {
		l.greeter.broke(errChatter)
	}
	return nil
}

// standIn is the response that tells the SDK that a request's stream has served its purpose.
func (r *request) standIn() []byte {
	return append(appendID([]byte(`{"jsonrpc":"2.0","result":{},"id":`), r.id), '}')
}
