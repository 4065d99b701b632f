// Package bridges is the one list of the sources that Plexus can mount. A new
// source is one folder beside this file and one line in [All].
package bridges

import (
	"plexus/bridges/command"
	"plexus/bridges/eventkit"
	"plexus/bridges/mcp"
	"plexus/bridges/obsidian"
	"plexus/bridges/rest"
	"plexus/bridges/workspace"
	"plexus/gateway/source"
)

// Transports returns every way in which a manifest can reach a program.
func Transports() []source.Transport {
	return []source.Transport{
		command.CLI,
		command.Stdio,
		command.IPC,
		rest.Transport,
	}
}

// All returns every connector.
func All() []source.Connector {
	return []source.Connector{
		workspace.Connector,
		workspace.DirConnector,
		obsidian.Connector,
		workspace.VaultConnector,
		eventkit.Calendar,
		eventkit.Reminders,
		mcp.Connector,
	}
}
