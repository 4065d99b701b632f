package invoke

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/plain"
	"plexus/gateway/secret"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// MaxInlineBytes bounds a result in a reply, as JSON. A larger one becomes an artifact.
const MaxInlineBytes = 8 << 20

// result is a call's result, ready for its reply.
type result struct {
	output, mcpResult jsontext.Value
	artifact          *wire.Artifact
}

// Collect implements [source.Call].
func (c *call) Collect(from io.Reader, format source.Format) (any, error) {
	head, err := io.ReadAll(io.LimitReader(from, int64(c.room)+1))
	if err != nil {
		return nil, err
	}
	whole := len(head) <= c.room
	if format == source.JSON {
		head = bytes.TrimPrefix(head, []byte("\uFEFF"))
		if err := checkJSON(head, whole); err != nil {
			return nil, err
		}
	}
	media := wire.MediaBytes
	switch {
	case format == source.JSON && whole:
		return result{output: bytes.TrimSpace(head)}, nil
	case format == source.JSON:
		media = wire.MediaJSON
	case whole:
		quoted, err := jsontext.AppendQuote(nil, head)
		if err == nil && len(quoted) <= c.room {
			return result{output: quoted}, nil
		}
		if err == nil {
			media = wire.MediaText
		}
	case utf8.Valid(head[:lastRuneStart(head)]):
		media = wire.MediaText
	}
	return c.spill(io.MultiReader(bytes.NewReader(head), from), media)
}

func lastRuneStart(text []byte) int {
	i := len(text) - 1
	for i > 0 && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}

// checkJSON checks all of a result or, of one that is too large for memory, its start.
func checkJSON(text jsontext.Value, whole bool) error {
	if whole && text.IsValid() {
		return nil
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(text))
	err := dec.SkipValue()
	switch {
	case !whole && errors.Is(err, io.ErrUnexpectedEOF):
		return nil
	case errors.Is(err, io.EOF):
		return source.Fail(wire.ReasonInvalidResult, "The program should answer in JSON, and gave nothing.")
	case err == nil:
		err = errors.New("more follows the first value")
	}
	return source.Fail(wire.ReasonInvalidResult, "The program should answer in JSON, and did not: %v. It began: %q",
		wire.Explain(err), plain.Line(string(text[:min(len(text), 200)]), 80))
}

// finish turns what a source returned into a result, and checks it.
func (c *call) finish(returned any) (r result, err error) {
	if verbatim, ok := returned.(source.Verbatim); ok {
		return c.passOn(verbatim)
	}
	r, collected := returned.(result)
	if !collected {
		if r.output, err = json.Marshal(returned, jsontext.AllowInvalidUTF8(true)); err != nil {
			return result{}, err
		}
	}
	if r.artifact == nil && c.entry.CheckOutput(r.output) != nil {
		return result{}, source.Fail(wire.ReasonInvalidResult, "The source's result does not fit its own schema. Tell the owner.")
	}
	if len(r.output) > c.room {
		return c.spill(bytes.NewReader(r.output), wire.MediaJSON)
	}
	return r, nil
}

var errToolFailed = wire.Errorf(wire.MCPToolError, "The tool reported a failure. Its own words are in mcpResult.")

var credential = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`plx_[a-z]+_[0-9a-f]{64}`) })

// withoutCredentials masks Plexus's own. A server that was given the home folder would otherwise
// hand them to any agent that searches it.
func withoutCredentials(text jsontext.Value) jsontext.Value {
	if !bytes.Contains(text, []byte("plx_")) {
		return text
	}
	return credential().ReplaceAllLiteral(text, []byte(secret.Mask))
}

// passOn otherwise leaves a server's result as it is. Whether that fits the tool's own schema is for
// its reader to judge: the tool has acted either way.
func (c *call) passOn(verbatim source.Verbatim) (r result, err error) {
	if r.mcpResult = withoutCredentials(verbatim.Result); len(r.mcpResult) > c.room {
		r, err = c.spill(bytes.NewReader(r.mcpResult), wire.MediaJSON)
	}
	if verbatim.IsError && err == nil {
		return result{mcpResult: r.mcpResult}, errToolFailed
	}
	return r, err
}
