package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"plexus/gateway/wire"
)

// ClaimLifetime is how long an idempotency key is remembered.
const ClaimLifetime = 24 * time.Hour

// Claim records that a call with an idempotency key was dispatched.
type Claim struct {
	Key, Digest, AuditID string
	// Generation is that of the authority which allowed the call.
	Generation uint64
}

// Claim returns the live claim on key, or nil.
func (db *DB) Claim(ctx context.Context, key string, now wire.Time) (*Claim, error) {
	claim := Claim{Key: key}
	err := db.sql.QueryRowContext(ctx, "SELECT digest, audit_id, generation FROM claims WHERE key = ? AND created_ms > ?",
		key, oldestClaim(now)).Scan(&claim.Digest, &claim.AuditID, &claim.Generation)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &claim, nil
}

// PutClaim stores claim durably and forgets those that have expired.
func (db *DB) PutClaim(ctx context.Context, claim Claim, now wire.Time) error {
	return db.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "DELETE FROM claims WHERE created_ms <= ?", oldestClaim(now)); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "INSERT INTO claims (key, digest, audit_id, generation, created_ms) VALUES (?, ?, ?, ?, ?)",
			claim.Key, claim.Digest, claim.AuditID, claim.Generation, now.Std().UnixMilli())
		return err
	})
}

// DropClaim frees the key of a call that was not dispatched after all.
func (db *DB) DropClaim(ctx context.Context, key string) error {
	_, err := db.sql.ExecContext(ctx, "DELETE FROM claims WHERE key = ?", key)
	return err
}

func oldestClaim(now wire.Time) int64 { return now.Add(-ClaimLifetime).Std().UnixMilli() }
