package manage

import (
	"slices"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/wire"
)

// gift is a new source going to some agents, as connecting them would give it.
type gift struct {
	plans []connectPlan
	terms []string
}

// planGift checks the agents. with is the catalog that will hold the source.
func (m *Manager) planGift(agents []string, with *catalog.Catalog, source string) (g gift, err error) {
	state := m.Authority.State()
	for _, agent := range slices.Compact(slices.Sorted(slices.Values(agents))) {
		if err := checkAgent(state, agent); err != nil {
			return g, err
		}
		plan, err := planConnect(state, with, wire.ConnectRequest{AgentID: agent, Sources: []string{source}, Extend: true})
		if err != nil {
			return g, err
		}
		g.plans, g.terms = append(g.plans, plan), append(g.terms, m.connectTerms(plan)...)
	}
	if len(agents) == 0 {
		g.terms = []string{"This gives it to no agent."}
	}
	return g, nil
}

func (g gift) give(tx *authority.Tx) error {
	for _, plan := range g.plans {
		if err := checkAgent(tx.Base(), plan.AgentID); err != nil {
			return err
		}
		plan.apply(tx)
	}
	return nil
}

// GiveSource gives agents a source that is there already, with the verbs that were shown.
func (m *Manager) GiveSource(id string, req wire.SourceGift) (*Change[wire.Done], error) {
	record, err := m.findSource(id)
	if err != nil {
		return nil, err
	}
	g, err := m.planGift(req.Agents, m.Authority.State().Catalog, record.ID)
	return atOnce(func() (wire.Done, error) {
		return done(m.Authority.Widen, func(tx *authority.Tx) (string, error) {
			if tx.Base().Source(record.ID) != record {
				return "", changedMeanwhile(record.ID)
			}
			return "", g.give(tx)
		})
	}).titled("give agents the source "+record.ID, g.terms...), err
}
