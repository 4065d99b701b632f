package clients

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
)

// variables is a dialect's way to name what is not spelled out.
type variables interface {
	pattern() *regexp.Regexp
	// value is given the groups of a match.
	value(e *entry, groups []string) string
}

// expand takes one pass, so a value that looks like a variable stays as it is.
func (e *entry) expand(text string) string {
	v := e.Client.variables
	if v == nil {
		return text
	}
	return v.pattern().ReplaceAllStringFunc(text, func(match string) string { return v.value(e, v.pattern().FindStringSubmatch(match)) })
}

// lookUp returns "" for a variable that is not set.
func (e *entry) lookUp(name string) string {
	if name == "PWD" || name == "CLAUDE_PROJECT_DIR" {
		return e.needsWorkspace("it names " + name)
	}
	value, _ := e.machine.Lookup(name)
	if value != "" {
		e.Variables[name] = value
	}
	return value
}

func (e *entry) variable(name string) string {
	value := e.lookUp(name)
	if _, set := e.machine.Lookup(name); !set && value == "" {
		e.refuse("it needs the variable %.60s, which is not set here. Set that, and import again", name)
	}
	return value
}

// shellLike has the groups: a name in braces, ":-" and its default, and a bare name.
type shellLike struct{ *regexp.Regexp }

var (
	// braced is ${X} and ${X:-default}.
	braced = shellLike{regexp.MustCompile(`\$\{([A-Za-z_]\w*)(:-[^}]*)?\}()`)}
	// bracedOrBare is those and $X.
	bracedOrBare = shellLike{regexp.MustCompile(`\$(?:\{([A-Za-z_]\w*)(:-[^}]*)?\}|([A-Za-z_]\w*))`)}
)

func (s shellLike) pattern() *regexp.Regexp { return s.Regexp }

func (shellLike) value(e *entry, groups []string) string {
	name := cmp.Or(groups[1], groups[3])
	if otherwise, has := strings.CutPrefix(groups[2], ":-"); has {
		return cmp.Or(e.lookUp(name), otherwise)
	}
	return e.variable(name)
}

// editorLike is ${env:X}, ${userHome} and the rest of what VS Code has, and Cursor in part.
type editorLike struct{}

var editorVariable = regexp.MustCompile(`\$\{([^}]+)\}`)

func (editorLike) pattern() *regexp.Regexp { return editorVariable }

func (editorLike) value(e *entry, groups []string) string {
	switch kind, name, _ := strings.Cut(groups[1], ":"); {
	case kind == "env":
		return e.variable(name)
	case kind == "input":
		e.refuse("it needs the input %.40q, which %s asks for and keeps", name, e.Client.Label)
	case groups[1] == "userHome":
		return e.machine.Home
	case groups[1] == "pathSeparator" || groups[1] == "/":
		return "/"
	case groups[1] == "workspaceFolder" || groups[1] == "workspaceRoot":
		return e.needsWorkspace("it names " + groups[0])
	case groups[1] == "workspaceFolderBasename":
		return filepath.Base(e.needsWorkspace("it names " + groups[0]))
	default:
		e.refuse("it names ${%.30s}, which only %s can fill in", kind, e.Client.Label)
	}
	return ""
}
