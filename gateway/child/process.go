package child

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"plexus/gateway/wire"
)

// Process is a child and its group.
type Process struct {
	// Stdin is nil unless it was piped. Stdout ends with the child, whoever else holds it,
	// and is not scrubbed.
	Stdin  *Input
	Stdout *Output

	spec   Spec
	pid    int
	untie  func() bool
	stderr *Output
	tail   tail
	// status is set once exited is closed.
	status syscall.WaitStatus
	exited chan struct{}
	killed chan struct{}

	mu    sync.Mutex
	ended bool
}

var devNull = sync.OnceValues(func() (*os.File, error) { return os.OpenFile(os.DevNull, os.O_RDWR, 0) })

// newProcess also returns the child's ends of the pipes.
func newProcess(spec Spec) (_ *Process, theirs [3]*os.File, err error) {
	p := &Process{spec: spec, Stdout: &Output{}, stderr: &Output{}, tail: tail{done: make(chan struct{})}, exited: make(chan struct{}), killed: make(chan struct{})}
	var errs [3]error
	if spec.Piped {
		p.Stdin = &Input{}
		p.Stdin.theirs, p.Stdin.file, errs[0] = os.Pipe()
		theirs[0] = p.Stdin.theirs
	} else {
		theirs[0], errs[0] = devNull()
	}
	p.Stdout.file, theirs[1], errs[1] = os.Pipe()
	p.stderr.file, theirs[2], errs[2] = os.Pipe()
	if err = errors.Join(errs[:]...); err != nil {
		p.closePipes()
		closeAll(p.stderr.file, theirs[1], theirs[2])
	}
	return p, theirs, err
}

// killGrace is how long a group has between SIGTERM and SIGKILL. Without it, git or a
// version manager would leave its lock behind, and fail for the owner from then on.
const killGrace = 100 * time.Millisecond

// Kill ends the whole group, and does not block.
func (p *Process) Kill() { p.kill(max(killGrace, p.spec.grace)) }

// kill signals only once, and the leader is not reaped until killed is closed.
func (p *Process) kill(grace time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended {
		return
	}
	p.ended = true
	finish := func() {
		_ = syscall.Kill(-p.pid, syscall.SIGKILL) // macOS refuses if only the dead are left
		p.stderr.finish()
		close(p.killed)
	}
	if grace == 0 {
		finish()
	} else {
		_ = syscall.Kill(-p.pid, syscall.SIGTERM) // likewise
		time.AfterFunc(grace, finish)
	}
	p.Stdout.finish()
	if p.Stdin != nil {
		p.Stdin.finish()
	}
}

// Ended reports whether the child has exited or been killed.
func (p *Process) Ended() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ended
}

// Close kills what is left of the group, and frees the pipes. It does not block.
func (p *Process) Close() {
	if p.untie != nil {
		p.untie()
	}
	p.Kill()
	select {
	case <-p.killed:
		p.closePipes()
	default:
		// A handler that prints would die of a closed pipe before it had tidied up.
		go func() {
			<-p.killed
			p.closePipes()
		}()
	}
}

// closePipes leaves stderr to its reader.
func (p *Process) closePipes() {
	p.Stdout.close()
	if p.Stdin != nil {
		closeAll(p.Stdin.file, p.Stdin.theirs)
	}
}

// Wait waits for the child to exit, and returns how it failed, if it did.
func (p *Process) Wait() error {
	<-p.exited
	<-p.tail.done
	switch name := p.spec.name(); {
	case p.tail.flooded:
		return p.failure(wire.ReasonTooLarge, "%s wrote over the limit of %d MiB to stderr, and was stopped.", name, maxStderrBytes>>20)
	case p.status.Signaled():
		return p.failure(wire.ReasonFailed, "%s was ended by a signal: %v.", name, p.status.Signal())
	case p.status.ExitStatus() != 0:
		return p.failure(wire.ReasonFailed, "%s failed with exit code %d.", name, p.status.ExitStatus())
	}
	return nil
}

// Unanswered is [Process.Wait] for a child that owes an answer, for which any exit is a failure.
func (p *Process) Unanswered() error {
	if err := p.Wait(); err != nil {
		return err
	}
	return p.failure(wire.ReasonFailed, "%s exited without an answer.", p.spec.name())
}

func (p *Process) failure(reason wire.Reason, format string, args ...any) error {
	e := wire.Errorf(wire.TransportError, "The program "+format, args...)
	e.Detail = wire.Detail{Reason: reason, ExitCode: max(p.status.ExitStatus(), 0), Stderr: p.tail.text()}
	if p.status.Signaled() {
		e.Detail.Signal = unix.SignalName(p.status.Signal())
	}
	return e
}

func (p *Process) readStderr() {
	defer close(p.tail.done)
	defer p.stderr.close()
	var from io.Reader = p.stderr
	if p.spec.Scrub != nil {
		from = p.spec.Scrub(from)
	}
	if p.spec.Stderr != nil {
		from = io.TeeReader(from, p.spec.Stderr)
	}
	if p.tail.fill(from); p.tail.flooded {
		p.Kill()
	}
}

func reap(pid int) (status syscall.WaitStatus) {
	for {
		if _, err := syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return status
		}
	}
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // it is a pipe, or nil
	}
}
