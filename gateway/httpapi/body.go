package httpapi

import (
	"bytes"
	"fmt"
	"io"
	"net/http"

	"github.com/gin-gonic/gin"

	"plexus/gateway/wire"
)

// The limits on a request's body.
const (
	maxPublicBody  = 64 << 10
	maxBody        = wire.MaxBodyBytes
	maxBodiesInAll = 16 * maxBody
)

// decode reads a request's JSON into v. An empty body leaves v as it is.
func (s *server) decode(c *gin.Context, limit int64, v any, unmarshal func([]byte, any) error) error {
	size := c.Request.ContentLength
	if size > limit {
		return tooLarge(c, limit)
	}
	if size < 0 {
		size = limit
	}
	if size > maxPublicBody {
		if err := s.largeBodies.Acquire(c.Request.Context(), size); err != nil {
			return malformed("The request was cut off.")
		}
		defer s.largeBodies.Release(size)
	}
	var body []byte
	var err error
	if c.Request.ContentLength >= 0 {
		body = make([]byte, size)
		_, err = io.ReadFull(c.Request.Body, body)
	} else {
		body, err = io.ReadAll(io.LimitReader(c.Request.Body, limit+1))
	}
	switch body = bytes.TrimPrefix(body, []byte("\uFEFF")); {
	case err != nil:
		return malformed("The request's body was cut off, or came too slowly.")
	case int64(len(body)) > limit:
		return tooLarge(c, limit)
	case len(bytes.TrimSpace(body)) == 0:
		return nil
	}
	if err := unmarshal(body, v); err != nil {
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
