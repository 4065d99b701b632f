package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"plexus/app/launcher"
	"plexus/gateway"
	"plexus/gateway/wire"
)

func (c *cli) integration() *cobra.Command {
	var host string
	var install, remove bool
	cmd := &cobra.Command{
		Use:   "integration AGENT",
		Short: "Give an agent its plugin for Claude Code or Codex, or plain instructions",
		Long: `Print the command that installs a connected agent's plugin: its skills, its MCP server
and a launcher of its own. The same command refreshes it.`,
		Example: `  plexus integration helper --client claude-code
  plexus integration helper --client codex --install
  plexus integration helper --remove`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(agentNames, cobra.NoFileCompletions),
		RunE: c.withHome(func(ctx context.Context, home gateway.Home, args []string) error {
			if remove { // it needs no gateway, and the agent may be revoked
				return c.removePlugin(ctx, os.Stdout, args[0])
			}
			owner, err := findOwner(home)
			if err != nil {
				return err
			}
			how, err := owner.Integration(ctx, args[0], wire.PluginHost(host))
			if err == nil && install {
				return c.runEngine(ctx, os.Stdout, "--agent="+how.AgentID, "--url="+string(owner.URL), "integration", "install", string(how.Client))
			}
			return show(c, how, err, func() { c.showIntegration(how) })
		}),
	}
	cmd.Flags().StringVar(&host, "client", "", "claude-code, codex or other (`name`); by default, what the agent's type or id names")
	cmd.Flags().BoolVar(&install, "install", false, "install or refresh it here")
	cmd.Flags().BoolVar(&remove, "remove", false, "remove it here; the agent stays connected")
	cmd.MarkFlagsMutuallyExclusive("remove", "install")
	cmd.MarkFlagsMutuallyExclusive("remove", "client")
	completeFlag(cmd, "client", cobra.FixedCompletions(
		[]string{string(wire.HostClaudeCode), string(wire.HostCodex), string(wire.HostOther)}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (c *cli) showIntegration(how wire.Integration) {
	c.say("To install or refresh the plugin of %s, add --install, or run this as the agent's user:", how.AgentID)
	if !how.Enrolled {
		c.say("  export %s=CODE    # from: plexus connect %s --code", how.CodeVariable, how.AgentID)
	}
	c.say("  %s", how.InstallCommand)
}

// mentionPlugin tells of a plugin whose agent has ended, as its client would show it failing.
func (c *cli) mentionPlugin(agent string) {
	if launcher.Plugin(agent) != "" {
		c.say("%s", launcher.PluginStays(agent))
	}
}

func (c *cli) removePlugin(ctx context.Context, stdout io.Writer, agent string) error {
	return c.runEngine(ctx, stdout, "--agent="+agent, "integration", "remove")
}

// runEngine has the engine do and say what it would for install.sh.
func (c *cli) runEngine(ctx context.Context, stdout io.Writer, args ...string) error {
	engine, err := launcher.Engine()
	if err != nil {
		return err
	}
	if c.json {
		args = append(args, "--json")
	}
	cmd := exec.CommandContext(ctx, engine, args...) //nolint:gosec // the program that came with this one
	cmd.Stdout = stdout
	var complaint strings.Builder
	cmd.Stderr = &complaint
	switch err := cmd.Run(); {
	case err == nil:
		fmt.Fprint(os.Stderr, complaint.String())
		return nil
	case complaint.Len() > 0:
		return errors.New(strings.TrimSpace(strings.TrimPrefix(complaint.String(), "plexus-agent:")))
	default:
		return fmt.Errorf("plexus-agent did not run; install both programs with make install: %w", err)
	}
}
