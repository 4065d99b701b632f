// Package platform declares what the gateway needs from an operating system.
package platform

import "errors"

// Platform is one operating system's side of Plexus.
type Platform interface {
	// Secrets returns the store for keys and for the seal.
	Secrets() SecretStore
	// Supports returns nil if f works here, and otherwise says why not.
	Supports(f Feature) error
}

// Feature is something that only some systems offer.
type Feature string

// The features that a connector may need.
const (
	EventKit    Feature = "Apple Calendar and Reminders"
	AppleEvents Feature = "Apple app scripting"
)

// SecretStore keeps small named values. A change is durable once it returns.
type SecretStore interface {
	// Get returns [ErrNoSecret] for a name that is not set.
	Get(name string) (string, error)
	Set(name, value string) error
	// Delete does nothing for a name that is not set.
	Delete(name string) error
}

// ErrNoSecret reports a name that is not set.
var ErrNoSecret = errors.New("no such secret")
