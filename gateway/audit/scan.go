package audit

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
)

// days lists the dates that have a file, oldest first.
func days(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var days []string
	for _, entry := range entries {
		day, ok := strings.CutSuffix(entry.Name(), fileSuffix)
		if _, err := time.Parse(time.DateOnly, day); ok && err == nil {
			days = append(days, day)
		}
	}
	return days, err
}

// position is where a line starts.
type position struct {
	day    string
	offset int64
}

const (
	firstChunk = 64 << 10
	// lastChunk is also the longest line: no record comes near it.
	lastChunk = 1 << 20
)

// backward calls visit with each whole line that holds needle, newest first,
// until it returns false. It starts before from, or at the end if from is zero.
// Memory is flat, and lines without needle are passed over at the speed of
// [bytes.Index].
func (l *Log) backward(from position, needle []byte, visit func(text []byte, at position) bool) error {
	all, err := days(l.Dir)
	if err != nil {
		return err
	}
	s := scanner{needle: needle, visit: visit}
	for _, day := range slices.Backward(all) {
		if from.day != "" && day > from.day {
			continue
		}
		f, err := os.Open(l.path(day))
		if errors.Is(err, fs.ErrNotExist) {
			continue // pruned since it was listed
		}
		if err != nil {
			return err
		}
		end, err := f.Seek(0, io.SeekEnd)
		if day == from.day {
			end = min(end, from.offset)
		}
		more := false
		if err == nil {
			more, err = s.file(f, day, end)
		}
		if err := errors.Join(err, f.Close()); err != nil || !more {
			return err
		}
	}
	return nil
}

type scanner struct {
	needle []byte
	visit  func([]byte, position) bool
	buffer []byte
	starts []int
}

func (s *scanner) file(f *os.File, day string, end int64) (bool, error) {
	for end > 0 {
		if len(s.buffer) < lastChunk {
			s.buffer = make([]byte, max(firstChunk, 4*len(s.buffer)))
		}
		start := max(0, end-int64(len(s.buffer)))
		n, err := f.ReadAt(s.buffer[:end-start], start)
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		chunk := s.buffer[:bytes.LastIndexByte(s.buffer[:n], '\n')+1]
		if start > 0 {
			// The first line may begin earlier: leave it to the next chunk.
			partial := bytes.IndexByte(chunk, '\n') + 1
			if partial == len(chunk) && start+int64(partial) == end {
				partial, chunk = 0, nil // one line fills the chunk, so it is no record
			}
			chunk, start = chunk[partial:], start+int64(partial)
		}
		if !s.lines(chunk, position{day, start}) {
			return false, nil
		}
		end = start
	}
	return true, nil
}

func (s *scanner) lines(chunk []byte, at position) bool {
	s.starts = s.starts[:0]
	for next := 0; next < len(chunk); {
		i := bytes.Index(chunk[next:], s.needle)
		if i < 0 {
			break
		}
		hit := next + i
		s.starts = append(s.starts, next+bytes.LastIndexByte(chunk[next:hit], '\n')+1)
		next = hit + bytes.IndexByte(chunk[hit:], '\n') + 1
	}
	for _, start := range slices.Backward(s.starts) {
		text, _, _ := bytes.Cut(chunk[start:], []byte("\n"))
		if !s.visit(text, position{at.day, at.offset + int64(start)}) {
			return false
		}
	}
	return true
}
