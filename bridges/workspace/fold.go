package workspace

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// folding is stateless, so all searches share it.
var folding = cases.Fold()

// fold appends text in the form in which it is compared: one case, one Unicode
// form, and no carriage returns. Line feeds stay where they are.
//
// A search spends most of its time here, so only what is not ASCII goes through
// the Unicode tables.
func fold(dst, text []byte) []byte {
	dst = slices.Grow(dst, len(text))
	for i := 0; i < len(text); {
		// The last byte before other text may take an accent, so look one further.
		for ; i+8 < len(text) && text[i+8] < utf8.RuneSelf; i += 8 {
			lower, ok := lowerEight(binary.LittleEndian.Uint64(text[i:]))
			if !ok {
				break
			}
			dst = binary.LittleEndian.AppendUint64(dst, lower)
		}
		start := i
		for i++; text[start] != '\r' && i < len(text) && text[i] >= utf8.RuneSelf; {
			i++
		}
		switch c := text[start]; {
		case c >= utf8.RuneSelf || i > start+1:
			dst = foldUnicode(dst, text[start:i])
		case 'A' <= c && c <= 'Z':
			dst = append(dst, c-'A'+'a')
		case c != '\r':
			dst = append(dst, c)
		}
	}
	return dst
}

// lowerEight lowers eight bytes at once, if all are ASCII and none is a carriage return.
func lowerEight(bytes uint64) (lower uint64, ok bool) {
	const each, top = 0x0101010101010101, 0x8080808080808080
	atLeast := func(c uint64) uint64 { return (bytes + each*(0x80-c)) & top }
	between := func(first, last uint64) uint64 { return atLeast(first) &^ atLeast(last+1) }
	return bytes | between('A', 'Z')>>2, bytes&top|between('\r', '\r') == 0
}

func foldUnicode(dst, text []byte) []byte {
	if n, _ := folding.Span(text, true); n == len(text) && norm.NFC.QuickSpan(text) == len(text) {
		return append(dst, text...)
	}
	folded, _, _ := transform.Bytes(folding, norm.NFC.Bytes(text)) // folding cannot fail
	return append(dst, norm.NFC.Bytes(folded)...)
}
