package workspace

import (
	"context"
	"fmt"
	"strings"

	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// WriteInput is a file and the text for it.
type WriteInput struct {
	Path    string `json:"path" min:"1" jsonschema:"the file, relative to the shared folder"`
	Content string `json:"content" jsonschema:"the text"`
}

// EditInput is one passage of a file and its replacement.
type EditInput struct {
	Path string `json:"path" min:"1" jsonschema:"the file, relative to the shared folder"`
	Old  string `json:"old" min:"1" jsonschema:"the exact text to replace; it must occur once"`
	New  string `json:"new" jsonschema:"the text to put in its place"`
}

// Written is the result of a change.
type Written struct {
	OK           bool   `json:"ok"`
	RelativePath string `json:"relativePath"`
	Bytes        int    `json:"bytes" jsonschema:"the size of the file now"`
}

type change = source.Change[*Written]

var errNotText = source.Fail(wire.ReasonConflict,
	"This file is not text in UTF-8 or UTF-16, so it cannot be changed in part without harming it.")

func (f *folder) write(ctx context.Context, in WriteInput) (*change, error) {
	return f.plan(ctx, in.Path, "replace", func(document, bool) (string, error) { return in.Content, nil })
}

func (f *folder) append(ctx context.Context, in WriteInput) (*change, error) {
	return f.plan(ctx, in.Path, "append to", func(d document, _ bool) (string, error) {
		if !d.isText {
			return "", errNotText
		}
		return d.text + d.withLineEnds(in.Content), nil
	})
}

func (f *folder) edit(ctx context.Context, in EditInput) (*change, error) {
	return f.plan(ctx, in.Path, "edit", func(d document, exists bool) (string, error) {
		switch {
		case !exists:
			return "", errNotFound
		case !d.isText:
			return "", errNotText
		}
		old, replacement := d.withLineEnds(in.Old), d.withLineEnds(in.New)
		if !strings.Contains(d.text, old) {
			old, replacement = in.Old, in.New // a file of mixed line ends, quoted exactly
		}
		before, after, found := strings.Cut(d.text, old)
		switch {
		case !found:
			return "", source.Fail(wire.ReasonConflict, `"old" does not occur in the file. Read it, and quote the passage exactly.`)
		case strings.Contains(d.text[len(before)+1:], old):
			return "", source.Fail(wire.ReasonConflict, `"old" occurs %s. Include more of the text around the one that you mean.`,
				times(strings.Count(d.text, old)))
		}
		return before + replacement + after, nil
	})
}

func times(n int) string {
	if n < 2 {
		return "more than once" // the occurrences overlap
	}
	return fmt.Sprintf("%d times", n)
}
