package clients

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	claudeFile  = ".claude.json"
	desktopFile = ".config/Claude/claude_desktop_config.json"
	vscodeFile  = ".config/Code/User/mcp.json"
	geminiFile  = ".gemini/settings.json"
)

// holding returns a config whose one server, s, is entry.
func holding(file, entry string) string {
	switch file {
	case codexFile:
		return "[mcp_servers.s]\n" + entry
	case vscodeFile:
		return `{"servers":{"s":{` + entry + `}}}`
	}
	return `{"mcpServers":{"s":{` + entry + `}}}`
}

var someVariables = map[string]string{"TOK": "t0ken", "EMPTY": "", "NESTED": "${TOK}"}

func TestEachDialectGivesItsRoute(t *testing.T) {
	for _, c := range []struct{ file, entry, route string }{
		{claudeFile, `"type":"http","url":"https://${SITE:-a.example}/mcp","headers":{"Authorization":"Bearer ${TOK}","X":"${TOK:-x}${EMPTY:-y}"}`,
			`{"url":"https://a.example/mcp","headers":{"Authorization":"Bearer t0ken","X":"t0keny"}}`},
		{claudeFile, `"command":"x","args":["$TOK","${NESTED}","${EMPTY}"],"timeout":900000`, `{"command":"x","args":["$TOK","${TOK}",""],"timeoutMs":900000}`},
		{desktopFile, `"command":"~/x","args":["${TOK}",8080]`, `{"command":"HOME/x","args":["${TOK}","8080"]}`},
		{geminiFile, `"command":"x","args":["$TOK","${TOK}s"],"cwd":"/srv","trust":true,"timeout":5000`, `{"command":"x","args":["t0ken","t0kens"],"cwd":"/srv"}`},
		{geminiFile, `"httpUrl":"https://a.example/mcp"`, `{"url":"https://a.example/mcp"}`},
		{cursorFile, `"command":"${userHome}${/}x","env":{"A":"${env:TOK}"},"envFile":"${userHome}/.env"`, `{"command":"HOME/x","env":{"A":"t0ken","B":"two words"}}`},
		{vscodeFile, `"type":"stdio","command":"./x","cwd":"/srv","env":{"PORT":80,"GONE":null},"gallery":true`, `{"command":"/srv/x","env":{"PORT":"80"},"cwd":"/srv"}`},
		{codexFile, "command = 'x'\nargs = ['${TOK}']\nenv_vars = ['TOK']\nenv = {A = 'b'}\nstartup_timeout_sec = 5\ntool_timeout_sec = 1200.0",
			`{"command":"x","args":["${TOK}"],"env":{"A":"b","TOK":"t0ken"},"timeoutMs":1200000}`},
		{codexFile, "url = 'https://a.example'\nbearer_token_env_var = 'TOK'\nhttp_headers = {A = 'b'}\nenv_http_headers = {K = 'TOK'}",
			`{"url":"https://a.example","headers":{"A":"b","Authorization":"Bearer t0ken","K":"t0ken"}}`},
	} {
		u := newUser(t, someVariables, c.file, holding(c.file, c.entry), ".env", "\ufeff# mine\r\nA=1\r\nexport B=\"two words\"\r\n")
		server := u.survey().Servers[0]
		require.Empty(t, server.Stays, c.entry)
		route, err := server.Route.JSON()
		require.NoError(t, err)
		assert.JSONEq(t, strings.ReplaceAll(c.route, "HOME", u.Home), string(route))
	}
}

