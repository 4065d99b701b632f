package mcp_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"plexus/bridges/mcp"
	"plexus/gateway"
	"plexus/gateway/child"
	"plexus/gateway/gatewaytest"
	"plexus/gateway/platform/stub"
	"plexus/gateway/secret"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// opened is a source with no gateway before it, so that a test can be the peer of a call.
type opened struct {
	t            *testing.T
	source       source.Source
	capabilities map[string]source.Capability
}

// open takes a route, and then the names and values of secrets.
func open(t *testing.T, route string, secrets ...string) *opened {
	t.Helper()
	host := stub.Platform(gateway.Home(t.TempDir()))
	env := source.Env{ID: "mcp:lab", Secrets: secret.In(host.Secrets()), Children: child.New(host, slog.Default()), Log: slog.Default(), Now: wire.SystemClock}
	for i := 0; i < len(secrets); i += 2 {
		require.NoError(t, env.Secrets.Set(secrets[i], secrets[i+1]))
	}
	s, err := mcp.Connector.Open(jsontext.Value(route), env)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = s.(io.Closer).Close(), env.Children.Close() })
	listing, err := s.(source.Lister).List(t.Context())
	require.NoError(t, err)
	o := &opened{t, s, map[string]source.Capability{}}
	for _, c := range s.(source.Lister).Offer(listing.Definitions) {
		o.capabilities[c.Name] = c
	}
	return o
}

type caller struct {
	source.Call
	actor string
}

func (c caller) Actor() string { return c.actor }

func (o *opened) as(actor string, peer *source.Peer) context.Context {
	ctx := source.WithCall(o.t.Context(), caller{actor: actor})
	if peer != nil {
		ctx = source.WithPeer(ctx, peer)
	}
	return ctx
}

type outcome struct {
	t      *testing.T
	result any
	err    error
}

func (o outcome) ok() gjson.Result {
	o.t.Helper()
	require.NoError(o.t, o.err)
	return gjson.ParseBytes(o.result.(source.Verbatim).Result)
}

func (o outcome) text() string { return o.ok().Get("content.0.text").Str }

func (o *opened) call(actor, name string, peer *source.Peer) outcome {
	return o.callWith(actor, name, `{}`, peer)
}

func (o *opened) callWith(actor, name, input string, peer *source.Peer) outcome {
	result, err := o.capabilities[name].Run(o.as(actor, peer), jsontext.Value(input))
	return outcome{o.t, result, err}
}

func (o *opened) aside(actor, name string, aside wire.Aside, input string, peer *source.Peer) outcome {
	result, err := o.capabilities[name].Aside(o.as(actor, peer), aside, jsontext.Value(input))
	return outcome{o.t, result, err}
}

// listener is a peer that keeps what it is told, and answers every question with a name.
type listener struct {
	source.Peer
	mu    sync.Mutex
	heard []string
}

func newListener(level string) *listener {
	l := &listener{}
	hear := func(path string) func(jsontext.Value) {
		return func(params jsontext.Value) {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.heard = append(l.heard, gjson.GetBytes(params, path).String())
		}
	}
	l.Peer = source.Peer{Progress: hear("progress"), Log: hear("data"), LogLevel: level, Elicitation: jsontext.Value("{\n}")}
	l.Elicit = func(_ context.Context, questions map[string]jsontext.Value) (map[string]jsontext.Value, error) {
		answers := map[string]jsontext.Value{}
		for key, params := range questions {
			hear("message")(params)
			answers[key] = jsontext.Value("{\"action\":\"accept\",\n\"content\":{\"name\":\"Ada\"}}")
		}
		return answers, nil
	}
	return l
}

func TestProgressAndLogsArriveBeforeTheResult(t *testing.T) {
	everyWay(t, func(t *testing.T, route string) {
		s := open(t, route)
		for range 20 {
			chatty, terse := newListener("debug"), newListener("warning")
			s.call("ada", "report", &chatty.Peer).ok()
			s.call("ada", "report", &terse.Peer).ok()
			require.Equal(t, []string{"a debug message", "a warning message", "1", "2", "3"}, chatty.heard)
			require.Equal(t, chatty.heard[1:], terse.heard)
		}
	})
}

