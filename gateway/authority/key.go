package authority

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"

	"plexus/gateway/audit"
	"plexus/gateway/keyring"
	"plexus/gateway/platform"
	"plexus/gateway/wire"
)

// KeyName is the connection-key's name in the secret store.
const KeyName = "connection-key"

// Failed credentials share one allowance, as loopback callers look alike. A good
// credential is never held up by it.
const (
	failuresPerSecond = 5
	failureBurst      = 30
)

func (a *Authority) loadKey() error {
	key, err := a.opts.Secrets.Get(KeyName)
	switch {
	case errors.Is(err, platform.ErrNoSecret):
		_, err = a.newKey()
		return err
	case err != nil:
		return err
	case !strings.HasPrefix(key, wire.KeyPrefix) || len(key) != len(keyring.Credential(wire.KeyPrefix)):
		return fmt.Errorf("the secret %q is damaged; remove it, and Plexus makes a new one", KeyName)
	}
	a.key.Store(new(keyring.Fingerprint(key)))
	return nil
}

func (a *Authority) newKey() (string, error) {
	key := keyring.Credential(wire.KeyPrefix)
	if err := a.opts.Secrets.Set(KeyName, key); err != nil {
		return "", err
	}
	a.key.Store(new(keyring.Fingerprint(key)))
	return key, nil
}

// CheckKey returns nil if key is the connection-key.
func (a *Authority) CheckKey(key string) error {
	if a.IsKey(key) {
		return nil
	}
	refusal := wire.Errorf(wire.Unauthorized, "This is for the owner: send the connection-key in %s.", wire.KeyHeader)
	if key == "" {
		return refusal
	}
	return a.badCredential("owner.auth", "", refusal)
}

// IsKey reports whether key is the connection-key, and leaves no record.
func (a *Authority) IsKey(key string) bool { return keyring.Fingerprint(key) == *a.key.Load() }

// KeyEpoch returns a text that changes when the connection-key does.
func (a *Authority) KeyEpoch() string { return *a.key.Load() }

// Pass returns the credential of the CLI beside a guarded gateway. Any process of
// the user may hold it, so it can look, take access away and propose, and no more.
func (a *Authority) Pass() string { return a.pass }

// IsPass reports whether text is that credential.
func (a *Authority) IsPass(text string) bool {
	return a.pass != "" && subtle.ConstantTimeCompare([]byte(text), []byte(a.pass)) == 1
}

// RotateKey replaces the connection-key, which ends every session opened with
// the old one. Agents are not touched.
func (a *Authority) RotateKey() (string, error) {
	var key string
	err := a.Narrow(func(tx *Tx) (err error) {
		if key, err = a.newKey(); err != nil {
			return &NotSavedError{Err: err}
		}
		tx.changed, tx.tookAway = true, true
		tx.record(wire.Record{Type: "key.rotate"})
		return nil
	})
	return key, err
}

// badCredential records a failed credential and returns its refusal, or a
// throttled one if there have been too many.
func (a *Authority) badCredential(recordType, agent string, refusal *wire.Error) error {
	a.opts.Audit.Refusal(&wire.Record{
		Type: recordType, AgentID: agent, Outcome: wire.OutcomeDenied, Detail: wire.RecordDetail{Code: refusal.Code},
	})
	if !a.failures.Allow() {
		return wire.Errorf(wire.RateLimited,
			"This credential is not valid, and more than %d a second have failed. Stop retrying it.", failuresPerSecond)
	}
	return refusal
}

func (a *Authority) note(r *wire.Record) string {
	a.opts.Audit.Note(audit.Batched, r)
	return r.ID
}
