package clients

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/secret"
)

// What the route of a source of the kind mcp has by default and at most, and how it names a secret.
const (
	usualTimeoutMs   = 10 * 60_000
	longestTimeoutMs = 24 * 60 * 60_000
	secretMark       = "${secret:"
)

// Route is as much of the route of a source of the kind mcp as a client's config can say.
type Route struct {
	Command   string            `json:"command,omitzero"`
	Args      []string          `json:"args,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
	Cwd       string            `json:"cwd,omitzero"`
	URL       string            `json:"url,omitzero"`
	Headers   map[string]string `json:"headers,omitempty"`
	TimeoutMs int64             `json:"timeoutMs,omitzero"`
}

// RouteOf reads a source's route. One that it cannot read is empty.
func RouteOf(route jsontext.Value) (r Route) {
	_ = json.Unmarshal(route, &r)
	return r
}

// JSON returns r as a source has it. It fails for text that is not UTF-8.
func (r Route) JSON() (jsontext.Value, error) { return json.Marshal(r, json.Deterministic(true)) }

// Identity is equal for two routes to the same server.
func (r Route) Identity() string {
	r.TimeoutMs = 0
	return digest(r)
}

// urlOrigin says where a URL leads, which no secret may hide.
var urlOrigin = regexp.MustCompile(`^[^/]*//[^/?#]*`)

// Naming returns r with a secret's name wherever it still spells one of values out, and those
// secrets. Their names start with prefix.
func (r Route) Naming(values map[string]string, prefix string) (Route, map[string]string) {
	// The longest comes first, as one may hold another. Names that are there already stay whole.
	patterns, nameOf := []string{regexp.QuoteMeta(secretMark) + `[^}]*\}`}, map[string]string{}
	for _, variable := range slices.SortedFunc(maps.Keys(values), func(a, b string) int { return cmp.Or(len(values[b])-len(values[a]), cmp.Compare(a, b)) }) {
		name := secret.Key(prefix + "var." + variable)
		if secret.CheckName(name) != nil {
			name = prefix + "var." + digest(variable)[:8]
		}
		if value, err := secret.Clean(values[variable]); err == nil {
			patterns, nameOf[value] = append(patterns, regexp.QuoteMeta(value)), name
		}
	}
	secrets, spelled := map[string]string{}, regexp.MustCompile(strings.Join(patterns, "|"))
	named := func(text string, isArgument bool) string {
		return spelled.ReplaceAllStringFunc(text, func(value string) string {
			// Several words could be a script, which a request must not hide from its card.
			if nameOf[value] == "" || (isArgument && len(strings.Fields(value)) > 1) {
				return value
			}
			secrets[nameOf[value]] = value
			return secretMark + nameOf[value] + "}"
		})
	}
	origin := urlOrigin.FindString(r.URL)
	r.URL, r.Args, r.Env, r.Headers = origin+named(r.URL[len(origin):], false), slices.Clone(r.Args), maps.Clone(r.Env), maps.Clone(r.Headers)
	for i, arg := range r.Args {
		r.Args[i] = named(arg, true)
	}
	for _, pairs := range []map[string]string{r.Env, r.Headers} {
		for name, value := range pairs {
			pairs[name] = named(value, false)
		}
	}
	return r, secrets
}
