package mcpapi

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"plexus/gateway/authority"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// request is a list or a call under way, whichever door it came in by.
type request struct {
	*message
	client
	session *session
	caller  authority.Caller
	// modern is set for the revisions without sessions.
	modern      bool
	elicitation jsontext.Value
	logLevel    string

	// These are the door's. header is nil on a pipe, and post sends a message ahead of the answer.
	header http.Header
	post   func(message []byte)
	// answer is called once. stuck is as in [invoke.Answer].
	answer   func(result jsontext.Value, failure *jsonrpc.Error, stuck bool)
	answered sync.Once
}

func (s *session) newRequest(caller authority.Caller, m *message) *request {
	r := &request{message: m, client: s.client, session: s, caller: caller, modern: m.standsAlone()}
	if r.modern {
		r.elicitation, r.logLevel = m.Params.Meta.Capabilities.Elicitation, m.Params.Meta.LogLevel
	} else {
		s.mu.Lock()
		r.elicitation, r.logLevel = s.elicitation, s.level
		s.mu.Unlock()
	}
	if r.elicitation.Kind() != '{' {
		r.elicitation = nil
	}
	return r
}

func (r *request) serve(ctx context.Context) {
	defer func() {
		if cause := recover(); cause != nil {
			r.respond(nil, refusal(r.panicked(cause)), false)
		}
	}()
	result, failure := r.dispatch(ctx)
	r.respond(result, failure, false)
}

func (r *request) respond(result jsontext.Value, failure *jsonrpc.Error, stuck bool) {
	r.answered.Do(func() { r.answer(result, failure, stuck) })
}

func (r *request) dispatch(ctx context.Context) (jsontext.Value, *jsonrpc.Error) {
	if r.modern && r.Params.RequestState != "" {
		return r.carryOn(ctx)
	}
	switch r.Method {
	case methodCall:
		return r.callTool(ctx)
	case methodRead:
		return r.readResource(ctx)
	case methodGetPrompt:
		return r.getPrompt(ctx)
	case methodComplete:
		return r.complete(ctx)
	}
	if e := r.admit(); e != nil {
		return nil, refusal(e)
	}
	if r.Method == methodSetLevel {
		return r.setLevel()
	}
	return r.list()
}

// admit counts a request that does not reach the pipeline towards the agent's rate.
func (r *request) admit() *wire.Error {
	if err := r.Authority.Admit(r.caller); err != nil {
		return r.public(err)
	}
	return nil
}

func (r *request) setLevel() (jsontext.Value, *jsonrpc.Error) {
	if !slices.Contains(source.LogLevels, r.Params.Level) {
		return nil, invalidParams(`"level" must be one of %q.`, source.LogLevels)
	}
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	r.session.level = r.Params.Level
	return emptyObject, nil
}

// envelope has the members that a revision without sessions wants of a result of Plexus's own.
type envelope struct {
	ResultType string     `json:"resultType,omitzero"`
	TTL        *int       `json:"ttlMs,omitzero"`
	CacheScope string     `json:"cacheScope,omitzero"`
	Meta       resultMeta `json:"_meta,omitzero"`
}

type resultMeta struct {
	Server  *mcp.Implementation `json:"io.modelcontextprotocol/serverInfo,omitzero"`
	Refusal *cause              `json:"plexus/refusal,omitzero"`
}

func (r *request) envelope() envelope {
	if !r.modern {
		return envelope{}
	}
	return envelope{ResultType: "complete", Meta: resultMeta{Server: identity}}
}

// uncached is the envelope of a list or a read. Either is one agent's, and may be revoked at any time.
func (r *request) uncached() envelope {
	e := r.envelope()
	if r.modern {
		e.TTL, e.CacheScope = new(0), "private"
	}
	return e
}

// The same, for a server's own result.
var (
	isComplete = member{"resultType", quote("complete")}
	isStale    = member{"ttlMs", jsontext.Value("0")}
	isPrivate  = member{"cacheScope", quote("private")}
)

// verbatim returns a server's result, with only what the client's revision demands added.
func (r *request) verbatim(result jsontext.Value) jsontext.Value {
	switch {
	case !r.modern:
		return result
	case r.Method == methodRead:
		return with(result, isComplete, isStale, isPrivate)
	}
	// Every call comes by here, and gjson skips a long result without parsing it.
	switch kind := gjson.GetBytes(result, isComplete.name); {
	case kind.Raw == string(isComplete.value):
		return result
	case !kind.Exists() && bytes.HasPrefix(result, []byte(`{"`)) && bytes.HasSuffix(result, []byte("}")):
		return slices.Concat(result[:len(result)-1], []byte(`,"resultType":"complete"}`))
	}
	return with(result, isComplete)
}
