package workspace

import (
	"bytes"
	"context"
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
	Created bool   `json:"created,omitzero"`
	// Folders counts those that were made for a new file.
	Folders int `json:"folders,omitzero"`
	// Head and Tail count the bytes at each end that the write left alone.
	Head int `json:"head"`
	Tail int `json:"tail"`
}

func undoOf(before version, after []byte, newFolders int) ([]byte, error) {
	w := wayBack{Path: before.path, Written: digest(after), Created: before.info == nil, Folders: newFolders}
	old, shared := before.raw, min(len(before.raw), len(after))
	for w.Head < shared && old[w.Head] == after[w.Head] {
		w.Head++
	}
	for w.Head+w.Tail < shared && old[len(old)-1-w.Tail] == after[len(after)-1-w.Tail] {
		w.Tail++
	}
	header, err := json.Marshal(w)
	return slices.Concat(header, []byte("\n"), old[w.Head:len(old)-w.Tail]), err
}

var errChangedSince = source.Fail(wire.ReasonStale,
	"The file has changed since that write, and undoing it would lose the later change. If an agent made that change, undo it first.")

// Undo implements [source.Undoer].
func (f *folder) Undo(ctx context.Context, state []byte) error {
	header, replaced, _ := bytes.Cut(state, []byte("\n"))
	var w wayBack
	if err := json.Unmarshal(header, &w); err != nil {
		return err
	}
	_, err := at(ctx, f, w.Path, func(p *place) (struct{}, error) {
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
