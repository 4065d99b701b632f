package console

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"plexus/gateway/keyring"
	"plexus/gateway/wire"
)

const (
	// LinkLifetime leaves time for a browser to start.
	LinkLifetime = time.Minute
	// VisitLifetime is how long an open page stays let in.
	VisitLifetime = 8 * time.Hour
	maxPasses     = 64
	offerInterval = 3 * time.Second
)

// pass is a link that has not been used, or the credential of an open page.
type pass struct {
	fingerprint string
	isLink      bool
	// key stands for the connection-key of the time, so that rotating it ends the pass.
	key     string
	expires wire.Time
}

type passes struct {
	mu   sync.Mutex
	live []pass
}

func (con *Console) issue(isLink bool, lifetime time.Duration) string {
	secret := keyring.Credential("")
	con.passes.mu.Lock()
	defer con.passes.mu.Unlock()
	con.passes.live = append(con.passes.live[max(0, len(con.passes.live)+1-maxPasses):],
		pass{keyring.Fingerprint(secret), isLink, con.manager.Authority.KeyEpoch(), con.manager.Now().Add(lifetime)})
	return secret
}

// check reports whether secret is a live pass of that kind, and uses a link up.
func (con *Console) check(secret string, isLink bool) bool {
	fingerprint := keyring.Fingerprint(secret)
	con.passes.mu.Lock()
	defer con.passes.mu.Unlock()
	i := slices.IndexFunc(con.passes.live, func(p pass) bool { return p.fingerprint == fingerprint && p.isLink == isLink })
	if i < 0 {
		return false
	}
	p := con.passes.live[i]
	if isLink {
		con.passes.live = slices.Delete(con.passes.live, i, i+1)
	}
	return con.manager.Now().Before(p.expires) && p.key == con.manager.Authority.KeyEpoch()
}

// Link returns a URL that opens a page as the owner, once. Its secret is in the
// fragment, which a browser sends to no server.
func (con *Console) Link(page string) string {
	return con.manager.BaseURL.At(wire.PathConsole + "/" + knownPage(page) + "#" + con.issue(true, LinkLifetime))
}

func (con *Console) enter(c *gin.Context) {
	if !con.check(c.GetHeader(credentialHeader), true) {
		c.Status(http.StatusUnauthorized)
		return
	}
	con.manager.NoteConsole()
	c.String(http.StatusOK, "%s", con.issue(false, VisitLifetime))
}

func (con *Console) admits(c *gin.Context) bool {
	return con.check(c.GetHeader(credentialHeader), false)
}
