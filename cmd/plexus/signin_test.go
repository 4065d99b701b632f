package main

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"plexus/gateway/gatewaytest"
)

func TestTheFieldsOfASignIn(t *testing.T) {
	m := newMachine(t)
	m.start()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer server.Close()
	says := func(words string, args ...string) {
		t.Helper()
		m.says(words, append([]string{"sources"}, args...)...)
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

func TestAServerThatWantsASignInGoesToItsAgentAfterIt(t *testing.T) {
	m := newMachine(t)
	m.start()
	const token = "the-access-token"
	mux, server := http.NewServeMux(), gatewaytest.MCPHandler()
	for path, reply := range map[string]string{"/register": `{"client_id":"c"}`, "/token": gatewaytest.JSON("access_token", token)} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, reply)
		})
	}
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+r.FormValue("state"), http.StatusFound)
	})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		server.ServeHTTP(w, r)
	})
	helper := m.Connect("helper")
	m.says("plexus sources login mcp:wiki --agent helper", "sources", "add-mcp", "wiki", gatewaytest.Serve(t, mux)+"/mcp", "--agent", "helper")
	require.True(t, m.logIn("wiki", "--agent", "helper"))
	helper.Call("mcp.wiki.echo", `{"text":"hi"}`).OK()
}

// logIn runs the command, and follows the address that it prints.
func (m *machine) logIn(args ...string) bool {
	login := m.command(append([]string{"sources", "login"}, args...)...)
	said, err := login.StderrPipe()
	require.NoError(m.T, err)
	require.NoError(m.T, login.Start())
	for lines := bufio.NewScanner(said); lines.Scan(); {
		if m.T.Log(lines.Text()); !strings.HasPrefix(lines.Text(), "http") {
			continue
		}
		req, err := http.NewRequestWithContext(m.T.Context(), http.MethodGet, lines.Text(), nil)
		require.NoError(m.T, err)
		page, err := http.DefaultClient.Do(req)
		require.NoError(m.T, err)
		_, _ = io.Copy(io.Discard, page.Body)
		page.Body.Close()
	}
	return login.Wait() == nil
}
