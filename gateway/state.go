package gateway

import (
	"context"
	"errors"
	"fmt"

	"plexus/gateway/audit"
	"plexus/gateway/authority"
	"plexus/gateway/blob"
	"plexus/gateway/invoke"
	"plexus/gateway/keyring"
	"plexus/gateway/platform"
	"plexus/gateway/store"
	"plexus/gateway/undo"
)

// state is what the gateway keeps on disk, opened.
type state struct {
	keys                 *keyring.Keys
	db                   *store.DB
	audit                *audit.Log
	cards, undo, results *blob.Shelf
}

func (g *Gateway) openState(ctx context.Context, config Config) (*state, error) {
	var s state
	var err error
	if s.keys, err = openKeys(config); err != nil {
		return nil, cannotOpen(config.Home, err)
	}
	if s.db, err = store.Open(ctx, config.Home.path(store.FileName)); err != nil {
		return nil, cannotOpen(config.Home, fmt.Errorf("%s: %w", store.FileName, err))
	}
	g.onClose(s.db.Close)
	s.audit, err = audit.Open(audit.Options{Dir: config.Home.path(auditName), MAC: s.keys.Audit, Now: config.Now, Log: config.Log})
	if err != nil {
		return nil, err
	}
	g.onClose(s.audit.Close)

	blobs := blob.Store{Dir: config.Home.path(blobsName), Key: s.keys.Blob, Now: config.Now, Log: config.Log}
	shelf := func(name string, limits blob.Limits) *blob.Shelf {
		opened, openErr := blobs.Shelf(name, limits)
		if err = errors.Join(err, openErr); openErr == nil {
			g.onClose(opened.Close)
		}
		return opened
	}
	s.cards, s.undo, s.results = shelf("cards", blob.Limits{}), shelf("undo", undo.Limits), shelf("results", invoke.ResultLimits)
	return &s, err
}

// openKeys makes keys only for a folder that has no state. Where a part of the
// state is missing, starting afresh would hide the loss.
func openKeys(config Config) (*keyring.Keys, error) {
	secrets := config.Platform.Secrets()
	_, sealErr := secrets.Get(authority.SealName)
	sealed, stored := sealErr == nil, store.Exists(config.Home.path(store.FileName))
	keys, err := keyring.Load(secrets)
	switch {
	case sealed && !stored:
		return nil, fmt.Errorf("%s is missing or empty", store.FileName)
	case errors.Is(err, platform.ErrNoSecret) && stored:
		return nil, fmt.Errorf("the secret %q is missing", keyring.MasterName)
	case errors.Is(err, platform.ErrNoSecret):
		return keyring.Create(secrets)
	}
	return keys, err
}

func cannotOpen(home Home, cause error) error {
	return fmt.Errorf("cannot open the state in %s: %w.\n"+
		"Nothing was replaced. If the disk is full or read-only, mend that. Otherwise restore the folder from a backup, "+
		"or move it aside to start afresh", home, cause)
}
