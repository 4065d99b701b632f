package mcpapi_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"plexus/bridges"
	"plexus/gateway/gatewaytest"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

func TestMain(m *testing.M) { gatewaytest.Main(m) }

const (
	modern = "2026-07-28"
	legacy = "2025-11-25"

	// said is where a tool's first text is in a response, and refused where Plexus's cause is.
	said    = "result.content.0.text"
	refused = "result._meta.plexus/refusal"
)

var object = gatewaytest.JSON

// world is a gateway with the folder notes and the MCP server lab. The agent ada has all of
// both, and must ask for what writes.
type world struct {
	*gatewaytest.Gateway
	t     *testing.T
	notes gatewaytest.Folder
	ids   []string
	ada   *gatewaytest.Agent
}

func newWorld(t *testing.T, serverOptions ...string) *world {
	t.Helper()
	w := emptyWorld(t)
	w.notes = w.Share("notes", "a.md", "old\n")
	w.ids = append(w.AddMCP("lab", gatewaytest.MCPRoute(t, serverOptions...)), "notes.read", "notes.write", "notes.append")
	w.ada = w.Connect("ada", w.ids...)
	return w
}

func emptyWorld(t *testing.T, more ...source.Connector) *world {
	t.Helper()
	t.Parallel()
	w := &world{Gateway: gatewaytest.New(t, append(bridges.All(), more...)...), t: t}
	w.Transports = bridges.Transports()
	w.Restart()
	return w
}

// card waits until a card does, and returns the first's id.
func (w *world) card() string {
	w.t.Helper()
	for {
		state := w.Manager().Authority.State()
		if id := w.Admin("GET", "pending", "").Get("pending.0.pendingId"); id != "" {
			return id
		}
		<-state.Superseded()
	}
}

// way is a revision and a door.
type way struct {
	revision string
	piped    bool
}

func (w way) String() string { return w.revision + map[bool]string{true: " piped"}[w.piped] }

func ways(t *testing.T, revisions []string, test func(*testing.T, way)) {
	for _, revision := range revisions {
		for _, piped := range []bool{false, true} {
			t.Run(way{revision, piped}.String(), func(t *testing.T) { test(t, way{revision, piped}) })
		}
	}
}

func bothEras(t *testing.T, test func(*testing.T, way)) { ways(t, []string{legacy, modern}, test) }

type withPAT string

func (pat withPAT) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(pat))
	return http.DefaultTransport.RoundTrip(r)
}

func (w *world) upgrade(a *gatewaytest.Agent) io.ReadWriteCloser {
	w.t.Helper()
	resp, err := w.Request("GET", wire.PathMCP, "", "Authorization", "Bearer "+a.PAT, "Connection", "Upgrade", "Upgrade", wire.MCPUpgrade) //nolint:bodyclose // it is the connection
	require.NoError(w.t, err)
	require.Equal(w.t, http.StatusSwitchingProtocols, resp.StatusCode)
	conn, _ := resp.Body.(io.ReadWriteCloser)
	w.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// sdkClient is the official client.
type sdkClient struct {
	*mcp.ClientSession
	t *testing.T
}

func (w *world) dial(a *gatewaytest.Agent, by way, options *mcp.ClientOptions) sdkClient {
	w.t.Helper()
	var transport mcp.Transport = &mcp.StreamableClientTransport{
		Endpoint: w.URL.At(wire.PathMCP), HTTPClient: &http.Client{Transport: withPAT(a.PAT)}, MaxRetries: -1,
	}
	if by.piped {
		conn := w.upgrade(a)
		transport = &mcp.IOTransport{Reader: conn, Writer: conn}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).
		Connect(w.t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: by.revision})
	require.NoError(w.t, err)
	require.Equal(w.t, by.revision, session.InitializeResult().ProtocolVersion)
	w.t.Cleanup(func() { _ = session.Close() })
	return sdkClient{session, w.t}
}

// answer is a response as JSON.
type answer struct {
	t    *testing.T
	JSON string
}

func (a answer) get(path string) string { return gjson.Get(a.JSON, path).String() }

// is fails the test unless each path has the value that follows it.
func (a answer) is(pathsAndValues ...string) answer {
	a.t.Helper()
	for i := 0; i < len(pathsAndValues); i += 2 {
		require.Equal(a.t, pathsAndValues[i+1], a.get(pathsAndValues[i]), "%s in %.1000s", pathsAndValues[i], a.JSON)
	}
	return a
}

func (a answer) has(path, text string) answer {
	a.t.Helper()
	require.Contains(a.t, a.get(path), text, "%.1000s", a.JSON)
	return a
}

func (c sdkClient) answer(result any, err error) answer {
	response := map[string]any{"result": result}
	if err != nil {
		response = map[string]any{"error": map[string]string{"message": err.Error()}}
	}
	text, _ := json.Marshal(response) // it came from JSON
	return answer{c.t, string(text)}
}

