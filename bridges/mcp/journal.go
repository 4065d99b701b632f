package mcp

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

const (
	maxLogLines     = 1000
	maxLogLineBytes = 2000
)

// journal is the end of a source's log. What it is given has been scrubbed.
type journal struct {
	mu sync.Mutex
	// ring has its oldest line at next.
	ring []wire.LogLine
	next int
}

func (j *journal) add(who, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if len(text) > maxLogLineBytes {
		text = text[:maxLogLineBytes] + "…"
	}
	line := wire.LogLine{At: wire.SystemClock(), Text: "[" + who + "] " + text}
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.ring) < maxLogLines {
		j.ring = append(j.ring, line)
		return
	}
	j.ring[j.next], j.next = line, (j.next+1)%maxLogLines
}

func (j *journal) lines() []wire.LogLine {
	j.mu.Lock()
	lines := slices.Concat(j.ring[j.next:], j.ring[:j.next])
	j.mu.Unlock()
	for i := range lines {
		lines[i].Text = plain.Line(lines[i].Text, 2*maxLogLineBytes)
	}
	return lines
}

// lineWriter hands on each line that is written to it, cut to what the log keeps.
type lineWriter struct {
	each    func(line []byte)
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		w.partial = append(w.partial, line[:min(len(line), maxLogLineBytes-len(w.partial))]...)
		if line[len(line)-1] == '\n' {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if line := bytes.TrimSpace(w.partial); len(line) > 0 {
		w.each(line)
	}
	w.partial = w.partial[:0]
}
