//go:build interop

package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"plexus/gateway/gatewaytest"
)

// desk is a machine with a real client on it.
type desk struct {
	*machine
	program string
}

// awkward is a skill's description that would break front matter, were it written as it is.
const awkward = "Say \"hi\": --- !`touch pwned` $ARGUMENTS # 日本語 😀."

func newDesk(t *testing.T, program string) desk {
	t.Helper()
	path, err := exec.LookPath(program)
	require.NoError(t, err, "make test-interop installs it")
	d := desk{newMachine(t), path}
	// Some of a client's requests to its maker have no switch, so they all go to a proxy that refuses them.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	t.Cleanup(proxy.Close)
	d.env = append(d.env, "SHELL=/bin/sh", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"HTTPS_PROXY="+proxy.URL, "https_proxy="+proxy.URL, "HTTP_PROXY="+proxy.URL, "http_proxy="+proxy.URL, "NO_PROXY=127.0.0.1")
	d.home.Write(".codex/config.toml", "check_for_update_on_startup = false\n\n[analytics]\nenabled = false\n")
	d.start()
	d.Share("diary", "a.md", "tomatoes")
	d.Install(gatewaytest.Manifest("tips", "skill", fmt.Sprintf(
		`"name":"style.guide","kind":"skill","label":"Style","describe":%q,"grants":[],"body":{"format":"markdown","markdown":"Be brief."}`, awkward))).OK()
	return d
}

func (d desk) prepare(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(d.T.Context(), 3*time.Minute)
	d.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = d.env, d.home.Dir, time.Second
	return cmd
}

func (d desk) run(program string, args ...string) string {
	d.T.Helper()
	out, err := d.prepare(program, args...).CombinedOutput()
	require.NoError(d.T, err, "%s %q\n%s", program, args, out)
	return string(out)
}

// installPlugin gives an agent both sources, and runs the owner's command with a code.
func (d desk) installPlugin(agent, client string) {
	d.T.Helper()
	code := d.invite(agent, "diary", "tips")
	cmd := d.prepare("sh", "-c", d.installCommand(agent, client))
	cmd.Env = append(slices.Clone(cmd.Env), code)
	out, err := cmd.CombinedOutput()
	require.NoError(d.T, err, "%s", out)
}

// converse starts the client, and returns a function that sends it a line and returns the
// first that follows in which path has value.
func (d desk) converse(args ...string) (ask func(line, path, value string) gjson.Result, end func()) {
	cmd := d.prepare(d.program, args...)
	in, err := cmd.StdinPipe()
	require.NoError(d.T, err)
	out, err := cmd.StdoutPipe()
	require.NoError(d.T, err)
	require.NoError(d.T, cmd.Start())
	lines := bufio.NewReader(out)
	ask = func(line, path, value string) gjson.Result {
		d.T.Helper()
		fmt.Fprintln(in, line)
		for {
			text, err := lines.ReadString('\n')
			require.NoError(d.T, err, "no answer to %s", line)
			if gjson.Get(text, path).String() == value {
				return gjson.Parse(text)
			}
		}
	}
	return ask, func() { _, _ = in.Close(), cmd.Wait() } // its answers are what counts
}

// view is what a client would give its model.
type view struct {
	// readers are the servers that have the tool diary_read.
	readers []string
	// skills holds each description by its name.
	skills map[string]string
}

