package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"plexus/app/launcher"
	"plexus/gateway/client"
	"plexus/gateway/wire"
)

type connectOptions struct {
	folders, allow, standing []string
	confirm                  []string
	window                   wire.TrustWindow
	binDir                   string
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
to add more, or to renew the reads.`,
		Example: `  plexus connect helper --folder ~/Notes
  plexus connect helper --folder ~/Papers --read-only --for 1d
  plexus connect scribe --allow workspace.append --standing workspace.append
  plexus connect my-script --allow workspace --code`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(agentNames, cobra.NoFileCompletions),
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
	cmd.MarkFlagsMutuallyExclusive("code", "reenroll")
	cmd.MarkFlagsMutuallyExclusive("code", "bin-dir")
	completeFlag(cmd, "folder", folderNames)
	completeFlag(cmd, "bin-dir", folderNames)
	completeFlag(cmd, "allow", capabilityNames)
	completeFlag(cmd, "standing", capabilityNames)
	return cmd
}

// connection is what connect prints for --json. It has a code or a launcher.
type connection struct {
	AgentID   string               `json:"agentId"`
	Granted   []wire.StandingGrant `json:"granted"`
	Asks      []string             `json:"asks"`
	Launcher  string               `json:"launcher,omitzero"`
	Code      string               `json:"code,omitzero"`
	ExpiresAt wire.Time            `json:"expiresAt,omitzero"`
	URL       wire.BaseURL         `json:"url"`
}

func (c *cli) runConnect(ctx context.Context, owner client.Owner, agent string, o connectOptions) error {
	var command launcher.Launcher
	err := wire.CheckAgentID(agent)
	if err == nil && !o.code {
		command, err = launcher.For(agent, o.binDir)
	}
	if err != nil {
		return err
	}
	connected, err := o.give(ctx, owner, agent)
	if err != nil {
		return err
	}
	reply := connection{AgentID: agent, Granted: connected.Granted, Asks: connected.Skipped, URL: owner.URL}
	if o.code {
		reply.Code, reply.ExpiresAt = connected.Code, connected.ExpiresAt
		return show(c, reply, nil, func() {
			c.showConnection(reply)
			c.say("Its one-time code is good for %s. It redeems it at %s", timeLeft(reply.ExpiresAt), connected.EnrollURL)
			c.say("  %s", reply.Code)
		})
	}
	enrolled, err := enrollHere(ctx, owner, connected, o.reenroll)
	if err == nil && enrolled {
		reply.Launcher, err = command.Path, command.Install()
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

// give shares the folders and connects the agent. If that fails, it removes the
// sources that it added.
func (o connectOptions) give(ctx context.Context, owner client.Owner, agent string) (wire.Connected, error) {
	var connected wire.Connected
	shared, added, err := shareFolders(ctx, owner, o.folders)
	if err == nil {
		connected, err = o.connect(ctx, owner, agent, slices.Concat(shared, o.allow))
	}
	if err != nil {
		for _, id := range added {
			_, removeErr := owner.RemoveSource(ctx, id)
			err = errors.Join(err, removeErr)
		}
	}
	return connected, err
}

func (o connectOptions) connect(ctx context.Context, owner client.Owner, agent string, named []string) (wire.Connected, error) {
	all, err := owner.Capabilities(ctx)
	if err != nil {
		return wire.Connected{}, err
	}
	if len(named) == 0 && !o.replace {
		known, err := findAgent(ctx, owner, agent)
		if err != nil {
			return wire.Connected{}, err
		}
		// Naming nothing renews what it has, but for the sources that are disabled.
		named = slices.DeleteFunc(known.Capabilities, func(id string) bool { return entryOf(all, id) == nil })
	}
	req := wire.ConnectRequest{AgentID: agent, Capabilities: []string{}, Extend: !o.replace, Standing: o.standing, TrustWindow: o.window}
	for _, id := range expand(all, slices.Concat(named, o.standing)) {
		if entry := entryOf(all, id); o.readOnly && entry != nil && !slices.Equal(entry.Grants, []wire.Verb{wire.Read}) {
			req.Without = append(req.Without, id)
		} else {
			req.Capabilities = append(req.Capabilities, id)
		}
	}
	if err := checkOptIn(all, o.standing, o.confirm); err != nil {
		return wire.Connected{}, err
	}
	return owner.Connect(ctx, req)
}

// enrollHere makes sure that the wallet has a working credential for the agent,
// unless that would end one that the agent keeps elsewhere.
func enrollHere(ctx context.Context, owner client.Owner, connected wire.Connected, anew bool) (bool, error) {
	wallet, err := client.FindWallet()
	if err == nil {
		err = wallet.Create() // before the code is spent
	}
	if err != nil {
		return false, err
	}
	agent, err := findAgent(ctx, owner, connected.AgentID)
	if err != nil {
		return false, err
	}
	if !anew && !agent.EnrolledAt.IsZero() {
		kept, err := wallet.Load(agent.AgentID)
		if kept.URL = owner.URL; err == nil {
			_, err = (&client.Agent{Credential: kept, Name: "plexus connect"}).Handshake(ctx, []string{}...)
		}
		if err != nil {
			return false, nil //nolint:nilerr // the working credential is not the one here
		}
		return true, wallet.Save(kept)
	}
	credential, err := client.Enroll(ctx, owner.URL, connected.Code)
	if err != nil {
		return false, err
	}
	return true, wallet.Save(credential)
}

func (c *cli) showConnection(reply connection) {
	c.sayIn(bold, "%s is connected.", reply.AgentID)
	c.showGranted(reply.Granted)
	if len(reply.Asks) > 0 {
		c.say("  asks you first: %s", join(reply.Asks, ", "))
	}
	if len(reply.Granted)+len(reply.Asks) == 0 {
		c.say("  It has no capability. Give it some with --folder or --allow.")
	}
}
