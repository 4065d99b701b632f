package workspace

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"plexus/gateway/source"
)

func preview(action string, before version, old document, text string) source.Preview {
	p := source.Preview{Action: action}
	from := "a/" + before.path
	switch {
	case before.info == nil:
		p.Action, from = "create", "/dev/null"
	case !old.isText:
		p.Note = fmt.Sprintf("This replaces a file of %d bytes that is not text, and so is not in the diff.", len(before.raw))
	case text == old.text:
		p.Size, p.Note = "no change", "The file already holds exactly this."
		return p
	}
	p.Diff = udiff.Unified(from, "b/"+before.path, old.text, text)
	added, removed := 0, 0
	_, hunks, _ := strings.Cut(p.Diff, "\n@@")
	for line := range strings.Lines(hunks) {
		switch line[0] {
		case '+':
			added++
		case '-':
			removed++
		}
	}
	if p.Size = fmt.Sprintf("+%d −%d lines", added, removed); p.Note != "" {
		p.Size = "not a text file"
	}
	return p
}
