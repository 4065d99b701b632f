package httpapi

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/gin-gonic/gin"

	"plexus/gateway/body"
	"plexus/gateway/wire"
)

// The limits on a request's body.
const (
	maxPublicBody = body.Small
	maxBody       = wire.MaxBodyBytes
)

// decode reads a request's JSON into v. An empty body leaves v as it is.
func (s *server) decode(c *gin.Context, limit int64, v any, unmarshal func([]byte, any) error) error {
	text, err := s.Bodies.Read(c.Request, limit)
	switch {
	case errors.Is(err, body.ErrTooLarge):
		return tooLarge(c, limit)
	case err != nil:
		return malformed("The request's body was cut off, or came too slowly.")
	case len(text) == 0:
		return nil
	}
	if err := unmarshal(text, v); err != nil {
		return malformed("The request is not valid: %v.", err)
	}
	return nil
}

func malformed(format string, args ...any) *wire.Error {
	return wire.Errorf(wire.SchemaValidation, format, args...).Because(wire.ReasonMalformed)
}

func tooLarge(c *gin.Context, limit int64) error {
	c.Header("Connection", "close") // so that the rest is never read
	stated := fmt.Sprintf("%d MiB", limit>>20)
	if limit == maxPublicBody {
		stated = fmt.Sprintf("%d KiB, which holds until a header carries a credential", limit>>10)
	}
	return wire.Errorf(wire.SchemaValidation, "The body is over the limit of %s.", stated).Because(wire.ReasonTooLarge)
}

// discardBody lets a client finish sending, so that it reads its refusal rather
// than a reset connection.
func discardBody(r *http.Request) {
	if r.ContentLength <= maxBody {
		_, _ = io.CopyN(io.Discard, r.Body, maxBody) // the refusal stands either way
	}
}
