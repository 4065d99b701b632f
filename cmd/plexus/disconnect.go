package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"plexus/app/launcher"
	"plexus/gateway/client"
	"plexus/gateway/clients"
	"plexus/gateway/wire"
)

// disconnection is what disconnect prints for --json.
type disconnection struct {
	AgentID string `json:"agentId"`
	Revoked bool   `json:"revoked"`
	launcher.Removed
	// Plugin is the folder of the plugin that was removed.
	Plugin string `json:"plugin,omitzero"`
	// Imported lists the client's servers that are still behind Plexus.
	Imported []string `json:"imported"`
}

func (c *cli) disconnect() *cobra.Command {
	var binDir string
	cmd := &cobra.Command{
		Use:   "disconnect AGENT",
		Short: "End an agent, and remove what connect set up for it",
		Long: `Revoke an agent, remove its launcher, its plugin and its credential, and take Plexus out
of its client's config. Servers that were imported from that client stay behind Plexus
until "plexus import --undo".`,
		Example: "  plexus disconnect claude-code\n  plexus disconnect helper",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: byPosition(agentNames, cobra.NoFileCompletions),
		RunE: c.evenIfStopped(func(ctx context.Context, owner client.Owner, args []string) error {
			return c.runDisconnect(ctx, owner, args[0], binDir)
		}),
	}
	cmd.Flags().StringVar(&binDir, "bin-dir", "", "look for the launcher in this `folder` too")
	completeFlag(cmd, "bin-dir", folderNames)
	return cmd
}

func (c *cli) runDisconnect(ctx context.Context, owner client.Owner, agent, binDir string) error {
	reply := disconnection{AgentID: agent}
	_, unknown := owner.RevokeAgent(ctx, wire.AgentRevocation{AgentID: agent})
	if reply.Revoked = unknown == nil; !reply.Revoked && !wire.HasCode(unknown, wire.NotFound) {
		return unknown
	}
	if clients.Find(agent) != nil {
		standing, err := owner.PreviewImportUndo(ctx, wire.ImportUndoRequest{Clients: []string{agent}})
		if err != nil {
			return err
		}
		reply.Imported = standing.Servers()
	}
	var err error
	reply.Removed, err = launcher.Disconnect(ctx, agent, binDir)
	// After a failure the plugin may be that of another gateway's agent.
	if folder := launcher.Plugin(agent); err == nil && folder != "" {
		if err = c.removePlugin(ctx, io.Discard, agent); err == nil {
			reply.Plugin = folder
		}
	}
	if err == nil && !reply.Revoked && !reply.Credential && len(reply.Configs)+len(reply.Launchers)+len(reply.Plugin)+len(reply.Imported) == 0 {
		return unknown
	}
	if !c.json {
		c.showDisconnection(reply)
		c.mentionPlugin(agent)
	}
	if err != nil {
		return fmt.Errorf("not all of %s is removed: %w", agent, err)
	}
	return show(c, reply, nil, func() {})
}

func (c *cli) showDisconnection(reply disconnection) {
	if reply.Revoked {
		c.sayIn(bold, "%s is revoked.", reply.AgentID)
	}
	for _, config := range reply.Configs {
		c.say("  %s no longer has the server %s", config, clients.EntryName)
	}
	for _, path := range reply.Launchers {
		c.say("  removed %s", path)
	}
	if reply.Plugin != "" {
		c.say("  removed its plugin, %s", reply.Plugin)
	}
	if reply.Credential {
		c.say("  removed its credential")
	}
	if len(reply.Imported) > 0 {
		c.sayIn(bold, "%s", clients.Find(reply.AgentID).WayBack(reply.Imported))
	}
}
