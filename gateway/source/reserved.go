package source

import "slices"

// reserved ids are for built-in sources, so that nothing else can pose as one.
var reserved = []string{
	"apple-calendar", "apple-contacts", "apple-mail", "apple-notes", "apple-photos", "apple-reminders",
	"browser", "browser-control", "claudecode", "codex", "mcp", "mock", "obsidian", "obsidian-rest",
	"shortcuts", "sysinfo", "workspace",
}

// IsReserved reports whether only a built-in source may have id.
func IsReserved(id string) bool { return slices.Contains(reserved, id) }
