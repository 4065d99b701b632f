package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"plexus/app/launcher"
	"plexus/gateway/client"
	"plexus/gateway/clients"
	"plexus/gateway/wire"
)

type connectOptions struct {
	folders, allow, standing []string
	confirm                  []string
	window                   wire.TrustWindow
	binDir, tools            string
	readOnly, replace        bool
	code, reenroll           bool
}

func (c *cli) connect() *cobra.Command {
	var o connectOptions
	cmd := &cobra.Command{
		Use:   "connect AGENT",
		Short: "Give an agent a folder or capabilities, and set up its command",
		Long: `Give an agent capabilities, creating it if it is new. It may read for 7 days without
asking, and each change waits for you.

This also installs and enrolls the agent's own command, plexus-AGENT. Run it again
to add more, or to renew the reads.

If AGENT is claude-code, claude-desktop, codex, cursor, vscode or gemini, that client
also gets Plexus as an MCP server, with no secret in its config.`,
		Example: `  plexus connect helper --folder ~/Notes
  plexus connect claude-code --folder ~/Notes
  plexus connect cursor --allow mcp:github --tools fixed
  plexus connect helper --folder ~/Papers --read-only --for 1d
  plexus connect scribe --allow workspace.append --standing workspace.append
  plexus connect my-script --allow workspace --code`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(agentsAndClients, cobra.NoFileCompletions),
		RunE: c.asOwner(func(ctx context.Context, owner client.Owner, args []string) error {
			return c.runConnect(ctx, owner, args[0], o)
		}),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&o.folders, "folder", nil, "share this `folder`, adding it as a source if it is new")
	flags.StringSliceVar(&o.allow, "allow", nil, "give this capability, or all of this source (`id`)")
	flags.BoolVar(&o.readOnly, "read-only", false, "of those, give what reads and take away the rest")
	flags.StringSliceVar(&o.standing, "standing", nil, "let this capability run without asking, though it is no read (`id`)")
	addConfirmFlag(cmd, &o.confirm)
	addWindowFlag(cmd, &o.window, "how long the grants last")
	flags.BoolVar(&o.replace, "replace", false, "take away whatever this command does not give")
	flags.BoolVar(&o.code, "code", false, "print a one-time code for a client of your own, and install nothing")
	flags.BoolVar(&o.reenroll, "reenroll", false, "give the launcher a new credential, which ends the agent's old one")
	flags.StringVar(&o.binDir, "bin-dir", "", "install the launcher in this `folder`")
	flags.StringVar(&o.tools, "tools", "", "over MCP, show it `all` its tools, or only the fixed ones that search and call")
	completeFlag(cmd, "tools", cobra.FixedCompletions([]string{string(wire.AllTools), string(wire.FixedTools)}, cobra.ShellCompDirectiveNoFileComp))
	cmd.MarkFlagsMutuallyExclusive("code", "reenroll")
	cmd.MarkFlagsMutuallyExclusive("code", "bin-dir")
	completeFlag(cmd, "folder", folderNames)
	completeFlag(cmd, "bin-dir", folderNames)
	completeFlag(cmd, "allow", capabilityNames)
	completeFlag(cmd, "standing", capabilityNames)
	return cmd
}

func agentsAndClients(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	choices, directive := agentNames(cmd, args, typed)
	if machine, err := clients.Here(); err == nil {
		for _, c := range machine.Installed() {
			choices = append(choices, cobra.CompletionWithDesc(c.ID, c.Label))
		}
	}
	return choices, directive
}

// connection is what connect prints for --json. It has a code or a launcher.
type connection struct {
	AgentID   string               `json:"agentId"`
	Granted   []wire.StandingGrant `json:"granted"`
	Asks      []string             `json:"asks"`
	Skills    []string             `json:"skills,omitempty"`
	Launcher  string               `json:"launcher,omitzero"`
	Configs   []string             `json:"configs,omitempty"`
	Code      string               `json:"code,omitzero"`
	ExpiresAt wire.Time            `json:"expiresAt,omitzero"`
	URL       wire.BaseURL         `json:"url"`
}

