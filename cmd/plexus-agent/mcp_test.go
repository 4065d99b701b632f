package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"plexus/gateway/client"
	"plexus/gateway/wire"
)

// side is the client, or one connection of the gateway, as a test plays it.
type side struct {
	t    *testing.T
	conn net.Conn
	r    *bufio.Reader
}

// say sends a message, given as its members without the version.
func (s side) say(members string) { s.raw(`{"jsonrpc":"2.0",` + members + "}\n") }

func (s side) raw(text string) {
	s.t.Helper()
	_, err := io.WriteString(s.conn, text)
	require.NoError(s.t, err)
}

// hears returns the next line, in which each path must have the value that follows it.
func (s side) hears(pathsAndValues ...string) gjson.Result {
	s.t.Helper()
	require.NoError(s.t, s.conn.SetReadDeadline(time.Now().Add(time.Minute)))
	text, err := s.r.ReadString('\n')
	require.NoError(s.t, err)
	for i := 0; i < len(pathsAndValues); i += 2 {
		require.Equal(s.t, pathsAndValues[i+1], gjson.Get(text, pathsAndValues[i]).String(), "%s in %.300s", pathsAndValues[i], text)
	}
	return gjson.Parse(text)
}

// grants answers the next request, which must have the method.
func (s side) grants(method, result string) gjson.Result {
	s.t.Helper()
	request := s.hears("method", method)
	s.say(`"id":` + request.Get("id").Raw + `,"result":` + result)
	return request
}

// stage is a bridge between a client and a gateway that both follow a test's script. The
// tests of cmd/plexus put it between real ones.
type stage struct {
	side
	stdin      net.Conn
	ended      chan error
	links      chan side
	url        wire.BaseURL
	credential atomic.Pointer[client.Credential]
	// tried has a value after the bridge has asked for the credential.
	tried chan struct{}
}

func newStage(t *testing.T, patience time.Duration) *stage {
	t.Helper()
	t.Parallel()
	s := &stage{ended: make(chan error, 1), links: make(chan side, 8), tried: make(chan struct{}, 1)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer good" {
			http.Error(w, `{"error":{"code":-32010,"message":"Unknown.","data":{"code":"session_expired"}}}`, http.StatusUnauthorized)
		} else if conn, buffered, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", wire.MCPUpgrade)
			s.links <- side{t, conn, buffered.Reader}
		}
	}))
	t.Cleanup(server.Close)
	s.url = wire.BaseURL(server.URL)
	s.enroll(s.url, "good")
	stdin, input := net.Pipe()
	output, stdout := net.Pipe()
	s.stdin, s.side = input, side{t, duplex{output, input}, bufio.NewReader(output)}
	b := newBridge(func() (client.Credential, error) {
		credential := *s.credential.Load()
		select {
		case s.tried <- struct{}{}:
		default:
		}
		return credential, nil
	}, stdout)
	b.patience = patience
	go func() { s.ended <- b.run(t.Context(), stdin) }()
	t.Cleanup(func() { _, _ = input.Close(), output.Close() })
	return s
}

type duplex struct {
	net.Conn
	w io.Writer
}

func (d duplex) Write(p []byte) (int, error) { return d.w.Write(p) }

func (s *stage) enroll(url wire.BaseURL, pat string) {
	s.credential.Store(&client.Credential{AgentID: "helper", URL: url, PAT: pat})
}

// leave has the bridge find a server that hangs up at once.
func (s *stage) leave() {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	s.t.Cleanup(server.Close)
	s.enroll(wire.BaseURL(server.URL), "good")
}

const offers = `{"capabilities":{"tools":{"listChanged":true},"resources":{"listChanged":true},"prompts":{}}}`

func (s *stage) initialize() side {
	s.t.Helper()
	s.say(`"id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18"}`)
	gateway := <-s.links
	gateway.grants("initialize", offers)
	s.hears("id", "0")
	s.say(`"method":"notifications/initialized"`)
	gateway.hears("method", "notifications/initialized")
	return gateway
}

// resume takes the next connection through what initialize set up.
func (s *stage) resume() side {
	s.t.Helper()
	gateway := <-s.links
	require.Equal(s.t, "2025-06-18", gateway.grants("initialize", offers).Get("params.protocolVersion").String())
	gateway.hears("method", "notifications/initialized")
	return gateway
}

func (s *stage) hearsOfLists() {
	s.t.Helper()
	s.hears("method", "notifications/tools/list_changed")
	s.hears("method", "notifications/resources/list_changed")
}

// isQuiet shows that neither side has been sent anything else.
func (s *stage) isQuiet(gateway side) {
	s.t.Helper()
	s.say(`"id":"quiet","method":"ping"`)
	gateway.grants("ping", "{}")
	s.hears("id", "quiet", "result", "{}")
}

