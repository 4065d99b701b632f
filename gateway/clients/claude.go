package clients

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

var claudeDesktop = &Client{
	ID: "claude-desktop", Label: "Claude Desktop", Caveat: hiddenSwitches,
	folder: claudeDesktopFolder, app: "Claude.app",
	configs:   func(m Machine) []string { return []string{filepath.Join(claudeDesktopFolder(m), claudeDesktopFile)} },
	fileNames: []string{claudeDesktopFile}, syntax: jsonc{}, section: "mcpServers", read: (*entry).readCommon,
}

const claudeDesktopFile = "claude_desktop_config.json"

func claudeDesktopFolder(m Machine) string { return filepath.Join(m.appData(), "Claude") }

var claudeCode = &Client{
	ID: "claude-code", Label: "Claude Code",
	Untrusted: "In a new folder it first asks for your trust; until then, claude mcp list shows Plexus as not checked there.",
	folder:    claudeFolder, program: "claude", projectFile: ".mcp.json", projectsKey: "projects",
	configs: func(m Machine) []string {
		if early := filepath.Join(claudeFolder(m), ".config.json"); exists(early) {
			return []string{early}
		}
		return []string{filepath.Join(m.dir("CLAUDE_CONFIG_DIR", m.Home), ".claude.json")}
	},
	fileNames: []string{".claude.json", ".config.json", ".mcp.json"},
	syntax:    jsonc{}, section: "mcpServers", variables: braced, read: readClaudeCode, typed: true,
}

func claudeFolder(m Machine) string {
	return m.dir("CLAUDE_CONFIG_DIR", filepath.Join(m.Home, ".claude"))
}

// lockAsClaudeCode takes the lock, a folder, under which Claude Code reads, changes and replaces its
// own file. Without it, Claude Code could write over an edit that came after its read.
func lockAsClaudeCode(file string) (unlock func(), err error) {
	const abandonedAfter, pause = 10 * time.Second, 100 * time.Millisecond
	lock, nothing := file+".lock", func() {}
	if filepath.Base(file) != ".claude.json" {
		return nothing, nil
	}
	if err := os.Mkdir(lock, 0o700); !errors.Is(err, fs.ErrExist) {
		return func() { _ = os.Remove(lock) }, nil // where it cannot be made, no one can hold it
	}
	if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()) > abandonedAfter {
		return nothing, nil
	}
	time.Sleep(pause)
	return nothing, errRewritten
}

func readClaudeCode(e *entry) {
	e.readCommon()
	e.timeout("timeout", 1)
	projects := treeAt(e.settings, "projects")
	for _, project := range slices.Sorted(maps.Keys(projects)) {
		switch off := slices.Contains(wordsAt(projects, project, "disabledMcpServers"), e.Name); {
		case project == e.Project && (off || slices.Contains(wordsAt(projects, project, "disabledMcpjsonServers"), e.Name)):
			e.refuse(switchedOff)
		case e.Project == "" && off:
			e.refuse("it is switched off in the project %s, and through Plexus would be on there", project)
		}
	}
	files := []string{filepath.Join(claudeFolder(e.machine), "settings.json")}
	if e.Project != "" {
		files = append(files, filepath.Join(e.Project, ".claude", "settings.json"), filepath.Join(e.Project, ".claude", "settings.local.json"))
	}
	for _, file := range files {
		if doc, err := load(jsonc{}, file); err != nil {
			e.refuse("the rules for its tools cannot be read: %v", blame(file, err))
		} else {
			e.readClaudeRules(doc.tree)
		}
	}
}

var notInClaudeNames = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// readClaudeRules carries over the rules that name the server, since its tools get other names behind Plexus.
func (e *entry) readClaudeRules(settings tree) {
	server := "mcp__" + notInClaudeNames.ReplaceAllString(e.Name, "_")
	matching := func(rules []string) func(string) bool {
		return func(tool string) bool {
			return slices.ContainsFunc(rules, func(rule string) bool {
				rule, _, _ = strings.Cut(rule, "(") // one for some inputs counts for all
				matches, _ := path.Match(rule, server+"__"+notInClaudeNames.ReplaceAllString(tool, "_"))
				return matches || rule == server
			})
		}
	}
	e.denies = append(e.denies, matching(wordsAt(settings, "permissions", "deny")))
	e.asks = append(e.asks, matching(wordsAt(settings, "permissions", "ask")))
	denied, _ := settings["deniedMcpServers"].([]any)
	if slices.ContainsFunc(denied, func(rule any) bool { return at(rule, "serverName") == e.Name }) ||
		(e.File != e.Config && slices.Contains(wordsAt(settings, "disabledMcpjsonServers"), e.Name)) {
		e.refuse(switchedOff)
	}
}
