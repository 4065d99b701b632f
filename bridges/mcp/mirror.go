package mcp

import (
	"encoding/base64"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"
)

// mirror is an argument that a tool's schema asks to have repeated in a header.
type mirror struct {
	header string
	// path leads gjson to the argument.
	path string
}

func mirrorsOf(schema jsontext.Value) (mirrors []mirror, err error) {
	var visit func(schema gjson.Result, path string)
	visit = func(schema gjson.Result, path string) {
		schema.Get("properties").ForEach(func(key, property gjson.Result) bool {
			at, name := path+gjson.Escape(key.Str), property.Get("x-mcp-header")
			header := http.CanonicalHeaderKey("Mcp-Param-" + name.Str)
			switch {
			case !name.Exists():
				visit(property, at+".")
			case !httpguts.ValidHeaderFieldName(name.Str) || slices.ContainsFunc(mirrors, func(m mirror) bool { return m.header == header }):
				err = fmt.Errorf(`the "x-mcp-header" of %.60q must be the name of a header, and its own`, key.Str)
			case !slices.Contains([]string{"string", "integer", "boolean"}, property.Get("type").Str):
				err = fmt.Errorf(`%.60q has an "x-mcp-header", so it must be a string, an integer or a boolean`, key.Str)
			default:
				mirrors = append(mirrors, mirror{header, at})
			}
			return err == nil
		})
	}
	visit(gjson.ParseBytes(schema), "")
	return mirrors, err
}

func mirrored(mirrors []mirror, arguments jsontext.Value) map[string]string {
	if len(mirrors) == 0 {
		return nil
	}
	headers := map[string]string{}
	for _, m := range mirrors {
		switch value := gjson.GetBytes(arguments, m.path); {
		case value.Type == gjson.String:
			headers[m.header] = headerValue(value.Str)
		case value.IsBool():
			headers[m.header] = value.Raw
		case value.Type == gjson.Number && math.Abs(value.Num) < 1<<53: // the protocol mirrors no larger one
			headers[m.header] = strconv.FormatInt(int64(value.Num), 10)
		}
	}
	return headers
}

// headerValue wraps text that a header could not carry unchanged.
func headerValue(text string) string {
	const opening, closing = "=?base64?", "?="
	if strings.TrimSpace(text) == text && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) &&
		(!strings.HasPrefix(text, opening) || !strings.HasSuffix(text, closing)) {
		return text
	}
	return opening + base64.StdEncoding.EncodeToString([]byte(text)) + closing
}
