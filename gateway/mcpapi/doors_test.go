package mcpapi_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plexus/gateway/authority"
	"plexus/gateway/gatewaytest"
	"plexus/gateway/wire"
)

var listTools = rpc(1, "tools/list", `{}`)

func TestOnlyAPATGetsIn(t *testing.T) {
	w := newWorld(t)
	w.Do("GET", wire.PathDiscovery, "").Is("auth.mcpUrl", w.URL.At(wire.PathMCP))
	for _, credential := range []string{"", "plx_agent_unknown", w.Key, w.ada.Session, w.ada.Ask("notes.read", `"allow"`).Get("token")} {
		stranger := &gatewaytest.Agent{PAT: credential}
		assert.Equal(t, 401, w.Do("POST", wire.PathMCP, initialize(legacy), headersOf(stranger)...).Says("plexus connect").Status)
		assert.Equal(t, 401, w.Do("GET", wire.PathMCP, "", headersOf(stranger, "Connection", "Upgrade", "Upgrade", wire.MCPUpgrade)...).Status)
	}
	for _, header := range [][]string{{"Origin", "https://example.com"}, {"Host", "example.com"}} {
		w.Do("POST", wire.PathMCP, initialize(legacy), headersOf(w.ada, header...)...).Refused(403, wire.HostForbidden)
	}
}

func TestARefusalDoesNotWaitForTheBody(t *testing.T) {
	w := newWorld(t)
	host := strings.TrimPrefix(string(w.URL), "http://")
	for status, headers := range map[int]string{
		401: "Content-Length: 1000000", 413: fmt.Sprintf("Authorization: Bearer %s\r\nContent-Length: %d", w.ada.PAT, wire.MaxBodyBytes+1),
	} {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", host)
		require.NoError(t, err)
		_, err = fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: %s\r\n%s\r\n\r\n", host, headers)
		require.NoError(t, err)
		resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(t, err)
		assert.Equal(t, status, resp.StatusCode)
		_, _ = resp.Body.Close(), conn.Close()
	}
}

func TestASessionIsItsAgentsAndEndsWithItsPAT(t *testing.T) {
	w := newWorld(t)
	status := func(headers ...string) int { return w.Do("POST", wire.PathMCP, listTools, headers...).Status }
	session, bob := w.session(w.ada, legacy), w.Connect("bob")
	assert.Equal(t, 200, status(session...))
	assert.Equal(t, 400, status(headersOf(w.ada)...))
	assert.Equal(t, 400, status(append(session, "Mcp-Protocol-Version", "2023-01-01")...))
	for _, method := range []string{"POST", "GET", "DELETE"} {
		assert.Equal(t, 404, w.Do(method, wire.PathMCP, listTools, append(session, headersOf(bob)...)...).Status)
	}

	events, p := w.open("GET", "", session...), w.pipe(w.ada, legacy)
	again := w.Connect("ada", w.ids...)
	assert.Empty(t, events.next().JSON)
	assert.Empty(t, p.next().JSON)
	assert.Equal(t, 401, status(session...))
	assert.Equal(t, 404, status(append(session, headersOf(again)...)...))
}

func TestIdleSessionsEnd(t *testing.T) {
	w := newWorld(t)
	status := func(session []string) int { return w.Do("POST", wire.PathMCP, listTools, session...).Status }
	listening, idle, used := w.session(w.ada, legacy), w.session(w.ada, legacy), w.session(w.ada, legacy)
	w.open("GET", "", listening...)
	w.Sleep(13 * time.Hour)
	assert.Equal(t, 200, status(used))
	w.Sleep(13 * time.Hour)
	assert.Equal(t, []int{200, 404, 200}, []int{status(listening), status(idle), status(used)})

	w.Sleep(time.Minute)
	for range authority.MaxSessions - 1 {
		w.session(w.ada, legacy)
	}
	assert.Equal(t, []int{200, 404}, []int{status(listening), status(used)})
}

func TestListsCountTowardsTheRate(t *testing.T) {
	w := newWorld(t)
	w.Stop()
	require.NoError(t, os.WriteFile(w.Path("auth-config.json"), []byte(`{"callsPerSecond":1}`), 0o600))
	w.Restart()
	for _, ask := range []func() string{
		func() string { return w.post(w.ada, "tools/list", `{}`).get("error.data.code") },
		func() string { return w.post(w.ada, "server/discover", `{}`).get("error.data.code") },
		func() string { return w.call(w.ada, wire.ToolSearch, `{}`).get(refused + ".code") },
	} {
		var codes []string
		for range 20 {
			codes = append(codes, ask())
		}
		assert.Contains(t, codes, "rate_limited")
	}
}

