package main

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheFieldsOfASignIn(t *testing.T) {
	m := newMachine(t)
	m.start()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer server.Close()
	says := func(words string, args ...string) {
		t.Helper()
		out, _ := m.command(append([]string{"sources"}, args...)...).CombinedOutput()
		require.Contains(t, string(out), words)
	}
	says("plexus sources login mcp:wiki", "add-mcp", "wiki", server.URL, "--oauth", "scopes=read, write")
	says(`did not register Plexus as a client`, "login", "wiki")
	says("mcp:wiki", "set", "wiki", "--oauth", "clientId=mine", "--oauth", "clientSecret=its-secret", "--oauth", "redirectPort=8976")
	says("from 1 to 65535", "set", "wiki", "--oauth", "redirectPort=70000")
	says("one of clientId", "set", "wiki", "--oauth", "client=mine")
	reply := m.Admin("GET", "sources", "").Is("sources.0.route.oauth.scopes", `["read","write"]`, "sources.0.route.oauth.redirectPort", "8976")
	require.Contains(t, reply.Get("sources.0.route.oauth.clientSecret"), "${secret:")
	says("wiki is signed out", "logout", "wiki")
}
