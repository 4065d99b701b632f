package manage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"plexus/gateway/authority"
	"plexus/gateway/catalog"
	"plexus/gateway/wire"
)

// ListConnectors lists the kinds of source that can be added.
func (m *Manager) ListConnectors() wire.Connectors {
	return wire.Connectors{Connectors: m.Connectors.List()}
}

// Sources lists the sources, each with its last known health.
func (m *Manager) Sources() wire.Sources {
	state := m.Authority.State()
	var list wire.Sources
	for _, record := range state.Sources() {
		list.Sources = append(list.Sources, sourceView(*record, state.Catalog.Source(record.ID)))
	}
	return list
}

// ProbeSources is [Manager.Sources] as of now.
func (m *Manager) ProbeSources(ctx context.Context) wire.Sources {
	var probes sync.WaitGroup
	for _, s := range m.Authority.State().Catalog.Sources() {
		probes.Go(func() { m.Pipeline.Probe(ctx, s) })
	}
	probes.Wait()
	return m.Sources()
}

func sourceView(record authority.SourceRecord, mounted *catalog.Source) wire.Source {
	view := wire.Source{SourceConfig: record.SourceConfig, Enabled: !record.Disabled, Health: wire.Health{Status: wire.HealthUnknown}}
	if mounted != nil {
		view.Health, view.Capabilities = mounted.Health(), mounted.IDs()
	}
	return view
}

func describeSource(config wire.SourceConfig) string {
	text := fmt.Sprintf("the source %s (%s)", config.ID, config.Kind)
	if route := string(config.Route); route != "{}" {
		text += " at " + route
	}
	if config.Approval == wire.ApprovalAsk {
		text += ", whose reads ask"
	}
	return text
}

// AddSource adds a source. No agent can reach it until the owner says which.
func (m *Manager) AddSource(config wire.SourceConfig) (*Change[wire.SourceChanged], error) {
	config, err := m.checkNewSource(config)
	return &Change[wire.SourceChanged]{
		Title: "add the source " + config.ID, Terms: []string{"Add " + describeSource(config) + ". No agent gets it yet."},
		Do: func(ctx context.Context) (wire.SourceChanged, error) { return m.addSource(ctx, config) },
	}, err
}

func (m *Manager) checkNewSource(config wire.SourceConfig) (wire.SourceConfig, error) {
	if m.Authority.State().Source(config.ID) != nil {
		return config, invalid("There already is a source %q. Reconfigure it, or choose another id.", config.ID)
	}
	return m.configure(config)
}

func (m *Manager) addSource(ctx context.Context, config wire.SourceConfig) (wire.SourceChanged, error) {
	return m.mount(ctx, authority.SourceRecord{SourceConfig: config}, "source.add", nil)
}

// ReconfigureSource changes a source. A new target ends the source's grants.
func (m *Manager) ReconfigureSource(id string, change wire.SourceChange) (*Change[wire.SourceChanged], error) {
	old, err := m.findSource(id)
	if err != nil {
		return nil, err
	}
	record := *old
	record.Label, record.Approval = cmp.Or(change.Label, record.Label), cmp.Or(change.Approval, record.Approval)
	if len(change.Route) > 0 {
		record.Route = change.Route
	}
	record.SourceConfig, err = m.configure(record.SourceConfig)
	return &Change[wire.SourceChanged]{
		Title: "change the source " + id,
		Terms: []string{
			fmt.Sprintf("Now: %s, labelled %q.", describeSource(old.SourceConfig), old.Label),
			fmt.Sprintf("Then: %s, labelled %q.", describeSource(record.SourceConfig), record.Label),
		},
		Do: func(ctx context.Context) (wire.SourceChanged, error) {
			return m.mount(ctx, record, "source.reconfigure", old)
		},
	}, err
}

