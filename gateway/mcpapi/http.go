package mcpapi

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"plexus/gateway/authority"
	"plexus/gateway/body"
	"plexus/gateway/wire"
)

var errTooLarge = rpcErrorf(jsonrpc.CodeInvalidRequest, "The message is over the limit of %d MiB.", wire.MaxBodyBytes>>20)

// ServeHTTP serves an agent that shows its PAT. Until it has, nothing of a body is kept or waited for.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := client{Server: s, pat: wire.Bearer(r), name: r.UserAgent()}
	caller, err := c.authenticate()
	if err != nil {
		s.turnAway(w, r, err)
		return
	}
	c.agent = s.agent(caller.Actor().ID)
	if r.Method == http.MethodGet && strings.EqualFold(r.Header.Get("Upgrade"), wire.MCPUpgrade) {
		c.upgrade(r.Context(), w, caller)
		return
	}
	var in *session
	if id := r.Header.Get(sessionHeader); id != "" && r.Header.Get(versionHeader) < sessionless {
		if in = c.session(id); in == nil {
			// With a JSON-RPC error in it, some clients would not take this for the end of a session.
			http.Error(w, "This session has ended. Send initialize again, without "+sessionHeader+".", http.StatusNotFound)
			return
		}
		in.enter()
		defer in.leave()
	}
	switch {
	case r.Method == http.MethodPost:
		c.post(w, r, caller, in)
	case in == nil:
		s.sdk().stateless.ServeHTTP(w, r)
	case r.Method == http.MethodDelete:
		defer in.end()
		in.cancelAll()
		s.sdk().stateful.ServeHTTP(w, r)
	default:
		s.sdk().stateful.ServeHTTP(&paced{ResponseWriter: w, opened: in.feed.wake}, r)
	}
}

func (s *Server) turnAway(w http.ResponseWriter, r *http.Request, err error) {
	e := s.public(err)
	if e.HTTPStatus() == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="Plexus"`)
	}
	refuseUnread(w, r, e.HTTPStatus(), refusal(e))
}

// refuseUnread answers at once. It then lets the client finish sending, up to a point, so that
// it reads its refusal rather than a reset connection.
func refuseUnread(w http.ResponseWriter, r *http.Request, status int, failure *jsonrpc.Error) {
	control := http.NewResponseController(w)
	err := control.EnableFullDuplex()
	w.Header().Set("Connection", "close")
	writeJSON(w, status, response(nil, nil, failure))
	if err == nil && control.Flush() == nil {
		_, _ = io.CopyN(io.Discard, r.Body, 2*wire.MaxBodyBytes) // the refusal stands either way
	}
}

// post serves one message. in is the session that it names, if any.
func (c client) post(w http.ResponseWriter, r *http.Request, caller authority.Caller, in *session) {
	text, err := c.Bodies.Read(r, wire.MaxBodyBytes)
	if errors.Is(err, body.ErrTooLarge) {
		refuseUnread(w, r, http.StatusRequestEntityTooLarge, errTooLarge)
		return
	} else if err != nil {
		refuseUnread(w, r, http.StatusBadRequest, rpcErrorf(jsonrpc.CodeInvalidRequest, "The message was cut off, or came too slowly."))
		return
	}
	m, err := decode(text)
	if err != nil && !errors.Is(err, errUnfit) {
		writeJSON(w, http.StatusBadRequest, response(m.ID, nil, notParsed(err)))
		return
	}
	modern := r.Header.Get(versionHeader) >= sessionless || m.Params.Meta.Version >= sessionless
	handler := c.sdk().stateful
	switch {
	case modern:
		in, handler = &session{client: c}, c.sdk().stateless
	case in == nil && m.Method != methodInitialize:
		writeJSON(w, http.StatusBadRequest, response(m.ID, nil, rpcErrorf(jsonrpc.CodeInvalidRequest,
			"Send initialize first, and then its %s with each request; or use the revision %s.", sessionHeader, sessionless)))
		return
	case in == nil:
		in = &session{client: c}
	}
	switch {
	case m.isOurs() && headersFit(r.Header, m, modern):
		in.answerOverHTTP(w, r, caller, m)
	case in.overhear(m):
		w.WriteHeader(http.StatusAccepted)
	default:
		r = r.WithContext(in.in(r.Context()))
		r.Body = io.NopCloser(bytes.NewReader(text))
		handler.ServeHTTP(&paced{ResponseWriter: w}, r)
	}
}

func (s *session) answerOverHTTP(w http.ResponseWriter, r *http.Request, caller authority.Caller, m *message) {
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	req := s.newRequest(caller, m)
	if !req.modern {
		id := idOf(m.ID)
		if failure := s.track(id, cancel); failure != nil {
			writeJSON(w, http.StatusBadRequest, response(m.ID, nil, failure))
			return
		}
		defer s.untrack(id)
	}
	reply := newHTTPReply(w, req, func() { cancel(errGone) })
	defer reply.abandon()
	req.header, req.post, req.answer = r.Header, reply.out.post, reply.answer
	req.serve(ctx)
}
