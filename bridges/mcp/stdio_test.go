package mcp_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plexus/bridges/mcp"
	"plexus/gateway/gatewaytest"
	"plexus/gateway/wire"
)

func TestWhatIsNotJSONRPCGoesToTheLog(t *testing.T) {
	t.Parallel()
	l := start(t, wrapped(t, `echo 'v1 ready'; echo '{"level":"info","id":1}'; echo '[1]'; printf '\033[31m\377\n\n'; echo 'to stderr' >&2; exec "$@"`))
	l.call("report", `{}`).OK()
	l.call("crash", `{}`)
	for _, line := range []string{"[ada] started", "[ada] stdout: v1 ready", `stdout: {\"level\"`, "[ada] stderr: to stderr", "exit code 3"} {
		l.logs(line)
	}
	assert.NotContains(t, l.log(), `\u001b`)
}

func TestAnAnswerIsFoundAmongWhatElseIsPrinted(t *testing.T) {
	t.Parallel()
	l := start(t, newPuppet(t, func(c cue) bool {
		return c.calls("crlf") && c.say("\uFEFF"+c.response("result", saying("crlf"))+"\r") ||
			c.calls("glued") && c.say("working..."+c.response("result", saying("glued"))) ||
			c.calls("logged") && c.say("got "+strings.TrimSpace(c.Raw), "got "+c.response("error", `{"code":1}`), c.response("result", saying("logged"))) ||
			c.calls("batch") && c.say("["+notice("message", `{"level":"info","data":"in a batch"}`)+","+c.response("result", saying("batch"))+"]") ||
			c.calls("stray") && c.say(`{"jsonrpc":"2.0","id":99999,"result":{}}`, `{"jsonrpc":"2.0","id":1,"result":{}}`, c.response("result", saying("stray")), c.response("result", saying("again")))
	}, tool("crlf"), tool("glued"), tool("logged"), tool("batch"), tool("stray")).route)
	for _, name := range []string{"stray", "crlf", "glued", "logged", "batch"} {
		l.call(name, `{}`).Is(text, name)
	}
}

func TestNothingStartsUntilItIsCalledAndEachAgentHasItsOwn(t *testing.T) {
	t.Parallel()
	l := start(t, gatewaytest.MCPRoute(t))
	l.Restart()
	l.agent.Handshake().OK()
	assert.NotContains(t, l.log(), "started")
	pid := l.call("pid", `{}`).OK().Get(text)
	l.call("pid", `{}`).Is(text, pid)
	assert.NotEqual(t, pid, l.connect("bob").Call("mcp.lab.pid", `{}`).OK().Get(text))
}

// stubborn starts the server beside a child that takes no notice of its stdin, nor of SIGTERM.
func stubborn(t *testing.T, life *gatewaytest.Lifeline) string {
	return wrapped(t, life.Hold+`(trap '' TERM; exec sleep 600) &`+"\n"+`"$@"; sleep 600`)
}

func TestNoDescendantOutlivesItsAccess(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*lab){
		"disabled": func(l *lab) { l.Admin("POST", "sources/mcp:lab/disable", "").OK() },
		"removed":  func(l *lab) { l.Admin("DELETE", "sources/mcp:lab", "").OK() },
		"revoked":  func(l *lab) { l.Admin("POST", "agents/revoke", `{"agentId":"ada"}`).OK() },
		"stopped":  func(l *lab) { l.Stop() },
	} {
		t.Run(name, func(t *testing.T) {
			life := gatewaytest.NewLifeline(t)
			l := start(t, stubborn(t, life))
			life.AwaitEnd()
			held := hold(l.agent)
			end(l)
			life.AwaitEnd()
			assert.NotEqual(t, "true", (<-held).Get("ok"))
		})
	}
}

func TestASharedServerEndsOnlyAfterTheCallsOfOthers(t *testing.T) {
	t.Parallel()
	life := gatewaytest.NewLifeline(t)
	l := start(t, gatewaytest.With(stubborn(t, life), `"shared":true`))
	bob := l.connect("bob")
	held := hold(bob)
	l.call("echo", `{}`).OK()
	l.Admin("POST", "agents/revoke", `{"agentId":"ada"}`).OK()
	bob.Call("mcp.lab.proceed", `{}`)
	(<-held).OK()
	life.AwaitEnd()
	bob.Call("mcp.lab.echo", `{}`).OK()
}

func TestACallThatIsCutOffIsNotSentAgain(t *testing.T) {
	t.Parallel()
	p := newPuppet(t, func(c cue) bool { return c.is("tools/call") && !c.calls("fine") && c.exit() }, tool("write"), reader("read"), tool("fine"))
	l := start(t, p.route)
	l.call("write", `{}`).Because(wire.ReasonOutcomeUnknown).Says("exit code 7").Says("not sent again")
	l.call("read", `{}`).Because(wire.ReasonFailed).Says("can be repeated")
	l.call("fine", `{}`).OK()
	assert.Equal(t, 3, p.count("tools/call"))
}