func TestLinesPassAsTheyAre(t *testing.T) {
	s := newStage(t, time.Hour)
	gateway := s.initialize()
	const call = `{"params": {"n":9007199254740993,"f":1.10,"s":"\u00e9\ud83d"},"method":"tools/call","jsonrpc":"2.0","id":"\u0061"}`
	s.raw("\r\n" + call + "\r\n")
	require.Equal(t, call+"\n", gateway.hears().Raw) //nolint:testifylint // the bytes matter
	const answer = `{"jsonrpc":"2.0","id":"a","result":{"z":1e400,"a":null},"more":1}` + "\n"
	gateway.raw("not the protocol\n" + answer)
	require.Equal(t, answer, s.hears().Raw) //nolint:testifylint // likewise
}

func TestANewConnectionIsSetUpAsTheLastWas(t *testing.T) {
	s := newStage(t, time.Hour)
	gateway := s.initialize()
	for _, step := range [][2]string{
		{"logging/setLevel", `{"level":"info"}`}, {"logging/setLevel", `{"level":"debug"}`},
		{"resources/subscribe", `{"uri":"x:kept"}`}, {"resources/subscribe", `{"uri":"x:left"}`}, {"resources/unsubscribe", `{"uri":"x:left"}`},
	} {
		s.say(fmt.Sprintf(`"id":1,"method":%q,"params":%s`, step[0], step[1]))
		gateway.grants(step[0], "{}")
		s.hears("id", "1")
	}
	s.say(`"id":2,"method":"resources/subscribe","params":{"uri":"x:refused"}`)
	gateway.hears("id", "2")
	gateway.say(`"id":2,"error":{"code":-32602,"message":"No."}`)
	s.hears("error.message", "No.")

	for range 2 {
		s.say(`"id":3,"method":"tools/call"`)
		gateway.hears("id", "3")
		gateway.raw(`{"jsonrpc":"2.0","id":3,"result":{}}`) // cut off before its end
		require.NoError(t, gateway.conn.Close())
		s.hears("id", "3", "error.data.reason", "outcome_unknown")

		gateway = s.resume()
		require.Equal(t, "debug", gateway.grants("logging/setLevel", "{}").Get("params.level").String())
		s.hearsOfLists()
		require.Equal(t, "x:kept", gateway.grants("resources/subscribe", "{}").Get("params.uri").String())
		s.hears("method", "notifications/resources/updated", "params.uri", "x:kept")
		s.isQuiet(gateway)
	}
}

func TestAStreamOutlivesItsConnection(t *testing.T) {
	s := newStage(t, time.Hour)
	const (
		stream = `params._meta.io\.modelcontextprotocol/subscriptionId`
		ack    = `"method":"notifications/subscriptions/acknowledged","params":{"_meta":{"io.modelcontextprotocol/subscriptionId":7},` +
			`"notifications":{"toolsListChanged":true,"resourceSubscriptions":["x:y"]}}`
	)
	s.say(`"id":7,"method":"subscriptions/listen","params":{}`)
	gateway := <-s.links
	gateway.hears("id", "7")
	gateway.say(ack)
	s.hears("method", methodAcknowledged)
	gateway.say(`"id":7,"result":{}`) // as it stops
	require.NoError(t, gateway.conn.Close())

	gateway = <-s.links
	gateway.hears("id", "7", "method", methodListen)
	gateway.say(ack)
	s.hears("method", "notifications/tools/list_changed", stream, "7")
	s.hears("method", "notifications/resources/updated", stream, "7", "params.uri", "x:y")

	s.say(`"method":"notifications/cancelled","params":{"requestId":7}`)
	gateway.hears("params.requestId", "7")
	s.say(`"id":8,"method":"tools/call"`)
	gateway.hears("id", "8")
	require.NoError(t, gateway.conn.Close())
	s.hears("id", "8")
	s.say(`"id":9,"method":"tools/list"`)
	(<-s.links).hears("id", "9")
}

func TestALateAnswerDoesNotPassForANewOne(t *testing.T) {
	s := newStage(t, time.Hour)
	gateway := s.initialize()
	gateway.say(`"id":1,"method":"elicitation/create","params":{"message":"Keep it?"}`)
	old := s.hears("params.message", "Keep it?").Get("id")
	require.NoError(t, gateway.conn.Close())
	s.hears("method", methodCancelled, "params.requestId", old.String())
	gateway = s.resume()
	s.hearsOfLists()

	gateway.say(`"id":1,"method":"elicitation/create","params":{"message":"Erase it?"}`)
	current := s.hears("params.message", "Erase it?").Get("id")
	s.say(`"id":` + old.Raw + `,"result":{"action":"accept"}`)
	s.say(`"id":` + current.Raw + `,"result":{"action":"decline"}`)
	gateway.hears("id", "1", "result.action", "decline")

	gateway.say(`"id":2,"method":"elicitation/create"`)
	current = s.hears().Get("id")
	gateway.say(`"method":"notifications/cancelled","params":{"requestId":2}`)
	s.hears("params.requestId", current.String())
}

