package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"plexus/gateway/client"
	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

func (c *cli) addServer() *cobra.Command {
	var f serverFlags
	var source sourceFlags
	var agents []string
	cmd := &cobra.Command{
		Use:   "add-mcp NAME (URL | -- COMMAND [ARG...])",
		Short: "Add an MCP server, and show its tools with their verbs",
		Long: `Add an MCP server. Plexus asks it what it has, and pins that: a tool that is new or
changed later waits for you. What looks like a secret goes to the secret store.`,
		Example: `  plexus sources add-mcp files --agent helper -- npx -y @modelcontextprotocol/server-filesystem ~/Projects
  plexus sources add-mcp tracker --env TRACKER_TOKEN --verb run_query=execute -- tracker-mcp
  plexus sources add-mcp wiki https://wiki.example.com/mcp`,
		Args: cobra.MinimumNArgs(2),
	}
	cmd.RunE = c.asOwner(func(ctx context.Context, owner client.Owner, args []string) error {
		config := wire.SourceConfig{ID: args[0], Kind: wire.MCPKind, Label: source.label, Approval: source.approval()}
		base, err := serverTarget(args[1:])
		if err == nil {
			config.Route, err = json.Marshal(base)
		}
		kind, kindErr := findKind(ctx, owner, wire.MCPKind)
		if err = cmp.Or(err, kindErr, checkAgents(ctx, owner, agents)); err == nil {
			config.Route, err = source.route(cmd, kind, config.Route, nil, &f)
		}
		if err != nil {
			return err
		}
		changed, err := owner.AddSource(ctx, wire.SourceRequest{SourceConfig: config, Verbs: f.verbs})
		if err != nil {
			return err
		}
		return c.giveServer(ctx, owner, changed, agents)
	})
	cmd.Flags().StringVar(&source.label, "label", "", "the `name` that cards show")
	cmd.Flags().BoolVar(&source.ask, "ask", false, "grant no reads when an agent is connected, so that they ask too")
	cmd.Flags().StringArrayVar(&source.fields, "set", nil, "set another `field=value` of its route")
	f.addTo(cmd)
	addAgentsFlag(cmd, &agents)
	return cmd
}

func checkAgents(ctx context.Context, owner client.Owner, agents []string) error {
	for _, name := range agents {
		if agent, err := findAgent(ctx, owner, name); err != nil || agent.AgentID == "" {
			return cmp.Or(err, fmt.Errorf("there is no agent %.60q. See: plexus agents", name))
		}
	}
	return nil
}

// giveServer shows a new server's verbs, and only then gives it to agents.
func (c *cli) giveServer(ctx context.Context, owner client.Owner, changed wire.SourceChanged, agents []string) (err error) {
	id := changed.Source.ID
	if !c.json {
		err = c.showServer(ctx, owner, changed.Source)
	}
	if len(changed.Registered) == 0 {
		return show(c, changed, err, func() {
			c.say("%s is added, and has nothing to give to an agent yet.", id)
			if len(agents) > 0 {
				c.sayIn(red, "So it is not given to %s. To do that as you sign in: plexus sources login %s --agent %s", join(agents, ", "), id, join(agents, " --agent "))
			}
		})
	}
	if err == nil {
		agents, err = c.whoGetsIt(ctx, owner, agents)
	}
	if err == nil && len(agents) > 0 {
		if _, err = owner.GiveSource(ctx, id, agents); err != nil {
			err = fmt.Errorf("%s is added, but no agent has got it. %w", id, err)
		}
	}
	return show(c, changed, err, func() { c.say("%s is added. %s", id, whoHasIt(id, agents)) })
}

func (c *cli) showServer(ctx context.Context, owner client.Owner, s wire.Source) error {
	all, err := owner.Capabilities(ctx)
	if entries := entriesOfServer(all, s.ID); len(entries) > 0 {
		table(c.screen, entries, "", "KIND NAME VERB ITS-OWN-WORDS", func(e wire.Entry) []string {
			return []string{string(e.MCP.Primitive), plain.Path(e.MCP.Name, 60), join(e.Grants, ", "), plain.Line(e.Describe, 70)}
		})
		c.sayIn(faint, "A read can run without asking. To correct a verb: plexus sources set %s --verb TOOL=write", s.ID)
	}
	c.showPins(s, len(s.Withheld))
	c.showHealth(s.ID, s.Health)
	return err
}

