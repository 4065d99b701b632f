package workspace

import (
	"bytes"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/go-json-experiment/json"

	"plexus/gateway/durable"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// wayBack describes an undo copy. The bytes that the write replaced follow it on
// the next line. Undo needs the file unchanged anyway, so what the write left
// alone is not kept: appending a line to a large file costs a line.
type wayBack struct {
	Path string `json:"path"`
	// Written is the digest of the file as the write left it.
	Written string `json:"written"`
	// Basis is that of the file before it.
	Basis   string `json:"basis"`
	Created bool   `json:"created,omitzero"`
	// Folders counts those that were made for a new file.
	Folders int `json:"folders,omitzero"`
	// Head and Tail count the bytes at each end that the write left alone.
	Head int `json:"head"`
	Tail int `json:"tail"`
}

func undoOf(before version, after []byte, newFolders int) ([]byte, error) {
	w := wayBack{Path: before.path, Written: digest(after), Basis: before.basis(), Created: before.info == nil, Folders: newFolders}
	old := before.raw
	w.Head, w.Tail = sharedEnds(old, after)
	header, err := json.Marshal(w)
	return slices.Concat(header, []byte("\n"), old[w.Head:len(old)-w.Tail]), err
}

var errChangedSince = source.Fail(wire.ReasonStale,
	"The file has changed since that write, and undoing it would lose the later change. If an agent made that change, undo it first.")

func parseWayBack(state []byte) (w wayBack, replaced []byte, err error) {
	header, replaced, _ := bytes.Cut(state, []byte("\n"))
	err = json.Unmarshal(header, &w)
	return w, replaced, err
}

// Recover implements [source.Undoer].
func (f *folder) Recover(ctx context.Context, state []byte) (untouched bool, err error) {
	w, _, err := parseWayBack(state)
	if err != nil {
		return false, err
	}
	return at(ctx, f, w.Path, func(p *place) (bool, error) {
		now, err := p.load()
		return err == nil && now.basis() == w.Basis, errors.Join(err, durable.Sweep(p.dir))
	})
}

// Undo implements [source.Undoer].
func (f *folder) Undo(ctx context.Context, state []byte) error {
	w, replaced, err := parseWayBack(state)
	if err != nil {
		return err
	}
	_, err = at(ctx, f, w.Path, func(p *place) (struct{}, error) {
		now, err := p.load()
		switch {
		case err != nil:
		case now.info == nil || now.path != w.Path || digest(now.raw) != w.Written:
			err = errChangedSince
		case w.Created:
			err = p.remove(now, w.Folders)
		default:
			err = f.replace(ctx, now, slices.Concat(now.raw[:w.Head], replaced, now.raw[len(now.raw)-w.Tail:]))
		}
		return struct{}{}, err
	})
	return err
}

// remove deletes a file, and then the folders made for it while they are empty.
func (p *place) remove(v version, folders int) error {
	swapping.Lock()
	defer swapping.Unlock()
	if !p.stillHolds(v) {
		return errChangedSince
	}
	if err := p.dir.Remove(p.name()); err != nil {
		return err
	}
	err := durable.SyncDir(p.dir)
	for dir := path.Dir(v.path); folders > 0 && p.mount.root.Remove(dir) == nil; dir = path.Dir(dir) {
		folders--
	}
	return err
}