func TestQuestionsReachTheCallersUser(t *testing.T) {
	everyWay(t, func(t *testing.T, route string) {
		s, user := open(t, route), newListener("")
		assert.Equal(t, "accept: Ada, welcome", s.call("ada", "ask", &user.Peer).text())
		assert.Equal(t, []string{"What is your name?"}, user.heard)
		assert.Regexp(t, "no one to ask|question for the user|elicitation", s.call("ada", "ask", nil).err)
		user.Elicitation = jsontext.Value(`{"url":{}}`)
		assert.Error(t, s.call("ada", "ask", &user.Peer).err, "it takes no form")
	})
}

func TestASharedConnectionRelaysOnlyWhatIsTiedToACall(t *testing.T) {
	t.Parallel()
	const shared = `"shared":true`
	piped, user := open(t, gatewaytest.With(gatewaytest.MCPRoute(t, gatewaytest.MCPLegacy), shared)), newListener("debug")
	piped.call("ada", "report", &user.Peer).ok()
	assert.ErrorContains(t, piped.call("ada", "ask", &user.Peer).err, "no one to ask")
	assert.Equal(t, []string{"1", "2", "3"}, user.heard)

	remote := open(t, gatewaytest.With(at(gatewaytest.Serve(t, gatewaytest.MCPHandler(gatewaytest.MCPLegacy))), shared))
	user, other := newListener("warning"), newListener("debug")
	var holding sync.WaitGroup
	holding.Go(func() { assert.NoError(t, remote.call("bob", "hold", &other.Peer).err) })
	remote.call("ada", "held", nil).ok()
	remote.call("ada", "report", &user.Peer).ok()
	remote.call("ada", "ask", &user.Peer).ok()
	remote.call("ada", "proceed", nil).ok()
	holding.Wait()
	assert.Equal(t, []string{"a warning message", "1", "2", "3", "What is your name?"}, user.heard)
	assert.Empty(t, other.heard)
}

func TestSamplingAndRootsAreRefused(t *testing.T) {
	t.Parallel()
	var call cue
	s := open(t, newPuppet(t, func(c cue) bool {
		switch {
		case c.is("initialize"):
			assert.JSONEq(t, `{"elicitation":{"form":{},"url":{}}}`, c.Get("params.capabilities").Raw)
		case c.is("tools/call"):
			call = c
			return c.say(fmt.Sprintf(`{"jsonrpc":"2.0","id":"mine","method":%s}`, c.Get("params.arguments.method").Raw))
		case c.Get("id").Str == "mine":
			return call.answer(saying(c.Get("result").Raw + c.Get("error.code").Raw))
		}
		return false
	}, tool("a")).route)
	for method, answer := range map[string]string{"sampling/createMessage": "-32601", "roots/list": "-32601", "ping": "{}"} {
		assert.Equal(t, answer, s.callWith("ada", "a", gatewaytest.JSON("method", method), &newListener("").Peer).text())
	}
}

const discovered = `{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`

func TestAModernServersWishesAreBounded(t *testing.T) {
	t.Parallel()
	needs := func(method string) string {
		return `{"resultType":"input_required","inputRequests":{"q":{"method":"` + method + `","params":{}}}}`
	}
	p := newPuppet(t, func(c cue) bool {
		return c.is("server/discover") && c.answer(discovered) ||
			c.calls("nag") && c.answer(needs("elicitation/create")) || c.calls("sample") && c.answer(needs("sampling/createMessage")) ||
			c.calls("die") && (c.Get("params.inputResponses").Exists() && c.exit() || c.answer(needs("elicitation/create")))
	}, tool("nag"), tool("sample"), tool("die"))
	s, user := open(t, p.route), newListener("")
	assert.ErrorContains(t, s.call("ada", "nag", &user.Peer).err, "limit of 16 rounds")
	assert.ErrorContains(t, s.call("ada", "sample", &user.Peer).err, "neither sampling nor roots")
	assert.True(t, wire.HasReason(s.call("ada", "die", &user.Peer).err, wire.ReasonOutcomeUnknown))
}

