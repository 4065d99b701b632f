// Package store keeps the gateway's state in one embedded SQLite database.
// It never holds content: inputs, results and undo copies are blobs.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver

	"plexus/gateway/durable"
)

// FileName is the database's name in the state folder.
const FileName = "plexus.db"

//go:embed migrations/*.sql
var migrations embed.FS

// A commit is on the platter when it returns: macOS needs fullfsync for that.
// The exclusive lock spares the shared-memory file, as one process owns the folder.
var pragmas = url.Values{"_pragma": {
	"locking_mode(EXCLUSIVE)", "journal_mode(WAL)", "synchronous(FULL)",
	"fullfsync(ON)", "checkpoint_fullfsync(ON)", "cache_size(-256)",
}}

// DB is the open database.
type DB struct{ sql *sql.DB }

// Exists reports whether path holds a database. SQLite takes an empty file for
// a new one, so an empty file does not count.
func Exists(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}

// Open opens or creates the database at path, checks it and brings its tables
// up to date.
func Open(ctx context.Context, path string) (*DB, error) {
	if !Exists(path) {
		// SQLite gives its journal the mode of this file.
		if err := durable.WriteFile(path, nil, 0o600); err != nil {
			return nil, err
		}
	}
	dsn := url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: pragmas.Encode()}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := prepare(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &DB{db}, nil
}

func prepare(ctx context.Context, db *sql.DB) error {
	var verdict string
	if err := db.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("the database is damaged: %s", verdict)
	}
	scripts, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, scripts, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("a newer Plexus wrote it (format %d; this one reads up to %d), so upgrade Plexus", stored, known)
	}
	if stored < known {
		_, err = provider.Up(ctx)
	}
	return err
}

// Close closes the database.
func (db *DB) Close() error { return db.sql.Close() }

func (db *DB) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := db.sql.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // SQLite has often rolled back already, and err says why
		return err
	}
	return tx.Commit()
}
