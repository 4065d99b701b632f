//go:build darwin && cgo

package darwin

import (
	"errors"
	"fmt"

	"github.com/keybase/go-keychain"

	"plexus/gateway/platform"
)

// keychainStore keeps each secret as a password in the login keychain. macOS lets only
// the app that made an item read it without asking.
type keychainStore struct{}

func itemNamed(name string) keychain.Item {
	item := keychain.NewItem()
	item.SetSecClass(keychain.SecClassGenericPassword)
	item.SetService(BundleID)
	item.SetAccount(name)
	return item
}

// resolveSecret is the only read of the Keychain. It can block on a prompt.
func resolveSecret(name string) (string, error) {
	data, err := keychain.GetGenericPassword(BundleID, name, "", "")
	if err == nil && data == nil {
		return "", platform.ErrNoSecret
	}
	return string(data), locked(err)
}

func (keychainStore) Get(name string) (string, error) { return resolveSecret(name) }

// Set changes an item in place, so that there is no moment without it.
func (keychainStore) Set(name, value string) error {
	change := keychain.NewItem()
	change.SetData([]byte(value))
	err := keychain.UpdateItem(itemNamed(name), change)
	if errors.Is(err, keychain.ErrorItemNotFound) {
		item := itemNamed(name)
		item.SetLabel("Plexus " + name)
		item.SetData([]byte(value))
		item.SetSynchronizable(keychain.SynchronizableNo)
		err = keychain.AddItem(item)
	}
	return locked(err)
}

func (keychainStore) Delete(name string) error {
	if err := keychain.DeleteItem(itemNamed(name)); !errors.Is(err, keychain.ErrorItemNotFound) {
		return locked(err)
	}
	return nil
}

// locked marks any failure as one of the Keychain, and so not of the state.
func locked(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w (%w)", platform.ErrLocked, err)
}