func (c sdkClient) call(name, arguments string) answer {
	return c.answer(c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)}))
}

func (c sdkClient) tools() answer { return c.answer(c.ListTools(c.t.Context(), nil)) }

func (c sdkClient) read(uri string) answer {
	return c.answer(c.ReadResource(c.t.Context(), &mcp.ReadResourceParams{URI: uri}))
}

// later starts something, and returns what waits for its answer.
func later(start func() answer) func() answer {
	done := make(chan answer, 1)
	go func() { done <- start() }()
	return func() answer { return <-done }
}

func rpc(id any, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%#v,"method":%q,"params":%s}`, id, method, params)
}

// alone gives params what they need without a session. more are further members of _meta.
func alone(params string, more ...string) string {
	meta := `"io.modelcontextprotocol/protocolVersion":"` + modern + `","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}`
	return strings.Replace(gatewaytest.With(params, `"_meta":{`+strings.Join(append(more, meta), ",")+"}"), "{,", "{", 1)
}

func calling(name, arguments string) string {
	return fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, arguments)
}

func initialize(revision string) string {
	return rpc(0, "initialize", `{"protocolVersion":"`+revision+`","capabilities":{"elicitation":{}},"clientInfo":{"name":"raw","version":"1"}}`)
}

func headersOf(a *gatewaytest.Agent, more ...string) []string {
	return append([]string{"Authorization", "Bearer " + a.PAT, "Content-Type", "application/json", "Accept", "application/json, text/event-stream"}, more...)
}

func aloneHeaders(a *gatewaytest.Agent, method, params string, more ...string) []string {
	name := gjson.Get(params, "name").Str + gjson.Get(params, "uri").Str
	return headersOf(a, append([]string{"Mcp-Protocol-Version", modern, "Mcp-Method", method, "Mcp-Name", name}, more...)...)
}

// post sends a request without a session, in raw HTTP.
func (w *world) post(a *gatewaytest.Agent, method, params string) answer {
	return answer{w.t, w.Do("POST", wire.PathMCP, rpc(1, method, alone(params)), aloneHeaders(a, method, params)...).Body}
}

func (w *world) call(a *gatewaytest.Agent, name, arguments string) answer {
	return w.post(a, "tools/call", calling(name, arguments))
}

// session opens one in raw HTTP, and returns the headers of its requests.
func (w *world) session(a *gatewaytest.Agent, revision string) []string {
	w.t.Helper()
	resp, err := w.Request("POST", wire.PathMCP, initialize(revision), headersOf(a)...)
	require.NoError(w.t, err)
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	require.NoError(w.t, err)
	return headersOf(a, "Mcp-Session-Id", resp.Header.Get("Mcp-Session-Id"), "Mcp-Protocol-Version", revision)
}

// stream reads the messages of a pipe or of a stream of events.
type stream struct {
	t     *testing.T
	lines *bufio.Reader
	io.Closer
}

// next returns the next message, or an empty one at the end.
func (s stream) next() answer {
	for {
		line, err := s.lines.ReadString('\n')
		if line = strings.TrimSpace(strings.TrimPrefix(line, "data: ")); err != nil || strings.HasPrefix(line, "{") || strings.HasPrefix(line, "[") {
			return answer{s.t, line}
		}
	}
}

// last returns the next message that is not a notification.
func (s stream) last() answer {
	for {
		if a := s.next(); !strings.HasPrefix(a.get("method"), "notifications/") {
			return a
		}
	}
}

func (w *world) open(method, body string, headers ...string) stream {
	w.t.Helper()
	resp, err := w.Request(method, wire.PathMCP, body, headers...)
	require.NoError(w.t, err)
	w.t.Cleanup(func() { _ = resp.Body.Close() })
	return stream{w.t, bufio.NewReader(resp.Body), resp.Body}
}

// stream makes a request without a session that asks for progress, and returns once something has come.
func (w *world) stream(a *gatewaytest.Agent, method, params string, meta ...string) stream {
	w.t.Helper()
	return w.open("POST", rpc(1, method, alone(params, append(meta, `"progressToken":"p"`)...)), aloneHeaders(a, method, params)...)
}

// pipe is an upgraded connection, in raw lines.
type pipe struct {
	stream
	conn io.Writer
}

func (w *world) pipe(a *gatewaytest.Agent, revision string) pipe {
	w.t.Helper()
	conn := w.upgrade(a)
	p := pipe{stream{w.t, bufio.NewReader(conn), conn}, conn}
	if revision != modern {
		p.send(initialize(revision)).next().is("result.protocolVersion", revision)
	}
	return p
}

func (p pipe) send(line string) pipe {
	p.t.Helper()
	_, err := io.WriteString(p.conn, line+"\n")
	require.NoError(p.t, err)
	return p
}
