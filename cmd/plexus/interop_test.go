//go:build interop

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"plexus/gateway/gatewaytest"
	"plexus/gateway/wire"
)

// These tests run other people's programs, which "make test-interop" installs and puts on the PATH.

// refusedScenarios are those of the conformance suite that need what Plexus does not pass on.
var refusedScenarios = map[string][]string{
	"sampling":           {"tools-call-sampling", "input-required-result-basic-sampling", "input-required-result-capability-check"},
	"roots":              {"input-required-result-basic-list-roots"},
	"sampling and roots": {"input-required-result-multiple-input-requests"},
	"tasks": {
		"tasks-lifecycle", "tasks-capability-negotiation", "tasks-wire-fields", "tasks-request-state-removal", "tasks-mrtr-input",
		"tasks-request-headers", "tasks-dispatch-and-envelope", "tasks-status-notifications", "tasks-required-task-error", "tasks-mrtr-composition",
	},
}

// remarks are all else that may be said of a scenario. The suite fails none for these.
var remarks = map[string][]string{
	// The server adds a prompt and a tool. Those wait for the owner, so the agent's lists have not changed.
	"server-stateless": {
		"WARNING sep-2575-server-sends-prompts-list-changed-on-subscription", "WARNING sep-2575-server-sends-tools-list-changed-on-subscription",
	},
	// It judges a stream that is cut and resumed, and Plexus answers that call whole.
	"server-sse-polling": {nothingPassed},
}

const nothingPassed = "no check passed"

func isRefused(scenario string) bool {
	for _, scenarios := range refusedScenarios {
		if slices.Contains(scenarios, scenario) {
			return true
		}
	}
	return false
}

func TestInteropConformance(t *testing.T) {
	// The suite's server is of one era or the other, by this flag.
	for revision, stateless := range map[string]bool{"2025-11-25": false, "2026-07-28": true} {
		t.Run(revision, func(t *testing.T) {
			m := newMachine(t)
			m.start()
			m.succeed("sources", "add-mcp", "everything", m.everythingServer(stateless), "--prefix", "")
			var ids []string
			require.NoError(t, json.Unmarshal([]byte(m.Admin("GET", "sources", "").Get(`sources.#(id="mcp:everything").capabilities`)), &ids))
			agent := m.Connect("suite", ids...).Trust(ids...)

			results := m.conform("server", "--url", withCredential(agent), "--requirements", revision)
			t.Logf("%d scenarios, and the faults of each: %q", len(results), results)
			require.Contains(t, results, "tools-call-simple-text")
			for scenario, faults := range results {
				for _, fault := range faults {
					if check, _, _ := strings.Cut(fault, ":"); !isRefused(scenario) && !slices.Contains(remarks[scenario], check) {
						t.Errorf("%s: %s", scenario, fault)
					}
				}
			}
			m.Admin("GET", "audit?outcome=ok&capabilityId=mcp.everything.test_simple_text", "").Is("events.0.agentId", "suite")
		})
	}
}

// succeed runs a command of the owner, and returns what it prints.
func (m *machine) succeed(args ...string) string {
	m.T.Helper()
	out, err := m.command(args...).CombinedOutput()
	require.NoError(m.T, err, "%s", out)
	return string(out)
}

// everythingServer starts the server that the suite's scenarios are written for, and returns its URL.
func (m *machine) everythingServer(stateless bool) string {
	m.T.Helper()
	free, err := new(net.ListenConfig).Listen(m.T.Context(), "tcp4", "127.0.0.1:0")
	require.NoError(m.T, err)
	require.NoError(m.T, free.Close())
	at := free.Addr().String()
	server := exec.CommandContext(m.T.Context(), "everything-server", "-http="+at, fmt.Sprint("-stateless=", stateless))
	require.NoError(m.T, server.Start())
	m.T.Cleanup(func() { kill(server) })
	require.Eventually(m.T, func() bool {
		conn, err := new(net.Dialer).DialContext(m.T.Context(), "tcp4", at)
		return err == nil && conn.Close() == nil
	}, time.Minute, 10*time.Millisecond)
	return "http://" + at + "/mcp"
}