func TestAServerThatCannotMoveSaysWhy(t *testing.T) {
	for _, c := range []struct{ file, entry, why string }{
		{claudeFile, `"type":"sse","url":"https://a.example"`, "legacy SSE"},
		{claudeFile, `"type":"ws","url":"wss://a.example"`, `transport "ws"`},
		{claudeFile, `"url":"https://a.example","headers":{"A":"Bearer ${MISSING}"}`, "variable MISSING"},
		{claudeFile, `"url":"https://a.example","oauth":{"clientId":"c"}`, "sign-in"},
		{claudeFile, `"url":"https://a.example","headersHelper":"x"`, `"headersHelper"`},
		{claudeFile, `"command":"x","args":["."]`, "folder that is open"},
		{claudeFile, `"command":"bin/x"`, "folder that is open"},
		{claudeFile, `"command":"x","args":["${CLAUDE_PROJECT_DIR:-.}"]`, "folder that is open"},
		{claudeFile, `"command":"x","args":"a b"`, `"args" must be a list`},
		{claudeFile, ``, "either a command or a URL"},
		{desktopFile, `"command":"x","env":{"A":"${secret:other}"}`, "one of its own secrets"},
		{cursorFile, `"command":"x","disabled":true`, "switched off"},
		{cursorFile, `"command":"x","envFile":"/no/such/.env"`, "envFile cannot be read"},
		{vscodeFile, `"command":"x","args":["${workspaceFolder}"]`, "folder that is open"},
		{vscodeFile, `"command":"x","env":{"A":"${input:key}"}`, `input "key"`},
		{vscodeFile, `"command":"x","args":["${config:a.b}"]`, "only VS Code"},
		{vscodeFile, `"command":"x","sandboxEnabled":true`, "sandbox"},
		{geminiFile, `"command":"x","env":{"A":"$MISSING"}`, "variable MISSING"},
		{codexFile, "command = 'x'\nenabled = false", "switched off"},
		{codexFile, "url = 'https://a.example'\nbearer_token_env_var = 'MISSING'", "variable MISSING"},
	} {
		assert.Contains(t, newUser(t, someVariables, c.file, holding(c.file, c.entry)).survey().Servers[0].Stays, c.why, c.entry)
	}
}

func TestSettingsBesideAServerCanKeepItPut(t *testing.T) {
	const s = `"mcpServers":{"s":{"command":"x"}}`
	for _, files := range [][]string{
		{claudeFile, `{` + s + `,"projects":{"/p":{"disabledMcpServers":["s"]}}}`},
		{claudeFile, `{` + s + `}`, ".claude/settings.json", `{"permissions":`},
		{geminiFile, `{` + s + `,"mcp":{"excluded":["s"]}}`},
		{geminiFile, `{` + s + `}`, ".gemini/mcp-server-enablement.json", `{"s":{"enabled":false}}`},
		{geminiFile, `{` + s + `}`, ".gemini/policies/mine.toml", "[[rule]]\nmcpName = 's'\ndecision = 'deny'"},
	} {
		assert.NotEmpty(t, newUser(t, nil, files...).survey().Servers[0].Stays, files)
	}
}

func TestListsOfToolsAreNotWidened(t *testing.T) {
	for _, c := range []struct{ file, entry, rules, allowed, asked string }{
		{codexFile, "command = 'x'\nenabled_tools = ['get', 'put']\ndisabled_tools = ['put']", "", "get", ""},
		{codexFile, "command = 'x'\nenabled_tools = []", "", "", ""},
		{codexFile, "command = 'x'\ndefault_tools_approval_mode = 'prompt'\ntools.put.approval_mode = 'approve'", "", "get put rm.all", "get rm.all"},
		{geminiFile, `"command":"x","includeTools":["get(a)","put"],"excludeTools":["put"]`, "", "get", ""},
		{cursorFile, `"command":"x","disabledTools":["put"]`, "", "get rm.all", ""},
		{claudeFile, `"command":"x"`, `"deny":["mcp__s__rm_all","mcp__other"],"ask":["mcp__s__g*"]`, "get put", "get"},
		{claudeFile, `"command":"x"`, `"deny":["mcp__s"]`, "", ""},
	} {
		server := newUser(t, nil, c.file, holding(c.file, c.entry), ".claude/settings.json", `{"permissions":{`+c.rules+`}}`).survey().Servers[0]
		require.Empty(t, server.Stays)
		where := func(rules []func(string) bool, hold bool) string {
			return strings.Join(slices.DeleteFunc([]string{"get", "put", "rm.all"}, func(tool string) bool { return holdsFor(rules, tool) != hold }), " ")
		}
		assert.Equal(t, c.allowed, where(server.denies, false), c.entry)
		assert.Equal(t, c.asked, where(server.asks, true), c.entry)
	}
}

