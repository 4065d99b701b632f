// Plexus runs the gateway without a menu bar, and is the owner's command line.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"plexus/gateway"
	"plexus/gateway/client"
	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

// The exit codes. Those from 64 up are the ones of sysexits.h.
const (
	exitFailed      = 1
	exitUsage       = 64
	exitUnreachable = 69
	exitInterrupted = 130
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // so that a second signal ends the process
	os.Exit(execute(ctx))
}

func execute(ctx context.Context) int {
	c := &cli{screen: newScreen(os.Stdout)}
	cmd, err := c.root().ExecuteContextC(ctx)
	switch {
	case err == nil && c.err == nil:
		return 0
	case err == nil:
		err = c.err
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	}
	fmt.Fprintln(os.Stderr, "plexus:", plain.Escape(err.Error()))
	_, misused := errors.AsType[usageError](err)
	_, unreachable := errors.AsType[*client.UnreachableError](err)
	switch {
	case misused || !c.began:
		fmt.Fprintf(os.Stderr, "See: %s --help\n", cmd.CommandPath())
		return exitUsage
	case unreachable || errors.Is(err, gateway.ErrNotRunning):
		return exitUnreachable
	default:
		return exitFailed
	}
}

// usageError is a command line that makes no sense.
type usageError string

func (e usageError) Error() string { return string(e) }

func (c *cli) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "plexus",
		Short: "Let AI agents use your files, with you in charge",
		Example: `  plexus demo                               see the whole story, on scratch files
  plexus serve                              start the gateway; then, in another terminal:
  plexus connect helper --folder ~/Notes    give an agent a folder
  plexus pending --watch                    answer its requests as they come`,
		Version: wire.Version, SilenceErrors: true, SilenceUsage: true,
	}
	root.PersistentFlags().BoolVar(&c.json, "json", false, "print JSON for a script")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Start:", []*cobra.Command{c.serve(), c.demo(), c.status()}},
		{"Give access:", []*cobra.Command{c.connect(), c.integration(), c.agents(), c.grants(), c.bundle(), c.expose()}},
		{"Add what agents can use:", []*cobra.Command{c.sources(), c.importServers(), c.extension(), c.secret()}},
		{"Answer requests:", []*cobra.Command{c.pending(), c.approve(), c.deny(), c.console()}},
		{"Take it back:", []*cobra.Command{c.revoke(), c.disconnect(), c.revokeAll(), c.pause(), c.resume(), c.undo(), c.key()}},
		{"Look into it:", []*cobra.Command{c.audit(), c.artifact(), c.explain(), c.review(), c.doctor()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	return root
}

func init() { cobra.EnableCommandSorting = false }
