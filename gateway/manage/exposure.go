package manage

import (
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

// Exposure lists the switch of each entry.
func (m *Manager) Exposure() wire.Exposures {
	state := m.Authority.State()
	var list wire.Exposures
	for _, entry := range state.Catalog.Entries() {
		list.Capabilities = append(list.Capabilities, wire.Exposure{ID: entry.ID, Label: entry.View().Label, Enabled: !state.Hidden(entry.ID)})
	}
	return list
}

// Expose switches an entry on or off for all agents, whatever they were granted.
func (m *Manager) Expose(id string, req wire.ExposureRequest) (wire.ExposureSet, error) {
	if req.Enabled == nil {
		return wire.ExposureSet{}, invalid(`Say "enabled": true or false.`)
	}
	write := m.Authority.Narrow
	if *req.Enabled {
		write = m.Authority.Widen
	}
	return wire.ExposureSet{OK: true, ID: id, Enabled: *req.Enabled}, write(func(tx *authority.Tx) error {
		_, err := findEntry(tx.Base(), id)
		if err == nil {
			tx.SetHidden(id, !*req.Enabled)
		}
		return err
	})
}
