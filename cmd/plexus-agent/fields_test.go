package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"plexus/gateway/wire"
)

func TestArgumentsAreTypedByAnySchema(t *testing.T) {
	entry := wire.Entry{IO: wire.IO{Input: []byte(`{"required":["id"],"properties":{
		"zone":{"enum":["1","2"]}, "id":{"type":"integer"}, "on":{"type":["boolean","null"]},
		"either":{"anyOf":[{"type":"number"},{"type":"string"}]}, "tags":{"type":"array"}, "free":true, "other":{}}}`)}}
	o, err := parseOptions([]string{"9007199254740993", "1", "true", "007", `["a"]`, "1.50", "not json"})
	require.NoError(t, err)
	input, err := (&launcher{}).inputFor(entry, o.words)
	require.NoError(t, err)
	//nolint:testifylint // JSONEq would round the numbers
	require.Equal(t, `{"either":"007","free":1.50,"id":9007199254740993,"on":true,"other":"not json","tags":["a"],"zone":"1"}`, string(input))
}
