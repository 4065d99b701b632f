package objc

import (
	"errors"
	"fmt"
	"sync"

	"github.com/ebitengine/purego"
)

// library is an Objective-C runtime with its frameworks, loaded.
type library struct {
	class, selector func(name string) uintptr
	// entry returns the function that delivers a message.
	entry func(receiver, selector uintptr) uintptr
}

var loaded = sync.OnceValues(load)

// open loads the runtime and then the frameworks: until one is loaded, its classes
// are nil.
func open(runtime string, frameworks ...string) (*library, uintptr, error) {
	handle, err := purego.Dlopen(runtime, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	for _, path := range frameworks {
		_, frameworkErr := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_GLOBAL)
		err = errors.Join(err, frameworkErr)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("cannot load Apple's frameworks: %w", err)
	}
	lib := &library{}
	purego.RegisterLibFunc(&lib.class, handle, "objc_getClass")
	purego.RegisterLibFunc(&lib.selector, handle, "sel_registerName")
	return lib, handle, nil
}

func lib() *library {
	l, err := loaded()
	if err != nil {
		panic(fault{err})
	}
	return l
}

var classes, selectors sync.Map

func cached(cache *sync.Map, name string, find func(string) uintptr) uintptr {
	found, ok := cache.Load(name)
	if !ok {
		found, _ = cache.LoadOrStore(name, find(name))
	}
	word, _ := found.(uintptr)
	return word
}

func class(name string) uintptr {
	c := cached(&classes, name, lib().class)
	if c == 0 {
		fail("this macOS has no class %s", name)
	}
	return c
}

func selector(name string) uintptr { return cached(&selectors, name, lib().selector) }

// send delivers a message, unchecked. Its arguments and result are all whole words.
func send(receiver uintptr, name string, args ...uintptr) uintptr {
	sel := selector(name)
	word, _, _ := purego.SyscallN(lib().entry(receiver, sel), append([]uintptr{receiver, sel}, args...)...)
	return word
}

var functions sync.Map

// functionOf returns a message's entry as F, for the few that do not deal in words.
func functionOf[F any](receiver uintptr, name string) (F, uintptr) {
	type key struct {
		entry uintptr
		name  string
	}
	sel := selector(name)
	k := key{lib().entry(receiver, sel), name}
	known, _ := functions.Load(k)
	f, ok := known.(F)
	if !ok {
		purego.RegisterFunc(&f, k.entry)
		functions.Store(k, f)
	}
	return f, sel
}

// isYes reads a BOOL, which fills only the lowest byte of its register.
func isYes(word uintptr) bool { return word&0xff != 0 }

func responds(receiver uintptr, name string) bool {
	return isYes(send(receiver, "respondsToSelector:", selector(name)))
}

// Missing lists the declared classes and methods that the running system lacks.
func Missing() ([]string, error) {
	var missing []string
	_, err := loaded()
	for _, d := range declarations {
		if err != nil || d.Implemented || d.Newer {
			continue
		}
		question := map[bool]string{true: "respondsToSelector:", false: "instancesRespondToSelector:"}[d.OfClass]
		if has, _ := Get(func() bool { return isYes(send(class(d.Class), question, selector(d.Selector))) }); !has {
			missing = append(missing, d.String())
		}
	}
	return missing, err
}

// IsA reports whether an object is of a class.
func IsA(object ID, name string) bool {
	return isYes(send(uintptr(object), "isKindOfClass:", class(name)))
}
