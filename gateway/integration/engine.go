package integration

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"plexus/gateway/wire"
)

// Engine is the program plexus-agent, of which each plugin gets its own copy.
type Engine struct {
	Path string

	mu sync.Mutex
	// sum is that of the file which hashed describes. Anyone may ask for it, so it is kept.
	sum    string
	hashed fs.FileInfo
}

// Open opens the program.
func (e *Engine) Open() (*os.File, error) {
	file, err := os.Open(e.Path)
	if errors.Is(err, fs.ErrNotExist) {
		err = wire.Errorf(wire.SourceUnavailable, "The program plexus-agent is missing beside Plexus. The owner installs both with: make install")
	}
	return file, err
}

// Sum returns the program's SHA-256, in hex.
func (e *Engine) Sum() (string, error) {
	file, err := e.Open()
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if old := e.hashed; !os.SameFile(old, info) || old.Size() != info.Size() || !old.ModTime().Equal(info.ModTime()) {
		hash := sha256.New()
		if _, err := io.Copy(hash, file); err != nil {
			return "", err
		}
		e.sum, e.hashed = hex.EncodeToString(hash.Sum(nil)), info
	}
	return e.sum, nil
}
