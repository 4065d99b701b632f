package mcpapi

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"plexus/gateway/wire"
)

// How much of an artifact one read gives.
const (
	usualPart = 64 << 10
	maxPart   = 2 << 20
)

func explainArtifact(a *wire.Artifact) string {
	return fmt.Sprintf("The call ran; do not repeat it. Its result (%d bytes, %s) cannot be sent in one reply, and is kept until %s. "+
		"Read it in parts as the resource %s?offset=0&length=%d, or pass that URI to %s as the name.",
		a.Bytes, a.MediaType, a.ExpiresAt, artifactURI+a.ID, usualPart, wire.ToolCall)
}

// readArtifact returns the part of an artifact that a URI names, and words that say where the next is.
func (r *request) readArtifact(uri string) (part contents, note string, failure *wire.Error) {
	id, query, _ := strings.Cut(strings.TrimPrefix(uri, artifactURI), "?")
	values, queryErr := url.ParseQuery(query)
	offset, offsetErr := strconv.ParseInt(cmp.Or(values.Get("offset"), "0"), 10, 64)
	length, lengthErr := strconv.ParseInt(cmp.Or(values.Get("length"), strconv.Itoa(usualPart)), 10, 64)
	if cmp.Or(queryErr, offsetErr, lengthErr) != nil || offset < 0 || length < utf8.UTFMax || length > maxPart {
		return part, "", wire.Errorf(wire.SchemaValidation, `"offset" must be a number of bytes, and "length" one from %d to %d.`, utf8.UTFMax, maxPart)
	}
	artifact, content, err := r.Pipeline.Artifact(r.caller, id)
	if err != nil {
		return part, "", r.public(err)
	}
	defer content.Close()
	if offset > artifact.Bytes {
		return part, "", wire.Errorf(wire.SchemaValidation, `"offset" is past the end: the result has %d bytes.`, artifact.Bytes)
	}
	data := make([]byte, min(length, artifact.Bytes-offset))
	if _, err = io.CopyN(io.Discard, content, offset); err == nil {
		_, err = io.ReadFull(content, data)
	}
	if err != nil {
		return part, "", r.public(err)
	}

	part = contents{URI: uri, MIMEType: artifact.MediaType, Blob: data}
	if text := wholeRunes(data); artifact.MediaType != wire.MediaBytes && len(text) > 0 && utf8.Valid(text) {
		data, part.Text, part.Blob = text, new(string(text)), nil
	}
	end := offset + int64(len(data))
	if note = fmt.Sprintf("Bytes %d to %d of %d.", offset, end, artifact.Bytes); end < artifact.Bytes {
		note += fmt.Sprintf(" The next part is %s?offset=%d&length=%d", artifactURI+id, end, length)
	}
	return part, note, nil
}

// wholeRunes leaves off a last character that was cut.
func wholeRunes(text []byte) []byte {
	for i := len(text) - 1; i >= max(len(text)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			return text[:i]
		}
	}
	return text
}
