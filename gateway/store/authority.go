package store

import (
	"context"
	"database/sql"
	"errors"
)

// Row is one record of authority. In a commit, a nil Body deletes it.
type Row struct {
	Kind, ID string
	Body     []byte
}

// Seal vouches for all rows of authority as of one generation.
type Seal struct {
	Generation        uint64
	Current, Previous string
}

// Authority returns every row and the seal. The seal of a new database is zero.
func (db *DB) Authority(ctx context.Context) ([]Row, Seal, error) {
	var seal Seal
	err := db.sql.QueryRowContext(ctx, "SELECT generation, current, previous FROM seal").
		Scan(&seal.Generation, &seal.Current, &seal.Previous)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, Seal{}, err
	}
	result, err := db.sql.QueryContext(ctx, "SELECT kind, id, body FROM authority")
	if err != nil {
		return nil, Seal{}, err
	}
	defer result.Close()
	var rows []Row
	for result.Next() {
		var row Row
		if err := result.Scan(&row.Kind, &row.ID, &row.Body); err != nil {
			return nil, Seal{}, err
		}
		rows = append(rows, row)
	}
	return rows, seal, result.Err()
}

// Commit stores the changed rows and their seal, all or nothing.
func (db *DB) Commit(ctx context.Context, changed []Row, seal Seal) error {
	return db.transact(ctx, func(tx *sql.Tx) error {
		put, err := tx.PrepareContext(ctx, "INSERT OR REPLACE INTO authority (kind, id, body) VALUES (?, ?, ?)")
		if err != nil {
			return err
		}
		defer put.Close()
		remove, err := tx.PrepareContext(ctx, "DELETE FROM authority WHERE kind = ? AND id = ?")
		if err != nil {
			return err
		}
		defer remove.Close()
		for _, row := range changed {
			if row.Body == nil {
				_, err = remove.ExecContext(ctx, row.Kind, row.ID)
			} else {
				_, err = put.ExecContext(ctx, row.Kind, row.ID, string(row.Body))
			}
			if err != nil {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, "INSERT OR REPLACE INTO seal (one, generation, current, previous) VALUES (1, ?, ?, ?)",
			seal.Generation, seal.Current, seal.Previous)
		return err
	})
}
