package gatewaytest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

// serveMCP, as its first argument, makes a test binary the server of [NewMCPServer] over stdio.
const serveMCP = "serve-mcp"

// MCPLegacy is the option for a server that knows no revision after 2025-11-25. The other
// option is "tools=N", for that many more tools, named t0 and so on.
const MCPLegacy = "legacy"

func init() {
	if len(os.Args) > 1 && os.Args[1] == serveMCP {
		_ = NewMCPServer(os.Args[2:]...).Run(context.Background(), &mcp.StdioTransport{}) // it ends with its stdin
		os.Exit(0)
	}
}

// MCPCommand returns the command line that starts [NewMCPServer] over stdio.
func MCPCommand(t testing.TB, options ...string) (command string, args []string) {
	t.Helper()
	command, err := os.Executable()
	require.NoError(t, err)
	return command, append([]string{serveMCP}, options...)
}

// MCPRoute returns the route of a source for [MCPCommand].
func MCPRoute(t testing.TB, options ...string) string {
	t.Helper()
	command, args := MCPCommand(t, options...)
	return JSON("command", command, "args", args)
}

// MCPHandler serves [NewMCPServer] over Streamable HTTP.
func MCPHandler(options ...string) http.Handler {
	server, modern := NewMCPServer(options...), !slices.Contains(options, MCPLegacy)
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: modern, PropagateRequestCancellation: modern})
}

// Serve serves a handler on this machine until the test ends, and returns its URL.
func Serve(t testing.TB, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(func() { _ = server.Config.Close() }) // Close would wait for streams that are still open
	return server.URL
}

// AddMCP adds an MCP server as the source mcp:id, and returns its capabilities.
func (s *Server) AddMCP(id, route string) (ids []string) {
	s.T.Helper()
	reply := s.Admin("POST", "sources", fmt.Sprintf(`{"id":%q,"kind":"mcp","route":%s}`, id, route)).OK()
	require.NoError(s.T, json.Unmarshal([]byte(reply.Get("source.capabilities")), &ids))
	return ids
}

// NewMCPServer returns a server on the official SDK, which lists 50 things a page. It has the
// tools of [mcpTools], the prompt greet, the resource test://readme and the template
// test://notes/{id}. Both of those can be watched, and arguments are completed.
func NewMCPServer(options ...string) *mcp.Server {
	settings := &mcp.ServerOptions{
		Instructions: "Call echo to hear yourself.", PageSize: 50,
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
		CompletionHandler: func(_ context.Context, req *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{req.Params.Argument.Value + "da"}}}, nil
		},
	}
	if slices.Contains(options, MCPLegacy) {
		settings.SupportedProtocolVersions = []string{"2025-11-25", "2025-06-18"}
	}
	s := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, settings)
	tools := &mcpTools{server: s, began: make(chan struct{}, 64), ended: make(chan struct{}, 64), proceed: make(chan struct{}, 64)}
	tools.addAll()
	for _, option := range options {
		count, _ := strconv.Atoi(strings.TrimPrefix(option, "tools=")) // zero for another option
		for i := range count {
			tools.addNamed(fmt.Sprint("t", i), "One of many.")
		}
	}
	tools.addPrompt("Greet someone.")
	read := func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: req.Params.URI, MIMEType: "text/plain", Text: "This is " + req.Params.URI}}}, nil
	}
	s.AddResource(&mcp.Resource{URI: "test://readme", Name: "readme", MIMEType: "text/plain"}, read)
	s.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "test://notes/{id}", Name: "note", MIMEType: "text/plain"}, read)
	return s
}
