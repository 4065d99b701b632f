package objc

import (
	"reflect"

	"github.com/ebitengine/purego"
	pure "github.com/ebitengine/purego/objc"
)

func load() (*library, error) {
	var frameworks []string
	for _, name := range []string{"Foundation", "AppKit", "EventKit", "UserNotifications", "ServiceManagement", "LocalAuthentication"} {
		frameworks = append(frameworks, "/System/Library/Frameworks/"+name+".framework/"+name)
	}
	lib, handle, err := open("/usr/lib/libobjc.A.dylib", frameworks...)
	if err != nil {
		return nil, err
	}
	msgSend, err := purego.Dlsym(handle, "objc_msgSend")
	lib.entry = func(_, _ uintptr) uintptr { return msgSend }
	return lib, err
}

// asCallback returns a function for purego that takes the leading types and then
// those of f, and hands the latter to run as words.
func asCallback(f reflect.Type, run func([]uintptr), leading ...reflect.Type) any {
	in := leading
	for t := range f.Ins() {
		if t.Kind() != reflect.Bool {
			t = reflect.TypeFor[pure.ID]()
		}
		in = append(in, t)
	}
	return reflect.MakeFunc(reflect.FuncOf(in, nil, false), func(args []reflect.Value) []reflect.Value {
		words := make([]uintptr, f.NumIn())
		for i, arg := range args[len(args)-len(words):] {
			if arg.Kind() != reflect.Bool {
				words[i] = uintptr(arg.Uint())
			} else if arg.Bool() {
				words[i] = 1
			}
		}
		run(words)
		return nil
	}).Interface()
}

// newBlock's block is released once its message is sent: a method that needs it
// longer has copied it by then.
func newBlock(f reflect.Type, run func([]uintptr)) (uintptr, func()) {
	block := pure.NewBlock(asCallback(f, run, reflect.TypeFor[pure.Block]()))
	return uintptr(block), block.Release
}

func (h Handler) method() pure.MethodDef {
	run := func(words []uintptr) { callBack(h.function, words, h.declaration) }
	return pure.MethodDef{
		Cmd: pure.SEL(selector(h.declaration.Selector)),
		Fn:  asCallback(h.declaration.Type, run, reflect.TypeFor[pure.ID](), reflect.TypeFor[pure.SEL]()),
	}
}

// Extend adds a handler to the class of an object, unless that has the method. Call it
// within [Do], once.
func Extend(object ID, h Handler) {
	encoding, method := "v@:", h.method()
	for _, t := range h.declaration.Arguments() {
		encoding += map[bool]string{true: "B", false: "@"}[t.Kind() == reflect.Bool]
	}
	pure.ID(object).Class().AddMethod(method.Cmd, pure.NewIMP(method.Fn), encoding)
}

// NewDelegate makes a class with handlers of one protocol, and returns its one object,
// which is never freed. Call it within [Do], once for each name.
func NewDelegate(name string, handlers ...Handler) ID {
	var protocols []*pure.Protocol
	if protocol := pure.GetProtocol(handlers[0].declaration.Class); protocol != nil {
		protocols = append(protocols, protocol)
	}
	var methods []pure.MethodDef
	for _, h := range handlers {
		methods = append(methods, h.method())
	}
	made, err := pure.RegisterClass(name, pure.Class(class("NSObject")), protocols, nil, methods)
	if err != nil {
		panic(fault{err})
	}
	return ID(send(uintptr(made), "new"))
}
