package child

import (
	"io"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	// tailBytes is how much of the end of stderr a failure carries.
	tailBytes = 2 << 10
	// maxStderrBytes bounds what a child may write there from the start of one call to that of the next.
	maxStderrBytes = 64 << 20
)

// tail is the end of a child's stderr.
type tail struct {
	// flooded is set once done is closed.
	flooded bool
	done    chan struct{}
	count   atomic.Int64

	mu  sync.Mutex
	end []byte
}

var chunks = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// fill reads until from ends or is over the limit.
func (t *tail) fill(from io.Reader) {
	chunk, _ := chunks.Get().(*[32 << 10]byte)
	defer chunks.Put(chunk)
	for {
		n, err := from.Read(chunk[:])
		t.mu.Lock()
		t.end = append(t.end, chunk[max(0, n-tailBytes):n]...)
		t.end = t.end[:copy(t.end, t.end[max(0, len(t.end)-tailBytes):])]
		t.mu.Unlock()
		if t.flooded = t.count.Add(int64(n)) > maxStderrBytes; t.flooded || err != nil {
			return
		}
	}
}

// Forget drops what has been read of stderr, so that one caller is not shown what another
// caused, and starts its limit anew.
func (p *Process) Forget() {
	t := &p.tail
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end = t.end[:0]
	t.count.Store(0)
}

func (t *tail) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.end), "\uFFFD"))
}
