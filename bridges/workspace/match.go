package workspace

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// sniffBytes is how much of a file shows whether it is text.
	sniffBytes = 8 << 10
	// snippetSide is how much of a long line is shown on each side of a match.
	snippetSide = 100
)

var (
	errTooLargeToSearch = errors.New("too large to search")
	errNothingToSearch  = errors.New("not text")
)

type buffers struct{ raw, folded []byte }

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

// matchFile returns the first lines of a file that hold needle, which is folded.
func matchFile(dir *os.Root, info fs.FileInfo, needle []byte, limit int) ([]Hit, error) {
	file, info, err := openFile(dir, info.Name(), info)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	b, _ := bufferPool.Get().(*buffers)
	defer bufferPool.Put(b)

	size := int(min(info.Size(), maxFileBytes+1))
	b.raw = slices.Grow(b.raw[:0], sniffBytes)[:min(size, sniffBytes)]
	if _, err := io.ReadFull(file, b.raw); err != nil {
		return nil, err
	}
	charset := charsetOf(b.raw)
	switch {
	case charset.wide == nil && bytes.IndexByte(b.raw, 0) >= 0:
		return nil, errNothingToSearch
	case size > maxFileBytes:
		return nil, errTooLargeToSearch
	case size > sniffBytes:
		b.raw = slices.Grow(b.raw, size-sniffBytes)[:size]
		if _, err := io.ReadFull(file, b.raw[sniffBytes:]); err != nil {
			return nil, err
		}
	}
	// A few stray bytes are no reason to miss the words around them.
	text, _ := charset.decode(b.raw[len(charset.mark):])
	if bytes.IndexByte(text, '\n') < 0 { // its lines may end in a carriage return alone
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	b.folded = fold(b.folded[:0], text)
	return matchLines(text, b.folded, needle, limit), nil
}

func matchLines(text, folded, needle []byte, limit int) []Hit {
	var hits []Hit
	for number := 1; len(hits) < limit && len(needle) > 0; number++ {
		i := bytes.Index(folded, needle)
		if i < 0 {
			break
		}
		for range bytes.Count(folded[:i], []byte("\n")) {
			_, text, _ = bytes.Cut(text, []byte("\n"))
			number++
		}
		column := i - (bytes.LastIndexByte(folded[:i], '\n') + 1)
		var line []byte
		line, text, _ = bytes.Cut(text, []byte("\n"))
		_, folded, _ = bytes.Cut(folded[i:], []byte("\n"))
		hits = append(hits, Hit{Line: number, Snippet: snippet(line, column, len(needle))})
	}
	return hits
}

// snippet cuts a long line around a match, which is at column of the folded line.
func snippet(line []byte, column, length int) string {
	at := 0
	if len(line) > 2*snippetSide {
		// Folding changes lengths, so go there in steps that are folded alike.
		for folded := 0; folded < column && at < len(line); {
			next := min(len(line), at+max(1, (column-folded)/4))
			for next < len(line) && !utf8.RuneStart(line[next]) {
				next++
			}
			next += max(0, norm.NFC.FirstBoundary(line[next:]))
			folded, at = folded+len(fold(nil, line[at:next])), next
		}
	} else {
		length = len(line)
	}
	from, to := max(0, at-snippetSide), min(len(line), at+length+snippetSide)
	text := strings.TrimSpace(strings.ToValidUTF8(string(line[from:to]), ""))
	if from > 0 {
		text = "…" + text
	}
	if to < len(line) {
		text += "…"
	}
	return text
}
