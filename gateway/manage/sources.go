package manage

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/wire"
)

// ListConnectors lists the kinds of source that can be added.
func (m *Manager) ListConnectors() wire.Connectors {
	return wire.Connectors{Connectors: m.Connectors.List()}
}

// Sources lists the sources, each with its health as of now.
func (m *Manager) Sources(ctx context.Context) wire.Sources {
	state := m.Authority.State()
	var probes sync.WaitGroup
	for _, s := range state.Catalog.Sources() {
		probes.Go(func() { m.Pipeline.Probe(ctx, s) })
	}
	probes.Wait()
	var list wire.Sources
	for _, record := range state.Sources() {
		list.Sources = append(list.Sources, sourceView(*record, state.Catalog.Source(record.ID)))
	}
	return list
}

func sourceView(record authority.SourceRecord, mounted *catalog.Source) wire.Source {
	view := wire.Source{SourceConfig: record.SourceConfig, Enabled: !record.Disabled, Health: wire.Health{Status: wire.HealthUnknown}}
	if mounted != nil {
		view.Health, view.Capabilities = mounted.Health(), mounted.IDs()
	}
	return view
}

// AddSource adds a source. No agent can reach it until the owner says which.
func (m *Manager) AddSource(ctx context.Context, config wire.SourceConfig) (wire.SourceChanged, error) {
	m.sourcesMu.Lock()
	defer m.sourcesMu.Unlock()
	if m.Authority.State().Source(config.ID) != nil {
		return wire.SourceChanged{}, invalid("There already is a source %q. Reconfigure it, or choose another id.", config.ID)
	}
	return m.configure(ctx, authority.SourceRecord{SourceConfig: config}, "source.add")
}

// ReconfigureSource changes a source. A new target ends the source's grants.
func (m *Manager) ReconfigureSource(ctx context.Context, id string, change wire.SourceChange) (wire.SourceChanged, error) {
	return m.withSource(id, func(record authority.SourceRecord) (wire.SourceChanged, error) {
		record.Label, record.Approval = cmp.Or(change.Label, record.Label), cmp.Or(change.Approval, record.Approval)
		if len(change.Route) > 0 {
			record.Route = change.Route
		}
		return m.configure(ctx, record, "source.reconfigure")
	})
}

// EnableSource brings a disabled source back, with the grants that it had.
func (m *Manager) EnableSource(ctx context.Context, id string) (wire.SourceChanged, error) {
	return m.withSource(id, func(record authority.SourceRecord) (wire.SourceChanged, error) {
		if !record.Disabled {
			return m.changed(record, m.Authority.State().Catalog.Source(id)), nil
		}
		record.Disabled = false
		return m.mount(ctx, record, "source.enable")
	})
}

// DisableSource takes a source away from every agent, and stops its calls.
func (m *Manager) DisableSource(id string) (wire.SourceChanged, error) {
	return m.takeSource(id, func(tx *authority.Tx, record authority.SourceRecord) { tx.PutSource(record, nil, "source.disable") })
}

// RemoveSource removes a source and every grant for it. It touches nothing that
// the source points at.
func (m *Manager) RemoveSource(id string) (wire.SourceChanged, error) {
	return m.takeSource(id, func(tx *authority.Tx, _ authority.SourceRecord) { tx.RemoveSource(id) })
}

func (m *Manager) takeSource(id string, take func(*authority.Tx, authority.SourceRecord)) (wire.SourceChanged, error) {
	return m.withSource(id, func(record authority.SourceRecord) (wire.SourceChanged, error) {
		record.Disabled = true
		err := m.Authority.Narrow(func(tx *authority.Tx) error { take(tx, record); return nil })
		return m.changed(record, nil), err
	})
}

func (m *Manager) withSource(id string, change func(authority.SourceRecord) (wire.SourceChanged, error)) (wire.SourceChanged, error) {
	m.sourcesMu.Lock()
	defer m.sourcesMu.Unlock()
	state := m.Authority.State()
	if record := state.Source(id); record != nil {
		return change(*record)
	}
	var known []string
	for _, record := range state.Sources() {
		known = append(known, record.ID)
	}
	return wire.SourceChanged{}, notFound("There is no source %.60q.%s", id, suggest(id, known))
}

func (m *Manager) configure(ctx context.Context, record authority.SourceRecord, recordType string) (wire.SourceChanged, error) {
	var err error
	if record.SourceConfig, err = m.Connectors.Configure(record.SourceConfig); err != nil {
		return wire.SourceChanged{}, invalid("The source was not saved: %v.", err)
	}
	return m.mount(ctx, record, recordType)
}

// mount opens the new source before the old one closes.
func (m *Manager) mount(ctx context.Context, record authority.SourceRecord, recordType string) (wire.SourceChanged, error) {
	if m.Authority.State().NeedsReview {
		return wire.SourceChanged{}, authority.ErrNeedsReview
	}
	var mounted *catalog.Source
	var err error
	if !record.Disabled {
		mounted = m.Connectors.Mount(record.SourceConfig)
		if mounted.Probe(ctx); mounted.Broken != nil {
			err = invalid("The source cannot be opened: %v.", mounted.Broken)
		}
	}
	if err == nil {
		err = m.Authority.Widen(func(tx *authority.Tx) error { tx.PutSource(record, mounted, recordType); return nil })
	}
	if err != nil && mounted != nil {
		err = errors.Join(err, mounted.Close())
	}
	return m.changed(record, mounted), err
}

func (m *Manager) changed(record authority.SourceRecord, mounted *catalog.Source) wire.SourceChanged {
	view := sourceView(record, mounted)
	return wire.SourceChanged{OK: true, Source: view, Registered: view.Capabilities, Revision: m.Authority.State().Generation}
}
