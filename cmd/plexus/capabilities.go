package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"plexus/gateway/catalog"
	"plexus/gateway/client"
	"plexus/gateway/wire"
)

func entryOf(all wire.Entries, id string) *wire.Entry {
	if i := slices.IndexFunc(all.Entries, func(e wire.Entry) bool { return e.ID == id }); i >= 0 {
		return &all.Entries[i]
	}
	return nil
}

// idsOf leaves the skills out.
func idsOf(all wire.Entries) []string {
	var ids []string
	for _, e := range all.Entries {
		if e.Kind != wire.KindSkill {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

// expand replaces each source's id with its capabilities among known. Any other name
// stays, for the gateway to take or to name as a typo.
func expand(known, named []string) []string {
	of := func(source string) []string {
		return slices.DeleteFunc(slices.Clone(known), func(id string) bool { return !strings.HasPrefix(id, catalog.Prefix(source)) })
	}
	var ids []string
	for _, name := range named {
		found := of(name)
		if len(found) == 0 {
			found = of(wire.MCPSource(name))
		}
		if len(found) == 0 || slices.Contains(known, name) {
			found = []string{name}
		}
		ids = append(ids, found...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func addConfirmFlag(cmd *cobra.Command, confirm *[]string) {
	cmd.Flags().StringSliceVar(confirm, "confirm", nil, "repeat an `id` that runs code or is highly sensitive, to stop its asking")
}

// atFloor reports whether e asks on every call, short of the owner's opt-in.
func atFloor(e *wire.Entry) bool { return e != nil && e.RecommendedTrustWindow == wire.Once }

// checkOptIn is the second confirmation that lifting the floor takes.
func checkOptIn(all wire.Entries, standing, confirmed []string) error {
	for _, id := range standing {
		if atFloor(entryOf(all, id)) && !slices.Contains(confirmed, id) {
			return usageError(fmt.Sprintf(
				"%s runs code or is highly sensitive, so each call asks you. To stop that for this agent, add: --confirm %[1]s", id))
		}
	}
	return nil
}

func (c *cli) expose() *cobra.Command {
	return &cobra.Command{
		Use:   "expose [CAPABILITY on|off]",
		Short: "Switch a capability off, or on again, for all agents",
		Long: `Switch a capability off for all agents, whatever they were granted. Its running
calls stop, and its grants wait for it to be switched on again. With no arguments,
list every capability.`,
		Example: "  plexus expose\n  plexus expose workspace.write off",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 0 && (len(args) != 2 || (args[1] != "on" && args[1] != "off")) {
				return usageError(`name a capability, then "on" or "off"`)
			}
			return nil
		},
		ValidArgsFunction: byPosition(capabilityNames, cobra.FixedCompletions([]string{"on", "off"}, cobra.ShellCompDirectiveNoFileComp)),
		RunE: c.asOwner(func(ctx context.Context, owner client.Owner, args []string) error {
			if len(args) > 0 {
				set, err := owner.Expose(ctx, args[0], args[1] == "on")
				return show(c, set, err, func() { c.say("%s is %s for all agents.", set.ID, onOff(set.Enabled)) })
			}
			list, err := owner.Exposure(ctx)
			return show(c, list, err, func() {
				table(c.screen, list.Capabilities, "There are no capabilities yet. Add a folder: plexus sources add FOLDER",
					"CAPABILITY SWITCH LABEL", func(e wire.Exposure) []string { return []string{e.ID, onOff(e.Enabled), e.Label} })
			})
		}),
	}
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
