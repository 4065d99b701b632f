package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"plexus/gateway/wire"
)

func (b *bench) mcp() {
	b.mcpCalls()
	b.mcpLists()
	b.mcpStart()
}

// withServers returns a rig whose agent has that many echo servers, named e0 and up.
func (b *bench) withServers(servers, toolsEach int) *rig {
	r := b.rig()
	route := must(json.Marshal(map[string]any{"command": must(os.Executable()), "args": []string{echoServer, strconv.Itoa(toolsEach)}}))
	var ids []string
	for i := range servers {
		config := wire.SourceConfig{ID: fmt.Sprint("e", i), Kind: wire.MCPKind, Route: route}
		ids = append(ids, must(r.owner.AddSource(b.ctx, wire.SourceRequest{SourceConfig: config})).Registered...)
	}
	must(r.owner.Connect(b.ctx, wire.ConnectRequest{AgentID: "helper", Capabilities: ids, Extend: true}))
	return r
}

func (b *bench) mcpCalls() {
	const id, tool, pipeCalls, word = "mcp.e0.echo0", echoTool, 1001, "hello, world"
	r := b.withServers(1, 1)
	bare, text := r.baseline("bare"), strings.Repeat("x", noteBytes)
	loads := func(what string, target []string, median, rate goal) {
		b.compare(what+", median", loadRounds, r.load(1, target...), "bare", r.load(1, bare), median)
		b.compare("  the same, 32 connections", loadRounds, r.load(32, target...), "bare", r.load(32, bare), rate)
	}
	fast, many := goal{most: 8}, goal{least: 0.16}
	for _, revision := range []string{withSession, sessionless} {
		loads("MCP echo of two words, /mcp "+revision, r.speak(revision).echoing(word), fast, many)
	}
	loads("MCP echo of 2 KB, /mcp "+withSession, r.speak(withSession).echoing(text), fast, many)
	token := http.Header{"Authorization": {"Bearer " + must(r.agent.Token(b.ctx, id)).Token}}
	loads("MCP echo of 2 KB, /invoke", r.checked(r.owner.URL.At(wire.PathInvoke), token, fmt.Sprintf(`{"id":%q,"input":{"text":%q}}`, id, text), text), fast, many)
	loads("the same by a plain SDK proxy", r.speakAt(r.baseline("sdk-proxy"), withSession).echoing(text), goal{}, goal{})

	alone := func() *exec.Cmd { return r.command(must(os.Executable()), echoServer, "1") }
	b.compare("  the echo server alone, median", loadRounds, r.overPipes(alone(), "echo0", text, pipeCalls), "bare", r.load(1, bare), goal{})
	b.compare("  through plexus-helper mcp, median", loadRounds,
		r.overPipes(r.command(r.path("plexus-helper"), "mcp"), tool, text, pipeCalls), "bare", r.load(1, bare), goal{})
	b.compare("  by the launcher, whole process", commandRounds,
		timed(func() { expect(r.run(r.path("plexus-helper"), id, text), text) }), "curl", r.curl(), goal{most: 1.5})

	large := strings.Repeat("x", 1e6)
	b.compare("MCP echo of 1 MB, /mcp", slowRounds, r.speak(sessionless).calling(tool, fmt.Sprintf(`{"text":%q}`, large), large),
		"the server alone", r.overPipes(alone(), "echo0", large, 1), goal{})
}

// checked returns wrk's arguments for a load that ends at the first reply without want, since a
// failed call can have the status 200. Requests in flight differ in their JSON-RPC ids.
func (r *rig) checked(url string, header http.Header, body, want string) []string {
	script := must(os.CreateTemp(r.home, "*.lua"))
	must(fmt.Fprintf(script, `local requests, sent = {}, 0
function init() for id = 1, 512 do requests[id] = wrk.format("POST", nil, nil, (string.gsub(%q, '"id":1,', '"id":' .. id .. ','))) end end
function request() sent = sent %% #requests + 1; return requests[sent] end
function response(_, _, body) if not body:find(%q, 1, true) or body:find('"isError":true', 1, true) then print(body); os.exit(1) end end
`, body, want))
	check(script.Close())
	args := []string{"-s", script.Name()}
	for name := range header {
		args = append(args, "-H", name+": "+header.Get(name))
	}
	return append(args, url)
}

