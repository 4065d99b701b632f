// Package console serves the owner's pages under /admin.
//
// Anyone may fetch a page, and gets only an empty shell. Its script trades a
// single-use link for a credential, keeps that in memory and sends it in a header:
// a cookie would go to every other server on loopback too.
package console

import (
	"bytes"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/gin-gonic/gin"
	"golang.org/x/time/rate"

	"plexus/gateway/clients"
	"plexus/gateway/manage"
	"plexus/gateway/plain"
	"plexus/gateway/wire"
)

// The pages that others link to. A card's page is [PageApprovals], a slash and its id,
// and likewise a client's with [PageConnect].
const (
	PageApprovals = "approvals"
	PageConnect   = "connect"
	PageReview    = "review"
)

const (
	credentialHeader = "X-Plexus-Console"
	maxFormBytes     = 256 << 10
	contentPolicy    = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)

//go:embed pages static
var files embed.FS

// Console is the pages of one gateway.
type Console struct {
	manager *manage.Manager
	setUp   SetUp
	passes  passes
	offers  *rate.Limiter
}

// New returns the console of m. setUp may be nil.
func New(m *manage.Manager, setUp SetUp) *Console {
	return &Console{manager: m, setUp: setUp, offers: rate.NewLimiter(rate.Every(offerInterval), 1)}
}

// Stream tells a reader of each change for as long as allowed holds.
type Stream func(c *gin.Context, allowed func() bool)

// Route adds the console's routes to r.
func (con *Console) Route(r *gin.RouterGroup, stream Stream) {
	r.Use(func(c *gin.Context) {
		c.Header("Content-Security-Policy", contentPolicy)
		c.Header("Cache-Control", "no-store")
		c.Header("X-Content-Type-Options", "nosniff")
		c.Header("Cross-Origin-Opener-Policy", "same-origin")
		c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, maxFormBytes)
	})
	for _, page := range []string{"", PageApprovals, PageApprovals + "/:id", PageConnect, PageConnect + "/:client", PageReview} {
		r.GET(page, func(c *gin.Context) { render(c, http.StatusOK, "shell", con.manager.Desktop != nil) })
	}
	static, _ := fs.Sub(files, "static") // a valid name
	r.StaticFS("static", http.FS(static))
	r.POST("enter", con.enter)
	r.POST("knock", func(c *gin.Context) { con.Offer(c.PostForm("page")) })

	in := r.Group("view", func(c *gin.Context) {
		if !con.admits(c) {
			c.AbortWithStatus(http.StatusUnauthorized)
		}
	})
	in.GET("live", func(c *gin.Context) { stream(c, func() bool { return con.admits(c) }) })
	in.GET(PageApprovals, con.showQueue)
	in.GET(PageApprovals+"/:id", con.showCard)
	in.POST(PageApprovals+"/:id", con.answer)
	in.GET(PageConnect, con.showConnect)
	in.POST(PageConnect, con.connect)
	in.GET(PageConnect+"/:client", con.showConnect)
	in.POST(PageConnect+"/:client", con.connect)
	in.GET(PageReview, con.showReview)
	in.POST(PageReview, con.acceptReview)
}

var pageShape = regexp.MustCompile(`^(approvals(/pend_[0-9a-f]{16})?|connect(/(` + strings.Join(clients.IDs(), "|") + `))?|review)$`)

// knownPage returns page if it is one, and otherwise the first page.
func knownPage(page string) string {
	if pageShape.MatchString(page) {
		return page
	}
	return PageApprovals
}

// Offer has the app ask its owner whether to open a page. Anyone may cause that, so
// it opens nothing by itself, and not often.
func (con *Console) Offer(page string) {
	if desktop := con.manager.Desktop; desktop != nil && con.offers.Allow() {
		desktop.OfferConsole(knownPage(page))
	}
}

var pages = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"text": plain.Escape, "join": strings.Join, "diff": diffBlocks, "json": indented, "sentence": plain.Sentence,
		"verbs": func() []wire.Verb { return wire.Verbs },
		"clock": func(t wire.Time) string { return t.Std().Local().Format("15:04") },
	}).ParseFS(files, "pages/*.html"))
})

func render[Data any](c *gin.Context, status int, name string, data Data) {
	var page bytes.Buffer
	if err := pages().ExecuteTemplate(&page, name, data); err != nil {
		c.String(http.StatusInternalServerError, "The page could not be made: %v", err)
		return
	}
	c.Data(status, "text/html; charset=utf-8", page.Bytes())
}
