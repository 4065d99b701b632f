package integration

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

const (
	// Hosts put each skill's description in every conversation, and allow it 1,024 characters.
	maxDescription = 400
	maxSkillName   = 40
	// mainSkill teaches Plexus itself.
	mainSkill = "plexus"
	// toolTimeout, in seconds, is a little over the hour at which Plexus ends the longest call.
	toolTimeout = 3900
)

// page is what the templates are filled from. Only Description holds text that others wrote.
type page struct {
	Agent, Command, Launcher, Folder string
	Install                          string
	Tools                            struct{ Search, Describe, Call, Wait string }
	Skills                           []skill
	skill
}

type skill struct{ Name, ID, Description string }

// Compile returns the plugin of an agent that may see entries. One folder serves Claude Code, Codex and,
// by its AGENTS.md, any other agent. engine tells one launcher from another, for the version.
//
// A skill in it only points to the text, which the gateway gives to the agent while that may see
// it. So no copy outlives a revocation, and no host expands what an author wrote.
func Compile(discovery wire.Discovery, agentID string, entries []wire.Entry, engine string) (wire.Plugin, error) {
	if err := check(discovery, agentID); err != nil {
		return wire.Plugin{}, err
	}
	p := page{Agent: agentID, Command: "plexus-" + agentID, Folder: "~/" + wire.PluginsFolder + "/" + agentID, Skills: skillsOf(entries)}
	p.Launcher = p.Folder + "/" + wire.PluginLauncher(agentID)
	p.Install = discovery.Gateway.BaseURL.At(wire.IntegrationPath(agentID, wire.PartInstaller))
	p.Tools.Search, p.Tools.Describe, p.Tools.Call, p.Tools.Wait = wire.ToolSearch, wire.ToolDescribe, wire.ToolCall, wire.ToolWait

	plugin := wire.Plugin{Name: pluginName(agentID), Files: map[string]string{}}
	var failed error
	add := func(path, template string, s skill) {
		p.skill = s
		text, err := render(template, p)
		if plugin.Files[path] = string(text); err != nil {
			failed = err
		}
	}
	add("AGENTS.md", "agents.md", skill{})
	add("plugin/README.md", "readme.md", skill{})
	add("plugin/skills/"+mainSkill+"/SKILL.md", "main-skill.md", skill{Name: mainSkill, Description: overview(entries)})
	for _, s := range p.Skills {
		add("plugin/skills/"+s.Name+"/SKILL.md", "skill.md", s)
	}
	// Hosts keep a copy under the version, so it must change with anything else.
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", engine)
	for _, path := range slices.Sorted(maps.Keys(plugin.Files)) {
		fmt.Fprintf(hash, "%q%q", path, plugin.Files[path])
	}
	plugin.Version = fmt.Sprintf("%s-h%x", discovery.Gateway.Version, hash.Sum(nil)[:6])
	for path, manifest := range manifests(plugin, agentID) {
		text, err := json.Marshal(manifest, json.Deterministic(true), jsontext.WithIndent("  "))
		if plugin.Files[path] = string(text) + "\n"; err != nil {
			failed = err
		}
	}
	return plugin, failed
}

func pluginName(agentID string) string {
	if slug(agentID, len(agentID)) != agentID {
		return "plexus-" + marked(agentID, 40)
	}
	return "plexus-" + agentID
}

type object = map[string]any

// manifests returns each host's two: a marketplace, and its one plugin.
//
// plexus connect gives a host a server named "plexus" for the agent of the host's own name, and
// the plugin must not repeat its tools. Codex drops a plugin's server that has the name of one of
// its own. Claude Code does not, so there the launcher looks for itself.
func manifests(plugin wire.Plugin, agentID string) map[string]object {
	about := "The owner's files and apps, through Plexus, as the agent " + agentID + "."
	launcher, maker := strings.TrimPrefix(wire.PluginLauncher(agentID), "plugin"), object{"name": "Plexus"}
	inCodex := plugin.Name
	if agentID == string(wire.HostCodex) {
		inCodex = "plexus"
	}
	return map[string]object{
		".claude-plugin/marketplace.json": {
			"name": plugin.Name, "description": about, "owner": maker, "plugins": []object{{"name": plugin.Name, "source": "./plugin"}},
		},
		"plugin/.claude-plugin/plugin.json": {
			"name": plugin.Name, "version": plugin.Version, "description": about, "author": maker,
			"mcpServers": object{"plexus": object{"command": "${CLAUDE_PLUGIN_ROOT}" + launcher, "args": []string{"mcp", "unless-connected"}}},
		},
		".agents/plugins/marketplace.json": {
			"name": plugin.Name, "plugins": []object{{"name": plugin.Name, "source": object{"source": "local", "path": "./plugin"}}},
		},
		"plugin/.codex-plugin/plugin.json": {
			"name": plugin.Name, "version": plugin.Version, "description": about, "skills": "./skills/",
			"mcpServers": object{inCodex: object{"command": "." + launcher, "cwd": ".", "args": []string{"mcp"}, "tool_timeout_sec": toolTimeout}},
		},
	}
}

// skillsOf leaves out a skill whose id could not be written as it is. The launcher lists it all the same.
func skillsOf(entries []wire.Entry) (skills []skill) {
	for _, e := range entries {
		if e.Kind == wire.KindSkill && safeID.MatchString(e.ID) {
			about := plain.Line("From Plexus: "+plain.Sentence(e.Label)+" "+e.Describe, maxDescription)
			skills = append(skills, skill{ID: e.ID, Description: about})
		}
	}
	slices.SortFunc(skills, func(a, b skill) int { return strings.Compare(a.ID, b.ID) })
	taken := map[string]bool{mainSkill: true}
	for i, s := range skills {
		name := slug(s.ID, maxSkillName)
		for seed := s.ID; taken[name]; seed += "." {
			name = marked(seed, maxSkillName)
		}
		skills[i].Name, taken[name] = name, true
	}
	return skills
}

// overview names the sources, so that a host knows when the main skill applies.
func overview(entries []wire.Entry) string {
	sources := map[string]bool{}
	for _, e := range entries {
		sources[e.Source] = true
	}
	about := "Use the owner's files and apps through Plexus, which asks them before anything risky."
	if len(sources) > 0 {
		about += " Read this before you use: " + strings.Join(slices.Sorted(maps.Keys(sources)), ", ") + "."
	}
	return plain.Line(about, maxDescription)
}
