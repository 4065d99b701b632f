package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"plexus/gateway/client"
	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

func (c *cli) status() *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Show the gateway at a glance",
		Long:    "Show the gateway at a glance. It exits with 1 if there is a problem, and with 69 if no gateway runs.",
		Example: "  plexus status\n  plexus status --json | jq .pending",
		Args:    cobra.NoArgs,
		RunE: c.asOwner(func(ctx context.Context, owner client.Owner, _ []string) error {
			status, err := owner.Status(ctx)
			if err = show(c, status, err, func() { c.showStatus(status) }); err == nil && len(status.Problems) > 0 {
				return errors.New("it found " + plain.Count(len(status.Problems), "problem"))
			}
			return err
		}),
	}
}

func (c *cli) showStatus(s wire.Status) {
	state := "running"
	if s.Paused {
		state = "paused"
	}
	c.sayIn(bold, "Plexus %s is %s at %s", s.Gateway.Version, state, s.Gateway.BaseURL)
	c.say("%s, %s, %s, %s under way", plain.Count(s.Agents, "agent"), plain.Count(s.Sources, "source"), plain.Count(s.Grants, "grant"), plain.Count(s.Running, "call"))
	if s.Pending > 0 {
		c.say("Waiting for you: %s. See: plexus pending", plain.Count(s.Pending, "request"))
	}
	if s.Paused && !s.NeedsReview {
		c.say("All calls are refused until: plexus resume")
	}
	for _, problem := range s.Problems {
		c.sayIn(red, "Problem: %s", problem)
	}
}

func (c *cli) review() *cobra.Command {
	var accept bool
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Look over stored state that does not match its seal",
		Long: `Plexus seals what it stores. If the state was edited, restored from a copy or left
with an unsaved revocation, it starts paused and keeps everything for you to see.

Accepting keeps the agents and sources and drops every grant. Remove what you do
not know first, with "plexus agents revoke" and "plexus sources remove".`,
		Example: "  plexus review\n  plexus review --accept",
		Args:    cobra.NoArgs,
		RunE: c.asOwner(func(ctx context.Context, owner client.Owner, _ []string) error {
			if !accept {
				return c.showForReview(ctx, owner)
			}
			done, err := owner.AcceptReview(ctx)
			return show(c, done, err, func() { c.say("The state is sealed again, without any grant. Agents must ask anew.") })
		}),
	}
	cmd.Flags().BoolVar(&accept, "accept", false, "take the state into use, without its grants")
	return cmd
}

func (c *cli) showForReview(ctx context.Context, owner client.Owner) error {
	status, statusErr := owner.Status(ctx)
	agents, agentsErr := owner.Agents(ctx)
	sources, sourcesErr := owner.Sources(ctx)
	grants, grantsErr := owner.Grants(ctx, "")
	reply := struct {
		NeedsReview bool `json:"needsReview"`
		wire.Agents
		wire.Sources
		wire.Ledger
	}{status.NeedsReview, agents, sources, grants}
	return show(c, reply, errors.Join(statusErr, agentsErr, sourcesErr, grantsErr), func() {
		if !status.NeedsReview {
			c.say("There is nothing to review: the state matches its seal.")
			return
		}
		c.sayIn(bold, "The stored state does not match its seal. This is what it holds.\n")
		c.showAgents(agents.Agents)
		c.say("")
		c.showSources(sources.Sources)
		c.say("")
		c.showGrants(grants.Grants)
		c.say("\nTo keep the agents and sources, and drop the grants: plexus review --accept")
	})
}