func TestArgumentsAreCompleted(t *testing.T) {
	everyWay(t, func(t *testing.T, route string) {
		s := open(t, route)
		for _, name := range []string{"prompt.greet", note} {
			completed := s.aside("ada", name, wire.AsideComplete, `{"argument":{"name":"name","value":"A"},"ref":{"type":"other"}}`, nil)
			assert.Equal(t, `["Ada"]`, completed.ok().Get("completion.values").Raw)
		}
	})
}

func (o *opened) watch(actor, name, input string) (updates chan struct{}, stop func()) {
	updates, unwatched := make(chan struct{}, 16), make(chan struct{})
	o.aside(actor, name, wire.AsideWatch, input, &source.Peer{Updated: func() { updates <- struct{}{} }, Unwatched: unwatched}).ok()
	return updates, func() { close(unwatched) }
}

func TestWatchersHearOfTheirOwnResource(t *testing.T) {
	everyWay(t, func(t *testing.T, route string) {
		s := open(t, gatewaytest.With(route, `"shared":true`))
		first, stop := s.watch("ada", readme, `{}`)
		second, _ := s.watch("bob", readme, `{}`)
		notes, _ := s.watch("ada", note, `{"uri":"test://notes/7"}`)
		s.callWith("ada", "touch", `{"uri":"test://readme"}`, nil).ok()
		<-first
		<-second
		assert.Empty(t, notes)
		stop()
		s.callWith("ada", "touch", `{"uri":"test://notes/7"}`, nil).ok()
		<-notes
		assert.Empty(t, second, "one change is told once")
		s.callWith("ada", "touch", `{"uri":"test://readme"}`, nil).ok()
		<-second
	})
}

func TestWhatIsRelayedHoldsNoSecret(t *testing.T) {
	t.Parallel()
	const value = "s3cret-\"value\""
	leak := gatewaytest.JSON("data", value, "progress", value, "level", "info")
	p := newPuppet(t, func(c cue) bool {
		return c.is("tools/call") && c.say(notice("message", leak),
			notice("progress", gatewaytest.With(leak, `"progressToken":`+c.Get("params._meta.progressToken").Raw)),
			c.response("error", gatewaytest.JSON("code", 1, "message", value, "data", leak)))
	}, gatewaytest.With(tool("a"), fmt.Sprintf(`"description":%q`, value)))
	s, user := open(t, gatewaytest.With(p.route, `"env":{"KEY":"${secret:key}"}`), "key", value), newListener("info")
	var failure *wire.Error
	require.ErrorAs(t, s.call("ada", "a", &user.Peer).err, &failure)
	assert.Equal(t, []string{secret.Mask, secret.Mask}, user.heard)
	assert.Equal(t, secret.Mask, s.capabilities["a"].Describe)
	assert.NotContains(t, failure.Message+string(failure.Detail.RPC), "s3cret")
	assert.Equal(t, 3, strings.Count(string(failure.Detail.RPC), secret.Mask))
}

func TestTheEndOfAVisitIsToldToTheCallThatGaveItsLink(t *testing.T) {
	t.Parallel()
	var call cue
	done := func(id string) string { return notice("elicitation/complete", gatewaytest.JSON("elicitationId", id)) }
	s := open(t, newPuppet(t, func(c cue) bool {
		if c.is("tools/call") {
			call = c
			return c.say(`{"jsonrpc":"2.0","id":"q","method":"elicitation/create","params":{"mode":"url","url":"https://a.example","elicitationId":"mine"}}`)
		}
		return c.Get("id").Str == "q" && c.say(done(""), done("other"), done("mine")) && call.answer(saying("paid"))
	}, tool("pay")).route)
	user, visited := newListener(""), make(chan string, 3)
	user.Elicitation, user.Visited = jsontext.Value(`{"url":{}}`), func(params jsontext.Value) { visited <- string(params) }
	s.call("ada", "pay", &user.Peer).ok()
	require.Len(t, visited, 1)
	assert.JSONEq(t, `{"elicitationId":"mine"}`, <-visited)
}
