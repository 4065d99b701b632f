package main

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"plexus/gateway/gatewaytest"
	"plexus/gateway/wire"
)

// user is an agent's user, who has a home and a shell, and nothing of Plexus.
type user struct {
	t    *testing.T
	home gatewaytest.Folder
	env  []string
}

// newUser has a home whose name needs quoting, and a PATH with only what the installer may use.
func newUser(t *testing.T) *user {
	t.Helper()
	u := &user{t: t, home: gatewaytest.NewFolder(t)}
	u.home.Dir = u.home.Path("Ann's $home")
	require.NoError(t, os.MkdirAll(u.home.Path("bin"), 0o700))
	for _, name := range []string{"sh", "curl", "mkdir", "mktemp", "rm", "chmod", "sha256sum", "shasum"} {
		if path, err := exec.LookPath(name); err == nil {
			u.home.Link("bin/"+name, path)
		} else if !strings.HasPrefix(name, "sha") {
			gatewaytest.Lacking(t, name)
		}
	}
	u.env = []string{"HOME=" + u.home.Dir, "PATH=" + u.home.Path("bin")}
	return u
}

// has gives the user a client's command, which only notes how it was run.
func (u *user) has(program, then string) {
	u.home.Script("bin/"+program, `echo "`+program+` $*${PLEXUS_ENROLL_CODE-}" >>"$HOME/ran"`+"\n"+then)
}

