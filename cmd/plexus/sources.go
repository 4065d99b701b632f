package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"plexus/bridges/workspace"
	"plexus/gateway/client"
	"plexus/gateway/wire"
)

func (c *cli) sources() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "sources",
		Aliases: []string{"source"},
		Short:   "List, add, change or remove the sources",
		Example: "  plexus sources\n  plexus sources add ~/Papers\n  plexus sources disable papers",
		Args:    cobra.NoArgs,
		RunE: c.asOwner(func(ctx context.Context, owner client.Owner, _ []string) error {
			list, err := owner.Sources(ctx)
			return show(c, list, err, func() { c.showSources(list.Sources) })
		}),
	}
	cmd.AddCommand(
		c.addSource(), c.kinds(), c.discover(), c.setSource(), c.signIn(), c.signOut(),
		onOne(c, "sources disable SOURCE", "papers", "Take a source away from every agent, and keep its grants", sourceNames,
			client.Owner.DisableSource, "is disabled."),
		onOne(c, "sources enable SOURCE", "papers", "Bring a disabled source back", sourceNames, client.Owner.EnableSource, "is enabled."),
		onOne(c, "sources remove SOURCE", "papers", "Remove a source and its grants; its files stay", sourceNames,
			client.Owner.RemoveSource, "is removed. Its files were not touched."),
	)
	cmd.AddCommand(c.serverCommands()...)
	return cmd
}

func (c *cli) showSources(sources []wire.Source) {
	table(c.screen, sources, "There are no sources yet. Add a folder: plexus sources add FOLDER",
		"SOURCE LABEL STATE TARGET", func(s wire.Source) []string {
			state, route := string(s.Health.Status), workspace.RouteOf(s)
			if !s.Enabled {
				state = "disabled"
			}
			target := targetOf(s.SourceConfig)
			if route.ShowHidden {
				target += " (with hidden files)"
			}
			if s.Approval == wire.ApprovalAsk {
				target += " (reads ask)"
			}
			return []string{s.ID, s.Label, state, target}
		})
	for _, s := range sources {
		c.showHealth(s.ID, s.Health)
		c.showPins(s, fewWithheld)
	}
}

func (c *cli) kinds() *cobra.Command {
	return &cobra.Command{
		Use: "kinds", Short: "List the kinds of source, with their fields", Example: "  plexus sources kinds", Args: cobra.NoArgs,
		RunE: c.asOwner(func(ctx context.Context, owner client.Owner, _ []string) error {
			list, err := owner.Connectors(ctx)
			return show(c, list, err, func() {
				table(c.screen, list.Connectors, "", "KIND FIELDS WHAT", func(kind wire.Connector) []string {
					return []string{kind.Kind, fieldsOf(kind), kind.Blurb + map[bool]string{false: " Not on this system."}[kind.Available]}
				})
			})
		}),
	}
}

func (c *cli) discover() *cobra.Command {
	return &cobra.Command{
		Use: "discover", Short: "Find what is installed and could be added, such as Obsidian's vaults",
		Example: "  plexus sources discover\n  plexus sources add --found obsidian", Args: cobra.NoArgs,
		RunE: c.asOwner(func(ctx context.Context, owner client.Owner, _ []string) error {
			found, err := owner.Discover(ctx)
			return show(c, found, err, func() {
				table(c.screen, found.Sources, "Nothing new was found.", "ID KIND LABEL TARGET", func(s wire.SourceConfig) []string {
					return []string{s.ID, s.Kind, s.Label, targetOf(s)}
				})
				for _, problem := range found.Problems {
					c.sayIn(red, "%s", problem)
				}
				if len(found.Sources) > 0 {
					c.say("Add one: plexus sources add --found ID")
				}
			})
		}),
	}
}

func targetOf(s wire.SourceConfig) string {
	var service struct {
		BaseURL string   `json:"baseUrl"`
		URL     string   `json:"url"`
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	_ = wire.Decode(s.Route, &service) // most kinds have none
	return cmp.Or(workspace.RouteOf(wire.Source{SourceConfig: s}).Path, service.BaseURL, service.URL,
		join(append([]string{service.Command}, service.Args...), " "), s.Kind)
}

func (c *cli) setSource() *cobra.Command {
	var path string
	var f sourceFlags
	var server serverFlags
	cmd := &cobra.Command{
		Use:   "set SOURCE",
		Short: "Change a source; a new path, field or secret, or --ask, ends its grants",
		Example: `  plexus sources set workspace --path ~/Documents/Notes
  plexus sources set workspace --show-hidden=false
  plexus sources set obsidian-rest --set baseUrl=https://127.0.0.1:27125
  plexus sources set mcp:tracker --verb list_issues=read --prefix ""`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(sourceNames, cobra.NoFileCompletions),
	}
	given := cmd.Flags().Changed
	cmd.RunE = c.asOwner(func(ctx context.Context, owner client.Owner, args []string) error {
		change := wire.SourceChange{Label: f.label, SecretRef: f.secret, Verbs: server.verbs}
		if given("ask") {
			change.Approval = f.approval()
		}
		if given("path") || given("show-hidden") || given("set") || server.changeRoute(cmd) {
			s, kind, err := findSource(ctx, owner, args[0])
			if err == nil {
				change.Route, err = f.route(cmd, kind, s.Route, map[bool]*string{true: &path}[given("path")], &server)
			}
			if err != nil {
				return err
			}
		}
		changed, err := owner.ReconfigureSource(ctx, args[0], change)
		return show(c, changed, err, func() { c.showSources([]wire.Source{changed.Source}) })
	})
	cmd.Flags().StringVar(&path, "path", "", "point it at this `folder`")
	completeFlag(cmd, "path", folderNames)
	f.addTo(cmd)
	server.addTo(cmd)
	cmd.MarkFlagsOneRequired("path", "label", "show-hidden", "ask", "set", "secret", "env", "header", "oauth", "prefix", "shared", "verb")
	return cmd
}

func findSource(ctx context.Context, owner client.Owner, id string) (wire.Source, wire.Connector, error) {
	list, err := owner.Sources(ctx)
	i := slices.IndexFunc(list.Sources, func(s wire.Source) bool { return s.ID == id && s.Kind != wire.ExtensionKind })
	if i < 0 {
		i = slices.IndexFunc(list.Sources, func(s wire.Source) bool { return s.ID == wire.MCPSource(id) })
	}
	if i < 0 {
		return wire.Source{}, wire.Connector{}, cmp.Or(err, fmt.Errorf("there is no source %q, extensions aside. See: plexus sources", id))
	}
	kind, err := findKind(ctx, owner, list.Sources[i].Kind)
	return list.Sources[i], kind, err
}
