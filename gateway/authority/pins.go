package authority

import (
	"slices"

	"plexus/gateway/catalog"
	"plexus/gateway/wire"
)

var errAway = wire.Errorf(wire.SourceUnavailable,
	"Its server has changed or withdrawn this. A changed one comes back once the owner has accepted it.").Because(wire.ReasonStale)

// isAway reports whether id is in the caller's subset, and its server no longer lists it as pinned.
func (s *State) isAway(c Caller, id string) bool {
	if !s.InSubset(c.Actor().ID, id) || s.Hidden(id) {
		return false
	}
	return slices.ContainsFunc(s.Catalog.Sources(), func(source *catalog.Source) bool { return belongs(id, source.Config.ID) && source.Has(id) })
}

// Repin gives an enabled source other pins, with which mounted was made from it. Its connections
// stay open, and a call that is under way goes on, as it began under a definition that the owner had accepted.
func (tx *Tx) Repin(pins *catalog.Pins, mounted *catalog.Source, recordType, note string) {
	id := mounted.Config.ID
	record, old := *tx.next.sources.get(id), tx.next.Catalog.Source(id)
	record.Pins = pins
	tx.store(record, mounted)
	tx.changes(old)
	tx.replace(id, mounted)
	tx.forgetEntries(func(entry string) bool { return belongs(entry, id) && !mounted.Has(entry) })
	tx.dropGrantsUnlike(func(string) bool { return false })
	tx.record(wire.Record{Type: recordType, Detail: wire.RecordDetail{Target: id, Note: note}})
}

// Heirs lists the agents that have all of a source which is not switched off, and so are
// offered what it adds.
func (s *State) Heirs(source *catalog.Source) (agents []string) {
	all := slices.DeleteFunc(slices.Concat(source.Entries, source.Away), func(e *catalog.Entry) bool { return e.IsSkill() || s.Hidden(e.ID) })
	for _, agent := range s.Agents() {
		if len(all) > 0 && !slices.ContainsFunc(all, func(e *catalog.Entry) bool { return !s.InSubset(agent.ID, e.ID) }) {
			agents = append(agents, agent.ID)
		}
	}
	return agents
}
