package mcp

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/child"
	"plexus/gateway/secret"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// maxSecretName is the limit of [secret.CheckName].
const maxSecretName = 64

// The parts of a text that may be a secret.
var (
	assignment  = pattern(`(?s)^(-{0,2}[A-Za-z][\w.-]*)=(.*)$`)
	headerLine  = pattern(`(?s)^([A-Za-z][\w-]*): *([^/].*)$`)
	credentials = pattern(`(?is)^((?:bearer|basic|token|apikey|api-key|bot) +)(.*)$`)
	urlParts    = pattern(`(?s)^([A-Za-z][\w+.:-]*://)(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(.*)$`)
	parameter   = pattern(`([?&#;])([^=&#;]+)=([^&#;]*)`)
	// inlineSecret is in a command line or a connection string.
	inlineSecret = pattern(`([\w.-]+)(=["']?)([^\s;&"'$]+)`)
	headerSecret = pattern(`(?i)(authorization)(: *(?:bearer|basic|token) +)([^\s"'$]+)`)
	jsonSecret   = pattern(`"([\w.-]+)"(\s*:\s*"(?:Bearer )?)((?:[^"\\$]|\\.)+)`)
)

// concealer moves secrets out of one route.
type concealer struct {
	prefix string
	// taken are the names in use, and values the secrets that were found.
	taken  []string
	values map[string]string
}

func conceal(given jsontext.Value, env source.Env) (jsontext.Value, map[string]string) {
	var r Route
	if wire.DecodeStrict(given, &r) != nil {
		return given, nil
	}
	c := concealer{prefix: env.OwnSecrets(), taken: append(r.secretNames(), env.SecretsInUse...), values: map[string]string{}}
	concealed, err := r.rewrite(c.at).encode()
	if err != nil {
		return given, nil
	}
	return concealed, c.values
}

func (c *concealer) at(at place, text string) string {
	switch at.key {
	case "oauth":
		return c.hide(at.name, text)
	case "url":
		return c.value("url", text, doubtful)
	case "headers":
		return c.header(at.name, text)
	case "env":
		if mustShow(at.name) && !urlParts().MatchString(text) {
			return c.within(text)
		}
		return c.value(at.name, text, likely)
	}
	flag := ""
	if strings.HasPrefix(at.name, "-") && !strings.HasPrefix(at.name, "--no-") && !strings.Contains(at.name, "=") && !strings.HasPrefix(text, "-") {
		flag = at.name
	}
	return c.argument(flag, text)
}

// argument takes the value of a flag, or an argument that stands alone.
func (c *concealer) argument(flag, text string) string {
	if m := headerLine().FindStringSubmatch(text); m != nil && (flag == "-H" || strings.HasPrefix(flag, "--header") || namesSecret(m[1])) {
		return strings.TrimSuffix(text, m[2]) + c.header(m[1], m[2])
	}
	if m := assignment().FindStringSubmatch(text); m != nil && !namesSecret(flag) && !isRandom(m[1]) && !strings.Contains(m[2], ";") {
		return m[1] + "=" + c.argument(m[1], m[2])
	}
	return c.value(flag, text, doubtful)
}

func (c *concealer) header(name, text string) string {
	if slices.Contains([]string{"accept", "content-type", "user-agent"}, strings.ToLower(name)) {
		return text
	}
	return c.value(name, text, likely)
}

func (c *concealer) value(name, text string, odds suspicion) string {
	if m := credentials().FindStringSubmatch(text); m != nil && namesSecret(name) {
		return m[1] + c.hide(name, m[2])
	} else if m != nil {
		return m[1] + c.value(name, m[2], odds)
	}
	if m := urlParts().FindStringSubmatch(text); m != nil {
		return m[1] + c.userInfo(name, m[2]) + m[3] + c.path(name, m[1], m[4]) + c.pairs(parameter(), m[5], 2)
	}
	if isSecret(name, text, odds) {
		return c.hide(name, text)
	}
	return c.within(text)
}

// within hides only the values that text gives under their names.
func (c *concealer) within(text string) string {
	for _, shape := range []*regexp.Regexp{jsonSecret(), headerSecret(), inlineSecret()} {
		text = c.pairs(shape, text, 1)
	}
	return text
}

// mustShow reports a variable that says what code runs, which a card must not hide from the owner.
func mustShow(name string) bool { return child.LoadsCode(name) && !namesSecret(name) }

func (c *concealer) userInfo(name, info string) string {
	user, password, has := strings.Cut(info, ":")
	switch {
	case info == "":
		return ""
	case strings.Contains(info, referenceStart), password == "" && !isSecret("", user, likely):
		return info + "@"
	case has && isSecret("password", password, likely) && !everyday().MatchString(password):
		return user + ":" + c.hide(name+"-password", password) + "@"
	}
	// A password such as "postgres" cannot be masked wherever it occurs, but the pair can.
	return c.hide(name+"-login", info) + "@"
}

// path hides the key that some services put in the path of a URL.
func (c *concealer) path(name, scheme, path string) string {
	if !strings.HasPrefix(strings.ToLower(scheme), "http") {
		return path
	}
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if isSecret("", segment, doubtful) || uuid().MatchString(segment) {
			segments[i] = c.hide(name+"-path", segment)
		}
	}
	return strings.Join(segments, "/")
}

// pairs hides values that follow their names. nameAt is the group of the name.
func (c *concealer) pairs(shape *regexp.Regexp, text string, nameAt int) string {
	return shape.ReplaceAllStringFunc(text, func(pair string) string {
		m := shape.FindStringSubmatch(pair)
		if !isSecret(m[nameAt], m[3], doubtful) {
			return pair
		}
		return strings.TrimSuffix(pair, m[3]) + c.hide(m[nameAt], m[3])
	})
}

var notInName = pattern(`[^a-z0-9_]+`)

// hide returns the reference that stands for text, or text if that cannot be stored.
func (c *concealer) hide(hint, text string) string {
	value, err := secret.Clean(text)
	if err != nil || strings.Contains(text, referenceStart) {
		return text
	}
	base := c.prefix + cmp.Or(strings.Trim(notInName().ReplaceAllString(strings.ToLower(hint), "-"), "-"), "argument")
	name := base[:min(len(base), maxSecretName)]
	for n := 2; slices.Contains(c.taken, name) && c.values[name] != value; n++ {
		suffix := "-" + strconv.Itoa(n)
		name = base[:min(len(base), maxSecretName-len(suffix))] + suffix
	}
	c.taken, c.values[name] = append(c.taken, name), value
	return strings.Replace(text, value, referenceStart+name+"}", 1)
}
