package main

import (
	"context"

	"github.com/spf13/cobra"

	"plexus/gateway/client"
	"plexus/gateway/wire"
)

func (c *cli) revoke() *cobra.Command {
	var token string
	cmd := &cobra.Command{
		Use:   "revoke AGENT [CAPABILITY...]",
		Short: "End an agent's grants, and stop its calls",
		Long: `End an agent's grants and stop its calls: all of them, or those of the capabilities
or sources that you name. It stays enrolled and can ask again. To end the agent
itself, use "plexus agents revoke".`,
		Example: "  plexus revoke helper\n  plexus revoke helper workspace.write\n  plexus revoke --token tok_8f3a61c09b2d47e5",
		Args: func(_ *cobra.Command, args []string) error {
			if (token == "") == (len(args) == 0) {
				return usageError("name either an agent or a --token")
			}
			return nil
		},
		ValidArgsFunction: byPosition(agentNames, capabilityNames),
		RunE: c.evenIfStopped(func(ctx context.Context, owner client.Owner, args []string) error {
			if token != "" {
				revoked, err := owner.Revoke(ctx, wire.RevokeRequest{JTI: token})
				return show(c, revoked, err, func() { c.say("%s is revoked.", token) })
			}
			return c.revokeGrants(ctx, owner, args[0], args[1:])
		}),
	}
	cmd.Flags().StringVar(&token, "token", "", "end only the token with this `jti`")
	return cmd
}

func (c *cli) revokeGrants(ctx context.Context, owner client.Owner, agent string, named []string) error {
	known, err := findAgent(ctx, owner, agent)
	if err != nil {
		return err
	}
	req := wire.RevokeRequest{AgentID: agent, AllCapabilities: len(named) == 0, CapabilityIDs: expand(known.Capabilities, named)}
	revoked, err := owner.Revoke(ctx, req)
	return show(c, revoked, err, func() {
		what := "anything"
		if len(named) > 0 {
			what = join(req.CapabilityIDs, ", ")
		}
		c.say("%s must ask before it uses %s.", agent, what)
	})
}

// switchCommand makes a command that takes no arguments and has one thing to say.
func (c *cli) switchCommand(
	cmd *cobra.Command, wrap func(ownerFunc) runFunc, act func(client.Owner, context.Context) (wire.Done, error), result string,
) *cobra.Command {
	cmd.Args, cmd.Example = cobra.NoArgs, "  plexus "+cmd.Use
	cmd.RunE = wrap(func(ctx context.Context, owner client.Owner, _ []string) error {
		done, err := act(owner, ctx)
		return show(c, done, err, func() { c.say("%s", result) })
	})
	return cmd
}

func (c *cli) revokeAll() *cobra.Command {
	return c.switchCommand(&cobra.Command{
		Use:   "revoke-all",
		Short: "End every grant, token, session, request and running call",
		Long: `End every grant, token, session, request and running call, now and after any restart.
Agents stay enrolled and must ask again. It works while the gateway is stopped too.`,
	}, c.evenIfStopped, client.Owner.RevokeAll, "Everything is revoked. Agents stay enrolled, and must ask again.")
}

func (c *cli) pause() *cobra.Command {
	return c.switchCommand(&cobra.Command{
		Use:   "pause",
		Short: "Refuse all new calls, and lose nothing",
		Long:  "Refuse all new calls until you resume, across restarts too. Grants and requests stay, and running calls finish.",
	}, c.evenIfStopped, client.Owner.Pause, "Plexus is paused, and refuses all calls until: plexus resume")
}

func (c *cli) resume() *cobra.Command {
	return c.switchCommand(&cobra.Command{Use: "resume", Short: "Let calls through again"},
		c.asOwner, client.Owner.Resume, "Plexus takes calls again.")
}

func (c *cli) key() *cobra.Command {
	cmd := &cobra.Command{
		Use: "key", Short: "Manage your connection-key", Example: "  plexus key rotate",
		Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	rotate := func(owner client.Owner, ctx context.Context) (wire.Done, error) {
		rotated, err := owner.RotateKey(ctx)
		return wire.Done{OK: rotated.OK}, err // the key stays in its file
	}
	cmd.AddCommand(c.switchCommand(&cobra.Command{
		Use: "rotate", Short: "Replace the key, and end every session that was opened with it",
	}, c.evenIfStopped, rotate, "The connection-key is replaced, and the old one no longer works. Agents are not affected."))
	cmd.Commands()[0].Example = cmd.Example
	return cmd
}
