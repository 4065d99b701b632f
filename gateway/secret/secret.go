// Package secret keeps the owner's named secrets, and takes them out of whatever a
// program says back.
package secret

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"plexus/gateway/platform"
	"plexus/gateway/wire"
)

// Prefix sets the owner's secrets apart from the gateway's own keys in the platform's
// store, so that no name can reach those.
const Prefix = "secrets/"

// The bounds of a value, in bytes. A shorter one would be scrubbed out of ordinary words.
const (
	MinBytes = 4
	MaxBytes = 16 << 10
)

var nameShape = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// CheckName refuses a name that could not be that of a file.
func CheckName(name string) error {
	if !nameShape.MatchString(name) {
		return fmt.Errorf("the name %.70q must be 1 to 64 letters, digits, dots, - or _", name)
	}
	return nil
}

// Key returns the one spelling of a name. Case does not count, as on a Mac's disk.
func Key(name string) string { return strings.ToLower(name) }

// Clean returns a value as it is stored: without the space around it, which comes
// with pasting.
func Clean(value string) (string, error) {
	switch value = strings.TrimSpace(value); {
	case len(value) < MinBytes:
		return "", fmt.Errorf("a secret needs at least %d characters, or it could not be told from other text", MinBytes)
	case len(value) > MaxBytes:
		return "", fmt.Errorf("a secret may have at most %d KiB", MaxBytes>>10)
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		return "", errors.New("a secret must be text in UTF-8")
	}
	return value, nil
}

// Store holds the owner's secrets.
type Store struct {
	platform platform.SecretStore
	signIns  *sync.Map
}

// In returns the owner's secrets in a platform's store.
func In(store platform.SecretStore) Store { return Store{store, new(sync.Map)} }

// Set stores a value that [Clean] gave.
func (s Store) Set(name, value string) error { return s.platform.Set(Prefix+Key(name), value) }

// Delete does nothing for a name that is not set.
func (s Store) Delete(name string) error { return s.platform.Delete(Prefix + Key(name)) }

// Resolve reads a secret for a call. For the name "" it returns nil, which scrubs
// nothing. Its error may be shown to an agent.
func (s Store) Resolve(name string) (*Value, error) {
	if name == "" {
		return nil, nil
	}
	text, err := "", CheckName(name)
	if err == nil {
		text, err = s.platform.Get(Prefix + Key(name))
	}
	switch {
	case errors.Is(err, platform.ErrLocked):
		return nil, wire.Errorf(wire.SourceUnavailable, "The secret %s is in the Keychain, which is locked. The owner can unlock it.", name)
	case err != nil || len(text) < MinBytes:
		return nil, wire.Errorf(wire.SourceUnavailable, "The secret %s is not set. The owner sets it with: plexus secret set %[1]s", name)
	}
	return newValue(text), nil
}
