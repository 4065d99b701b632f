package mcp_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plexus/bridges/mcp"
	"plexus/gateway/gatewaytest"
	"plexus/gateway/wire"
)

func TestMain(m *testing.M) { gatewaytest.Main(m) }

// text is where a tool's one text is in a reply.
const text = "mcpResult.content.0.text"

// lab is a gateway with one MCP server, mcp:lab, and an agent that may call all of it.
type lab struct {
	*gatewaytest.Gateway
	t     *testing.T
	ids   []string
	agent *gatewaytest.Agent
}

func start(t *testing.T, route string) *lab {
	t.Helper()
	return add(t, gatewaytest.Start(t, mcp.Connector), route)
}

func add(t *testing.T, g *gatewaytest.Gateway, route string) *lab {
	t.Helper()
	l := &lab{Gateway: g, t: t, ids: g.AddMCP("lab", route)}
	l.agent = l.connect("ada")
	return l
}

func (l *lab) connect(id string) *gatewaytest.Agent {
	l.t.Helper()
	var callable []string
	for _, id := range l.ids {
		if id != "mcp.lab.how-to-use" {
			callable = append(callable, id)
		}
	}
	return l.Connect(id, l.ids...).Trust(callable...)
}

func (l *lab) call(name, input string) gatewaytest.Reply { return l.agent.Call("mcp.lab."+name, input) }

// hold starts a call that stays under way, and returns once the server has it.
func hold(agent *gatewaytest.Agent) <-chan gatewaytest.Reply {
	reply := make(chan gatewaytest.Reply, 1)
	go func() { reply <- agent.Call("mcp.lab.hold", `{}`) }()
	agent.Call("mcp.lab.held", `{}`).OK()
	return reply
}

func (l *lab) log() string { return l.Admin("GET", "sources/mcp:lab/log", "").OK().Get("lines.#.text") }

// eventually waits for what nothing announces.
func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, 30*time.Second, 5*time.Millisecond)
}

func (l *lab) logs(text string) {
	l.t.Helper()
	eventually(l.t, func() bool { return strings.Contains(l.log(), text) })
}

// refusal returns why a server cannot be added.
func refusal(t *testing.T, route string) string {
	t.Helper()
	return gatewaytest.Start(t, mcp.Connector).Admin("POST", "sources", `{"id":"lab","kind":"mcp","route":`+route+`}`).
		Refused(http.StatusUnprocessableEntity, wire.InvalidRequest).Get("error.message")
}

// everyWay runs a test on the SDK's server over each transport, in each era.
func everyWay(t *testing.T, test func(t *testing.T, route string)) {
	t.Parallel()
	for era, options := range map[string][]string{"modern": nil, "legacy": {gatewaytest.MCPLegacy}} {
		t.Run("stdio "+era, func(t *testing.T) {
			t.Parallel()
			test(t, gatewaytest.MCPRoute(t, options...))
		})
		t.Run("http "+era, func(t *testing.T) {
			t.Parallel()
			test(t, at(gatewaytest.Serve(t, gatewaytest.MCPHandler(options...))))
		})
	}
}

func at(url string) string { return fmt.Sprintf(`{"url":%q}`, url) }

const (
	readme = "resource.readme-942a6498"
	note   = "template.notes-id-4c44f6e7"
)

