package authority

import (
	"slices"

	"plexus/gateway/catalog"
	"plexus/gateway/policy"
	"plexus/gateway/wire"
)

var errAway = wire.Errorf(wire.SourceUnavailable,
	"Its server has changed or withdrawn this. A changed one comes back once the owner has accepted it.").Because(wire.ReasonStale)

// isAway reports whether id is in the caller's subset, and its server no longer lists it as pinned.
func (s *State) isAway(c Caller, id string) bool {
	return s.InSubset(c.Actor().ID, id) && !s.Hidden(id) && s.Catalog.Away(id) != nil
}

// Repin gives an enabled source other pins, with which mounted was made from it. Its connections
// stay open, and a call that is under way goes on, as it began under a definition that the owner had accepted.
// mounted is the one in the catalog where agents are offered the same as before.
func (tx *Tx) Repin(pins *catalog.Pins, mounted *catalog.Source, recordType, note string) {
	id := mounted.Config.ID
	record, old := *tx.next.sources.get(id), tx.next.Catalog.Source(id)
	record.Pins = pins
	tx.record(wire.Record{Type: recordType, Detail: wire.RecordDetail{Target: id, Note: note}})
	if mounted == old {
		tx.store(record, nil)
		return
	}
	tx.store(record, mounted)
	tx.changes(old)
	tx.replace(id, mounted)
	tx.dropGone(old, mounted)
	tx.dropGrantsUnlike(func(string) bool { return false })
	for _, card := range tx.next.Waiting(tx.now) {
		if slices.ContainsFunc(card.Items, func(item Item) bool {
			e := tx.next.Catalog.Entry(item.Capability)
			return e != nil && e.Source == mounted && e.Target.Descriptor != item.Descriptor
		}) {
			tx.settle(card, wire.StateExpired, "Its server has changed this. Look at it anew, and ask again.")
		}
	}
}

// dropGone ends all that rests on the pins which mounted lacks, since no revocation could name
// them later. Their switches stay, or a server could clear one by listing its tool anew.
func (tx *Tx) dropGone(old, mounted *catalog.Source) {
	for _, e := range old.Away {
		if !mounted.Has(e.ID) {
			tx.cut("", e.ID, "Its server has withdrawn this.")
		}
	}
	tx.dropRules(func(rule *policy.Rule) bool {
		return rule.Origin != policy.FromPolicy && old.Has(capabilityOf(rule)) && !mounted.Has(capabilityOf(rule))
	})
}

// Heirs lists the agents that have all of a source which is not switched off, and so are
// offered what it adds. What an agent has only for a task does not count.
func (s *State) Heirs(source *catalog.Source) (agents []string) {
	all := slices.DeleteFunc(slices.Concat(source.Entries, source.Away), func(e *catalog.Entry) bool { return e.IsSkill() || s.Hidden(e.ID) })
	for _, agent := range s.Agents() {
		lacks := func(e *catalog.Entry) bool {
			rule := s.subsetRule(agent.ID, e.ID)
			return rule == nil || rule.Bundle != ""
		}
		if len(all) > 0 && !slices.ContainsFunc(all, lacks) {
			agents = append(agents, agent.ID)
		}
	}
	return agents
}
