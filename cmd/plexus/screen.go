package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

// screen is standard output. Much of what it shows comes from agents and from file
// names, so all but [screen.write] escape what would not show as itself.
type screen struct {
	out              io.Writer
	terminal, colour bool
	// err is the first failure to write.
	err error
}

func newScreen(out *os.File) *screen {
	terminal := term.IsTerminal(int(out.Fd()))
	return &screen{out: out, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// style is a terminal's code for a colour or a weight.
type style string

const (
	normal style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
)

func (s *screen) write(text string) {
	if s.err == nil {
		_, s.err = io.WriteString(s.out, text)
	}
}

func (s *screen) say(format string, args ...any) { s.sayIn(normal, format, args...) }

func (s *screen) sayIn(st style, format string, args ...any) {
	text := plain.Escape(fmt.Sprintf(format, args...))
	if s.colour && st != normal {
		text = "\x1b[" + string(st) + "m" + text + "\x1b[0m"
	}
	s.write(text + "\n")
}

var oneLine = strings.NewReplacer("\n", `\n`, "\t", `\t`)

// table prints a row for each item under a header of words, or else says ifEmpty.
func table[T any](s *screen, items []T, ifEmpty, header string, row func(T) []string) {
	if len(items) == 0 {
		s.say("%s", ifEmpty)
		return
	}
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.ReplaceAll(header, " ", "\t"))
	for _, item := range items {
		cells := row(item)
		for i, cell := range cells {
			cells[i] = oneLine.Replace(plain.Escape(cell))
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // a strings.Builder cannot fail
	st := faint
	for line := range strings.Lines(text.String()) {
		s.sayIn(st, "%s", strings.TrimRight(line, " \n"))
		st = normal
	}
}

// when words a moment in the owner's own time zone.
func when(t wire.Time) string { return t.Std().Local().Format(time.DateTime) }

// timeLeft words the time until t.
func timeLeft(t wire.Time) string {
	left := t.Sub(wire.SystemClock())
	if left > time.Minute {
		left = left.Round(time.Minute)
	}
	return wire.Span(left)
}

func join[T ~string](words []T, separator string) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, separator)
}
