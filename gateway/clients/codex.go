package clients

import (
	"maps"
	"path/filepath"
	"slices"
)

var codex = &Client{
	ID: "codex", Label: "Codex",
	folder: codexFolder, program: "codex", app: "Codex.app", projectFile: ".codex/config.toml",
	configs:   func(m Machine) []string { return []string{filepath.Join(codexFolder(m), "config.toml")} },
	fileNames: []string{"config.toml"}, syntax: tomlSyntax{}, section: "mcp_servers", read: readCodex,
	timeoutKey: "tool_timeout_sec", perSecond: 1,
}

func codexFolder(m Machine) string { return m.dir("CODEX_HOME", filepath.Join(m.Home, ".codex")) }

func readCodex(e *entry) {
	e.readCommon()
	e.timeout("tool_timeout_sec", 1000)
	e.ignore("startup_timeout_sec", "startup_timeout_ms", "startup_readiness", "required", "supports_parallel_tool_calls")
	e.limitTools(e.words("enabled_tools"), e.words("disabled_tools"))

	for _, name := range e.words("env_vars") {
		if _, set := e.Route.Env[name]; !set {
			e.Route.Env[name] = e.variable(name)
		}
	}
	e.Route.Headers = e.pairs("http_headers")
	named := e.pairs("env_http_headers")
	for _, header := range slices.Sorted(maps.Keys(named)) {
		e.Route.Headers[header] = e.variable(named[header])
	}
	if name := e.text("bearer_token_env_var"); name != "" {
		e.Route.Headers["Authorization"] = "Bearer " + e.variable(name)
	}

	usually, tools := e.text("default_tools_approval_mode"), take[tree](e, "tools", "a table")
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		if len(treeAt(tools, name)) != 1 || at(tools, name, "approval_mode") == nil {
			e.refuse("it has settings for the tool %.40q, which Plexus cannot carry over", name)
		}
	}
	e.asks = append(e.asks, func(tool string) bool {
		mode := at(tools, tool, "approval_mode")
		return mode == "prompt" || (mode == nil && usually == "prompt")
	})
}
