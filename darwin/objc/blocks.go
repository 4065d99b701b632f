package objc

import (
	"context"
	"reflect"

	"github.com/ebitengine/purego"
)

// Block is a block that Apple's code has passed in.
type Block uintptr

// Call runs b with whole numbers. purego can run only the blocks that it made itself.
func (b Block) Call(args ...int) {
	if b == 0 {
		return
	}
	const functionAt = 16 // after the class, the flags and a reserved field
	words := []uintptr{uintptr(b)}
	for _, arg := range args {
		words = append(words, uintptr(arg))
	}
	purego.SyscallN(*(*uintptr)(pointerAt(uintptr(b) + functionAt)), words...)
}

// Handler is a Go function as a method of a protocol.
type Handler struct {
	declaration Declaration
	function    reflect.Value
}

// Implementable declares a method of a protocol, and returns what implements it. The
// function takes no receiver, and returns nothing.
func Implementable[F any](protocol, selector string) func(F) Handler {
	d := Declaration{Class: protocol, Selector: selector, Implemented: true, Type: reflect.TypeFor[F]()}
	declarations = append(declarations, d)
	return func(f F) Handler { return Handler{d, reflect.ValueOf(f)} }
}

// Await starts something that answers through a block, and waits for that answer.
// start runs within [Do]. Never await on the main thread.
func Await[T any](ctx context.Context, start func(answer func(T))) (T, error) {
	answers := make(chan T, 1)
	var none T
	err := Do(func() error {
		start(func(answer T) {
			select {
			case answers <- answer:
			default:
			}
		})
		return nil
	})
	if err != nil {
		return none, err
	}
	select {
	case answer := <-answers:
		return answer, nil
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

var (
	newOperation  = ClassMethod[func(work func()) ID]("NSBlockOperation", "blockOperationWithBlock:")
	performOnMain = Method[func(object ID, method Selector, argument Maybe, wait bool)](
		"NSObject", "performSelectorOnMainThread:withObject:waitUntilDone:")
	_ = Method[func(operation ID)]("NSOperation", "start")
)

// OnMain is [Get] on the main thread, where AppKit lives. It goes through the run
// loop, so that a dialog does not hold up the main dispatch queue.
func OnMain[T any](ctx context.Context, work func() T) (T, error) {
	type outcome struct {
		result T
		err    error
	}
	o, err := Await(ctx, func(answer func(outcome)) {
		performOnMain(newOperation(func() {
			result, err := Get(work)
			answer(outcome{result, err})
		}), "start", 0, false)
	})
	if err != nil {
		return o.result, err
	}
	return o.result, o.err
}
