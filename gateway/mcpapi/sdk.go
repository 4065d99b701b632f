package mcpapi

import (
	"context"
	stdjson "encoding/json"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"plexus/gateway/authority"
	"plexus/gateway/wire"
)

const instructions = "Plexus gives you the tools, files and apps that the owner of this computer chose for you. " +
	"Some calls need the owner's approval, which they give in Plexus and you cannot give for them. Such a call waits, " +
	"and then returns its result. If it returns a pending id instead, tell the user, and pass the id to " + wire.ToolWait + ": " +
	"the action runs once, however often you wait. Do not repeat or work around a call that was denied. " +
	"Your list of tools may be partial or out of date: " + wire.ToolSearch + " finds all that you may use, " +
	wire.ToolDescribe + " gives an input schema or the text of a skill, and " + wire.ToolCall + " calls by name."

var identity = &mcp.Implementation{Name: "plexus", Title: "Plexus", Version: wire.Version}

// frame is the SDK's part. Its one server holds no features, and so serves all agents.
type frame struct {
	server *mcp.Server
	// Over HTTP the SDK serves either the revisions with sessions or those without.
	stateful, stateless http.Handler
	// send notifies one session, where the SDK's own methods would tell all.
	send mcp.MethodHandler
}

func (s *Server) newFrame() *frame {
	f := &frame{server: mcp.NewServer(identity, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{
			Tools:       &mcp.ToolCapabilities{ListChanged: true},
			Prompts:     &mcp.PromptCapabilities{ListChanged: true},
			Resources:   &mcp.ResourceCapabilities{ListChanged: true, Subscribe: true},
			Completions: &mcp.CompletionCapabilities{},
			Logging:     &mcp.LoggingCapabilities{}, //nolint:staticcheck // every revision still has it
		},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})}
	f.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (_ mcp.Result, err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = refusal(s.panicked(cause))
				}
			}()
			in, _ := ctx.Value(sessionKey{}).(*session) // each door puts it there
			return in.receive(ctx, method, req, next)
		}
	})
	f.server.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		f.send = next
		return next
	})
	handler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return f.server }, &mcp.StreamableHTTPOptions{
			Stateless: stateless, JSONResponse: true, PropagateRequestCancellation: true, MaxRequestBodyBytes: wire.MaxBodyBytes,
		})
	}
	f.stateful, f.stateless = handler(false), handler(true)
	return f
}

// receive sees each message that the SDK has found in order.
func (s *session) receive(ctx context.Context, method string, req mcp.Request, next mcp.MethodHandler) (mcp.Result, error) {
	if !req.GetID().IsValid() {
		return next(ctx, method, req)
	}
	caller, err := s.authenticate()
	if err != nil {
		return nil, refusal(s.public(err))
	}
	switch req := req.(type) {
	case *mcp.SubscribeRequest:
		return &rawResult{json: emptyObject}, s.feed.watch(ctx, caller, req.Params.URI)
	case *mcp.UnsubscribeRequest:
		s.feed.unwatch(req.Params.URI)
		return &rawResult{json: emptyObject}, nil
	}
	if isOurMethod(method, false) {
		return s.answerWithin(ctx, caller, method, req)
	}
	if err := s.Authority.Admit(caller); err != nil {
		return nil, refusal(s.public(err))
	}
	if listen, ok := req.(*mcp.SubscriptionsListenRequest); ok {
		return s.listen(ctx, caller, listen)
	}
	result, err := next(ctx, method, req)
	if served, ok := req.GetSession().(*mcp.ServerSession); ok && method == methodInitialize && err == nil {
		s.initialized(caller, served)
	}
	return result, err
}

func (s *session) initialized(caller authority.Caller, served *mcp.ServerSession) {
	if s.feed == nil { // a pipe is held from its start
		s.hold(caller, served, func() {
			s.cancelAll()
			_ = served.Close() // nothing is left to fail
		})
	}
	s.feed.follow(&mcp.NotificationSubscriptions{ToolsListChanged: true, PromptsListChanged: true, ResourcesListChanged: true})
}

// answerWithin serves a list or a call that came through the SDK, as those of a batch over
// HTTP do. It gets its answer, and nothing ahead of that.
func (s *session) answerWithin(ctx context.Context, caller authority.Caller, method string, req mcp.Request) (mcp.Result, error) {
	m := &message{Method: method}
	text, err := stdjson.Marshal(req.GetParams())
	if err == nil {
		err = wire.Decode(text, &m.Params)
	}
	if err != nil {
		return nil, invalidParams("The params are not valid: %v.", err)
	}
	r := s.newRequest(caller, m)
	r.elicitation = nil
	if extra := req.GetExtra(); extra != nil {
		r.header = extra.Header
	}
	var result jsontext.Value
	failed := make(chan *jsonrpc.Error, 1)
	r.post = func([]byte) {}
	r.answer = func(answer jsontext.Value, failure *jsonrpc.Error, _ bool) {
		result = answer
		failed <- failure
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if failure := s.track(req.GetID(), cancel); failure != nil {
		return nil, failure
	}
	defer s.untrack(req.GetID())
	go r.serve(ctx)
	if failure := <-failed; failure != nil {
		return nil, failure
	}
	return &rawResult{json: result}, nil
}

// rawResult passes through the SDK as it is.
type rawResult struct {
	mcp.ResultBase
	json jsontext.Value
}

func (r *rawResult) MarshalJSON() ([]byte, error) { return r.json, nil }
