// Package undo keeps, for each write, what its source needs to take it back.
package undo

import (
	"bufio"
	"io"
	"slices"

	"github.com/go-json-experiment/json"

	"plexus/gateway/blob"
	"plexus/gateway/wire"
)

// Limits bound the copies. Past the size, the oldest go first.
var Limits = blob.Limits{Age: 7 * wire.Day, Bytes: 1 << 30}

// Write names one write and the source that made it.
type Write struct {
	wire.Undoable
	Source string `json:"source"`
	// Pin is what the source pointed at then.
	Pin string `json:"pin"`
}

// Store holds each copy as one line that describes it, then the source's bytes.
type Store struct{ Shelf *blob.Shelf }

// Keep stores a copy durably. It is called before the write happens.
func (s Store) Keep(w Write, state []byte) error {
	header, err := json.Marshal(w)
	if err != nil {
		return err
	}
	return s.Shelf.Put(w.AuditID, header, []byte("\n"), state)
}

// Forget removes the copy of a write that failed or was taken back.
func (s Store) Forget(auditID string) { s.Shelf.Delete(auditID) }

// IDs lists the writes that have a copy, newest first.
func (s Store) IDs() []string {
	var ids []string
	for _, item := range slices.Backward(s.Shelf.Items()) {
		ids = append(ids, item.Name)
	}
	return ids
}

// Describe returns a write without its copy.
func (s Store) Describe(auditID string) (Write, error) {
	return s.read(auditID, func(io.Reader) error { return nil })
}

// Load returns a write with its copy.
func (s Store) Load(auditID string) (w Write, state []byte, err error) {
	w, err = s.read(auditID, func(r io.Reader) (err error) {
		state, err = io.ReadAll(r)
		return err
	})
	return w, state, err
}

func (s Store) read(auditID string, rest func(io.Reader) error) (Write, error) {
	var w Write
	stored, err := s.Shelf.Open(auditID)
	if err != nil {
		return w, err
	}
	defer stored.Close()
	r := bufio.NewReader(stored)
	header, err := r.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(header, &w)
	}
	if err == nil {
		err = rest(r)
	}
	return w, err
}
