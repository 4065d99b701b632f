package clients

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"plexus/gateway/wire"
)

// user is a home folder, with variables.
type user struct {
	Machine
	t *testing.T
}

// newUser takes files' names and contents in turn. HOME in a variable stands for the home folder.
func newUser(t *testing.T, variables map[string]string, files ...string) user {
	t.Helper()
	home := t.TempDir()
	u := user{Machine{OS: "linux", Home: home, Lookup: func(name string) (string, bool) {
		value, set := variables[name]
		return strings.ReplaceAll(value, "HOME", home), set
	}}, t}
	for i := 0; i < len(files); i += 2 {
		u.write(files[i], files[i+1])
	}
	return u
}

func (u user) path(name string) string { return filepath.Join(u.Home, name) }

func (u user) write(name, text string) {
	require.NoError(u.t, os.MkdirAll(filepath.Dir(u.path(name)), 0o700))
	require.NoError(u.t, os.WriteFile(u.path(name), []byte(strings.ReplaceAll(text, "HOME", u.Home)), 0o600))
}

func (u user) read(name string) string {
	data, err := os.ReadFile(u.path(name))
	require.NoError(u.t, err)
	return string(data)
}

func (u user) survey(projects ...string) *Survey {
	s, err := u.Survey(Search{Projects: projects, Self: "http://127.0.0.1:7077"})
	require.NoError(u.t, err)
	return s
}

// move plans to take the named servers out of their one file, with no entry for Plexus.
func (u user) move(names ...string) *Move {
	m := &Move{}
	for _, s := range u.survey().Servers {
		for _, name := range names {
			if s.Name == name {
				m.ClientID, m.File, m.Servers = s.ClientID, s.File, append(m.Servers, Moved{ServerPlace: s.ServerPlace})
			}
		}
	}
	require.Len(u.t, m.Servers, len(names))
	return m
}

func noBackup(*Move) error { return nil }

const (
	cursorFile = ".cursor/mcp.json"
	codexFile  = ".codex/config.toml"
)

func TestRemovingKeepsEveryOtherByte(t *testing.T) {
	for _, c := range []struct{ file, before, after string }{
		{cursorFile, `{"mcpServers":{"a":{}}}`, `{"mcpServers":{}}`},
		{cursorFile, `{"mcpServers":{"a":{}, "b":{}}}`, `{"mcpServers":{"b":{}}}`},
		{cursorFile, `{"mcpServers":{ "b":{}, "a":{} }}`, `{"mcpServers":{ "b":{} }}`},
		{cursorFile, `{"mcpServers":{"\u0061":{},"b":{"n":9007199254740993,"s":"\ud83d"}}}`, `{"mcpServers":{"b":{"n":9007199254740993,"s":"\ud83d"}}}`},
		{
			cursorFile, "\ufeff{\r\n\t// note\r\n\t\"mcpServers\": {\r\n\t\t\"b\": {}, // mine\r\n\t\t\"a\": {\r\n\t\t},\r\n\t},\r\n} // end",
			"\ufeff{\r\n\t// note\r\n\t\"mcpServers\": {\r\n\t\t\"b\": {}, // mine\r\n\t},\r\n} // end",
		},
		{cursorFile, "{\"mcpServers\": {\n  \"b\": {}, // one, two\n  /* a */\n  \"a\": {}\n}}", "{\"mcpServers\": {\n  \"b\": {} // one, two\n  /* a */\n}}"},
		{codexFile, "[mcp_servers.a]\nargs = [\n  '[x]', # c\n]\n\n# About b.\n[mcp_servers.b]\n", "# About b.\n[mcp_servers.b]\n"},
		{
			codexFile, "\ufeffx = 1\r\n\r\n[ mcp_servers . \"a\" ]\r\ns = '''\r\n[not.a.table]\r\n'''\r\n[mcp_servers.ab]\r\n[mcp_servers.a.env]\r\nK = 'v'",
			"\ufeffx = 1\r\n[mcp_servers.ab]",
		},
		{codexFile, "[mcp_servers]\na = { command = 'x' } # c\nb.command = 'y'\n", "[mcp_servers]\nb.command = 'y'\n"},
		{codexFile, "mcp_servers.a.command = 'x'\nk = 1\nmcp_servers.a.args = []\n", "k = 1\n"},
	} {
		u := newUser(t, nil, c.file, c.before)
		m := u.move("a")
		require.NoError(t, m.Do(noBackup), c.before)
		require.Equal(t, c.after, u.read(c.file))
		restored, err := m.Undo(false)
		require.NoError(t, err)
		require.True(t, restored.Exact)
		require.Equal(t, c.before, u.read(c.file))

		require.NoError(t, m.Do(noBackup))
		u.write(c.file, c.after+"\n\n")
		restored, err = m.Undo(false)
		require.NoError(t, err, c.before)
		require.False(t, restored.Exact)
		require.Equal(t, m.Servers[0].Digest, u.move("a").Servers[0].Digest, "it is back in a file that has changed")
	}
}

