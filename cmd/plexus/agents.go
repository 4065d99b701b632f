package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"plexus/gateway/client"
	"plexus/gateway/wire"
)

func (c *cli) agents() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "agents",
		Short:   "List the agents, or end one",
		Example: "  plexus agents\n  plexus agents revoke helper",
		Args:    cobra.NoArgs,
		RunE: c.asOwner(func(ctx context.Context, owner client.Owner, _ []string) error {
			list, err := owner.Agents(ctx)
			return show(c, list, err, func() { c.showAgents(list.Agents) })
		}),
	}
	cmd.AddCommand(&cobra.Command{
		Use: "revoke AGENT", Aliases: []string{"remove"},
		Short:   "End an agent: its credential, grants, requests and running calls",
		Example: "  plexus agents revoke helper",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: byPosition(agentNames, cobra.NoFileCompletions),
		RunE: c.evenIfStopped(func(ctx context.Context, owner client.Owner, args []string) error {
			done, err := owner.RevokeAgent(ctx, wire.AgentRevocation{AgentID: args[0]})
			return show(c, done, err, func() { c.say("%s is revoked. Its credential no longer works.", done.AgentID) })
		}),
	})
	return cmd
}

// findAgent returns the zero agent for an id that is not connected.
func findAgent(ctx context.Context, owner client.Owner, id string) (wire.Agent, error) {
	list, err := owner.Agents(ctx)
	if i := slices.IndexFunc(list.Agents, func(a wire.Agent) bool { return a.AgentID == id }); i >= 0 {
		return list.Agents[i], nil
	}
	return wire.Agent{}, err
}

func (c *cli) showAgents(agents []wire.Agent) {
	table(c.screen, agents, "There are no agents yet. Connect one: plexus connect helper --folder ~/Notes",
		"AGENT STATE CAPABILITIES", func(a wire.Agent) []string {
			state := "enrolled"
			switch {
			case a.EnrolledAt.IsZero():
				state = "not enrolled"
			case !a.MutedUntil.IsZero():
				state = "muted for " + timeLeft(a.MutedUntil)
			}
			return []string{a.AgentID, state, wire.BySource(a.Capabilities)}
		})
}
