package authority

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
)

// table is a map that snapshots share until a change copies it. A row is never
// changed in place, so two tables differ exactly where their pointers do.
type table[T any] struct {
	rows map[string]*T
	// generation is that of the change which made this copy.
	generation uint64
}

func (t *table[T]) get(id string) *T { return t.rows[id] }

func (t *table[T]) sorted() []*T {
	rows := make([]*T, 0, len(t.rows))
	for _, id := range slices.Sorted(maps.Keys(t.rows)) {
		rows = append(rows, t.rows[id])
	}
	return rows
}

// set stores row under id, or deletes id if row is nil.
func (t *table[T]) set(tx *Tx, id string, row *T) {
	if t.rows[id] == row {
		return
	}
	if t.generation != tx.next.Generation {
		copied := make(map[string]*T, len(t.rows)+1)
		maps.Copy(copied, t.rows)
		t.rows, t.generation = copied, tx.next.Generation
	}
	if tx.changed = true; row == nil {
		delete(t.rows, id)
	} else {
		t.rows[id] = row
	}
}

// storedTable is a table of any row type, as the vault handles it.
type storedTable interface {
	load(id string, body []byte) error
	// diff reports each row that differs from old's, with a nil body if it is gone.
	diff(old storedTable, report func(id string, body []byte)) error
}

func (t *table[T]) load(id string, body []byte) error {
	if t.rows == nil {
		t.rows = map[string]*T{}
	}
	t.rows[id] = new(T)
	return json.Unmarshal(body, t.rows[id])
}

func (t *table[T]) diff(old storedTable, report func(string, []byte)) error {
	before, _ := old.(*table[T])
	if before.generation == t.generation {
		return nil
	}
	for id, row := range t.rows {
		if before.rows[id] == row {
			continue
		}
		body, err := json.Marshal(row)
		if err != nil {
			return err
		}
		report(id, body)
	}
	for id := range before.rows {
		if t.rows[id] == nil {
			report(id, nil)
		}
	}
	return nil
}
