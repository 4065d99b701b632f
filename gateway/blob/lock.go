package blob

import (
	"crypto/aes"
	"crypto/cipher"

	"filippo.io/age"
)

const stanzaType = "plexus"

// lock wraps a blob's own key under the store's key. It binds the blob's name
// too, so that one card's input cannot be passed off as another's by renaming.
type lock struct{ key, name []byte }

func (s *Shelf) lock(name string) lock { return lock{s.store.Key, []byte(s.name + "/" + name)} }

func (l lock) aead() (cipher.AEAD, error) {
	block, err := aes.NewCipher(l.key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Wrap implements [age.Recipient].
func (l lock) Wrap(fileKey []byte) ([]*age.Stanza, error) {
	aead, err := l.aead()
	if err != nil {
		return nil, err
	}
	return []*age.Stanza{{Type: stanzaType, Body: aead.Seal(nil, nil, fileKey, l.name)}}, nil //nolint:gosec // the AEAD draws its own nonce
}

// Unwrap implements [age.Identity].
func (l lock) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	if len(stanzas) != 1 || stanzas[0].Type != stanzaType {
		return nil, age.ErrIncorrectIdentity
	}
	aead, err := l.aead()
	if err != nil {
		return nil, err
	}
	return aead.Open(nil, nil, stanzas[0].Body, l.name)
}
