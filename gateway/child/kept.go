package child

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"plexus/gateway/wire"
)

// The back-off between starts with no good call among them. The first restart is at once.
const (
	firstPause = 100 * time.Millisecond
	maxPause   = 30 * time.Second
	// MaxWait is the longest pause that a call sits out. During a longer one it is refused.
	MaxWait = time.Second
)

// ErrSpent is what a call returns if the process that it was given is of no more use, and
// has seen nothing of the call. It is then given a new one.
var ErrSpent = errors.New("the kept process is spent")

// Kept is a program that runs from its first call on, and serves one at a time. A call
// starts it again if it has ended or its environment has changed. Nothing happens between calls.
type Kept struct {
	starter *Starter
	// turn is held to start the process and to use it.
	turn chan struct{}

	mu      sync.Mutex
	current *tenure
	// lastExited is closed once the latest process has gone, and with it any lock or port.
	lastExited <-chan struct{}
	releases   int
	// starts counts those since the last good call. The latest was at started, with env.
	starts  int
	started time.Time
	env     []string
}

// tenure is one process, and whether a call is using it.
type tenure struct {
	*Process
	busy bool
}

// Keep returns a kept program that is not running yet.
func (s *Starter) Keep() *Kept {
	return &Kept{starter: s, turn: make(chan struct{}, 1)}
}

// Use runs a call on the process, which is fresh if it was started for this call. ctx
// bounds only the wait for it: a call that leaves the process in doubt must kill it.
func (k *Kept) Use(ctx context.Context, spec Spec, call func(p *Process, fresh bool) error) error {
	k.mu.Lock()
	releases := k.releases
	k.mu.Unlock()
	for {
		if err := k.try(ctx, spec, releases, call); !errors.Is(err, ErrSpent) {
			return err
		}
	}
}

func (k *Kept) try(ctx context.Context, spec Spec, releases int, call func(*Process, bool) error) error {
	select {
	case k.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-k.turn }()
	t, fresh, err := k.acquire(ctx, spec)
	if err != nil {
		return err
	}
	err = ErrSpent // which stands if call panics
	defer func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		if err == nil {
			k.starts = 0
		}
		// A call that was waiting at a release may be the last that ever comes.
		if t == k.current && (k.releases != releases || errors.Is(err, ErrSpent) || t.Ended()) {
			k.current = nil
		}
		if t.busy = false; t != k.current {
			t.Close()
		}
	}()
	err = call(t.Process, fresh)
	return err
}

func (k *Kept) acquire(ctx context.Context, spec Spec) (_ *tenure, fresh bool, err error) {
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}
	k.mu.Lock()
	if !slices.Equal(k.env, spec.Env) {
		k.retire()
		k.starts = 0 // a new secret may be the cure
	}
	if t := k.current; t != nil && !t.Ended() {
		t.busy = true
		t.Forget()
		k.mu.Unlock()
		return t, false, nil
	}
	k.retire()
	lastExited := k.lastExited
	starts, pause := k.starts, time.Until(k.started.Add(BackOff(k.starts)))
	k.mu.Unlock()

	if pause > MaxWait {
		return nil, false, wire.Errorf(wire.SourceUnavailable, "The program %s has failed %d times in a row. Try again in %v.",
			spec.name(), starts, pause.Truncate(time.Second)+time.Second)
	}
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	if lastExited != nil {
		select {
		case <-lastExited:
		case <-ctx.Done():
		}
	}
	p, err := k.starter.Launch(ctx, spec)
	if err != nil {
		return nil, false, err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.current, k.starts, k.started, k.env = &tenure{p, true}, k.starts+1, time.Now(), spec.Env
	k.lastExited = p.exited
	return k.current, true, nil
}

// Steady is how long something must last for its loss not to count as one of a series.
const Steady = time.Minute

// BackOff is the pause before the next start, after so many with no good call among them.
func BackOff(starts int) time.Duration {
	if starts < 2 {
		return 0
	}
	return min(firstPause<<min(starts-2, 16), maxPause)
}

// retire ends the process now if it is idle, and otherwise leaves that to its call.
func (k *Kept) retire() {
	if t := k.current; t != nil && !t.busy {
		t.Close()
	}
	k.current = nil
}

// Release ends the process: now if it is idle, and otherwise after the call that has
// begun. A later call starts afresh. It does not block.
func (k *Kept) Release() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.retire()
	k.releases++
	k.starts, k.env = 0, nil
}
