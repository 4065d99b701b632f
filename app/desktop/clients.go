package desktop

import (
	"context"
	"errors"
	"slices"
	"strings"

	"plexus/app/launcher"
	"plexus/gateway/clients"
	"plexus/gateway/console"
	"plexus/gateway/manage"
	"plexus/gateway/wire"
)

// clientsItem opens the console's form for a client, where the owner chooses what it gets.
func clientsItem(v View) Item {
	item := Item{Title: "Connect a Client"}
	for _, c := range v.Clients {
		title := c.Label + "…"
		if slices.ContainsFunc(v.Agents, func(a wire.Agent) bool { return a.AgentID == c.ID }) {
			title = c.Label + " (connected)…"
		}
		item.Items = append(item.Items, open(title, console.PageConnect+"/"+c.ID))
	}
	return only(len(item.Items) > 0, item)
}

func installedClients() []*clients.Client {
	machine, err := clients.Here()
	if err != nil {
		return nil
	}
	return machine.Installed()
}

// disconnect revokes an agent, and takes it off this machine as plexus disconnect does. It only
// tells of a plugin: removing one runs its clients' commands, which are not on the app's PATH.
func (a *App) disconnect(ctx context.Context, m *manage.Manager, agent string) error {
	if _, err := m.RevokeAgent(wire.AgentRevocation{AgentID: agent}); err != nil {
		return err
	}
	_, err := launcher.Disconnect(ctx, agent, "")
	var left []string
	if c := clients.Find(agent); c != nil {
		standing, failure := m.PreviewImportUndo(wire.ImportUndoRequest{Clients: []string{agent}})
		if err = errors.Join(err, failure); len(standing.Servers()) > 0 {
			left = append(left, c.WayBack(standing.Servers()))
		}
	}
	if launcher.Plugin(agent) != "" {
		left = append(left, launcher.PluginStays(agent))
	}
	if len(left) > 0 {
		_, failure := a.system.Ask(ctx, agent+" is disconnected", strings.Join(left, "\n\n"), "OK", "")
		err = errors.Join(err, failure)
	}
	return err
}
