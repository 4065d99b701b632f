package clients

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"plexus/gateway/plain"
)

// EntryName is what Plexus is called among a client's servers.
const EntryName = "plexus"

// patience is the time-out, in seconds, that a client gets: a little over the hour at which
// Plexus itself ends a long-running call.
const patience = 3900

func (c *Client) entryPath() []string { return []string{c.section, EntryName} }

// launcherOf returns "" unless entry runs the client's own launcher.
func (c *Client) launcherOf(entry any) string {
	command, _ := at(entry, "command").(string)
	if filepath.Base(command) == "plexus-"+c.ID && slices.Equal(wordsAt(entry, "args"), []string{"mcp"}) {
		return command
	}
	return ""
}

// enter gives a config the entry for Plexus, and reports whether it had none. What the
// owner has added to that entry stays.
func (c *Client) enter(doc *document, config, launcher string) (added bool, err error) {
	old, present := treeAt(doc.tree, c.section)[EntryName]
	switch {
	case present && c.launcherOf(old) == "":
		return false, fmt.Errorf("it has another server that is called %q; rename or remove that", EntryName)
	case at(old, "enabled") == false || at(old, "disabled") == true:
		return false, fmt.Errorf("its server %q is switched off; switch that on", EntryName)
	case c.variables != nil && c.variables.pattern().MatchString(launcher):
		return false, fmt.Errorf("%s would take a part of %s for a variable; choose another --bin-dir", c.Label, launcher)
	case c.admits != nil:
		if err := c.admits(config, doc.tree, EntryName); err != nil {
			return false, fmt.Errorf("%s would not load the server %q: %w", c.Label, EntryName, err)
		}
	}
	entry := tree{}
	if c.typed && !present {
		entry["type"] = "stdio"
	}
	maps.Copy(entry, treeAt(old))
	entry["command"], entry["args"] = launcher, []any{"mcp"}
	if timeout, _ := asNumber(entry[c.timeoutKey]); c.timeoutKey != "" && timeout < float64(patience*c.perSecond) {
		entry[c.timeoutKey] = patience * c.perSecond
	}
	if digest(entry) != digest(old) {
		if present {
			doc.cut(c.entryPath())
		}
		doc.add(c.entryPath(), entry, nil)
	}
	return !present, doc.err
}

// leave takes the client's own entry for Plexus out of a config.
func (c *Client) leave(doc *document) bool {
	own := c.launcherOf(at(doc.tree, c.entryPath()...)) != ""
	if own {
		doc.cut(c.entryPath())
	}
	return own
}

// leaving is the edit that disconnects a config.
func (c *Client) leaving(old []byte) ([]byte, error) {
	doc, err := parse(c.syntax, old)
	if err != nil || !c.leave(doc) {
		return old, err
	}
	return doc.bytes()
}

// entering returns the edit that connects a config.
func (c *Client) entering(config, launcher string) edit {
	return (&Move{ClientID: c.ID, File: config, Launcher: launcher}).edit
}

// CanConnect says why [Machine.Connect] would fail, and changes nothing.
func (m Machine) CanConnect(c *Client, launcher string) (err error) {
	if !m.Has(c) {
		return m.notInstalled(c)
	}
	for _, config := range c.configs(m) {
		err = errors.Join(err, try(config, c.entering(config, launcher)))
	}
	return err
}

func (m Machine) notInstalled(c *Client) error {
	return fmt.Errorf("%s is not installed: there is no %s. Install it and open it once", c.Label, c.folder(m))
}

// Connect has a client start its launcher as a server, and returns the files that say so.
func (m Machine) Connect(c *Client, launcher string) ([]string, error) {
	if err := m.CanConnect(c, launcher); err != nil {
		return nil, err
	}
	configs := c.configs(m)
	for _, config := range configs {
		if err := update(config, c.entering(config, launcher)); err != nil {
			return nil, err
		}
	}
	return configs, nil
}

// Disconnect reverses [Machine.Connect], and returns the files that it changed.
func (m Machine) Disconnect(c *Client) (changed []string, err error) {
	for _, config := range c.configs(m) {
		left := false
		failure := update(config, func(old []byte) ([]byte, error) {
			edited, err := c.leaving(old)
			left = !same(old, edited)
			return edited, err
		})
		if err = errors.Join(err, failure); left && failure == nil {
			changed = append(changed, config)
		}
	}
	return changed, err
}

// WayBack tells the owner of a disconnected client how it gets its imported servers again.
func (c *Client) WayBack(servers []string) string {
	return fmt.Sprintf("%s is now without %s, which it had before the import. To put them back in its config, run: plexus import --undo %s",
		c.Label, plain.Line(strings.Join(servers, ", "), 300), c.ID)
}

// LauncherDir returns the folder of the launcher that a client starts, or "" if it starts none.
func (m Machine) LauncherDir(c *Client) string { return c.LauncherDir(c.configs(m)...) }

// LauncherDir is [Machine.LauncherDir] for the given configs.
func (c *Client) LauncherDir(configs ...string) string {
	for _, config := range configs {
		if doc, err := load(c.syntax, config); err == nil {
			if launcher := c.launcherOf(at(doc.tree, c.entryPath()...)); filepath.IsAbs(launcher) {
				return filepath.Dir(launcher)
			}
		}
	}
	return ""
}