// EnableSource brings a disabled source back, with the grants that it had.
func (m *Manager) EnableSource(id string) (*Change[wire.SourceChanged], error) {
	old, err := m.findSource(id)
	if err != nil {
		return nil, err
	}
	if !old.Disabled {
		return atOnce(func() (wire.SourceChanged, error) {
			return m.changed(*old, m.Authority.State().Catalog.Source(id)), nil
		}), nil
	}
	return &Change[wire.SourceChanged]{
		Title: "enable the source " + id, Terms: []string{"Enable " + describeSource(old.SourceConfig) + ", with the grants that it had."},
		Do: func(ctx context.Context) (wire.SourceChanged, error) {
			return m.mount(ctx, authority.SourceRecord{SourceConfig: old.SourceConfig}, "source.enable", old)
		},
	}, nil
}

// Permit has an enabled source ask for any permission that it still lacks.
func (m *Manager) Permit(ctx context.Context, id string) error {
	defer m.Events.Owner.Raise()
	if mounted := m.Authority.State().Catalog.Source(id); mounted != nil {
		return mounted.Permit(ctx)
	}
	return notFound("There is no enabled source %.60q.", id)
}

// DisableSource takes a source away from every agent, and stops its calls.
func (m *Manager) DisableSource(id string) (wire.SourceChanged, error) {
	return m.takeSource(id, func(tx *authority.Tx, record authority.SourceRecord) { tx.PutSource(record, nil, "source.disable") })
}

// RemoveSource removes a source and every grant for it. It touches nothing that
// the source points at.
func (m *Manager) RemoveSource(id string) (*Change[wire.SourceChanged], error) {
	record, err := m.findSource(id)
	if err != nil {
		return nil, err
	}
	return atOnce(func() (wire.SourceChanged, error) { return m.removeSource(id) }).
		titled("remove the source "+id, "Remove "+describeSource(record.SourceConfig)+", and every grant for it."), nil
}

func (m *Manager) removeSource(id string) (wire.SourceChanged, error) {
	return m.takeSource(id, func(tx *authority.Tx, _ authority.SourceRecord) { tx.RemoveSource(id) })
}

func (m *Manager) takeSource(id string, take func(*authority.Tx, authority.SourceRecord)) (wire.SourceChanged, error) {
	var record authority.SourceRecord
	err := m.Authority.Narrow(func(tx *authority.Tx) error {
		found, err := m.findSource(id)
		if err == nil {
			record = authority.SourceRecord{SourceConfig: found.SourceConfig, Disabled: true}
			take(tx, record)
		}
		return err
	})
	return m.changed(record, nil), err
}

func (m *Manager) findSource(id string) (*authority.SourceRecord, error) {
	state := m.Authority.State()
	if record := state.Source(id); record != nil {
		return record, nil
	}
	var known []string
	for _, record := range state.Sources() {
		known = append(known, record.ID)
	}
	return nil, notFound("There is no source %.60q.%s", id, suggest(id, known))
}

func (m *Manager) configure(config wire.SourceConfig) (wire.SourceConfig, error) {
	config, err := m.Connectors.Configure(config)
	if err != nil {
		err = invalid("The source was not saved: %v.", err)
	}
	return config, err
}

// mount puts record in the place of old, which is nil for a new source. It opens the
// new source first, and only then becomes the authority's writer, so that a
// revocation never waits for it.
func (m *Manager) mount(ctx context.Context, record authority.SourceRecord, recordType string, old *authority.SourceRecord) (wire.SourceChanged, error) {
	if m.Authority.State().NeedsReview {
		return wire.SourceChanged{}, authority.ErrNeedsReview
	}
	var mounted *catalog.Source
	var err error
	if !record.Disabled {
		mounted = m.Connectors.Mount(record.SourceConfig)
		if err = mounted.Permit(ctx); err != nil {
			err = invalid("The source was not saved: %v", err)
		}
	}
	if err == nil {
		err = m.Authority.Widen(func(tx *authority.Tx) error {
			if tx.Base().Source(record.ID) != old {
				return wire.Errorf(wire.Conflict, "The source %s has changed meanwhile, so this was not done. Try again.", record.ID)
			}
			tx.PutSource(record, mounted, recordType)
			return nil
		})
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
