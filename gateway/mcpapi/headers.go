package mcpapi

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"plexus/gateway/wire"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	methodHeader  = "Mcp-Method"
	nameHeader    = "Mcp-Name"
	paramHeader   = "Mcp-Param-"

	// mirrorKeyword names, in a property's schema, the header that repeats the argument.
	mirrorKeyword = "x-mcp-header"
)

var revisions = mcp.SupportedProtocolVersions()

// headersFit reports whether a request's headers are in order. If not, the SDK says what is wrong.
func headersFit(h http.Header, m *message, modern bool) bool {
	accepts := func(accept string) bool {
		return strings.Contains(accept, "text/event-stream") || strings.Contains(accept, "*/*")
	}
	media, _, _ := strings.Cut(h.Get("Content-Type"), ";")
	if !strings.EqualFold(media, "application/json") || !slices.ContainsFunc(h["Accept"], accepts) {
		return false
	}
	if !modern {
		version := h.Get(versionHeader)
		return version == "" || slices.Contains(revisions, version)
	}
	if !m.standsAlone() || !slices.Equal(h[versionHeader], []string{sessionless}) || !slices.Equal(h[methodHeader], []string{m.Method}) {
		return false
	}
	name, named := headerText(h[nameHeader])
	switch m.Method {
	case methodCall, methodGetPrompt:
		return named && name == m.Params.Name
	case methodRead:
		return named && name == m.Params.URI
	}
	return true
}

// headerText returns what a header says, if it is given once and is well formed.
func headerText(values []string) (string, bool) {
	if len(values) != 1 || strings.ContainsFunc(values[0], func(r rune) bool { return r > '~' }) {
		return "", false
	}
	encoded, opens := strings.CutPrefix(values[0], "=?base64?")
	encoded, closes := strings.CutSuffix(encoded, "?=")
	if !opens || !closes {
		return values[0], true
	}
	text, err := base64.StdEncoding.DecodeString(encoded)
	return string(text), err == nil
}

// checkMirrors holds a call's Mcp-Param headers to its arguments, so that nothing on the
// way can have been told one value while the tool gets another.
func checkMirrors(h http.Header, schema, arguments jsontext.Value) *jsonrpc.Error {
	marked := func(schema jsontext.Value) bool { return bytes.Contains(schema, []byte(mirrorKeyword)) }
	if !marked(schema) {
		return nil
	}
	for name, property := range wire.Members(field(schema, "properties")) {
		if !marked(property) {
			continue
		}
		argument := field(arguments, name)
		if header := textOf(field(property, mirrorKeyword)); header != "" && !mirrors(h.Values(paramHeader+header), argument) {
			return rpcErrorf(mcp.CodeHeaderMismatch,
				"The header %s%s must repeat the argument %q, and be absent when that is.", paramHeader, header, name)
		}
		if failure := checkMirrors(h, property, argument); failure != nil {
			return failure
		}
	}
	return nil
}

func mirrors(values []string, argument jsontext.Value) bool {
	if len(argument) == 0 || argument.Kind() == 'n' {
		return len(values) == 0
	}
	text, ok := headerText(values)
	switch argument.Kind() {
	case '"':
		return ok && text == textOf(argument)
	case '0':
		said, err := strconv.ParseFloat(text, 64)
		meant, _ := strconv.ParseFloat(string(argument), 64) // it came from JSON
		return ok && (text == string(argument) || (err == nil && said == meant && -1<<53 < said && said < 1<<53))
	}
	return ok && text == string(argument)
}