// withCredential returns an address for /mcp that adds the agent's PAT, as the suite sends none. A Host
// or an Origin that names this proxy becomes the gateway's. Any other reaches the gateway as it was sent.
func withCredential(agent *gatewaytest.Agent) string {
	gateway := strings.TrimPrefix(string(agent.URL), "http://")
	proxy := httptest.NewUnstartedServer(nil)
	own := proxy.Listener.Addr().String()
	forward := &httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", gateway
		if r.In.Host == own {
			r.Out.Host = gateway
		}
		if r.In.Header.Get("Origin") == "http://"+own {
			r.Out.Header.Set("Origin", string(agent.URL))
		}
		r.Out.Header.Set("Authorization", "Bearer "+agent.PAT)
	}}
	proxy.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Otherwise a quick reply closes the body while it is being forwarded, which cuts that reply off.
		_ = http.NewResponseController(w).EnableFullDuplex()
		forward.ServeHTTP(w, r)
	})
	proxy.Start()
	agent.T.Cleanup(func() { proxy.CloseClientConnections(); proxy.Close() })
	return proxy.URL + wire.PathMCP
}

var (
	scenarioStart  = regexp.MustCompile(`(?m)^(?:=== Running|Starting) scenario: (\S+)`)
	scenarioFolder = regexp.MustCompile(`^(?:server-)?(.+)-\d{4}-\d\d-\d\dT[\d-]+Z$`)
)

// conform runs the suite, and returns the faults of each scenario that it began. Its exit status would
// leave out the scenarios that it does not score, and pass one that checked nothing.
func (m *machine) conform(args ...string) map[string][]string {
	m.T.Helper()
	dir := m.T.TempDir()
	suite := exec.CommandContext(m.T.Context(), "conformance", append(args, "--output-dir", dir)...)
	suite.Env, suite.Dir = m.env, m.home.Dir
	out, err := suite.CombinedOutput()
	faults := map[string][]string{}
	for _, began := range scenarioStart.FindAllSubmatch(out, -1) {
		faults[string(began[1])] = []string{"it left no checks"}
	}
	require.NotEmpty(m.T, faults, "the suite ran nothing: %v\n%s", err, out)
	require.NoError(m.T, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Name() == "checks.json" {
			folder := strings.TrimPrefix(filepath.Dir(path), dir+"/")
			faults[scenarioFolder.ReplaceAllString(folder, "$1")], err = faultsIn(path)
		}
		return err
	}))
	return faults
}

func faultsIn(path string) (faults []string, err error) {
	var checks []struct{ ID, Status, ErrorMessage string }
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &checks)
	}
	passed := false
	for _, check := range checks {
		passed = passed || check.Status == "SUCCESS"
		if check.Status == "FAILURE" || check.Status == "WARNING" {
			faults = append(faults, fmt.Sprintf("%s %s: %s", check.Status, check.ID, check.ErrorMessage))
		}
	}
	if !passed {
		faults = append(faults, nothingPassed)
	}
	return faults, err
}

// overMCP connects the SDK's client for an agent.
func overMCP(agent *gatewaytest.Agent) *mcp.ClientSession {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).
		Connect(agent.T.Context(), &mcp.StreamableClientTransport{Endpoint: withCredential(agent)}, nil)
	require.NoError(agent.T, err)
	agent.T.Cleanup(func() { _ = session.Close() })
	return session
}

// textOfCall returns the first text of a tool's result, or else what went wrong.
func textOfCall(ctx context.Context, session *mcp.ClientSession, tool, arguments string) string {
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return err.Error()
	}
	if len(result.Content) > 0 && !result.IsError {
		if text, ok := result.Content[0].(*mcp.TextContent); ok {
			return text.Text
		}
	}
	whole, _ := json.Marshal(result)
	return "not a text: " + string(whole)
}

