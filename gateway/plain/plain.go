// Package plain makes text from agents and file names safe to show, so that it
// cannot move a cursor, reverse a line or hide part of itself.
package plain

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s as one line of at most limit characters, without control or
// direction characters. A longer s loses its end.
func Line(s string, limit int) string {
	runes := strip(s)
	if len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return string(runes)
}

// Path is [Line] for a path: a longer s loses its middle, so that both the top
// folder and the file's name stay in view.
func Path(s string, limit int) string {
	runes := strip(s)
	if len(runes) > limit {
		head := limit / 3
		return string(runes[:head]) + "…" + string(runes[len(runes)-(limit-head-1):])
	}
	return string(runes)
}

func strip(s string) []rune {
	return []rune(strings.Map(func(r rune) rune {
		if !showsAsItself(r) {
			return -1
		}
		return r
	}, strings.Join(strings.Fields(s), " ")))
}

// Escape returns all of s, with each character that would not show as itself
// written as an escape such as \x1b. Line feeds and tabs stay.
func Escape(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r == '\n' || r == '\t' || showsAsItself(r) {
			b.WriteRune(r)
			continue
		}
		b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
	}
	return b.String()
}

func showsAsItself(r rune) bool {
	if r < utf8.RuneSelf {
		return r >= ' ' && r != 0x7f
	}
	return !unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point)
}

// Count returns a number with its noun: "1 agent", "2 agents".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Sentence gives words, such as those of an error, a capital and a full stop.
func Sentence(words string) string {
	first, size := utf8.DecodeRuneInString(words)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(words[size:], ".") + "."
}
