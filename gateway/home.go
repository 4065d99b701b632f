package gateway

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"plexus/gateway/audit"
	"plexus/gateway/blob"
	"plexus/gateway/keyring"
	"plexus/gateway/platform"
	"plexus/gateway/wire"
)

// Home is the state folder.
type Home string

// What a state folder holds, beside the database and the settings.
const (
	lockName    = "lock"
	addressName = "address"
	passName    = "cli-pass"
	auditName   = "audit"
	blobsName   = "blobs"
	undoShelf   = "undo"
	backupShelf = "backups"
)

// FindHome returns PLEXUS_HOME, or else ~/.plexus.
func FindHome() (Home, error) {
	if dir := os.Getenv("PLEXUS_HOME"); dir != "" {
		dir, err := filepath.Abs(dir)
		return Home(dir), err
	}
	user, err := os.UserHomeDir()
	return Home(filepath.Join(user, ".plexus")), err
}

func (h Home) path(name string) string { return filepath.Join(string(h), name) }

// lock creates the folder if need be, and takes it for this process.
func (h Home) lock(ctx context.Context) (*flock.Flock, error) {
	if err := os.MkdirAll(string(h), 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the state folder: %w", err)
	}
	if info, err := os.Stat(string(h)); err == nil && info.Mode().Perm()&0o077 != 0 {
		if err := os.Chmod(string(h), 0o700); err != nil { //nolint:gosec // a folder needs its x bit
			return nil, fmt.Errorf("others can read the state folder, and that cannot be changed: %w", err)
		}
	}
	// A command that only looks whether a gateway runs holds the lock for a moment.
	ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	lock := flock.New(h.path(lockName))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		address, _ := os.ReadFile(h.path(addressName)) // only to word the message
		return nil, fmt.Errorf("another Plexus is already running on %s, at %s; use it, or stop it first", h, strings.TrimSpace(string(address)))
	} else if err != nil {
		return nil, fmt.Errorf("cannot lock the state folder: %w", err)
	}
	return lock, nil
}

// announce leaves the gateway's address for the CLI. An address that is there
// already is not written again, so that a restart needs no free space for it.
func (h Home) announce(url wire.BaseURL) error {
	line := string(url) + "\n"
	if old, err := os.ReadFile(h.path(addressName)); err == nil && string(old) == line {
		return nil
	}
	return os.WriteFile(h.path(addressName), []byte(line), 0o600)
}

// ErrNotRunning reports a state folder that no gateway is using.
var ErrNotRunning = errors.New("no gateway is running")

// Address returns where the gateway of this folder listens. It looks at the lock
// first, so that the key is never sent to whatever else took a free port.
func (h Home) Address() (wire.BaseURL, error) {
	lock := flock.New(h.path(lockName), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if free || errors.Is(err, fs.ErrNotExist) {
		return "", errors.Join(ErrNotRunning, lock.Close())
	}
	if err != nil {
		return "", err
	}
	address, err := os.ReadFile(h.path(addressName))
	return wire.BaseURL(strings.TrimSpace(string(address))), err
}

// Pass returns the CLI's credential for a folder that the app keeps. For any other
// folder the error is [fs.ErrNotExist].
func (h Home) Pass() (string, error) {
	pass, err := os.ReadFile(h.path(passName))
	return strings.TrimSpace(string(pass)), err
}

// Rekey moves the undo copies and the backups from the former keys to the present ones. The other blobs
// belong to grants and cards, which a change of keys ends. It can be repeated after a crash.
func (h Home) Rekey(keys *keyring.Keys) error {
	blobs := blob.Store{Dir: h.path(blobsName), Key: keys.Blob, Now: wire.SystemClock, Log: slog.Default()}
	return errors.Join(blobs.Rekey(undoShelf, keys.Former.Blob), blobs.Rekey(backupShelf, keys.Former.Blob))
}

// VerifyAudit checks the record's hash chain without a running gateway.
func (h Home) VerifyAudit(p platform.Platform) (wire.ChainReport, error) {
	keys, err := keyring.Load(p.Secrets())
	if errors.Is(err, platform.ErrNoSecret) {
		return wire.ChainReport{}, fmt.Errorf("%s has no %s, so there is no chain to check", h, keyring.MasterName)
	}
	if err != nil {
		return wire.ChainReport{}, err
	}
	return audit.Verify(h.path(auditName), keys.Audit, nil)
}