func (c *cli) runConnect(ctx context.Context, owner client.Owner, agent string, o connectOptions) error {
	var command launcher.Client
	err := wire.CheckAgentID(agent)
	if known := clients.Find(agent); known != nil && !o.code {
		command, err = launcher.ForClient(known, o.binDir)
	} else if err == nil && !o.code {
		command.Launcher, err = launcher.For(agent, o.binDir)
	}
	if err != nil {
		return err
	}
	req, err := o.request(ctx, owner, agent)
	if err != nil {
		return err
	}
	connected, err := owner.Connect(ctx, req)
	if err != nil {
		return err
	}
	reply := connection{AgentID: agent, Granted: connected.Granted, Asks: connected.Skipped, Skills: connected.Skills, URL: owner.URL}
	if o.code {
		reply.Code, reply.ExpiresAt = connected.Code, connected.ExpiresAt
		return show(c, reply, nil, func() {
			c.showConnection(reply)
			c.say("Its one-time code is good for %s. It redeems it at %s", timeLeft(reply.ExpiresAt), connected.EnrollURL)
			c.say("  %s", reply.Code)
		})
	}
	if command.Client != nil {
		reply.Launcher = command.Path
		if reply.Configs, err = command.Connect(ctx, owner.URL, connected, o.reenroll); err != nil {
			return fmt.Errorf("%s is an agent, but %s does not have Plexus yet: %w", agent, command.Label, err)
		}
		return show(c, reply, nil, func() {
			c.showConnection(reply)
			c.say("The server %s is in %s.", clients.EntryName, join(reply.Configs, ", "))
			c.say("%s", strings.TrimSpace("Now restart "+command.Label+". "+command.Untrusted))
			c.say("To move its other servers behind Plexus: plexus import %s", agent)
		})
	}
	enrolled, err := command.SetUp(ctx, owner.URL, connected, o.reenroll)
	if enrolled {
		reply.Launcher = command.Path
	}
	if err != nil {
		return fmt.Errorf("%s is connected, but its command is not set up: %w", agent, err)
	}
	return show(c, reply, nil, func() {
		c.showConnection(reply)
		if enrolled {
			c.say("Tell the agent to start with:  %s list", command.Command())
		} else {
			c.say("It keeps the credential that it has. To set up plexus-%s here in its place, add --reenroll.", agent)
		}
	})
}

// request turns the flags into one request, which the app confirms as one.
func (o connectOptions) request(ctx context.Context, owner client.Owner, agent string) (wire.ConnectRequest, error) {
	req := wire.ConnectRequest{
		AgentID: agent, Capabilities: append([]string{}, o.standing...), Standing: o.standing,
		Extend: !o.replace, ReadOnly: o.readOnly, TrustWindow: o.window,
	}
	if clients.Find(agent) != nil {
		req.AgentType = agent
	}
	if o.tools != "" && req.Tools.UnmarshalText([]byte(o.tools)) != nil {
		return req, usageError(fmt.Sprintf("--tools is %s or %s", wire.AllTools, wire.FixedTools))
	}
	all, capabilitiesErr := owner.Capabilities(ctx)
	list, sourcesErr := owner.Sources(ctx)
	known, agentErr := findAgent(ctx, owner, agent)
	if err := cmp.Or(capabilitiesErr, sourcesErr, agentErr, checkOptIn(all, o.standing, o.confirm)); err != nil {
		return req, err
	}
	if len(o.folders)+len(o.allow) == 0 && !o.replace {
		// Naming nothing renews what it has, as far as its sources are enabled.
		for _, id := range known.Capabilities {
			if entryOf(all, id) != nil {
				req.Capabilities = append(req.Capabilities, id)
			} else if o.readOnly {
				return req, fmt.Errorf("%s has %s, whose source is disabled. Enable or remove that first", agent, id)
			}
		}
	}
	for _, name := range o.allow {
		if slices.ContainsFunc(list.Sources, func(s wire.Source) bool { return s.ID == name }) {
			req.Sources = append(req.Sources, name)
		} else {
			req.Capabilities = append(req.Capabilities, expand(idsOf(all), []string{name})...)
		}
	}
	return req, shareFolders(&req, list.Sources, o.folders)
}

func (c *cli) showConnection(reply connection) {
	c.sayIn(bold, "%s is connected.", reply.AgentID)
	c.showGranted(reply.Granted)
	if len(reply.Asks) > 0 {
		c.say("  asks you first: %s", join(reply.Asks, ", "))
	}
	if len(reply.Skills) > 0 {
		c.say("  may read: %s", join(reply.Skills, ", "))
	}
	if len(reply.Granted)+len(reply.Asks)+len(reply.Skills) == 0 {
		c.say("  This gave it nothing. Name something with --folder or --allow.")
	}
}
