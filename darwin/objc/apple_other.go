//go:build !darwin

package objc

import (
	"errors"
	"reflect"
)

// Off macOS the declarations compile, so that they can be checked, and nothing runs.

var errNotAMac = errors.New("this needs macOS")

func load() (*library, error) { return nil, errNotAMac }

func newBlock(reflect.Type, func([]uintptr)) (uintptr, func()) { panic(fault{errNotAMac}) }

// NewDelegate needs macOS.
func NewDelegate(string, ...Handler) ID { panic(fault{errNotAMac}) }

// Extend needs macOS.
func Extend(ID, Handler) { panic(fault{errNotAMac}) }
