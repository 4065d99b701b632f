//go:build interop

package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plexus/gateway/wire"
)

// signInScenarios are the suite's for a client's authorization, and whether each ends in a call that works. It has
// others for what Plexus does not do: a client's metadata document, DPoP, and grants without a browser.
var signInScenarios = map[string]bool{
	"metadata-default": true, "metadata-var1": true, "metadata-var2": true, "metadata-var3": true,
	"scope-from-www-authenticate": true, "scope-from-scopes-supported": true, "scope-omitted-when-undefined": true,
	"scope-step-up": true, "scope-retry-limit": false, "offline-access-scope": true, "offline-access-not-supported": true,
	"token-endpoint-auth-basic": true, "token-endpoint-auth-post": true, "token-endpoint-auth-none": true, "pre-registration": true,
	"2025-03-26-oauth-metadata-backcompat": true, "2025-03-26-oauth-endpoint-fallback": true, "authorization-server-migration": true,
	"iss-supported": true, "iss-not-advertised": true, "iss-supported-missing": false, "iss-wrong-issuer": false,
	"iss-unexpected": false, "iss-normalized": false, "metadata-issuer-mismatch": false, "resource-mismatch": false,
}

// handOver is the "client" that the suite starts. It passes the server's URL and the scenario's facts to the test.
const handOver = `await fetch(process.argv[2], {method: "POST", body: JSON.stringify({
	url: process.argv[3], ...JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}")})})`

func TestInteropSigningIn(t *testing.T) {
	for scenario, works := range signInScenarios {
		t.Run(scenario, func(t *testing.T) {
			m := newMachine(t)
			m.start()
			given, over := make(chan map[string]any), make(chan struct{})
			test := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				var facts map[string]any
				assert.NoError(t, json.NewDecoder(r.Body).Decode(&facts))
				given <- facts
				<-over
			}))
			defer test.Close()
			m.home.Write("client.mjs", handOver)
			results := make(chan map[string][]string, 1)
			go func() {
				defer close(given)
				defer close(results)
				results <- m.conform("client", "--command", "node client.mjs "+test.URL, "--scenario", "auth/"+scenario, "--timeout", "120000")
			}()
			func() {
				defer close(over)
				facts := <-given
				require.NotNil(t, facts, "the suite started no client")
				assert.Equal(t, works, m.useWithSignIn(facts))
			}()
			require.Equal(t, map[string][]string{"auth/" + scenario: nil}, <-results)
		})
	}
}

// useWithSignIn adds a server, and signs in whenever Plexus asks for that, as a patient owner would.
// It reports whether an agent's call came to work.
func (m *machine) useWithSignIn(facts map[string]any) bool {
	const patience, tool = 3, "mcp.remote.test-tool"
	add := []string{"sources", "add-mcp", "remote", facts["url"].(string)}
	if id, ok := facts["client_id"].(string); ok {
		add = append(add, "--oauth", "clientId="+id, "--oauth", "clientSecret="+facts["client_secret"].(string))
	}
	require.Contains(m.T, m.succeed(add...), "plexus sources login")
	for range patience {
		if !m.logIn("remote") {
			continue
		}
		reply := m.Connect("helper", tool).Trust(tool).Call(tool, "{}")
		if reply.Get("ok") == "true" {
			return true
		}
		reply.Because(wire.ReasonSignIn)
	}
	return false
}
