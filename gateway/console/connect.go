package console

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"plexus/gateway/clients"
	"plexus/gateway/manage"
	"plexus/gateway/wire"
)

// SetUp gives a connected agent its launcher on this machine, and returns the
// command that runs it. That is empty if the agent keeps a credential elsewhere.
type SetUp func(ctx context.Context, base wire.BaseURL, connected wire.Connected) (command string, err error)

// connectForm is the connect page, with what was typed into it.
type connectForm struct {
	Name, Window string
	Chosen       []string
	ReadOnly     bool
	Sources      []wire.Source
	Desktop      bool
	// Problem is why the form was refused, and Field where.
	Problem, Field string
}

// Has reports whether a source is ticked.
func (f connectForm) Has(id string) bool { return slices.Contains(f.Chosen, id) }

var windows = map[string]wire.TrustWindow{"1h": wire.OneHour, "1d": wire.OneDay, "7d": wire.OneWeek}

func (con *Console) showForm(c *gin.Context, form connectForm) {
	form.Sources = slices.DeleteFunc(con.manager.Sources().Sources, func(s wire.Source) bool { return !s.Enabled || s.Agent != "" })
	form.Desktop = con.manager.Desktop != nil
	render(c, http.StatusOK, "connect", form)
}

func (con *Console) showConnect(c *gin.Context) {
	con.showForm(c, connectForm{Name: c.Param("client"), Window: "7d"})
}

func (con *Console) connect(c *gin.Context) {
	form := connectForm{
		Name: strings.TrimSpace(c.PostForm("name")), Window: c.PostForm("window"),
		Chosen: c.PostFormArray("source"), ReadOnly: c.PostForm("changes") == "never",
	}
	refuse := func(field, problem string) {
		form.Field, form.Problem = field, problem
		con.showForm(c, form)
	}
	if wire.CheckAgentID(form.Name) != nil {
		refuse("name", "The name must be 1 to 40 lower-case letters, digits, dots, - or _.")
		return
	}
	if len(form.Chosen) == 0 {
		refuse("source", "Choose at least one thing to share.")
		return
	}
	ctx := c.Request.Context()
	change, err := con.manager.Connect(wire.ConnectRequest{
		AgentID: form.Name, Sources: form.Chosen, Extend: true, ReadOnly: form.ReadOnly, TrustWindow: windows[form.Window],
	})
	connected, err := manage.Now(ctx, change, err)
	if err != nil {
		refuse("", err.Error())
		return
	}
	page := struct {
		wire.Connected
		Command, Problem string
		Client           *clients.Client
	}{Connected: connected, Client: clients.Find(form.Name)}
	if con.setUp != nil {
		if page.Command, err = con.setUp(ctx, con.manager.BaseURL, connected); err != nil {
			page.Problem = err.Error()
		}
	}
	render(c, http.StatusOK, "connected", page)
}
