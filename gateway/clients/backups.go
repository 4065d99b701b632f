package clients

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"plexus/gateway/blob"
)

// Backups keeps each move for as long as its import stands. Its shelf has no limits.
type Backups struct {
	Shelf *blob.Shelf
	// Mutex is held through an import or an undo.
	sync.Mutex
}

// Put stores a move durably, in the place of what it was.
func (b *Backups) Put(m *Move) error {
	data, err := json.Marshal(m)
	if err == nil {
		err = b.Shelf.Put(m.ID, data)
	}
	if err != nil {
		return fmt.Errorf("no backup could be kept: %w", err)
	}
	return nil
}

// List returns the moves, newest first, and what is wrong with any others.
func (b *Backups) List() (moves []*Move, problems []string) {
	for _, item := range b.Shelf.Items() {
		var m Move
		data, err := b.Shelf.Get(item.Name)
		if err != nil || json.Unmarshal(data, &m) != nil || m.Client() == nil {
			problems = append(problems, fmt.Sprintf("The backup %s cannot be read, so what it held cannot be put back.", item.Name))
		} else {
			moves = append(moves, &m)
		}
	}
	slices.SortFunc(moves, func(a, b *Move) int { return cmp.Or(b.Serial-a.Serial, cmp.Compare(a.File, b.File)) })
	return moves, problems
}
