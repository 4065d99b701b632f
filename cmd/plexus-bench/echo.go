package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// echoServer is the argument that makes this program an MCP server on standard input and output.
const echoServer = "echo-server"

// echoTool is the name under which an agent sees the first tool of the first server.
const echoTool = "e0_echo0"

// serveEcho is the SDK's own server with count tools. Each has a schema of its own, and returns its text.
func serveEcho(count string) {
	server := mcp.NewServer(&mcp.Implementation{Name: echoServer}, nil)
	for i := range must(strconv.Atoi(count)) {
		server.AddTool(&mcp.Tool{
			Name: fmt.Sprint("echo", i), Description: string(prose(i, 200)), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
			InputSchema: jsontext.Value(fmt.Sprintf(
				`{"type":"object","properties":{"text":{"type":"string"},"count":{"type":"integer","maximum":%d}},"required":["text"]}`, i)),
		}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			var in struct {
				Text string `json:"text"`
			}
			err := json.Unmarshal(req.Params.Arguments, &in)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: in.Text}}}, err
		})
	}
	check(server.Run(context.Background(), &mcp.StdioTransport{}))
}

// sdkProxy passes calls of one echo tool on, as plainly as the SDK can: with no auth, rules or record.
func sdkProxy(string) http.HandlerFunc {
	name := &mcp.Implementation{Name: "proxy"}
	echo := &mcp.CommandTransport{Command: exec.CommandContext(context.Background(), must(os.Executable()), echoServer, "1")}
	upstream, server := must(mcp.NewClient(name, nil).Connect(context.Background(), echo, nil)), mcp.NewServer(name, nil)
	server.AddTool(&mcp.Tool{Name: echoTool, InputSchema: jsontext.Value(`{"type":"object"}`)},
		func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return upstream.CallTool(ctx, &mcp.CallToolParams{Name: "echo0", Arguments: req.Params.Arguments})
		})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{JSONResponse: true}).ServeHTTP
}

// The revisions of MCP with a session, and without.
const (
	withSession = "2025-11-25"
	sessionless = "2026-07-28"
)

const (
	initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + withSession +
		`","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
)

// expect fails the run unless a reply holds what only a real result would.
func expect(reply []byte, want string) {
	if !bytes.Contains(reply, []byte(want)) || bytes.Contains(reply, []byte(`"isError":true`)) {
		check(fmt.Errorf("a reply is not the result: %.300s", reply))
	}
}

// overPipes starts a stdio server, and measures the median of its calls of a tool.
func (r *rig) overPipes(server *exec.Cmd, tool, text string, calls int) func() sample {
	in, out := must(server.StdinPipe()), bufio.NewReaderSize(must(server.StdoutPipe()), 64<<10)
	check(server.Start())
	r.cleanups = append(r.cleanups, func() { _ = in.Close(); _ = server.Wait() })
	must(io.WriteString(in, initialize+"\n"))
	expect(must(out.ReadBytes('\n')), withSession)
	must(io.WriteString(in, initialized+"\n"))
	id := 0
	return func() sample {
		times := make([]float64, calls)
		for i := range times {
			id++
			request := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":{"text":%q}}}`+"\n", id, tool, text)
			var reply []byte
			times[i] = timed(func() {
				must(in.Write(request))
				reply = must(out.ReadBytes('\n'))
			})().value
			expect(reply, text)
		}
		return sample{value: median(times)}
	}
}
