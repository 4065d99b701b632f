package mcp

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/secret"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

const referenceStart = "${secret:"

var reference = regexp.MustCompile(`\$\{secret:([^}]*)\}`)

// place is where in a route a text stands. Its name is that of a variable or a header, or
// the argument before.
type place struct{ key, name string }

// rewrite returns r with each text that may hold a secret replaced, in a fixed order.
func (r Route) rewrite(with func(at place, text string) string) Route {
	values := func(key string, given map[string]string) map[string]string {
		rewritten := make(map[string]string, len(given))
		for _, name := range slices.Sorted(maps.Keys(given)) {
			rewritten[name] = with(place{key, name}, given[name])
		}
		return rewritten
	}
	r.Env, r.Headers = values("env", r.Env), values("headers", r.Headers)
	r.URL, r.Args = with(place{key: "url"}, r.URL), slices.Clone(r.Args)
	before := ""
	for i, arg := range r.Args {
		r.Args[i], before = with(place{"args", before}, arg), arg
	}
	r.OAuth.ClientSecret = with(place{"oauth", "client-secret"}, r.OAuth.ClientSecret)
	return r
}

func secretsOf(stored jsontext.Value) []string {
	var r Route
	_ = wire.Decode(stored, &r) // Open reports one that cannot be read
	return r.secretNames()
}

func (r Route) secretNames() (names []string) {
	r.rewrite(func(_ place, text string) string {
		for _, match := range reference.FindAllStringSubmatch(text, -1) {
			names = append(names, secret.Key(match[1]))
		}
		return text
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// reveal returns r with its secrets spelled out, and what takes them out of an answer. An
// everyday word stays in answers if it is one of the source's own, which [conceal] may have guessed at.
func (r Route) reveal(env source.Env) (Route, scrubber, error) {
	values, scrub := map[string]*secret.Value{}, scrubber{}
	for _, name := range r.secretNames() {
		value, err := env.Secrets.Resolve(name)
		if err != nil {
			return r, nil, err
		}
		if values[name] = value; !strings.HasPrefix(name, secret.Key(env.OwnSecrets())) || !everyday().MatchString(value.Reveal()) {
			scrub = append(scrub, value)
		}
	}
	revealed := r.rewrite(func(_ place, text string) string {
		return reference.ReplaceAllStringFunc(text, func(named string) string {
			return values[secret.Key(named[len(referenceStart):len(named)-1])].Reveal()
		})
	})
	slices.SortFunc(scrub, func(a, b *secret.Value) int { return cmp.Compare(len(b.Reveal()), len(a.Reveal())) })
	return revealed, scrub, nil
}

// scrubber masks several secrets. The longest is first, as it may hold another.
type scrubber []*secret.Value

func (s scrubber) text(text string) string {
	for _, value := range s {
		text = value.Scrub(text)
	}
	return text
}

// line is text for one line of a stream, which may be one of a secret's own.
func (s scrubber) line(line string) string {
	for _, value := range s {
		if len(line) >= secret.MinBytes && slices.Contains(strings.Split(value.Reveal(), "\n"), line) {
			return secret.Mask
		}
	}
	return s.text(line)
}

func (s scrubber) stream(from io.Reader) io.Reader {
	for _, value := range s {
		from = value.Scrubbed(from)
	}
	return from
}

// json masks within strings and numbers, so that what it returns is JSON still. A token
// with no secret keeps its bytes.
func (s scrubber) json(raw jsontext.Value) jsontext.Value {
	if len(s) == 0 {
		return raw
	}
	if text := string(raw); !strings.Contains(text, `\`) && !slices.ContainsFunc(s, func(v *secret.Value) bool { return v.In(text) }) {
		return raw
	}
	var clean []byte
	dec, copied := jsontext.NewDecoder(bytes.NewBuffer(raw), jsontext.AllowDuplicateNames(true)), 0
	for {
		if kind := dec.PeekKind(); kind != '"' && kind != '0' {
			if _, err := dec.ReadToken(); err != nil {
				return append(clean, raw[copied:]...) // it was checked on arrival, so this is its end
			}
			continue
		}
		token, _ := dec.ReadValue() // a fault here stops the next read too
		text := string(token)
		if unquoted, err := jsontext.AppendUnquote(nil, token); err == nil {
			text = string(unquoted)
		}
		if masked := s.text(text); masked != text {
			end := int(dec.InputOffset())
			clean, copied = appendQuoted(append(clean, raw[copied:end-len(token)]...), masked), end
		}
	}
}

func appendQuoted(to []byte, text string) []byte {
	to, _ = jsontext.AppendQuote(to, text) // stray bytes are replaced
	return to
}

func appendID(to []byte, id int64) []byte { return strconv.AppendInt(to, id, 10) }
