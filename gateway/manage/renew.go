package manage

import (
	"slices"

	"plexus/gateway/authority"
	"plexus/gateway/policy"
	"plexus/gateway/wire"
)

// lapsing returns the agent's reads that have run out or will within a day. One
// that was only ever meant for a day or less is not among them.
func lapsing(state *authority.State, agent string, now wire.Time) []*policy.Rule {
	return slices.DeleteFunc(state.ReadsEndedBy(agent, now.Add(wire.Day)), func(rule *policy.Rule) bool {
		return rule.Window.Duration() <= wire.Day
	})
}

// Lapsing lists the agents whose reads [Manager.Renew] would renew.
func (m *Manager) Lapsing() []string {
	state, now := m.Authority.State(), m.Now()
	var agents []string
	for _, agent := range state.Agents() {
		if len(lapsing(state, agent.ID, now)) > 0 {
			agents = append(agents, agent.ID)
		}
	}
	return agents
}

// Renew gives each of an agent's lapsing reads its window again, with the constraint
// that it has.
func (m *Manager) Renew(agent string) error {
	return m.Authority.Widen(func(tx *authority.Tx) error {
		for _, rule := range lapsing(tx.Base(), agent, tx.Now()) {
			entry := tx.Base().Catalog.Entry(string(rule.Capabilities[0]))
			tx.Grant(authority.Grant{Agent: agent, Entry: entry, Window: rule.Window, Constraint: rule.Constraint})
		}
		tx.SettleCovered(agent)
		return nil
	})
}
