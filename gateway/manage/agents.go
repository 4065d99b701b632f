package manage

import (
	"cmp"
	"slices"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

// Agents lists the connected agents.
func (m *Manager) Agents() wire.Agents {
	state, now := m.Authority.State(), m.Now()
	var list wire.Agents
	for _, a := range state.Agents() {
		agent := wire.Agent{
			AgentID: a.ID, AgentType: a.Type, CreatedAt: a.CreatedAt, EnrolledAt: a.EnrolledAt, Capabilities: state.Subset(a.ID),
		}
		if now.Before(a.MutedUntil) {
			agent.MutedUntil = a.MutedUntil
		}
		list.Agents = append(list.Agents, agent)
	}
	return list
}

// Connect creates an agent or changes its subset, grants it the reads, and
// issues a one-time code.
func (m *Manager) Connect(req wire.ConnectRequest) (wire.Connected, error) {
	if _, err := checkConnect(m.Authority.State(), req); err != nil {
		return wire.Connected{}, err
	}
	if err := m.Authority.Narrow(func(tx *authority.Tx) error { expelUnwanted(tx, req); return nil }); err != nil {
		return wire.Connected{}, err
	}
	reply := wire.Connected{
		OK: true, AgentID: req.AgentID, EnrollURL: m.BaseURL.At(wire.PathEnroll), HandshakeURL: m.BaseURL.At(wire.PathHandshake),
	}
	err := m.Authority.Widen(func(tx *authority.Tx) error {
		entries, err := checkConnect(tx.Base(), req)
		if err != nil {
			return err
		}
		reply.Code, reply.ExpiresAt = tx.IssueCode(req.AgentID, plain.Line(req.AgentType, 40))
		for _, entry := range entries {
			tx.Admit(req.AgentID, entry.ID)
			granted := grantOnConnect(tx, req, entry)
			if reply.Granted = append(reply.Granted, granted...); len(granted) == 0 {
				reply.Skipped = append(reply.Skipped, entry.ID)
			}
		}
		tx.SettleCovered(req.AgentID)
		return nil
	})
	return reply, err
}

func expelUnwanted(tx *authority.Tx, req wire.ConnectRequest) {
	replaces, named := req.Capabilities != nil && !req.Extend, slices.Sorted(slices.Values(req.Capabilities))
	for _, id := range tx.Base().Subset(req.AgentID) {
		if _, kept := slices.BinarySearch(named, id); (replaces && !kept) || slices.Contains(req.Without, id) {
			tx.Expel(req.AgentID, id)
		}
	}
}

func checkConnect(state *authority.State, req wire.ConnectRequest) ([]*catalog.Entry, error) {
	if state.NeedsReview {
		return nil, authority.ErrNeedsReview
	}
	if err := wire.CheckAgentID(req.AgentID); err != nil {
		return nil, err
	}
	for _, id := range req.Without {
		if _, err := findEntry(state, id); err != nil {
			return nil, err
		}
		if slices.Contains(req.Capabilities, id) {
			return nil, invalid(`%s is both in "capabilities" and in "without".`, id)
		}
	}
	var entries []*catalog.Entry
	for _, id := range slices.Compact(slices.Sorted(slices.Values(req.Capabilities))) {
		entry, err := findEntry(state, id)
		if err != nil {
			return nil, err
		}
		if !entry.IsSkill() { // a skill comes with its source's capabilities
			entries = append(entries, entry)
		}
	}
	return entries, checkStanding(state, req.Standing, func(id string) bool { return slices.Contains(req.Capabilities, id) })
}

// checkStanding checks an opt-in. It counts only for an id that is named twice.
func checkStanding(state *authority.State, standing []string, named func(string) bool) error {
	for _, id := range standing {
		entry, err := findEntry(state, id)
		switch {
		case err != nil:
			return err
		case !named(id):
			return invalid(`"standing" can only repeat a capability that this request gives, and %s is not one.`, id)
		case entry.Target.AlwaysAsks:
			return invalid("%s demands an approval for each call, and no opt-in lifts that.", id)
		}
	}
	return nil
}

// grantOnConnect renews the constraints that the agent already has rather than
// dropping them: connecting again must not widen a grant that the owner narrowed.
func grantOnConnect(tx *authority.Tx, req wire.ConnectRequest, entry *catalog.Entry) []wire.StandingGrant {
	optedIn := slices.Contains(req.Standing, entry.ID)
	flows := entry.Target.OnlyReads() && !entry.Target.AtFloor() && entry.Source.Config.Approval != wire.ApprovalAsk
	if (!optedIn && !flows) || req.TrustWindow == wire.Once {
		return nil
	}
	var constraints []*wire.Constraint
	for _, rule := range tx.Base().Grants(req.AgentID, entry.ID) {
		if entry.Target.OnlyReads() || !rule.Expired(tx.Now()) {
			constraints = append(constraints, rule.Constraint)
		}
	}
	if len(constraints) == 0 || slices.Contains(constraints, nil) {
		constraints = []*wire.Constraint{nil}
	}
	var granted []wire.StandingGrant
	for _, constraint := range constraints {
		granted = append(granted, tx.Grant(authority.Grant{
			Agent: req.AgentID, Entry: entry, Constraint: constraint, LiftsFloor: optedIn,
			Window: cmp.Or(req.TrustWindow, standingWindow(entry, optedIn)),
		}))
	}
	return granted
}

// standingWindow is the window of a grant for which the owner names none.
func standingWindow(entry *catalog.Entry, optedIn bool) wire.TrustWindow {
	if optedIn && entry.Target.AtFloor() {
		return wire.OneDay
	}
	return entry.Target.RecommendedWindow()
}

// RevokeAgent ends an agent: its PAT, sessions, grants, cards and runs.
func (m *Manager) RevokeAgent(req wire.AgentRevocation) (wire.AgentRevoked, error) {
	result, err := done(m.Authority.Narrow, func(tx *authority.Tx) (string, error) {
		if err := checkAgent(tx.Base(), req.AgentID); err != nil {
			return "", err
		}
		return tx.RemoveAgent(req.AgentID, reason(req.Reason)), nil
	})
	return wire.AgentRevoked{Done: result, AgentID: req.AgentID}, err
}

func checkAgent(state *authority.State, id string) error {
	if state.Agent(id) != nil {
		return nil
	}
	var known []string
	for _, agent := range state.Agents() {
		known = append(known, agent.ID)
	}
	return notFound("There is no agent %.60q.%s", id, suggest(id, known))
}

func findEntry(state *authority.State, id string) (*catalog.Entry, error) {
	if entry := state.Catalog.Entry(id); entry != nil {
		return entry, nil
	}
	var known []string
	for _, entry := range state.Catalog.Entries() {
		known = append(known, entry.ID)
	}
	return nil, invalid("There is no capability %.100q.%s", id, suggest(id, known))
}

// suggest returns a hint at the known name that shares the longest start with name.
func suggest(name string, known []string) string {
	best, shared := "", len(name)/2
	for _, candidate := range known {
		n := 0
		for n < min(len(name), len(candidate)) && name[n]|0x20 == candidate[n]|0x20 {
			n++
		}
		if n > shared {
			best, shared = candidate, n
		}
	}
	if best == "" {
		return ""
	}
	return " Did you mean " + best + "?"
}
