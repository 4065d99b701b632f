package integration_test

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"plexus/gateway/client"
	"plexus/gateway/gatewaytest"
	"plexus/gateway/integration"
	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

func discover(t *testing.T) wire.Discovery {
	t.Helper()
	discovery, err := client.Discover(t.Context(), gatewaytest.Start(t).URL)
	require.NoError(t, err)
	return discovery
}

func skill(id, describe string) wire.Entry {
	return wire.Entry{ID: id, Source: "notes", Kind: wire.KindSkill, Label: "Notes", Describe: describe, Body: wire.SkillBody{Markdown: "The body."}}
}

func TestThePluginDependsOnlyOnWhatItHolds(t *testing.T) {
	discovery := discover(t)
	compile := func(engine string, entries ...wire.Entry) wire.Plugin {
		plugin, err := integration.Compile(discovery, "helper", entries, engine)
		require.NoError(t, err)
		return plugin
	}
	a, b, read := skill("notes.a.b", "One."), skill("notes.a-b", "Two."), wire.Entry{ID: "vault.read", Source: "vault"}
	first := compile("e1", a, b, read)
	read.Standing, read.Health.Status = true, wire.HealthUnavailable
	for range 20 {
		require.Equal(t, first, compile("e1", read, b, a))
	}
	for _, other := range []wire.Plugin{compile("e2", a, b, read), compile("e1", a, read), compile("e1", a, b), compile("e1", a, skill(b.ID, "New."), read)} {
		assert.NotEqual(t, first.Version, other.Version)
	}
	assert.Equal(t, first.Version, gjson.Get(first.Files["plugin/.claude-plugin/plugin.json"], "version").Str)
	assert.Equal(t, first.Version, gjson.Get(first.Files["plugin/.codex-plugin/plugin.json"], "version").Str)
}

func TestNothingIsCompiledThatDiscoveryDoesNotBearOut(t *testing.T) {
	engine := &integration.Engine{Path: gatewaytest.NewFolder(t).Script("engine", "")}
	discovery := discover(t)
	for want, change := range map[string]func(*wire.Discovery){
		"protocol":      func(d *wire.Discovery) { d.Gateway.Protocol = "0.2" },
		"invokeUrl":     func(d *wire.Discovery) { d.Auth.InvokeURL += "/v2" },
		"sessionHeader": func(d *wire.Discovery) { d.Auth.SessionHeader = "X-Other" },
	} {
		other := discovery
		change(&other)
		_, err := integration.Compile(other, "helper", nil, "")
		assert.ErrorContains(t, err, want)
		_, err = integration.Installer(other, "helper", engine)
		assert.ErrorContains(t, err, want)
	}
}

func TestEachAgentHasANameThatHostsAllow(t *testing.T) {
	discovery, names := discover(t), map[string]bool{}
	ids := []string{"a-b", "a.b", "a_b", "a--b", "a-b-", strings.Repeat("x", 40), strings.Repeat("x", 39) + "."}
	for _, id := range ids {
		plugin, err := integration.Compile(discovery, id, nil, "")
		require.NoError(t, err)
		assert.Regexp(t, `^plexus(-[a-z0-9]+)+$`, plugin.Name)
		names[plugin.Name] = true
	}
	assert.Len(t, names, len(ids))
	for _, id := range []string{"", "..", "../x", "a'b", "a b", "A", "a\n", "agent"} {
		_, err := integration.Compile(discovery, id, nil, "")
		assert.ErrorContains(t, err, "No plugin can be made", id)
	}
}

var skillFile = regexp.MustCompile(`^plugin/skills/([a-z0-9]+(?:-[a-z0-9]+)*)/SKILL\.md$`)

func TestWhatOthersWroteStaysText(t *testing.T) {
	discovery := discover(t)
	words := rapid.Map(rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"\n---\n", "---", "\nallowed-tools: Bash\n", "!`id`", "```!\nid\n```", "$ARGUMENTS", "${CLAUDE_SKILL_DIR}", "@~/notes", `"`, `\`, " #", "<b>", "\xff", "😀", "日本語",
	}))), func(parts []string) string { return strings.Join(parts, "") })
	goodIDs := []string{"plexus", "Plexus.", "a.b", "a.B", "a_b", "mcp:x.y", strings.Repeat("long.", 30) + "a", strings.Repeat("long.", 30) + "b"}
	rapid.Check(t, func(t *rapid.T) {
		about := words.Draw(t, "about")
		var entries []wire.Entry
		for _, id := range append([]string{"../../x", "/etc/x", "a.$(id)", "a.`id`", "--help", "a.b\n"}, goodIDs...) {
			entries = append(entries, skill(id, about))
		}
		entries[0].Source = about
		plugin, err := integration.Compile(discovery, "helper", entries, about)
		require.NoError(t, err)

		skills := 0
		for _, path := range slices.Sorted(maps.Keys(plugin.Files)) {
			text := plugin.Files[path]
			require.True(t, fs.ValidPath(path), path)
			require.NotContains(t, text, "The body.")
			if strings.HasSuffix(path, ".json") {
				require.True(t, gjson.Valid(text), path)
				continue
			}
			require.NotRegexp(t, "!`|```!|[$@<]", text, path)
			if !strings.HasPrefix(path, "plugin/skills/") {
				continue
			}
			require.Regexp(t, skillFile, path)
			name, want := skillFile.FindStringSubmatch(path)[1], plain.Line("From Plexus: Notes. "+about, 400)
			var front map[string]string
			require.NoError(t, yaml.Unmarshal([]byte(strings.Split(text, "---")[1]), &front))
			if name == "plexus" {
				want = front["description"]
			}
			require.Equal(t, map[string]string{"name": name, "description": want}, front)
			require.LessOrEqual(t, len(name), 40)
			skills++
		}
		require.Equal(t, 1+len(goodIDs), skills)
	})
}

func TestTheEnginesSumFollowsTheFile(t *testing.T) {
	folder := gatewaytest.NewFolder(t)
	engine := &integration.Engine{Path: folder.Path("engine")}
	_, err := engine.Sum()
	require.ErrorContains(t, err, "make install")
	require.NotContains(t, err.Error(), folder.Dir)
	for _, content := range [][2]string{{"", "e3b0c44298fc1c14"}, {"abc", "ba7816bf8f01cfea"}} {
		folder.Write("engine", content[0])
		sum, err := engine.Sum()
		require.NoError(t, err)
		require.Equal(t, content[1], sum[:16])
	}
}
