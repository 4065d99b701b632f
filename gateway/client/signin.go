package client

import (
	"context"

	"plexus/gateway/wire"
)

// SignIn starts to sign in to a source, in place of any sign-in to it that is under way.
func (o Owner) SignIn(ctx context.Context, id string) (wire.SignInStarted, error) {
	return post[wire.SignInStarted](ctx, o, sourcePath(id)+"/login", nil)
}

// AwaitSignIn returns once the owner has signed in and the source has been listed.
func (o Owner) AwaitSignIn(ctx context.Context, id string) (wire.SourceChanged, error) {
	return get[wire.SourceChanged](ctx, o, sourcePath(id)+"/login")
}

// SignOut erases a source's sign-in.
func (o Owner) SignOut(ctx context.Context, id string) (wire.Done, error) {
	return post[wire.Done](ctx, o, sourcePath(id)+"/logout", nil)
}
