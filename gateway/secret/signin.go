package secret

import (
	"errors"
	"strings"
	"sync"

	"golang.org/x/sync/singleflight"

	"plexus/gateway/platform"
)

// SignInPrefix starts the keys of sign-ins in the platform's store. No named secret has such a key.
const SignInPrefix = "sign-ins/"

// SignIn holds what the owner's signing in gave one source. Every opening of that source shares
// it, since a refresh token may be good for only one use.
type SignIn struct {
	// Renewal lets one renewal serve all who need it.
	Renewal singleflight.Group

	platform platform.SecretStore
	key      string

	mu   sync.Mutex
	text string
	// known is set once text is read, and unsaved while the store has refused it.
	known, unsaved bool
}

// SignIn returns the sign-in of a source.
func (s Store) SignIn(source string) *SignIn {
	held, _ := s.signIns.LoadOrStore(source, &SignIn{platform: s.platform, key: SignInPrefix + strings.ReplaceAll(source, ":", ".")})
	return held.(*SignIn)
}

// Get returns "" where nobody has signed in. It returns only what is stored.
func (s *SignIn) Get() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unsaved {
		if err := s.save(s.text); err != nil {
			return "", err
		}
	}
	if !s.known {
		text, err := s.platform.Get(s.key)
		if err != nil && !errors.Is(err, platform.ErrNoSecret) {
			return "", err
		}
		s.text, s.known = text, true
	}
	return s.text, nil
}

// Set stores a new sign-in.
func (s *SignIn) Set(text string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.save(text)
}

// Renew puts text in the place of old, unless the owner has signed in or out meanwhile. The
// old one may be spent, so if the store refuses the new one, the next Get tries again.
func (s *SignIn) Renew(old, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.text == old && s.save(text) != nil {
		s.text, s.unsaved = text, true
	}
}

func (s *SignIn) save(text string) error {
	err := s.platform.Set(s.key, text)
	if err == nil {
		s.text, s.known, s.unsaved = text, true, false
	}
	return err
}

// Erase ends the sign-in at once, even if it then fails to take it from the store.
func (s *SignIn) Erase() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text, s.known, s.unsaved = "", true, false
	return s.platform.Delete(s.key)
}

// Of returns a secret that has no name, such as a token. For a text too short to be
// scrubbed it returns nil.
func Of(text string) *Value {
	if len(text) < MinBytes {
		return nil
	}
	return newValue(text)
}
