//go:build !darwin || !cgo

package darwin

import "errors"

// keychainStore lets the rest of this package be linked and checked without cgo.
type keychainStore struct{}

var errNoKeychain = errors.New("the Keychain needs a build for macOS with cgo")

func (keychainStore) Get(string) (string, error) { return "", errNoKeychain }
func (keychainStore) Set(_, _ string) error      { return errNoKeychain }
func (keychainStore) Delete(string) error        { return errNoKeychain }
