package main

import (
	"context"
	"fmt"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plexus/gateway/gatewaytest"
)

// bridged is the SDK's client, on the launcher's real bridge.
type bridged struct {
	*mcp.ClientSession
	t       *testing.T
	changed chan struct{}
}

func (m *machine) bridge(t *testing.T, revision string) bridged {
	t.Helper()
	b := bridged{t: t, changed: make(chan struct{}, 64)}
	cmd := exec.CommandContext(t.Context(), m.home.Path("bin/plexus-helper"), "mcp")
	cmd.Env, cmd.Stderr = m.env, t.Output()
	var err error
	b.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { b.changed <- struct{}{} },
	}).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	require.NoError(t, err)
	require.Equal(t, revision, b.InitializeResult().ProtocolVersion)
	t.Cleanup(func() { _ = b.Close() }) // the end of the test has killed it
	return b
}

func (b bridged) call(name string, arguments map[string]any) (*mcp.CallToolResult, error) {
	return b.CallTool(b.t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
}

func (b bridged) reads() {
	b.t.Helper()
	result, err := b.call("workspace_read", map[string]any{"path": "plan.md"})
	require.NoError(b.t, err)
	require.Contains(b.t, gatewaytest.JSON("content", result.Content), "tomatoes")
}

func (b bridged) hearsOfChange() {
	b.t.Helper()
	select {
	case <-b.changed:
	case <-time.After(time.Minute):
		b.t.Fatal("the client was not told that its tools may have changed")
	}
}

// succeeds runs a command of the owner's.
func (m *machine) succeeds(args ...string) {
	m.T.Helper()
	out, err := m.command(args...).CombinedOutput()
	require.NoError(m.T, err, "%s", out)
}

func TestTwoBridgesOutliveTheGatewayInEveryRevision(t *testing.T) {
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			m, line := newMachine(t), gatewaytest.NewLifeline(t)
			m.home.Write("Notes/plan.md", "tomatoes")
			m.start()
			slow := m.home.Script("slow", line.Hold+"echo ran >>'"+m.home.Path("runs")+"'\n"+line.Signal+"exec sleep 600")
			m.Install(gatewaytest.Manifest("lab", "cli", fmt.Sprintf(`"name":"slow.run","grants":["read"],"route":{"bin":%q}`, slow))).OK()
			m.succeeds("connect", "helper", "--folder", "Notes", "--allow", "lab")
			first, second := m.bridge(t, revision), m.bridge(t, revision)
			first.reads()
			second.reads()
			// The gateway comes back on another port, which connecting again puts in the credential.
			restart := func() {
				for len(first.changed) > 0 {
					<-first.changed
				}
				m.start()
				m.succeeds("connect", "helper")
				for _, b := range []bridged{first, second} {
					b.hearsOfChange()
					b.reads()
				}
			}

			cutOff := make(chan error)
			go func() {
				_, err := first.call("lab_slow_run", nil)
				cutOff <- err
			}()
			line.Await()
			kill(m.serve)
			require.ErrorContains(t, <-cutOff, "the outcome is unknown")
			restart()

			require.NoError(t, m.serve.Process.Signal(syscall.SIGTERM))
			require.NoError(t, m.serve.Wait())
			restart()
			require.Equal(t, "ran\n", m.home.Read("runs"))

			m.succeeds("agents", "revoke", "helper")
			require.EventuallyWithT(t, func(t *assert.CollectT) { // a call may still meet the connection as it ends
				_, err := first.call("workspace_list", nil)
				assert.ErrorContains(t, err, "plexus connect helper --reenroll")
			}, time.Minute, 10*time.Millisecond)
			m.succeeds("connect", "helper", "--folder", "Notes", "--reenroll")
			first.reads()
			require.NoError(t, first.Close(), "it exits with 0 at the end of its input")
		})
	}
}
