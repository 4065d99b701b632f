// Package keyring derives each of the gateway's keys from the one master key in
// the secret store, and makes the random credentials that it hands out.
package keyring

import (
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"sync"

	"plexus/gateway/platform"
)

// The names in the secret store.
const (
	MasterName = "master-key"
	// SaltName is set once the master key has moved from a place where agents could
	// read it. It changes the keys that give authority, and no stored bytes.
	SaltName = "authority-salt"
)

const keySize = 32

// Keys holds one key for each purpose.
type Keys struct {
	Token  []byte
	Blob   []byte
	Seal   *MAC
	Audit  *MAC
	Digest *MAC
}

// Load reads the master key. It returns [platform.ErrNoSecret] if there is none.
func Load(secrets platform.SecretStore) (*Keys, error) {
	text, err := secrets.Get(MasterName)
	if err != nil {
		return nil, err
	}
	master, err := hex.DecodeString(text)
	if err != nil || len(master) != keySize {
		return nil, fmt.Errorf("the secret %q is damaged", MasterName)
	}
	salt, failed := secrets.Get(SaltName)
	if errors.Is(failed, platform.ErrNoSecret) {
		failed = nil
	}
	derive := func(purpose string) []byte {
		key, err := hkdf.Expand(sha256.New, master, "plexus "+purpose, keySize)
		failed = errors.Join(failed, err)
		return key
	}
	keys := &Keys{
		Token:  derive("token" + salt),
		Blob:   derive("blob"),
		Seal:   NewMAC(derive("seal" + salt)),
		Audit:  NewMAC(derive("audit")),
		Digest: NewMAC(derive("digest")),
	}
	return keys, failed
}

// Create stores a new master key. Whatever an earlier one protected is lost.
func Create(secrets platform.SecretStore) (*Keys, error) {
	if err := secrets.Set(MasterName, randomHex(keySize)); err != nil {
		return nil, err
	}
	return Load(secrets)
}

// Credential returns prefix followed by 256 random bits.
func Credential(prefix string) string { return prefix + randomHex(keySize) }

// ID returns prefix followed by 64 random bits, for a name that is no secret.
func ID(prefix string) string { return prefix + randomHex(8) }

// Fingerprint returns the one-way form in which a credential is stored.
func Fingerprint(credential string) string {
	sum := sha256.Sum256([]byte(credential))
	return hex.EncodeToString(sum[:16])
}

func randomHex(n int) string {
	b := make([]byte, n)
	_, _ = rand.Read(b) // documented never to fail
	return hex.EncodeToString(b)
}

// Tag is an HMAC-SHA-256 cut to 128 bits.
type Tag [16]byte

func (t Tag) String() string { return hex.EncodeToString(t[:]) }

// MAC computes tags under one key. It is safe for concurrent use.
type MAC struct{ pool sync.Pool }

type macState struct {
	hash.Hash
	sum [sha256.Size]byte
}

// NewMAC returns the MAC for key.
func NewMAC(key []byte) *MAC {
	return &MAC{pool: sync.Pool{New: func() any { return &macState{Hash: hmac.New(sha256.New, key)} }}}
}

// Sum returns the tag of the parts, joined. Their bounds are not part of it.
func (m *MAC) Sum(parts ...[]byte) Tag {
	state, _ := m.pool.Get().(*macState)
	defer m.pool.Put(state)
	state.Reset()
	for _, part := range parts {
		_, _ = state.Write(part) // a hash never fails
	}
	return Tag(state.Sum(state.sum[:0]))
}