// listing is the shell code of a legacy server with the tool a, up to its answer to tools/list.
const listing = `read -r l; echo '{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no"}}'
read -r l; echo '{"jsonrpc":"2.0","id":2,"result":{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}}'
read -r l; read -r l; echo '{"jsonrpc":"2.0","id":1000,"result":{"tools":[{"name":"a","inputSchema":{"type":"object"}}]}}'
`

func TestACallThatTheServerNeverReadGoesToANewOne(t *testing.T) {
	t.Parallel()
	dir := gatewaytest.NewFolder(t)
	l := start(t, gatewaytest.JSON("cwd", dir.Dir, "command", dir.Script("server", listing+`
if [ -f doomed ]; then rm doomed; sleep 1; exit 1; fi
read -r l; echo '{"jsonrpc":"2.0","id":1001,"result":{"content":[]}}'; read -r l`)))
	dir.Write("doomed", "")
	l.call("a", `{}`).OK()
	assert.Equal(t, 2, strings.Count(l.log(), "[ada] started"))
}

func TestAServerThatDoesNotReadHoldsNoCallPastItsTime(t *testing.T) {
	t.Parallel()
	l := start(t, wrapped(t, listing+"exec sleep 600"))
	for range 3 {
		l.agent.Call("mcp.lab.a", gatewaytest.JSON("text", strings.Repeat("x", 1<<20)), `"timeoutMs":300`).
			Because(wire.ReasonOutcomeUnknown).Says("time limit of 300ms")
	}
}

func TestADeadOrSilentServerIsNamedAndSpoilsNoOther(t *testing.T) {
	t.Parallel()
	assert.Contains(t, refusal(t, `{"command":"no-such-server"}`), "is not installed")
	assert.Regexp(t, "exit code 4.*It said: no database", refusal(t, wrapped(t, "echo no database >&2; exit 4")))
	assert.Contains(t, refusal(t, gatewaytest.With(wrapped(t, "exec sleep 600"), `"timeoutMs":200`)), "did not answer MCP's handshake within 200ms")
	assert.Contains(t, refusal(t, newPuppet(t, func(c cue) bool {
		return c.is("initialize") && c.answer(`{"protocolVersion":"1999-01-01","capabilities":{}}`)
	}).route), "1999-01-01")

	dir := gatewaytest.NewFolder(t)
	l := start(t, gatewaytest.With(wrapped(t, `[ -f broken ] && { echo "$PWD is broken" >&2; exit 4; }; exec "$@"`), `"cwd":"`+dir.Dir+`"`))
	other := l.Connect("bob", l.AddMCP("other", gatewaytest.MCPRoute(t))...)
	dir.Write("broken", "")
	failed := l.call("count", `{}`).Refused(http.StatusServiceUnavailable, wire.SourceUnavailable).Says("exit code 4").Says("plexus sources log")
	assert.NotContains(t, failed.Body, dir.Dir)
	l.Admin("GET", "sources", "").Is(`sources.#(id=="mcp:lab").health.status`, "unavailable")
	eventually(t, func() bool { return strings.Contains(l.call("count", `{}`).Body, "times in a row") })
	other.Call("mcp.other.echo", `{}`).OK()

	require.NoError(t, os.Remove(dir.Path("broken")))
	eventually(t, func() bool { return l.call("count", `{}`).Get(text) == "1" })
	l.Admin("GET", "sources", "").Is(`sources.#(id=="mcp:lab").health.status`, "ok")
}

func TestAFloodEndsTheServerAndTheLogStaysSmall(t *testing.T) {
	t.Parallel()
	line := strings.Repeat("x", 30000)
	for flood, says := range map[string]string{
		"yes " + line:                   "that was no answer",
		"yes " + line + " >&2":          "to stderr",
		"yes " + line + ` | tr -d '\n'`: "a message over the limit of 64 MiB",
	} {
		l := start(t, wrapped(t, listing+"read -r l && "+flood))
		l.call("a", `{}`).Because(wire.ReasonOutcomeUnknown).Says(says)
		assert.Less(t, len(l.log()), 3<<20)
	}
}

func TestAnAnswerThatCannotBeReadInOneWayIsRefused(t *testing.T) {
	t.Parallel()
	l := start(t, newPuppet(t, func(c cue) bool {
		return c.calls("twice") && c.answer(`{"isError":false,"isError":true}`) || c.calls("null") && c.answer(`null`) ||
			c.calls("nan") && c.answer(`{"structuredContent":{"mean":NaN}}`)
	}, reader("twice"), reader("nan"), tool("null"), tool("fine")).route)
	l.call("twice", `{}`).Because(wire.ReasonInvalidResult)
	l.call("nan", `{}`).Because(wire.ReasonInvalidResult)
	l.call("null", `{}`).Because(wire.ReasonOutcomeUnknown)
	l.call("fine", `{}`).OK()
}

