package manage

import (
	"slices"

	"plexus/gateway/authority"
	"plexus/gateway/wire"
)

// Capabilities lists every entry of every enabled source, hidden ones too.
func (m *Manager) Capabilities() wire.Entries {
	var list wire.Entries
	for _, entry := range m.Authority.State().Catalog.Entries() {
		list.Entries = append(list.Entries, entry.View())
	}
	return list
}

// Exposure lists the switch of each entry, and last of those that their servers may bring back.
func (m *Manager) Exposure() wire.Exposures {
	state := m.Authority.State()
	var list wire.Exposures
	entries := slices.Clone(state.Catalog.Entries())
	for _, s := range state.Catalog.Sources() {
		entries = append(entries, s.Away...)
	}
	for _, entry := range entries {
		list.Capabilities = append(list.Capabilities, wire.Exposure{ID: entry.ID, Label: entry.View().Label, Enabled: !state.Hidden(entry.ID)})
	}
	return list
}

// Expose switches an entry on or off for all agents, whatever they were granted.
func (m *Manager) Expose(id string, req wire.ExposureRequest) (*Change[wire.ExposureSet], error) {
	if req.Enabled == nil {
		return nil, invalid(`Say "enabled": true or false.`)
	}
	known := m.Authority.State().Catalog
	if _, err := findEntry(known, id); err != nil && known.Away(id) == nil {
		return nil, err
	}
	by := func(write func(func(*authority.Tx) error) error) *Change[wire.ExposureSet] {
		return atOnce(func() (wire.ExposureSet, error) {
			return wire.ExposureSet{OK: true, ID: id, Enabled: *req.Enabled},
				write(func(tx *authority.Tx) error { tx.SetHidden(id, !*req.Enabled); return nil })
		})
	}
	if !*req.Enabled {
		return by(m.Authority.Narrow), nil
	}
	return by(m.Authority.Widen).titled("switch "+id+" on", "Agents that have "+id+" can use it again, under the grants that they have."), nil
}
