package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"plexus/bridges/workspace"
	"plexus/gateway/client"
	"plexus/gateway/wire"
)

func (c *cli) sources() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "sources",
		Short:   "List, add, change or remove the sources",
		Example: "  plexus sources\n  plexus sources add ~/Papers\n  plexus sources disable papers",
		Args:    cobra.NoArgs,
		RunE: c.asOwner(func(ctx context.Context, owner client.Owner, _ []string) error {
			list, err := owner.Sources(ctx)
			return show(c, list, err, func() { c.showSources(list.Sources) })
		}),
	}
	cmd.AddCommand(
		c.addSource(), c.setSource(),
		c.onSource("disable", "Take a source away from every agent, and keep its grants", client.Owner.DisableSource, "is disabled."),
		c.onSource("enable", "Bring a disabled source back", client.Owner.EnableSource, "is enabled."),
		c.onSource("remove", "Remove a source and its grants; its files stay", client.Owner.RemoveSource, "is removed. Its files were not touched."),
	)
	return cmd
}

func (c *cli) showSources(sources []wire.Source) {
	table(c.screen, sources, "There are no sources yet. Add a folder: plexus sources add FOLDER",
		"SOURCE LABEL STATE TARGET", func(s wire.Source) []string {
			state, route := string(s.Health.Status), workspace.RouteOf(s)
			if !s.Enabled {
				state = "disabled"
			}
			target := cmp.Or(route.Path, s.Kind)
			if route.ShowHidden {
				target += " (with hidden files)"
			}
			if s.Approval == wire.ApprovalAsk {
				target += " (reads ask)"
			}
			return []string{s.ID, s.Label, state, target}
		})
}

type sourceChange = func(client.Owner, context.Context, string) (wire.SourceChanged, error)

func (c *cli) onSource(verb, short string, change sourceChange, result string) *cobra.Command {
	return &cobra.Command{
		Use: verb + " SOURCE", Short: short, Example: "  plexus sources " + verb + " papers",
		Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(sourceNames, cobra.NoFileCompletions),
		RunE: c.asOwner(func(ctx context.Context, owner client.Owner, args []string) error {
			changed, err := change(owner, ctx, args[0])
			return show(c, changed, err, func() { c.say("%s %s", changed.Source.ID, result) })
		}),
	}
}

// folderFlags are what adding a folder and changing one have in common.
type folderFlags struct {
	label           string
	showHidden, ask bool
}

func (f *folderFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.label, "label", "", "the `name` that cards show")
	cmd.Flags().BoolVar(&f.showHidden, "show-hidden", false, "share names that start with a dot too; a write to one can run code")
	cmd.Flags().BoolVar(&f.ask, "ask", false, "grant no reads when an agent is connected, so that they ask too")
}

func (f *folderFlags) approval() wire.SourceApproval {
	if f.ask {
		return wire.ApprovalAsk
	}
	return wire.ApprovalAuto
}

func (c *cli) addSource() *cobra.Command {
	var id, kind string
	var f folderFlags
	cmd := &cobra.Command{
		Use:   "add FOLDER",
		Short: "Add a folder, or a built-in source; no agent reaches it until you connect one to it",
		Example: `  plexus sources add ~/Papers
  plexus sources add ~/Journal --id diary --ask
  plexus sources add --kind apple-calendar`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 || (kind == "") == (len(args) == 0) {
				return usageError("name either a folder or a --kind")
			}
			return nil
		},
		ValidArgsFunction: folderNames,
		RunE: c.asOwner(func(ctx context.Context, owner client.Owner, args []string) (err error) {
			config := wire.SourceConfig{ID: cmp.Or(id, kind), Kind: kind}
			if kind == "" {
				if config, err = folderConfig(ctx, owner, args[0], id, f.showHidden); err != nil {
					return err
				}
			}
			config.Label, config.Approval = cmp.Or(f.label, config.Label), f.approval()
			changed, err := owner.AddSource(ctx, config)
			return show(c, changed, err, func() {
				c.say("%s is the source %s. Give it to an agent: plexus connect AGENT --allow %[2]s", changed.Source.Label, config.ID)
			})
		}),
	}
	cmd.Flags().StringVar(&id, "id", "", `the source's id (default "workspace" for the first folder, then the folder's name)`)
	cmd.Flags().StringVar(&kind, "kind", "", "add apple-calendar or apple-reminders")
	f.addTo(cmd)
	return cmd
}

func folderConfig(ctx context.Context, owner client.Owner, typed, id string, showHidden bool) (wire.SourceConfig, error) {
	path, pathErr := realFolder(typed)
	list, err := owner.Sources(ctx)
	if err = cmp.Or(pathErr, err); err != nil {
		return wire.SourceConfig{}, err
	}
	return workspace.Config(cmp.Or(id, workspace.FreeID(list.Sources, path)), workspace.Route{Path: path, ShowHidden: showHidden})
}

func (c *cli) setSource() *cobra.Command {
	var path string
	var f folderFlags
	cmd := &cobra.Command{
		Use:     "set SOURCE",
		Short:   "Change a folder's source; a new path, --show-hidden or --ask ends its grants",
		Example: "  plexus sources set workspace --path ~/Documents/Notes\n  plexus sources set workspace --show-hidden=false",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: byPosition(sourceNames, cobra.NoFileCompletions),
	}
	given := cmd.Flags().Changed
	cmd.RunE = c.asOwner(func(ctx context.Context, owner client.Owner, args []string) error {
		list, err := owner.Sources(ctx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(list.Sources, func(s wire.Source) bool { return s.ID == args[0] && workspace.RouteOf(s).Path != "" })
		if i < 0 {
			return fmt.Errorf("there is no folder with the id %q. See: plexus sources", args[0])
		}
		change, route := wire.SourceChange{Label: f.label}, workspace.RouteOf(list.Sources[i])
		if given("ask") {
			change.Approval = f.approval()
		}
		if given("show-hidden") {
			route.ShowHidden = f.showHidden
		}
		if given("path") {
			route.Path, err = realFolder(path)
		}
		if err == nil {
			change.Route, err = json.Marshal(route)
		}
		if err != nil {
			return err
		}
		changed, err := owner.ReconfigureSource(ctx, args[0], change)
		return show(c, changed, err, func() { c.showSources([]wire.Source{changed.Source}) })
	})
	cmd.Flags().StringVar(&path, "path", "", "point it at this `folder`")
	completeFlag(cmd, "path", folderNames)
	f.addTo(cmd)
	cmd.MarkFlagsOneRequired("path", "label", "show-hidden", "ask")
	return cmd
}
