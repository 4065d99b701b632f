// Package manage is the owner's operations. The owner's API and the CLI call it,
// so each operation is checked and done in one place.
//
// A request is checked whole before any of it is applied: a typo changes nothing.
package manage

import (
	"context"
	"fmt"
	"sync"

	"plexus/gateway/audit"
	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/invoke"
	"plexus/gateway/plain"
	"plexus/gateway/undo"
	"plexus/gateway/wire"
)

// Manager holds the parts that the operations work on.
type Manager struct {
	Authority  *authority.Authority
	Pipeline   *invoke.Pipeline
	Audit      *audit.Log
	Connectors *catalog.Connectors
	Copies     undo.Store
	BaseURL    wire.BaseURL
	Now        wire.Clock

	// sourcesMu lines up changes to sources, which do their slow part before they
	// become the authority's writer, so that a revocation never waits for one.
	sourcesMu sync.Mutex
	undoMu    sync.Mutex
}

func invalid(format string, args ...any) error {
	return wire.Errorf(wire.InvalidRequest, format, args...)
}

func notFound(format string, args ...any) error { return wire.Errorf(wire.NotFound, format, args...) }

// reason cleans the owner's words before they reach an agent or the record.
func reason(text string) string { return plain.Line(text, 500) }

// Status returns the gateway at a glance.
func (m *Manager) Status(ctx context.Context) wire.Status {
	state, now := m.Authority.State(), m.Now()
	status := wire.Status{
		Gateway: m.BaseURL.Info(), Paused: state.Paused(), NeedsReview: state.NeedsReview,
		Agents: len(state.Agents()), Sources: len(state.Sources()), Grants: len(state.Ledger("", now)),
		Pending: len(state.Waiting(now)), Running: m.Pipeline.Running(),
	}
	if state.NeedsReview {
		status.Problems = append(status.Problems, authority.ErrNeedsReview.Message)
	}
	if err := m.Audit.Failure(); err != nil {
		status.Problems = append(status.Problems,
			fmt.Sprintf("The audit log cannot be written, so calls are refused (%v). Free some disk space.", err))
	}
	if m.Authority.Unsaved() {
		status.Problems = append(status.Problems,
			"The latest change is not saved. Free some disk space, and do not quit Plexus until this clears.")
	}
	for _, s := range m.Sources(ctx).Sources {
		if s.Enabled && s.Health.Status == wire.HealthUnavailable {
			status.Problems = append(status.Problems, fmt.Sprintf("The source %s is unavailable. %s", s.ID, s.Health.Detail))
		}
	}
	return status
}

// RevokeAll ends every grant, token, session, card and run.
func (m *Manager) RevokeAll() (wire.Done, error) {
	return done(m.Authority.Narrow, func(tx *authority.Tx) (string, error) { return tx.RevokeAll(), nil })
}

// Pause refuses all calls until [Manager.Resume]. It loses nothing, and lets the
// calls under way finish.
func (m *Manager) Pause() (wire.Done, error) {
	return done(m.Authority.Narrow, func(tx *authority.Tx) (string, error) { return tx.SetPaused(true), nil })
}

// Resume lets calls through again.
func (m *Manager) Resume() (wire.Done, error) {
	return done(m.Authority.Widen, func(tx *authority.Tx) (string, error) { return tx.SetPaused(false), nil })
}

// AcceptReview takes state that failed its seal into use, without its grants.
func (m *Manager) AcceptReview() (wire.Done, error) {
	m.sourcesMu.Lock()
	defer m.sourcesMu.Unlock()
	return done(m.Authority.Widen, (*authority.Tx).AcceptReview)
}

func done(write func(func(*authority.Tx) error) error, change func(*authority.Tx) (string, error)) (wire.Done, error) {
	result := wire.Done{OK: true}
	err := write(func(tx *authority.Tx) (err error) {
		result.AuditID, err = change(tx)
		return err
	})
	return result, err
}

// RotateKey replaces the connection-key.
func (m *Manager) RotateKey() (wire.RotatedKey, error) {
	key, err := m.Authority.RotateKey()
	return wire.RotatedKey{OK: true, ConnectionKey: key}, err
}
