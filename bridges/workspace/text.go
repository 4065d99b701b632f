package workspace

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// charset is how a file's bytes hold its text, as its byte order mark says.
type charset struct {
	mark string
	// wide is nil for UTF-8.
	wide encoding.Encoding
}

const longestMark = 3

var marked = []charset{
	{"\xef\xbb\xbf", nil},
	{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

// charsetOf reads the start of a file. No mark means UTF-8.
func charsetOf(head []byte) charset {
	for _, c := range marked {
		if bytes.HasPrefix(head, []byte(c.mark)) {
			return c
		}
	}
	return charset{}
}

// decode returns bytes from after the mark as UTF-8. They are text only if they
// would encode back to the same bytes, and hold no NUL.
func (c charset) decode(raw []byte) (text []byte, isText bool) {
	if c.wide == nil {
		return raw, bytes.IndexByte(raw, 0) < 0 && utf8.Valid(raw)
	}
	text, err := c.wide.NewDecoder().Bytes(raw)
	return text, err == nil && bytes.IndexByte(text, 0) < 0 && bytes.Equal(c.encode(text), raw)
}

func (c charset) encode(text []byte) []byte {
	if c.wide == nil {
		return text
	}
	raw, _ := c.wide.NewEncoder().Bytes(text) // UTF-16 can hold any text
	return raw
}

// document is a whole file.
type document struct {
	charset       charset
	text, lineEnd string
	isText        bool
}

func parse(raw []byte) document {
	c := charsetOf(raw)
	text, isText := c.decode(raw[len(c.mark):])
	if !isText {
		return document{}
	}
	return document{c, string(text), lineEndOf(text), true}
}

// bytesOf returns text as a file in d's own charset.
func (d document) bytesOf(text string) []byte {
	if d.charset.mark != "" {
		text = strings.TrimPrefix(text, "\uFEFF")
	}
	return append([]byte(d.charset.mark), d.charset.encode([]byte(text))...)
}

// lineEndOf returns the line end that most of text's lines have, or "" if it has none.
func lineEndOf(text []byte) string {
	switch feeds := bytes.Count(text, []byte("\n")); {
	case feeds == 0 && bytes.IndexByte(text, '\r') >= 0:
		return "\r"
	case feeds == 0:
		return ""
	case 2*bytes.Count(text, []byte("\r\n")) > feeds:
		return "\r\n"
	default:
		return "\n"
	}
}

// withLineEnds returns text with d's own line end.
func (d document) withLineEnds(text string) string {
	if d.lineEnd == "" {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", d.lineEnd)
}