func entriesOfServer(all wire.Entries, source string) []wire.Entry {
	entries := slices.DeleteFunc(all.Entries, func(e wire.Entry) bool { return e.Source != source || e.MCP == nil })
	order := []wire.Primitive{wire.Tool, wire.Prompt, wire.Template, wire.Resource}
	slices.SortStableFunc(entries, func(a, b wire.Entry) int {
		return slices.Index(order, a.MCP.Primitive) - slices.Index(order, b.MCP.Primitive)
	})
	return entries
}

// fewWithheld keeps one server's faults from burying what else is shown.
const fewWithheld = 5

func (s *screen) showPins(source wire.Source, mostWithheld int) {
	for _, w := range source.Withheld[:min(len(source.Withheld), mostWithheld)] {
		s.sayIn(red, "%s: %s", source.ID, w)
	}
	if more := len(source.Withheld) - mostWithheld; more > 0 {
		s.sayIn(red, "%s: And %d more. See: plexus sources tools %[1]s", source.ID, more)
	}
	if source.Gone > 0 {
		s.say("%s no longer lists %d that you have accepted. To look again: plexus sources scan %[1]s", source.ID, source.Gone)
	}
	if source.Waiting > 0 {
		s.say("%s has %d new or changed that you have not accepted. Run: plexus sources scan %[1]s", source.ID, source.Waiting)
	}
}

func (c *cli) aboutServer(use, short string, run func(context.Context, client.Owner, string) error) *cobra.Command {
	return &cobra.Command{
		Use: use + " SOURCE", Short: short, Example: "  plexus sources " + use + " mcp:files",
		Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(sourceNames, cobra.NoFileCompletions),
		RunE: c.asOwner(func(ctx context.Context, owner client.Owner, args []string) error { return run(ctx, owner, args[0]) }),
	}
}

func (c *cli) serverCommands() []*cobra.Command {
	return []*cobra.Command{
		c.addServer(),
		c.aboutServer("tools", "List what an MCP server offers, with the verbs", c.listTools),
		c.aboutServer("scan", "Ask an MCP server what it has now, and show what differs", c.scanServer),
		c.aboutServer("log", "Show what an MCP server has printed and logged lately", func(ctx context.Context, owner client.Owner, id string) error {
			log, err := owner.SourceLog(ctx, id)
			return show(c, log, err, func() {
				table(c.screen, log.Lines, "Its log is empty.", "WHEN TEXT", func(l wire.LogLine) []string { return []string{when(l.At), l.Text} })
			})
		}),
	}
}

func (c *cli) listTools(ctx context.Context, owner client.Owner, id string) error {
	s, _, err := findSource(ctx, owner, id)
	switch {
	case err != nil:
		return err
	case s.Kind != wire.MCPKind || !s.Enabled:
		return fmt.Errorf("%s is no MCP server that is enabled. See: plexus sources", s.ID)
	case c.json:
		all, err := owner.Capabilities(ctx)
		return show(c, wire.Entries{Entries: entriesOfServer(all, s.ID)}, err, nil)
	}
	return c.showServer(ctx, owner, s)
}

func (c *cli) scanServer(ctx context.Context, owner client.Owner, id string) error {
	changed, err := owner.ScanSource(ctx, id)
	if err != nil || c.json {
		return show(c, changed, err, nil)
	}
	s := changed.Source
	if s.PendingID == "" {
		c.showPins(s, fewWithheld)
		c.showHealth(s.ID, s.Health)
		c.say("Nothing of %s waits for you. Plexus offers %d of its tools, prompts and resources.", s.ID, len(s.Capabilities))
		return nil
	}
	card, err := owner.Card(ctx, s.PendingID)
	return show(c, card, err, func() { c.showWithCommands(owner, card) })
}
