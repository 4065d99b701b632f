// Package child is the one place that starts the programs which sources name.
//
// A child gets a clean environment and a process group of its own. That group ends
// when its leader does, when it is cancelled, and when the gateway ends in any way.
package child

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"plexus/gateway/platform"
	"plexus/gateway/wire"
)

// defaultDir is always there, and no other user can put a program's settings in it or above it.
const defaultDir = "/"

// reapGrace bounds the wait for killed children. One that is stuck in the kernel ends when it can.
const reapGrace = 2 * time.Second

var errClosed = wire.Errorf(wire.SourceUnavailable, "Plexus is shutting down. Try again once it is back.").Because(wire.ReasonCancelled)

// Spec says what to start.
type Spec struct {
	// Program is a name to find on the child's PATH, or a path that starts with / or ~/.
	Program string
	Args    []string
	// Dir is such a path too. Without it the child starts in /.
	Dir string
	// Env holds NAME=value pairs, which are set over the clean environment.
	Env []string
	// Piped gives the child a [Process.Stdin]. Otherwise its stdin is at its end.
	Piped bool
	// Scrub, if not nil, takes secrets out of stderr before that is cut.
	Scrub func(io.Reader) io.Reader
	// Stderr, if not nil, is given all of stderr as it comes, scrubbed. It must not block.
	Stderr io.Writer

	// grace is how long its group has to tidy up, even after it has exited by itself.
	grace time.Duration
}

// name is what an agent may be told of the program.
func (s Spec) name() string { return filepath.Base(s.Program) }

// Starter starts a gateway's children. Its errors may be shown to an agent if they are a [wire.Error].
type Starter struct {
	platform platform.Platform
	log      *slog.Logger
	// own is the clean environment, with the gateway's PATH.
	own        environment
	login      func() *loginSearch
	loginLimit time.Duration
	watchdog   watchdog

	mu     sync.Mutex
	closed bool
	live   map[*Process]struct{}
	// unreaped counts the children, with those that are being started.
	unreaped sync.WaitGroup
}

// New returns a starter. It does no work until it is first needed.
func New(p platform.Platform, log *slog.Logger) *Starter {
	s := &Starter{platform: p, log: log, own: cleanEnvironment(), watchdog: watchdog{platform: p}, live: map[*Process]struct{}{}}
	s.login, s.loginLimit = sync.OnceValue(s.searchLogin), loginLimit
	return s
}

// Start starts a program, whose group is killed when ctx ends. The caller must close it.
func (s *Starter) Start(ctx context.Context, spec Spec) (*Process, error) {
	p, err := s.Launch(ctx, spec)
	if err == nil {
		p.untie = context.AfterFunc(ctx, p.Kill)
	}
	return p, err
}

// Launch is [Starter.Start] for a program that outlasts ctx.
func (s *Starter) Launch(ctx context.Context, spec Spec) (*Process, error) {
	env, err := s.login().wait(ctx)
	if err != nil {
		return nil, err
	}
	program, err := locate(spec, env)
	if err != nil {
		return nil, err
	}
	return s.spawn(spec, program)
}

// Check reports, without starting it, why a program could not be started. It also sets
// off the search for the login shell's PATH, so that a first call need not wait for that.
func (s *Starter) Check(ctx context.Context, spec Spec) error {
	login := s.login()
	if _, err := locate(spec, s.own); err == nil {
		return nil
	}
	env, err := login.wait(ctx)
	if err == nil {
		_, err = locate(spec, env)
	}
	return err
}

func locate(spec Spec, env environment) (platform.Program, error) {
	env = env.with(spec.Env...)
	dir := Expand(cmp.Or(spec.Dir, defaultDir))
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
		return platform.Program{}, wire.Errorf(wire.SourceUnavailable,
			`The folder in which %s runs is not there. The owner can make it, or correct "cwd".`, spec.name())
	}
	path, err := find(spec, env.get("PATH"))
	return platform.Program{Path: path, Dir: dir, Argv: append([]string{path}, spec.Args...), Env: env}, err
}

func (s *Starter) spawn(spec Spec, program platform.Program) (*Process, error) {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return nil, errClosed
	}
	s.unreaped.Add(1)
	s.mu.Unlock()

	p, err := s.launch(spec, program)
	if err != nil {
		s.unreaped.Done()
		return nil, explain(spec, err)
	}
	err = s.watchdog.add(p.pid)
	s.mu.Lock()
	s.live[p] = struct{}{}
	if s.closed {
		err = errClosed
	}
	s.mu.Unlock()
	go s.tend(p)
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (s *Starter) launch(spec Spec, program platform.Program) (*Process, error) {
	if err := s.watchdog.start(); err != nil {
		return nil, err
	}
	p, theirs, err := newProcess(spec)
	if err != nil {
		return nil, err
	}
	program.Files = theirs
	p.pid, err = s.platform.Spawn(program)
	closeAll(theirs[1], theirs[2])
	if err != nil {
		p.closePipes()
		p.stderr.close()
		return nil, err
	}
	return p, nil
}

// tend sees a child out. Its id cannot pass to another process until it is reaped, so
// all that kills by that id is done, or called off, before then.
func (s *Starter) tend(p *Process) {
	defer s.unreaped.Done()
	go p.readStderr()
	awaitExit(p.pid)
	p.kill(p.spec.grace)
	<-p.killed
	s.watchdog.remove(p.pid)
	p.status = reap(p.pid)
	close(p.exited)
	s.mu.Lock()
	delete(s.live, p)
	s.mu.Unlock()
}

func explain(spec Spec, err error) error {
	unavailable := func(why string) error {
		return wire.Errorf(wire.SourceUnavailable, "The program %s cannot be started: %s.", spec.name(), why)
	}
	switch errno, _ := err.(syscall.Errno); { //nolint:errorlint // a wrapped one is not about this program
	case errno == syscall.E2BIG:
		return wire.Errorf(wire.TransportError, "The arguments for %s are over the system's limit. Send less at a time.", spec.name()).
			Because(wire.ReasonTooLarge)
	case errno == syscall.ENOEXEC:
		return unavailable("it is not made for this system, or is a script without a #! line. The owner can add one")
	case errno == syscall.ENOENT:
		return unavailable("the interpreter in its #! line is missing. The owner can install that")
	case errors.Is(errno, fs.ErrPermission):
		return unavailable("the system does not permit it. The owner can check its permissions, and those of its folder")
	case errno != 0:
		return unavailable(errno.Error())
	case errors.Is(err, platform.ErrCannotDisclaim):
		return unavailable(platform.ErrCannotDisclaim.Error())
	}
	return fmt.Errorf("cannot start %s: %w", spec.name(), err)
}

// Close ends every child.
func (s *Starter) Close() error {
	s.mu.Lock()
	s.closed = true
	for p := range s.live {
		p.Kill()
	}
	s.mu.Unlock()
	reaped := make(chan struct{})
	go func() {
		s.unreaped.Wait()
		s.watchdog.stop()
		close(reaped)
	}()
	select {
	case <-reaped:
	case <-time.After(reapGrace):
		s.log.Warn("a program was killed, and has not ended yet")
	}
	return nil
}
