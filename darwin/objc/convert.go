package objc

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"
)

const utf8Encoding = 4 // NSUTF8StringEncoding

// toObjC returns an argument as a word, and what to do once the message is sent.
func toObjC(value reflect.Value, d Declaration) (word uintptr, release func()) {
	release = func() {}
	switch v := value.Interface().(type) {
	case ID:
		if word = uintptr(v); word == 0 {
			fail("%s was to be passed nil", d)
		}
	case Maybe:
		word = uintptr(v)
	case string:
		word = uintptr(String(v))
	case Selector:
		word = selector(string(v))
	case int:
		word = uintptr(v)
	case bool:
		word = map[bool]uintptr{true: 1}[v]
	case time.Time:
		dates := class("NSDate")
		create, sel := functionOf[func(_, _ uintptr, seconds float64) uintptr](dates, "dateWithTimeIntervalSince1970:")
		word = create(dates, sel, float64(v.UnixMilli())/1000)
	case []ID:
		word = uintptr(Array(v...))
	default:
		if value.Kind() != reflect.Func || value.IsNil() {
			fail("%s cannot be passed a %s", d, value.Type())
		}
		return newBlock(value.Type(), func(words []uintptr) { callBack(value, words, d) })
	}
	return word, release
}

// callBack runs a Go function for Apple's code, on whatever thread that is. There is
// no one to tell of a fault, so it only ends the function.
func callBack(f reflect.Value, words []uintptr, d Declaration) {
	_ = Do(func() error {
		args := make([]reflect.Value, len(words))
		for i, word := range words {
			args[i] = toGo(word, f.Type().In(i), d)
		}
		f.Call(args)
		return nil
	})
}

func toGo(word uintptr, t reflect.Type, d Declaration) reflect.Value {
	switch reflect.Zero(t).Interface().(type) {
	case ID:
		if word == 0 {
			fail("%s gave nil", d)
		}
		return reflect.ValueOf(ID(word))
	case Maybe:
		return reflect.ValueOf(Maybe(word))
	case Block:
		return reflect.ValueOf(Block(word))
	case string:
		return reflect.ValueOf(textOf(word))
	case int:
		return reflect.ValueOf(int(word))
	case bool:
		return reflect.ValueOf(isYes(word))
	case time.Time:
		return reflect.ValueOf(timeOf(word))
	case []ID:
		return reflect.ValueOf(elementsOf(word))
	}
	fail("%s cannot give a %s", d, t)
	return reflect.Value{}
}

// String returns text as an NSString.
func String(text string) ID {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		fail("text for macOS must be UTF-8 without a NUL")
	}
	strs := class("NSString")
	create, sel := functionOf[func(_, _ uintptr, text string) uintptr](strs, "stringWithUTF8String:")
	return ID(create(strs, sel, text))
}

// Array returns objects as an NSArray.
func Array(objects ...ID) ID {
	array := send(class("NSMutableArray"), "array")
	for _, object := range objects {
		if object == 0 {
			fail("an array cannot hold nil")
		}
		send(array, "addObject:", uintptr(object))
	}
	return ID(array)
}

// usable reports whether there is an object, and makes sure that it has a method.
func usable(object uintptr, method string) bool {
	if object != 0 && !responds(object, method) {
		fail("macOS gave an object of an unexpected kind, which has no %s", method)
	}
	return object != 0
}

// textOf goes by way of NSData, since a C string would end at a NUL, and be nil for
// text with half a surrogate pair.
func textOf(object uintptr) string {
	const encode = "dataUsingEncoding:allowLossyConversion:"
	if !usable(object, encode) {
		return ""
	}
	data := send(object, encode, utf8Encoding, 1)
	if data == 0 {
		return ""
	}
	return strings.Clone(unsafe.String((*byte)(pointerAt(send(data, "bytes"))), send(data, "length"))) //nolint:gosec // NSData's own bytes
}

// pointerAt converts an address that does not belong to Go.
func pointerAt(address uintptr) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Pointer(&address)) //nolint:gosec // see above
}

func timeOf(object uintptr) time.Time {
	const read = "timeIntervalSince1970"
	if !usable(object, read) {
		return time.Time{}
	}
	seconds, sel := functionOf[func(_, _ uintptr) float64](object, read)
	return time.UnixMilli(int64(math.Round(seconds(object, sel) * 1000)))
}

func elementsOf(array uintptr) []ID {
	if !usable(array, "objectAtIndex:") {
		return nil
	}
	elements := make([]ID, send(array, "count"))
	for i := range elements {
		elements[i] = ID(send(array, "objectAtIndex:", uintptr(i)))
	}
	return elements
}

// Error is an NSError.
type Error struct {
	Code int
	Text string
}

func (e *Error) Error() string { return e.Text }

// ErrorOf converts the NSError of something that failed. Apple may leave it nil.
func ErrorOf(failure Maybe) error {
	const describe = "localizedDescription"
	if !usable(uintptr(failure), describe) {
		return errors.New("macOS refused, and gave no reason")
	}
	return &Error{Code: int(send(uintptr(failure), "code")), Text: textOf(send(uintptr(failure), describe))}
}