func TestRequestsWaitForTheGateway(t *testing.T) {
	s := newStage(t, time.Hour)
	s.leave()
	s.say(`"id":1,"method":"tools/call"`)
	s.say(`"id":2,"method":"tools/call"`)
	s.say(`"method":"notifications/cancelled","params":{"requestId":1}`)
	s.raw("{\n")
	s.hears("error.code", "-32700") // so the rest has been read
	<-s.tried
	s.enroll(s.url, "good")
	gateway := <-s.links
	require.Equal(t, "2", gateway.grants("tools/call", "{}").Get("id").Raw)
	s.hears("id", "2")
	s.isQuiet(gateway)
}

func TestTheBridgeNamesTheFixAndLivesOn(t *testing.T) {
	s := newStage(t, 0)
	s.leave()
	s.say(`"id":1,"method":"initialize"`)
	require.Contains(t, s.hears("id", "1").Get("error.message").String(), "plexus serve")
	s.enroll(s.url, "good")
	s.isQuiet(s.initialize())
}

func TestARefusedCredentialFailsAtOnceUntilThereIsANewOne(t *testing.T) {
	s := newStage(t, time.Hour)
	gateway := s.initialize()
	s.say(`"id":1,"method":"tools/call"`)
	gateway.hears("id", "1")
	s.enroll(s.url, "revoked")
	require.NoError(t, gateway.conn.Close())
	s.hears("id", "1")
	s.say(`"id":2,"method":"tools/list"`)
	require.Contains(t, s.hears("id", "2").Get("error.message").String(), "plexus connect helper --reenroll")
	s.enroll(s.url, "good")
	gateway = s.resume()
	s.hearsOfLists()
	s.isQuiet(gateway)
}

func TestBadLinesAreAnsweredAndNotPassedOn(t *testing.T) {
	s := newStage(t, time.Hour)
	gateway := s.initialize()
	s.say(`"id":5,"method":"tools/call"`)
	gateway.hears("id", "5")
	huge := `"params":{"id":1,"text":"` + strings.Repeat("x", maxClientLine) + `","id":2}`
	for _, bad := range [][3]string{
		{"hello", "null", "not JSON"},
		{"[]", "null", "not a message"},
		{`{"id":1,"method":"ping"}`, "1", "not a message"},
		{`{"jsonrpc":"2.0","id":2}`, "2", "not a message"},
		{`{"jsonrpc":"2.0","id":null,"method":"ping"}`, "null", "An id must"},
		{`{"jsonrpc":"2.0","id":1.5,"method":"ping"}`, "null", "An id must"},
		{`{"jsonrpc":"2.0","id":"\ud83d","method":"ping"}`, "null", "An id must"},
		{`{"jsonrpc":"2.0","id":5.0,"method":"ping"}`, "null", "no answer yet"},
		{`{"jsonrpc":"2.0","id":"a","method":"tools/call",` + huge + `}`, `"a"`, "16 MiB"},
		{`{"method":"tools/call",` + huge + `,"jsonrpc":"2.0","id":9}`, "9", "16 MiB"},
		{`{"method":"tools/call",` + huge + `}`, "null", "16 MiB"},
	} {
		s.raw(bad[0] + "\n")
		refusal := s.hears()
		require.Equal(t, bad[1], refusal.Get("id").Raw, "%.60s", bad[0])
		require.Contains(t, refusal.Get("error.message").String(), bad[2])
	}
	gateway.say(`"id":5,"result":"` + strings.Repeat("x", maxGatewayLine) + `"`)
	s.hears("id", "5", "error.message", "The message is over the limit of 64 MiB.")
	s.isQuiet(gateway)
}

func TestABatchIsAnsweredAsOne(t *testing.T) {
	s := newStage(t, time.Hour)
	gateway := s.initialize()
	s.raw(`[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","method":"note"},4,{"jsonrpc":"2.0","id":2,"method":"tools/call"}]` + "\n")
	gateway.grants("ping", "{}")
	gateway.hears("method", "note")
	gateway.hears("id", "2")
	require.NoError(t, gateway.conn.Close())
	s.hears("#.id", "[null,1,2]", "1.result", "{}", "2.error.data.reason", "outcome_unknown")
}

func TestItEndsWithItsInputOnceAllIsAnswered(t *testing.T) {
	s := newStage(t, time.Hour)
	gateway := s.initialize()
	s.say(`"id":1,"method":"subscriptions/listen"`)
	s.raw(`{"jsonrpc":"2.0","id":2,"method":"tools/call"}`)
	gateway.hears("id", "1")
	gateway.say(`"id":1,"method":"elicitation/create"`)
	s.hears("method", "elicitation/create")
	require.NoError(t, s.stdin.Close())
	gateway.hears("id", "2")
	gateway.hears("id", "1", "error.code", "-32603")
	gateway.say(`"id":2,"result":{}`)
	s.hears("id", "2", "result", "{}")
	require.NoError(t, <-s.ended)
}