func badMessages() map[string][2]string {
	echo := func(arguments string) string { return rpc(7, "tools/call", calling("lab_echo", arguments)) }
	return map[string][2]string{
		"not JSON":      {`hello`, `[null,-32700]`},
		"cut short":     {`{"jsonrpc":"2.0","id":7,"method":"ping"`, `[7,-32700]`},
		"a key twice":   {echo(`{"text":"a","text":"b"}`), `[7,-32700]`},
		"not UTF-8":     {echo("{\"text\":\"\xff\"}"), `[7,-32700]`},
		"too deep":      {echo(`{"a":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + `}`), `[7,-32700]`},
		"a wrong type":  {rpc(7, "tools/call", `{"name":3}`), `[7,-32602]`},
		"no such tool":  {rpc(7, "tools/call", `{}`), `[7,-32602]`},
		"no such place": {rpc(7, "resources/read", `{"uri":"x:y"}`), `[7,-32002]`},
	}
}

func TestABadMessageGetsAnErrorAndTheSessionGoesOn(t *testing.T) {
	w := newWorld(t)
	session, p := w.session(w.ada, legacy), w.pipe(w.ada, legacy)
	for name, bad := range badMessages() {
		assert.Equal(t, bad[1], w.Do("POST", wire.PathMCP, bad[0], session...).Get("[id,error.code]"), name)
		assert.Equal(t, bad[1], p.send(bad[0]).next().get("[id,error.code]"), name)
	}
	for line, want := range map[string]string{
		`42`: `[null,-32600]`, `{}`: `[null,-32600]`, `{"id":7,"method":"ping"}`: `[7,-32600]`, `[]`: `[null,-32600]`,
		`{"jsonrpc":"2.0","id":{},"method":"ping"}`: `[null,-32600]`, "[" + listTools + "]": `[null,-32600]`,
		rpc(7, "tasks/list", `{}`): `[7,-32601]`,
		rpc(7, "tools/call", calling("lab_echo", object("text", strings.Repeat("x", wire.MaxBodyBytes)))): `[7,-32600]`,
	} {
		assert.Equal(t, want, p.send(line).next().get("[id,error.code]"), "%.60s", line)
	}
	p.send("").send("\uFEFF"+rpc("last", "tools/call", calling("lab_echo", `{"text":"hi"}`))+"\r").next().is("id", "last", said, "hi")
	w.Do("POST", wire.PathMCP, listTools, session...).Is("result.tools.0.name", wire.ToolSearch)
	w.pipe(w.ada, modern).send(listTools).next().is("error.code", "-32600")
}

func TestABatchIsAnsweredAsOne(t *testing.T) {
	w := newWorld(t)
	const revision, exact = "2025-03-26", `{"text":"hi","id":9007199254740993}`
	batch := "[" + strings.Join([]string{
		rpc(1, "ping", `{}`), `{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		rpc("b", "tools/call", calling("lab_echo", exact)), rpc(3, "tools/call", `{"name":"none"}`), rpc(4, "prompts/list", `{}`),
	}, ",") + "]"
	p := w.pipe(w.ada, revision)
	for _, a := range []answer{p.send(batch).next(), {t, w.Do("POST", wire.PathMCP, batch, w.session(w.ada, revision)...).Body}} {
		a.is("#", "4", "#(id==1).result", "{}", `#(id=="b").result.structuredContent`, exact, "#(id==3).error.code", "-32602", "#(id==4).result.prompts.#", "1")
	}
	p.send("["+listTools+","+listTools+"]").next().has("error.message", "an id of its own")
}

func TestHeadersMustRepeatTheBody(t *testing.T) {
	w := newWorld(t)
	echo := func(arguments string, headers ...string) gatewaytest.Reply {
		params := calling("lab_echo", arguments)
		return w.Do("POST", wire.PathMCP, rpc(1, "tools/call", alone(params)), aloneHeaders(w.ada, "tools/call", params, headers...)...)
	}
	echo(`{"region":"eu"}`, "Mcp-Param-Region", "eu").Is("result.structuredContent.region", "eu")
	echo(`{"region":"Zürich"}`, "Mcp-Param-Region", "=?base64?WsO8cmljaA==?=").Is("result.structuredContent.region", "Zürich")
	for _, reply := range []gatewaytest.Reply{
		echo(`{"region":"eu"}`), echo(`{"region":"eu"}`, "Mcp-Param-Region", "us"), echo(`{}`, "Mcp-Param-Region", "eu"),
		echo(`{"region":"Zürich"}`, "Mcp-Param-Region", "Zürich"), echo(`{"region":""}`, "Mcp-Param-Region", "=?base64?!?="),
		echo(`{}`, "Mcp-Name", "lab_pid"), echo(`{}`, "Mcp-Method", "tools/list"), echo(`{}`, "Mcp-Protocol-Version", legacy),
	} {
		assert.Equal(t, 400, reply.Is("error.code", "-32020").Status)
	}
}

func TestTwoPipesOfOneAgentWorkAtOnce(t *testing.T) {
	w := newWorld(t)
	one, two := w.pipe(w.ada, legacy), w.pipe(w.ada, modern)
	one.send(rpc(1, "tools/call", calling("lab_hold", `{}`)))
	two.send(rpc(1, "tools/call", alone(calling("lab_held", `{}`)))).next().is(said, "done")
	two.send(rpc(1, "tools/call", alone(calling("lab_proceed", `{}`)))).next().is(said, "done")
	one.next().is("id", "1", said, "done")
}

func TestShutdownAnswersWhatItCutsOff(t *testing.T) {
	w := newWorld(t)
	p := w.pipe(w.ada, legacy).send(rpc(1, "tools/call", calling("lab_hold", `{}`))).send(rpc(2, "tools/call", calling("lab_count", `{}`)))
	w.call(w.ada, "lab_held", `{}`)
	card := w.card()
	w.Stop()
	all := answer{t, "[" + p.next().JSON + "," + p.next().JSON + "]"}
	all.has("#(id==1)."+said, "shutting down").has("#(id==2)."+said, card)
	assert.Empty(t, p.next().JSON)
}