func (u *user) try(command, stdin string, env ...string) (string, error) {
	cmd := exec.CommandContext(u.t.Context(), "/bin/sh", "-c", command)
	cmd.Env, cmd.Dir, cmd.Stdin = slices.Concat(u.env, env), u.home.Dir, strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (u *user) runs(command string, env ...string) string {
	u.t.Helper()
	out, err := u.try(command, "", env...)
	require.NoError(u.t, err, "%s\n%s", command, out)
	return out
}

// plugins returns every file in the folder of plugins.
func (u *user) plugins() map[string]string {
	files, dir := map[string]string{}, os.DirFS(u.home.Path(wire.PluginsFolder))
	_ = fs.WalkDir(dir, ".", func(path string, entry fs.DirEntry, err error) error { // there may be no folder
		if err == nil && !entry.IsDir() {
			files[path] = u.home.Read(filepath.Join(wire.PluginsFolder, path))
		}
		return nil
	})
	return files
}

// invite connects an agent to sources, and returns the variable that holds its code.
func (m *machine) invite(agent string, sources ...string) string {
	return wire.CodeVariable + "=" + m.Admin("POST", "agents/connect", gatewaytest.JSON("agentId", agent, "sources", sources)).OK().Get("code")
}

func (m *machine) installCommand(agent, client string) string {
	return m.Do("GET", "/integration/"+agent+"?client="+client, "", wire.KeyHeader, m.Key).OK().Get("installCommand")
}

func TestThePublicRoutesTellNothingOfAnAgent(t *testing.T) {
	m := newMachine(t)
	m.start()
	m.Share("diary", "a.md", "text")
	before := m.Do("GET", "/integration/helper/install.sh", "").OK().Body
	m.Do("GET", "/integration/helper", "", wire.KeyHeader, m.Key).Refused(404, wire.NotFound)
	helper, other := m.Connect("helper", "diary.read"), m.Connect("codex")
	require.Equal(t, before, m.Do("GET", "/integration/helper/install.sh", "").OK().Body)
	require.NotRegexp(t, `diary|plx_`, before)
	m.Do("GET", "/integration/a%27b/install.sh", "").Refused(422, wire.SchemaValidation)

	m.Do("GET", "/integration/helper/plugin", "").Refused(401, wire.SessionExpired)
	other.Send("GET", "/integration/helper/plugin", "").Because(wire.ReasonForbidden)
	require.Contains(t, helper.Send("GET", "/integration/helper/plugin", "").OK().Body, "diary.how-to-use")
	require.NotContains(t, other.Send("GET", "/integration/codex/plugin", "").OK().Body, "diary")

	helper.Send("GET", "/integration/helper", "").Refused(401, wire.Unauthorized)
	revision := helper.Handshake().Get("manifest.revision")
	m.Do("GET", "/integration/helper", "", wire.KeyHeader, m.Key).Is("client", "other", "enrolled", "true")
	m.Do("GET", "/integration/codex", "", wire.KeyHeader, m.Key).Is("client", "codex")
	m.Do("GET", "/integration/codex?client=vim", "", wire.KeyHeader, m.Key).Says("claude-code")
	helper.Handshake().Is("manifest.revision", revision)
}

func TestAPluginIsInstalledRefreshedAndRemoved(t *testing.T) {
	m, u := newMachine(t), newUser(t)
	m.start()
	m.Share("diary", "a.md", "tomatoes")
	m.Share("papers")
	u.has("claude", "")
	u.has("codex", "")
	const launcher = "~/.plexus-plugins/helper/plugin/bin/plexus-helper"
	code := m.invite("helper", "diary")
	u.runs(m.installCommand("helper", "claude-code"), code)
	require.Equal(t, "claude plugin marketplace list\nclaude plugin marketplace add "+u.home.Path(".plexus-plugins/helper")+
		"\nclaude plugin install plexus-helper@plexus-helper\nclaude plugin update plexus-helper@plexus-helper\n", u.home.Read("ran"))
	require.Contains(t, u.runs(launcher+" diary.read a.md"), "tomatoes")

	first, credential := u.plugins(), u.home.Read(".plexus-agents/helper.json")
	require.Contains(t, first["helper/plugin/skills/diary-how-to-use/SKILL.md"], launcher+" diary.how-to-use")
	require.Contains(t, first["helper/AGENTS.md"], "`plexus-helper diary.how-to-use`")
	require.Contains(t, u.runs(launcher+" diary.how-to-use"), "# Using diary")
	pat := gjson.Get(credential, "pat").Str
	for path, content := range first {
		assert.True(t, strings.HasPrefix(path, "helper/"), "%s was left behind", path)
		for _, secret := range []string{pat, m.Key, strings.TrimPrefix(code, wire.CodeVariable+"="), u.home.Dir, m.home.Dir} {
			assert.Zero(t, strings.Count(content, secret), "%s holds %s", path, secret)
		}
	}
	refresh := "curl -fsS " + m.URL.At("/integration/helper/install.sh") + " | sh"
	u.runs(refresh)
	require.True(t, assert.ObjectsAreEqual(first, u.plugins()), "the same bytes again")

	// What it has lost is gone at once, and from the plugin at the next refresh.
	code = m.invite("helper", "papers")
	_, err := u.try(launcher+" diary.how-to-use", "")
	require.Error(t, err)
	require.Contains(t, u.runs(m.installCommand("helper", "codex"), code), "keeps the credential")
	require.Equal(t, credential, u.home.Read(".plexus-agents/helper.json"))
	for path, content := range u.plugins() {
		assert.False(t, !strings.Contains(path, "/bin/") && strings.Contains(path+content, "diary"), path)
	}
	u.home.Write("ran", "")
	u.runs(launcher+" integration install --reenroll", code)
	require.NotEqual(t, credential, u.home.Read(".plexus-agents/helper.json"))
	require.Regexp(t, `(?s)claude plugin update.*codex plugin add plexus-helper@plexus-helper\n$`, u.home.Read("ran"))

	kill(m.serve)
	require.NoError(t, os.Remove(u.home.Path("bin/claude")))
	require.Contains(t, u.runs(launcher+" integration remove"), "not on your PATH")
	require.Contains(t, u.home.Read("ran"), "codex plugin marketplace remove plexus-helper\n")
	require.Empty(t, u.plugins())
}

func TestAnInstallThatCannotFinishSpendsNoCode(t *testing.T) {
	m, u := newMachine(t), newUser(t)
	m.start()
	code, anothers := m.invite("helper"), m.invite("scribe")
	script := m.Do("GET", "/integration/helper/install.sh", "").OK().Body
	fails := func(why, args, script string, env ...string) {
		t.Helper()
		out, err := u.try("sh -s -- "+args, script, env...)
		require.Error(t, err, out)
		require.Contains(t, out, why)
		require.Empty(t, slices.Collect(maps.Keys(u.plugins())))
		m.Admin("GET", "agents", "").Is("agents.#.enrolledAt", "[]")
	}
	for end := 0; end < len(script)-2; end += 13 {
		_, _ = u.try("sh", script[:end], code) // one that ends among the comments does nothing, without failing
		require.NoDirExists(t, u.home.Path(wire.PluginsFolder), "after %d bytes", end)
	}
	fails("plexus connect helper --code", "", script)
	fails("for the agent scribe", "", script, anothers)
	fails("Usage:", "vim", script, code)
	fails("not the one that this script was made for", "", strings.Replace(script, "expected='", "expected='0", 1), code)
	fails("could not be fetched", "", strings.Replace(script, "/engine'", "/none'", 1), code)
	fails("codex, is not on your PATH", "codex", script, code)
	u.has("claude", "echo unknown command; exit 1")
	fails("unknown command", "claude-code", script, code)
	u.home.Link(".plexus-agents", "bin/claude")
	fails("no place to keep the credential", "", script, code)
	require.NoError(t, os.Remove(u.home.Path(".plexus-agents")))

	// What fails later is finished without a code.
	u.has("claude", `[ "$2" != install ]`)
	out, err := u.try("sh -s claude-code", script, code)
	require.Error(t, err)
	require.Contains(t, out, "again, with no code")
	u.has("claude", "")
	if _, err := os.Stat(u.home.Path("bin/shasum")); err == nil {
		require.NoError(t, os.RemoveAll(u.home.Path("bin/sha256sum"))) // as on a Mac
	}
	require.Contains(t, u.runs(m.installCommand("helper", "claude-code")), "Claude Code has it")
}
