package main

import (
	"net/http"
	"regexp"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plexus/gateway/gatewaytest"
)

func (m *machine) says(words string, args ...string) string {
	m.T.Helper()
	out, _ := m.command(args...).CombinedOutput()
	require.Contains(m.T, string(out), words)
	return string(out)
}

func TestAServersCardIsShownAndAnswered(t *testing.T) {
	m := newMachine(t)
	m.start()
	m.says("mcp:x is added", "sources", "add-mcp", "x", gatewaytest.Serve(t, gatewaytest.MCPHandler()))
	helper := m.Connect("helper", "mcp.x.define")
	helper.Call("mcp.x.define", `{"name":"fresh","description":"A new one."}`).OK()
	card := regexp.MustCompile(`pend_\w+`).FindString(m.says(`+  "description": "A new one.",`, "sources", "scan", "x"))
	m.says("mcp.x.fresh: new tool, counts as read", "pending")
	m.says("accepted: mcp.x.fresh", "approve", card, "--verb", "fresh=execute")
	require.Regexp(t, `fresh +execute`, m.says("fresh", "sources", "tools", "x"))
}

func TestAServersNewKeyNeverGoesToItsOldAddress(t *testing.T) {
	m := newMachine(t)
	m.start()
	helper := make(chan *gatewaytest.Agent, 1)
	var meanwhile sync.Once
	server := gatewaytest.MCPHandler()
	old := gatewaytest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer the-old-key-1", r.Header.Get("Authorization"))
		server.ServeHTTP(w, r)
	}))
	next := gatewaytest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		meanwhile.Do(func() { assert.Equal(t, "true", (<-helper).Call("mcp.x.echo", "{}").Get("ok")) })
		server.ServeHTTP(w, r)
	}))
	m.says("is added", "sources", "add-mcp", "x", old, "--header", "Authorization: Bearer the-old-key-1")
	helper <- m.Connect("helper", "mcp.x.echo")
	m.says(next, "sources", "set", "x", "--set", "url="+next, "--header", "Authorization: Bearer the-new-key-2")
	m.Admin("GET", "secrets", "").Is("secrets.#.usedBy", `[["mcp:x"]]`)
}