func TestConnectingFollowsAFilesLayout(t *testing.T) {
	const flat = `"plexus": {"type": "stdio", "command": "/b/plexus-cursor", "args": ["mcp"]}`
	lines := func(indent, step string) string {
		in := "\n" + indent + step
		return indent + `"plexus": {` + in + `"type": "stdio",` + in + `"command": "/b/plexus-cursor",` + in + `"args": ["mcp"]` + "\n" + indent + "}"
	}
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for before, after := range map[string]string{
		"":                             "{\n  \"mcpServers\": {\n" + lines("    ", "  ") + "\n  }\n}\n",
		`{"mcpServers":{"a":{}}}`:      `{"mcpServers":{"a":{}, ` + flat + `}}`,
		`{"x":1}`:                      `{"x":1, "mcpServers": {` + flat + `}}`,
		"{\n    \"mcpServers\": {}\n}": "{\n    \"mcpServers\": {\n" + lines("        ", "    ") + "\n    }\n}",
		crlf("{\n\t\"mcpServers\": {\n\t\t\"a\": {} // mine\n\t}\n}"): crlf("{\n\t\"mcpServers\": {\n\t\t\"a\": {}, // mine\n" + lines("\t\t", "\t") + "\n\t}\n}"),
		"{\n \"mcpServers\": {\n  \"a\": {},\n },\n}":                 "{\n \"mcpServers\": {\n  \"a\": {},\n" + lines("  ", " ") + ",\n },\n}",
	} {
		u := newUser(t, nil, cursorFile, before)
		_, err := u.Connect(cursor, "/b/plexus-cursor")
		require.NoError(t, err)
		require.Equal(t, after, u.read(cursorFile))
		if _, err = u.Disconnect(cursor); strings.Contains(before, "mcpServers") {
			require.Equal(t, before, u.read(cursorFile))
		}
		require.NoError(t, err)
	}
}

func TestAnyLayoutOfJSONCanBeEdited(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		gap := func() string {
			return rapid.SampledFrom([]string{"", " ", "\n", "\r\n\t", " /* }, */ ", " // \"a\": {,\n", "\n\n  "}).Draw(t, "gap")
		}
		names := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 3, rapid.ID).Draw(t, "names")
		var members []string
		for _, name := range names {
			members = append(members, fmt.Sprintf(`%s%q%s:%s{"k":1}%s`, gap(), name, " ", " ", gap()))
		}
		text := gap() + `{"s":{` + strings.Join(members, ",") + rapid.SampledFrom([]string{"", ","}).Draw(t, "comma") + gap() + "}" + gap() + "}"
		doc, err := parse(jsonc{}, []byte(text))
		require.NoError(t, err)
		for _, name := range names[:rapid.IntRange(0, len(names)).Draw(t, "cuts")] {
			doc.cut([]string{"s", name})
		}
		doc.add([]string{"s", "new"}, tree{"k": "v"}, nil)
		doc.add([]string{"t", "u", "new"}, tree{"k": "v"}, nil)
		edited, err := doc.bytes()
		require.NoError(t, err, "%s", doc.text)
		for _, comment := range []string{"/* }, */", "// \"a\": {,\n"} {
			require.Equal(t, strings.Count(text, comment), strings.Count(string(edited), comment))
		}
	})
}

func TestConnectingKeepsWhatTheOwnerAddedAndRaisesTheTimeOut(t *testing.T) {
	u := newUser(t, nil, codexFile, "[mcp_servers.plexus]\ncommand = '/old/plexus-codex'\nargs = ['mcp']\ntool_timeout_sec = 60\nrequired = true\n")
	require.Equal(t, "/old", u.LauncherDir(codex))
	_, err := u.Connect(codex, "/it's/plexus-codex")
	require.NoError(t, err)
	require.Equal(t, "[mcp_servers.plexus]\ncommand = \"/it's/plexus-codex\"\nargs = ['mcp']\nrequired = true\ntool_timeout_sec = 3900\n", u.read(codexFile))
}

