package clients

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var gemini = &Client{
	ID: "gemini", Label: "Gemini CLI",
	Untrusted: "It starts Plexus only in a folder that you have told it to trust.",
	folder:    geminiFolder, program: "gemini", projectFile: ".gemini/settings.json",
	configs:   func(m Machine) []string { return []string{filepath.Join(geminiFolder(m), "settings.json")} },
	fileNames: []string{"settings.json"}, syntax: jsonc{}, section: "mcpServers", variables: bracedOrBare,
	read: readGemini, admits: geminiAdmits, timeoutKey: "timeout", perSecond: 1000,
}

func geminiFolder(m Machine) string {
	return filepath.Join(m.dir("GEMINI_CLI_HOME", m.Home), ".gemini")
}

func geminiAdmits(config string, settings tree, name string) error {
	listed := func(key string) bool {
		return slices.ContainsFunc(wordsAt(settings, "mcp", key), func(other string) bool { return strings.EqualFold(other, name) })
	}
	file := filepath.Join(filepath.Dir(config), "mcp-server-enablement.json")
	switch switches, err := load(jsonc{}, file); {
	case err != nil:
		return blame(file, err)
	case at(switches.tree, strings.ToLower(name), "enabled") == false:
		return errors.New(switchedOff)
	case listed("excluded"):
		return errors.New("mcp.excluded names it")
	case at(settings, "mcp", "allowed") != nil && !listed("allowed"):
		return errors.New("mcp.allowed does not name it")
	}
	return nil
}

func readGemini(e *entry) {
	e.readCommon()
	e.timeout("timeout", 1)
	e.Route.URL = cmp.Or(e.text("httpUrl"), e.Route.URL)
	only := e.words("includeTools")
	for i := range only {
		only[i], _, _ = strings.Cut(only[i], "(")
	}
	e.limitTools(only, e.words("excludeTools"))

	for _, settings := range []tree{e.settings, e.file} {
		if err := geminiAdmits(e.Config, settings, e.Name); err != nil {
			e.refuse("%v", err)
		}
		excluded := wordsAt(settings, "tools", "exclude")
		e.denies = append(e.denies, func(tool string) bool {
			return slices.ContainsFunc([]string{tool, "mcp_" + e.Name + "_" + tool, "mcp_" + e.Name + "_*", e.Name + "__" + tool},
				func(name string) bool { return slices.Contains(excluded, name) })
		})
	}
	e.readGeminiPolicies(filepath.Join(filepath.Dir(e.Config), "policies"))
}

// readGeminiPolicies leaves a server put that a rule restricts by name. Such a rule may depend on
// inputs, modes and priorities, and would no longer match behind Plexus.
func (e *entry) readGeminiPolicies(dir string) {
	names, _ := fs.Glob(os.DirFS(dir), "*.toml") // a valid pattern
	for _, name := range names {
		file := filepath.Join(dir, name)
		doc, err := load(tomlSyntax{}, file)
		if err != nil {
			e.refuse("the rules for its tools cannot be read: %v", blame(file, err))
			return
		}
		rules, _ := doc.tree["rule"].([]any)
		for _, rule := range rules {
			named := at(rule, "mcpName") == e.Name || strings.Contains(fmt.Sprint(at(rule, "toolName")), "mcp_"+e.Name+"_")
			if named && at(rule, "decision") != "allow" {
				e.refuse("a rule in %s restricts it by name, and would no longer apply", file)
			}
		}
	}
}
