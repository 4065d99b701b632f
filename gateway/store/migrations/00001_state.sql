-- +goose Up

-- Everything under the seal: agents, rules, sources, cards and switches.
CREATE TABLE authority (
    kind TEXT NOT NULL,
    id   TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (kind, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE seal (
    one        INTEGER PRIMARY KEY CHECK (one = 1),
    generation INTEGER NOT NULL,
    current    TEXT NOT NULL,
    previous   TEXT NOT NULL
) STRICT;

-- The idempotency keys of calls that change something.
CREATE TABLE claims (
    key        TEXT PRIMARY KEY,
    digest     TEXT NOT NULL,
    audit_id   TEXT NOT NULL,
    generation INTEGER NOT NULL,
    created_ms INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX claims_by_age ON claims (created_ms);
