package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"plexus/app/headless"
	"plexus/gateway"
	"plexus/gateway/client"
)

// cli is one run of the program.
type cli struct {
	*screen
	json bool
	// began is set once the command line is understood. An error before that is
	// one of usage.
	began bool
}

type runFunc = func(cmd *cobra.Command, args []string) error

// withHome makes a command that works on the state folder.
func (c *cli) withHome(run func(ctx context.Context, home gateway.Home, args []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		c.began = true
		home, err := gateway.FindHome()
		if err != nil {
			return err
		}
		return run(cmd.Context(), home, args)
	}
}

type ownerFunc = func(ctx context.Context, owner client.Owner, args []string) error

// asOwner makes a command that talks to the running gateway.
func (c *cli) asOwner(run ownerFunc) runFunc {
	return c.withHome(func(ctx context.Context, home gateway.Home, args []string) error {
		owner, err := findOwner(home)
		if err != nil {
			return err
		}
		return run(ctx, owner, args)
	})
}

// evenIfStopped is [cli.asOwner] for taking access away, which must not wait for
// a start that would bring that access back first.
func (c *cli) evenIfStopped(run ownerFunc) runFunc {
	return c.withHome(func(ctx context.Context, home gateway.Home, args []string) error {
		owner, err := findOwner(home)
		switch {
		case errors.Is(err, gateway.ErrNotRunning) && headless.HasState(home):
			return headless.Briefly(ctx, home, func(owner client.Owner) error { return run(ctx, owner, args) })
		case err != nil:
			return err
		}
		return run(ctx, owner, args)
	})
}

// onOne makes a command that does one thing to what its one argument names. usage is all of
// it after "plexus", and result follows the name.
func onOne[Reply any](
	c *cli, usage, example, short string, names cobra.CompletionFunc, act func(client.Owner, context.Context, string) (Reply, error), result string,
) *cobra.Command {
	words := strings.Fields(usage)
	return &cobra.Command{
		Use: join(words[1:], " "), Short: short, Example: fmt.Sprintf("  plexus %s %s %s", words[0], words[1], example),
		Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(names, cobra.NoFileCompletions),
		RunE: c.asOwner(func(ctx context.Context, owner client.Owner, args []string) error {
			reply, err := act(owner, ctx, args[0])
			return show(c, reply, err, func() { c.say("%s %s", args[0], result) })
		}),
	}
}

func findOwner(home gateway.Home) (client.Owner, error) {
	owner, err := headless.Owner(home)
	switch {
	case errors.Is(err, gateway.ErrNotRunning) && headless.IsDesktop(home):
		err = fmt.Errorf("%w, so no agent can call. Open the Plexus app; if it is open, its menu says what is wrong", gateway.ErrNotRunning)
	case errors.Is(err, gateway.ErrNotRunning):
		err = fmt.Errorf("%w on %s. Open the Plexus app, or start one with: plexus serve", gateway.ErrNotRunning, home)
	}
	owner.Waiting = func() { fmt.Fprintln(os.Stderr, "Waiting for you to confirm this in the Plexus app.") }
	return owner, err
}

// show prints the gateway's reply: as it is for --json, and otherwise for people.
// If there is no reply, it returns the error.
func show[Reply any](c *cli, reply Reply, err error, forPeople func()) error {
	switch {
	case err != nil:
		return err
	case c.json:
		return c.printJSON(reply)
	}
	forPeople()
	return nil
}

// printJSON writes one line, or several on a terminal, where it also escapes what
// would not show as itself.
func (c *cli) printJSON(v any) error {
	data, err := json.Marshal(v, json.Deterministic(true), jsontext.Multiline(c.terminal), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	if c.terminal {
		c.say("%s", string(data))
	} else {
		c.write(string(data) + "\n")
	}
	return nil
}
