package console

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/manage"
	"plexus/gateway/wire"
)

func (con *Console) showQueue(c *gin.Context) {
	render(c, http.StatusOK, "queue", struct {
		Cards       []wire.Card
		NeedsReview bool
	}{con.manager.Pending(manage.Brief).Pending, con.manager.Authority.State().NeedsReview})
}

// cardPage shows one card, and only ever that one, so that no other can slide under
// the pointer.
type cardPage struct {
	*wire.Card
	// Reason and Problem are what was typed, and why the answer was refused.
	Reason, Problem string
}

// ForAWhile lists the approvals that last longer than the first.
func (p cardPage) ForAWhile() []wire.Choice {
	return slices.DeleteFunc(p.Choices(), func(ch wire.Choice) bool { return ch.Kind == wire.ChooseOnce || ch.Answer.Action == wire.ActionDeny })
}

// outcome is what stands in the place of a card that no longer waits.
type outcome struct {
	Title, Detail string
	Granted       []wire.StandingGrant
	Waiting       int
}

func (con *Console) showOutcome(c *gin.Context, o outcome) {
	o.Waiting = len(con.manager.Pending(manage.Outline).Pending)
	render(c, http.StatusOK, "outcome", o)
}

func (con *Console) showCard(c *gin.Context) { con.showCardWith(c, cardPage{}) }

func (con *Console) showCardWith(c *gin.Context, page cardPage) {
	card, err := con.manager.Card(c.Param("id"), manage.Whole)
	if err != nil {
		con.showOutcome(c, outcome{Title: "This request cannot be answered here", Detail: err.Error()})
		return
	}
	page.Card = &card
	render(c, http.StatusOK, "card", page)
}

func (con *Console) answer(c *gin.Context) {
	page := cardPage{Reason: c.PostForm("reason"), Problem: "Choose one of the answers."}
	card, _ := con.manager.Card(c.Param("id"), manage.Brief) // showing it again says why there is none
	for _, choice := range card.Choices() {
		if string(choice.Kind) != c.PostForm("choice") || card.PendingID == "" {
			continue
		}
		if choice.Answer.Action == wire.ActionDeny {
			choice.Answer.Reason = page.Reason
		}
		if card.Kind == wire.CardServer && choice.Answer.Action == wire.ActionApprove {
			choice.Answer.Verbs = con.postedVerbs(c, card.PendingID)
		}
		if choice.Answer.Confirm != "" && c.PostForm("confirm") == "" {
			page.Problem = "To stop the asking for calls that run code, tick the box as well."
			break
		}
		answered, err := con.manager.Answer(c.Request.Context(), card.PendingID, choice.Answer)
		if err == nil {
			title := map[wire.Action]string{wire.ActionApprove: "Allowed", wire.ActionDeny: "Denied"}[answered.Action]
			con.showOutcome(c, outcome{Title: title, Detail: card.PendingNarration[0].Summary, Granted: answered.Granted})
			return
		}
		page.Problem = err.Error()
	}
	con.showCardWith(c, page)
}

// postedVerbs finds each tool by its place on the card. A browser does not send every name back as it is.
func (con *Console) postedVerbs(c *gin.Context, id string) map[string]wire.Verb {
	card, _ := con.manager.Card(id, manage.Whole) // the answer says why there is none
	verbs := map[string]wire.Verb{}
	for i, revision := range card.Revisions {
		if posted, ok := c.GetPostForm(fmt.Sprint("verb", i)); ok {
			var verb wire.Verb
			_ = verb.UnmarshalText([]byte(posted)) // no verb is refused with the answer
			verbs[revision.Name] = verb
		}
	}
	return verbs
}

func (con *Console) showReview(c *gin.Context) {
	if !con.manager.Authority.State().NeedsReview {
		con.showOutcome(c, outcome{Title: "Nothing to review", Detail: "The stored state matches its seal."})
		return
	}
	render(c, http.StatusOK, "review", con.manager.AcceptReview().Terms)
}

func (con *Console) acceptReview(c *gin.Context) {
	o := outcome{Title: "Accepted", Detail: "The state is sealed again, without any grant. Agents must ask anew."}
	if _, err := con.manager.AcceptReview().Do(c.Request.Context()); err != nil {
		o = outcome{Title: "Not accepted", Detail: err.Error()}
	}
	con.showOutcome(c, o)
}

// block is a run of a diff's lines that are coloured alike.
type block struct{ Class, Text string }

func diffBlocks(diff string) []block {
	var blocks []block
	start, end, previous := 0, 0, ""
	for line := range strings.Lines(diff) {
		class := "same"
		switch {
		case line[0] == '@' || (len(blocks) == 0 && (end == 0 || strings.HasPrefix(line, "+++ "))):
			class = "place"
		case line[0] == '+':
			class = "added"
		case line[0] == '-':
			class = "removed"
		}
		if class != previous && end > 0 {
			blocks, start = append(blocks, block{previous, diff[start:end]}), end
		}
		previous, end = class, end+len(line)
	}
	return append(blocks, block{previous, diff[start:]})
}

func indented(input jsontext.Value) string {
	input = input.Clone()
	_ = input.Indent(jsontext.WithIndent("  ")) // on a failure it stays as it was
	return string(input)
}
