// Package command holds the transports by which a manifest reaches a local program:
// cli starts one for each call, stdio keeps one running, and ipc talks to a socket or
// runs a script of Apple's. No shell stands between a call and its program.
package command

import (
	"context"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/child"
	"plexus/gateway/secret"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// The transports.
var (
	CLI   = source.Transport{Name: "cli", Prepare: prepareCLI}
	Stdio = source.Transport{Name: "stdio", Prepare: prepareStdio}
	IPC   = source.Transport{Name: "ipc", Prepare: prepareIPC}
)

// Setting holds the keys that cli and stdio share.
type Setting struct {
	Args   []string          `json:"args"`
	Cwd    string            `json:"cwd"`
	Env    map[string]string `json:"env"`
	Secret wire.SecretRef    `json:"secret"`
}

// checker collects the faults of one route.
type checker struct {
	source.Declared
	env     source.Env
	isField map[string]bool
	faults  wire.Faults
}

// maxItems bounds the arguments of a route, and its variables.
const maxItems = 256

// bounded returns no items if there are too many.
func (c *checker) bounded(at jsontext.Pointer, items []string) []string {
	if len(items) > maxItems {
		c.faults.Add(at, "is over the limit of %d items", maxItems)
		return nil
	}
	return items
}

func decode(d source.Declared, env source.Env, route any) *checker {
	c := &checker{Declared: d, env: env, isField: map[string]bool{}}
	for _, name := range d.Fields {
		c.isField[name] = true
	}
	for _, fault := range wire.DecodeEach(d.Route, route) {
		if fault.At == "/op" || fault.At == "/handler" {
			fault.Message = "selects an in-process handler, which only a source that is built into Plexus can have"
		}
		c.faults = append(c.faults, fault)
	}
	return c
}

// program is the part of a route that no call changes.
type program struct {
	env source.Env
	// spec lacks the secret.
	spec  child.Spec
	touch wire.Touch
	// okExitCodes are those beside 0 that are no failure.
	okExitCodes []int
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// program checks all but the arguments. at is the key that holds name.
func (c *checker) program(at jsontext.Pointer, name string, s Setting) program {
	p := program{env: c.env, spec: child.Spec{Program: c.fixed(at, name)}}
	switch {
	case name == "":
		c.faults.Add(at, "is missing: it names the program")
	case strings.Contains(name, "/"):
		c.path(at, name)
	case strings.ContainsAny(name, " \t\n"):
		c.faults.Add(at, `must name only the program, since no shell splits it. Put the rest in "args"`)
	}
	if c.ByAgent {
		c.agentsProgram(at, name)
	}
	if s.Cwd != "" {
		p.spec.Dir = c.fixed("/cwd", s.Cwd)
		c.path("/cwd", s.Cwd)
	}
	for _, key := range c.bounded("/env", slices.Sorted(maps.Keys(s.Env))) {
		at := jsontext.Pointer("/env").AppendToken(key)
		c.variable(at, key)
		p.spec.Env = append(p.spec.Env, key+"="+c.fixed(at, s.Env[key]))
	}
	ref := c.Secret(s.Secret, &c.faults, wire.AttachEnv)
	if ref.Attach == wire.AttachEnv {
		c.variable("/secret/as", ref.As)
		if _, twice := s.Env[ref.As]; twice {
			c.faults.Add("/secret/as", `%.60q is set in "env" too`, ref.As)
		}
	}
	p.touch = wire.Touch{Argv: append([]string{name}, s.Args...), Cwd: s.Cwd, Env: p.spec.Env, Secret: ref}
	return p
}

func (c *checker) variable(at jsontext.Pointer, name string) {
	switch {
	case !variableName.MatchString(name):
		c.faults.Add(at, "%.60q cannot name a variable: use letters, digits and _", name)
	case c.ByAgent && child.LoadsCode(name):
		c.faults.Add(at, "%.60s decides what code a program loads or runs, so only the owner's manifest may set it", name)
	}
}

func (c *checker) path(at jsontext.Pointer, path string) {
	if !filepath.IsAbs(path) && !strings.HasPrefix(path+"/", "~/") {
		c.faults.Add(at, "must start with / or ~/. In a manifest's file, ./ stands for its folder")
	}
	within := strings.ToLower(filepath.Clean(child.Expand(path))) + "/"
	if slices.ContainsFunc(c.env.Private, func(dir string) bool { return strings.HasPrefix(within, strings.ToLower(dir)+"/") }) {
		c.faults.Add(at, "is in a folder that holds the state or the keys of Plexus")
	}
}

// Touch implements [source.Route].
func (p program) Touch() wire.Touch { return p.touch }

// Probe implements [source.Route].
func (p program) Probe(ctx context.Context) error {
	if err := p.env.Children.Check(ctx, p.spec); err != nil {
		return err
	}
	_, _, err := p.dispatch()
	return err
}

// dispatch returns what to start now, with the secret as it stands.
func (p program) dispatch() (child.Spec, *secret.Value, error) {
	spec := p.spec
	value, err := p.env.Secrets.Resolve(p.touch.Secret.Name)
	if value != nil {
		spec.Env, spec.Scrub = append(slices.Clip(spec.Env), p.touch.Secret.As+"="+value.Reveal()), value.Scrubbed
	}
	return spec, value, err
}

// run runs the program to its end, and collects what it prints.
func (p program) run(ctx context.Context, args []string, format source.Format) (any, error) {
	spec, value, err := p.dispatch()
	if err != nil {
		return nil, err
	}
	spec.Args = args
	process, err := p.env.Children.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer process.Close()
	return source.Collect(ctx, value.Scrubbed(untilExit{process, p.okExitCodes}), format)
}

// untilExit is a program's stdout, which ends well only if the program does. So what a
// failed program printed is neither judged nor kept.
type untilExit struct {
	*child.Process
	ok []int
}

func (u untilExit) Read(p []byte) (int, error) {
	n, err := u.Stdout.Read(p)
	if errors.Is(err, io.EOF) {
		if failure, failed := errors.AsType[*wire.Error](u.Wait()); failed &&
			(failure.Detail.Reason != wire.ReasonFailed || !slices.Contains(u.ok, failure.Detail.ExitCode)) {
			err = failure
		}
	}
	return n, err
}
