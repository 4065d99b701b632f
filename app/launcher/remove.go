package launcher

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"plexus/gateway/client"
	"plexus/gateway/clients"
	"plexus/gateway/wire"
)

// Removed is what [Disconnect] found of an agent.
type Removed struct {
	// Configs no longer have the server for Plexus.
	Configs    []string `json:"configs"`
	Launchers  []string `json:"launchers"`
	Credential bool     `json:"credential"`
}

// Disconnect takes a revoked agent off this machine: the entry in its client's config, its
// launcher from there, from dir and from the usual places, and its credential. It goes on past a failure.
func Disconnect(ctx context.Context, agentID, dir string) (removed Removed, err error) {
	machine, homeErr := clients.Here()
	self, selfErr := os.Executable()
	if err := errors.Join(wire.CheckAgentID(agentID), homeErr, selfErr, checkEnded(ctx, agentID)); err != nil {
		return removed, err
	}
	if resolved, err := filepath.EvalSymlinks(self); err == nil {
		self = resolved
	}
	dirs := []string{dir, filepath.Dir(self), filepath.Join(machine.Home, ".local", "bin")}
	if c := clients.Find(agentID); c != nil {
		dirs = append(dirs, machine.LauncherDir(c))
		removed.Configs, err = machine.Disconnect(c)
	}
	launchers, launcherErr := uninstall(agentID, dirs...)
	forgotten, credentialErr := forget(agentID)
	removed.Launchers, removed.Credential = launchers, forgotten
	return removed, errors.Join(err, launcherErr, credentialErr)
}

// Plugin returns the folder of an agent's plugin, or "" if it has none here.
func Plugin(agentID string) string {
	home, err := os.UserHomeDir()
	folder := filepath.Join(home, wire.PluginsFolder, agentID)
	if _, missing := os.Stat(folder); errors.Join(err, wire.CheckAgentID(agentID), missing) != nil {
		return ""
	}
	return folder
}

// PluginStays tells the owner of a plugin that has outlived its agent.
func PluginStays(agentID string) string {
	return fmt.Sprintf("The plugin of %s is still installed. To remove it, run: plexus integration %[1]s --remove", agentID)
}

// checkEnded keeps the launcher of an agent of the same name at another gateway.
func checkEnded(ctx context.Context, agentID string) error {
	wallet, err := client.FindWallet()
	if err != nil {
		return err
	}
	if credential, err := wallet.Load(agentID); err == nil && works(ctx, credential) {
		return fmt.Errorf("the launcher of %s belongs to the Plexus at %s; set PLEXUS_HOME to that one's folder", agentID, credential.URL)
	}
	return nil
}

func uninstall(agentID string, dirs ...string) (removed []string, err error) {
	for _, dir := range dirs {
		path := filepath.Join(dir, "plexus-"+agentID)
		if dir == "" || filepath.Base(path) == engineName || !isEngine(path) {
			continue
		}
		if failure := os.Remove(path); failure != nil {
			err = errors.Join(err, failure)
		} else {
			removed = append(removed, path)
		}
	}
	return removed, err
}

func forget(agentID string) (had bool, err error) {
	wallet, err := client.FindWallet()
	if err == nil {
		err = wallet.Forget(agentID)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}
