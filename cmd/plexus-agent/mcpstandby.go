package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/client"
)

const (
	rpcNoMethod     = -32601
	maxClaudeConfig = 256 << 20
)

// claudeStarts reports whether Claude Code's own config starts a bridge for the agent. It
// would start a plugin's as well, and give the agent every tool twice. Looking at each start
// is right in whichever order the two come and go.
func claudeStarts(agentID string) bool {
	dir := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), os.Getenv("HOME"))
	file, err := os.Open(filepath.Join(dir, ".claude.json")) //nolint:gosec // its user's own file
	if err != nil {
		return false
	}
	defer file.Close()
	data, _ := client.ReadText(file, maxClaudeConfig)
	var config struct {
		Servers map[string]jsontext.Value `json:"mcpServers"`
	}
	_ = json.Unmarshal(data, &config, lenient) // a config that is unreadable or damaged starts nothing
	for _, entry := range config.Servers {
		var server struct {
			Command string   `json:"command"`
			Args    []string `json:"args"`
		}
		if json.Unmarshal(entry, &server, lenient) == nil && filepath.Base(server.Command) == "plexus-"+agentID && slices.Equal(server.Args, []string{"mcp"}) {
			return true
		}
	}
	return false
}

// standBy is a server that offers nothing. One that exited would be shown as having failed.
func standBy(stdin io.Reader, stdout io.Writer) error {
	lines := make(chan line)
	go readLines(stdin, lines)
	for l := range lines {
		m, answer := parse(l.text)
		switch {
		case m == nil:
		case !m.isRequest():
			continue
		case m.Method == methodInitialize:
			answer = compose(message{ID: m.ID, Result: jsontext.Value(
				`{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"plexus","title":"Plexus (already connected)","version":"1"}}`)})
		case m.Method == "ping":
			answer = compose(message{ID: m.ID, Result: jsontext.Value("{}")})
		default:
			answer = failure(m.ID, rpcNoMethod, "This server offers nothing, as the client has Plexus among its own servers.")
		}
		if _, err := stdout.Write(append(answer.line, '\n')); err != nil {
			return err
		}
	}
	return nil
}