func TestAConfigThatCannotTakePlexusIsLeftAlone(t *testing.T) {
	for _, c := range []struct {
		client          *Client
		file, text, why string
	}{
		{cursor, cursorFile, "{\n\"a\": hunter2}", "not JSON in UTF-8, from line 2"},
		{cursor, cursorFile, "\xff\xfe{\x00}\x00", "not JSON in UTF-8"},
		{cursor, cursorFile, "{\"a\":1,\n\"a\":2}", "line 2 repeats a key"},
		{cursor, cursorFile, `[]`, "not a JSON object"},
		{cursor, cursorFile, `{"mcpServers":[]}`, "must hold servers by name"},
		{cursor, cursorFile, `{"mcpServers":{"plexus":{"command":"/b/plexus-other","args":["mcp"]}}}`, "another server"},
		{codex, codexFile, "a = hunter2", "not TOML in UTF-8, from line 1"},
		{codex, codexFile, "mcp_servers = { a = { command = 'x' } }", "cannot edit"},
		{codex, codexFile, "[mcp_servers.plexus]\ncommand = 'plexus-codex'\nargs = ['mcp']\nenabled = false", "switched off"},
		{gemini, ".gemini/settings.json", `{"mcp":{"allowed":["a"]}}`, "mcp.allowed does not name it"},
	} {
		u := newUser(t, nil, c.file, c.text)
		_, err := u.Connect(c.client, "/b/plexus-"+c.client.ID)
		require.ErrorContains(t, err, c.why)
		require.ErrorContains(t, err, u.path(c.file))
		require.NotContains(t, err.Error(), "hunter2")
		require.Equal(t, c.text, u.read(c.file))
	}
}

func TestALinkStaysALinkAndAFileKeepsItsMode(t *testing.T) {
	u := newUser(t, nil, "dotfiles/claude", "{}")
	require.NoError(t, errors.Join(os.Chmod(u.path("dotfiles/claude"), 0o664), os.Symlink("dotfiles/claude", u.path(".claude.json"))))
	_, err := u.Connect(claudeCode, "/b/plexus-claude-code")
	require.NoError(t, err)
	require.Contains(t, u.read("dotfiles/claude"), "plexus-claude-code")
	link, err := os.Readlink(u.path(".claude.json"))
	require.NoError(t, err)
	require.Equal(t, "dotfiles/claude", link)
	info, err := os.Stat(u.path(".claude.json"))
	require.NoError(t, err)
	require.EqualValues(t, 0o664, info.Mode().Perm())
}

func TestAnEditIsRedoneIfTheClientWritesMeanwhile(t *testing.T) {
	config := func(starts int, servers string) string {
		return fmt.Sprintf(`{"starts":%d,"mcpServers":{%s}}`, starts, servers)
	}
	u := newUser(t, nil, ".claude.json", config(0, `"a":{}`))
	m, writes := u.move("a"), 0
	rewrite := func(times int) func(*Move) error {
		return func(*Move) error {
			if times--; times >= 0 {
				writes++
				u.write(".claude.json", config(writes, `"a":{}`))
			}
			return nil
		}
	}
	require.ErrorIs(t, m.Do(rewrite(maxTries)), errRewritten)
	require.NoError(t, m.Do(rewrite(2)))
	require.Equal(t, config(writes, ""), u.read(".claude.json"))
	require.Equal(t, config(writes, `"a":{}`), string(m.Before))

	u.write(".claude.json", config(0, `"a":{"command":"other"}`))
	require.ErrorContains(t, m.Do(noBackup), `"a" has changed meanwhile`)
}

func TestAnEditWaitsForClaudeCodesLock(t *testing.T) {
	u := newUser(t, nil, ".claude.json", `{"mcpServers":{"a":{}}}`)
	lock, tries := u.path(".claude.json.lock"), 0
	require.NoError(t, os.Mkdir(lock, 0o700))
	require.NoError(t, u.move("a").Do(func(*Move) error {
		if tries++; tries == 2 {
			return os.Remove(lock)
		}
		return nil
	}))
	require.Equal(t, 2, tries)
	require.Empty(t, u.survey().Servers)
	require.NoDirExists(t, lock)
}

func TestUndoKeepsALaterServerOfTheSameName(t *testing.T) {
	u := newUser(t, nil, cursorFile, `{"mcpServers":{"a":{"command":"x"},"b":{/* mine */}}}`)
	m := u.move("a", "b")
	require.NoError(t, m.Do(noBackup))
	u.write(cursorFile, `{"mcpServers":{"a":{"command":"y"}}}`)
	restored, err := m.Undo(false)
	require.NoError(t, err)
	require.Equal(t, []string{"a"}, restored.Superseded)
	require.Equal(t, `{"mcpServers":{"a":{"command":"y"}, "b": {/* mine */}}}`, u.read(cursorFile)) //nolint:testifylint // the bytes matter
}

func TestARequestCanNameOnlyAClientsConfig(t *testing.T) {
	for _, place := range []wire.ServerPlace{
		{ClientID: "emacs", File: "/h/mcp.json", Config: "/h/mcp.json"},
		{ClientID: "cursor", File: "/h/.zshrc", Config: "/h/.zshrc"},
		{ClientID: "cursor", File: "mcp.json", Config: "mcp.json"},
		{ClientID: "cursor", File: "/p/mcp.json", Config: "/h/mcp.json"},
		{ClientID: "cursor", File: "/h/mcp.json", Config: "/h/mcp.json", Project: "/p"},
	} {
		_, err := Check(place, nil)
		require.Error(t, err, place)
	}
}
