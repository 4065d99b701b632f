// Package objc is the one place that sends Objective-C messages.
//
// A method is declared once, as a Go function:
//
//	var setTitle = objc.Method[func(item objc.ID, title string)]("EKCalendarItem", "setTitle:")
//
// The compiler then checks each call, "make check-darwin" checks each declaration
// against Apple's API, and "plexus doctor" checks it against the running system.
//
// An Objective-C exception would end the process. So nothing is sent to a nil object
// or one that lacks the method, and no nil, NUL or invalid UTF-8 is passed unawares.
// Such a fault ends the enclosing [Do] with an error instead.
//
// These Go types cross over:
//
//	ID, Maybe     an object; only a Maybe may be nil
//	string        NSString; nil comes back as ""
//	time.Time     NSDate; nil comes back as the zero time
//	[]ID          NSArray; nil comes back empty
//	int, bool     NSInteger or an enumeration, and BOOL
//	Selector      SEL
//	func          a block that returns nothing
//	error         as the result: a BOOL, with an NSError ** as the last argument
package objc

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// ID is an object. It lives until the enclosing [Do] ends, unless it is kept.
type ID uintptr

// Maybe is an object, or nil.
type Maybe uintptr

// Selector names a method.
type Selector string

// Declaration is a method that Plexus sends, or one that it implements.
type Declaration struct {
	// Class is a protocol's name if Implemented is set.
	Class, Selector      string
	OfClass, Implemented bool
	// Newer is set for a method that the oldest macOS for Plexus lacks.
	Newer bool
	// Type is the Go function. For an instance method, it takes the receiver first.
	Type reflect.Type
}

func (d Declaration) String() string {
	return fmt.Sprintf("%s[%s %s]", map[bool]string{true: "+", false: "-"}[d.OfClass], d.Class, d.Selector)
}

// Constant is a member of an enumeration.
type Constant struct {
	Enumeration, Name string
	Value             int
}

// They are filled while packages are initialized.
var (
	declarations []Declaration
	constants    []Constant
)

// Declared returns all that the linked packages use of Apple's API.
func Declared() ([]Declaration, []Constant) {
	return slices.Clone(declarations), slices.Clone(constants)
}

// Enum declares a member of an enumeration.
func Enum(enumeration, name string, value int) int {
	constants = append(constants, Constant{enumeration, name, value})
	return value
}

// Method declares an instance method. Call it only within [Do].
func Method[F any](class, selector string) F {
	return declare[F](Declaration{Class: class, Selector: selector})
}

// ClassMethod declares a class method. Call it only within [Do].
func ClassMethod[F any](class, selector string) F {
	return declare[F](Declaration{Class: class, Selector: selector, OfClass: true})
}

// NewerMethod is [Method] for one that an older macOS lacks. It also returns whether
// an object has it.
func NewerMethod[F any](class, selector string) (F, func(ID) bool) {
	return declare[F](Declaration{Class: class, Selector: selector, Newer: true}),
		func(object ID) bool { return responds(uintptr(object), selector) }
}

func declare[F any](d Declaration) F {
	d.Type = reflect.TypeFor[F]()
	declarations = append(declarations, d)
	f, _ := reflect.TypeAssert[F](reflect.MakeFunc(d.Type, d.call))
	return f
}

// Arguments returns the types that follow the receiver.
func (d Declaration) Arguments() []reflect.Type {
	all := slices.Collect(d.Type.Ins())
	if d.OfClass || d.Implemented {
		return all
	}
	return all[1:]
}

// Fails reports whether the method takes an NSError ** after its Arguments.
func (d Declaration) Fails() bool {
	return d.Type.NumOut() == 1 && d.Type.Out(0) == reflect.TypeFor[error]()
}

func (d Declaration) call(in []reflect.Value) []reflect.Value {
	var receiver uintptr
	if d.OfClass {
		receiver = class(d.Class)
	} else {
		receiver, in = uintptr(in[0].Uint()), in[1:]
	}
	switch {
	case receiver == 0:
		fail("%s was to be sent to nil", d)
	case !responds(receiver, d.Selector):
		fail("this macOS has no %s", d)
	}
	var args []uintptr
	for _, value := range in {
		word, release := toObjC(value, d)
		defer release()
		args = append(args, word)
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	failure := new(uintptr)
	if d.Fails() {
		pinner.Pin(failure)
		args = append(args, uintptr(unsafe.Pointer(failure))) //nolint:gosec // pinned
	}
	if len(args) != strings.Count(d.Selector, ":") {
		fail("%s is declared with %d arguments", d, len(args))
	}

	word := send(receiver, d.Selector, args...)
	if d.Selector == "new" {
		send(word, "autorelease")
	}
	switch {
	case d.Type.NumOut() == 0:
		return nil
	case d.Fails():
		var err error
		if !isYes(word) {
			err = ErrorOf(Maybe(*failure))
		}
		return []reflect.Value{reflect.ValueOf(&err).Elem()}
	default:
		return []reflect.Value{toGo(word, d.Type.Out(0), d)}
	}
}

// fault is what a check panics with, and [Do] recovers.
type fault struct{ error }

func fail(format string, args ...any) { panic(fault{fmt.Errorf(format, args...)}) }

// Do runs work on one thread with an autorelease pool, and returns its error or the
// fault that ended it.
func Do(work func() error) (err error) {
	if _, err := loaded(); err != nil {
		return err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	pool := send(class("NSAutoreleasePool"), "new")
	defer send(pool, "drain")
	defer func() {
		if cause := recover(); cause != nil {
			f, ok := cause.(fault)
			if !ok {
				panic(cause)
			}
			err = f.error
		}
	}()
	return work()
}

// Get is [Do] for work with a result.
func Get[T any](work func() T) (result T, err error) {
	err = Do(func() error { result = work(); return nil })
	return result, err
}

// Keep makes an object outlive its [Do], until [Release].
func Keep(object ID) ID { return ID(send(uintptr(object), "retain")) }

// Release ends a [Keep].
func Release(object ID) { send(uintptr(object), "release") }

// Shared returns a function that makes an object on first use and keeps it for ever.
// It is called within [Do]. After a fault it tries again.
func Shared(create func() ID) func() ID {
	var mu sync.Mutex
	var object ID
	return func() ID {
		mu.Lock()
		defer mu.Unlock()
		if object == 0 {
			object = Keep(create())
		}
		return object
	}
}
