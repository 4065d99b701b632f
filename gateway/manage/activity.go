package manage

import (
	"context"
	"errors"
	"slices"

	"plexus/gateway/audit"
	"plexus/gateway/authority"
	"plexus/gateway/source"
	"plexus/gateway/undo"
	"plexus/gateway/wire"
)

// Activity returns a page of the record, newest first.
func (m *Manager) Activity(ctx context.Context, q audit.Query) (wire.Records, error) {
	page, err := m.Audit.Page(ctx, q)
	if errors.Is(err, audit.ErrBadQuery) {
		return page, invalid("%v", err)
	}
	return page, err
}

// VerifyAudit checks the record's hash chain.
func (m *Manager) VerifyAudit() (wire.ChainReport, error) { return m.Audit.Verify() }

const maxUndoables = 100

// Undoables lists the newest writes that can be taken back.
func (m *Manager) Undoables() wire.Undoables {
	ids := m.Copies.IDs()
	var list wire.Undoables
	for _, id := range ids[:min(len(ids), maxUndoables)] {
		write, err := m.Copies.Describe(id)
		if err != nil {
			write.Undoable = wire.Undoable{AuditID: id, Target: "(this copy cannot be read)"}
		}
		list.Writes = append(list.Writes, write.Undoable)
	}
	return list
}

// Undo takes back a write, unless its target has changed since.
func (m *Manager) Undo(ctx context.Context, req wire.UndoRequest) (wire.Undone, error) {
	m.undoMu.Lock()
	defer m.undoMu.Unlock()
	ids := m.Copies.IDs()
	switch {
	case req.AuditID == "" && len(ids) == 0:
		return wire.Undone{}, notFound("There is no write to undo.")
	case req.AuditID == "":
		req.AuditID = ids[0]
	case !slices.Contains(ids, req.AuditID):
		return wire.Undone{}, notFound("There is no copy for %.60q: it is not a write, was undone already, or is over %s old.",
			req.AuditID, wire.Span(undo.Limits.Age))
	}
	write, state, err := m.Copies.Load(req.AuditID)
	if err != nil {
		return wire.Undone{}, wire.Errorf(wire.Conflict, "Nothing was undone: %v.", err)
	}
	mounted := m.Authority.State().Catalog.Source(write.Source)
	var undoer source.Undoer
	if mounted != nil && mounted.Pin() == write.Pin {
		undoer, _ = mounted.Impl.(source.Undoer)
	}
	if undoer == nil {
		return wire.Undone{}, wire.Errorf(wire.Conflict,
			"Nothing was undone: the source %s is disabled, removed or points elsewhere now.", write.Source)
	}
	return wire.Undone{OK: true, Write: write.Undoable}, m.undo(ctx, undoer, write, state)
}

func (m *Manager) undo(ctx context.Context, undoer source.Undoer, write undo.Write, state []byte) error {
	record := wire.Record{
		Type: "undo", AuditID: audit.NewID(m.Now()), CapabilityID: write.CapabilityID, Outcome: wire.OutcomeRunning,
		Detail: wire.RecordDetail{Chain: []string{authority.Owner.String()}, Target: write.Target, Note: "takes back " + write.AuditID},
	}
	if err := m.Audit.Write(audit.Synced, new(record)); err != nil {
		return &authority.NotSavedError{Err: err}
	}
	err := undoer.Undo(ctx, state)
	if record.ID, record.Outcome = record.AuditID, wire.OutcomeOK; err != nil {
		record.Outcome = wire.OutcomeError
	}
	m.Audit.Note(audit.Written, &record)
	if err != nil {
		return wire.Errorf(wire.Conflict, "Nothing was undone. %v", err)
	}
	m.Copies.Forget(write.AuditID)
	return nil
}
