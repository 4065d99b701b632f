package manage

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/clients"
	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

// PreviewImportUndo says what [Manager.UndoImports] would do, and so which imports stand.
func (m *Manager) PreviewImportUndo(req wire.ImportUndoRequest) (wire.ImportUndo, error) {
	plan, _, err := m.planImportUndo(req)
	return plan, err
}

func (m *Manager) planImportUndo(req wire.ImportUndoRequest) (plan wire.ImportUndo, chosen []*clients.Move, err error) {
	for _, id := range req.Clients {
		if clients.Find(id) == nil {
			return plan, nil, invalid("The client %.40q is not one of %q.", id, clients.IDs())
		}
	}
	var all, others []*clients.Move
	all, plan.Problems = m.Backups.List()
	for _, move := range all {
		if len(req.Clients) > 0 && !slices.Contains(req.Clients, move.ClientID) {
			others = append(others, move)
			continue
		}
		chosen, plan.Files = append(chosen, move), append(plan.Files, wire.RestoredFile{ImportedFile: move.Summary()})
	}
	plan.Sources, plan.Agents = m.unneeded(chosen, others)
	return plan, chosen, nil
}

// UndoImports gives clients their servers back, and removes what was added for them. The servers
// are then outside Plexus again, so it is a change.
func (m *Manager) UndoImports(req wire.ImportUndoRequest) (*Change[wire.ImportUndo], error) {
	plan, chosen, err := m.planImportUndo(req)
	if err == nil && len(chosen) == 0 {
		err = notFound("%s", strings.Join(append([]string{"There is no import to undo."}, plan.Problems...), " "))
	}
	if err != nil {
		return nil, err
	}
	return atOnce(func() (wire.ImportUndo, error) {
		m.Backups.Lock()
		defer m.Backups.Unlock()
		if now, moves, _ := m.planImportUndo(req); !sameMoves(moves, chosen) || !slices.Equal(now.Sources, plan.Sources) {
			return wire.ImportUndo{}, importsChanged()
		}
		result, undone := m.restore(chosen)
		result.Problems = append(result.Problems, plan.Problems...)
		err := m.release(undone, &result)
		return result, err
	}).titled("take MCP servers out of Plexus again", plan.Terms()...), nil
}

// restore gives files their servers back, and returns the moves that it has undone. A client with a
// file that cannot be restored keeps its entry for Plexus, and so reaches the rest through that.
func (m *Manager) restore(moves []*clients.Move) (result wire.ImportUndo, undone []*clients.Move) {
	ofProject := func(move *clients.Move) bool { return move.Launcher == "" }
	stuck := map[string]bool{}
	for _, projects := range []bool{true, false} {
		for _, move := range moves {
			if ofProject(move) != projects || stuck[move.ClientID] {
				continue
			}
			restored, err := move.Undo(m.hasMoreThanImported(move, moves))
			if err != nil {
				stuck[move.ClientID] = !errors.Is(err, clients.ErrFolderGone)
				result.Problems = append(result.Problems, fmt.Sprintf("Its backup and its sources are kept, since this was not restored: %v.", err))
				continue
			}
			m.noteEdit("client.restore", move)
			result.Files, undone = append(result.Files, restored), append(undone, move)
		}
	}
	return result, undone
}

// hasMoreThanImported reports whether the agent that a move made has been given a source which none of moves brought.
func (m *Manager) hasMoreThanImported(move *clients.Move, moves []*clients.Move) bool {
	imported := clients.ServersOf(moves)
	return move.NewAgent && slices.ContainsFunc(m.Authority.State().Subset(move.ClientID), func(id string) bool {
		return !slices.ContainsFunc(imported, func(s clients.Moved) bool { return strings.HasPrefix(id, catalog.Prefix(s.Source)) })
	})
}

// unneeded returns the sources and agents that imports added, and that only the undone ones use.
// A source that the owner has pointed elsewhere since is theirs, as is one whose server could not go back.
func (m *Manager) unneeded(undone, standing []*clients.Move) (sources, agents []string) {
	state, used := m.Authority.State(), clients.ServersOf(standing)
	used = append(used, slices.DeleteFunc(clients.ServersOf(undone), func(s clients.Moved) bool { return !s.Superseded })...)
	for _, s := range clients.ServersOf(undone) {
		if record := state.Source(s.Source); record != nil && routeDigest(record.SourceConfig) == s.Route &&
			!slices.ContainsFunc(used, func(other clients.Moved) bool { return other.Source == s.Source }) {
			sources = append(sources, s.Source)
		}
	}
	for _, move := range undone {
		if move.NewAgent && state.Agent(move.ClientID) != nil &&
			!slices.ContainsFunc(standing, func(other *clients.Move) bool { return other.ClientID == move.ClientID }) {
			agents = append(agents, move.ClientID)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(sources))), slices.Compact(slices.Sorted(slices.Values(agents)))
}

// release takes away what undone moves gave. Their backups go last, so that it can be repeated.
func (m *Manager) release(undone []*clients.Move, result *wire.ImportUndo) error {
	standing, _ := m.Backups.List()
	standing = slices.DeleteFunc(standing, func(move *clients.Move) bool {
		return slices.ContainsFunc(undone, func(other *clients.Move) bool { return other.ID == move.ID })
	})
	sources, agents := m.unneeded(undone, standing)
	err := m.expelImported(clients.ServersOf(undone), clients.ServersOf(standing))
	for _, id := range sources {
		_, removeErr := m.removeSource(id)
		err, result.Sources = errors.Join(err, removeErr), append(result.Sources, id)
	}
	for _, move := range undone {
		if id := move.ClientID; move.Launcher != "" && slices.Contains(agents, id) && !slices.Contains(result.Agents, id) && len(m.Authority.State().Subset(id)) == 0 {
			_, revokeErr := m.RevokeAgent(wire.AgentRevocation{AgentID: id, Reason: "Its import was undone."})
			err, result.Agents = errors.Join(err, revokeErr), append(result.Agents, id)
			if left := m.Launchers.Remove(id, filepath.Dir(move.Launcher)); left != nil {
				result.Problems = append(result.Problems, plain.Sentence(fmt.Sprintf("the launcher of %s is still there: %v", id, left)))
			}
		}
	}
	for _, move := range undone {
		if err == nil {
			m.Backups.Shelf.Delete(move.ID)
		}
	}
	return err
}

func (m *Manager) expelImported(undone, standing []clients.Moved) error {
	return m.Authority.Narrow(func(tx *authority.Tx) error {
		for _, s := range undone {
			if slices.ContainsFunc(standing, func(other clients.Moved) bool { return other.Source == s.Source && other.ClientID == s.ClientID }) {
				continue
			}
			for _, id := range s.Given {
				if tx.Base().InSubset(s.ClientID, id) {
					tx.Expel(s.ClientID, id)
				}
			}
		}
		return nil
	})
}