// mcpLists times replies to their last byte, and leaves out the client's decoding.
func (b *bench) mcpLists() {
	const toolsEach = 100
	listing := func(tools int) func() sample {
		return b.withServers(tools/toolsEach, toolsEach).speak(sessionless).listing(tools)
	}
	b.budget(b.compare("list 1,000 MCP tools", commandRounds, listing(1000), "100 tools", listing(100), goal{}), 10*time.Millisecond)

	many, some := b.withServers(5000/toolsEach, toolsEach).speak(sessionless), b.withServers(500/toolsEach, toolsEach).speak(sessionless)
	// Words of one description, which many others have too, and a name that is in none.
	for _, query := range [][2]string{{"three words", strings.Join(strings.Fields(string(prose(7, 200)))[:3], " ")}, {"a name", "echo77"}} {
		arguments := fmt.Sprintf(`{"query":%q}`, query[1])
		b.budget(b.compare("search 5,000 MCP tools for "+query[0], commandRounds, many.calling(wire.ToolSearch, arguments, "_echo"),
			"500 tools", some.calling(wire.ToolSearch, arguments, "_echo"), goal{}), 5*time.Millisecond)
	}
}

func (b *bench) mcpStart() {
	twenty, none := b.withServers(20, 30), b.rig()
	b.compare("start with 20 MCP servers of 30 tools", 2*slowRounds+1, twenty.restart(), "none", none.restart(), goal{})
	b.compare("  the same", slowRounds, twenty.restart(), "curl", func() sample { return twenty.curl()() }, goal{most: 4})
	if runtime.GOOS == "linux" {
		<-time.After(5 * time.Second)
		with, without := twenty.megabytes("RssAnon"), none.megabytes("RssAnon")
		b.row("  its idle anonymous memory", fmt.Sprintf("%.1f MB", with), fmt.Sprintf("none %.1f MB", without), fmt.Sprintf("%.2f", with/without), "")
	}
}

// mcpClient is the agent at /mcp.
type mcpClient struct {
	*rig
	url    string
	header http.Header
}

func (r *rig) speak(revision string) mcpClient {
	return r.speakAt(r.owner.URL.At(wire.PathMCP), revision)
}

func (r *rig) speakAt(url, revision string) mcpClient {
	c := mcpClient{r, url, http.Header{
		"Authorization": {"Bearer " + r.agent.PAT}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}}
	if revision == withSession {
		_, got := c.post(initialize, c.header)
		c.header.Set("Mcp-Session-Id", got.Get("Mcp-Session-Id"))
	}
	if c.header.Set("Mcp-Protocol-Version", revision); revision == withSession {
		c.post(initialized, c.header)
	}
	return c
}

// request takes the members of its params, but for the name.
func (c mcpClient) request(method, name string, params ...string) (string, http.Header) {
	header := c.header.Clone()
	if name != "" {
		params = append(params, fmt.Sprintf(`"name":%q`, name))
	}
	if header.Get("Mcp-Protocol-Version") == sessionless {
		params = append(params, `"_meta":{"io.modelcontextprotocol/protocolVersion":"`+sessionless+
			`","io.modelcontextprotocol/clientInfo":{"name":"bench","version":"1"},"io.modelcontextprotocol/clientCapabilities":{}}`)
		if header.Set("Mcp-Method", method); name != "" {
			header.Set("Mcp-Name", name)
		}
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{%s}}`, method, strings.Join(params, ",")), header
}

func (c mcpClient) post(body string, header http.Header) ([]byte, http.Header) {
	req := must(http.NewRequestWithContext(c.ctx, http.MethodPost, c.url, strings.NewReader(body)))
	req.Header = header
	resp, err := http.DefaultClient.Do(req)
	check(err)
	defer resp.Body.Close()
	return must(io.ReadAll(resp.Body)), resp.Header
}

// echoing returns wrk's arguments for calls of the echo tool.
func (c mcpClient) echoing(text string) []string {
	body, header := c.request("tools/call", echoTool, fmt.Sprintf(`"arguments":{"text":%q}`, text))
	return c.checked(c.url, header, body, text)
}

func (c mcpClient) calling(tool, arguments, want string) func() sample {
	body, header := c.request("tools/call", tool, `"arguments":`+arguments)
	return func() sample {
		var reply []byte
		defer func() { expect(reply, want) }()
		return timed(func() { reply, _ = c.post(body, header) })()
	}
}

var nextCursor = regexp.MustCompile(`"nextCursor":("[^"]+")`)

// listing measures all the pages of a list that has that many echo tools.
func (c mcpClient) listing(tools int) func() sample {
	return func() (all sample) {
		var cursor []string
		for listed := 0; ; {
			var page []byte
			body, header := c.request("tools/list", "", cursor...)
			all.value += timed(func() { page, _ = c.post(body, header) })().value
			listed += bytes.Count(page, []byte(`_echo`))
			next := nextCursor.FindSubmatch(page)
			if next != nil {
				cursor = []string{`"cursor":` + string(next[1])}
				continue
			}
			if listed != tools {
				check(fmt.Errorf("%d tools were listed, not %d: %.300s", listed, tools, page))
			}
			return all
		}
	}
}
