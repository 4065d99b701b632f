package invoke

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"
)

// stopGrace is how long a stopped call has to say how it ended.
const stopGrace = 250 * time.Millisecond

var errUnresponsive = errors.New("the source did not stop when told to")

// supervise runs a source's work, calls returned when that has really ended, and
// calls end exactly once with its result. A panic is such a result.
//
// Work that is stuck in a system call cannot be stopped. Soon after ctx is done,
// end is then called from another goroutine, with errUnresponsive. The work itself
// stays on this one, as handing each call to another wakes a second thread.
//
// supervise returns after both the work and end have.
func supervise[T any](ctx context.Context, work func(context.Context) (T, error), returned func(), end func(T, error)) {
	var once sync.Once
	var result T
	var err error
	stopWatching := context.AfterFunc(ctx, func() {
		time.AfterFunc(stopGrace, func() {
			once.Do(func() { end(*new(T), errUnresponsive) })
		})
	})
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		stopWatching()
		returned()
		once.Do(func() { end(result, err) })
	}()
	result, err = work(ctx)
}

// superviseApart is [supervise] that returns the result, on time whatever the work does.
func superviseApart[T any](ctx context.Context, work func(context.Context) (T, error), returned func()) (result T, err error) {
	ended := make(chan struct{})
	go supervise(ctx, work, returned, func(r T, e error) {
		result, err = r, e
		close(ended)
	})
	<-ended
	return result, err
}