func TestAServerThatCannotTakeDiscoverIsAskedOnlyOnce(t *testing.T) {
	t.Parallel()
	for name, reaction := range map[string]func(cue) bool{
		"ignores it": func(cue) bool { return true }, "dies of it": cue.exit,
		"answers no one": func(c cue) bool {
			return c.say(`{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"what?"}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPuppet(t, func(c cue) bool { return c.is("server/discover") && reaction(c) }, tool("a"))
			l := start(t, p.route)
			l.call("a", `{}`).OK()
			l.connect("bob").Call("mcp.lab.a", `{}`).OK()
			assert.Equal(t, 1, p.count("server/discover"))
		})
	}
}

func TestASlowStartIsNotTakenForALegacyServer(t *testing.T) {
	t.Parallel()
	t.Run("it reads late", func(t *testing.T) {
		t.Parallel()
		log := start(t, wrapped(t, `sleep 3; exec "$@"`)).log()
		assert.Contains(t, log, "MCP 2026-07-28")
		assert.NotContains(t, log, "does not answer")
	})
	t.Run("a wrapper reads for it", func(t *testing.T) {
		t.Parallel()
		var first atomic.Pointer[cue]
		p := newPuppet(t, func(c cue) bool {
			return c.is("server/discover") && (first.CompareAndSwap(nil, &c) || c.answer(discovered)) ||
				c.is("initialize") && first.Load().answer(discovered)
		}, tool("a"))
		l := start(t, p.route)
		l.call("a", `{}`).OK()
		assert.Contains(t, l.log(), "[ada] connected, with MCP 2026-07-28")
	})
}

func TestAProgramOnTheLoginShellsPathIsFound(t *testing.T) {
	command, args := gatewaytest.MCPCommand(t)
	home := gatewaytest.NewFolder(t, ".profile", `PATH="$HOME/bin:$PATH"`)
	home.Script("bin/plexus-test-runner", `exec plexus-test-engine "$@"`)
	home.Link("bin/plexus-test-engine", command)
	t.Setenv("HOME", home.Dir)
	t.Setenv("PATH", "/usr/bin:/bin")
	l := start(t, gatewaytest.JSON("command", "plexus-test-runner", "args", args))
	assert.Contains(t, l.call("env", `{"name":"PATH"}`).Get(text), filepath.Join(home.Dir, "bin"))
}

func TestSecretsAreHandedOverAndNeverComeBack(t *testing.T) {
	t.Parallel()
	const first, second = "first-Xk29dLq0", "second-Pq71mZa4"
	g := gatewaytest.Start(t, mcp.Connector)
	l := add(t, g, gatewaytest.With(wrapped(t, `echo "$API_KEY"; export LENGTH=${#API_KEY}; exec "$@"`), `"env":{"API_KEY":"`+first+`"}`))
	l.call("env", `{"name":"API_KEY"}`).Is(text, "[secret]")
	l.call("env", `{"name":"LENGTH"}`).Is(text, "14")
	l.logs("stderr: the variable is [secret]")
	assert.NotContains(t, l.log()+l.Admin("GET", "sources", "").Body, first)

	held := hold(l.agent)
	l.SetSecret("mcp.lab.api_key", second)
	l.call("env", `{"name":"LENGTH"}`).Is(text, "15")
	assert.Empty(t, held, "a call under way keeps its process")
	l.Admin("DELETE", "secrets/mcp.lab.api_key", "").OK()
	l.call("echo", `{}`).Says("plexus secret set mcp.lab.api_key")
}

func TestAnEverydayPasswordIsStoredAndRuinsNoResult(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, mcp.Connector)
	route := gatewaytest.With(wrapped(t, `[ "$DB_PASS" = sunshine ] && exec "$@"`), `"env":{"DB_PASS":"sunshine"}`)
	add(t, g, route).call("echo", `{"text":"sunshine"}`).Is(text, "sunshine")
	assert.NotContains(t, g.Admin("GET", "sources", "").Is("sources.0.route.env.DB_PASS", "${secret:mcp.lab.db_pass}").Body, "sunshine")

	named := open(t, gatewaytest.With(gatewaytest.MCPRoute(t), `"env":{"DB_PASS":"${secret:mine}"}`), "mine", "sunshine")
	assert.Equal(t, "[secret]", named.callWith("ada", "echo", `{"text":"sunshine"}`, nil).text())
}

func TestAServerThatHangsIsStartedAgain(t *testing.T) {
	t.Parallel()
	var hung atomic.Value
	p := newPuppet(t, func(c cue) bool {
		if c.calls("hang") {
			hung.Store(c.WriteCloser)
		}
		return hung.Load() == c.WriteCloser
	}, tool("hang"), reader("a"))
	l := start(t, gatewaytest.With(p.route, `"timeoutMs":3000`))
	l.call("a", `{}`).OK()
	l.agent.Call("mcp.lab.hang", `{}`, `"timeoutMs":300`).Because(wire.ReasonOutcomeUnknown)
	l.logs("[ada] closed")
	l.call("a", `{}`).OK()
	assert.Equal(t, 3, p.count("tools/call"))
}
