package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"plexus/gateway/client"
	"plexus/gateway/wire"
)

// installed is what --json prints of a plugin.
type installed struct {
	OK      bool              `json:"ok"`
	AgentID string            `json:"agentId"`
	Folder  string            `json:"folder"`
	Version string            `json:"version,omitzero"`
	Clients []wire.PluginHost `json:"clients"`
}

func (l *launcher) integration(ctx context.Context, args []word) error {
	code := strings.TrimSpace(os.Getenv(wire.CodeVariable))
	_ = os.Unsetenv(wire.CodeVariable) // so that no client's command has it; this cannot fail
	var named wire.PluginHost
	switch {
	case len(args) == 1 && (args[0].text == "install" || args[0].text == "remove"):
	case len(args) == 2 && args[0].text == "install" && named.UnmarshalText([]byte(args[1].text)) == nil:
	default:
		return usagef("Usage: %s integration install [claude-code|codex|other] [--reenroll] | remove", l.name)
	}
	if l.agentID() == "" {
		return usagef("Say which agent you are, with --agent or PLEXUS_AGENT_ID.")
	}
	folder, err := findPlugin(l.agentID())
	if err != nil {
		return err
	}
	if args[0].text == "remove" {
		return l.removePlugin(ctx, folder)
	}
	hosts := folder.record.Clients
	if named == "" && folder.record.Name == "" {
		named = wire.HostNamed(folder.agentID)
	}
	if _, loads := hostCommands[named]; loads && !slices.Contains(hosts, named) {
		hosts = append(hosts, named)
	}
	return l.installPlugin(ctx, folder, hosts, code)
}

// installPlugin tries all that it can before it spends the code.
func (l *launcher) installPlugin(ctx context.Context, folder *pluginFolder, hosts []wire.PluginHost, code string) error {
	draft, err := folder.draft()
	if err != nil {
		return fmt.Errorf("there is no place for the plugin: %w", err)
	}
	defer draft.discard()
	for _, host := range hosts {
		if err := folder.tell(ctx, host, hostCommands[host].probe); err != nil {
			return fmt.Errorf("nothing was installed, and no code was spent: %w", err)
		}
	}
	agent, err := l.identify(ctx, folder.agentID, code)
	if err != nil {
		return err
	}
	plugin, err := agent.Plugin(ctx, draft.engineSum)
	if err == nil {
		err = draft.publish(plugin, hosts)
	}
	for i := 0; i < len(hosts) && err == nil; i++ {
		err = folder.tell(ctx, hosts[i], hostCommands[hosts[i]].add...)
	}
	if err != nil {
		return fmt.Errorf("%s is enrolled, but its plugin is not installed. Run this again, with no code, once this is put right: %w", folder.agentID, err)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "The plugin of %s, version %s, is in %s.\n", folder.agentID, plugin.Version, folder.path)
	for _, host := range hosts {
		fmt.Fprintf(&text, "%s has it from its next start.\n", hostCommands[host].label)
	}
	if len(hosts) == 0 {
		fmt.Fprintf(&text, "Give the agent the instructions in %s/AGENTS.md.\n", folder.path)
	}
	return l.answer(installed{true, folder.agentID, folder.path, plugin.Version, hosts}, nil, text.String())
}

// identify returns the agent with a credential that works, and is stored where the plugin's
// launcher will look. Redeeming a code ends the agent's credential, which a client may be
// using, so one that works is kept.
func (l *launcher) identify(ctx context.Context, agentID, code string) (*client.Agent, error) {
	wallet, err := openWallet()
	if err != nil {
		return nil, err
	}
	stored, _ := wallet.Load(agentID) // one that cannot be read does not work
	agent := &client.Agent{Credential: stored, Name: engineName}
	if agent.URL, err = l.gateway(stored.URL); err != nil {
		return nil, err
	}
	discovery, err := client.Discover(ctx, agent.URL)
	if err != nil {
		return nil, err
	}
	if err := discovery.Check(); err != nil {
		return nil, fmt.Errorf("this launcher does not fit the gateway, so run its install.sh again: %w", err)
	}
	if stored.PAT != "" && !l.reenroll {
		switch _, err := agent.Handshake(ctx, []string{}...); {
		case err == nil && code != "":
			fmt.Fprintf(os.Stderr, "%s keeps the credential that it has, and the code was not spent. To replace it, add --reenroll.\n", agentID)
			fallthrough
		case err == nil:
			return agent, wallet.Save(agent.Credential) // the gateway may have moved
		case exitCode(err) != exitNotEnrolled:
			return nil, err
		}
	}
	if code == "" {
		return nil, &exitError{exitNotEnrolled, fmt.Sprintf(
			"%s needs a one-time code in %s. The owner gets one with: plexus connect %[1]s --code", agentID, wire.CodeVariable)}
	}
	if agent.Credential, err = client.EnrollAs(ctx, agent.URL, agentID, code); err != nil {
		return nil, err
	}
	return agent, keep(wallet, agent.Credential)
}

func (l *launcher) removePlugin(ctx context.Context, folder *pluginFolder) error {
	hosts := folder.record.Clients
	for _, host := range hosts {
		// The owner may have removed the client, or the plugin from it, and is then not kept from the rest.
		for _, command := range hostCommands[host].remove {
			if err := folder.tell(ctx, host, command); err != nil {
				fmt.Fprintf(os.Stderr, "%v\n  If %s still has the plugin, run: %s\n", err, hostCommands[host].label, strings.Join(folder.argv(command), " "))
			}
		}
	}
	text := "The plugin is removed.\n"
	if folder.record.Name == "" {
		text = folder.agentID + " has no plugin here.\n"
	}
	return l.answer(installed{OK: true, AgentID: folder.agentID, Folder: folder.path, Clients: hosts}, os.RemoveAll(folder.path), text)
}
