package authority

import (
	"slices"

	"plexus/gateway/audit"
	"plexus/gateway/catalog"
	"plexus/gateway/policy"
	"plexus/gateway/wire"
)

// Tx is one change in the making. Its methods keep the whole consistent: each
// takes along whatever depends on what it removes, and writes its own record.
type Tx struct {
	authority  *Authority
	base, next *State
	now        wire.Time

	changed, tookAway, staleIndex bool

	records      []*wire.Record
	tokens       []*token
	settled      []*Card
	unmounted    []*catalog.Source
	endedBundles []string
	// Whose manifest changes: these agents', and that of any who see these entries.
	agents  map[string]bool
	entries []string
}

// Now is the time of the change.
func (tx *Tx) Now() wire.Time { return tx.now }

// Base returns the state that the change starts from.
func (tx *Tx) Base() *State { return tx.base }

// view returns the state as changed so far.
func (tx *Tx) view() *State {
	if tx.staleIndex {
		tx.next.indexRules()
		tx.staleIndex = false
	}
	return tx.next
}

// record queues a record for the audit log and returns its id.
func (tx *Tx) record(r wire.Record) string {
	r.ID, r.At = audit.NewID(tx.now), tx.now
	if r.Outcome == "" {
		r.Outcome = wire.OutcomeOK
	}
	tx.records = append(tx.records, &r)
	return r.ID
}

// urgencyOf lets only the last record wait for the disk: the others go with it.
func (tx *Tx) urgencyOf(i int, last audit.Urgency) audit.Urgency {
	if i == len(tx.records)-1 {
		return last
	}
	return audit.Batched
}

func (tx *Tx) setRule(id string, rule *policy.Rule) {
	for _, r := range []*policy.Rule{tx.next.rules.get(id), rule} {
		if r == nil {
			continue
		}
		for _, agent := range r.ActorIDs {
			tx.concern(agent)
		}
		tx.staleIndex = true
	}
	tx.next.rules.set(tx, id, rule)
}

func (tx *Tx) concern(agent string) {
	if tx.agents == nil {
		tx.agents = map[string]bool{}
	}
	tx.agents[agent] = true
}

func (tx *Tx) concerns(agent string) bool {
	return tx.agents[agent] || slices.ContainsFunc(tx.entries, func(id string) bool {
		return tx.base.InSubset(agent, id) || tx.next.InSubset(agent, id)
	})
}

// cut ends what the agent holds for the capability, and withdraws the cards that
// ask for it. An empty agent or capability stands for all.
func (tx *Tx) cut(agent, capability, why string) {
	tx.tookAway = true
	tx.next.cuts.set(tx, cutID(agent, capability), new(tx.next.Generation))
	for _, card := range tx.next.cards.rows {
		if card.State == wire.StatePending && (agent == "" || agent == card.Agent) &&
			(capability == "" || slices.Contains(card.Capabilities(), capability)) {
			tx.settle(card, wire.StateExpired, why)
		}
	}
	if agent != "" && capability != "" {
		tx.tokens = append(tx.tokens, tx.authority.tokensCarrying(agent, capability, tx.now)...)
	}
}

// RevokedTokens lists the tokens that the change ends one by one.
func (tx *Tx) RevokedTokens() []string {
	ids := make([]string, len(tx.tokens))
	for i, t := range tx.tokens {
		ids[i] = t.jti
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