func TestConfigsAreFoundWhereEachSystemHasThem(t *testing.T) {
	moved := map[string]string{"CLAUDE_CONFIG_DIR": "HOME/c", "CODEX_HOME": "HOME/x", "GEMINI_CLI_HOME": "HOME/g", "XDG_CONFIG_HOME": "HOME/xdg"}
	for _, c := range []struct{ system, file, like, client string }{
		{"linux", "c/.claude.json", claudeFile, "claude-code"},
		{"linux", "x/config.toml", codexFile, "codex"},
		{"linux", "g/.gemini/settings.json", geminiFile, "gemini"},
		{"linux", "xdg/Code/User/profiles/-4f2a/mcp.json", vscodeFile, "vscode"},
		{"darwin", "Library/Application Support/Code/User/mcp.json", vscodeFile, "vscode"},
		{"darwin", "Library/Application Support/Claude/claude_desktop_config.json", desktopFile, "claude-desktop"},
	} {
		u := newUser(t, moved, c.file, holding(c.like, ""))
		u.OS = c.system
		servers := u.survey().Servers
		require.Len(t, servers, 1, c.file)
		assert.Equal(t, c.client, servers[0].ClientID)
	}
}

func TestAProjectsServersMoveOnlyIfChosenAndPlexusNever(t *testing.T) {
	u := newUser(t, nil,
		claudeFile, `{"projects":{"HOME/p":{"mcpServers":{"local":{"command":"./x"}}}},"mcpServers":{
			"plexus":{"command":"/b/plexus-claude-code","args":["mcp"]},"gateway":{"url":"http://localhost:7077/mcp"}}}`,
		"p/.mcp.json", `{"mcpServers":{"team":{"command":"x"}}}`, cursorFile, `{"mcpServers":`)
	unchosen := u.survey()
	require.Len(t, unchosen.Servers, 1)
	require.Contains(t, unchosen.Servers[0].Stays, "--project "+u.path("p"))
	require.Len(t, unchosen.Problems, 1)

	chosen := u.survey(u.path("p"), u.Home)
	require.Empty(t, chosen.Staying())
	require.Len(t, chosen.Servers, 2)
	require.Equal(t, Route{Command: u.path("p/x"), Cwd: u.path("p")}.Identity(), chosen.Servers[0].Route.Identity())
}

func TestAFileThatTwoClientsShareIsReadOnce(t *testing.T) {
	u := newUser(t, nil, desktopFile, holding(desktopFile, `"command":"x"`), ".cursor/other", "")
	require.NoError(t, os.Symlink(u.path(desktopFile), u.path(cursorFile)))
	s := u.survey()
	require.Len(t, s.Servers, 1)
	require.Contains(t, s.Problems[0], "Claude Desktop's config too")
}

func TestASecretIsNamedWhereverItIsSpelledOut(t *testing.T) {
	values := map[string]string{"DB_PASS": "hunter2", "SHORT_KEY": "ab", "A_KEY": "mcp.s", "B_KEY": "echo hi"}
	route, secrets := Route{Args: []string{"-phunter2", "ab", "${secret:mcp.s.x}", "echo hi"}}.Naming(values, "mcp.s.")
	require.Equal(t, []string{"-p${secret:mcp.s.var.db_pass}", "ab", "${secret:mcp.s.x}", "echo hi"}, route.Args)
	require.Equal(t, map[string]string{"mcp.s.var.db_pass": "hunter2"}, secrets)

	route, _ = Route{URL: "https://hunter2.example/hunter2"}.Naming(values, "mcp.s.")
	require.Equal(t, "https://hunter2.example/${secret:mcp.s.var.db_pass}", route.URL)
}
