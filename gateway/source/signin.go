package source

import "context"

// Signer is a source to whose target the owner can sign in with a browser. It keeps what that
// gives under its id with [secret.Store.SignIn], where the gateway erases it.
type Signer interface {
	// CanSignIn returns nil, or why this source takes no sign-in. It asks nobody.
	CanSignIn() error
	// SignIn starts one. Only the owner's own act leads here, and its errors are for the owner.
	SignIn(ctx context.Context) (SignIn, error)
}

// SignIn is a sign-in under way.
type SignIn struct {
	// URL is the page to open. It is checked: https, or on this machine.
	URL string
	// Wait must be called, once. It returns nil when the sign-in is stored, and stores nothing after it has returned.
	Wait func(ctx context.Context) error
}
