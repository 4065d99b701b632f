// Package blob keeps content at rest, each piece in an encrypted file of its own.
package blob

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"filippo.io/age"

	"plexus/gateway/durable"
	"plexus/gateway/wire"
)

// Limits bound a shelf. A zero field is no bound.
type Limits struct {
	Age time.Duration
	// Bytes bounds the disk space. Past it the oldest blobs go first.
	Bytes int64
}

// Store is the folder of all blobs.
type Store struct {
	Dir string
	Key []byte
	Now wire.Clock
	Log *slog.Logger
}

// Shelf holds the blobs of one purpose.
type Shelf struct {
	store  Store
	name   string
	dir    *os.Root
	limits Limits

	mu     sync.Mutex
	items  []Item // oldest first
	bytes  int64
	expiry *time.Timer
}

// Item is a stored blob.
type Item struct {
	Name   string
	Stored wire.Time
	size   int64
}

// Shelf opens the named shelf and drops what has outlived its limits.
func (s Store) Shelf(name string, limits Limits) (*Shelf, error) {
	path := filepath.Join(s.Dir, name)
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	shelf := &Shelf{store: s, name: name, dir: dir, limits: limits}
	if err := shelf.load(); err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	shelf.Trim()
	return shelf, nil
}

func (s *Shelf) load() error {
	_ = durable.Sweep(s.dir) // what stays is counted, and goes at its age
	entries, err := fs.ReadDir(s.dir.FS(), ".")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		s.add(Item{entry.Name(), wire.At(info.ModTime()), info.Size()})
	}
	slices.SortFunc(s.items, func(a, b Item) int { return cmp.Or(a.Stored.Compare(b.Stored), cmp.Compare(a.Name, b.Name)) })
	return nil
}

func (s *Shelf) add(item Item) {
	const block = 4096 // the least space that a file takes
	item.size = max(item.size, block)
	s.items = append(s.items, item)
	s.bytes += item.size
}

// Put stores the parts, joined, durably, in the place of any blob of that name.
func (s *Shelf) Put(name string, parts ...[]byte) error {
	readers := make([]io.Reader, len(parts))
	for i, part := range parts {
		readers[i] = bytes.NewReader(part)
	}
	return s.Stream(name, io.MultiReader(readers...))
}

// Stream is [Shelf.Put] for content that need not fit in memory.
func (s *Shelf) Stream(name string, content io.Reader) error {
	item := Item{Name: name, Stored: s.store.Now()}
	err := durable.Replace(s.dir, name, 0o600, func(f *os.File) error {
		w, err := age.Encrypt(f, s.lock(name))
		if err != nil {
			return err
		}
		if item.size, err = io.Copy(w, content); err != nil {
			return err
		}
		return w.Close()
	}, nil)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.forget(name)
	s.add(item)
	s.mu.Unlock()
	s.Trim()
	return nil
}

// Open returns a reader of a blob. For a missing one the error is [fs.ErrNotExist].
func (s *Shelf) Open(name string) (io.ReadCloser, error) {
	f, err := s.dir.Open(name)
	if err != nil {
		return nil, err
	}
	r, err := age.Decrypt(f, s.lock(name))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the stored copy %s/%s is damaged: %w", s.name, name, err), f.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{r, f}, nil
}

// Get returns all of a blob.
func (s *Shelf) Get(name string) ([]byte, error) {
	r, err := s.Open(name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// Delete removes a blob, if it is there.
func (s *Shelf) Delete(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.forget(name) {
		s.remove(name)
	}
}

func (s *Shelf) forget(name string) (known bool) {
	i := slices.IndexFunc(s.items, func(item Item) bool { return item.Name == name })
	if i >= 0 {
		s.bytes -= s.items[i].size
		s.items = slices.Delete(s.items, i, i+1)
	}
	return i >= 0
}

// Items lists the blobs within the limits, oldest first.
func (s *Shelf) Items() []Item {
	s.Trim()
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.items)
}

// Trim drops the blobs that are past the limits, and sets a timer for the next.
func (s *Shelf) Trim() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.expiry != nil {
		s.expiry.Stop()
	}
	for len(s.items) > 0 {
		oldest := s.items[0]
		left := oldest.Stored.Add(s.limits.Age).Sub(s.store.Now())
		if (s.limits.Age == 0 || left > 0) && (s.limits.Bytes == 0 || s.bytes <= s.limits.Bytes) {
			if s.limits.Age > 0 {
				s.expiry = time.AfterFunc(left, s.Trim)
			}
			return
		}
		s.items, s.bytes = s.items[1:], s.bytes-oldest.size
		s.remove(oldest.Name)
	}
}

// remove leaves a failure to the next start, which lists the folder again.
func (s *Shelf) remove(name string) {
	if err := s.dir.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.store.Log.Warn("cannot erase a stored copy", "shelf", s.name, "error", err)
	}
}

// Close stops the shelf's timer and releases its folder.
func (s *Shelf) Close() error {
	s.mu.Lock()
	s.items = nil
	s.mu.Unlock()
	s.Trim()
	return s.dir.Close()
}
