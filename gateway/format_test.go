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

// openStored starts a gateway on a copy of a folder, just after that was written.
//
// The folders were written by Plexus 0.1.0, with keys that guard nothing. They are never
// made anew: whatever changes, they must still open whole.
func openStored(t *testing.T, name string, written time.Time, l *lab) *gatewaytest.Gateway {
	g := gatewaytest.New(t, append(bridges.All(), l.connector())...)
	g.Transports = bridges.Transports()
	require.NoError(t, os.CopyFS(string(g.Home), os.DirFS("testdata/"+name)))
	blobs, err := filepath.Glob(g.Path("blobs/*/*"))
	require.NoError(t, err)
	for _, blob := range blobs {
		require.NoError(t, os.Chtimes(blob, written, written))
	}
	g.Sleep(time.Until(written))
	g.Restart()
	return g
}

func TestStateOfFormat1OpensWhole(t *testing.T) {
	const pat = "plx_agent_a64550c89e267f5a73a6616ac103c7c8b9327d9394a08a4d8d10f0b22df95480"
	l := &lab{}
	g := openStored(t, "format-1", time.Date(2027, time.January, 4, 13, 1, 0, 0, time.UTC), l)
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

func TestStoredExtensionsOpenWithTheirGrants(t *testing.T) {
	const pat = "plx_agent_e2656dfd977f935558420987a7aca511e1c5a9bafa3805e9192566a50543a92a"
	g := openStored(t, "format-1-extensions", time.Date(2027, time.January, 4, 14, 48, 0, 0, time.UTC), &lab{})
	helper := &gatewaytest.Agent{Server: &g.Server, PAT: pat}
	helper.Handshake().Is(`manifest.entries.#(kind=="skill").body.markdown`, "Say it.")
	helper.Call("acme.tools.all.run", noInput).Is("output.members.0.output", "one\n")
	helper.Call("acme.tools.key.show", noInput).Is("output", "[secret]\n")
	helper.Call("kept.word.say", noInput).Is("output", "two\n")
	bundle := helper.Send("GET", "/grants/bundles", "").Get("bundles.0.bundleId")
	helper.Send("GET", "/grants/context?bundle="+bundle, "").Is("context.0.markdown", "A brief.")
	g.Approve(g.Admin("GET", "pending", "").Get("pending.0.pendingId")).Is("registered", `["waiting.word.say"]`)
}

func TestStoredServersOpenWithTheirPinsNamesAndBackups(t *testing.T) {
	const pat = "plx_agent_7ab54700035f71d085b852423db95ad87c31a2a7c06cceaf7424a21d5010b29c"
	g := openStored(t, "format-1-mcp", time.Date(2027, time.January, 4, 17, 40, 0, 0, time.UTC), &lab{})
	cursor := &gatewaytest.Agent{Server: &g.Server, PAT: pat}
	cursor.Handshake().Is("manifest.entries.#.mcp.originName", `["a.b","a_b","run"]`, "manifest.entries.#.standing", "[true,true]",
		"manifest.entries.2.grants.0", "execute")
	require.Equal(t, "lab_a_b", g.Manager().Authority.State().Catalog.MCPName("mcp.lab.a.b"))
	g.Admin("GET", "agents", "").Is("agents.0.tools", "fixed")
	g.Admin("GET", "secrets", "").Is("secrets.0.set", "true", "secrets.0.usedBy.0", "mcp:lab")
	g.Admin("GET", "pending", "").Is("pending.0.revisions.#.change", `["new","gone"]`)
	g.Admin("POST", "imports/undo/preview", "").Is("files.0.servers", `["lab"]`, "sources", `["mcp:lab"]`)
}
