package desktop

import (
	"context"
	"errors"
	"slices"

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

// disconnect revokes an agent. A client also loses its entry, which would only fail from now on.
func (a *App) disconnect(ctx context.Context, m *manage.Manager, agent string) error {
	c := clients.Find(agent)
	if _, err := m.RevokeAgent(wire.AgentRevocation{AgentID: agent}); err != nil || c == nil {
		return err
	}
	_, removeErr := launcher.Disconnect(ctx, agent, "")
	standing, err := m.PreviewImportUndo(wire.ImportUndoRequest{Clients: []string{agent}})
	if servers := standing.Servers(); len(servers) > 0 {
		_, err = a.system.Ask(ctx, c.Label+" is disconnected", c.WayBack(servers), "OK", "")
	}
	return errors.Join(removeErr, err)
}
