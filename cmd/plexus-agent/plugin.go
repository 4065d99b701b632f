package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"plexus/gateway/wire"
)

const (
	recordName  = "installed.json"
	hostTimeout = time.Minute
)

// hostCommands has each client change its own settings. Each command does no harm if it is repeated.
var hostCommands = map[wire.PluginHost]struct {
	label, probe string
	add, remove  []string
}{
	wire.HostClaudeCode: {
		"Claude Code", "claude plugin marketplace list",
		[]string{"claude plugin marketplace add FOLDER", "claude plugin install PLUGIN", "claude plugin update PLUGIN"},
		[]string{"claude plugin uninstall PLUGIN", "claude plugin marketplace remove MARKETPLACE"},
	},
	wire.HostCodex: {
		"Codex", "codex plugin marketplace --help",
		[]string{"codex plugin marketplace add FOLDER", "codex plugin add PLUGIN"},
		[]string{"codex plugin remove PLUGIN", "codex plugin marketplace remove MARKETPLACE"},
	},
}

// pluginFolder is where an agent's plugin is, or will be.
type pluginFolder struct {
	agentID, path string
	// record is zero until it is installed.
	record pluginRecord
}

// pluginRecord is what a refresh or a removal must know.
type pluginRecord struct {
	Name    string            `json:"name"`
	Clients []wire.PluginHost `json:"clients"`
}

func findPlugin(agentID string) (*pluginFolder, error) {
	home, err := os.UserHomeDir()
	if err = errors.Join(wire.CheckAgentID(agentID), err); err != nil {
		return nil, err
	}
	f := &pluginFolder{agentID: agentID, path: filepath.Join(home, wire.PluginsFolder, agentID)}
	data, err := os.ReadFile(filepath.Join(f.path, recordName))
	if err == nil {
		err = wire.Decode(data, &f.record)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is damaged; delete it, and install the plugin again: %w", f.path, err)
	}
	f.record.Clients = slices.DeleteFunc(f.record.Clients, func(host wire.PluginHost) bool { return host == wire.HostOther })
	return f, nil
}

// argv fills in one of hostCommands.
func (f *pluginFolder) argv(command string) []string {
	fill := strings.NewReplacer("FOLDER", f.path, "PLUGIN", f.record.Name+"@"+f.record.Name, "MARKETPLACE", f.record.Name)
	argv := strings.Fields(command)
	for i, arg := range argv {
		argv[i] = fill.Replace(arg)
	}
	return argv
}

// tell runs a client's commands, outside any project whose settings they might take up.
func (f *pluginFolder) tell(ctx context.Context, host wire.PluginHost, commands ...string) error {
	ctx, cancel := context.WithTimeout(ctx, hostTimeout)
	defer cancel()
	for _, command := range commands {
		argv := f.argv(command)
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...) //nolint:gosec // one of hostCommands
		cmd.Dir, cmd.WaitDelay = filepath.Dir(f.path), time.Second
		switch out, err := cmd.CombinedOutput(); {
		case errors.Is(err, exec.ErrNotFound):
			return fmt.Errorf("%s's command, %s, is not on your PATH", hostCommands[host].label, argv[0])
		case err != nil && !errors.Is(err, exec.ErrWaitDelay):
			return fmt.Errorf("%q failed (%w): %.1000s", strings.Join(argv, " "), err, strings.TrimSpace(string(out)))
		}
	}
	return nil
}

// draft is a plugin that is being put together beside its folder.
type draft struct {
	folder *pluginFolder
	// work holds "new", and at the end "old". No name can lead out of it.
	work      *os.Root
	engineSum string
}

// draft starts with the largest file, which is a copy of this program.
func (f *pluginFolder) draft() (*draft, error) {
	var engine []byte
	self, err := os.Executable()
	if err == nil {
		engine, err = os.ReadFile(self)
	}
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(f.path), 0o700)); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(filepath.Dir(f.path), ".draft-")
	if err != nil {
		return nil, err
	}
	d := &draft{folder: f, engineSum: fmt.Sprintf("%x", sha256.Sum256(engine))}
	if d.work, err = os.OpenRoot(dir); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	if err := d.write(wire.PluginLauncher(f.agentID), engine, 0o700); err != nil {
		d.discard()
		return nil, err
	}
	return d, nil
}

func (d *draft) write(name string, data []byte, perm fs.FileMode) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("the file %.100q would lie outside the plugin", name)
	}
	name = filepath.Join("new", name)
	if err := d.work.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := d.work.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// publish replaces the whole folder, so that nothing stays which the agent has lost. A
// launcher that is running keeps its program.
func (d *draft) publish(plugin wire.Plugin, hosts []wire.PluginHost) error {
	d.folder.record = pluginRecord{plugin.Name, hosts}
	record, err := json.Marshal(d.folder.record)
	err = errors.Join(err, d.write(recordName, append(record, '\n'), 0o600))
	for name, text := range plugin.Files {
		err = errors.Join(err, d.write(name, []byte(text), 0o600))
	}
	if err != nil {
		return err
	}
	old := filepath.Join(d.work.Name(), "old")
	if err := os.Rename(d.folder.path, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err = os.Rename(filepath.Join(d.work.Name(), "new"), d.folder.path); err != nil {
		_ = os.Rename(old, d.folder.path) // there may have been none
	}
	return err
}

func (d *draft) discard() {
	_ = d.work.Close()
	_ = os.RemoveAll(d.work.Name()) // what stays is harmless
}
