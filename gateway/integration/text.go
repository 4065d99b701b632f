package integration

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

var (
	// safeID needs no quoting in a shell or in Markdown, and is no flag.
	safeID    = regexp.MustCompile(`^[A-Za-z0-9][\w.:-]*$`)
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
)

// slug returns at most limit of the letters, digits and single hyphens that hosts allow in a name.
func slug(id string, limit int) string {
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(id), "-"), "-")
	return strings.TrimSuffix(name[:min(len(name), limit)], "-")
}

// marked is [slug] with a mark that keeps it apart from those of like ids.
func marked(id string, limit int) string {
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("%s-%x", slug(id, limit-9), sum[:4])
}

// yamlString quotes text for front matter. Hosts look for "---", "!`" and "$" in a skill's file
// without parsing it, so only words and plain punctuation are written as themselves.
func yamlString(text string) string {
	var b strings.Builder
	previous := rune(0)
	for _, r := range text {
		switch {
		case unicode.IsLetter(r), unicode.IsDigit(r), strings.ContainsRune(" .,;:'()/?_", r), r == '-' && previous != '-':
			b.WriteRune(r)
		case r > 0xffff:
			fmt.Fprintf(&b, `\U%08x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
		previous = r
	}
	return `"` + b.String() + `"`
}
