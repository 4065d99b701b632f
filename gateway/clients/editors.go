package clients

import (
	"io/fs"
	"os"
	"path/filepath"
)

const hiddenSwitches = "keeps which servers and tools you switched off in it out of sight, so check that you want all of these"

var cursor = &Client{
	ID: "cursor", Label: "Cursor", Caveat: hiddenSwitches,
	folder: cursorFolder, program: "cursor", app: "Cursor.app", projectFile: ".cursor/mcp.json",
	configs:   func(m Machine) []string { return []string{filepath.Join(cursorFolder(m), "mcp.json")} },
	fileNames: []string{"mcp.json"}, syntax: jsonc{}, section: "mcpServers", variables: editorLike{}, read: readEditor, typed: true,
}

func cursorFolder(m Machine) string { return filepath.Join(m.Home, ".cursor") }

var vscode = &Client{
	ID: "vscode", Label: "VS Code", Caveat: hiddenSwitches,
	folder: vscodeFolder, program: "code", app: "Visual Studio Code.app", projectFile: ".vscode/mcp.json",
	configs: func(m Machine) []string {
		configs := []string{filepath.Join(vscodeFolder(m), "mcp.json")}
		profiles, _ := fs.Glob(os.DirFS(vscodeFolder(m)), "profiles/*/mcp.json") // a valid pattern
		for _, profile := range profiles {
			configs = append(configs, filepath.Join(vscodeFolder(m), profile))
		}
		return configs
	},
	fileNames: []string{"mcp.json"}, syntax: jsonc{}, section: "servers", variables: editorLike{}, read: readEditor, typed: true,
}

func vscodeFolder(m Machine) string {
	if portable := m.dir("VSCODE_PORTABLE", ""); portable != "" {
		return filepath.Join(portable, "user-data", "User")
	}
	return filepath.Join(m.dir("VSCODE_APPDATA", m.appData()), "Code", "User")
}

func readEditor(e *entry) {
	e.readCommon()
	e.readEnvFile()
	e.limitTools(nil, e.words("disabledTools"))
	if take[bool](e, "sandboxEnabled", "true or false") {
		e.refuse("it runs in %s's sandbox, and would not in Plexus", e.Client.Label)
	}
	e.ignore("sandbox")
}
