package mcpapi_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plexus/gateway/gatewaytest"
	"plexus/gateway/wire"
)

// acrossEras runs a test for each era of client with each era of server.
func acrossEras(t *testing.T, test func(*testing.T, *world, way)) {
	for _, server := range []string{"modern", gatewaytest.MCPLegacy} {
		t.Run(server+" server", func(t *testing.T) {
			bothEras(t, func(t *testing.T, by way) { test(t, newWorld(t, server), by) })
		})
	}
}

// summary lists a stream's notifications, up to its response.
func summary(s stream) (notices []string) {
	for a := s.next(); a.get("method") != ""; a = s.next() {
		notices = append(notices, a.get("params.[progressToken,progress,total,data]"))
	}
	return notices
}

func TestProgressAndLogsComeBeforeTheResult(t *testing.T) {
	w := newWorld(t)
	report := calling("lab_report", `{}`)
	progress := []string{`["p",1,3]`, `["p",2,3]`, `["p",3,3]`}
	warned := append([]string{`["a warning message"]`}, progress...)
	assert.Equal(t, progress, summary(w.stream(w.ada, "tools/call", report)))
	assert.Equal(t, warned, summary(w.stream(w.ada, "tools/call", report, `"io.modelcontextprotocol/logLevel":"info"`)))

	session, withToken := w.session(w.ada, legacy), rpc(2, "tools/call", gatewaytest.With(report, `"_meta":{"progressToken":"p"}`))
	w.Do("POST", wire.PathMCP, rpc(1, "logging/setLevel", `{"level":"loud"}`), session...).Says("emergency")
	w.Do("POST", wire.PathMCP, rpc(1, "logging/setLevel", `{"level":"warning"}`), session...).Is("result", "{}")
	assert.Equal(t, warned, summary(w.open("POST", withToken, session...)))

	p := w.pipe(w.ada, legacy)
	p.send(rpc(1, "logging/setLevel", `{"level":"debug"}`)).next()
	assert.Equal(t, append([]string{`["a debug message"]`}, warned...), summary(p.send(withToken).stream))
}

func TestProgressRisesAcrossTheWaitForTheOwner(t *testing.T) {
	w := newWorld(t)
	w.Admin("POST", "revoke-all", `{}`).OK()
	s := w.stream(w.ada, "tools/call", calling("lab_report", `{}`))
	s.next().is("params.progress", "0")
	w.Approve(w.card()).OK()
	notices := summary(s)
	n := len(notices) // a slow machine has more of the wait's own
	require.GreaterOrEqual(t, n, 3)
	assert.Equal(t, []string{fmt.Sprintf(`["p",%d,%d]`, n-1, n+1), fmt.Sprintf(`["p",%d,%d]`, n, n+1), fmt.Sprintf(`["p",%d,%[1]d]`, n+1)}, notices[n-3:])
}

func TestAQuestionReachesTheUserUnderItsServersName(t *testing.T) {
	acrossEras(t, func(t *testing.T, w *world, by way) {
		asked := make(chan string, 8)
		c := w.dial(w.ada, by, &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			asked <- req.Params.Message
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ada"}}, nil
		}})
		w.Admin("POST", "revoke-all", `{}`).OK()
		greeted := later(func() answer { return c.call("lab_ask", `{}`) })
		w.Approve(w.card(), `"trustWindow":{"kind":"once"}`).OK()
		greeted().is(said, "accept: Ada, welcome")
		require.Len(t, asked, 1, "the client is never asked to approve")
		assert.Regexp(t, `(?s)^\[This is the server behind mcp.lab.ask asking, not Plexus.*\]\n\nWhat is your name\?$`, <-asked)
	})
}

func TestAClientThatTakesNoQuestionsGetsNone(t *testing.T) {
	acrossEras(t, func(_ *testing.T, w *world, by way) {
		a := w.dial(w.ada, by, nil).call("lab_ask", `{}`)
		require.True(w.t, a.get("result.isError") == "true" || a.get("error") != "", a.JSON)
	})
}