func (d desk) claudeSees() view {
	d.T.Helper()
	ask, end := d.converse("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
	defer end()
	control := func(subtype string) gjson.Result {
		return ask(fmt.Sprintf(`{"type":"control_request","request_id":%q,"request":{"subtype":%[1]q}}`, subtype),
			"response.request_id", subtype).Get("response.response")
	}
	v := view{skills: map[string]string{}}
	for _, skill := range control("initialize").Get("commands").Array() {
		v.skills[skill.Get("name").Str] = skill.Get("description").Str
	}
	status := control("mcp_status")
	for poll := time.Tick(100 * time.Millisecond); status.Get(`mcpServers.#(status=="pending")`).Exists(); status = control("mcp_status") {
		<-poll
	}
	for _, server := range status.Get("mcpServers").Array() {
		require.Equal(d.T, "connected", server.Get("status").Str, server.Raw)
		if server.Get(`tools.#(name=="diary_read")`).Exists() {
			v.readers = append(v.readers, server.Get("name").Str)
		}
	}
	return v
}

func (d desk) codexSees() view {
	d.T.Helper()
	ask, end := d.converse("app-server")
	defer end()
	ask(`{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`, "id", "1")
	v := view{skills: map[string]string{}}
	for _, server := range ask(`{"id":2,"method":"mcpServerStatus/list","params":{}}`, "id", "2").Get("result.data").Array() {
		if server.Get("tools.diary_read").Exists() {
			require.True(d.T, server.Get("tools.plexus_search").Exists(), server.Raw)
			v.readers = append(v.readers, server.Get("name").Str)
		}
	}
	for _, skill := range ask(`{"id":3,"method":"skills/list","params":{}}`, "id", "3").Get("result.data.0.skills").Array() {
		v.skills[skill.Get("name").Str] = skill.Get("description").Str
	}
	return v
}

func TestInteropClaudeCodeValidatesThePlugin(t *testing.T) {
	d := newDesk(t, "claude")
	for _, agent := range []string{"helper", "my_agent.2"} {
		d.installPlugin(agent, "other")
		for _, part := range []string{"", "/plugin"} {
			d.run(d.program, "plugin", "validate", "--strict", d.home.Path(".plexus-plugins/"+agent+part))
		}
	}
}

var realClients = []struct {
	id, program string
	sees        func(desk) view
	// server is what it calls the server of helper's plugin, and own that of its own agent's.
	server, own string
}{
	{"claude-code", "claude", desk.claudeSees, "plugin:plexus-helper:plexus", "plugin:plexus-claude-code:plexus"},
	{"codex", "codex", desk.codexSees, "plexus-helper", "plexus"},
}

func TestInteropAClientInstallsRefreshesAndRemovesThePlugin(t *testing.T) {
	for _, c := range realClients {
		t.Run(c.id, func(t *testing.T) {
			d := newDesk(t, c.program)
			d.installPlugin("helper", c.id)
			v := c.sees(d)
			require.Equal(t, []string{c.server}, v.readers)
			require.Contains(t, v.skills["plexus-helper:plexus"], "diary, tips")
			require.Contains(t, v.skills, "plexus-helper:diary-how-to-use")
			require.Contains(t, v.skills["plexus-helper:tips-style-guide"], awkward)

			d.invite("helper", "diary")
			d.run("sh", "-c", d.installCommand("helper", c.id))
			v = c.sees(d)
			require.Equal(t, []string{c.server}, v.readers)
			require.NotContains(t, v.skills, "plexus-helper:tips-style-guide")

			require.Regexp(t, `(?s)^helper is revoked.*removed its plugin`, d.run(d.home.Path("bin/plexus"), "disconnect", "helper"))
			v = c.sees(d)
			require.Empty(t, v.readers)
			require.NotContains(t, v.skills, "plexus-helper:plexus")
		})
	}
}

func TestInteropClaudeCodeChecksPlexusOnlyInATrustedFolder(t *testing.T) {
	d := newDesk(t, "claude")
	d.succeeds("connect", "claude-code", "--allow", "diary")
	d.home.Write("project/a.md", "")
	require.Contains(t, d.run(d.program, "mcp", "list"), "✔ Connected")
	require.Contains(t, d.run("sh", "-c", `cd project && "$0" mcp list`, d.program), "Not checked (folder not trusted")
}

func TestInteropAConnectedClientHasEachToolOnce(t *testing.T) {
	for _, c := range realClients {
		credential := ".plexus-agents/" + c.id + ".json"
		t.Run(c.id+" connected first", func(t *testing.T) {
			d := newDesk(t, c.program)
			d.succeeds("connect", c.id, "--allow", "diary")
			require.Equal(t, []string{"plexus"}, c.sees(d).readers)
			before := d.home.Read(credential)
			d.installPlugin(c.id, c.id)
			v := c.sees(d)
			require.Equal(t, []string{"plexus"}, v.readers)
			require.Contains(t, v.skills, "plexus-"+c.id+":diary-how-to-use")
			require.Equal(t, before, d.home.Read(credential))
			if c.program == "claude" {
				require.Equal(t, 2, strings.Count(d.run(d.program, "mcp", "list"), "✔ Connected"))
			}
		})
		t.Run(c.id+" with the plugin first", func(t *testing.T) {
			d := newDesk(t, c.program)
			d.installPlugin(c.id, c.id)
			require.Equal(t, []string{c.own}, c.sees(d).readers)
			before := d.home.Read(credential)
			d.succeeds("connect", c.id)
			require.Equal(t, []string{"plexus"}, c.sees(d).readers)
			require.Equal(t, before, d.home.Read(credential))
		})
	}
}