// withServer returns an agent that has a reference server, as its owner would give it.
func (m *machine) withServer(name string, command ...string) *gatewaytest.Agent {
	m.start()
	agent := m.Connect("helper")
	m.succeed(append([]string{"sources", "add-mcp", name, "--agent", agent.ID, "--"}, command...)...)
	return agent
}

// approveNext waits for a card, and approves it once check has looked at the world.
func (m *machine) approveNext(check func()) {
	m.T.Helper()
	var id string
	require.Eventually(m.T, func() bool {
		id = m.Admin("GET", "pending", "").Get(`pending.#(agentId="helper").pendingId`)
		return id != ""
	}, time.Minute, 10*time.Millisecond)
	check()
	m.succeed("approve", id)
}

func TestInteropServerFilesystem(t *testing.T) {
	m := newMachine(t)
	notes := gatewaytest.NewFolder(t, "plan.md", "Ship soon.")
	agent := m.withServer("files", "mcp-server-filesystem", notes.Dir)
	session := overMCP(agent)

	read := gatewaytest.JSON("path", notes.Path("plan.md"))
	agent.Call("mcp.files.read_text_file", read).OK().Is("mcpResult.content.0.text", "Ship soon.")
	require.Equal(t, "Ship soon.", textOfCall(t.Context(), session, "files_read_text_file", read))
	agent.Call("mcp.files.read_text_file", gatewaytest.JSON("path", notes.Path("none.md"))).Refused(http.StatusOK, wire.MCPToolError)
	agent.Call("mcp.files.read_text_file", `{"path":7}`).Refused(http.StatusUnprocessableEntity, wire.SchemaValidation)

	write := gatewaytest.JSON("path", notes.Path("plan.md"), "content", "Ship today.")
	agent.Call("mcp.files.write_file", write).Waits()
	m.approveNext(func() { require.Equal(t, "Ship soon.", notes.Read("plan.md")) })
	agent.Call("mcp.files.write_file", write).OK()
	require.Equal(t, "Ship today.", notes.Read("plan.md"))

	said := make(chan string, 1)
	go func() {
		said <- textOfCall(t.Context(), session, "files_write_file", gatewaytest.JSON("path", notes.Path("plan.md"), "content", "Shipped."))
	}()
	m.approveNext(func() { require.Equal(t, "Ship today.", notes.Read("plan.md")) })
	require.Contains(t, <-said, "Successfully wrote")
	require.Equal(t, "Shipped.", notes.Read("plan.md"))
}

func TestInteropServerEverything(t *testing.T) {
	m := newMachine(t)
	agent := m.withServer("all", "mcp-server-everything", "stdio")
	session := overMCP(agent)

	agent.Call("mcp.all.get-sum", `{"a":2,"b":3}`).OK().Is("mcpResult.content.0.text", "The sum of 2 and 3 is 5.")
	agent.Call("mcp.all.get-tiny-image", `{}`).OK().Is("mcpResult.content.1.mimeType", "image/png")
	require.Equal(t, "Echo: héllo", textOfCall(t.Context(), session, "all_echo", `{"message":"héllo"}`))

	prompt, err := session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "all_args_prompt", Arguments: map[string]string{"city": "Oslo"}})
	require.NoError(t, err)
	require.Contains(t, prompt.Messages[0].Content.(*mcp.TextContent).Text, "Oslo")
	for uri, want := range map[string]string{"demo://resource/static/document/features.md": "# ", "demo://resource/dynamic/text/7": "Resource 7"} {
		resource, err := session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
		require.NoError(t, err)
		require.Contains(t, resource.Contents[0].Text, want)
	}

	// The switch is the server's own state, so the second call shows that the first ran once, on the same connection.
	agent.Call("mcp.all.toggle-simulated-logging", `{}`).Waits()
	m.approveNext(func() {})
	require.Contains(t, agent.Call("mcp.all.toggle-simulated-logging", `{}`).OK().Get("mcpResult.content.0.text"), "Started")
	said := make(chan string, 1)
	go func() { said <- textOfCall(t.Context(), session, "all_toggle_simulated_logging", `{}`) }()
	m.approveNext(func() {})
	require.Contains(t, <-said, "Stopped")
}
