package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"plexus/gateway/clients"
	"plexus/gateway/wire"
)

// Client is the launcher of an MCP client, which starts it as a server.
type Client struct {
	Launcher
	*clients.Client
	machine clients.Machine
}

// ForClient is [For] for a client, whose launcher stays where it is unless dir says otherwise.
// It also checks that the client's config can take it.
func ForClient(c *clients.Client, dir string) (Client, error) {
	machine, err := clients.Here()
	if err != nil {
		return Client{}, err
	}
	l, err := For(c.ID, cmp.Or(dir, machine.LauncherDir(c)))
	if err == nil {
		err = machine.CanConnect(c, l.Path)
	}
	return Client{l, c, machine}, err
}

// Connect installs the launcher, and returns the configs that then name it. anew is as for [Launcher.SetUp].
func (c Client) Connect(ctx context.Context, base wire.BaseURL, connected wire.Connected, anew bool) ([]string, error) {
	if err := c.insist(ctx, base, connected, anew); err != nil {
		return nil, err
	}
	return c.machine.Connect(c.Client, c.Path)
}

// insist is [Launcher.SetUp] for a client, to which a credential elsewhere is of no use.
func (l Launcher) insist(ctx context.Context, base wire.BaseURL, connected wire.Connected, anew bool) error {
	done, err := l.SetUp(ctx, base, connected, anew)
	if err == nil && !done {
		err = fmt.Errorf("the credential of %s is not on this machine. To end it and make a new one, run: plexus connect %[1]s --reenroll", connected.AgentID)
	}
	return err
}

// Dir returns the full path of dir or, for "", of the folder in which [For] puts a launcher.
func Dir(dir string) (string, error) {
	l, err := For(clients.EntryName, dir)
	return filepath.Dir(l.Path), err
}

// Installer sets launchers up for the gateway's own operations.
type Installer struct{}

// Path implements [manage.Launchers].
func (Installer) Path(agentID, dir string) (string, error) {
	l, err := For(agentID, dir)
	if err != nil {
		return "", err
	}
	return l.Path, nil
}

// SetUp implements [manage.Launchers].
func (Installer) SetUp(ctx context.Context, base wire.BaseURL, connected wire.Connected, dir string) error {
	l, err := For(connected.AgentID, dir)
	if err != nil {
		return err
	}
	return l.insist(ctx, base, connected, false)
}

// Remove implements [manage.Launchers].
func (Installer) Remove(agentID, dir string) error {
	_, launcherErr := uninstall(agentID, dir)
	_, credentialErr := forget(agentID)
	return errors.Join(launcherErr, credentialErr)
}
