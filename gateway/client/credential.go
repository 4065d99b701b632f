package client

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2"

	"plexus/gateway/wire"
)

// Credential is what an enrolled agent keeps.
type Credential struct {
	AgentID string       `json:"agentId"`
	URL     wire.BaseURL `json:"url"`
	PAT     string       `json:"pat"`
}

// Wallet is the folder in which launchers keep their credentials. It lies outside
// the state folder, so that an agent can be shut out of that and still call.
type Wallet string

const credentialSuffix = ".json"

// FindWallet returns ~/.plexus-agents.
func FindWallet() (Wallet, error) {
	home, err := os.UserHomeDir()
	return Wallet(filepath.Join(home, ".plexus-agents")), err
}

// Create makes the folder, for its user alone.
func (w Wallet) Create() error { return os.MkdirAll(string(w), 0o700) }

func (w Wallet) path(agentID string) (string, error) {
	return filepath.Join(string(w), agentID+credentialSuffix), wire.CheckAgentID(agentID)
}

// Agents lists the agents that have a credential here.
func (w Wallet) Agents() ([]string, error) {
	entries, err := os.ReadDir(string(w))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), credentialSuffix); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Load returns an agent's credential. For none, the error is [fs.ErrNotExist].
func (w Wallet) Load(agentID string) (Credential, error) {
	path, err := w.path(agentID)
	if err != nil {
		return Credential{}, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Credential{}, err
	}
	var c Credential
	if err = wire.Decode(data, &c); err == nil {
		c.URL, err = ParseURL(string(c.URL))
	}
	if err != nil {
		return Credential{}, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return c, nil
}

// Save stores c in one step, in a file that only its user can read.
func (w Wallet) Save(c Credential) error {
	path, err := w.path(c.AgentID)
	if err != nil {
		return err
	}
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := w.Create(); err != nil {
		return err
	}
	return renameio.WriteFile(path, append(data, '\n'), 0o600, renameio.WithTempDir(string(w)))
}

// Forget erases an agent's credential. For none, the error is [fs.ErrNotExist].
func (w Wallet) Forget(agentID string) error {
	path, err := w.path(agentID)
	if err != nil {
		return err
	}
	return os.Remove(path)
}
