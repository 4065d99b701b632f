package mcp

import (
	"context"
	"errors"
	"strings"

	"plexus/gateway/source"
)

// CanSignIn implements [source.Signer].
func (s *server) CanSignIn() error {
	if s.route.URL == "" {
		return errors.New(`it is a program on this machine, which takes its secrets in "env"`)
	}
	for name := range s.route.Headers {
		if strings.EqualFold(name, "Authorization") {
			return errors.New(`it is sent an Authorization header of its own; take that out of "headers" first`)
		}
	}
	return nil
}

// SignIn implements [source.Signer].
func (s *server) SignIn(ctx context.Context) (source.SignIn, error) {
	route, _, err := s.route.reveal(s.env)
	if err != nil {
		return source.SignIn{}, err
	}
	_, endpoint, err := s.endpoint(route)
	if err != nil {
		return source.SignIn{}, err
	}
	return s.account.SignIn(ctx, endpoint, route.OAuth)
}