func TestEachPrimitiveIsCalledAndAnswersAsItsServerDid(t *testing.T) {
	everyWay(t, func(t *testing.T, route string) {
		l := start(t, route)
		assert.Subset(t, l.ids, []string{"mcp.lab.echo", "mcp.lab.prompt.greet", "mcp.lab." + readme, "mcp.lab." + note, "mcp.lab.how-to-use"})

		const arguments = `{"text":"hi","region":"Zürich","id":9007199254740993,"a":1.10}`
		assert.Contains(t, l.call("echo", arguments).OK().Is(text, "hi").Body, `"structuredContent":`+arguments)
		l.call("count", `{}`).Is(text, "1")
		l.call("count", `{}`).Is(text, "2")
		l.call("prompt.greet", `{"name":"Ada"}`).Is("mcpResult.messages.0.content.text", "Greet Ada")
		l.call("prompt.greet", `{}`).Refused(http.StatusUnprocessableEntity, wire.SchemaValidation)
		l.call(readme, `{}`).Is("mcpResult.contents.0.text", "This is test://readme")
		l.call(note, `{"uri":"test://notes/7"}`).Is("mcpResult.contents.0.text", "This is test://notes/7")
		l.call(note, `{"uri":"test://readme"}`).Because(wire.ReasonInvalidArguments)

		l.call("fail", `{}`).Refused(http.StatusOK, wire.MCPToolError).Is(text, "It went wrong.")
		l.call("refuse", `{}`).Says("not today").Is("error.detail.rpc", `{"code":4711,"message":"not today","data":{"retry":9007199254740993}}`)
	})
}

func TestACardShowsWhatATemplateWouldRead(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, mcp.Connector)
	g.Admin("POST", "sources", `{"id":"lab","kind":"mcp","approval":"ask","route":`+gatewaytest.MCPRoute(t)+`}`).OK()
	l := &lab{Gateway: g, agent: g.Connect("ada", "mcp.lab."+note)}
	l.call(note, `{"uri":"test://other/7"}`).Because(wire.ReasonInvalidArguments)
	l.Admin("GET", "pending", "").Is("pending.#", "0")
	card := l.call(note, `{"uri":"test://notes/7"}`).Waits()
	assert.Contains(t, l.Card(card).Body, "ada wants to read “test://notes/7”")
	l.Approve(card).OK()
	l.call(note, `{"uri":"test://notes/7"}`).OK()
}

func TestResultsKeepWhatNoSDKKnows(t *testing.T) {
	t.Parallel()
	const result = `{"z":1e400,"content":[{"type":"hologram","depth":1.50}],"structuredContent":{"id":9007199254740993,"a":"<é>"},"_meta":{"x":null}}`
	l := start(t, newPuppet(t, func(c cue) bool {
		return c.calls("odd") && c.answer(result) ||
			c.calls("halved") && c.answer(`{"content":[{"type":"text","text":"cut \ud83d"}]}`) ||
			c.calls("long") && c.answer(saying(strings.Repeat("x", 9<<20)))
	}, reader("odd"), reader("halved"), reader("long")).route)
	l.call("odd", `{}`).OK().Is("mcpResult", result)
	l.call("halved", `{}`).OK().Is(text, "cut \uFFFD")
	l.call("long", `{}`).OK().Is("artifact.mediaType", wire.MediaJSON)
}

func TestManyCallsShareAConnectionAndEachGetsItsOwnAnswer(t *testing.T) {
	everyWay(t, func(t *testing.T, route string) {
		l := start(t, route)
		held := hold(l.agent)
		var calls sync.WaitGroup
		for i := range 40 {
			calls.Go(func() {
				said := strings.Repeat(fmt.Sprint(i, " "), i*i*20)
				assert.Equal(t, said, l.call("echo", gatewaytest.JSON("text", said)).Get(text))
			})
		}
		calls.Wait()
		l.call("proceed", `{}`).OK()
		(<-held).OK().Is(text, "done")
	})
}

func TestCancellationReachesTheServer(t *testing.T) {
	everyWay(t, func(t *testing.T, route string) {
		l := start(t, route)
		run := l.agent.Call("mcp.lab.hold", `{}`, `"async":true`).Get("run.runId")
		l.call("held", `{}`).OK()
		l.agent.Send("POST", "/invoke/cancel", gatewaytest.JSON("runId", run)).OK()
		l.call("cancelled", `{}`).OK()
	})
}

func TestACallMayTakeTenMinutesUnlessTheRouteSaysOtherwise(t *testing.T) {
	t.Parallel()
	route := gatewaytest.MCPRoute(t)
	assert.Equal(t, 10*time.Minute, open(t, route).capabilities["hold"].Timeout)
	assert.Equal(t, time.Hour, open(t, gatewaytest.With(route, `"timeoutMs":3600000`)).capabilities["hold"].Timeout)
}
