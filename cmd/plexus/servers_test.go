package main

import (
	"regexp"
	"testing"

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
