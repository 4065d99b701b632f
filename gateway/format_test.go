package gateway_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"plexus/bridges"
	"plexus/gateway/gatewaytest"
	"plexus/gateway/wire"
)

// The folder was written by Plexus 0.1.0, with keys that guard nothing. It is never
// made anew: whatever changes, it must still open whole.
func TestStateOfFormat1OpensWhole(t *testing.T) {
	const pat = "plx_agent_a64550c89e267f5a73a6616ac103c7c8b9327d9394a08a4d8d10f0b22df95480"
	written := time.Date(2027, time.January, 4, 13, 1, 0, 0, time.UTC)
	l := &lab{}
	g := gatewaytest.New(t, append(bridges.All(), l.connector())...)
	require.NoError(t, os.CopyFS(string(g.Home), os.DirFS("testdata/format-1")))
	blobs, err := filepath.Glob(g.Path("blobs/*/*"))
	require.NoError(t, err)
	for _, blob := range blobs {
		require.NoError(t, os.Chtimes(blob, written, written))
	}
	g.Sleep(time.Until(written))
	g.Restart()

	g.Admin("GET", "status", "").Is("needsReview", "false", "grants", "5")
	g.Admin("GET", "sources", "").Is("sources.#.label", `["lab","Notes"]`)
	g.Admin("GET", "pending", "").Is("pending.0.capabilities.0", "notes.append", "pending.0.input.content", "new\n", "pending.0.agentPurpose", "One more.")
	g.Admin("GET", "undo", "").Is("writes.#.target", `["a.md"]`)
	g.Admin("GET", "audit?capabilityId=notes.write&type=invoke", "").Is("events.#.outcome", `["ok","running"]`)
	g.Admin("GET", "audit/verify", "").OK()

	helper := &gatewaytest.Agent{Server: &g.Server, PAT: pat}
	helper.Handshake().OK()
	helper.Call("lab.echo", `{"zone":"a"}`).OK()
	helper.Call("lab.echo", `{"zone":"b"}`).Waits()
	helper.Call("lab.big", noInput).Refused(403, wire.CapabilityUnexposed)
	helper.Call("lab.run", noInput, `"idempotencyKey":"k"`).Is("output", "1")
	require.Zero(t, l.runs.Load())
}