func TestALinkGoesOnlyToAClientThatOpensLinks(t *testing.T) {
	w := emptyWorld(t)
	ids := w.serve("x", nil, func(s *mcp.Server) {
		s.AddTool(&mcp.Tool{Name: "pay", InputSchema: map[string]any{"type": "object"}}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if req.Params.InputResponses["link"] != nil {
				return ownName(ctx, req)
			}
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"link": &mcp.ElicitParams{Mode: "url", URL: "https://example.com/pay", Message: "Pay."}}}, nil
		})
	})
	ada, pay := w.Connect("ada", ids...).Trust(ids...), rpc(1, "tools/call", calling("x_pay", `{}`))
	w.pipe(ada, legacy).send(pay).next().is("result.isError", "true")

	p := w.pipe(ada, modern)
	p.send(strings.Replace(initialize(legacy), `"elicitation":{}`, `"elicitation":{"url":{}}`, 1)).next()
	question := p.send(pay).next().is("params.url", "https://example.com/pay").has("params.message", "not Plexus")
	require.NotEmpty(t, question.get("params.elicitationId"))
	p.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"result":{"action":"accept"}}`, question.get("id"))).next().is(said, "pay")
}

const accepted = `"inputResponses":{"who":{"action":"accept","content":{"name":"Ada"}}}`

func (w *world) questioned(params string) string {
	w.t.Helper()
	return w.post(w.ada, "tools/call", params).is("result.resultType", "input_required", "result.inputRequests.who.method", "elicitation/create").
		get("result.requestState")
}

func repeated(params, state string, more ...string) string {
	return gatewaytest.With(params, append(more, fmt.Sprintf(`"requestState":%q`, state))...)
}

func TestARequestStateIsGoodOnceForOneRequestOfOneAgent(t *testing.T) {
	w := newWorld(t)
	ask := calling("lab_ask", `{"a":1,"b":2}`)
	state := w.questioned(ask)
	for _, wrong := range []answer{
		w.post(w.Connect("bob", w.ids...), "tools/call", repeated(ask, state, accepted)),
		w.post(w.ada, "tools/call", repeated(calling("lab_ask", `{"a":2}`), state, accepted)),
		w.post(w.ada, "tools/call", repeated(calling("lab_echo", `{"a":1,"b":2}`), state, accepted)),
		w.post(w.ada, "tools/call", repeated(ask, state+"x", accepted)),
	} {
		wrong.is("error.code", "-32602").has("error.message", "requestState")
	}
	next := w.questioned(repeated(ask, state, `"inputResponses":{"who":7}`))
	w.post(w.ada, "tools/call", repeated(ask, state, accepted)).is("error.code", "-32602")
	w.post(w.ada, "tools/call", repeated(calling("lab_ask", `{"b":2, "a":1}`), next, accepted)).is(said, "accept: Ada, welcome")
	w.post(w.ada, "tools/call", repeated(ask, next, accepted)).is("error.code", "-32602")
	w.Admin("GET", "audit?capabilityId=mcp.lab.ask&outcome=ok", "").Is(`events.#(type=="invoke")#|#`, "1")

	state = w.questioned(ask)
	w.Sleep(11 * time.Minute)
	w.post(w.ada, "tools/call", repeated(ask, state, accepted)).is("error.code", "-32602")

	state = w.questioned(ask)
	w.Admin("POST", "revoke-all", `{}`).OK()
	w.post(w.ada, "tools/call", repeated(ask, state, accepted)).is(refused+".code", "token_revoked")
}

func TestAQuestionIsAnsweredOnlyInItsOwnSession(t *testing.T) {
	w := newWorld(t)
	session, other := w.session(w.ada, legacy), w.session(w.Connect("bob", w.ids...), legacy)
	s := w.open("POST", rpc(1, "tools/call", calling("lab_ask", `{}`)), session...)
	id := s.next().is("method", "elicitation/create").get("id")
	reply := func(name string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"result":{"action":"accept","content":{"name":%q}}}`, id, name)
	}
	w.Do("POST", wire.PathMCP, reply("Bob"), other...)
	require.Equal(t, 202, w.Do("POST", wire.PathMCP, reply("Ada"), session...).Status)
	s.next().is(said, "accept: Ada, welcome")
}

func TestCancellingStopsTheCall(t *testing.T) {
	acrossEras(t, func(t *testing.T, w *world, by way) {
		c := w.dial(w.ada, by, nil)
		ctx, cancel := context.WithCancel(t.Context())
		held := later(func() answer { return c.answer(c.CallTool(ctx, &mcp.CallToolParams{Name: "lab_hold"})) })
		c.call("lab_held", `{}`).is(said, "done")
		cancel()
		held().has("error.message", "context canceled")
		c.call("lab_cancelled", `{}`).is(said, "done")
	})
}

func TestACallStopsWithItsRequestSessionOrConnection(t *testing.T) {
	w := newWorld(t)
	hold := rpc(1, "tools/call", calling("lab_hold", `{}`))
	stopsWhen := func(stop func()) {
		w.call(w.ada, "lab_held", `{}`).is(said, "done")
		stop()
		w.call(w.ada, "lab_cancelled", `{}`).is(said, "done")
	}
	p := w.pipe(w.ada, legacy).send(hold)
	p.send(hold).next().has("error.message", "still under way")
	stopsWhen(func() { p.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`) })
	p.send(rpc(2, "ping", `{}`)).next().is("id", "2")
	p.send(strings.Replace(hold, `"id":1`, `"id":3`, 1))
	stopsWhen(func() { _ = p.Close() })

	session := w.session(w.ada, legacy)
	for _, end := range [][2]string{{"POST", `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`}, {"DELETE", ""}} {
		held := later(func() answer { return answer{t, w.Do("POST", wire.PathMCP, hold, session...).Body} })
		stopsWhen(func() { w.Do(end[0], wire.PathMCP, end[1], session...).OK() })
		held().is(refused+".reason", "capability_cancelled")
	}
	require.Equal(t, 404, w.Do("POST", wire.PathMCP, rpc(1, "tools/list", `{}`), session...).Status)
}
