package main

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/wire"
)

// textOf returns an MCP server's result as text, if that is all that it holds.
func textOf(result jsontext.Value) (string, bool) {
	type part struct {
		Text *string `json:"text"`
	}
	var parsed struct {
		Content  []part `json:"content"`
		Contents []part `json:"contents"`
	}
	if wire.Decode(result, &parsed) != nil {
		return "", false
	}
	var texts []string
	for _, p := range slices.Concat(parsed.Content, parsed.Contents) {
		if p.Text == nil {
			return "", false
		}
		texts = append(texts, *p.Text)
	}
	return strings.Join(texts, "\n"), len(texts) > 0
}

// outputOf returns what a call gave: for an MCP server, its text or else its whole result.
func outputOf(reply wire.InvokeReply) jsontext.Value {
	if reply.MCPResult == nil {
		return reply.Output
	}
	if text, ok := textOf(reply.MCPResult); ok {
		quoted, _ := jsontext.AppendQuote(nil, text) // it came from JSON
		return quoted
	}
	return reply.MCPResult
}
