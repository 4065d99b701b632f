// Package body reads the bodies of requests, within one budget of memory for every door.
package body

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"golang.org/x/sync/semaphore"

	"plexus/gateway/wire"
)

// A body past Small waits for its share of inAll.
const (
	Small = 64 << 10
	inAll = 16 * wire.MaxBodyBytes
)

// Why a body was not read.
var (
	ErrTooLarge = errors.New("the body is over its limit")
	ErrCutOff   = errors.New("the body was cut off, or came too slowly")
)

// Reader bounds the memory that all large requests take together while they arrive.
type Reader struct{ large *semaphore.Weighted }

// NewReader returns one for a gateway.
func NewReader() Reader { return Reader{semaphore.NewWeighted(inAll)} }

// Read returns a body of up to limit bytes, as [Trim] leaves it.
func (b Reader) Read(r *http.Request, limit int64) (text []byte, err error) {
	size := r.ContentLength
	if size > limit {
		return nil, ErrTooLarge
	}
	if size < 0 {
		size = limit
	}
	if size > Small {
		if b.large.Acquire(r.Context(), size) != nil {
			return nil, ErrCutOff
		}
		defer b.large.Release(size)
	}
	if r.ContentLength >= 0 {
		text = make([]byte, size)
		_, err = io.ReadFull(r.Body, text)
	} else {
		text, err = io.ReadAll(io.LimitReader(r.Body, limit+1))
	}
	switch {
	case err != nil:
		return nil, ErrCutOff
	case int64(len(text)) > limit:
		return nil, ErrTooLarge
	}
	return Trim(text), nil
}

// Trim takes a byte order mark and the space around it off some JSON.
func Trim(text []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF"))) }
