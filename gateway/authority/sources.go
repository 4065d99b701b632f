package authority

import (
	"slices"
	"strings"

	"plexus/gateway/catalog"
	"plexus/gateway/policy"
	"plexus/gateway/wire"
)

// PutSource adds or replaces a source. mounted is nil for a disabled one. If its
// target has changed, or its reads now ask, its grants end, and agents must ask again.
func (tx *Tx) PutSource(record SourceRecord, mounted *catalog.Source, recordType string) {
	old := tx.next.sources.get(record.ID)
	if old != nil && (catalog.PinOf(old.SourceConfig) != catalog.PinOf(record.SourceConfig) ||
		(record.Approval == wire.ApprovalAsk && old.Approval != wire.ApprovalAsk)) {
		tx.dropRulesOf(record.ID, policy.FromGrant)
	}
	tx.next.sources.set(tx, record.ID, &record)
	tx.mount(record.ID, mounted)
	tx.record(wire.Record{Type: recordType, Detail: wire.RecordDetail{Target: record.ID, Note: record.Kind}})
}

// RemoveSource removes a source with its grants, switches and place in subsets,
// so that a later source of the same id starts with nothing.
func (tx *Tx) RemoveSource(id string) {
	tx.dropRulesOf(id, policy.FromGrant, policy.FromSubset)
	for entry := range tx.base.hidden.rows {
		if sourceOf(entry) == id {
			tx.next.hidden.set(tx, entry, nil)
		}
	}
	tx.next.sources.set(tx, id, nil)
	tx.mount(id, nil)
	tx.record(wire.Record{Type: "source.remove", Detail: wire.RecordDetail{Target: id}})
}

func (tx *Tx) mount(id string, mounted *catalog.Source) {
	if old := tx.next.Catalog.Source(id); old != nil {
		for _, entry := range old.Entries {
			tx.cut("", entry.ID, "The owner changed its source.")
		}
		tx.entries = append(tx.entries, old.IDs()...)
		tx.unmounted = append(tx.unmounted, old)
	}
	if mounted != nil {
		tx.entries = append(tx.entries, mounted.IDs()...)
	}
	tx.next.Catalog = tx.next.Catalog.With(id, mounted)
}

func (tx *Tx) dropRulesOf(source string, origins ...policy.Origin) {
	for _, rule := range tx.base.rules.rows {
		if slices.Contains(origins, rule.Origin) && sourceOf(capabilityOf(rule)) == source {
			tx.setRule(rule.ID, nil)
		}
	}
}

func sourceOf(entry string) string {
	source, _, _ := strings.Cut(entry, ".")
	return source
}
